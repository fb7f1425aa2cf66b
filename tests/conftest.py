import logging

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def observers_do_not_fail(request, caplog):
    """The engine logs a failing observer and goes on, which would hide a fault in one of our own."""
    yield
    if "observer_fails" not in request.keywords:
        records = [each for each in caplog.get_records("call") if each.levelno >= logging.ERROR]
        assert not [each.exc_info for each in records if "on_transition" in each.getMessage()]
