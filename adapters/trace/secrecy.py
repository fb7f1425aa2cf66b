"""Whoever knows a handoff's id and token can continue it, so a trace holds neither whole."""

import re
from weakref import WeakValueDictionary

from ...engine.lifecycle.handoff import Handoff

# 48 bits tell a trace's handoffs apart, and leave 80 unknown.
_SHOWN_OF_AN_ID = len("h-") + 12
_LIKE_A_SECRET = re.compile(r"[ht]-[0-9a-f]{32}")


def short_id(request_id: str) -> str:
    return request_id[:_SHOWN_OF_AN_ID]


class Secrets:
    """Those of the handoffs that still exist. A model may copy one into its candidate or the next request."""

    def __init__(self) -> None:
        self._owners: WeakValueDictionary[str, Handoff] = WeakValueDictionary()

    def note(self, handoff: Handoff) -> None:
        self._owners[handoff.id] = self._owners[handoff.record.token] = handoff

    def hide(self, text: str) -> str:
        return _LIKE_A_SECRET.sub(self._hidden, text)

    def _hidden(self, found: re.Match[str]) -> str:
        # A user's own text may look the same, and replay needs that as it was.
        if (owner := self._owners.get(found[0])) is None:
            return found[0]
        return short_id(owner.id) if found[0] == owner.id else "t-hidden"
