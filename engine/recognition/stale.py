"""Moved to `texts.py`."""

from .texts import refuse_stale_texts

__all__ = ["refuse_stale_texts"]
