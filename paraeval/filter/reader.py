"""The reader: an entailment model with a trained adapter, which judges each aligned part as it was written."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Indel

from paraeval.core.arrays import Array
from paraeval.filter.alignment import Part, align
from paraeval.filter.pairs import Pair, Pairs
from paraeval.filter.problems import Kind, Problem
from paraeval.models import checkpoints
from paraeval.models.checkpoints import Checkpoint, resolve
from paraeval.models.runtime import Task
from paraeval.models.tokenizer import ModelTokenizer
from paraeval.text import normalize

SHIPPED = Path(__file__).parent / "models"

# The reader's outputs for a part. Shipped weights depend on their order.
FAITHFUL = 0
"""The log odds that a rewrite has no major fault."""
MEANING = 1
"""Follows graded ratings of meaning."""
EQUIVALENT = 2
"""The log odds that it has no minor fault either."""
FIRST_FAULT = 3
FAULTS = (
    Kind.LOST,
    Kind.ADDED,
    Kind.NUMBER,
    Kind.UNIT,
    Kind.DATE_TIME,
    Kind.VERBATIM,
    Kind.NAME,
    Kind.ROLES,
    Kind.NEGATION,
    Kind.MODAL,
    Kind.QUANTIFIER,
    Kind.WORD,
    Kind.ANSWER,
    Kind.GARBLED,
    Kind.UNRELATED,
    Kind.CUT_OFF,
    Kind.LANGUAGE,
    Kind.WRAPPER,
    Kind.LIST,
    Kind.REFUSAL,
)
"""The remaining outputs: if the rewrite has a fault, which one."""
OUTPUTS = FIRST_FAULT + len(FAULTS)

_LONGEST_PART = 320
"""In tokens. The adapters learned from shorter pairs, and the models' own limit is 512."""
_SURELY_FITS = 300
"""In characters."""
_UNDECIDED = (-3.0, 3.0)
"""A screener's log odds between these leave a part to the larger reader. On dev, that keeps 98% of its decisions."""
_DOUBTFUL = (-4.0, 0.5)
"""A part with log odds between these is read again beside its neighbour."""
_UNCHANGED = 6.0
"""The log odds of a part that is the same in both texts, which needs no model."""
_HEADING_ALLOWANCE = 4.0
"""Added to a heading's log odds. A heading names a subject and states nothing, so only a plain clash should fail."""


@dataclass(frozen=True)
class Tags:
    """The tokens of one side of a part: their `spans` in the passage, and the log odds that each is at fault."""

    spans: Array
    odds: Array


_NO_TAGS = Tags(np.zeros((0, 2), int), np.zeros(0))
_Judgement = tuple[Array, Tags, Tags]
"""A part's outputs, and the tags of its two sides."""


@dataclass(frozen=True)
class Reading:
    """What the reader made of one part."""

    part: Part
    outputs: Array
    source_tags: Tags = _NO_TAGS
    prediction_tags: Tags = _NO_TAGS

    @property
    def size(self) -> int:
        return sum(map(len, self.part.pair))

    @property
    def faithful(self) -> float:
        return float(self.outputs[FAITHFUL]) + self.part.is_heading * _HEADING_ALLOWANCE

    @property
    def equivalent(self) -> float:
        return float(self.outputs[EQUIVALENT]) + self.part.is_heading * _HEADING_ALLOWANCE

    @property
    def meaning(self) -> float:
        """From 0 to 1."""
        odds = self.outputs[MEANING] + self.part.is_heading * _HEADING_ALLOWANCE
        return float(1 / (1 + np.exp(-odds)))

    @property
    def faults(self) -> dict[Kind, float]:
        """How likely each fault is, if there is one."""
        odds = self.outputs[FIRST_FAULT:]
        return dict(zip(FAULTS, np.exp(odds - np.logaddexp.reduce(odds)).tolist(), strict=True))


