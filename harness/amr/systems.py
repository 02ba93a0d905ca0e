"""The two models of an experiment: the generator from graphs to text, and the parser from text to graphs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from harness.amr import augment
from harness.amr.corpus import Graph
from harness.amr.linear import generator_input, without_variables
from harness.amr.recipes import GENERATOR, PARSER
from harness.amr.restore import Restored, restore
from harness.amr.smatch import Smatch, smatch
from harness.training import model
from harness.training.decoding import Decoder
from harness.training.lessons import Lesson, Pair
from harness.training.model import Card
from harness.training.recipes import Decoding, Training
from paraeval.core.errors import InputError
from paraeval.text.languages import parse_language

_PREFIXES = {
    GENERATOR: {"pt": "gerar texto desde amr:", "en": "generate text from amr:"},
    PARSER: {"pt": "gerar amr desde texto:", "en": "generate amr from text:"},
}


def card(task: str, lang: str, prefix: str | None = None, *, no_variables: bool = False) -> Card:
    if task == PARSER and no_variables:
        raise InputError("A parser always writes graphs without variables. Leave --no-variables out.")
    lang = parse_language(lang)
    usual_prefix = _PREFIXES[task].get(lang, _PREFIXES[task]["en"])
    return Card(task, lang, usual_prefix if prefix is None else prefix, no_variables=no_variables)


def lesson(taught: Card, recipe: Training, train: Sequence[Graph], dev: Sequence[Graph], seed: int) -> Lesson:
    if taught.task == PARSER and recipe.lowercase:
        raise InputError("A parser must keep the case of roles and names. Leave lowercase out.")
    base = model.find(recipe.for_language(taught.lang).model)
    return Lesson(taught, base, recipe, _pairs(taught, train), _pairs(taught, dev), seed)


def _pairs(taught: Card, graphs: Sequence[Graph]) -> list[Pair]:
    """One example for each reference of each graph."""
    if taught.task == GENERATOR:
        lines = linearised(taught, graphs)
        return [(line, text) for line, graph in zip(lines, graphs, strict=True) for text in graph.references]
    return [(_parser_input(text), without_variables(graph.node)) for graph in graphs for text in graph.references]


def linearised(generator: Card, graphs: Sequence[Graph]) -> list[str]:
    return [generator_input(graph.node, no_variables=generator.no_variables) for graph in graphs]


def _parser_input(sentence: str) -> str:
    """Alike for a tokenised corpus and for the raw text that the parser then reads."""
    return augment.tokenise(sentence)


@dataclass(frozen=True)
class Parses:
    sentences: Sequence[str]
    restored: Sequence[Restored]

    @property
    def repaired(self) -> int:
        return sum(parse.repaired for parse in self.restored)

    @property
    def dropped(self) -> int:
        return sum(parse.node is None for parse in self.restored)

    def graphs(self) -> list[Graph]:
        """Those that were not dropped. Each one's id is the number of its sentence."""
        return [
            Graph(parse.node, sentence, comments=(f"# ::id {number}", f"# ::snt {' '.join(sentence.split())}"))
            for number, (sentence, parse) in enumerate(zip(self.sentences, self.restored, strict=True), 1)
            if parse.node
        ]

    def smatch(self, gold: Sequence[Graph]) -> Smatch:
        return smatch((parse.node, graph.node) for parse, graph in zip(self.restored, gold, strict=True))


class System:
    """A loaded generator or parser. One that the harness trained knows how it reads; `card` serves any other."""

    def __init__(self, name: str, card: Card, recipe: Decoding, device: str) -> None:
        checkpoint = model.find(name)
        self._card = model.card_of(checkpoint, card.task) or card
        if card.no_variables and not self._card.no_variables:
            raise InputError(f"{name} was trained on graphs with variables. Leave --no-variables out.")
        self._recipe = recipe
        self._decoder = Decoder(checkpoint, device, keeps_partial=True)

    def generate(self, graphs: Sequence[Graph]) -> list[str]:
        return self._decode(linearised(self._card, graphs))

    def parse(self, sentences: Sequence[str]) -> Parses:
        lines = self._decode(list(map(_parser_input, sentences)))
        return Parses(sentences, list(map(restore, lines)))

    def _decode(self, texts: Sequence[str]) -> list[str]:
        return [best for (best,) in self._decoder(texts, self._card, self._recipe)]
