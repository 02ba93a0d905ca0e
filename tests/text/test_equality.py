import random

import pytest
from hypothesis import given, strategies

import paraeval
from paraeval.text import equality

DIFFERENT = [
    ("1.5 mg", "15 mg"),
    ("$1.50", "$150"),
    ("€25", "$25"),
    ("C++", "C#"),
    ("C++ and C", "C and C++"),
    ("-5 degrees", "5 degrees"),
    (".5 mg", "5 mg"),
    ("1/2 cup", "12 cup"),
    ("1,5 kg", "1.5 kg"),
    ("rooms 1, 2", "rooms 12"),
    ("3:30", "3-30"),
    ("50%", "50"),
    ("10²", "102"),
    ("x < y", "x > y"),
    ("a 5' pole", 'a 5" pole'),
    ("{city}", "city"),
    ("re-signed", "resigned"),
    ("a part", "apart"),
    ("we're", "were"),
    ("x != y", "x = y"),
    ("a * b", "a / b"),
    ("(2+3)*4", "2+3*4"),
    ("-f", "f"),
    ("--all", "-all"),
    ("a B- grade", "a B grade"),
    ("1½ cups", "11/2 cups"),
    ("👍", "👎"),
    ("दिन", "दीन"),
]
SAME = [
    ("It costs $1.50.", "it costs $ 1.50 !"),
    ("Learn C++, today", "LEARN C++ TODAY"),
    ("May 5, 2020", "May 5 2020"),
    ("10–12 days", "10 - 12 days"),
    ("−5 degrees", "-5 degrees"),
    ("Take 2", '1. "Take 2"'),
    ("a well-known fact", "a well known fact"),
    ('He said "no" (twice)', "he said `` no '' -LRB- twice -RRB-"),
    ("I can't, and it's late", "i ca n't and it is late"),
    ("I don't know Kim's dog", "i dont know kims dog"),
    ("the U.S. at 5pm", "the US at 5 p.m."),
    ("**Stop** the `cat`", "Stop the cat…"),
    ("l’homme", "l ' homme"),
    ("ｆｕｌｌ wi\u200bdth", "full width"),
    ("ខ្ញុំ ទៅ", "ខ្ញុំទៅ"),
    ("unhappy R&D", "un@@ happy R &amp; D"),
    ("打５０％折扣，好吗？", "打50%折扣,好吗"),
]


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_words_symbols_and_the_marks_of_numbers_tell_texts_apart(one, other):
    one, other = f"We need {one} now", f"We need {other} now"
    assert not equality.is_copy(one, other)


@pytest.mark.parametrize(("one", "other"), SAME)
def test_case_spacing_and_punctuation_do_not(one, other):
    assert equality.is_copy(one, other)


@given(*[strategies.from_regex(r"-?[$€]?[0-9]{1,2}([.,:/][0-9]{1,2})?%?", fullmatch=True)] * 2)
def test_two_quantities_are_the_same_only_if_written_alike(one, other):
    assert equality.is_copy(f"It is {one} here.", f"it is {other} here") == (one == other)


@given(
    strategies.lists(strategies.from_regex(r"[a-z]{2,6}", fullmatch=True), min_size=1, max_size=6), strategies.data()
)
def test_no_punctuation_between_words_makes_a_rewrite(words, data):
    marks = strategies.sampled_from([" ", ", ", " - ", "; ", "... ", " (", ") ", "! ", "\n", "-"])
    dressed = "".join(word.title() + data.draw(marks) for word in words)
    assert equality.is_copy(" ".join(words), dressed)


@pytest.mark.filterwarnings("ignore::paraeval.ParaevalWarning")
def test_selection_and_copy_rate_agree():
    pairs = [(f"We need {one} now", f"We need {other} now") for one, other in DIFFERENT] + SAME
    sources, predictions = map(list, zip(*pairs, strict=True))
    copies = list(range(len(DIFFERENT), len(pairs)))
    rates = paraeval.score(predictions, sources=sources, metrics="copy-rate", lang="en")["copy-rate"].segments
    assert [number for number, rate in enumerate(rates) if rate] == copies
    assert paraeval.select(predictions, sources=sources, by="jaccard", lang="en").rejected["item"].tolist() == copies


def test_the_shortcut_for_ordinary_words_gives_the_key_that_the_rules_do():
    words = """a b It U S s 1 25 n't don't dont it's Kim's cannot I'm 's re-do "a (b " ) - ' . , ? ! : ;""".split()
    chance = random.Random(0)
    texts = ["".join(chance.choices([*words, *" " * 20], k=chance.randint(1, 9))) for _ in range(10_000)]
    assert list(map(equality.key, texts)) == list(map(equality._key_of_any, texts))
