import random

import pytest

from harness.paraphrasing.paraphrase_file import Omission, ParaphraseRow, SourceMatcher, in_equal_groups


def test_a_source_finds_its_equals_and_its_own_spelling_first():
    matcher = SourceMatcher(["take 15 mg .", "Take 1.5 mg.", "Take 15 mg.", "I don't go"], ["I do not go"])
    assert matcher.find("Take 15 mg.") == [2, 0]
    assert matcher.find("TAKE 1.5 MG") == [1]
    assert matcher.find("Take 1,5 mg") is Omission.UNKNOWN_SOURCE
    assert matcher.find("I do not go.") is Omission.HELD_OUT


@pytest.mark.parametrize("seed", range(5))
def test_each_paraphrase_reaches_its_source_and_nothing_held_out_gets_through(seed):
    chance = random.Random(seed)
    texts = [f"text {number}" for number in range(20)]
    held_out = chance.sample(texts, 6)
    sources = chance.sample(texts, 12)  # Some are held out too.
    pairs = [(chance.choice(texts), chance.choice([*texts, "other", "words", ""])) for _ in range(200)]
    matcher = SourceMatcher(sources, held_out)
    rows = [ParaphraseRow("here", [text.upper()], matcher.find(f"{source}!")) for source, text in pairs]
    groups, _ = matcher.group(rows)
    safe = [(source, text) for source, text in pairs if text and source not in held_out and text not in held_out]
    assert groups == [[text.upper() for owner, text in safe if owner == source] for source in sources]


def test_lines_are_shared_out_evenly_and_only_blank_ones_may_be_left_over():
    assert in_equal_groups(["a", "b", "c", "", ""], 2) == [["a", "b"], ["c", ""]]
    assert in_equal_groups(["a", "b", "c"], 2) is in_equal_groups(["a"], 2) is None
