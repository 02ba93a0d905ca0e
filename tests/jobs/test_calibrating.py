"""`calibrate`, over grades that the tests choose."""

import json

import pytest

import paraeval
from tests.support import near


def rated(grades, ratings):
    return [
        {"source": f"Please open door number {number}.", "prediction": f"a grade of {grade}", "rating": rating}
        for number, (grade, rating) in enumerate(zip(grades, ratings, strict=True))
    ]


GRADES = [4.0] * 30 + [3.456] * 30 + [3.2] * 20 + [2.0] * 20


def test_filter_keeps_at_the_recommended_threshold_what_the_table_says(run, write, graded):
    write("r.jsonl", rated(GRADES, ["good"] * 60 + ["bad"] * 30 + ["Yes"] * 10))
    found = run("calibrate r.jsonl --format json").json
    assert (found["min"], found["max"], found["labels_needed"]) == (3.45, None, None)
    rows = {row.pop("threshold"): list(row.values()) for row in found["thresholds"]}
    assert rows[3.45] == near([60, 0, 100 * (1 - 0.1 ** (1 / 60)), 100 / 7])
    assert rows[3][:2] == near([80, 25])
    assert len(run("filter r.jsonl --min 3.45").rows) == 60
    assert "Use --min 3.45: with 90% confidence, at most 5% of" in run("calibrate r.jsonl").out
    assert run("calibrate r.jsonl --max-bad 40 --format json").json["min"] == 2
    calibration = paraeval.calibrate("r.jsonl")
    assert (calibration.min, calibration.to_frame()["threshold"].tolist()) == (3.45, list(rows))


def test_where_lower_is_better_it_gives_a_maximum_and_copies_do_not_count():
    rows = rated(GRADES, ["good"] * 60 + ["bad"] * 40)
    for row in rows[:60]:
        row["prediction"] = row["source"].replace("open", "unlock")
    for row in rows[90:]:
        row["prediction"] = row["source"]
    calibration = paraeval.calibrate(rows, by="ter")
    assert (calibration.min, calibration.max) == (None, 20)
    assert len(paraeval.select(rows, by="ter", max=calibration.max).kept) == 60


def test_it_takes_a_metric_of_references():
    rows = [{"reference": f"a b {number}", "prediction": "a b", "rating": 1} for number in range(50)]
    assert paraeval.calibrate(rows, by="rouge-1").min == 80


def test_too_few_labels_give_no_threshold_and_say_how_many_would(run, write, graded):
    write("r.jsonl", rated([4] * 10 + [2] * 10, [True] * 10 + [False] * 10))
    assert run("calibrate r.jsonl --format json").json["min"] is None
    assert "about 100 labelled pairs like these 20" in run("calibrate r.jsonl").out


def test_grades_need_the_lowest_good_one(run, write, graded):
    write("r.jsonl", rated(GRADES, [5] * 30 + [3] * 30 + [2.5] * 40))
    assert "--good-from 3" in run("calibrate r.jsonl").error
    assert "none is good" in run("calibrate r.jsonl --good-from 6").error
    assert graded == []
    assert run("calibrate r.jsonl --good-from 3 --format json").json["min"] == 3.45


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_merged_categories_go_by_the_majority_and_a_tie_is_bad(run, write, graded, suffix):
    write("src.txt", [f"Please open door number {number}." for number in range(100)])
    write("preds.txt", [f"a grade of {grade}" for grade in GRADES])
    assert run("rate sample preds.txt --ref src.txt --scheme categories -o study").status == 0
    with open("study/key.json", encoding="utf-8") as key:
        tasks = json.load(key)["tasks"]
    for rater, least in (("strict", 3.4), ("lenient", 3)):
        is_valid = {task["id"]: float(task["prediction"].split()[-1]) > least for task in tasks}
        write(f"{rater}.jsonl", [{"id": id, "rating": "semantic" if is_valid[id] else "missing"} for id in is_valid])
    assert run(f"rate merge study strict.jsonl lenient.jsonl -o r.{suffix}").status == 0
    assert run(f"calibrate r.{suffix} --format json").json["min"] == 3.45


@pytest.mark.parametrize("flags", ["--max-bad 0", "--max-bad 100", "--max-bad nan", "--by group-bleu"])
def test_a_question_without_an_answer_is_refused(run, write, flags):
    write("r.jsonl", rated([4], ["good"]))
    assert run(f"calibrate r.jsonl {flags}").error
