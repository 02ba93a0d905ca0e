"""Language codes, what follows from them for tokenising and stemming, and which language a corpus is in."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError
from paraeval.core.items import Item
from paraeval.core.settings import Settings

UNSPACED = {"zh": "Chinese", "ja": "Japanese", "th": "Thai"}
"""The languages whose tokenizer stored scores depend on, so this never changes. Everything else asks `is_unspaced`."""


class UnspacedScript(NamedTuple):
    """A script that is written without spaces between words, and the codes of the languages that use it."""

    language: str
    letters: str
    codes: tuple[str, ...]


# Japanese comes before Chinese, whose characters it shares.
_UNSPACED_SCRIPTS = (
    UnspacedScript("Japanese", "[\u3040-\u30ff]", ("ja",)),
    UnspacedScript("Chinese", "[\u4e00-\u9fff]", ("zh", "yue", "wuu", "lzh", "gan", "hsn")),
    UnspacedScript("Thai", "[\u0e00-\u0e7f]", ("th", "tha", "tts", "sou")),
    UnspacedScript("Lao", "[\u0e80-\u0eff]", ("lo", "lao")),
    UnspacedScript("Khmer", "[\u1780-\u17ff]", ("km", "khm")),
    UnspacedScript("Burmese", "[\u1000-\u109f]", ("my", "mya", "bur", "shn", "mnw", "ksw")),
    UnspacedScript("Tibetan", "[\u0f00-\u0fff]", ("bo", "bod", "tib", "dz", "dzo")),
    UnspacedScript("Yi", "[\ua000-\ua48f]", ("ii", "iii")),
    UnspacedScript("Northern Thai", "[\u1a20-\u1aaf]", ("nod", "kkh")),
    UnspacedScript("Tai Lue", "[\u1950-\u19df]", ("khb", "tdd")),
)
_UNSPACED_NAMES = {script.codes[0]: script.language for script in _UNSPACED_SCRIPTS}

_SNOWBALL = {
    "ar": "arabic",
    "da": "danish",
    "nl": "dutch",
    "fi": "finnish",
    "fr": "french",
    "de": "german",
    "hu": "hungarian",
    "it": "italian",
    "no": "norwegian",
    "nb": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "es": "spanish",
    "sv": "swedish",
}
_ALIASES = {
    **{name: code for code, name in _SNOWBALL.items()},
    **{name.lower(): code for code, name in _UNSPACED_NAMES.items() if len(name) > 3},
    "english": "en",
    "eng": "en",
    "por": "pt",
    "zho": "zh",
    "cmn": "zh",
    "cn": "zh",
    "jpn": "ja",
    "jp": "ja",
    "deu": "de",
    "fra": "fr",
    "spa": "es",
    "ita": "it",
    "rus": "ru",
    "tur": "tr",
    "mandarin": "zh",
}
_NO_LANGUAGE = ("und", "mul", "zxx", "root")

_SAMPLED_TEXTS = 200
_SAMPLED_CHARACTERS = 300
_FEWEST_WORDS = 3
_LAST_LATIN = "\u036f"
_WORDS_WITH_SOME_ENGLISH = 40
# Leads over English, as `_lead` gives them: that of a text which counts as foreign, and that of all such together.
_TEXT_LEAD = 1.0
_CLEAR_LEAD = 5.0

_WORD = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0dff])+")  # Indic vowel signs are no letters to `re`.
_LOWER_LETTERS = bytes(code if chr(code).islower() else ord(" ") for code in bytes(range(256)).lower())
# Neither list has a word that is common on the other side, as `is` is in Dutch and `die` in English.
_ENGLISH_WORDS = frozenset(
    "the of and are were that it with what how why you this not can from your please which when where who there they"
    " she his would should could does did been about if out into our their".split()
)
_OTHER_WORDS = frozenset(
    "de que um uma os da dos das em para por eu ele ela se el la los las una es del le les des est une et je pas vous"
    " du sur der und ist nicht ein eine ich sie zu mit auf bitte il di che sono della het een niet ik och att jag"
    " og ikke jeg nie jest bir ve yang saya tidak".split()
)
# Short text is often taken for these small or close relatives of widely written languages.
_LOOKALIKES = frozenset("an br bs eo fo fy gl ht jv la lb ms nn oc qu vo wa".split())


def parse_language(code: str) -> str:
    """`pt` for `pt`, `PT-br`, `por` or `Portuguese`."""
    primary = re.split("[-_]", str(code).strip().lower())[0]
    primary = _ALIASES.get(primary, primary)
    if re.fullmatch("[a-z]{2,3}", primary):
        return primary
    if named := named_language(str(code)):
        return named
    raise InputError(f"Unknown language {code!r}. Give an ISO 639 code such as en, pt or zh.")


@functools.lru_cache(maxsize=1024)
def named_language(name: str) -> str | None:
    """The code for a known language's code or English name, such as `zh-Hant`, `pol` or `German`. Else None."""
    spelled = name.strip().lower()
    codes = _codes_by_name()
    return codes.get(spelled) or codes.get(re.split(r"[-_,]| \(", spelled)[0])


