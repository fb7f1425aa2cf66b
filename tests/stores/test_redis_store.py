"""What is particular to Redis, against a real server that is stopped, filled and misconfigured."""

import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from contextlib import closing

import pytest
from helpers import error_of
from redis_server import RedisServer, free_port

from intent_runtime.adapters import stores
from intent_runtime.engine.contract.store import Key, Write

KEY = Key("conversation", "ann", "a")
NEW = [Write(KEY._replace(name="new"), None, b"x", 60)]
RECORD = "intent-runtime:record:conversation:ann:a"


@pytest.fixture
def store(own_redis):
    with closing(stores.RedisStore(own_redis.url, timeout=1)) as store:
        assert store.compare_and_set([Write(KEY, None, b"kept", 60)])
        yield store


def test_without_redis_py_the_error_names_the_extra():
    program = "import sys; sys.modules['redis'] = None; from intent_runtime.adapters.stores import open_store as o"
    done = subprocess.run([sys.executable, "-c", f"{program}; o('redis://127.0.0.1')"], capture_output=True, text=True)
    assert "CONFIG_INVALID: A Redis store needs redis-py. Install the extra `redis`" in done.stderr.splitlines()[-1]


def test_expiry_and_erasure_leave_only_the_format(store, own_redis):
    assert store.compare_and_set([Write(Key("handoff", "bob", "h"), None, b"x", 0.01)])
    store.delete(KEY)
    time.sleep(0.03)
    assert own_redis.command("KEYS", "*") == [b"intent-runtime:format"]


def test_an_index_that_is_in_use_sheds_the_names_that_have_expired(store, own_redis):
    assert store.compare_and_set([Write(KEY._replace(name=str(n)), None, b"x", 0.01) for n in range(100)])
    time.sleep(0.03)
    assert store.compare_and_set(NEW)
    assert own_redis.command("ZCARD", "intent-runtime:index:conversation:ann") == 2


def test_a_listing_may_be_longer_than_a_page(store):
    assert store.compare_and_set([Write(Key("handoff", str(n % 2), str(n)), None, b"x", 60) for n in range(1200)])
    assert [entry.key.name for entry in store.entries("handoff")] == [str(n) for n in reversed(range(1200))]


def test_a_server_that_is_down_is_a_retryable_error_and_one_that_is_back_is_used_at_once(store, own_redis):
    own_redis.command("SAVE")
    own_redis.stop()
    for call in [(store.ping,), (store.get, KEY), (store.compare_and_set, NEW), (store.entries, "handoff")]:
        error = error_of(*call)
        assert (error.code, error.retryable, "is down" in error.message) == ("STORE_UNAVAILABLE", True, True)
    own_redis.start()
    assert store.get(KEY).data == b"kept"
    own_redis.stop()
    own_redis.start()
    assert store.compare_and_set(NEW)


def test_a_server_that_hangs_is_not_waited_for(store, own_redis):
    own_redis.process.send_signal(signal.SIGSTOP)
    assert "did not answer in time" in error_of(store.get, KEY._replace(name="none")).message
    own_redis.process.send_signal(signal.SIGCONT)
    assert store.get(KEY).data == b"kept"


def test_a_write_whose_reply_is_lost_is_neither_sent_again_nor_called_a_conflict(store, own_redis):
    def relay(listener):
        client, _ = listener.accept()
        with client, socket.create_connection(("127.0.0.1", own_redis.port)) as server:
            while b"the write" not in (request := client.recv(65536)):
                server.sendall(request)
                time.sleep(0.05)
                client.sendall(server.recv(65536))
            server.sendall(request)
            server.recv(65536)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, args=[listener], daemon=True).start()
        with closing(stores.RedisStore(f"redis://127.0.0.1:{listener.getsockname()[1]}")) as cut_off:
            error = error_of(cut_off.compare_and_set, [Write(KEY, store.get(KEY).version, b"the write", 60)])
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert (error.retryable, "it was made" in error.message) == (True, True)
    assert store.get(KEY).data == b"the write"


