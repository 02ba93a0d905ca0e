"""Asks a chat model for replies, and never pays for the same one twice."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import enum
import hashlib
import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from paraeval.core.errors import ModelError, counted, first_line, warn
from paraeval.core.storage import cache_folder
from paraeval.text.unwrap import unwrap

# The smaller amounts are for servers whose context is too short for the first.
_REASONING_TOKENS = (4096, 2048, 1024, 512)

FORMAT = 1
_WAIT_SECONDS = 60
_SCHEMA = "CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, text TEXT NOT NULL, truncated INTEGER NOT NULL)"


@dataclass(frozen=True)
class Request:
    """Asks for one reply. Requests that differ only in `draw` ask for different samples of the same prompt.

    `schema` is a JSON Schema for the reply. A backend may ignore it, so the prompt must do without it.
    """

    prompt: str
    max_tokens: int
    temperature: float = 0.0
    top_p: float = 1.0
    seed: int = 0
    draw: int = 0
    schema: str = ""

    @property
    def draw_seed(self) -> int:
        """A seed of its own for each draw, small enough for any server."""
        return zlib.crc32(f"{self.seed} {self.draw}".encode()) >> 1


class Cause(enum.Enum):
    """What a failure is due to. An internal error of the server may be due to either."""

    REQUEST = enum.auto()
    SERVER = enum.auto()
    EITHER = enum.auto()


@dataclass(frozen=True)
class Reply:
    """The model's text as it came, with any reasoning block. `failure` says why there is none."""

    text: str = ""
    truncated: bool = False
    failure: str = ""
    cause: Cause = Cause.REQUEST


@dataclass
class TokenUsage:
    """What the replies have cost so far. The tokens are those that the backend reports."""

    replies: int = 0
    cached_replies: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __str__(self) -> str:
        return (
            f"{counted(self.prompt_tokens, 'prompt token')} and {counted(self.completion_tokens, 'completion token')}; "
            f"{self.cached_replies} of {self.replies} replies came from the cache"
        )


class Backend(Protocol):
    """Where the model runs."""

    @property
    def label(self) -> str:
        """Tells this model's replies from any other's. It holds no secret."""

    def answer(self, requests: Sequence[Request], usage: TokenUsage) -> Iterator[tuple[Request, Reply]]:
        """Each of these distinct requests once, with its reply, as soon as that is there."""


class Chat:
    """A backend behind the reply cache. `progress` is called with the replies that are there, and their total.

    `usable` says whether a reply answers the question. One that does not is asked for again by the next run.
    """

    def __init__(
        self,
        backend: Backend,
        *,
        cache: bool = True,
        progress: Callable[[int, int], None] | None = None,
        usable: Callable[[Reply], bool] | None = None,
    ) -> None:
        self.backend = backend
        self.progress = progress
        self.usage = TokenUsage()
        self._cache = ReplyCache() if cache else None
        self._usable = usable
        self._answered_request: Request | None = None

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        """A reply for each request, in their order. One that the server will not answer leaves the others alone.

        A model that runs out of tokens before it has answered is asked again with room for its reasoning.

        Raises:
            ModelError: If the server is down, busy or wrongly set up. The replies that did come are cached.
        """
        replies = self._replies(requests, last_chance=False)
        cut_off = [request for request, reply in replies.items() if reply.truncated and not self._answers(reply)]
        for room in _REASONING_TOKENS:
            roomier = [dataclasses.replace(request, max_tokens=request.max_tokens + room) for request in cut_off]
            longer_replies = self._replies(roomier, last_chance=True)
            replies.update(zip(cut_off, map(longer_replies.__getitem__, roomier), strict=True))
            cut_off = [request for request in cut_off if replies[request].failure]
        return [replies[request] for request in requests]

    def _answers(self, reply: Reply) -> bool:
        return self._usable(reply) if self._usable else bool(unwrap(reply.text, ""))

    def _replies(self, requests: Sequence[Request], *, last_chance: bool) -> dict[Request, Reply]:
        def worth_keeping(reply: Reply) -> bool:
            leads_to_a_longer_reply = reply.truncated and not last_chance
            return self._usable is None or self._usable(reply) or leads_to_a_longer_reply

        distinct = list(dict.fromkeys(requests))
        replies = {request: reply for request in distinct if (reply := self._cached(request)) and worth_keeping(reply)}
        self.usage.cached_replies += len(replies)
        self.usage.replies += len(replies)
        missing = [request for request in distinct if request not in replies]
        for request, reply in self.backend.answer(missing, self.usage) if missing else ():
            replies[request] = reply
            if not reply.failure:
                self.usage.replies += 1
                if self._cache and worth_keeping(reply):
                    self._cache.save(self._key(request), reply.text, reply.truncated)
            if self.progress:
                self.progress(len(replies), len(distinct))
        answered = (request for request, reply in replies.items() if not reply.failure)
        self._answered_request = next(answered, self._answered_request)
        self._check_server(list(replies.values()))
        return replies

    def _check_server(self, replies: Sequence[Reply]) -> None:
        """Results that lack what an outage took must not pass for whole ones."""
        failed = [reply for reply in replies if reply.cause is not Cause.REQUEST]
        if not failed:
            return
        may_be_the_texts = len(failed) <= self.usage.replies and all(reply.cause is Cause.EITHER for reply in failed)
        if may_be_the_texts and self._still_answers():
            return
        kept = " The replies that came are cached, and will not be asked for again." if self._cache else ""
        raise ModelError(
            f"Gave up on {len(failed)} of {counted(len(replies), 'request')} ({commonest_failure(failed)}). "
            f"Check the server, and run again.{kept}"
        )

    def _still_answers(self) -> bool:
        """Whether a request that was answered before is answered now."""
        if self._answered_request is None:
            return False
        return not any(reply.failure for _, reply in self.backend.answer([self._answered_request], self.usage))

    def _cached(self, request: Request) -> Reply | None:
        stored = self._cache.load(self._key(request)) if self._cache else None
        return Reply(*stored) if stored else None

    def _key(self, request: Request) -> list[object]:
        """The schema stays out of it, since a reply in either form answers the same prompt."""
        fields = dataclasses.asdict(request)
        del fields["schema"]
        return [self.backend.label, fields]


def commonest_failure(replies: Sequence[Reply]) -> str:
    ((reason, _),) = collections.Counter(reply.failure for reply in replies if reply.failure).most_common(1)
    return reason


class ReplyCache:
    """Replies on disk. They cost money, so unlike scores they are never evicted.

    A key is anything that JSON can hold, and only its hash is stored. Each reply is its own transaction.
    """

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
