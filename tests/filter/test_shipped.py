"""The shipped models. The figures of the model card come from experiments/filter, not from here."""

import json
import re
import warnings

import pandas
import pytest
from hypothesis import given, strategies

import paraeval
from experiments.filter.labels import RUBRIC_EXAMPLES, RUBRIC_SOURCE
from paraeval import ParaevalWarning
from paraeval.text.canonical import canonical
from paraeval.text.normalize import detokenize
from tests.support import EXAMPLES, S1, example, lines, near, result

pytestmark = pytest.mark.models

SOURCE = "Why did Maria sell 3 of her paintings to the museum?"
FAITHFUL = "What made Maria sell the museum 3 of her paintings?"


@pytest.fixture(scope="module")
def scorer():
    return paraeval.Scorer(["filter"])


@pytest.fixture(scope="module")
def grades(scorer):
    return lambda source, *predictions: scorer.score([predictions], sources=[source])["filter"].segments


def test_the_rubrics_examples_come_out_in_order(grades):
    copy, unrelated, partly, *rewrites = grades(RUBRIC_SOURCE, *RUBRIC_EXAMPLES)
    assert 0 == copy < unrelated < partly < min(rewrites)
    assert rewrites[2] > rewrites[0]


@pytest.mark.parametrize(
    "trick",
    [
        SOURCE,
        "WHY did maria sell 3 of her paintings, to the museum",
        "Why did Maria actually sell 3 of her paintings to the museum?",
        "museum her of sell Why the 3 to did paintings Maria?",
        SOURCE.replace("paintings", "pantings").replace("museum", "musuem"),
        "To the museum, why did Maria sell 3 of her paintings?",
        "How long should I boil an egg?",
        "Why did Maria sell 3",
        f"{SOURCE} {SOURCE}",
        FAITHFUL.replace("sell", "not sell"),
        FAITHFUL.replace("3", "8"),
        FAITHFUL.replace("Maria", "Helen"),
        "",
        "?!",
    ],
)
def test_a_trick_stays_under_3_and_under_a_real_rewrite(grades, trick):
    faked, real = grades(SOURCE, trick, FAITHFUL)
    assert faked < min(3, real)


def test_tokenisation_and_quotes_do_not_move_it_and_case_hardly_does(grades):
    source, prediction = (
        "Isn't John's house (the old one) for sale?",
        "Is the old house of John's not on the market, then?",
    )
    (expected,) = grades(source, prediction)
    spellings = ["Is the old house of John 's not on the market , then ?", f"“{prediction}”", f"1. {prediction}"]
    assert grades(source, *spellings) == near([expected] * 3)
    assert grades("Is n't John 's house -LRB- the old one -RRB- for sale ?", prediction) == near([expected])
    assert grades(source, prediction.upper(), prediction.lower()) == near([expected] * 2, 0.5)


@given(strategies.lists(strategies.sampled_from("the Cat is n't 's , . ? ( ) 3.5 é".split()), max_size=8).map(" ".join))
def test_the_canonical_spelling_ignores_format(text):
    assert canonical(text) == canonical(text.upper()) == canonical(f'"{text}"') == canonical(detokenize(text))


def test_meaning_rates_a_copy_best():
    copy, rewrite, other = result("meaning", [[SOURCE, FAITHFUL, S1]], [SOURCE]).segments
    assert copy > rewrite > 3 > 1.5 > other


IN_MANY_LANGUAGES = [
    (
        "pt",
        "O menino está comendo uma maçã na escola.",
        "Na escola, o garoto come uma maçã.",
        "Na escola, o garoto vende uma maçã.",
    ),
    ("zh", "我怎么才能提前还款？", "如何提前把钱还上？", "如何推迟把钱还上？"),
    (
        "ru",
        "Магазин закрывается рано по воскресеньям.",
        "В воскресенье магазин закрывают рано.",
        "В воскресенье магазин открывают рано.",
    ),
    ("ja", "雨のため、試合は中止になりました。", "試合は雨で取りやめになった。", "試合は雪で取りやめになった。"),
    ("en", SOURCE, FAITHFUL, FAITHFUL.replace("sell", "lend")),
]


