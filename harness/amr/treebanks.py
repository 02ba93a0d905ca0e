"""Sentences to annotate or to pre-train on: lines of text, or a CoNLL-U treebank such as Bosque."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from harness.amr.corpus import AmrGraph, GraphReader
from paraeval.core.corpus import clean_all
from paraeval.core.errors import InputError
from paraeval.readers.files import Files
from paraeval.readers.text import refuse_markup, shown, suffix

_COMMENT = re.compile(r"#\s*(text|sent_id)\s*=(.*)")
_FIRST_WORD = re.compile(r"\s*1\s")
_CONTRACTION = re.compile(r"\s*\d+-\d+\t([^\t]+)")
_PENMAN = re.compile(r"\s*(#\s*::\w|\(\s*\w+\s*/)")
_SNIFFED_LINES = 50
_COLUMNS = 10
_MOST_DEPTH = 100


@dataclass(frozen=True)
class Word:
    """A row of CoNLL-U. The root's `head` is 0. The first part of a contraction, such as `das`, has that too."""

    number: int
    form: str
    lemma: str
    tag: str
    features: str
    head: int
    relation: str
    contraction: str = ""


@dataclass(frozen=True)
class DependencyTree:
    text: str
    words: Sequence[Word]

    @property
    def spellings(self) -> tuple[str, str]:
        """As written, and with contractions taken apart, which is how AMRNews has its sentences from Bosque."""
        return self.text, " ".join(word.form for word in self.words)


def read_for_parsing(path: str, reader: GraphReader, ids: str) -> tuple[list[str], list[AmrGraph]]:
    """The sentences, and their gold graphs if the file is PENMAN."""
    files = Files(reader.encoding)
    if not any(map(_PENMAN.match, files.lines(path)[:_SNIFFED_LINES])):
        return read_sentences(path, files, ids), []
    if ids:
        raise InputError(f"--ids picks sentences of a CoNLL-U file, and {shown(path)} is PENMAN. Leave it out.")
    gold = reader.parse(shown(path), files.lines(path))
    return [graph.sentence for graph in gold], gold


def is_treebank(path: str, files: Files) -> bool:
    return suffix(path) == "conllu" or any(map(_COMMENT.fullmatch, files.lines(path)[:_SNIFFED_LINES]))


def read_trees(path: str, files: Files) -> list[DependencyTree]:
    """The sentences of a CoNLL-U file, with their lemmas and dependencies."""
    name = shown(path)
    lines = files.lines(path)
    if not (sentences := _from_conllu(name, lines, ids="")):
        raise InputError(f"{name} has no sentence. Check the file.")
    return [DependencyTree(text, _words(name, lines, first)) for first, text in sentences.items()]


def read_sentences(path: str, files: Files, ids: str = "") -> list[str]:
    """`ids` keeps a treebank's sentences whose id starts so: Bosque's Brazilian ones start with CF."""
    name = shown(path)
    lines = files.lines(path)
    refuse_markup(path, lines, "Give one sentence on each line, or a CoNLL-U file.")
    if is_treebank(path, files):
        sentences = list(_from_conllu(name, lines, ids).values())
    elif ids:
        raise InputError(f"{name} is not CoNLL-U, so its sentences have no ids. Leave ids out.")
    else:
        sentences = [text for row in files.side(path, "source").rows for text in row]
    if not sentences:
        which = f" whose id starts with {ids}" if ids else ""
        raise InputError(f"{name} has no sentence{which}. Check the file.")
    return sentences


def _from_conllu(name: str, lines: Sequence[str], ids: str) -> dict[int, str]:
    """Each sentence, by the line of its first word."""
    by_line: dict[int, str] = {}
    comments: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if match := _COMMENT.fullmatch(line.strip()):
            comments[match[1]] = match[2].strip()
        elif _FIRST_WORD.match(line):
            if not comments.get("text"):
                raise InputError(f"{name}, line {number}: this sentence has no `# text =` line. Add one above it.")
            if comments.get("sent_id", "").startswith(ids):
                by_line[number] = comments["text"]
            comments = {}
    texts = clean_all(list(by_line.values()), lambda index: f"{name}, line {list(by_line)[index]}")
    return dict(zip(by_line, texts, strict=True))


def _words(name: str, lines: Sequence[str], first_line: int) -> list[Word]:
    words: list[Word] = []
    for index in range(first_line - 1, len(lines)):
        if not lines[index].strip() or lines[index].startswith("#"):
            break
        cells = unicodedata.normalize("NFC", lines[index].strip()).split("\t")
        if re.fullmatch(r"\d+[-.]\d+", cells[0]):  # A contraction, or an elided word.
            continue
        if len(cells) != _COLUMNS or cells[0] != str(len(words) + 1) or not cells[6].isdecimal() or not all(cells):
            raise InputError(
                f"{name}, line {index + 1}: this is not word {len(words) + 1} of a parsed sentence. "
                "Give CoNLL-U with its ten columns between tabs, and a head for each word."
            )
        _, form, lemma, tag, _, features, head, relation, _, _ = cells
        above = _CONTRACTION.match(lines[index - 1])
        lemma = form if lemma == "_" else lemma
        words.append(Word(len(words) + 1, form, lemma, tag, features, int(head), relation, above[1] if above else ""))
    if not _is_tree(words):
        raise InputError(
            f"{name}, line {first_line}: these words are not one tree, at most {_MOST_DEPTH} deep. Mend their heads."
        )
    return words


def _is_tree(words: Sequence[Word]) -> bool:
    level = {word.number for word in words if not word.head}
    reached = roots = len(level)
    for _ in range(_MOST_DEPTH):
        if not (level := {word.number for word in words if word.head in level}):
            break
        reached += len(level)
    return roots == 1 and reached == len(words)
