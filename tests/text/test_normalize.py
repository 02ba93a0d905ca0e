"""Formatting is scored as given, with a warning that names the step which removes it."""

import warnings

import pytest
from hypothesis import given

import paraeval
from paraeval import ParaevalWarning
from paraeval.text.normalize import STEPS, normalize
from tests.support import example, near, result, words

SOURCES = ["It isn't John's fault, is it?", "We can't stay (sadly) past 3.30.", "Who's paying for this?"]


@pytest.mark.parametrize(
    ("step", "predictions"),
    [
        ("lower", [text.lower() for text in SOURCES]),
        (
            "detok",
            [
                "It is n't John 's fault , is it ?",
                "We can &apos;t stay -LRB- sadly -RRB- past 3.30 .",
                "Who 's paying for this ?",
            ],
        ),
        ("bpe", [text.replace("a", "a@@ ") for text in SOURCES]),
        ("bpe", ["▁" + text.replace(" ", " ▁").replace("a", "a ") for text in SOURCES]),
        ("quotes", [text.replace("'", "’") for text in SOURCES]),
        ("quotes", [text.replace("a", "a\u200b") for text in SOURCES]),
        ("quotes", [f'"{text}"' for text in SOURCES]),
        ("quotes", [f"{number}. {text}" for number, text in enumerate(SOURCES, 1)]),
    ],
    ids=["lower", "tokenised", "bpe", "sentencepiece", "curly", "zero-width", "wrapped", "numbered"],
)
def test_a_difference_of_format_is_named_and_its_step_removes_it(step, predictions):
    with pytest.warns(ParaevalWarning, match=f"normalize='{step}' "):
        assert result("edit-distance", predictions, SOURCES).score > 0
    with warnings.catch_warnings():
        warnings.simplefilter("error", ParaevalWarning)
        ours = result("edit-distance", predictions, SOURCES, normalize=step)
    assert ours.score == 0
    assert ours.signature.endswith(f"norm:{step}")


@pytest.mark.filterwarnings("error::paraeval.ParaevalWarning")
def test_clean_text_gets_no_warning_and_is_left_alone():
    assert paraeval.score(
        example("preds"), sources=example("src"), references=example("refs"), metrics="bleu,self-bleu"
    )
    assert [normalize(text, ["bpe", "detok", "quotes"]) for text in SOURCES] == SOURCES


@pytest.mark.parametrize(("text", "lang"), [("今天的天气真的很不错", "zh"), ("今日はとても天気がいいですね", "ja")])
def test_unspaced_text_that_is_called_english_is_warned_of(text, lang):
    with pytest.warns(ParaevalWarning, match=f"Pass lang='{lang}'"):
        result("self-bleu", [text], [text], lang="en")
    assert result("self-bleu", [text], [text], lang=lang).score == near(100)


def test_english_models_are_not_applied_to_portuguese_in_silence():
    with pytest.warns(ParaevalWarning, match="does not look like English"):
        result("self-bleu", ["o menino está comendo uma maçã"], ["um garoto come a fruta com prazer"], lang="en")


@given(words)
def test_the_order_of_the_steps_is_fixed(text):
    forwards, backwards = (
        result("edit-distance", [text], ["a"], normalize=order) for order in (list(STEPS), list(STEPS)[::-1])
    )
    assert forwards == backwards
