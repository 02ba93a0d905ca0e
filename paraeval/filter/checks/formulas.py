"""Formulas, in LaTeX or in plain text.

A rewrite may respace a formula, reorder its terms or say it in words. It surely changes one only where it has a new
formula that is the lost one but for a symbol or two.
"""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from paraeval.filter.checks.cleaning import DROPPED, HIDDEN, VOCABULARY, hidden, replaced
from paraeval.filter.problems import Kind, Problem, Span

# As in Pandoc, a dollar sign with a space on its inner side, or a digit on its outer side, is money.
_DELIMITED = re.compile(
    r"\$\$[^$]{1,2000}\$\$|\\\((?s:.{1,1000}?)\\\)|\\\[(?s:.{1,2000}?)\\\]"
    r"|(?<![\\\d])\$(?:(?!\s)(?:\\.|[^$\n\\]){1,500}+(?<![\s(])| (?=[^$\n]{0,99}[=^\\])[^$\n]{1,200} )\$"
    r"(?=th\b|[^A-Za-z\d{]|\Z)(?<! \$(?= \d))"
)
_SIGN_OF_LATEX = re.compile(r"[$\\{]")
_BARE_LATEX = re.compile(r"(?:\\[A-Za-z]+|\^|\b[A-Za-z]_)(?:\{[^{}]{0,80}\})+")
_OPERAND = (
    r"[-−]?(?:[A-Za-zα-ωΑ-Ω\d\\(){}^_√∞²³⁰-⁹₀-₉|]|(?:\.|(?<=\d) \. )(?=\d)|!(?= ?[-+*/])"
    r"|(?<=\b[A-Za-z])['′]{1,3}(?=\()){1,80}+"
)
_OPERATOR = r"[-−+*/×÷·⋅±=<>≤≥≠≈∈∉∪∩⊂⊆]|[<>!=]=|\*\*|\\[a-z]{2,8}\b"
_PLAIN = re.compile(rf"(?<![A-Za-z\d]){_OPERAND}(?:(?P<gap> ?)(?:{_OPERATOR})(?P=gap){_OPERAND}){{0,60}}")
_SIGN_OF_FORMULA = re.compile(r"[=<>≤≥≠≈∈∉∪∩⊂⊆^√\\]|(?<![A-Za-z])[A-Za-z]['′]*\((?!s\))[^()]")
_ARITHMETIC = re.compile(r"[-−+*/×÷·⋅±²³]")
_LONG_WORD = re.compile(r"(?<![A-Za-z\\])[A-Za-z]{3}")
_PLAIN_NUMBER = re.compile(
    r"(?:\$+|\\[(\[])? ?(?:\\?[A-Za-z]+ ?= ?)?-?\d+(?:,\d{3})*(?:\.\d+)?(?:\\?%)? ?(?:\$+|\\[)\]])?"
)

_LAYOUT = re.compile(
    r"^\\[(\[]|\\[)\]]$|[$&~]|\\[,;:! \\]|\\(?:begin|end)\{\w+\*?\}"
    r"|\\(?:left|right|[Bb]igg?[lr]?|q?quad|displaystyle|limits|text\w*|math\w+|operatorname|boldsymbol|rm|bf)\b"
)
_SUPERSCRIPT = re.compile("[⁰¹²³⁴-⁹ⁿ⁺⁻]+")
_SUBSCRIPT = re.compile("[₀-₉]+")
_TOKEN = re.compile(r"\\[A-Za-z]+|[A-Za-z]+|\d+(?:(?:,|\{,\})\d{3}\b)*(?:\.\d+)?|[<>!=]=|\*\*|\.\.\.|[^\s\\]")
_SYMBOLS = {spelling: symbol for symbol, spellings in VOCABULARY["symbols"].items() for spelling in spellings.split()}
_FUNCTIONS = frozenset("sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan exp log min max gcd lcm".split())
_GREEK = frozenset("alpha beta gamma delta epsilon theta lambda mu pi rho sigma tau phi psi omega".split())
_RELATIONS = frozenset("=<>≤≥≠≈∈∉⊂⊆")
_TURNED = {">": "<", "≥": "≤"}
_DERIVATIVE = re.compile(r"d[eé]riv|differenti|ableit|производн|导|導|微分|도함수|مشتق|अवकल", re.IGNORECASE)
_INTERVAL = re.compile(r"(?<!\\)[\[(][^\[\](),\n]{1,20},[^\[\](),\n]{1,20}(?<!\\)[\])]")
_BEFORE_INTERVAL = re.compile(
    r"(?:∈|\b(?:in|on|over|range|domain|interval\w*)|区间|区間|구간) ?(?:\$|\\\()? ?(?:\\left)?$", re.IGNORECASE
)
_MOST_PARTS = 40  # Keeps the time linear.

