"""Pairs that teach a generator its language before it sees a real graph: it writes sentences from their lemmas.

A treebank's sentence becomes a rough AMR graph of its content words. Any other sentence becomes a list of lemmas.
"""

from __future__ import annotations

import collections
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import regex

from harness.amr import augment
from harness.amr.corpus import AmrGraph, Node
from harness.amr.linear import generator_input
from harness.amr.treebanks import DependencyTree, Word
from harness.training.leakage import Pair, split_key
from paraeval.core.errors import counted, warn

_SHARED_WORDS = 5

_UNSPOKEN_TAGS = ("ADP", "AUX", "CCONJ", "PUNCT", "SCONJ")
_NEGATIVE = "Polarity=Neg"
_NAME_PARTS = ("flat", "flat:name")
_ROLES = {
    "nsubj": ":ARG0",
    "obl:agent": ":ARG0",
    "nsubj:pass": ":ARG1",
    "obj": ":ARG1",
    "ccomp": ":ARG1",
    "csubj": ":ARG1",
    "xcomp": ":ARG1",
    "iobj": ":ARG2",
    "obl": ":ARG2",
    "acl": ":ARG1-of",
    "acl:relcl": ":ARG0-of",
    "nummod": ":quant",
}
_RESERVED = re.compile(r'[\s"()/:~]+')

_Branch = tuple[str, Node | str]

WORD = regex.compile(r"[\p{L}\p{M}]+|\p{N}+(?:[.,]\p{N}+)*|\?")
_ENDING_LENGTHS = (5, 4, 3)


class HeldOutPhrases:
    """Knows a dev or test sentence, and also a text that shares five words in a row with one."""

    def __init__(self, graphs: Sequence[AmrGraph]) -> None:
        self._keys = augment.text_keys(graphs)
        self._runs = {run for graph in graphs for text in graph.references for run in _runs_of_words(text)}

    def is_in(self, *spellings: str) -> bool:
        return any(
            split_key(text) in self._keys or not self._runs.isdisjoint(_runs_of_words(text)) for text in spellings
        )


def pairs(
    trees: Sequence[DependencyTree],
    sentences: Sequence[str],
    held_out: HeldOutPhrases,
    *,
    max_words: int,
    no_variables: bool,
) -> list[Pair]:
    """A tree's input is a rough graph. A bare sentence's is a list of lemmas, by what the trees say of its words."""
    safe_trees = [tree for tree in trees if not held_out.is_in(*tree.spellings)]
    safe_sentences = [text for text in sentences if not held_out.is_in(text)]
    if lost := len(trees) + len(sentences) - len(safe_trees) - len(safe_sentences):
        warn(f"Left {counted(lost, 'sentence')} out of pre-training: dev or test has the same, or five words of it.")
    lemmatiser = Lemmatiser(safe_trees)
    from_trees = [
        (generator_input(as_graph(tree.words), no_variables=no_variables), tree.text)
        for tree in safe_trees
        if len(tree.text.split()) <= max_words
    ]
    from_sentences = [
        (" ".join(lemmatiser.content_lemmas(text)), text) for text in safe_sentences if len(text.split()) <= max_words
    ]
    return [pair for pair in from_trees + from_sentences if all(pair)]


def _runs_of_words(text: str) -> Iterator[tuple[str, ...]]:
    words = [word for word in WORD.findall(text.lower()) if word != "?"]
    return zip(*(words[start:] for start in range(_SHARED_WORDS)), strict=False)


def is_content(word: Word) -> bool:
    """Whether AMR would have a concept for it. It has none for articles, auxiliaries and most particles."""
    is_function_word = word.tag in _UNSPOKEN_TAGS or "PronType=Art" in word.features or word.relation == "expl"
    return not is_function_word


def as_graph(words: Sequence[Word]) -> Node:
    """`words` form one tree, as `treebanks.read_trees` gives them."""
    builder = _GraphBuilder(words)
    variable, branches = builder.coordination(next(word for word in words if not word.head))
    if any(word.form == "?" for word in words):
        branches.append((":polarity", builder.node("amr-unknown")))
    return variable, branches


