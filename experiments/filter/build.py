"""Rebuilds the shipped models: `python -m experiments.filter.build [--only adapter|trees] [READER ...]`.

`PARAEVAL_DATA` must name a folder that has `labelled`. An interrupted run resumes.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from experiments.filter import curriculum, fitting
from experiments.filter.adapter import Trainer
from experiments.filter.deberta import AdapterShape
from paraeval.filter.features import FeatureSet
from paraeval.filter.model import shipped_path
from paraeval.filter.reader import CASCADE, READERS, Reader
from paraeval.models.checkpoints import NLI_BASE, NLI_MULTILINGUAL, NLI_XSMALL, resolve

_PROGRESS = Path("runs/filter")
_SHAPES = {
    NLI_BASE: AdapterShape(rank=16, frozen=4),
    NLI_XSMALL: AdapterShape(rank=24, frozen=1),
    NLI_MULTILINGUAL: AdapterShape(rank=16, frozen=4),
}
_FITS = {"filter": fitting.fit_filter, "strict": fitting.fit_strict, "meaning": fitting.fit_meaning}


def build_adapter(reader: Reader) -> None:
    """Readers on one model share an adapter, so after the first this finds it trained."""
    _PROGRESS.mkdir(parents=True, exist_ok=True)
    progress_file = _PROGRESS / f"{reader.model.partition('/')[2]}.pt"
    trainer = Trainer(resolve(reader.model), _SHAPES[reader.model], progress_file)
    for stage in curriculum.stages(reader.model):
        trainer.run(stage)
    trainer.save_adapter(reader.adapter)


def build_trees(reader: Reader) -> None:
    family, _, size = reader.name.partition("-")
    offered = FeatureSet.for_training(size or "full", family)
    examples = fitting.examples_for(family)
    columns = fitting.features(offered, examples)
    for score, fit in _FITS.items():
        # These trees learn from the large reader alone. Where its screener decides, they hardly tell the two apart.
        is_screened = (score, reader.name) == ("filter", CASCADE.name)
        feature_set = FeatureSet.for_training("cascade", family) if is_screened else offered
        fit(family, feature_set, examples, columns).save(shipped_path(score, reader))


_STEPS = {"adapter": build_adapter, "trees": build_trees}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", default=READERS)
    parser.add_argument("--only", choices=_STEPS)
    arguments = parser.parse_args()
    if set(arguments.readers) - set(READERS):
        parser.error(f"choose from {', '.join(READERS)}")
    for name in arguments.readers:
        for step in [arguments.only] if arguments.only else _STEPS:
            _STEPS[step](READERS[name])


if __name__ == "__main__":
    main()