@dataclass(frozen=True)
class Reader:
    """A pinned `model` with its adapter. `aligner` is the sentence encoder that finds the parts.

    `trained_on` names the public rated sets that the adapter learned from. A `screener` is a smaller reader with the
    same tokenizer, which reads every part first and leaves this one only those that it cannot decide.
    """

    name: str
    model: str
    aligner: str
    trained_on: tuple[str, ...]
    screener: Reader | None = None

    @property
    def adapter(self) -> Path:
        return SHIPPED / f"{self.model.partition('/')[2]}.safetensors"

    @property
    def checkpoint(self) -> Checkpoint:
        return dataclasses.replace(resolve(self.model), adapter=self.adapter)

    @property
    def checkpoints(self) -> list[Checkpoint]:
        return [self.checkpoint, *(self.screener.checkpoints if self.screener else [resolve(self.aligner)])]

    def read(self, pairs: Pairs) -> list[list[Reading]]:
        """For each pair, its parts in the order of its source."""
        return pairs.once(self, self._read)

    def _read(self, pairs: Pairs) -> list[list[Reading]]:
        first = self.screener or self
        tokenizer = pairs.models.tokenizer(first.checkpoint)
        fits = functools.partial(_fits, tokenizer)
        aligned = align(pairs, resolve(self.aligner))
        parts = [[piece for part in found for piece in part.fitted(fits)] for found in aligned]
        alone = first._judge([part for found in parts for part in found], pairs, tokenizer)
        readings = [[Reading(part, *alone[part.pair]) for part in found] for found in parts]

        if self.screener:
            checked = zip(readings, pairs.checked, strict=True)
            undecided = [(found, index) for found, problems in checked for index in _undecided(found, problems)]
            again = self._judge([found[index].part for found, index in undecided], pairs, tokenizer)
            for found, index in undecided:
                found[index] = Reading(found[index].part, *again[found[index].part.pair])

        # A part may lean on the sentence before it, for a pronoun, a name or a clause that moved.
        second_looks = [
            (found, index, wider) for found in readings for index, wider in _doubtful_in_context(found) if fits(wider)
        ]
        in_context = self._judge([wider for _, _, wider in second_looks], pairs, tokenizer)
        for found, index, wider in second_looks:
            outputs = found[index].outputs.copy()
            outputs[:FIRST_FAULT] = (outputs + in_context[wider.pair][0])[:FIRST_FAULT] / 2
            found[index] = dataclasses.replace(found[index], outputs=outputs)
        return readings

    def _judge(self, parts: Sequence[Part], pairs: Pairs, tokenizer: ModelTokenizer) -> dict[Pair, _Judgement]:
        """By the texts of each part. The model reads each distinct one once, and none that is unchanged."""
        unchanged = (np.where(np.arange(OUTPUTS) < FIRST_FAULT, _UNCHANGED, 0), _NO_TAGS, _NO_TAGS)
        results = {part.pair: unchanged for part in parts}
        changed = [(source, prediction) for source, prediction in results if source != prediction]
        return results | dict(zip(changed, self._run(changed, pairs, tokenizer), strict=True))

    def _run(self, written: Sequence[Pair], pairs: Pairs, tokenizer: ModelTokenizer) -> list[_Judgement]:
        from paraeval.filter.checks import with_source_values  # Its libraries are slow to load.

        restated = [(source, with_source_values(source, prediction, pairs.lang)) for source, prediction in written]
        shown = [(_as_shown(source), _as_shown(prediction)) for source, prediction in restated]
        encoded = tokenizer(shown)
        rows = pairs.models.run(self.checkpoint, Task("tags", bears_int8=True), encoded)
        results = []
        for index, spans in enumerate(map(np.array, tokenizer.spans(shown))):
            outputs, odds = np.split(rows[index], [OUTPUTS])
            is_text = spans[:, 1] > spans[:, 0]
            sides = [is_text & (np.array(encoded[index].types) == side) for side in (0, 1)]
            source_tags, prediction_tags = (
                Tags(_spans_in(text, as_shown, spans[tokens]), odds[tokens])
                for text, as_shown, tokens in zip(written[index], shown[index], sides, strict=True)
            )
            results.append((outputs, source_tags, prediction_tags))
        return results


def _fits(tokenizer: ModelTokenizer, part: Part) -> bool:
    return sum(map(len, part.pair)) < _SURELY_FITS or not tokenizer([part.pair], limit=_LONGEST_PART)[0].truncated


def _undecided(readings: Sequence[Reading], checked: Sequence[Problem]) -> Iterator[int]:
    """The place of each part that neither the screener nor an exact check is sure of.

    The screener fails no part of a longer text, where its false alarms would add up. Nor does it fail a reply to a
    question, which it would call unrelated.
    """
    sure = [problem for problem in checked if problem.sure]
    is_whole = len(readings) == 1
    low, high = _UNDECIDED
    for index, reading in enumerate(readings):
        is_broken = any(is_whole or reading.part.holds(problem) for problem in sure)
        fails = is_whole and reading.faithful <= low and not reading.part.may_be_reply
        if not (is_broken or fails or reading.faithful >= high):
            yield index


def _doubtful_in_context(readings: Sequence[Reading]) -> Iterator[tuple[int, Part]]:
    """The place of each doubtful part, and that part joined with the one before it, or for the first with the next."""
    prose = [index for index, reading in enumerate(readings) if not reading.part.is_heading]
    if len(prose) < 2:
        return
    low, high = _DOUBTFUL
    for index, neighbour in zip(prose, [prose[1], *prose[:-1]], strict=True):
        if low < readings[index].faithful < high:
            yield index, readings[index].part.joined(readings[neighbour].part)


def _as_shown(text: str) -> str:
    """As it was written, but for what a file's format does to it: tokenisation, wrapping quotes and all capitals."""
    plain = normalize.detokenize(normalize.unquote(normalize.merge_subwords(text)))
    return plain.lower() if plain.isupper() and plain.count(" ") > 2 else plain


def _spans_in(written: str, shown: str, spans: Array) -> Array:
    """Spans in the text that the model was shown, moved to the text as it was written."""
    if written == shown:
        return spans
    edits = Indel.opcodes(shown, written)
    before = [0, *(edit.src_end for edit in edits)]
    after = [0, *(edit.dest_end for edit in edits)]
    return np.asarray(np.interp(spans, before, after).round(), int)


_ENGLISH_SETS = ("paws", "stsb", "sgdd", "llm-simplification", "demetr")
_OTHER_SETS = ("stsb", "assin2", "stsb-pt", "sgdd", "pawsx-de", "pawsx-es", "pawsx-fr", "pawsx-zh")
READERS = {
    reader.name: reader
    for reader in (
        Reader("en", checkpoints.NLI_BASE, checkpoints.MINILM, _ENGLISH_SETS),
        Reader("en-fast", checkpoints.NLI_XSMALL, checkpoints.MINILM, _ENGLISH_SETS),
        Reader("multi", checkpoints.NLI_MULTILINGUAL, checkpoints.MINILM_MULTILINGUAL, _OTHER_SETS),
    )
}
CASCADE = dataclasses.replace(READERS["en"], screener=READERS["en-fast"])
"""For the question whether a part is faithful, and no other. Finer ratings need the large reader on every part."""


def reader_for(lang: str, *, fast: bool) -> Reader:
    """No small multilingual entailment model is pinned, and with fewer layers ours reads no better than chance."""
    if lang != "en":
        return READERS["multi"]
    return READERS["en-fast" if fast else "en"]
