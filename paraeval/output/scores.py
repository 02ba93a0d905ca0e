"""The output of `score` and `compare`."""

from __future__ import annotations

import dataclasses
import json
from importlib import metadata
from typing import Any

from paraeval import __version__
from paraeval.output import text_table
from paraeval.output.rows import render_rows
from paraeval.output.text_table import Cell, NumberCell, TextTable
from paraeval.results.summary import Entry, Summary, System

SCHEMA = 1
_LIBRARIES = (
    "numpy",
    "sacrebleu",
    "nltk",
    "rapidfuzz",
    "bert-score",
    "tokenizers",
    "transformers",
    "torch",
    "onnxruntime",
    "xgboost",
    "xgboost-cpu",
    "scikit-learn",
)
_TEST_NAMES = {"bootstrap": "paired bootstrap", "randomisation": "approximate randomisation"}


def render(summary: Summary, format: str, digits: int) -> str:
    if format == "json":
        return as_json(document(summary))
    if format == "csv":
        rows = [_flat(system) for system in summary.systems]
        columns = list(dict.fromkeys(column for row in rows for column in row))
        return "".join(render_rows(rows, columns, "csv"))
    if format == "table":
        return _for_terminal(summary, digits)
    return text_table.render(scores_table(summary, digits), format)


def _for_terminal(summary: Summary, digits: int) -> str:
    """A column for each system, since there are usually more metrics. Groups are many, so they stay rows."""
    table = scores_table(summary, digits)
    scores = dataclasses.replace(table, notes=(), signatures=())
    blocks = [text_table.render(scores if _is_grouped(summary) else scores.turned("Metric"), "table")]
    if summary.test:
        blocks.append(text_table.render(tests_table(summary, digits), "table"))
    return "\n".join([*blocks, text_table.footer(table)]) + "\n"


def _is_grouped(summary: Summary) -> bool:
    return summary.systems[0].group is not None


