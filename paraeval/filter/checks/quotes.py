"""Strings in quotes, such as a title, a label or a message to print."""

from __future__ import annotations

import regex
from rapidfuzz import fuzz

from paraeval.filter.checks.cleaning import HIDDEN, wording
from paraeval.filter.problems import Kind, Problem, Span

_QUOTED = regex.compile(
    r"(?<![\p{Latin}\d\"])(?:[\"“„](?! )(?P<words>[^\"“”\n]{1,200})(?<! )[\"”“]"
    r"|['‘](?![ \d])(?P<words>[^'‘’\n]{1,60})(?<! )['’])(?![\p{Latin}\d])"
    r"|« ?(?P<words>[^«»\n]{1,200}?) ?»|[「『《](?P<words>[^「」『』《》\n]{1,200})[」』》]"
)
_ENDING = " .,;:!?。，！？"
_AS_STRING = regex.compile(
    r"(?:\b(?:print|output|return|display|show|type|typing|enter|click|tap|press|select|choose|search|repl|label|name"
    r"|call(?!\w* (?:on|for|it)\b)|title|word|phrase"
    r"|string|value|message|error|password|button|option|status|set|clic|klick|digit|escrib"
    r"|transl|renam|letter|spell|count\b|revers|rhym|synonym|defin|contain|sentence|text|file"
    r"|palab|palav|wort|mot\b|parol|нажм|введ|слов|кнопк)\w*+|点击|點擊|按下|输[入出]|輸[入出]|显示|选择|選擇)"
    r"(?: \w{1,6}){0,2}:? ?.$",
    regex.IGNORECASE,
)
_AS_STRING_AFTER = regex.compile(
    r".(?: (?:button|tab|menu|field|column|folder|option)|.?(?:ボタン|按钮|按鈕|と入力|버튼))"
)
_INSIDE_SENTENCE = regex.compile(r"\p{L}(?<!said|says) .$")
_LONGEST_STRING = 7  # In words.
_ALIKE = 80
_MOST_CHANGES = 20


def check(source: str, prediction: str) -> list[Problem]:
    old, new = _quoted(source), _quoted(prediction)
    lost, added = _absent(old, new, prediction), _absent(new, old, source)
    problems = []
    for before in lost:
        after = max(added, key=lambda string: fuzz.ratio(before, string), default=None)
        if after and (len(lost) == len(added) == 1 or fuzz.ratio(before, after) > _ALIKE):
            added.remove(after)
            sure = _is_string(source, old[before]) and not _is_respelled(before, after)
            problems.append(Problem(Kind.VERBATIM, old[before], new[after], sure))
        elif _is_string(source, old[before]):
            problems.append(Problem(Kind.VERBATIM, in_source=old[before]))
    capitals = {string.lower(): string for string in old if string not in new and _has_inner_capital(string)}
    recased = (string for string in new if string.lower() in capitals and string not in old)
    if prediction not in (prediction.lower(), prediction.upper()) and not source.isupper():
        problems += [Problem(Kind.VERBATIM, old[capitals[each.lower()]], new[each], sure=True) for each in recased]
    return problems


def _quoted(text: str) -> dict[str, Span]:
    strings = {match["words"].rstrip(_ENDING): match.span("words") for match in _QUOTED.finditer(text)}
    return {string: span for string, span in strings.items() if HIDDEN not in string and wording(string).strip()}


def _absent(strings: dict[str, Span], other_strings: dict[str, Span], other: str) -> list[str]:
    """A string may lose its quotes."""
    missing = [string for string in strings if string not in other_strings][:_MOST_CHANGES]
    other_words = wording(other) if missing else ""
    return [string for string in missing if wording(string) not in other_words]


def _is_string(text: str, span: Span) -> bool:
    """Whether the words themselves are meant. Rewrites do reword speech, and a phrase in scare quotes."""
    start, end = span
    before = text[max(0, start - 30) : start]
    words = text[start:end].split()
    if len(words) > _LONGEST_STRING:
        return False
    if before.endswith("《") or _AS_STRING.search(before) or _AS_STRING_AFTER.match(text, end):
        return True
    is_name = words[0][0].isupper() and words[-1][0].isupper()
    return is_name and bool(_INSIDE_SENTENCE.search(before))


def _is_respelled(one: str, other: str) -> bool:
    return wording(one).replace(" ", "") == wording(other).replace(" ", "")


def _has_inner_capital(string: str) -> bool:
    return " " not in string and string[1:] != string[1:].lower()
