"""A Filter whose grades the test chooses."""

import pytest

from paraeval.filter.grading import Grade
from paraeval.filter.problems import Kind, Problem
from paraeval.metrics.filter import Filter


@pytest.fixture
def graded(monkeypatch):
    """A prediction's last word is its grade, which is a point lower under `strict`. One with "sure" has a sure fault.

    Gives the list of the predictions that have been graded.
    """
    asked = []

    def grade(metric, text):
        asked.append(text)
        score = float(text.split()[-1]) - bool(metric.values.get("strict"))
        return Grade(score, [Problem(Kind.NUMBER, sure="sure" in text)] if score < 3 else [])

    monkeypatch.setattr(
        Filter, "grades", lambda self, items, *_: [grade(self, text) for item in items for text in item.predictions]
    )
    return asked
