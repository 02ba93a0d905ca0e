"""`--unwrap` for a whole corpus, and the warning for one that needs it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, warn
from paraeval.core.items import Item
from paraeval.text.normalize import normalize
from paraeval.text.unwrap import added_signs, is_wrapped, unwrap

_PREDICTIONS_LOOKED_AT = 500
_PREDICTIONS_PARSED = 10  # Parsing one takes as long as scoring a hundred.


class _Suspect(NamedTuple):
    item: int
    position: int
    text: str
    original: str
    signs: int


def unwrap_or_warn(corpus: Corpus, steps: Sequence[str], *, asked: bool) -> Corpus:
    """`steps` are those of `--normalize`: quotes that they take off need no warning."""
    if asked:
        return unwrapped(corpus)
    likeliest = sorted(_suspects(corpus), key=lambda suspect: -suspect.signs)[:_PREDICTIONS_PARSED]
    for suspect in sorted(likeliest):
        if is_wrapped(normalize(suspect.text, steps), normalize(suspect.original, steps)):
            before = int(corpus.sizes[: suspect.item].sum())
            place = corpus.locate_prediction(before + suspect.position, suspect.item)
            warn(
                f"Some predictions, such as at {place}, look wrapped in a chat model's "
                "remarks, quotes or lists. They are scored as given; --unwrap takes those off."
            )
            break
    return corpus


def _suspects(corpus: Corpus) -> Iterator[_Suspect]:
    stride = max(1, corpus.size * len(corpus.census.sample) // (len(corpus.items) * _PREDICTIONS_LOOKED_AT))
    for number, item in itertools.islice(corpus.census.sample.items(), 0, None, stride):
        original = _original(item)
        for position, text in enumerate(item.predictions):
            if signs := added_signs(text, original):
                yield _Suspect(number, position, text, original, signs)


def unwrapped(corpus: Corpus) -> Corpus:
    """Each reply gives way to the rewrites in it, which share its row. One with none becomes an empty prediction."""
    if corpus.items[0].parses:
        raise InputError("--unwrap would change the texts that --trees has parsed. Unwrap them before parsing.")
    changed = corpus.changed(_unwrapped_batch)
    changed.check_limits()
    return changed


def _unwrapped_batch(batch: Corpus) -> Corpus:
    rewrites = [[unwrap(reply, _original(item)) or [""] for reply in item.predictions] for item in batch.items]
    items = [
        item._replace(predictions=tuple(itertools.chain.from_iterable(of_item)))
        for item, of_item in zip(batch.items, rewrites, strict=True)
    ]
    by_reply = itertools.chain.from_iterable(rewrites)
    return batch.taking(items, [reply for reply, texts in enumerate(by_reply) for _ in texts])


def _original(item: Item) -> str:
    """The text that shows whether a list or a "Sure" belongs to the rewrite."""
    return item.source or next(iter(item.references), "")
