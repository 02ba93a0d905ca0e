"""What paraeval reads of a server's chat completion, or of its error. The client itself checks none of it."""

from __future__ import annotations

import json
from dataclasses import dataclass

import pydantic

from paraeval.models.chat import Cause, Reply

_OUT_OF_TOKENS = ("length", "max_tokens", "model_length")
_BROKEN_OFF = ("abort", "error", "insufficient_system_resource")


class _Part(pydantic.BaseModel):
    type: str = "text"
    text: str = ""


class _Message(pydantic.BaseModel):
    content: str | list[_Part] | None = None


class _Choice(pydantic.BaseModel):
    message: _Message | None = None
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
        if self.finish_reason in _OUT_OF_TOKENS:
            return Reply(content or "", truncated=True)
        return Reply(content) if content and content.strip() else Reply(failure="the server's reply had no content")


class _Tokens(pydantic.BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(pydantic.BaseModel):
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
