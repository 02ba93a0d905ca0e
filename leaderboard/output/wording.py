"""The sentences that the page, the Markdown and a check's summary share."""

from __future__ import annotations

from leaderboard.judging.ranks import Place, Standings
from leaderboard.store.metadata import ASSISTED, STANDARD
from leaderboard.store.results import Problems
from paraeval.core.errors import counted
from paraeval.output import grid

DIGITS = 2


def label(place: Place) -> str:
    name = place.entry.metadata.name
    return f"{name} (baseline)" if place.entry.baseline else name


def track_title(standings: Standings, track: str) -> str:
    if track == STANDARD:
        return "Standard track"
    reranked = "" if standings.suite.rules.allow_rerankers else "reranked, or "
    return f"Assisted track: {reranked}given references or exemplars"


def introduction(standings: Standings) -> str:
    suite = standings.suite
    sources = f"{suite.scoring.items:,} sources"
    if suite.scoring.sample:
        sources = f"a fixed random sample of {sources}"
    ranking = standings.ranking.title
    sentences = [f"Suite {suite.name} has {sources}, and is ranked by {ranking}.", standings.description]
    if standings.successor:
        sentences.append(f"It is outdated by {standings.successor}.")
    if standings.closed:
        sentences.append("It is closed to new entries.")
    if changed := [column.title for column in standings.columns if column.name in standings.changed_metrics]:
        sentences.append(f"Its figures for {' and '.join(changed)} come from an earlier version of paraeval.")
    return " ".join(sentences)


def baseline_warning(standings: Standings) -> str:
    """Says so if no entry beats the baselines, since the suite then shows no system to be of use."""
    places = standings.tracks.get(STANDARD, ())
    baseline = next((place for place in places if place.entry.baseline), None)
    if baseline is None or any(place.beats_baselines for place in places):
        return ""
    opening = "No entry of the standard track" if ASSISTED in standings.tracks else "No entry"
    best = next((place for place in places if not place.entry.baseline), None)
    if best is None:
        return f"{opening} beats the baselines, since there is none yet."
    figures = (
        f"The best entry, {label(best)}, has {_ranking_score(standings, best)}, and the {baseline.entry.system} "
        f"baseline has {_ranking_score(standings, baseline)}."
    )
    if best.rank < baseline.rank:
        return f"{opening} beats the baselines by more than chance could explain. {figures}"
    return f"{opening} beats the baselines. {figures}"


def _ranking_score(standings: Standings, place: Place) -> str:
    return grid.number(place.result.scores[standings.ranking.name].score, DIGITS)


def rank(standings: Standings, place: Place) -> str:
    ties = f"; the tests leave {place.span} open" if place.is_open else ""
    return f"rank {place.rank} of {len(standings.tracks[place.track])} in the {place.track} track{ties}"


def problems(found: Problems) -> str:
    read = counted(found.predictions, "output")
    if not found.faulty:
        return f"The Filter read {read}, and found no problem."
    return f"The Filter read {read}, and found a problem in {found.share:.1%} of them."


def unranked_note(standings: Standings) -> str:
    names = ", ".join(repr(entry.system) for entry in standings.unranked)
    return f"Not ranked, for problems that paraeval leaderboard check names: {names}."
