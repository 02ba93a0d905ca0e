import pytest

from tests.leaderboard.support import REFERENCES, SOURCES, about


@pytest.fixture(autouse=True)
def _outside_github_actions(monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)


@pytest.fixture
def board(run, write):
    """A board in the test's folder, with one lexical suite, toy-1. Gives a runner of its commands."""
    write("src.txt", SOURCES)
    write("ref.txt", REFERENCES)
    assert run("leaderboard add-suite toy -s src.txt -r ref.txt -m chrf++,bleu,self-bleu,group-bleu").status == 0
    return lambda line: run(f"leaderboard {line}")


@pytest.fixture
def submit(write):
    def entry(system, lines, suite="toy-1", **changes):
        write(f"submissions/{suite}/{system}/predictions.txt", lines)
        return write(f"submissions/{suite}/{system}/metadata.toml", about(**{"name": system} | changes)).parent

    return entry


@pytest.fixture
def scored(monkeypatch):
    """The systems that get scored."""
    from leaderboard.jobs.tasks.base import SuiteTask

    systems, real = [], SuiteTask.score
    monkeypatch.setattr(SuiteTask, "score", lambda self, entry: (systems.append(entry.system), real(self, entry))[1])
    return systems
