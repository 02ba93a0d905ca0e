"""Training, decoding and run folders, on a tiny T5."""

import json
import math
import shutil

import filelock
import pytest

from harness.amr.corpus import GraphReader
from harness.amr.linear import linearise, unaligned
from harness.training import model, vocabulary
from harness.training.trainer import CpuDropout, _Progress
from paraeval.models.checkpoints import MINILM, resolve
from tests.harness.support import GRAPHS, SENTENCES, corpus, manifest
from tests.support import ROOT, near

pytestmark = pytest.mark.slow

PLAIN = "--no-repeat-ngram 0 --repetition-penalty 1"


@pytest.fixture
def train(run, t5):
    return lambda flags, dev=GRAPHS: run(f"amr train --learning-rate 0.01 {flags}", GRAPHS, "--dev", dev, "--model", t5)


def test_a_generator_learns_to_write_its_corpus_even_letters_that_the_tokenizer_lacked(run, train, tmp_path):
    trained = train("-o m --learning-rate 0.005 --updates 250 --epochs 2 --lang en --prefix go:")
    assert (trained.status, trained.out) == (0, "")
    assert run(f"amr generate --model m {PLAIN}", GRAPHS).out.splitlines() == SENTENCES
    assert manifest(tmp_path / "m")["results"]["added_characters"] == ["Ã", "ã"]
    assert not (tmp_path / "m/checkpoints").exists()
    assert run("amr generate --model m", GRAPHS).out.splitlines()[0] != SENTENCES[0]  # No letter may come twice.
    assert "trained as a generator" in run("amr parse --model m", GRAPHS).error


def test_a_parser_learns_its_corpus(run, train, write):
    train("-o m --parser --learning-rate 0.005 --updates 400 --epochs 2")
    assert "4 sentences: 0 repaired, 0 dropped.\nSmatch 100.00" in run("amr parse --model m", GRAPHS).err
    word = "1\tO\to\tDET\t_\t_\t2\tdet\t_\t_"
    treebank = ["# sent_id = CP1", "# text = Outra.", word, "", "# sent_id = CF1", "# text = O gato dormiu.", word]
    run("amr parse --model m --ids CF -o out.txt", write("bank.conllu", treebank))
    (graph,) = GraphReader()("out.txt")
    assert (graph.sentence, graph.node) == ("O gato dormiu.", unaligned(GraphReader()(str(GRAPHS))[1].node))


def test_it_stops_early_and_keeps_the_model_with_the_lowest_dev_perplexity(train, write, tmp_path):
    import torch

    dev = write("dev.txt", corpus("zw kyx jh", "b f", "xxx www kkk yyy zzz"))
    train("-o m --epochs 40 --patience 2 --batch-size 2", dev)
    results = manifest(tmp_path / "m")["results"]
    assert results["updates"] == results["best_update"] + 2 < 40
    network, tokenizer = model.load(resolve(str(tmp_path / "m")))
    total = tokens = 0
    for graph in GraphReader()(str(dev)):
        batch = tokenizer(f"gerar texto desde amr: {linearise(graph.node)}", text_target=graph.sentence)
        loss = network(**{key: torch.tensor([batch[key]]) for key in ("input_ids", "labels")}).loss.item()
        total, tokens = total + loss * len(batch["labels"]), tokens + len(batch["labels"])
    assert math.exp(total / tokens) == pytest.approx(min(results["dev_perplexity"].values()), rel=1e-4)


def test_a_killed_run_resumes_to_the_same_model(run, train, monkeypatch, tmp_path):
    flags = "--updates 7 --epochs 4 --batch-size 1 --accumulation 2"
    train(f"-o whole {flags}")

    def interrupt(self, args, state, control, **_):
        if state.global_step == 5:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(_Progress, "on_step_begin", interrupt)
        assert train(f"-o m {flags}").status == 130
    (tmp_path / "m/checkpoints/checkpoint-6").mkdir()  # As a kill in mid-write leaves it.
    assert "has not finished" in run("amr generate --model m", GRAPHS).error
    resumed = train(f"-o m {flags}").err
    assert "Resuming from update 4" in resumed
    assert "Update 4 " not in resumed
    one, other = (manifest(tmp_path / name)["results"]["dev_perplexity"] for name in ("whole", "m"))
    assert list(one) == ["2", "4", "6", "7"]
    assert other == near(one, 1e-4)
    assert "Update" not in train(f"-o m {flags}").err


