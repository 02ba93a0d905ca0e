"""The board as JSON and CSV, for programs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from leaderboard.judging.ranks import Place, Standings
from paraeval.output.rows import render_rows
from paraeval.output.scores import as_json


def json(suites: Sequence[Standings]) -> str:
    return as_json({"suites": [_suite_object(standings) for standings in suites]})


def csv(suites: Sequence[Standings]) -> str:
    """A row for each entry of every suite, with a column for every metric that any suite has."""
    rows = [_csv_row(standings, place) for standings in suites for place in standings.places]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    return "".join(render_rows(rows, columns, "csv"))


def _suite_object(standings: Standings) -> dict[str, Any]:
    suite = standings.suite
    return {
        "name": suite.name,
        **suite.rules.model_dump(),
        "closed": standings.closed,
        "current": standings.is_current,
        "sha256": suite.sha256,
        "rank_by": suite.scoring.rank_by,
        "signatures": suite.signatures,
        "entries": [_entry_object(standings, place) for place in standings.places],
        # A rejected folder's name may be any bytes.
        "unranked": [ascii(entry.system)[1:-1] for entry in standings.unranked],
    }


def _entry_object(standings: Standings, place: Place) -> dict[str, Any]:
    entry = place.entry
    problems = place.result.problems
    return {
        "system": entry.system,
        "track": place.track,
        "rank": place.rank,
        "rank_range": [place.best, place.worst],
        "baseline": entry.baseline,
        "beats_baselines": place.beats_baselines,
        **entry.metadata.model_dump(),
        "pinned": entry.pinned.file if entry.pinned else None,
        "predictions_sha256": place.result.predictions_sha256,
        "metrics": {column.name: place.result.scores[column.name].model_dump() for column in standings.columns},
        "problems": problems.model_dump() if problems else None,
    }


def _csv_row(standings: Standings, place: Place) -> dict[str, Any]:
    row = {"suite": standings.suite.name, **_entry_object(standings, place)}
    del row["rank_range"], row["metrics"], row["problems"]
    row["authors"] = "; ".join(place.entry.metadata.authors)
    row["links"] = " ".join(place.entry.metadata.links)
    row["rank_best"] = place.best
    row["rank_worst"] = place.worst
    for column in standings.columns:
        score = place.result.scores[column.name]
        row[column.name] = score.score
        row[f"{column.name}_low"], row[f"{column.name}_high"] = score.ci or (None, None)
    return row
