"""Whatever goes wrong, the command says so in one line, and never exits 1, which means a failed gate."""

import os
import subprocess
import sys

import pytest

from paraeval.cli.main import main
from tests.support import EXAMPLES, ROOT, S1, S2

SCORE = f"score {EXAMPLES}/preds.txt -s {EXAMPLES}/src.txt -m jaccard"
needs_full_disk = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


def shell(line, folder):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = f"{sys.executable} -m paraeval {line}"
    return subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)


@needs_full_disk
@pytest.mark.parametrize("output", ["--html full", "--segments full.csv", "--segments full.parquet"])
def test_a_full_disk_under_a_file(run, tmp_path, output):
    (tmp_path / output.split()[1]).symlink_to("/dev/full")
    assert "No space left" in run(f"{SCORE} {output}").error


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{SCORE} >&-", "it is closed"),
        pytest.param(f"{SCORE} >/dev/full", "No space left", marks=needs_full_disk),
        pytest.param("--version >/dev/full", "No space left", marks=needs_full_disk),
    ],
)
def test_standard_output_that_cannot_be_written(tmp_path, line, message):
    finished = shell(line, tmp_path)
    (error,) = finished.stderr.splitlines()
    assert (finished.returncode, message in error) == (2, True)


@pytest.mark.parametrize("redirection", ["2>&-", pytest.param("2>/dev/full", marks=needs_full_disk)])
def test_messages_that_cannot_be_shown_cost_no_rows(write, tmp_path, redirection):
    write("p.jsonl", [{"source": S1, "prediction": S2}])
    finished = shell(f"filter p.jsonl --by jaccard {redirection}", tmp_path)
    assert (finished.returncode, len(finished.stdout.splitlines())) == (0, 1)


def test_an_output_never_replaces_the_file_behind_standard_input(write, tmp_path):
    content = write("c.jsonl", [{"source": S1, "prediction": S1}]).read_bytes()
    finished = shell("filter - --by jaccard -o c.jsonl < c.jsonl", tmp_path)
    assert (finished.returncode, "also an input" in finished.stderr) == (2, True)
    assert (tmp_path / "c.jsonl").read_bytes() == content


def test_an_unexpected_exception_is_one_line_and_exit_2(monkeypatch, capsys):
    monkeypatch.setattr("paraeval.jobs.comparison.score_systems", lambda *_: 1 / 0)
    with pytest.raises(SystemExit, match="2"):
        main(SCORE.split())
    (error,) = capsys.readouterr().err.splitlines()
    assert error.startswith("error: ZeroDivisionError: division by zero.")