Tokens = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Formula:
    span: Span
    tokens: Tokens
    is_certain: bool
    """Whether it can be nothing else: 3-4 may be a range, and 3/4 a date."""
    is_quantity: bool
    """Whether it is only a number, as in $r = 7$, which the checks of values read."""


def without_latex(text: str) -> str:
    if not _SIGN_OF_LATEX.search(text):
        return text
    text = hidden(text, (match.span() for match in _DELIMITED.finditer(text)))
    return hidden(text, (match.span() for match in _BARE_LATEX.finditer(text)))


def find(text: str) -> list[Formula]:
    """In the order of the text."""
    spans = {match.span(): True for match in _DELIMITED.finditer(text)}
    rest = hidden(text, spans)
    if _SIGN_OF_FORMULA.search(rest) or _ARITHMETIC.search(rest):
        for match in _PLAIN.finditer(rest):
            if _SIGN_OF_FORMULA.search(match[0]):
                spans[match.span()] = True
            elif _ARITHMETIC.search(match[0]) and not _LONG_WORD.search(match[0]):
                spans[match.span()] = bool(re.search(r"[+*÷±]", match[0]))
    return [
        Formula(span, _tokens(text[slice(*span)]), is_certain, bool(_PLAIN_NUMBER.fullmatch(text, *span)))
        for span, is_certain in sorted(spans.items())
    ]


def as_prose(text: str, formulas: list[Formula]) -> str:
    """The text with only the numbers of each formula in LaTeX. Every character keeps its place."""
    in_latex = (formula for formula in formulas if re.search(r"[$\\]", text[slice(*formula.span)]))
    return replaced(text, ((formula.span, _numbers(text[slice(*formula.span)], formula)) for formula in in_latex))


def _numbers(written: str, formula: Formula) -> str:
    if formula.is_quantity:
        return re.sub(r"[^-\d.,%]", DROPPED, written)
    written = re.sub(r"frac\{(\d+)\}\{(\d+)\}", rf"frac{{\1/{DROPPED}\2}}", written)
    return re.sub(rf"[^-\d./,{DROPPED}]|,(?!\d{{3}})", HIDDEN, written)


def check(source: str, prediction: str, old: list[Formula], new: list[Formula]) -> list[Problem]:
    old_parts, new_parts = _parts(old), _parts(new)
    lost = [part for key, part in old_parts.items() if key not in new_parts][:_MOST_PARTS]
    added = [part for key, part in new_parts.items() if key not in old_parts][:_MOST_PARTS]
    names_derivative = bool(lost and added and (_DERIVATIVE.search(source) or _DERIVATIVE.search(prediction)))
    changes: dict[Span, Problem] = {}
    for (before, old_formula), (after, new_formula) in itertools.product(lost, added):
        if not (old_formula.is_certain or new_formula.is_certain):
            continue
        is_explained = names_derivative and before.count("'") != after.count("'") and not before[-1][0].isdigit()
        # 0 ≤ x ≤ 4 may be said as "from x = 0 to x = 4".
        is_explained |= ("=" in before) != ("=" in after) and (_is_range(old_formula) or _is_range(new_formula))
        if _is_altered(before, after) and not is_explained:
            changes[old_formula.span] = Problem(Kind.VERBATIM, old_formula.span, new_formula.span, sure=True)
        elif Levenshtein.normalized_similarity(before, after) > 0.5 and not _is_part(before, after):
            changes.setdefault(old_formula.span, Problem(Kind.VERBATIM, old_formula.span, new_formula.span))
    return [*changes.values(), *_check_intervals(source, prediction)]


