"""What the cross-encoder is shown, and what a reader's outputs stand for. Shipped weights depend on every detail."""

from __future__ import annotations

from collections.abc import Sequence

from paraeval.filter.casing import restore_case
from paraeval.filter.problems import Kind
from paraeval.models.tokenizer import Tokenizer
from paraeval.text.canonical import canonical, ending_alike

FAITHFUL = 0
"""The output that gives the log odds that a rewrite says all that its source does, and no more."""
MEANING = 1
"""The output that follows people's graded ratings of meaning."""
EQUIVALENT = 2
FIRST_FAULT = 3
FAULTS = (
    Kind.LOST,
    Kind.ADDED,
    Kind.NUMBER,
    Kind.UNIT,
    Kind.DATE_TIME,
    Kind.VERBATIM,
    Kind.NAME,
    Kind.ROLES,
    Kind.NEGATION,
    Kind.MODAL,
    Kind.QUANTIFIER,
    Kind.WORD,
    Kind.ANSWER,
    Kind.GARBLED,
    Kind.UNRELATED,
    Kind.CUT_OFF,
    Kind.LANGUAGE,
    Kind.WRAPPER,
    Kind.LIST,
    Kind.REFUSAL,
)
"""The remaining outputs: if the rewrite is not faithful, which fault it has."""
OUTPUTS = FIRST_FAULT + len(FAULTS)


def as_read(pairs: Sequence[tuple[str, str]], tokenizer: Tokenizer) -> list[tuple[str, str]]:
    """The pairs in one spelling, so that case, tokenisation and quotes cannot move a score."""
    plain = [ending_alike(canonical(source), canonical(prediction)) for source, prediction in pairs]
    spelled, _ = restore_case((text for pair in plain for text in pair), tokenizer)
    return [(spelled[source], spelled[prediction]) for source, prediction in plain]
