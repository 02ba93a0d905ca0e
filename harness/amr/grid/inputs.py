"""The files and models that a plan names, and the outline of them that a dry run prints."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from harness.amr import pretraining, treebanks
from harness.amr.augment import keeping_concepts, read_paraphrases, spelling_of, text_keys, without_test_text
from harness.amr.corpus import AmrGraph, GraphReader
from harness.amr.grid.config import Arm, GridPlan, ParaphraseFile, PretrainingText, Strategy, Treebank
from harness.paraphrasing import strategies
from harness.paraphrasing.config import VIA_PARAPHRASE, ParaphraseConfig
from harness.training.leakage import Pair, split_key, split_keys, split_pairs
from paraeval.core import datasets
from paraeval.core.datasets import PINNED
from paraeval.core.errors import InputError, counted
from paraeval.output import text_table
from paraeval.output.escaping import plain
from paraeval.output.text_table import Cell, NumberCell, TextTable
from paraeval.readers.files import Files

_MOST_PRETRAINING_DEV = 200


@dataclass(frozen=True)
class Splits:
    """`train` and `dev` have none of the test set's text, whose keys are `tested`.

    `whole_train` is the training file as it is, and `held_out` the dev and the test file.
    """

    train: list[AmrGraph]
    dev: list[AmrGraph]
    test: list[AmrGraph]
    tested: frozenset[str]
    whole_train: list[AmrGraph]
    held_out: list[AmrGraph]


def _path(plan: GridPlan, name: str) -> str:
    pinned = name.startswith(PINNED)
    return str(datasets.fetch(name.removeprefix(PINNED)) if pinned else plan.home / Path(name).expanduser())


def model_name(plan: GridPlan, name: str) -> str:
    """A folder beside the grid file, or else a hub name."""
    folder = plan.home / Path(name).expanduser()
    return str(folder.resolve()) if name and (name.startswith(".") or folder.exists()) else name


def located(plan: GridPlan, config: ParaphraseConfig) -> ParaphraseConfig:
    """The config with its prompt and its model folders found from the grid file. A server's names stay as they are."""
    if config.prompt:
        config = replace(config, prompt=_path(plan, config.prompt))
    if config.endpoint:
        return config
    return replace(
        config,
        model=model_name(plan, config.model),
        to_pivot=model_name(plan, config.to_pivot),
        from_pivot=model_name(plan, config.from_pivot),
    )


def filter_options(plan: GridPlan) -> dict[str, str]:
    return {"filter.model": _path(plan, plan.filter.model)} if plan.filter.model else {}


def all_at_hand(plan: GridPlan) -> bool:
    """Whether the plan's data can be read without a download."""
    sources = [strategy.source for strategy in plan.strategies.values() if isinstance(strategy.source, Treebank)]
    names = [plan.data.train, plan.data.dev, plan.data.test, *(name for source in sources for name in source.text)]
    names += plan.pretraining.source.text if plan.pretraining else []
    names += [each.source.path for each in plan.strategies.values() if isinstance(each.source, ParaphraseFile)]
    return all(datasets.at_hand(name.removeprefix(PINNED)) for name in names if name.startswith(PINNED))


def splits(plan: GridPlan) -> Splits:
    data = plan.data
    read = GraphReader(data.encoding or None, data.field, data.skip_broken)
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


def supplied(plan: GridPlan, source: ParaphraseFile, corpus: Splits) -> list[list[str]]:
    """The file's paraphrases of each training graph."""
    rows = read_paraphrases(_path(plan, source.path), plan.data.encoding or None, corpus.whole_train, corpus.held_out)
    pairs = zip(corpus.whole_train, rows, strict=True)
    return [row for graph, row in pairs if split_key(graph.sentence) not in corpus.tested]


def supplied_references(plan: GridPlan, path: str, corpus: Splits) -> list[list[str]]:
    """The file's paraphrases of each test graph."""
    return read_paraphrases(_path(plan, path), plan.data.encoding or None, corpus.test, split_names={"test"})


def to_pretrain(plan: GridPlan, source: PretrainingText, corpus: Splits) -> tuple[list[Pair], list[Pair]]:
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
    held_out = pretraining.HeldOutPhrases(corpus.held_out)
    pairs = pretraining.pairs(trees, sentences, held_out, max_words=source.max_words, no_variables=plan.no_variables)
    spell = spelling_of(corpus.train)
    train, dev = split_pairs([(lemmas, spell(text)) for lemmas, text in pairs], "The text of [pretraining]")
    return train, dev[:_MOST_PRETRAINING_DEV]


