"""The ways to paraphrase, each a chain of stages, and the translators that they use. Nothing here loads a model."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from harness.paraphrasing.config import DIRECT, ENGLISH_PARAPHRASER, ONE_TO_ONE, VIA_PARAPHRASE, ParaphraseConfig
from paraeval.core.errors import InputError, ModelError, SettingError
from paraeval.text.languages import parse_language

# Codes of OPUS that the Unicode locale data reads otherwise, or not at all.
_OPUS_CODES = {"pob": "pt_BR", "no": "nb", "nor": "nb"}

OPUS_MT = "Helsinki-NLP/opus-mt-"
OTHER_TRANSLATORS = "Give --to-pivot and --from-pivot, another --pivot, or a chat model as --model."
_ROMANCE = dict.fromkeys(["pt", "fr", "es", "it", "ro", "ca", "gl"], "ROMANCE")
# The two-letter languages that have a model each way with English, by EasyNMT's list of OPUS-MT's pairs.
_BOTH_WAYS = """
    af ar az bg bi cs cy da de ee eo et eu fi fj ga gv ha hi ho ht hu hy id ig is kg kj lg ln lu mg mh mk ml mr mt
    ng nl ny om rn ru rw sg sk sm sn sq ss st sv ti tl tn to ts uk ur vi xh zh
