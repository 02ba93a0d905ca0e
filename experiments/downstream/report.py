"""The stored results as the tables of docs/downstream-results.md."""

from __future__ import annotations

from collections.abc import Sequence

from experiments.downstream import search, tasks, testing
from experiments.tables import show
from harness.downstream.config import ALL, BASE, FILTER, RANDOM, FilterRules
from paraeval.output import text_table

_ARMS = (BASE, ALL, RANDOM, FILTER, testing.MEANING)


def show_all() -> None:
    _show_search()
    names = [testing.result_name(*cell) for cell in testing.CELLS]
    scores = []
    gains = []
    for name in names:
        if not (tasks.RESULTS / f"{name}.json").exists():
            continue
        stored = tasks.load(name)
        rows = {row["arm"]: row for row in stored["results"]}
        scores.append([name, *(f"{rows[arm]['accuracy']:.1f} / {rows[arm]['macro_f1']:.1f}" for arm in _ARMS)])
        over_base = [rows[arm] for arm in (ALL, testing.MEANING, FILTER)]
        leads = [stored["leads_of_filter"][arm] for arm in (ALL, RANDOM)]
        gains.append(
            [
                name,
                *(_interval(row["gain"], (row["gain_low"], row["gain_high"])) for row in over_base),
                *(_interval(lead["mean"], lead["ci"]) for lead in leads),
            ]
        )
    if scores:
        show("Test accuracy / macro-F1", ["Data", *_ARMS], scores)
        differences = ["all - base", "meaning - base", "filter - base", "filter - all", "filter - random"]
        show("Gains in accuracy, with 95% intervals", ["Data", *differences], gains)


def _show_search() -> None:
    stored = tasks.load(search.NAME)
    rows = [[arm, *stored[arm].values(), "", ""] for arm in (BASE, ALL)]
    for recipe in stored["recipes"]:
        flags = search.flags(FilterRules(**recipe["choice"]))
        rows.append([flags, *recipe[FILTER].values(), *recipe[RANDOM].values(), "yes" if recipe["qualifies"] else "no"])
    title = f"Dev accuracy. The winner is {search.flags(search.winner())}"
    show(title, ["Recipe", *stored[BASE], "random, mixed linear", "Qualifies"], rows, digits=1)


def _interval(mean: float, interval: Sequence[float]) -> str:
    return text_table.number(mean, 1, "+") + text_table.span(interval, 1)
