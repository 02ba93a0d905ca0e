"""The board as Markdown, JSON and CSV, a check's summary, and the sentences that these share with the site."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from leaderboard.jobs.ranking import RankedEntry, Standings
from leaderboard.jobs.submitting import EntryCheck
from leaderboard.store.entries import ASSISTED, STANDARD
from leaderboard.store.results import ProblemCounts
from leaderboard.store.suites import SuiteRules
from paraeval.core.errors import counted
from paraeval.output import escaping, text_table
from paraeval.output.rows import render_rows
from paraeval.output.scores import as_json
from paraeval.output.text_table import Cell, NumberCell, TextTable

DIGITS = 2
BEATS_BASELINES = "beats every baseline"
_FEW_OUTPUTS = 30
_HOW_TO_READ = (
    "Every figure is computed here from the submitted predictions. Brackets are 95% intervals. A range holds the ranks "
    "that paired tests leave open (p < 0.05, Holm-corrected within the track). Metadata is as its authors declare it."
)


def label(row: RankedEntry) -> str:
    name = row.entry.metadata.name
    return f"{name} (baseline)" if row.entry.baseline else name


def track_title(standings: Standings, track: str) -> str:
    if track == STANDARD:
        return "Standard track"
    reranked = "" if standings.suite.allow_rerankers else "reranked, or "
    return f"Assisted track: {reranked}given references or exemplars"


def introduction(standings: Standings) -> str:
    suite = standings.suite
    task = standings.task
    sources = f"{suite.scoring.items:,} sources"
    if suite.scoring.sample:
        sources = f"a fixed random sample of {sources}"
    sentences = [f"Suite {suite.name} has {sources}, and is ranked by {standings.ranking.title}.", task.description]
    if standings.successor:
        sentences.append(f"It is outdated by {standings.successor}.")
    if task.closed:
        sentences.append("It is closed to new entries.")
    if changed := " and ".join(task.columns[name].title for name in task.changed_metrics):
        sentences.append(f"Its figures for {changed} come from another version of paraeval.")
    return " ".join(sentences)


def baseline_warning(standings: Standings) -> str:
    """Says so if the best entry does not beat the baselines, since its rank then shows nothing."""
    rows = standings.tracks.get(STANDARD, ())
    baseline = next((row for row in rows if row.entry.baseline), None)
    best = next((row for row in rows if not row.entry.baseline), None)
    if baseline is None or (best and best.beats_baselines):
        return ""
    opening = "No entry of the standard track" if ASSISTED in standings.tracks else "No entry"
    if best is None:
        return f"{opening} beats the baselines, since there is none yet."
    if any(row.beats_baselines for row in rows):
        return f"The leader, {label(best)}, does not beat every baseline by more than chance. The marked entries do."
    best_score, baseline_score = (row.result.scores[standings.ranking.name].score for row in (best, baseline))
    margin = " by more than chance could explain" if best.rank < baseline.rank else ""
    return (
        f"{opening} beats the baselines{margin}. The best entry, {label(best)}, has "
        f"{text_table.number(best_score, DIGITS)}, and the {baseline.entry.system} baseline has "
        f"{text_table.number(baseline_score, DIGITS)}."
    )


def few_outputs(standings: Standings, row: RankedEntry) -> str:
    """Says so if an entry left paraeval's metrics little to read."""
    outputs = _outputs(row)
    if not outputs or outputs >= _FEW_OUTPUTS or outputs == standings.suite.scoring.items:
        return ""
    task = standings.task
    titles = " and ".join(task.columns[name].title for name in task.metric_names) if task.own_columns else "all figures"
    return f"{titles} from only {counted(outputs, 'output')}"


def _outputs(row: RankedEntry) -> int | None:
    """Earlier results hold this number only among the Filter's problems."""
    problems = row.result.problems
    return problems.predictions if problems and row.result.outputs is None else row.result.outputs


def rank(standings: Standings, row: RankedEntry) -> str:
    ties = f"; the tests leave {row.span} open" if row.best < row.worst else ""
    return f"rank {row.rank} of {len(standings.tracks[row.entry.track])} in the {row.entry.track} track{ties}"


def problems(found: ProblemCounts) -> str:
    read = counted(found.predictions, "output")
    if not found.faulty:
        return f"The Filter read {read}, and found no problem."
    return f"The Filter read {read}, and found a problem in {found.faulty / found.predictions:.1%} of them."


def unranked_note(standings: Standings) -> str:
    names = ", ".join(repr(entry.system) for entry in standings.unranked)
    return names and f"Not ranked, for problems that paraeval leaderboard check names: {names}."


