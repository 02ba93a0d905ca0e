"""Makes a suite's file from a maintainer's data, with the hashes and signatures of this release."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from leaderboard.jobs.copies import SuiteData
from leaderboard.store import folders, results, suites
from leaderboard.store.suites import FOLDER_NAME, Suite
from leaderboard.tasks.kinds import task_of
from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError
from paraeval.core.storage import write_files
from paraeval.text.languages import language_of


def add_suite(draft: Suite, metrics: Sequence[str], data: SuiteData) -> Suite:
    """Write the suite and its own data, or nothing.

    Args:
        draft: The maintainer's choices, under a name with no version. It gets the next one.
            With a blank language, it gets that of its data.
        metrics: The board's columns, of which the first ranks. With none, the task's usual ones.
        data: What entries are scored against.
    """
    name = _next_version(draft.name)
    replaced = tuple(folders.read_suite(each).name for each in draft.rules.replaces)
    draft = replace(draft, rules=draft.rules.model_copy(update={"replaces": replaced}))
    own_files = {f"{name}/{file}": content for file, content in data.files.items()}
    copies = {folders.SUITES / file: content for file, content in own_files.items()}
    if any(path.exists() for path in copies):
        raise InputError(f"{folders.SUITES / name} holds files already. Remove them, or choose another name.")
    try:
        write_files(copies)
        suite = _frozen(_with_scoring(replace(draft, name=name), data=tuple(data.pinned or own_files)), metrics)
        write_files({Path(suite.path): suites.as_toml(suite)})
    except BaseException:
        for path in copies:
            path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            (folders.SUITES / name).rmdir()
        raise
    return suite


def _next_version(family: str) -> str:
    if not FOLDER_NAME.fullmatch(family) or folders.family(family) != family:
        raise InputError(f"{family!r} cannot name a suite. Use a-z, 0-9 and hyphens, and leave the version out.")
    versions = [folders.version(name) for name in folders.suite_names() if folders.family(name) == family]
    return f"{family}-{max(versions, default=0) + 1}"


def _frozen(draft: Suite, metrics: Sequence[str]) -> Suite:
    if not draft.scoring.lang:
        draft = _with_scoring(draft, lang=language_of([Corpus("", task_of(draft).items)]))
    suite = task_of(draft).with_metrics(metrics)
    suite = _with_scoring(suite, rank_by=next(iter(suite.signatures)))
    task = task_of(suite)
    if len(task.sources) < 2:
        raise InputError("The data has one source. Give more.")
    shape = results.spell_shape(task.statistics_shape())
    suite = _with_scoring(suite, items=len(task.sources), data_sha256=task.data_sha256, statistics=shape)
    return replace(suite, signatures=task.signatures())


def _with_scoring(suite: Suite, **settings: object) -> Suite:
    return replace(suite, scoring=suite.scoring.model_copy(update=settings))
