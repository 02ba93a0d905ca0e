"""What a rewrite has to keep letter for letter: addresses, placeholders, flags, paths, ids and quoted strings."""

from __future__ import annotations

import functools
import itertools
import re
from dataclasses import dataclass

import regex
from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from paraeval.filter.checks.cleaning import HIDDEN, MOST_CHANGES, fold, hidden, wording
from paraeval.filter.problems import Kind, Problem, Span
from paraeval.text.placeholders import PLACEHOLDER, POSITIONAL

_DOMAINS = "com|org|net|edu|gov|io|dev|info|app|ai|co|uk|de|fr|br|pt|es|cn|eu|example"
_EXTENSIONS = (
    "txt|csv|tsv|json|ya?ml|toml|ini|cfg|conf|xml|html?|md|pdf|docx?|xlsx?|pptx?|png|jpe?g|zip|gz|py|js|sh|log|exe"
)
_IN_URL = r"[!#-)+-;=?-Z_a-z~]"
_FIELD = "(?:yyyy|aaaa|jjjj|mmm|yy|aa|jj|mm|dd|tt|hh|ss)"  # Of a format such as DD/MM/YYYY.
_FORMS = {
    "url": (rf"(?:https?|ftp|s3)://{_IN_URL}+",),
    "mailbox": (r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}",),
    "site": (rf"(?:[\w-]{{1,63}}\.){{1,5}}(?:{_DOMAINS})\b(?:/{_IN_URL}*)?",),
    "call": (r"[a-z_][\w.]{0,60}\(\)",),
    "flag": (r"(?<![^\s(\"'])(?<![=<>+] )(?:--[a-z][\w-]*|-[a-z]{1,3}\b(?![-^/]| ?[=<>+]))",),
    "path": (
        r"(?<![^\s(\"'\x1a])(?:~|\.{1,2})?/[a-z_.][\w./*-]+",
        r"[a-z]:\\[\w.\\-]+",
        rf"[\w./-]{{1,100}}\.(?:{_EXTENSIONS})\b",
    ),
    "handle": (r"@\w[\w-]+", r"#(?:[a-z][\w-]+|\d(?=\d*[a-f])[\da-f]{5}\b)"),
    "name": (r"[a-z][a-z0-9]{1,40}(?:_[a-z0-9]{1,40}){1,9}",),
    "setting": (r"(?<=[a-z]{3}=)[a-z][\w./-]+",),
    "keys": (r"(?:ctrl|cmd|alt|shift)(?:\+\w{1,9}){1,3}",),
    "format": (rf"{_FIELD}(?:[-/.:]{_FIELD}){{1,2}}\b",),
    "phone": (r"\+\d[\d ()-]{6,18}\d", r"(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4}", r"0\d{1,4}(?: \d{2,4}){2,4}"),
    "serial": (r"(?!\d\d?\.\d\d?\.(?:\d\d){1,2}\b|\d{1,3}(?:\.\d{3})+\b)v?\d{1,4}(?:\.\d{1,4}){2,5}", r"\d{13,}"),
    "id": (r"[a-z]{1,6}-?\d[a-z\d]*(?:-[a-z]{0,6}\d[a-z\d]*)*", r"\d{1,8}[a-z]{2,8}\d{1,8}[a-z][a-z\d]+"),
}
_LITERAL = re.compile(
    r"(?:(?<![a-z0-9_à-ÿ])|(?=\+\d))(?:"
    + "|".join(f"(?P<{form}>{'|'.join(patterns)})" for form, patterns in _FORMS.items())
    + ")",
    re.ASCII,
)
_SIGN_OF_LITERAL = re.compile(r"[\d@(/\\#_=+-]|[.:]\w")
_PLACEHOLDER = "placeholder"
_MAIL_HEADER = re.compile(r"\b(?:from|to|cc|subject): |\bquoting \S+@", re.IGNORECASE)
_DECORATION = re.compile(r"^(?:https?://)?(?:www\.)?|^v(?=\d)| |/$")
_PART = re.compile(r"\d+|[a-z]+")
_SPOKEN_MARKS = frozenset({"dot", "at", "slash", "dash", "hyphen", "underscore", "ponto", "punto", "arroba", "punkt"})
_LOCAL_DIGITS = 9  # A phone number is the same with or without its country code.


@dataclass(frozen=True, slots=True)
class Literal:
    form: str
    spelling: str
    span: Span


