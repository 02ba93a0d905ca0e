"""What is wrong with a part that failed: the reader's likeliest fault, and the words that its tagger marks."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from paraeval.filter.alignment import Passage
from paraeval.filter.problems import CHANGES, OF_VALUES, Kind, Problem, Span
from paraeval.filter.reader import Reading, Tags

_NAMED_FROM = 0.25
"""A fault is named only where the reader gives it this probability."""
_ANSWER_ODDS = 5
"""Where a question has become a statement. Few of the reader's examples were replies, so it underrates them."""
_WITH_WORDS = (Kind.LOST, Kind.ADDED, Kind.ROLES, Kind.GARBLED, Kind.UNCLEAR, *CHANGES)
_QUOTED_FROM = -3.0
"""The log odds that a token needs for its words to be quoted."""
_NEARLY_AS_HIGH = 2.0
"""A token goes with the highest one if its log odds are within this much, and so does the other text's highest."""
_BRIDGED_TOKENS = 2
_MOST_TOKENS = 14


def diagnose(reading: Reading, doubts: Sequence[Problem], lang: str) -> Problem:
    """`doubts` are what the exact checks suspect in this part. Their words are exact, so they come first."""
    kind = _likeliest_fault(reading)
    alike = OF_VALUES if kind in OF_VALUES else (kind,)
    if doubt := next((doubt for doubt in doubts if doubt.kind in alike), None):
        return doubt
    if kind not in _WITH_WORDS:
        return Problem(kind)

    source_peak = -np.inf if kind is Kind.ADDED else reading.source_tags.odds.max(initial=-np.inf)
    prediction_peak = -np.inf if kind is Kind.LOST else reading.prediction_tags.odds.max(initial=-np.inf)
    least = max(_QUOTED_FROM, max(source_peak, prediction_peak) - _NEARLY_AS_HIGH)
    part = reading.part
    in_source = _marked_words(reading.source_tags, part.source, lang) if source_peak >= least else None
    in_prediction = _marked_words(reading.prediction_tags, part.prediction, lang) if prediction_peak >= least else None
    return Problem(kind, in_source, in_prediction)


def _likeliest_fault(reading: Reading) -> Kind:
    chances = reading.faults
    if reading.part.may_be_reply:
        chances[Kind.ANSWER] *= _ANSWER_ODDS
    kind = max(chances, key=chances.__getitem__)
    return kind if chances[kind] >= _NAMED_FROM * sum(chances.values()) else Kind.UNCLEAR


def _marked_words(tags: Tags, passage: Passage, lang: str) -> Span | None:
    """The run of high tokens around the highest, as whole words of the one sentence that holds it."""
    peak = int(tags.odds.argmax())
    first = last = peak
    high = np.flatnonzero(tags.odds >= tags.odds[peak] - _NEARLY_AS_HIGH).tolist()
    for token in sorted(high, key=lambda token: abs(token - peak)):
        is_adjacent = first - _BRIDGED_TOKENS - 1 <= token <= last + _BRIDGED_TOKENS + 1
        if is_adjacent and max(last, token) - min(first, token) < _MOST_TOKENS:
            first, last = min(first, token), max(last, token)
    sentence, shift = passage.locate(tags.spans[peak, 1] - 1)
    return whole_words(passage.text, sentence, (tags.spans[first, 0] + shift, tags.spans[last, 1] + shift), lang)


def whole_words(text: str, sentence: Span, span: Span, lang: str) -> Span | None:
    """The words of a sentence that a span touches. ICU's dictionaries find them in Chinese, Japanese and Thai.

    >>> whole_words("这家餐厅非常美味。", (0, 9), (3, 5), "zh")
    (2, 6)
    """
    from icu4py.breakers import WordBreaker

    pieces = list(WordBreaker(text[slice(*sentence)], lang))
    bounds = itertools.pairwise(itertools.accumulate(map(len, pieces), initial=sentence[0]))
    touched = [
        (start, end)
        for piece, (start, end) in zip(pieces, bounds, strict=True)
        if start < span[1] and span[0] < end and any(map(str.isalnum, piece))
    ]
    return (touched[0][0], touched[-1][1]) if touched else None
