"""Finds the rewrites in a chat model's reply.

Wrapping comes off the ends only, so each rewrite is one unbroken piece of the reply (or a string of a JSON reply).
Nothing is wrapping if the source has its like, and in doubt a text stays whole: a remark that is left on can be seen
and graded, but a condition that was cut off cannot.
"""

from __future__ import annotations

import itertools
import json
import re
from dataclasses import dataclass

from paraeval.text import chat_phrases as chat

_WRAPPED_START = re.compile(r"[\W_]|\d[.)、]|analysis")
# A mark of layout, or the end of a sentence that is not the last. A search is quickest if it starts with a set.
_INNER_SIGN = re.compile(r"[\n:：<\[*`◁.!?。！？](?:(?<![.!?。！？])|(?= ?\S))")

_TAG = re.compile(
    r"<\|channel\|?>\w{1,12}(?:<\|message\|>)?|<[|｜]?/?[\w:▁-]{1,40}[|｜]?>|◁/?\w{1,20}▷"
    r"|\[\|\w{1,20}\|\]|\[/?(?:INST|THINK\w*|THOUGHT|REASONING|EOS|PAD)\]|\[(?:BEGIN|END) [A-Z ]{1,20}\]"
    # What stands for tokens where a server strips them.
    r"|\Aanalysis(?=[A-Z][a-z ])|assistantfinal|\.\.\.done thinking\."
)
_REASONING_NAME = re.compile(r"think|thought|reasoning|reflect|scratch|analysis|monologue", re.IGNORECASE)
_ANSWER_NAME = re.compile(r"answer|response|solution|output|result|final|box|paraphras|rewrit|rephras", re.IGNORECASE)
_CLOSING_NAME = re.compile(r"/|(?<![a-z])(?:end|done)|\A<\w+\|>", re.IGNORECASE)
_TOKEN_NAME = re.compile(
    r"[|｜▁\[]|_of_|(?<![a-z])(?:[be]os|eot|pad|im_end|im_start|extra_id|special_\d)(?![a-z])|\A</?s>", re.IGNORECASE
)
_USER = re.compile(r"\[INST\]|\W+(?:user|human|system)\W|[^>]+> ?(?:user|system)\s*[\n<]", re.IGNORECASE)
_ASSISTANT = re.compile(r"\[/INST\]|\W+(?:assistant|model|bot)\W+\Z", re.IGNORECASE)
_ROLE = re.compile(r" ?(?:assistant|model)(?=\r?\n|<)")
_WORD_BEFORE = re.compile(r"(?:[\w,] |`)\Z")
_WORD_AFTER = re.compile(r" [a-z]|[.,;`]")
_ELEMENT = re.compile(r"<([\w:-]{1,40})>((?:(?!<\1>).)*?)</\1>", re.DOTALL)
_HTML_NAME = re.compile(r"\w{1,2}|strong|span|div|code|pre|title|mark|label|summary|blockquote", re.IGNORECASE)
_NEXT_TURN = re.compile(
    r"\n(?:#{1,3} |\*\*)?(?:user|human|instruction|(?:original|input)(?: sentence| text)?)(?:\*\*)?:"
    r"|(?-i:[\n.!?](?<![\w ]\.(?=user))(?:user|assistant)\r?\n)",
    re.IGNORECASE,
)

_COLON = re.compile(r"[:：](?!//|(?<=\d.)\d)")
_CLAUSE = re.compile(rf"[^\n]{{0,300}}?(?:{_COLON.pattern}|[!！。]|[.?](?=\s)|(?=\n)|\Z)")
_LINE_LABEL = re.compile(rf"^([^\n:：]{{1,40}}?)(?:{_COLON.pattern}|(?<=\*\*)\r?$)|^(#+ [^\n]{{1,40}})$", re.MULTILINE)
_SENTENCE_END = re.compile(r"\n\s*|[.!?][\"”»*)]{0,3} +(?=\S)|[\"”*] (?=[(\[])|[.!?][\"”](?=[A-Z])|[。！？][”」]?")
_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n\s*")
_ASIDE = re.compile(r"[*_]?[(\[（]([^\n]{1,300})[)\]）][*_.]?")
_QUOTATION = re.compile(r'["“«「][^"“”«»「」\n]{1,300}["”»」]|(?<!\w)[\'‘][^\'‘’\n]{1,60}[\'’](?!\w)')
_CONTENT_WORD = re.compile(r"[\u3040-\u9fff]{2}|[^\W\d\u3040-\u9fff]{4,}|\d+")
_STEM_LENGTH = 5

