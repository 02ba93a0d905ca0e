import itertools
from statistics import mean

import pytest
import sacrebleu
from hypothesis import given, strategies

from paraeval import InputError
from paraeval.metrics import diversity
from tests.support import S1, S2, data, lines, near, result, streams, words

SENTENCE = sacrebleu.BLEU(effective_order=True)
groups = strategies.lists(strategies.lists(words, min_size=2, max_size=6), min_size=1, max_size=4)


def others(group):
    return [group[:at] + group[at + 1 :] for at in range(len(group))]


def leave_one_out(group):
    return [SENTENCE.sentence_score(*pair).score for pair in zip(group, others(group), strict=True)]


@given(groups)
def test_group_bleu_is_leave_one_out_sentence_bleu(made):
    ours, expected = result("group-bleu", made, lang="en"), list(map(leave_one_out, made))
    assert ours.segments == near(list(itertools.chain(*expected)))
    assert ours.score == near(mean(map(mean, expected)))


def test_group_bleu_on_real_groups_of_ten():
    made = lines(data("quora/outputs/Vicuna-10-pgs.txt"))
    made = [made[start : start + 10] for start in range(0, 500, 10)]
    assert result("group-bleu", made).score == near(mean(mean(leave_one_out(group)) for group in made))


@given(groups)
def test_mbleu_pools_each_groups_counts(made):
    expected = mean(SENTENCE.corpus_score(group, streams(others(group))).score for group in made)
    assert result("mbleu", made, lang="en").score == near(expected)


@given(groups)
def test_pairwise_bleu_is_the_mean_over_ordered_pairs(made):
    pairs = (itertools.permutations(group, 2) for group in made)
    expected = mean(mean(SENTENCE.sentence_score(one, [other]).score for one, other in each) for each in pairs)
    assert result("pairwise-bleu", made, lang="en").score == near(expected)


def test_duplicates_score_100_and_the_group_size_is_signed():
    ours = result("group-bleu", [[S1, S1, S1]])
    assert ours.score == 100
    assert "|group:3|" in ours.signature


def test_a_group_of_one_has_no_diversity():
    assert result("group-bleu", [S1, S2]).score is None
    assert result("group-bleu", [[S1, S1], [S2]]).segments == [100, 100, None]
    assert result("group-bleu", [[S1, S1], [S2]]).score == 100


def test_dist_is_counted_within_an_item_and_then_averaged():
    made = [["a b a b", "a b c"], ["x y"]]
    assert [result(f"dist-{order}", made).score for order in (1, 2, 3, 4)] == near(
        [(300 / 7 + 100) / 2, (60 + 100) / 2, 100, 100]
    )
    assert result("dist-4", [["a b", "c"]]).score is None


def test_pairwise_bleu_refuses_an_item_of_thousands_and_group_bleu_takes_it():
    made = [[S1, S2] * 2500]
    with pytest.raises(InputError, match=r"predictions\[0\]: 5000 predictions .* limit of 1000"):
        result("pairwise-bleu", made)
    assert result("group-bleu", made).score == near(100)


def test_pairwise_bleu_is_the_same_in_chunks(monkeypatch):
    made = [[S1, S2, f"{S1} again", "the red fox"], [S2, S2]]
    whole = result("pairwise-bleu", made).segments
    monkeypatch.setattr(diversity, "_PAIRS_AT_ONCE", 2)
    assert result("pairwise-bleu", made).segments == near(whole)
