"""`filter --review`, over grades that the tests choose and a mock server."""

import json

import pytest

import paraeval
from tests.chat_server import MODEL, Call

SOURCE = "Please open the door."
GRADES = ["far 5", "close 3.1", "sure 2.99", "nearly 2.8", "low 1", "high 4", "good 4.5", "poor 1.5", "fine 4.6"]


@pytest.fixture
def review(run, write, chat_server, graded):
    """The judge passes only the one that the Filter fails most narrowly."""
    write("rows.jsonl", [{"source": SOURCE, "prediction": text} for text in (*GRADES, SOURCE)])
    chat_server.reply = lambda call: (
        "Reason: No door.\nGrade: 4" if "nearly 2.8" in call.prompt else "Reason: No door.\nGrade: 2"
    )
    command = f"filter rows.jsonl --set judge.model={MODEL} --endpoint {chat_server.url} --rejected out.jsonl"
    return lambda flags: run(f"{command} {flags}")


def sent(chat_server):
    return {text for text in GRADES for body in chat_server.requests if text in Call(body, 0).prompt}


@pytest.mark.parametrize("batch_bytes", [1, 1 << 20])
def test_the_judge_decides_those_nearest_the_threshold(review, chat_server, tmp_path, monkeypatch, batch_bytes):
    monkeypatch.setattr("paraeval.core.store.BATCH_BYTES", batch_bytes)
    monkeypatch.setattr("paraeval.core.store._VALUES_FOR_EACH_MEASURED", 1)
    outcome = review("--review 29")
    assert sent(chat_server) == {"close 3.1", "nearly 2.8"}
    rows = outcome.rows + list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    by_judge = [(row["prediction"], row["score"], row["problems"]) for row in rows if row["decided_by"] != "filter"]
    assert by_judge == [("nearly 2.8", 4, ""), ("close 3.1", 2, "judge: No door.")]
    assert {row["prediction"] for row in outcome.rows} == {"far 5", "nearly 2.8", "high 4", "good 4.5", "fine 4.6"}
    assert "Sent 2 of 10 candidates to the judge, for 20 prompt tokens and 6 completion tokens" in outcome.err


def test_the_share_is_of_the_whole_input_however_it_is_batched(review, write, chat_server, monkeypatch):
    monkeypatch.setattr("paraeval.core.store.BATCH_BYTES", 1)
    monkeypatch.setattr("paraeval.core.store._VALUES_FOR_EACH_MEASURED", 1)
    write(
        "rows.jsonl",
        [{"source": f"Open door {name}.", "prediction": text} for name, text in zip("abcdefghi", GRADES, strict=True)],
    )
    assert "nearly 2.8" in [row["prediction"] for row in review("--review 25").rows]
    assert sent(chat_server) == {"close 3.1", "nearly 2.8"}


def test_sure_faults_copies_and_mere_additions_are_never_sent(review, write, chat_server):
    write("rows.jsonl", [{"source": SOURCE, "prediction": text} for text in (*GRADES, SOURCE, f"{SOURCE} 2.8")])
    assert review("--review 100").status == 0
    assert len(chat_server.requests) == len(GRADES) - 1
    assert sent(chat_server) == set(GRADES) - {"sure 2.99"}


def test_it_follows_min_and_strict(review, chat_server):
    assert review("--review 10 --min 3.6 --set filter.strict=true").status == 0
    assert sent(chat_server) == {"fine 4.6"}
    assert "Treat a minor difference as a major one" in Call(chat_server.requests[0], 0).prompt


def test_without_a_grade_the_filters_decision_stands_and_is_reported(review, chat_server):
    chat_server.reply = lambda call: "Grade: 4" if "nearly 2.8" in call.prompt else "No idea."
    outcome = review("--review 20")
    assert {row["prediction"]: row["decided_by"] for row in outcome.rows}["close 3.1"] == "filter"
    assert "no grade for 1 candidate" in outcome.err
    assert "gave no candidate a grade" in review("--review 10").error


@pytest.mark.parametrize(
    "flags", ["--review 101", "--review 20 --by jaccard", "--review 20 --min 0", "--review 20 --set judge.model="]
)
def test_a_review_that_cannot_work_is_refused_before_any_grading(review, graded, flags):
    assert review(flags).error
    assert graded == []


def test_in_python(review, chat_server):
    chosen = paraeval.select("rows.jsonl", review=20, endpoint=chat_server.url, options={"judge.model": MODEL})
    assert chosen.kept.query("decided_by == 'judge'")["prediction"].tolist() == ["nearly 2.8"]
    none_sent = paraeval.select("rows.jsonl", review=0, endpoint=chat_server.url, options={"judge.model": MODEL})
    assert set(none_sent.kept["decided_by"]) == {"filter"}
