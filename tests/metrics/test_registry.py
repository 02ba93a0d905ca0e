"""What holds for every metric."""

import pickle

import numpy as np
import pytest

import paraeval
from paraeval import InputError
from paraeval.core.corpus import Corpus
from paraeval.core.items import Item, Parses, Tree
from paraeval.core.settings import Settings
from paraeval.engine import compute
from paraeval.engine.evaluation import Evaluator
from paraeval.metrics import registry
from paraeval.results.report import scored_of
from tests.support import ROOT, S1, SMALL, example, near

EVERY = pytest.mark.parametrize("name", registry.names())


def tree(text):
    return Tree("ROOT", tuple(Tree(word[0], (Tree(word, is_word=True),)) for word in text.split()[:4]))


def corpus(order):
    rows = list(zip(example("preds"), example("refs"), example("src"), ["", "?", "猫", S1], strict=False))
    items = [
        Item(
            (made, odd, source),
            source,
            (reference,),
            Parses(tuple(map(tree, (made, odd, source))), (tree(reference),), (tree(source),)),
        )
        for made, reference, source, odd in rows
    ]
    return Corpus("system", [items[at] for at in order])


def evaluator(name):
    small = {f"{name}.model": SMALL["model"]} if name in ("eacs", "gms", "parascore", "bert-ibleu") else {}
    return Evaluator([name], Settings(**SMALL, options=small))


@pytest.mark.parametrize("name", [name for name in registry.names() if not registry.metric_class(name).uses_endpoint])
def test_order_and_sharding_move_nothing(name, monkeypatch):
    scoring = evaluator(name)
    (whole,) = scoring.evaluate([corpus([0, 1, 2, 3])])
    monkeypatch.setattr(compute, "LEXICAL_CHARACTERS", 1)
    monkeypatch.setattr(compute, "MODEL_CHARACTERS", 1)
    (turned,) = scoring.evaluate([corpus([1, 2, 3, 0])])
    assert np.isfinite(whole[name].score)
    assert len(scored_of(whole[name]).metric.columns) == scored_of(whole[name]).rows.shape[1]
    assert turned[name].signature == whole[name].signature
    assert turned[name].score == near(whole[name].score, 1e-3)
    assert turned[name].segments == near(whole[name].segments[3:] + whole[name].segments[:3], 1e-3)


@EVERY
def test_it_is_named_documented_and_can_be_sent_to_a_worker(name):
    (metric,) = evaluator(name).metrics([])
    assert metric.name == name
    assert metric.signature() == pickle.loads(pickle.dumps(metric)).signature()
    assert f"`{name}`" in (ROOT / "docs/metrics.md").read_text(encoding="utf-8")


LEXICAL_OPTIONS = [
    (kind, option)
    for kind in map(registry.metric_class, registry.names())
    for option in kind.options
    if not (kind.uses_model or kind.uses_endpoint) and option != "wordnet"
]


@pytest.mark.parametrize(("kind", "key"), LEXICAL_OPTIONS)
def test_every_option_reaches_the_signature(kind, key):
    base = {name: value for name, value in {"smooth": "floor", "unit": "word"}.items() if name in kind.options}
    option = kind.options[key]
    values = option.choices[:2] or {bool: (True, False), int: (1, 3), float: (0.2, 0.5)}[option.kind]
    one, other = (kind(Settings(), base | {key: value}).signature() for value in values)
    assert one != other


@pytest.mark.parametrize(
    ("metrics", "options", "message"),
    [
        ("blue", {}, "Did you mean 'bleu'"),
        ("bleu", {"bleu.smoth": "none"}, "Did you mean 'smooth'"),
        ("bleu", {"bleu.smooth": "x"}, "Choose from: exp"),
        ("bleu", {"ter.lowercase": "no"}, "not being scored"),
        ("bleu", {"lowercase": "no"}, "METRIC.OPTION"),
        ("bleu", {"bleu.lowercase": "maybe"}, "true or false"),
        ("ibleu", {"ibleu.alpha": "nan"}, "from 0 to 1"),
        ("self-bleu", {}, "needs sources"),
        ([], {}, "empty"),
    ],
)
def test_a_mistake_is_named(metrics, options, message):
    with pytest.raises(InputError, match=message):
        paraeval.score([S1], references=[S1], metrics=metrics, options=options)


def test_an_option_can_be_set_for_a_family():
    report = paraeval.score(
        ["a b"], references=["a b c d"], metrics="rouge-1,rouge-l", options={"rouge.measure": "recall"}
    )
    assert report.to_dict() == {"rouge-1": 50, "rouge-l": 50}


def test_an_item_with_too_many_pairs_is_refused_unless_one_prediction_is_picked():
    many = [[f"text {number}" for number in range(5000)]]
    with pytest.raises(InputError, match=r"5000 predictions against 5000 references .* 500,000 pairs"):
        paraeval.score(many, references=many, metrics="rouge-1")
    assert paraeval.score(many, references=many, metrics="rouge-1", pick="first")["rouge-1"].score == 100
