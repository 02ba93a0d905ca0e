"""What people would run in our place. `python -m benchmarks.peers NAME FILE` runs one on a sample in JSON.

Each peer imports its own packages, so that its process pays for no other's.
"""

from __future__ import annotations

import functools
import itertools
import json
import re
import sys
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace
from typing import Any, NamedTuple

Scores = Sequence[float]


class Sample(NamedTuple):
    """The sources also serve as references. `groups` has variants of each prediction, if the case asks for them."""

    sources: list[str]
    predictions: list[str]
    groups: list[list[str]]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(zip(self.sources, self.predictions, strict=True))

    @property
    def candidates(self) -> dict[str, list[str]]:
        """A table with a row for each variant."""
        sources = [source for source, group in zip(self.sources, self.groups, strict=True) for _ in group]
        return {"source": sources, "prediction": list(itertools.chain.from_iterable(self.groups))}

    @property
    def systems(self) -> dict[str, list[str]]:
        return {f"system-{number}": list(texts) for number, texts in enumerate(zip(*self.groups, strict=True))}

    @property
    def rated(self) -> dict[str, Sequence[object]]:
        """A table with arbitrary ratings from 1 to 5, which take as long as true ones."""
        ratings = [1 + zlib.crc32(text.encode()) % 5 for text in self.predictions]
        return {"source": self.sources, "prediction": self.predictions, "rating": ratings}


# Lexical metrics


def _bleuscore(sample: Sample) -> Scores:
    import bleuscore

    references = [[source] for source in sample.sources]
    found: Any = bleuscore.compute(references=references, predictions=sample.predictions, max_order=4)
    return [100 * found["bleu"]]


def _sentence_bleu(sample: Sample) -> Scores:
    import sacrebleu

    return [fmean(sacrebleu.sentence_bleu(prediction, [source]).score for source, prediction in sample.pairs)]


def _sacrebleu(metric: str, sample: Sample, **options: int) -> Scores:
    import sacrebleu

    return [getattr(sacrebleu, metric)(**options).corpus_score(sample.predictions, [sample.sources]).score]


def _group_bleu(sample: Sample) -> Scores:
    import sacrebleu

    score = sacrebleu.BLEU(effective_order=True).sentence_score
    pairs = ((text, group[:at] + group[at + 1 :]) for group in sample.groups for at, text in enumerate(group))
    return [fmean(score(text, others).score for text, others in pairs)]


def _pairwise_bleu(sample: Sample) -> Scores:
    import sacrebleu

    score = sacrebleu.BLEU(effective_order=True).sentence_score
    pairs = (pair for group in sample.groups for pair in itertools.permutations(group, 2))
    return [fmean(score(text, [other]).score for text, other in pairs)]


def _rouge_rust(orders: str, sample: Sample) -> Scores:
    import fast_rouge

    found = fast_rouge.score_batch_flat(sample.sources, sample.predictions)
    return [100 * fmean(getattr(found, f"rouge{order}_fmeasure")) for order in orders]


def _rouge_score(order: str, sample: Sample) -> Scores:
    from rouge_score.rouge_scorer import RougeScorer

    scorer = RougeScorer([f"rouge{order}"])
    return [100 * fmean(scorer.score(*pair)[f"rouge{order}"].fmeasure for pair in sample.pairs)]


def _meteor(sample: Sample) -> Scores:
    """Without WordNet, as ours is by default."""
    from nltk.translate.meteor_score import single_meteor_score
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

    tokenize = Tokenizer13a()
    no_synonyms = SimpleNamespace(synsets=lambda word: ())
    words = ([tokenize(text.lower()).split() for text in pair] for pair in sample.pairs)
    return [100 * fmean(single_meteor_score(*pair, wordnet=no_synonyms) for pair in words)]


def _levenshtein(sample: Sample) -> Scores:
    from rapidfuzz.distance import Levenshtein

    return [fmean(map(Levenshtein.distance, sample.sources, sample.predictions))]


def _apted(sample: Sample) -> Scores:
    from apted import APTED
    from apted.helpers import Tree

    def read(brackets: str) -> Any:
        return Tree.from_text(brackets.replace(" ", "").replace("(", "{").replace(")", "}"))

    return [fmean(APTED(read(one), read(other)).compute_edit_distance() for one, other in sample.pairs)]


def _smatch(sample: Sample) -> Scores:
    import smatch

    counts = []
    for gold, parse in sample.pairs:
        counts.append(smatch.get_amr_match(parse, gold))
        smatch.match_triple_dict.clear()
    return [100 * smatch.compute_f(*map(sum, zip(*counts, strict=True)))[2]]


# Models


def _folder(model: str) -> str:
    """The files of the revision that we pin."""
    from paraeval.models.checkpoints import resolve

    return str(resolve(model).folder())


@functools.cache
def _classifier(model: str) -> tuple[Any, Any]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    folder = _folder(model)
    return AutoTokenizer.from_pretrained(folder), AutoModelForSequenceClassification.from_pretrained(folder)


def _entailment(model: str, sample: Sample) -> Scores:
    """The lower probability of the two directions, read in batches of similar length."""
    import torch

    tokenizer, classifier = _classifier(model)
    pairs = sample.pairs + [(prediction, source) for source, prediction in sample.pairs]
    order = sorted(range(len(pairs)), key=lambda index: len(pairs[index][0]) + len(pairs[index][1]))
    found = torch.zeros(len(pairs))
    with torch.inference_mode():
        for start in range(0, len(order), 16):
            batch = order[start : start + 16]
            inputs = tokenizer([pairs[index] for index in batch], padding=True, truncation=True, return_tensors="pt")
            found[batch] = classifier(**inputs).logits.softmax(-1)[:, classifier.config.label2id["entailment"]]
    return [100 * found.reshape(2, -1).min(dim=0).values.mean().item()]