def _check_intervals(source: str, prediction: str) -> list[Problem]:
    """The same ends in other brackets. That is sure of an interval, but a vector may be written either way."""
    old, new = _intervals(source), _intervals(prediction)
    added = {spelling[1:-1]: match for spelling, match in new.items() if spelling not in old}
    problems = []
    for spelling, before in old.items():
        if spelling not in new and (after := added.get(spelling[1:-1])):
            sure = _is_interval(before) or _is_interval(after)
            problems.append(Problem(Kind.VERBATIM, before.span(), after.span(), sure))
    return problems


def _intervals(text: str) -> dict[str, re.Match[str]]:
    return {re.sub(r"\s|\\right", "", match[0]): match for match in _INTERVAL.finditer(text)}


def _is_interval(match: re.Match[str]) -> bool:
    is_half_open = match[0][0] + match[0][-1] in ("[)", "(]")
    return is_half_open or bool(_BEFORE_INTERVAL.search(match.string, max(0, match.start() - 30), match.start()))


def _is_range(formula: Formula) -> bool:
    return sum(token in "<>≤≥" for token in formula.tokens) > 1


def _tokens(written: str) -> Tokens:
    """One spelling for each symbol, in lower case, with no sign for a product and no brackets around one token."""
    written = _LAYOUT.sub(" ", written)
    written = _SUPERSCRIPT.sub(lambda match: f"^({unicodedata.normalize('NFKC', match[0])})", written)
    written = _SUBSCRIPT.sub(lambda match: f"_({unicodedata.normalize('NFKC', match[0])})", written)
    written = re.sub(r"(?<=\d) ?x ?(?=\d)", "*", written)
    written = written.replace(" . ", ".")
    written = re.sub(r"(?<![\d.])\.(?=\d)", "0.", written)
    written = re.sub(r"^ *\(([^()]*[=<>≤≥][^()]*)\)? *$", r"\1", written)
    written = re.sub(r"frac ?(\d) ?(\d)", r"frac{\1}{\2}", written)
    tokens: list[str] = []
    awaits_denominator: list[int] = []
    depth = 0
    for token in map(_symbol, _TOKEN.findall(written)):
        depth += (token == "(") - (token == ")")
        if token == "frac":
            awaits_denominator.append(depth)
        elif token == ")" and tokens[-2:-1] == ["("]:
            del tokens[-2]
        elif token != "*":
            tokens.append(token)
        if token == ")" and awaits_denominator[-1:] == [depth]:
            awaits_denominator.pop()
            tokens.append("/")
    joined = " ".join(tokens).rstrip(" .,;:").replace("^ ( ' ' )", "' '").replace("^ '", "'").replace("^ °", "°")
    return tuple(joined.split())


def _symbol(token: str) -> str:
    name = token.removeprefix("\\").lower()
    if name[0].isdecimal():
        return re.sub(r"[{,}]|(?<=\.\d)0+$|\.0+$", "", name)
    if "α" <= name <= "ω":
        return unicodedata.name(name[0]).split()[-1].lower().replace("lamda", "lambda")
    return str(_SYMBOLS.get(name, name))


def _parts(formulas: list[Formula]) -> dict[str, tuple[Tokens, Formula]]:
    """Each expression, and each relation between two of them, by a key that their equals share."""
    parts = {}
    for formula in formulas:
        pieces = list(_split(formula.tokens))
        for side in pieces[::2]:
            parts[_ordered(side)] = side, formula
        for left, (relation,), right in zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False):
            if relation in _TURNED:
                left, relation, right = right, _TURNED[relation], left
            if relation in _RELATIONS:
                sides = [_ordered(left), _ordered(right)]
                key = relation.join(sorted(sides) if relation in "=≠≈" else sides)
                parts[key] = (*left, relation, *right), formula
    return parts


