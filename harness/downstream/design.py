"""From what a user asks for to the plan of a check. Every mistake is found here, before anything is trained."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.downstream import labelled, paraphrases
from harness.downstream.choosing import Chooser
from harness.downstream.embeddings import Embeddings, Vectors
from harness.downstream.experiment import Classifier, Plan
from harness.downstream.linear import Linear
from harness.downstream.recipes import ARMS, BEAMS, EMBEDDINGS, FILTER, LINEAR, PARAPHRASED, RANDOM, TUNING, Choice
from harness.downstream.split import Size, Split, make, with_test
from harness.downstream.transformer import Transformer
from harness.paraphrasing.paraphraser import Paraphraser
from harness.paraphrasing.recipes import Paraphrasing
from harness.runs.settings import updated
from harness.training.model import find
from paraeval.core.corpus import Corpus, Item
from paraeval.core.errors import InputError, ModelError, unknown, warn
from paraeval.core.records import SettingError
from paraeval.jobs.configuration import Setup
from paraeval.readers.files import Columns
from paraeval.readers.text import shown

_LABELLED_ROLES = ("text", "label")


def ordered_arms(names: Collection[str]) -> list[str]:
    for name in names:
        if name not in ARMS:
            raise unknown("arm", name, ARMS)
    return [arm for arm in ARMS if arm in names]


def read_split(data: Any, test: Any, sizes: Sequence[int], columns: Columns, encoding: str | None) -> Split:
    """Of paths, frames or datasets. None stands for the StackOverflow titles as `data`, and a part of it as `test`."""
    if test is not None and data is None:
        raise InputError("--test needs texts to train on. Give their file too: downstream train.csv --test test.csv.")
    if test is not None and sizes:
        raise InputError("With --test, the data is not split. Leave --split out; --size and --shots take fewer texts.")
    if len(sizes) not in (0, 3):
        raise InputError("--split takes the sizes of the pool, dev and test. Give three, such as 3000,1000,2000.")
    if data is None:
        return make(labelled.stackoverflow(), labelled.STACKOVERFLOW, sizes)
    own_columns = {role: columns.get(role) for role in _LABELLED_ROLES}
    if test is None:
        return make(labelled.read_table(data, encoding, own_columns), _name(data, "The data"), sizes)
    examples, test_examples = labelled.read_tables([data, test], encoding, own_columns)
    return with_test(examples, _name(data, "`data`"), test_examples, _name(test, "`test`"))


def _name(data: Any, otherwise: str) -> str:
    return shown(os.fspath(data)) if isinstance(data, str | os.PathLike) else otherwise


@dataclass(frozen=True, kw_only=True)
class Design:
    """`tuning` has the classifier's settings that were given. `paraphrasing` counts if there are no `paraphrases`."""

    arms: Sequence[str]
    sizes: Sequence[int]
    shots: Sequence[int]
    seeds: int
    classifier: str
    encoder: str | None
    choice: Choice
    tuning: Mapping[str, object]
    paraphrases: Any
    paraphrasing: Paraphrasing
    columns: Columns
    encoding: str | None

    def plan(self, split: Split, setup: Setup) -> Plan:
        """`setup` is how the Filter scores. Unless it has a language, it takes the pool's."""
        setup = setup.in_language_of([Corpus("the pool", [Item((text,)) for text in split.sources])])
        sizes = self._sizes(split)
        vectors = self._vectors(setup)
        classifier = self._classifier(vectors)
        chooser = self._chooser(setup, vectors)
        source = self._source(split, setup)
        seeds = list(range(1, self.seeds + 1))
        return Plan(split, sizes, self.arms, seeds, classifier, source, chooser, setup.settings.normalize)

    def _sizes(self, split: Split) -> list[Size]:
        if self.shots and self.sizes:
            raise InputError("--shots and --size both say how many texts to train on. Give one.")
        return split.sizes_by_shots(self.shots) if self.shots else list(map(Size, split.sizes(self.sizes)))

    def _vectors(self, setup: Setup) -> Vectors | None:
        if self.classifier == EMBEDDINGS or self.choice.margin is not None:
            return Vectors(self.encoder, setup.settings.lang, cache=setup.resources.cache)
        if self.encoder:
            raise InputError("--encoder serves --classifier embeddings and --filter-margin. Give one, or leave it out.")
        return None

    def _classifier(self, vectors: Vectors | None) -> Classifier:
        tuning = updated(TUNING, self.tuning)
        if self.classifier not in (LINEAR, EMBEDDINGS):
            return Transformer(find(self.classifier), tuning)
        if self.tuning:
            unused = next(iter(self.tuning)).replace("_", "-")
            raise InputError(f"The {self.classifier} classifier has no use for --{unused}. Leave it out.")
        return Embeddings(vectors) if vectors and self.classifier == EMBEDDINGS else Linear()

    def _chooser(self, setup: Setup, vectors: Vectors | None) -> Chooser | None:
        """With no flag, `random` takes three of each text's paraphrases, and needs no score to know that."""
        flagged = self.choice != Choice()
        if FILTER in self.arms or (flagged and RANDOM in self.arms):
            return Chooser(self.choice, setup, vectors)
        if flagged:
            warn("The --filter flags set the arms filter and random, and --arms has neither.")
        return None

    def _source(self, split: Split, setup: Setup) -> Sequence[Sequence[str]] | Paraphraser | None:
        if self.paraphrases is not None:
            if self.paraphrasing != Paraphrasing():
                raise InputError("--paraphrases and --paraphraser, with its flags, both supply paraphrases. Give one.")
            columns = {role: name for role, name in self.columns.items() if role not in _LABELLED_ROLES}
            return paraphrases.read(self.paraphrases, split, columns, self.encoding, setup.settings.normalize)
        if set(self.arms).isdisjoint(PARAPHRASED):
            return None
        recipe = dataclasses.replace(self.paraphrasing, beams=BEAMS)
        try:
            return Paraphraser.of(recipe, setup.settings.lang, BEAMS, cache=setup.resources.cache)
        except (ModelError, SettingError) as error:
            if recipe.model:
                raise
            if recipe.endpoint:
                raise InputError("--endpoint needs a model. Name the server's with --paraphraser.") from error
            raise ModelError(
                f"No default paraphraser can be had for {setup.settings.lang}. Give --paraphrases FILE or "
                "--paraphraser MODEL, or run only --arms base,repeated."
            ) from error