def to_annotate(plan: GridPlan, strategy: Strategy, corpus: Splits) -> list[str]:
    """A treebank's sentences, less those of the dev and test sets."""
    assert isinstance(strategy.source, Treebank)
    files = Files(plan.data.encoding or None)
    held_out = corpus.tested | split_keys(graph.sentence for graph in corpus.dev)
    sentences = [
        text
        for name in strategy.source.text
        for text in treebanks.read_sentences(_path(plan, name), files, strategy.source.ids)
        if split_key(text) not in held_out
    ]
    return sentences[: strategy.axes.limit or None]


def size(plan: GridPlan) -> str:
    arms = len(plan.arms)
    seeds = len(plan.seeds)
    return f"{counted(arms, 'arm')} × {counted(seeds, 'seed')} = {counted(arms * seeds, 'run')}."


def describe(plan: GridPlan) -> str:
    corpus = splits(plan) if all_at_hand(plan) else None
    updates = _updates(plan, corpus) if corpus else {}
    rows: list[list[Cell]] = []
    for name, group in itertools.groupby(plan.arms, lambda arm: arm.strategy):
        arms = list(group)
        rows.append(
            [
                name,
                _span(arm.criterion for arm in arms),
                _span(arm.count for arm in arms),
                _span(arm.setting for arm in arms),
                NumberCell(str(len(arms) * len(plan.seeds))),
                NumberCell(f"{sum(updates[arm] for arm in arms):,}" if corpus else "-"),
            ]
        )
    amount = "Updates are not counted, since the data is still to be downloaded."
    if corpus:
        graphs = f"{len(corpus.train)}, {len(corpus.dev)} and {len(corpus.test)}"
        amount = f"At most {sum(updates.values()):,} updates. Training, dev and test have {graphs} graphs."
    if corpus and plan.pretraining:
        pairs = len(to_pretrain(plan, plan.pretraining.source, corpus)[0])
        first = plan.pretraining.config.planned_updates(pairs)
        amount += f" One pre-training comes first, with at most {first:,} updates on {pairs:,} pairs."
    header = ["Strategy", "Criteria", "Counts", "Settings", "Runs", "Updates"]
    return text_table.render(TextTable(header, rows, [size(plan), amount, *map(plain, _models(plan))]), "table")


def _span(values: Iterable[object]) -> str:
    return " ".join(dict.fromkeys(str(value or "-") for value in values))


def _updates(plan: GridPlan, corpus: Splits) -> dict[Arm, int]:
    """Over all seeds, if no run stops early."""
    own = sum(len(graph.references) for graph in corpus.train)
    added = dict.fromkeys(plan.arms, 0)
    for strategy in plan.strategies.values():
        added |= _most_added(plan, strategy, corpus)
    return {arm: len(plan.seeds) * plan.training.planned_updates(own + count) for arm, count in added.items()}


def _most_added(plan: GridPlan, strategy: Strategy, corpus: Splits) -> dict[Arm, int]:
    if isinstance(strategy.source, Treebank):
        return dict.fromkeys(strategy.arms(), len(to_annotate(plan, strategy, corpus)))
    if isinstance(strategy.source, ParaphraseFile):
        rows = supplied(plan, strategy.source, corpus)
        if strategy.axes.keep_concepts:
            rows = keeping_concepts(corpus.train, rows, plan.lang)
        return {arm: sum(len(row[: arm.count or None]) for row in rows) for arm in strategy.arms()}
    limit = strategy.axes.limit if strategy.source else 0
    return {arm: arm.count * len(corpus.train[: limit or None]) for arm in strategy.arms()}


def _models(plan: GridPlan) -> list[str]:
    lines = [f"Generator: {plan.training.model}"]
    for name, strategy in plan.strategies.items():
        if isinstance(strategy.source, ParaphraseConfig):
            lines.append(f"{name}: {_chain(strategy.source, plan.lang)}")
        elif isinstance(strategy.source, ParaphraseFile):
            lines.append(f"{name}: the paraphrases in {strategy.source.path}")
        elif strategy.source:
            lines.append(f"{name}: one parser, from {plan.parser.model}")
    return lines


def _chain(config: ParaphraseConfig, lang: str) -> str:
    names_translators = config.endpoint or (config.to_pivot and config.from_pivot)
    if config.strategy == VIA_PARAPHRASE and config.model and not names_translators:
        return f"{config.model}, which also translates if it is a chat model; otherwise OPUS-MT does"
    return ", then ".join(step.model for step in strategies.stages(config, lang, chat=bool(config.model)))
