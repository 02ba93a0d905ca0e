import pytest
from huggingface_hub import constants
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from paraeval.text import identifier

TEXTS = ["shut the door", "feche a porta", "请关门", "закройте дверь", "", "12"]


def ranks_in_a_new_run():
    identifier._model.cache_clear()
    return list(map(identifier.new_identifier().rank, TEXTS))


@pytest.fixture(scope="module", autouse=True)
def assets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("assets")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constants, "HF_ASSETS_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="module")
def expected():
    return list(map(LanguageIdentifier.from_model_file(MODEL_FILE).rank, TEXTS))


def test_only_the_first_run_unpacks_the_model(expected, monkeypatch):
    assert ranks_in_a_new_run() == expected
    monkeypatch.delattr(LanguageIdentifier, "from_model_file")
    assert ranks_in_a_new_run() == expected


def test_narrowing_one_identifier_leaves_the_others_whole(expected):
    identifier.new_identifier().set_languages(["en", "pt"])
    assert identifier.new_identifier().rank(TEXTS[2]) == expected[2]


@pytest.mark.slow
@pytest.mark.parametrize("bytes_left", [0, 50, 5000])
def test_a_damaged_copy_is_replaced(expected, assets, bytes_left):
    ranks_in_a_new_run()
    path = next(assets.glob("paraeval/langid-*/nb_ptc.npy"))
    whole = path.read_bytes()
    path.write_bytes(whole[:bytes_left])
    assert ranks_in_a_new_run() == expected
    assert path.read_bytes() == whole


def test_it_works_where_nothing_can_be_written(expected, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "file"))
    assert ranks_in_a_new_run() == expected