def markdown(board: Sequence[Standings]) -> str:
    blocks = ["# Leaderboard", escaping.markdown(_HOW_TO_READ)]
    for standings in board:
        suite = standings.suite
        blocks.append(f"## {escaping.markdown(suite.title)}")
        blocks += map(escaping.markdown, (introduction(standings), suite.terms, baseline_warning(standings)))
        for track in standings.tracks:
            blocks += [f"### {track_title(standings, track)}", _track_table(standings, track)]
        blocks += [escaping.markdown(unranked_note(standings)), _verbatim(list(suite.signatures.values()))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def check_summary(check: EntryCheck) -> str:
    outcome = counted(check.problem_count, "problem") if check.problem_count else "passed"
    blocks = [f"# Leaderboard check: {outcome}", _verbatim(check.problems), *map(escaping.markdown, check.notes)]
    for entry in check.checked:
        blocks.append(f"## {escaping.markdown(entry.path)}")
        if entry.problems:
            blocks += ["Rejected:", _verbatim(entry.problems)]
        elif standings := check.standings.get(entry.suite.name):
            own = next(row for row in standings.rows if row.entry is entry)
            blocks += [f"It would take {rank(standings, own)}.", _track_table(standings, entry.track)]
            if found := own.result.problems:
                shares = [f"- {escaping.markdown(kind)}: {share:.1%}" for kind, share in found.shares.items()]
                blocks += [problems(found), "\n".join(shares)]
        else:
            blocks.append(f"Valid for the {entry.track} track, and not scored.")
    return "\n\n".join(filter(None, blocks)) + "\n"


def _track_table(standings: Standings, track: str) -> str:
    """Only the ranking metric shows its interval, which keeps the table narrow."""
    columns = standings.task.columns
    lines = []
    for row in standings.tracks[track]:
        cells: list[Cell] = [NumberCell(str(row.rank)), NumberCell(row.span), label(row)]
        for name in columns:
            score = row.result.scores[name]
            interval = score.ci if name == standings.ranking.name else None
            cells.append(NumberCell(text_table.number(score.score, DIGITS), text_table.span(interval, DIGITS)))
        notes = [BEATS_BASELINES if row.beats_baselines else "", few_outputs(standings, row)]
        lines.append([*cells, "; ".join(filter(None, notes))])
    header = ["Rank", "Range", "System", *(column.heading for column in columns.values()), "Note"]
    width = len(header) if any(line[-1] for line in lines) else -1
    return text_table.render(TextTable(header[:width], [line[:width] for line in lines]), "markdown").rstrip()


def _verbatim(lines: Sequence[str]) -> str:
    """An indented block, which no text can close."""
    return "\n".join(f"    {escaping.plain(line)}" for line in lines)


def json(board: Sequence[Standings]) -> str:
    return as_json({"suites": list(map(_suite_object, board))})


def csv(board: Sequence[Standings]) -> str:
    """A row for each entry of every suite, with a column for every metric that any suite has."""
    rows = [_csv_row(row) for standings in board for row in standings.rows]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    return "".join(render_rows(rows, columns, "csv"))


def _suite_object(standings: Standings) -> dict[str, Any]:
    suite = standings.suite
    return {
        "name": suite.name,
        **suite.model_dump(include=set(SuiteRules.model_fields)),
        "closed": standings.task.closed,
        "current": standings.is_current,
        "sha256": suite.sha256,
        "rank_by": suite.scoring.rank_by,
        "signatures": suite.signatures,
        "entries": list(map(_entry_object, standings.rows)),
        # A rejected folder's name may be any bytes.
        "unranked": [ascii(entry.system)[1:-1] for entry in standings.unranked],
    }


def _entry_object(row: RankedEntry) -> dict[str, Any]:
    entry = row.entry
    return {
        "system": entry.system,
        "track": entry.track,
        "rank": row.rank,
        "rank_range": [row.best, row.worst],
        "baseline": entry.baseline,
        "beats_baselines": row.beats_baselines,
        **entry.metadata.model_dump(),
        "pinned": entry.pinned.file if entry.pinned else None,
        "predictions_sha256": row.result.predictions_sha256,
        "outputs": _outputs(row),
        "metrics": {name: row.result.scores[name].model_dump() for name in entry.suite.signatures},
        "problems": row.result.problems and row.result.problems.model_dump(),
    }


def _csv_row(row: RankedEntry) -> dict[str, Any]:
    cells = {"suite": row.entry.suite.name, **_entry_object(row)}
    del cells["problems"]
    cells["authors"] = "; ".join(cells["authors"])
    cells["links"] = " ".join(cells["links"])
    cells["rank_best"], cells["rank_worst"] = cells.pop("rank_range")
    for name, metric in cells.pop("metrics").items():
        cells[name] = metric["score"]
        cells[f"{name}_low"], cells[f"{name}_high"] = metric["ci"] or (None, None)
    return cells