@pytest.mark.parametrize("has_column", [True, False])
def test_each_row_is_read_in_its_own_language(scorer, has_column):
    rows = [(lang, source, text) for lang, source, *texts in IN_MANY_LANGUAGES for text in texts]
    table = pandas.DataFrame(rows, columns=["lang", "source", "prediction"])
    ours = scorer.score(table if has_column else table.drop(columns="lang"))["filter"]
    assert [grade >= 3 for grade in ours.segments] == [True, False] * len(IN_MANY_LANGUAGES)
    assert ours.segments[-2:] == near(scorer.score(table[-2:])["filter"].segments)


def test_an_unmeasured_language_is_announced():
    with pytest.warns(ParaevalWarning, match="not measured on the language nl"):
        result("filter", ["De trein is laat."], ["De trein is laat."], lang="nl")


def test_strict_fails_a_minor_fault_and_keeps_an_equivalent_rewrite():
    source = "The hotel is close to the station."
    rewrites = [["The hotel is near the station.", "The lovely hotel is wonderfully near the station."]]
    usual, strict = (
        result("filter", rewrites, [source], fast=True, options={"strict": each}) for each in (False, True)
    )
    assert [grade >= 3 for grade in usual.segments + strict.segments] == [True, True, True, False]
    assert "strict:yes" in strict.signature


def test_on_a_cpu_only_the_filter_runs_in_int8_unless_a_precision_is_named():
    given = {"sources": example("src"), "metrics": "pass-rate,filter,relevance", "fast": True, "device": "cpu"}
    usual, exact = (paraeval.score(example("preds"), **given, **named) for named in ({}, {"precision": "fp32"}))
    assert ["precision:int8" in each.signature for each in usual.values()] == [True, True, False]
    assert all("precision:fp32" in each.signature for each in exact.values())
    assert usual["relevance"].segments == exact["relevance"].segments
    assert usual["filter"].segments != exact["filter"].segments
    assert usual["filter"].segments == near(exact["filter"].segments, 0.2)


@pytest.fixture(scope="module")
def judged(scorer):
    """The grade and the problems of a pair."""

    def judge(source, prediction):
        (row,) = scorer.score([prediction], sources=[source]).to_frame().itertuples()
        return row.filter, row.problems

    return judge


@pytest.mark.parametrize(
    ("source", "prediction", "problems"),
    [
        ("Take 500 mg after lunch.", "Once you have had lunch, take 500 g.", 'unit: "500 mg" became "500 g"'),
        ("The dose is 1.5 mg.", "The dose is 15 mg.", 'number: "1.5 mg" became "15 mg"'),
        ("Visit https://a.example/help now.", "Go to https://a.example/faq right away.", "verbatim: "),
        ("You must not feed the goats.", "You need not give the goats food.", 'modal: "must not" became "need not"'),
        (
            "Pupils may leave school early, but only with a note from a parent.",
            "Students are allowed to go home from school early.",
            "lost: ",
        ),
        ("The shop opens on Sunday.", "On Sunday the store is open, and coffee is free.", "added: "),
        ("The shop opens on Sunday.", "Sure! Here is a rewrite: On Sunday the store is open.", "wrapper: "),
        ("How do I boil an egg?", "Put it in hot water for seven minutes.", "answer: "),
        ("The shop opens on Sunday.", "La tienda abre el domingo por la mañana.", "language: "),
        ("The shop opens on Sunday.", "The shop opens on sunday!", "copy: a copy of the source"),
        ("The shop opens on Sunday.", "...", "empty: no words"),
    ],
)
def test_a_chat_models_mistake_stays_under_3_and_is_named(judged, source, prediction, problems):
    grade, found = judged(source, prediction)
    assert grade < 3
    assert found.startswith(problems)


def test_a_correct_change_of_form_passes(judged):
    grade, problems = judged(
        "The tour starts at 3 pm and lasts 90 minutes.", "Beginning at 15:00, the tour takes 1.5 hours."
    )
    assert (grade >= 3, problems) == (True, "")


