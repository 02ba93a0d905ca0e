"""Large files: the peak memory of `score` and `filter` in each format, and `filter` beside a short script."""

from __future__ import annotations

import random
from collections.abc import Iterator
from pathlib import Path

import pandas

from benchmarks import texts
from benchmarks.timing import Row, agree, process

_CANDIDATES = 10
_SAVERS = {
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records"),
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "arrow": lambda frame, path: frame.to_feather(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}
FORMATS = ("txt", *_SAVERS)
_SCRIPT = """
import pandas, sacrebleu
rows = pandas.read_csv("rows.csv")
rows["score"] = [sacrebleu.sentence_bleu(text, [source]).score for text, source in zip(rows.prediction, rows.source)]
best = rows.sort_values("score", ascending=False).groupby("source").head(3)
best.to_csv("script.csv", index=False)
"""


def lay_out(folder: Path, count: int, format: str) -> str:
    """Saves rows, and gives the arguments that read them.

    Each source has ten of Vicuna's candidates, and a number that makes all eleven texts new. The tables are shuffled,
    so that the rows of one source lie far apart.
    """
    count -= count % _CANDIDATES
    sources = texts.quora(count)["src"]
    made = texts.candidates()
    numbered_sources = [f"{sources[item % len(sources)]} {item}" for item in range(count // _CANDIDATES)]
    predictions = [f"{made[row % len(made)]} {row // _CANDIDATES}" for row in range(count)]
    if format == "txt":
        texts.save(folder, src=numbered_sources, preds=predictions)
        return f"preds.txt --source src.txt --candidates {_CANDIDATES}"
    rows = [(row, numbered_sources[row // _CANDIDATES], text) for row, text in enumerate(predictions)]
    random.Random(0).shuffle(rows)
    _SAVERS[format](pandas.DataFrame(rows, columns=["id", "source", "prediction"]), folder / f"rows.{format}")
    return f"rows.{format}"


def memory(folder: Path, rows: int = 1_000_000, formats: tuple[str, ...] = FORMATS) -> Iterator[Row]:
    """`filter` with both its outputs, and `score` with its segments."""
    for format in formats:
        arguments = lay_out(folder, rows, format)
        output = format if format in ("csv", "tsv", "parquet", "xlsx") else "jsonl"
        selecting = f"filter {arguments} --by bleu --top 3 -o kept.{output} --rejected rejected.{output}"
        selected = process(folder, "paraeval", selecting)
        scored = process(folder, "paraeval", f"score {arguments} -m self-bleu,group-bleu --segments all.{output}")
        checked = f"filter {selected.peak / 1e6:.0f} MB at most, score {scored.peak / 1e6:.0f} MB"
        yield Row(f"filter, {rows:,} rows of {format}", selected.seconds, "score", scored.seconds, checked)


def speed(folder: Path, rows: int = 90_000) -> Iterator[Row]:
    """The script keeps copies and duplicates, so the two are held to the same scores for the rows that both keep."""
    ours = process(folder, "paraeval", f"filter {lay_out(folder, rows, 'csv')} --by bleu --top 3 -o kept.csv")
    (folder / "script.py").write_text(_SCRIPT, encoding="utf-8")
    theirs = process(folder, "python", "script.py")
    both = pandas.read_csv(folder / "kept.csv").merge(pandas.read_csv(folder / "script.csv"), on="id")
    checked = agree(both["score_x"].to_numpy(), both["score_y"].to_numpy(), 1e-9)
    yield Row(f"filter --by bleu --top 3, {rows:,} rows", ours.seconds, "pandas and sacrebleu", theirs.seconds, checked)
    yield Row("the same in CPU seconds", ours.cpu_seconds, "pandas and sacrebleu", theirs.cpu_seconds)