def test_a_folder_never_passes_for_another_run(train, write, tmp_path):
    train("-o m --epochs 1")
    assert "differs in its settings" in train("-o m --epochs 2").error
    assert "differs in its seed" in train("-o m --epochs 1 --seed 1").error
    assert "differs in its data" in train("-o m --epochs 1", write("dev.txt", corpus("b c"))).error
    write("own/notes.txt", "mine")
    assert "holds other files" in train("-o own").error
    (tmp_path / "m/model.safetensors").write_bytes(b"cut")
    with filelock.FileLock(tmp_path / "m/.lock"):
        assert "Another process" in train("-o m --epochs 1").error
    assert "Update 1 of 1" in train("-o m --epochs 1").err


def test_a_manifest_of_format_1_opens_and_a_later_one_is_refused(run, t5, tmp_path, decoded):
    folder = shutil.copytree(t5, tmp_path / "m")
    settings = {"lowercase": True, "max_source": 120}
    stored = {"task": "generator", "version": 1, "lang": "pt", "prefix": "diga:", "settings": settings}
    first = {"format": 1, "run": stored, "finished": True, "results": {}, "files": {}}
    (folder / "manifest.json").write_text(json.dumps(first))
    run("amr generate --model m --max-length 3", GRAPHS)
    assert decoded[0][1][1] == "diga: (d / dormir :arg0 (g / gato))"
    (folder / "manifest.json").write_text(json.dumps(first | {"format": 2}))
    assert "Upgrade" in run("amr generate --model m", GRAPHS).error
    (folder / "manifest.json").write_text("{")
    assert "damaged" in run("amr generate --model m", GRAPHS).error


def test_a_generator_remembers_the_form_of_its_graphs(run, train, decoded):
    train("-o bare --epochs 1 --no-variables --prefix go:")
    run("amr generate --model bare --max-length 3", GRAPHS)
    assert decoded[0][1] == run("amr linearize --no-variables --prefix go:", GRAPHS).out.splitlines()
    assert decoded[0][1][1] == "go: (dormir-01 :arg0 (gato))"
    assert "differs in its data and no_variables" in train("-o bare --epochs 1 --prefix go:").error
    train("-o usual --epochs 1")
    assert "trained on graphs with variables" in run("amr generate --model usual --no-variables", GRAPHS).error
    assert "Leave --no-variables out" in train("-o parser --parser --no-variables").error


def test_a_switch_whose_name_starts_with_no_is_turned_on(train, tmp_path):
    train("-o m --epochs 1 --no-dropout")
    assert manifest(tmp_path / "m")["run"]["settings"]["no_dropout"] is True


def test_test_sentences_are_not_trained_on(train, write, tmp_path):
    write("test.txt", corpus("o gato dormiu"))
    assert "Left 1 sentence of the training set out" in train("-o m --epochs 1 --test test.txt").err
    assert manifest(tmp_path / "m")["results"]["examples"] == 3


@pytest.mark.models
def test_bad_settings_and_models_are_one_error(run, train):
    assert "--batch-size cannot be 0" in train("-o m --batch-size 0").error
    assert "--learning-rate cannot be nan" in train("-o m --learning-rate nan").error
    assert "encoder-decoder" in run("amr generate --model", MINILM, GRAPHS).error


@pytest.mark.models
def test_the_real_t5_vocabulary_writes_portuguese_once_extended(tmp_path):
    import transformers

    network, tokenizer = model.load(resolve("google-t5/t5-small"))
    text, plain = "Não há opções aí , É o último ímã .", "The boy <extra_id_0> must go."
    assert vocabulary.unknown_characters(tokenizer, [text]) == ["ã", "í", "õ", "ú"]
    vocabulary.extended(network, tokenizer, [text])[0].save_pretrained(tmp_path)
    network.config.save_pretrained(tmp_path)
    wider = transformers.AutoTokenizer.from_pretrained(tmp_path)
    for each in (text, text.upper()):
        assert wider.decode(wider(each)["input_ids"], skip_special_tokens=True) == each
    assert wider(plain)["input_ids"] == tokenizer(plain)["input_ids"]


@pytest.mark.parametrize("own_head", [False, True])
def test_a_cut_vocabulary_splits_and_scores_its_texts_as_before(t5, tmp_path, own_head):
    import torch

    network, tokenizer = model.load(resolve(str(t5)))
    if own_head:
        network.config.tie_word_embeddings = False
        network.lm_head.weight = torch.nn.Parameter(network.lm_head.weight.detach().flip(0))
    text = "(ir / ele"

    def logits_of_own_pieces(network, tokenizer):
        ids = torch.tensor([tokenizer(text)["input_ids"]])
        return network.eval()(input_ids=ids, labels=ids).logits[0][:, ids[0]].detach()

    before = logits_of_own_pieces(network, tokenizer)
    vocabulary.trimmed(network, tokenizer, [text], 1).save_pretrained(tmp_path)
    network.save_pretrained(tmp_path)
    smaller, cut = model.load(resolve(str(tmp_path)))
    assert tokenizer.get_vocab().keys() - cut.get_vocab().keys() == {"▁:ARG", "<extra_id_0>", "<extra_id_1>"}
    assert smaller.lm_head.weight.shape[0] == len(cut)
    assert torch.allclose(logits_of_own_pieces(smaller, cut), before, atol=1e-5)
    assert cut.decode(cut("ir :ARG0")["input_ids"], skip_special_tokens=True) == "ir :ARG0"


