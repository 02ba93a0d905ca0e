"""`filter` keeps its rows on disk and saves its work as it goes. Neither may show in what it writes."""

import csv
import gzip
import io
import itertools
import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import threading
import time
import tracemalloc
import warnings

import numpy
import pandas
import pytest

import paraeval
from paraeval.core import spools
from paraeval.core.keywords import with_keywords
from paraeval.engine import journal, streaming
from paraeval.engine.cache import Cache
from paraeval.jobs.selected import table_of
from paraeval.metrics.bleu import Bleu
from paraeval.output import binary
from paraeval.output.rows import write_rows
from paraeval.readers import decoding, json_records
from tests.support import S1, S2

WORDS = ["the", "cat", "The", "sat", "é", "猫", "{x}", "Rome", '"', "a,b", "=1", "1.5", "<pad>"]
TABLES = ["jsonl", "jsonl.gz", "json", "csv", "tsv", "parquet", "xlsx"]
LAYOUTS = [*TABLES, "lists", "joined", "lines", "candidates"]
OUTPUTS = ["jsonl", "csv", "tsv", "csv.gz", "parquet", "xlsx"]


def shrink(monkeypatch):
    """Every seam between pieces, pages, runs and blocks then falls inside a small file."""
    monkeypatch.setattr(decoding, "CHUNK_BYTES", 7)
    monkeypatch.setattr(json_records, "LINES_AT_ONCE", 1)
    monkeypatch.setattr(spools, "PAGE_VALUES", 3)
    monkeypatch.setattr(spools, "PAGE_BYTES", 500)
    monkeypatch.setattr(spools, "PAGES_SORTED_AT_ONCE", 2)
    monkeypatch.setattr(spools, "RUNS_MERGED_AT_ONCE", 3)
    monkeypatch.setattr(streaming, "BLOCK_CHARACTERS", 400)
    monkeypatch.setattr(binary, "ROWS_AT_ONCE", 2)
    monkeypatch.setattr(binary, "GROUP_BYTES", 500)


def random_rows(chance):
    def text():
        return " ".join(chance.choices(WORDS, k=chance.choice([0, 1, 2, 3, 4, 5, 5, 6])))

    def rewrite(source):
        return chance.choice([text(), text(), text(), source.upper(), f"Sure! Here it is:\n1. {text()}\n2. {text()}"])

    sources = [text() for _ in range(chance.randint(2, 8))]
    picked = chance.choices(sources, k=2 * chance.randint(2, 15))
    if chance.random() < 0.3:
        picked.sort()
    return [
        {"source": source, "prediction": rewrite(source), "city": chance.choice(["Rome", ""]), "score": number}
        for number, source in enumerate(picked)
    ]


def save_table(name, rows, chance):
    suffix = name.partition(".")[2]
    if suffix in ("parquet", "xlsx", "jsonl", "jsonl.gz"):
        write_rows(rows, list(rows[0]), name)
        return
    with open(name, "w", encoding=chance.choice(["utf-8", "utf-8-sig", "utf-16"]), newline="") as file:
        if suffix == "json":
            json.dump(rows, file, indent=1)
        else:
            writer = csv.DictWriter(file, rows[0], delimiter="," if suffix == "csv" else "\t")
            writer.writeheader()
            writer.writerows(rows)


def save_lines(name, texts):
    with open(name, "w", encoding="utf-8") as file:
        file.writelines(f"{' '.join(text.split())}\n" for text in texts)


def random_case(layout, chance):
    """Saves the files, and gives the path of the predictions and the arguments of `select`."""
    rows = random_rows(chance)
    choices = {"top": [1, 2], "min": [5], "max": [95], "max_overlap": [40], "unwrap": [True], "normalize": ["lower"]}
    arguments = {name: chance.choice(values) for name, values in choices.items() if chance.random() < 0.4}
    arguments["by"] = chance.choice(["bleu", "self-bleu", "jaccard"])
    if arguments.keys() & {"min", "max"}:  # One bound alone may not cut off the best.
        arguments = {"min": 0, "max": 100} | arguments
    if chance.random() < 0.4:
        arguments["keep"] = chance.choice(["placeholders", "city"] if layout in TABLES else ["placeholders"])
    if layout in TABLES:
        save_table(f"p.{layout}", rows, chance)
        return f"p.{layout}", arguments
    if layout == "lists":
        pairs = zip(rows[::2], rows[1::2], strict=True)
        listed = [one | {"prediction": [one["prediction"], other["prediction"]]} for one, other in pairs]
        save_table("p.jsonl", listed, chance)
        return "p.jsonl", arguments
    if layout == "joined":
        save_table("p.csv", [{"id": f"n{row['score']}", "prediction": row["prediction"]} for row in rows], chance)
        chance.shuffle(rows)
        save_table("s.csv", [{"id": f"n{row['score']}", "source": row["source"]} for row in rows], chance)
        return "p.csv", arguments | {"sources": "s.csv"}
    step = 2 if layout == "candidates" else 1
    save_lines("p.txt", [row["prediction"] for row in rows])
    save_lines("s.txt", [row["source"] for row in rows[::step]])
    save_lines("r.txt", [row["city"] for row in rows[::step]])
    return "p.txt", arguments | {"sources": "s.txt", "references": "r.txt"} | ({"candidates": 2} if step > 1 else {})


