"""From texts to rows of paraphrases: what `paraeval paraphrase` and `harness.paraphrase` both do."""

from __future__ import annotations

import functools
import math
import numbers
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from harness.paraphrasing.filling import fill
from harness.paraphrasing.paraphraser import Paraphraser
from harness.paraphrasing.ranking import Ranker, Scored
from harness.paraphrasing.recipes import ONE_TO_ONE, USUAL_COUNT, USUAL_TRIES, Paraphrasing
from harness.paraphrasing.shortfall import report_failures
from harness.paraphrasing.sources import read_sources, texts_of
from harness.runs.progress import log
from harness.runs.settings import updated
from harness.training.recipes import MOST_SEED
from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError
from paraeval.core.settings import parse_extra_body
from paraeval.jobs.configuration import Setup, check_whole, configure
from paraeval.results.segments import Carried

if TYPE_CHECKING:
    import pandas as pd

_TOP_GRADE = 5


@dataclass(frozen=True)
class Order:
    """What to make of each text. With `least`, only paraphrases that the Filter grades so high count.

    Without `lang`, the language is taken from the texts.
    """

    recipe: Paraphrasing
    lang: str | None = None
    count: int | None = None
    least: float | None = None
    tries: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name, value in (("n", self.count), ("tries", self.tries)):
            if value is not None:
                check_whole(name, value, least=1)
        check_whole("seed", self.seed, least=0)
        if self.seed > MOST_SEED:
            raise InputError(f"The seed cannot be {self.seed}. Give one from 0 to {MOST_SEED}.")
        if self.least is None and self.tries:
            raise InputError("--tries counts the rounds of --min. Give --min too, such as --min 3.")
        is_grade = isinstance(self.least, numbers.Real) and math.isfinite(self.least) and self.least <= _TOP_GRADE
        if self.least is not None and not is_grade:
            raise InputError(f"--min is a grade of the Filter, from 0 to {_TOP_GRADE}, not {self.least!r}. Try 3.")


@dataclass(frozen=True)
class Paraphrased:
    """`paraphrases` has those of each source. They have scores if they were `filtered`."""

    sources: Corpus
    paraphrases: Sequence[Sequence[Scored]]
    count: int
    filtered: bool

    @property
    def columns(self) -> list[str]:
        return [*self._own_columns, *self._carried.names.values()]

    def rows(self) -> Iterator[dict[str, Any]]:
        for item, source in enumerate(texts_of(self.sources)):
            carried = self._carried.cells(self.sources, item)
            for text, score in self.paraphrases[item]:
                row = {"item": item, "source": source, "prediction": text, "score": score}
                yield {column: row[column] for column in self._own_columns} | carried

    def lines(self) -> Iterator[str]:
        """`count` lines for every source, blank where it has fewer paraphrases, so that none shifts."""
        for paraphrases in self.paraphrases:
            for text, _ in paraphrases:
                yield " ".join(text.split()) + "\n"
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


def carry_out(order: Order, sources: Corpus, setup: Setup) -> Paraphrased:
    """`setup` says where models run and whether the cache is used, and how the Filter scores."""
    if order.least is None and setup.options:
        flag = "--filter-model" if "filter.model" in setup.options else "--set"
        raise InputError(f"{flag} has no part without --min. Give --min too, such as --min 3.")
    texts = texts_of(sources)
    setup = setup.in_language_of([sources])
    lang = order.lang or setup.settings.lang
    count = order.count or (1 if order.recipe.strategy == ONE_TO_ONE else USUAL_COUNT)
    rank = None if order.least is None else Ranker(setup, "filter", order.least)
    paraphraser = Paraphraser.of(order.recipe, lang, count, seed=order.seed, cache=setup.resources.cache)
    chain = paraphraser.start(setup.settings.device, skips_unwritable=True)
    if rank:
        paraphrases = fill(texts, chain, rank, order.tries or USUAL_TRIES)
        if rank.signature:
            log.info(rank.signature)
    else:
        made = chain(texts)
        report_failures(texts, made)
        paraphrases = [list(map(Scored, rewrites.texts)) for rewrites in made]
    chain.log_usage()
    return Paraphrased(sources, paraphrases, count, filtered=bool(rank))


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
    given = {
        "model": model,
        "endpoint": endpoint,
        "extra_body": parse_extra_body(extra_body),
        "prompt": prompt,
        **settings,
    }
    order = Order(updated(Paraphrasing(), given), lang, n, min, tries, seed)
    setup = configure(lang=lang, options=options, filter_model=filter_model, fast=fast, device=device, cache=cache)
    sources = read_sources(texts, {"source": source_column, "text": text_column}, encoding)
    return carry_out(order, sources, setup).to_frame()
