"""The store for replicas: Redis or Valkey. Each call is one script, which the server runs whole or not at all.

    intent-runtime:format                     the layout's version
    intent-runtime:record:KIND:OWNER:NAME     a hash of `data`, `version` and `written`, which Redis expires
    intent-runtime:index:KIND:OWNER           the owner's names, scored by their expiry

Owners and names are percent-encoded, so neither holds a colon. Times are the Redis server's, so replicas agree on them.
"""

import math
import os
from binascii import crc32
from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from ...engine.contract.errors import IntentError
from ...engine.contract.store import Entry, Key, Kind, Record, Write

try:
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry
except ModuleNotFoundError:
    _MISSING = 'A Redis store needs redis-py. Install the extra `redis`, or run: pip install "redis>=6"'
    raise IntentError("CONFIG_INVALID", _MISSING, "config") from None

FORMAT = 1
_PREFIX = "intent-runtime"
_FILE_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
# redis-py lets an address override any setting, also those that keep a write from being sent twice.
_OPTIONS = ("db", "username", "password", *_FILE_OPTIONS, "ssl_cert_reqs")
# How many records one script lists, so that a long listing does not hold up other clients.
_PAGE = 500

_CHECK_FORMAT = f"""
local format = redis.call('GET', KEYS[1])
if format and format ~= '{FORMAT}' then
  return redis.error_reply((tonumber(format) or 0) > {FORMAT} and 'NEWERFORMAT found' or 'WRONGTYPE format')
end
"""
_GET = """
if redis.call('EXISTS', KEYS[2]) == 0 then return false end
return redis.call('HMGET', KEYS[2], 'data', 'version')
"""
# Each write has two keys (record, index) and five arguments (expected, version, data, milliseconds, name).
# Redis does not undo a script that fails, so every key's type is tried before the first write. That write is an HSET,
# because a full server refuses a script only if its first write can take memory.
_COMPARE_AND_SET = f"""
local count = #ARGV / 5
for i = 1, count do
  redis.call('ZCARD', KEYS[2 * i + 1])
  local version = redis.call('HGET', KEYS[2 * i], 'version')
  if not version and redis.call('EXISTS', KEYS[2 * i]) == 1 then return redis.error_reply('WRONGTYPE record') end
  if (version or '') ~= ARGV[5 * i - 4] then return 0 end
end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
for i = 1, count do
  local record, index = KEYS[2 * i], KEYS[2 * i + 1]
  local written = string.format('%.0f', time[1] * 1000000 + time[2] + i)
  local expires = string.format('%.0f', now + ARGV[5 * i - 1])
  redis.call('HSET', record, 'version', ARGV[5 * i - 3], 'data', ARGV[5 * i - 2], 'written', written)
  redis.call('PEXPIREAT', record, expires)
  local expired = redis.call('ZCOUNT', index, '-inf', '(' .. string.format('%.0f', now))
  if expired > 0 then redis.call('ZREMRANGEBYRANK', index, 0, math.min(expired, {_PAGE}) - 1) end
  redis.call('ZADD', index, expires, ARGV[5 * i])
  redis.call('PEXPIREAT', index, string.format('%.0f', redis.call('ZRANGE', index, -1, -1, 'WITHSCORES')[2]))
end
if not format then redis.call('SET', KEYS[1], '{FORMAT}') end
return 1
"""
_DELETE = """
redis.call('ZREM', KEYS[3], ARGV[1])
return redis.call('DEL', KEYS[2])
"""
_DESCRIBE = """
local found = {}
for i = 2, #KEYS do
  found[i - 1] = {redis.call('HGET', KEYS[i], 'written'), redis.call('HSTRLEN', KEYS[i], 'data')}
end
return found
"""

_CORRUPT = f"holds a corrupt record, or another program's, under `{_PREFIX}:`. Restore it, or name another database."
_PASSWORD = "refused the user name or password. Check the store's address."


