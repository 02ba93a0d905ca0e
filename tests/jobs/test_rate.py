"""Ratings here are made by rule, to be counted. They are nobody's judgement."""

import csv
import json

import krippendorff
import pytest

from tests.support import EXAMPLES, example, near

FILES = f"{EXAMPLES}/preds.txt {EXAMPLES}/src.txt -s {EXAMPLES}/src.txt -r {EXAMPLES}/refs.txt --name alpha --name beta"


def table(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def fill(tmp_path):
    """Fills the sheet in and saves it as Excel does in much of Europe."""

    def sheet(name, rate, **columns):
        rows = [row | {"rating": rate(row), **columns} for row in table(tmp_path / "study/sheet.csv")]
        with (tmp_path / name).open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
            writer.writeheader()
            writer.writerows(rows[::-1])
        return [row["rating"] for row in rows]

    return sheet


def is_copy(row):
    return row["prediction"] in example("src")


def test_the_sample_is_seeded_blind_and_shuffled(run, tmp_path):
    for folder, seed in (("study", 0), ("again", 0), ("other", 1)):
        assert run(f"rate sample {FILES} -n 8 -o {folder} --seed {seed}").status == 0
    rows = table(tmp_path / "study/sheet.csv")
    assert rows == table(tmp_path / "again/sheet.csv") != table(tmp_path / "other/sheet.csv")
    firsts = list({row["source"]: row for row in reversed(rows)}.values())
    assert len(firsts) == 8
    assert 1 < sum(map(is_copy, firsts)) < 8
    for name in ("rate.html", "sheet.csv", "guide.txt"):
        assert "beta" not in (tmp_path / "study" / name).read_text(encoding="utf-8")
    assert "exists" in run(f"rate sample {FILES} -o study").error


def test_merged_sheets_give_results_alpha_and_a_ratings_table(run, fill, tmp_path):
    run(f"rate sample {FILES} -o study")
    one = fill("one.csv", lambda row: 0 if is_copy(row) else 4, fluency="Yes")
    other = fill("other.csv", lambda row: 0 if is_copy(row) else 5, fluency="partly")
    found = run("rate merge study one.csv other.csv one.csv -o ratings.csv --format json").json
    assert found["raters"] == ["one", "other"]
    assert found["alpha"] == near(krippendorff.alpha([one, other], level_of_measurement="ordinal"))
    # One of alpha's ten outputs is a copy: it is rated once, for both systems.
    assert [(system["name"], system["texts"], system["score"]) for system in found["systems"]] == [
        ("alpha", 10, near(4.05)),
        ("beta", 10, 0),
    ]
    assert found["systems"][0]["shares"] == near({"0": 10, "1": 0, "2": 0, "3": 0, "4": 45, "5": 45})
    assert found["systems"][0]["criteria"] == {"fluency": 75}
    merged = table(tmp_path / "ratings.csv")
    assert len(merged) == 19
    grades = {(row["rated_by"], row["choices"]) for row in merged}
    assert grades == {('["one", "other"]', '["4", "5"]'), ('["one", "other"]', '["0", "0"]')}
    assert run("correlate ratings.csv -m copy-rate --resamples 20 --format json").json["metrics"]["copy-rate"][
        "pearson"
    ]["value"] == near(-1)


@pytest.mark.models
def test_a_filter_trains_on_the_merged_table(run, fill):
    run(f"rate sample {FILES} -o study")
    fill("one.csv", lambda row: 0 if is_copy(row) else 4)
    run("rate merge study one.csv -o ratings.csv")
    assert run("train-filter ratings.csv -o own.json --features paper --resamples 20").status == 0


@pytest.mark.parametrize("kind", ["table", "markdown", "latex", "csv"])
def test_the_six_categories(run, fill, kind):
    run(f"rate sample {FILES} -o study --scheme categories")
    fill("one.csv", lambda row: "Partial-hallucination" if is_copy(row) else 3)
    found = run("rate merge study/key.json one.csv --format json").json
    assert (found["alpha"], found["systems"][0]["score"], found["systems"][1]["shares"]["partial hallucination"]) == (
        None,
        90,
        100,
    )
    assert "90.0" in run(f"rate merge study one.csv --format {kind}").out


def test_bad_returns_name_their_line(run, fill):
    run(f"rate sample {FILES} -o study")
    run(f"rate sample {FILES} -o another --seed 1")
    for rating in (6, "2,5", "good"):
        fill("bad.csv", lambda row, rating=rating: rating)
        assert f"bad.csv, line 2: the rating '{rating}' is not on the scale" in run("rate merge study bad.csv").error
    fill("early.csv", lambda row: 1, rater="same")
    fill("late.csv", lambda row: 2, rater="same")
    assert "late.csv, line 2: same rated" in run("rate merge study early.csv late.csv").error
    assert "not in this study" in run("rate merge another late.csv").error
    assert "no row has a rating" in run("rate merge study study/sheet.csv").error
    assert "is not a key" in run("rate merge late.csv study/key.json").error


def test_a_sheets_columns_are_found_as_any_tables_are(run, write):
    run(f"rate sample {FILES} -n 1 -o study")
    task = table("study/sheet.csv")[0]["id"]
    write("renamed.tsv", [" ID \tRatings\tFluency", f"{task.upper()}\t4,0\tP"])
    (system, *_) = [each for each in run("rate merge study renamed.tsv --format json").json["systems"] if each["texts"]]
    assert (system["score"], system["criteria"]) == (4, {"fluency": 50})
    write("two.csv", ["id,rating1,rating2", f"{task},4,5"])
    assert "rating1 and rating2 all hold ratings" in run("rate merge study two.csv").error


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ('"format": 1', '"format": 2', "at format: This file has format 2, from a later paraeval"),
        ('"rubric"', '"rubrik"', "at scheme: Unknown value of scheme 'rubrik'. Did you mean 'rubric'?"),
        ('"item": ', '"item": 0.', "at tasks.0.item: item takes a whole number"),
    ],
)
def test_a_damaged_key_names_the_place(run, tmp_path, old, new, told):
    run(f"rate sample {FILES} -n 1 -o study")
    key = tmp_path / "study/key.json"
    key.write_text(key.read_text().replace(old, new))
    assert told in run("rate merge study study/sheet.csv").error


