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
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, Any

from paraeval.core.errors import InputError, ModelError, warn
from paraeval.core.settings import parse_extra_body
from paraeval.models.chat import Reply, Request, Usage

if TYPE_CHECKING:
    import openai

    from paraeval.models.chat_completion import Completion

KEY_VARIABLE = "OPENAI_API_KEY"
CONCURRENCY = 8
TIMEOUT_SECONDS = 120.0
_RETRIES = 4
_MOST_CHOICES = 16
_LONGEST_REASON = 300
_SHORTEST_REAL_KEY = 8
_FAILED_PROMPTS_TO_GIVE_UP = 16
_BAD_REQUEST = (400, 422)
_OPTIONAL_PARAMETERS = ("max_tokens", "temperature", "top_p", "seed")
# Some servers report these two as a bad request, or as an error of their own.
_WRONG_KEY = re.compile(r"\bapi.?key\b", re.IGNORECASE)
_WRONG_MODEL = re.compile(
    r"\bmodel\b.{0,120}\bnot (found|exist)|\b(invalid|unknown|no such|not a valid) model\b", re.IGNORECASE
)
# Some forbid one text with the status that others have for a key.
_MODERATED = re.compile(r"flagged|moderation|guardrail|content.(policy|filter)", re.IGNORECASE)


