"""Traces: every step of every machine in a file, to replay and to inspect."""

from .recorder import Trace

__all__ = ["Trace"]
