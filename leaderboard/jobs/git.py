"""What a push or a pull request changed, read from git's objects. Nothing of it is checked out."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from leaderboard.store.entries import MOST_BYTES, README
from leaderboard.store.suites import RESULTS, SUBMISSIONS, SYSTEM_FILE
from paraeval.core.errors import InputError, counted

_FILE_MODES = ("100644", "100755")
_LINK_MODE = "120000"
_FOLDER_MODE = "040000"
_MOST_NAMED = 10
_LONGEST_STRAY_NAME = 50


@dataclass
class PullRequest:
    """`copies` maps the path of each entry that it adds or changes to a copy of its files."""

    copies: dict[Path, Path] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _GitObject(NamedTuple):
    mode: str
    id: str
    name: str


def changed_since(commit: str) -> set[str]:
    """The paths whose content is not what it was at that commit."""
    untracked = _git_list("ls-files", "-z", "--others", "--", RESULTS.name)
    return {*_changed_paths(_commit_id(commit)), *untracked}


def pull_request(head: str, scratch: Path) -> PullRequest:
    """What merging `head` into the checked-out commit would bring. Entries are copied into `scratch`."""
    commit = _commit_id(head)
    changed = [Path(path) for path in _changed_paths(f"HEAD...{commit}")]
    entry_paths = sorted({Path(*path.parts[:3]) for path in changed if _is_submitted(path)})
    if not entry_paths:
        return PullRequest(notes=["This changes no submission."])
    found = PullRequest(problems=list(_overreach(changed, entry_paths)))
    for number, path in enumerate(entry_paths[:_MOST_NAMED]):
        if ".." in path.parts:
            found.problems.append(f"{path.as_posix()!r} leaves its folder. Remove it.")
            continue
        proposed = _list_tree(commit, "--", path.as_posix())
        if os.path.lexists(path):
            verb = "changes" if proposed else "withdraws"
            found.notes.append(f"This {verb} {path.as_posix()}, which is on the board. Check that its authors ask it.")
        if proposed:
            found.copies[path] = scratch / str(number) / path.name
            _copy_entry(proposed[0], found.copies[path])
            for litter in filter(SYSTEM_FILE.fullmatch, sorted(each.name for each in found.copies[path].glob("*"))):
                found.problems.append(f"{(path / litter).as_posix()!r} is a hidden or system file. Remove it.")
    return found


def _is_submitted(path: Path) -> bool:
    return path.is_relative_to(SUBMISSIONS) and path != README


def _overreach(changed: Sequence[Path], entry_paths: Sequence[Path]) -> Iterator[str]:
    others = [path for path in changed if not _is_submitted(path)]
    if others:
        yield (
            f"A submission may change only its own folder, but this also changes {counted(len(others), 'file')}: "
            f"{_named(others)}. Undo that; results are computed after the merge."
        )
    if len(entry_paths) > 1:
        yield f"This changes more than one entry: {_named(entry_paths)}. Open a pull request for each."


def _named(paths: Sequence[Path]) -> str:
    return ", ".join(repr(path.as_posix()) for path in paths[:_MOST_NAMED])


def _copy_entry(entry: _GitObject, target: Path) -> None:
    target.parent.mkdir()
    _copy(entry, target)
    if entry.mode != _FOLDER_MODE:
        return
    for child in _list_tree("--full-tree", entry.id):
        safe_name = child.name[:_LONGEST_STRAY_NAME].replace("/", "|").replace("..", "__")
        if not os.path.lexists(target / safe_name):
            _copy(child, target / safe_name)


def _copy(stored: _GitObject, target: Path) -> None:
    """Only the files that an entry may have get their content. Of all else, validation needs only the name and kind."""
    if stored.mode == _LINK_MODE:
        target.symlink_to("elsewhere")
    elif stored.mode not in _FILE_MODES:
        target.mkdir()
    elif target.name not in MOST_BYTES:
        target.touch()
    elif (size := int(_git("cat-file", "-s", stored.id))) > MOST_BYTES[target.name]:
        target.touch()
        os.truncate(target, size)
    else:
        target.write_bytes(_git("cat-file", "blob", stored.id))


def _commit_id(name: str) -> str:
    return _git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}").decode().strip()


def _changed_paths(revisions: str) -> list[str]:
    return _git_list("diff", "-z", "--name-only", "--no-renames", "--relative", revisions, "--")


def _list_tree(*arguments: str) -> list[_GitObject]:
    objects = []
    for record in _git_list("ls-tree", "-z", *arguments):
        facts, _, name = record.partition("\t")
        mode, _, object_id = facts.split()
        objects.append(_GitObject(mode, object_id, name))
    return objects


def _git_list(*arguments: str) -> list[str]:
    return [os.fsdecode(record) for record in _git(*arguments).split(b"\0") if record]


def _git(*arguments: str) -> bytes:
    try:
        return subprocess.run(["git", "--literal-pathspecs", *arguments], capture_output=True, check=True).stdout
    except FileNotFoundError:
        raise InputError("This needs git. Install it.") from None
    except subprocess.CalledProcessError as error:
        reason = error.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise InputError(f"git {arguments[0]} failed ({reason}). Fetch that commit, with its history.") from error
