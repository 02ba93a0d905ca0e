"""The features that users' first Filters were trained on do not move, since their trees cannot follow."""

import pytest

from paraeval.filter import legacy
from paraeval.filter.features import FeatureSet
from tests.release.support import LANGUAGES, NEURAL, expected, feature_vectors, losses


@pytest.mark.parametrize("lang", LANGUAGES)
def test_each_pair_keeps_its_feature_vector(lang):
    feature_set = FeatureSet.of("full", legacy.ENGLISH if lang == "en" else legacy.MULTILINGUAL)
    assert losses(expected(f"legacy-features-{lang}"), feature_vectors(feature_set, lang), NEURAL / 5) == []
