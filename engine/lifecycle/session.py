from .sessions import RETRY_SECONDS as DEPARTURE_SECONDS
from .sessions import Session

__all__ = ["DEPARTURE_SECONDS", "Session"]
