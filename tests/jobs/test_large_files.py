"""A large file goes through in batches that wait on disk. That may not show in what is written."""

import csv
import gzip
import io
import itertools
import json
import os
import pathlib
import random
import signal
import subprocess
import sys
import threading
import tracemalloc
import warnings

import pandas
import pytest

import paraeval
from paraeval.core import store
from paraeval.core.keywords import with_keywords
from paraeval.engine import compute
from paraeval.jobs.selection import table_of
from paraeval.metrics.bleu import Bleu
from paraeval.output.rows import write_rows, write_table
from paraeval.readers import json_records
from tests.support import S1, S2

WORDS = ["the", "cat", "The", "sat", "é", "猫", "{x}", "Rome", '"', "a,b", "=1", "1.5", "<pad>"]
TABLES = ["jsonl", "jsonl.gz", "json", "csv", "tsv", "parquet", "xlsx"]
LAYOUTS = [*TABLES, "lists", "joined", "lines", "candidates"]
OUTPUTS = ["jsonl", "csv", "tsv", "csv.gz", "parquet", "xlsx"]


def shrink(monkeypatch):
    """A small file then makes many batches."""
    monkeypatch.setattr(store, "BATCH_BYTES", 300)
    monkeypatch.setattr(store, "_VALUES_FOR_EACH_MEASURED", 1)
    monkeypatch.setattr(json_records, "LONGEST_PIECE", 7)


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


@pytest.mark.parametrize(("seed", "layout"), list(enumerate(LAYOUTS * 2)))
def test_the_command_writes_what_select_finds_in_memory(run, tmp_path, monkeypatch, seed, layout):
    chance = random.Random(seed)
    path, arguments = random_case(layout, chance)
    suffix = OUTPUTS[seed % len(OUTPUTS)]
    with warnings.catch_warnings(record=True, action="always", category=paraeval.ParaevalWarning) as caught:
        chosen = paraeval.select(path, **arguments)
    for name, kept in (("kept", True), ("rejected", False)):
        path_expected = f"expected-{name}.{suffix}"
        with open(path_expected, "wb") as file:
            write_table(table_of(chosen, kept=kept), path_expected, suffix.removesuffix(".gz"), file)

    shrink(monkeypatch)
    outcome = run(f"filter {path} {flags_of(arguments)} -o kept.{suffix} --rejected rejected.{suffix}")
    told = list(map(with_keywords, outcome.err.splitlines()))
    assert told == [*(f"warning: {each.message}" for each in caught), *chosen.summary()]
    for name in ("kept", "rejected"):
        assert content(tmp_path / f"{name}.{suffix}") == content(tmp_path / f"expected-{name}.{suffix}")


@pytest.mark.parametrize("flags", ["", "--pick first", "--pick best", "--group-by city", "--unwrap --normalize lower"])
def test_score_gives_the_same_in_batches(run, write, monkeypatch, flags):
    for seed, name in enumerate("pq"):
        rows = random_rows(random.Random(3)) * 2
        random.Random(seed).shuffle(rows)
        write(f"{name}.jsonl", rows)

    def outcome():
        ran = run(f"score p.jsonl q.jsonl -m self-bleu,group-bleu,jaccard --ci --segments s.jsonl {flags}")
        assert ran.status == 0
        return ran.out, ran.err, pathlib.Path("s.jsonl").read_text(encoding="utf-8")

    whole = outcome()
    shrink(monkeypatch)
    assert outcome() == whole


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
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    write("p.jsonl.gz", gzip.compress(GOOD.encode()))
    assert "set TMPDIR" in run("filter p.jsonl.gz --by bleu").error


@pytest.mark.parametrize("command", ["filter --by bleu -o", "score -m self-bleu --segments"])
@pytest.mark.parametrize("name", ["p.jsonl", "p.json"])
def test_memory_does_not_grow_with_the_rows(run, write, monkeypatch, command, name):
    """Each row carries 50 kB, so 200 more of them would take 10 MB."""
    monkeypatch.setattr(store, "BATCH_BYTES", 1 << 20)

    def peak(count):
        rows = [{"source": f"s {n // 2}", "prediction": f"p {n}", "note": "x" * 50_000} for n in range(count)]
        random.Random(0).shuffle(rows)
        write(name, json.dumps(rows) if name == "p.json" else rows)
        tracemalloc.start()
        try:
            assert run(f"{command} out.jsonl {name} --no-cache").status == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)  # The imports
    assert peak(400) - peak(200) < 3_000_000


