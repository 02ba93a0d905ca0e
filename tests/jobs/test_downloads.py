import pytest

from paraeval import InputError
from paraeval.jobs.configuration import configure
from paraeval.jobs.downloads import checkpoints_for
from paraeval.models.checkpoints import DISTILGPT2, NLI_MULTILINGUAL


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("lang", ["en", "zh", "de", "ja"])
def test_without_a_language_the_models_of_any_are_fetched(lang, fast):
    for_one = checkpoints_for([], [], configure(lang=lang, fast=fast))
    assert set(for_one) < set(checkpoints_for([], [], configure(fast=fast)))
    assert (NLI_MULTILINGUAL in {checkpoint.name for checkpoint in for_one}) == (lang != "en")


def test_a_metric_for_english_only_is_refused_only_in_a_language_that_was_given():
    assert [checkpoint.name for checkpoint in checkpoints_for([], ["nll"], configure())] == [DISTILGPT2]
    with pytest.raises(InputError, match="English only"):
        checkpoints_for([], ["nll"], configure(lang="de"))
