"""What is timed, and beside what."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import pandas
import penman

import paraeval
from benchmarks.files import ENTRY, SAVERS, SYSTEMS
from benchmarks.peers import PEERS, Sample, Scores
from benchmarks.timing import Call, Process
from harness.amr.smatch import smatch
from paraeval.metrics import registry

LEFT_OUT = {
    "the time is a server's or a generator's": ("judge", "paraphrase", "amr generate", "amr parse"),
    "the time is training's": ("train-paraphraser", "amr train", "amr run"),
    "they read no texts": ("metrics", "models", "cache", "leaderboard new"),
    "it does the work of add-suite and build": ("leaderboard upgrade",),
}
_PAIRS = "preds.txt --source src.txt --no-cache"
_FEW_AND_UP = (30, 100, 10_000)  # Statistics and training need more than one item.
_COEFFICIENTS = ("pearson", "spearman", "kendall")


@dataclass(frozen=True)
class Case:
    """One piece of work, done in one way.

    Attributes:
        against: A key of `PEERS`, which is then run in the same way.
        kinds: The texts that it runs on, as keys of `texts.KINDS`.
        variants: How many variants of each prediction it needs, as candidates or as systems.
    """

    group: str
    name: str
    ours: Process | Call
    against: str | None = None
    sizes: tuple[int, ...] = (1, 100, 10_000)
    kinds: tuple[str, ...] = ("short", "long")
    variants: int = 0

    @property
    def way(self) -> str:
        return "command" if isinstance(self.ours, Process) else "python"

    @property
    def peer(self) -> Process | Call | None:
        if self.against is None:
            return None
        work = PEERS[self.against].work
        if isinstance(self.ours, Call):
            return Call(work)
        first_name = next(name for name, peer in PEERS.items() if peer.work is work)  # So that it is timed once.
        return Process(f"benchmarks.peers {first_name} sample.json", json.loads)


def _command(arguments: str, read: Callable[[str], Scores] | None = None, **others: Any) -> Process:
    return Process(f"paraeval {arguments}", read, **others)


def _call(work: Callable[..., Scores], *arguments: object) -> Call:
    return Call(functools.partial(work, *arguments))


# Our side in Python, and the same scores in what the commands print


_scorer = functools.cache(paraeval.Scorer)
_reward = functools.cache(paraeval.Reward)


def _score(metrics: tuple[str, ...], sample: Sample) -> Scores:
    needs = registry.metric_class(metrics[0]).needs
    report = _scorer(metrics)(
        sample.groups if "group" in needs else sample.predictions,
        sources=sample.sources if "source" in needs else None,
        references=sample.sources if "references" in needs else None,
    )
    return [result.score or 0 for result in report.values()]


def _read_scores(output: str) -> Scores:
    return [result["score"] for system in json.loads(output)["systems"] for result in system["metrics"].values()]


def _compare(sample: Sample) -> Scores:
    return list(paraeval.compare(sample.systems, references=sample.sources, metrics="bleu").to_frame()["score"])


def _best_three(sample: Sample) -> Scores:
    return [paraeval.select(sample.groups, sources=sample.sources, by="bleu", top=3).kept["score"].mean()]


def _read_mean_score(output: str) -> Scores:
    return [fmean(json.loads(line)["score"] for line in output.split("\n") if line)]


def _unlike_each_other(sample: Sample) -> Scores:
    return [len(paraeval.select([sample.predictions], sources=sample.sources[:1], by="bleu", max_overlap=80).kept)]


def _correlate(sample: Sample) -> Scores:
    frame = paraeval.correlate(pandas.DataFrame(sample.rated), metrics="edit-distance").to_frame()
    return [frame[name].item() for name in _COEFFICIENTS]


def _read_correlations(output: str) -> Scores:
    return [json.loads(output)["metrics"]["edit-distance"][name]["value"] for name in _COEFFICIENTS]


def _calibrate(sample: Sample) -> Scores:
    return [paraeval.calibrate(pandas.DataFrame(sample.rated), by="bleu", good_from=2).min or 0]


def _train_filter(sample: Sample) -> Scores:
    paraeval.train_filter(pandas.DataFrame(sample.rated), features="fast")
    return ()


def _rewards(metric: str, fast: bool, sample: Sample) -> Scores:
    prompts = [f"Paraphrase this text: {source}" for source in sample.sources]
    return _reward(metric=metric, fast=fast)(prompts, sample.predictions, source=sample.sources)


def _smatch(sample: Sample) -> Scores:
    return [smatch((penman.parse(parse).node, penman.parse(gold).node) for gold, parse in sample.pairs).f1]


# The cases


def _headline() -> Iterator[Case]:
    case = functools.partial(Case, "headline", kinds=("short",))
    for name, flags in (("filter", ""), ("filter-fast", "--fast")):
        ours = _command(f"filter {_PAIRS} {flags}")
        yield case(f"{name}-sentences", ours, "nli", sizes=(700,))
        yield case(f"{name}-paragraphs", ours, "nli", sizes=(60,), kinds=("long",))
    yield case("bulk-bleu", _call(_score, ("bleu",)), "bleuscore", sizes=(30_000, 90_000))
    yield case("bulk-rouge", _call(_score, ("rouge-1", "rouge-2", "rouge-l")), "rouge-rust", sizes=(30_000, 90_000))
    yield case("one-pair-bleu", _call(_score, ("bleu",)), "sentence-bleu", sizes=(1,))
    yield case("one-pair-filter", _command(f"filter {_PAIRS}"), sizes=(1,))
    yield case("one-pair-score", _command(f"score {_PAIRS}"), sizes=(1,))


def _metric(name: str) -> Iterator[Case]:
    """Python takes no trees, so their metrics have only the command."""
    metric = registry.metric_class(name)
    uses_model = registry.metric_class(metric.based_on or name).uses_model
    variants = 5 if "group" in metric.needs else 0
    predictions = "groups.txt" if variants else "preds.txt"
    flags = {
        "source": "--source src.txt",
        "references": "--ref src.txt",
        "group": f"--candidates {variants}",
        "trees": f"--trees {predictions} --lang en",  # The trees stand in for their texts too.
        "reference-trees": "--ref-trees src.txt",
        "exemplar-trees": "--exemplar-trees src.txt",
    }
    inputs = " ".join([predictions, *(flags[need] for need in metric.needs)])
    ours = _command(f"score {inputs} -m {name} --format json --no-cache", _read_scores)
    case = Case("neural" if uses_model else "lexical", name, ours, name if name in PEERS else None, variants=variants)
    if "trees" in metric.needs:
        yield replace(case, kinds=("trees", "long-trees"))
    else:
        yield case
        yield replace(case, ours=_call(_score, (name,)))


def _commands() -> Iterator[Case]:
    case = functools.partial(Case, "commands")
    systems = " ".join(SYSTEMS)

    for ours in (_command(f"compare {systems} --ref src.txt -m bleu --format json", _read_scores), _call(_compare)):
        yield case("compare-ten", ours, "paired-bootstrap", sizes=_FEW_AND_UP, variants=10)
    for ours in (_command("filter rows.csv --by bleu --top 3", _read_mean_score), _call(_best_three)):
        yield case("filter-top", ours, "best-three", variants=10)
    for ours in (_command("filter rivals.csv --by bleu --max-overlap 80"), _call(_unlike_each_other)):
        yield case("filter-max-overlap", ours, sizes=(1, 100, 5000))  # The most that one source may have.
    for ours in (
        _command("correlate ratings.csv -m edit-distance --format json", _read_correlations),
        _call(_correlate),
    ):
        yield case("correlate", ours, "correlations", sizes=_FEW_AND_UP)
    for ours in (_command("calibrate ratings.csv --by bleu --good-from 2"), _call(_calibrate)):
        yield case("calibrate", ours, sizes=_FEW_AND_UP)
    yield case("report", _command(f"score {' '.join(SYSTEMS[:2])} -s src.txt -m self-bleu --html out.html"), variants=2)
    yield case("reward-jaccard", _call(_rewards, "jaccard", False), sizes=(8, 64))
    yield case("smatch", _call(_smatch), "smatch", kinds=("graphs",))

    study = _command("rate sample preds.txt --source src.txt -n 10000 -o study")
    yield case("rate-sample", study)
    yield case("rate-merge", _command("rate merge study rater-1.csv rater-2.csv", before=(study.arguments,)))

    on_sentences = functools.partial(case, kinds=("short",))
    yield on_sentences("amr-sentences", _command("amr sentences graphs.txt"))
    yield on_sentences("amr-linearize", _command("amr linearize graphs.txt"))
    augment = _command("amr augment graphs.txt --paraphrases rows.csv --by bleu -n 3 -o out.txt")
    yield on_sentences("amr-augment", augment, variants=5)
    downstream = "downstream labelled.csv --paraphrases rows.csv --classifier linear --arms base,repeated,all"
    yield on_sentences("downstream", _command(downstream), sizes=_FEW_AND_UP, variants=3)

    suite = _command("leaderboard add-suite timed --source src.txt --ref system-0.txt -m chrf++,self-bleu")
    on_suite = functools.partial(on_sentences, sizes=_FEW_AND_UP, variants=1)
    yield on_suite("leaderboard-add-suite", suite)
    for name in ("check", "build"):
        yield on_suite(f"leaderboard-{name}", _command(f"leaderboard {name}", before=(suite.arguments,), inputs=ENTRY))


def _neural_commands() -> Iterator[Case]:
    case = functools.partial(Case, "neural")
    yield case("filter-command", _command(f"filter {_PAIRS}"), "nli")
    yield case("filter-command-fast", _command(f"filter {_PAIRS} --fast"), "nli")
    yield case("reward", _call(_rewards, "filter", False), "nli", sizes=(8, 64))
    yield case("reward-fast", _call(_rewards, "filter", True), "nli", sizes=(8, 64))
    for ours in (_command("train-filter ratings.csv --features fast -o own.json --no-cache"), _call(_train_filter)):
        yield case("train-filter", ours, sizes=_FEW_AND_UP)


def _memory() -> Iterator[Case]:
    """A million rows in each format."""
    case = functools.partial(Case, "memory", sizes=(100_000,), kinds=("short",), variants=10)
    inputs = {"text": "groups.txt --source src.txt --candidates 10"} | {suffix: f"rows.{suffix}" for suffix in SAVERS}
    for name, given in inputs.items():
        suffix = name if name in ("csv", "parquet", "xlsx") else "jsonl"
        outputs = f"-o kept.{suffix} --rejected rejected.{suffix}"
        yield case(f"million-filter-{name}", _command(f"filter {given} --by bleu --top 3 {outputs}"))
        yield case(f"million-score-{name}", _command(f"score {given} -m self-bleu,group-bleu --segments all.{suffix}"))


def cases() -> list[Case]:
    left_out = {name for names in LEFT_OUT.values() for name in names}
    of_metrics = [case for name in registry.names() if name not in left_out for case in _metric(name)]
    of_metrics.sort(key=lambda case: case.group == "neural", reverse=True)
    return [*_headline(), *_neural_commands(), *of_metrics, *_commands(), *_memory()]


COMPILING = _command("score groups.txt -s src.txt -r src.txt --candidates 2 -m bleu,chrf++,ter,rouge-l,group-bleu")
"""On enough text, this has Numba compile its functions, which it does once for an installation."""

# Names, their way, their texts and their sizes. What a reader can best do without comes last.
_BRIEF: tuple[tuple[str, str, str, list[int]], ...] = (
    ("million-filter-csv", "command", "short", [100_000]),
    ("bleu", "command", "short", [1, 100, 10_000]),
    ("chrf++ ter meteor rouge-l edit-distance group-bleu", "python", "short", [10_000]),
    ("bleu chrf++ rouge-l", "python", "long", [1000]),
    ("ter", "python", "long", [100]),
    ("relevance sbert pds", "python", "short", [100]),
    ("reward", "python", "short", [8, 64]),
    ("compare-ten filter-top correlate report", "command", "short", [10_000]),
    ("filter-max-overlap", "command", "short", [5000]),
    ("st-edit", "command", "trees", [1000]),
    ("smatch", "python", "graphs", [1000]),
    ("chrf++ ter rouge-l meteor", "python", "short", [1]),
    ("relevance", "command", "short", [1]),
    ("reward-fast", "python", "short", [8, 64]),
    ("relevance sbert", "python", "long", [20]),
    ("million-score-csv", "command", "short", [100_000]),
)


def brief_cases() -> list[Case]:
    """The headline, and then each kind of work at the sizes that tell most."""
    known = {(case.name, case.way): case for case in cases()}
    chosen = (
        replace(known[name, way], kinds=(kind,), sizes=tuple(sizes))
        for names, way, kind, sizes in _BRIEF
        for name in names.split()
    )
    return [*_headline(), *chosen]
