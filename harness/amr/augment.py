"""More references for each graph: chosen paraphrases, or its own sentence again as a control.

In a file of paraphrases, an id alone may not tell the graph: AMRNews gives some ids to two training graphs, and
others to a training and a test graph.
"""

from __future__ import annotations

import collections
import contextlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace

from harness.amr import linear
from harness.amr.corpus import AmrGraph
from harness.paraphrasing.paraphrase_file import Omission, ParaphraseRow, SourceMatcher, in_equal_groups
from harness.training.leakage import split_key, split_keys, words
from paraeval.core.corpus import clean_all
from paraeval.core.errors import InputError, counted, warn
from paraeval.core.records import Document
from paraeval.jobs.configuration import configure
from paraeval.jobs.selector import Rules, Selector
from paraeval.readers.files import Files
from paraeval.readers.rows import PredictionRows
from paraeval.readers.text import shown
from paraeval.text.languages import parse_language, stemmer, stemmer_name
from paraeval.text.normalize import detokenize

_MARKS = r"[.,;:!?)\]\"”]"
_TOUCHING = re.compile(rf"(?<=\S)(?<!\.(?=\.))(?={_MARKS}+(?:\s|$))|(?<!\S)[(\[\"“](?=\S)")

_ID_COLUMN = re.compile(r"(graph[ _-]?)?id|graph", re.IGNORECASE)
_SPLIT_COLUMN = re.compile("split", re.IGNORECASE)
TRAINING = frozenset({"train", "training"})


def is_tokenised(graphs: Sequence[AmrGraph]) -> bool:
    endings = [graph.sentence[-2:] for graph in graphs if graph.sentence.endswith((".", "?", "!"))]
    return 2 * sum(ending.startswith(" ") for ending in endings) > len(endings)


def tokenise(text: str) -> str:
    """Sets punctuation off from the ends of words."""
    return _TOUCHING.sub(r"\g<0> ", text)


def spelling_of(graphs: Sequence[AmrGraph]) -> Callable[[str], str]:
    """What makes an added text look like the corpus's own."""
    return tokenise if is_tokenised(graphs) else str


def plain_sentences(graphs: Sequence[AmrGraph]) -> list[str]:
    """As people write them, which is what paraphrasers and translators have learnt to read."""
    sentences = [graph.sentence for graph in graphs]
    return list(map(detokenize, sentences)) if is_tokenised(graphs) else sentences


def text_keys(graphs: Iterable[AmrGraph]) -> frozenset[str]:
    return split_keys(text for graph in graphs for text in graph.references)


def selector_by(criterion: str, least: float | None, options: Mapping[str, object], lang: str, device: str) -> Selector:
    """Without `least` it only ranks, even under the Filter. `options` are keyed as `--set` has them."""
    is_filter = criterion == "filter"
    if least is None and is_filter and "filter.model" not in options:
        least = 0
    setup = configure(lang=lang, normalize=() if is_filter else "lower", options=options, device=device, cache=True)
    return Selector(criterion, Rules(min=least), setup)


def ranked(selector: Selector, graphs: Sequence[AmrGraph], candidates: Sequence[Sequence[str]]) -> list[list[str]]:
    """The candidates that are kept for each graph, the best first, tokenised like the corpus."""
    spell = spelling_of(graphs)
    texts = [[" ".join(text.split()) for text in group] for group in candidates]
    if selector.metric.name == "filter":  # It needs to see names and numbers as people write them.
        return [[spell(each.text) for each in kept] for kept in selector(plain_sentences(graphs), texts)]
    sentences = [graph.sentence for graph in graphs]
    return [[each.text for each in kept] for kept in selector(sentences, [list(map(spell, group)) for group in texts])]


