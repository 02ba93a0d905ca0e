"""A sample of outputs to rate, and the key that says which system wrote each."""

from __future__ import annotations

import collections
import hashlib
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, counted, warn, warn_by_system
from paraeval.core.items import Item
from paraeval.core.records import Document, Record
from paraeval.jobs.rating.schemes import SCHEMES, Scheme, SchemeName
from paraeval.jobs.wrapping import unwrap_or_warn
from paraeval.readers.diagnostics import diagnose
from paraeval.readers.text import read_lines
from paraeval.results.summary import check_pairing
from paraeval.text.normalize import normalize_corpus, parse_steps

FORMAT = 1
KEY_FILE = "key.json"
_Identity = tuple[str | None, tuple[str, ...], int]
"""An item's source, its references, and how often those have occurred so far."""


class RatingTask(Record):
    """One text to rate. Systems that wrote the same text for an item share its task, and so its rating."""

    id: str
    item: int
    source: str | None
    reference: str | None
    prediction: str
    systems: list[str]

    def compared_with(self, scheme: Scheme) -> str | None:
        return self.source if scheme.against == "source" else self.reference


class _KeyFile(Record):
    format: int
    study: str
    scheme: SchemeName
    systems: list[str]
    tasks: list[RatingTask]


@dataclass(frozen=True)
class Study:
    id: str
    scheme: Scheme
    systems: list[str]
    tasks: list[RatingTask]

    def blind(self) -> list[dict[str, object]]:
        """All that raters may see of each task."""
        return [
            {"id": task.id, self.scheme.against: task.compared_with(self.scheme), "prediction": task.prediction}
            for task in self.tasks
        ]

    def key(self) -> str:
        """The content of `key.json`."""
        key = _KeyFile(format=FORMAT, study=self.id, scheme=self.scheme.name, systems=self.systems, tasks=self.tasks)
        return json.dumps(key.model_dump(), indent=1, ensure_ascii=False) + "\n"


def key_path(key_or_folder: str) -> str:
    return str(Path(key_or_folder, KEY_FILE)) if Path(key_or_folder).is_dir() else key_or_folder


def read_key(path: str) -> Study:
    not_a_key = InputError(f"{path} is not a key. Give the key.json that `paraeval rate sample` wrote, first.")
    lines = read_lines(path)
    try:
        document = Document.from_json(path, lines)
    except InputError as error:
        raise not_a_key from error
    if "format" not in document.content:
        raise not_a_key
    document.check_format(FORMAT)
    key = document.validate(_KeyFile)
    return Study(key.study, SCHEMES[key.scheme], key.systems, key.tasks)


def draw_study(
    corpora: Sequence[Corpus], *, scheme: str, items: int, pick: str, normalize: Sequence[str], unwrap: bool, seed: int
) -> Study:
    """The groups of a corpus, if it has any, are systems."""
    steps = parse_steps(normalize)
    inputs = [normalize_corpus(unwrap_or_warn(corpus, steps, asked=unwrap), steps) for corpus in corpora]
    systems = [system for corpus in inputs for system in corpus.as_systems(is_alone=len(inputs) == 1)]
    check_pairing(systems, all_together=True)
    shown = [f"{SCHEMES[scheme].against}s"]
    notes = [(system.name, note) for system in systems for note in diagnose(system, lang=None, sides=shown)]
    study = _sample(systems, SCHEMES[scheme], items, seed, every_candidate=pick == "all")
    warn_by_system(notes, len(systems))
    return study


def _sample(corpora: Sequence[Corpus], scheme: Scheme, size: int, seed: int, *, every_candidate: bool) -> Study:
    """The same items of every system. An item's outputs come together, in random order."""
    _check_comparable(corpora[0], scheme)
    items_by_system = [_by_identity(corpus) for corpus in corpora]
    shared = [
        (number, identity)
        for number, identity in enumerate(items_by_system[0])
        if all(identity in items for items in items_by_system)
    ]
    if size > len(shared):
        warn(f"Sampling all {counted(len(shared), 'item')}; {size} were asked for.")
    chance = random.Random(seed)
    tasks = []
    for number, identity in chance.sample(shared, min(size, len(shared))):
        authors: dict[str, list[str]] = {}
        for corpus, items in zip(corpora, items_by_system, strict=True):
            predictions = items[identity].predictions
            for text in predictions if every_candidate else predictions[:1]:
                authors.setdefault(text, []).append(corpus.name)
        source, references, _ = identity
        reference = references[0] if references else None
        tasks += [
            RatingTask(id="", item=number, source=source, reference=reference, prediction=text, systems=authors[text])
            for text in chance.sample(list(authors), len(authors))
        ]
    study_id = _study_id(scheme, tasks)
    numbered = [task.model_copy(update={"id": f"{study_id}-{place}"}) for place, task in enumerate(tasks, 1)]
    systems = list(dict.fromkeys(corpus.name for corpus in corpora))
    return Study(study_id, scheme, systems, numbered)


def _study_id(scheme: Scheme, tasks: Sequence[RatingTask]) -> str:
    """Raters' files and their work in the browser go by this id, so the text that is hashed must never change."""
    fields = (", ".join(f"{name}={value!r}" for name, value in task) for task in tasks)
    listed = ", ".join(f"Task({each})" for each in fields)
    digest = hashlib.sha256(f"({scheme.name!r}, [{listed}])".encode()).hexdigest()
    return f"r{digest[:7]}"  # The letter keeps a spreadsheet from reading an id as a number or a date.


def _check_comparable(corpus: Corpus, scheme: Scheme) -> None:
    if scheme.against == "source" and not corpus.has_sources:
        raise InputError("The rubric compares with sources. Give --source or a source column.")
    if scheme.against == "reference" and not corpus.reference_counts.all():
        place = corpus.locate("references", int(corpus.reference_counts.argmin()))
        raise InputError(f"{place}: no reference, which the categories compare with. Give --ref for every item.")


def _by_identity(corpus: Corpus) -> dict[_Identity, Item]:
    """Items by their texts, since systems' tables may be in different orders."""
    items = {}
    occurrences = collections.Counter[object]()
    for item in corpus.items:
        occurrences[item.source, item.references] += 1
        items[item.source, item.references, occurrences[item.source, item.references]] = item
    return items
