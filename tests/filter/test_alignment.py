import pytest

from paraeval.filter.alignment import Part, Passage, align
from paraeval.filter.pairs import Pairs
from paraeval.models.checkpoints import MINILM, resolve
from paraeval.models.model_cache import ModelCache
from paraeval.text.sentences import sentence_spans

pytestmark = pytest.mark.models

FERRY = "The ferry to the island leaves the north pier at dawn."
DOGS = "Dogs must stay on a lead while they are on deck."
CAFE = "A small cafe sells soup and sandwiches during the crossing."
STORM = "In stormy weather the captain may cancel the trip."
SOURCE = f"{FERRY} {DOGS} {CAFE} {STORM}"
FERRY_2 = "At dawn, the island ferry departs from the north pier."
DOGS_2 = "On deck, keep your dog on a lead."
CAFE_2 = "While crossing, you can buy soup and sandwiches at a little cafe."
STORM_2 = "The captain can call the trip off if there is a storm."


@pytest.fixture(scope="module")
def parts():
    models = ModelCache("cpu")

    def aligned(source, prediction):
        (found,) = align(Pairs([(source, prediction)], "en", models), resolve(MINILM))
        return [part.pair for part in found]

    return aligned


def test_sentences_find_each_other_in_any_order(parts):
    found = parts(SOURCE, f"{STORM_2} {FERRY_2} {CAFE_2} {DOGS_2}")
    assert found == [(FERRY, FERRY_2), (DOGS, DOGS_2), (CAFE, CAFE_2), (STORM, STORM_2)]


def test_a_merge_or_a_split_is_one_part(parts):
    merged = "On deck, keep your dog on a lead, and buy soup and sandwiches at the little cafe while crossing."
    rewrite = f"{FERRY_2} {merged} {STORM_2}"
    assert parts(SOURCE, rewrite)[1] == (f"{DOGS} {CAFE}", merged)
    assert parts(rewrite, SOURCE)[1] == (merged, f"{DOGS} {CAFE}")


def test_a_lost_sentence_is_still_read(parts):
    found = parts(SOURCE, f"{FERRY_2} {CAFE_2} {STORM_2}")
    assert sum(DOGS in source for source, _ in found) == 1


def test_a_document_is_read_without_its_markers_and_its_code(parts):
    source = f"# Travel\n\n- {FERRY}\n- {DOGS}\n\n```sh\nbook --ferry\n```\n\n## Food\n\n> {CAFE}"
    rewrite = f"# Getting there\n\n{FERRY_2} {DOGS_2}\n\n```sh\nbook --ferry\n```\n\n## Eating\n\n1. {CAFE_2}"
    sentences = [(FERRY, FERRY_2), (DOGS, DOGS_2), (CAFE, CAFE_2)]
    assert parts(source, rewrite) == [("Travel", "Getting there"), *sentences[:2], ("Food", "Eating"), sentences[2]]
    assert parts(source, f"# A title more\n\n{rewrite}") == sentences


def test_repeated_sentences_go_with_those_in_their_own_place(parts):
    found = parts(" ".join([SOURCE] * 30), " ".join([f"{FERRY_2} {DOGS_2} {CAFE_2} {STORM_2}"] * 30))
    assert found == [(FERRY, FERRY_2), (DOGS, DOGS_2), (CAFE, CAFE_2), (STORM, STORM_2)] * 30


def test_a_place_in_a_passage_is_found_in_its_text():
    text = "One. Left out. Three."
    passage = Passage(text, [(0, 4), (15, 21)])
    for place, letter in enumerate(str(passage)):
        _, shift = passage.locate(place)
        assert letter == " " or text[place + shift] == letter


def test_a_short_pair_is_read_whole(parts):
    assert parts("It rains. We stay.", "It is wet. We remain.") == [("It rains. We stay.", "It is wet. We remain.")]


@pytest.mark.parametrize("prediction", ["One short sentence.", " ".join([SOURCE] * 3), "word " * 70])
def test_a_long_part_is_halved_and_loses_no_word(prediction):
    source = " ".join([SOURCE] * 5)
    whole = Part(*(Passage(text, sentence_spans(text, "en")) for text in (source, prediction)))
    pieces = list(whole.fitted(lambda part: sum(map(len, part.pair)) < 200))
    assert all(sum(map(len, piece.pair)) < 200 for piece in pieces)
    for side, text in enumerate((source, prediction)):
        assert {word for piece in pieces for word in piece.pair[side].split()} == set(text.split())
