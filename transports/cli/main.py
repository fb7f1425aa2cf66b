"""The entry point of `intent-runtime`."""

from .commands import cli as main

__all__ = ["main"]
