"""Keeping the texts of dev and test sets out of training."""

from __future__ import annotations

import itertools
import math
import random
import zlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import regex

from paraeval.core.errors import InputError
from paraeval.text.canonical import canonical, letters

Pair = tuple[str, str]
"""An input, without its prefix, and its target."""

_DEV_ONE_IN = 20
_MOST_DEV = 500

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")

# A paraphrase nearly repeats a text if it has this share of its words' weight, and its source had no more than that.
_MOST_OF_IT = 0.85
_LITTLE_OF_IT = 0.5
_FEWEST_WORDS = 4
_ROWS_AT_ONCE = 500


def split_key(text: str) -> str:
    """The same for two texts that differ only in case, spacing or punctuation.

    Frozen data splits hang on it, so it never changes. It errs towards calling texts equal, which suits keeping a
    test text out of training.
    """
    return letters(canonical(text)) or text


def split_keys(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(map(split_key, texts))


def split_pairs(pairs: Sequence[Pair], name: str) -> tuple[list[Pair], list[Pair]]:
    """Training and dev pairs with no text in common. Dev takes a twentieth, and 500 at most."""
    ordered = sorted(dict.fromkeys(pairs), key=lambda pair: zlib.crc32(split_key(pair[0]).encode()))
    dev = ordered[: min(_MOST_DEV, math.ceil(len(ordered) / _DEV_ONE_IN))]
    held_out = split_keys(itertools.chain(*dev))
    train = [pair for pair in ordered if not held_out & split_keys(pair)]
    if not train:
        raise InputError(f"{name} has too few distinct pairs to train on some and check on others. Give more.")
    random.Random(0).shuffle(train)
    return train, dev


def words(text: str) -> list[str]:
    return list(_WORD.findall(text.casefold()))


def near_duplicates(pairs: Sequence[tuple[str, str]], others: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Each pair whose paraphrase has the words of another text, in any order and among any others, and that text."""
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

    long = [index for index, text in enumerate(others) if len(set(words(text))) >= _FEWEST_WORDS]
    if not long:
        return
    weighing = TfidfVectorizer(analyzer=words, binary=True, norm="l1")
    weights = weighing.fit_transform([others[index] for index in long]).T.tocsr()
    present = CountVectorizer(analyzer=words, binary=True, vocabulary=weighing.vocabulary_)
    for start in range(0, len(pairs), _ROWS_AT_ONCE):
        sources, paraphrases = map(present.transform, zip(*pairs[start : start + _ROWS_AT_ONCE], strict=True))
        shares = (paraphrases @ weights).tocoo()
        close = shares.data >= _MOST_OF_IT
        rows = shares.row[close]
        columns = shares.col[close]
        before = np.asarray(sources[rows].multiply(weights[:, columns].T).sum(axis=1)).ravel()
        new = before <= _LITTLE_OF_IT
        found = {start + int(row): long[column] for row, column in zip(rows[new], columns[new], strict=True)}
        yield from found.items()