class RedisStore:
    """`timeout` is how many seconds a call waits to connect, and for each reply. The first call connects."""

    def __init__(self, url: str, *, timeout: float = 5) -> None:
        self._address = _public_address(url)
        # With retries, a write whose reply was lost would be sent again, and then be reported as a conflict.
        self._client: Any = redis.Redis.from_url(  # pyright: ignore[reportUnknownMemberType]
            url, socket_timeout=timeout, socket_connect_timeout=timeout, retry=Retry(NoBackoff(), 0), protocol=2
        )
        self._scripts = {
            body: self._client.register_script(_CHECK_FORMAT + body)
            for body in ("", _GET, _COMPARE_AND_SET, _DELETE, _DESCRIBE)
        }
        self._keeps_records = False

    def __repr__(self) -> str:
        return f"RedisStore({self._address!r})"

    def get(self, key: Key) -> Record | None:
        if not (found := self._run(_GET, [_record(key)])):
            return None
        data, version = found
        if None in found or not version.isalnum() or not version.endswith(_checksum(data).encode()):
            raise self._invalid(_CORRUPT)
        return Record(data, version.decode())

    def compare_and_set(self, writes: Sequence[Write]) -> bool:
        if not self._keeps_records:
            self.ping()
        keys: list[str] = []
        values: list[object] = []
        for key, expected, data, ttl in writes:
            keys += _record(key), _index(key.kind, key.owner)
            # A random version cannot come back, even after Redis has been restored from a backup.
            values += (
                expected or "",
                os.urandom(12).hex() + _checksum(data),
                data,
                _milliseconds(ttl),
                _escape(key.name),
            )
        return bool(self._run(_COMPARE_AND_SET, keys, values))

    def delete(self, key: Key) -> bool:
        return bool(self._run(_DELETE, [_record(key), _index(key.kind, key.owner)], [_escape(key.name)]))

    def entries(self, kind: Kind, owner: str | None = None) -> list[Entry]:
        self._run("")
        found: list[Entry] = []
        with self._explained():
            # A scan may give an item twice, so both are gathered by key.
            owners = {owner} if owner is not None else self._owners(kind)
            expiries = {
                Key(kind, each, _unescape(name)): expires
                for each in owners
                for name, expires in self._client.zscan_iter(_index(kind, each), count=_PAGE)
            }
            keys = list(expiries)
            for page in (keys[start : start + _PAGE] for start in range(0, len(keys), _PAGE)):
                for key, (written, size) in zip(page, self._run(_DESCRIBE, [*map(_record, page)]), strict=True):
                    if written:
                        found.append(Entry(key, size, int(written) / 1e6, expiries[key] / 1e3))
        return sorted(found, key=lambda entry: entry.written, reverse=True)

    def ping(self) -> None:
        """It also refuses a server that is set up as a cache, since that would drop conversations in silence."""
        self._run("")
        memory: dict[str, Any] = {}
        with self._explained(), suppress(redis.ResponseError):  # Some hosts do not let clients ask.
            memory = self._client.info("memory")
        self._keeps_records = not memory.get("maxmemory") or memory.get("maxmemory_policy") in (None, "noeviction")
        if not self._keeps_records:
            raise self._invalid("drops records when its memory is full. Set its maxmemory-policy to noeviction.")

    def close(self) -> None:
        """A later call connects again."""
        self._client.connection_pool.disconnect()

    def _owners(self, kind: Kind) -> set[str]:
        indexes = self._client.scan_iter(f"{_index(kind, '')}*", count=_PAGE)
        return {_unescape(index.rpartition(b":")[2]) for index in indexes}

    def _run(self, body: str, keys: Sequence[str] = (), values: Sequence[object] = ()) -> Any:
        with self._explained(writing=body in (_COMPARE_AND_SET, _DELETE)):
            return self._scripts[body]([f"{_PREFIX}:format", *keys], values)

    @contextmanager
    def _explained(self, *, writing: bool = False) -> Generator[None]:
        """The server's own words are never passed on, because it may repeat a command's arguments."""
        try:
            yield
        except redis.AuthenticationError:
            raise self._invalid(_PASSWORD) from None
        except redis.ResponseError as error:
            raise self._refusal(error) from None
        except (redis.RedisError, OSError) as error:
            cause = "did not answer in time" if isinstance(error, redis.TimeoutError) else "is down or out of reach"
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise self._invalid("has a certificate that is not trusted. Add ?ssl_ca_certs=FILE.") from None
            doubt = " If the change reached it first, it was made." if writing else ""
            raise self._unavailable(f"{cause}.{doubt} Try again.") from None
        except ValueError:
            raise self._invalid(_CORRUPT) from None

    def _refusal(self, error: Exception) -> IntentError:
        # Redis 6 wraps an error that arises in a script, and redis-py then gives it no class of its own.
        said = f"{type(error).__name__} {error}".lower()
        if "newerformat" in said:
            return self._invalid("was written by a newer release. Upgrade intent-runtime to use it.")
        if "wrongtype" in said:
            return self._invalid(_CORRUPT)
        if "maxmemory" in said:
            return self._unavailable("is full. Raise its maxmemory, or forget conversations that are over.")
        if "read only" in said or "readonly" in said:
            return self._unavailable("is read-only. Name the primary, or try again when its failover has ended.")
        if "misconf" in said:
            return self._unavailable("cannot write to its disk, which may be full. Its own log has the cause.")
        if "permission" in said or "noperm" in said or "can't run" in said:
            return self._invalid(f"does not let this user run scripts on the keys `{_PREFIX}:*`. Change its ACL.")
        if "db index" in said or "cluster" in said or "slot" in said:
            return self._invalid("has no such database, or is a cluster. Name a database of a single primary.")
        return self._unavailable("refused the command. It may be busy or failing over: try again.")

    def _unavailable(self, cause: str) -> IntentError:
        return IntentError("STORE_UNAVAILABLE", f"The Redis store {self._address} {cause}", "store")

    def _invalid(self, cause: str) -> IntentError:
        return IntentError("STORE_INVALID", f"The Redis store {self._address} {cause}", "store")


