import json
import shlex
import string
from dataclasses import dataclass

import pytest
from hypothesis import settings

from paraeval.cli.main import main
from paraeval.models.checkpoints import DISTILGPT2, MINILM, resolve
from tests.browser import browser, shared_tab, visit  # noqa: F401
from tests.chat_server import chat_server  # noqa: F401
from tests.graded import graded  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PARAEVAL_CACHE", str(tmp_path_factory.mktemp("cache")))


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def rows(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def scores(self):
        """The first system's, by metric."""
        return {name: entry["score"] for name, entry in self.json["systems"][0]["metrics"].items()}

    @property
    def error(self):
        """The one line of a refusal."""
        found = [line for line in self.err.splitlines() if not line.startswith("warning: ")]
        assert (self.status, self.out, len(found)) == (2, "", 1), self
        return found[0]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PARAEVAL_DEBUG", "1")  # An unexpected exception fails the test with its traceback.

    def command(line, *more):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([*shlex.split(line), *map(str, more)])
        return Outcome(stop.value.code, *capsys.readouterr())

    return command


@pytest.fixture
def write(tmp_path):
    """Writes bytes, text, lines or JSON Lines."""

    def file(name, content):
        if isinstance(content, list):
            content = "".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return file


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Saves a random two-layer model of an architecture, with a real tokenizer, and gives its folder."""
    import torch
    import transformers

    def save(kind, head="AutoModel", **config):
        folder = tmp_path_factory.mktemp(kind)
        if kind == "roberta":
            stored = json.loads((resolve(DISTILGPT2).folder() / "tokenizer.json").read_text(encoding="utf-8"))["model"]
            tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *stored["vocab"]]
            merges = [tuple(pair.split()) if isinstance(pair, str) else tuple(pair) for pair in stored["merges"]]
            vocabulary = {token: number for number, token in enumerate(tokens)}
            tokenizer = transformers.RobertaTokenizer(vocab=vocabulary, merges=merges, model_max_length=64)
            config = {"max_position_embeddings": 66, **config}
        else:
            tokenizer = transformers.AutoTokenizer.from_pretrained(resolve(MINILM).folder())
        shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
        settings = transformers.AutoConfig.for_model(
            kind, vocab_size=len(tokenizer), initializer_range=0.3, **shape, **config
        )
        torch.manual_seed(0)
        getattr(transformers, head).from_config(settings).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return save


@pytest.fixture(scope="session")
def t5(tmp_path_factory):
    """A tiny random T5 that spells by the letter and, like the real one, has no ã."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("t5")
    pieces = ["<pad>", "</s>", "<unk>", "▁", *string.ascii_letters, *string.digits, *'.,?:()/"-', "▁:ARG", "▁(", "▁/"]
    tokenizer = transformers.T5Tokenizer(vocab=[(piece, -3.0) for piece in pieces], extra_ids=2)
    shape = {"d_model": 48, "d_ff": 96, "d_kv": 12, "num_heads": 4, "num_layers": 2, "dropout_rate": 0.0}
    torch.manual_seed(0)
    config = transformers.T5Config(vocab_size=len(tokenizer), decoder_start_token_id=0, **shape)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