def _split(tokens: Tokens) -> Iterator[Tokens]:
    """Expressions, with the relation or comma between each two."""
    start = depth = 0
    for index, token in enumerate(tokens):
        depth += (token == "(") - (token == ")")
        if depth <= 0 and (token in _RELATIONS or token in ",;"):
            yield from (tokens[start:index], (token,))
            start = index + 1
    yield tokens[start:]


def _ordered(tokens: Tokens) -> str:
    """With the terms of each sum, and the factors of each term, in one order."""
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token == "(":
            groups.append([])
        elif token == ")" and len(groups) > 1:
            inner = _ordered_sum(groups.pop())
            groups[-1].append(f"({inner})")
        else:
            groups[-1] += token if token.isalpha() and len(token) <= 3 and token not in _FUNCTIONS else [token]
    return "(".join(map(_ordered_sum, groups))


def _ordered_sum(tokens: list[str]) -> str:
    if not {",", "|", "→"}.isdisjoint(tokens):
        return " ".join(tokens)
    terms: list[list[str]] = [[]]
    for previous, token in itertools.pairwise(["", *tokens]):
        is_bound = token in ("^", "_", "'", "!") or previous in ("^", "_", "/", "√") or previous in _FUNCTIONS
        is_argument = token.startswith("(") and previous in ("f", "g", "h")
        if terms[-1] and (is_bound or is_argument):
            terms[-1][-1] += token
        elif token in ("+", "-"):
            terms.append(["-"] if token == "-" else [])
        else:
            terms[-1].append(token)
    return "+".join(sorted(" ".join(sorted(term)) for term in terms if term))


def _is_altered(before: Tokens, after: Tokens) -> bool:
    if min(len(before), len(after)) < 2:
        return False
    if _is_turned_around(before, after):
        return True
    if len(before) != len(after):
        shorter, longer = sorted((before, after), key=len)
        return not _is_part(shorter, longer) and _has_insertion(_unbracketed(shorter), _unbracketed(longer))
    changes = {(one, other) for one, other in zip(before, after, strict=True) if one != other}
    if sorted(before) == sorted(after):
        return bool(changes) and all(one[0].isalnum() and other[0].isalnum() for one, other in changes)
    return len(changes) == 1 and _are_rivals(*changes.pop(), is_long=len(before) > 3)


def _unbracketed(tokens: Tokens) -> Tokens:
    return tuple(token for token in tokens if token not in ("(", ")"))


def _has_insertion(shorter: Tokens, longer: Tokens) -> bool:
    """Whether all that differs is one more sign, power, prime or short term."""
    edits = [edit for edit in Levenshtein.opcodes(shorter, longer) if edit.tag != "equal"]
    if len(edits) != 1 or edits[0].tag != "insert":
        return False
    inserted = longer[edits[0].dest_start : edits[0].dest_end]
    return len(inserted) <= min(3, len(shorter) - 1) and inserted[0] in "+-^'!√"


def _is_turned_around(before: Tokens, after: Tokens) -> bool:
    """Whether two relations have the same sides, which their keys say they relate otherwise."""
    old, new = list(_split(before)), list(_split(after))
    return len(old) == len(new) == 3 and sorted(map(_ordered, old[::2])) == sorted(map(_ordered, new[::2]))


def _are_rivals(one: str, other: str, *, is_long: bool) -> bool:
    """Whether one symbol in the other's place says something else. A word beside a sign may be prose."""
    if one[0].isdecimal() or other[0].isdecimal():
        return all(token[0].isdecimal() or token == "∞" for token in (one, other))
    if one.isalpha() or other.isalpha():
        return {one, other} <= _FUNCTIONS or (is_long and _is_variable(one) and _is_variable(other))
    return {one, other} <= {*"+-/^±∪∩"}


def _is_variable(token: str) -> bool:
    return token in _GREEK or (token.isalpha() and len(token) == 1)


def _is_part(one: Tokens, other: Tokens) -> bool:
    """The rest may be said in words, as in "twice $x + 1$"."""
    shorter, longer = sorted((f" {' '.join(one)} ", f" {' '.join(other)} "), key=len)
    return shorter in longer
