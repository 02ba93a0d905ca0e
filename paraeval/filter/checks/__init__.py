"""Exact checks of a rewrite against its source, with no neural model.

A problem is `sure` only where a faithful rewrite could hardly have caused it. Code, literals and formulas are compared
as they were written, and then hidden from the checks that read prose.

Values are read in three steps, `number_words`, `numerals` and `values`, and then go to `comparison`.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import regex

from paraeval.filter.checks import chat, comparison, formulas, language, markup, prose, verbatim
from paraeval.filter.checks.cleaning import Cleaned, clean, hidden, remembered, replaced
from paraeval.filter.problems import Problem, Span

__all__ = ["find_problems", "with_source_values"]

_LONGEST_QUOTE = 60
_LONGEST_WORD = 30
_SPACED = r"[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]]"
_INSIDE_WORD = regex.compile(rf"(?V1)(?<={_SPACED})(?={_SPACED})")
_BREAK = regex.compile(r"[\s，。、；！？]")


@dataclass(frozen=True, slots=True)
class _ParsedText:
    raw: str
    literals: list[verbatim.Literal]
    formulas: list[formulas.Formula]
    prose: Cleaned


def find_problems(source: str, prediction: str, lang: str) -> list[Problem]:
    """The faults that rules can find in `prediction`, the sure ones first, with spans into the texts as given.

    Args:
        lang: The language that the source is expected in. A source that is clearly in another is read as that.

    >>> [problem] = find_problems("Take 500 mg at 3 pm.", "At 15:00, take 500 g.", "en")
    >>> problem.kind.value, problem.in_source, problem.in_prediction, problem.sure
    ('unit', (5, 11), (15, 20), True)
    """
    if source == prediction or not source.strip() or not prediction.strip():
        return []
    problems = _distinct(_find(_read(source), _read(prediction), lang))
    return [
        Problem(each.kind, _quotable(source, each.in_source), _quotable(prediction, each.in_prediction), each.sure)
        for each in problems
    ]


def with_source_values(source: str, prediction: str, lang: str) -> str:
    """The prediction with each value that it converts rightly put as the source has it.

    A model cannot do the arithmetic. After this, it has only to see whether each value is in its place.

    >>> with_source_values("It is 80 cm wide and opens at 3 pm.", "From 15:00, its width is 0.8 m.", "en")
    'From 3 pm, its width is 80 cm.'
    """
    if not any(map(str.isdecimal, source + prediction)):
        return prediction
    old, new = _read(source), _read(prediction)
    lang = language.identify(old.prose.text, expected=lang)
    in_formulas = _in_formulas(old), _in_formulas(new)
    replacements = []
    for span, in_source in sorted(
        comparison.find_conversions(old.prose.text, new.prose.text, lang, *in_formulas).items()
    ):
        raw_span = new.prose.raw_span(span)
        # A value that runs through markup cannot be replaced without breaking that.
        if raw_span and raw_span[1] - raw_span[0] == span[1] - span[0]:
            replacements.append((raw_span, old.prose.text[slice(*in_source)]))
    return replaced(prediction, replacements)


@remembered
def _read(raw: str) -> _ParsedText:
    text = markup.without_code(raw)
    literals = verbatim.find(formulas.without_latex(text))
    # Ids stay, since "I-95" may become "Interstate 95".
    text = hidden(text, (literal.span for literal in literals if literal.form != "id"))
    found = formulas.find(text)
    return _ParsedText(raw, literals, found, clean(formulas.as_prose(text, found)))


def _find(source: _ParsedText, prediction: _ParsedText, lang: str) -> list[Problem]:
    old, new = source.prose.text, prediction.prose.text
    lang = language.identify(old, expected=lang)
    # Once the whole reply is wrong, what else differs in it tells the user nothing.
    whole = chat.check(source.raw, prediction.raw)
    if not any(problem.sure for problem in whole):
        whole += _in_raw(prose.check_disguise(old, new, lang) or language.check(old, new, lang), source, prediction)
    if any(problem.sure for problem in whole):
        return whole
    in_prose = [
        *prose.check_ending(old, new, lang),
        *prose.check_repeats(old, new, lang),
        *prose.check_obligation(old, new),
        *verbatim.check_quotes(old, new),
    ]
    return [
        *whole,
        *_compare(source, prediction, lang),
        *_in_raw(in_prose, source, prediction),
        *markup.check_cells(source.raw, prediction.raw, lambda one, other: _compare(_read(one), _read(other), lang)),
    ]


def _compare(source: _ParsedText, prediction: _ParsedText, lang: str) -> list[Problem]:
    """The code, literals, formulas and values that differ."""
    in_formulas = _in_formulas(source), _in_formulas(prediction)
    return [
        *verbatim.check(source.raw, prediction.raw, source.literals, prediction.literals),
        *markup.check_code_and_links(source.raw, prediction.raw),
        *_in_raw(comparison.check(source.prose.text, prediction.prose.text, lang, *in_formulas), source, prediction),
        *formulas.check(source.raw, prediction.raw, source.formulas, prediction.formulas),
    ]


def _in_formulas(text: _ParsedText) -> frozenset[int]:
    """The places in the prose whose numbers belong to a formula, which words may say with other numbers or none."""
    spans = (each.span for each in text.formulas if each.is_certain and not each.is_quantity)
    places = frozenset(place for span in spans for place in range(*span))
    if not places or text.prose.origins is None:
        return places
    return frozenset(place for place, (start, _) in enumerate(text.prose.origins) if start in places)


def _in_raw(problems: list[Problem], source: _ParsedText, prediction: _ParsedText) -> list[Problem]:
    return [
        replace(
            problem,
            in_source=source.prose.raw_span(problem.in_source),
            in_prediction=prediction.prose.raw_span(problem.in_prediction),
        )
        for problem in problems
    ]


def _distinct(problems: list[Problem]) -> list[Problem]:
    """The sure ones first, without those whose words a sure one has already quoted."""
    distinct = []
    in_source: set[int] = set()
    in_prediction: set[int] = set()
    for problem in sorted(dict.fromkeys(problems), key=lambda problem: not problem.sure):
        old, new = range(*problem.in_source or (0,)), range(*problem.in_prediction or (0,))
        if in_source.isdisjoint(old) and in_prediction.isdisjoint(new):
            distinct.append(problem)
            if problem.sure:
                in_source.update(old)
                in_prediction.update(new)
    return distinct


def _quotable(text: str, span: Span | None) -> Span | None:
    """The span in whole words, and cut at the first break after it has grown long."""
    if span is None or span[0] == span[1]:
        return None
    start, end = span
    if pause := _BREAK.search(text, min(start + _LONGEST_QUOTE, end), end):
        end = pause.start()
    while 0 < start > span[0] - _LONGEST_WORD and _INSIDE_WORD.match(text, start):
        start -= 1
    while end < span[1] + _LONGEST_WORD and _INSIDE_WORD.match(text, end):
        end += 1
    return start, end
