"""Every way of splitting and matching texts gives what the oracles do."""

import collections
import random
import sys

import numpy as np
import pytest
import sacrebleu
from rapidfuzz.distance import LCSseq
from rouge_score.tokenize import tokenize as rouge_tokens

import paraeval
from paraeval.metrics import batch
from paraeval.models.model_cache import ModelCache
from paraeval.text import ngrams
from paraeval.text.ngrams import Tokens
from paraeval.text.tokenizers import Tokenizer

PIECES = [
    *"abAB19.,-'\"()?_&<>²é\u0301İΣσß我のกิ😀\0\u200b",
    *"     \t\x1c\x85\xa0\u2003\u3000",
    *("&amp;", "&quot;", "<skipped>", "running", "dogs"),
]


@pytest.fixture(params=["python", "numpy", "kernels"])
def _way(request, monkeypatch):
    few = sys.maxsize if request.param == "python" else 0
    monkeypatch.setattr(ngrams, "_FEW_TOKENS", few)
    monkeypatch.setattr(batch, "_FEW_CHARACTERS", few)
    monkeypatch.setattr(ngrams, "_uses_kernels", request.param == "kernels")


def odd_texts(pieces, count=300):
    chance = random.Random(0)
    return ["".join(chance.choices(pieces, k=chance.randrange(14))) for _ in range(count)]


def in_bulk(tokenizer, texts):
    workspace = batch.Workspace(ModelCache())
    numbers = workspace.number(texts)
    return workspace.tokens(tokenizer).words(numbers)


@pytest.mark.usefixtures("_way")
@pytest.mark.parametrize("breaks", [[], ["\n"], ["-\n", ">\n", "\n"]], ids=["one line", "lines", "hyphenated"])
@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("name", ["13a", "char", "none", "intl", "zh"])
def test_tokens_are_sacrebleus(name, lowercase, breaks):
    texts = odd_texts(PIECES + breaks * 3)
    if len(breaks) == 1:
        texts = [text for text in texts if "-\n" not in text and ">\n" not in text]
    oracle = sacrebleu.BLEU(tokenize=name).tokenizer
    expected = [oracle(text.lower() if lowercase else text).split() for text in texts]
    assert in_bulk(Tokenizer(name, lowercase), texts) == expected


@pytest.mark.usefixtures("_way")
def test_tokens_are_chrfs_and_rouge_scores():
    texts = odd_texts(PIECES)
    assert in_bulk(Tokenizer("chrf"), texts) == list(map(sacrebleu.CHRF(word_order=2)._remove_punctuation, texts))
    texts = odd_texts(list(filter(str.isascii, PIECES)))
    assert in_bulk(Tokenizer("alnum", lowercase=True), texts) == [rouge_tokens(text, None) for text in texts]


@pytest.mark.usefixtures("_way")
@pytest.mark.parametrize("stem", ["none", "porter"])
@pytest.mark.parametrize("name", ["alnum", "alnum-char", "alnum-unspaced"])
def test_words_of_any_script_are_those_of_the_whole_text(name, stem):
    tokenizer = Tokenizer(name, lowercase=True, stem=stem)
    texts = odd_texts(PIECES)
    assert in_bulk(tokenizer, texts) == [list(tokenizer.split(text)) for text in texts]


@pytest.mark.usefixtures("_way")
def test_splitting_knows_all_white_space_and_keeps_all_words_apart():
    spaces = "x".join(filter(str.isspace, map(chr, range(sys.maxunicode + 1))))
    # These two have the same value as digits in any odd base, modulo 2 ** 64.
    one, other = ("".join(letters[index.bit_count() % 2] for index in range(2048)) for letters in ("ab", "ba"))
    texts = [spaces, "", f"{one} {other} {one}", " ".join(map(str, range(20_000))), "7 19999"]
    tokens = Tokens.split(texts)
    assert tokens.words(np.arange(len(texts))) == [text.split() for text in texts]
    assert len(tokens.vocabulary) == 20_003


def counted(text, order):
    return collections.Counter(tuple(text[start : start + order]) for start in range(len(text) - order + 1))


@pytest.mark.usefixtures("_way")
def test_matches_are_clipped_to_the_highest_count_of_another_member():
    chance = random.Random(0)
    groups = [
        [chance.choices("abcd"[: chance.randint(1, 4)], k=chance.randrange(12)) for _ in range(chance.randint(1, 5))]
        for _ in range(150)
    ]
    expected = []
    for group in groups:
        for seat, text in enumerate(group):
            others = group[:seat] + group[seat + 1 :]
            expected.append([])
            for order in range(1, 7):
                highest = collections.Counter()
                for other in others:
                    highest |= counted(other, order)
                expected[-1].append((counted(text, order) & highest).total())
    tokens = Tokens.of(text for group in groups for text in group)
    sizes = np.array(list(map(len, groups)))
    assert ngrams.matches(tokens, np.arange(sizes.sum()), sizes, 6).tolist() == expected


@pytest.mark.usefixtures("_way")
def test_common_subsequences_cross_blocks_of_64():
    chance = random.Random(0)
    texts = [chance.choices("abcde", k=chance.choice([0, 1, 9, 63, 64, 65, 128, 200])) for _ in range(400)]
    numbers = np.arange(0, len(texts), 2)
    found = ngrams.common_subsequences(Tokens.of(texts), numbers, numbers + 1)
    assert found.tolist() == list(map(LCSseq.similarity, texts[::2], texts[1::2]))


@pytest.mark.usefixtures("_way")
def test_texts_without_a_word_score_nothing():
    report = paraeval.score(["?"], references=["!"], metrics="bleu,rouge-1,rouge-l,meteor,chrf++")
    assert set(report.to_dict().values()) == {0}
