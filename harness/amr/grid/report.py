"""The folder that a grid leaves for its reader: the AMR paper's tables and figures, scores, corpora and outputs."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import io
import json
import shlex
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from harness.amr.corpus import AmrGraph, as_penman, reference_files
from harness.amr.grid.config import BASELINE, SETTINGS, TRAIN_ONLY, Arm
from harness.amr.grid.experiment import GridResult, record
from harness.training.runs import slug
from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, counted
from paraeval.core.items import Item
from paraeval.core.storage import make_folder, write_bytes
from paraeval.output import text_table
from paraeval.output.scores import as_json, scores_table
from paraeval.output.text_table import Cell, NumberCell, TextTable, number
from paraeval.results.report import Report
from paraeval.results.resampling import Resampling
from paraeval.results.summary import Entry, Summary, summarise

DEV = "dev"
TEST = "test"
MULTIPLE = "multi-reference test"

_SCORES = "scores.json"
_RATED_ITEMS = 112

_DIGITS = 2
_SIMILARITIES = {"sbert": "Cosine", "bleu": "BLEU", "ter": "TER", "meteor": "METEOR"}

_LOOKS = {
    "meteor": {"color": "C0", "marker": "o"},
    "bleu": {"color": "C1", "marker": "s"},
    "ter": {"color": "C2", "marker": "D"},
    "filter": {"color": "C3", "marker": "^"},
    "": {"color": "C4", "marker": "v"},
}


class GridScores:
    def __init__(self, result: GridResult) -> None:
        self.result = result
        self._evaluator = result.setup.evaluator(result.plan.scoring.metrics)
        self.metrics = {metric.name: metric for metric in self._evaluator.metrics([])}
        self._reports = functools.cache(self._evaluate)

    def graphs(self, split: str) -> Sequence[AmrGraph]:
        corpus = self.result.corpus
        return {DEV: corpus.dev, TEST: corpus.test, MULTIPLE: self.result.multi_reference or []}[split]

    def _evaluate(self, arm: Arm, split: str) -> list[Report]:
        runs = self.result.trials[arm].runs.values()
        corpora = [run.corpus(arm.label, DEV if split == DEV else TEST, self.graphs(split)) for run in runs]
        return self._evaluator.evaluate(corpora)

    def entries(self, arm: Arm, split: str) -> dict[str, Entry]:
        """By metric, over the seeds."""
        return summarise(self._reports(arm, split)).systems[0].entries

    def summary(self, arms: Sequence[Arm], split: str) -> Summary:
        """Each arm tested against the first."""
        reports = [report for arm in arms for report in self._reports(arm, split)]
        return summarise(reports, Resampling(), test="bootstrap" if len(arms) > 1 else None)

    @functools.cached_property
    def chosen(self) -> list[Arm]:
        """For each strategy, criterion and setting, the count with the best mean on dev; in a tie, the lowest."""
        name, metric = next(iter(self.metrics.items()))
        sign = -1 if metric.higher_is_better else 1
        plan = self.result.plan
        contests = dict.fromkeys(tuple(plan.rivals(arm)) for arm in plan.arms if not arm.worst_of)
        return [
            min(arms, key=lambda arm: (sign * (self.entries(arm, DEV)[name].score or 0), arm.count))
            for arms in contests
        ]


def write(result: GridResult, folder: Path) -> str:
    """Gives the tables as a terminal shows them."""
    scores = GridScores(result)
    made = list(tables(scores))
    images = dict(figures(scores))
    sections = [f"## {table.title}\n\n{text_table.render(table.content, 'markdown')}" for table in made]
    if images:
        sections += ["## Score against count\n", *(f"![{name}]({name})\n" for name in images)]
    if result.filter_signature:
        sections.append(f"The Filter that ranked paraphrases is `{result.filter_signature}`.\n")
    texts = {
        "report.md": "\n".join(["# Results\n", *sections, _rating(scores)]),
        **{f"{table.name}.tex": text_table.render(table.content, "latex") for table in made},
        **dict(_exports(scores)),
    }
    files = {name: text.encode() for name, text in texts.items()} | images
    _replace(folder, files | {_SCORES: as_json(_document(scores) | {"files": sorted(files)}).encode()})
    return "\n".join(f"{table.title}\n\n{text_table.render(table.content, 'table')}" for table in made)


def check_replaceable(folder: Path) -> None:
    """A report that a retired Filter ranked cannot be made again, so a new run may not write over it."""
    is_retired = False
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads((folder / _SCORES).read_text(encoding="utf-8"))
        has_filter_arm = any(arm["criterion"] == "filter" for arm in stored["arms"])
        is_retired = stored["filter"]["release"] if "filter" in stored else has_filter_arm
    if is_retired:
        raise InputError(
            f"{folder} has results from a Filter that no longer ships. Rename that folder to keep them, and run again: "
            "only the models whose examples change are trained."
        )


def _output(arm: Arm, seed: int, split: str) -> str:
    return f"outputs/{slug(arm.label)}.seed-{seed}.{split}.txt"


def _exports(scores: GridScores) -> Iterator[tuple[str, str]]:
    """The chosen arms' outputs and extended corpora, and what they were scored against."""
    result = scores.result
    for arm in scores.chosen:
        trial = result.trials[arm]
        for seed, step in trial.runs.items():
            for split in (DEV, TEST):
                yield _output(arm, seed, split), "".join(f"{text}\n" for text in step.read(split))
        for split, graphs in (("train", trial.train), (DEV, trial.dev)):
            if graphs is not getattr(result.corpus, split):
                yield f"corpora/{slug(arm.label)}.{split}.txt", "".join(as_penman(graphs))
    for split in (DEV, TEST, MULTIPLE):
        for stream, content in enumerate(reference_files(scores.graphs(split))):
            yield f"references/{slug(split)}.{stream}.txt", content
    if result.multi_reference:
        yield f"corpora/{slug(MULTIPLE)}.txt", "".join(as_penman(result.multi_reference))


