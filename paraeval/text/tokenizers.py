"""The tokenizers of the lexical metrics, by name."""

from __future__ import annotations

import functools
import itertools
import re
import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from paraeval.core.errors import ModelError, first_line
from paraeval.text.languages import UNSPACED, is_unspaced, stemmer

SACREBLEU = ("13a", "intl", "zh", "char", "none", "ja-mecab", "ko-mecab", "spm", "flores101", "flores200")

# These never look across a space, so each distinct word is tokenised once.
_WORD_BY_WORD = ("13a", "char", "none", "chrf", "alnum", "alnum-char", "alnum-unspaced")


def _words_or_characters(scripts: str) -> str:
    """Runs of letters and digits, but in these scripts single letters, each with its combining marks."""
    return rf"(?V1)[{scripts}]\p{{M}}*|(?:[[\p{{L}}\p{{N}}]--[{scripts}]]\p{{M}}*)+"


_PATTERNS = {
    "alnum": r"(?:[\p{L}\p{N}]\p{M}*)+",
    # Users' stored Filters read their features through this one, so it never changes.
    "alnum-char": _words_or_characters(r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"),
    # Unicode's line-breaking class SA is the scripts of South-East Asia. Tibetan marks the end of each syllable.
    "alnum-unspaced": _words_or_characters(r"\p{Han}\p{Hiragana}\p{Katakana}\p{Yi}\p{Line_Break=SA}"),
}
_PLAIN_WORD = re.compile(r"""(["(]*)([^\W\d_]+(?:['-][^\W\d_]+)*)([.,?!:;")]*)""")

Split = Callable[[str], Sequence[str]]


@dataclass(frozen=True)
class Tokenizer:
    name: str
    lowercase: bool = False
    stem: str = "none"

    @property
    def word_by_word(self) -> bool:
        return self.name in _WORD_BY_WORD

    def splitter(self) -> Split:
        """It remembers many words, if the tokenizer works word by word."""
        return _remembering(self) if self.word_by_word else _splitter(self)

    def split(self, text: str) -> Sequence[str]:
        """One whole text, which is not remembered."""
        return _splitter(self)(text)

    def split_by_word(self, text: str) -> Sequence[str]:
        """The same tokens, from the words that `splitter` remembers."""
        if self.joins_words([text]):
            return self.split(text)
        return list(itertools.chain.from_iterable(map(_remembering(self), text.split())))

    def joins_words(self, texts: Sequence[str]) -> bool:
        """13a joins a word that is hyphenated across a line break, also with `<skipped>` in between."""
        return self.name == "13a" and "\n" in (joined := "".join(texts)) and ("-\n" in joined or ">\n" in joined)


def default_tokenizer(lang: str) -> str:
    if lang == "zh":
        return "zh"
    return "char" if is_unspaced(lang) else "13a"


def word_tokenizer(lang: str, stem: str = "none") -> Tokenizer:
    """Lower-cased runs of letters and digits in any script; on ASCII, rouge-score's tokens."""
    if lang in UNSPACED:
        return Tokenizer("alnum-char", lowercase=True, stem=stem)
    return Tokenizer("alnum-unspaced" if is_unspaced(lang) else "alnum", lowercase=True, stem=stem)


@functools.cache
def _splitter(tokenizer: Tokenizer) -> Split:
    base = _base(tokenizer.name)
    stem = stemmer(tokenizer.stem)
    if tokenizer.stem == "none" and not tokenizer.lowercase:
        return base

    def split(text: str) -> Sequence[str]:
        tokens = base(text.lower() if tokenizer.lowercase else text)
        if tokenizer.stem == "none":
            return tokens
        return [stem(token) if len(token) > 3 else token for token in tokens]  # rouge-score's rule

    return split


@functools.cache
def _remembering(tokenizer: Tokenizer) -> Split:
    return functools.lru_cache(maxsize=1 << 17)(_splitter(tokenizer))


def _base(name: str) -> Split:
    if name in _PATTERNS:
        import regex

        return regex.compile(_PATTERNS[name]).findall
    if name == "none":
        return str.split
    if name == "char":
        return lambda text: "".join(text.split())
    if name == "chrf":
        return lambda text: [piece for word in text.split() for piece in _chrf_word(word)]
    tokenize = _from_sacrebleu(name)

    def split_13a(text: str) -> Sequence[str]:
        """Most words need none of sacrebleu's regular expressions."""
        if text.isalnum():
            return (text,)
        if plain := _PLAIN_WORD.fullmatch(text):
            return (*plain[1], plain[2], *plain[3])
        return tokenize(text).split()

    return split_13a if name == "13a" else lambda text: tokenize(text).split()


def _chrf_word(word: str) -> tuple[str, ...]:
    """chrF++ parts one punctuation mark from a word: the last, or else the first."""
    if len(word) > 1 and word[-1] in string.punctuation:
        return word[:-1], word[-1]
    if len(word) > 1 and word[0] in string.punctuation:
        return word[0], word[1:]
    return (word,)


def _from_sacrebleu(name: str) -> Callable[[str], str]:
    import sacrebleu

    try:
        if name.startswith("tercom"):
            metric = sacrebleu.TER(normalized=True, asian_support=name == "tercom-asian", case_sensitive=True)
            return metric.tokenizer  # type: ignore[no-any-return]
        return sacrebleu.BLEU(tokenize=name).tokenizer  # type: ignore[no-any-return]
    except (ImportError, RuntimeError, OSError, SystemExit) as error:
        extra = f"sacrebleu[{name[:2]}]" if name.endswith("mecab") else "sentencepiece"
        raise ModelError(f"Cannot load the tokenizer {name} ({first_line(error)}). Install {extra}.") from error
