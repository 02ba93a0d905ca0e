"""A user's own test set, and a few shots of each class."""

import collections

import pandas as pd
import pytest

import harness
import paraeval
from harness.downstream import split as splitting
from harness.downstream.split import Example
from tests.chat_server import MODEL
from tests.harness.support import labelled, reworded
from tests.support import near

QUICK = {"classifier": "linear", "arms": "base", "seeds": 1}


def test_a_test_file_is_scored_whole_after_training_on_all_the_data(check, write, trained):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import f1_score
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    train = pd.DataFrame(labelled())
    test = pd.DataFrame(labelled(50, seed=1) + labelled(1, seed=1) * 30)
    write("test.csv", test.to_csv(index=False))
    document = check("--test test.csv --arms base --format json").json
    (row,) = document["results"]
    model = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(C=1)).fit(train.text, train.label)
    assert trained[0] == list(train.itertuples(index=False))
    assert (row["size"], document["split"]) == (120, {"pool": 120, "dev": 0, "test": 80})
    assert row["accuracy"] == near(100 * model.score(test.text, test.label))
    assert row["macro_f1"] == near(100 * f1_score(test.label, model.predict(test.text), average="macro"))
    assert row["macro_f1"] != near(row["accuracy"])


@pytest.mark.parametrize("name", ["made.jsonl", "made.txt"])
def test_nothing_of_the_test_file_is_trained_on(check, write, trained, name):
    train, test = labelled(), labelled(20, seed=1)
    test[0] = {"text": train[7]["text"].upper() + "!", "label": train[7]["label"]}
    write("test.jsonl", test)
    made = {row["text"]: reworded(row["text"], 2) for row in train}
    made[train[9]["text"]][0] = test[5]["text"].title()
    write("made.jsonl", [{"source": text, "predictions": group} for text, group in made.items()])
    write("made.txt", [line for group in made.values() for line in group])
    outcome = check(f"--test test.jsonl --paraphrases {name} --arms all --seeds 1")
    texts = [text.lower() for text, _ in trained[0]]
    assert len(texts) == 119 * 3 - 1
    assert not any(train[7]["text"] in text or test[5]["text"] in text for text in texts)
    assert "Left out 1 training text that test.jsonl has too" in outcome.err
    assert "Left out 2 paraphrases of dev and test texts" in outcome.err
    assert "Left out 1 paraphrase close to a dev or test text" in outcome.err


def test_repeated_and_similar_training_texts_stay_and_keep_their_own_paraphrases():
    data = {"text": ["take 1.5 mg", "take 15 mg", "take 15 mg"], "label": ["low", "high", "high"]}
    test = {"text": ["one pill", "ten pills"], "label": ["low", "high"]}
    made = {"source": ["Take 15 mg.", "take 1.5 mg"], "prediction": ["a lot", "a little"]}
    found = harness.check_downstream(data, test=test, paraphrases=made, **QUICK | {"arms": "all"})
    assert found.training_set("all")["text"].tolist() == [
        "take 1.5 mg",
        "a little",
        "take 15 mg",
        "a lot",
        "take 15 mg",
    ]
    with pytest.raises(paraeval.InputError, match="'filter' was not run"):
        found.training_set()


def test_a_test_set_that_does_not_fit_the_data_is_named():
    test = pd.DataFrame(labelled(9, seed=1))
    with pytest.warns(paraeval.ParaevalWarning, match="3 texts whose label no training text has, such as 'cats'"):
        harness.check_downstream(labelled(), test=test.replace("pets", "cats"), **QUICK)
    for data, given, told in [
        (labelled(), test.assign(label=range(9)), "Spell them alike"),
        (labelled(), test[:1], "Give at least two"),
        (None, test, "needs texts to train on"),
    ]:
        with pytest.raises(paraeval.InputError, match=told):
            harness.check_downstream(data, test=given, **QUICK)


def test_shots_are_nested_draws_of_each_class(check, trained):
    rows = check("--shots 4,1 --arms base --format json").json["results"]
    assert [(row["shots"], row["size"]) for row in rows] == [(1, 3), (4, 12)]
    one, other_one, four, other_four = map(set, trained)
    assert (one < four, other_one < other_four, four != other_four) == (True, True, True)
    assert collections.Counter(label for _, label in four) == {"pets": 4, "food": 4, "travel": 4}
    assert check("--shots 4 --arms base").out.split()[0] == "Shots"


def test_shots_do_not_follow_the_classes_shares_and_a_small_class_gives_what_it_has():
    counts = {"many": 40, "some": 6, "few": 2}
    pool = [Example(f"{label} {number}", label) for label, count in counts.items() for number in range(count)]
    split = splitting.Split(pool, [], [], [], [])
    with pytest.warns(paraeval.ParaevalWarning, match="fewer than 5 texts of 1 label, such as 'few', which has 2"):
        (size,) = split.sizes_by_shots([5])
    assert size.texts == 12
    assert collections.Counter(pool[place].label for place in split.drawn(size, 1)) == {"many": 5, "some": 5, "few": 2}


def test_an_extra_body_reaches_the_paraphrasers_server(check, chat_server):
    asking = f"--paraphraser {MODEL} --endpoint {chat_server.url} --extra-body '{{\"top_k\": 20}}'"
    assert check(f"--split 6,6,6 --arms all --seeds 1 {asking}").status == 0
    assert {request["top_k"] for request in chat_server.requests} == {20}
