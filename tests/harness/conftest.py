import functools
import json

import pytest

from tests.harness.support import SENTENCES


@pytest.fixture(scope="session")
def marian(tmp_path_factory):
    """Saves a tiny random Marian model with these target languages. Several get their tokens."""
    import sentencepiece
    import torch
    import transformers

    @functools.cache
    def save(*targets):
        folder = tmp_path_factory.mktemp("marian")
        with (folder / "pieces.spm").open("wb") as file:
            settings = {"model_type": "char", "vocab_size": 80, "hard_vocab_limit": False, "minloglevel": 2}
            sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(SENTENCES), model_writer=file, **settings)
        letters = sorted(set("".join(SENTENCES).replace(" ", "▁")))
        tokens = ["</s>", "<unk>", *letters, *(f">>{code}<<" for code in targets if len(targets) > 1), "<pad>"]
        (folder / "vocab.json").write_text(json.dumps({token: number for number, token in enumerate(tokens)}))
        files = [str(folder / name) for name in ("pieces.spm", "pieces.spm", "vocab.json")]
        transformers.MarianTokenizer(*files, target_lang="+".join(targets)).save_pretrained(folder)
        sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
        shape = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
        special = {"pad_token_id": len(tokens) - 1, "decoder_start_token_id": len(tokens) - 1, "eos_token_id": 0}
        torch.manual_seed(0)
        config = transformers.MarianConfig(vocab_size=len(tokens), d_model=16, init_std=0.5, **shape, **special)
        network = transformers.MarianMTModel(config)
        network.final_logits_bias[0] = torch.tensor([50.0 * token.isalpha() for token in tokens])  # It writes words.
        network.save_pretrained(folder)
        return folder

    return save


@pytest.fixture(autouse=True)
def partial_outputs_count(monkeypatch):
    """The tiny random models never finish a text. A test of what becomes of such texts overrides this."""
    monkeypatch.setattr("harness.training.decoding.Decoder._usable", lambda self, text, card, lines, unfinished: lines)


@pytest.fixture
def decoded(monkeypatch):
    """Records what each model was given to read, and what it wrote."""
    from harness.training.decoding import Decoder

    calls, real = [], Decoder.__call__

    def spy(self, texts, card, *rest):
        made = real(self, texts, card, *rest)
        calls.append((self.checkpoint.name, [card.input(text) for text in texts], [t for each in made for t in each]))
        return made

    monkeypatch.setattr(Decoder, "__call__", spy)
    return calls


@pytest.fixture
def graded(monkeypatch):
    """Runs no model: the Filter gives a point for each word, and the strict one takes one off. Records the pairs."""
    from paraeval.filter.grading import Grade
    from paraeval.metrics.filter import Filter

    pairs = []

    def grades(self, items, *_):
        asked = [(item.source, text) for item in items for text in item.predictions]
        pairs.extend(asked)
        words = [len(text.split()) for _, text in asked]
        return [Grade(10 - count if self.values.get("strict") else count) for count in words]

    monkeypatch.setattr(Filter, "grades", grades)
    return pairs
