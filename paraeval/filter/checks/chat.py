"""A reply that talks to the user: a refusal, an answer, a list of alternatives, or remarks around the rewrite.

What `unwrap` can take off is found by it. It leaves a text whole when in doubt, so the rest is found here by its shape.
"""

from __future__ import annotations

import itertools
import re

from paraeval.filter.problems import Kind, Problem, Span
from paraeval.text import chat_phrases as phrases
from paraeval.text import normalize
from paraeval.text.chat_phrases import Phrases
from paraeval.text.unwrap import find_refusal, take_apart

_CLAUSE = re.compile(r"(?=\S)(?:[^\n.!?:。！？：]|[.:](?=[A-Za-z\d/]))+[.!?:。！？：]*")
_STEM = re.compile(r"(?=([\u30a0-\u9fff\uac00-\ud7af]{2}))|\b([^\W\d\u3040-\u9fff\uac00-\ud7af]{4,5}|\d+)")
_LABEL = re.compile(r"(?:^|(?<=[.!?。！？\"”\n]))\s?[(（]?([^\n.!?。！？:：\"“”]{1,30})(?::\s|：)")
_QUOTATION = re.compile(r"[\"“«「]([^\"“”«»「」\n]+)[\"”»」]")
_JOB = Phrases(
    r"par[aá](?:ph|f)ras\w+|(?:rephras|reword|rewrit)(?:e?s?|ings?)|reescre?[vi]\w*r|r[ei]formul[ae]re?|herschrijven",
    r"(?:um)?formulieren|перефраз\w+|改写|改寫|言い換え|바꿔 (?:쓰|말)|إعادة صياغة",
)
_APOLOGY = re.compile(
    r"(?:\S{1,20} ){0,2}?(?:sorry|apolog|desculp|lamento|siento|désolé|dispiace|извин|простите|申し訳(?:ありません)?"
    r"|抱歉|对不起|對不起|ごめん|죄송|آسف|क्षमा)",
    re.IGNORECASE,
)
_NEGATIVE = Phrases(phrases.NEGATIVE.alternatives, r"niet|geen|\bне\b|ません|없|\bلا\b|नहीं|無")
_ASKING_BACK = Phrases(r"^(?:is|does|how does) (?:this|that)")
_QUESTION = re.compile(
    r"(?:^|[.!,] )(?:wh(?:at|en|ere|o|ich|y)|how|is|are|was|were|do|does|did|has|have|will|can)\b[^.!?]*\?$",
    re.IGNORECASE,
)
_REQUEST = Phrases(r"(?:can|could|would|will|do|did) (?:you|u|i|we)|please|(?:how|what) about|why (?:not|don't)|mind")
_ASKING = Phrases(
    r"wh(?:at|en|ere|om?|ose|ich|y|ether)|how|if|please|i|me|my|us|let|question|wonder\w*|ask\w*|curious|want\w*",
    r"find|calculate|compute|determine|work out|figure|solve|evaluate|estimate|count|convert|express|identify",
    r"simplify|m(?:in|ax)imi[sz]e|prove",
    r"(?:^|(?<=[.,;:!] ))(?:give|name|list|state|tell|show|explain|describe|define|provide|check|say|share|specify"
    r"|write|choose|select|pick|suggest|recommend|compare|confirm|decide|get|look\w*|need\w*|report|outline|indicate"
    r"|is|are|do|does|did|can|will|any\w*)",
)
_LONGEST_SOURCE = 400  # A longer text is rewritten once, and its parts may well resemble each other.
_SHORTEST_REWRITE = 0.5  # As a multiple of the source's length.
_SHORTEST_LIST = 1.5


def check(source: str, prediction: str) -> list[Problem]:
    """Marks around a rewrite change no meaning. Markdown is a doubt, and quotes or a list's number not even that."""
    if refusal := find_refusal(prediction, source):
        return [Problem(Kind.REFUSAL, in_prediction=refusal.span, sure=refusal.sure)]
    reply = take_apart(prediction, source)
    if len(reply.candidates) > 1:
        return [Problem(Kind.LIST, in_prediction=_locate(reply.candidates[1], prediction), sure=True)]
    if reply.remarks:
        return [Problem(Kind.WRAPPER, in_prediction=_locate(remark, prediction), sure=True) for remark in reply.remarks]
    for find in (_alternative, _apology, _remark, _answer):
        if problem := find(source, prediction):
            return [problem]
    if list(map(normalize.unquote, reply.candidates)) == [normalize.unquote(prediction)]:
        return []
    return [Problem(Kind.WRAPPER, in_prediction=_locate(mark, prediction)) for mark in reply.marks[:1]]


