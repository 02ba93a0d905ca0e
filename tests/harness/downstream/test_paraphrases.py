import random

import pytest

from harness.downstream import paraphrases
from paraeval import InputError, ParaevalWarning
from tests.harness.support import labelled, reworded


@pytest.fixture
def read(write, split):
    return lambda name, content: paraphrases.read(str(write(name, content)), split)


@pytest.fixture
def lines(split):
    return [line for text in split.sources for line in reworded(text)]


def test_lines_and_rows_in_any_order_give_the_same(read, split, lines):
    expected = list(map(reworded, split.sources))
    rows = [{"source": text.upper(), "paraphrases": reworded(text)} for text in reversed(split.sources)]
    assert read("a.txt", "\r\n".join(lines) + "\r\n\r\n") == read("a.jsonl", rows) == expected
    assert read("a.txt", [*lines[:-2], "", " "]) == [*expected[:-1], expected[-1][:3]]


def test_lines_that_do_not_match_the_pool_are_refused_with_the_cause(read, split, lines):
    others = [line for row in labelled(60, seed=1) for line in reworded(row["text"])]
    for content, told in [
        (lines[:-1], "299 lines but the pool has 60 texts.* 300 for 5 each"),
        ([*lines, "one more"], "301 lines but the pool has 60"),
        ([lines[at] for seat in range(5) for at in range(seat, 300, 5)], "goes through the pool 5 times"),
        (random.Random(0).sample(lines, 300), "line 1: from about here"),
        (lines[:100] + lines[105:] + lines[:5], "line 101: from about here"),
        (others, "do not resemble their texts"),
        ([""] * 300, "no paraphrase that is not blank"),
    ]:
        with pytest.raises(InputError, match=told):
            read("a.txt", content)


def test_rows_that_do_not_match_the_pool_are_refused_with_the_cause(read, split):
    rows = [{"source": text, "prediction": f"so {text}"} for text in split.sources]
    for content, told in [
        ([*rows, {"source": "a stranger", "prediction": "x"}], "line 61: the source 'a stranger' is not in the pool"),
        ([{"source": split.test[0].text, "prediction": "x"}], "no paraphrase that can be used"),
        ([{"prediction": "x"}], "no source column"),
    ]:
        with pytest.raises(InputError, match=told):
            read("a.jsonl", content)


def test_a_table_may_lack_sources_and_nothing_held_out_gets_through(read, split):
    rows = [{"source": text, "prediction": f"so {text}"} for text in [*split.sources[1:], split.test[0].text]]
    rows.append({"source": split.sources[1], "prediction": split.dev[0].text})
    with pytest.warns(ParaevalWarning) as caught:
        assert read("a.jsonl", rows) == [[], *([f"so {text}"] for text in split.sources[1:])]
    told = " ".join(str(warning.message) for warning in caught)
    assert "1 paraphrase of dev and test texts" in told
    assert "no paraphrase for 1 of 60 texts" in told
    assert "1 paraphrase close to a dev or test text" in told


@pytest.mark.parametrize("count", [1, 2, 5])
def test_lines_may_follow_the_whole_data_though_their_number_suits_the_pool_too(read, split, count):
    with pytest.warns(ParaevalWarning, match=f"Left out {60 * count} paraphrases of dev and test texts"):
        found = read("a.txt", [line for row in labelled() for line in reworded(row["text"], count)])
    assert found == [reworded(text, count) for text in split.sources]
    twice_as_many = [reworded(text, count) * 2 for text in split.sources]
    assert read("a.txt", [line for group in twice_as_many for line in group]) == twice_as_many


@pytest.mark.parametrize("part", ["dev", "test"])
@pytest.mark.parametrize(
    "disguise",
    [
        str,
        lambda text: f"{text.upper()} ?",
        lambda text: f"tell me {text} now",
        lambda text: " ".join(text.split()[::-1]),
    ],
)
def test_a_smuggled_text_is_caught(read, split, lines, part, disguise):
    lines[41] = disguise(getattr(split, part)[3].text)
    with pytest.raises(InputError, match=f"line 42: this (nearly )?repeats the {part} text"):
        read("a.txt", lines)


def test_a_models_chance_hit_is_left_out(split):
    made = [[split.test[0].text, "", "another"], *map(reworded, split.sources[1:])]
    with pytest.warns(ParaevalWarning, match="Left out 1 paraphrase"):
        assert paraphrases.from_model(made, split) == [["another"], *made[1:]]
