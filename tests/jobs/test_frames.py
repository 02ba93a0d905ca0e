"""The public functions on frames, datasets and paths. Each gives what its command does."""

import pickle

import numpy as np
import pandas
import pytest

import paraeval
from tests.support import EXAMPLES, S1, S2, SMALL, example, near, result

REWRITES = EXAMPLES / "rewrites.csv"


class Length(paraeval.Metric):
    """Number of words, which is undefined for a single one."""

    name = "length"
    title = "Length"
    needs = ("source",)

    def statistics(self, batch):
        lengths = np.array([len(text.split()) for text in batch.predictions], float)
        return self.mean_rows(np.where(lengths > 1, lengths, np.nan))


@pytest.fixture
def frame():
    return pandas.read_csv(REWRITES).sample(frac=0.9, random_state=0)


@pytest.mark.parametrize("index", [None, "intent", ["intent", "source"]], ids=["shuffled", "repeated", "two levels"])
def test_scores_line_up_with_the_frames_index(frame, index):
    frame = frame.set_index(index, drop=False) if index else frame
    expected = result("jaccard", list(frame["prediction"]), list(frame["source"])).segments
    for _ in range(2):  # The second time, the frame has a column of the metric's name.
        scored = paraeval.score(frame, metrics=["jaccard"]).to_frame()
        frame["jaccard"] = scored["jaccard"]
        assert frame["jaccard"].tolist() == expected
    assert scored["intent"].tolist() == frame["intent"].tolist()
    assert scored["input_jaccard"].tolist() == expected


def test_a_path_a_frame_and_a_dataset_give_the_same_rows_as_the_command(run):
    import datasets

    expected = run(f"filter {REWRITES} --by jaccard --top 1 --unwrap").rows
    frame = pandas.read_csv(REWRITES)
    for data in (REWRITES, str(REWRITES), frame, datasets.Dataset.from_pandas(frame)):
        assert paraeval.select(data, by="jaccard", top=1, unwrap=True).kept.to_dict("records") == expected


def test_kept_and_rejected_rows_share_out_the_index(frame):
    renamed = frame.rename(columns={"source": "before", "prediction": "after"})
    chosen = paraeval.select(renamed, by="jaccard", top=1, source_column="before", prediction_column="after")
    both = pandas.concat([chosen.kept, chosen.rejected]).loc[frame.index]
    assert both[list(frame)].values.tolist() == frame.values.tolist()
    assert len(chosen.kept) == frame["source"].nunique()


def test_an_empty_selection_still_has_its_columns(frame):
    kept = paraeval.select(frame, by="bleu", min=100).kept
    assert (len(kept), list(kept)) == (0, ["item", "source", "prediction", "score", "intent"])


def test_slots_may_be_arrays_gaps_and_whole_floats():
    slots = {"city": [np.array(["Lisbon", "Porto"]), None, None], "party": [np.nan, 4, 4]}
    frame = pandas.DataFrame({"source": S1, "prediction": ["to Lisbon", "for 4", "for 5"], **slots})
    chosen = paraeval.select(frame, by="jaccard", keep=["city", "party"])
    assert chosen.rejected["detail"].to_dict() == {0: "Porto", 2: "4"}


def test_a_metric_class_selects_and_what_it_cannot_score_is_rejected():
    chosen = paraeval.select([["one", "a b", "a b c"]], sources=[S1], by=Length)
    assert chosen.kept["prediction"].tolist() == ["a b c", "a b"]
    assert chosen.rejected["reason"].tolist() == ["unscored"]
    assert paraeval.score([S2], sources=[S1], metrics=Length).to_dict() == {"length": 6}


def test_compare_gives_the_commands_figures(run):
    systems = {"other": example("other"), "preds": example("preds")}
    board = paraeval.compare(systems, references=zip(example("refs")), metrics=["bleu", "ter"], ci=True)
    table = board.to_frame().set_index(["system", "metric"])
    files = f"{EXAMPLES}/other.txt {EXAMPLES}/preds.txt -r {EXAMPLES}/refs.txt"
    entry = run(f"compare {files} -m bleu,ter --ci --format json").json["systems"][1]["metrics"]["ter"]
    assert len(table) == 4
    assert table.loc["preds", "ter"][
        ["score", "delta", "p", "low", "high", "delta_low", "delta_high"]
    ].tolist() == near([entry["score"], entry["delta"], entry["p"], *entry["ci"], *entry["delta_ci"]])


def test_a_table_of_several_systems_is_compared_or_else_pooled_with_a_warning():
    frame = pandas.DataFrame({"source": S1, "prediction": [S1, S2], "system": ["copy", "ours"]})
    table = paraeval.compare(frame, group_by="system", metrics="copy-rate").to_frame()
    assert table[["system", "score"]].values.tolist() == [["copy", 100], ["ours", 0]]
    with pytest.warns(paraeval.ParaevalWarning, match="pool them"):
        assert paraeval.score(frame, metrics="copy-rate").to_dict() == {"copy-rate": 50}


def test_correlate_gives_the_commands_figures(run):
    ratings = pandas.read_csv(EXAMPLES / "ratings.csv").rename(columns={"rating": "grade"})
    (row,) = paraeval.correlate(ratings, metrics="jaccard", rating_column="grade", resamples=20).to_frame().itertuples()
    entry = run(f"correlate {EXAMPLES}/ratings.csv -m jaccard --resamples 20 --format json").json["metrics"]["jaccard"]
    assert [row.kendall, row.kendall_low, row.kendall_high] == near(
        [entry["kendall"]["value"], *entry["kendall"]["ci"]]
    )


def test_a_scorer_pickles_the_same_before_and_after_use():
    scorer = paraeval.Scorer(["relevance"], cache=True, **SMALL)
    before = pickle.dumps(scorer)
    scores = scorer([S1], sources=[S2]).to_dict()
    assert pickle.dumps(scorer) == before
    assert pickle.loads(before)([S1], sources=[S2]).to_dict() == near(scores)


def test_results_show_as_tables_in_which_text_stays_text():
    results = [
        paraeval.score([S1, S2], sources=[S2, S1], metrics="jaccard,group-bleu", ci=True),
        paraeval.compare({"<b>": [S1], "b": [S2]}, sources=[S2], metrics="jaccard"),
        paraeval.select(["<b> x"], sources=[S1], by="jaccard"),
        paraeval.correlate(EXAMPLES / "ratings.csv", metrics="jaccard", resamples=20),
    ]
    for page in (shown._repr_html_() for shown in results):
        assert "<table" in page
        assert "jaccard" in page
        assert "<b>" not in page


@pytest.mark.parametrize(
    ("function", "keywords", "message"),
    [
        ("select", {"top": 0}, "top cannot be 0"),
        ("select", {"min": "3"}, "min takes a number"),
        ("select", {"by": "rouge-l"}, "rouge-l needs references"),
        ("select", {"by": "group-bleu"}, "needs only a source"),
        ("select", {"pick": "first"}, "no part"),
        ("compare", {}, "under its name"),
        ("compare", {"group_by": "rating", "test": "t-test"}, "Unknown test"),
        ("correlate", {"resamples": 0}, "resamples cannot be 0"),
        ("train_filter", {"features": "all"}, "Unknown set of features"),
        ("train_filter", {"folds": 1}, "folds must be"),
    ],
)
def test_bad_keywords_raise_input_error(function, keywords, message):
    with pytest.raises(paraeval.InputError, match=message):
        getattr(paraeval, function)(EXAMPLES / "ratings.csv", **keywords)