def many(count):
    return [{"source": f"{S1} {number // 5}", "prediction": f"{S2} {number}"} for number in range(count)]


def test_an_interrupted_run_resumes_from_the_cache(run, write, monkeypatch):
    write("p.jsonl", many(150))
    monkeypatch.setattr(Bleu, "uses_model", True)  # So its results are cached.
    monkeypatch.setattr(compute, "MODEL_CHARACTERS", 1000)
    expected = run("filter p.jsonl --by bleu --no-cache").out
    scored = []
    statistics = Bleu.statistics

    def until_stopped(metric, batch):
        for text in batch.predictions:
            scored.append(text)
            if len(scored) == 120:
                raise KeyboardInterrupt
        return statistics(metric, batch)

    monkeypatch.setattr(Bleu, "statistics", until_stopped)
    assert run("filter p.jsonl --by bleu").status == 130
    assert run("filter p.jsonl --by bleu").out == expected
    assert 150 < len(scored) <= 175


def test_a_cache_that_cannot_be_written_costs_one_warning(run, write, monkeypatch):
    write("p.jsonl", many(9))
    expected = run("filter p.jsonl --by bleu --no-cache").rows
    monkeypatch.setattr(Bleu, "uses_model", True)  # So its results are cached too.
    monkeypatch.setenv("PARAEVAL_CACHE", str(write("a-file", "")))
    outcome = run("filter p.jsonl --by bleu")
    assert (outcome.rows, outcome.err.count("Going on without the cache")) == (expected, 1)


def test_a_metrics_warning_counts_the_whole_file_once(monkeypatch, write):
    class Cutting(paraeval.Metric):
        name = "cutting"
        columns = ("total", "count", "truncated")

        def statistics(self, batch):
            return self.mean_rows([1] * len(batch.predictions), [text.endswith("0") for text in batch.predictions])

    shrink(monkeypatch)
    with pytest.warns(paraeval.ParaevalWarning, match="for 20 predictions") as caught:
        paraeval.select(write("p.jsonl", many(200)), by=Cutting, lang="pt")
    assert len(caught) == 1


KILLED = """
import os, shutil, signal, sys
from paraeval.cli import main
from paraeval.output import rows
{victim} = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
main.main(sys.argv[1:])
"""
BOTH = "filter p.jsonl --by bleu -o kept.jsonl --rejected gone.csv"


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
@pytest.mark.parametrize(("victim", "hidden"), [("rows._delimited", 0), ("shutil.copyfileobj", 1)])
def test_a_killed_run_leaves_no_output_and_no_hidden_file_for_good(run, write, tmp_path, victim, hidden):
    write("p.jsonl", many(40))
    command = [sys.executable, "-c", KILLED.format(victim=victim), *BOTH.split()]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    assert [name for name in os.listdir(tmp_path) if not name.startswith(".")] == ["p.jsonl"]
    assert len(os.listdir(tmp_path)) == 1 + hidden
    assert run(BOTH).status == 0
    assert sorted(os.listdir(tmp_path)) == ["gone.csv", "kept.jsonl", "p.jsonl"]


@pytest.mark.parametrize("failing", range(4))
def test_the_old_files_come_back_if_any_rename_fails(run, write, monkeypatch, tmp_path, failing):
    write("p.jsonl", many(4))
    outputs = [write(name, "old") for name in ("kept.jsonl", "gone.csv")]
    calls = itertools.count()
    rename = os.replace

    def flaky(old, new):
        if next(calls) == failing:
            raise PermissionError(13, "Permission denied")
        rename(old, new)

    monkeypatch.setattr(os, "replace", flaky)
    assert "Permission denied" in run(BOTH).error
    assert [path.read_text() for path in outputs] == ["old", "old"]
    assert len(os.listdir(tmp_path)) == 3
