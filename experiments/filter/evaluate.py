"""The model card's tables: `python -m experiments.filter.evaluate [--fast] [TABLE ...]`.

It reads the test sets, which nothing was trained or tuned on, and resumes from the cache. Agreement with people's
ratings comes from `paraeval correlate --benchmark`.
"""

from __future__ import annotations

import argparse
import dataclasses
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas
from sklearn.metrics import roc_auc_score

import paraeval
from experiments.filter import corpora, labelled, tricks, written
from experiments.filter.labelled import Family
from experiments.filter.labels import RUBRIC_EXAMPLES, RUBRIC_SOURCE, Example
from experiments.tables import show
from paraeval.filter.features import FeatureSet
from paraeval.filter.grading import grade
from paraeval.filter.model import Model, load_shipped
from paraeval.filter.pairs import Pairs
from paraeval.filter.reader import READERS
from paraeval.filter.rubric import REWRITE
from paraeval.models.model_cache import ModelCache
from paraeval.readers.rated_sets import shuffled

_REAL_SENTENCES = 500
_COMPARED_FAMILIES = 100
_EACH_TRICK = 40
_LENGTHS = {"Up to 30 words": 30, "31 to 120": 120, "Over 120": np.inf}
_HEADER = ["Text", "Good", "kept (%)", "Bad", "kept (%)", "AUC", "Words quoted (%)", "at the fault (%)"]


@dataclass(frozen=True)
class Graded:
    example: Example
    grade: float
    problems: str

    @property
    def kept(self) -> bool:
        return self.grade >= REWRITE

    @property
    def quotes(self) -> list[str]:
        return re.findall(r'"(.+?)"(?= |;|$)', self.problems)

    @property
    def quotes_the_fault(self) -> bool:
        """Whether a quotation overlaps the words that were planted, or those of the source that they replaced."""
        example = self.example
        sides = ((example.source, example.in_source), (example.prediction, example.in_prediction))
        places = (
            (match.span(), span)
            for text, span in sides
            for quote in self.quotes
            for match in re.finditer(r"\s+".join(map(re.escape, quote.split())), text)
            if span
        )
        return any(start < span[1] and span[0] < end for (start, end), span in places)


def graded(examples: Sequence[Example], scorer: paraeval.Scorer) -> list[Graded]:
    """As one table with no language given, so that each row's is detected."""
    table = pandas.DataFrame({"source": [e.source for e in examples], "prediction": [e.prediction for e in examples]})
    rows = scorer.score(table).to_frame()
    return [Graded(*row) for row in zip(examples, rows["filter"], rows["problems"], strict=True)]


def _flat(families: Iterable[Family]) -> list[Example]:
    return [example for family in families for example in family]


def _percent(flags: Sequence[bool]) -> float:
    return 100 * float(np.mean(flags)) if flags else np.nan


def _verdicts(title: str, rows: Sequence[Graded]) -> list[object]:
    """The shares of quotations are of the bad rewrites that were rejected."""
    good = [row.kept for row in rows if row.example.faithful]
    bad = [row.kept for row in rows if not row.example.faithful]
    auc = roc_auc_score([row.example.faithful for row in rows], [row.grade for row in rows]) if good and bad else np.nan
    caught = [row for row in rows if not row.example.faithful and not row.kept]
    located = [row for row in caught if row.example.in_source or row.example.in_prediction]
    quoted = _percent([bool(row.quotes) for row in caught]), _percent([row.quotes_the_fault for row in located])
    return [title, len(good), _percent(good), len(bad), _percent(bad), f"{auc:.2f}", *quoted]


def show_verdicts(title: str, rows: Sequence[Graded], *keys: Callable[[Example], str]) -> None:
    groups: dict[str, list[Graded]] = {}
    for key in keys:
        for row in sorted(rows, key=lambda row: key(row.example)):
            groups.setdefault(key(row.example), []).append(row)
    show(title, _HEADER, (_verdicts(*group) for group in {**groups, "All": list(rows)}.items()), 0)


def _origin(example: Example) -> str:
    return example.origin


def _length(example: Example) -> str:
    return next(title for title, most in _LENGTHS.items() if len(example.source.split()) <= most)


