"""Reads the grade in a chat model's reply. Where it is unsure it reads none, since a wrong number is worse."""

from __future__ import annotations

import json
import re

from paraeval.models.chat import Reply
from paraeval.text.unwrap import without_reasoning

_GRADES = [0, 1, 2, 3, 4, 5]
SCHEMA = json.dumps(
    {
        "type": "object",
        "properties": {"grade": {"type": "integer", "enum": _GRADES}},
        "required": ["grade"],
        "additionalProperties": False,
    }
)
_MARKDOWN = re.compile(r"```\w*|[*_`#]")
_GRADE = r"([0-4](?:\.\d\d?)?|5(?:\.0)?)(?: ?/ ?5)?\.?"
_LINE = re.compile(rf"grade ?[:：] ?{_GRADE}", re.IGNORECASE)
_LABELLED = re.compile(r"grade ?[:：]\s*(\d+(?:\.\d+)?)", re.IGNORECASE)


def read_grade(reply: Reply) -> float | None:
    """The grade of a whole reply that fits `SCHEMA`, is a bare grade, or has the line "Grade: N" and no other grade.

    >>> read_grade(Reply("**Grade:** 2\\nIt would be a grade of 5 if the dose were the same."))
    2.0
    >>> read_grade(Reply("The dose changed to 5 mg.")) is None
    True
    """
    if reply.truncated:
        return None
    answer = _MARKDOWN.sub("", without_reasoning(reply.text)).strip()
    if answer.startswith("{"):
        answer = _grade_field(answer)
    if bare := re.fullmatch(_GRADE, answer):
        return float(bare[1])
    if len(set(map(float, _LABELLED.findall(answer)))) > 1:
        return None
    for line in answer.splitlines():
        if stated := _LINE.fullmatch(" ".join(line.split())):
            return float(stated[1])
    return None


def _grade_field(answer: str) -> str:
    try:
        return str(json.loads(answer)["grade"])
    except (ValueError, KeyError, RecursionError):
        return ""
