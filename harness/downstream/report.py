"""The check's figures and their intervals, the thresholds for them, the verdict, the table and the plot."""

from __future__ import annotations

import io
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from harness.downstream.config import ALL, ARMS, BASE, CONTROLS, FILTER, RANDOM, REPEATED
from harness.downstream.experiment import DownstreamResult
from harness.downstream.split import Size
from paraeval.core.arrays import Array
from paraeval.core.errors import counted, unknown
from paraeval.output import escaping, scores, text_table
from paraeval.output.rows import render_rows
from paraeval.output.text_table import Cell, NumberCell, TextTable
from paraeval.results.gate import Requirement
from paraeval.results.resampling import holm

_SCORES = ("accuracy", "macro_f1")
_FIGURES = (*_SCORES, "gain", "gain_low")

_LEVEL = 0.05

PLOT_FORMATS = ("png", "svg", "pdf")
_LOOKS = {
    BASE: {"color": "black", "fmt": "o"},
    REPEATED: {"color": "C0", "fmt": "v"},
    ALL: {"color": "C1", "fmt": "s"},
    RANDOM: {"color": "C2", "fmt": "^"},
    FILTER: {"color": "C3", "fmt": "D"},
}


@dataclass(frozen=True)
class Gain:
    """In points of accuracy, with its 95% interval and its two-sided p-value."""

    mean: float
    ci: tuple[float, float]
    p: float


def gain(after: Array, before: Array) -> Gain:
    """Each has a row for each seed, which says which test items were labelled rightly.

    Seeds and items are crossed random effects. The variance of the mean is that of the items, plus what the seeds
    vary beyond their noise, and Student's t takes Satterthwaite's (1946) degrees of freedom. Resampling two or
    three seeds would give far too narrow an interval.
    """
    from scipy import stats

    changes = 100 * (after.astype(np.float64) - before)
    seeds, items = changes.shape
    mean = float(changes.mean())
    by_seed = changes.mean(axis=1)
    by_item = changes.mean(axis=0)
    terms = [(float(by_item.var(ddof=1)) / items, items - 1)]  # Each is a part of the variance, and its freedom.
    if seeds > 1:
        residual_freedom = (seeds - 1) * (items - 1)
        residuals = changes - by_seed[:, None] - by_item + mean
        noise = float((residuals**2).sum()) / residual_freedom / changes.size
        seed_variance = float(by_seed.var(ddof=1)) / seeds
        if seed_variance > noise:
            terms += [(seed_variance, seeds - 1), (-noise, residual_freedom)]
    variance = sum(value for value, _ in terms)
    if variance < 1e-18:
        return Gain(mean, (mean, mean), float(mean == 0))
    freedom = max(1.0, variance**2 / sum(value**2 / degrees for value, degrees in terms))
    standard_error = math.sqrt(variance)
    reach = standard_error * float(stats.t.ppf(0.975, freedom))
    p = float(2 * stats.t.sf(abs(mean) / standard_error, freedom))
    return Gain(mean, (mean - reach, mean + reach), p)


@dataclass(frozen=True)
class ArmResult:
    """`runs` are the seeds' accuracies. A gain is None where the other arm was not run, and its p is corrected."""

    size: int
    arm: str
    train_size: float
    accuracy: float
    sd: float | None
    runs: Sequence[float]
    gain: Gain | None
    control_gain: Gain | None
    macro_f1: float
    shots: int | None = None


def arm_results(result: DownstreamResult) -> list[ArmResult]:
    from sklearn.metrics import f1_score

    gains = _gains(result)
    rows = []
    for (size, arm), trial in result.trials.items():
        correct = result.correct(size, arm)
        runs = 100 * correct.sum(axis=1) / correct.shape[1]
        f1_scores = [float(f1_score(result.truth, labels, average="macro")) for labels in trial.predicted]
        rows.append(
            ArmResult(
                size=size.texts,
                arm=arm,
                train_size=statistics.mean(map(len, trial.training_sets)),
                accuracy=100 * int(correct.sum()) / correct.size,
                sd=float(runs.std(ddof=1)) if len(runs) > 1 else None,
                runs=runs.tolist(),
                gain=gains.get((size, arm, BASE)),
                control_gain=gains.get((size, arm, CONTROLS.get(arm, ""))),
                macro_f1=100 * statistics.mean(f1_scores),
                shots=size.shots,
            )
        )
    return rows


def _gains(result: DownstreamResult) -> dict[tuple[Size, str, str], Gain]:
    """By size, arm, and the arm that it is compared to. Holm's correction runs over them all."""
    trials = result.trials
    gains = {
        (size, arm, other): gain(result.correct(size, arm), result.correct(size, other))
        for size, arm in trials
        for other in (BASE, CONTROLS.get(arm, ""))
        if other != arm and (size, other) in trials
    }
    corrected = holm([raw.p for raw in gains.values()])
    return {key: replace(raw, p=p) for (key, raw), p in zip(gains.items(), corrected, strict=True)}


