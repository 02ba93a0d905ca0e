"""These rely on the exact checks alone for a failing grade, so they hold for any weights of the reader."""

import json
import pickle

import numpy as np
import pandas
import pytest

import paraeval
from paraeval.models import checkpoints, model_cache
from paraeval.models.model_cache import ModelCache
from paraeval.models.runtime import Task
from paraeval.models.tokenizer import Encoded

SENTENCES = [
    "The library on Mill Road opens at nine every weekday morning.",
    "A yearly card for adults costs $15 at the front desk.",
    "Children may borrow picture books without paying any fee.",
]
SOURCE = " ".join(SENTENCES)
DEARER = "At the front desk, an adult pays $150 for a yearly card."
WRONG_PRICE = SOURCE.replace(SENTENCES[1], DEARER)
SHORT = {"source": "A ticket costs $15.", "prediction": "The price of a ticket is $150."}
COLUMNS = ["item", "source", "prediction", "score", "problems"]


@pytest.fixture
def read(monkeypatch):
    """The tokens of each part that reaches the reader."""
    seen = []
    run = ModelCache._run

    def record(self, checkpoint, task, texts):
        seen.extend(tuple(text.ids) for text in texts if task.kind == "tags")
        return run(self, checkpoint, task, texts)

    monkeypatch.setattr(ModelCache, "_run", record)
    return seen


def test_each_part_has_a_row_and_is_read_once(run, write, read):
    write("p.jsonl", [{"source": SOURCE, "prediction": WRONG_PRICE}, SHORT])
    command = "score p.jsonl -m jaccard --fast --sentences - --segments whole.jsonl"
    rows = run(command).rows
    assert list(rows[0]) == COLUMNS
    assert [(row["item"], row["source"]) for row in rows[:3]] == [(0, sentence) for sentence in SENTENCES]
    assert (rows[1]["prediction"], rows[1]["problems"]) == (DEARER, 'number: "$15" became "$150"')
    assert rows[1]["score"] < 3
    whole = pandas.read_json("whole.jsonl", lines=True).iloc[1]
    assert rows[3:] == [{"item": 1, **SHORT, "score": pytest.approx(whole["filter"]), "problems": whole["problems"]}]
    assert run(command).rows == rows
    assert len(read) == len(set(read)) == 2


def test_a_problem_in_no_part_has_a_failing_row_of_its_own():
    source = f"{SOURCE}\n\n```sh\nrenew --days 7\n```"
    frame = pandas.DataFrame({"source": [source], "prediction": [source.replace("7", "9")]}, index=["page"])
    report = paraeval.score(frame, metrics=["filter"], fast=True)
    table = pickle.loads(pickle.dumps(report)).sentences
    assert (list(table), list(table.index)) == (COLUMNS, ["page"] * 4)
    last = table.iloc[-1]
    assert last["score"] == report["filter"].score < 3
    assert ("7" in last["source"], "9" in last["prediction"]) == (True, True)
    assert last["problems"] == report.to_frame()["problems"].item()


def test_rows_name_their_system_and_candidate_across_groups(run, write):
    rows = [{"source": source, "prediction": source, "topic": topic} for source, topic in ["ax", "by", "ay"]]
    write("p.jsonl", rows)
    write("q.jsonl", rows)
    found = run("score p.jsonl q.jsonl -m jaccard --fast --group-by topic --sentences -").rows
    places = [(0, 0, "a"), (1, 0, "b"), (0, 1, "a")]
    expected = [(system, *place) for system in "pq" for place in places]
    assert [(row["system"], row["item"], row["candidate"], row["source"]) for row in found] == expected


@pytest.mark.parametrize("by", ["filter", "jaccard"])
def test_filter_writes_the_parts_of_kept_and_rejected_candidates(run, write, read, by):
    write("p.jsonl", [{"source": SOURCE, "candidates": [SOURCE, WRONG_PRICE]}])
    copy, *parts = run(f"filter p.jsonl --by {by} --fast --no-cache -o kept.jsonl --sentences -").rows
    assert (copy["candidate"], copy["score"], copy["problems"]) == (0, None, "copy: a copy of the source")
    assert [(row["candidate"], row["source"]) for row in parts] == [(1, sentence) for sentence in SENTENCES]
    assert parts[1]["problems"].startswith("number")
    assert len(read) == 1


@pytest.mark.parametrize("command", ["score p.jsonl -m jaccard --segments", "filter p.jsonl -o"])
def test_no_file_is_replaced_unless_all_are_written(run, write, command):
    write("p.jsonl", [{"source": "word " * 8000, "prediction": "..."}])
    earlier = write("earlier.jsonl", [SHORT])
    assert run(f"{command} earlier.jsonl --fast --sentences parts.xlsx").status == 2  # The cell is too long.
    assert json.loads(earlier.read_text()) == SHORT


def test_a_report_without_the_filter_says_what_to_add():
    with pytest.raises(paraeval.InputError, match="Add 'filter'"):
        _ = paraeval.score(["a b"], sources=["a c"], metrics=["jaccard"]).sentences


def test_only_the_latest_tags_are_remembered(monkeypatch):
    asked = []

    def run(self, checkpoint, task, texts):
        asked.extend(text.ids[0] for text in texts)
        return [np.full(1000, text.ids[0], np.float32) for text in texts]

    monkeypatch.setattr(ModelCache, "_run", run)
    monkeypatch.setattr(model_cache, "_REMEMBERED_TAG_BYTES", 10_000)  # Room for two.
    models = ModelCache()
    for token in (1, 2, 1, 3, 1, 2):
        (row,) = models.run(checkpoints.resolve(checkpoints.NLI), Task("tags"), [Encoded([token], [0], False)])
        assert row[0] == token
    assert asked == [1, 2, 3, 2]
