"""The bounds against SciPy's, and the promise by simulation."""

import numpy as np
import pytest
from scipy import stats

from paraeval.results.calibration import LabelledScores
from tests.support import near


def separate(is_bad, copies=1):
    """Rows from the best to the worst, each of them `copies` times under one source."""
    numbers = np.repeat(np.arange(len(is_bad)), copies)
    return LabelledScores(-numbers.astype(float), np.array(is_bad, bool)[numbers], numbers)


def sample(chance, sources, sizes, bad_chance, together):
    """With the probability `together`, a row is bad or good by its source's draw rather than its own."""
    owners = np.repeat(np.arange(sources), chance.choice(sizes, sources))
    shared = chance.random(len(owners)) < together
    scores, draws = np.where(shared, chance.random((2, sources))[:, owners], chance.random((2, len(owners))))
    return LabelledScores(scores, draws < bad_chance(scores), owners)


@pytest.mark.parametrize(("bad", "rows"), [(0, 1), (0, 45), (3, 100), (7, 7)])
@pytest.mark.parametrize("copies", [1, 4])
def test_the_bound_is_clopper_and_pearsons_and_a_source_counts_once(bad, rows, copies):
    kept = separate([True] * bad + [False] * (rows - bad), copies).kept_at(np.array([-1000.0]))
    assert kept.upper_bound[0] == near(stats.binomtest(bad, rows, alternative="less").proportion_ci(0.9).high)


def test_45_good_sources_are_just_enough_however_many_rows_they_have():
    assert separate([False] * 45 + [True] * 20).threshold(0.05) == -44
    assert separate([False] * 44 + [True] * 20, copies=10).threshold(0.05) is None


def test_a_bad_row_among_the_very_best_does_not_end_the_search():
    assert separate([True] + [False] * 199 + [True] * 100).threshold(0.05) <= -199


def test_a_large_source_among_the_best_does_not_end_the_search():
    sources = np.array([*range(45), *[45] * 5, *range(46, 86)])
    assert LabelledScores(-np.arange(90.0), np.zeros(90, bool), sources).threshold(0.05) == -89


def test_the_labels_that_it_asks_for_are_enough_and_none_help_a_useless_score():
    few = [False] * 14 + [True] * 6
    needed = separate(few).labels_needed(0.05)
    assert 45 / 0.7 <= needed <= 100
    assert separate(np.repeat(few, -(-needed // 20))).threshold(0.05) is not None
    assert separate([False, False, True] * 100).labels_needed(0.05) is None


def test_a_threshold_is_short_and_keeps_the_score_that_it_came_from():
    scores = np.array([4.999999, 3.14159, 2.9, 0.29, np.nan])
    curve = LabelledScores(scores, np.zeros(5, bool), np.arange(5)).curve()
    assert (curve.thresholds.tolist(), curve.rows.tolist()) == ([4.99, 3.14, 2.9, 0.29], [1, 2, 3, 4])


CLUSTERS = pytest.mark.parametrize(
    ("sources", "sizes", "together"), [(100, [1], 0), (500, [1], 0), (150, [4], 1), (200, [1, 2, 8], 0.9)]
)


@pytest.mark.slow
@CLUSTERS
def test_where_every_threshold_is_just_too_bad_one_is_seldom_given(sources, sizes, together):
    """The hardest case. Over 400 runs, a true 10% stays under 13% at two standard errors."""
    chance = np.random.default_rng(0)
    given = [sample(chance, sources, sizes, lambda _: 0.051, together).threshold(0.05) for _ in range(400)]
    assert np.mean([threshold is not None for threshold in given]) < 0.13


@pytest.mark.slow
@CLUSTERS
def test_where_better_scores_are_less_often_bad_it_finds_a_threshold_that_keeps_the_promise(sources, sizes, together):
    """Above t, the share of bad rows is (1 - t) ** 7 / 8."""
    chance = np.random.default_rng(0)
    given = [sample(chance, sources, sizes, lambda x: (1 - x) ** 7, together).threshold(0.05) for _ in range(200)]
    shares = [(1 - threshold) ** 7 / 8 for threshold in given if threshold is not None]
    assert len(shares) > 160
    assert sum(share > 0.05 for share in shares) <= 20
