"""The `Store` protocol. The same tests run against memory, SQLite and a real Redis."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from intent_runtime import IntentError
from intent_runtime.adapters.stores import open_store, resolve_address
from intent_runtime.engine.contract.store import Key, Store, Write

A, B = Key("conversation", "ann", "a"), Key("handoff", "ann", "b")


@pytest.fixture(params=["memory", "sqlite", "redis"])
def store(request, tmp_path):
    address = {"memory": "memory", "sqlite": f"sqlite:{tmp_path}/store.db"}.get(request.param)
    with closing(open_store(address or request.getfixturevalue("redis_url"))) as store:
        yield store


def put(store, key, data=b"x", ttl=60):
    old = store.get(key)
    assert store.compare_and_set([Write(key, old and old.version, data, ttl)])
    return store.get(key)


def add_one(store, keys, times):
    """Adds one to every key's number in one write, as often as it takes to succeed `times` times."""
    while times:
        old = [store.get(key) for key in keys]
        writes = [Write(k, r.version, b"%d" % (int(r.data) + 1), 60) for k, r in zip(keys, old, strict=True)]
        times -= store.compare_and_set(writes)


def test_an_empty_store(store):
    assert isinstance(store, Store)
    store.ping()
    assert (store.get(A), store.delete(A), store.entries("conversation")) == (None, False, [])
    assert store.compare_and_set([])


@pytest.mark.parametrize("data", [b"", bytes(range(256)), b"x" * 5_000_000], ids=["empty", "binary", "large"])
def test_bytes_come_back_as_they_were_written(store, data):
    assert put(store, A, data).data == data


def test_a_write_needs_the_present_version(store):
    assert not store.compare_and_set([Write(A, "1", b"x", 60)])
    first = put(store, A, b"1")
    second = put(store, A, b"2")
    for stale in (None, first.version):
        assert not store.compare_and_set([Write(A, stale, b"3", 60)])
    assert store.get(A) == second


def test_a_version_never_comes_back(store):
    versions = set()
    for _ in range(5):
        versions |= {put(store, A).version, put(store, A).version}
        assert store.delete(A)
    assert len(versions) == 10


def test_several_writes_are_made_together_or_not_at_all(store):
    old = put(store, B, b"old")
    assert not store.compare_and_set([Write(A, None, b"new", 60), Write(B, "stale", b"new", 60)])
    assert (store.get(A), store.get(B), store.entries("conversation")) == (None, old, [])
    assert store.compare_and_set([Write(A, None, b"new", 60), Write(B, old.version, b"new", 60)])
    assert store.get(A).data == store.get(B).data == b"new"


def test_no_two_keys_share_a_record(store):
    texts = ["", "a", "A", "a:b", "b", ":", "%3A", "*", "a\0", "a\0b", "\ud800", "\ud801", "é", "e\u0301", "1", "01"]
    keys = [Key(kind, owner, name) for kind in ("handoff", "conversation") for owner in texts for name in texts]
    assert store.compare_and_set([Write(key, None, ascii(key).encode(), 60) for key in keys])
    assert all(store.get(key).data == ascii(key).encode() for key in keys)
    for owner in (None, *texts):
        expected = {key for key in keys if key.kind == "handoff" and owner in (None, key.owner)}
        assert sorted(entry.key for entry in store.entries("handoff", owner)) == sorted(expected)


def test_a_listing_starts_with_the_record_written_last(store):
    before = time.time()
    for name in "abca":
        put(store, A._replace(name=name), b"12345", ttl=1000 - ord(name))
    entries = store.entries("conversation", "ann")
    assert [entry.key.name for entry in entries] == ["a", "c", "b"]
    assert entries[0].size == 5
    assert before <= entries[0].written <= time.time()
    assert entries[0].expires - entries[0].written == pytest.approx(1000 - ord("a"), abs=0.01)


def test_an_expired_record_is_gone_and_a_write_sets_the_time_anew(store):
    kept = A._replace(name="kept")
    for ttl, key in [(0.05, kept), (60, kept), (60, A), (60, B)]:
        put(store, key, ttl=ttl)
    version = store.get(A).version
    assert store.compare_and_set([Write(A, version, b"x", 0.05), Write(B, store.get(B).version, b"x", 0.05)])
    time.sleep(0.1)
    assert (store.get(A), store.delete(B)) == (None, False)
    assert [entry.key for entry in store.entries("conversation", "ann")] == [kept]
    assert not store.compare_and_set([Write(A, version, b"x", 60)])
    assert store.compare_and_set([Write(A, None, b"x", 60)])


def test_a_record_may_be_kept_for_ever(store):
    assert put(store, A, ttl=float("inf")).data == b"x"
    assert len(store.entries("conversation")) == 1


def test_deleting_one_record_leaves_the_others(store):
    other = A._replace(owner="bob")
    put(store, A)
    put(store, other)
    assert store.delete(A)
    assert store.get(A) is None
    assert [entry.key for entry in store.entries("conversation")] == [other]


def test_threads_lose_no_update(store):
    put(store, A, b"0")
    put(store, B, b"0")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: add_one(store, [A, B], 25), range(4)))
    assert store.get(A).data == store.get(B).data == b"100"


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_processes_lose_no_update_even_after_the_parent_has_closed_the_store(shared_store):
    with closing(open_store(shared_store)) as store:
        put(store, A, b"0")
        children = []
        for _ in range(3):
            if not (child := os.fork()):
                try:
                    add_one(store, [A], 40)
                finally:
                    os._exit(0)
            children.append(child)
        add_one(store, [A], 10)
        store.close()
        for child in children:
            os.waitpid(child, 0)
        assert store.get(A).data == b"130"


@pytest.mark.parametrize(
    "address",
    [
        *("", "store.db", "sqlite:", "sqlite::memory:", "sqlite://store.db", "sqlite:~nobody-at-all/store.db"),
        "sqlite:\ud800.db",
        *("postgres://me:hunter2@127.0.0.1", "redis:/:hunter2@127.0.0.1", "redis://:hunter2@", "redis://:hunter2@[::1"),
        *("redis://:hunter2/x@127.0.0.1", "redis://localhost:1#hunter2@127.0.0.1", "redis://localhost:1?hunter2@x"),
        *("redis://:hunter2@127.0.0.1/one", "redis://:hunter2@127.0.0.1?retry_on_timeout=1"),
        *("redis://:hunter2@127.0.0.1?ssl_ca_certs=ca.pem", "rediss://:hunter2@127.0.0.1?ssl_ca_certs=absent.pem"),
    ],
)
def test_a_bad_address_is_refused_and_not_repeated(address):
    pytest.importorskip("redis")
    with pytest.raises(IntentError) as caught:
        open_store(address)
    assert caught.value.code == "CONFIG_INVALID"
    assert "hunter2" not in repr(caught.value)


def test_an_sqlite_path_starts_from_the_given_folder_or_from_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert resolve_address("sqlite:a/b.db", tmp_path) == f"sqlite:{tmp_path}/a/b.db"
    assert resolve_address("sqlite:~/b.db", tmp_path) == f"sqlite:{tmp_path}/home/b.db"
    assert resolve_address(f"sqlite://{tmp_path}/b.db") == f"sqlite:{tmp_path}/b.db"
