"""From a path to files, and from a file's bytes to lines."""

from __future__ import annotations

import bz2
import codecs
import collections
import contextlib
import functools
import glob
import gzip
import io
import itertools
import lzma
import os
import re
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from paraeval.core.errors import InputError
from paraeval.core.store import needing_space

LONGEST_PIECE = 1 << 20
_START_BYTES = 1 << 16
_HEAD_LINES = 2000
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
# What Spark, Hugging Face's `datasets` and people leave beside the shards.
_NOT_A_SHARD = re.compile(r"[._].*|readme.*|license.*|dataset_infos?\.json|state\.json", re.IGNORECASE)
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or zip archive. Save the sheet as CSV or .xlsx, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Office document. Save it as CSV or plain text",
    b"%PDF-": "a PDF. Save the text as a plain file",
    b"\x80\x04\x95": "a Python pickle. Save the table as Parquet or JSONL",
    b"\x80\x05\x95": "a Python pickle. Save the table as Parquet or JSONL",
    b"\x93NUMPY": "a NumPy array. Save the texts as JSONL",
    b"SQLite format 3\0": "an SQLite database. Export the table as CSV",
}
_COMPRESSED = re.compile(r"\.(?:gz|zstd?|xz|bz2)$")
_YAML_PARENT = re.compile(r"^(?:[a-z_][\w-]*: *\n *(?:- |[\w-]+:)|- \w+: .*\n  \w+:)", re.MULTILINE)
_YAML_LINE = re.compile(r"[\s#]|- |---|[\w-]+:(?:\s|$)")
_SNIFFED_LINES = 50
_XML_ROOT = re.compile(r"<(?:\?xml\b|!DOCTYPE\b|([^\W\d][\w:.-]*)(?:\s[^<>]*)?>)", re.IGNORECASE)


def _open_zstd(file: IO[bytes]) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(file, "zstd")


_COMPRESSIONS: dict[bytes, tuple[str, Callable[[IO[bytes]], Any]]] = {
    b"\x1f\x8b": ("gzip", gzip.open),
    b"\x28\xb5\x2f\xfd": ("zstd", _open_zstd),
    b"\xfd7zXZ\0": ("xz", lzma.open),
    b"BZh91AY&SY": ("bzip2", bz2.open),
}


class InputFile:
    """A file, or standard input for `-`, unpacked if it is compressed. It can be read again, even if it is a pipe.

    `fix` is the advice for a wrong encoding, where the command has no --encoding. `content` stands in for the file.
    """

    def __init__(self, path: str, encoding: str | None = None, *, fix: str = "", content: bytes | None = None) -> None:
        self.path = path
        self.name = shown(path)
        self._encoding = encoding
        self._fix = fix
        self._content = content
        self._copy: IO[bytes] | None = None
        if content is None and not os.path.isfile(path):
            with self.open() as stream:
                self._copy_from(stream)
        self.start = self._read_start()
        for magic, (compression, unpack) in _COMPRESSIONS.items():
            if content is None and self.start.startswith(magic):
                self._unpack(compression, unpack)

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The bytes from the start. The readings of a copy share one position, so they must not overlap."""
        try:
            if self._content is not None:
                yield io.BytesIO(self._content)
            elif self._copy:
                with open(self._copy.fileno(), "rb", closefd=False) as file:
                    file.seek(0)
                    yield file
            elif self.path != "-":
                with open(self.path, "rb") as file:
                    yield file
            elif sys.stdin is None:
                raise InputError("Cannot read standard input: it is closed. Give a file, or pipe one in.")
            else:
                yield sys.stdin.buffer
        except FileNotFoundError:
            raise InputError(f"{self.path} does not exist. Check the path.") from None
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}. Give a readable file.") from error

    @functools.cached_property
    def head(self) -> list[str]:
        """The first lines, by which a layout is recognised."""
        lines = []
        characters = 0
        for piece in itertools.islice(self.pieces(LONGEST_PIECE), _HEAD_LINES):
            lines.append(piece.rstrip("\r\n"))
            characters += len(piece)
            if characters >= LONGEST_PIECE:
                break
        return lines

    def lines(self) -> Iterator[str]:
        return (line.rstrip("\r\n") for line in self.pieces())

    def pieces(self, longest: int = -1) -> Iterator[str]:
        """The lines with their ends. One that is over `longest` comes in several pieces."""
        for magic, problem in _NOT_TEXT.items():
            if self.start.startswith(magic):
                raise InputError(f"{self.name} is {problem}.")
        marked = next((codec for mark, codec in _MARKS.items() if self.start.startswith(mark)), None)
        codec = marked or self._encoding or "utf-8"
        # A stray CR is part of a model's text, and ends lines only in a file that has no LF.
        newline = None if b"\r" in self.start and b"\n" not in self.start.rstrip() else "\n"
        line = 1
        try:
            with self.open() as file, io.TextIOWrapper(file, codec, newline=newline) as text:
                while piece := text.readline(longest):
                    if "\0" in piece:
                        fix = self._fix or "If it is UTF-16 without a byte-order mark, pass --encoding utf-16-le."
                        raise InputError(f"{self.name}, line {line}: a NUL byte, so this is not plain text. {fix}")
                    if piece := piece.lstrip("\ufeff"):  # Files that were joined with `cat` have a mark at each seam.
                        yield piece
                    line += piece.endswith("\n")
        except LookupError:
            raise InputError(f"Unknown encoding {codec!r}. Give one such as cp1252 or utf-16-le.") from None
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object.count(b"\n", 0, error.start)
            fix = self._fix or "Save the file as UTF-8, or name its encoding, such as --encoding cp1252."
            raise InputError(f"{self.name}, line {line}: not valid {codec.upper()}. {fix}") from None

    def _read_start(self) -> bytes:
        with self.open() as file:
            return file.read(_START_BYTES)

    def _unpack(self, compression: str, unpack: Callable[[IO[bytes]], Any]) -> None:
        with self.open() as file:
            try:
                self._copy_from(unpack(file))
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                raise InputError(f"{self.name} is a damaged {compression} file. Compress or copy it again.") from error
        self.start = self._read_start()

    def _copy_from(self, stream: IO[bytes]) -> None:
        with needing_space():
            self._copy = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - It lives as long as this object.
        weakref.finalize(self, self._copy.close)
        while chunk := stream.read(LONGEST_PIECE):
            with needing_space(), open(self._copy.fileno(), "wb", closefd=False) as copy:
                copy.write(chunk)


def read_lines(path: str, encoding: str | None = None) -> list[str]:
    return list(InputFile(path, encoding).lines())


def decode_lines(data: bytes, name: str, encoding: str | None = None, fix: str = "") -> list[str]:
    return list(InputFile(name, encoding, fix=fix, content=data).lines())


class Shards(str):
    """The paths that a shell has made of a glob. They stand wherever one path does, and the first names them."""

    __slots__ = ("paths",)
    paths: Sequence[str]

    def __new__(cls, paths: Sequence[str]) -> Shards:
        shards = super().__new__(cls, f"{paths[0]} and the other files")
        shards.paths = paths
        return shards


def is_sharded(path: str) -> bool:
    """Whether the path is a folder or a glob. A file's own name is never taken for a glob."""
    return isinstance(path, Shards) or os.path.isdir(path) or (not os.path.exists(path) and glob.escape(path) != path)


