"""Which files on disk count as a whole model, and which models each runtime refuses."""

import json
import shutil

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy
import torch
import transformers

from paraeval import ModelError
from paraeval.models import checkpoints
from paraeval.models.checkpoints import DISTILGPT2, MINILM, NLI, on_disk, resolve
from paraeval.models.onnx_runtime import ARCHITECTURES
from paraeval.models.runtime import Task
from paraeval.models.torch_runtime import TorchRuntime
from tests.support import S1, S2, result

NAME = "someone/model"
COMMIT = "a" * 40
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
WHOLE = ["config.json", "tokenizer.json", "model.safetensors"]
SHARDED = ["config.json", "vocab.txt", "model.safetensors.index.json", *SHARDS]


@pytest.fixture
def snapshot(tmp_path, monkeypatch):
    """The folder of NAME in an empty hub cache, offline."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    repository = tmp_path / "models--someone--model"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs/main").write_text(COMMIT)
    (repository / "snapshots" / COMMIT).mkdir(parents=True)
    yield repository / "snapshots" / COMMIT
    checkpoints._snapshot.cache_clear()


def fill(folder, names):
    for name in names:
        (folder / name).write_text(json.dumps({"weight_map": dict(enumerate(SHARDS))}))


@pytest.mark.parametrize("files", [WHOLE, SHARDED], ids=["one file", "shards"])
def test_a_hub_model_that_lacks_any_file_is_not_on_disk(snapshot, files):
    fill(snapshot, files)
    assert on_disk(NAME, "main") == snapshot
    for name in files:
        (snapshot / name).unlink()
        assert on_disk(NAME, "main") is None
        with pytest.raises(ModelError, match="paraeval models download"):
            resolve(NAME)
        fill(snapshot, [name])


def test_a_model_that_reads_bytes_needs_no_vocabulary(snapshot):
    fill(snapshot, ["config.json", "pytorch_model.bin"])
    (snapshot / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "ByT5Tokenizer"}))
    assert on_disk(NAME, "main") == snapshot


def test_a_download_that_was_cut_short_is_finished_with_the_weights_last(snapshot, monkeypatch):
    fetched = []

    def download(name, *, allow_patterns, local_files_only=False, **_):
        if not local_files_only:
            fetched.append(list(huggingface_hub.utils.filter_repo_objects(SHARDED, allow_patterns=allow_patterns)))
            fill(snapshot, fetched[-1])

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    fill(snapshot, ["config.json", SHARDS[0]])
    assert resolve(NAME).folder() == snapshot
    assert fetched == [SHARDED[:3], SHARDED]


def test_sbert_refuses_when_it_cannot_know_a_hub_models_pooling(tiny, request):
    folder = tiny("bert")
    shutil.copytree(folder, request.getfixturevalue("snapshot"), dirs_exist_ok=True)
    with pytest.raises(ModelError, match=r"no modules\.json on this machine"):
        result("sbert", [S1], [S2], options={"model": NAME})


@pytest.mark.parametrize(
    ("name", "kind", "change"),
    [
        (MINILM, "states", {"position_embedding_type": "relative_key"}),
        (MINILM, "states", {"hidden_act": "relu"}),
        (MINILM, "states", {"is_decoder": True}),
        (MINILM, "states", {"pruned_heads": {"0": [1]}}),
        (MINILM, "states", {"quantization_config": {"bits": 8}}),
        (NLI, "classes", {"attention_head_size": 32}),
        (NLI, "classes", {"conv_kernel_size": 3}),
        (NLI, "classes", {"pos_att_type": ["c2p"]}),
        (DISTILGPT2, "surprisal", {"is_causal": False}),
        (DISTILGPT2, "surprisal", {"scale_attn_by_inverse_layer_idx": True}),
    ],
    ids=str,
)
def test_no_graph_takes_a_configuration_that_it_does_not_implement(name, kind, change):
    config = resolve(name).json("config.json")
    assert any(architecture.takes(config, Task(kind)) for architecture in ARCHITECTURES)
    assert not any(architecture.takes(config | change, Task(kind)) for architecture in ARCHITECTURES)


@pytest.mark.skipif(transformers.__version__.startswith("4."), reason="transformers 4 implements relative positions")
def test_a_bert_with_relative_positions_is_never_run_without_them(tiny):
    folder = tiny("bert", position_embedding_type="relative_key")
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    for layer in range(2):
        tensors[f"encoder.layer.{layer}.attention.self.distance_embedding.weight"] = np.ones((1023, 16), np.float32)
    safetensors.numpy.save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(ModelError, match=r"without its tensor encoder\.layer\.0\.attention\.self\.distance_embedding"):
        result("relevance", [S1], [S2], model=folder, layer=2)


@pytest.mark.parametrize("fault", [torch.OutOfMemoryError("CUDA"), RuntimeError("CUDA error: out of memory")])
def test_a_full_gpu_is_one_error_while_a_model_loads(tiny, monkeypatch, fault):
    def move(model, device, *_):
        assert device == "cuda"
        raise fault

    checkpoint = resolve(str(tiny("bert")))
    monkeypatch.setattr(transformers.BertModel, "to", move)
    with pytest.raises(ModelError, match="The GPU ran out of memory"):
        TorchRuntime(checkpoint, Task("states", 1), device="cuda", half=False, threads=2)
