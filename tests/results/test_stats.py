import itertools
from unittest import mock

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given, strategies
from scipy import stats
from statsmodels.stats.multitest import multipletests

import paraeval
from experiments.coverage import both_tests, population, simulate
from paraeval.results.correlation import Correlation, _weighted_coefficients, correlations, krippendorff_alpha
from paraeval.results.resampling import Paired, Resampling, holm
from tests.support import example, near


def mean(sums):
    return sums[..., 0] / sums[..., 1]


def rows(values):
    return np.column_stack([values, np.ones(len(values))])


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["bleu", "group-bleu"])
def test_intervals_cover_and_tests_keep_their_level(metric):
    rates = simulate(*population(2000, [metric])[0], sources=150, trials=600, resamples=400)
    # Three standard errors of 600 trials.
    assert (rates.covered, rates.bootstrap, rates.randomisation) == near((0.95, 0.05, 0.05), 0.027)


def test_randomisation_nears_the_exact_permutation_test():
    one, other = np.random.default_rng(0).normal([[0], [0.7]], size=(2, 10))
    signs = np.array(list(itertools.product([1, -1], repeat=10)))
    exact = (np.abs(signs @ (other - one)) >= abs((other - one).sum()) - 1e-12).mean()
    assert both_tests(Paired(mean, rows(one), rows(other)), Resampling(20_000))[1] == near(exact, 0.005)


def test_identical_systems_have_p_1_and_distant_ones_the_least_p():
    same, resampling = rows(np.random.default_rng(0).random(50)), Resampling(999)
    for other, expected in ((same, 1), (rows(same[:, 0] + 5), 0.001)):
        assert both_tests(Paired(mean, same, other), resampling) == (expected, expected)


def test_sources_are_resampled_not_candidates():
    def interval(made, sources):
        return paraeval.score(made, sources=sources, metrics="jaccard", ci=True)["jaccard"].ci

    once = interval(example("preds"), example("src"))
    assert interval([[text] * 20 for text in example("preds")], example("src")) == near(once)
    assert interval(example("preds") * 20, example("src") * 20) == near(once)
    assert interval(["a"], ["b"]) is None


@given(strategies.lists(strategies.floats(0, 1), min_size=1, max_size=8))
def test_holm_equals_statsmodels(p_values):
    with mock.patch("gc.collect"):  # statsmodels collects at every call, which is slow once torch is loaded.
        assert holm([*p_values, np.nan])[:-1] == near(multipletests(p_values, method="holm")[1].tolist())


@pytest.mark.parametrize("level", ["ordinal", "nominal"])
@given(
    strategies.lists(
        strategies.lists(strategies.none() | strategies.integers(0, 5), min_size=3, max_size=3), min_size=2, max_size=12
    )
)
def test_alpha_equals_krippendorff(level, table):
    units = [[value for value in row if value is not None] for row in table]
    assume(len({value for unit in units if len(unit) > 1 for value in unit}) > 1)
    expected = krippendorff.alpha(np.array(table, float).T, level_of_measurement=level, value_domain=range(6))
    assert krippendorff_alpha(units, 6, ordinal=level == "ordinal") == near(expected)


def test_alpha_is_undefined_without_overlap_or_variation():
    assert krippendorff_alpha([[1], [2]], 6, ordinal=True) is None
    assert krippendorff_alpha([[1, 1], [1, 1]], 6, ordinal=True) is None


def test_correlations_equal_scipy_and_skip_undefined_scores():
    chance = np.random.default_rng(0)
    ratings = chance.integers(6, size=400).astype(float)
    scores = ratings + chance.normal(0, 2, 400)
    found = correlations(np.append(scores, np.nan), np.append(ratings, 1), np.arange(401), Resampling(500))
    expected = [test(scores, ratings).statistic for test in (stats.pearsonr, stats.spearmanr, stats.kendalltau)]
    assert [each.value for each in found.values()] == near(expected)
    assert found["pearson"].ci == near(tuple(stats.pearsonr(scores, ratings).confidence_interval()), 0.02)
    assert correlations(np.ones(400), ratings, np.arange(400), Resampling())["kendall"] == Correlation(None, None)


def test_a_correlations_interval_resamples_sources_and_is_centred_on_its_estimate():
    scores, ratings = np.random.default_rng(0).normal(size=(2, 24))
    sources, resampling = np.arange(24) // 3, Resampling(100)
    draws = [np.repeat(np.arange(24), times[sources].astype(int)) for times in np.vstack(list(resampling.weights(8)))]
    taus = np.array([stats.kendalltau(scores[drawn], ratings[drawn]).statistic for drawn in draws])
    found = correlations(scores, ratings, sources, resampling)["kendall"]
    assert found.ci == near(tuple(np.percentile(taus - np.median(taus) + found.value, [2.5, 97.5])))


def test_without_sources_items_with_the_same_references_are_resampled_together():
    def interval(times):
        report = paraeval.score(
            example("preds") * times, references=example("refs") * times, metrics="rouge-1", ci=True
        )
        return report["rouge-1"].ci

    assert interval(20) == near(interval(1))


def test_rounding_does_not_break_a_tie():
    """With one source that differs, every swap gives the observed gap or its opposite."""
    assert both_tests(Paired(mean, rows([0, 0]), rows([0, 1 / 3])), Resampling(200))[1] == 1


@pytest.mark.parametrize("seed", range(40))
def test_a_weight_counts_as_so_many_copies_of_a_pair(seed):
    random = np.random.default_rng(seed)
    count = random.choice([2, 5, 80])
    scores, ratings = (1000 + random.integers(random.choice([2, 7, 1000]), size=count) / 10 for _ in range(2))
    weights = random.multinomial(count, np.full(count, 1 / count), size=4)
    for times, found in zip(weights, _weighted_coefficients(scores, ratings, weights.T.astype(float)), strict=True):
        sides = np.repeat([scores, ratings], times, axis=1)
        if np.ptp(sides, axis=1).all():
            tests = (stats.pearsonr, stats.spearmanr, stats.kendalltau)
            assert found == pytest.approx([test(*sides).statistic for test in tests], abs=1e-9)
        else:
            assert np.isnan(found).all()
