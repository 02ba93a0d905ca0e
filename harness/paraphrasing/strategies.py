"""The ways to paraphrase, each a chain of steps. Nothing here loads a model."""

from __future__ import annotations

from harness.paraphrasing.generators import Step
from harness.paraphrasing.recipes import DIRECT, ENGLISH_PARAPHRASER, ONE_TO_ONE, VIA_PARAPHRASE, Paraphrasing
from harness.paraphrasing.translators import default_translator
from paraeval.core.records import SettingError
from paraeval.text.languages import parse_language


def steps(recipe: Paraphrasing, lang: str, *, chat: bool = False) -> list[Step]:
    """The chain for texts in `lang`, which may name a variety, such as pt-BR.

    `chat` says whether `recipe.model` is a chat model, which then translates too.
    """
    if recipe.endpoint and not recipe.model:
        raise SettingError("An endpoint needs a model. Give the name that the server knows it by.", "endpoint")
    if recipe.extra_body and not recipe.endpoint:
        raise SettingError("extra_body is sent to a server. Give an endpoint too, or leave it out.", "extra_body")
    if recipe.strategy == DIRECT:
        _refuse(recipe, "pivot", "to_pivot", "from_pivot")
        return [_paraphrasing(recipe, lang)]
    if recipe.strategy != VIA_PARAPHRASE:
        _refuse(recipe, "prefix", "prompt")
        if recipe.model and not chat:
            raise SettingError(
                f"The strategy {recipe.strategy} has no use for model, unless that is a chat model. "
                "Its translators are to-pivot and from-pivot.",
                "model",
            )
    pivot = recipe.pivot or ("fr" if parse_language(lang) == "en" else "en")
    if parse_language(pivot) == parse_language(lang):
        raise SettingError(f"The pivot is the texts' own language, {lang}. Choose another.", "pivot")
    to_pivot = recipe.to_pivot or (recipe.model if chat else default_translator(lang, pivot))
    from_pivot = recipe.from_pivot or (recipe.model if chat else default_translator(pivot, lang))
    outward = Step(to_pivot, lang, pivot, recipe.translation_beams)
    if recipe.strategy == VIA_PARAPHRASE:
        return [outward, _paraphrasing(recipe, pivot), Step(from_pivot, pivot, lang, recipe.translation_beams)]
    if recipe.strategy == ONE_TO_ONE:
        _refuse(recipe, "sample")
        return [outward, Step(from_pivot, pivot, lang, recipe.translation_beams, varies=True)]
    return [outward, Step(from_pivot, pivot, lang, recipe.beams, varies=True)]


def _paraphrasing(recipe: Paraphrasing, lang: str) -> Step:
    if not recipe.model and parse_language(lang) != "en":
        raise SettingError(
            f"There is no default paraphraser for {lang}. Give a chat model, or one from `paraeval train-paraphraser`, "
            "or choose a strategy that translates.",
            "model",
        )
    return Step(recipe.model or ENGLISH_PARAPHRASER, lang, lang, recipe.beams, varies=True)


def _refuse(recipe: Paraphrasing, *unused: str) -> None:
    for key in unused:
        if getattr(recipe, key):
            raise SettingError(f"The strategy {recipe.strategy} has no use for {key}. Leave it out.", key)