@functools.cache
def _bert_scorer() -> Any:
    import bert_score

    def encode(tokenizer: Any, text: str) -> Any:
        """With the leading space that bert-score gave RoBERTa before transformers 5."""
        return tokenizer.encode(" " + text.strip(), max_length=tokenizer.model_max_length, truncation=True)

    bert_score.utils.sent_encode = encode
    return bert_score.BERTScorer(model_type=_folder("roberta-large"), num_layers=17)


def _bert_score(sample: Sample) -> Scores:
    return [100 * _bert_scorer().score(sample.predictions, sample.sources)[2].mean().item()]


@functools.cache
def _sentence_transformer() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(_folder("all-MiniLM-L6-v2"))


def _sbert(sample: Sample) -> Scores:
    model = _sentence_transformer()
    return [
        100 * model.similarity_pairwise(model.encode(sample.sources), model.encode(sample.predictions)).mean().item()
    ]


# Whole jobs


def _best_three(sample: Sample) -> Scores:
    """The mean BLEU of what is kept, once copies and duplicates are gone."""
    import pandas
    import sacrebleu

    def key(text: str) -> str:
        return re.sub(r"\W", "", text.lower())

    score = sacrebleu.BLEU(effective_order=True).sentence_score
    rows = pandas.DataFrame(sample.candidates)
    rows["key"] = rows.prediction.map(key)
    rows = rows[rows.key != rows.source.map(key)]
    rows["score"] = [score(text, [source]).score for text, source in zip(rows.prediction, rows.source, strict=True)]
    best = rows.sort_values("score", ascending=False).drop_duplicates(["source", "key"]).groupby("source").head(3)
    return [best.score.mean()]


def _paired_bootstrap(sample: Sample) -> Scores:
    import sacrebleu
    from sacrebleu.significance import PairedTest

    metrics = {"BLEU": sacrebleu.BLEU(references=[sample.sources])}
    _, results = PairedTest(list(sample.systems.items()), metrics, references=None, test_type="bs")()
    return [float(result.score) for result in results["BLEU"]]


def _correlations(sample: Sample) -> Scores:
    """The three coefficients of the edit distance, each with a bootstrap interval."""
    import numpy as np
    from rapidfuzz.distance import Levenshtein
    from scipy import stats

    sides = np.array([list(map(Levenshtein.distance, sample.sources, sample.predictions)), sample.rated["rating"]])
    coefficients = (stats.pearsonr, stats.spearmanr, stats.kendalltau)
    draws = np.random.default_rng(0).integers(sides.shape[1], size=(1000, sides.shape[1]))
    for coefficient in coefficients:
        np.percentile([coefficient(*sides[:, draw]).statistic for draw in draws], [2.5, 97.5])
    return [coefficient(*sides).statistic for coefficient in coefficients]


class Peer(NamedTuple):
    """`tolerance` is how far its scores may be from ours, or None if they are of another kind."""

    title: str
    work: Callable[[Sample], Scores]
    tolerance: float | None = 1e-6


_ASCII_ONLY = 0.5  # The peers' ROUGE drops every letter outside ASCII, and ours keeps it.
_FLOAT32 = 0.01
PEERS = {
    "bleuscore": Peer("bleuscore", _bleuscore, 0.1),
    "sentence-bleu": Peer("sacrebleu.sentence_bleu", _sentence_bleu),
    "rouge-rust": Peer("rouge-rust", functools.partial(_rouge_rust, "12L"), _ASCII_ONLY),
    "nli": Peer("nli-deberta-v3-base, both ways", functools.partial(_entailment, "nli-deberta-v3-base"), None),
    "smatch": Peer("smatch", _smatch, 1),  # Its search is not exact, and it loses some constants.
    "best-three": Peer("pandas and sacrebleu", _best_three, 0.5),  # Its idea of a copy is a little wider.
    "paired-bootstrap": Peer("sacrebleu's PairedTest", _paired_bootstrap, 1e-3),
    "correlations": Peer("SciPy", _correlations),
    # The others have the name of the metric that they compute.
    **dict.fromkeys(["bleu", "self-bleu"], Peer("sacrebleu", functools.partial(_sacrebleu, "BLEU"))),
    "chrf++": Peer("sacrebleu", functools.partial(_sacrebleu, "CHRF", word_order=2)),
    "ter": Peer("sacrebleu", functools.partial(_sacrebleu, "TER")),
    "group-bleu": Peer("sacrebleu", _group_bleu),
    "pairwise-bleu": Peer("sacrebleu", _pairwise_bleu),
    **{
        f"{prefix}rouge-{order.lower()}": Peer("rouge-score", functools.partial(_rouge_score, order), _ASCII_ONLY)
        for prefix in ("", "self-")
        for order in "12L"
    },
    "meteor": Peer("NLTK", _meteor),
    "edit-distance": Peer("RapidFuzz", _levenshtein),
    "st-edit": Peer("apted", _apted),
    **dict.fromkeys(["relevance", "bertscore"], Peer("bert-score", _bert_score, _FLOAT32)),
    "sbert": Peer("sentence-transformers", _sbert, _FLOAT32),
    "pds": Peer("transformers", functools.partial(_entailment, "nli-deberta-v3-small"), _FLOAT32),
}
PEERS |= dict.fromkeys(["filter", "pass-rate", "meaning"], PEERS["nli"])

if __name__ == "__main__":
    given = Sample(*json.loads(Path(sys.argv[2]).read_text(encoding="utf-8")))
    print(json.dumps(PEERS[sys.argv[1]].work(given)))