@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        ("CONFIG SET maxmemory 1", "STORE_UNAVAILABLE", "is full"),
        ("REPLICAOF 127.0.0.1 {port}", "STORE_UNAVAILABLE", "read-only"),
        ("SET intent-runtime:format 2", "STORE_INVALID", "newer release"),
        ("SET intent-runtime:format junk", "STORE_INVALID", "corrupt"),
        ("SET intent-runtime:index:handoff:ann junk", "STORE_INVALID", "corrupt"),
        ("HSET intent-runtime:record:handoff:ann:h junk 1", "STORE_INVALID", "corrupt"),
        ("ACL SETUSER default -@scripting", "STORE_INVALID", "ACL"),
    ],
)
def test_a_write_that_the_server_cannot_take_names_the_cause_and_changes_nothing(
    store, own_redis, command, code, cause
):
    writes = [Write(KEY, store.get(KEY).version, b"new", 60), Write(Key("handoff", "ann", "h"), None, b"new", 60)]
    own_redis.command(*command.format(port=own_redis.port).split())
    error = error_of(store.compare_and_set, writes)
    assert (error.code, cause in error.message) == (code, True)
    assert own_redis.command("HGET", RECORD, "data") == b"kept"


def test_a_full_server_still_reads_and_erases(store, own_redis):
    own_redis.command("CONFIG", "SET", "maxmemory", "1")
    assert store.get(KEY).data == b"kept"
    assert store.delete(KEY)


@pytest.mark.parametrize("damage", [["HDEL", RECORD, "data"], ["HSET", RECORD, "data", "kepT"], ["SET", RECORD, "x"]])
def test_a_damaged_record_is_not_handed_out_and_can_be_erased(store, own_redis, damage):
    own_redis.command(*damage)
    assert error_of(store.get, KEY).code == "STORE_INVALID"
    assert store.delete(KEY)


def test_a_server_that_would_evict_records_is_refused(own_redis):
    own_redis.command("CONFIG", "SET", "maxmemory", "100mb")
    own_redis.command("CONFIG", "SET", "maxmemory-policy", "volatile-lru")
    with closing(stores.RedisStore(own_redis.url)) as store:
        assert "noeviction" in error_of(store.compare_and_set, NEW).message
        own_redis.command("CONFIG", "SET", "maxmemory-policy", "noeviction")
        assert store.compare_and_set(NEW)


def test_a_password_is_used_and_never_shown(own_redis, caplog):
    caplog.set_level("DEBUG")
    own_redis.command("CONFIG", "SET", "requirepass", "hunter2/@")
    host = f"127.0.0.1:{own_redis.port}"
    addresses = [f":hunter2%2F%40@{host}/1", f"{host}?password=hunter2%2F%40", f"me:hunter2@{host}", f"hunter2@{host}"]
    right, in_query, *wrong = all_four = [stores.RedisStore(f"redis://{each}") for each in addresses]
    right.ping()
    in_query.ping()
    errors = [error_of(each.ping) for each in wrong]
    assert all(error.code == "STORE_INVALID" and "password" in error.message for error in errors)
    own_redis.stop()
    errors += [error_of(each.ping) for each in all_four]
    shown = [caplog.text, *map(repr, all_four), *(line for each in errors for line in traceback.format_exception(each))]
    assert "hunter2" not in "".join(shown)


def test_tls_checks_the_certificate(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    port = free_port()
    tls = ["--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    with RedisServer(tmp_path, *tls):
        assert "not trusted" in error_of(stores.RedisStore(f"rediss://127.0.0.1:{port}").ping).message
        with closing(stores.open_store(f"rediss://127.0.0.1:{port}?ssl_ca_certs={certificate}")) as store:
            assert store.compare_and_set(NEW)
