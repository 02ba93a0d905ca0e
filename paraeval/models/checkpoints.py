"""From a model's name or folder to its files and its name in a signature. Loads no weights."""

from __future__ import annotations

import functools
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paraeval.core.errors import ModelError, first_line
from paraeval.core.storage import content_hash

ROBERTA_LARGE = "FacebookAI/roberta-large"
BERT_BASE = "google-bert/bert-base-uncased"
BERT_CHINESE = "google-bert/bert-base-chinese"
BERT_MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MINILM_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NLI = "cross-encoder/nli-deberta-v3-small"
NLI_XSMALL = "cross-encoder/nli-deberta-v3-xsmall"
NLI_BASE = "cross-encoder/nli-deberta-v3-base"
NLI_MULTILINGUAL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
DISTILGPT2 = "distilbert/distilgpt2"

PINS = {
    ROBERTA_LARGE: "722cf37b1afa9454edce342e7895e588b6ff1d59",
    BERT_BASE: "86b5e0934494bd15c9632b12f734a8a67f723594",
    BERT_CHINESE: "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
    BERT_MULTILINGUAL: "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
    MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MINILM_MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    NLI: "fa2804872c3b4bd748f38c0185cc85775361e735",
    NLI_XSMALL: "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    NLI_BASE: "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    NLI_MULTILINGUAL: "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    DISTILGPT2: "2290a62682d06624634c1f46a6ad5be0f47f38aa",
}
_SHORT_NAMES = {name.partition("/")[2]: name for name in PINS}

_PINNED_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
_SUPPORT_FILES = ["*.json", "*.txt", "*.model", "*.spm", "*.codes", "*.jinja"]
_WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")
_EXPORT_FOLDERS = ["onnx/*", "openvino/*", "coreml/*"]
_SENTENCE_FILES = ("modules.json", "sentence_bert_config.json", "1_Pooling/config.json")
_TOKENIZER_FILES = ("tokenizer*", "special_tokens_map.json", "added_tokens.json", "vocab*", "merges.txt", "*.model")
_VOCABULARY_FILES = ("tokenizer.json", "vocab*", "*.model", "*.spm")
_WITHOUT_VOCABULARY = re.compile(r'"(ByT5|Canine|Perceiver)Tokenizer"')  # These read bytes or characters.


@dataclass(frozen=True)
class Checkpoint:
    """A model by hub name and commit, or by absolute path and a hash of its content, and any adapter on it."""

    name: str
    revision: str
    local: bool = False
    adapter: Path | None = None

    @property
    def label(self) -> str:
        model = f"sha256-{self.revision}" if self.local else f"{self.name}@{self.revision[:8]}"
        return f"{model}+adapter-{content_hash([self.adapter])}" if self.adapter else model

    @property
    def pinned(self) -> bool:
        return PINS.get(self.name) == self.revision

    def folder(self) -> Path:
        """The model's files, downloaded first if need be."""
        return Path(self.name) if self.local else _snapshot(self.name, self.revision)

    def depth(self) -> int:
        config = self.json("config.json")
        for key in ("encoder_layers", "num_hidden_layers", "num_layers", "n_layers", "n_layer"):
            if isinstance(config.get(key), int):
                return int(config[key])
        raise ModelError(f"The config.json of {self.name} gives no number of layers. Choose a transformer encoder.")

    def json(self, name: str) -> Any:
        """One of the model's JSON files, or an empty mapping if it has none."""
        path = self.folder() / name
        try:
            return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        except (OSError, ValueError) as error:
            raise ModelError(f"{path} is damaged ({first_line(error)}). Save or download the model again.") from error


def resolve(name: str) -> Checkpoint:
    """The checkpoint for a folder, a hub name or `name@revision`."""
    path = Path(os.path.expanduser(name))
    if (path / "config.json").is_file():
        return _local(path.resolve())
    repository, _, revision = name.partition("@")
    repository = _SHORT_NAMES.get(repository, repository)
    if repository in PINS and PINS[repository].startswith(revision):
        return Checkpoint(repository, PINS[repository])
    if path.exists() or not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", repository):
        raise ModelError(f"{name} is not a model folder. Give a folder with a config.json, or a hub name.")
    return Checkpoint(repository, _snapshot(repository, revision or "main").name)


