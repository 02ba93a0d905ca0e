"""Several systems side by side."""

import numpy as np
import pytest

import paraeval
from paraeval.core.corpus import Corpus
from paraeval.core.items import Item
from paraeval.core.settings import Settings
from paraeval.engine.evaluation import Evaluator
from paraeval.results.gate import Requirement, failures
from paraeval.results.resampling import Resampling
from paraeval.results.summary import summarise
from tests.support import near


class Number(paraeval.Metric):
    name = "number"

    def statistics(self, batch):
        return self.mean_rows(list(map(float, batch.predictions)))


def reports(*systems):
    """Each system is a name and its score for each source."""
    corpora = [
        Corpus(name, [Item((str(score),), f"source {index}") for index, score in enumerate(scores)])
        for name, scores in systems
    ]
    return Evaluator([Number], Settings()).evaluate(corpora)


def comparisons(summary):
    return [system.entries["number"].comparison for system in summary.systems]


BASE = np.random.default_rng(0).normal(size=30)


@pytest.mark.parametrize("test", ["bootstrap", "randomisation"])
def test_a_clear_gap_is_significant_among_many_tests(test):
    equals = [(f"equal {number}", BASE) for number in range(69)]
    summary = summarise(reports(("base", BASE), *equals, ("better", BASE + 5)), Resampling(), test=test)
    assert summary.resampling.resamples == 7000
    assert [each.p for each in comparisons(summary)[1:]] == near([1] * 69 + [70 / 7001])


def test_a_small_table_keeps_its_resamples_and_takes_p_from_the_named_test():
    other = BASE + np.random.default_rng(1).normal(0.3, size=30)
    systems = reports(("base", BASE), ("other", other), ("same", BASE))
    for test in ("bootstrap", "randomisation"):
        summary = summarise(systems, Resampling(), test=test)
        first, found, _ = comparisons(summary)
        assert (first, summary.resampling) == (None, Resampling())
        assert found.p_bootstrap != found.p_randomisation
        assert found.p == near(min(1, 2 * getattr(found, f"p_{test}")))
    assert found.delta == near((other - BASE).mean())
    assert found.delta_ci[0] < found.delta < found.delta_ci[1]


def test_runs_are_averaged():
    summary = summarise(reports(("base", BASE), ("ours", BASE + 1), ("ours", BASE + 3)), Resampling(), test="bootstrap")
    entry = summary.systems[1].entries["number"]
    assert (entry.score, entry.sd) == near((BASE.mean() + 2, 2**0.5))
    assert entry.comparison.delta_ci == near((2, 2))


def test_each_system_is_tested_against_the_first_of_its_group():
    systems = reports(("base", BASE), ("ours", BASE + 1), ("base", BASE[:20] + 7), ("ours", BASE[:20] + 5))
    summary = summarise(systems, Resampling(999), test="bootstrap", groups=["news", "news", "law", "law"])
    assert [system.label for system in summary.systems] == ["base: news", "ours: news", "base: law", "ours: law"]
    assert [each and each.delta for each in comparisons(summary)] == near([None, 1, None, -2])
    assert [each and each.p for each in comparisons(summary)] == near([None, 0.002, None, 0.002])
    (failure,) = failures(summary, [Requirement("number", "<", 6)])
    assert failure.startswith("base: law fails")


def test_the_interval_of_runs_is_that_of_their_mean():
    def interval(*systems):
        return summarise(reports(*systems), Resampling(), ci=True).systems[0].entries["number"].ci

    assert interval(("ours", BASE), ("ours", 3 * BASE)) == near(interval(("mean", 2 * BASE)))


def test_one_source_gives_a_difference_but_no_bootstrap():
    _, found = comparisons(summarise(reports(("base", [1]), ("ours", [3])), Resampling(), test="bootstrap"))
    assert (found.delta, found.delta_ci, found.p, found.p_randomisation) == (2, None, None, 1)
