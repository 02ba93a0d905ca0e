import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paraeval.text.markdown import blocks

PAGE = """## Set up ##

Read this
first.

1. Install it:
   ```sh
   make  all
   ```
   - Wait.

> Take care.

| Name | Use |
|---|---|
| `a\\|b` | |
"""


def read(text):
    return [(block.kind, text[slice(*block.span)]) for block in blocks(text)]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_page_gives_its_blocks_without_their_markers(newline):
    assert read(PAGE.replace("\n", newline)) == [
        ("heading", "Set up"),
        ("paragraph", f"Read this{newline}first."),
        ("paragraph", "Install it:"),
        ("code", "make  all"),
        ("paragraph", "Wait."),
        ("paragraph", "Take care."),
        ("row", "Name | Use"),
        ("row", "`a\\|b` |"),
    ]


def test_a_row_has_its_cells():
    rows = [(block.is_header, [PAGE[slice(*cell)] for cell in block.cells]) for block in blocks(PAGE)[-2:]]
    assert rows == [(True, ["Name", "Use"]), (False, ["`a\\|b`", ""])]


@pytest.mark.parametrize("text", ["    Indented prose.\n", "3. Mai ist frei.", "> 5 mg is too much.", "One.\nTwo."])
def test_plain_prose_is_a_paragraph(text):
    assert read(text) == [("paragraph", text.strip())]


PIECES = ["word", "# ", "- ", "1. ", "> ", "|", "---", "\n", "\n", "\r", "\n```\n", "\t", " ", "\0", "\u2028", "\\"]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
@settings(max_examples=300, derandomize=True, deadline=None)
def test_blocks_are_in_order_and_hold_every_word(text):
    spans = [block.span for block in blocks(text)]
    assert all(before[1] <= after[0] for before, after in itertools.pairwise(spans))
    assert sum(text.count("word", *span) for span in spans) == text.count("word")
