"""A chat model on any OpenAI-compatible server, through the official client, with the ways in which servers differ."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import json
import os
import re
import threading
import urllib.parse
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, Any

import pydantic

from paraeval.core.errors import InputError, ModelError, warn
from paraeval.core.settings import parse_extra_body
from paraeval.models.chat import Cause, Reply, Request, TokenUsage

if TYPE_CHECKING:
    import openai

_CUT_OFF = ("length", "max_tokens", "model_length")
_BROKEN_OFF = ("abort", "error", "insufficient_system_resource")

KEY_VARIABLE = "OPENAI_API_KEY"
CONCURRENCY = 8
TIMEOUT_SECONDS = 120.0
_RETRIES = 4
_MOST_CHOICES = 16
_LONGEST_REASON = 300
_SHORTEST_REAL_KEY = 8
_FAILED_PROMPTS_TO_GIVE_UP = 16
_BAD_REQUEST = (400, 413, 422)
_INTERNAL_ERROR = (500, 501)
# A server that takes only one of the last two names both, and the temperature matters more.
_OPTIONAL_PARAMETERS = ("response_format", "seed", "top_p", "temperature")

# What servers say only in words, under a status that means something else or more.
_WRONG_KEY = re.compile(r"\bapi.?key\b", re.IGNORECASE)
_WRONG_MODEL = re.compile(
    r"\bmodel\b.{0,120}\bnot (found|exist)|\b(invalid|unknown|no such|not a valid) model\b", re.IGNORECASE
)
_NO_CREDIT = re.compile("credit balance is too low")
_MODERATED = re.compile(r"flagged|moderation|guardrail|content.(policy|filter)", re.IGNORECASE)
_OUT_OF_TOKENS = re.compile("output limit was reached")
_WAIT = re.compile(r'(?:retry in |"retryDelay": ?")(\d+(?:\.\d+)?)s', re.IGNORECASE)


class _Part(pydantic.BaseModel):
    type: str = "text"
    text: str = ""


class _ChatMessage(pydantic.BaseModel):
    content: str | list[_Part] | None = None


class _Choice(pydantic.BaseModel):
    message: _ChatMessage | None = None
    finish_reason: str | None = None

    @property
    def reply(self) -> Reply:
        """Reasoning in a field or a part of its own is left behind."""
        content = self.message.content if self.message else None
        if isinstance(content, list):
            content = "".join(part.text for part in content if part.type == "text")
        if (self.finish_reason or "").startswith("content_filter"):  # Gemini adds the kind, as in ": RECITATION".
            return Reply(failure="the server's content filter stopped the reply")
        if self.finish_reason in _BROKEN_OFF:
            return Reply(failure="the server broke the reply off", cause=Cause.EITHER)
        if self.finish_reason in _CUT_OFF:
            return Reply(content or "", truncated=True)
        return Reply(content) if content and content.strip() else Reply(failure="the server's reply had no content")


class _Tokens(pydantic.BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(pydantic.BaseModel):
    """What paraeval reads of a server's chat completion. The client itself checks none of it."""

    choices: list[_Choice] | None = None
    usage: _Tokens | None = None
    error: object = None


@dataclass(frozen=True)
class ErrorBody:
    """The server's own words, and its code for the error: a name, or an HTTP status."""

    message: str
    code: object = None

    @classmethod
    def parse(cls, text: str) -> ErrorBody:
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            return cls(text)
        if isinstance(body, list) and body:  # Gemini's is in a list.
            body = body[0]
        if isinstance(body, dict):
            body = body.get("error") or body
        if not isinstance(body, dict):
            return cls(str(body))
        return cls(str(body.get("message") or body.get("detail") or body), body.get("code"))


class _FailedError(Exception):
    """One request got no completion."""

    def __init__(self, reason: str, cause: Cause) -> None:
        super().__init__(reason)
        self.reply = Reply(failure=reason, cause=cause)


