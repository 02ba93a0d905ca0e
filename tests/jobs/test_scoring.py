import inspect
import random
import subprocess
import sys

import numpy as np
import pandas
import pytest
import torch

import paraeval
from paraeval import InputError
from paraeval.models.model_cache import ModelCache
from tests.support import S1, S2, SMALL, example, near, result


def test_every_public_name_has_a_docstring_with_an_example():
    names = set(paraeval.__all__) - {"__version__"}
    assert names >= {"score", "compare", "select", "correlate", "train_filter", "Reward", "Batch", "Option"}
    assert [name for name in names if ">>>" not in getattr(paraeval, name).__doc__] == []


@pytest.mark.parametrize("name", ["score", "compare", "select", "correlate", "train_filter"])
def test_a_public_function_takes_keywords_and_documents_each(name):
    function = getattr(paraeval, name)
    _, *parameters = inspect.signature(function).parameters.values()
    assert {parameter.kind.name for parameter in parameters} <= {"KEYWORD_ONLY", "VAR_KEYWORD"}
    for heading in ("Args", "Returns", "Raises", *(parameter.name for parameter in parameters)):
        assert f"{heading}:" in function.__doc__


def test_defaults_follow_what_is_given():
    lexical = ["bleu", "chrf++", "ter", "meteor", "rouge-l"]
    assert list(paraeval.score([S1], references=[S1])) == lexical
    assert list(paraeval.score([S1], sources=[S2], **SMALL)) == ["relevance", "self-bleu", "filter", "pass-rate"]
    assert list(paraeval.score([[S1, S2]], sources=[S2], references=[S1], **SMALL)) == [
        "relevance",
        "self-bleu",
        "group-bleu",
        "filter",
        "pass-rate",
        *lexical,
    ]


def test_a_report_as_a_frame_and_a_flat_dict():
    report = paraeval.score([[S1, S2], S2], sources=[S1, S2], metrics=["copy-rate", "group-bleu"])
    assert report.to_dict() == near({"copy-rate": 200 / 3, "group-bleu": 0})
    frame = report.to_frame()
    assert frame[["item", "prediction", "copy-rate"]].values.tolist() == [[0, S1, 100], [0, S2, 0], [1, S2, 100]]
    assert frame["group-bleu"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize("kind", [tuple, iter, np.array, lambda texts: pandas.Series(texts, index=[7, 3])])
def test_any_sequence_will_do(kind):
    assert result("bleu", kind([S1, S2]), references=kind([S1, S2])).score == 100


@pytest.mark.parametrize(
    ("predictions", "given", "message"),
    [
        (
            [S1, S2, S1],
            {"references": [[S1, S2, S1]]},
            "3 items in predictions but 1 in references. These look like sacrebleu's streams",
        ),
        ([S1, S2], {"references": [S1]}, "2 items in predictions but 1"),
        (S1, {"references": [S1]}, "does not exist"),
        ([S1, None], {"references": [S1, S2]}, r"predictions\[1\] holds None"),
        ([S1, S2], {"references": [S1, []]}, r"references\[1\]: this item has no reference"),
        ([], {"references": []}, "no predictions"),
        ([S1], {}, "nothing to compare"),
        ([S1], {"references": [S1], "lang": "Elvish"}, "Unknown language"),
        ([S1], {"sources": [S1], "precision": "fp16", "device": "cpu"}, "fp16 needs CUDA"),
    ],
)
def test_bad_arguments_raise_input_error(predictions, given, message):
    with pytest.raises(InputError, match=message):
        paraeval.score(predictions, **given)


def test_a_scorer_keeps_its_model(monkeypatch):
    scorer = paraeval.Scorer(["relevance"], **SMALL)
    first = scorer.score([S1], sources=[S2])
    monkeypatch.setattr(ModelCache, "_load", None)
    assert scorer(example("preds"), sources=example("src"))["relevance"].score > first["relevance"].score


def test_the_callers_state_is_left_alone(tiny, capsys):
    folder = tiny("electra")
    capsys.readouterr()

    def state():
        return (
            random.getstate(),
            np.random.get_state()[1].tolist(),  # noqa: NPY002
            torch.get_rng_state().tolist(),
            torch.is_grad_enabled(),
            torch.get_num_threads(),
        )

    before = state()
    paraeval.score([S1, S2], sources=[S2, S1], model=folder, layer=1, ci=True, jobs=1)
    assert state() == before
    assert capsys.readouterr().out == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import paraeval", "numpy torch"),
        ("from paraeval.cli.main import paraeval; paraeval(['--help'], standalone_mode=False)", "numpy torch"),
        ("import paraeval; paraeval.score(['a b'], references=['a c'])", "torch transformers numba onnxruntime"),
        pytest.param(
            "import paraeval; paraeval.score(['a b'], sources=['a c'], fast=True)",
            "torch transformers",
            marks=pytest.mark.models,
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, absent):
    if "sources" in code and torch.cuda.is_available():
        pytest.skip("with a GPU, models run in torch")
    check = f"{code}; import sys; print('loaded:', sorted(set({absent.split()}) & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, check=True).stdout.endswith(
        "loaded: []\n"
    )
