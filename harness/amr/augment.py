"""More references for each graph: chosen paraphrases, or its own sentence again as a control."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from harness.amr.corpus import Graph
from harness.paraphrasing.ranking import Ranker
from harness.training.texts import key, keys
from paraeval.core.errors import InputError, counted, warn
from paraeval.jobs.configuration import configure
from paraeval.text.normalize import detokenize

_MARKS = r"[.,;:!?)\]\"”]"
_TOUCHING = re.compile(rf"(?<=\S)(?<!\.(?=\.))(?={_MARKS}+(?:\s|$))|(?<!\S)[(\[\"“](?=\S)")


def is_tokenised(graphs: Sequence[Graph]) -> bool:
    endings = [graph.sentence[-2:] for graph in graphs if graph.sentence.endswith((".", "?", "!"))]
    return 2 * sum(ending.startswith(" ") for ending in endings) > len(endings)


def tokenise(text: str) -> str:
    """Sets punctuation off from the ends of words."""
    return _TOUCHING.sub(r"\g<0> ", text)


def spelling_of(graphs: Sequence[Graph]) -> Callable[[str], str]:
    """What makes an added text look like the corpus's own."""
    return tokenise if is_tokenised(graphs) else str


def plain_sentences(graphs: Sequence[Graph]) -> list[str]:
    """As people write them, which is what paraphrasers and translators have learnt to read."""
    sentences = [graph.sentence for graph in graphs]
    return list(map(detokenize, sentences)) if is_tokenised(graphs) else sentences


def text_keys(graphs: Iterable[Graph]) -> frozenset[str]:
    return keys(text for graph in graphs for text in graph.references)


class Ranking:
    """Orders paraphrases by a criterion, whose `options` are keyed as `--set` has them."""

    def __init__(self, criterion: str, options: Mapping[str, object], *, lang: str, device: str) -> None:
        self._as_written = criterion == "filter"  # It needs to see names and numbers as people write them.
        normalize = () if self._as_written else "lower"
        setup = configure(lang=lang, normalize=normalize, options=options, device=device, cache=True)
        self._ranker = Ranker(setup, criterion)

    @property
    def signature(self) -> str | None:
        """None until something has been scored."""
        return self._ranker.signature

    def __call__(
        self,
        graphs: Sequence[Graph],
        candidates: Sequence[Sequence[str]],
        banned: Collection[str] = (),
        least: float | None = None,
    ) -> list[list[str]]:
        """Each graph's candidates, the best first, tokenised like the corpus.

        Copies, duplicates, those with a `banned` key and those that score under `least` go.
        """
        spell = spelling_of(graphs)
        allowed = [[" ".join(text.split()) for text in texts if key(text) not in banned] for texts in candidates]
        if self._as_written:
            groups = self._ranker(plain_sentences(graphs), allowed)
        else:
            groups = self._ranker([graph.sentence for graph in graphs], [list(map(spell, texts)) for texts in allowed])
        kept = [[text for text, score in group if least is None or (score or 0) >= least] for group in groups]
        return [list(map(spell, texts)) for texts in kept] if self._as_written else kept


def with_paraphrases(
    graphs: Sequence[Graph], best_first: Sequence[Sequence[str]], count: int, worst_of: int = 0
) -> list[Graph]:
    """Adds the best `count`, or the worst `count` of the best `worst_of`. A graph with fewer gets what it has.

    A `count` of 0 adds all.
    """
    return [
        replace(graph, paraphrases=graph.paraphrases + tuple(texts[: worst_of or count or None][-count:]))
        for graph, texts in zip(graphs, best_first, strict=True)
    ]


def oversampled(graphs: Sequence[Graph], count: int) -> list[Graph]:
    return with_paraphrases(graphs, [[graph.sentence] * count for graph in graphs], count)


def without_test_text(graphs: Sequence[Graph], name: str, tested: Collection[str]) -> list[Graph]:
    """Leaves out the graphs and paraphrases that have a key in `tested`. `name` is the split's, for messages."""
    kept = [
        replace(graph, paraphrases=tuple(text for text in graph.paraphrases if key(text) not in tested))
        for graph in graphs
        if key(graph.sentence) not in tested
    ]
    if not kept:
        raise InputError(f"Every sentence of {name} is also a test sentence. Give different files.")
    if lost := sum(len(graph.references) for graph in graphs) - sum(len(graph.references) for graph in kept):
        warn(f"Left {counted(lost, 'sentence')} of {name} out: the test set has the same text.")
    return kept
