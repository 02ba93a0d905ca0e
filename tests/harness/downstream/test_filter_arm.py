import collections
import random

import numpy as np
import pandas as pd
import pytest

import harness
import paraeval
from harness.downstream.config import FilterRules
from harness.downstream.experiment import AugmentedPool, FilterArm, TrainingSample, margins
from harness.downstream.split import Example
from paraeval.jobs.configuration import Setup
from paraeval.jobs.selector import Candidate
from tests.support import near


@pytest.fixture
def made(write, split):
    """For each text a copy, a duplicate, and up to five texts that lack some of its words."""
    chance = random.Random(0)
    rows = []
    for text in split.sources:
        cuts = [" ".join(["so", *text.split()[start:]]) for start in chance.sample(range(5), chance.randint(1, 5))]
        rows += [{"source": text, "prediction": each} for each in (text.upper(), *cuts, cuts[0])]
    write("cuts.jsonl", rows)
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {"top": 3}),
        ("--filter-min 20", {"min": 20}),
        ("--filter-min 60 --filter-top 2", {"min": 60, "top": 2}),
        ("--filter-max-overlap 80", {"max_overlap": 80}),
    ],
)
def test_the_arm_keeps_what_select_does_and_random_as_many(check, split, made, trained, flags, keywords):
    outcome = check(f"--paraphrases cuts.jsonl --arms random,filter --seeds 1 --filter-by bleu {flags} --format json")
    by_chance, chosen = trained
    kept = paraeval.select(made, by="bleu", **keywords).kept
    assert [text for text, _ in chosen if text.startswith("so ")] == kept["prediction"].tolist()
    assert collections.Counter(label for _, label in by_chance) == collections.Counter(label for _, label in chosen)
    assert by_chance != chosen
    limits = "|".join(f"{key}:{value}" for key, value in keywords.items())
    assert f"choice|v:2|by:bleu|{limits}" in outcome.json["signatures"]


def test_random_alone_has_the_size_of_the_choice_which_can_be_written(check, made, tmp_path):
    flags = "--paraphrases cuts.jsonl --seeds 1 --filter-by bleu --filter-min 60 --format json"
    (alone,) = check(f"{flags} --arms random").json["results"]
    check(f"{flags} --arms base --training-set train.csv")
    written = pd.read_csv(tmp_path / "train.csv")
    assert list(written) == ["text", "label", "is_paraphrase"]
    assert (~written["is_paraphrase"]).sum() == 60
    assert len(written) == alone["train_size"] == 60 + len(paraeval.select(made, by="bleu", min=60).kept)


def test_a_choice_that_keeps_nothing_or_has_no_arm_gets_a_warning(check, made):
    flags = "--paraphrases cuts.jsonl --seeds 1 --size 3 --filter-by bleu --filter-min 100"
    assert "No paraphrase was kept" in check(f"{flags} --arms filter").err
    assert "--arms has neither" in check(f"{flags} --arms base").err


def test_a_minimum_that_no_score_meets_is_refused(check, made):
    assert "--filter-min 70 keeps nothing" in check("--paraphrases cuts.jsonl --filter-min 70").error


@pytest.mark.parametrize(
    ("choice", "kept"),
    [
        (FilterRules(), ["a", "b", "c"]),
        (FilterRules(top=9), ["a", "b", "c", "d"]),
        (FilterRules(min=2), ["a", "b", "c", "d", "e"]),
        (FilterRules(by="filter", min=0), ["a", "b", "c"]),
        (FilterRules(min=0), ["a", "A!", "b"]),
    ],
)
def test_the_shipped_filter_asks_for_3_unless_a_minimum_is_given(split, choice, kept):
    graded = [("a", 5), ("A!", 4.5), ("b", 4), ("c", 3.5), ("d", 3), ("e", 2)]
    scores = {0: [Candidate(at, *each) for at, each in enumerate(graded)], 1: [Candidate(0, "f", 1)]}
    found = FilterArm(choice, Setup()).select(TrainingSample([0, 1], 1), split, scores).kept
    assert found == {0: kept, 1: ["f"] if choice.min == 0 else []}


def test_every_arm_trains_on_the_texts_that_were_graded(check, split, write, trained):
    write("padded.jsonl", [{"source": text, "prediction": f"<pad> so {text}</s>"} for text in split.sources])
    flags = "--paraphrases padded.jsonl --seeds 1 --filter-by bleu"
    assert check(f"{flags} --arms all,filter --normalize special").status == 0
    ((original, added, *_),) = trained  # Arms with the same texts share one run.
    assert added.text == f"so {original.text}"
    assert "--normalize special removes them" in check(f"{flags} --arms all").err


def test_a_text_without_paraphrases_needs_no_filter(split):
    assert FilterArm(FilterRules(), Setup()).score(AugmentedPool(split, [[]] * 60), [4]) == {4: []}


def test_a_margin_is_the_cosine_with_the_own_class_less_that_with_the_nearest_other():
    points = {"a1": [0.6, 0.8], "a2": [0.6, -0.8], "b": [0, 1], "c": [-1, 0], "x": [0.8, 0.6]}
    known = [Example("b", "B"), Example("a1", "A"), Example("c", "C"), Example("a2", "A")]
    offered = [Example("x", label) for label in "CAB"]
    found = margins(offered, known, lambda texts, device: np.array([points[text] for text in texts]), "cpu")
    assert found == near([-0.8 - 0.8, 0.8 - 0.6, 0.6 - 0.8])


@pytest.mark.models
def test_the_margin_drops_a_rewrite_that_strays_into_another_class_before_the_top_is_taken():
    data = {"text": ["play some jazz", "will it rain today"], "label": ["music", "weather"]}
    test = {"text": ["put on a song", "is it sunny"], "label": ["music", "weather"]}
    made = [
        {"source": data["text"][0], "predictions": ["put on jazz music"]},
        {"source": data["text"][1], "predictions": ["will it play some jazz", "are showers forecast"]},
    ]
    keywords = {"classifier": "linear", "arms": "filter", "seeds": 1, "filter_by": "bleu", "filter_top": 1}
    for margin, last in [(None, "will it play some jazz"), (0, "are showers forecast")]:
        found = harness.check_downstream(data, test=test, paraphrases=made, filter_margin=margin, **keywords)
        assert found.training_set()["text"].tolist()[1::2] == ["put on jazz music", last]
