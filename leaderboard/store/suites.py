"""A board's folders, and its suites: the files that freeze the data, the metrics and the ranking."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Final, Literal

from pydantic import Field

from paraeval.core.errors import InputError, unknown
from paraeval.core.records import Document, Record, Several
from paraeval.readers.text import read_lines

FORMAT = 1
SUITES = Path("suites")
SUBMISSIONS = Path("submissions")
RESULTS = Path("results")
PARAPHRASE: Final = "paraphrase"
AMR: Final = "amr-to-text"
AUGMENTATION: Final = "augmentation"
FOLDER_NAME = re.compile(r"[a-z0-9]+([.-][a-z0-9]+)*")
SYSTEM_FILE = re.compile(r"\..*|.*~|Thumbs\.db|desktop\.ini|__MACOSX|Icon\r")
"""What file managers and editors leave in a folder, such as `.DS_Store`."""
_BARE_KEY = re.compile(r"[\w-]+", re.ASCII)


class SuiteScoring(Record):
    """What results depend on. The defaults are part of the format, since a suite's digest leaves them out.

    `data` names pinned files as `data:NAME`, and others from the folder of the suites. `sample` is how many of their
    sources the suite takes, or 0 for all. `size` and `seeds` are those of an augmentation suite's training sets.
    `statistics` is the shape of a result's, such as 2x3000.
    """

    task: Literal["paraphrase", "amr-to-text", "augmentation"] = PARAPHRASE
    data: Several[str] = ()
    data_sha256: str = ""
    sample: int = Field(default=0, ge=0)
    items: int = Field(default=0, ge=2)
    lang: str = "en"
    normalize: Several[str] = ()
    fast: bool = False
    precision: Literal["fp32", "int8", "fp16"] = "fp32"
    size: int = Field(default=0, ge=0)
    seeds: int = Field(default=0, ge=0)
    rank_by: str = ""
    statistics: str = ""


class SuiteRules(Record):
    """What a maintainer may change without making a result stale.

    `max_leak_share` is the share of an augmentation entry's lines that may repeat dev or test texts, and are then left
    out. `allow_rerankers` keeps reranked entries in the standard track. `replaces` names suites that this one outdates.
    The site shows suites of a lower `position` first.
    """

    title: str = ""
    terms: str = ""
    closed: bool = False
    max_reference_share: float = Field(default=0.3, ge=0, le=1)
    max_leak_share: float = Field(default=0.0, ge=0, le=1)
    allow_rerankers: bool = False
    replaces: Several[str] = ()
    position: int = 0


class Suite(SuiteRules):
    """`name` is its file's. `signatures` and `tolerances` go by metric, in the order of the board's columns."""

    name: str = ""
    format: int = FORMAT
    scoring: SuiteScoring
    options: dict[str, str] = Field(default_factory=dict)
    signatures: dict[str, str] = Field(default_factory=dict)
    tolerances: dict[str, Annotated[float, Field(allow_inf_nan=True)]] = Field(default_factory=dict)

    @property
    def path(self) -> str:
        return f"suites/{self.name}.toml"

    @property
    def sha256(self) -> str:
        """Of all that a result depends on. Settings at their default are left out, so that new ones change nothing."""
        return fingerprint([self.scoring.model_dump(exclude_defaults=True), self.options, self.signatures])

    def with_scoring(self, **settings: object) -> Suite:
        return self.model_copy(update={"scoring": self.scoring.model_copy(update=settings)})

    def as_toml(self) -> str:
        rules = self.model_dump(include={"format", "title", "terms", "closed", "max_reference_share"})
        rules |= self.model_dump(include=set(SuiteRules.model_fields), exclude_defaults=True)
        scoring = self.scoring.model_dump(include={"task", "lang"}) | self.scoring.model_dump(exclude_defaults=True)
        tables = {"scoring": scoring, **self.model_dump(include={"options", "signatures", "tolerances"})}
        blocks = [toml_lines({"format": FORMAT, **rules})]
        blocks += [f"[{name}]\n{toml_lines(values)}" for name, values in tables.items() if values]
        return "\n".join(blocks)


def fingerprint(value: object) -> str:
    """The SHA-256 of content rather than of a file, so that line ends and encodings do not count."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def toml_lines(values: Mapping[str, object]) -> str:
    """A line for each setting. TOML spells texts, numbers and lists as JSON does."""
    lines = []
    for name, value in values.items():
        key = name if _BARE_KEY.fullmatch(name) else json.dumps(name)
        lines.append(f"{key} = {json.dumps(value, ensure_ascii=False)}\n")
    return "".join(lines)


def board_root(*, or_here: bool = False) -> Path:
    """The nearest folder, from here up, that has suites."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if any((folder / SUITES).glob("*.toml")):
            return folder
    if or_here:
        return Path.cwd()
    raise InputError("There is no folder suites here. Run this in a board's clone, or start a board with add-suite.")


def children(folder: Path) -> list[Path]:
    """Without system files. A link has none, since it is never followed."""
    listed = sorted(os.listdir(folder)) if is_folder(folder) else []
    return [folder / name for name in listed if not SYSTEM_FILE.fullmatch(name)]


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def is_linked(path: Path) -> bool:
    return any(part.is_symlink() for part in (path, *path.parents))


def names() -> list[str]:
    """Of all suites, and the latest version of each first."""
    stems = [path.stem for path in SUITES.glob("[!.]*.toml")]
    return sorted(stems, key=lambda name: (family(name), -version(name)))


def family(name: str) -> str:
    """A suite's name without its version: quora for quora-2."""
    return re.sub(r"-\d+$", "", name)


def version(name: str) -> int:
    return int(name.removeprefix(family(name)).lstrip("-") or 0)


def read(name: str) -> Suite:
    """A name without a version means the latest."""
    versioned = next((each for each in names() if name in (each, family(each))), None)
    if not versioned:
        raise unknown("suite", name, names())
    path = str(SUITES / f"{versioned}.toml")
    document = Document.from_toml(path, read_lines(path))
    document.check_format(FORMAT)
    suite = document.validate(Suite)
    if not (suite.scoring.data and suite.scoring.items and suite.scoring.rank_by in suite.signatures):
        raise document.error("A suite needs data, items, and a rank_by among its signatures. Restore them.", "scoring")
    return suite.model_copy(update={"name": versioned})