_QUOTES = ('""', "''", "“”", "‘’", "„“", "«»", "»«", "「」", "『』")
_PAIRS = (
    *((opening, closing) for opening, closing in map(list, _QUOTES)),
    *((mark, mark) for mark in ("**", "__", "*", "`")),
    ("\\boxed{", "}"),
    ("\\text{", "}"),
)
_FENCED = re.compile(r"(`{3,9})(?:([\w-]{0,20})\r?\n)?(.*)\1", re.DOTALL)
_EDGE_MARKS = (
    re.compile(r"\A(?:[-*_]{3,80}|<\w{3,20}>)[ \r]*\n"),
    re.compile(r"\n[-*_]{3,80}\Z"),
    re.compile(r"(?<=[.!?。\n])</\w{3,20}>\Z"),
)
_FIRST_MARK = re.compile(r"(?:[-*•–—>]|1[.)]) +(?!\d)|1、")
_BULLET = re.compile(r"^ ?(?:\(?(?:\d{1,3}|[a-eA-E])(?:[.)] +|[、）])|\d{1,2}\.(?=[^\W\d])|[-*•–·] +)", re.MULTILINE)
_NESTED_BULLET = re.compile(r" {2,8}[-*•] ")
_OR = "(?:or|ou|o|oder|或者?|alternatively)"
_OR_LINE = re.compile(rf"\W*{_OR}(?:\W*|\b.{{0,30}}[:：])", re.IGNORECASE)
_BETWEEN_ALTERNATIVES = (
    re.compile(rf"(?<=[.!?。！？\"”]) ?(?:[|/] |OR,? |\(?(?i:{_OR}|another way|you could also say)[:：])"),
    re.compile(rf"(?<=[\"”])[,，]? ?{_OR} ?(?=[\"“])"),
    re.compile(r"(?:\A|(?<=[.!?;。！？；\"”]) ?)(?:\(?(?<!\d\.)\d[.)] |\(?[a-e]\) |\d[、）]|(?:Option|Version) \w:)"),
)

_MOST_LAYERS = 8
_NEARBY = 400  # Characters at an end of the source, which the same end of a rewrite may stand for.
_LONGEST_GREETING = 12
_LONGEST_CLOSING = 3000
_MOST_CLOSING_SENTENCES = 30
# Lengths, as multiples of the source's.
_SHORTEST_REWRITE = 0.5
_FULL_REWRITE = 0.8
_SHORTEST_LIST = 1.5
_LONGEST_REWRITE = 2.4
_REPEATED_WORDS = 1.4  # In how many alternatives, at least, a word of the source recurs on average.


@dataclass(frozen=True, slots=True)
class Unwrapped:
    candidates: list[str]
    remarks: list[str]
    """The words that were taken off: reasoning, preambles, labels, notes, closing remarks and later turns."""
    marks: list[str]
    """The quotes, bullets, fences and tokens that were taken off."""


@dataclass(frozen=True, slots=True)
class Refusal:
    span: tuple[int, int]
    sure: bool


def unwrap(reply: str, source: str) -> list[str]:
    """The rewrites of `source` in a chat model's `reply`.

    A clean rewrite comes back unchanged, and so does a refusal. The list is empty if the reply is all wrapping.

    >>> unwrap('Sure! Here are two options:\\n1. "Shut the door."\\n2. "Pull the door to."', "Close the door.")
    ['Shut the door.', 'Pull the door to.']
    """
    return take_apart(reply, source).candidates


def is_wrapped(reply: str, source: str) -> bool:
    """Whether `unwrap` would change a reply that is not blank. One plain sentence costs a single search."""
    return bool(reply.strip()) and unwrap(reply, source) != [reply]


def added_signs(reply: str, source: str) -> int:
    """How many of the marks that wrapping brings the reply has beyond its source's. Far quicker than `is_wrapped`."""
    signs = _signs(reply)
    if not signs:
        return 0
    of_source = _signs(source)
    return 0 if signs == of_source else sum(max(0, signs.count(sign) - of_source.count(sign)) for sign in set(signs))


def _signs(text: str) -> list[str]:
    signs = _INNER_SIGN.findall(text)
    if start := _WRAPPED_START.match(text):
        signs.append(f"^{start[0]}")
    if "assistantfinal" in text:
        signs.append("assistantfinal")
    return signs


def without_reasoning(reply: str) -> str:
    """The model's answer, without its reasoning block, its tokens and any later turn. Unfinished reasoning has none."""
    return ReplyParser("").answer(reply)


def take_apart(reply: str, source: str) -> Unwrapped:
    """What `unwrap` gives, with what it took off."""
    if not reply.strip():
        return Unwrapped([], [], [])
    if not _signs(reply) or reply.strip() == source.strip():
        return Unwrapped([reply], [], [])
    parser = ReplyParser(source)
    candidates = parser.candidates(reply)
    if candidates == [reply.strip()]:
        return Unwrapped([reply], [], [])
    return Unwrapped(candidates, parser.remarks, parser.marks)


