"""`filter --training-set`, over grades that the tests choose."""

import pandas
import pytest

import paraeval

ROWS = pandas.DataFrame(
    [
        ("Open the door.", "good 3.5", "door", 1),
        ("Feed the cat.", "bad 2", "pet", 2),
        ("Open the door.", "best 5", "door", 3),
        ("Open the door.", "also 4", "house", 4),
        ("Shut the door.", "", "door", 5),
    ],
    columns=["text", "paraphrase", "label", "id"],
    index=[9, 8, 7, 6, 5],
)
EXPECTED = [
    ["Open the door.", "door", 1, False],
    ["best 5", "door", 3, True],
    ["good 3.5", "door", 1, True],
    ["Open the door.", "house", 4, False],
    ["also 4", "house", 4, True],
    ["Feed the cat.", "pet", 2, False],
    ["Shut the door.", "door", 5, False],
]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("batch_bytes", [1, 1 << 20])
def test_each_original_stands_once_before_its_kept_rewrites(run, graded, monkeypatch, suffix, batch_bytes):
    monkeypatch.setattr("paraeval.core.store.BATCH_BYTES", batch_bytes)
    monkeypatch.setattr("paraeval.core.store._VALUES_FOR_EACH_MEASURED", 1)
    getattr(ROWS, f"to_{suffix}")(f"rows.{suffix}", index=False)
    outcome = run(f"filter rows.{suffix} --training-set train.{suffix}")
    written = getattr(pandas, f"read_{suffix}")(f"train.{suffix}")
    assert list(written) == ["text", "label", "id", "is_paraphrase"]
    assert written.values.tolist() == EXPECTED
    assert "By label: door 2 + 2, house 1 + 1, pet 1 + 0.\n1 label lost all rewrites: pet." in outcome.err


def test_a_frames_own_names_and_types_stay(graded):
    frame = ROWS.rename(columns={"text": "Question", "id": "is_paraphrase"}).astype({"label": "category"})
    made = paraeval.select(frame, source_column="Question").training_set
    assert list(made) == ["Question", "label", "input_is_paraphrase", "is_paraphrase"]
    assert made.values.tolist() == EXPECTED
    assert made.index.is_unique
    assert made["label"].dtype == frame["label"].dtype


def test_a_source_that_several_items_share_stands_once_and_a_blank_one_not_at_all(graded):
    made = paraeval.select(["one 4", "two 4", "three 4"], sources=["Open it.", "", "Open it."]).training_set
    assert made.to_dict("list") == {"text": ["Open it.", "one 4", "three 4"], "is_paraphrase": [False, True, True]}


def test_it_never_replaces_the_input(run):
    ROWS.to_csv("rows.csv", index=False)
    assert "also an input" in run("filter rows.csv --training-set rows.csv").error
