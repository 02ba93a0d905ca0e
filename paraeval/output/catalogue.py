"""The output of `paraeval metrics`, `paraeval models` and `paraeval cache`."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from paraeval.engine.cache import FORMAT, Cache
from paraeval.jobs.downloads import DefaultModel
from paraeval.metrics.base import Metric
from paraeval.output import text_table
from paraeval.output.scores import as_json


def render(classes: Sequence[type[Metric]], kind: str, *, in_full: bool) -> str:
    if kind == "json":
        return as_json({"metrics": list(map(_record, classes))})
    if in_full and kind == "table":
        return "\n".join(map(_described, classes))
    rows = [[each.name, _needs(each), each.scale, _better(each), ", ".join(each.options)] for each in classes]
    note = "`paraeval metrics NAME` defines a metric and its options. Set one with --set METRIC.OPTION=VALUE."
    return text_table.render(
        text_table.TextTable(["Metric", "Needs", "Scale", "Better", "Options"], rows, [note]), kind
    )


def render_models(models: Sequence[DefaultModel], format: str) -> str:
    if format == "json":
        return as_json({"models": list(map(asdict, models))})
    rows = [[model.name, str(model.revision)[:8], "yes" if model.downloaded else "no"] for model in models]
    return text_table.render(text_table.TextTable(["Model", "Revision", "Downloaded"], rows), format)


def render_cache(cache: Cache, format: str) -> str:
    usage = cache.usage()
    if format == "json":
        counts = {"results": usage.results, "states": usage.states, "bytes": usage.size, "limit": cache.limit}
        return as_json({"path": str(cache.path), "format": FORMAT, **counts})
    return (
        f"{cache.path}\n{usage.results} results and {usage.states} encoded texts, "
        f"{usage.size / 2**20:.1f} MB of at most {cache.limit >> 20} MB\n"
    )


def _needs(metric: type[Metric]) -> str:
    return ", ".join(metric.needs) or "nothing"


def _better(metric: type[Metric]) -> str:
    return "higher" if metric.higher_is_better else "lower"


def definition(metric: type[Metric]) -> str:
    return " ".join((inspect.getdoc(metric) or "").split())


def _record(metric: type[Metric]) -> dict[str, Any]:
    return {
        "name": metric.name,
        "title": metric.title,
        "definition": definition(metric),
        "needs": metric.needs,
        "scale": metric.scale,
        "higher_is_better": metric.higher_is_better,
        "options": {
            name: {"default": option.default, "choices": option.choices, "help": option.help}
            for name, option in metric.options.items()
        },
    }


def _described(metric: type[Metric]) -> str:
    lines = [
        f"{metric.name}: {metric.title}",
        f"  {definition(metric)}",
        f"  Needs {_needs(metric)}. Scale {metric.scale}; {_better(metric)} is better.",
    ]
    for name, option in metric.options.items():
        values = "|".join(option.choices) or option.kind.__name__.upper()
        default = "" if option.default is None else f" (default {str(option.default).lower()})"
        lines += [f"  --set {metric.name}.{name}={values}", f"      {option.help}{default}"]
    return "\n".join(lines) + "\n"
