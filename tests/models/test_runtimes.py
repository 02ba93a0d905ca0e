"""Our graphs and tokenizers give what transformers gives."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers

from paraeval import ModelError
from paraeval.models import onnx_graph
from paraeval.models.checkpoints import DISTILGPT2, MINILM, NLI, PINS, Checkpoint, resolve
from paraeval.models.model_cache import ModelCache
from paraeval.models.onnx_runtime import OnnxRuntime
from paraeval.models.runtime import Task
from paraeval.models.tokenizer import ModelTokenizer
from paraeval.models.torch_runtime import TorchRuntime
from tests.support import S1, S2, SMALL, example, near, result, tokenizer_folder

pytestmark = pytest.mark.models

AWKWARD = [
    " Hello,  wörld! ",
    "ação – 猫が好き 😀",
    "it's 3.5%\tok",
    "a\u200bb ﬁn ①",
    "<s> [SEP] <mask> x",
    "ÀÉ İstanbul ß",
]


@pytest.mark.parametrize(
    ("name", "task"),
    [
        (MINILM, Task("states", 3)),
        (NLI, Task("classes")),
        (DISTILGPT2, Task("surprisal")),
        (DISTILGPT2, Task("surprisal", vocabulary=8192)),
    ],
    ids=["bert", "deberta", "gpt2", "gpt2 with a short vocabulary"],
)
def test_onnx_equals_torch(name, task):
    checkpoint, chance = resolve(name), np.random.default_rng(0)
    batches = [(chance.integers(1000, 20000, shape), np.zeros(shape, np.int64)) for shape in [(3, 7), (1, 2), (1, 150)]]
    ours, theirs = (
        OnnxRuntime.load(checkpoint, task, int8=False, threads=2),
        TorchRuntime(checkpoint, task, device="cpu", half=False, threads=2),
    )
    for one, other in zip(ours.run(batches), theirs.run(batches), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-3)


def _in_int8(ids, threads=1):
    runtime = OnnxRuntime.load(resolve(MINILM), Task("states", 2), int8=True, threads=threads)
    return list(runtime.run([(rows, np.zeros_like(rows)) for rows in (ids, ids[:1])]))


def test_int8_has_the_same_bits_alone_on_any_threads_and_without_vnni(monkeypatch):
    ids = np.random.default_rng(0).integers(1000, 20000, (5, 19))
    together, alone = _in_int8(ids)
    assert np.array_equal(alone[0], together[0])
    assert np.array_equal(_in_int8(ids, threads=16)[0], together)
    monkeypatch.setattr(onnx_graph, "_signed_weights_are_exact", lambda: False)
    assert np.array_equal(_in_int8(ids)[0], together)


@pytest.mark.parametrize("name", PINS)
def test_a_pinned_tokenizer_equals_transformers(name, monkeypatch):
    monkeypatch.setattr(Checkpoint, "folder", lambda self: tokenizer_folder(self.name))
    checkpoint, texts = resolve(name), [*example("src"), *AWKWARD]
    ours, theirs = ModelTokenizer(checkpoint), transformers.AutoTokenizer.from_pretrained(checkpoint.folder())
    assert [row.ids for row in ours(texts)] == theirs(texts)["input_ids"]
    assert ours([(S1, S2)])[0].ids == theirs(S1, S2)["input_ids"]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 0.01), ("fp16", 0.2)])
@pytest.mark.parametrize("metric", ["relevance", "filter"])
def test_cuda_equals_the_cpu(metric, precision, tolerance):
    pairs = example("preds"), example("src")
    on_gpu = result(metric, *pairs, device="cuda", precision=precision, **SMALL)
    assert on_gpu.score == near(result(metric, *pairs, device="cpu", **SMALL).score, tolerance)


def test_each_distinct_text_is_encoded_once(monkeypatch):
    seen, run = [], ModelCache.run
    monkeypatch.setattr(ModelCache, "run", lambda self, *given: (seen.extend(given[-1]), run(self, *given))[1])
    result("relevance", [[S1, S2, S1], S2], [S2, S1], **SMALL)
    assert len(seen) == 2


def test_a_folder_is_signed_by_its_content(tiny, tmp_path):
    folder = tiny("bert")
    moved = shutil.copytree(folder, tmp_path / "moved")
    assert resolve(str(moved)).label == resolve(str(folder)).label
    config = json.loads((moved / "config.json").read_text())
    (moved / "config.json").write_text(json.dumps(config | {"layer_norm_eps": 1e-3}))
    assert resolve(str(moved)).label != resolve(str(folder)).label


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("model.safetensors", "is damaged"),
        ("config.json", "is damaged"),
        ("tokenizer.json", "Cannot load the tokenizer"),
    ],
)
def test_a_damaged_folder_is_one_error(tiny, damage, message):
    path = tiny("bert") / damage
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ModelError, match=message):
        result("relevance", [S1], [S2], model=path.parent, layer=1)


def test_jobs_limits_torch_only_while_a_model_runs(tiny, monkeypatch):
    seen, forward, before = set(), TorchRuntime._forward, torch.get_num_threads()
    monkeypatch.setattr(TorchRuntime, "_forward", lambda *given: seen.add(torch.get_num_threads()) or forward(*given))
    torch.set_num_threads(3)
    result("relevance", [S1], [S2], model=tiny("electra"), layer=1, jobs=1)
    after = torch.get_num_threads()
    torch.set_num_threads(before)
    assert (seen, after) == ({1}, 3)


def test_int8_never_falls_back_to_fp32(tiny):
    with pytest.raises(ModelError, match="cannot run in int8"):
        result("relevance", [S1], [S2], model=tiny("electra"), layer=1, precision="int8")


def test_offline_a_downloaded_model_works_and_a_missing_one_is_one_line(run, write, tmp_path):
    assert str(resolve(MINILM).folder()) in run("models download -m relevance --fast --lang en").out
    assert {model["name"]: model["downloaded"] for model in run("models list --format json").json["models"]}[MINILM]
    command = [
        sys.executable,
        "-m",
        "paraeval",
        "score",
        write("p.txt", [S1]),
        "-s",
        "p.txt",
        "-m",
        "relevance",
        "--fast",
    ]

    def offline(**more):
        return subprocess.run(command, env=os.environ | {"HF_HUB_OFFLINE": "1", **more}, capture_output=True, text=True)

    assert "100.00" in offline().stdout
    missing = offline(HF_HUB_CACHE=str(tmp_path))
    assert (missing.returncode, missing.stderr.count("\n")) == (2, 1)
    assert "paraeval models download" in missing.stderr
