"""The settings that every job shares: how to score, on what machine, and how to resample."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from paraeval.core.declarations import setting
from paraeval.core.errors import InputError

PRECISIONS = ("auto", "fp32", "int8", "fp16")
DEVICES = ("auto", "cpu", "cuda")
_OWN_REQUEST_FIELDS = ("model", "messages", "n", "stream")


def listed(given: str | Iterable[object]) -> tuple[str, ...]:
    """The names in a text with commas, or in a list of such texts.

    >>> listed(["bleu, ter", "chrf"])
    ('bleu', 'ter', 'chrf')
    """
    texts = [given] if isinstance(given, str) else [str(entry) for entry in given if entry]
    return tuple(name.strip() for text in texts for name in text.split(",") if name.strip())


def _parse_options(given: Mapping[str, object] | Iterable[str]) -> dict[str, object]:
    if isinstance(given, Mapping):
        return dict(given)
    options: dict[str, object] = {}
    for assignment in [given] if isinstance(given, str) else given:
        key, equals, value = str(assignment).partition("=")
        if not equals:
            raise InputError(f"Cannot read --set {assignment!r}. Write it as METRIC.OPTION=VALUE.")
        options[key.strip()] = value
    return options


def parse_extra_body(given: str | Mapping[str, object] | None) -> str:
    """Further fields for a chat request, as JSON that is the same for equal fields. It is empty if there are none.

    >>> parse_extra_body({"top_k": 20, "min_p": 0}) == parse_extra_body('{"min_p":0,"top_k":20}')
    True
    """
    if given is None or given == "":
        return ""
    try:
        fields = json.loads(given) if isinstance(given, str) else given
        text = json.dumps({**fields}, sort_keys=True, allow_nan=False)
    except (TypeError, ValueError):
        raise InputError("""--extra-body takes a JSON object, such as '{"top_k": 20}'.""") from None
    for name in _OWN_REQUEST_FIELDS:
        if name in fields:
            raise InputError(f"--extra-body cannot set {name!r}, which paraeval sets itself. Take it out.")
    return text if fields else ""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to score. Unless `lang_given`, English stands in for `lang` until the corpus shows another language."""

    lang: str = setting(
        "en", "Picks tokenizers and models. By default, the language of the text.", metavar="CODE", shown=""
    )
    lang_given: bool = False
    pick: str = setting(
        "all", "Which of an item's candidates count; best is an oracle.", choices=("all", "first", "best")
    )
    normalize: tuple[str, ...] = setting(
        (), "Any of special, lower, detok, bpe, quotes.", metavar="STEP,...", parse=listed
    )
    options: Mapping[str, object] = setting(
        {}, "An option of a metric.", flags=["--set"], metavar="METRIC.OPTION=VALUE", parse=_parse_options
    )
    filter_model: str | None = setting(
        None, "A model from `paraeval train-filter`, in place of the shipped Filter.", metavar="FILE"
    )
    model: str | None = setting(None, "Encoder for relevance and bertscore.", metavar="NAME_OR_DIR")
    layer: int | None = setting(None, "Its layer; bert-score's by default.", least=-math.inf)
    fast: bool = setting(False, "Small, fast models for filter, meaning, relevance and bertscore.")
    endpoint: str | None = setting(
        None, "An OpenAI-compatible server, such as http://127.0.0.1:8080/v1.", metavar="URL"
    )
    extra_body: str = setting(
        "", "Further fields for each request to that server.", metavar="JSON", parse=parse_extra_body
    )
    precision: str = setting("auto", "auto is int8 for the Filter on a CPU, and else fp32.", choices=PRECISIONS)

    # Where the work is done. None of these is in a signature.
    device: str = setting("auto", "Where models run.", choices=DEVICES, parse=str)
    jobs: int | None = setting(None, "Cores to score with; by default all for a model, else one.", least=1)
    cache: bool = setting(False, "Neither read nor write the result cache.", flags=["--no-cache"])
    ray: str | None = setting(None, "Run on this Ray cluster.", metavar="ADDRESS")

    def __post_init__(self) -> None:
        if self.fast and self.model:
            raise InputError("--fast chooses the model. Give either --fast or --model.")

    @property
    def metric_options(self) -> Mapping[str, object]:
        """`options`, with the Filter's model among them. They are keyed `METRIC.OPTION`."""
        return self.options if self.filter_model is None else {**self.options, "filter.model": self.filter_model}

    @property
    def paths(self) -> list[str]:
        """Files that options may name, such as a Filter model or word vectors. No output may replace them."""
        return [value for value in map(str, self.metric_options.values()) if "." in value or "/" in value]


@dataclass(frozen=True)
class ResamplingSettings:
    """How intervals and paired tests resample."""

    resamples: int = setting(1000, "Draw at least this many resamples.", least=20, most=10**6)
    seed: int = setting(0, "Random seed.", shown="0")