def find(text: str) -> list[Literal]:
    """In the order of the text."""
    placeholders = [
        Literal(_PLACEHOLDER, match[0].replace(" ", ""), match.span()) for match in PLACEHOLDER.finditer(text)
    ]
    folded = fold(hidden(text, (placeholder.span for placeholder in placeholders)))
    if not _SIGN_OF_LITERAL.search(folded):
        return placeholders
    literals = []
    for match in _LITERAL.finditer(folded):
        written = match[0].rstrip(".,;:!?'")
        if written.count(")") > written.count("("):
            written = written[: written.rindex(")")].rstrip(").,")
        span = (match.start(), match.start() + len(written))
        literals.append(Literal(str(match.lastgroup), _DECORATION.sub("", written), span))
    return sorted([*placeholders, *literals], key=lambda literal: literal.span)


def check(source: str, prediction: str, old: list[Literal], new: list[Literal]) -> list[Problem]:
    lost = _unmatched(old, new)
    added = _unmatched(new, old)
    problems = []
    for before in lost:
        after = _successor(before, added, is_only_loss=len(lost) == 1)
        if after:
            added.remove(after)
            if not (_is_spelled_in(prediction, before) and _is_spelled_in(source, after)):
                problems.append(Problem(Kind.VERBATIM, before.span, after.span, sure=True))
        elif not _is_mentioned_in(prediction, before):
            problems.append(Problem(Kind.VERBATIM, in_source=before.span, sure=_is_needed(before, source)))
    unfounded = (after for after in added if not _is_mentioned_in(source, after))
    problems += [Problem(Kind.VERBATIM, in_prediction=after.span) for after in unfounded]
    return problems if any(problem.sure for problem in problems) else problems + _check_positions(old, new)


def _unmatched(literals: list[Literal], others: list[Literal]) -> list[Literal]:
    spellings = {other.spelling for other in others}
    return [literal for literal in literals if literal.spelling not in spellings][:MOST_CHANGES]


def _successor(lost: Literal, added: list[Literal], *, is_only_loss: bool) -> Literal | None:
    """The literal that took the lost one's place. An id may give way to an unlike one, as SARS-CoV-2 to COVID-19."""
    likeness = {
        literal: Levenshtein.normalized_similarity(lost.spelling[:200], literal.spelling[:200])
        for literal in added
        if literal.form == lost.form
    }
    if not likeness:
        return None
    likeliest = max(likeness, key=likeness.__getitem__)
    letters = [len(re.findall("[a-z]", each.spelling)) for each in (lost, likeliest)]
    is_only_choice = is_only_loss and (lost.form != "id" or letters[0] == letters[1])
    return likeliest if is_only_choice or likeness[likeliest] > 0.5 else None


def _is_needed(literal: Literal, source: str) -> bool:
    """A site may be called by its name, and the headers of a quoted mail may be left out."""
    if literal.form == "mailbox":
        return not _MAIL_HEADER.search(source)
    if literal.form == "site":
        return "/" in literal.spelling or source[slice(*literal.span)].startswith("www.")
    return literal.form in ("url", _PLACEHOLDER)


def _check_positions(old: list[Literal], new: list[Literal]) -> list[Problem]:
    """Another order of the same placeholders is a doubt, since it says the same, though a program would misfill it."""
    before, after = ([each for each in literals if POSITIONAL.fullmatch(each.spelling)] for literals in (old, new))
    if not (before and after):
        return []
    sure = sorted(each.spelling for each in before) != sorted(each.spelling for each in after)
    for one, other in itertools.zip_longest(before, after):
        if not (one and other and one.spelling == other.spelling):
            return [Problem(Kind.VERBATIM, one.span if one else None, other.span if other else None, sure)]
    return []


def _is_spelled_in(text: str, literal: Literal) -> bool:
    """Whether the text has the literal, though split into tokens, stripped of its marks or read aloud."""
    if literal.form == _PLACEHOLDER:
        return literal.spelling in text.replace(" ", "")
    if literal.form == "phone":
        return re.sub(r"\D", "", literal.spelling)[-_LOCAL_DIGITS:] in re.sub(r"\D", "", fold(text))
    return _parts(literal.spelling) in _parts(text)


def _is_mentioned_in(text: str, literal: Literal) -> bool:
    if literal.form == "id":
        return _parts(re.sub("^[a-z]+", "", literal.spelling)) in _parts(text)
    run_together = _parts(literal.spelling).replace(" ", "")
    return _is_spelled_in(text, literal) or (literal.form != _PLACEHOLDER and f" {run_together} " in _parts(text))


@functools.lru_cache(maxsize=64)
def _parts(text: str) -> str:
    parts = (part for part in _PART.findall(fold(text)) if part not in _SPOKEN_MARKS)
    return f" {' '.join(parts)} "


# Strings in quotes, such as a title, a label or a message to print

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


def check_quotes(source: str, prediction: str) -> list[Problem]:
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
    missing = [string for string in strings if string not in other_strings][:MOST_CHANGES]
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
