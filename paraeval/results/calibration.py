"""From labelled scores to a threshold that bounds the share of bad rows among those that it keeps.

This is Learn then Test (Angelopoulos et al., 2021), with exact binomial tests in a fixed sequence.
"""

from __future__ import annotations

import bisect
import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from paraeval.core.arrays import Array, divide

CONFIDENCE = 0.9
_RISK = 1 - CONFIDENCE
_LAST_START = 2 / 3
"""The search makes no start where more than this share is kept, since the bad rows usually begin there."""
_LEAST_WORTH_KEEPING = 0.1
_GROWTHS = 1.25 ** np.arange(1, 50)


@dataclass(frozen=True)
class KeptAt:
    """What each of `thresholds` keeps: how many rows, how many of those are `bad`, and their effective number.

    A source's rewrites tend to fail together, and few labels cannot show how often. So the `effective` number is
    Kish's for the worst case, in which they always do. It is the number of sources if these have equally many rows.
    """

    thresholds: Array
    rows: Array
    bad: Array
    effective: Array

    @property
    def bad_share(self) -> Array:
        return divide(self.bad, self.rows, np.nan)

    @property
    def upper_bound(self) -> Array:
        """The one-sided Clopper-Pearson bound on `bad_share`."""
        bad = self.bad_share * self.effective
        return np.where(self.bad == self.rows, 1, special.betaincinv(bad + 1, self.effective - bad, CONFIDENCE))


@dataclass(frozen=True)
class LabelledScores:
    """Higher `scores` are better, and NaN is never kept. `sources` numbers each row's source.

    >>> scores = np.arange(100.0)
    >>> LabelledScores(scores, is_bad=scores < 50, sources=np.arange(100)).threshold(max_bad=0.05)
    50.0
    """

    scores: Array
    is_bad: Array
    sources: Array

    def kept_at(self, thresholds: Array) -> KeptAt:
        best_first = np.argsort(-self.scores)  # NaN sorts last.
        rows = np.searchsorted(-self.scores[best_first], -thresholds, side="right")
        sizes = np.zeros(self.sources.max() + 1, np.int64)
        squared_sizes = [0]
        for source in self.sources[best_first]:
            squared_sizes.append(squared_sizes[-1] + 2 * sizes[source] + 1)
            sizes[source] += 1
        bad = np.cumsum([0, *self.is_bad[best_first]])
        return KeptAt(thresholds, rows, bad[rows], divide(rows**2, np.array(squared_sizes)[rows]))

    def curve(self) -> KeptAt:
        """At every score, rounded down to a number that is short enough to type, from the highest to the lowest."""
        scores = self.scores[~np.isnan(self.scores)]
        digits = max(1, 3 - math.ceil(math.log10(np.ptp(scores) or 1)))
        nearest = np.round(scores, digits)
        rounded = np.where(nearest > scores, np.round(nearest - 10.0**-digits, digits), nearest)
        return self.kept_at(np.unique(rounded)[::-1])

    def threshold(self, max_bad: float) -> float | None:
        """The lowest that the search reaches. With `CONFIDENCE`, at most the share `max_bad` of its rows are bad."""
        curve = self.curve()
        found = _search(curve.bad_share, curve.effective, max_bad)
        return None if found is None else float(curve.thresholds[found])

    def labels_needed(self, max_bad: float) -> int | None:
        """About how many rows like these would give a threshold. None if every useful one keeps too many bad rows."""
        curve = self.curve()
        useful = curve.rows >= _LEAST_WORTH_KEEPING * curve.rows[-1]
        for growth in _GROWTHS:
            if _search(curve.bad_share[useful], growth * curve.effective[useful], max_bad) is not None:
                needed = growth * len(self.scores)
                step = 10 ** max(1, int(math.log10(needed)) - 1)
                return int(math.ceil(needed / step) * step)
        return None


@functools.cache
def fewest_rows(max_bad: float, bad: int = 0, risk: float = _RISK) -> int:
    """How many independent rows, of which `bad` are bad, it takes to show that at most the share `max_bad` is.

    >>> fewest_rows(0.05), fewest_rows(0.05, bad=1)
    (45, 77)
    """

    def is_enough(rows: int) -> bool:
        return bool(_p_value(bad, rows, max_bad) <= risk)

    return bisect.bisect(range(1 << 40), False, lo=bad + 1, key=is_enough)


def _p_value(bad: Array | int, rows: Array | int, max_bad: float) -> Array:
    """The chance of so few bad rows if their true share were `max_bad`: the binomial's, for any real counts."""
    return np.where(bad < rows, special.betaincc(bad + 1, rows - bad, max_bad), 1)


def _search(bad_share: Array, effective: Array, max_bad: float) -> int | None:
    """The index of the last threshold that passes its test, going from the strictest to the most lenient.

    A fixed sequence stops at its first failure, so one bad row among the best would end it. Given enough rows, the
    risk is therefore divided between several starts. A test that passes hands its risk on to the next, and one that
    fails loses it, which is Wiens's fallback procedure. No label has a part in where the starts are.
    """
    starts = _starts(effective.max(), max_bad)
    p_values = _p_value(bad_share * effective, effective, max_bad)
    found = None
    risk = 0.0
    started = 0
    for index, reached in enumerate(np.searchsorted(starts, effective, side="right")):
        if reached < started:  # One source's many rows have taken the effective number back under the last start.
            continue
        risk += (reached - started) * _RISK / len(starts)
        started = reached
        if risk and p_values[index] <= risk:
            found = index
        else:
            risk = 0.0
    return found


def _starts(most_rows: float, max_bad: float) -> list[int]:
    """The numbers of rows at which a test passes with 0, 1, 3, 7... bad ones, as far as `most_rows` leaves room."""
    starts = [fewest_rows(max_bad)]
    while True:
        count = len(starts) + 1
        more = [fewest_rows(max_bad, 2**power - 1, _RISK / count) for power in range(count)]
        if more[-1] > _LAST_START * most_rows:
            return starts
        starts = more
