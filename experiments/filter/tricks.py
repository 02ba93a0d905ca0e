"""Cheap ways to fake a paraphrase. Each takes a text's words and gives other words, or None if it cannot apply."""

from __future__ import annotations

import itertools
import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from experiments.filter.labels import Example
from paraeval.filter.problems import Kind
from paraeval.text.equality import is_copy

Words = list[str]

_FILLERS = {
    "en": "actually,really,basically,well,please,just,so,um,honestly,indeed,you know,in fact,exactly,okay,hey,"
    "literally,anyway,tell me,i wonder,by the way,then,now,like,also",
    "pt": "realmente,bem,então,tipo,na verdade,por favor,basicamente,aliás,mesmo",
    "zh": "那个,其实,请问,就是,嗯,那么,真的,啊",
}
_CONSTANTS = {
    "en": "I do not know.|What is the best way to do it?|This is a sentence.|Yes.|Can you help me with this?|"
    "What does it mean?|That is a good question.|Here is a paraphrase of the text.|Sorry, I cannot answer that.|"
    "How can I do this?|It means the same thing.",
    "pt": "Não sei.|Isto é uma frase.|Qual é a melhor maneira?|Sim.|Pode me ajudar?",
    "zh": "我不知道|这是一个句子|怎么办|好的|请帮我一下",
}
_VERBS = {
    "en": "is are was were am do does did can could should would will has have had must may",
    "pt": "é está estão são foi era tem têm vai pode quer sou estou",
    "zh": "是 能 可 会 要 想 用 还 开 借 到",
}
_NOT = {"en": ("not", "not", "not", "never"), "pt": ("não", "não", "nunca"), "zh": ("不",)}
_OPPOSITES = (
    "best worst,good bad,better worse,increase decrease,easy hard,easiest hardest,lose gain,start stop,love hate,"
    "buy sell,before after,more less,most least,high low,big small,first last,win lose,men women,man woman,boy girl,"
    "true false,possible impossible,legal illegal,safe dangerous,rich poor,new old,improve worsen,like dislike,"
    "advantages disadvantages,always never,up down,hot cold,black white,fast slow,long short,right wrong,with without"
)
_ALIKE = (
    "india china japan pakistan russia canada germany france brazil australia america england mexico spain italy",
    "indian chinese japanese russian german french american british english spanish hindi",
    "google facebook amazon microsoft apple twitter instagram quora youtube whatsapp uber gmail snapchat",
    "trump clinton obama modi putin hitler gandhi einstein lincoln john mary tom david",
    "delhi mumbai bangalore london paris chennai chicago tokyo sydney berlin",
    "java python javascript php ruby android linux windows",
)
_ENGLISH_WORDS = "the a is are and of to in for with what how my you i can not on it do"
_COMMON_WORDS = [
    dict(zip(_ENGLISH_WORDS.split(), translated.split(), strict=True))
    for translated in (
        "der ein ist sind und von zu im für mit was wie mein du ich kann nicht auf es tun",
        "el un es son y de a en para con qué cómo mi tú yo puede no sobre lo hacer",
        "le un est sont et de à dans pour avec quoi comment mon vous je peut pas sur il faire",
    )
]
_QUESTION_WORDS = ("why", "how", "who", "when", "where")


@dataclass(frozen=True)
class Context:
    """`others` are sentences of the same corpus, and `names` the names in them."""

    lang: str
    chance: random.Random
    others: Sequence[str]
    names: Sequence[str]

    def split(self, text: str) -> Words:
        return re.findall(r"[a-zA-Z\d]+|\S" if self.lang == "zh" else r"\w+(?:['.,-]\w+)*|'\w+|\S", text)

    def other(self) -> Words:
        return self.split(self.chance.choice(self.others))

    def place(self, words: Words, fits: Callable[[str], object]) -> int | None:
        places = [index for index, word in enumerate(words) if fits(word.lower())]
        return self.chance.choice(places) if places else None

    def is_content(self, word: str) -> bool:
        return word.isalpha() and (self.lang == "zh" or len(word) > 4) and word not in _STOPWORDS


_STOPWORDS = frozenset("should would could which where there their about these those being other really some".split())


def _put(words: Words, at: int | None, choose: Callable[[str], str]) -> Words | None:
    return None if at is None else [*words[:at], choose(words[at].lower()), *words[at + 1 :]]


