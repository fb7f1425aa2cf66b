"""Prohibitions: finding them in a message, and judging a call against them."""
