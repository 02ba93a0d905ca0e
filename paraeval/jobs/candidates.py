"""The rules that a source's candidates must meet: first those that need no score, then those that do."""

from __future__ import annotations

import collections
import enum
import functools
import math
import numbers
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from paraeval.core.corpus import MAX_CHARACTERS
from paraeval.core.errors import InputError
from paraeval.filter.problems import Kind, Problem
from paraeval.jobs.configuration import check_whole
from paraeval.jobs.slots import Required
from paraeval.results.explanations import Findings
from paraeval.results.sentences import Sentence
from paraeval.text import equality
from paraeval.text.canonical import canonical, words

_ROUNDING = 1e-9
_NO_FINDINGS = Findings()


class Reason(enum.StrEnum):
    """Why a candidate goes, in the order in which the rules apply."""

    TOO_LONG = "too-long"
    EMPTY = "empty"
    BLANK_SOURCE = "blank-source"
    COPY = "copy"
    LOST_SLOT = "lost-slot"
    LOST_PLACEHOLDER = "lost-placeholder"
    DUPLICATE = "duplicate"
    UNSCORED = "unscored"
    BELOW_MIN = "below-min"
    ABOVE_MAX = "above-max"
    BEYOND_TOP = "beyond-top"
    OVERLAP = "overlap"


@dataclass(frozen=True, kw_only=True)
class Rules:
    """Each field is the flag of its name."""

    top: int | None = None
    min: float | None = None
    max: float | None = None
    max_overlap: float | None = None
    keep: Sequence[str] = ()
    label_column: str | None = None

    def __post_init__(self) -> None:
        if self.top is not None:
            check_whole("top", self.top, least=1)
        for bound in (self.min, self.max, self.max_overlap):
            if bound is not None and not (isinstance(bound, numbers.Real) and math.isfinite(bound)):
                raise InputError("--min, --max and --max-overlap take ordinary numbers. Give one such as 3.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise InputError(f"No score is at least {self.min:g} and at most {self.max:g}. Swap --min and --max.")
        if self.max_overlap is not None and not 0 <= self.max_overlap <= 100:
            raise InputError(
                f"--max-overlap is a ROUGE-L from 0 to 100, not {self.max_overlap:g}. Give one such as 80."
            )


@dataclass(slots=True)
class Candidate:
    """`index` runs over all the corpus's predictions. One with no `reason` is kept.

    It competes only with those of its source that have the same `label`.
    """

    index: int
    text: str
    score: float | None = None
    reason: Reason | None = None
    detail: str = ""
    findings: Findings = _NO_FINDINGS
    label: str = ""
    sentences: Sequence[Sentence] = ()

    def __reduce__(self) -> tuple[object, ...]:
        """Several times faster than the default, for a spool of millions."""
        fields = self.index, self.text, self.score, self.reason, self.detail, self.findings, self.label, self.sentences
        return Candidate, fields

    def reject(self, reason: Reason, detail: str = "") -> None:
        self.reason = reason
        self.detail = detail
        if reason in (Reason.EMPTY, Reason.COPY):  # No metric reads these, and they are problems all the same.
            self.findings = Findings.of([Problem(Kind(reason))], source="", prediction=self.text)


def screen(group: Sequence[Candidate], source: str, required: Iterable[Required]) -> None:
    """Reject what needs no score, so that no model reads it. `required` has an entry for each candidate."""
    seen: set[tuple[str, str]] = set()
    for candidate, demand in zip(group, required, strict=True):
        text = candidate.text
        if (length := max(len(source), len(text))) > MAX_CHARACTERS:
            side = "source" if length == len(source) else "prediction"
            candidate.reject(Reason.TOO_LONG, f"the {side} has {length} characters, over the limit of {MAX_CHARACTERS}")
        elif equality.is_empty(text):
            candidate.reject(Reason.EMPTY)
        elif not source:
            candidate.reject(Reason.BLANK_SOURCE)
        elif equality.is_copy(source, text):
            candidate.reject(Reason.COPY)
        elif lost := demand.slots_lost_in(text):
            candidate.reject(Reason.LOST_SLOT, "; ".join(lost))
        elif lost := demand.placeholders_lost_in(text):
            candidate.reject(Reason.LOST_PLACEHOLDER, " ".join(lost))
        elif (candidate.label, text) in seen:
            candidate.reject(Reason.DUPLICATE, text)
        else:
            seen.add((candidate.label, text))


def rank(group: list[Candidate], source: str, rules: Rules, *, higher_is_better: bool) -> None:
    """Put the best first, with ties in the order of the input, and reject by score."""
    sign = -1 if higher_is_better else 1

    def standing(candidate: Candidate) -> float:
        return math.inf if candidate.score is None else sign * candidate.score

    def standing_among_equals(candidate: Candidate) -> tuple[float, int, str]:
        """On a tie, the one whose case and punctuation are most like the source's. The rows' order plays no part."""
        return standing(candidate), Indel.distance(source, candidate.text), candidate.text

    group.sort(key=standing)
    for equals in _left_by(group, lambda candidate: (candidate.label, equality.key(candidate.text))):
        _keep_one(sorted(equals, key=standing_among_equals) if len(equals) > 1 else equals, rules)
    for rivals in _left_by(group, lambda candidate: candidate.label):
        _reject_surplus(rivals, rules)


def _left_by(group: Sequence[Candidate], key: Callable[[Candidate], Hashable]) -> Iterable[list[Candidate]]:
    """The candidates that are not yet rejected, in lists that share a key."""
    lists = collections.defaultdict(list)
    for candidate in group:
        if not candidate.reason:
            lists[key(candidate)].append(candidate)
    return lists.values()


def _keep_one(equals: Sequence[Candidate], rules: Rules) -> None:
    """Equal texts can score differently, so one is a duplicate only of a better one that is within the bounds."""
    kept = None
    for candidate in equals:
        if kept:
            candidate.reject(Reason.DUPLICATE, kept.text)
        elif candidate.score is None:
            candidate.reject(Reason.UNSCORED)
        elif rules.min is not None and candidate.score < rules.min:
            candidate.reject(Reason.BELOW_MIN)
        elif rules.max is not None and candidate.score > rules.max:
            candidate.reject(Reason.ABOVE_MAX)
        else:
            kept = candidate


def _reject_surplus(best_first: Sequence[Candidate], rules: Rules) -> None:
    kept: list[Candidate] = []
    for candidate in best_first:
        if len(kept) == rules.top:
            candidate.reject(Reason.BEYOND_TOP)
        elif rules.max_overlap is not None and (twin := _too_near(candidate, kept, rules.max_overlap)):
            candidate.reject(Reason.OVERLAP, twin.text)
        else:
            kept.append(candidate)


def _too_near(candidate: Candidate, kept: Sequence[Candidate], limit: float) -> Candidate | None:
    """Indel similarity over words is ROUGE-L's F1. No one means 0.8 of 100, so a limit up to 1 is a share already."""
    share = limit if limit <= 1 else limit / 100
    for other in kept:
        if Indel.normalized_similarity(_words(candidate.text), _words(other.text)) > share + _ROUNDING:
            return other
    return None


@functools.lru_cache(maxsize=1 << 13)
def _words(text: str) -> list[str]:
    return words(canonical(text))
