"""Where the models run: on a GPU that works, and whole inside a distributed trainer."""

import types

import numpy as np
import pytest
import torch
import transformers
from torch.testing._internal.distributed.fake_pg import FakeStore
from transformers.integrations import is_deepspeed_zero3_enabled, is_fsdp_enabled

from paraeval.models import model_cache
from paraeval.models.checkpoints import resolve
from paraeval.models.runtime import Task
from paraeval.models.torch_runtime import TorchRuntime


@pytest.mark.parametrize(
    ("fault", "usable"),
    [("CUDA error: no kernel image is available for execution on the device", False), ("CUDA out of memory", True)],
)
def test_a_gpu_that_torch_has_no_kernels_for_is_not_chosen(monkeypatch, fault, usable):
    def fail(*_, **__):
        raise RuntimeError(fault)

    monkeypatch.setattr(model_cache, "ctypes", types.SimpleNamespace(CDLL=lambda name: None))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    assert model_cache.has_cuda.__wrapped__() is usable


def test_a_model_loads_whole_on_any_rank_of_a_sharding_trainer(tiny, monkeypatch):
    """Only some releases of transformers leave the weights empty, so the test also asks what the loader saw."""
    checkpoint = resolve(str(tiny("bert")))
    ids = np.array([[101, 2000, 3000, 102]])
    load = transformers.AutoModel.from_pretrained
    sharded_while_loading = []

    def states():
        runtime = TorchRuntime(checkpoint, Task("states", 2), device="cpu", half=False, threads=2)
        return next(runtime.run([(ids, 0 * ids)]))

    def watched_load(*arguments, **keywords):
        sharded_while_loading.append(is_fsdp_enabled() or is_deepspeed_zero3_enabled())
        return load(*arguments, **keywords)

    alone = states()
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", watched_load)
    monkeypatch.setenv("ACCELERATE_USE_FSDP", "true")
    monkeypatch.setenv("FSDP_CPU_RAM_EFFICIENT_LOADING", "true")
    monkeypatch.setenv("LOCAL_RANK", "1")
    zero3 = types.SimpleNamespace(is_zero3=lambda: True)
    monkeypatch.setattr("transformers.integrations.deepspeed._hf_deepspeed_config_weak_ref", lambda: zero3)
    torch.distributed.init_process_group("fake", rank=1, world_size=2, store=FakeStore())
    try:
        assert np.array_equal(states(), alone)
        assert sharded_while_loading == [False]
        assert is_fsdp_enabled()
        assert is_deepspeed_zero3_enabled()
    finally:
        torch.distributed.destroy_process_group()
