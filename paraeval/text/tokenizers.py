"""The tokenizers of the lexical metrics, by name."""

from __future__ import annotations

import functools
import re
import string
from collections.abc import Callable, Sequence
from typing import NamedTuple

from paraeval.core.errors import ModelError, first_line
from paraeval.text.languages import UNSPACED, is_unspaced, stemmer
from paraeval.text.ngrams import Tokens, Words

SACREBLEU = ("13a", "intl", "zh", "char", "none", "ja-mecab", "ko-mecab", "spm", "flores101", "flores200")

# These never look across a space, so each distinct word is tokenised once.
_WORD_BY_WORD = ("13a", "char", "none", "chrf", "alnum", "alnum-char", "alnum-unspaced")
_FEW_CHARACTERS = 2000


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


class Tokenizer(NamedTuple):
    name: str
    lowercase: bool = False
    stem: str = "none"

    @property
    def is_word_by_word(self) -> bool:
        return self.name in _WORD_BY_WORD

    def split(self, text: str) -> Sequence[str]:
        return _splitter(self)(text)

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        """What `split` gives for each text. Where it can, it splits each distinct word once, and only if it must."""
        if not self.is_word_by_word:
            distinct = {text: self.split(text) for text in dict.fromkeys(texts)}
            return Tokens.of(map(distinct.__getitem__, texts))
        if len(texts) <= _FEW_CHARACTERS and sum(map(len, texts)) <= _FEW_CHARACTERS:
            return Tokens.of(map(_splitter(self), texts))
        words = Words.of(map(str.encode, texts), _spelling(self))
        if self._needs_context(texts, words):
            return Tokens.of(map(_splitter(self), texts))
        respell = _respeller(self)
        if self.name == "char" or self.stem != "none":
            return words.refine(map(respell, words.distinct()))
        return words.refine([word if word.isalnum() else respell(word) for word in words.distinct()])

    def _needs_context(self, texts: Sequence[str], words: Words) -> bool:
        """13a joins a word that is hyphenated across a line break, and a sigma is final only before no letter."""
        if self.name == "13a":
            return any(map(_is_hyphenated, [text for text in texts if "\n" in text]))
        return self.name in _PATTERNS and "\u03a3".encode() in words.spelled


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
def _respeller(tokenizer: Tokenizer) -> Callable[[bytes], bytes]:
    """It puts spaces between a word's tokens."""
    split = _splitter(tokenizer)
    return functools.lru_cache(maxsize=1 << 16)(lambda word: " ".join(split(word.decode())).encode())


@functools.cache
def _spelling(tokenizer: Tokenizer) -> bytes:
    """For `bytes.translate`: what the tokenizer makes of each ASCII character, or a space if it drops that."""
    of_ascii = "".join("".join(tokenizer.split(chr(code))) or " " for code in range(128))
    return of_ascii.encode() + bytes(range(128, 256))


def _is_hyphenated(text: str) -> bool:
    return "-\n" in text or "-<" in text  # 13a first takes out `<skipped>`.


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

    @functools.lru_cache(maxsize=1 << 14)
    def split_word(word: str) -> Sequence[str]:
        """Most words need none of sacrebleu's regular expressions."""
        if plain := _PLAIN_WORD.fullmatch(word):
            return (*plain[1], plain[2], *plain[3])
        return tokenize(word).split()

    def split_13a(text: str) -> Sequence[str]:
        if _is_hyphenated(text):
            return tokenize(text).split()
        tokens: list[str] = []
        for word in text.split():
            if word.isalnum():
                tokens.append(word)
            else:
                tokens += split_word(word)
        return tokens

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
