"""`intent-runtime inspect`."""

from .traces import inspect

__all__ = ["inspect"]
