"""Moved to `candidate`."""

from .candidate import Proposal

__all__ = ["Proposal"]
