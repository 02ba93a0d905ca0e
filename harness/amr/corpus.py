"""Reading and writing files of PENMAN graphs.

`penman.load` stops without a word at stray text or a surplus bracket, so the file is cut into graphs here and
each is parsed alone.
"""

from __future__ import annotations

import collections
import itertools
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import penman

from paraeval.core.corpus import MAX_CHARACTERS
from paraeval.core.errors import InputError, counted, warn
from paraeval.readers.text import read_lines, refuse_markup, shown

Node = tuple[str, list[tuple[str, Any]]]
"""As the penman library has it: a variable, and its branches with the concept first."""

_MOST_DEPTH = 100
_MOST_NAMED = 10
_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_KEY = re.compile(r"(?:^#+\s*|\s)::([^\s:]+)")
_SENTENCE_KEY = re.compile(r"(snt|tok)([-_]\w+)?")
_PARAPHRASE = "paraphrase-"

logging.getLogger("penman").addHandler(logging.NullHandler())  # What it would log, `_flaw` reports.


@dataclass(frozen=True)
class AmrGraph:
    """`comments` and `notation` are as the file has them, less its paraphrases."""

    node: Node
    sentence: str
    paraphrases: tuple[str, ...] = ()
    comments: tuple[str, ...] = ()
    notation: str = ""

    @property
    def id(self) -> str:
        """Blank if it has none. A corpus may give one id to several graphs."""
        return next((metadata["id"] for metadata in map(_metadata, self.comments) if "id" in metadata), "")

    @property
    def references(self) -> tuple[str, ...]:
        return (self.sentence, *self.paraphrases)


@dataclass
class _GraphText:
    """One graph's comments, and its lines by their numbers. `depth` counts the brackets that are open."""

    start: int
    comments: list[str] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)
    lines: dict[int, str] = field(default_factory=dict)
    depth: int = 0

    def ends_before(self, line: str, *, after_blank: bool) -> bool:
        text = line.strip()
        closed = bool(self.lines) and self.depth <= 0
        if text.startswith("#"):
            metadata = _metadata(text)
            return closed or bool(self.lines and metadata) or _names_a_graph(metadata.keys() & self.metadata.keys())
        if closed:
            return after_blank or text.startswith("(")
        return bool(self.lines) and after_blank and line.startswith("(")

    def add(self, number: int, line: str) -> None:
        """A comment inside a graph is passed over."""
        text = line.strip()
        if not text.startswith("#"):
            self.lines[number] = line
            bare = _STRING.sub("", line)
            self.depth += bare.count("(") - bare.count(")")
        elif not self.lines:
            metadata = _metadata(text)
            if "id" in metadata:
                self.start = number
            self.comments.append(text)
            self.metadata |= metadata


class _BrokenError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        self.line = line
        self.problem = problem


@dataclass(frozen=True)
class GraphReader:
    """`field` names the metadata that holds the sentence, where that is not `snt`, `tok` or the like of `tok-pt`."""

    encoding: str | None = None
    field: str = ""
    skip_broken: bool = False

    def __call__(self, path: str, *, need_sentences: bool = True) -> list[AmrGraph]:
        return self.parse(shown(path), read_lines(path, self.encoding), need_sentences=need_sentences)

    def parse(self, name: str, lines: Sequence[str], *, need_sentences: bool = True) -> list[AmrGraph]:
        refuse_markup(name, lines, "Give PENMAN, with a line `# ::snt SENTENCE` above each graph.")
        graphs = []
        broken = []
        for block in _blocks(lines):
            try:
                graphs.append(self._graph(block, need_sentences))
            except _BrokenError as error:
                named = f", graph {block.metadata['id']}" if block.metadata.get("id") else ""
                broken.append(f"{name}, line {error.line}{named}: {error.problem}.")
        if broken and not (self.skip_broken and graphs):
            more = f" {len(broken) - _MOST_NAMED} more follow." if len(broken) > _MOST_NAMED else ""
            fix = "Mend each, or pass --skip-broken to go on without them." if graphs else "Give a PENMAN corpus."
            raise InputError(f"{' '.join(broken[:_MOST_NAMED])}{more} {fix}")
        if not graphs:
            raise InputError(f"{name} has no graphs. Give a PENMAN corpus.")
        for problem in broken:
            warn(problem)
        if broken:
            warn(f"{name}: went on without {counted(len(broken), 'graph')} of {len(graphs) + len(broken)}.")
        return graphs

    def _graph(self, block: _GraphText, need_sentence: bool) -> AmrGraph:
        node = _node(block)
        metadata = block.metadata
        sentence = self._sentence(metadata)
        if need_sentence and not sentence:
            where = f"::{self.field}" if self.field else "::snt or ::tok (--field names another)"
            raise _BrokenError(min(block.lines), f"it has no sentence in {where}")
        paraphrases = tuple(text for key, text in metadata.items() if key.startswith(_PARAPHRASE) and text)
        if max(map(len, (sentence, *paraphrases))) > MAX_CHARACTERS:
            raise _BrokenError(block.start, f"its sentence is over the limit of {MAX_CHARACTERS} characters")
        comments = tuple(line for line in block.comments if not line.startswith(f"# ::{_PARAPHRASE}"))
        return AmrGraph(node, sentence, paraphrases, comments, "\n".join(block.lines.values()))

    def _sentence(self, metadata: dict[str, str]) -> str:
        """A plain `snt` or `tok` comes first, and an English one, which may be a translation, last."""
        if self.field:
            return metadata.get(self.field.lstrip(":"), "")
        keys = sorted(filter(_SENTENCE_KEY.fullmatch, metadata), key=lambda key: (len(key) > 3, key.endswith("en")))
        return next((metadata[key] for key in keys if metadata[key]), "")


