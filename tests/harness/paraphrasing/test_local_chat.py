"""A chat model on this machine: a tiny random one, against transformers' own generation."""

import shutil

import pytest

from harness.paraphrasing.generators import LocalChat
from paraeval.models.chat import Chat, Request
from paraeval.models.checkpoints import DISTILGPT2, resolve

pytestmark = pytest.mark.models

TEMPLATE = "{% for message in messages %}User: {{ message.content }}\n{% endfor %}Assistant:"


@pytest.fixture(scope="module")
def tiny_chat(tmp_path_factory):
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("chat")
    tokenizer = transformers.AutoTokenizer.from_pretrained(resolve(DISTILGPT2).folder())
    tokenizer.chat_template = TEMPLATE
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer), max_position_embeddings=128, initializer_range=0.5, **shape
    )
    torch.manual_seed(0)
    network = transformers.LlamaForCausalLM(config)
    network.generation_config.repetition_penalty = 0.01
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder, network, tokenizer


def chat(folder, **settings):
    return Chat(LocalChat(resolve(str(folder)), "cpu", batch_size=4), **settings)


def test_a_padded_batch_gives_each_prompt_what_transformers_gives_it_alone(tiny_chat):
    folder, network, tokenizer = tiny_chat
    requests = [Request("Hi", 3), Request("A much longer prompt than the other", 5)]
    asked = chat(folder)
    for request, reply in zip(requests, asked.ask(requests), strict=True):
        ids = tokenizer(f"User: {request.prompt}\nAssistant:", return_tensors="pt")["input_ids"]
        alone = network.generate(ids, max_new_tokens=request.max_tokens, repetition_penalty=1.0)[0, ids.shape[1] :]
        assert (reply.text, reply.truncated) == (tokenizer.decode(alone), True)
    assert asked.usage.completion_tokens == 3 + 5


def test_samples_differ_and_follow_the_seed(tiny_chat):
    def samples(seed):
        requests = [Request("Hi", 4, temperature=1.5, seed=seed, draw=draw) for draw in range(2)]
        return chat(tiny_chat[0], cache=False).ask(requests)

    first = samples(1)
    assert first[0] != first[1]
    assert first == samples(1) != samples(2)


def test_a_text_too_long_for_the_model_fails_alone(tiny_chat):
    short, long = chat(tiny_chat[0]).ask([Request("Hi", 2), Request("word " * 200, 2)])
    assert short.text
    assert "would not fit the model's 128 tokens" in long.failure


def test_the_command_knows_a_chat_model_by_its_files(run, write, tiny_chat, tmp_path):
    write("src.txt", ["Hi there."])
    assert "it stopped unfinished at 3 tokens" in run("paraphrase src.txt --max-length 3 --model", tiny_chat[0]).err
    shutil.copytree(tiny_chat[0], "base", ignore=shutil.ignore_patterns("*.jinja"))
    assert "has no chat template" in run("paraphrase src.txt --model base").error


def test_a_control_token_in_a_source_stays_text(tiny_chat):
    folder, _, tokenizer = tiny_chat
    ids = LocalChat(resolve(str(folder)), "cpu", batch_size=1)._encode(f"Stop at {tokenizer.eos_token} here")
    assert tokenizer.eos_token_id not in ids
    assert tokenizer.decode(ids) == f"User: Stop at {tokenizer.eos_token} here\nAssistant:"
