"""Executors that put a task to a model's API. `openai`, `httpx` and `pydantic_ai` are imported on first use."""