def test_format_1_stays_readable(run, write):
    task = {"id": "r1-1", "item": 0, "source": "a", "reference": None, "prediction": "b", "systems": ["x"]}
    write(
        "key.json", json.dumps({"format": 1, "study": "r1", "scheme": "rubric", "systems": ["x", "y"], "tasks": [task]})
    )
    write("export.jsonl", [{"id": "r1-1", "rater": "one", "rating": "4", "relevance": "yes", "paraeval_format": 1}])
    assert [system["score"] for system in run("rate merge key.json export.jsonl --format json").json["systems"]] == [
        4,
        None,
    ]
    write("export.jsonl", [{"id": "r1-1", "rating": "4", "paraeval_format": 2}])
    assert "later paraeval" in run("rate merge key.json export.jsonl").error


def test_only_a_later_export_of_the_same_work_withdraws_a_grade(run, write):
    run(f"rate sample {FILES} -o study")
    tasks = [row["id"] for row in table("study/sheet.csv")[:2]]

    def export(work_id, day, *ratings):
        stamp = {"rater": "Ana", "work_id": work_id, "exported_at": f"2027-01-0{day}T10:00:00.000Z"}
        return [{"id": task, "rating": rating, **stamp} for task, rating in zip(tasks, ratings, strict=True)]

    def merged(*exports):
        write("all.jsonl", [row for rows in exports for row in rows])
        outcome = run("rate merge study all.jsonl -o -")
        return [row["rating"] for row in outcome.rows], "is blank, but Ana's rating" in outcome.err

    assert merged(export("laptop", 2, "5", None), export("laptop", 1, "3", "4")) == ([5], False)
    assert merged(export("laptop", 2, "5", None), export("phone", 1, None, "4")) == ([5, 4], True)


def test_sampling_warns_of_misleading_input_with_flags_that_it_has(run, write, tmp_path):
    write("src.txt", example("src"))
    write("lower.txt", [text.lower() for text in example("preds")])
    write("chat.txt", [f"Sure! Here is a rewrite: {text}" for text in example("preds")])
    command = "rate sample lower.txt chat.txt -s src.txt -n 10"
    warnings = run(f"{command} -o first").err
    assert "lower: the predictions are lower-cased" in warnings
    assert "chat.txt, line 1, look wrapped" in warnings
    assert "warning" not in run(f"{command} -o second --normalize lower --unwrap").err
    assert len(table(tmp_path / "second/sheet.csv")) == 10


def test_one_table_can_hold_the_systems(run, write, tmp_path):
    rows = [
        {"system": name, "source": source, "prediction": text}
        for name in ("preds", "other")
        for source, text in zip(example("src"), example(name), strict=True)
    ]
    write("all.jsonl", rows)
    assert "--group-by system" in run("rate sample all.jsonl -o one").error
    run("rate sample all.jsonl -o one --group-by system")
    run(f"rate sample {EXAMPLES}/preds.txt {EXAMPLES}/other.txt -s {EXAMPLES}/src.txt -o two")
    assert (tmp_path / "one/key.json").read_bytes() == (tmp_path / "two/key.json").read_bytes()
