"""Made fixtures/stored and fixtures/expected from fixtures/written, at the released commit c46c036.

    python -m tests.release.make_fixtures

It records where the fixtures came from. Run on later code, it would store the changes that the tests are there to
catch, so it refuses.
"""

import contextlib
import csv
import gzip
import inspect
import io
import json
import runpy
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from paraeval.filter.model import load_shipped
from tests import conftest
from tests.release import support, test_formats
from tests.release.support import EXPECTED, FIXTURES, STORED, WRITTEN

RELEASE = "c46c036"


def run(line):
    """Runs a command line, which must succeed."""
    printed = io.StringIO()
    arguments = ["paraeval", *shlex.split(line)]
    with mock.patch("sys.argv", arguments), contextlib.redirect_stdout(printed), pytest.raises(SystemExit) as stop:
        runpy.run_module("paraeval", run_name="__main__")
    assert stop.value.code == 0, line
    return conftest.Outcome(0, printed.getvalue(), "")


def store(*patterns):
    for pattern in patterns:
        for path in filter(Path.is_file, Path().glob(pattern)):
            (STORED / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, STORED / path)


def expect(name, value):
    rounded = json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 7))
    text = json.dumps(rounded, indent=1, ensure_ascii=False).replace(str(Path.cwd()), ".")
    (EXPECTED / f"{name}.json").write_text(f"{text}\n", encoding="utf-8")


def make_filter_models():
    """They are packed, because 400 trees take half a megabyte as JSON."""
    for features in ("full", "paper"):
        model = Path(f"filter-{features}.json")
        run(f"train-filter pairs-en.jsonl -o {model} --features {features} --folds 2 --resamples 20")
        (STORED / f"{model}.gz").write_bytes(gzip.compress(model.read_bytes(), mtime=0))


def make_study(scheme):
    """One rater fills in the sheet, and one uses the page. The ratings are made by rule, and are nobody's judgement."""
    run(support.sample_line(scheme, scheme))
    rows = support.read_table(f"{scheme}/sheet.csv")
    marks = {"fluency": "partly"} if scheme == "rubric" else {}
    with open(f"{scheme}/filled.csv", "w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | marks | {"rating": 1 + place % 5} for place, row in enumerate(rows))
    choices = ["2", "2", "3", "5"] if scheme == "rubric" else ["equivalent", "semantic", "missing"]
    with open(f"{scheme}/export.jsonl", "w", encoding="utf-8") as file:
        for place, row in enumerate(rows):  # The keys are those that rate.js writes.
            answer = {"id": row["id"], "rater": "page", "rating": choices[place % len(choices)], **marks}
            print(json.dumps(answer | {"paraeval_format": 1}), file=file)
    run(support.merge_line(scheme, f"{scheme}/ratings.csv"))
    store(f"{scheme}/*.csv", f"{scheme}/*.json*")


def make_downstream_runs():
    run("downstream labelled.jsonl --export pool.txt")
    pool = Path("pool.txt").read_text(encoding="utf-8").splitlines()
    paraphrases = [" ".join(text.split()[start:]) + " then\n" for text in pool for start in range(4)]
    Path("pool-paraphrases.txt").write_text("".join(paraphrases), encoding="utf-8")
    support.COMMANDS["downstream"].output(run)
    store("pool-paraphrases.txt", "downstream/steps/*/*.json")


def make_grid():
    """The model is the tests' tiny random T5. Only its manifest is stored."""
    inspect.unwrap(conftest.t5)(SimpleNamespace(mktemp=Path))
    run("amr run grid.toml -o grid")
    shutil.copytree(min(Path("grid/steps").glob("generator-*")), "generator")
    store("grid/report/scores.json", "generator/manifest.json")


def make_board():
    Path("board").mkdir()
    with contextlib.chdir("board"):
        for name, flags in test_formats.SUITES.items():
            run(f"leaderboard add-suite {name} {flags}")
            entry = Path(f"submissions/{name}-1/by-hand")
            entry.mkdir(parents=True)
            shutil.copyfile("../preds.txt", entry / "predictions.txt")
            shutil.copyfile("../metadata.toml", entry / "metadata.toml")
        run("leaderboard build")
    store("board/suites/**/*", "board/submissions/**/*", "board/results/**/*", "board/site/leaderboard.json")


def make_cache(monkeypatch):
    monkeypatch.setenv("PARAEVAL_CACHE", str(Path("cache").absolute()))
    run("score short.jsonl -m relevance,filter,meaning --fast")
    expect("cache-filled", run("cache show --format json").json)
    store("cache/*.sqlite")


def record_commands(monkeypatch):
    for name, command in support.COMMANDS.items():
        monkeypatch.setenv("PARAEVAL_CACHE", str(Path("caches", name).absolute()))
        expect(name, command.output(run))
    commands = ("linearize", "sentences", "augment --oversample -n 1")
    expect("amr", {command: run(f"amr {command} graphs.txt").out for command in commands})


def record_features():
    for lang in support.LANGUAGES:
        feature_set = load_shipped("filter", lang, "1").card.feature_set
        expect(f"legacy-features-{lang}", support.feature_vectors(feature_set, lang))


def main():
    comparison = ["git", "diff", "--quiet", RELEASE, "--", ":/paraeval", ":/harness", ":/leaderboard"]
    if subprocess.run(comparison, cwd=FIXTURES).returncode:
        sys.exit(f"The code differs from {RELEASE}. Copy tests/release into a checkout of it, and run this there.")
    for folder in (STORED, EXPECTED):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as monkeypatch:
        shutil.copytree(WRITTEN, scratch, dirs_exist_ok=True)
        monkeypatch.chdir(scratch)
        monkeypatch.setenv("PARAEVAL_CACHE", str(Path(scratch, "caches", "shared")))
        make_filter_models()
        for scheme in support.SCHEMES:
            make_study(scheme)
        make_downstream_runs()
        make_grid()
        make_board()
        make_cache(monkeypatch)
        record_commands(monkeypatch)
        record_features()


if __name__ == "__main__":
    main()
