import dataclasses

import pytest

from harness.training import model
from harness.training.config import PLAIN
from harness.training.decoding import Decoder
from harness.training.model import ModelCard

pytestmark = pytest.mark.slow


@pytest.fixture
def partial_outputs_count():
    """Not here."""


@pytest.fixture
def decode(t5, monkeypatch):
    """The model repeats its input, and finishes unless that holds a question mark."""

    def repeat(self, rows, limit, search):
        return [row[:-1] if "?" in self.tokenizer.decode(row) else row for row in rows]

    def outputs(texts, **keywords):
        decoder = Decoder(model.find(str(t5)), "cpu", **keywords)
        card = ModelCard("paraphraser", "en", "", max_source=12)
        return [best for (best,) in decoder(texts, card, dataclasses.replace(PLAIN, beams=1))]

    monkeypatch.setattr(Decoder, "_generate", repeat)
    return outputs


def test_a_rewrite_of_part_of_a_text_is_left_out(decode):
    assert decode(["whole", "fine!", "cut off?", "São", "5 €", "over twelve tokens"]) == ["whole", "fine", *[""] * 4]


def test_a_system_under_test_keeps_it(decode):
    assert decode(["cut off?", "São"], keeps_partial=True) == ["cut off?", "So"]


def test_paraphrase_writes_no_unfinished_text(run, write, t5):
    write("src.txt", ["the cat slept"])
    outcome = run(f"paraphrase src.txt -n 1 --max-length 4 --model {t5}")
    assert "stopped unfinished" in outcome.err
    assert (outcome.status, outcome.out) == (2, "")