def _metadata(comment: str) -> dict[str, str]:
    """A sentence runs to the end of its line, even through a `::`."""
    metadata = {}
    keys = list(_KEY.finditer(comment))
    for key, following in zip(keys, [*keys[1:], None], strict=False):
        is_text = _SENTENCE_KEY.fullmatch(key[1]) or key[1].startswith(_PARAPHRASE)
        end = following.start() if following and not is_text else None
        metadata[key[1]] = comment[key.end() : end].strip()
        if is_text:
            break
    return metadata


def _names_a_graph(keys: Iterable[str]) -> bool:
    return any(key == "id" or _SENTENCE_KEY.fullmatch(key) for key in keys)


def _blocks(lines: Sequence[str]) -> list[_GraphText]:
    """Blank lines between graphs are usual, but neither needed there nor ruled out elsewhere."""
    blocks = [_GraphText(1)]
    after_blank = False
    for number, raw in enumerate(lines, 1):
        line = unicodedata.normalize("NFC", raw.rstrip())
        if line:
            if blocks[-1].ends_before(line, after_blank=after_blank):
                blocks.append(_GraphText(number))
            blocks[-1].add(number, line)
        after_blank = not line
    return [block for block in blocks if block.lines or _names_a_graph(block.metadata)]


def _check_brackets(block: _GraphText) -> None:
    depth = 0
    started = False
    for number, line in block.lines.items():
        for token in re.findall(r"[()]|[^\s()]+", _STRING.sub("_", line)):
            if not depth and (started or token != "("):
                surplus = token == ")" or (started and block.depth < 0)
                raise _BrokenError(number, "a `)` too many" if surplus else f"{token[:30]!r} stands outside any graph")
            started = True
            depth += (token == "(") - (token == ")")
            if depth > _MOST_DEPTH:
                raise _BrokenError(number, f"it is nested deeper than the limit of {_MOST_DEPTH}")
    if depth:
        raise _BrokenError(min(block.lines), f"it lacks {depth} closing `)`")


def _node(block: _GraphText) -> Node:
    if not block.lines:
        raise _BrokenError(block.start, "no graph follows these comments")
    _check_brackets(block)
    numbers = list(block.lines)
    try:
        tree = penman.parse("\n".join(line.replace("\xa0", " ") for line in block.lines.values()))
    except penman.DecodeError as error:
        line_number = numbers[min(max(error.lineno or 1, 1), len(numbers)) - 1]
        raise _BrokenError(line_number, f"not PENMAN ({error.message})") from error
    if flaw := _flaw(tree.node):
        raise _BrokenError(numbers[0], flaw)
    node: Node = tree.node
    return node


def nodes(node: Node) -> Iterator[Node]:
    yield node
    for _, target in node[1]:
        if isinstance(target, tuple):
            yield from nodes(target)


def _flaw(root: Node) -> str | None:
    """What penman lets through."""
    variables = collections.Counter(variable for variable, _ in nodes(root))
    if repeated := [variable for variable, count in variables.items() if count > 1]:
        return f"the variable {repeated[0]} is defined twice"
    for variable, branches in nodes(root):
        if not branches or branches[0][0] != "/" or branches[0][1] is None:
            return f"the node {variable or '()'} has no concept"
        for role, target in branches[1:]:
            if target is None:
                return f"{role} has no value"
            name = target.partition("~")[0] if isinstance(target, str) else ""
            if role.startswith(":ARG") and re.fullmatch(r"[a-z]\d*", name) and name not in variables:
                return f"the variable {name} is never defined"
    return None


def as_penman(graphs: Sequence[AmrGraph]) -> Iterator[str]:
    """Each paraphrase is a line of metadata, which other PENMAN readers pass over."""
    for graph in graphs:
        paraphrases = (" ".join(text.split()) for text in graph.paraphrases)
        added = (f"# ::{_PARAPHRASE}{number} {text}" for number, text in enumerate(paraphrases, 1))
        notation = graph.notation or penman.format(penman.Tree(graph.node))
        yield "\n".join([*graph.comments, *added, notation]) + "\n\n"


def reference_files(graphs: Sequence[AmrGraph]) -> list[str]:
    """One file's content for each reference. Where a graph has fewer, `score` reads its blank line as missing."""
    streams = itertools.zip_longest(*(graph.references for graph in graphs), fillvalue="")
    return ["".join(f"{text}\n" for text in stream) for stream in streams]