def _rating(scores: GridScores) -> str:
    """The paper's Table 4 comes from people, so the report only hands the outputs on."""
    seed = scores.result.plan.seeds[0]
    items = min(_RATED_ITEMS, len(scores.graphs(DEV)))
    systems = [word for arm in scores.chosen for word in (_output(arm, seed, DEV), "--name", arm.label)]
    rest = f"--ref references/{DEV}.0.txt --scheme categories -n {items} --normalize lower -o ../study"
    command = f"paraeval rate sample {shlex.join(systems)} {rest}"
    return f"## Table 4\n\nTo have people rate the outputs, run this here:\n\n    {command}\n"


def _document(scores: GridScores) -> dict[str, Any]:
    """Only the chosen arms are scored on the test set."""
    arms = []
    for arm, trial in scores.result.trials.items():
        splits = [DEV, TEST, MULTIPLE] if arm in scores.chosen else [DEV]
        by_split = {
            split: {
                name: {"score": entry.score, "sd": entry.sd, "runs": entry.runs, "signature": entry.signature}
                for name, entry in scores.entries(arm, split).items()
            }
            for split in filter(scores.graphs, splits)
        }
        runs = list(map(record, trial.runs.values()))
        about = {"name": arm.label, **dataclasses.asdict(arm), "chosen": arm in scores.chosen}
        arms.append(about | {"scores": by_split, "runs": runs})
    result = scores.result
    return {
        "decoding": dataclasses.asdict(result.plan.decoding),
        "filter": {"release": None, "signature": result.filter_signature},
        "pretraining": record(result.pretrained) if result.pretrained else None,
        "arms": arms,
        "parsers": result.parsers,
    }


