"""The folder that a grid leaves for its reader: tables, figures, scores, corpora and outputs."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from harness.amr.corpus import as_penman, reference_files
from harness.amr.grid import steps
from harness.amr.grid.axes import Arm
from harness.amr.grid.experiment import Outcome
from harness.amr.grid.figures import figures
from harness.amr.grid.scoring import DEV, MULTIPLE, TEST, Scores
from harness.amr.grid.tables import tables
from harness.runs.folders import slug
from paraeval.core.errors import InputError
from paraeval.core.storage import make_folder, write_bytes
from paraeval.output import grid
from paraeval.output.scores import as_json

_SCORES = "scores.json"
_RATED_ITEMS = 112


def write(outcome: Outcome, folder: Path) -> str:
    """Gives the tables as a terminal shows them."""
    scores = Scores(outcome)
    made = list(tables(scores))
    images = dict(figures(scores))
    sections = [f"## {table.title}\n\n{grid.render(table.grid, 'markdown')}" for table in made]
    if images:
        sections += ["## Score against count\n", *(f"![{name}]({name})\n" for name in images)]
    if outcome.filter_signature:
        sections.append(f"The Filter that ranked paraphrases is `{outcome.filter_signature}`.\n")
    texts = {
        "report.md": "\n".join(["# Results\n", *sections, _rating(scores)]),
        **{f"{table.name}.tex": grid.render(table.grid, "latex") for table in made},
        **dict(_exports(scores)),
    }
    files = {name: text.encode() for name, text in texts.items()} | images
    _replace(folder, files | {_SCORES: as_json(_document(scores) | {"files": sorted(files)}).encode()})
    return "\n".join(f"{table.title}\n\n{grid.render(table.grid, 'table')}" for table in made)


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


def _exports(scores: Scores) -> Iterator[tuple[str, str]]:
    """The chosen arms' outputs and extended corpora, and what they were scored against."""
    outcome = scores.outcome
    for arm in scores.chosen:
        trial = outcome.trials[arm]
        for seed, step in trial.runs.items():
            for split in (DEV, TEST):
                yield _output(arm, seed, split), "".join(f"{text}\n" for text in step.read(split))
        for split, graphs in (("train", trial.train), (DEV, trial.dev)):
            if graphs is not getattr(outcome.corpus, split):
                yield f"corpora/{slug(arm.label)}.{split}.txt", "".join(as_penman(graphs))
    for split in (DEV, TEST, MULTIPLE):
        for number, content in enumerate(reference_files(scores.graphs(split))):
            yield f"references/{slug(split)}.{number}.txt", content
    if outcome.multi_reference:
        yield f"corpora/{slug(MULTIPLE)}.txt", "".join(as_penman(outcome.multi_reference))


def _rating(scores: Scores) -> str:
    """The paper's Table 4 comes from people, so the report only hands the outputs on."""
    seed = scores.outcome.plan.seeds[0]
    items = min(_RATED_ITEMS, len(scores.graphs(DEV)))
    systems = [word for arm in scores.chosen for word in (_output(arm, seed, DEV), "--name", arm.label)]
    rest = f"--ref references/{DEV}.0.txt --scheme categories -n {items} --normalize lower -o ../study"
    command = f"paraeval rate sample {shlex.join(systems)} {rest}"
    return f"## Table 4\n\nTo have people rate the outputs, run this here:\n\n    {command}\n"


def _document(scores: Scores) -> dict[str, Any]:
    """Only the chosen arms are scored on the test set."""
    arms = []
    for arm, trial in scores.outcome.trials.items():
        splits = [DEV, TEST, MULTIPLE] if arm in scores.chosen else [DEV]
        by_split = {
            split: {
                name: {"score": entry.score, "sd": entry.sd, "runs": entry.runs, "signature": entry.signature}
                for name, entry in scores.entries(arm, split).items()
            }
            for split in filter(scores.graphs, splits)
        }
        runs = list(map(steps.record, trial.runs.values()))
        about = {"name": arm.label, **dataclasses.asdict(arm), "chosen": arm in scores.chosen}
        arms.append(about | {"scores": by_split, "runs": runs})
    outcome = scores.outcome
    return {
        "decoding": dataclasses.asdict(outcome.plan.decoding),
        "filter": {"release": None, "signature": outcome.filter_signature},
        "pretraining": steps.record(outcome.pretrained) if outcome.pretrained else None,
        "arms": arms,
        "parsers": outcome.parsers,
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
