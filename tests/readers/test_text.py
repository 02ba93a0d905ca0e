"""Files as people save them."""

import gzip
import io
import unicodedata

import pytest
from hypothesis import given, strategies

from paraeval.readers.text import decode_lines
from tests.support import S1, S2

PREDICTIONS, REFERENCES = ["a avó chegou à noite", "it’s a café, NA", S2], ["a avó saiu à noite", "it’s a café", S1]
COMMAND = "score p.txt -r r.txt -m bleu,chrf++ --format json"
CLEAN = "\n".join(PREDICTIONS) + "\n"


@pytest.fixture
def expected(run, write):
    write("p.txt", CLEAN)
    write("r.txt", REFERENCES)
    return run(COMMAND).scores


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.rstrip(),
        CLEAN + "\n  \n\n",
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace("\n", "\n\ufeff", 1),
        unicodedata.normalize("NFD", CLEAN),
        *(CLEAN.replace(" ", mark, 1) for mark in "\u2028\x85\f\xa0"),
    ],
    ids=range(15),
)
def test_a_file_reads_like_the_clean_one(run, write, expected, content):
    write("p.txt", content)
    assert run(COMMAND).scores == expected


def test_standard_input_reads_like_a_file(run, expected, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("utf-8-sig"))))
    assert run(COMMAND.replace("p.txt", "-")).scores == expected
    assert "one file only" in run("score - -r -").error


def test_windows_1252_needs_its_flag_which_leaves_marked_files_alone(run, write, expected):
    write("p.txt", f"plain\n{CLEAN}".encode("cp1252"))
    assert "p.txt, line 2: not valid UTF-8" in run(COMMAND).error
    assert "--encoding" in run(COMMAND).error
    write("p.txt", CLEAN.encode("cp1252"))
    assert "read in another encoding" in run(f"{COMMAND} --encoding cp1252").err
    write("r.txt", "\n".join(REFERENCES).encode("utf-8-sig"))
    assert run(f"{COMMAND} --encoding cp1252").scores == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "p.txt is empty"),
        (b"PK\x03\x04junk", "workbook"),
        (gzip.compress(b"text", mtime=0)[:-4], "damaged gzip"),
        ("a\nb\n".encode("utf-16-le"), "--encoding utf-16-le"),
        ("a\n" + "x" * 150_001 + "\nc", "p.txt, line 2: 150001 characters, over the limit of 150000"),
    ],
    ids=range(5),
)
def test_what_is_not_text_is_refused(run, write, expected, content, message):
    write("p.txt", content)
    assert message in run(COMMAND).error


@pytest.mark.parametrize("encoding", ["cp1251", "gbk", "iso2022-jp", "utf-16-le", "utf-16", "koi8-r", "mac-croatian"])
@given(strategies.text("a \nя日ž!", max_size=12))
def test_a_named_encoding_is_obeyed_and_never_garbles_a_marked_file(encoding, ending):
    text = ("plain line\n" * 60 + ending + ".").encode(encoding, "ignore").decode(encoding)
    for stored in (encoding, "utf-8-sig", "utf-16", "utf-32"):
        assert decode_lines(text.encode(stored), "p.txt", encoding) == text.split("\n")


def test_a_path_is_never_scored_as_text(run, expected):
    assert "nowhere.txt does not exist" in run("score nowhere.txt -r r.txt").error
    assert "holds no file" in run("score 'no*.txt' -r r.txt").error


def test_a_file_marked_as_utf8_is_never_read_in_another_encoding(run, write, expected):
    write("p.txt", "one\n".encode("utf-8-sig") + "café\n".encode("cp1252"))
    assert "p.txt, line 2: not valid UTF-8" in run(f"{COMMAND} --encoding cp1252").error


def test_closed_standard_input_is_named(run, expected, monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    assert "standard input: it is closed" in run(COMMAND.replace("p.txt", "-")).error
