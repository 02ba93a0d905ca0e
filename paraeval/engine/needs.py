"""Whether a corpus has what a metric needs, and is small enough for it."""

from __future__ import annotations

from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError
from paraeval.metrics.base import Metric
from paraeval.metrics.batch import MAX_PAIRS

_HOW_TO_GIVE = {
    "source": "sources. Give --source or a source column",
    "references": "references. Give --ref or a reference column",
    "trees": "parse trees of the predictions. Give --trees",
    "reference-trees": "parse trees of the references. Give --ref-trees",
    "exemplar-trees": "parse trees of the exemplars. Give --exemplar-trees",
}


def lacking(metric: Metric, corpus: Corpus) -> str | None:
    """The first of the metric's needs that the corpus does not meet."""
    parses = corpus.items[0].parses
    has = {
        "source": corpus.has_sources,
        "references": corpus.reference_counts.all() if corpus.baseline else corpus.has_references,
        "group": True,
        "trees": parses,
        "reference-trees": parses and parses.references,
        "exemplar-trees": parses and parses.exemplars,
    }
    return next((need for need in metric.needs if not has[need]), None)


def check(metric: Metric, corpus: Corpus, pick: str) -> None:
    if need := lacking(metric, corpus):
        raise InputError(f"{metric.name} needs {_HOW_TO_GIVE[need]}.")
    if "references" not in metric.needs:
        return
    if not corpus.reference_counts.all():
        place = corpus.locate("references", int(corpus.reference_counts.argmin()))
        raise InputError(
            f"{place}: this item has no reference, which {metric.name} needs. "
            "Add one, or remove the item from every file."
        )
    only_firsts = pick == "first" and "group" not in metric.needs
    pairs = corpus.reference_counts * (1 if only_firsts else corpus.sizes)
    largest = int(pairs.argmax())
    if pairs[largest] > MAX_PAIRS:
        raise InputError(
            f"{corpus.locate('predictions', largest)}: {corpus.sizes[largest]} predictions against "
            f"{corpus.reference_counts[largest]} references are over {metric.name}'s limit of {MAX_PAIRS:,} pairs "
            "for one item. Check that these are not separate items, or keep fewer."
        )
