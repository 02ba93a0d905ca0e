"""Words disguised with accents or with look-alike letters, which a model may read through and a person would not."""

from __future__ import annotations

import unicodedata

import regex

from paraeval.filter.checks.cleaning import WORD
from paraeval.filter.problems import Kind, Problem

_MIXED_SCRIPTS = regex.compile(r"\p{Latin}[\p{Cyrillic}ονικραυΑ-Ρ]|[\p{Cyrillic}ονικραυΑ-Ρ]\p{Latin}")
_MAY_DISGUISE = regex.compile(r"[\u00c0-\u052f\u1e00-\u1eff\uff21-\uff5a\U0001d400-\U0001d7ff]")
_LOOK_ALIKES = str.maketrans("аеорсухіјѕοαıøł", "aeopcyxijsoaiol")
_FEWEST_WORDS = 2
_SURE_SHARE = 0.3
# A rewrite may restore the accents that its source was typed without, though in English there are few to restore.
_SURE_SHARE_IF_RESTORING = 0.7


def check(source: str, prediction: str, lang: str) -> list[Problem]:
    if prediction.isascii():
        return []
    known = set(WORD.findall(source.lower()))
    all_words = list(WORD.finditer(prediction))
    new = [word for word in all_words if _MAY_DISGUISE.search(word[0]) and word[0].lower() not in known]
    mixed = [word for word in new if _MIXED_SCRIPTS.search(word[0])]
    if mixed and not _MIXED_SCRIPTS.search(source):
        sure = len(mixed) >= _FEWEST_WORDS or _undisguised(mixed[0][0]) in known
        return [Problem(Kind.GARBLED, in_prediction=mixed[0].span(), sure=sure)]
    disguised = [word for word in new if _undisguised(word[0]) in known]
    share = len(disguised) / max(1, len(all_words))
    has_its_accents = len(disguised) > _FEWEST_WORDS and any(word != _undisguised(word) for word in known)
    may_restore = lang != "en" and not has_its_accents
    if len(disguised) < _FEWEST_WORDS or (may_restore and share < _SURE_SHARE_IF_RESTORING):
        return []
    sure = share >= _SURE_SHARE
    return [Problem(Kind.GARBLED, in_prediction=(disguised[0].start(), disguised[-1].end()), sure=sure)]


def _undisguised(word: str) -> str:
    letters = (letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))
    return "".join(letters).lower().translate(_LOOK_ALIKES)
