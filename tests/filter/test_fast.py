"""The fast Filter. Its figures come from experiments/filter, not from here."""

import pytest

import paraeval
from paraeval.models.checkpoints import MINILM, NLI_XSMALL
from tests.support import example, result

pytestmark = pytest.mark.models

SOURCE = "The ferry leaves the north pier at 7 am, and a ticket costs $12."
FAITHFUL = "A ticket is $12, and the ferry departs from the north pier at 7 am."


def test_it_keeps_a_rewrite_and_has_the_same_checks():
    predictions = [FAITHFUL, FAITHFUL.replace("$12", "$120"), "Our cat sleeps all day.", SOURCE]
    frame = paraeval.score([predictions], sources=[SOURCE], metrics=["filter", "meaning"], fast=True).to_frame()
    assert (frame["filter"] >= 3).tolist() == [True, False, False, False]
    assert frame["problems"][1] == 'number: "$12" became "$120"'
    rewrite, wrong, unrelated, copy = frame["meaning"]
    assert copy > rewrite > wrong > 1 > unrelated


def test_english_needs_two_small_models(run):
    listed = run("models download -m filter,meaning,relevance --fast --lang en").out.strip().splitlines()
    assert len(listed) == 2
    assert all(name.partition("/")[2] in "".join(listed) for name in (MINILM, NLI_XSMALL))


def test_it_reads_other_languages():
    rewrites = ["O ônibus sai cedo da rodoviária.", "O ônibus chega tarde à rodoviária."]
    ours = result("filter", [rewrites], ["É cedo que o ônibus parte da rodoviária."], fast=True)
    assert "model:fast-" in ours.signature
    assert ours.segments[0] >= 3 > ours.segments[1]


def test_a_pair_scores_the_same_alone_and_among_others():
    together = result("filter", example("preds"), example("src"), fast=True).segments
    assert result("filter", example("preds")[3:4], example("src")[3:4], fast=True).score == pytest.approx(together[3])


def test_a_text_of_100000_characters_is_judged_to_its_end():
    source = " ".join(f"Stall {number} of the market sells fresh pears to its customers." for number in range(1750))
    assert len(source) > 100_000
    rewrite = source.replace(
        "Stall 7 of the market sells fresh pears to its customers.",
        "At stall 7 of the market, customers can buy fresh pears.",
    )
    faulty = rewrite.replace("Stall 1749 of the market sells fresh", "Stall 1749 of the market refuses to sell")
    frame = paraeval.score([[rewrite, faulty]], sources=[source], metrics=["filter"], fast=True).to_frame()
    assert (frame["filter"] >= 3).tolist() == [True, False]
    assert "refuses" in frame["problems"][1]


def test_a_lost_sentence_fails_a_long_paragraph():
    things = "apples pears plums figs nuts beans peas leeks onions carrots turnips radishes".split()
    source = " ".join(f"The stall sells fresh {thing}." for thing in things)
    rewrite = " ".join(f"Fresh {thing} are sold at the stall." for thing in things)
    whole, shorter = result("filter", [rewrite] * 2, [source, f"{source} Dogs must wait outside."], fast=True).segments
    assert shorter < min(3, whole)