def requirement(text: str) -> Requirement:
    """Such as `accuracy>=80` for every row, or `filter.gain>0` for one arm's."""

    def spell(name: str) -> str:
        arm, _, figure = name.lower().rpartition(".")
        if arm and arm not in ARMS:
            raise unknown("arm", arm, ARMS)
        if figure not in _FIGURES:
            raise unknown("figure", figure, _FIGURES)
        return name.lower()

    return Requirement.parse(text, spell, "filter.gain>0")


def arms_needed(requirements: Sequence[Requirement]) -> set[str]:
    named = [required.metric.rpartition(".") for required in requirements]
    return {arm for arm, _, _ in named if arm} | {BASE for _, _, figure in named if figure not in _SCORES}


def failures(rows: Sequence[ArmResult], requirements: Sequence[Requirement]) -> Iterator[str]:
    for required in requirements:
        arm, _, figure = required.metric.rpartition(".")
        for row in _rows_held_to(rows, arm, figure):
            if failure := required.failure(f"{row.arm} at {row.size}", _figure(row, figure)):
                yield failure


def _rows_held_to(rows: Sequence[ArmResult], arm: str, figure: str) -> Sequence[ArmResult]:
    """`base` has no gain, and is exempt from one unless it is named or alone."""
    if arm:
        return [row for row in rows if row.arm == arm]
    if figure in _SCORES:
        return rows
    return [row for row in rows if row.arm != BASE] or rows


def _figure(row: ArmResult, figure: str) -> float | None:
    if figure in _SCORES:
        return row.accuracy if figure == "accuracy" else row.macro_f1
    if row.gain is None:
        return None
    return row.gain.mean if figure == "gain" else row.gain.ci[0]


def verdict(rows: Sequence[ArmResult], digits: int = 2) -> str:
    """A gain is beyond the noise where the table stars it. Of such arms the most accurate wins, or the smallest."""
    if not any(row.gain for row in rows):
        return f"There is no verdict, since --arms needs {BASE} and another arm for a gain."
    sizes_by_advice: dict[str, list[str]] = {}
    for size in dict.fromkeys(row.size for row in rows):
        advice = _advice([row for row in rows if row.size == size], digits)
        sizes_by_advice.setdefault(advice, []).append(str(size))
    clauses = [f"with {' or '.join(sizes)} texts, {advice}" for advice, sizes in sizes_by_advice.items()]
    sentence = "; ".join(clauses if len(clauses) > 1 else sizes_by_advice)
    return f"{sentence[0].upper()}{sentence[1:]}."


def _advice(rows: Sequence[ArmResult], digits: int) -> str:
    smallest_first = sorted(rows, key=lambda row: row.train_size)
    gains = {row.arm: row.gain for row in smallest_first if row.gain and _is_clear(row.gain)}
    if not gains:
        return f"no gain is beyond the noise, so train on {BASE}"
    arm = max(gains, key=lambda arm: gains[arm].mean)
    points = text_table.number(gains[arm].mean, digits)
    return f"train on {arm}, which beats {BASE} by {points} points of accuracy{text_table.span(gains[arm].ci, digits)}"


def _is_clear(gain: Gain) -> bool:
    return gain.mean > 0 and gain.p < _LEVEL


def render(result: DownstreamResult, rows: Sequence[ArmResult], format: str, digits: int) -> str:
    if format == "json":
        split = {part: len(getattr(result.plan.split, part)) for part in ("pool", "dev", "test")}
        about = {"seeds": result.plan.seeds, "split": split, "signatures": result.signatures}
        found = {"results": list(map(_record, rows)), "verdict": verdict(rows, digits)}
        return scores.as_json({**found, **about, "versions": scores.versions()})
    if format == "csv":
        flat = [flat_record(row) | {"signature": " ".join(result.signatures)} for row in rows]
        return "".join(render_rows(flat, list(flat[0]), format))
    sentence = verdict(rows, digits)
    endings = {"table": f"\n{sentence}", "markdown": f"\n{escaping.markdown(sentence)}", "latex": f"% {sentence}"}
    return f"{text_table.render(_table(result, rows, digits), format)}{endings[format]}\n"


def _record(row: ArmResult) -> dict[str, Any]:
    record = {key: getattr(row, key) for key in ("size", "arm", "train_size", "accuracy", "sd", "runs")}
    for name, gain in (("gain", row.gain), ("control_gain", row.control_gain)):
        record |= {name: gain and gain.mean, f"{name}_ci": gain and gain.ci, f"{name}_p": gain and gain.p}
    record["macro_f1"] = row.macro_f1
    if row.shots:
        record["shots"] = row.shots
    return record


