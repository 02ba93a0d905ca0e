"""A reward function for reinforcement learning, in TRL's form."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeGuard, Unpack

from paraeval.core.corpus import MAX_CHARACTERS
from paraeval.core.errors import InputError, counted
from paraeval.jobs.configuration import AnyMetric, Keywords
from paraeval.jobs.scoring import Scorer
from paraeval.metrics import registry
from paraeval.results.report import scored_of
from paraeval.text import equality
from paraeval.text.canonical import canonical, words
from paraeval.text.unwrap import is_wrapped

Turn = str | Sequence[Mapping[str, Any]] | None
"""A prompt or a completion: plain text, or a list of chat messages."""

_LENGTH_FACTOR = 3
_LENGTH_ALLOWANCE = 60
_FEWEST_ECHOED_WORDS = 3
_NOT_TEXT = re.compile("[\ud800-\udfff]")


class Reward:
    """A reward function in TRL's form, for plain and chat completions. It can be pickled.

    A completion earns its Filter grade, from 0 to 5. It earns `lowest`, and is never shown to the metric, if it is
    empty, holds the whole source or a line of the prompt, is wrapped in remarks, quotes or a list, or is over three
    times as long as its source plus 60 characters.

    Args:
        source_column: The dataset's column of texts to paraphrase, which the trainer passes as a keyword. With None,
            the prompt, or its last user message, is the source.
        metric: The name or class of a metric that needs only a source, and for which higher is better.
        lowest: The reward of a completion that is refused, or that the metric cannot score or read to its end.
        **settings: Any of `Scorer`'s keywords, such as `lang`, `fast` or `device`.

    Raises:
        InputError: If the metric needs more than a source, or lower is better for it.

    Examples:
        >>> reward = Reward(source_column="source", metric="jaccard")
        >>> prompts = ["Paraphrase: close the door"] * 3
        >>> completions = ["shut that door", "Paraphrase: close the door", [{"role": "assistant", "content": ""}]]
        >>> reward(prompts=prompts, completions=completions, source=["close the door"] * 3)
        [80.0, 0.0, 0.0]
    """

    def __init__(
        self,
        source_column: str | None = "source",
        *,
        metric: AnyMetric = "filter",
        lowest: float = 0.0,
        **settings: Unpack[Keywords],
    ) -> None:
        chosen = registry.metric_class(metric)
        if set(chosen.needs) - {"source"} or not chosen.higher_is_better:
            raise InputError(
                f"{chosen.name} cannot be a reward. Choose a metric that needs only a source, where higher is better."
            )
        self.__name__ = f"paraeval_{chosen.name}"  # TRL logs a reward under this name.
        self._metric = chosen.name
        self._source_column = source_column
        self._lowest = float(lowest)
        self._scorer = Scorer([metric], **settings)

    def __call__(
        self, prompts: Sequence[Turn] | None = None, completions: Sequence[Turn] = (), **columns: Any
    ) -> list[float]:
        """Reward a batch.

        Args:
            prompts: Each completion's prompt, as text or as chat messages.
            completions: What the model wrote, as text or as chat messages.
            **columns: The dataset's other columns, and whatever else the trainer passes.

        Returns:
            A float for each completion. No completion raises an exception.

        Raises:
            InputError: If the column of sources is missing, or has not one entry for each completion.
            ModelError: If the metric asks a server, and that fails.
        """
        prompts = [None] * len(completions) if prompts is None else prompts
        sources = self._sources(prompts, columns)
        if not len(prompts) == len(sources) == len(completions):
            raise InputError(
                f"There are {counted(len(completions), 'completion')}, {counted(len(prompts), 'prompt')} and "
                f"{counted(len(sources), 'source')}. Give a prompt and a source for each completion."
            )
        texts = [_last_text(completion, "assistant") for completion in completions]
        fit = [index for index, text in enumerate(texts) if _is_fit(text, sources[index], prompts[index])]
        rewards = [self._lowest] * len(texts)
        if fit:
            report = self._scorer([texts[index] for index in fit], sources=[sources[index] for index in fit])
            result = report[self._metric]
            for index, score, truncated in zip(fit, result.segments, scored_of(result).truncated, strict=True):
                rewards[index] = self._lowest if score is None or truncated else score
        return rewards

    def _sources(self, prompts: Sequence[Turn], columns: Mapping[str, Any]) -> list[str]:
        if self._source_column is None or self._source_column == "prompt":
            return [_last_text(prompt, "user") for prompt in prompts]
        if self._source_column not in columns:
            raise InputError(
                f"The reward was given no column {self._source_column!r}. Add the texts to paraphrase to the dataset "
                "under that name, or set source_column; None takes the prompts."
            )
        return [source.strip() if isinstance(source, str) else "" for source in columns[self._source_column]]


def _texts(turn: Turn, role: str | None = None) -> list[str]:
    """The text of each message, of one role or of all."""
    messages = turn if _is_list(turn) else [turn]
    return [
        _content(message)
        for message in messages
        if role is None or not isinstance(message, Mapping) or message.get("role", role) == role
    ]


def _content(part: object) -> str:
    """The text in a message or in its parts. Whatever is not text, such as an image or a tool call, has none."""
    if isinstance(part, Mapping):
        return _content(part.get("content") or part.get("text"))
    if _is_list(part):
        return "".join(map(_content, part))
    return part if isinstance(part, str) else ""


def _is_list(value: object) -> TypeGuard[Iterable[object]]:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping)


def _last_text(turn: Turn, role: str) -> str:
    return ["", *_texts(turn, role)][-1].strip()


def _is_fit(completion: str, source: str, prompt: Turn) -> bool:
    """Whether a completion is a plain attempt at a rewrite, which the metric can be trusted to grade."""
    longest = min(MAX_CHARACTERS, _LENGTH_FACTOR * len(source) + _LENGTH_ALLOWANCE)
    if len(completion) > longest or len(source) > MAX_CHARACTERS or _NOT_TEXT.search(completion + source):
        return False
    if equality.is_empty(completion) or equality.is_empty(source) or is_wrapped(completion, source):
        return False
    if equality.is_copy(source, completion) or _holds(completion, source):
        return False
    return not any(_holds(completion, line) and not _holds(source, line) for line in _instructions(prompt, source))


def _instructions(prompt: Turn, source: str) -> list[str]:
    """The prompt's own sentences, less the source, where they are long enough that a rewrite has no cause to match."""
    sentences = re.split(r"\n|(?<=[.!?:]) ", "\n".join(_texts(prompt)).replace(source, "\n"))
    return [sentence for sentence in sentences if len(words(canonical(sentence))) >= _FEWEST_ECHOED_WORDS]


def _holds(text: str, part: str) -> bool:
    """Whether all the words of `part` stand together in `text`."""
    return f" {' '.join(words(canonical(part)))} " in f" {' '.join(words(canonical(text)))} "
