"""An adapter gives the same logits while it trains, merged in ONNX Runtime, and merged in torch."""

import dataclasses
import platform

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from experiments.filter.deberta import AdaptedDeberta, AdapterShape
from experiments.filter.int8 import Int8Linear
from paraeval import ModelError
from paraeval.filter.reader import OUTPUTS
from paraeval.models.checkpoints import NLI_XSMALL, resolve
from paraeval.models.model_cache import ModelCache
from paraeval.models.runtime import Adapter, Task
from paraeval.models.torch_runtime import TorchRuntime

PAIRS = [("The boat left at dawn.", "It sailed early."), ("Dogs must stay on a lead on deck.", "No dogs.")]


@pytest.mark.models
def test_the_merged_model_is_the_one_that_was_trained(tmp_path):
    torch.manual_seed(0)
    models, plain, task = ModelCache("cpu"), resolve(NLI_XSMALL), Task("tags")
    encoded = models.tokenizer(plain)([*PAIRS, ("The boat left at dawn. " * 25, "It sailed early.")])
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row.ids) for row in encoded], batch_first=True)
    trained = AdaptedDeberta(plain, AdapterShape(rank=4, frozen=9), int8=False)
    with torch.no_grad():
        before = torch.cat(trained(ids, ids != 0), dim=1).numpy()
        for tensor in trained.trained.values():
            tensor.copy_((tensor + 0.03 * torch.randn_like(tensor)).half())
        after = torch.cat(trained(ids, ids != 0), dim=1).numpy()
    assert np.abs(after - before).max() > 0.5
    expected = np.concatenate([row[: OUTPUTS + len(text.ids)] for row, text in zip(after, encoded, strict=True)])

    save_file(trained.adapter(), tmp_path / "adapter.safetensors", metadata={"format": "1"})
    adapted = dataclasses.replace(plain, adapter=tmp_path / "adapter.safetensors")
    assert adapted.label.startswith(f"{plain.label}+adapter-")
    assert np.concatenate(models.run(adapted, task, encoded)) == pytest.approx(expected, abs=2e-3)
    batches = [(np.array([row.ids]), np.zeros((1, len(row.ids)), np.int64)) for row in encoded]
    in_torch = TorchRuntime(adapted, task, device="cpu", half=False, threads=2).run(batches)
    assert np.hstack(list(in_torch))[0] == pytest.approx(expected, abs=2e-3)


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="oneDNN's int8 product is for x86")
def test_the_int8_product_and_its_gradient_are_near_the_exact_ones():
    torch.manual_seed(0)
    weight, bias, gradient = torch.randn(48, 64), torch.randn(48), torch.randn(5, 48)
    rows = torch.randn(5, 64, requires_grad=True)
    product = Int8Linear(weight, bias)(rows)
    product.backward(gradient)
    for rough, exact in ((product, rows @ weight.T + bias), (rows.grad, gradient @ weight)):
        assert (rough - exact).norm() < 0.03 * exact.norm()


def test_a_damaged_adapter_gets_one_line(write):
    with pytest.raises(ModelError, match=r"is damaged.*Reinstall"):
        Adapter(write("adapter.safetensors", b"not tensors"))
