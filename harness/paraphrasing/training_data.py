"""What a paraphraser is trained on: pairs from a table or from two files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from harness.paraphrasing.config import PREFIX, TASK
from harness.training import model
from harness.training.config import TrainingConfig
from harness.training.finetune import FineTuneSpec
from harness.training.leakage import Pair, split_pairs
from paraeval.core.errors import InputError, counted, warn
from paraeval.readers import inputs
from paraeval.readers.text import shown
from paraeval.text.languages import parse_language


def read_pairs(paths: Sequence[str], encoding: str | None, columns: Mapping[str, str]) -> list[Pair]:
    """From two line-aligned files, or from one table with sources and their references or paraphrases."""
    if len(paths) > 2:
        raise InputError("Give the pairs as one table with source and target columns, or as two line-aligned files.")
    pairs = _from_table(paths[0], encoding, columns) if len(paths) == 1 else _from_lines(paths, encoding, columns)
    if blank := sum(not all(pair) for pair in pairs):
        warn(f"Left out {counted(blank, 'pair')} with a blank side.")
    return [pair for pair in pairs if all(pair)]


def _from_lines(paths: Sequence[str], encoding: str | None, columns: Mapping[str, str]) -> list[Pair]:
    sources, targets = (inputs.read_texts(path, columns=columns, encoding=encoding) for path in paths)
    if len(sources) != len(targets):
        raise InputError(
            f"{shown(paths[0])} has {counted(len(sources), 'line')} but {shown(paths[1])} has {len(targets)}. "
            "Give each line its paraphrase on the same line of the other file."
        )
    return list(zip(sources, targets, strict=True))


def _from_table(path: str, encoding: str | None, columns: Mapping[str, str]) -> list[Pair]:
    table = inputs.read_table(path, columns=columns, encoding=encoding, bare="source")
    reference_columns = "prediction" not in columns and table.find("reference", required="reference" in columns)
    targets = table.texts(reference_columns or table.find("prediction", required=True))
    return [(source, target) for source, row in zip(table.single("source"), targets, strict=True) for target in row]


def paraphraser_spec(
    pairs: Sequence[Pair], name: str, config: TrainingConfig, lang: str, seed: int, *, both_ways: bool
) -> FineTuneSpec:
    """`name` is that of the pairs' file, for an error."""
    card = model.ModelCard(TASK, parse_language(lang), PREFIX)
    config = config.for_language(card.lang)
    train, dev = split_pairs(pairs, name)
    if both_ways:
        train = list(dict.fromkeys(train + [(target, source) for source, target in train]))
    return FineTuneSpec(card, model.find(config.model), config, train, dev, seed)
