"""Starts an entry: its folder, and the inputs that its system is to read."""

from __future__ import annotations

import os

from leaderboard.store import entries, folders, metadata
from leaderboard.store.entries import METADATA, PREDICTIONS
from leaderboard.tasks.kinds import task_of
from paraeval.core.errors import InputError
from paraeval.core.storage import write_files


def new_entry(suite_name: str, system: str) -> str:
    """Gives what the submitter is to do next."""
    suite = folders.read_suite(suite_name)
    if problem := entries.name_problem(system):
        raise InputError(problem)
    task = task_of(suite)
    if task.closed:
        raise InputError(task.refusal)
    inputs = {folders.INPUTS / suite.name / name: content for name, content in task.inputs().items()}
    write_files({**inputs, folders.INPUTS / suite.name / ".gitignore": "*\n"})
    input_paths = " or ".join(path.as_posix() for path in inputs)

    folder = folders.SUBMISSIONS / suite.name / system
    if os.path.lexists(folder):
        raise InputError(
            f"{folder} exists, and is left as it is. Choose another name; the inputs are in {input_paths}."
        )
    blank = metadata.unfilled(system, candidates=task.usual_candidates)
    write_files({folder / METADATA: metadata.as_toml(blank), folder / PREDICTIONS: ""})
    ranking = f"Entries are ranked by {suite.scoring.rank_by}. {suite.rules.terms}".rstrip()
    return (
        f"1. Give your system the {suite.scoring.items} sources in {input_paths}, which git ignores.\n"
        f"2. In {folder.as_posix()}/{PREDICTIONS}, write\n   {task.instruction}.\n"
        f"3. Fill in {folder.as_posix()}/{METADATA}.\n"
        f"4. Run: paraeval leaderboard check {folder.as_posix()}\n"
        "5. Open a pull request that adds this folder and nothing else.\n\n"
        f"{ranking}\n"
    )
