"""A message names the flag to a user of the command, and the keyword to a Python caller."""

import ast
import inspect
import pickle
import re

import pytest

import harness
import paraeval
from harness.paraphrasing.config import ParaphraseConfig
from paraeval.core.declarations import declarations
from paraeval.core.errors import naming_flags, warn
from paraeval.core.keywords import with_keywords
from paraeval.core.settings import Settings
from tests.support import ROOT

FLAG = re.compile(r"(?<![\w-])--([a-z]+(?:-[a-z]+)*)(?![\w-])")
QUOTED = re.compile(r"(?<!\w)(['\"`]).*?\1(?!\w)")
VALUES = {
    "fp32",
    "fp16",
    "int8",
    "cpu",
    "special",
    "bpe",
    "cp1252",
    "lang",
    "self-bleu",
    "utf-16-le",
    "embeddings",
    "base,repeated",
}


def public_keywords():
    names = {*declarations(ParaphraseConfig()), *declarations(Settings())}
    for package in (paraeval, harness):
        for public in (getattr(package, name) for name in package.__all__):
            if inspect.isfunction(public) or public is paraeval.Scorer:
                names |= set(inspect.signature(public).parameters)
    return names


def texts(node):
    """The strings of the code, but for docstrings. Whatever is formatted into one becomes the word `given`."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "given" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from texts(child)


@pytest.fixture(scope="module")
def messages():
    """Those that name a flag, in all the code that Python callers reach."""
    paths = [path for package in ("paraeval", "harness") for path in (ROOT / package).rglob("*.py")]
    paths = [path for path in paths if not {"cli", "amr", "keywords.py"} & set(path.relative_to(ROOT).parts)]
    found = [text for path in paths for text in texts(ast.parse(path.read_bytes())) if FLAG.search(text)]
    assert len(found) > 50
    return found


def test_every_flag_that_has_a_keyword_is_spelled_as_that(messages):
    keywords = public_keywords()
    for message in messages:
        unquoted = QUOTED.sub("", message)
        left = FLAG.findall(with_keywords(unquoted))
        assert not {flag.replace("-", "_") for flag in left} & keywords, f"List it in core/keywords.py: {message}"
        for flag in set(FLAG.findall(unquoted)) - set(left):
            assert with_keywords(f"--{flag}").partition("=")[0] in keywords, message


def test_no_word_of_a_sentence_is_taken_for_a_value(messages):
    for message in messages:
        for value in re.findall(r"\w='([^']+)'", with_keywords(QUOTED.sub("", message))):
            assert value in VALUES or "given" in value, f"Add it to VALUES, or to the prose: {message}"


@pytest.mark.parametrize(
    ("message", "spelled"),
    [
        ("Swap --min and --max.", "Swap min= and max=."),
        ("Give --min too, such as --min 2.5.", "Give min= too, such as min=2.5."),
        ("Use --precision fp16 or --device cpu.", "Use precision='fp16' or device='cpu'."),
        ("The model's --fast isn't on. Pass --lang.", "The model's fast=True isn't on. Pass lang=."),
        ("Pass --source-column 'my text'.", "Pass source_column='my text'."),
        ("Use --set judge.concurrency=1.", "Use options={'judge.concurrency': 1}."),
    ],
)
def test_a_flags_value_goes_with_it(message, spelled):
    assert with_keywords(message) == spelled


@pytest.mark.parametrize(
    "message", ["Line 2: 'use --min 3'.", "Run `paraeval score --fast`.", "Raise --max-model-len.", "See a/--min.txt."]
)
def test_quoted_text_and_other_programs_flags_stay(message):
    assert with_keywords(message) == message


def test_python_gets_the_keyword_and_the_command_the_flag(run, write):
    with pytest.raises(paraeval.InputError, match="Swap min= and max=") as raised:
        paraeval.select(["a dog"], sources=["a cat"], by="jaccard", min=9, max=1)
    write("pairs.jsonl", [{"source": "a cat", "prediction": "a dog"}])
    assert "Swap --min and --max" in run("filter pairs.jsonl --by jaccard --min 9 --max 1").error
    from_a_worker = pickle.loads(pickle.dumps(raised.value))
    with naming_flags():
        assert "Swap --min and --max" in str(from_a_worker)
    with pytest.warns(paraeval.ParaevalWarning, match="Pass lang='zh'"):
        warn("Pass --lang zh.")