def _replace(folder: Path, files: Mapping[str, bytes]) -> None:
    """What an earlier report wrote and this one does not is removed. Nothing else is."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        earlier = set(json.loads((folder / _SCORES).read_text(encoding="utf-8"))["files"]) - files.keys()
        for path in list(folder.rglob("*")):
            if path.relative_to(folder).as_posix() in earlier:
                path.unlink()
    for name, content in files.items():
        make_folder((folder / name).parent)
        write_bytes(folder / name, content)


@dataclass(frozen=True)
class ReportTable:
    name: str
    title: str
    content: TextTable


def tables(scores: GridScores) -> Iterator[ReportTable]:
    result = scores.result

    def table_of(arms: Sequence[Arm], split: str) -> TextTable:
        return scores_table(scores.summary(arms, split), _DIGITS)

    first = [arm for arm in scores.chosen if arm.setting == TRAIN_ONLY]
    yield ReportTable("table-1", "Table 1: the test set, with each count chosen on dev", table_of(first, TEST))
    if pairs := [arm for worst in result.trials if worst.worst_of for arm in (replace(worst, worst_of=0), worst)]:
        yield ReportTable("table-2", "Table 2: the best and the worst paraphrases, on dev", _quality(scores, pairs))
    if len(first) < len(scores.chosen):
        yield ReportTable("table-3-one", "Table 3: settings T and B, on one reference", table_of(scores.chosen, TEST))
    if result.multi_reference:
        yield ReportTable("table-3-multi", "Table 3: the multi-reference test set", table_of(scores.chosen, MULTIPLE))
    strategies = result.plan.strategies
    added = [arm for arm in scores.chosen if arm.strategy in strategies and strategies[arm.strategy].source]
    if added and (control := next((arm for arm in first[1:] if arm not in added), None)):
        yield ReportTable("control", "Against oversampling, on the test set", table_of([control, *added], TEST))
    yield ReportTable("training", "Training, and scores on dev", _training(scores))
    if result.parsers:
        yield ReportTable("parser", "The parser", _parsers(scores))


def _spread(values: Sequence[float]) -> NumberCell:
    deviation = statistics.stdev(values) if len(values) > 1 else None
    after = "" if deviation is None else f" ± {number(deviation, _DIGITS)}"
    return NumberCell(number(statistics.fmean(values) if values else None, _DIGITS), after)


def _beside_dev_scores(
    scores: GridScores, arms: Sequence[Arm], header: Sequence[str], rows: Sequence[list[Cell]]
) -> TextTable:
    on_dev = scores_table(scores.summary(arms, DEV), _DIGITS)
    joined = [[own[0], *cells, *own[1:]] for own, cells in zip(on_dev.rows, rows, strict=True)]
    return replace(on_dev, header=[on_dev.header[0], *header, *on_dev.header[1:]], rows=joined)


def _quality(scores: GridScores, arms: Sequence[Arm]) -> TextTable:
    evaluator = scores.result.setup.evaluator(list(_SIMILARITIES))
    rows: list[list[Cell]] = []
    for arm in arms:
        graphs = scores.result.trials[arm].train
        items = [Item(graph.paraphrases, graph.sentence, (graph.sentence,)) for graph in graphs if graph.paraphrases]
        if items:
            (report,) = evaluator.evaluate([Corpus(arm.label, items)])
            rows.append([_spread([score or 0 for score in each.segments]) for each in report.values()])
        else:
            rows.append([_spread([])] * len(_SIMILARITIES))
    table = _beside_dev_scores(scores, arms, [f"{title} to sentence" for title in _SIMILARITIES.values()], rows)
    return replace(table, notes=["Likeness to the sentence is a mean ± sd over the added paraphrases.", *table.notes])


def _training(scores: GridScores) -> TextTable:
    rows: list[list[Cell]] = []
    for arm in scores.chosen:
        results = [step.run.results for step in scores.result.trials[arm].runs.values()]
        updates = NumberCell(", ".join(dict.fromkeys(str(figures["updates"]) for figures in results)))
        perplexity = _spread([min(figures["dev_perplexity"].values()) for figures in results])
        rows.append([NumberCell(str(results[0]["examples"])), updates, perplexity])
    return _beside_dev_scores(scores, scores.chosen, ["Examples", "Updates", "Perplexity"], rows)


def _parsers(scores: GridScores) -> TextTable:
    rows: list[list[Cell]] = []
    notes = []
    for name, results in scores.result.parsers.items():
        for part, figures in results.items():
            counts = [NumberCell(str(figures[key])) for key in ("sentences", "repaired", "dropped")]
            rows.append([f"{name}, {part}", *counts, NumberCell(number(figures.get("smatch"), _DIGITS))])
            if unsolved := figures.get("smatch_unsolved"):
                graphs = counted(unsolved, "graph")
                notes.append(f"The Smatch of {name} is a lower bound, since the solver ran out of time on {graphs}.")
    return TextTable(["Text", "Sentences", "Repaired", "Dropped", "Smatch"], rows, notes)


def figures(scores: GridScores) -> Iterator[tuple[str, bytes]]:
    """Each one's file name and PNG. Metrics are rows, strategies are columns, and criteria are lines."""
    from matplotlib.figure import Figure

    for setting in SETTINGS:
        arms = [arm for arm in scores.result.trials if arm.setting == setting and arm.count and not arm.worst_of]
        if not (names := list(dict.fromkeys(arm.strategy for arm in arms))):
            continue
        figure = Figure((0.8 + 3.2 * len(names), 0.9 + 2.2 * len(scores.metrics)), layout="constrained")
        panels = figure.subplots(len(scores.metrics), len(names), sharex=True, sharey="row", squeeze=False)
        for row, metric in zip(panels, scores.metrics.values(), strict=True):
            row[0].set_ylabel(metric.title)
            for panel, name in zip(row, names, strict=True):
                _draw(panel, scores, [arm for arm in arms if arm.strategy == name], metric.name)
        for top, bottom, name in zip(panels[0], panels[-1], names, strict=True):
            top.set_title(name)
            bottom.set(xlabel="References added", xticks=sorted({arm.count for arm in arms}))
        lines = {
            label: line for panel in panels[0] for line, label in zip(*panel.get_legend_handles_labels(), strict=True)
        }
        figure.legend(lines.values(), lines.keys(), loc="outside lower center", ncols=len(lines), frameon=False)
        figure.suptitle(f"Setting {setting}, on dev: mean ± sd over seeds")
        image = io.BytesIO()
        figure.savefig(image, format="png", dpi=130)
        yield f"counts-{setting}.png", image.getvalue()


def _draw(panel: Any, scores: GridScores, arms: Sequence[Arm], metric: str) -> None:
    panel.axhline(scores.entries(Arm(BASELINE), DEV)[metric].score, color="grey", linestyle="--", label=BASELINE)
    for criterion in dict.fromkeys(arm.criterion for arm in arms):
        entries = {arm.count: scores.entries(arm, DEV)[metric] for arm in arms if arm.criterion == criterion}
        points = sorted((count, entry.score, entry.sd or 0) for count, entry in entries.items())
        counts, means, spreads = np.array(points, float).T
        label = f"by {criterion}" if criterion else "no selection"
        panel.errorbar(counts, means, spreads, label=label, markersize=4, capsize=2, **_LOOKS[criterion])
