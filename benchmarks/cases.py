"""What is timed, and beside what."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import paraeval
from benchmarks import peers
from benchmarks.peers import Sample
from benchmarks.timing import Call, Process, Scores

_PAIRS = "preds.txt --source src.txt --no-cache"
_NLI = "nli-deberta-v3-base, both ways"


@dataclass(frozen=True)
class Case:
    """One piece of work, done in one way.

    Attributes:
        tolerance: How far the two sides' scores may differ. None, if they do not compute the same thing.
        variants: How many variants of each prediction it needs.
    """

    group: str
    name: str
    ours: Process | Call
    peer_name: str = ""
    peer: Process | Call | None = None
    tolerance: float | None = None
    sizes: tuple[int, ...] = (1, 100, 10_000)
    lengths: tuple[str, ...] = ("short", "long")
    variants: int = 0

    @property
    def way(self) -> str:
        return "command" if isinstance(self.ours, Process) else "python"


_scorer = functools.cache(paraeval.Scorer)


def _score(metrics: tuple[str, ...], sample: Sample) -> Scores:
    report = _scorer(metrics)(sample.predictions, references=sample.sources)
    return list(report.to_dict().values())


def _headline() -> Iterator[Case]:
    case = functools.partial(Case, "headline", lengths=("short",))
    nli = Process.of(peers.nli_both_ways)
    for name, flags in (("filter", ""), ("filter-fast", "--fast")):
        ours = Process(f"paraeval filter {_PAIRS} {flags}")
        yield case(f"{name}-sentences", ours, _NLI, nli, sizes=(700,))
        yield case(f"{name}-paragraphs", ours, _NLI, nli, sizes=(60,), lengths=("long",))
    bleu = Call(functools.partial(_score, ("bleu",)))
    rouge = Call(functools.partial(_score, ("rouge-1", "rouge-2", "rouge-l")))
    yield case("bulk-bleu", bleu, "bleuscore", Call(peers.bleuscore), 0.1, sizes=(30_000, 90_000))
    yield case("bulk-rouge", rouge, "rouge-rust", Call(peers.rouge_rust), 0.1, sizes=(30_000, 90_000))
    yield case("one-pair-bleu", bleu, "sacrebleu.sentence_bleu", Call(peers.sentence_bleu), 1e-9, sizes=(1,))
    yield case("one-pair-filter", Process(f"paraeval filter {_PAIRS}"), sizes=(1,))
    yield case("one-pair-score", Process(f"paraeval score {_PAIRS}"), sizes=(1,))


def cases() -> list[Case]:
    return [*_headline()]
