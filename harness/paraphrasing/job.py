"""From texts to rows of paraphrases: what `paraeval paraphrase` and `harness.paraphrase` both do."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from harness.paraphrasing.config import ONE_TO_ONE, USUAL_COUNT, USUAL_TRIES, ParaphraseConfig, ParaphraseRequest
from harness.paraphrasing.paraphraser import Chain, Paraphraser, named, report_failures
from harness.paraphrasing.strategies import Rewrites
from harness.training.runs import log
from paraeval.core.corpus import Corpus
from paraeval.core.declarations import updated
from paraeval.core.errors import InputError, counted, warn
from paraeval.core.items import Item
from paraeval.jobs.configuration import Setup, configure
from paraeval.jobs.selector import Candidate, Rules, Selector
from paraeval.readers import inputs
from paraeval.readers.diagnostics import diagnose
from paraeval.readers.files import Columns, Files
from paraeval.readers.rows import filled_length
from paraeval.readers.tables import Table
from paraeval.readers.text import shown
from paraeval.results.segments import Carried
from paraeval.text.languages import parse_language

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Paraphrased:
    """`paraphrases` has those of each source. They have scores if they were `filtered`."""

    sources: Corpus
    paraphrases: Sequence[Sequence[Candidate]]
    count: int
    filtered: bool

    @property
    def columns(self) -> list[str]:
        return [*self._own_columns, *self._carried.names.values()]

    def rows(self) -> Iterator[dict[str, Any]]:
        for item, source in enumerate(texts_of(self.sources)):
            carried = self._carried.cells(self.sources, item)
            for each in self.paraphrases[item]:
                row = {"item": item, "source": source, "prediction": each.text, "score": each.score}
                yield {column: row[column] for column in self._own_columns} | carried

    def lines(self) -> Iterator[str]:
        """`count` lines for every source, blank where it has fewer paraphrases, so that none shifts."""
        for paraphrases in self.paraphrases:
            for each in paraphrases:
                yield " ".join(each.text.split()) + "\n"
            yield "\n" * (self.count - len(paraphrases))

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        frame = pd.DataFrame(list(self.rows()), columns=self.columns)
        if self.sources.index is not None:
            frame.index = self.sources.index.repeat(list(map(len, self.paraphrases)))
        return frame

    @property
    def _own_columns(self) -> list[str]:
        return ["item", "source", "prediction", "score"] if self.filtered else ["item", "source", "prediction"]

    @functools.cached_property
    def _carried(self) -> Carried:
        return Carried.beside(self._own_columns, [self.sources])


def run(request: ParaphraseRequest, config: ParaphraseConfig, sources: Corpus, setup: Setup) -> Paraphrased:
    """`setup` says where models run and whether the cache is used, and how the Filter scores."""
    if request.min is None and request.tries:
        raise InputError("--tries counts the rounds of --min. Give --min too, such as --min 3.")
    if request.min is None and setup.settings.metric_options:
        flag = "--filter-model" if "filter.model" in setup.settings.metric_options else "--set"
        raise InputError(f"{flag} has no part without --min. Give --min too, such as --min 3.")
    texts = texts_of(sources)
    if request.lang:
        setup = replace(setup, settings=replace(setup.settings, lang=parse_language(request.lang), lang_given=True))
    setup = setup.in_language_of([sources])
    lang = request.lang or setup.settings.lang
    count = request.n or (1 if config.strategy == ONE_TO_ONE else USUAL_COUNT)
    selector = None if request.min is None else Selector("filter", Rules(min=request.min), setup)
    paraphraser = Paraphraser.of(config, lang, count, seed=request.seed, cache=setup.settings.cache)
    chain = paraphraser.start(setup.settings.device, skips_unwritable=True)
    if selector:
        paraphrases = rejection_sample(texts, chain, selector, request.tries or USUAL_TRIES)
        if selector.signature:
            log.info(selector.signature)
    else:
        made = chain(texts)
        report_failures(texts, made)
        paraphrases = [[Candidate(*each) for each in enumerate(rewrites.texts)] for rewrites in made]
    chain.log_usage()
    return Paraphrased(sources, paraphrases, count, filtered=bool(selector))


def paraphrase(
    texts: Any,
    *,
    n: int | None = None,
    model: str | os.PathLike[str] | None = None,
    endpoint: str | None = None,
    extra_body: str | Mapping[str, object] | None = None,
    prompt: str | os.PathLike[str] | None = None,
    min: float | None = None,
    tries: int | None = None,
    lang: str | None = None,
    options: Mapping[str, object] | None = None,
    filter_model: str | os.PathLike[str] | None = None,
    fast: bool = False,
    source_column: str | int | None = None,
    text_column: str | int | None = None,
    encoding: str | None = None,
    seed: int = 0,
    device: str = "auto",
    cache: bool = True,
    **settings: object,
) -> pd.DataFrame:
    """Generate paraphrases with a chat model, on a server or on this machine, or with an encoder-decoder model.

    A source that fails gets fewer rows, or none, and a warning names it. For progress and a count of tokens,
    set the logger "harness" to INFO.

    Args:
        texts: A list or Series of texts, or a path, DataFrame or Dataset with a `source` or `text` column.
        n: How many paraphrases to make of each text; 5 by default.
        model: A hub name or a folder. With `endpoint`, the name that the server knows the model by.
        endpoint: The base URL of an OpenAI-compatible server. Its key is read from `OPENAI_API_KEY`.
            Without it, no text leaves this machine.
        extra_body: Further fields for each request to that server, such as `{"top_k": 20}`.
        prompt: A file with the prompt for a chat model, in which `{text}` stands for the text.
        min: Keep only paraphrases that the Filter grades at least this, and ask again for sources with too few.
        tries: With `min`, how many times to ask at most; 3 by default.
        lang: The language of the texts, such as `pt` or `pt-BR`. By default it is taken from them.
        options: With `min`, the Filter's options, as `--set` gives them: `{"filter.strict": True}`.
        filter_model: With `min`, a model from `train_filter` in place of the shipped Filter.
        fast: With `min`, use the Filter's fast models.
        source_column: The column with the texts, if its name is unusual.
        text_column: The same, under the name that `check_downstream` has for it.
        encoding: The encoding of a file that is not UTF-8.
        seed: Another seed gives other samples.
        device: Where local models run: `auto`, `cpu` or `cuda`.
        cache: Whether to keep replies and scores on disk, so that a repeated call pays for nothing twice.
        **settings: The command's other flags, such as `strategy`, `pivot`, `temperature`, `concurrency`,
            `timeout`, `beams` and `max_length`.

    Returns:
        A row for each paraphrase, with `item` (its source's position), `source`, `prediction`, `score` if `min`
        was given, and the input's other columns. A row has its source's label in the index.

    Raises:
        InputError: If the texts or a setting cannot be used.
        ModelError: If the model cannot be had, the server is down or refuses the key, or most sources fail.

    Example:
        >>> import harness
        >>> made = harness.paraphrase(["Close the door."], n=2, model="google-t5/t5-small", beams=2)
        >>> made[["item", "source"]].values.tolist()
        [[0, 'Close the door.'], [0, 'Close the door.']]
    """
    request = updated(ParaphraseRequest(), {"n": n, "min": min, "tries": tries, "lang": lang, "seed": seed})
    asking = {"model": model, "endpoint": endpoint, "extra_body": extra_body, "prompt": prompt}
    config = updated(ParaphraseConfig(), asking | settings)
    setup = configure(options=options, filter_model=filter_model, fast=fast, device=device, cache=cache)
    sources = read_sources(texts, {"source": source_column, "text": text_column}, encoding)
    return run(request, config, sources, setup).to_frame()


def rejection_sample(sources: Sequence[str], chain: Chain, selector: Selector, tries: int) -> list[list[Candidate]]:
    """Generates, selects and asks again, until each source has `chain.count` good paraphrases or the tries are up."""
    kept: list[list[Candidate]] = [[] for _ in sources]
    made = [Rewrites([]) for _ in sources]
    short = [item for item, source in enumerate(sources) if source]
    wanted = len(short)
    for attempt in range(tries):
        short_sources = [sources[item] for item in short]
        fresh = chain(short_sources, attempt)
        candidates = []
        for item, rewrites in zip(short, fresh, strict=True):
            made[item] = Rewrites([*made[item].texts, *rewrites.texts], rewrites.failure)
            candidates.append([scored.text for scored in kept[item]] + list(rewrites.texts))
        for item, best_first in zip(short, selector(short_sources, candidates), strict=True):
            kept[item] = best_first[: chain.count]
        short = [item for item in short if len(kept[item]) < chain.count]
        log.info(f"After try {attempt + 1}, {wanted - len(short)} of {counted(wanted, 'source')} have enough.")
        if not short:
            break
    still_short = set(short)
    report_failures(sources, [each if item in still_short else Rewrites(each.texts) for item, each in enumerate(made)])
    if short:
        warn(
            f"{counted(len(short), 'source')} of {wanted} fell short of {counted(chain.count, 'good paraphrase')}, "
            f"and {sum(not kept[item] for item in short)} got none: {named(sources, short)}. "
            "Raise --tries, lower --min, or use a stronger model."
        )
    return kept


def read_sources(data: Any, columns: Columns, encoding: str | None) -> Corpus:
    """From plain lines, a list, or a table with a source or a text column. Blank lines at the end of a file go."""
    files = Files(encoding, columns)
    role = "text" if "text" in files.columns and "source" not in files.columns else "source"
    if isinstance(data, str | os.PathLike):
        path = os.fspath(data)
        if files.is_table(path, role):
            texts, cells = _from_table(files.table(path, role), role)
        else:
            texts = ["".join(row) for row in files.side(path, "source").rows]
            cells = None
        return _corpus(shown(path), texts[: filled_length(texts)], cells)
    if inputs.is_table(data):
        table = inputs.read_table(data, columns=columns, bare=role)
        return _corpus("The input", *_from_table(table, role), index=table.index)
    return _corpus("The input", inputs.read_texts(data), None, index=data.index if hasattr(data, "iloc") else None)


def texts_of(sources: Corpus) -> list[str]:
    return [item.source or "" for item in sources.items]


def _from_table(table: Table, role: str) -> tuple[list[str], list[dict[str, Any]] | None]:
    if role not in table.chosen and not table.find(role) and table.find("text"):
        role = "text"
    own = table.find(role, required=True)
    others = [{column: cell for column, cell in cells.items() if column not in own} for _, cells in table.records]
    return list(table.single(role)), others


def _corpus(name: str, texts: Sequence[str], cells: Sequence[Mapping[str, Any]] | None, index: Any = None) -> Corpus:
    if not any(texts):
        raise InputError(f"{name} has no text. Give one text on each line or row.")
    for note in diagnose(Corpus(name, [Item((), text) for text in texts]), None, ["sources"]):
        warn(f"{name}: {note}")
    return Corpus(name, [Item(("",), text) for text in texts], columns=cells, index=index)