@functools.cache
def _codes_by_name() -> dict[str, str]:
    import babel.core

    names = {str(code): str(name) for code, name in babel.Locale("en").languages.items()}
    codes = {code: code.partition("_")[0] for code in names if code not in _NO_LANGUAGE}
    by_name = {names[code].lower(): primary for code, primary in codes.items()}
    aliases = babel.core.get_global("language_aliases")
    by_alias = {alias: codes[code] for alias, code in aliases.items() if code in codes}
    return by_name | codes | by_alias | _ALIASES


def language_name(code: str) -> str:
    """In English, for a prompt."""
    lang = parse_language(code)
    if name := {"en": "english", **_SNOWBALL, **_UNSPACED_NAMES}.get(lang):
        return name.title()
    raise InputError(f"paraeval has no name for the language {code!r} to prompt a model with. Use a Marian model.")


def stemmer_name(lang: str) -> str:
    if lang == "en":
        return "porter"
    return f"snowball-{_SNOWBALL[lang]}" if lang in _SNOWBALL else "none"


@functools.cache
def stemmer(name: str) -> Callable[[str], str]:
    if name == "none":
        return str
    from nltk.stem import PorterStemmer, SnowballStemmer

    chosen = PorterStemmer() if name == "porter" else SnowballStemmer(name.removeprefix("snowball-"))
    return functools.lru_cache(maxsize=1 << 17)(chosen.stem)


def is_unspaced(lang: str) -> bool:
    """Whether the language is written without spaces between words, so that metrics count its characters."""
    return any(lang in script.codes for script in _UNSPACED_SCRIPTS)


def unspaced_script(texts: Sequence[str]) -> UnspacedScript | None:
    """The script, if a fair part of the text is in one that is written without spaces."""
    joined = "".join(texts)
    if len(joined.encode("ascii", "ignore")) >= 0.9 * len(joined):
        return None
    return next((each for each in _UNSPACED_SCRIPTS if len(re.findall(each.letters, joined)) > len(joined) / 10), None)


def with_language(settings: Settings, corpora: Sequence[Corpus]) -> Settings:
    """The settings with the language of these corpora, unless they already have one."""
    if settings.lang_given or settings.lang != "en":
        return settings
    lang = language_of(corpora)
    return settings if lang == settings.lang else replace(settings, lang=lang)


def language_of(corpora: Sequence[Corpus]) -> str:
    """The language that most rows name in a column of languages, or else that of their texts."""
    items = [item for corpus in corpora for item in corpus.sample(_SAMPLED_TEXTS)]
    named = [item.lang for item in items if item.lang]
    if len(named) > len(items) / 2:
        return max(sorted(set(named)), key=named.count)
    return detect_language(list(dict.fromkeys(map(_standard, items))))


def _standard(item: Item) -> str:
    """The text that a prediction is held to. A system that answers in another language must not choose the metric."""
    return next(filter(None, (*item.references, item.source, *item.predictions)), "")