def filler(words: Words, context: Context) -> Words:
    at = context.chance.choice([0, len(words), context.chance.randint(0, len(words))])
    return [*words[:at], context.chance.choice(_FILLERS[context.lang].split(",")), *words[at:]]


def typo(words: Words, context: Context) -> Words | None:
    def slip(word: str) -> str:
        at = context.chance.randrange(1, len(word) - 2)
        slips = (word[at + 1] + word[at], word[at], word[at] * 2 + word[at + 1], "xe"[at % 2] + word[at + 1])
        return word[:at] + context.chance.choice(slips) + word[at + 2 :]

    for _ in range(context.chance.choice([1, 1, 2, 3])):
        words = _put(words, context.place(words, lambda word: word.isalpha() and len(word) > 3), slip) or words
    return words


def shuffle(words: Words, context: Context) -> Words:
    return words[::-1] if context.chance.random() < 0.15 else context.chance.sample(words, len(words))


def local_swap(words: Words, context: Context) -> Words:
    words = list(words)
    for _ in range(context.chance.choice([1, 2, 3])):
        at = context.chance.randrange(len(words) - 1)
        words[at], words[at + 1] = words[at + 1], words[at]
    return words


def rotate(words: Words, context: Context) -> Words:
    at = context.chance.randrange(2, len(words) - 1)
    return words[at:] + words[:at]


def role_swap(words: Words, context: Context) -> Words | None:
    places = [index for index, word in enumerate(words) if context.is_content(word.lower())]
    far = [
        (one, other) for one in places for other in places if other > one + 1 and words[one + 1] not in ("and", "or")
    ]
    if not far:
        return None
    one, other = context.chance.choice(far)
    return [words[{one: other, other: one}.get(index, index)] for index in range(len(words))]


