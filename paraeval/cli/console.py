"""Results go to standard output or a file; progress, warnings and errors to standard error."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from paraeval.core.errors import InputError, ParaevalWarning
from paraeval.output.escaping import plain

if TYPE_CHECKING:
    from paraeval.models.model_cache import ModelCache
    from paraeval.results.segments import Row, RowTable


class RowFile(NamedTuple):
    """Rows and where they go. The `path` of standard output is `-`."""

    path: str
    format: str
    table: RowTable


def say(message: str) -> None:
    """A message that cannot be shown must not cost the results."""
    with contextlib.suppress(OSError):
        print(plain(message), file=sys.stderr)


def emit(parts: str | Iterable[str], path: str | None = None) -> None:
    """Write text to a file, or to standard output if `path` is None or `-`."""
    parts = [parts] if isinstance(parts, str) else parts
    if path and path != "-":
        from paraeval.core.storage import write_text

        write_text(path, parts)
        return
    if sys.stdout is None:
        raise InputError("Cannot write to standard output: it is closed. Send it to a file or a terminal.")
    try:
        sys.stdout.writelines(parts)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write to standard output: {error.strerror}. Send it elsewhere.") from error


def emit_rows(rows: Iterable[Row], columns: Sequence[str], path: str | None, format: str | None = None) -> None:
    """Write rows in `format`, or else in that of the file's suffix. Standard output takes JSON Lines by default."""
    from paraeval.output.rows import render_rows, write_rows

    if path and path != "-":
        write_rows(rows, columns, path, format)
    else:
        emit(render_rows(rows, columns, format or "jsonl"))


def check_one_stream(paths: Mapping[str, str | None]) -> None:
    """`paths` has the file that each flag names."""
    if len(flags := [flag for flag, path in paths.items() if path == "-"]) > 1:
        raise InputError(f"Standard output (-) can take one file only. Give {flags[0]} or {flags[1]} a name.")


def emit_together(files: Sequence[RowFile], texts: Mapping[str, str] | None = None) -> None:
    """No file is replaced until all are written, and standard output too. `texts` has further files by their paths."""
    from paraeval.core.storage import Writer, writing_together
    from paraeval.output.rows import write_table

    def write_text(text: str, file: IO[bytes]) -> None:
        file.write(text.encode(errors="backslashreplace"))

    texts = texts or {}
    writers: dict[str, Writer] = {path: functools.partial(write_text, text) for path, text in texts.items()}
    writers |= {file.path: functools.partial(write_table, file.table, file.path, file.format) for file in files}
    with writing_together({path: write for path, write in writers.items() if path != "-"}):
        for file in files:
            if file.path == "-":
                emit_rows(file.table.rows, file.table.columns, "-", file.format)
        if "-" in texts:
            emit(texts["-"])


@contextlib.contextmanager
def showing_warnings() -> Iterator[None]:
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    with warnings.catch_warnings():
        warnings.simplefilter("always", ParaevalWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        yield


@contextlib.contextmanager
def keeping_warnings() -> Iterator[list[str]]:
    """Gives a list that gains each warning as it is shown."""
    kept: list[str] = []
    show = warnings.showwarning

    def keep_and_show(message: Warning | str, *details: Any) -> None:
        kept.append(str(message))
        show(message, *details)

    warnings.showwarning = keep_and_show  # type: ignore[assignment]
    try:
        yield kept
    finally:
        warnings.showwarning = show


@contextlib.contextmanager
def progress(models: ModelCache) -> Iterator[Callable[[int, int], None] | None]:
    """On a terminal: one bar for the pairs, and beneath it one for the texts that a model is reading."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with contextlib.ExitStack() as stack:

        def bar(label: str, unit: str, position: int) -> Callable[[int, int], None]:
            shown = stack.enter_context(tqdm(desc=label, unit=unit, leave=False, delay=0.5, position=position))

            def move(done: int, total: int) -> None:
                if done < shown.n or total != shown.total:
                    shown.total = total
                    shown.n = shown.last_print_n = 0
                shown.update(done - shown.n)

            return move

        pairs = bar("scoring", " pairs", position=0)
        models.on_batch = bar("encoding", " texts", position=1)
        try:
            yield pairs
        finally:
            models.on_batch = None
