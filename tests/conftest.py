import logging

import pytest
from hypothesis import HealthCheck, settings
from redis_server import RedisServer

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


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def redis_url(shared_redis):
    """The address of an empty Redis."""
    shared_redis.command("FLUSHALL")
    return shared_redis.url


@pytest.fixture
def own_redis(tmp_path):
    """A Redis that the test may stop or reconfigure."""
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture(params=["sqlite", "redis"])
def shared_store(request, tmp_path):
    """The address of an empty store of each kind that processes can share."""
    return f"sqlite:{tmp_path}/store.db" if request.param == "sqlite" else request.getfixturevalue("redis_url")


def pytest_terminal_summary(terminalreporter):
    """A run that passes without Redis, nginx or a browser says what it left untested."""
    for reason in sorted({report.longrepr[2] for report in terminalreporter.stats.get("skipped", [])}):
        terminalreporter.write_line(reason, yellow=True)
