"""Opens a file or a pipe, and decodes its bytes a piece at a time."""

from __future__ import annotations

import bz2
import codecs
import contextlib
import functools
import gzip
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

from paraeval.core import spools
from paraeval.core.errors import InputError

CHUNK_BYTES = 1 << 18
_LONGEST_MARK = 4


class _Compression(NamedTuple):
    name: str
    start: bytes
    open: Callable[[IO[bytes]], Any]


def _open_zstd(file: IO[bytes]) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(file, "zstd")


_COMPRESSIONS = (
    _Compression("gzip", b"\x1f\x8b", gzip.open),
    _Compression("zstd", b"\x28\xb5\x2f\xfd", _open_zstd),
    _Compression("xz", b"\xfd7zXZ\0", lzma.open),
    _Compression("bzip2", b"BZh91AY&SY", bz2.open),
)


@contextlib.contextmanager
def opened(path: str, name: str) -> Iterator[IO[bytes]]:
    """A file, or standard input for `-`, unpacked if it is compressed. It can be read again, even from a pipe."""
    if path == "-" and sys.stdin is None:
        raise InputError("Cannot read standard input: it is closed. Give a file, or pipe one in.")
    try:
        with contextlib.ExitStack() as stack:
            file = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            if path == "-" or not file.seekable():
                file = stack.enter_context(_copied(file))
            for compression in _COMPRESSIONS:
                if starts_with(file, compression.start):
                    file = stack.enter_context(_unpacked(file, name, compression))
            yield file
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give a readable file.") from error


def starts_with(file: IO[bytes], start: bytes) -> bool:
    """Leaves the file at its start."""
    file.seek(0)
    found = file.read(len(start))
    file.seek(0)
    return found == start


def _unpacked(file: IO[bytes], name: str, compression: _Compression) -> IO[bytes]:
    try:
        return _copied(compression.open(file))
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{name} is a damaged {compression.name} file. Compress or copy it again.") from error


def _copied(stream: IO[bytes]) -> IO[bytes]:
    copy = spools.scratch_file()
    try:
        while chunk := stream.read(CHUNK_BYTES):
            spools.write(copy, chunk)
    except BaseException:
        copy.close()
        raise
    return copy


def chunks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(functools.partial(file.read, CHUNK_BYTES), b"")


def decoded(file: IO[bytes], name: str, encoding: str | None, fix: str) -> Iterator[str]:
    """`fix` is the advice for a wrong encoding, if that is not the usual one."""
    codec = _codec(file, encoding)
    try:
        yield from codecs.iterdecode(chunks(file), codec)
    except UnicodeDecodeError as error:
        line = _line_at(file, file.tell() - len(error.object) + error.start, codec)
        fix = fix or "Save the file as UTF-8, or name its encoding, such as --encoding cp1252."
        raise InputError(f"{name}, line {line}: not valid {codec.upper()}. {fix}") from None


def _codec(file: IO[bytes], encoding: str | None) -> str:
    """Unicode wins where it is valid, so `encoding` cannot garble the run's other files."""
    from charset_normalizer.utils import identify_sig_or_bom

    file.seek(0)
    marked, _ = identify_sig_or_bom(file.read(_LONGEST_MARK))
    is_wide = marked in ("utf_16", "utf_32")
    unicode = str(marked).replace("_", "-") if is_wide else "utf-8"
    if not encoding or marked == "utf_8":
        return unicode
    # Unmarked UTF-16 and ISO-2022 would pass for UTF-8 with NULs or escapes in it.
    could_be_unicode = is_wide or not any(b"\0" in chunk or b"\x1b" in chunk for chunk in chunks(file))
    return unicode if could_be_unicode and _is_valid(file, unicode) else _for_unmarked_text(encoding)


def _is_valid(file: IO[bytes], codec: str) -> bool:
    try:
        return all(codecs.iterdecode(chunks(file), codec))
    except UnicodeDecodeError:
        return False


def _for_unmarked_text(encoding: str) -> str:
    """Piece by piece, Python reads UTF-16 and UTF-32 only if a mark or the name gives the order of their bytes."""
    try:
        b"    ".decode(encoding, "ignore")  # This also refuses a codec that is not for text, such as zlib.
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Give one such as cp1252 or utf-16-le.") from None
    name = codecs.lookup(encoding).name
    return f"{name}-le" if name in ("utf-16", "utf-32") else encoding


def _line_at(file: IO[bytes], offset: int, codec: str) -> int:
    starts = range(0, offset, CHUNK_BYTES)
    before = (chunk[: offset - start] for start, chunk in zip(starts, chunks(file), strict=False))
    return 1 + sum(text.count("\n") for text in codecs.iterdecode(before, codec, "replace"))