def test_optional_settings_that_are_off_leave_a_stored_models_identity_alone(train, tmp_path):
    train("-o m --epochs 1")
    released = manifest(ROOT / "tests/release/fixtures/stored/generator")["run"]
    fresh = manifest(tmp_path / "m")["run"]
    assert (fresh.keys(), fresh["settings"].keys()) == (released.keys(), released["settings"].keys())


def test_cuda_trains_and_decodes(run, train):
    import torch

    if not torch.cuda.is_available():
        pytest.skip("needs CUDA")
    train("-o m --updates 150 --epochs 2 --device cuda")
    assert run(f"amr generate --model m --device cuda {PLAIN}", GRAPHS).out.splitlines() == SENTENCES


@pytest.mark.parametrize("supported", [True, False])
def test_bf16_on_a_cpu_without_it_gets_a_warning(train, monkeypatch, supported):
    monkeypatch.setattr("torch.ops.mkldnn._is_mkldnn_bf16_supported", lambda: supported)
    trained = train("-o m --updates 1 --epochs 1 --precision bf16 --device cpu")
    assert trained.status == 0
    assert ("This CPU has no bf16" in trained.err) != supported


def test_bf16_on_a_torch_without_onednn_gets_the_warning(train, monkeypatch):
    monkeypatch.setattr("torch.ops.mkldnn", object())
    assert "This CPU has no bf16" in train("-o m --updates 1 --epochs 1 --precision bf16 --device cpu").err


@pytest.mark.parametrize("kind", ["OutOfMemoryError", "RuntimeError"])
def test_a_gpu_with_no_room_for_the_model_is_one_error(run, t5, monkeypatch, kind):
    import torch

    def full(*_, **__):
        raise getattr(torch, kind, RuntimeError)("CUDA error: out of memory")

    monkeypatch.setattr("transformers.T5ForConditionalGeneration.to", full)
    assert "The GPU ran out of memory" in run("amr generate --model", t5, GRAPHS).error


def test_a_model_with_its_own_output_layer_keeps_it_when_its_vocabulary_grows(run, t5, tmp_path):
    import torch
    from safetensors.torch import load_file, save_file

    folder = shutil.copytree(t5, tmp_path / "flan")
    config = json.loads((folder / "config.json").read_text())
    config.pop("scale_decoder_outputs", None)
    (folder / "config.json").write_text(json.dumps(config | {"tie_word_embeddings": False}))
    weights = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    weights["lm_head.weight"] = torch.randn(weights["shared.weight"].shape, generator=torch.Generator().manual_seed(0))
    save_file(weights, folder / "model.safetensors", {"format": "pt"})

    assert (
        run("amr train -o m --updates 1 --epochs 1 --learning-rate 1e-9 --model flan --dev", GRAPHS, GRAPHS).status == 0
    )
    ids = torch.tensor([[5, 6, 7]])
    before, after = (
        model.load(resolve(name))[0](input_ids=ids, decoder_input_ids=ids).logits.detach() for name in ("flan", "m")
    )
    assert after.shape[-1] == before.shape[-1] + 2
    assert torch.allclose(after[..., :-2], before, atol=1e-3)


def test_training_leaves_the_callers_random_state_alone(train):
    import random

    import torch

    before = random.getstate(), torch.get_rng_state().tolist()
    assert train("-o m --updates 1 --epochs 1").status == 0
    assert (random.getstate(), torch.get_rng_state().tolist()) == before


@pytest.mark.parametrize("rate", [0, 0.1, 0.5])
def test_dropout_on_a_cpu_drops_its_share_afresh_and_scales_the_rest(rate):
    import torch

    dropout = CpuDropout(rate)
    values = torch.ones(333, 301, requires_grad=True)
    with model.seeded(1):
        first = dropout(values)
        second = dropout(values)
    first.sum().backward()
    assert (first == 0).float().mean().item() == pytest.approx(rate, abs=0.005)
    assert (first + second == 0).float().mean().item() == pytest.approx(rate**2, abs=0.005)
    assert first[first != 0].unique().tolist() == pytest.approx([1 / (1 - rate)])
    assert torch.equal(values.grad, first)
    assert torch.equal(dropout.eval()(values), values)
