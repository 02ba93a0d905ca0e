"""Chat replies on disk. They cost money, so unlike scores they are never evicted."""

from __future__ import annotations

import contextlib
import hashlib
import json
import sqlite3
from typing import Any

from paraeval.core.errors import first_line, warn
from paraeval.core.storage import cache_folder

FORMAT = 1
_WAIT_SECONDS = 60
_SCHEMA = "CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, text TEXT NOT NULL, truncated INTEGER NOT NULL)"


class ReplyCache:
    """A key is anything that JSON can hold, and only its hash is stored. Each reply is its own transaction."""

    def __init__(self) -> None:
        self.path = cache_folder() / f"replies-{FORMAT}.sqlite"
        self._usable = True

    def load(self, key: object) -> tuple[str, bool] | None:
        """A reply's text, and whether it was truncated."""
        row = self._execute("SELECT text, truncated FROM replies WHERE key = ?", _hashed(key))
        return (row[0], bool(row[1])) if row else None

    def save(self, key: object, text: str, truncated: bool) -> None:
        self._execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", _hashed(key), text, truncated, writes=True)

    def _execute(self, statement: str, *values: object, writes: bool = False) -> Any:
        if not self._usable:
            return None
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise sqlite3.DatabaseError(f"it is of version {version}, which a later paraeval wrote")
                database.execute(_SCHEMA)
                if writes and version != FORMAT:
                    database.execute(f"PRAGMA user_version = {FORMAT}")
                return database.execute(statement, values).fetchone()
        except (sqlite3.Error, OSError) as error:
            self._usable = False
            warn(
                f"Going on without the reply cache {self.path} ({first_line(error)}), so another run will ask again. "
                "Delete that file, or move the cache with PARAEVAL_CACHE."
            )
            return None


def _hashed(key: object) -> bytes:
    return hashlib.sha256(json.dumps(key, sort_keys=True).encode()).digest()
