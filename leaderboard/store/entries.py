"""Finds and reads entries' folders, with every problem that shows without the suite's data.

Only two regular files of a bounded size are ever opened, and only as text.
"""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass, field
from pathlib import Path

from leaderboard.store import metadata, suites
from leaderboard.store.metadata import EntryMetadata, PinnedFile, unfilled
from leaderboard.store.suites import AUGMENTATION, FOLDER_NAME, SUBMISSIONS, Suite, children, fingerprint, is_folder
from paraeval.core.corpus import clean_all
from paraeval.core.errors import InputError, counted, unknown
from paraeval.jobs.baselines import TRIVIAL
from paraeval.readers.rows import filled_length
from paraeval.readers.text import decode_lines

README = SUBMISSIONS / "README.md"
PREDICTIONS = "predictions.txt"
METADATA = "metadata.toml"
PINNED = "pinned.toml"
MOST_BYTES = {PREDICTIONS: 10_000_000, METADATA: 20_000, PINNED: 500_000}
STANDARD = "standard"
ASSISTED = "assisted"
AUGMENTATION_CANDIDATES = 5
_LONGEST_LINE = 1000
_LONGEST_FOLDER = 64
_GZIP_START = b"\x1f\x8b"


@dataclass(eq=False)
class BoardEntry:
    """`groups` has each source's lines. It is empty where they could not be read.

    Those of a baseline and of a `pinned` file come only when they are needed, since they take the suite's data.
    `strays` has a message for each file that does not belong in its folder.
    """

    suite: Suite
    system: str
    metadata: EntryMetadata = field(default_factory=unfilled)
    groups: list[list[str]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    baseline: bool = False
    pinned: PinnedFile | None = None

    @property
    def path(self) -> str:
        return (SUBMISSIONS / self.suite.name / self.system).as_posix()

    @property
    def result_path(self) -> str:
        return (suites.RESULTS / self.suite.name / f"{self.system}.json").as_posix()

    @property
    def called(self) -> str:
        """As a message names it."""
        return f"the {self.system} baseline of {self.suite.name}" if self.baseline else self.path

    @property
    def files(self) -> list[str]:
        """The names of the files in its folder."""
        return [] if self.baseline else [METADATA, PINNED if self.pinned else PREDICTIONS]

    @property
    def lines_name(self) -> str:
        """What a message calls its lines, before the number of one."""
        return f"{self.path}, among the lines that {PINNED} picks" if self.pinned else f"{self.path}/{PREDICTIONS}"

    @property
    def track(self) -> str:
        declared = self.metadata
        is_reranked = declared.reranker and not self.suite.allow_rerankers
        return ASSISTED if is_reranked or declared.uses_references or declared.uses_exemplars else STANDARD

    @functools.cached_property
    def sha256(self) -> str:
        return self.pinned.sha256(self.metadata.candidates) if self.pinned else fingerprint(self.groups)

    def locate(self, source_index: int) -> str:
        """The file and line of a source's first prediction."""
        return f"{self.lines_name}, line {source_index * len(self.groups[0]) + 1}"


def paths() -> list[Path]:
    """All that lies where an entry should, and whatever lies where a suite's folder should but is none."""
    found = []
    for path in children(SUBMISSIONS):
        if is_folder(path):
            found += children(path)
        elif path != README:
            found.append(path)
    return found


def path_problem(path: Path) -> str | None:
    """The problem with an entry's path, if it is not submissions/SUITE/NAME."""
    if path.parent.parent != SUBMISSIONS or suites.is_linked(path.parent):
        return f"{path.as_posix()!r} is not an entry's folder, or is behind a link. Give it as submissions/SUITE/NAME."
    if path.parent.name not in suites.names():
        return f"{path.as_posix()}: {unknown('suite', path.parent.name, suites.names())}"
    return None


def name_problem(system: str) -> str | None:
    if system in TRIVIAL:
        return f"{system!r} is a baseline's name. Choose another."
    if not FOLDER_NAME.fullmatch(system) or len(system) > _LONGEST_FOLDER:
        return f"{system!r} cannot name a folder. Use up to {_LONGEST_FOLDER} of a-z and 0-9, joined by - or a dot."
    return None


def read_all(suite: Suite) -> list[BoardEntry]:
    return [read(suite, folder) for folder in children(SUBMISSIONS / suite.name)]


def read(suite: Suite, folder: Path) -> BoardEntry:
    entry = BoardEntry(suite, folder.name)
    if problem := name_problem(entry.system):
        entry.problems.append(f"{entry.path}: {problem}")
    if not is_folder(folder):
        kind = "a link" if folder.is_symlink() else "not a folder"
        entry.problems.append(f"{entry.path} is {kind}. Give a folder that holds {PREDICTIONS} and {METADATA}.")
        return entry
    for path in children(folder):
        if path.name not in MOST_BYTES:
            entry.strays.append(f"{entry.path}: {path.name!r} is neither {PREDICTIONS} nor {METADATA}. Remove it.")
    candidates = _read_metadata(entry, folder / METADATA)
    if suite.scoring.task == AUGMENTATION:
        if candidates not in (None, AUGMENTATION_CANDIDATES):
            entry.problems.append(
                f"{entry.path}/{METADATA}: this suite takes {AUGMENTATION_CANDIDATES} paraphrases of each text. "
                f"Set candidates = {AUGMENTATION_CANDIDATES}, and leave lines blank where you have fewer."
            )
        candidates = AUGMENTATION_CANDIDATES
    try:
        if os.path.lexists(folder / PINNED):
            entry.pinned = _read_pinned(entry, folder)
        else:
            texts = _read_predictions(entry, folder / PREDICTIONS)
            entry.groups = _grouped(entry.lines_name, texts, suite.scoring.items, candidates)
    except InputError as error:
        entry.problems.append(str(error))
    return entry


def _read_metadata(entry: BoardEntry, path: Path) -> int | None:
    """Gives the number of lines for each source, if the file can be read."""
    try:
        entry.metadata, problems = metadata.parse(f"{entry.path}/{METADATA}", _lines(entry, path))
    except InputError as error:
        entry.problems.append(str(error))
        return None
    entry.problems += problems
    return entry.metadata.candidates


def _read_pinned(entry: BoardEntry, folder: Path) -> PinnedFile:
    if os.path.lexists(folder / PREDICTIONS):
        raise InputError(f"{entry.path} has both {PREDICTIONS} and {PINNED}. Remove one.")
    named = metadata.parse_pinned(f"{entry.path}/{PINNED}", _lines(entry, folder / PINNED))
    if named.keep is not None and not (entry.metadata.reranker or entry.problems):
        raise InputError(
            f"{entry.path}/{PINNED} keeps only some lines. Name what chose them as reranker in {METADATA}."
        )
    return named


def _read_predictions(entry: BoardEntry, path: Path) -> list[str]:
    lines = _lines(entry, path)
    too_long = [number for number, line in enumerate(lines, 1) if len(line) > _LONGEST_LINE]
    if too_long:
        others = f", as are {counted(len(too_long) - 1, 'other')}" if len(too_long) > 1 else ""
        entry.problems.append(
            f"{entry.path}/{PREDICTIONS}, line {too_long[0]}: over {_LONGEST_LINE} characters{others}. Shorten it."
        )
    return clean_all([line[:_LONGEST_LINE] for line in lines], str)


def _lines(entry: BoardEntry, path: Path) -> list[str]:
    name = f"{entry.path}/{path.name}"
    if path.is_symlink():
        raise InputError(f"{name} is a link, which could lead out of the folder. Put the file itself there.")
    if not path.is_file():
        raise InputError(f"{name} is {'not a file' if path.exists() else 'missing'}. `leaderboard new` makes one.")
    size = path.stat().st_size
    if size > MOST_BYTES[path.name]:
        raise InputError(f"{name} has {size:,} bytes, over the limit of {MOST_BYTES[path.name]:,}. Make it smaller.")
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Make it readable.") from error
    if content.startswith(_GZIP_START):
        raise InputError(f"{name} is compressed. Unpack it.")
    return decode_lines(content, name, fix="Save the file as UTF-8.")


def _grouped(name: str, texts: list[str], sources: int, candidates: int | None) -> list[list[str]]:
    """Blank lines at the end count only where they are needed. With no `candidates`, any whole number passes."""
    last_filled = filled_length(texts)
    candidates = candidates or max(1, last_filled // sources)
    needed = sources * candidates
    if not last_filled:
        raise InputError(f"{name} has no text. Write {counted(candidates, 'line')} for each of the {sources} sources.")
    if not last_filled <= needed <= len(texts):
        found = last_filled if last_filled > needed else len(texts)
        fix = "Keep an empty prediction as a blank line."
        if found % sources == 0:
            fix = f"If each source has {found // sources}, set candidates = {found // sources} in {METADATA}."
        raise InputError(
            f"{name} has {counted(found, 'line')}, but {sources} sources with {candidates} each need {needed}. {fix}"
        )
    return [texts[start : start + candidates] for start in range(0, needed, candidates)]