class _FailedError(Exception):
    """One request got no completion. `of_request` says that the server works, and refused what was asked."""

    def __init__(self, reason: str, *, of_request: bool = False, busy: bool = False) -> None:
        super().__init__(reason)
        self.of_request = of_request
        self.busy = busy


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
        self._refused_parameters: set[str] = set()
        self._failing_prompts: set[str] = set()
        self._lock = threading.Lock()

    @property
    def label(self) -> str:
        """The address and the extra fields stay out of it, since they may hold a secret."""
        label = f"{self._model}@server-{short_hash(self._endpoint)}"
        return f"{label}+{short_hash(self._extra_body)}" if self._extra_body else label

    def answer(self, requests: Sequence[Request], usage: Usage) -> Iterator[tuple[Request, Reply]]:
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

    def _send_all(self, groups: Sequence[Sequence[Request]], usage: Usage) -> Iterator[tuple[Request, Reply | None]]:
        if not groups:
            return
        stopped = threading.Event()
        client = self._client

        def send(group: Sequence[Request]) -> list[tuple[Request, Reply | None]]:
            if stopped.is_set():
                return []
            try:
                replies: list[Reply | None] = [*self._send(client, group, usage)]
            except ModelError:
                stopped.set()
                raise
            replies += [None] * (len(group) - len(replies))
            return list(zip(group, replies, strict=False))

        # Unlike an executor's, this pool's threads do not hold the process up after Ctrl-C.
        with ThreadPool(min(self._concurrency, len(groups))) as pool:
            try:
                for answered in pool.imap_unordered(send, groups):
                    yield from answered
            finally:
                stopped.set()

    def _send(self, client: openai.OpenAI, group: Sequence[Request], usage: Usage) -> list[Reply]:
        """The replies to the first requests of a group, as many as the server gives."""
        if len(self._failing_prompts) >= _FAILED_PROMPTS_TO_GIVE_UP:
            return [Reply(failure="the server kept failing, so it was asked no more")] * len(group)
        count = len(group) if self._takes_several else 1
        try:
            completion = self._complete(client, group[0], count)
        except _FailedError as error:
            if count > 1 and not error.busy:  # Servers refuse `n` in too many ways to tell that from other errors.
                self._takes_several = False
            elif not error.of_request:
                self._failing_prompts.add(group[0].prompt)
            return [Reply(failure=str(error))] * len(group)
        self._has_answered = True
        self._failing_prompts.clear()
        if completion.usage:
            with self._lock:
                usage.prompt_tokens += completion.usage.prompt_tokens or 0
                usage.completion_tokens += completion.usage.completion_tokens or 0
        return [choice.reply for choice in completion.choices]

    def _complete(self, client: openai.OpenAI, request: Request, count: int) -> Completion:
        import openai

        from paraeval.models.chat_completion import Completion

        parameters = self._parameters(request, count)
        extra_fields = json.loads(self._extra_body or "{}")
        try:
            response = client.chat.completions.with_raw_response.create(**parameters, extra_body=extra_fields)
        except openai.APIStatusError as error:
            reason = _reason(error)
            if error.status_code in _BAD_REQUEST and self._learn_refusal(reason, parameters):
                return self._complete(client, request, count)
            raise self._status_error(error.status_code, reason) from None
        except openai.APIConnectionError as error:
            raise self._connection_error(error) from None
        try:
            return Completion.model_validate_json(response.content)
        except ValueError:
            raise _FailedError("the server's reply was not a chat completion") from None

    def _parameters(self, request: Request, count: int) -> dict[str, Any]:
        parameters = {
            "model": self._model,
            "messages": [{"role": "user", "content": request.prompt}],
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            "seed": request.draw_seed,
        }
        if request.top_p < 1:
            parameters["top_p"] = request.top_p
        if count > 1:
            parameters["n"] = count
        refused = set(self._refused_parameters)
        if "max_tokens" in refused:
            parameters["max_completion_tokens"] = request.max_tokens
        return {name: value for name, value in parameters.items() if name not in refused}

    def _learn_refusal(self, reason: str, sent: dict[str, Any]) -> bool:
        """Whether the error names a parameter that can be left out, as it is from now on."""
        named = [name for name in _OPTIONAL_PARAMETERS if name in sent and re.search(rf"\b{name}\b", reason)]
        if "max_completion_tokens" not in reason and "max_tokens" in named:  # Its value is wrong, not its name.
            named.remove("max_tokens")
        with self._lock:
            for name in named:
                if name in ("temperature", "top_p") and name not in self._refused_parameters:
                    warn(f"The server refuses to set {name} for {self._model}, so the model's own is used.")
                self._refused_parameters.add(name)
        return bool(named)

    def _status_error(self, status: int, reason: str) -> Exception:
        server = f"The server at {self._host}"
        first_words = "" if self._has_answered else reason
        if status == 401 or (status == 400 and _WRONG_KEY.search(first_words)):
            # Its own words are left out, since they often quote a part of the key.
            return ModelError(f"{server} refused the key (HTTP {status}). Set {KEY_VARIABLE} to a key for that server.")
        if status == 402 or (status == 429 and "quota" in reason and "billing" in reason):
            return ModelError(f"{server} has no credit left for this key ({reason}). Add some, and run again.")
        if status == 403 and (self._has_answered or _MODERATED.search(reason)):
            return _FailedError(reason, of_request=True)
        if status == 403:
            return ModelError(f"{server} forbids this ({reason}). Check {KEY_VARIABLE} and the model's name.")
        if status in (404, 405) or _WRONG_MODEL.search(first_words):
            return ModelError(
                f"{server} does not serve the model {self._model!r} there ({reason}). "
                "Check the model's name and the endpoint, which usually ends in /v1."
            )
        if 300 <= status < 400:
            return ModelError(f"{server} redirects elsewhere (HTTP {status}). Give the final address as the endpoint.")
        return _FailedError(reason, of_request=status in _BAD_REQUEST, busy=status in (408, 429))

    def _connection_error(self, error: openai.APIConnectionError) -> Exception:
        import openai

        # The client's HTTP library differs between its versions, but the names of its exceptions do not.
        if type(error.__cause__).__name__.startswith("Connect") and not self._has_answered:
            return ModelError(f"Cannot connect to {self._host}. Start the server, or check the endpoint.")
        if isinstance(error, openai.APITimeoutError):
            return _FailedError(f"the server gave no reply within {self._timeout:g} seconds", busy=True)
        return _FailedError("the connection to the server was lost", busy=True)

    @functools.cached_property
    def _client(self) -> openai.OpenAI:
        import openai

        if not (_key().isascii() and _key().isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds a character that no key has. Copy the key again.")
        return openai.OpenAI(
            base_url=self._endpoint,
            api_key=_key() or "none",  # Local servers need no key, but the client does.
            timeout=openai.Timeout(self._timeout, connect=min(self._timeout, 10)),
            max_retries=_RETRIES,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    @property
    def _host(self) -> str:
        return urllib.parse.urlsplit(self._endpoint).netloc.rpartition("@")[2]


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


def _base_url(endpoint: str) -> str:
    url = endpoint.strip().rstrip("/").removesuffix("/chat/completions")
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


def _reason(error: openai.APIStatusError) -> str:
    """The server's own words on one short line, without the key."""
    body = error.body
    if isinstance(body, dict):
        body = body.get("message") or body.get("detail") or body
    words = " ".join(str(body or "no reason given").split())
    key = _key()
    if len(key) >= _SHORTEST_REAL_KEY:
        words = words.replace(key, "[key]")
    elif key:  # A stand-in such as "x" is a part of many words.
        words = re.sub(rf"(?<![^\W_]){re.escape(key)}(?![^\W_])", "[key]", words)
    return f"HTTP {error.status_code}: {words[:_LONGEST_REASON].rstrip('.')}"
