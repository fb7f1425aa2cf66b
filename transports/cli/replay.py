"""`intent-runtime replay`."""

from .traces import replay

__all__ = ["replay"]
