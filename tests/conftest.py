import json
import shlex
import string
import tempfile
from dataclasses import dataclass

import pytest
from hypothesis import settings

from paraeval.cli.main import main
from paraeval.models.checkpoints import MINILM, ROBERTA_LARGE, Checkpoint
from tests.browser import browser, shared_tab, visit  # noqa: F401
from tests.chat_server import chat_server  # noqa: F401
from tests.graded import graded  # noqa: F401
from tests.support import tokenizer_folder

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

_MARKERS_OF_FIXTURES = {"tiny": "models", "t5": "slow", "browser": "slow"}
_DOCTESTS_WITH_MODELS = ("paraphrase", "train_filter", "TrainedFilter")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture in _MARKERS_OF_FIXTURES.keys() & set(getattr(item, "fixturenames", ())):
            item.add_marker(_MARKERS_OF_FIXTURES[fixture])
        if isinstance(item, pytest.DoctestItem) and item.name.endswith(_DOCTESTS_WITH_MODELS):
            item.add_marker("models")


def _is_offline(config):
    return "not models" in config.option.markexpr


def pytest_ignore_collect(collection_path, config):
    """A file whose tests all need models would import their large oracles for nothing."""
    if _is_offline(config) and collection_path.match("test_*.py"):
        return "\npytestmark = pytest.mark.models\n" in collection_path.read_text(encoding="utf-8") or None
    return None


def pytest_configure(config):
    """A run that leaves out `models` has no hub and no models, whatever this machine has downloaded.

    An unmarked test that asks for a pinned model is then skipped. One that downloads in any other way fails.
    """
    if not _is_offline(config):
        return
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    patch.setenv("HF_HUB_OFFLINE", "1")
    empty = tempfile.TemporaryDirectory()
    config.add_cleanup(empty.cleanup)
    patch.setenv("HF_HUB_CACHE", empty.name)
    patch.delenv("PARAEVAL_FETCH_DATA", raising=False)
    folder = Checkpoint.folder
    patch.setattr(Checkpoint, "folder", lambda self: pytest.skip("needs a model") if self.pinned else folder(self))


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
            tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer_folder(ROBERTA_LARGE), model_max_length=64)
            config = {"max_position_embeddings": 66, **config}
        else:
            tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer_folder(MINILM))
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
