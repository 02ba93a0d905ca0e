"""The files and models that a plan names."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from harness.amr import pretraining, treebanks
from harness.amr.augment import spelling_of, text_keys, without_test_text
from harness.amr.corpus import Graph, Reader
from harness.amr.grid.axes import Plan, PretrainingText, Strategy, Supplied, Treebank
from harness.amr.supplied import read_paraphrases
from harness.paraphrasing.recipes import Paraphrasing
from harness.training import texts
from harness.training.lessons import Pair
from paraeval.core import datasets
from paraeval.core.datasets import PINNED
from paraeval.core.errors import InputError
from paraeval.readers.files import Files

_MOST_PRETRAINING_DEV = 200


@dataclass(frozen=True)
class Splits:
    """`train` and `dev` have none of the test set's text, whose keys are `tested`.

    `whole_train` is the training file as it is, and `held_out` the dev and the test file.
    """

    train: list[Graph]
    dev: list[Graph]
    test: list[Graph]
    tested: frozenset[str]
    whole_train: list[Graph]
    held_out: list[Graph]


def _path(plan: Plan, name: str) -> str:
    pinned = name.startswith(PINNED)
    return str(datasets.fetch(name.removeprefix(PINNED)) if pinned else plan.home / Path(name).expanduser())


def model_name(plan: Plan, name: str) -> str:
    """A folder beside the grid file, or else a hub name."""
    folder = plan.home / Path(name).expanduser()
    return str(folder.resolve()) if name and (name.startswith(".") or folder.exists()) else name


def located(plan: Plan, recipe: Paraphrasing) -> Paraphrasing:
    """The recipe with its prompt and its model folders found from the grid file. A server's names stay as they are."""
    if recipe.prompt:
        recipe = replace(recipe, prompt=_path(plan, recipe.prompt))
    if recipe.endpoint:
        return recipe
    return replace(
        recipe,
        model=model_name(plan, recipe.model),
        to_pivot=model_name(plan, recipe.to_pivot),
        from_pivot=model_name(plan, recipe.from_pivot),
    )


def filter_options(plan: Plan) -> dict[str, str]:
    return {"filter.model": _path(plan, plan.filter.model)} if plan.filter.model else {}


def all_at_hand(plan: Plan) -> bool:
    """Whether the plan's data can be read without a download."""
    sources = [strategy.source for strategy in plan.strategies.values() if isinstance(strategy.source, Treebank)]
    names = [plan.data.train, plan.data.dev, plan.data.test, *(name for source in sources for name in source.text)]
    names += plan.pretraining.source.text if plan.pretraining else []
    names += [each.source.path for each in plan.strategies.values() if isinstance(each.source, Supplied)]
    return all(datasets.at_hand(name.removeprefix(PINNED)) for name in names if name.startswith(PINNED))


def splits(plan: Plan) -> Splits:
    data = plan.data
    read = Reader(data.encoding or None, data.field, data.skip_broken)
    train, dev, test = (read(_path(plan, name)) for name in (data.train, data.dev, data.test))
    tested = text_keys(test)
    return Splits(
        train=without_test_text(train, "the training set", tested),
        dev=without_test_text(dev, "the dev set", tested),
        test=test,
        tested=tested,
        whole_train=train,
        held_out=dev + test,
    )


def supplied(plan: Plan, source: Supplied, corpus: Splits) -> list[list[str]]:
    """The file's paraphrases of each training graph."""
    rows = read_paraphrases(_path(plan, source.path), plan.data.encoding or None, corpus.whole_train, corpus.held_out)
    pairs = zip(corpus.whole_train, rows, strict=True)
    return [row for graph, row in pairs if texts.key(graph.sentence) not in corpus.tested]


def to_pretrain(plan: Plan, source: PretrainingText, corpus: Splits) -> tuple[list[Pair], list[Pair]]:
    """The pairs to train on and to check on. Neither has text of the corpus's dev or test set."""
    files = Files(plan.data.encoding or None)
    trees = []
    sentences = []
    for path in (_path(plan, name) for name in source.text):
        if treebanks.is_treebank(path, files):
            trees += treebanks.read_trees(path, files)
        else:
            sentences += treebanks.read_sentences(path, files)
    if not trees:
        raise InputError("Pre-training learns its lemmas from a treebank. Add a CoNLL-U file to text in [pretraining].")
    held_out = pretraining.HeldOut(corpus.held_out)
    pairs = pretraining.pairs(trees, sentences, held_out, max_words=source.max_words, no_variables=plan.no_variables)
    spell = spelling_of(corpus.train)
    train, dev = texts.split_pairs([(lemmas, spell(text)) for lemmas, text in pairs], "The text of [pretraining]")
    return train, dev[:_MOST_PRETRAINING_DEV]


def to_annotate(plan: Plan, strategy: Strategy, corpus: Splits) -> list[str]:
    """A treebank's sentences, less those of the dev and test sets."""
    assert isinstance(strategy.source, Treebank)
    files = Files(plan.data.encoding or None)
    held_out = corpus.tested | texts.keys(graph.sentence for graph in corpus.dev)
    sentences = [
        text
        for name in strategy.source.text
        for text in treebanks.read_sentences(_path(plan, name), files, strategy.source.ids)
        if texts.key(text) not in held_out
    ]
    return sentences[: strategy.axes.limit or None]
