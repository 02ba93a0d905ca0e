import pytest
from hypothesis import given, strategies

from paraeval.text.sentences import sentence_spans


def sentences(text, lang="en"):
    return [text[start:end].strip() for start, end in sentence_spans(text, lang)]


@pytest.mark.parametrize(
    ("lang", "expected"),
    [
        ("en", ["Dr. Smith paid $3.5 million.", "Was it worth it?", "Nobody knows."]),
        ("de", ["Am 3. Mai kommt er nach Bonn.", "Das ist gut."]),
        ("zh", ["我很好。", "你呢？"]),
    ],
)
def test_sentences_are_the_same_in_lower_case(lang, expected):
    text = " ".join(expected)
    assert sentences(text, lang) == expected
    assert sentence_spans(text.lower(), lang) == sentence_spans(text, lang)


@pytest.mark.parametrize(
    "expected",
    [
        ["The U.S. is large.", "It opens at 9 a.m. and closes at 6 p.m. on weekdays."],
        ["Let $n!$ be even.", "Open notes.txt now."],
    ],
)
def test_abbreviations_and_formulas_end_no_sentence(expected):
    assert sentences(" ".join(expected)) == expected


def test_a_text_with_no_full_stop_is_cut_between_words():
    pieces = sentences("and so on " * 2000)
    assert max(map(len, pieces)) <= 400
    assert " ".join(pieces).split() == ["and", "so", "on"] * 2000


@given(
    strategies.lists(strategies.sampled_from([*'aßİ1 .?\n。我😀"', "word " * 50, "x" * 450]), max_size=30).map("".join)
)
def test_every_letter_is_in_exactly_one_sentence(text):
    assert list(filter(str.isalnum, "".join(sentences(text)))) == list(filter(str.isalnum, text))
