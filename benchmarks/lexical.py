"""Start-up and the lexical metrics, beside sacrebleu and bleuscore."""

from __future__ import annotations

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

import sacrebleu

import paraeval
from benchmarks import texts
from benchmarks.timing import Row, Run, agree, call, process
from paraeval.text import tokenizers

_THREE = "-m bleu,chrf++,ter"


def _score(folder: Path, metrics: str) -> Run:
    return process(folder, "paraeval", f"score preds.txt --ref ref.txt {metrics} --format json --no-cache")


def _lay_out(folder: Path, count: int) -> None:
    predictions, references = texts.distinct_pairs(count)
    texts.save(folder, preds=predictions, ref=references)


def _afresh(metric: str, predictions: list[str] | list[list[str]], references: list[str] | None = None) -> float | None:
    """A score in this process, without the words that an earlier call tokenised."""
    tokenizers._splitter.cache_clear()
    tokenizers._remembering.cache_clear()
    return paraeval.score(predictions, references=references, metrics=[metric])[metric].score


def help_text(folder: Path) -> Iterator[Row]:
    times = [[process(folder, name, "--help").seconds for name in ("paraeval", "sacrebleu")] for _ in range(15)]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    yield Row("--help", ours, "sacrebleu --help", theirs, "median of 15")


def three_metrics(folder: Path) -> Iterator[Row]:
    _lay_out(folder, 100_000)
    _score(folder, "-m ter")  # Numba compiles once for each installation.
    theirs = process(folder, "sacrebleu", "ref.txt -i preds.txt -m bleu chrf ter --chrf-word-order 2 -w 12")
    for cores in ("", " --jobs 2"):
        ours = _score(folder, _THREE + cores)
        checked = agree(ours.scores(), [entry["score"] for entry in json.loads(theirs.output)], 1e-9)
        yield Row(f"BLEU, chrF++ and TER, 100,000 lines{cores}", ours.seconds, "sacrebleu", theirs.seconds, checked)


def bleu_alone(folder: Path) -> Iterator[Row]:
    import bleuscore

    predictions, references = texts.distinct_pairs(30_000)
    listed = [[reference] for reference in references]
    seconds, score = call(lambda: _afresh("bleu", predictions, references), 7)
    peer_seconds, found = call(lambda: bleuscore.compute(references=listed, predictions=predictions, max_order=4), 7)
    yield Row(
        "BLEU, 30,000 lines, in process", seconds, "bleuscore", peer_seconds, agree(score, 100 * found["bleu"], 0.01)
    )


def group_bleu(folder: Path) -> Iterator[Row]:
    made = texts.candidates()
    sentence = sacrebleu.BLEU(effective_order=True)

    def groups(size: int) -> list[list[str]]:
        return [made[start : start + size] for start in range(0, len(made), size)]

    def ours(size: int) -> tuple[float, float | None]:
        return call(lambda: _afresh("group-bleu", groups(size)), 3)

    def loop() -> float:
        pairs = ((text, group[:at] + group[at + 1 :]) for group in groups(10) for at, text in enumerate(group))
        return float(statistics.fmean(sentence.sentence_score(*pair).score for pair in pairs))

    seconds, score = ours(10)
    peer_seconds, expected = call(loop)
    yield Row(
        "group-BLEU, 30,000 in groups of 10", seconds, "a sacrebleu loop", peer_seconds, agree(score, expected, 1e-9)
    )
    for size in (100, 1000):
        yield Row(f"the same lines in groups of {size}", ours(size)[0], "groups of 10", seconds)


def million_lines(folder: Path) -> Iterator[Row]:
    for title, metrics in (("BLEU, chrF++ and TER", _THREE), ("those, METEOR and ROUGE-L", "")):
        runs = []
        for count in (100_000, 1_000_000):
            _lay_out(folder, count)
            runs.append(_score(folder, metrics))
        checked = f"{runs[1].seconds / runs[0].seconds:.1f} times as long; {runs[1].peak / 1e9:.2f} GB at most"
        yield Row(f"{title}, 1,000,000 lines", runs[1].seconds, "100,000 lines", runs[0].seconds, checked)
