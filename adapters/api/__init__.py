"""Puts a task to a model behind an OpenAI-style HTTP API. Only `connection` imports `openai` and `httpx`."""
