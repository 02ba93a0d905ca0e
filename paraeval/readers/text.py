"""The one place where a file's bytes become lines."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from paraeval.core.errors import InputError
from paraeval.readers.decoding import decoded, opened, starts_with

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


def shown(path: str) -> str:
    return "standard input" if path == "-" else path


def suffix(path: str) -> str:
    """The lower-cased extension, without its dot and without `.gz`."""
    return Path(path.lower().removesuffix(".gz")).suffix[1:]


def uncompressed(path: str) -> str:
    """The name that the file had before it was compressed."""
    return _COMPRESSED.sub("", path)


def read_lines(path: str, encoding: str | None = None) -> list[str]:
    with opened(path, shown(path)) as file:
        return list(lines_of(file, shown(path), encoding))


def decode_lines(data: bytes, name: str, encoding: str | None = None, fix: str = "") -> list[str]:
    return list(lines_of(io.BytesIO(data), name, encoding, fix))


def lines_of(file: IO[bytes], name: str, encoding: str | None = None, fix: str = "") -> Iterator[str]:
    """Lines end at LF or CRLF, or at CR in a file with no LF; `str.splitlines` would cut at U+2028 too.

    `fix` is the advice for a wrong encoding, where the command has no --encoding.
    """
    return map(without_cr, lines_with_cr(file, name, encoding, fix))


def without_cr(line: str) -> str:
    return line.rstrip("\r")


def lines_with_cr(file: IO[bytes], name: str, encoding: str | None = None, fix: str = "") -> Iterator[str]:
    """`lines_of`, where each keeps the CR before its LF. Inside a CSV file's quotes, that belongs to the text."""
    for start, problem in _NOT_TEXT.items():
        if starts_with(file, start):
            raise InputError(f"{name} is {problem}.")
    first_line = 1
    for text in _passages(decoded(file, name, encoding, fix)):
        if "\0" in text:
            line = first_line + text.count("\n", 0, text.index("\0"))
            fix = fix or "If it is UTF-16 without a byte-order mark, pass --encoding utf-16-le."
            raise InputError(f"{name}, line {line}: a NUL byte, so this is not plain text. {fix}")
        lines = text.split("\n")
        if "\ufeff" in text:  # Files that were joined with `cat` have a byte-order mark at each seam.
            lines = [line.lstrip("\ufeff") for line in lines]
        if not lines[-1]:
            lines.pop()
        yield from lines
        first_line += len(lines)


def _passages(pieces: Iterable[str]) -> Iterator[str]:
    """The same text, with an LF in every line's end, and cut only after one."""
    held: list[str] = []
    has_lf = False
    for piece in pieces:
        if last_line := piece.rstrip("\r\n\x1a").rfind("\n") + 1:
            yield "".join([*held, piece[:last_line]])
            held.clear()
            has_lf = True
        held.append(piece[last_line:])
    rest = "".join(held).removesuffix("\x1a")
    yield rest if has_lf or "\n" in rest.rstrip("\r\n") else rest.replace("\r\n", "\n").replace("\r", "\n")


def refuse_markup(path: str, lines: Sequence[str], fix: str) -> None:
    """`fix` says what to give in place of XML or YAML."""
    if suffix(uncompressed(path)) in ("yml", "yaml") or _is_yaml(lines):
        raise InputError(f"{shown(path)} is YAML, which paraeval does not read. {fix}")
    if _is_xml(lines):
        raise InputError(f"{shown(path)} is XML, which paraeval does not read. {fix}")


def _is_yaml(lines: Sequence[str]) -> bool:
    """Some key has others or a list under it, and no line is plain text."""
    start = [line for line in lines[:_SNIFFED_LINES] if line.strip()]
    return all(map(_YAML_LINE.match, start)) and bool(_YAML_PARENT.search("\n".join(start)))


def _is_xml(lines: Sequence[str]) -> bool:
    """XML has a declaration, or an element that opens on the first line and closes only on the last."""
    first = next((line.strip() for line in lines if line.strip()), "")
    last = next((line.strip() for line in reversed(lines) if line.strip()), "")
    root = _XML_ROOT.match(first)
    if root is None or root[1] == "s":  # <s> starts a decoder's sentence.
        return False
    closing = f"</{root[1]}>"
    encloses = last.endswith(closing) and sum(closing in line for line in lines) == 1
    return root[1] is None or (encloses and sum(line.count("<") for line in lines) > 2)
