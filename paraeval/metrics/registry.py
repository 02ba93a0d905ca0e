"""Every metric by name. Other packages add theirs through the `paraeval.metrics` entry points."""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, ParaevalError, first_line, unknown
from paraeval.core.settings import Settings
from paraeval.metrics.base import NEEDS, Metric

OF_REFERENCES = ("bleu", "chrf++", "ter", "meteor", "rouge-l")
"""The defaults where there are references."""
_BUILT_IN = {
    "relevance": "bertscore:Relevance",
    "self-bleu": "bleu:SelfBleu",
    "group-bleu": "diversity:GroupBleu",
    "filter": "filter:Filter",
    "pass-rate": "filter:PassRate",
    "meaning": "filter:Meaning",
    "judge": "judge:Judge",
    "bleu": "bleu:Bleu",
    "chrf++": "chrf:ChrF",
    "ter": "ter:Ter",
    "meteor": "meteor:Meteor",
    "rouge-1": "rouge:Rouge1",
    "rouge-2": "rouge:Rouge2",
    "rouge-l": "rouge:RougeL",
    "bertscore": "bertscore:BertScore",
    "sbert": "embeddings:Sbert",
    "eacs": "embeddings:Eacs",
    "gms": "embeddings:Gms",
    "pds": "pretrained:Pds",
    "self-rouge-1": "rouge:SelfRouge1",
    "self-rouge-2": "rouge:SelfRouge2",
    "self-rouge-l": "rouge:SelfRougeL",
    "edit-distance": "difference:EditDistance",
    "jaccard": "difference:Jaccard",
    "copy-rate": "difference:CopyRate",
    **{f"dist-{order}": f"diversity:Dist{order}" for order in range(1, 5)},
    "mbleu": "diversity:MBleu",
    "pairwise-bleu": "diversity:PairwiseBleu",
    "ted-e": "syntax:TedE",
    "ted-r": "syntax:TedR",
    "st-edit": "syntax:StEdit",
    "parse-similarity": "syntax:ParseSimilarity",
    "nll": "pretrained:Nll",
    "ibleu": "bleu:IBleu",
    "bert-ibleu": "combined:BertIBleu",
    "parascore": "combined:ParaScore",
}


def _plugins() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group="paraeval.metrics") if point.name not in _BUILT_IN}


def names() -> list[str]:
    return [*_BUILT_IN, *_plugins()]


def metric_class(metric: str | type[Metric]) -> type[Metric]:
    """The class of a built-in or installed metric's name. A class is checked, and given back."""
    if not isinstance(metric, str):
        return _checked(metric)
    if metric.lower() in _BUILT_IN:
        module, _, attribute = _BUILT_IN[metric.lower()].partition(":")
        built_in: type[Metric] = getattr(importlib.import_module(f"paraeval.metrics.{module}"), attribute)
        return built_in
    return _checked(_plugin(metric))


def is_built_in(metric: Metric) -> bool:
    return metric.name in _BUILT_IN and type(metric) is metric_class(metric.name)


def suits_threads(metric: Metric) -> bool:
    return metric._suits_threads() and is_built_in(metric)


def _plugin(name: str) -> type[Metric]:
    plugins = _plugins()
    if name not in plugins:
        raise unknown("metric", name, names())
    try:
        found = plugins[name].load()
    except Exception as error:  # Another package's import can fail in any way.
        raise ParaevalError(f"Cannot load the metric {name} ({first_line(error)}). Reinstall its package.") from error
    if not (isinstance(found, type) and issubclass(found, Metric) and getattr(found, "name", None) == name):
        raise ParaevalError(f"The entry point {name} must be a paraeval.Metric of that name. Fix its package.")
    return found


def _checked(kind: object) -> type[Metric]:
    """Refuses the slips in another's class that would otherwise fail late, or not at all."""
    if not (isinstance(kind, type) and issubclass(kind, Metric)):
        raise InputError(f"{kind!r} is not a metric. Give a metric's name, or a subclass of paraeval.Metric itself.")
    name = getattr(kind, "name", None)
    if not (name and isinstance(name, str)):
        raise InputError(f'The metric class {kind.__name__} has no name. Give it one, such as name = "my-metric".')
    if kind.statistics is Metric.statistics and not kind.based_on:
        raise InputError(f"The metric {name} has no method statistics(self, batch). Write one.")
    for need in kind.needs:
        if need not in NEEDS:
            raise unknown(f"entry in the needs of {name}:", str(need), NEEDS)
    return kind


def default_names(corpora: Sequence[Corpus]) -> list[str]:
    chosen = []
    if all(corpus.has_sources for corpus in corpora):
        chosen += ["relevance", "self-bleu"]
    if any((corpus.sizes > 1).mean() > 0.5 for corpus in corpora):
        chosen.append("group-bleu")
    if all(corpus.has_sources for corpus in corpora):
        chosen += ["filter", "pass-rate"]
    if all(corpus.has_references for corpus in corpora):
        chosen += OF_REFERENCES
    if not chosen:
        raise InputError("There is nothing to compare the predictions with. Give --source, --ref or both.")
    return chosen


def build(chosen: Iterable[str | type[Metric]], settings: Settings, options: Mapping[str, object]) -> list[Metric]:
    """The metrics, with options keyed `METRIC.OPTION`. METRIC may be a family such as `rouge`, or `all`."""
    classes: dict[str, type[Metric]] = {}
    for kind in map(metric_class, chosen):
        if classes.setdefault(kind.name, kind) is not kind:
            raise InputError(f"Two different metrics are named {kind.name}. Give one of them another name.")
    asked = list(classes)
    for basis in [kind.based_on for kind in classes.values() if kind.based_on]:
        classes.setdefault(basis, metric_class(basis))
    values: dict[str, dict[str, Any]] = {name: {} for name in classes}
    for key, value in options.items():
        for kind, option in _addressed(key, list(classes.values())):
            values[kind.name][option] = kind.options[option].parse(key, value)
    metrics = {name: kind(settings, values[name]) for name, kind in classes.items()}
    for metric in metrics.values():
        if metric.based_on:
            metric.basis = metrics[metric.based_on]
    return [metrics[name] for name in asked]


def _addressed(key: str, classes: Sequence[type[Metric]]) -> list[tuple[type[Metric], str]]:
    """Each metric that a `METRIC.OPTION` key sets, with its own spelling of the option."""
    target, _, asked = key.rpartition(".")
    if not target:
        raise InputError(f"The option {key!r} names no metric. Write it as METRIC.OPTION, such as rouge-l.stem.")
    named = [kind for kind in classes if target.lower() == kind.name.lower()]
    family = [kind for kind in classes if target.lower() in ("all", kind.name.rpartition("-")[0])]
    if not (named or family):
        raise InputError(f"{key} sets {metric_class(target).name}, which is not being scored. Add it with -m.")
    offered = [(kind, option) for kind in named or family for option in kind.options]
    takers = [(kind, option) for kind, option in offered if _plain(option) == _plain(asked)]
    if not takers:
        raise unknown(f"option of {target}:", _plain(asked), dict.fromkeys(option for _, option in offered))
    return takers


def _plain(option: str) -> str:
    return option.lower().replace("_", "-")