class _GraphBuilder:
    def __init__(self, words: Sequence[Word]) -> None:
        self._dependents: dict[int, list[Word]] = collections.defaultdict(list)
        for word in words:
            self._dependents[word.head].append(word)
        self._letters: collections.Counter[str] = collections.Counter()

    def node(self, concept: str, branches: Sequence[_Branch] = ()) -> Node:
        letter = concept[0] if "a" <= concept[0] <= "z" else "x"
        self._letters[letter] += 1
        variable = letter if self._letters[letter] == 1 else f"{letter}{self._letters[letter]}"
        return variable, [("/", concept), *branches]

    def coordination(self, word: Word) -> Node:
        """The word's phrase, under its conjunction if it is the first of several."""
        others = self._attached(word, "conj")
        if not others:
            return self._phrase(word)
        conjunctions = [_concept(each) for other in others for each in self._attached(other, "cc")]
        parts = [self._phrase(word), *map(self.coordination, others)]
        return self.node(conjunctions[-1] if conjunctions else "multi-sentence", _numbered(parts))

    def _phrase(self, word: Word) -> Node:
        is_name = word.tag == "PROPN"
        branches = [
            self._branch(word, dependent)
            for dependent in self._dependents[word.number]
            if is_content(dependent)
            and dependent.relation != "conj"
            and not (is_name and dependent.relation in _NAME_PARTS)
        ]
        if not is_name:
            return self.node(_concept(word), branches)
        parts = [f'"{_plain(part.form)}"' for part in (word, *self._attached(word, *_NAME_PARTS))]
        return self.node("person", [(":name", self.node("name", _numbered(parts))), *branches])

    def _branch(self, head: Word, word: Word) -> _Branch:
        if _NEGATIVE in word.features:
            return ":polarity", "-"
        role = _ROLES.get(word.relation, ":mod")
        if word.relation in ("nsubj", "csubj") and head.tag != "VERB":
            role = ":domain"
        if word.form.isdecimal() and not self._dependents[word.number]:
            return role, word.form
        return role, self.coordination(word)

    def _attached(self, head: Word, *relations: str) -> list[Word]:
        return [word for word in self._dependents[head.number] if word.relation in relations]


def _numbered(parts: Sequence[Node | str]) -> list[_Branch]:
    return [(f":op{number}", part) for number, part in enumerate(parts, 1)]


def _concept(word: Word) -> str:
    lemma = _plain(word.lemma).lower()
    return f"{lemma}-01" if word.tag == "VERB" else lemma


def _plain(text: str) -> str:
    return _RESERVED.sub("-", text)


@dataclass(frozen=True)
class _WordAnalysis:
    """The lemma of a whole word, or what takes the place of an ending."""

    lemma: str
    is_verb: bool = False
    is_content: bool = True


class Lemmatiser:
    """Takes a word's commonest reading. A word that no tree has goes by the others with its ending."""

    def __init__(self, trees: Iterable[DependencyTree]) -> None:
        self._by_form = _commonest(
            (
                (word.contraction or word.form).lower(),
                _WordAnalysis(word.lemma.lower(), word.tag == "VERB", is_content(word)),
            )
            for tree in trees
            for word in tree.words
        )
        self._by_ending = _commonest(
            (form[-length:], _WordAnalysis(reading.lemma[len(form) - length :], reading.is_verb))
            for form, reading in self._by_form.items()
            for length in _ENDING_LENGTHS
            if reading.is_content and len(form) > length and reading.lemma.startswith(form[:-length])
        )

    def content_lemmas(self, sentence: str) -> list[str]:
        """With the first verb in front, as in a graph. A question keeps its mark."""
        readings = [self._read(form, is_first=not at) for at, form in enumerate(WORD.findall(sentence))]
        content = [reading for reading in readings if reading.is_content]
        first_verb = next((at for at, reading in enumerate(content) if reading.is_verb), 0)
        lemmas = [reading.lemma for reading in content]
        return lemmas[first_verb : first_verb + 1] + lemmas[:first_verb] + lemmas[first_verb + 1 :]

    def _read(self, written: str, *, is_first: bool) -> _WordAnalysis:
        form = written.lower()
        if not form.isalpha() or (written != form and not is_first):  # A number, a question mark or a name.
            return _WordAnalysis(form)
        if form in self._by_form:
            return self._by_form[form]
        for length in _ENDING_LENGTHS:
            if len(form) > length and (ending := self._by_ending.get(form[-length:])):
                return _WordAnalysis(form[:-length] + ending.lemma, ending.is_verb)
        return _WordAnalysis(form)


def _commonest(seen: Iterable[tuple[str, _WordAnalysis]]) -> dict[str, _WordAnalysis]:
    commonest: dict[str, _WordAnalysis] = {}
    for (text, reading), _ in collections.Counter(seen).most_common():
        commonest.setdefault(text, reading)
    return commonest
