"""`train-filter` and `correlate`."""

import random

import numpy as np
import pytest
from scipy import stats

from paraeval.filter import training
from paraeval.filter.features import FeatureSet
from paraeval.filter.grading import Grade
from paraeval.filter.model import Card
from tests.support import example, near, result


@pytest.fixture
def ratings(write):
    """Each source with more and more of its words replaced, rated by that rule on a scale of 10 to 50."""
    chance, rows = random.Random(0), []
    for source in example("src") + example("refs"):
        for level in range(5):
            words = source.split()
            for at in chance.sample(range(len(words)), level * len(words) // 4):
                words[at] = chance.choice(["blue", "spoon", "seven", "under"])
            rows.append({"source": source, "prediction": " ".join(words), "rating": 50 - 10 * level})
    chance.shuffle(rows)
    write("ratings.jsonl", rows)
    return rows


@pytest.mark.parametrize("features", ["paper", "fast", "full"])
def test_a_trained_filter_is_validated_saved_and_used(run, ratings, features):
    found = run(f"train-filter ratings.jsonl -o own.json --features {features} --resamples 50 --format json").json
    assert found["cross_validation"]["pearson"]["value"] > 0.9
    assert sum(found["importances"].values()) == near(1)
    assert len(found["importances"]) == len(FeatureSet.for_training(features, "en").names)
    rows = run("score ratings.jsonl -m jaccard --filter-model own.json --segments -").rows
    assert [row["filter"] for row in rows] == near([row["rating"] for row in ratings], 5)
    assert "trained for en, not pt" in run("score ratings.jsonl -m filter --filter-model own.json --lang pt").error


@pytest.mark.models
@pytest.mark.parametrize(("sign", "is_worse"), [(1, True), (-1, False)])
def test_a_model_that_is_worse_than_the_shipped_filter_says_so_first(run, write, monkeypatch, sign, is_worse):
    """The ratings are random, so the features cannot predict them. The shipped Filter follows or opposes them."""
    chance = random.Random(0)
    rated = {pair: chance.random() for pair in zip(example("src"), example("refs"), strict=True)}
    write("r.jsonl", [{"source": one, "prediction": other, "rating": rating} for (one, other), rating in rated.items()])
    monkeypatch.setattr("paraeval.jobs.training.grade", lambda _, pairs: [Grade(sign * rated[x]) for x in pairs.raw])
    outcome = run("train-filter r.jsonl -o own.json --features fast --folds 2 --resamples 20 --format json")
    assert outcome.json["shipped"]["pearson"]["value"] == near(sign)
    assert ("paraeval calibrate" in outcome.err.splitlines()[0]) == is_worse


def test_cross_validation_never_sees_a_held_out_source():
    chance, sources = np.random.default_rng(0), np.repeat(np.arange(60), 8)
    # A source's rows share their features and a random rating, so only leakage could predict it.
    features, ratings = chance.random((60, 7))[sources], chance.random(60)[sources]
    card = Card("en", FeatureSet.for_training("paper", "en"), 0, 1)
    held_out = training.cross_validate(features, ratings, sources, card, 5, 0).held_out
    assert np.corrcoef(held_out, ratings)[0, 1] < 0.4


def test_correlate_equals_scipy_on_rows_in_any_order(run, ratings):
    found = run("correlate ratings.jsonl -m jaccard,group-bleu --resamples 100 --format json").json["metrics"][
        "jaccard"
    ]
    scores = result("jaccard", [row["prediction"] for row in ratings], [row["source"] for row in ratings]).segments
    for kind, test in (("pearson", stats.pearsonr), ("spearman", stats.spearmanr), ("kendall", stats.kendalltau)):
        assert found[kind]["value"] == near(test(scores, [row["rating"] for row in ratings]).statistic)
        assert found[kind]["ci"][0] < found[kind]["value"] < found[kind]["ci"][1]


@pytest.mark.parametrize(
    "table",
    [
        "source;prediction;rating\na;a;4,5\nb;b c;3\nc;d;1,5\n",
        "Source\tPrediction\tRating 1\tRating 2\na\ta\t4\t5\nb\tb c\t3\t\nc\td\t1\t2\n",
    ],
    ids=["decimal comma", "two raters"],
)
def test_ratings_as_spreadsheets_save_them(run, write, table):
    write("r.txt", table)
    assert run("correlate r.txt -m jaccard --resamples 20 --format json").json["metrics"]["jaccard"]["pearson"][
        "value"
    ] == near(-1)


@pytest.mark.parametrize("command", ["correlate r.csv", "train-filter r.csv -o m.json"])
@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("good", "line 3: the rating 'good'"),
        ("", "line 3: no rating"),
        ("nan", "line 3"),
        ('"1,000"', "line 3"),
        ("1", "every rating is 1"),
    ],
)
def test_a_bad_rating_names_its_line(run, write, command, cell, message):
    write("r.csv", f"source,prediction,rating\na,b,1\nc,d,{cell}\n")
    assert message in run(command).error


def test_too_few_pairs_are_refused(run, write):
    write("r.csv", "source,prediction,rating\na,b,1\nc,d,2\n")
    assert "at least 10 pairs" in run("train-filter r.csv -o m.json").error


@pytest.mark.parametrize(("row", "message"), [("Total,,9", "'Total' sums up"), (",,3", "no source")])
def test_a_spreadsheets_last_row_is_no_rating(run, write, row, message):
    write("r.csv", ["source,prediction,rating", "a,a,5", "b,b c,3", "c,d,1", row])
    assert f"line 5: {message}" in run("correlate r.csv -m jaccard").error
