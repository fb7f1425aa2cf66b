"""What is particular to SQLite: the file's privacy and size, and every way in which a file can be unfit."""

import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest
from helpers import error_of

from intent_runtime.adapters.stores import SqliteStore
from intent_runtime.engine.contract.store import Key, Write

KEY = Key("conversation", "ann", "a")
OTHER = KEY._replace(name="other")
PRELUDE = """
import os, sys
from intent_runtime.adapters.stores.sqlite import SqliteStore
from intent_runtime.engine.contract.store import Key, Write
KEY, store = Key("conversation", "ann", "a"), SqliteStore(sys.argv[1])
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.db"


@pytest.fixture
def store(path):
    with closing(SqliteStore(path, timeout=0.2)) as store:
        yield store


def write(store, key=KEY, data=b"a private word", ttl=60):
    old = store.get(key)
    assert store.compare_and_set([Write(key, old and old.version, data, ttl)])


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def start(program, path):
    return subprocess.Popen([sys.executable, "-c", PRELUDE + program, path], stdout=subprocess.PIPE, text=True)


def printed_by(process):
    output, _ = process.communicate(timeout=60)
    assert process.returncode == 0
    return output.splitlines()


def on_disk(path):
    """Read by another process, because closing a file drops every lock that this one holds on it."""
    return subprocess.run(["cat", *path.parent.iterdir()], capture_output=True, check=True).stdout


def test_the_file_its_log_and_new_folders_are_the_users_alone(tmp_path):
    umask = os.umask(0)
    try:
        with closing(SqliteStore(tmp_path / "a b?#%/商店/store.db")) as store:
            write(store)
            modes = {each.name: each.stat().st_mode & 0o777 for each in tmp_path.rglob("*")}
    finally:
        os.umask(umask)
    assert modes == {"a b?#%": 0o700, "商店": 0o700, "store.db": 0o600, "store.db-wal": 0o600, "store.db-shm": 0o600}


def test_an_empty_file_becomes_a_private_store(store, path):
    path.touch(0o644)
    write(store)
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_store_that_may_not_be_created_reads_as_empty_until_it_exists(store, path):
    with closing(SqliteStore(path, create=False)) as reader:
        assert (reader.get(KEY), reader.entries("conversation"), reader.delete(KEY)) == (None, [], False)
        assert "does not exist" in error_of(write, reader).message
        assert not path.exists()
        write(store)
        assert reader.get(KEY) == store.get(KEY)


def test_reading_loads_no_dependency(store, path):
    write(store)
    program = "print(store.get(KEY).data, {'pydantic', 'mcp', 'cachetools', 'redis'} & set(sys.modules))"
    assert printed_by(start(program, path)) == ["b'a private word' set()"]


def test_processes_that_start_together_share_one_new_file(path):
    program = "print(store.compare_and_set([Write(KEY, None, b'', 60)]))"
    racers = [
        start(f"import time; time.sleep(max(0, {time.time() + 1} - time.time())); {program}", path) for _ in "1234"
    ]
    assert sorted(line for racer in racers for line in printed_by(racer)) == ["False"] * 3 + ["True"]


def test_an_erased_conversation_leaves_no_trace_on_disk_while_others_have_the_file_open(store, path):
    with closing(SqliteStore(path)) as other:
        write(other, OTHER, b"kept")
        for size in (1, 5000, 3):
            write(store, data=b"a private word" * size)
        assert b"private" in on_disk(path)
        assert store.delete(KEY)
        assert b"private" not in on_disk(path)
        assert other.get(OTHER).data == b"kept"


def test_an_erasure_that_a_reader_holds_up_says_so(store, path):
    write(store)
    with closing(sqlite3.connect(path, isolation_level=None)) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT * FROM records")
        assert "Erase it again" in error_of(store.delete, KEY).message
    store.delete(KEY)
    assert b"private" not in on_disk(path)


def test_what_has_expired_leaves_the_disk_with_no_write_coming(store, path):
    writes = [Write(KEY._replace(name=str(n)), None, b"a private word" * 700, 0.01) for n in range(200)]
    assert store.compare_and_set(writes)
    time.sleep(0.02)
    store.ping()
    assert sum(each.stat().st_size for each in path.parent.iterdir()) < 100_000
    assert b"private" not in on_disk(path)


def test_writes_clear_away_what_has_expired(store, path):
    for number in range(50):
        write(store, KEY._replace(name=str(number)), ttl=0)
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT count(*) FROM records").fetchone() == (1,)


def test_a_lock_is_waited_for_only_so_long_and_holds_up_no_reader(store, path):
    write(store)
    with closing(sqlite3.connect(path, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        error = error_of(write, store)
        assert (error.code, error.retryable, "busy" in error.message) == ("STORE_UNAVAILABLE", True, True)
        assert store.get(KEY)
    write(store)


def overwrite(path, start, data):
    old = path.read_bytes()
    path.write_bytes(old[:start] + data + old[start + len(data) :])


def foreign_database(path):
    path.unlink()
    run_sql(path, "CREATE TABLE records (x); INSERT INTO records VALUES (1)")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        pytest.param(lambda path: path.write_text("My notes\n" * 500), "no SQLite file", id="text"),
        pytest.param(lambda path: path.write_text("x"), "no SQLite file", id="one byte"),
        pytest.param(lambda path: path.write_bytes(path.read_bytes()[:5000]), "corrupt", id="cut short"),
        pytest.param(lambda path: overwrite(path, 4096, b"\xff" * 16384), "corrupt", id="garbled pages"),
        pytest.param(foreign_database, "another program's", id="foreign"),
        pytest.param(lambda path: run_sql(path, "PRAGMA user_version = 2"), "newer release", id="newer"),
    ],
)
def test_an_unfit_file_is_named_and_left_as_it_is(store, path, damage, cause):
    write(store)
    store.close()
    damage(path)
    before = path.read_bytes()
    calls = [(store.ping,), (store.get, KEY), (store.delete, KEY), (store.entries, "conversation")]
    for call in [*calls, (store.compare_and_set, [Write(OTHER, None, b"x", 60)])]:
        error = error_of(*call)
        assert (error.code, error.retryable) == ("STORE_INVALID", False)
        assert cause in error.message
        assert str(path) in error.message
    assert path.read_bytes() == before


def test_a_damaged_value_is_not_handed_out_and_can_be_erased(store, path):
    write(store, data=b"order 000123")
    store.close()
    path.write_bytes(path.read_bytes().replace(b"000123", b"000124"))
    assert error_of(store.get, KEY).code == "STORE_INVALID"
    assert store.delete(KEY)


def test_a_file_that_a_newer_release_converts_while_it_is_open_is_not_written(store, path):
    write(store)
    run_sql(path, "PRAGMA user_version = 2")
    assert "newer release" in error_of(store.compare_and_set, [Write(OTHER, None, b"x", 60)]).message


def test_a_file_that_is_deleted_while_it_is_open_is_made_again(store, path):
    write(store)
    path.unlink()
    write(store, OTHER)
    with closing(SqliteStore(path)) as other:
        assert [entry.key for entry in other.entries("conversation")] == [OTHER]


@pytest.mark.parametrize("place", [".", "file/store.db"])
def test_a_path_that_cannot_be_a_file_is_named(tmp_path, place):
    (tmp_path / "file").touch()
    assert "cannot be opened" in error_of(SqliteStore(tmp_path / place).ping).message


FAILING_WRITE = """
from intent_runtime import IntentError
def attempt():
    try:
        print(store.compare_and_set([Write(KEY, store.get(KEY).version, b"x" * 1_000_000, 60)]))
    except IntentError as error:
        print(error.retryable, error, store.get(KEY).data, sep="\\n")
"""


def test_a_full_disk_loses_nothing_and_the_store_works_again_once_there_is_room(store, path):
    write(store)
    program = """
import resource
_, most = resource.getrlimit(resource.RLIMIT_FSIZE)
for limit in (100_000, most):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, most))
    attempt()
"""
    retryable, error, kept, second_try = printed_by(start(FAILING_WRITE + program, path))
    assert (retryable, kept, second_try) == ("True", "b'a private word'", "True")
    assert "full" in error


def test_a_read_only_file_can_be_read_and_is_not_written():
    # Root may write to any file, so the child becomes another user, who must be able to reach the folder.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "store.db")
        with closing(SqliteStore(path)) as store:
            write(store)
        path.chmod(0o444)
        path.parent.chmod(0o777)
        # That user may not be able to read Python's own files, so what is imported on first use is used first.
        program = "IntentError('STORE_INVALID', '', 'store'); store.path.as_uri()\n"
        program += "os.geteuid() or os.setuid(65534); attempt()"
        retryable, error, kept = printed_by(start(FAILING_WRITE + program, path))
    assert (retryable, kept) == ("True", "b'a private word'")
    assert "read-only" in error