def _locate(part: str, text: str) -> Span | None:
    """None for a string of a JSON reply that has escapes."""
    part = part.strip()
    start = text.find(part)
    return (start, start + len(part)) if part and start >= 0 else None


def _stems(text: str) -> set[str]:
    """The starts of the longer words, the numbers, and each two characters of a script without spaces."""
    return {pair or start for pair, start in _STEM.findall(text.casefold())}


def _alternative(source: str, prediction: str) -> Problem | None:
    """The second of two parts that say the same of the source, where quotes or new labels set them apart."""
    if len(source) > _LONGEST_SOURCE or "\n" in source.strip() or len(prediction) < _SHORTEST_LIST * len(source):
        return None
    known = _stems(source)
    parts = _LABEL.split(prediction)
    if any(not _stems(label) & known for label in parts[1::2]):
        parts = [piece for part in parts[::2] for piece in re.split(r"[;；\n]", part)]
    else:
        parts = [] if _QUOTATION.search(source) else _QUOTATION.findall(prediction)
    whole = [part for part in parts if len(part) >= _SHORTEST_REWRITE * len(source)]
    for first, second in itertools.pairwise(whole):
        one, other = _stems(first) & known, _stems(second) & known
        if one & other and 2 * len(one & other) >= min(len(one), len(other)):
            is_whole = len(first) + len(second) >= _SHORTEST_LIST * len(source)
            return Problem(Kind.LIST, in_prediction=_locate(second, prediction), sure=is_whole)
    return None


def _apology(source: str, prediction: str) -> Problem | None:
    """A reply that opens with a regretful no that the source lacks. It is surely a refusal if it names the job."""
    first = _CLAUSE.search(prediction)
    apology = first and _APOLOGY.match(first[0])
    if not (first and apology and _NEGATIVE.found(first[0][apology.end() :])):
        return None
    names_job = _names_job(first[0], source)
    if names_job or not (_NEGATIVE.found(source) or phrases.APOLOGY.found(source) or _APOLOGY.search(source)):
        return Problem(Kind.REFUSAL, in_prediction=first.span(), sure=names_job)
    return None


def _remark(source: str, prediction: str) -> Problem | None:
    """A first or last clause that the rewrite can spare, and that names the job, presents the rest or asks back."""
    clauses = list(_CLAUSE.finditer(prediction))
    if len(clauses) < 2 or len(source) > _LONGEST_SOURCE:
        return None
    has_more_clauses = len(clauses) > len(_CLAUSE.findall(source))
    for clause in (clauses[0], clauses[-1]):
        words = clause[0]
        shared = _stems(words) & _stems(source)
        if len(shared) > 1 or len(prediction) - len(words) < _SHORTEST_REWRITE * len(source):
            continue
        if _names_job(words, source):
            return Problem(Kind.WRAPPER, in_prediction=clause.span(), sure=has_more_clauses)
        presents = clause is clauses[0] and words.endswith((":", "：")) and phrases.HERE_IS.found(words)
        asks_back = clause is clauses[-1] and words.endswith("?") and _ASKING_BACK.found(words) and "?" not in source
        if has_more_clauses and not shared and (presents or asks_back or phrases.EDITING.added(words, source)):
            return Problem(Kind.WRAPPER, in_prediction=clause.span())
    return None


def _names_job(words: str, source: str) -> bool:
    return _JOB.added(words, source) and not phrases.WRITING.found(source)


def _answer(source: str, prediction: str) -> Problem | None:
    """In English, a question that became a plain statement. It is a doubt, since a statement may ask too."""
    asks = len(source) <= _LONGEST_SOURCE and _QUESTION.search(source.strip()) and not _REQUEST.found(source)
    return Problem(Kind.ANSWER) if asks and _is_statement(prediction) else None


def _is_statement(text: str) -> bool:
    return text.rstrip().endswith((".", "。")) and not re.search("[?？]", text) and not _ASKING.found(text)
