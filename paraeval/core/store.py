"""Rows that may not fit in memory. They travel in batches, and SQLite holds, groups and sorts them.

Data that makes only one batch never reaches a database. That covers small files, and all lists and frames.
"""

from __future__ import annotations

import bisect
import contextlib
import functools
import itertools
import operator
import pickle
import sqlite3
import weakref
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeVar, overload

from paraeval.core.errors import ParaevalError, first_line

BATCH_BYTES = 2 << 20
_VALUES_FOR_EACH_MEASURED = 32

_Value = TypeVar("_Value")
_Key = TypeVar("_Key", bound=Hashable)


class Store(Sequence[_Value]):
    """A list that grows a batch at a time, and moves to disk at its second.

    It is quick to walk in order. To jump about in it, make it a `list` first.
    """

    def __init__(self, batches: Iterable[list[_Value]] = ()) -> None:
        self._starts: list[int] = []
        self._length = 0
        self._only: list[_Value] = []
        self._looked_up: tuple[int, list[_Value]] = (-1, [])
        for batch in batches:
            self.add(batch)

    def add(self, batch: list[_Value]) -> None:
        if not batch:
            return
        if self._starts:
            unsaved = [self._only, batch] if self._only else [batch]
            with needing_space():
                self._database.executemany("INSERT INTO batches VALUES (?)", zip(map(pickle.dumps, unsaved)))
        self._only = [] if self._starts else batch
        self._starts.append(self._length)
        self._length += len(batch)

    def batches(self) -> Iterator[list[_Value]]:
        return map(self._load, range(len(self._starts)))

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[_Value]:
        return itertools.chain.from_iterable(self.batches())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Store | list) and len(self) == len(other) and all(map(operator.eq, self, other))

    def __reduce__(self) -> tuple[object, ...]:
        return Store, (list(self.batches()),)

    @overload
    def __getitem__(self, index: int) -> _Value: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[_Value]: ...

    def __getitem__(self, index: int | slice) -> _Value | Sequence[_Value]:
        if count_batches(self) <= 1:
            return self._only[index]
        if isinstance(index, slice):
            start, stop, step = index.indices(len(self))
            is_whole = (start, stop, step) == (0, len(self), 1)
            return self if is_whole else Store(in_batches(itertools.islice(self, start, stop, step)))
        index = range(len(self))[index]
        number = bisect.bisect(self._starts, index) - 1
        if self._looked_up[0] != number:
            self._looked_up = (number, self._load(number))
        return self._looked_up[1][index - self._starts[number]]

    @functools.cached_property
    def _database(self) -> sqlite3.Connection:
        # A batch spans many pages, and each is a call to the system.
        database = _temporary_database("PRAGMA page_size = 65536; CREATE TABLE batches (batch BLOB)")
        weakref.finalize(self, database.close)
        return database

    def _load(self, number: int) -> list[_Value]:
        if self._only:
            return self._only
        (pickled,) = self._database.execute("SELECT batch FROM batches WHERE rowid = ?", [number + 1]).fetchone()
        batch: list[_Value] = pickle.loads(pickled)
        return batch


def in_batches(values: Iterable[_Value], like: Sequence[object] | None = None) -> Iterator[list[_Value]]:
    """Lists of about `BATCH_BYTES` each. Values that come from `like` make one list, if that is all in memory."""
    if like is not None and count_batches(like) <= 1:
        yield list(values)
        return
    remaining = iter(values)
    batch: list[_Value] = []
    size = 0
    while some := list(itertools.islice(remaining, _VALUES_FOR_EACH_MEASURED)):
        batch += some
        size += len(some) * len(pickle.dumps(some[-1]))
        if size >= BATCH_BYTES:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


def count_batches(values: Sequence[object]) -> int:
    return len(values._starts) if isinstance(values, Store) else 1


def batches_of(values: Sequence[_Value]) -> Iterator[list[_Value]]:
    return values.batches() if isinstance(values, Store) else iter([list(values)])


def grouped(batches: Iterable[list[tuple[_Key, _Value]]]) -> Iterator[tuple[_Key, list[_Value]]]:
    """Each key with its values, in order of first appearance.

    >>> list(grouped([[("b", 1), ("a", 2)], [("b", 3)]]))
    [('b', [1, 3]), ('a', [2])]
    """
    only, batches = _only(batches)
    if only is not None:
        yield from _by_key(only).items()
        return
    runs = (run for batch in batches for run in _by_key(batch).items())
    entries = ((hash(run[0]), pickle.dumps(run)) for run in runs)
    query = """
        SELECT first, value FROM (SELECT key, MIN(rowid) AS first FROM entries GROUP BY key) JOIN entries USING (key)
        ORDER BY first, entries.rowid
    """
    for _, of_hash in itertools.groupby(_queried(entries, query), operator.itemgetter(0)):
        groups: dict[_Key, list[_Value]] = {}  # Two keys may have one hash.
        for _, run in of_hash:
            key, values = pickle.loads(run)
            groups.setdefault(key, []).extend(values)
        yield from groups.items()


def in_order(batches: Iterable[list[tuple[int, _Value]]]) -> Iterator[_Value]:
    """The values, sorted by the number before each. Those with the same number keep their order."""
    only, batches = _only(batches)
    if only is not None:
        return (value for _, value in sorted(only, key=operator.itemgetter(0)))
    entries = ((number, pickle.dumps(value)) for batch in batches for number, value in batch)
    return (pickle.loads(value) for (value,) in _queried(entries, "SELECT value FROM entries ORDER BY key, rowid"))


@contextlib.contextmanager
def needing_space() -> Iterator[None]:
    """Around work with temporary files."""
    try:
        yield
    except (sqlite3.OperationalError, OSError) as error:
        raise ParaevalError(
            f"Cannot write a temporary file ({first_line(error)}). Free some space, or set TMPDIR to another folder."
        ) from error


def _only(batches: Iterable[list[_Value]]) -> tuple[list[_Value] | None, Iterable[list[_Value]]]:
    """The batch if there is just one, and all of them again."""
    remaining = iter(batches)
    first_two = list(itertools.islice(remaining, 2))
    return first_two[0] if len(first_two) == 1 else None, itertools.chain(first_two, remaining)


def _by_key(batch: Iterable[tuple[_Key, _Value]]) -> dict[_Key, list[_Value]]:
    groups: dict[_Key, list[_Value]] = {}
    for key, value in batch:
        groups.setdefault(key, []).append(value)
    return groups


def _queried(entries: Iterable[tuple[int, bytes]], query: str) -> Iterator[Any]:
    with (
        needing_space(),
        contextlib.closing(_temporary_database("CREATE TABLE entries (key INTEGER, value BLOB)")) as database,
    ):
        database.executemany("INSERT INTO entries VALUES (?, ?)", entries)
        database.execute("CREATE INDEX by_key ON entries (key)")
        yield from database.execute(query)


def _temporary_database(schema: str) -> sqlite3.Connection:
    """SQLite makes its file only once its own cache is full, and unlinks it at once, so a kill leaves nothing."""
    database = sqlite3.connect("", check_same_thread=False)
    database.executescript(f"{schema}; PRAGMA journal_mode = OFF")
    return database
