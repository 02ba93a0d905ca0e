"""Texts, generators and shortcuts that many tests use."""

import os
import random
from pathlib import Path

import pytest
from hypothesis import strategies

import paraeval
from paraeval.core import datasets
from paraeval.models.checkpoints import MINILM, PINS

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
S1, S2 = "the red fox ran home today", "we like warm soup at night"
SMALL = {"model": MINILM}

_WORDS = "a b c d the The cat cat's sat. 3.5 1,000 (x) - é 猫 &quot; ? end-of-line <skipped> a/b".split()
words = strategies.lists(strategies.sampled_from(_WORDS), max_size=12).map(" ".join)
texts = words.filter(bool)
items = strategies.lists(
    strategies.tuples(words, strategies.lists(texts, min_size=1, max_size=3)), min_size=1, max_size=5
)


def data(name):
    """A file or folder in PARAEVAL_DATA. Under PARAEVAL_FETCH_DATA, its pinned files are downloaded there first.

    The test is skipped if it is not there.
    """
    folder = Path(os.environ.get("PARAEVAL_DATA") or "missing")
    if os.environ.get("PARAEVAL_FETCH_DATA"):
        for pinned in datasets.pins():
            if Path(pinned).is_relative_to(name) and not (folder / pinned).exists():
                datasets.download(pinned, folder)
    if not (folder / name).exists():
        pytest.skip(f"needs {name} in the folder PARAEVAL_DATA")
    return folder / name


def tokenizer_folder(name):
    """A pinned model's settings and tokenizer, without its weights."""
    from huggingface_hub import hf_hub_download

    files = ("config.json", "tokenizer.json", "tokenizer_config.json")
    paths = [hf_hub_download(name, file, revision=PINS[name]) for file in files]
    return Path(paths[0]).parent


def lines(path):
    return [line.strip() for line in Path(path).read_text(encoding="utf-8").removesuffix("\n").split("\n")]


def real(name, size):
    """The first predictions of a real corpus, and each one's references."""
    if name == "amrnews":  # Each sentence with a word dropped and two swapped, against itself and its neighbour.
        found = [
            line.partition("::tok-pt")[2].strip() for line in lines(data("amrnews/test.txt")) if "::tok-pt" in line
        ]
        chance, made = random.Random(0), []
        for sentence in found[:size]:
            kept = sentence.split()
            kept.pop(chance.randrange(len(kept)))
            made.append(" ".join(kept[1:2] + kept[:1] + kept[2:]))
        return made, [[found[at], found[at - 1]] for at in range(len(made))]
    made, *references = {
        "quora": ["quora/outputs/tab1-qqppos-h4.txt", "quora/qqp-pos/test_trg.txt"],
        "webnlg": ["webnlg/hypothesis", *(f"webnlg/reference{number}" for number in range(4))],
    }[name]
    rows = zip(*(lines(data(path))[:size] for path in references), strict=True)
    return lines(data(made))[:size], [list(filter(None, row)) for row in rows]


def streams(references):
    """Items' references as sacrebleu takes them."""
    return [[row[at] if at < len(row) else None for row in references] for at in range(max(map(len, references)))]


def result(metric, predictions, sources=None, references=None, options=None, **settings):
    named = {f"{metric}.{name}": value for name, value in (options or {}).items()}
    report = paraeval.score(
        predictions, sources=sources, references=references, metrics=[metric], options=named, **settings
    )
    return report[metric]


def near(expected, tolerance=1e-6):
    return pytest.approx(expected, abs=tolerance)


def example(name):
    return lines(EXAMPLES / f"{name}.txt")
