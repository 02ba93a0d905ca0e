"""Makes a suite, with the hashes and signatures of this release: from a maintainer's data, or from its last version."""

from __future__ import annotations

import contextlib
import json
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.amr.corpus import GraphReader, as_penman
from harness.downstream.split import one_line, read_table
from leaderboard.jobs.building import BoardBuilder
from leaderboard.jobs.tasks import task_of
from leaderboard.store import entries, results, suites
from leaderboard.store.entries import BoardEntry
from leaderboard.store.results import EntryResult
from leaderboard.store.suites import AMR, AUGMENTATION, SUITES, Suite
from paraeval.core.corpus import Corpus
from paraeval.core.datasets import PINNED
from paraeval.core.errors import InputError
from paraeval.core.items import Item
from paraeval.core.storage import write_files
from paraeval.metrics import registry
from paraeval.readers import inputs
from paraeval.readers.inputs import read_items
from paraeval.readers.text import read_lines
from paraeval.text.languages import language_of

_PASS_RATE = "pass-rate"
_NEURAL_TOLERANCES = {"fp32": 0.01, "int8": 0.02, "fp16": 0.05}
# On another machine, a grade near the pass mark can fall on its other side.
_OWN_TOLERANCES = {"gain": 0.1, "accuracy": 0.1, _PASS_RATE: 2.0}


def clean_copies(task: str, paths: Sequence[str], encoding: str | None, columns: Mapping[str, str]) -> dict[str, str]:
    """By name, the content of the files that the board keeps of a maintainer's data. It keeps none of pinned files.

    `paths` are a file of sources and then any of references, a file of graphs, or a table of labelled texts.
    """
    if any(path.startswith(PINNED) for path in paths):
        if columns or not all(path.startswith(PINNED) for path in paths):
            raise InputError(f"Give every file as {PINNED}NAME and name no column, or give files of your own.")
        return {}
    if task == AMR:
        return {"graphs.txt": "".join(as_penman(GraphReader(encoding)(paths[0])))}
    if task == AUGMENTATION:
        examples = read_table(paths[0], encoding, columns)
        return {"labelled.jsonl": "".join(json.dumps(each._asdict(), ensure_ascii=False) + "\n" for each in examples)}
    if "reference" in columns and len(paths) == 1:
        table = inputs.read_table(paths[0], columns=columns, encoding=encoding, bare="source")
        items = [Item((), *texts) for texts in zip(table.single("source"), table.several("reference"), strict=True)]
        corpus = Corpus(paths[0], items, locate=lambda _, row: table.place(row))
    else:
        corpus = read_items(paths[0], paths[1:], encoding=encoding, columns=columns)
    for index, item in enumerate(corpus.items):
        if not item.source or (("reference" in columns or len(paths) > 1) and not item.references):
            lacking = "reference" if item.source else "source"
            place = corpus.locate(f"{lacking}s", index)
            raise InputError(f"{place}: this item has no {lacking}. Add one, or remove the item from every file.")
    files = {"sources.txt": [item.source or "" for item in corpus.items]}
    for index in range(corpus.reference_counts.max()):
        files[f"references-{index + 1}.txt"] = ["".join(item.references[index : index + 1]) for item in corpus.items]
    return {name: "".join(f"{one_line(text)}\n" for text in texts) for name, texts in files.items()}


def add_suite(draft: Suite, metrics: Sequence[str], files: Mapping[str, str]) -> Suite:
    """Write the suite and its own data, or nothing. It stands last on the site, or in its last version's place.

    Args:
        draft: The maintainer's choices, under a name with no version. It gets the next one. With a blank language, it
            gets that of its data.
        metrics: The board's columns, of which the first ranks. With none, the task's usual ones.
        files: Its own data, as `clean_copies` gives it. With none, the draft's `data` names pinned files.
    """
    if not suites.FOLDER_NAME.fullmatch(draft.name) or suites.family(draft.name) != draft.name:
        raise InputError(f"{draft.name!r} cannot name a suite. Use a-z, 0-9 and hyphens, and leave the version out.")
    board = list(map(suites.read, suites.names()))
    last = next((suite for suite in board if suites.family(suite.name) == draft.name), None)
    name = f"{draft.name}-{suites.version(last.name) + 1 if last else 1}"
    position = last.position if last else max((suite.position + 1 for suite in board), default=0)
    draft = draft.model_copy(update={"name": name, "position": position})
    if files:
        draft = draft.with_scoring(data=tuple(f"{name}/{file}" for file in files))
    copies = {SUITES / name / file: content for file, content in files.items()}
    if any(path.exists() for path in copies):
        raise InputError(f"{SUITES / name} holds files already. Remove them, or choose another name.")
    try:
        write_files(copies)
        suite = _frozen(draft, metrics)
        write_files({Path(suite.path): suite.as_toml()})
    except BaseException:
        for path in copies:
            path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            (SUITES / name).rmdir()
        raise
    return suite


