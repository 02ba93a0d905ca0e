"""The output of `correlate`, with or without `--benchmark`, of `train-filter` and of `calibrate`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, astuple
from typing import TYPE_CHECKING, Any

from paraeval.core.errors import counted
from paraeval.jobs.correlating import Agreement, BenchmarkResult
from paraeval.output import text_table
from paraeval.output.rows import render_rows
from paraeval.output.scores import as_json, versions
from paraeval.output.text_table import Cell, NumberCell, TextTable
from paraeval.readers.rated_sets import RATED_SETS
from paraeval.results.correlation import KINDS
from paraeval.results.resampling import Resampling

if TYPE_CHECKING:
    from paraeval.jobs.calibrating import Calibration
    from paraeval.jobs.training import Fit

USUAL_DIGITS = 3

_TRAINED = "+"


def render(agreements: Sequence[Agreement], resampling: Resampling, format: str, digits: int) -> str:
    if format == "json":
        records = {each.metric: record(each) | {"signature": each.signature} for each in agreements}
        return as_json({"metrics": records, "versions": versions()})
    if format == "csv":
        rows = [agreement.row() for agreement in agreements]
        return "".join(render_rows(rows, list(rows[0]), "csv"))
    header = ["Metric", "Pairs", *map(str.capitalize, KINDS)]
    cells = [_cells(agreement, digits) for agreement in agreements]
    signatures = [agreement.signature for agreement in agreements if agreement.signature]
    return text_table.render(TextTable(header, cells, [text_table.interval_note(resampling)], signatures), format)


def render_fit(fit: Fit, resampling: Resampling, format: str) -> str:
    if format == "json":
        validation = {"folds": fit.folds, **record(fit.held_out)}
        return as_json({"cross_validation": validation, "shipped": record(fit.shipped), "importances": fit.importances})
    shares: list[list[Cell]] = [
        [name, NumberCell(text_table.number(100 * share, 1))] for name, share in fit.importances.items()
    ]
    importances = text_table.render(TextTable(["Feature", "Importance (%)"], shares), format)
    return f"{render([fit.held_out, fit.shipped], resampling, format, USUAL_DIGITS)}\n{importances}"


def render_calibration(calibration: Calibration, format: str, digits: int) -> str:
    if format == "json":
        return as_json({**asdict(calibration), "advice": calibration.advice(), "versions": versions()})
    if format == "csv":
        records = list(map(asdict, calibration.thresholds))
        return "".join(render_rows(records, list(records[0]), "csv"))
    flag = "--min" if calibration.higher_is_better else "--max"
    header = [flag, "Kept (%)", "Bad among kept (%)", "Upper bound (%)", "Good lost (%)"]
    rows = [
        [NumberCell(f"{threshold:.12g}"), *(NumberCell(text_table.number(share, digits)) for share in shares)]
        for threshold, *shares in map(astuple, calibration.thresholds)
    ]
    sample = f"From {counted(calibration.pairs, 'labelled pair')} of {counted(calibration.sources, 'source')}."
    return text_table.render(TextTable(header, rows, [sample, calibration.advice()], [calibration.signature]), format)


def record(agreement: Agreement) -> dict[str, Any]:
    correlations = {kind: asdict(correlation) for kind, correlation in agreement.correlations.items()}
    return {"pairs": agreement.pairs, **correlations}


def _cells(agreement: Agreement, digits: int) -> list[Cell]:
    figures = [
        NumberCell(text_table.number(correlation.value, digits), text_table.span(correlation.ci, digits))
        for correlation in agreement.correlations.values()
    ]
    return [agreement.metric, NumberCell(str(agreement.pairs)), *figures]


def render_benchmark(benchmark: BenchmarkResult, resampling: Resampling, format: str, digits: int) -> str:
    """Tables give Pearson's correlation. JSON and CSV give Spearman's and Kendall's too."""
    if format == "json":
        return _benchmark_json(benchmark)
    if format == "csv":
        return render(benchmark.agreements, resampling, format, digits)
    rows: list[list[Cell]] = []
    for name, by_metric in benchmark.by_set().items():
        pairs = max(agreement.pairs for agreement in by_metric.values())
        figures = [_pearson(by_metric.get(metric), digits) for metric in benchmark.metrics]
        rows.append([name, RATED_SETS[name].lang, NumberCell(str(pairs)), *figures])
    if unseen := benchmark.unseen_sets():
        means = [NumberCell(text_table.number(benchmark.unseen_mean(metric), digits)) for metric in benchmark.metrics]
        rows.append([f"Mean of {len(unseen)} unseen", "", NumberCell(""), *means])
    notes = [
        f"Pearson's correlation with people's ratings, on up to {benchmark.sample} pairs of each test split.",
        f"{_TRAINED} The metric trained on this set, so expect less on new text. No metric trained on an unseen set.",
        text_table.interval_note(resampling),
    ]
    signatures = list(dict.fromkeys(str(agreement.signature) for agreement in benchmark.agreements))
    return text_table.render(
        TextTable(["Set", "Language", "Pairs", *benchmark.metrics], rows, notes, signatures), format
    )


def _pearson(agreement: Agreement | None, digits: int) -> NumberCell:
    if agreement is None:
        return NumberCell("-")
    pearson = agreement.correlations["pearson"]
    mark = _TRAINED if agreement.trained else ""
    return NumberCell(text_table.number(pearson.value, digits), text_table.span(pearson.ci, digits), mark)


def _benchmark_json(benchmark: BenchmarkResult) -> str:
    sets = {}
    for name, by_metric in benchmark.by_set().items():
        records = {
            metric: record(agreement) | {"trained": agreement.trained, "signature": agreement.signature}
            for metric, agreement in by_metric.items()
        }
        sets[name] = {"lang": RATED_SETS[name].lang, "metrics": records}
    means = {metric: benchmark.unseen_mean(metric) for metric in benchmark.metrics}
    unseen = {"sets": benchmark.unseen_sets(), "mean_pearson": means}
    return as_json({"sets": sets, "unseen": unseen, "sample": benchmark.sample, "versions": versions()})