def real(scorer: paraeval.Scorer) -> None:
    passages = labelled.passages("test")
    rows = graded(_flat(passages + shuffled(labelled.families("test"))[:_REAL_SENTENCES]), scorer)
    count = len(_flat(passages))
    show_verdicts("Real passages, with natural and planted faults", rows[:count], _origin)
    natural = {family[0] for family in passages}
    show_verdicts("Real passages, with natural faults only", [row for row in rows if row.example in natural])
    show_verdicts("Real sentences", rows[count:], _origin)
    show_verdicts("Real rewrites, by the source's length", rows, _length)


def jobs(scorer: paraeval.Scorer) -> None:
    rows = graded(_flat(written.families("test-jobs-en")), scorer)
    show_verdicts("Model-written English", rows, _origin)
    _show_minimums(rows)
    show_verdicts("Markdown, a second set", graded(_flat(written.families("test-markdown")), scorer))
    show_verdicts("Short English rewrites", graded(_flat(written.families("test-en")), scorer))


def languages(scorer: paraeval.Scorer) -> None:
    rows = graded(_flat(written.families("test-jobs-multi")), scorer)
    show_verdicts("One table of twelve languages", rows, lambda example: example.lang)
    _show_minimums(rows)


def _show_minimums(rows: Sequence[Graded]) -> None:
    def kept(least: float, is_good: bool) -> float:
        return _percent([row.grade >= least for row in rows if row.example.faithful == is_good])

    table = ([least, kept(least, True), kept(least, False)] for least in (2.5, 3, 3.5, 4))
    show("Kept (%), by --min", ["--min", "Good", "Bad"], table, 0)


def cheap_tricks(scorer: paraeval.Scorer) -> None:
    questions = shuffled(corpora.qqp_pos("test") + corpora.quora_ordinary("test"))[:300]
    sources = [source for source, _ in questions] + list({good.source: 0 for good, _ in written.families("test-en")})
    played = tricks.played("en", [(source, source) for source in sources], _EACH_TRICK, seed="model card")
    kept: dict[str, list[bool]] = {}
    for row in graded(list(played), scorer):
        kept.setdefault(row.example.origin, []).append(row.kept)
    show(
        "Tricks", ["Trick", "Pairs", "Kept (%)"], ([name, len(each), _percent(each)] for name, each in kept.items()), 1
    )


def shortcuts(scorer: paraeval.Scorer) -> None:
    """What the screener and int8 change, beside the large reader on every part in fp32."""
    screened = load_shipped("filter", READERS["en"])
    features = FeatureSet.of("full", FeatureSet.for_training("full", "en").blocks, screened.card.feature_set.names)
    unscreened = Model(dataclasses.replace(screened.card, feature_set=features), screened.data)
    models = ModelCache(precision="fp32")
    table = []
    for title, examples in (
        ("Real sentences", _flat(shuffled(labelled.families("test"))[:_REAL_SENTENCES])),
        ("Model-written English", _flat(shuffled(written.families("test-jobs-en"))[:_COMPARED_FAMILIES])),
    ):
        pairs = Pairs([(example.source, example.prediction) for example in examples], "en", models)
        exact = np.array([each.score for each in grade(unscreened, pairs)])
        usual = np.array([row.grade for row in graded(examples, scorer)])
        same = 100 * np.mean((exact >= REWRITE) == (usual >= REWRITE))
        table.append([title, len(examples), same, exact.mean(), usual.mean()])
    show("Beside the large reader in fp32", ["Text", "Pairs", "Same decision (%)", "Its mean", "Our mean"], table, 2)


def rubric(scorer: paraeval.Scorer) -> None:
    rows = graded([Example("rubric", "en", RUBRIC_SOURCE, text) for text in RUBRIC_EXAMPLES], scorer)
    table = ([row.example.prediction, due, row.grade] for due, row in enumerate(rows))
    show("The rubric's examples", ["Text", "Rubric", "Filter"], table, 2)


_TABLES: Mapping[str, Callable[[paraeval.Scorer], None]] = {
    "real": real,
    "jobs": jobs,
    "languages": languages,
    "tricks": cheap_tricks,
    "rubric": rubric,
    "shortcuts": shortcuts,
}


def main() -> None:
    warnings.simplefilter("ignore", paraeval.ParaevalWarning)  # Some bad rewrites are wrapped, on purpose.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=_TABLES, help=", ".join(_TABLES))
    parser.add_argument("--fast", action="store_true")
    arguments = parser.parse_args()
    scorer = paraeval.Scorer(["filter"], fast=arguments.fast, cache=True)
    for name in arguments.tables:
        _TABLES[name](scorer)


if __name__ == "__main__":
    main()
