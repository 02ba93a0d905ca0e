"""Metrics that users write: installed by a package, or given as a class."""

import math
import pickle
import warnings
from types import SimpleNamespace

import numpy as np
import pytest

import paraeval
from paraeval import InputError, ParaevalError, ParaevalWarning
from paraeval.metrics import registry
from paraeval.metrics.base import Option
from paraeval.metrics.rows import Rows
from tests.support import S1, S2, near, result


def metric(statistics, **attributes):
    """A class that no module holds, like one from a notebook or a function."""
    return type("Mine", (paraeval.Metric,), {"name": "mine", "statistics": statistics, **attributes})


def lengths(self, batch):
    return self.mean_rows([len(text.split()) for text in batch.predictions])


def source_lengths(self, batch):
    return self.mean_rows([len(text.split()) for text in batch.sources])


def scored(kind, predictions=("a b", S2), **arguments):
    return paraeval.score(list(predictions), metrics=[kind], **arguments)["mine"]


@pytest.fixture
def install(monkeypatch):
    def entry_point(kind):
        monkeypatch.setattr(registry, "_plugins", lambda: {"mine": SimpleNamespace(load=lambda: kind)})
        return "mine"

    return entry_point


def test_another_package_adds_a_metric_and_gets_intervals(install):
    install(metric(lengths))
    assert result("mine", ["a b", S2]).score == 4
    assert scored("mine", ci=True).ci == (2, 6)


def test_a_class_scores_in_worker_processes_beside_a_name():
    report = paraeval.score(["a b", S2], sources=[S1, S2], metrics=[metric(lengths), "copy-rate"], jobs=2)
    assert report.to_dict() == {"mine": 4, "copy-rate": 50}


def test_a_class_takes_options_in_its_own_spelling():
    def scaled(self, batch):
        return self.mean_rows([self.values["per_word"] * len(text.split()) for text in batch.predictions])

    kind = metric(scaled, options={"per_word": Option(int, 1, "what a word is worth")})
    ours = scored(kind, options={"mine.per_word": 3})
    assert (ours.score, ours.signature) == (12, "mine|v:1|per_word:3|norm:none")


def test_an_edited_class_is_not_served_from_the_cache():
    for worth in (1, 2):
        kind = metric(lambda self, batch, worth=worth: self.mean_rows([worth] * 2), uses_model=True)
        assert scored(kind, cache=True).score == worth


def test_a_plugin_that_reads_more_than_it_needs_is_not_served_from_the_cache(install):
    name = install(metric(source_lengths, uses_model=True))
    assert [scored(name, ["x"], sources=[source], cache=True).score for source in ("a b", S1)] == [2, 6]


def test_named_columns_reach_the_score_the_segments_the_interval_and_the_warnings():
    def counts(self, batch):
        return np.array([[len(text.split()), len(text)] for text in batch.predictions])

    kind = metric(
        counts,
        columns=("words", "letters"),
        aggregate=lambda self, sums: sums["letters"] / sums["words"],
        warnings=lambda self, rows: iter([f"{rows['words'].sum():g} words"]),
    )
    with pytest.warns(ParaevalWarning, match="3 words"):
        ours = scored(kind, ["a b", "abc"], ci=True)
    assert (ours.score, ours.segments, ours.ci) == (2, [1.5, 3], (1.5, 3))


def test_a_plugins_own_third_column_is_not_truncation():
    kind = metric(lambda self, batch: np.ones((2, 3)), columns=("total", "count", "more"), uses_model=True)
    with warnings.catch_warnings():
        warnings.simplefilter("error", ParaevalWarning)
        assert scored(kind).score == 1


def test_truncation_given_to_mean_rows_is_announced_from_the_cache_too(install):
    calls = []

    def truncating(self, batch):
        calls.append(batch)
        return self.mean_rows([1, 2], [True, False])

    name = install(metric(truncating, columns=("total", "count", "truncated"), uses_model=True))
    for _ in range(2):
        with pytest.warns(ParaevalWarning, match="only the start of the text for 1 prediction"):
            scored(name, cache=True)
    assert len(calls) == 1


def test_a_score_of_only_the_start_of_a_text_passes_no_gate_and_earns_no_reward(install, run, write):
    kind = metric(lambda self, batch: self.mean_rows([4, 3], [True, False]), columns=("total", "count", "truncated"))
    name = install(kind)
    write("pairs.jsonl", [{"source": "a cat", "prediction": text} for text in ("one kitten", "some feline")])
    outcome = run(f"score pairs.jsonl -m {name} --require '{name}>=1'")
    assert outcome.status == 1
    assert "only the start of the text, for 1 prediction" in outcome.err
    with pytest.warns(ParaevalWarning, match="only the start"):
        assert paraeval.Reward(metric=kind)(completions=["one kitten", "some feline"], source=["a cat"] * 2) == [0, 3]


def test_nan_is_left_out_of_a_mean():
    ours = scored(metric(lambda self, batch: self.mean_rows([math.nan, 3])))
    assert (ours.score, ours.segments) == (3, [None, 3])


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (metric(lengths, needs=("sources",)), "needs of mine: 'sources'. Did you mean 'source'"),
        (metric(lengths, needs="source"), "mine needs sources"),
        (metric(lengths, name=""), "has no name"),
        (metric(paraeval.Metric.statistics), "no method statistics"),
        (metric(lengths, columns=("total", "count", "more")), "names 3 columns but gives 2"),
        (metric(lambda self, batch: self.mean_rows([math.inf, 1])), "not finite"),
        (metric(lambda self, batch: self.mean_rows([-math.inf, 1])), "not finite"),
        (metric(lambda self, batch: self.mean_rows([1])), "one row"),
        (len, "not a metric"),
    ],
)
def test_a_slip_in_a_class_is_named(kind, message):
    with pytest.raises(ParaevalError, match=message):
        scored(kind)


def test_two_metrics_cannot_share_a_name():
    with pytest.raises(InputError, match="Two different metrics are named bleu"):
        paraeval.score([S1], references=[S1], metrics=["bleu", metric(lengths, name="bleu")])


def test_names_stay_with_whole_rows_only():
    rows = Rows.of(first=[1, 2], second=[3, 4])
    assert pickle.loads(pickle.dumps(rows))["second"] == near([3, 4])
    for derived in (rows[:, ::-1], rows * 2, rows.sum(axis=0)):
        assert type(derived) is np.ndarray
    with pytest.raises(KeyError, match="No column is named 'third'"):
        rows["third"]
