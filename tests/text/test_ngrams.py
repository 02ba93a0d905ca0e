"""Every way of splitting and matching texts gives what the oracles do."""

import collections
import random
import sys
import unicodedata

import numpy as np
import pytest
import sacrebleu
from rapidfuzz.distance import LCSseq
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenize import tokenize as rouge_tokens

import paraeval
from paraeval.engine import compute
from paraeval.results.report import scored_of
from paraeval.text import kernels, ngrams, tokenizers
from paraeval.text.ngrams import Tokens
from paraeval.text.tokenizers import Tokenizer
from tests.support import near, streams

PIECES = [
    *"abAB19.,-'\"()?_&<>²é\u0301İΣσß我のกิ😀\0\u200b",
    *"     \t\x1c\x85\xa0\u2003\u3000",
    *("&amp;", "&quot;", "<skipped>", "running", "dogs"),
]


@pytest.fixture(params=["python", "numpy", "kernels"])
def _way(request, monkeypatch):
    few = sys.maxsize if request.param == "python" else 0
    monkeypatch.setattr(ngrams, "_FEW_TOKENS", few)
    monkeypatch.setattr(tokenizers, "_FEW_CHARACTERS", few)
    monkeypatch.setattr(ngrams, "_uses_kernels", request.param == "kernels")


def odd_texts(pieces, count=300, seed=0):
    chance = random.Random(seed)
    return ["".join(chance.choices(pieces, k=chance.randrange(14))) for _ in range(count)]


def in_bulk(tokenizer, texts):
    return tokenizer.tokenize(texts).words(np.arange(len(texts)))


@pytest.mark.usefixtures("_way")
@pytest.mark.parametrize("breaks", [[], ["\n"], ["-\n", "-<skipped>\n", "\n"]], ids=["one line", "lines", "hyphenated"])
@pytest.mark.parametrize("lowercase", [False, True])
@pytest.mark.parametrize("name", ["13a", "char", "none", "intl", "zh"])
def test_tokens_are_sacrebleus(name, lowercase, breaks):
    texts = odd_texts(PIECES + breaks * 3)
    if len(breaks) == 1:
        texts = [text for text in texts if "-\n" not in text and "-<" not in text]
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
    alike = " ".join(start + "x" * length + end for length in range(20) for start in "a\0" for end in ("b", "\0", ""))
    texts = [spaces, "", alike, alike, " ".join(map(str, range(70_000))), "7 69999"]
    tokens = Tokenizer("none").tokenize(texts)
    assert tokens.words(np.arange(len(texts))) == [text.split() for text in texts]
    assert sorted(tokens.vocabulary()) == sorted(set(" ".join(texts).split()))


def test_words_with_the_same_hash_are_kept_apart():
    def word(head):
        """Sixteen bytes, of which the last eight cancel what the first eight add to the hash."""
        mixed = (head ^ head >> 32) * int(kernels._MIXER)
        return head.to_bytes(8, "little") + (-mixed % 2**64).to_bytes(8, "little")

    one, other = word(0x6161616161616161), word(0x6262626262626262)
    ids, _ = kernels.number_words(b" ".join([one, other, one, other]), bytes(range(256)))
    assert ids.tolist() == [0, 1, 0, 1]


def counted(text, order):
    return collections.Counter(tuple(text[start : start + order]) for start in range(len(text) - order + 1))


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
def test_matches_and_common_subsequences_cross_blocks_of_64():
    chance = random.Random(0)
    texts = [chance.choices("abcde", k=chance.choice([0, 1, 9, 63, 64, 65, 128, 200])) for _ in range(400)]
    numbers = np.arange(0, len(texts), 2)
    found = ngrams.common_subsequences(Tokens.of(texts), numbers, numbers + 1)
    assert found.tolist() == list(map(LCSseq.similarity, texts[::2], texts[1::2]))
    assert ngrams.pair_matches(Tokens.of(texts), numbers, numbers + 1, 6).tolist() == [
        [(counted(one, order) & counted(other, order)).total() for order in range(1, 7)]
        for one, other in zip(texts[::2], texts[1::2], strict=True)
    ]


@pytest.mark.usefixtures("_way")
def test_texts_without_a_word_score_nothing():
    report = paraeval.score(["?"], references=["!"], metrics="bleu,rouge-1,rouge-l,meteor,chrf++")
    assert set(report.to_dict().values()) == {0}


def odd_items(pieces, most_references):
    """Predictions, some of them empty, each with references that share some of its words."""
    chance = random.Random(0)
    texts = [unicodedata.normalize("NFC", text).strip() for text in odd_texts([*pieces, " a b", " b a"] * 2, 200, 1)]
    references = [
        [
            unicodedata.normalize("NFC", f"{chance.choice(texts)} a {text}".strip())
            for _ in range(chance.randint(1, most_references))
        ]
        for text in texts
    ]
    return texts, references


@pytest.mark.usefixtures("_way")
@pytest.mark.parametrize("most_references", [1, 3])
def test_odd_texts_in_several_shards_score_as_the_oracles_do(monkeypatch, most_references):
    monkeypatch.setattr(compute, "LEXICAL_CHARACTERS", 1000)
    predictions, references = odd_items(PIECES, most_references)
    report = paraeval.score(predictions, references=references, metrics="bleu,chrf++", lang="en")
    for name, oracle in (("bleu", sacrebleu.BLEU()), ("chrf++", sacrebleu.CHRF(word_order=2))):
        expected = oracle._extract_corpus_statistics(predictions, streams(references))
        assert scored_of(report[name]).rows.tolist() == expected

    predictions, references = odd_items(list(filter(str.isascii, PIECES)), most_references)
    report = paraeval.score(predictions, references=references, metrics="rouge-1,rouge-2,rouge-l", lang="en")
    expected = list(map(RougeScorer(["rouge1", "rouge2", "rougeL"]).score_multi, references, predictions))
    for order in "12L":
        assert report[f"rouge-{order.lower()}"].segments == near(
            [100 * scores[f"rouge{order}"].fmeasure for scores in expected], 1e-12
        )
