"""A rewrite that stops in the middle of a sentence. A missing full stop alone is no sign of that."""

from __future__ import annotations

import re

from paraeval.filter.checks.cleaning import HIDDEN, fold
from paraeval.filter.problems import Kind, Problem

_NEVER_LAST = {
    "en": "the an a and or but nor because if unless whether although whereas my your our their its every than",
    "pt": "o os as a um uma e ou mas de do da dos das em no na nos nas ao aos à às com para por pelo pela sem que se",
    "es": "el la los las un e y o pero de del en al a con para por sin que su sus cuando porque aunque",
    "fr": "le la les une et ou mais de du des à au aux en dans par sur chez que qui dont votre notre sa ses lorsque",
    "de": "und oder aber dass weil wenn ob sondern dem des im am zum zur vom beim für von",
    "zh": "但是 因为 如果 而且 并且 以及 或者 所以 虽然 由于 把 被 并 但 将 从",
}
_SELDOM_LAST = {
    "en": "of to for with from at by into is are was were be been has have had will would can could should must may"
    " which that who when while as about between until not very",
    "pt": "é são foi está seu sua quando como até mais muito",
    "es": "una es son fue está como más muy hasta se",
    "fr": "un pour avec sans est sont a ont si très ce son",
    "de": "der die das den eine einen einem einer als bis",
    "zh": "和 与 在 是 对 向 给 或 就 都 需要 可以",
}
_LAST_WORD = re.compile(r"(?<![^\s(])[^\W\d]+(?=[ .…]*$)")
_LAST_WORDS = re.compile(r"(?:[^\s，、。；]++[ ，、。；]?){1,3}$")
_OPEN_END = re.compile(r"[,，、(（\[×-]$")
_STOP = re.compile(r"[.!?。！？…][\"'”’»)\] ]*$")
_INNER_STOP = re.compile(r"\w{4}[.!?] [A-Z]|[。！？]")
_TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+")
_TAIL = 60


def check(source: str, prediction: str, lang: str) -> list[Problem]:
    source = source.rstrip()
    prediction = prediction.rstrip()
    if not prediction or prediction.endswith(HIDDEN):
        return []
    sure = _ends_open(source, prediction) or _ends_on(_NEVER_LAST, source, prediction, lang)
    suspicious = sure or _is_start_of(source, prediction)
    if _STOP.search(source[-_TAIL:]) and not _STOP.search(prediction[-_TAIL:]):
        # These are never sure, since a whole clause may end on a verb or a preposition: "the one I asked for".
        suspicious = suspicious or _ends_on(_SELDOM_LAST, source, prediction, lang)
        suspicious = suspicious or bool(_INNER_STOP.search(prediction))
    if not suspicious:
        return []
    last_words = _LAST_WORDS.search(prediction, max(0, len(prediction) - _TAIL))
    return [Problem(Kind.CUT_OFF, in_prediction=last_words.span() if last_words else None, sure=sure)]


def _ends_open(source: str, prediction: str) -> bool:
    return bool(_OPEN_END.match(prediction[-1]) and _STOP.search(source[-_TAIL:]))


def _ends_on(endings: dict[str, str], source: str, prediction: str, lang: str) -> bool:
    """Whether the last word is one of `endings`, unless the source breaks off too or uses it so, as in "plan a"."""
    listed = endings.get(lang, "").split()
    if lang == "zh":
        return fold(prediction[-_TAIL:]).endswith(tuple(listed)) and prediction[-2:] not in source
    last = _LAST_WORD.search(prediction[-_TAIL:])
    if not last or last[0].lower() not in listed or (last[0].istitle() and not prediction.istitle()):
        return False
    source_tokens = _tokens(source)
    if not source_tokens or source_tokens[-1] in listed:
        return False
    may_be_name = len(last[0]) == 1 or _STOP.search(prediction[-_TAIL:])
    return not (may_be_name and " ".join(_tokens(prediction[-_TAIL:])[-2:]) in " ".join(source_tokens))


def _is_start_of(source: str, prediction: str) -> bool:
    source_tokens = _tokens(source)
    tokens = _tokens(prediction)
    return 0 < len(tokens) < len(source_tokens) and source_tokens[: len(tokens)] == tokens


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(fold(text))
