import pytest

from harness.downstream import split as splitting
from harness.downstream.classifiers import LinearClassifier
from harness.downstream.split import read_table
from tests.harness.support import labelled, reworded


@pytest.fixture
def split(write):
    """That of data.jsonl, which lies in the test's folder beside its pool's paraphrases, made.txt."""
    made = splitting.make(read_table(str(write("data.jsonl", labelled()))), "data")
    write("made.txt", [line for text in made.sources for line in reworded(text)])
    return made


@pytest.fixture
def trained(monkeypatch):
    """Each training set that the linear classifier was given."""
    sets, real = [], LinearClassifier.__call__
    monkeypatch.setattr(
        LinearClassifier, "__call__", lambda self, task, *rest: (sets.append(task.train), real(self, task, *rest))[1]
    )
    return sets


@pytest.fixture
def check(run, split, monkeypatch):
    """The command on that data, without its plot. The made-up words stand for English."""
    monkeypatch.setattr("harness.downstream.report.plot", lambda rows, kind: b"")
    return lambda flags: run(f"downstream data.jsonl --classifier linear --seeds 2 --lang en {flags}")