def find_refusal(reply: str, source: str) -> Refusal | None:
    """Where a reply declines the job. It is `sure` unless the source may be saying the same."""
    opening = reply[: _NEARBY // 2]
    refusals = (_refusal(found, source) for found in chat.INABILITY.pattern.finditer(opening))
    return max(filter(None, refusals), key=lambda refusal: refusal.sure, default=None)


def _refusal(inability: re.Match[str], source: str) -> Refusal | None:
    opening = inability.string
    context = source[:_NEARBY]
    declined = re.split(r"[.!?,;。，\n]", opening[inability.start() :])[0].rstrip()
    span = (inability.start(), inability.start() + len(declined))
    names_job = chat.REWRITING.found(opening) and not chat.WRITING.found(context)
    if names_job or chat.BEING_A_MODEL.added(opening, context):
        return Refusal(span, sure=True)
    if chat.DENIAL.found(context):
        return None
    is_negative = chat.NEGATIVE.found(context)
    if chat.HELPING.found(declined):
        may_be_faithful = is_negative and _words(declined) & _words(context)
        return None if may_be_faithful else Refusal(span, sure=True)
    if is_negative or chat.INABILITY.found(context):
        return None
    apologises = chat.APOLOGY.added(opening, context)
    if chat.SERVING.found(declined) and (apologises or not chat.FIRST_PERSON.found(context)):
        return Refusal(span, sure=True)
    return Refusal(span, sure=False) if apologises else None


class ReplyParser:
    """Takes the wrapping off one reply to `source`, and keeps it in `remarks` and `marks`."""

    def __init__(self, source: str) -> None:
        self.source = source.strip()
        self.remarks: list[str] = []
        self.marks: list[str] = []
        self._source_words = _words(source)
        self._source_lines = len(_lines(source))
        self._source_tags = {_tag_name(tag) for tag in _TAG.findall(source)}
        self._announces_list = False

    def candidates(self, reply: str) -> list[str]:
        answer = self._without_untagged_reasoning(self.answer(reply).strip())
        refusal = find_refusal(answer, self.source)
        if refusal and refusal.sure:
            return [answer]
        if elements := self._answer_elements(answer):
            return [text for element in elements for text in self._rewrites(element)]
        return self._rewrites(answer)

    def _rewrites(self, answer: str) -> list[str]:
        text = self._trimmed(answer)
        items = self._from_json(text) or self._from_lines(text) or self._from_one_line(text)
        rewrites = [self._trimmed(item, is_item=True) for item in items] if items else [text]
        return [rewrite for rewrite in rewrites if rewrite]

    # Reasoning and turns

    def answer(self, reply: str) -> str:
        """The first stretch of text that is the model's own turn, and is not reasoning."""
        start = 0
        end = len(reply)
        hidden = False  # Inside reasoning, or inside an echo of the user's turn.
        for tag in _TAG.finditer(reply):
            if tag.start() < start or self._is_text(tag):
                continue
            closes = bool(_CLOSING_NAME.search(tag[0]))
            of_reasoning = bool(_REASONING_NAME.search(tag[0]))
            is_token = bool(_TOKEN_NAME.search(tag[0])) or tag[0] == "assistantfinal"
            opens_answer = is_token and not closes and bool(_ANSWER_NAME.search(tag[0]))
            role = _ROLE.match(reply, tag.end()) if is_token else None
            if (closes and of_reasoning) or opens_answer or tag[0] == "<channel|>":
                hidden = False
            elif hidden:
                if not (role or _ASSISTANT.match(tag[0])):
                    continue
                hidden = False
            elif not (is_token or of_reasoning):
                continue
            elif reply[start : tag.start()].strip():
                end = tag.start()
                break
            else:
                hidden = of_reasoning or bool(_USER.match(reply, tag.start(), tag.end() + 12))
            start = role.end() if role else tag.end()
        if hidden:
            start = end
        for outside in (reply[:start], reply[end:]):
            taken_off = self.remarks if _TAG.sub("", outside).strip() else self.marks
            taken_off += filter(None, [outside.strip()])
        return reply[start:end]

    def _is_text(self, tag: re.Match[str]) -> bool:
        """A tag that the source has, or that stands in a sentence like a word."""
        if _tag_name(tag[0]) in self._source_tags:
            return True
        before = tag.string[max(0, tag.start() - 2) : tag.start()]
        if tag[0] == "<s>" and _WORD_BEFORE.search(before):
            self._source_tags.add("s")  # It strikes words out, so `</s>` is no end token either.
            return True
        return bool(_WORD_BEFORE.search(before) and _WORD_AFTER.match(tag.string, tag.end()))

    def _without_untagged_reasoning(self, text: str) -> str:
        """Reasoning in a block of any name ends with the block, and other reasoning at the last label."""
        block = _ELEMENT.match(text)
        if block and not self._names_answer(block[1]) and not _HTML_NAME.fullmatch(block[1]):
            rest = text[block.end() :].lstrip()
            is_prose = len(block[2].split()) > 2 and block[1].lower() not in self._source_tags
            if is_prose and self._could_be_rewrite(rest) and not rest[0].islower() and rest[0] not in ".,;":
                is_last = self._is_remark(rest[:_NEARBY], self.source) or rest.startswith(f"<{block[1]}>")
                return text if is_last else self._after(text, block.end())
        thinks = chat.THINKING.pattern.match(text.lstrip("#* ")) and not chat.THINKING.found(self.source[:_NEARBY])
        if not thinks or len(text) < _SHORTEST_LIST * len(self.source) + 40:
            return text
        if len(_lines(text)) <= max(1, self._source_lines) and not chat.WRITING.added(text, self.source):
            return text
        labels = [label for label in _LINE_LABEL.finditer(text) if self._labels_answer(label[0])]
        return self._after(text, labels[-1].start() if labels else len(text))

    def _labels_answer(self, label: str) -> bool:
        names_it = _ANSWER_NAME.search(label) or chat.REWRITING.found(label)
        return bool(names_it) and (chat.LABEL.are_all_of(label) or chat.HERE_IS.found(label))

    def _names_answer(self, name: str) -> bool:
        words = name.replace("_", " ")
        return name.lower() not in self._source_tags and chat.LABEL.are_all_of(words)

    def _answer_elements(self, text: str) -> list[str]:
        """The contents of `<answer>` and its like, where they stand apart from any other text."""
        contents = []
        outside = []
        position = 0
        for tag in _TAG.finditer(text):
            name = tag[0][1:-1]
            if tag.start() < position or not self._names_answer(name):
                continue
            element = _ELEMENT.match(text, tag.start())
            if not element or _WORD_BEFORE.search(text[max(0, tag.start() - 2) : tag.start()]):
                continue
            if element[2].strip() != self.source and self._could_be_rewrite(element[2]):
                contents.append(element[2])
                outside.append(text[position : element.start()].strip())
                position = element.end()
                self.marks.append(tag[0])
        if contents:
            self.remarks += filter(None, [*outside, text[position:].strip()])
        return contents

    # The two ends of a text

    def _trimmed(self, text: str, *, is_item: bool = False) -> str:
        text = text.strip()
        for _ in range(_MOST_LAYERS):
            if text == self.source:
                break
            inner = self._without_marks(text)
            if inner == text:
                inner = self._after(text, self._preamble_length(text, is_item))
            if inner == text:
                inner = self._before(text, self._closing_start(text))
            if inner == text:
                break
            text = inner
        return text

    def _after(self, text: str, start: int) -> str:
        self.remarks += filter(None, [text[:start].strip()])
        return text[start:].strip()

    def _before(self, text: str, end: int) -> str:
        self.remarks += filter(None, [text[end:].strip()])
        return text[:end].strip()

    def _without_marks(self, text: str) -> str:
        """Takes off one pair of marks around the whole text, or one mark at an end of it."""
        inner = _enclosed(text)
        if inner is not None and _enclosed(self.source.rstrip(".。")) is None and _enclosed(self.source) is None:
            self.marks.append(text[: text.index(inner)].strip())
            return inner.strip()
        for edge in _EDGE_MARKS:
            mark = edge.search(text)
            if mark and not edge.search(self.source) and _tag_name(mark[0]) not in self._source_tags:
                is_paired = "<" in mark[0] and text.count(_tag_name(mark[0]) + ">") > 1
                if not is_paired:
                    self.marks.append(mark[0].strip())
                    return (text[: mark.start()] + text[mark.end() :]).strip()
        first = _FIRST_MARK.match(text)
        if not first or _FIRST_MARK.match(self.source) or first[0] in self.source:
            return text
        if "\n" in text or _BETWEEN_ALTERNATIVES[-1].search(text, first.end()):
            return text  # More items may follow.
        self.marks.append(first[0])
        return text[first.end() :]

    def _preamble_length(self, text: str, is_item: bool) -> int:
        if text.startswith(("{", "[")):
            return 0
        echo_end = self._echo_end(text)
        clause = _CLAUSE.match(text, echo_end)
        if echo_end and chat.ORIGINAL.are_all_of(text[:echo_end].replace(self.source, "")):
            return echo_end if text[echo_end:].strip() else 0
        if not clause:
            return 0
        quotation = _QUOTATION.search(text, echo_end, clause.end() + 1)
        if echo_end and quotation and quotation.end() == len(text) and chat.REWRITING.added(text, self.source):
            return quotation.start()  # The sentence "..." can be rewritten as "..."
        end = clause.end()
        if text[:end].count("**") % 2 and text.startswith("**", end):
            end += 2
        words = text[:end].replace(self.source, "") if echo_end else text[:end]
        rest = text[end:]
        if not self._is_preamble(words.strip(), rest, is_item):
            return 0
        self._announces_list |= chat.SEVERAL.added(words, self.source)
        return end

    def _echo_end(self, text: str) -> int:
        """Where the source ends, if the text's first clause quotes it, or 0."""
        start = text.find(self.source, 0, len(self.source) + 100) if self.source else -1
        lead = text[: max(0, start)].rstrip(" \n*")
        if "\n" in lead or not (lead.endswith(('"', "“", "'")) or chat.ORIGINAL.are_all_of(lead)) or len(lead) < 2:
            return 0
        end = start + len(self.source)
        return end + text.startswith(('"', "”", "'"), end)

    def _is_preamble(self, clause: str, rest: str, is_item: bool) -> bool:
        opening = self.source[:_NEARBY]
        following = rest.strip()
        if clause.startswith(('"', "“", "«", "「", "|", "`")) or (_BULLET.match(clause) and not is_item):
            return False
        if chat.ASSENT.are_all_of(clause):
            is_chat = not chat.AGREEMENT.found(opening) or self._announces(_first_clause(following))
            return bool(following) and is_chat
        has_colon = clause.rstrip("*_ ").endswith((":", "："))
        is_title = clause.startswith(("#", "**", "assistant")) and rest.lstrip(" \r").startswith("\n")
        if (has_colon or is_title) and chat.LABEL.are_all_of(clause):
            return self._is_spare_label(clause, rest, is_item)
        if not has_colon:
            is_whole = self._could_be_rewrite(following) and _sentences(following) >= _sentences(opening)
            if following and not is_whole:
                return False
            talk = _first_clause(following) if len(clause) < _LONGEST_GREETING else ""
            is_greeting = chat.REWRITING.found(talk) and (self._announces(talk) or self._is_comment(talk, opening))
            is_greeting = is_greeting and clause.endswith("!") and not chat.WRITING.found(opening)
            is_chat = is_greeting or self._announces(clause) or self._is_comment(clause, opening)
            return is_chat and not self._echoes(clause, opening)
        continues_clause = following[:1].islower() and not self.source[:1].islower()
        if continues_clause and not chat.REWRITING.found(clause):
            return False
        if self._announces(clause):
            return True
        if len(_COLON.findall(following)) < len(_COLON.findall(self.source)) or self._echoes(clause, opening):
            return False
        if chat.REWRITING.found(clause) and not chat.WRITING.found(opening):
            return True
        if chat.HERE_IS.added(clause, opening) and self._could_be_rewrite(following):
            is_bare = chat.HERE_IS.are_all_of(chat.ASSENT.pattern.sub("", clause))
            if is_bare or chat.ASSENT.added(clause, opening):
                return True
        # In any language, a line that leads to a quotation of the whole rewrite.
        return rest.lstrip(" \r").startswith("\n") and self._is_quoted_rewrite(following)

    def _is_quoted_rewrite(self, text: str) -> bool:
        is_whole = len(text) >= _FULL_REWRITE * len(self.source) and _sentences(text) >= _sentences(self.source)
        return is_whole and text[:1] in '"“«「' and _enclosed(text) is not None and not _QUOTATION.search(self.source)

    def _announces(self, clause: str) -> bool:
        """As "Here is a shorter version" does, unless the source presents something too."""
        opening = _first_clause(self.source)
        if not chat.HERE_IS.found(clause):
            return False
        if chat.REWRITING.found(clause):
            return not chat.REWRITING.found(opening) or not (chat.HERE_IS.found(opening) or _COLON.search(opening))
        presents = chat.HERE_IS.found(opening) or _COLON.search(opening) or self._echoes(clause, opening)
        names_text = chat.PRODUCT.added(clause, opening) or (chat.LABEL.added(clause, opening) and "text" in clause)
        return names_text and not presents

    def _is_spare_label(self, label: str, rest: str, is_item: bool) -> bool:
        """Whether a label such as `Result:` is the model's own, and stands for nothing in the source."""
        following = rest.strip()
        opening = _first_clause(self.source)
        if not is_item and self._labelled_blocks(label + rest) and not self._is_item_label(_first_clause(following)):
            return False  # It belongs to the first of several alternatives.
        if chat.WRITING.added(label, opening):
            return True
        if self._echoes(label, opening) and not is_item:
            return False
        if len(_COLON.findall(following)) < len(_COLON.findall(opening)):
            return False
        if rest.lstrip(" \r").startswith("\n"):
            starts_with_title = self._source_lines > 1 and not _sentences(self.source.partition("\n")[0])
            return not starts_with_title or len(_lines(following)) >= self._source_lines
        continues_label = following[:1].islower() and not self.source[:1].islower()
        return not continues_label and (not following or self._could_be_rewrite(following))

    def _closing_start(self, text: str) -> int:
        """Where the remarks after a rewrite start, or the text's length."""
        turn = _NEXT_TURN.search(text)
        may_be_dialogue = turn and (_NEXT_TURN.search("\n" + self.source) or _LINE_LABEL.search(self.source))
        if turn and not may_be_dialogue and self._could_be_rewrite(text[: turn.start() + 1]):
            return turn.start() + 1
        breaks = _SENTENCE_END.finditer(text, max(0, len(text) - _LONGEST_CLOSING))
        starts = [found.end() for found in breaks if found.end() < len(text)]
        for start in starts[-_MOST_CLOSING_SENTENCES:]:
            if self._could_be_rewrite(text[:start].rstrip()) and self._is_closing(text[:start], text[start:]):
                return start
        return len(text)

    def _is_closing(self, body: str, tail: str) -> bool:
        ending = self.source[-_NEARBY:]
        if not self._starts_closing(body, tail, ending):
            return False
        is_complete = len(body) >= _FULL_REWRITE * len(self.source) and len(_lines(body)) >= self._source_lines
        if not is_complete and not self._starts_closing(body, tail, self.source):
            return False
        heads_notes = tail.partition("\n")[0].rstrip("*_ \r").endswith((":", "："))
        if not heads_notes and ((_BULLET.search(body) and _BULLET.search(tail)) or self._has_label(tail)):
            return False  # A comment on one item, with more items to come.
        tail_words = _words(_QUOTATION.sub("", tail))
        kept = _words(body) & self._source_words
        lost = (tail_words & self._source_words) - kept
        return len(lost) < 2 or (len(lost) <= len(kept) and 2 * len(lost) < len(tail_words))

    def _starts_closing(self, body: str, tail: str, context: str) -> bool:
        on_own_line = body.rstrip(" \t").endswith("\n")
        first_line = tail.partition("\n")[0].rstrip()
        if aside := _ASIDE.fullmatch(first_line):
            is_annotation = first_line.startswith("[") and _COLON.search(first_line) and not _COLON.search(context)
            is_aside = self._is_aside(aside[1], context) or (is_annotation and not self._echoes(first_line, context))
            return bool(is_aside and not _ASIDE.search(context)) or self._is_remark(tail, context)
        if _BULLET.match(tail) and on_own_line:
            return False
        label = _first_clause(tail)
        is_label = bool(_COLON.search(label)) or label.startswith(("#", "**"))
        if is_label and chat.CHANGES.are_all_of(label) and not chat.CHANGES.found(context):
            if self._source_lines <= 1:
                return not _COLON.search(context) and (on_own_line or not self._echoes(first_line, context))
            return (
                on_own_line
                and len(_lines(body)) >= self._source_lines
                and len(body) >= len(self.source) * _FULL_REWRITE
            )
        if is_label and chat.NOTE.are_all_of(label):
            return not chat.NOTE.found(context) and self._is_aside(tail[len(label) : _NEARBY], context)
        if "\n" in tail and not on_own_line and self._source_lines > 1:
            return False
        if self._is_remark(tail, context):
            is_spare = _sentences(body) >= _sentences(self.source)
            return on_own_line or is_spare or chat.REWRITING.found(first_line) or chat.SIGN_OFF.found(first_line)
        if self._source_lines > 1 or self._echoes(first_line, context) or _enclosed(first_line) is not None:
            return False
        if on_own_line and chat.EDITING.pattern.match(tail) and not chat.FIRST_PERSON.found(context):
            return True
        follows_quotation = (on_own_line or tail.startswith("This ")) and self._is_quoted_rewrite(body.rstrip())
        return follows_quotation and tail[0].isupper() and not is_label and not _OR_LINE.fullmatch(first_line)

    def _is_aside(self, note: str, context: str) -> bool:
        """Whether a note, or a text in brackets, is about the rewriting. A weaker sign will do than in a sentence."""
        label = _first_clause(note)
        if chat.LABEL.are_all_of(note) or (_COLON.search(label) and chat.CHANGES.are_all_of(label)):
            return not (chat.LABEL.found(context) and self._echoes(note, context)) and not chat.CHANGES.found(context)
        signs = (chat.REWRITING, chat.STYLE, chat.EDITING)
        is_about_words = any(sign.added(note, context) for sign in signs)
        return is_about_words and not chat.WRITING.found(context) and not self._echoes(note, context)

    def _is_remark(self, text: str, context: str) -> bool:
        """Whether the text's first sentence comments on a rewrite, or offers more."""
        sentence = _SENTENCE_END.split(text[:_NEARBY], maxsplit=1)[0]
        if chat.LABEL.are_all_of(_first_clause(sentence)) or self._echoes(sentence, context):
            return False
        if not chat.SIGN_OFF.added(sentence, context):
            return self._is_comment(sentence, context)
        about_text = any(words.added(sentence, context) for words in (chat.REWRITING, chat.PRODUCT, chat.STYLE))
        return about_text or not chat.OFFER.found(context)

    def _is_comment(self, sentence: str, context: str) -> bool:
        """It takes two signs, such as "version" and "meaning", since ordinary texts have each alone."""
        signs = [
            words
            for words in (chat.REWRITING, chat.THIS_ONE, chat.STYLE, chat.EDITING)
            if words.added(sentence, context)
        ]
        quotes_an_edit = chat.EDITING in signs and _QUOTATION.search(sentence) and not _QUOTATION.search(context)
        if len(signs) < 2 and not quotes_an_edit:
            return False
        return not chat.WRITING.found(context) or (chat.REWRITING in signs and not chat.STYLE.found(context))

    # Lists of alternatives

    def _from_json(self, text: str) -> list[str]:
        if not text.startswith(("[", "{")) or self.source.startswith(("[", "{")):
            return []
        try:
            strings = _rewrites_in(json.loads(text))
        except (ValueError, RecursionError):
            return []
        self.marks += text[:1] if strings else []
        return strings

    def _from_lines(self, text: str) -> list[str]:
        if len(_lines(text)) <= max(1, self._source_lines):
            return []
        if blocks := self._labelled_blocks(text):
            return self._list_items(*blocks)
        if self._source_lines > 1:
            return []
        if _BULLET.search(text):
            return self._list_items(*_BULLET.split(text))
        lines = [line for line in _lines(text) if not self._is_connector(line)]
        is_marked = len(lines) < len(_lines(text)) or all(_enclosed(line) is not None for line in lines)
        is_prose = not any(
            line.startswith(("#", "|", "```")) or line.endswith((":", "：", ",", "，")) for line in lines
        )
        return lines if is_prose and self._are_alternatives(lines, is_marked=is_marked) else []

    def _is_connector(self, line: str) -> bool:
        return bool(_OR_LINE.fullmatch(line)) or not line.strip("-") or (line.endswith(":") and self._announces(line))

    def _labelled_blocks(self, text: str) -> list[str]:
        """The text before the first label such as `Option 2:`, and each label with its text, if there are several."""
        starts = [label.start() for label in _LINE_LABEL.finditer(text) if self._is_item_label(label[0])]
        if len(starts) < 2 or _BULLET.match(text[starts[0] : starts[0] + 9]):
            return []
        return [text[start:end] for start, end in itertools.pairwise([0, *starts, len(text)])]

    def _is_item_label(self, label: str) -> bool:
        return chat.LABEL.are_all_of(label) and label not in self.source

    def _has_label(self, text: str) -> bool:
        return any(self._is_item_label(label[0]) for label in _LINE_LABEL.finditer(text))

    def _list_items(self, lead: str, *blocks: str) -> list[str]:
        """The blocks, if they are alternatives. Lines that only lead into them, or follow them, are remarks."""
        items = [block.strip() for block in blocks]
        remarks = []
        if self._source_lines <= 1 and not any(_PARAGRAPH_END.search(item) for item in items[:-1]):
            items[-1], *remarks = _PARAGRAPH_END.split(items[-1], maxsplit=1)
            if remarks and chat.LABEL.are_all_of(items[-1]):
                items[-1] = blocks[-1].strip()
                remarks = []
        for number, item in enumerate(items):
            first_line, _, below = item.partition("\n")
            if self._source_lines <= 1 and _sentences(first_line) and _NESTED_BULLET.match(below):
                items[number] = first_line
                remarks.append(below)
        first_item, _, introduction = lead.strip().rpartition("\n")
        if not introduction.endswith((":", "：")):
            first_item = lead
        elif self._echoes(introduction, self.source) or _COLON.search(self.source[:_NEARBY]):
            return []
        else:
            remarks.append(introduction)
        if first_item.strip():
            items.insert(0, first_item.strip())
        if not self._are_alternatives(items, is_marked=True):
            return []
        self.remarks += remarks
        return items

    def _from_one_line(self, text: str) -> list[str]:
        """A separator counts only after a whole sentence or quotation, so an ordinary "or" never does."""
        for separator in _BETWEEN_ALTERNATIVES:
            if "\n" in text or separator.search(self.source):
                continue
            parts = [part.strip() for part in separator.split(text) if part.strip()]
            are_whole = all(_enclosed(part) is not None or _sentences(part[-1]) for part in parts[:-1])
            is_explicit = separator is _BETWEEN_ALTERNATIVES[0] and all(map(self._could_be_rewrite, parts))
            if are_whole and self._are_alternatives(parts, is_marked=True, is_explicit=is_explicit):
                return [part if "(" in part else part.removesuffix(")") for part in parts]
        return []

    def _are_alternatives(self, parts: list[str], *, is_marked: bool, is_explicit: bool = False) -> bool:
        """Alternatives each say all that the source does. The steps or paragraphs of one rewrite share it out."""
        length = sum(map(len, parts)) / max(1, len(self.source))
        if len(parts) < 2:
            return False
        if self._announces_list and length >= max(1, _SHORTEST_REWRITE * len(parts)):
            return True
        if length < _SHORTEST_LIST or not all(map(self._could_be_rewrite, parts)):
            return False
        shared = [_words(part) & self._source_words for part in parts]
        covered = len(set().union(*shared))
        if is_explicit or sum(map(len, shared)) > _REPEATED_WORDS * covered:
            return True
        return is_marked and (
            covered < 3 or length > _LONGEST_REWRITE or max(map(len, shared)) >= _FULL_REWRITE * covered
        )

    # Evidence from the source

    def _echoes(self, text: str, context: str) -> bool:
        """Whether a third or more of a text's unquoted words are the source's, so that it is likely a rewrite of it."""
        words = _words(chat.HERE_IS.pattern.sub("", _QUOTATION.sub("", text)))
        return bool(words) and 3 * len(words & _words(context)) >= len(words)

    def _could_be_rewrite(self, text: str) -> bool:
        return len(text) >= max(1, _SHORTEST_REWRITE * len(self.source))


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _words(text: str) -> set[str]:
    """The stems of the longer words, and the numbers."""
    return {word[:_STEM_LENGTH] for word in _CONTENT_WORD.findall(text.casefold())}


def _sentences(text: str) -> int:
    return len(re.findall(r"[.!?](?![\w.!?])|[。！？]", text))


def _first_clause(text: str) -> str:
    clause = _CLAUSE.match(text)
    return clause[0] if clause else text[:_NEARBY]


def _tag_name(tag: str) -> str:
    return tag.strip("<>[]|｜/◁▷ \r\n").lower()


def _enclosed(text: str) -> str | None:
    """What stands inside the marks around the whole text. `"Yes," he said, "now"` has none."""
    if fenced := _FENCED.fullmatch(text):
        holds_document = fenced[2] in ("markdown", "md")
        return fenced[3] if holds_document or fenced[1] not in fenced[3] else None
    if element := _ELEMENT.fullmatch(text):
        return element[2]
    for opening, closing in _PAIRS:
        inner = text[len(opening) : -len(closing)]
        if not (inner and text.startswith(opening) and text.endswith(closing)):
            continue
        if opening[0] in "*_`":
            is_tight = inner == inner.strip()  # Unlike the stars of `* a *`.
            return inner if is_tight and " " in inner and opening[0] not in inner else None
        bare = re.sub(r"(?<=\w)['’](?=\w)|(?<=s)['’](?= )", "", inner)
        first_closing = bare.find(closing)
        if first_closing < 0 or 0 <= bare.find(opening[-1]) < first_closing:
            return inner
        opens_inner_quotation = (
            opening == closing and bare[first_closing - 1] == " " and bare[first_closing + 1 :][:1] != " "
        )
        if opens_inner_quotation and bare.count(closing) % 2 == 0:
            return inner
    return None


def _rewrites_in(value: object) -> list[str]:
    """The strings of a JSON value. Of an object, only those under keys that name a rewrite, or under its only key."""
    if isinstance(value, dict):
        names = {key: key.replace("_", " ") for key in value}
        named = [key for key in value if chat.REWRITING.found(names[key])]
        labelled = [key for key in value if chat.LABEL.are_all_of(names[key])]
        keys = list(value) if len(value) == 1 else named or labelled
        value = [value[key] for key in keys if not chat.CHANGES.found(names[key])]
    if isinstance(value, list):
        return [text for entry in value for text in _rewrites_in(entry)]
    return [value] if isinstance(value, str) else []