def detect_language(texts: Sequence[str]) -> str:
    """The code of the language that most of the texts are clearly in, or else `en`."""
    stride = math.ceil(len(texts) / _SAMPLED_TEXTS) or 1
    sample = [text[:_SAMPLED_CHARACTERS] for text in texts[::stride]]
    if _is_ascii_english(sample):
        return "en"
    sample = list(filter(_WORD.search, sample))
    unspaced = [text for text in sample if _is_mostly_unspaced(text)]
    if len(unspaced) > len(sample) / 2 and (script := unspaced_script(unspaced)):
        return script.codes[0]
    if looks_english(sample):
        return "en"
    suspects = {text: language for text in sample if (language := _foreign_language(text))}
    language, lead = _lead(" ".join(suspects))
    # Jargon and codes are no English either, but they scatter over many languages and have the marks of none.
    foreign = sum(suspects[text] == language or not looks_english([text]) for text in sample if text in suspects)
    return language if foreign > len(sample) / 2 and lead > _CLEAR_LEAD else "en"


def _is_ascii_english(texts: Sequence[str]) -> bool:
    """Whether nearly all are ASCII and pass `looks_english`, which takes ten times as long to leave out the names."""
    in_ascii = list(filter(str.isascii, texts))
    if len(in_ascii) < 0.9 * len(texts):
        return False
    words = " ".join(in_ascii).encode().translate(_LOWER_LETTERS).decode().split()
    if len(words) < _WORDS_WITH_SOME_ENGLISH and _OTHER_WORDS.isdisjoint(words):
        return True
    english, other = _common_words(words)
    return other <= english and (len(words) < _WORDS_WITH_SOME_ENGLISH or english >= len(words) / 50)


def _is_mostly_unspaced(text: str) -> bool:
    """Chinese may name a product in Latin letters, and English may quote a Chinese word."""
    script = unspaced_script([text])
    return script is not None and len(re.findall(script.letters, text)) > sum(map(str.isascii, _words([text])))


def _foreign_language(text: str) -> str | None:
    """A foreign title sways the identifier, so the English words around it overrule that."""
    english, other = _common_words(_words([text]))
    if english and english >= other:
        return None
    language, lead = _lead(text)
    return language if lead > _TEXT_LEAD else None


def is_plainly_english(texts: Sequence[str]) -> bool:
    words = _words(texts)
    english, other = _common_words(words)
    in_other_scripts = sum(len(word) for word in words if not word.isascii())
    return english > max(other, len(words) / 10) and in_other_scripts < sum(map(len, words)) / 3


def looks_english(texts: Sequence[str]) -> bool:
    """False only on some evidence, so that English does not wait for the identifier's model to load."""
    words = _words(texts[:_SAMPLED_TEXTS])
    accented = sum(not word.isascii() for word in words)
    if len(words) < _FEWEST_WORDS:
        return not words or any(word[0] <= _LAST_LATIN for word in words)
    english, other = _common_words(words)
    lacks_english = len(words) >= _WORDS_WITH_SOME_ENGLISH and english < len(words) / 50
    return other + accented <= english and not lacks_english


def _words(texts: Sequence[str]) -> list[str]:
    """In lower case, without what any language may hold: names in Latin letters, and single letters as in formulas."""
    words = _WORD.findall(" ".join(text.lower() if text.isupper() else text for text in texts))
    return [word.lower() for word in words if len(word) > 1 and not _may_be_name(word)]


def _may_be_name(word: str) -> bool:
    is_common = word.lower() in _ENGLISH_WORDS or word.lower() in _OTHER_WORDS
    return word[0].isupper() and word[0] <= _LAST_LATIN and not is_common


def _common_words(words: Sequence[str]) -> tuple[int, int]:
    """How many are common words of English, and how many of other languages."""
    return sum(map(_ENGLISH_WORDS.__contains__, words)), sum(map(_OTHER_WORDS.__contains__, words))


def _lead(text: str) -> tuple[str, float]:
    """The likeliest language and its lead over English, on a scale that grows only slowly with the text's length."""
    letters = " ".join(_words([text]))
    scores = dict(_identifier().rank(letters))
    likeliest = next(iter(scores))
    return likeliest, (scores[likeliest] - scores["en"]) / math.sqrt(len(letters.encode()) or 1)


@functools.cache
def _identifier() -> Any:
    from paraeval.text.identifier import new_identifier

    identifier = new_identifier()
    # The codes of three letters are dialects and creoles.
    identifier.set_languages([code for code in identifier.labels if len(code) == 2 and code not in _LOOKALIKES])
    return identifier
