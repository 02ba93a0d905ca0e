"""`correlate --benchmark`, and the rated sets that it reads."""

import pandas
import pytest
from sacrebleu import sentence_bleu
from scipy.stats import pearsonr

import paraeval
from paraeval.filter.model import load_shipped
from paraeval.filter.reader import READERS
from paraeval.readers.rated_sets import RATED_SETS, text_key
from tests.support import data


@pytest.fixture
def _rated_sets():
    data("judgments")


needs_rated_sets = pytest.mark.usefixtures("_rated_sets")


class Length(paraeval.Metric):
    name = "length"
    needs = ("source",)
    trained_on = ("pawsx-de",)

    def statistics(self, batch):
        return self.mean_rows(list(map(len, batch.predictions)))


@needs_rated_sets
@pytest.mark.slow
def test_every_set_is_scored_in_its_own_language(run):
    found = run("correlate --benchmark -m self-bleu --sample 60 --resamples 20 --format json").json
    assert list(found["sets"]) == found["unseen"]["sets"]
    assert set(found["sets"]) == set(RATED_SETS)
    for name, tokenize in (("stsb", "13a"), ("bq", "zh")):
        rows = RATED_SETS[name].pairs("test")[:60]
        scores = [sentence_bleu(row.prediction, [row.source], tokenize=tokenize).score for row in rows]
        expected = pearsonr(scores, [row.meaning for row in rows]).statistic
        assert found["sets"][name]["metrics"]["self-bleu"]["pearson"]["value"] == pytest.approx(expected)
    values = [each["metrics"]["self-bleu"]["pearson"]["value"] for each in found["sets"].values()]
    assert found["unseen"]["mean_pearson"]["self-bleu"] == pytest.approx(sum(values) / len(values))


@needs_rated_sets
@pytest.mark.slow
def test_a_plugin_says_what_it_trained_on():
    frame = paraeval.correlate(benchmark=True, metrics=[Length, "jaccard"], lang="de", sample=20).to_frame()
    assert frame[["set", "metric", "trained"]].to_numpy().tolist() == [
        ["pawsx-de", "length", True],
        ["pawsx-de", "jaccard", False],
    ]


@needs_rated_sets
@pytest.mark.models
def test_a_users_filter_is_marked_where_it_trained_and_left_out_of_other_languages(run):
    ratings = pandas.DataFrame(RATED_SETS["assin2"].pairs("train")[:20], columns=["source", "prediction", "rating"])
    paraeval.train_filter(ratings, lang="pt", features="paper", folds=2, resamples=20).save("own.json")
    outcome = run("correlate --benchmark -m filter --filter-model own.json --sample 10 --resamples 20")
    assert "filter is left out of the sets in en, zh, de, es, fr" in outcome.err
    marked = {line.split()[0]: "+" in line for line in outcome.out.splitlines() if " pt " in line}
    assert marked == {"stsb-pt": False, "assin2": True}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("correlate", "either a table of ratings or --benchmark"),
        ("correlate ratings.csv --benchmark", "either a table of ratings or --benchmark"),
        ("correlate ratings.csv --sample 20", "size of each set in --benchmark"),
        ("correlate --benchmark -m bleu", "bleu needs references, which the rated sets lack"),
        ("correlate --benchmark -m jaccard --lang fi", "language of a rated set"),
    ],
)
def test_a_benchmark_that_cannot_run_gets_one_line(run, line, message):
    assert message in run(line).error


@needs_rated_sets
@pytest.mark.slow
@pytest.mark.parametrize("name", ["tpme", "dwiki", "llm-simplification", "sgdd", "demetr", "pawsx-de"])
def test_a_set_that_was_published_whole_is_split_by_source(name):
    tested, trained = ({text_key(row.source) for row in RATED_SETS[name].pairs(split)} for split in ("test", "train"))
    assert tested
    assert trained
    assert tested.isdisjoint(trained)
    meanings = [row.meaning for row in RATED_SETS[name].pairs("test")]
    assert 0 <= min(meanings) < 0.5 < max(meanings) <= 1


@pytest.mark.parametrize("score", ["filter", "strict", "meaning"])
@pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
def test_the_shipped_models_trained_on_known_sets_and_on_none_that_is_withheld(score, reader):
    used = {*load_shipped(score, reader).card.trained_on, *reader.trained_on}
    assert used <= RATED_SETS.keys() - {"tpme", "multipit", "dwiki"}
