"""A reply that talks to the user: a refusal, a list of alternatives, or remarks around the rewrite."""

from __future__ import annotations

from paraeval.filter.problems import Kind, Problem, Span
from paraeval.text.unwrap import find_refusal, take_apart


def check(source: str, prediction: str) -> list[Problem]:
    """Quotes and Markdown around a rewrite change no meaning, so they are not a sure fault."""
    if refusal := find_refusal(prediction, source):
        return [Problem(Kind.REFUSAL, in_prediction=refusal.span, sure=refusal.sure)]
    reply = take_apart(prediction, source)
    if len(reply.candidates) > 1:
        return [Problem(Kind.LIST, in_prediction=_locate(reply.candidates[1], prediction), sure=True)]
    if reply.remarks:
        return [Problem(Kind.WRAPPER, in_prediction=_locate(remark, prediction), sure=True) for remark in reply.remarks]
    return [Problem(Kind.WRAPPER, in_prediction=_locate(mark, prediction)) for mark in reply.marks[:1]]


def _locate(part: str, text: str) -> Span | None:
    """None for a string of a JSON reply that has escapes."""
    part = part.strip()
    start = text.find(part)
    return (start, start + len(part)) if part and start >= 0 else None
