"""`score` and `Scorer`: the scores of one system, for Python."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from paraeval.core.corpus import MAX_CHARACTERS, Corpus
from paraeval.core.errors import warn
from paraeval.core.settings import Settings
from paraeval.core.store import count_batches
from paraeval.jobs.configuration import (
    AnyMetric,
    Column,
    Data,
    Keywords,
    Setup,
    configure,
    listed_metrics,
    resampling_of,
)
from paraeval.jobs.wrapping import unwrap_or_warn
from paraeval.readers.inputs import read_corpus
from paraeval.results.report import Report
from paraeval.results.significance import with_intervals
from paraeval.text.ngrams import use_kernels

_WORTH_COMPILING = 750_000  # Characters of predictions
_ITEMS_MEASURED = 100


class Scorer:
    """Scores again and again with the same settings, and keeps its models between calls.

    A scorer can be pickled, as `Dataset.map` and data loaders need. The copy loads its own models.

    Args:
        metrics: Names of metrics, or `Metric` classes. With none, each call takes those that suit what it is given.

    Keyword Args:
        lang: The language's code, which picks tokenizers and models. By default, that of each call's texts.
        normalize: Any of `"special"`, `"lower"`, `"detok"`, `"bpe"` and `"quotes"`, to take formatting out.
        options: Metrics' options, as `--set` gives them: `{"rouge-l.stem": True}`.
        filter_model: A file from `train_filter`, in place of the shipped Filter.
        model: The encoder for `relevance` and `bertscore`: a name on the Hugging Face Hub, or a folder.
        layer: The encoder's layer; bert-score's by default.
        fast: Use small, fast models.
        precision: `"fp32"`, `"int8"` on a CPU, or `"fp16"` on CUDA. `"auto"` is int8 for the Filter on a CPU.
        device: `"auto"`, `"cpu"` or `"cuda"`.
        pick: Which of an item's candidates count: `"all"`, `"first"`, or `"best"`, which is an oracle.
        endpoint: The base URL of an OpenAI-compatible server, for the `judge` metric.
        extra_body: Further fields for each request to that server, such as `{"reasoning_effort": "low"}`.
        jobs: How many cores to score with.
        cache: Read and write the result cache, as the command does.
        ray: The address of a Ray cluster to score on.

    Raises:
        InputError: If a metric, an option or a setting is unknown.

    Examples:
        >>> scorer = Scorer(["rouge-1"], options={"rouge-1.measure": "recall"})
        >>> scorer.score(["a red fox"], references=["a red fox ran"]).to_dict()
        {'rouge-1': 75.0}
    """

    def __init__(self, metrics: AnyMetric | Iterable[AnyMetric] | None = None, **settings: Unpack[Keywords]) -> None:
        self.__setstate__((listed_metrics(metrics), configure(**settings).settings))

    def __getstate__(self) -> tuple[list[AnyMetric] | None, Settings]:
        """Loaded models stay behind, so a scorer pickles the same before and after use."""
        return self._metrics, self._setup.settings

    def __setstate__(self, state: tuple[list[AnyMetric] | None, Settings]) -> None:
        self._metrics, settings = state
        self._setup = Setup(settings)
        self._evaluator = self._setup.evaluator(self._metrics and self._setup.with_own_filter(self._metrics))

    def score(
        self,
        predictions: Data,
        *,
        sources: Data | None = None,
        references: Data | None = None,
        ci: bool = False,
        resamples: int = 1000,
        seed: int = 0,
        unwrap: bool = False,
        source_column: Column = None,
        prediction_column: Column = None,
        reference_column: Column = None,
        candidates: int | None = None,
        encoding: str | None = None,
        layout: str | None = None,
    ) -> Report:
        """Score one system. Calling the scorer does the same.

        The arguments, the result and the errors are those of `paraeval.score`.
        """
        resampling = resampling_of(resamples, seed) if ci else None
        corpus = read_corpus(
            predictions,
            sources=sources,
            references=references,
            columns={"source": source_column, "prediction": prediction_column, "reference": reference_column},
            encoding=encoding,
            candidates=candidates,
            layout=layout,
            pool_systems=True,
        )
        _warn_of_mixed_systems(corpus)
        corpus = unwrap_or_warn(corpus, self._setup.settings.normalize, asked=unwrap)
        if _is_worth_compiling(corpus):
            use_kernels()
        (report,) = self._evaluator.evaluate([corpus])
        return with_intervals(report, resampling) if resampling else report

    __call__ = score


def score(
    predictions: Data,
    *,
    sources: Data | None = None,
    references: Data | None = None,
    metrics: AnyMetric | Iterable[AnyMetric] | None = None,
    ci: bool = False,
    resamples: int = 1000,
    seed: int = 0,
    unwrap: bool = False,
    source_column: Column = None,
    prediction_column: Column = None,
    reference_column: Column = None,
    candidates: int | None = None,
    encoding: str | None = None,
    layout: str | None = None,
    **settings: Unpack[Keywords],
) -> Report:
    """Score one system's predictions.

    Args:
        predictions: A DataFrame, a `datasets.Dataset` or a file's path, whose columns are found by their usual names.
            Or a list, with a text or a list of candidates for each item.
        sources: Each item's source, unless `predictions` has a column of them: a list, a table or a path.
        references: Each item's reference or list of references, in the same forms.
        metrics: Names of metrics, or `Metric` classes. By default, those that suit what is given.
        ci: Add a 95% confidence interval to each score.
        resamples: How many bootstrap resamples the intervals draw.
        seed: The seed of the resamples.
        unwrap: Take off a chat model's remarks and quotes, and make its lists into several candidates.
        source_column: The column of sources, if its name is unusual: a name, a position from 1, or a path into
            nested JSON.
        prediction_column: The column of predictions, likewise.
        reference_column: The column of references, likewise.
        candidates: How many lines of a file belong to each source.
        encoding: The encoding of files that are not UTF-8.
        layout: The layout of a file, if it is not recognised.
        **settings: Any of `Scorer`'s keywords, such as `lang` or `fast`.

    Returns:
        Each metric's result. Its `to_frame()` has a row for each prediction, and keeps a frame's index and columns.

    Raises:
        InputError: If the texts cannot be read or lined up, a metric lacks what it needs, or a name is unknown.
        ModelError: If a metric's model is missing or unfit.

    Examples:
        >>> report = score(["the cat sat down"], sources=["the cat lay down"], metrics=["self-bleu"])
        >>> round(report["self-bleu"].score, 4)
        35.3553

        >>> import pandas
        >>> frame = pandas.DataFrame({"source": ["a b", "c d"], "prediction": ["a b", "c x"]}, index=[7, 3])
        >>> frame["copied"] = score(frame, metrics=["copy-rate"]).to_frame()["copy-rate"]
        >>> frame["copied"].to_dict()
        {7: 100.0, 3: 0.0}
    """
    return Scorer(metrics, **settings).score(
        predictions,
        sources=sources,
        references=references,
        ci=ci,
        resamples=resamples,
        seed=seed,
        unwrap=unwrap,
        source_column=source_column,
        prediction_column=prediction_column,
        reference_column=reference_column,
        candidates=candidates,
        encoding=encoding,
        layout=layout,
    )


def _is_worth_compiling(corpus: Corpus) -> bool:
    """A large file is not: it streams through less memory than Numba takes, and reading it is most of the work."""
    if count_batches(corpus.items) > 1 or corpus.size * MAX_CHARACTERS < _WORTH_COMPILING:
        return False
    sample = corpus.sample(_ITEMS_MEASURED)
    characters = sum(len(text) for item in sample for text in item.predictions)
    return characters / len(sample) * len(corpus.items) >= _WORTH_COMPILING


def _warn_of_mixed_systems(corpus: Corpus) -> None:
    """The command refuses such a table. In Python, the scores of its rows are what a caller is usually after."""
    if "system" in corpus.column_names and len({str(cells.get("system")) for cells in corpus.columns or ()}) > 1:
        warn(
            "The column 'system' has several values, and the report's scores pool them. "
            "If they name systems, paraeval.compare(table, group_by='system') scores each apart."
        )