def shards_of(path: str) -> list[str]:
    """The files that a path stands for. Those of a folder or a glob come in order of name, with 2 before 10."""
    if not is_sharded(path):
        return [path]
    if isinstance(path, Shards):
        return [shard for each in path.paths for shard in shards_of(each)]
    pattern = os.path.join(glob.escape(path), "**") if os.path.isdir(path) else path
    found = [name for name in glob.glob(pattern, recursive=True) if os.path.isfile(name)]
    if os.path.isdir(path):
        found = [name for name in found if not any(map(_NOT_A_SHARD.fullmatch, Path(name).relative_to(path).parts))]
    if not found:
        raise InputError(f"{path} holds no file to read. Check the path.")
    suffixes = collections.Counter(suffix(uncompressed(name)) for name in found)
    if os.path.isdir(path) and len(suffixes) > 1:
        ((commonest, _),) = suffixes.most_common(1)
        example = os.path.join(path, f"*.{commonest}*")
        raise InputError(
            f"{path} holds files of several kinds. Choose some with a glob in quotes, such as '{example}'."
        )
    return sorted(found, key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(20), name))


def shown(path: str) -> str:
    return "standard input" if path == "-" else path


def suffix(path: str) -> str:
    """The lower-cased extension, without its dot and without `.gz`."""
    return Path(path.lower().removesuffix(".gz")).suffix[1:]


def uncompressed(path: str) -> str:
    """The name that the file had before it was compressed."""
    return _COMPRESSED.sub("", path)


def refuse_markup(path: str, lines: Iterable[str], fix: str) -> None:
    """`fix` says what to give in place of XML or YAML."""
    filled = (line.rstrip() for line in lines if line.strip())
    start = list(itertools.islice(filled, _SNIFFED_LINES))
    if suffix(uncompressed(path)) in ("yml", "yaml") or _is_yaml(start):
        raise InputError(f"{shown(path)} is YAML, which paraeval does not read. {fix}")
    if start and _is_xml(start[0], itertools.chain(start, filled)):
        raise InputError(f"{shown(path)} is XML, which paraeval does not read. {fix}")


def _is_yaml(start: list[str]) -> bool:
    """Some key has others or a list under it, and no line is plain text."""
    return all(map(_YAML_LINE.match, start)) and bool(_YAML_PARENT.search("\n".join(start)))


def _is_xml(first: str, lines: Iterator[str]) -> bool:
    """XML has a declaration, or an element that opens on the first line and closes only on the last."""
    root = _XML_ROOT.match(first.strip())
    if root is None or root[1] == "s":  # <s> starts a decoder's sentence.
        return False
    if root[1] is None:
        return True
    closing = f"</{root[1]}>"
    tags = 0
    for line in lines:
        tags += line.count("<")
        if closing in line:
            return tags > 2 and line.endswith(closing) and next(lines, None) is None
    return False
