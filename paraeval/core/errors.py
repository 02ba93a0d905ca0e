"""The exceptions and the warning that the library raises."""

from __future__ import annotations

import contextlib
import difflib
import warnings
from collections.abc import Iterable, Iterator, Sequence

from paraeval.core.keywords import with_keywords


class _Message(Exception):
    """It is written with the command's flags, and shown with Python's keywords unless a command is running."""

    names_flags = False

    def __str__(self) -> str:
        message = super().__str__()
        return message if _Message.names_flags else with_keywords(message)


@contextlib.contextmanager
def naming_flags() -> Iterator[None]:
    """For as long as a command runs, in all its threads."""
    before = _Message.names_flags
    _Message.names_flags = True
    try:
        yield
    finally:
        _Message.names_flags = before


class ParaevalError(_Message):
    """Base of every error that paraeval raises. The message is one line and names the fix.

    Examples:
        >>> import paraeval
        >>> try:
        ...     paraeval.score(["a cat"], references=["a dog"], metrics=["blue"])
        ... except paraeval.ParaevalError as error:
        ...     print(error)
        Unknown metric 'blue'. Did you mean 'bleu'?
    """


class InputError(ParaevalError, ValueError):
    """Texts, files or options that cannot be scored as given. It is a `ValueError` too.

    Examples:
        >>> import paraeval
        >>> paraeval.score(["a cat"], references=["a cat", "a dog"])  # doctest: +ELLIPSIS
        Traceback (most recent call last):
        paraeval.core.errors.InputError: There are 1 item in predictions but 2 in references. ...
    """


class SettingError(InputError):
    """A value that a record cannot take. A validator of the whole record names the `key` to blame."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key = key


class ModelError(ParaevalError):
    """A model or other resource that is missing or unfit for the job.

    Examples:
        >>> import paraeval
        >>> scorer = paraeval.Scorer(["filter"], filter_model="lost.json")
        >>> scorer(["a cat"], sources=["a dog"])  # doctest: +ELLIPSIS
        Traceback (most recent call last):
        paraeval.core.errors.ModelError: Cannot read the Filter model lost.json: ...
    """


class ParaevalWarning(_Message, UserWarning):
    """The score was computed, but may not mean what the caller expects.

    Examples:
        >>> import warnings
        >>> import paraeval
        >>> with warnings.catch_warnings(record=True, action="always") as caught:
        ...     report = paraeval.score([""], references=["a dog"], metrics=["bleu"])
        >>> caught[0].category is paraeval.ParaevalWarning
        True
    """


def warn(message: str) -> None:
    warnings.warn(ParaevalWarning(message), stacklevel=3)


def warn_by_system(notes: Sequence[tuple[str, str]], systems: int) -> None:
    """Each note once, after the names of the systems that it concerns."""
    names: dict[str, list[str]] = {}
    for name, note in notes:
        names.setdefault(note, []).append(name)
    for note, concerned in names.items():
        warn(f"{', '.join(dict.fromkeys(concerned))}: {note}" if systems > 1 else note)


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the nearest known one or else all of them."""
    names = list(known)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names) or '(none)'}."
    return InputError(f"Unknown {kind} {name!r}. {hint}")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def first_line(error: BaseException) -> str:
    """Another library's message, cut to fit inside one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:200].rstrip(".") if lines else type(error).__name__