def lost_concepts(graph: AmrGraph, paraphrase: str, lang: str) -> list[str]:
    """The graph's concepts and constants that its sentence has and the paraphrase lacks.

    A concept may stand in any inflection, and a name or a number only as it is. One that the sentence has no word
    for, such as `date-entity`, cannot be lost.
    """
    lang = parse_language(lang)

    def has_concept(text: str, label: str) -> bool:
        present = {root for word in words(text) for root in _roots(word, lang)}
        return all(_roots(word, lang) & present for word in words(label))

    def has_constant(text: str, label: str) -> bool:
        return set(words(label)) <= set(words(text))

    checks = [(has_concept, concept) for concept in linear.concepts(graph.node)]
    checks += [(has_constant, constant) for constant in linear.constants(graph.node)]
    return [label for has, label in checks if has(graph.sentence, label) and not has(paraphrase, label)]


def _roots(word: str, lang: str) -> set[str]:
    """The lemma joins irregular forms, such as "went" and "go". The stem joins those that the dictionary lacks."""
    import simplemma
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    lemma = simplemma.lemmatize(word, lang).casefold() if lang in SUPPORTED_LANGUAGES else word
    stem = stemmer(stemmer_name(lang))
    return {stem(word), stem(lemma)}


def keeping_concepts(graphs: Sequence[AmrGraph], candidates: Sequence[Sequence[str]], lang: str) -> list[list[str]]:
    return [
        [text for text in texts if not lost_concepts(graph, text, lang)]
        for graph, texts in zip(graphs, candidates, strict=True)
    ]


def with_paraphrases(
    graphs: Sequence[AmrGraph], best_first: Sequence[Sequence[str]], count: int, worst_of: int = 0
) -> list[AmrGraph]:
    """Adds the best `count`, or the worst `count` of the best `worst_of`. A graph with fewer gets what it has.

    A `count` of 0 adds all.
    """
    return [
        replace(graph, paraphrases=graph.paraphrases + tuple(texts[: worst_of or count or None][-count:]))
        for graph, texts in zip(graphs, best_first, strict=True)
    ]


def oversampled(graphs: Sequence[AmrGraph], count: int) -> list[AmrGraph]:
    return with_paraphrases(graphs, [[graph.sentence] * count for graph in graphs], count)


def without_test_text(graphs: Sequence[AmrGraph], name: str, tested: Collection[str]) -> list[AmrGraph]:
    """Leaves out the graphs and paraphrases that have a key in `tested`. `name` is the split's, for messages."""
    kept = [
        replace(graph, paraphrases=tuple(text for text in graph.paraphrases if split_key(text) not in tested))
        for graph in graphs
        if split_key(graph.sentence) not in tested
    ]
    if not kept:
        raise InputError(f"Every sentence of {name} is also a test sentence. Give different files.")
    if lost := sum(len(graph.references) for graph in graphs) - sum(len(graph.references) for graph in kept):
        warn(f"Left {counted(lost, 'sentence')} of {name} out: the test set has the same text.")
    return kept


def read_paraphrases(
    path: str,
    encoding: str | None,
    graphs: Sequence[AmrGraph],
    held_out: Sequence[AmrGraph] = (),
    split_names: Set[str] = TRAINING,
) -> list[list[str]]:
    """Each graph's paraphrases: by their sources, else by their ids, else the same number of lines for each.

    Those that belong to no one graph, or could reveal one of `held_out`, are left out with a warning. `split_names`
    are what a column `split` may call the graphs' own part of the corpus.
    """
    held_out_texts = [text for graph in held_out for text in graph.references]
    matcher = SourceMatcher([graph.sentence for graph in graphs], held_out_texts)
    rows = _rows(Files(encoding), path, matcher, _GraphIds(graphs, held_out), split_names)
    return matcher.collect(shown(path), rows, "Paraphrase the output of `paraeval amr sentences`.")


def _names(graphs: Iterable[AmrGraph]) -> dict[str, list[int]]:
    """The numbers of the graphs that each name may mean. `ID#2` is the second graph with that id."""
    by_id = collections.defaultdict(list)
    for number, graph in enumerate(graphs):
        if graph.id:
            by_id[graph.id].append(number)
    counted_off = {f"{name}#{nth}": [number] for name in by_id for nth, number in enumerate(by_id[name], 1)}
    return counted_off | by_id