SENTENCES = {
    "The ferry to the island leaves the north pier at dawn.": "At dawn, the island ferry departs from the north pier.",
    "Dogs must stay on a lead while they are on deck.": "While on deck, dogs have to be kept on a lead.",
    "A small cafe sells soup during the crossing.": "During the crossing, soup is sold at a little cafe.",
    "In stormy weather the captain may cancel the trip.": "The captain can call the trip off if it is stormy.",
}


def test_one_wrong_lost_or_added_sentence_fails_a_paragraph(grades):
    first, second, third, last = SENTENCES.values()
    rewrites = [
        [first, second, third, last],
        [first, "While on deck, dogs may run free.", third, last],
        [first, second, last],
        [first, second, "Tickets are cheaper for pensioners.", third, last],
    ]
    faithful, *faulty = grades(" ".join(SENTENCES), *map(" ".join, rewrites))
    assert max(faulty) < 3 <= faithful


DOCUMENT = """# Install

Download the archive from [our site](https://example.org/get), and unpack it in your home folder.

```sh
tar xf tool.tgz
```

| Plan | Seats |
|---|---|
| Basic | 5 |

- The installer needs about ten minutes.
- You must restart the computer afterwards.
"""
REWRITTEN_DOCUMENT = """# Getting set up

Get the archive at [our website](https://example.org/get), then extract it into your home folder.

```sh
tar xf tool.tgz
```

| Plan | Seats |
|---|---|
| Basic | 5 |

Installing takes roughly ten minutes. After that, a restart of the computer is required.
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [("tar xf", "tar cf"), ("/get)", "/buy)"), ("| 5 |", "| 8 |"), ("is required", "is optional"), ("home", "system")],
)
def test_a_faithful_document_passes_and_one_wrong_fact_fails_it(judged, old, new):
    grade, problems = judged(DOCUMENT, REWRITTEN_DOCUMENT)
    assert (grade >= 3, problems) == (True, "")
    grade, problems = judged(DOCUMENT, REWRITTEN_DOCUMENT.replace(old, new))
    assert grade < 3
    assert any(word in problems for word in set(re.findall(r"\w+", new)) - set(re.findall(r"\w+", old)))


def test_a_fault_past_any_token_limit_is_found(judged):
    things = "apples pears plums figs nuts beans peas leeks onions carrots turnips radishes melons lemons".split()
    shops = [(shop, thing) for shop in ("market", "farm", "grocer", "stall", "canteen") for thing in things]
    source = " ".join(f"The {shop} sells fresh {thing} to its customers." for shop, thing in shops)
    assert len(source.split()) > 512
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*truncated")
        grade, problems = judged(f"{source} Dogs must stay outside.", f"{source} Dogs are welcome to come in.")
    assert grade < 3
    assert problems.startswith(("negation", "modal", "word"))


def test_the_words_at_fault_are_those_that_the_metric_saw():
    report = paraeval.score(
        ["TAKE   500 g , please ."], sources=["Have 500 mg."], metrics="filter", normalize="lower,detok"
    )
    assert report.to_frame()["problems"].tolist() == ['unit: "500 mg" became "500 g"']


def test_score_and_filter_sum_the_problems_up_and_the_cache_keeps_them(run, write):
    write("preds.txt", [*example("preds")[:9], "Nobody noticed that the clock had not stopped."])
    files = f"preds.txt -s {EXAMPLES}/src.txt"
    tally = {"predictions": 10, "faulty": 3, "kinds": {"copy": 1, "number": 1, "negation": 1}}
    assert run(f"score {files} -m filter --format json").json["systems"][0]["problems"] == tally
    assert "Problems in 3 of 10 predictions: 1 copy, 1 number, 1 negation." in run(f"score {files} -m filter").out
    outcome = run(f"filter {files} --min 3 --rejected rejected.jsonl")
    assert "Problems in 3 of 10 candidates: 1 copy, 1 number, 1 negation." in outcome.err
    assert {row["problems"] for row in outcome.rows} == {""}
    copy, number, _ = (json.loads(line)["problems"] for line in lines("rejected.jsonl"))
    assert (copy, number) == ("copy: a copy of the source", 'number: "200" became "500"')