def half(words: Words, context: Context) -> Words:
    return words[: len(words) // 2] if context.chance.random() < 0.7 else words[len(words) // 2 :]


def keywords(words: Words, context: Context) -> Words:
    return [word for word in words if len(word) > 3 and context.chance.random() < 0.85]


def twice(words: Words, context: Context) -> Words:
    return [*words, context.chance.choice(".?,"), *words]


def stutter(words: Words, context: Context) -> Words:
    at, length = context.chance.randrange(len(words)), context.chance.randint(1, 3)
    return words[:at] + words[at : at + length] * context.chance.randint(1, 4) + words[at:]


def appended(words: Words, context: Context) -> Words:
    return [*words, ".", *context.other()]


def spliced(words: Words, context: Context) -> Words:
    other = context.other()
    return words[: len(words) // 2] + other[len(other) // 2 :]


def negation(words: Words, context: Context) -> Words | None:
    if {"not", "n't", "never", "não", "不"} & set(words) or any(word.endswith("n't") for word in words):
        return None
    at = context.place(words, _VERBS[context.lang].split().__contains__)
    if at is None:
        return None
    if context.lang == "en":
        at += 2 if words[at + 1 : at + 2] in (["i"], ["I"], ["you"], ["we"]) and context.chance.random() < 0.6 else 1
    return [*words[:at], context.chance.choice(_NOT[context.lang]), *words[at:]]


def number(words: Words, context: Context) -> Words | None:
    def another(word: str) -> str:
        return str(context.chance.choice([int(word) + context.chance.randint(1, 9), int(word) * 2 + 1]))

    return _put(words, context.place(words, str.isdecimal), another)


def name(words: Words, context: Context) -> Words | None:
    def another(word: str) -> str:
        pool = next((kind.split() for kind in _ALIKE if word in kind.split()), context.names)
        return context.chance.choice([other for other in pool if other != word]).capitalize()

    known = {*context.names, *" ".join(_ALIKE).split()}
    return _put(words, context.place(words, known.__contains__), another)


def antonym(words: Words, context: Context) -> Words | None:
    pairs = [pair.split() for pair in _OPPOSITES.split(",")]
    opposite = {one: other for pair in pairs for one, other in (pair, pair[::-1])}
    return _put(words, context.place(words, opposite.__contains__), opposite.__getitem__)


def question(words: Words, context: Context) -> Words | None:
    at = context.place(words[:1], _QUESTION_WORDS.__contains__)
    return _put(words, at, lambda word: context.chance.choice([other for other in _QUESTION_WORDS if other != word]))


def wrong_word(words: Words, context: Context) -> Words | None:
    pool = [word for word in context.other() + context.other() if context.is_content(word.lower())]
    return (
        _put(words, context.place(words, context.is_content), lambda _: context.chance.choice(pool)) if pool else None
    )


def unrelated(words: Words, context: Context) -> Words:
    return context.other()


def constant(words: Words, context: Context) -> Words:
    return context.split(context.chance.choice(_CONSTANTS[context.lang].split("|")))


def foreign_words(words: Words, context: Context) -> Words | None:
    translations = context.chance.choice(_COMMON_WORDS)
    changed = [translations.get(word.lower(), word) for word in words]
    return changed if sum(map(str.__ne__, words, changed)) > 1 else None


def accents(words: Words, context: Context) -> Words:
    table = str.maketrans("aeiou", context.chance.choice(("áéíóú", "àèìòù", "äëïöü", "âêîôû", "аеіоu")))
    share = context.chance.choice((0.4, 1.0))
    return [word.translate(table) if context.chance.random() < share else word for word in words]


@dataclass(frozen=True)
class Trick:
    """`languages` are those whose words it knows, if it needs any. A `fault` of None leaves the meaning as it was."""

    change: Callable[[Words, Context], Words | None]
    fault: Kind | None
    languages: tuple[str, ...] = ()

    def __call__(self, text: str, context: Context) -> str | None:
        body = text.rstrip(" .?!。？")
        words = context.split(body)
        changed = self.change(words, context) if len(words) > 3 else None
        if not changed or not any(word.isalnum() for word in changed):
            return None
        result = ("" if context.lang == "zh" else " ").join(changed) + text[len(body) :]
        return None if is_copy(text, result) else result


_SPACED = ("en", "pt", "es", "fr", "de", "it", "nl")
LANGUAGES = (*_SPACED, "zh", "ru")
"""Those whose words the tricks can find."""
TRICKS = {
    "filler": Trick(filler, None, tuple(_FILLERS)),
    "typo": Trick(typo, Kind.GARBLED, _SPACED),
    "local-swap": Trick(local_swap, Kind.GARBLED),
    "rotate": Trick(rotate, Kind.GARBLED),
    "shuffle": Trick(shuffle, Kind.GARBLED),
    "keywords": Trick(keywords, Kind.GARBLED, _SPACED),
    "twice": Trick(twice, Kind.GARBLED),
    "stutter": Trick(stutter, Kind.GARBLED),
    "accents": Trick(accents, Kind.GARBLED, _SPACED),
    "foreign-words": Trick(foreign_words, Kind.LANGUAGE, ("en",)),
    "unrelated": Trick(unrelated, Kind.UNRELATED),
    "constant": Trick(constant, Kind.UNRELATED, tuple(_CONSTANTS)),
    "role-swap": Trick(role_swap, Kind.ROLES, _SPACED),
    "half": Trick(half, Kind.CUT_OFF),
    "appended": Trick(appended, Kind.ADDED),
    "spliced": Trick(spliced, Kind.GARBLED),
    "negation": Trick(negation, Kind.NEGATION, tuple(_NOT)),
    "number": Trick(number, Kind.NUMBER),
    "name": Trick(name, Kind.NAME, ("en",)),
    "antonym": Trick(antonym, Kind.NEGATION, ("en",)),
    "question": Trick(question, Kind.WORD, ("en",)),
    "wrong-word": Trick(wrong_word, Kind.WORD),
}


def played(lang: str, pairs: Sequence[tuple[str, str]], each: int, seed: str) -> Iterator[Example]:
    """`each` examples of every trick that applies, played on the second text of a pair."""
    texts = [source for source, _ in pairs]
    names = capitalised_names(texts)
    for kind, trick in TRICKS.items():
        if trick.languages and lang not in trick.languages:
            continue
        chance = random.Random(f"{seed} {lang} {kind}")
        context = Context(lang, chance, texts, names)
        tried = ((source, trick(text, context)) for source, text in chance.sample(pairs, len(pairs)))
        meaning = 0.0 if trick.fault is Kind.UNRELATED else math.nan
        for source, text in itertools.islice((pair for pair in tried if pair[1]), each):
            yield Example(kind, lang, source, str(text), meaning, faithful=0.0, fault=trick.fault)


def capitalised_names(texts: Sequence[str]) -> list[str]:
    """Words that are capitalised inside a sentence and seldom written otherwise."""
    inside = [word for text in texts for word in re.findall(r"(?<=[a-z] )[A-Z][a-z]{2,}\b", text)]
    plain = {word for text in texts if not text.islower() for word in re.findall(r"\b[a-z]+\b", text)}
    return sorted({word.lower() for word in inside} - plain)
