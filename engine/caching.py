"""`cached_property` without the lock that it has in Python 3.11.

There one lock serves every object of a class. A slow recognition in a worker thread would hold up all the others, those
on the event loop included, and a child that was forked meanwhile would wait for ever. Two threads may now work out the
same value, which is harmless for ours.
"""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property"]

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property:
        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute = compute
            self.__doc__ = compute.__doc__

        def __get__(self, instance: object, owner: type | None = None) -> Any:
            if instance is None:
                return self
            # The instance's own attribute hides this descriptor from now on.
            return vars(instance).setdefault(self._compute.__name__, self._compute(instance))
