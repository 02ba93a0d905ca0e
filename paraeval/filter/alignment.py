"""Which sentences of a source go with which of its rewrite, merges, splits and a changed order included."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from paraeval.core.arrays import Array
from paraeval.filter.pairs import Pair, Pairs
from paraeval.filter.problems import Problem
from paraeval.models.checkpoints import Checkpoint
from paraeval.models.inference import unit
from paraeval.models.model_cache import Encoder, States
from paraeval.models.runtime import Task
from paraeval.text import markdown
from paraeval.text.canonical import canonical
from paraeval.text.sentences import Span, halves, sentence_spans

_READ_WHOLE = 240
"""A pair of up to this many bytes is one part: a reader loses nothing in it, and sees what its pronouns mean."""
_CANDIDATES = 6
"""A sentence's tokens are matched with those of only this many others, which keeps the time linear."""
_DISTANCE_COST = 0.02
"""In cosine, for each e-fold distance in sentences. It tells repeated sentences apart."""
_SHARED_CLAUSE = 0.07
"""A sentence also goes with a second one that raises its tokens' mean cosine by this much."""
_LARGEST_MERGED = 160
"""Tokens. Shared clauses do not join parts beyond this size."""
_MARKS = " .?!,;:\u3002"


@dataclass(frozen=True)
class Passage:
    """Some sentences of a text."""

    text: str
    spans: Sequence[Span]

    def __str__(self) -> str:
        return " ".join(self.text[start:end] for start, end in self.spans)

    def locate(self, place: int) -> tuple[Span, int]:
        """The sentence that holds a place in `str(self)`, and what to add to such places to get those in the text."""
        offset = 0
        for start, end in self.spans:
            if place < offset + end - start:
                break
            offset += end - start + 1
        else:
            offset -= end - start + 1
        return (start, end), start - offset

    def holds(self, span: Span | None) -> bool:
        """Whether some words of the text overlap this passage."""
        return span is not None and any(start < span[1] and span[0] < end for start, end in self.spans)

    def joined(self, other: Passage) -> Passage:
        return Passage(self.text, sorted({*self.spans, *other.spans}))

    def halves(self) -> tuple[Passage, Passage]:
        spans = self.spans if len(self.spans) > 1 else halves(self.text, self.spans[0])
        middle = len(spans) // 2
        return Passage(self.text, spans[:middle]), Passage(self.text, spans[middle:])


@dataclass(frozen=True)
class Part:
    """Sentences that should say the same. A lost or added sentence joins the part that it is nearest to."""

    source: Passage
    prediction: Passage
    is_heading: bool = False

    @property
    def pair(self) -> Pair:
        return str(self.source), str(self.prediction)

    @property
    def may_be_reply(self) -> bool:
        """Whether a question has become a statement."""
        source, prediction = self.pair
        return source.endswith(("?", "\uff1f")) and prediction.endswith((".", "!", "\u3002"))

    def holds(self, problem: Problem) -> bool:
        if problem.in_prediction:
            return self.prediction.holds(problem.in_prediction)
        return self.source.holds(problem.in_source)

    def joined(self, other: Part) -> Part:
        return Part(self.source.joined(other.source), self.prediction.joined(other.prediction))

    def fitted(self, fits: Callable[[Part], bool]) -> Iterator[Part]:
        """This part, or its halves in order until each fits."""
        if fits(self):
            yield self
            return
        # One sentence that stands for many is held against each half of them.
        sources, predictions = (
            (side, side) if len(side.spans) == 1 < len(other.spans) else side.halves()
            for side, other in ((self.source, self.prediction), (self.prediction, self.source))
        )
        for source, prediction in zip(sources, predictions, strict=True):
            yield from Part(source, prediction).fitted(fits)


@dataclass(frozen=True)
class Outline:
    """A text's sentences, and its headings. A table's first row is a heading, and its other rows are sentences.

    Code is left to the exact checks.
    """

    sentences: tuple[Span, ...]
    headings: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Sentences:
    """A text with a sentence encoder's token states for each of its sentences."""

    text: str
    spans: Sequence[Span]
    states: Sequence[States]


def align(pairs: Pairs, encoder: Checkpoint) -> list[list[Part]]:
    """Each pair's parts, in the order of its source. The encoder runs only where both texts have several sentences."""
    parts = [_as_one_part(pair, pairs.lang) for pair in pairs.raw]
    long = [index for index, found in enumerate(parts) if not found]
    texts = encode_sentences(pairs.at(long), encoder)
    for index in long:
        source, prediction = pairs.raw[index]
        parts[index] = _linked_parts(texts[source], texts[prediction])
    return [
        sorted([*found, *_headings(pair, pairs.lang)], key=lambda part: part.source.spans[0])
        for pair, found in zip(pairs.raw, parts, strict=True)
    ]


