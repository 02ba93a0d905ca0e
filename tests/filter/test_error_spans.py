"""The words at fault, from made-up readings."""

import re

import numpy as np
from hypothesis import given, strategies

from paraeval.filter.alignment import Part, Passage
from paraeval.filter.error_spans import diagnose, whole_words
from paraeval.filter.problems import Kind, Problem
from paraeval.filter.reader import FAULTS, FIRST_FAULT, OUTPUTS, Reading, Tags

SOURCE = "Dogs stay outside. The cafe is shut. Cats may come in."
PREDICTION = "Dogs wait outdoors. Cats must come in."


def reading(kind, source, prediction, marked, token=r"\w{1,3}"):
    """Tokens are pieces of words, and those that `marked` matches from its start are tagged."""

    def tags(passage):
        tokens = list(re.finditer(token, str(passage)))
        odds = [3.0 if re.match(marked, str(passage)[each.start() :]) else -6.0 for each in tokens]
        return Tags(np.array([each.span() for each in tokens]), np.array(odds))

    outputs = np.zeros(OUTPUTS)
    outputs[FIRST_FAULT + FAULTS.index(kind)] = 9
    return Reading(Part(source, prediction), outputs, tags(source), tags(prediction))


def told(kind, marked, doubts=()):
    source, prediction = Passage(SOURCE, [(0, 18), (37, 54)]), Passage(PREDICTION, [(0, 19), (20, 38)])
    return diagnose(reading(kind, source, prediction, marked), doubts, "en").describe(SOURCE, PREDICTION)


def test_a_change_is_quoted_in_whole_words_from_both_texts():
    assert told(Kind.MODAL, "may|mus") == 'modal: "may" became "must"'


def test_what_is_lost_is_quoted_from_the_source_alone():
    assert told(Kind.LOST, "out") == 'lost: "outside"'


def test_nothing_is_quoted_where_no_token_is_marked():
    assert told(Kind.WORD, "nowhere") == "word: a word has another meaning"


def test_a_span_does_not_reach_across_a_sentence_of_another_part():
    assert told(Kind.LOST, "out|sid|Cat") == 'lost: "outside"'


def test_the_exact_words_of_a_check_come_first():
    assert told(Kind.NUMBER, "may", [Problem(Kind.UNIT, (0, 4))]) == 'unit: "Dogs" is lost'


def test_a_chinese_word_is_not_cut():
    source, prediction = "😀这家餐厅非常便宜。", "😀这家餐厅非常昂贵。"
    passages = (Passage(text, [(0, len(text))]) for text in (source, prediction))
    problem = diagnose(reading(Kind.WORD, *passages, "[宜昂]", token=r"\w"), (), "zh")
    assert problem.describe(source, prediction) == 'word: "便宜" became "昂贵"'


@given(
    strategies.lists(strategies.sampled_from(["a", "it's", "3.5", "naïve", "😀", "-"]), min_size=1), strategies.data()
)
def test_a_span_starts_and_ends_with_a_word(words, data):
    text = " ".join(words)
    start = data.draw(strategies.integers(0, len(text) - 1))
    if span := whole_words(text, (0, len(text)), (start, start + 2), "en"):
        assert set(text[slice(*span)].split()) <= set(words)
