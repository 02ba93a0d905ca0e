"""The two models of an experiment: the generator from graphs to text, and the parser from text to graphs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from harness.amr import augment
from harness.amr.corpus import AmrGraph
from harness.amr.linear import Restored, generator_input, restore, without_variables
from harness.amr.smatch import Smatch, smatch
from harness.training import model
from harness.training.config import GENERATOR, PARSER, DecodingConfig, TrainingConfig
from harness.training.decoding import Decoder
from harness.training.finetune import FineTuneSpec
from harness.training.leakage import Pair
from harness.training.model import ModelCard
from paraeval.core.errors import InputError
from paraeval.text.languages import parse_language

_PREFIXES = {
    GENERATOR: {"pt": "gerar texto desde amr:", "en": "generate text from amr:"},
    PARSER: {"pt": "gerar amr desde texto:", "en": "generate amr from text:"},
}


def card(task: str, lang: str, prefix: str | None = None, *, no_variables: bool = False) -> ModelCard:
    if task == PARSER and no_variables:
        raise InputError("A parser always writes graphs without variables. Leave --no-variables out.")
    lang = parse_language(lang)
    usual_prefix = _PREFIXES[task].get(lang, _PREFIXES[task]["en"])
    return ModelCard(task, lang, usual_prefix if prefix is None else prefix, no_variables=no_variables)


def fine_tune_spec(
    card: ModelCard, config: TrainingConfig, train: Sequence[AmrGraph], dev: Sequence[AmrGraph], seed: int
) -> FineTuneSpec:
    if card.task == PARSER and config.lowercase:
        raise InputError("A parser must keep the case of roles and names. Leave lowercase out.")
    base = model.find(config.for_language(card.lang).model)
    return FineTuneSpec(card, base, config, _pairs(card, train), _pairs(card, dev), seed)


def _pairs(card: ModelCard, graphs: Sequence[AmrGraph]) -> list[Pair]:
    """One example for each reference of each graph."""
    if card.task == GENERATOR:
        lines = linearised(card, graphs)
        return [(line, text) for line, graph in zip(lines, graphs, strict=True) for text in graph.references]
    return [(_parser_input(text), without_variables(graph.node)) for graph in graphs for text in graph.references]


def linearised(generator: ModelCard, graphs: Sequence[AmrGraph]) -> list[str]:
    return [generator_input(graph.node, no_variables=generator.no_variables) for graph in graphs]


def _parser_input(sentence: str) -> str:
    """Alike for a tokenised corpus and for the raw text that the parser then reads."""
    return augment.tokenise(sentence)


@dataclass(frozen=True)
class ParsedSentences:
    sentences: Sequence[str]
    restored: Sequence[Restored]

    @property
    def repaired(self) -> int:
        return sum(parse.repaired for parse in self.restored)

    @property
    def dropped(self) -> int:
        return sum(parse.node is None for parse in self.restored)

    def graphs(self) -> list[AmrGraph]:
        """Those that were not dropped. Each one's id is the number of its sentence."""
        return [
            AmrGraph(parse.node, sentence, comments=(f"# ::id {number}", f"# ::snt {' '.join(sentence.split())}"))
            for number, (sentence, parse) in enumerate(zip(self.sentences, self.restored, strict=True), 1)
            if parse.node
        ]

    def smatch(self, gold: Sequence[AmrGraph]) -> Smatch:
        return smatch((parse.node, graph.node) for parse, graph in zip(self.restored, gold, strict=True))


class AmrModel:
    """A loaded generator or parser. One that the harness trained knows how it reads; `card` serves any other."""

    def __init__(self, name: str, card: ModelCard, config: DecodingConfig, device: str) -> None:
        checkpoint = model.find(name)
        self._card = model.card_of(checkpoint, card.task) or card
        if card.no_variables and not self._card.no_variables:
            raise InputError(f"{name} was trained on graphs with variables. Leave --no-variables out.")
        self._config = config
        self._decoder = Decoder(checkpoint, device, keeps_partial=True)

    def generate(self, graphs: Sequence[AmrGraph]) -> list[str]:
        return self._decode(linearised(self._card, graphs))

    def parse(self, sentences: Sequence[str]) -> ParsedSentences:
        lines = self._decode(list(map(_parser_input, sentences)))
        return ParsedSentences(sentences, list(map(restore, lines)))

    def _decode(self, texts: Sequence[str]) -> list[str]:
        return [best for (best,) in self._decoder(texts, self._card, self._config)]