def flags_of(arguments):
    names = {"sources": "source", "references": "ref", "max_overlap": "max-overlap"}
    return " ".join(f"--{names.get(name, name)} {'' if value is True else value}" for name, value in arguments.items())


def content(path):
    """Bytes, but for a workbook, which holds the time, and Parquet, whose groups of rows may fall elsewhere."""
    if path.suffix in (".parquet", ".xlsx"):
        frame = pandas.read_parquet(path) if path.suffix == ".parquet" else pandas.read_excel(path)
        return frame.to_json(), frame.dtypes.tolist()
    return path.read_bytes()


@pytest.mark.parametrize(("seed", "layout"), list(enumerate(LAYOUTS * 3)))
def test_the_command_writes_what_select_finds_in_memory(run, tmp_path, monkeypatch, seed, layout):
    chance = random.Random(seed)
    path, arguments = random_case(layout, chance)
    suffix = OUTPUTS[seed % len(OUTPUTS)]
    with warnings.catch_warnings(record=True, action="always", category=paraeval.ParaevalWarning) as caught:
        chosen = paraeval.select(path, **arguments)
    for name, kept in (("kept", True), ("rejected", False)):
        columns, rows = table_of(chosen, kept=kept)
        write_rows(rows, columns, f"expected-{name}.{suffix}")

    shrink(monkeypatch)
    outcome = run(f"filter {path} {flags_of(arguments)} -o kept.{suffix} --rejected rejected.{suffix}")
    told = list(map(with_keywords, outcome.err.splitlines()))
    assert told == [*(f"warning: {each.message}" for each in caught), *chosen.summary()]
    for name in ("kept", "rejected"):
        assert content(tmp_path / f"{name}.{suffix}") == content(tmp_path / f"expected-{name}.{suffix}")


GOOD = json.dumps({"source": S1, "prediction": S2}) + "\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.jsonl", GOOD * 20 + '{"source":\n\n oops}\n' + GOOD, "line 23: not valid JSON"),
        ("p.jsonl", GOOD * 20 + '{"source": "cut', "line 21: not valid JSON (Unterminated"),
        ("p.jsonl", GOOD * 20 + '{"source": "a"}\n' + GOOD, "line 21: no 'prediction'"),
        ("p.jsonl", GOOD * 20 + GOOD.replace("}", f', "x": {"[" * 600}{"]" * 600}}}'), "line 21: nested over"),
        ("p.jsonl", GOOD * 20 + "\udce9\n" + GOOD, "line 21: not valid UTF-8"),
        ("p.jsonl", GOOD * 20 + "\0\n", "line 21: a NUL byte"),
        ("p.csv", "source,prediction\r\n" + 'a,"b\r\nc"\r\n' * 10 + "a,b,c\r\n", "line 22: 3 cells"),
    ],
    ids=range(7),
)
def test_a_late_fault_names_its_line_and_leaves_the_old_output(run, write, monkeypatch, name, text, message):
    shrink(monkeypatch)
    write(name, text.encode(errors="surrogateescape"))
    old = write("kept.jsonl", "old")
    assert f"{name}, {message}" in run(f"filter {name} --by bleu -o kept.jsonl").error
    assert old.read_text() == "old"


def test_a_pipe_is_read_like_a_file(run, write, monkeypatch):
    shrink(monkeypatch)
    data = write("p.jsonl", random_rows(random.Random(1))).read_bytes()
    expected = run("filter p.jsonl --by bleu").rows
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(data))))
    assert run("filter - --by bleu").rows == expected != []
    if hasattr(os, "mkfifo"):
        os.mkfifo("pipe")
        threading.Thread(target=write, args=["pipe", data], daemon=True).start()
        assert run("filter pipe --by bleu").rows == expected


def test_no_room_for_temporary_files_is_one_error(run, write, monkeypatch, tmp_path):
    shrink(monkeypatch)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    write("p.jsonl", GOOD * 200)
    assert "set TMPDIR" in run("filter p.jsonl --by bleu").error


