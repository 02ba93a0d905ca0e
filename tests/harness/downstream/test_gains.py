import numpy as np
import pandas
import pytest
from scipy import stats

from harness.downstream.report import gain
from tests.support import near


def test_one_seed_is_a_paired_t_test_over_items():
    after, before = np.random.default_rng(0).random((2, 1, 300)) < [[[0.8]], [[0.7]]]
    found, expected = gain(after, before), stats.ttest_rel(100.0 * after[0], 100.0 * before[0])
    assert (found.p, *found.ci) == near((expected.pvalue, *expected.confidence_interval()))
    repeated = gain(after.repeat(5, axis=0), before.repeat(5, axis=0))
    assert repeated.ci == near(found.ci)  # Seeds that add nothing narrow nothing.


@pytest.mark.slow
def test_several_seeds_follow_the_two_way_analysis_of_variance():
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    after, before = np.random.default_rng(1).random((2, 3, 40)) < [[[0.9], [0.6], [0.4]], [[0.5]] * 3]
    changes = 100.0 * after - 100.0 * before
    table = pandas.DataFrame([(*place, value) for place, value in np.ndenumerate(changes)], columns=["s", "i", "y"])
    table = anova_lm(ols("y ~ C(s) + C(i)", table).fit())
    squares = table["mean_sq"].to_numpy() * [1, 1, -1]
    freedom = squares.sum() ** 2 / (squares**2 / table["df"]).sum()
    expected = stats.t.interval(0.95, freedom, changes.mean(), np.sqrt(squares.sum() / changes.size))
    assert gain(after, before).ci == near(expected)


def test_equal_arms_differ_with_p_1():
    right = np.random.default_rng(0).random((3, 50)) < 0.8
    assert (gain(right, right).ci, gain(right, right).p) == ((0, 0), 1)


@pytest.mark.parametrize(("seeds", "least"), [(2, 0.85), (5, 0.92)])
def test_intervals_cover_when_both_seeds_and_items_vary(seeds, least):
    random, hits = np.random.default_rng(0), []
    for _ in range(400):
        ease = random.normal(2.5, 2.5, 500) + random.normal(0, 0.5, (2, 1, 500)) + random.normal(0, 0.3, (2, seeds, 1))
        low, high = gain(*(ease + random.logistic(0, 0.5, ease.shape) > 0)).ci
        hits.append(low <= 0 <= high)
    assert least <= np.mean(hits) <= 0.98
