"""`--unwrap` for a whole corpus, and the warning for one that needs it."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

from paraeval.core.corpus import Corpus, Item
from paraeval.core.errors import InputError, warn
from paraeval.core.spools import spooled, taken
from paraeval.text.normalize import normalize
from paraeval.text.unwrap import is_wrapped, unwrap

_ITEMS_LOOKED_AT = 1000


def unwrap_or_warn(corpus: Corpus, steps: Sequence[str], *, asked: bool) -> Corpus:
    """`steps` are those of `--normalize`: quotes that they take off need no warning."""
    if asked:
        return unwrapped(corpus)
    stride = max(1, corpus.size // _ITEMS_LOOKED_AT)
    for number in range(0, len(corpus.items), stride):
        item = corpus.items[number]
        original = normalize(_original(item), steps)
        wrapped = [is_wrapped(normalize(text, steps), original) for text in item.predictions]
        if any(wrapped):
            before = sum(len(earlier.predictions) for earlier in itertools.islice(corpus.items, number))
            place = corpus.locate_prediction(before + wrapped.index(True), number)
            warn(
                f"Some predictions, such as at {place}, look wrapped in a chat model's "
                "remarks, quotes or lists. They are scored as given; --unwrap takes those off."
            )
            break
    return corpus


def unwrapped(corpus: Corpus) -> Corpus:
    """Each reply gives way to the rewrites in it, which share its row. One with none becomes an empty prediction."""
    if corpus.items[0].parses:
        raise InputError("--unwrap would change the texts that --trees has parsed. Unwrap them before parsing.")
    rewrites = spooled([unwrap(reply, _original(item)) or [""] for reply in item.predictions] for item in corpus.items)
    items = spooled(
        item._replace(predictions=tuple(itertools.chain.from_iterable(of_item)))
        for item, of_item in zip(corpus.items, rewrites, strict=True)
    )
    by_reply = itertools.chain.from_iterable(rewrites)
    replies = spooled(reply for reply, texts in enumerate(by_reply) for _ in texts)
    changed = replace(
        corpus,
        items=items,
        columns=corpus.columns and taken(corpus.columns, replies),
        origins=corpus.origins and taken(corpus.origins, replies),
        index=None if corpus.index is None else corpus.index.take(replies),
        groups=corpus.groups and taken(corpus.groups, replies),
    )
    changed.check_limits()
    return changed


def _original(item: Item) -> str:
    """The text that shows whether a list or a "Sure" belongs to the rewrite."""
    return item.source or next(iter(item.references), "")
