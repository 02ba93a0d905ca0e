"""The metrics with models, as whole processes, beside bert-score."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import texts
from benchmarks.timing import Row, Run, agree, process
from experiments.filter.corpora import tatoeba
from paraeval.models.checkpoints import ROBERTA_LARGE, resolve


def _lay_out(folder: Path, count: int) -> None:
    """The models are downloaded and read once beforehand, so that neither side waits for a disk."""
    texts.save(folder, **texts.quora(2))
    _score(folder, "--no-cache -m relevance,filter")
    texts.save(folder, **texts.quora(count))


def _score(folder: Path, flags: str, predictions: str = "preds") -> Run:
    return process(folder, "paraeval", f"score {predictions}.txt --source src.txt --segments - {flags}")


def _bert_score(folder: Path) -> tuple[float, list[float]]:
    run = process(
        folder, "python", f"{Path(__file__).with_name('run_bert_score.py')} {resolve(ROBERTA_LARGE).folder()}"
    )
    return run.seconds, json.loads(run.output)


def _follows(one: list[float], other: list[float], name: str) -> str:
    return f"Pearson with {name} {np.corrcoef(one, other)[0, 1]:.4f}; mean {np.mean(one) - np.mean(other):+.2f}"


def relevance(folder: Path) -> Iterator[Row]:
    _lay_out(folder, 400)
    seconds, expected = _bert_score(folder)
    exact, rough = (_score(folder, f"--no-cache -m relevance --precision {each}") for each in ("fp32", "int8"))
    checked = agree(np.divide(exact.segments("relevance"), 100), np.divide(expected, 100), 1e-4)
    yield Row("Relevance, fp32, 400 pairs", exact.seconds, "bert-score", seconds, checked)
    checked = _follows(rough.segments("relevance"), exact.segments("relevance"), "fp32")
    yield Row("Relevance, int8, 400 pairs", rough.seconds, "bert-score", seconds, checked)


def fast(folder: Path) -> Iterator[Row]:
    _lay_out(folder, 3000)
    ours = _score(folder, "--no-cache -m relevance --fast")
    seconds, expected = _bert_score(folder)
    checked = _follows(ours.segments("relevance"), expected, "it").partition(";")[0]
    yield Row("Relevance, --fast, 3,000 pairs", ours.seconds, "bert-score", seconds, checked)


def cache(folder: Path) -> Iterator[Row]:
    _lay_out(folder, 400)
    cached = _score(folder, "-m relevance")
    alone = _score(folder, "-m relevance --no-cache", "other")
    second = _score(folder, "-m relevance", "other")
    checked = agree(second.segments("relevance"), alone.segments("relevance"), 1e-3)
    yield Row("Relevance of a second system, 400 pairs", second.seconds, "--no-cache", alone.seconds, checked)
    rest = _score(folder, "")
    again = _score(folder, "")
    checked = agree(again.segments("filter"), rest.segments("filter"), 0)
    yield Row(
        "the default metrics again, 400 pairs", again.seconds, "the first time", cached.seconds + rest.seconds, checked
    )


def _filter(folder: Path, flags: str) -> Run:
    """`paraeval filter`, after a run that has read its models from the disk."""
    process(folder, "paraeval", f"filter warm.txt --source warm-src.txt --no-cache {flags}")
    return process(folder, "paraeval", f"filter preds.txt --source src.txt --no-cache --min 3 {flags}")


def _same_decisions(one: Run, other: Run, pairs: int) -> str:
    ours, theirs = ({json.loads(line)["item"] for line in run.output.splitlines()} for run in (one, other))
    return f"{1 - len(ours ^ theirs) / pairs:.1%} of the default's decisions"


def filter_cost(folder: Path) -> Iterator[Row]:
    texts.save(folder, **texts.quora(2000), warm=["It rains."], **{"warm-src": ["Water falls."]})
    default = _filter(folder, "")
    seconds, _ = _bert_score(folder)
    yield Row("filter, 2,000 pairs", default.seconds, "bert-score", seconds)
    for flags in ("--precision int8", "--fast"):
        run = _filter(folder, flags)
        yield Row(f"filter {flags}", run.seconds, "the default", default.seconds, _same_decisions(run, default, 2000))
    sources, predictions = zip(*tatoeba()[:1000], strict=True)
    texts.save(folder, src=sources, preds=predictions)
    default, run = _filter(folder, "--lang pt"), _filter(folder, "--lang pt --fast")
    checked = _same_decisions(run, default, 1000)
    yield Row("filter --fast, 1,000 Portuguese pairs", run.seconds, "the default", default.seconds, checked)