@functools.lru_cache(maxsize=1 << 10)
def outline(text: str, lang: str) -> Outline:
    sentences: list[Span] = []
    headings: list[Span] = []
    for block in markdown.blocks(text):
        start, end = block.span
        if block.kind == "heading" or block.is_header:
            headings.append(block.span)
        elif block.kind == "row":
            sentences.append(block.span)
        elif block.kind == "paragraph":
            sentences += _sentences(text, start, end, lang)
    if sentences:
        return Outline(tuple(sentences), tuple(headings))
    return Outline(tuple(headings or _sentences(text, 0, len(text), lang) or [(0, len(text))]))


def _sentences(text: str, start: int, end: int, lang: str) -> list[Span]:
    spans = ((start + first, start + last) for first, last in sentence_spans(text[start:end], lang))
    return [(first, first + len(text[first:last].rstrip())) for first, last in spans]


def encode_sentences(pairs: Pairs, checkpoint: Checkpoint) -> dict[str, Sentences]:
    """By text. The run keeps the states, so that asking again costs little."""
    spans = {text: outline(text, pairs.lang).sentences for pair in pairs.raw for text in pair}
    if not spans:
        return {}
    plain = {text: [_plain(text[start:end]) for start, end in found] for text, found in spans.items()}
    encoder = Encoder(checkpoint, Task("states", checkpoint.depth(), bears_int8=True))
    states = pairs.models.states(encoder, [sentence for found in plain.values() for sentence in found])
    return {text: Sentences(text, spans[text], [states[sentence] for sentence in plain[text]]) for text in spans}


def token_states(sentences: Sequence[States]) -> States:
    """Sentences as one text, between the markers of the first and the last."""
    if len(sentences) == 1:
        return sentences[0]
    first, last = sentences[0], sentences[-1]
    ids = [first.ids[:1], *(states.ids[1:-1] for states in sentences), last.ids[-1:]]
    vectors = [first.vectors[:1], *(states.vectors[1:-1] for states in sentences), last.vectors[-1:]]
    return States(np.concatenate(ids), np.concatenate(vectors), truncated=False)


def _plain(sentence: str) -> str:
    """As the sentence encoder reads it."""
    return canonical(sentence).rstrip(_MARKS) + "."


def _as_one_part(pair: Pair, lang: str) -> list[Part]:
    """Nothing, if the pair has to be aligned."""
    source, prediction = (Passage(text, outline(text, lang).sentences) for text in pair)
    has_one_sentence = min(len(source.spans), len(prediction.spans)) == 1
    is_short = len(f"{source}{prediction}".encode(errors="replace")) <= _READ_WHOLE
    return [Part(source, prediction)] if has_one_sentence or is_short else []


def _headings(pair: Pair, lang: str) -> list[Part]:
    """Where the texts have as many headings, they go together in order. A heading more or less is no fault."""
    source, prediction = pair
    before, after = outline(source, lang).headings, outline(prediction, lang).headings
    if len(before) != len(after):
        return []
    return [
        Part(Passage(source, [old]), Passage(prediction, [new]), is_heading=True)
        for old, new in zip(before, after, strict=True)
    ]


def _linked_parts(source: Sentences, prediction: Sentences) -> list[Part]:
    """Each sentence is linked to those that hold its words, and sentences that are linked make one part."""
    tokens = [unit(states.vectors[1:-1]) for states in (*source.states, *prediction.states)]
    count = len(source.spans)
    sides = range(count), range(count, len(tokens))
    links = [*_links(tokens, *sides), *_links(tokens, *reversed(sides))]
    group_of = [{index} for index in range(len(tokens))]
    for gain, sentence, other in sorted(links, reverse=True):
        smaller, larger = sorted((group_of[sentence], group_of[other]), key=len)
        is_nearest = gain == np.inf
        if is_nearest or sum(len(tokens[index]) for index in smaller | larger) <= _LARGEST_MERGED:
            for index in smaller - larger:
                larger.add(index)
                group_of[index] = larger
    groups = {id(group): group for group in group_of}
    return [
        Part(
            Passage(source.text, [source.spans[index] for index in members if index < count]),
            Passage(prediction.text, [prediction.spans[index - count] for index in members if index >= count]),
        )
        for members in map(sorted, groups.values())
    ]


def _links(tokens: Sequence[Array], sentences: range, others: range) -> Iterator[tuple[float, int, int]]:
    """What a sentence gains from another, and the two. The gain from its nearest is infinite."""
    centres = unit(np.array([tokens[other].mean(axis=0) for other in others]))
    places = np.arange(len(others))
    for position, sentence in enumerate(sentences):
        expected = (position + 0.5) * len(others) / len(sentences) - 0.5
        costs = _DISTANCE_COST * np.log1p(np.abs(places - expected))
        closeness = centres @ unit(tokens[sentence].mean(axis=0)) - costs
        candidates = np.argsort(-closeness, kind="stable")[:_CANDIDATES]
        best = np.array([(tokens[sentence] @ tokens[others[index]].T).max(axis=1) for index in candidates])
        nearest = (best.mean(axis=1) - costs[candidates]).argmax()
        yield np.inf, sentence, others[candidates[nearest]]
        gains = (best - best[nearest]).clip(0).mean(axis=1)
        if gains.max() > _SHARED_CLAUSE:
            yield float(gains.max()), sentence, others[candidates[gains.argmax()]]
