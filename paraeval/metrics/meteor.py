"""METEOR (Lavie and Agarwal, 2007) as NLTK computes it. It is not Meteor 1.5, whose scores are much lower."""

from __future__ import annotations

import functools
import hashlib
import io
import warnings
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from paraeval.core.arrays import starts_of
from paraeval.core.errors import InputError, ModelError, first_line
from paraeval.metrics.base import Metric, Option
from paraeval.metrics.batch import Batch
from paraeval.metrics.bleu import TOKEN_OPTIONS
from paraeval.metrics.rows import MEAN, Rows
from paraeval.text.languages import stemmer, stemmer_name
from paraeval.text.tokenizers import Tokenizer, default_tokenizer

_PARTS = ("noun", "verb", "adj", "adv")
_FILES = [name for part in _PARTS for name in (f"index.{part}", f"data.{part}", f"{part}.exc")]
_CATEGORIES = 45


class Meteor(Metric):
    """Mean of NLTK's METEOR against each prediction's best reference: exact matches, then stems."""

    name = "meteor"
    title = "METEOR"
    needs = ("references",)
    columns = MEAN
    options: ClassVar[Mapping[str, Option]] = {
        "tokenize": TOKEN_OPTIONS["tokenize"],
        "wordnet": Option(str, None, "add the synonym stage: a WordNet folder or zip, or `nltk` for NLTK's copy"),
    }

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.values["tokenize"] or default_tokenizer(self.settings.lang), lowercase=True)

    def _wordnet(self) -> WordNet | None:
        return load_wordnet(self.values["wordnet"], self.settings.lang) if self.values["wordnet"] else None

    def signature(self) -> dict[str, object]:
        synonyms = self._wordnet()
        return {
            "tok": self.tokenizer.name,
            "stem": stemmer_name(self.settings.lang),
            "syn": synonyms.label if synonyms else "no",
        }

    def statistics(self, batch: Batch) -> Rows:
        from nltk.translate.meteor_score import single_meteor_score

        pairs = batch.pairs("references")
        tokens = batch.tokens(self.tokenizer)
        score = functools.partial(
            single_meteor_score,
            stemmer=SimpleNamespace(stem=stemmer(stemmer_name(self.settings.lang))),
            wordnet=self._wordnet() or SimpleNamespace(synsets=lambda word: ()),
        )
        scores = np.fromiter(map(score, tokens.words(pairs.targets), tokens.words(pairs.predictions)), np.float64)
        return self.mean_rows(100 * np.maximum.reduceat(scores, starts_of(pairs.counts)))


@dataclass(frozen=True)
class WordNet:
    label: str
    synsets: Callable[[str], Sequence[Any]]


def load_wordnet(where: str, lang: str) -> WordNet:
    if lang != "en":
        raise InputError(f"WordNet is English, and the language is {lang}. Leave meteor.wordnet unset.")
    return _load(where)


@functools.cache
def _load(where: str) -> WordNet:
    try:
        files = _read(_find(where))
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise ModelError(
            f"{where} is not a WordNet ({first_line(error)}). Give the folder or zip that holds data.noun."
        ) from error
    digest = hashlib.sha256(b"".join(files.values())).hexdigest()[:12]
    return WordNet(f"wordnet-{digest}", functools.lru_cache(maxsize=1 << 16)(_reader(files).synsets))


def _find(where: str) -> Path:
    if where != "nltk":
        return Path(where).expanduser()
    import nltk.data

    for folder in nltk.data.path:
        for name in ("wordnet", "wordnet.zip"):
            if (path := Path(folder, "corpora", name)).exists():
                return path
    raise ModelError("NLTK has no WordNet here. Run `python -m nltk.downloader wordnet`, or give a WordNet folder.")


def _read(path: Path) -> dict[str, bytes]:
    if path.is_dir():
        return {name: (path / name).read_bytes() for name in _FILES}
    with zipfile.ZipFile(path) as archive:
        members = {Path(member).name: member for member in archive.namelist()}
        return {name: archive.read(members[name]) for name in _FILES}


def _reader(files: dict[str, bytes]) -> Any:
    """NLTK's reader over these files alone. On its own it also wants downloads that synonyms do not need."""
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    categories = "".join(f"{index} category.{index} 0\n" for index in range(_CATEGORIES)).encode()

    class WordNetFilesReader(WordNetCorpusReader):  # type: ignore[misc]
        def open(self, file: str) -> Any:
            return nltk.data.SeekableUnicodeStreamReader(io.BytesIO(files.get(file, categories)), "utf-8")

        def map_wn(self, version: str = "wordnet") -> None:
            return None

    class Nowhere(nltk.data.PathPointer):  # type: ignore[misc]
        open = file_size = join = None

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It warns that it has no other languages.
        return WordNetFilesReader(Nowhere(), None)