def _public_address(url: str) -> str:
    """The address with no user, password or option. Raises `CONFIG_INVALID` if redis-py would misread it.

    A password that holds `/`, `?` or `#` ends the host early, so that a part of it would be taken for the host or port.
    """
    with suppress(ValueError):
        parts = urlsplit(url)
        database = parts.path.removeprefix("/")
        options = dict(parse_qsl(parts.query, strict_parsing=True))
        if (
            parts.scheme in ("redis", "rediss")
            and parts.hostname
            and parts.port != 0
            and url.count("@") == parts.netloc.count("@")
            and "#" not in url
            and (options.get("db", database) or "0").isdecimal()
            and all(name in _OPTIONS and (parts.scheme == "rediss" or "ssl" not in name) for name in options)
        ):
            if not all(Path(options[name]).is_file() for name in _FILE_OPTIONS if name in options):
                message = f"A file that the Redis store's address names in {', '.join(_FILE_OPTIONS)} does not exist."
                raise IntentError("CONFIG_INVALID", message, "config")
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    message = (
        "A Redis store should be redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], with any of / ? # @ % in the password "
        f"percent-encoded. For TLS it starts with rediss://, and may have the options {', '.join(_OPTIONS[3:])}."
    )
    raise IntentError("CONFIG_INVALID", message, "config")


def _checksum(data: bytes) -> str:
    """It ends a record's version, so that a value which something else has changed is not taken for the user's."""
    return f"{crc32(data):08x}"


def _milliseconds(seconds: float) -> int:
    """Lua counts exactly only up to 2^53, so a longer time is cut to some 30,000 years."""
    return max(1, math.ceil(min(seconds, 1e12) * 1000))


def _record(key: Key) -> str:
    return f"{_PREFIX}:record:{key.kind}:{_escape(key.owner)}:{_escape(key.name)}"


def _index(kind: Kind, owner: str) -> str:
    return f"{_PREFIX}:index:{kind}:{_escape(owner)}"


def _escape(text: str) -> str:
    return quote(text, safe="", errors="surrogatepass")


def _unescape(text: bytes) -> str:
    return unquote(text, errors="surrogatepass")
