"""What people would run in our place. `python -m benchmarks.peers NAME` runs one on `sample.json`.

Each peer imports its own packages, so that its process pays for no other's.
"""

from __future__ import annotations

import functools
import json
import sys
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple


class Sample(NamedTuple):
    """The sources also serve as references. `groups` has variants of each prediction, if the case asks for them."""

    sources: list[str]
    predictions: list[str]
    groups: list[list[str]]


def bleuscore(sample: Sample) -> list[float]:
    import bleuscore

    references = [[source] for source in sample.sources]
    return [100 * bleuscore.compute(references=references, predictions=sample.predictions, max_order=4)["bleu"]]


def sentence_bleu(sample: Sample) -> list[float]:
    import sacrebleu

    return [sacrebleu.sentence_bleu(sample.predictions[0], sample.sources).score]


def rouge_rust(sample: Sample) -> list[float]:
    import fast_rouge

    found = fast_rouge.score_batch_flat(sample.sources, sample.predictions)
    return [100 * fmean(each) for each in (found.rouge1_fmeasure, found.rouge2_fmeasure, found.rougeL_fmeasure)]


def _folder(model: str) -> str:
    """The files of the revision that we pin."""
    from paraeval.models.checkpoints import resolve

    return str(resolve(model).folder())


@functools.cache
def _transformer(kind: str, model: str) -> tuple[Any, Any]:
    import transformers

    folder = _folder(model)
    return transformers.AutoTokenizer.from_pretrained(folder), getattr(transformers, kind).from_pretrained(folder)


def _entailment(model: str, pairs: list[tuple[str, str]]) -> list[float]:
    """The probability that each pair's first text entails its second, read in batches of similar length."""
    import torch

    tokenizer, classifier = _transformer("AutoModelForSequenceClassification", model)
    order = sorted(range(len(pairs)), key=lambda index: len(pairs[index][0]) + len(pairs[index][1]))
    found = torch.zeros(len(pairs))
    with torch.inference_mode():
        for start in range(0, len(order), 16):
            batch = order[start : start + 16]
            inputs = tokenizer([pairs[index] for index in batch], padding=True, truncation=True, return_tensors="pt")
            found[batch] = classifier(**inputs).logits.softmax(-1)[:, classifier.config.label2id["entailment"]]
    return found.tolist()


def nli_both_ways(sample: Sample) -> list[float]:
    forward = list(zip(sample.sources, sample.predictions, strict=True))
    found = _entailment("nli-deberta-v3-base", forward + [(second, first) for first, second in forward])
    return [fmean(map(min, found[: len(forward)], found[len(forward) :]))]


if __name__ == "__main__":
    given = Sample(*json.loads(Path("sample.json").read_text(encoding="utf-8")))
    print(json.dumps(globals()[sys.argv[1]](given)))
