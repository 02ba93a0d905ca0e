"""The work of `calibrate`: which `--min` suits your data, from pairs that are labelled good or bad."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Unpack

import numpy as np

from paraeval.core.arrays import Array
from paraeval.core.declarations import updated
from paraeval.core.errors import InputError, counted
from paraeval.core.rules import DEFAULT_MIN, Goal, Rules
from paraeval.jobs.configuration import AnyMetric, Column, Data, Keywords, Setup, configure
from paraeval.jobs.selector import Selector, can_select, is_shipped_filter
from paraeval.metrics.base import Metric
from paraeval.readers.ratings import Ratings, read_ratings
from paraeval.results.calibration import CONFIDENCE, LabelledScores, fewest_rows
from paraeval.results.report import or_none
from paraeval.results.segments import as_html
from paraeval.text.normalize import normalize_corpus

if TYPE_CHECKING:
    import pandas

    from paraeval.readers.files import Columns

_SHARES_SHOWN = (0.2, 0.4, 0.6, 0.8, 1)


@dataclass(frozen=True)
class ThresholdRow:
    """What one threshold does to the labelled pairs, in percent."""

    threshold: float
    kept: float
    bad_among_kept: float | None
    upper_bound: float
    good_lost: float | None


@dataclass(frozen=True, repr=False)
class Calibration:
    """The threshold that `calibrate` recommends. A notebook shows it with a table of other thresholds.

    Attributes:
        min: The lowest score to keep, for `select(min=...)`. None if the labels support no threshold.
        max: The highest score to keep. It takes the place of `min` for a metric where lower is better.
        labels_needed: Where there is no threshold, about how many such labels would give one. None if more would not
            help, because too many of the best-scoring pairs are bad.
        signature: That of the score. The threshold holds only for scores with this signature.

    Examples:
        >>> ratings = {"source": ["a b", "c d"], "prediction": ["x y", "c x"], "rating": ["good", "bad"]}
        >>> calibration = calibrate(ratings, by="jaccard")
        >>> calibration.min, calibration.labels_needed
        (None, 120)
    """

    min: float | None
    max: float | None
    labels_needed: int | None
    signature: str
    max_bad: float
    pairs: int
    sources: int
    higher_is_better: bool
    thresholds: Sequence[ThresholdRow]

    def advice(self) -> str:
        """Say which threshold to use, or why there is none.

        Returns:
            The sentences that the command prints under its table.
        """
        promise = f"with {CONFIDENCE:.0%} confidence, at most {self.max_bad:g}% of the rows that it keeps are bad"
        for flag, threshold in (("--min", self.min), ("--max", self.max)):
            if threshold is not None:
                return f"Use {flag} {threshold:.12g}: {promise}."
        if self.labels_needed:
            return (
                f"No threshold: there are too few labels to show that, {promise}. "
                f"That needs about {self.labels_needed} labelled pairs like these {self.pairs}."
            )
        return (
            f"No threshold: each keeps hardly any of these pairs, or more than {self.max_bad:g}% bad ones. "
            "Allow more bad rows, or try another metric. "
            f"Even if none were bad, a threshold would need {fewest_rows(self.max_bad / 100)} kept sources."
        )

    def to_frame(self) -> pandas.DataFrame:
        """Give the table of a few thresholds, with the recommended one among them.

        Returns:
            A row for each `threshold`, with four percentages: the pairs `kept`, the `bad_among_kept`, that figure's
                `upper_bound` at 90% confidence, and the `good_lost`.
        """
        import pandas

        return pandas.DataFrame(map(asdict, self.thresholds), dtype=float)

    def __repr__(self) -> str:
        return f"<Calibration: {self.advice()}>"

    def _repr_html_(self) -> str:
        return f"{as_html(self.to_frame())}<p>{self.advice()}</p>"


def calibrate(
    ratings: Data,
    *,
    by: AnyMetric = "filter",
    max_bad: float = 5,
    good_from: float | None = None,
    source_column: Column = None,
    prediction_column: Column = None,
    reference_column: Column = None,
    rating_column: Column = None,
    encoding: str | None = None,
    **settings: Unpack[Keywords],
) -> Calibration:
    """Find the lowest threshold at which, with 90% confidence, few enough of the kept rows are bad.

    Args:
        ratings: A DataFrame, a `datasets.Dataset` or a file's path, with the columns `source`, `prediction` and
            `rating`. It should be a random sample of the rows that you will filter, rated good or bad.
        by: The score: the name or class of any metric.
        max_bad: The percent of the kept rows that may be bad.
        good_from: The lowest rating that is good, for ratings that are grades.
        source_column: The column of sources, if its name is unusual.
        prediction_column: The column of predictions, likewise.
        reference_column: The column of references, for a metric that needs them.
        rating_column: The column of ratings, likewise.
        encoding: The encoding of a file that is not UTF-8.
        **settings: Any of `Scorer`'s keywords, such as `lang` or `fast`. Give `select` the same ones.

    Returns:
        The threshold in `min`, and a table of what it and a few others keep.

    Raises:
        InputError: If a column is missing, a rating cannot be read, or grades come without `good_from`.
        ModelError: If the metric's model is missing or unfit.

    Examples:
        >>> pairs = [("a b", "x y", "good")] * 60 + [("a b", "a y", "bad")] * 40
        >>> ratings = [
        ...     {"source": f"{source} {number}", "prediction": prediction, "rating": rating}
        ...     for number, (source, prediction, rating) in enumerate(pairs)
        ... ]
        >>> calibrate(ratings, by="jaccard")
        <Calibration: Use --min 100: with 90% confidence, at most 5% of the rows that it keeps are bad.>
    """
    goal = updated(Goal(), {"max_bad": max_bad, "good_from": good_from})
    columns = {
        "source": source_column,
        "prediction": prediction_column,
        "reference": reference_column,
        "rating": rating_column,
    }
    return find_threshold(ratings, encoding, columns, by, goal, configure(**settings))


def find_threshold(
    ratings: Data, encoding: str | None, columns: Columns, by: AnyMetric, goal: Goal, setup: Setup
) -> Calibration:
    (metric,) = setup.evaluator([by]).metrics([])
    if "group" in metric.needs:
        raise InputError(f"{metric.name} scores a group of candidates, and a threshold is for one. Choose another.")
    rated = read_ratings(ratings, encoding, columns, needs_sources="source" in metric.needs, must_differ=False)
    is_bad = ~_is_good(rated, goal.good_from)
    scores, signature = _scores(rated, by, metric, setup)
    sign = 1 if metric.higher_is_better else -1
    labelled = LabelledScores(sign * scores, is_bad, rated.sources)
    threshold = labelled.threshold(goal.max_bad / 100)

    curve = labelled.curve()
    shown = [curve.thresholds[np.abs(curve.rows / len(scores) - share).argmin()] for share in _SHARES_SHOWN]
    if is_shipped_filter(metric):
        shown.append(DEFAULT_MIN)
    if threshold is not None:
        shown.append(threshold)
    return Calibration(
        min=threshold if metric.higher_is_better else None,
        max=None if metric.higher_is_better or threshold is None else 0 - threshold,
        labels_needed=labelled.labels_needed(goal.max_bad / 100) if threshold is None else None,
        signature=signature,
        max_bad=goal.max_bad,
        pairs=len(scores),
        sources=len(set(rated.sources)),
        higher_is_better=metric.higher_is_better,
        thresholds=_table(labelled, np.unique(shown), sign),
    )


def _is_good(rated: Ratings, good_from: float | None) -> Array:
    """Where raters disagree about good and bad, the majority decides, and a tie is bad."""
    low, high = rated.values.min(), rated.values.max()
    if good_from is None and rated.are_grades:
        raise InputError(
            f"{rated.corpus.name} has grades from {low:g} to {high:g}, and calibration needs good and bad. "
            "Give the lowest good grade, such as --good-from 3 on a scale of 0 to 5."
        )
    if good_from is None:
        return rated.values > 0.5
    if good_from > high:
        raise InputError(f"The highest rating in {rated.corpus.name} is {high:g}, so none is good. Lower --good-from.")
    return rated.values >= good_from


def _scores(rated: Ratings, by: AnyMetric, metric: Metric, setup: Setup) -> tuple[Array, str]:
    """As `filter` would give them, if it takes the metric. What it drops at any threshold, such as a copy, is NaN."""
    if rated.corpus.has_sources and can_select(metric):
        selector = Selector(by, Rules(), setup)
        batches = selector.scored_batches(normalize_corpus(rated.corpus, setup.settings.normalize))
        candidates = [candidate for _, groups in batches for group in groups for candidate in group]
        in_items = np.array([None if candidate.reason else candidate.score for candidate in candidates], float)
        scores = in_items[rated.corpus.input_order]
        signature = selector.signature or ""
    else:
        (report,) = setup.evaluate(setup.evaluator([by]), [rated.corpus])
        scores = np.array(report[metric.name].segments, float)
        signature = report[metric.name].signature
    if np.isnan(scores).all():
        pairs = counted(len(scores), "pair")
        raise InputError(f"Of {pairs} in {rated.corpus.name}, each is a copy, empty or unscored. Check the columns.")
    return scores, signature


def _table(labelled: LabelledScores, thresholds: Array, sign: int) -> list[ThresholdRow]:
    kept = labelled.kept_at(thresholds)
    good = np.count_nonzero(~labelled.is_bad)
    good_lost = good - (kept.rows - kept.bad)
    return [
        ThresholdRow(
            threshold=float(sign * thresholds[row] + 0),
            kept=float(100 * kept.rows[row] / len(labelled.scores)),
            bad_among_kept=or_none(100 * kept.bad_share[row]),
            upper_bound=float(100 * kept.upper_bound[row]),
            good_lost=float(100 * good_lost[row] / good) if good else None,
        )
        for row in range(len(thresholds))
    ]