class Server:
    """The backend for `model` at the base URL `endpoint`. Nothing is sent anywhere else.

    The key is read from OPENAI_API_KEY when the first request is sent, and is taken out of every message.
    The fields of `extra_body` are added to every request, and replace ours of the same name.
    """

    def __init__(
        self,
        endpoint: str,
        model: str,
        *,
        concurrency: int = CONCURRENCY,
        timeout: float = TIMEOUT_SECONDS,
        extra_body: str | Mapping[str, object] | None = None,
    ) -> None:
        self._endpoint = _base_url(endpoint)
        self._model = model
        self._extra_body = parse_extra_body(extra_body)
        self._concurrency = concurrency
        self._timeout = timeout
        self._takes_several = True
        self._has_answered = False
        self._refused_parameters: frozenset[str] = frozenset()
        self._failures_in_a_row: dict[str, str] = {}
        self._lock = threading.Lock()

    @property
    def label(self) -> str:
        """The address and the extra fields stay out of it, since they may hold a secret."""
        label = f"{self._model}@server-{short_hash(self._endpoint)}"
        return f"{label}+{short_hash(self._extra_body)}" if self._extra_body else label

    def answer(self, requests: Sequence[Request], usage: TokenUsage) -> Iterator[tuple[Request, Reply]]:
        """Draws of one prompt are asked for together. Those that get no reply so are then asked for one by one."""
        ignored: list[Request] = []
        failed: list[Request] = []
        for request, reply in self._send_all(_groups(requests), usage):
            if reply is None:
                ignored.append(request)
            elif reply.failure:
                failed.append(request)
            else:
                yield request, reply
        for request, reply in self._send_all([[request] for request in ignored + failed], usage):
            yield request, reply or Reply(failure="the server's reply had no content")

    def _send_all(
        self, groups: Sequence[Sequence[Request]], usage: TokenUsage
    ) -> Iterator[tuple[Request, Reply | None]]:
        if not groups:
            return
        stopped = threading.Event()
        errors: list[ModelError] = []
        client = self._client

        def send(group: Sequence[Request]) -> list[tuple[Request, Reply | None]]:
            if stopped.is_set():
                return []
            try:
                replies: list[Reply | None] = [*self._send(client, group, usage)]
            except ModelError as error:  # The requests under way are paid for, so their replies are still awaited.
                errors.append(error)
                stopped.set()
                return []
            replies += [None] * (len(group) - len(replies))
            return list(zip(group, replies, strict=False))

        # Unlike an executor's, this pool's threads do not hold the process up after Ctrl-C.
        with ThreadPool(min(self._concurrency, len(groups))) as pool:
            try:
                for answered in pool.imap_unordered(send, groups):
                    yield from answered
            finally:
                stopped.set()
        if errors:
            raise errors[0]

    def _send(self, client: openai.OpenAI, group: Sequence[Request], usage: TokenUsage) -> list[Reply]:
        """The replies to the first requests of a group, as many as the server gives."""
        reasons = list(self._failures_in_a_row.values())
        if len(reasons) >= _FAILED_PROMPTS_TO_GIVE_UP:
            return [Reply(failure=reasons[-1], cause=Cause.SERVER)] * len(group)
        count = len(group) if self._takes_several else 1
        try:
            replies = self._negotiate(client, group[0], count, usage)
        except _FailedError as error:
            # Servers refuse `n` in too many ways to tell that from other errors.
            if count > 1 and error.reply.cause is not Cause.SERVER:
                self._takes_several = False
            elif error.reply.cause is not Cause.REQUEST:
                self._failures_in_a_row[group[0].prompt] = error.reply.failure
            return [error.reply] * len(group)
        self._has_answered = True
        self._failures_in_a_row.clear()
        return replies

    def _negotiate(self, client: openai.OpenAI, request: Request, count: int, usage: TokenUsage) -> list[Reply]:
        """Leaves out one suspect parameter after another. Only an answer proves that they were at fault."""
        left_out = self._refused_parameters
        while True:
            parameters = self._parameters(request, count, left_out)
            try:
                replies = self._complete(client, parameters, usage)
            except _FailedError as error:
                suspect = _suspect(error.reply, parameters)
                if suspect is None:
                    raise
                left_out |= {suspect}
            else:
                self._remember_refused(left_out, request)
                return replies

    def _remember_refused(self, names: frozenset[str], request: Request) -> None:
        with self._lock:
            new_names = names - self._refused_parameters
            self._refused_parameters |= names
        for name in sorted(new_names):
            if name == "temperature" or (name == "top_p" and request.top_p < 1):
                warn(f"The server refuses to set {name} for {self._model}, so the model's own is used.")

    def _parameters(self, request: Request, count: int, left_out: frozenset[str]) -> dict[str, Any]:
        extra_fields = json.loads(self._extra_body or "{}")
        parameters = {
            "model": self._model,
            "messages": [{"role": "user", "content": request.prompt}],
            "temperature": request.temperature,
            "seed": request.draw_seed,
            "extra_body": extra_fields,
        }
        if not extra_fields.keys() & {"max_tokens", "max_completion_tokens"}:
            parameters["max_completion_tokens" if "max_tokens" in left_out else "max_tokens"] = request.max_tokens
        if request.temperature > 0:  # Even 1 is sent, since servers have narrower defaults.
            parameters["top_p"] = request.top_p
        if count > 1:
            parameters["n"] = count
        if request.schema:
            form = {"name": "reply", "strict": True, "schema": json.loads(request.schema)}
            parameters["response_format"] = {"type": "json_schema", "json_schema": form}
        return {name: value for name, value in parameters.items() if name not in {*left_out, *extra_fields}}

    def _complete(self, client: openai.OpenAI, parameters: dict[str, Any], usage: TokenUsage) -> list[Reply]:
        import openai

        try:
            response = client.chat.completions.with_raw_response.create(**parameters)
        except openai.APIStatusError as error:
            body = ErrorBody.parse(error.response.text)
            if _OUT_OF_TOKENS.search(body.message):
                return [Reply(truncated=True)]
            raise self._status_error(error.status_code, body) from None
        except openai.APIConnectionError as error:
            raise self._connection_error(error) from None
        try:
            completion = Completion.model_validate_json(response.content)
        except ValueError:
            completion = Completion()
        if completion.error and not completion.choices:  # A gateway has sent status 200 before it knew better.
            body = ErrorBody.parse(response.text)
            raise self._status_error(body.code if isinstance(body.code, int) else 500, body)
        if completion.choices is None:
            raise _FailedError("the server's reply was not a chat completion", Cause.EITHER)
        if completion.usage:
            with self._lock:
                usage.prompt_tokens += completion.usage.prompt_tokens or 0
                usage.completion_tokens += completion.usage.completion_tokens or 0
        return [choice.reply for choice in completion.choices]

    def _status_error(self, status: int, body: ErrorBody) -> Exception:
        server = f"The server at {self._host}"
        reason = f"HTTP {status}: {_without_key(body.message)}"
        first_words = "" if self._has_answered else reason
        if status == 401 or (status == 400 and _WRONG_KEY.search(first_words)):
            # Its own words are left out, since they often quote a part of the key.
            return ModelError(f"{server} refused the key (HTTP {status}). Set {KEY_VARIABLE} to a key for that server.")
        if status == 402 or body.code == "insufficient_quota" or _NO_CREDIT.search(reason):
            return ModelError(f"{server} has no credit left for this key ({reason}). Add some, and run again.")
        if status == 403 and _MODERATED.search(reason):
            return _FailedError(reason, Cause.REQUEST)
        if status == 403 and self._has_answered:
            return _FailedError(reason, Cause.EITHER)
        if status == 403:
            return ModelError(f"{server} forbids this ({reason}). Check {KEY_VARIABLE} and the model's name.")
        if status in (404, 405) or _WRONG_MODEL.search(first_words):
            return ModelError(
                f"{server} does not serve the model {self._model!r} there ({reason}). "
                "Check the model's name and the endpoint, which usually ends in /v1."
            )
        if 300 <= status < 400:
            return ModelError(f"{server} redirects elsewhere (HTTP {status}). Give the final address as the endpoint.")
        if status in _BAD_REQUEST:
            return _FailedError(reason, Cause.REQUEST)
        return _FailedError(reason, Cause.EITHER if status in _INTERNAL_ERROR else Cause.SERVER)

    def _connection_error(self, error: openai.APIConnectionError) -> Exception:
        import openai

        # The client's HTTP library differs between its versions, but the names of its exceptions do not.
        if type(error.__cause__).__name__.startswith("Connect") and not self._has_answered:
            return ModelError(f"Cannot connect to {self._host}. Start the server, or check the endpoint.")
        if isinstance(error, openai.APITimeoutError):
            return _FailedError(f"the server gave no reply within {self._timeout:g} seconds", Cause.SERVER)
        return _FailedError("the connection to the server was lost", Cause.SERVER)

    @functools.cached_property
    def _client(self) -> openai.OpenAI:
        import openai

        if not (_key().isascii() and _key().isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a character that no key has. Copy the key again.")
        address, _, query = self._endpoint.partition("?")
        return openai.OpenAI(
            base_url=address,
            default_query=dict(urllib.parse.parse_qsl(query)),  # The client would append its path to the query.
            api_key=_key() or "none",  # Local servers need no key, but the client does.
            timeout=openai.Timeout(self._timeout, connect=min(self._timeout, 10)),
            max_retries=_RETRIES,
            http_client=openai.DefaultHttpxClient(follow_redirects=False, event_hooks={"response": [_state_the_wait]}),
        )

    @property
    def _host(self) -> str:
        return urllib.parse.urlsplit(self._endpoint).netloc.rpartition("@")[2]


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


def _base_url(endpoint: str) -> str:
    address, mark, query = endpoint.strip().partition("?")
    url = address.rstrip("/").removesuffix("/chat/completions") + mark + query
    try:
        parts = urllib.parse.urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        valid = False
    if not valid:
        raise InputError("The endpoint is not a URL. Give a server's base URL, such as http://127.0.0.1:8080/v1.")
    return url


def _groups(requests: Sequence[Request]) -> list[list[Request]]:
    """Requests that one call with `n` can answer."""
    draws: dict[Request, list[Request]] = {}
    for request in requests:
        draws.setdefault(dataclasses.replace(request, draw=0), []).append(request)
    return [
        group[start : start + _MOST_CHOICES]
        for group in draws.values()
        for start in range(0, len(group), _MOST_CHOICES)
    ]


def _suspect(failed: Reply, parameters: Mapping[str, Any]) -> str | None:
    """The parameter that may have caused a failure, and that a request can do without."""
    if failed.cause is Cause.REQUEST:
        if "max_tokens" in parameters and "max_completion_tokens" in failed.failure:
            return "max_tokens"
        for name in _OPTIONAL_PARAMETERS:
            if name in parameters and re.search(rf"\b{name}\b", failed.failure):
                return name
    # Servers that lack structured output say so in too many ways to list.
    return "response_format" if "response_format" in parameters and failed.cause is not Cause.SERVER else None


def _state_the_wait(response: Any) -> None:
    """Gemini says in the body how long to wait, and the client looks only at the header."""
    if response.status_code == 429 and (wait := _WAIT.search(response.read().decode(errors="replace"))):
        response.headers.setdefault("retry-after", wait[1])


def _without_key(message: str) -> str:
    """The server's own words on one short line."""
    words = " ".join(message.split()) or "no reason given"
    key = _key()
    if len(key) >= _SHORTEST_REAL_KEY:
        words = words.replace(key, "[key]")
    elif key:  # A stand-in such as "x" is a part of many words.
        words = re.sub(rf"(?<![^\W_]){re.escape(key)}(?![^\W_])", "[key]", words)
    return words[:_LONGEST_REASON].rstrip(".")
