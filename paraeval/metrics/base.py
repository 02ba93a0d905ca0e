"""What every metric is: statistics for each prediction, an aggregate of their sums, and a signature."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from paraeval.core.arrays import Array, divide
from paraeval.core.errors import InputError, counted, unknown
from paraeval.metrics.rows import MEAN, Rows

if TYPE_CHECKING:
    from paraeval.core.corpus import Corpus
    from paraeval.core.settings import Settings
    from paraeval.metrics.batch import Batch
    from paraeval.models.checkpoints import Checkpoint
    from paraeval.models.model_cache import ModelCache

NEEDS = ("source", "references", "group", "trees", "reference-trees", "exemplar-trees")
_TRUE = ("true", "yes", "1", "on")
_FALSE = ("false", "no", "0", "off")


@dataclass(frozen=True)
class Option:
    """A setting of one metric, which users give as `--set METRIC.OPTION=VALUE` or in `options=`.

    Attributes:
        kind: `str`, `bool`, `int` or `float`.
        default: The value when none is given. None means that the metric decides.
        help: A few words for `paraeval metrics NAME`.
        choices: The only values allowed, if there is such a list.
        bounds: The lowest and the highest number allowed.

    Examples:
        >>> Option(int, 2, "the order of the n-grams", bounds=(1, 4)).parse("order", "3")
        3
    """

    kind: type
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] = (0, math.inf)

    def parse(self, name: str, given: object) -> Any:
        """The value that `given` spells. Raises `InputError`, naming the option as `name`, if it is not allowed."""
        text = os.fspath(given) if isinstance(given, os.PathLike) else str(given).strip()
        if self.choices and text not in self.choices:
            raise unknown(f"value for {name}:", text, self.choices)
        if self.kind is str:
            return text
        if self.kind is bool:
            if text.lower() not in _TRUE + _FALSE:
                raise InputError(f"{name} must be true or false, not {text!r}.")
            return text.lower() in _TRUE
        return self._number(name, text)

    def _number(self, name: str, text: str) -> Any:
        try:
            number = self.kind(text)
        except ValueError:
            number = math.nan
        low, high = self.bounds
        if low <= number <= high and number != math.inf and number != -math.inf:
            return number
        noun = "whole number" if self.kind is int else "number"
        span = f"of {low:g} or more" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a {noun} {span}, not {text!r}.")


class Metric:
    """The base of every metric. Subclass it, set the class attributes, and write `statistics`.

    By default a score is the mean of the predictions' scores: return `self.mean_rows(scores)`. For any other
    score, name your `columns` and write `aggregate`. Confidence intervals, paired tests and every output format then
    work from the rows. A metric is sent to other processes, so it holds settings and no models.

    Attributes:
        name: What `-m` and a report call it.
        title: Its heading in a table. The default is its name.
        needs: What it reads besides the predictions: any of "source", "references", "group" (an item's other
            predictions), "trees", "reference-trees" and "exemplar-trees".
        columns: The names of the columns of its statistics, so that `sums["words"]` works. The default is "total"
            and "count". One named "truncated" counts the texts that a model saw only in part, and sets off a warning.
        scale: The range or unit of its scores.
        higher_is_better: Which way is better.
        version: Raise it whenever a score changes. It is part of the signature, and so of the cache's keys.
        options: Its settings, by name. Their values are in `self.values`.
        uses_model: Whether it runs a model on this machine. If so, it stays in one process and can be cached.
        uses_endpoint: Whether it asks the server at `settings.endpoint`. If so, it never leaves the caller's process.
        trained_on: The rated sets that it learned from, which `correlate --benchmark` marks.
        based_on: The name of a metric whose statistics this one only restates, in `from_basis`. That metric is then
            in `self.basis`, with the user's options for it, and the two are computed and cached as one.

    Examples:
        >>> import numpy as np
        >>> import paraeval
        >>> class LengthRatio(paraeval.Metric):
        ...     name = "length-ratio"
        ...     needs = ("source",)
        ...     columns = ("predicted", "given")
        ...
        ...     def statistics(self, batch):
        ...         return np.column_stack([list(map(len, batch.predictions)), list(map(len, batch.sources))])
        ...
        ...     def aggregate(self, sums):
        ...         return sums["predicted"] / sums["given"]
        >>> paraeval.score(["ab", "c"], sources=["ab", "cdef"], metrics=[LengthRatio]).to_dict()
        {'length-ratio': 0.5}
    """

    name: ClassVar[str]
    title: ClassVar[str]
    needs: tuple[str, ...] = ()
    columns: tuple[str, ...] = MEAN
    scale: ClassVar[str] = "0-100"
    higher_is_better: bool = True
    version: ClassVar[int] = 1
    options: ClassVar[Mapping[str, Option]] = {}
    uses_model: ClassVar[bool] = False
    bears_int8: bool = False
    uses_endpoint: ClassVar[bool] = False
    trained_on: tuple[str, ...] = ()
    based_on: ClassVar[str | None] = None
    basis: Metric

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        needs: object = cls.needs
        if isinstance(needs, str):  # `("source")` is an easy slip for `("source",)`.
            cls.needs = (needs,) if needs else ()
        if hasattr(cls, "name") and not hasattr(cls, "title"):
            cls.title = cls.name

    def __init__(self, settings: Settings, values: Mapping[str, Any]) -> None:
        self.settings = settings
        self.values = {name: option.default for name, option in self.options.items()} | dict(values)

    def _suits_threads(self) -> bool:
        """Whether `statistics` is safe in several threads, and spends its time outside Python."""
        return False

    def statistics(self, batch: Batch) -> Array:
        """One row of finite numbers for each prediction, which can be summed over any set of items."""
        raise NotImplementedError

    def from_basis(self, rows: Rows) -> Rows:
        """In place of `statistics`, for a metric that is `based_on` another: its own rows from that one's."""
        raise NotImplementedError

    def aggregate(self, sums: Rows) -> Array:
        """The score of summed rows, over the last axis; NaN where it is undefined.

        The default divides the first column by the second, whatever their names.
        """
        return divide(sums[..., 0], sums[..., 1], np.nan)

    def segments(self, rows: Rows) -> Array:
        """The score of each prediction alone."""
        return self.aggregate(rows)

    def signature(self) -> dict[str, object]:
        """All of this metric's own choices that its score depends on."""
        return dict(self.values)

    def prepare(self, corpus: Corpus, models: ModelCache) -> Metric:
        """This metric, ready for one corpus. What depends on the whole corpus is worked out here."""
        return self

    def checkpoints(self) -> Sequence[Checkpoint]:
        """The models that `paraeval models download` fetches for it."""
        return ()

    def warnings(self, sums: Rows) -> Iterator[str]:
        """What the user should know about one system's score, given its summed rows and `sums["predictions"]`."""
        if "truncated" in sums.columns and (truncated := int(sums["truncated"])):
            yield (
                f"{self.name} saw only the start of the text for {counted(truncated, 'prediction')}: "
                "the rest was truncated at the model's token limit. Split long texts into sentences."
            )

    @staticmethod
    def mean_rows(scores: ArrayLike, truncated: ArrayLike | None = None, **others: ArrayLike) -> Rows:
        """Rows whose aggregate is the mean of the scores that are not NaN.

        Their columns are "total" and "count", then "truncated" if it is given, then the `others`. The metric's
        `columns` must name them all.
        """
        values = np.asarray(scores, np.float64)
        defined = ~np.isnan(values)
        if truncated is not None:
            others = {"truncated": truncated, **others}
        return Rows.of(total=np.where(defined, values, 0), count=defined, **others)

    @staticmethod
    def group_rows(scores: Array, sizes: Array) -> Rows:
        """Rows whose aggregate is the mean over items of each item's mean. `sizes` is `batch.sizes`."""
        rows = Metric.mean_rows(scores)
        return Rows.named(rows / np.repeat(sizes, sizes)[:, None], rows.columns)


def score_of(metric: Metric, sums: Array) -> Array:
    """A metric's aggregate of summed statistics, which get the metric's column names on the way in."""
    return np.asarray(metric.aggregate(Rows.named(sums, metric.columns)))