""".split()
_OWN = {code: code for code in _BOTH_WAYS}
# For each language, the code in its model's name. Some have only a model of their family.
_INTO_ENGLISH = {
    **_OWN,
    **_ROMANCE,
    **{code: code for code in ("bn", "ja", "ka", "kl", "ko", "lv", "pa", "pl", "th", "tr", "ve", "wa", "yo")},
    "el": "grk",
    "lt": "bat",
}
_FROM_ENGLISH = {
    **_OWN,
    **_ROMANCE,
    **{code: code for code in ("el", "he", "sw", "tw", "ty")},
    "lt": "bat",
    "lv": "bat",
    "tr": "trk",
}


@dataclass(frozen=True)
class Stage:
    """One model's part in a strategy: it paraphrases, or translates where `reads` and `writes` differ.

    One stage of a strategy `varies`: it turns each text into several, and gives others when it is tried again.
    """

    model: str
    reads: str
    writes: str
    beams: int
    varies: bool = False

    @property
    def translates(self) -> bool:
        return self.reads != self.writes


@dataclass(frozen=True)
class Rewrites:
    """What was made of one text. `failure` says why there are fewer than were asked for."""

    texts: Sequence[str]
    failure: str = ""


class Generator(Protocol):
    def generate(self, stage: Stage, texts: Sequence[str], count: int, attempt: int) -> list[Rewrites]:
        """Up to `count` rewrites of each text, and blank ones of a blank text. Each `attempt` from 0 draws anew."""


def stages(config: ParaphraseConfig, lang: str, *, chat: bool = False) -> list[Stage]:
    """The chain for texts in `lang`, which may name a variety, such as pt-BR.

    `chat` says whether `config.model` is a chat model, which then translates too.
    """
    if config.endpoint and not config.model:
        raise SettingError("An endpoint needs a model. Give the name that the server knows it by.", "endpoint")
    if config.extra_body and not config.endpoint:
        raise SettingError("extra_body is sent to a server. Give an endpoint too, or leave it out.", "extra_body")
    if config.strategy == DIRECT:
        _refuse(config, "pivot", "to_pivot", "from_pivot")
        return [_paraphrasing(config, lang)]
    if config.strategy != VIA_PARAPHRASE:
        _refuse(config, "prefix", "prompt")
        if config.model and not chat:
            raise SettingError(
                f"The strategy {config.strategy} has no use for model, unless that is a chat model. "
                "Its translators are to-pivot and from-pivot.",
                "model",
            )
    pivot = config.pivot or ("fr" if parse_language(lang) == "en" else "en")
    if parse_language(pivot) == parse_language(lang):
        raise SettingError(f"The pivot is the texts' own language, {lang}. Choose another.", "pivot")
    to_pivot = config.to_pivot or (config.model if chat else default_translator(lang, pivot))
    from_pivot = config.from_pivot or (config.model if chat else default_translator(pivot, lang))
    outward = Stage(to_pivot, lang, pivot, config.translation_beams)
    if config.strategy == VIA_PARAPHRASE:
        return [outward, _paraphrasing(config, pivot), Stage(from_pivot, pivot, lang, config.translation_beams)]
    if config.strategy == ONE_TO_ONE:
        _refuse(config, "sample")
        return [outward, Stage(from_pivot, pivot, lang, config.translation_beams, varies=True)]
    return [outward, Stage(from_pivot, pivot, lang, config.beams, varies=True)]


def _paraphrasing(config: ParaphraseConfig, lang: str) -> Stage:
    if not config.model and parse_language(lang) != "en":
        raise SettingError(
            f"There is no default paraphraser for {lang}. Give a chat model, or one from `paraeval train-paraphraser`, "
            "or choose a strategy that translates.",
            "model",
        )
    return Stage(config.model or ENGLISH_PARAPHRASER, lang, lang, config.beams, varies=True)


def _refuse(config: ParaphraseConfig, *unused: str) -> None:
    for key in unused:
        if getattr(config, key):
            raise SettingError(f"The strategy {config.strategy} has no use for {key}. Leave it out.", key)


@dataclass(frozen=True)
class Variety:
    """A language by its usual code, with its script and region where those were stated."""

    language: str
    script: str = ""
    region: str = ""

    @classmethod
    def parse(cls, code: str) -> Variety:
        """The same for `pt-BR`, `pt_br` and `pob`, or for `zh-Hans` and `cmn_Hans`."""
        from babel.core import get_global

        given, *subtags = re.split("[-_]", code.strip().lower())
        usual = _OPUS_CODES.get(given) or get_global("language_aliases").get(given, given)
        language, *implied = usual.split("_")
        script = next((subtag.title() for subtag in subtags + implied if len(subtag) == 4), "")
        region = next((subtag.upper() for subtag in subtags + implied if len(subtag) == 2), "")
        return cls(language, script, region)

    @classmethod
    def of_user(cls, code: str) -> Variety:
        """A user may also give a name, such as Portuguese."""
        subtags = re.split("[-_]", code)[1:]
        return cls.parse("-".join([parse_language(code), *subtags]))

    @property
    def usual_script(self) -> str:
        """The stated script, or else the one that the language mostly has in its region."""
        from babel.core import get_global

        likely = get_global("likely_subtags")
        locale = likely.get(f"{self.language}_{self.region}") or likely.get(self.language, "")
        return self.script or Variety.parse(locale).script


def english_name(code: str, *, with_variety: bool = True) -> str:
    """Such as "Portuguese (Brazil)", for a prompt."""
    from babel import Locale

    english = Locale("en")
    variety = Variety.of_user(code)
    name = english.languages.get(variety.language)
    if not name:
        raise InputError(f"paraeval has no name for the language {code!r} to prompt a model with. Check the code.")
    details = [english.scripts.get(variety.script), english.territories.get(variety.region)]
    if with_variety and any(details):
        return f"{name} ({', '.join(filter(None, details))})"
    return str(name)


def default_translator(reads: str, writes: str) -> str:
    """The name of an OPUS-MT model. For a rare language, or a pair without English, it may not exist."""
    source = parse_language(reads)
    target = parse_language(writes)
    if source == "en" and target in _FROM_ENGLISH:
        return f"{OPUS_MT}en-{_FROM_ENGLISH[target]}"
    if target == "en" and source in _INTO_ENGLISH:
        return f"{OPUS_MT}{_INTO_ENGLISH[source]}-en"
    if "en" in (source, target) and len(source) == len(target) == 2:
        raise SettingError(f"There is no default translator from {source} to {target}. {OTHER_TRANSLATORS}", "pivot")
    return f"{OPUS_MT}{source}-{target}"


def translation_prefix(stage: Stage, model_type: str | None, tokenizer: Any) -> str:
    """A T5 needs a prompt. A Marian model with several target languages needs one named first, as in `>>pt_br<<`."""
    if model_type in ("t5", "mt5", "umt5"):
        source, target = (english_name(code, with_variety=False) for code in (stage.reads, stage.writes))
        return f"translate {source} to {target}:"
    if model_type != "marian":
        raise ModelError(f"{stage.model} is a {model_type} model. Translate with a Marian (OPUS-MT), T5 or chat model.")
    wanted = Variety.of_user(stage.writes)
    codes = sorted(token[2:-2] for token in tokenizer.get_vocab() if token.startswith(">>") and token.endswith("<<"))
    if code := _nearest(wanted, codes):
        return f">>{code}<<"
    stated = str(tokenizer.target_lang or "")
    if Variety.parse(stated).language == wanted.language or not (codes or _is_one_language(stated)):
        return ""
    targets = ", ".join(codes) or stated
    raise ModelError(f"{stage.model} translates into {targets}, not {stage.writes}. Choose another model or language.")


def _is_one_language(code: str) -> bool:
    """False for a family, such as `roa`, and for a list, such as `fr+pt`."""
    return code.isalpha() and len(Variety.parse(code).language) == 2


def _nearest(wanted: Variety, codes: Sequence[str]) -> str | None:
    """Of the codes for the wanted language, one with its script, then with its region or else with none."""

    def distance(code: str) -> tuple[bool, ...]:
        offered = Variety.parse(code)
        return (
            offered.usual_script != wanted.usual_script,
            offered.region != wanted.region,
            bool(offered.region),
            not offered.script,  # Beside `cmn_Hans`, a bare `cmn` stands for text of mixed scripts.
            not code.islower(),  # ROMANCE has both `pt_br` and `pt_BR`.
        )

    return min((code for code in codes if Variety.parse(code).language == wanted.language), key=distance, default=None)
