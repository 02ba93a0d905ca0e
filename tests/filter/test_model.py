"""Stored Filter models, and the blocks that they name."""

import itertools
import json
import shutil
import sys

import numpy as np
import pytest

from paraeval import ModelError
from paraeval.core.settings import Settings
from paraeval.filter import forest, model, reader, training
from paraeval.filter.features import FeatureSet
from paraeval.filter.reader import CASCADE, READERS
from paraeval.metrics.filter import Filter

ENGLISH = READERS["en"]


@pytest.mark.parametrize(("score", "name"), list(itertools.product(("filter", "strict", "meaning"), READERS)))
def test_the_walk_in_numpy_gives_exactly_what_xgboost_gives(score, name):
    """Each feature takes the values at which the trees split it, and their neighbours in float32."""
    import xgboost

    shipped = model.load_shipped(score, READERS[name])
    assert shipped.card.feature_set.reader == (CASCADE if (score, name) == ("filter", "en") else READERS[name])
    walked, names = forest.load(shipped.data), list(shipped.card.feature_set.names)
    is_split = walked.below != walked.otherwise
    chance = np.random.default_rng(0)
    columns = [
        chance.choice([0, *walked.threshold[is_split & (walked.feature == number)]], 100)
        for number in range(len(names))
    ]
    at_splits = np.column_stack(columns).astype(np.float32)
    rows = np.vstack([at_splits, np.nextafter(at_splits, -np.inf), np.nextafter(at_splits, np.inf)])
    expected = xgboost.Booster(model_file=bytearray(shipped.data)).predict(xgboost.DMatrix(rows, feature_names=names))
    assert walked.outputs(rows).tolist() == expected.tolist()
    assert len(set(expected)) > 50


@pytest.mark.parametrize("name", READERS)
def test_the_shipped_trees_were_fitted_to_the_shipped_adapter(name):
    for score in ("filter", "strict", "meaning"):
        path = model.shipped_path(score, READERS[name])
        about = json.loads(json.loads(path.read_text())["learner"]["attributes"]["paraeval"])
        assert about["signatures"] == model.load(path).card.feature_set.signatures


@pytest.mark.parametrize(("key", "value"), [("left_children", 0), ("right_children", 10**6), ("split_indices", 99)])
def test_damaged_trees_are_refused(key, value):
    stored = json.loads(model.shipped_path("filter", ENGLISH).read_text())
    stored["learner"]["gradient_booster"]["model"]["trees"][0][key][0] = value
    with pytest.raises(ModelError, match="trees are damaged"):
        forest.load(json.dumps(stored).encode())


def test_features_that_are_not_finite_are_refused():
    shipped = model.load_shipped("filter", ENGLISH)
    with pytest.raises(ModelError, match="not finite"):
        shipped.predict(np.full((1, len(shipped.card.feature_set.names)), np.nan))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "later paraeval"),
        ({"signatures": {}}, "features that this"),
        ({"signatures": {"checks": "checks|v:99"}}, "features that this"),
        ({"signatures": ["checks"]}, "not a Filter model"),
        ({"low": None}, "not a Filter model"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(write, change, message):
    stored = json.loads(model.shipped_path("filter", ENGLISH).read_text())
    attributes = stored["learner"]["attributes"]
    attributes["paraeval"] = json.dumps(json.loads(attributes["paraeval"]) | change)
    with pytest.raises(ModelError, match=message):
        model.load(write("model.json", json.dumps(stored)))


def test_no_set_repeats_a_column():
    for lang in ("en", "de"):
        columns = [column for block in FeatureSet.for_training("full", lang).blocks for column in block.columns]
        assert len(set(columns)) == len(columns)


def test_a_changed_adapter_or_check_changes_the_signature(tmp_path, monkeypatch):
    def signature():
        return Filter(Settings(), {}).signature()["model"]

    shipped = signature()
    folder = shutil.copytree(reader.SHIPPED, tmp_path / "models")
    with (folder / READERS["multi"].adapter.name).open("ab") as file:
        file.write(b"\0")
    monkeypatch.setattr(reader, "SHIPPED", folder)
    with_other_adapter = signature()
    monkeypatch.setattr("paraeval.metrics.filter.REVISION", -1)
    assert len({shipped, with_other_adapter, signature()}) == 3


def test_a_missing_openmp_runtime_gets_one_line(write, monkeypatch):
    broken = write("xgboost.py", "raise ValueError('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(broken.parent)
    monkeypatch.delitem(sys.modules, "xgboost", raising=False)
    with pytest.raises(ModelError, match=r"libomp\.dylib.*brew install libomp"):
        training.fit(np.zeros((2, 8)), np.zeros(2), model.load_shipped("filter", ENGLISH).card)