def _local(folder: Path) -> Checkpoint:
    patterns = ("config.json", *_WEIGHT_FILES, *_TOKENIZER_FILES, *_SENTENCE_FILES)
    files = sorted({file for pattern in patterns for file in folder.glob(pattern) if file.is_file()})
    stamps = tuple((file, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
    return Checkpoint(str(folder), _hash(stamps), local=True)


@functools.lru_cache(maxsize=32)
def _hash(stamps: tuple[tuple[Path, int, int], ...]) -> str:
    return content_hash(file for file, _, _ in stamps)


def _has_weights(folder: Path) -> bool:
    """Whether all the weights are there in one format: as one file, or as an index and each shard that it lists."""
    for name in ("model.safetensors", "pytorch_model.bin"):
        if (folder / name).is_file():
            return True
        index = folder / f"{name}.index.json"
        if index.is_file():
            shards = set(json.loads(index.read_text(encoding="utf-8"))["weight_map"].values())
            if all((folder / shard).is_file() for shard in shards):
                return True
    return False


def _has_vocabulary(folder: Path) -> bool:
    if any(file.is_file() for pattern in _VOCABULARY_FILES for file in folder.glob(pattern)):
        return True
    settings = folder / "tokenizer_config.json"
    return settings.is_file() and bool(_WITHOUT_VOCABULARY.search(settings.read_text(encoding="utf-8")))


def on_disk(name: str, revision: str) -> Path | None:
    """The folder of a hub model, if all the files that its scores depend on have been downloaded. Sends no request."""
    if PINS.get(name) == revision:
        from huggingface_hub.constants import HF_HUB_CACHE  # Its client takes longer to import than a pair to score.

        folder = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots", revision)
        needed = _PINNED_FILES + (_SENTENCE_FILES if name.startswith("sentence-transformers/") else ())
        return folder if all((folder / file).is_file() for file in needed) else None

    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(name, "config.json", revision=revision)
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    return folder if _has_vocabulary(folder) and _has_weights(folder) and _has_listed_files(name, revision) else None


def _has_listed_files(name: str, revision: str) -> bool:
    """Newer hub clients keep the list of a model's files, and say when some that are asked for are missing."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    settings = ["tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", *_SENTENCE_FILES]
    try:
        snapshot_download(name, revision=revision, allow_patterns=settings, local_files_only=True)
    except LocalEntryNotFoundError:
        return False
    return True


@functools.lru_cache(maxsize=32)
def _snapshot(name: str, revision: str) -> Path:
    """A complete copy already on disk wins, so that scoring needs no network and does not drift."""
    try:
        folder = on_disk(name, revision) or _download(name, revision)
    except Exception as error:  # The hub client raises from several families, its HTTP library's included.
        raise ModelError(
            f"Model {name} is not on this machine, or only in part, and could not be downloaded "
            f"({type(error).__name__}). Check the name, give a model folder, or run `paraeval models download` "
            "while online."
        ) from error
    if folder is None:
        raise ModelError(
            f"Model {name} lacks its config.json, its tokenizer, or its PyTorch or safetensors weights. "
            "Run `paraeval models download` while online, or choose another model."
        )
    return folder


def _download(name: str, revision: str) -> Path | None:
    """The small files come first, so that a download that is cut short never has all the weights."""
    from huggingface_hub import snapshot_download

    fetch = functools.partial(snapshot_download, name, revision=revision, ignore_patterns=_EXPORT_FOLDERS)
    fetch(allow_patterns=_SUPPORT_FILES)
    for weights in _WEIGHT_FILES:
        fetch(allow_patterns=[*_SUPPORT_FILES, weights])
        if folder := on_disk(name, revision):
            return folder
    return None


def fetch_sentence_files(checkpoint: Checkpoint) -> None:
    """A hub model that transformers downloaded lacks the files in which sentence-transformers states its pooling."""
    if checkpoint.local or checkpoint.pinned:
        return
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    for file in _SENTENCE_FILES:
        if try_to_load_from_cache(checkpoint.name, file, revision=checkpoint.revision) is not None:
            continue  # The cache has the file, or knows that the hub has none.
        try:
            hf_hub_download(checkpoint.name, file, revision=checkpoint.revision)
        except Exception as error:  # As in `_snapshot`.
            if isinstance(error, LocalEntryNotFoundError) or not isinstance(error, EntryNotFoundError):
                raise ModelError(
                    f"{checkpoint.name} has no {file} on this machine, so its pooling is unknown. "
                    "Run once online, or give the model's folder."
                ) from error