class _GraphIds:
    def __init__(self, graphs: Sequence[AmrGraph], held_out: Sequence[AmrGraph]) -> None:
        self.graphs = graphs
        self.names = _names(graphs)
        self._held_out_names = _names(held_out)

    def find(self, name: str, *, is_training: bool = False) -> list[int] | Omission:
        """`is_training` is whether the row says that its graph is of the training set."""
        numbers = self.names.get(name)
        if not numbers:
            return Omission.HELD_OUT if name in self._held_out_names else Omission.UNKNOWN_ID
        if self.graphs[numbers[0]].id in self._held_out_names and not is_training:
            return Omission.SHARED_ID
        return numbers if len(numbers) == 1 else Omission.REPEATED_ID


def _rows(
    files: Files, path: str, matcher: SourceMatcher, ids: _GraphIds, split_names: Set[str]
) -> Iterator[ParaphraseRow]:
    if document := _object_by_id(files, path, ids.names):
        yield from _rows_of_object(document, ids)
        return
    sheet = files.sheet(path, files.layout(path), pool_systems=True)
    names = _column(sheet, _ID_COLUMN)
    are_row_numbers = all(not name or (name.isdecimal() and name not in ids.names) for name in names)
    if sheet.sources is None and are_row_numbers:
        yield from _rows_by_position(sheet, ids)
        return
    splits = [split.lower() for split in _column(sheet, _SPLIT_COLUMN)]
    other_splits = set(splits) - {"", *split_names} if set(splits) & (TRAINING | split_names) else set()
    for row, (texts, name, split) in enumerate(zip(sheet.predictions, names, splits, strict=True)):
        if sheet.sources:
            owners = matcher.find(sheet.sources[row])
            if isinstance(owners, list):
                owners = [number for number in owners if number in ids.names.get(name, ())] or owners
        elif split in other_splits:
            owners = Omission.OTHER_SPLIT
        else:
            owners = ids.find(name, is_training=split in TRAINING)
        yield ParaphraseRow(sheet.place(row), texts, owners)


def _object_by_id(files: Files, path: str, names: Iterable[str]) -> Document | None:
    """A JSON object from ids to their paraphrases. Anything else is for the usual readers, with their errors."""
    if files.layout(path) in ("json", "jsonl"):
        with contextlib.suppress(InputError):
            document = Document.from_json(shown(path), files.lines(path))
            if any(isinstance(document.content.get(name), str | list) for name in names):
                return document
    return None


def _rows_of_object(document: Document, ids: _GraphIds) -> Iterator[ParaphraseRow]:
    for name, given in document.content.items():
        place = document.place(name)
        texts = given if isinstance(given, list) else [given]
        if not all(isinstance(text, str) for text in texts):
            raise InputError(f"{place}: the paraphrases of {name} are not texts. Give a list of strings.")
        cleaned = clean_all(texts, lambda _, place=place: place)  # type: ignore[misc]
        yield ParaphraseRow(place, cleaned, ids.find(name.strip()))


def _column(sheet: PredictionRows, pattern: re.Pattern[str]) -> list[str]:
    """Blank where a row has no such cell."""
    rows = sheet.columns or [{}] * len(sheet.predictions)
    cells = (next((cell for column, cell in row.items() if pattern.fullmatch(column.strip())), None) for row in rows)
    return ["" if cell is None else str(cell).strip() for cell in cells]


def _rows_by_position(sheet: PredictionRows, ids: _GraphIds) -> Iterator[ParaphraseRow]:
    first, tab, _ = "".join(sheet.predictions[0][:1]).partition("\t")
    if tab and first in ids.names:
        raise InputError(f"{sheet.place(0)}: this table has no header. Start it with the names id and paraphrase.")
    groups = in_equal_groups(sheet.predictions, len(ids.graphs))
    if groups is None:
        raise InputError(
            f"{sheet.name} has {counted(len(sheet.predictions), 'line')} for {counted(len(ids.graphs), 'graph')}. "
            "Give every graph the same number of lines, or give a table with a source or an id column."
        )
    for number, group in enumerate(groups):
        for row, texts in enumerate(group, number * len(group)):
            yield ParaphraseRow(sheet.place(row), texts, [number])