def test_memory_does_not_grow_with_the_rows(run, write, monkeypatch):
    """Each row carries 50 kB, so 100 more of them would take 5 MB."""
    monkeypatch.setattr(json_records, "LINES_AT_ONCE", 5)
    monkeypatch.setattr(spools, "PAGES_SORTED_AT_ONCE", 2)
    monkeypatch.setattr(spools, "RUNS_MERGED_AT_ONCE", 4)

    def peak(count):
        write(
            "p.jsonl", [{"source": f"s {n % 50}", "prediction": f"p {n}", "note": "x" * 50_000} for n in range(count)]
        )
        tracemalloc.start()
        try:
            assert run("filter p.jsonl --by bleu -o kept.jsonl --no-cache").status == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)  # The imports
    assert peak(160) - peak(60) < 1_000_000


@pytest.fixture
def clock(monkeypatch):
    """Time passes only as the test says."""
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    return now


def many(count):
    return [{"source": f"{S1} {number // 50}", "prediction": f"{S2} {number}"} for number in range(count)]


def journal_entries():
    with sqlite3.connect(Cache().path) as database:
        (count,) = database.execute("SELECT COUNT(*) FROM entries").fetchone()
    database.close()
    return count


@pytest.mark.parametrize("seconds_each", [0.3, 5])
def test_an_interrupted_run_loses_under_15_seconds_however_slow_the_metric(
    run, write, monkeypatch, clock, seconds_each
):
    write("p.jsonl", many(150))
    expected = run("filter p.jsonl --by bleu --no-cache").out
    scored = []
    statistics = Bleu.statistics

    def slowly(metric, batch):
        for text in batch.predictions:
            clock[0] += seconds_each
            scored.append(text)
            if len(scored) == 120:
                raise KeyboardInterrupt
        return statistics(metric, batch)

    monkeypatch.setattr(Bleu, "statistics", slowly)
    assert run("filter p.jsonl --by bleu").status == 130
    assert run("filter p.jsonl --by bleu").out == expected
    assert 0 < (len(scored) - 150) * seconds_each <= 15
    assert journal_entries() == 0


def test_saved_work_serves_only_the_same_texts_and_settings(run, write, monkeypatch):
    monkeypatch.setattr(journal, "WRITE_SECONDS", 0)
    monkeypatch.setattr(journal.Journal, "discard", lambda _: None)
    for texts, flags in itertools.product(
        (["The red {x} fox", "a fox"], ["The red fox", "A fox", "a fox"]),
        ("", "--normalize lower", "--keep placeholders", "--by ter"),
    ):
        write("p.jsonl", [{"source": "the red {x} fox ran", "predictions": texts}])
        assert run(f"filter p.jsonl --by bleu {flags}").rows == run(f"filter p.jsonl --by bleu {flags} --no-cache").rows
    assert journal_entries() > 4


def test_a_cache_that_cannot_be_written_costs_one_warning(run, write, monkeypatch):
    write("p.jsonl", many(9))
    expected = run("filter p.jsonl --by bleu --no-cache").rows
    monkeypatch.setattr(journal, "WRITE_SECONDS", 0)
    monkeypatch.setattr(Bleu, "uses_model", True)  # So its results are cached too.
    monkeypatch.setenv("PARAEVAL_CACHE", str(write("a-file", "")))
    outcome = run("filter p.jsonl --by bleu")
    assert (outcome.rows, outcome.err.count("Going on without the cache")) == (expected, 1)


def test_a_metric_that_is_slow_to_call_is_not_called_for_each_pair(clock):
    calls = 0
    for _ in streaming.Pace().rounds(numpy.full(5000, 100), fewest=1):
        clock[0] += 30
        calls += 1
    assert calls < 15


def test_a_metrics_warning_counts_the_whole_file_once(monkeypatch):
    class Cutting(paraeval.Metric):
        name = "cutting"

        def statistics(self, batch):
            return self.mean_rows([1] * len(batch.predictions), [text.endswith("0") for text in batch.predictions])

    shrink(monkeypatch)
    with pytest.warns(paraeval.ParaevalWarning, match="for 20 predictions") as caught:
        paraeval.select([row | {"source": row["prediction"][::-1]} for row in many(200)], by=Cutting, lang="pt")
    assert len(caught) == 1


KILLED = """
import os, signal, sys
from paraeval.cli import main
from paraeval.core.keywords import with_keywords
from paraeval.engine import journal
from paraeval.output import rows
journal.WRITE_SECONDS = 0
rows.staged_rows = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
main.main(sys.argv[1:])
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_run_leaves_no_output_and_is_not_scored_again(run, write, monkeypatch, tmp_path):
    write("p.jsonl", many(40))
    expected = run("filter p.jsonl --by bleu --no-cache").out
    command = [sys.executable, "-c", KILLED, "filter", "p.jsonl", "--by", "bleu", "-o", "kept.jsonl"]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    assert os.listdir(tmp_path) == ["p.jsonl"]
    monkeypatch.setattr(Bleu, "statistics", None)
    assert run("filter p.jsonl --by bleu").out == expected
