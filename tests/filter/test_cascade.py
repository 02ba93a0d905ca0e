"""The small reader first, and the large one only where that leaves a doubt."""

import numpy as np
import pytest

from paraeval.filter.pairs import Pairs
from paraeval.filter.reader import CASCADE, READERS
from paraeval.models.model_cache import ModelCache
from tests.support import example

pytestmark = pytest.mark.models

SMALL, LARGE = READERS["en-fast"], READERS["en"]
PAIRS = list(zip(example("src"), example("preds"), strict=True))


@pytest.fixture(scope="module")
def models():
    return ModelCache(device="cpu")


def outputs(reader, pairs, models):
    return [reading.outputs for (reading,) in reader.read(Pairs(pairs, "en", models))]


def test_the_two_readers_have_one_tokenizer():
    small, large = ((reader.checkpoint.folder() / "tokenizer.json").read_bytes() for reader in (SMALL, LARGE))
    assert small == large


def test_a_part_gets_the_small_readers_verdict_unless_that_is_unsure(models):
    pairs = Pairs(PAIRS, "en", models)
    sound = [pair for pair, found in zip(PAIRS, pairs.checked, strict=True) if not any(each.sure for each in found)]
    small, large, both = (np.array(outputs(reader, sound, models)) for reader in (SMALL, LARGE, CASCADE))
    is_unsure = abs(small[:, 0]) < 3
    assert 0 < is_unsure.sum() < len(sound)
    assert np.array_equal(both, np.where(is_unsure[:, None], large, small))


def test_a_part_that_failed_an_exact_check_never_reaches_the_large_reader(models):
    pair = [("Please write to help@shop.example today.", "Today, please write to help@shops.example.")]
    (small,) = outputs(SMALL, pair, models)
    assert abs(small[0]) < 3
    assert np.array_equal(outputs(CASCADE, pair, models), [small])


def test_the_small_reader_fails_no_part_of_a_longer_text(models):
    source = "The museum is open to the public on weekdays. Guides lead tours through the old harbour all summer long."
    rewrite = "The museum is never open to the public, even on weekdays. All summer, guides tour the old harbour."
    pair = f"{source} Tickets are sold at the gate.", f"{rewrite} You buy tickets at the gate."
    pairs = Pairs([pair], "en", models)
    small, large, both = (reader.read(pairs)[0][0] for reader in (SMALL, LARGE, CASCADE))
    assert small.faithful < -3
    assert both.faithful == large.faithful != small.faithful
