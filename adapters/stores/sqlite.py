"""The store for one machine: an SQLite file that several processes share, and that outlives them.

A hook reads it before each of an agent's tool calls, so this module imports only the standard library until it fails.
"""

import os
import sqlite3
import time
from binascii import crc32
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING
from weakref import WeakSet

from ...engine.contract.store import Entry, Key, Kind, Record, Write

if TYPE_CHECKING:
    from ...engine.contract.errors import IntentError

FORMAT = 1
"""The layout of the file, which is kept as its `user_version`."""
_APPLICATION_ID = int.from_bytes(b"INRT")
# Owners and names are blobs, because SQLite's text cannot hold every Python string. A record that is written again gets
# the highest `id`, so ids give the order of writing even if the clock is set back.
_SCHEMA = (
    """CREATE TABLE records (
        id INTEGER PRIMARY KEY, kind TEXT NOT NULL, owner BLOB NOT NULL, name BLOB NOT NULL, version TEXT NOT NULL,
        written REAL NOT NULL, expires REAL NOT NULL, checksum INTEGER NOT NULL, data BLOB NOT NULL,
        UNIQUE (kind, owner, name))""",
    "CREATE INDEX records_by_expiry ON records (expires)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
_SETTINGS = (
    # What is deleted is overwritten with zeros.
    "PRAGMA secure_delete = ON",
    f"PRAGMA journal_size_limit = {8 << 20}",
)
_KEY = "kind = ? AND owner = ? AND name = ?"
# How many expired records one call removes. The bound keeps the first call after a long pause quick.
_EXPIRED_PER_WRITE = 16
_EXPIRED_PER_PING = 2000

_BUSY = "is busy: another process or thread holds its lock. Try again."
_CORRUPT = "is corrupt, or is no SQLite file. Restore it from a backup, or name another file."
_FOREIGN = "is another program's database, and was left as it is. Name another file."
_UNAVAILABLE = {
    sqlite3.SQLITE_BUSY: _BUSY,
    sqlite3.SQLITE_LOCKED: _BUSY,
    sqlite3.SQLITE_PROTOCOL: _BUSY,
    sqlite3.SQLITE_FULL: "is full. Free some space on its disk, then try again.",
    sqlite3.SQLITE_READONLY: "is read-only. Let this user write to the file, its -wal and -shm files, and its folder.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. It should be a file that this user may write, in a folder likewise.",
    sqlite3.SQLITE_IOERR: "cannot be read or written. Its disk may be full or failing.",
}


class SqliteStore:
    """The file is opened by the first call, and created with its folders for this user alone.

    With `create=False` a missing file reads as empty, and cannot be written. `timeout` is how many seconds a call waits
    for a lock that another holds.
    """

    def __init__(self, path: str | os.PathLike[str], *, create: bool = True, timeout: float = 5) -> None:
        self.path = Path(os.path.realpath(path))
        self._create = create
        self._timeout = timeout
        self._lock = Lock()
        self._connection: sqlite3.Connection | None = None
        self._opened_file: tuple[int, int] | None = None
        self._log_holds_erased = False
        with _fork_lock:
            _stores.add(self)

    def __repr__(self) -> str:
        return f"SqliteStore({str(self.path)!r})"

    def get(self, key: Key) -> Record | None:
        rows = self._select(f"SELECT data, version, checksum FROM records WHERE {_KEY} AND expires > ?", *_columns(key))
        if not rows:
            return None
        [(data, version, checksum)] = rows
        # SQLite checks its own structures, but would hand out a damaged value as it finds it.
        if not isinstance(data, bytes) or crc32(data) != checksum:
            raise self._invalid("holds a corrupt record. Restore the file from a backup, or forget that conversation.")
        return Record(data, str(version))

    def compare_and_set(self, writes: Sequence[Write]) -> bool:
        with self._connected() as db:
            if db is None:
                raise self._unavailable("does not exist.")
            # A new handoff holds no answered turn. If a power cut takes it, its caller is told so and prepares again.
            with self._writing(db, synced=any(w.key.kind == "conversation" or w.expected for w in writes)):
                now = time.time()
                query = f"SELECT version FROM records WHERE {_KEY} AND expires > ?"
                for write in writes:
                    (version,) = db.execute(query, (*_columns(write.key), now)).fetchone() or (None,)
                    if version != write.expected:
                        return False
                _remove_expired(db, now, _EXPIRED_PER_WRITE)
                # A random version cannot come back, even after the file has been restored from a backup.
                db.executemany(
                    "INSERT OR REPLACE INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                    [(*_columns(k), os.urandom(12).hex(), now, now + ttl, crc32(d), d) for k, _, d, ttl in writes],
                )
                return True

    def delete(self, key: Key) -> bool:
        """Erasing a conversation also empties the write-ahead log, which holds earlier copies of everything."""
        with self._connected() as db:
            if db is None:
                return False
            with self._writing(db, synced=key.kind == "conversation"):
                found = db.execute(f"SELECT expires FROM records WHERE {_KEY}", _columns(key)).fetchone()
                db.execute(f"DELETE FROM records WHERE {_KEY}", _columns(key))
            self._log_holds_erased = key.kind != "conversation"
            if key.kind == "conversation" and not self._empty_log(db):
                raise self._unavailable(
                    "has deleted the record, but its log keeps a copy while another process reads. Erase it again."
                )
            return found is not None and found[0] > time.time()

    def entries(self, kind: Kind, owner: str | None = None) -> list[Entry]:
        whose, values = ("", ()) if owner is None else ("AND owner = ?", (_encode(owner),))
        # The plus keeps the planner off the index of expiry, which would have it read every owner's records.
        query = (
            f"SELECT owner, name, length(data), written, expires FROM records WHERE kind = ? {whose} AND +expires > ?"
        )
        rows = self._select(f"{query} ORDER BY +id DESC", kind, *values)
        try:
            return [Entry(Key(kind, _decode(row[0]), _decode(row[1])), *row[2:]) for row in rows]
        except (UnicodeDecodeError, TypeError):
            raise self._invalid(_CORRUPT) from None

    def ping(self) -> None:
        """It also removes what has expired, so that an idle server does not keep users' text past its time."""
        if not self._select("SELECT 1 FROM records WHERE expires <= ? LIMIT 1"):
            return
        with self._connected() as db, suppress(sqlite3.OperationalError):  # A store that can be read is not down.
            if db is not None:
                with self._writing(db, synced=False):
                    _remove_expired(db, time.time(), _EXPIRED_PER_PING)
                self._empty_log_if_free(db)

    def close(self) -> None:
        """A later call opens the file again."""
        with self._lock:
            if self._connection and self._log_holds_erased:
                with suppress(sqlite3.DatabaseError):
                    self._empty_log_if_free(self._connection)
            self._disconnect()

    def __del__(self) -> None:
        # From Python 3.13 on, a connection that is dropped while open gives a warning.
        with suppress(AttributeError):
            self._disconnect()

    def _select(self, query: str, *values: object) -> "list[sqlite3.Row]":
        """The query's last parameter is the present time."""
        with self._connected() as db:
            if db is None:
                return []
            with self._transaction(db, "DEFERRED"):
                return db.execute(query, (*values, time.time())).fetchall()

    @contextmanager
    def _transaction(self, db: sqlite3.Connection, mode: str) -> Generator[None]:
        with db:
            db.execute(f"BEGIN {mode}")
            # A newer release may convert the file while this process has it open.
            self._check_format(db)
            yield

    def _writing(self, db: sqlite3.Connection, *, synced: bool) -> AbstractContextManager[None]:
        """Any commit survives a killed process. One that is `synced` waits for the disk, and survives a power cut."""
        db.execute(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
        return self._transaction(db, "IMMEDIATE")

    def _empty_log(self, db: sqlite3.Connection) -> bool:
        # SQLite waits for readers and writers here, but gives up at once if another process is emptying the log too.
        return any(not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] for _ in self._attempts())

    def _empty_log_if_free(self, db: sqlite3.Connection) -> None:
        """Waiting for a reader would hold up this store's other calls, and later writes reuse the log anyway."""
        db.execute("PRAGMA busy_timeout = 0")
        try:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            db.execute(f"PRAGMA busy_timeout = {self._timeout * 1000:.0f}")

    def _attempts(self) -> Generator[None]:
        """Yields again and again until the timeout, for the steps at which SQLite does not wait by itself."""
        deadline = time.monotonic() + self._timeout
        yield
        while time.monotonic() < deadline:
            time.sleep(0.005)
            yield

    @contextmanager
    def _connected(self) -> Generator[sqlite3.Connection | None]:
        """The connection, for this thread alone. None if there is no store yet and we may not create it."""
        if not self._lock.acquire(timeout=self._timeout):
            raise self._unavailable(_BUSY)
        try:
            # What is written to a file that has been deleted or replaced would be lost with this process.
            if self._connection and self._opened_file != _identity(self.path):
                self._disconnect()
            yield self._connection or self._connect()
        except (sqlite3.DatabaseError, OSError) as error:
            # A connection that found the file read-only stays so. A new one sees that the cause has been mended.
            self._disconnect()
            raise self._explained(error) from None
        finally:
            self._lock.release()

    def _connect(self) -> sqlite3.Connection | None:
        if self._create:
            _create_privately(self.path)
        else:
            # `exists` would also take a loop of links for a store that has not been written yet.
            try:
                self.path.stat()
            except (FileNotFoundError, NotADirectoryError):
                return None
        self._opened_file = _identity(self.path)
        address = f"{self.path.as_uri()}?mode=rw"
        db = sqlite3.connect(address, timeout=self._timeout, isolation_level=None, check_same_thread=False, uri=True)
        try:
            for _ in self._attempts():
                try:
                    self._connection = db if self._set_up(db) else None
                    return self._connection
                except sqlite3.OperationalError as error:
                    # Processes that start together race to switch the log on, and SQLite fails the loser at once.
                    if _code(error) != sqlite3.SQLITE_BUSY:
                        raise
            raise self._unavailable(_BUSY)
        finally:
            if self._connection is None:
                db.close()

    def _set_up(self, db: sqlite3.Connection) -> bool:
        """Says whether the file is a store now. Nothing is written to it before it is known to be ours or blank."""
        for setting in _SETTINGS:
            db.execute(setting)
        if self._is_blank(db):
            if not self._create:
                return False
            # SQLite gives the log and its index the mode of the main file.
            self.path.chmod(0o600)
            db.execute("PRAGMA auto_vacuum = FULL")
            with db:
                db.execute("BEGIN IMMEDIATE")
                if self._is_blank(db):
                    for statement in _SCHEMA:
                        db.execute(statement)
        self._check_format(db)
        db.execute("PRAGMA journal_mode = WAL")
        return True

    def _is_blank(self, db: sqlite3.Connection) -> bool:
        # SQLite takes a file of one byte for an empty one.
        if self.path.stat().st_size == 1:
            raise self._invalid(_CORRUPT)
        query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        application, version, tables = db.execute(query).fetchone()
        if application != _APPLICATION_ID and (application or version or tables):
            raise self._invalid(_FOREIGN)
        return not application

    def _check_format(self, db: sqlite3.Connection) -> None:
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise self._invalid(f"has format {found}, from a newer release. Upgrade intent-runtime to use it.")
        if found != FORMAT:
            raise self._invalid(_CORRUPT)

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _explained(self, error: sqlite3.DatabaseError | OSError) -> "IntentError":
        if isinstance(error, OSError):
            return self._unavailable(f"cannot be opened: {error.strerror}.")
        cause = _UNAVAILABLE.get(_code(error))
        return self._unavailable(cause) if cause else self._invalid(_CORRUPT)

    def _unavailable(self, cause: str) -> "IntentError":
        from ...engine.contract.errors import IntentError

        return IntentError("STORE_UNAVAILABLE", f"The SQLite store {self.path} {cause}", "store")

    def _invalid(self, cause: str) -> "IntentError":
        from ...engine.contract.errors import IntentError

        return IntentError("STORE_INVALID", f"The SQLite store {self.path} {cause}", "store")

    @staticmethod
    def close_all_for_fork() -> None:
        """A child that inherits a connection believes that it holds its parent's locks, and so can corrupt the file."""
        _fork_lock.acquire()
        for store in list(_stores):
            store._lock.acquire()
            _held_for_fork.append(store._lock)
            store._disconnect()


def _release_after_fork() -> None:
    while _held_for_fork:
        _held_for_fork.pop().release()
    _fork_lock.release()


_stores = WeakSet[SqliteStore]()
_fork_lock, _creation_lock = Lock(), Lock()
_held_for_fork: "list[Lock]" = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=SqliteStore.close_all_for_fork, after_in_parent=_release_after_fork, after_in_child=_release_after_fork
    )


def _create_privately(path: Path) -> None:
    """Closing a file drops all of this process's locks on it. So one that exists is not opened here, and no other
    thread goes on to lock a new one until it has been closed."""
    for folder in reversed(path.parents):
        if not folder.is_dir():
            folder.mkdir(0o700, exist_ok=True)
    with _creation_lock, suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_dev, status.st_ino


def _remove_expired(db: sqlite3.Connection, now: float, most: int) -> None:
    db.execute("DELETE FROM records WHERE id IN (SELECT id FROM records WHERE expires <= ? LIMIT ?)", (now, most))


def _code(error: sqlite3.DatabaseError) -> int:
    """SQLite's primary result code, which is the low byte of the extended one."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _columns(key: Key) -> tuple[str, bytes, bytes]:
    return key.kind, _encode(key.owner), _encode(key.name)


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _decode(data: bytes) -> str:
    return str(data, errors="surrogatepass")