def flat_record(row: ArmResult) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in _record(row).items():
        if key.endswith("_ci"):
            name = key.removesuffix("_ci")
            flat[f"{name}_low"], flat[f"{name}_high"] = value or (None, None)
        elif key != "runs":
            flat[key] = value
    return flat


def _table(result: DownstreamResult, rows: Sequence[ArmResult], digits: int) -> TextTable:
    def change(gain: Gain | None) -> NumberCell:
        if gain is None:
            return NumberCell("-")
        return NumberCell(
            text_table.number(gain.mean, digits, "+"), text_table.span(gain.ci, digits), text_table.stars(gain.p)
        )

    def accuracy(row: ArmResult) -> NumberCell:
        text = text_table.number(row.accuracy, digits)
        rivals = [rival.accuracy for rival in rows if rival.size == row.size]
        spread = "" if row.sd is None else f" ± {text_table.number(row.sd, digits)}"
        return NumberCell(text, spread, best=len(rivals) > 1 and text == text_table.number(max(rivals), digits))

    columns: dict[str, Sequence[Cell]] = (
        {"Shots": [NumberCell(str(row.shots)) for row in rows]} if rows[0].shots else {}
    )
    columns |= {
        "Size": [NumberCell(str(row.size)) for row in rows],
        "Arm": [row.arm for row in rows],
        "Examples": [NumberCell(f"{row.train_size:.0f}") for row in rows],
        "Accuracy ↑": list(map(accuracy, rows)),
        "Macro-F1 ↑": [NumberCell(text_table.number(row.macro_f1, digits)) for row in rows],
    }
    seeds = len(result.plan.seeds)
    averaged = f"mean ± sd over {seeds} seeds" if seeds > 1 else "one seed"
    notes = [f"Accuracy on {len(result.plan.split.test)} test texts: {averaged}. Gains are in accuracy."]
    if any(row.gain for row in rows):
        columns["Gain over base"] = [change(row.gain) for row in rows]
    if controlled := dict.fromkeys(row.arm for row in rows if row.control_gain):
        columns["Gain over control"] = [change(row.control_gain) for row in rows]
        pairs = (f"{CONTROLS[arm]} for {arm}" for arm in controlled)
        notes.append(f"A control has as many examples: {', '.join(pairs)}.")
    if any(row.gain or row.control_gain for row in rows):
        over = "seeds and test texts" if seeds > 1 else "test texts alone; other seeds would widen them"
        notes.append(f"In brackets: 95% intervals over {over}.")
        notes.append("* p < 0.05, ** p < 0.01 (Holm-corrected over the whole table).")
    return TextTable(list(columns), list(zip(*columns.values(), strict=True)), notes, result.signatures)


def plot(rows: Sequence[ArmResult], format: str) -> bytes:
    """Accuracy by size and, beside it, each arm's gain."""
    from matplotlib import figure

    sizes = list(dict.fromkeys(row.size for row in rows))
    arms = list(dict.fromkeys(row.arm for row in rows))
    has_gains = any(row.gain for row in rows)
    canvas = figure.Figure((9.5 if has_gains else 5, 3.8), layout="constrained")
    panels = canvas.subplots(1, 2 if has_gains else 1, squeeze=False)[0]
    for number, arm in enumerate(arms):
        own = [row for row in rows if row.arm == arm]
        shift = 0.12 * (number - (len(arms) - 1) / 2)
        places = [sizes.index(row.size) + shift for row in own]
        look = {**_LOOKS[arm], "markersize": 5, "capsize": 2}
        panels[0].errorbar(places, [row.accuracy for row in own], [row.sd or 0 for row in own], label=arm, **look)
        if gains := [row.gain for row in own if row.gain]:
            reaches = [gain.ci[1] - gain.mean for gain in gains]
            panels[1].errorbar(places, [gain.mean for gain in gains], reaches, **look)
    titles = (
        f"Accuracy (%), mean ± sd over {counted(len(rows[0].runs), 'seed')}",
        f"Gain over {BASE}, with 95% interval",
    )
    for panel, title in zip(panels, titles, strict=False):
        panel.set(title=title, xlabel="Original training texts", xlim=(-0.5, len(sizes) - 0.5))
        panel.set_xticks(range(len(sizes)), map(str, sizes))
    if has_gains:
        panels[1].axhline(0, color="grey", linestyle="--", linewidth=1)
    canvas.legend(loc="outside lower center", ncols=len(arms), frameon=False)
    image = io.BytesIO()
    canvas.savefig(image, format=format, dpi=130)
    return image.getvalue()