def as_json(content: dict[str, Any]) -> str:
    return json.dumps({"schema": SCHEMA, **content}, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def versions() -> dict[str, str]:
    found = {"paraeval": __version__}
    for library in _LIBRARIES:
        try:
            found[library] = metadata.version(library)
        except metadata.PackageNotFoundError:
            continue
    return found


def document(summary: Summary) -> dict[str, Any]:
    systems = [
        {
            "name": system.name,
            **_group(system),
            "sources": system.sources,
            "predictions": system.predictions,
            "baseline": system.baseline,
            "metrics": {name: _record(entry) for name, entry in system.entries.items()},
            **_problems(system),
        }
        for system in summary.systems
    ]
    resampling = summary.resampling and {**dataclasses.asdict(summary.resampling), "test": summary.test}
    return {"systems": systems, "resampling": resampling, "versions": versions()}


def _group(system: System) -> dict[str, str]:
    return {} if system.group is None else {"group": system.group}


def _problems(system: System) -> dict[str, Any]:
    tally = system.problems
    return {"problems": dataclasses.asdict(tally)} if tally else {}


def _record(entry: Entry) -> dict[str, Any]:
    record: dict[str, Any] = {"score": entry.score, "ci": entry.ci, "signature": entry.signature}
    if len(entry.runs) > 1:
        record |= {"sd": entry.sd, "runs": entry.runs}
    if entry.comparison:
        record |= dataclasses.asdict(entry.comparison)
    return record


def heading(summary: Summary, name: str) -> str:
    metric = summary.metrics[name]
    is_oracle = any(_is_oracle(system.entries[name]) for system in summary.systems)
    title = f"{metric.title} (oracle)" if is_oracle else metric.title
    return f"{title} {'↑' if metric.higher_is_better else '↓'}"


def _is_oracle(entry: Entry) -> bool:
    return "|pick:oracle" in entry.signature


def scores_table(summary: Summary, digits: int) -> TextTable:
    """One row for each system, with a rule above the baselines."""
    best = _best(summary, digits)
    rows: list[list[Cell]] = []
    for system in summary.systems:
        cells = [
            _score_cell(entry, digits, best=None if system.baseline else best.get((system.group, name)))
            for name, entry in system.entries.items()
        ]
        rows.append([system.label, *cells])
    header = ["System", *(heading(summary, name) for name in summary.metrics)]
    first_baseline = next((place for place, system in enumerate(summary.systems) if system.baseline), None)
    return TextTable(header, rows, [*_tallies(summary), *legend(summary)], _signatures(summary), first_baseline)


def _best(summary: Summary, digits: int) -> dict[tuple[str | None, str], str]:
    """By group and metric, the best of several systems as it is printed, so that a visible tie is one."""
    scores: dict[tuple[str | None, str], list[float]] = {}
    for system in summary.systems:
        for name, entry in system.entries.items():
            if entry.score is not None and not system.baseline:
                scores.setdefault((system.group, name), []).append(entry.score)
    return {
        (group, name): text_table.number(max(rivals) if summary.metrics[name].higher_is_better else min(rivals), digits)
        for (group, name), rivals in scores.items()
        if len(rivals) > 1
    }


def _score_cell(entry: Entry, digits: int, best: str | None) -> NumberCell:
    text = text_table.number(entry.score, digits)
    spread = "" if entry.sd is None else f" ± {text_table.number(entry.sd, digits)}"
    mark = text_table.stars(entry.comparison.p if entry.comparison else None)
    return NumberCell(text, spread + text_table.span(entry.ci, digits), mark, best=text == best)


def _tallies(summary: Summary) -> list[str]:
    notes = []
    for system in summary.systems:
        if not system.baseline and (tally := system.problems):
            sentence = tally.sentence("prediction")
            notes.append(f"{system.label}: {sentence}" if len(summary.systems) > 1 else sentence)
    return notes


def legend(summary: Summary) -> list[str]:
    """What the brackets and marks of the table mean."""
    entries = [entry for system in summary.systems for entry in system.entries.values()]
    notes = []
    if summary.resampling and any(entry.ci for entry in entries):
        notes.append(text_table.interval_note(summary.resampling))
    if any(len(entry.runs) > 1 for entry in entries):
        notes.append("± is the standard deviation over a system's runs.")
    if summary.test:
        test = _TEST_NAMES[summary.test]
        against = summary.systems[0].name + (" in the same group" if _is_grouped(summary) else "")
        notes.append(f"Differs from {against}: * p < 0.05, ** p < 0.01 ({test}, Holm-corrected over the whole table).")
    if any(map(_is_oracle, entries)):
        notes.append("Oracle: each metric scores the candidate that it likes best. That is an upper bound.")
    return notes


def _signatures(summary: Summary) -> list[str]:
    lines = []
    for name in summary.metrics:
        users: dict[str, list[str]] = {}
        for system in summary.systems:
            if system.entries[name].score is not None:
                users.setdefault(system.entries[name].signature, []).append(_name(system).replace("`", "'"))
        lines += [
            f"{signature} ({', '.join(names)})" if len(users) > 1 else signature for signature, names in users.items()
        ]
    return lines


def _name(system: System) -> str:
    return system.name if system.group is None else system.label


def tests_table(summary: Summary, digits: int) -> TextTable:
    rows: list[list[Cell]] = [
        [
            system.label,
            heading(summary, name),
            NumberCell(text_table.number(test.delta, digits, "+"), text_table.span(test.delta_ci, digits)),
            *(NumberCell(text_table.number(p, 4)) for p in (test.p_bootstrap_holm, test.p_randomisation_holm)),
        ]
        for system in summary.systems
        for name, entry in system.entries.items()
        if (test := entry.comparison)
    ]
    return TextTable(
        ["System", "Metric", f"Δ from {summary.systems[0].name}", "p (bootstrap)", "p (randomisation)"], rows
    )


def _flat(system: System) -> dict[str, Any]:
    row: dict[str, Any] = {"system": dataclasses.replace(system, group=None).label, **_group(system)}
    row |= {"sources": system.sources, "predictions": system.predictions}
    for name, entry in system.entries.items():
        row[name] = entry.score
        if entry.ci:
            row[f"{name}_low"], row[f"{name}_high"] = entry.ci
        if entry.sd is not None:
            row[f"{name}_sd"] = entry.sd
        if entry.comparison:
            row[f"{name}_delta"], row[f"{name}_p"] = entry.comparison.delta, entry.comparison.p
    return row | {f"{name}_signature": entry.signature for name, entry in system.entries.items()}
