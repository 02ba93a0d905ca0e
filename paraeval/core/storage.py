"""Where paraeval keeps things on disk, and how it writes them without losing any."""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

from paraeval.core.errors import InputError

Writer = Callable[[IO[bytes]], object]
"""Writes the content of one file."""


def cache_folder() -> Path:
    if folder := os.environ.get("PARAEVAL_CACHE"):
        return Path(folder).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("paraeval")


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def content_hash(paths: Iterable[Path]) -> str:
    """A short name for the content of some files, wherever they lie."""
    return hashlib.sha256("".join(map(sha256, paths)).encode()).hexdigest()[:12]


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse, before any work, an output that cannot be written or would replace another file of the run."""
    taken = [(path, "an input") for path in inputs if path]
    for output in outputs:
        if output is None or output == "-":
            continue
        for path, role in taken:
            if _is_same_file(output, path):
                raise InputError(f"{output} is also {role} of this command. Choose another name for the output.")
        _check_writable(output)
        taken.append((output, "another output"))


def _is_same_file(output: str, other: str) -> bool:
    """`other` may be `-`, since the shell can feed standard input from the very file."""
    if other != "-" and os.path.realpath(output) == os.path.realpath(other):
        return True
    try:
        return os.path.isfile(output) and os.path.samestat(os.stat(output), os.stat(0 if other == "-" else other))
    except OSError:
        return False


def _check_writable(output: str) -> None:
    target = output if os.path.exists(output) else os.path.realpath(output)
    folder = os.path.dirname(os.path.abspath(target))
    if os.path.isdir(target):
        raise InputError(f"{output} is a folder. Give a file name.")
    if not os.path.isdir(folder):
        raise InputError(f"Cannot write {output}: its folder does not exist. Create the folder first.")
    if not os.access(target if os.path.exists(target) else folder, os.W_OK):
        raise InputError(f"Cannot write {output}: permission denied. Choose another place.")


@contextlib.contextmanager
def writing_together(writers: Mapping[str, Writer]) -> Iterator[None]:
    """Write a run's files, by their paths. They take their places if all are written and the block succeeds.

    Until then they have no name, so a kill leaves nothing behind. Only for the last copy does each get a hidden
    name. That follows from its own, so the next run clears away what a kill at that moment has left.
    """
    with contextlib.ExitStack() as stack:
        contents = {}
        for path, write in writers.items():
            with _writing(path):
                if _is_stream(path):
                    with open(path, "wb") as stream:
                        write(stream)
                else:
                    folder = os.path.dirname(os.path.realpath(path))
                    contents[path] = stack.enter_context(tempfile.TemporaryFile(dir=folder))
                    write(contents[path])
        yield
        for path, content in contents.items():
            stack.callback(_hidden(path, "new").unlink, missing_ok=True)
            with _writing(path), _hidden(path, "new").open("wb") as copy:
                content.seek(0)
                shutil.copyfileobj(content, copy)
                if os.path.exists(path):
                    shutil.copymode(path, copy.name)
        _swap_in(list(contents))


def _swap_in(paths: list[str]) -> None:
    """Old files step aside first, so that none is ever seen beside a new one. They come back if a rename fails."""
    with contextlib.ExitStack() as undo:
        for path in filter(os.path.exists, paths if len(paths) > 1 else ()):
            with _writing(path):
                os.replace(os.path.realpath(path), _hidden(path, "old"))
            undo.callback(os.replace, _hidden(path, "old"), os.path.realpath(path))
        for path in paths:
            with _writing(path):
                os.replace(_hidden(path, "new"), os.path.realpath(path))
            undo.callback(os.unlink, os.path.realpath(path))
        undo.pop_all()
    for path in paths:
        _hidden(path, "old").unlink(missing_ok=True)


def _hidden(path: str, role: str) -> Path:
    target = Path(os.path.realpath(path))
    return target.with_name(f".paraeval-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}.{role}")


def _is_stream(path: str | Path) -> bool:
    """A pipe or a device cannot be replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


@contextlib.contextmanager
def _writing(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error


@contextlib.contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds. Processes may race for it."""
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        with _writing(path):
            if _is_stream(path):
                yield Path(path)
                return
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            os.replace(scratch, target)
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


def write_text(path: str | Path, parts: Iterable[str]) -> None:
    """In UTF-8. Half of a surrogate pair, which a carried column or a file's name may hold, becomes its escape."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines(parts)


def write_bytes(path: str | Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}. Choose another place.") from error


def write_files(contents: Mapping[Path, str]) -> None:
    """Each text into its file, with any folders that it needs."""
    for path, text in contents.items():
        make_folder(path.parent)
        write_text(path, [text])
