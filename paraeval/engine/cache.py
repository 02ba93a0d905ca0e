"""Statistics and encoder states on disk, in SQLite. Losing the cache costs time and nothing else."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from paraeval.core.errors import InputError, first_line, warn
from paraeval.core.storage import cache_folder

FORMAT = 1
DEFAULT_MEGABYTES = 1024
# The lower kind is evicted first: states are large and spare less work per byte.
_STATES = 0
_RESULT = 1
_ROW_OVERHEAD = 80
_KEYS_AT_ONCE = 500
_WAIT_SECONDS = 60
_TOUCH_SECONDS = 3600
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, kind INTEGER, used REAL, checksum INTEGER, value BLOB);
    CREATE INDEX IF NOT EXISTS eviction ON entries (kind, used);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""

_Value = TypeVar("_Value")


def key(*parts: object) -> bytes:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).digest()


@dataclass(frozen=True)
class Usage:
    results: int
    states: int
    size: int


class Cache:
    """Every write is one transaction, so a kill or a second process cannot leave half of one."""

    def __init__(self, folder: Path | None = None, limit: int | None = None) -> None:
        # Each format has its own file, so that two releases can share the folder.
        self.path = (folder or cache_folder()) / f"results-{FORMAT}.sqlite"
        self.limit = _configured_limit() if limit is None else limit
        self._off = False

    def exists(self) -> bool:
        return os.path.exists(self.path)

    def load(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        def read(database: sqlite3.Connection) -> dict[bytes, bytes]:
            found = {}
            stale = []
            now = time.time()
            for start in range(0, len(keys), _KEYS_AT_ONCE):
                chunk = keys[start : start + _KEYS_AT_ONCE]
                query = f"SELECT key, used, checksum, value FROM entries WHERE key IN ({','.join('?' * len(chunk))})"
                for name, used, checksum, value in database.execute(query, chunk).fetchall():
                    if not isinstance(value, bytes) or zlib.crc32(name + value) != checksum:
                        raise sqlite3.DatabaseError("an entry does not match its checksum")
                    found[name] = value
                    if used < now - _TOUCH_SECONDS:
                        stale.append((now, name))
            if stale:
                database.executemany("UPDATE entries SET used = ? WHERE key = ?", stale)
            return found

        return (self._attempt(read) or {}) if keys else {}

    def save(self, entries: Mapping[bytes, bytes], kind: int = _RESULT) -> None:
        def write(database: sqlite3.Connection) -> None:
            rows = [(name, kind, time.time(), zlib.crc32(name + value), value) for name, value in entries.items()]
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", rows)
            self._evict(database)

        if entries:
            self._attempt(write)

    def load_states(self, encoder: str, texts: Sequence[str]) -> dict[str, bytes]:
        by_key = {key(encoder, text): text for text in texts}
        return {by_key[name]: value for name, value in self.load(list(by_key)).items()}

    def save_states(self, encoder: str, states: dict[str, bytes]) -> None:
        self.save({key(encoder, text): value for text, value in states.items()}, _STATES)

    def usage(self) -> Usage:
        query = "SELECT kind, COUNT(*) FROM entries GROUP BY kind"
        counts = self._attempt(lambda database: dict(database.execute(query))) if self.exists() else None
        if counts is None:
            return Usage(0, 0, 0)
        return Usage(counts.get(_RESULT, 0), counts.get(_STATES, 0), self.path.stat().st_size)

    def clear(self) -> None:
        for ending in ("", "-journal"):
            Path(f"{self.path}{ending}").unlink(missing_ok=True)

    def _evict(self, database: sqlite3.Connection) -> None:
        while (excess := _size(database) - self.limit) > 0:
            doomed = []
            for row, size in database.execute("SELECT rowid, LENGTH(value) FROM entries ORDER BY kind, used"):
                doomed.append((row,))
                excess -= size + _ROW_OVERHEAD
                if excess < 0:
                    break
            if not doomed:
                return
            database.executemany("DELETE FROM entries WHERE rowid = ?", doomed)

    def _attempt(self, work: Callable[[sqlite3.Connection], _Value]) -> _Value | None:
        """`work` in one transaction. A damaged file is rebuilt once; any other fault turns the cache off."""
        for may_rebuild in (True, False):
            if self._off:
                break
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with contextlib.closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS)) as database, database:
                    version = database.execute("PRAGMA user_version").fetchone()[0]
                    if version == 0:
                        database.executescript(_SCHEMA)
                    elif version != FORMAT:
                        raise sqlite3.DatabaseError(f"it claims format {version}")
                    return work(database)
            except (sqlite3.Error, OSError) as error:
                damaged = type(error) is sqlite3.DatabaseError or "no such" in str(error)
                if damaged and may_rebuild:
                    warn(f"The cache {self.path} was damaged ({first_line(error)}) and is being rebuilt.")
                    with contextlib.suppress(OSError):
                        self.clear()
                else:
                    warn(f"Going on without the cache {self.path} ({first_line(error)}). PARAEVAL_CACHE moves it.")
                    self._off = True
        return None


def _size(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def _configured_limit() -> int:
    text = os.environ.get("PARAEVAL_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not text.isdecimal():
        raise InputError(f"PARAEVAL_CACHE_MB must be a whole number of megabytes, not {text!r}.")
    return int(text) << 20
