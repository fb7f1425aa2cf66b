"""Keeps the garbage collector off a large request's arrays and objects.

JSON has no cycles, so searching them finds nothing. It would still hold up every other thread, for several times as
long as decoding does. The collector is put off by a count and never switched off, so real garbage cannot pile up.
"""

import gc
from collections.abc import Generator
from contextlib import contextmanager
from threading import Lock

# Each is decoded, checked, stored and shown to the model.
_COPIES = 4
_lock = Lock()


@contextmanager
def room_for(containers: int) -> Generator[None]:
    _put_off(_COPIES * containers)
    try:
        yield
    finally:
        _put_off(-_COPIES * containers)


def _put_off(objects: int) -> None:
    with _lock:
        # A threshold of 0 is the application's way to switch collections off.
        if threshold := gc.get_threshold()[0]:
            gc.set_threshold(max(threshold + objects, 1))
