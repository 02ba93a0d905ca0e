"""The pass rate, over grades that the tests choose."""

import gzip

import pytest

from tests.support import ROOT, near

GRADES = [2.0, 2.99, 3.0, 3.5, 5.0]


@pytest.fixture(autouse=True)
def _files(write):
    write("src.txt", [f"Please open door number {number}." for number in range(len(GRADES))])
    write("preds.txt", [f"a grade of {grade}" for grade in GRADES])


def scores(run, flags):
    return run(f"score preds.txt -s src.txt --format json {flags}").scores


@pytest.mark.parametrize(
    ("flags", "rate"),
    [("", 60), ("--set pass-rate.min=3.5", 40), ("--set filter.strict=true", 20), ("--no-cache", 60)],
)
@pytest.mark.parametrize("metrics", ["pass-rate", "filter,pass-rate", "pass-rate,filter"])
def test_it_is_the_percent_that_pass_and_each_pair_is_graded_once(run, graded, metrics, flags, rate):
    assert scores(run, f"-m {metrics} {flags}")["pass-rate"] == near(rate)
    assert len(graded) == len(GRADES)


@pytest.mark.parametrize(("first", "second"), [("filter", "pass-rate --set pass-rate.min=4"), ("pass-rate", "filter")])
def test_either_finds_what_the_other_has_cached(run, graded, first, second):
    scores(run, f"-m {first}")
    assert list(scores(run, f"-m {second}").values()) == [near(20 if first == "filter" else 3.298)]
    assert len(graded) == len(GRADES)


def test_a_users_model_passes_at_three_fifths_of_its_own_scale(run, graded, write):
    write("own.json", gzip.decompress((ROOT / "tests/release/fixtures/133feb6/own-fast.json.gz").read_bytes()))
    write("preds.txt", [f"a grade of {grade}" for grade in (0.1, 0.2, 0.59, 0.6, 1)])
    assert scores(run, "-m pass-rate --filter-model own.json")["pass-rate"] == near(40)
    assert len(graded) == len(GRADES)
    refusal = run("score preds.txt -s src.txt -m pass-rate --filter-model own.json --set pass-rate.min=3").error
    assert "from 0 to 1" in refusal


def test_it_fails_a_gate_that_the_mean_meets(run, graded):
    outcome = run("score preds.txt -s src.txt -m filter --require 'filter>=3' --require 'pass-rate>=90'")
    assert outcome.status == 1
    assert outcome.err.count("fails") == outcome.err.count("fails pass-rate>=90: 60 is short by 30") == 1


def test_it_has_intervals_and_paired_tests_and_is_signed_by_the_filter(run, graded, write):
    write("better.txt", [f"the grade is {4 + grade / 10}" for grade in GRADES])
    systems = run("compare preds.txt better.txt -s src.txt -m filter,pass-rate --ci --format json").json["systems"]
    first, second = (system["metrics"]["pass-rate"] for system in systems)
    assert first["ci"][0] < 60 < first["ci"][1]
    assert second["delta"] == near(40)
    assert first["signature"].endswith(systems[0]["metrics"]["filter"]["signature"].split("|", 2)[2])
