"""`compare` for Python, and the table of systems that it gives."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Unpack

from paraeval.core.errors import InputError
from paraeval.jobs.configuration import AnyMetric, Column, Data, Keywords, configure, listed_metrics, resampling_of
from paraeval.jobs.systems import Outcome, Plan, score_systems
from paraeval.readers.inputs import read_corpus
from paraeval.results.report import Report
from paraeval.results.segments import Row, as_html
from paraeval.results.summary import Entry

if TYPE_CHECKING:
    import pandas

_TEXT_COLUMNS = ("system", "group", "metric", "signature")


class Scoreboard:
    """Several systems side by side, as `compare` gives them. A notebook shows it as a table.

    Attributes:
        reports: Each system's `Report`, by its name. That of a group is under `"name: group"`.

    Examples:
        >>> board = compare({"base": ["a b c"], "ours": ["a b d"]}, references=["a b d"], metrics=["ter"])
        >>> board.reports["ours"].to_dict()
        {'ter': 0.0}
    """

    def __init__(self, outcome: Outcome) -> None:
        self._systems = outcome.summary.systems
        self.reports: dict[str, Report] = {system.label: system.reports[0] for system in self._systems}

    def __repr__(self) -> str:
        return f"Scoreboard({ {label: report.to_dict() for label, report in self.reports.items()} })"

    def _repr_html_(self) -> str:
        table = self.to_frame()
        shown = ["system", "group", "metric", "score", "low", "high", "delta", "p", "signature"]
        return as_html(table[[column for column in shown if column in table]])

    def to_frame(self) -> pandas.DataFrame:
        """Give every figure.

        Returns:
            A row for each system and metric, with `system`, `metric`, `score` and `signature`. Groups add `group`,
                and intervals `low` and `high`. A comparison adds `delta` from the first system with `delta_low` and
                `delta_high`, `p_bootstrap` and `p_randomisation`, each of those two with `_holm`, and `p`, the
                corrected value of the chosen test.
        """
        import pandas

        rows = []
        for system in self._systems:
            group = {} if system.group is None else {"group": system.group}
            name = f"{system.name} (baseline)" if system.baseline else system.name
            for metric, entry in system.entries.items():
                rows.append({"system": name, **group, "metric": metric, **_figures(entry)})
        frame = pandas.DataFrame(rows)
        frame["signature"] = [entry.signature for system in self._systems for entry in system.entries.values()]
        return frame.astype({column: float for column in frame if column not in _TEXT_COLUMNS})


def _figures(entry: Entry) -> Row:
    figures: Row = {"score": entry.score}
    if entry.ci:
        figures["low"], figures["high"] = entry.ci
    if entry.comparison:
        figures |= asdict(entry.comparison)
        figures["delta_low"], figures["delta_high"] = figures.pop("delta_ci") or (None, None)
    return figures


def compare(
    systems: Mapping[str, Data] | Data,
    *,
    sources: Data | None = None,
    references: Data | None = None,
    metrics: AnyMetric | Iterable[AnyMetric] | None = None,
    test: str = "bootstrap",
    ci: bool = False,
    baselines: bool = False,
    resamples: int = 1000,
    seed: int = 0,
    group_by: str | None = None,
    unwrap: bool = False,
    source_column: Column = None,
    prediction_column: Column = None,
    reference_column: Column = None,
    candidates: int | None = None,
    encoding: str | None = None,
    layout: str | None = None,
    **settings: Unpack[Keywords],
) -> Scoreboard:
    """Test whether systems differ from the first, on every metric, with Holm's correction over the whole table.

    Args:
        systems: Each system's predictions by its name, in any form that `score` takes. Or one table, whose column
            `group_by` names the systems.
        sources: The sources that all systems share, as for `score`.
        references: Their references, as for `score`.
        metrics: Names of metrics, or `Metric` classes. By default, those that suit what is given.
        test: The test behind the column `p`: `"bootstrap"` or `"randomisation"`. Both are run.
        ci: Add a 95% confidence interval to each score.
        baselines: Add rows for a copy, a synonym, a shuffle and the like.
        resamples: How many resamples to draw at least. A large table takes more.
        seed: The seed of the resamples.
        group_by: A column of the systems' tables. Systems are compared within each of its values.
        unwrap: Take off a chat model's remarks and quotes, and make its lists into several candidates.
        source_column: As for `score`, like the five arguments that follow.
        prediction_column: The column of predictions.
        reference_column: The column of references.
        candidates: How many lines of a file belong to each source.
        encoding: The encoding of files that are not UTF-8.
        layout: The layout of a file, if it is not recognised.
        **settings: Any of `Scorer`'s keywords, such as `lang`.

    Returns:
        The scores and the tests. Its `to_frame()` has a row for each system and metric.

    Raises:
        InputError: If there are fewer than two systems, they do not cover the same items, or as for `score`.
        ModelError: If a metric's model is missing or unfit.

    Examples:
        >>> references = ["the red fox ran home", "we like warm soup"]
        >>> systems = {"base": ["the red fox ran", "we like soup"], "ours": references}
        >>> table = compare(systems, references=references, metrics=["rouge-1"]).to_frame()
        >>> table[["system", "metric", "score", "delta"]].round(1)
          system   metric  score  delta
        0   base  rouge-1   87.3    NaN
        1   ours  rouge-1  100.0   12.7
    """
    setup = configure(**settings)
    plan = Plan(
        metrics=listed_metrics(metrics),
        group_by=group_by,
        unwrap=unwrap,
        baselines=baselines,
        ci=ci,
        test=test,
        resampling=resampling_of(resamples, seed),
    )
    named: list[tuple[str | None, Data]] = [(None, systems)]
    if isinstance(systems, Mapping):
        named = [(str(name), predictions) for name, predictions in systems.items()]
    elif group_by is None:
        raise InputError('Give each system under its name, as in {"base": ..., "ours": ...}, or a table and group_by.')
    sources = _reusable(sources)
    references = _reusable(references)
    corpora = [
        read_corpus(
            predictions,
            sources=sources,
            references=references,
            columns={"source": source_column, "prediction": prediction_column, "reference": reference_column},
            name=name,
            encoding=encoding,
            candidates=candidates,
            layout=layout,
            group_by=group_by,
        )
        for name, predictions in named
    ]
    return Scoreboard(score_systems(corpora, plan, setup))


def _reusable(texts: Data | None) -> Data | None:
    """Every system reads the sources and references, and an iterator such as `zip` can be read only once."""
    return list(texts) if isinstance(texts, Iterator) else texts