def upgrade(name: str, builder: BoardBuilder) -> Suite:
    """Freeze the suite's next version with today's metrics, close the old one, and carry its entries over."""
    task = task_of(suites.read(name))
    old = task.suite
    family = suites.family(old.name)
    if (latest := suites.read(family).name) != old.name:
        raise InputError(f"{old.name} has a later version, {latest}. Run `paraeval leaderboard build` to score that.")
    if not task.changed_metrics and _with_pass_rate(task.metric_names) == task.metric_names:
        raise InputError(f"No metric of {old.name} has changed. For other data or metrics, use add-suite.")
    builder.tell(f"Freezing the {len(task.items)} sources of {old.name} again.")  # Changed data is refused here.
    own_files = [SUITES / file for file in old.scoring.data if not file.startswith(PINNED)]
    files = {path.name: "".join(f"{line}\n" for line in read_lines(str(path))) for path in own_files}
    draft = old.model_copy(update={"name": family, "closed": False, "options": task.options})
    new = add_suite(draft, task.metric_names, files)

    settings = "".join(f"{line}\n" for line in read_lines(old.path))
    settings, found = re.subn(r"""(?m)^\s*?["']?closed["']?\s*=\s*\w+""", "closed = true", settings, count=1)
    write_files({Path(old.path): settings if found else f"closed = true\n{settings}"})

    # Accepted entries are scored first, so that they keep their seniority over any that were still waiting.
    sound = [entry for entry in entries.read_all(old) if not entry.problems]
    accepted = [entry for entry in sound if isinstance(results.read(entry), EntryResult)]
    _carry_over(accepted, new, builder)
    if waiting := [entry for entry in sound if entry not in accepted]:
        _carry_over(waiting, new, builder)
    return new


def _carry_over(carried: Sequence[BoardEntry], suite: Suite, builder: BoardBuilder) -> None:
    """An entry that never had a result is moved, since a closed suite would refuse it."""
    for entry in carried:
        target = BoardEntry(suite, entry.system).path
        if not Path(target).exists():
            shutil.copytree(
                entry.path, target, symlinks=True, ignore=lambda _, names: set(names) - {*entries.MOST_BYTES}
            )
            if not (Path(entry.result_path).exists() or entry.strays):
                shutil.rmtree(entry.path)
    builder.problems.clear()
    builder.rank(suite.name)


def _with_pass_rate(metrics: Sequence[str]) -> list[str]:
    """The pass rate costs no further run of the Filter."""
    names = [registry.metric_class(name).name for name in metrics]
    if "filter" in names and _PASS_RATE not in names:
        names.insert(names.index("filter") + 1, _PASS_RATE)
    return names


def _frozen(draft: Suite, asked: Sequence[str]) -> Suite:
    task = task_of(draft)
    if len(task.items) < 2:
        raise InputError("The data has one source. Give more.")
    names = [name for name in asked if name not in task.own_columns] or task.usual_metrics()
    tolerances = {name: _OWN_TOLERANCES[name] for name in task.own_columns}
    for metric in registry.build(_with_pass_rate(names), task.settings, draft.options):
        if metric.uses_endpoint:
            raise InputError(f"{metric.name} depends on a server, so its scores cannot be verified. Leave it out.")
        if not set(metric.needs) <= task.needs_met():
            raise InputError(f"{metric.name} needs {' and '.join(metric.needs)}. Give them, or leave it out.")
        if "group" in metric.needs and not tolerances:
            raise InputError(f"{metric.name} cannot rank entries that have one candidate. Name another metric first.")
        usual = _NEURAL_TOLERANCES[draft.scoring.precision] if metric.uses_model else 0.0
        tolerances[metric.name] = _OWN_TOLERANCES.get(metric.name, usual)
    suite = draft.with_scoring(
        **task.own_scoring(),
        lang=draft.scoring.lang or language_of([Corpus("", task.items)]),
        rank_by=next(iter(tolerances)),
        items=len(task.items),
        data_sha256=task.data_sha256,
    )
    blank_signatures = dict.fromkeys(tolerances, "")
    suite = suite.model_copy(update={"signatures": blank_signatures, "tolerances": tolerances | draft.tolerances})
    task = task_of(suite)
    suite = suite.with_scoring(statistics=results.spell_shape(task.statistics_shape()))
    return suite.model_copy(update={"signatures": task.signatures()})
