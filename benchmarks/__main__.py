"""Runs the named benchmarks, or all, and prints a Markdown table for each."""

from __future__ import annotations

import argparse
import compileall
import os
import platform
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import encoder, lexical, runtimes, selection
from benchmarks.timing import Row
from experiments.tables import show

BENCHMARKS: dict[str, Callable[..., Iterator[Row]]] = {
    "help": lexical.help_text,
    "lexical": lexical.three_metrics,
    "bleu": lexical.bleu_alone,
    "group-bleu": lexical.group_bleu,
    "million": lexical.million_lines,
    "memory": selection.memory,
    "speed": selection.speed,
    "relevance": encoder.relevance,
    "fast": encoder.fast,
    "cache": encoder.cache,
    "filter": encoder.filter_cost,
    "runtimes": runtimes.compare,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--rows", type=int, help="for memory (1,000,000) and speed (90,000)")
    parser.add_argument("--formats", nargs="+", choices=selection.FORMATS, help="for memory; all by default")
    asked = parser.parse_args()
    options = {"memory": {"rows": asked.rows, "formats": asked.formats}, "speed": {"rows": asked.rows}}
    names = asked.names or list(BENCHMARKS)
    if not set(names) <= set(BENCHMARKS):
        sys.exit(f"Choose from: {', '.join(BENCHMARKS)}.")
    for package in ("paraeval", "harness"):  # As pip did for the peers; an editable install may have no bytecode.
        compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["PARAEVAL_CACHE"] = folder
            given = {option: value for option, value in options.get(name, {}).items() if value}
            rows = [row.cells() for row in BENCHMARKS[name](Path(folder), **given)]
        show(name, ["Work", "Seconds", "Beside", "Its seconds", "Ratio", "Checked"], rows, 2)


if __name__ == "__main__":
    main()
