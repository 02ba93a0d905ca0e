import pytest

from paraeval.filter.checks import find_problems

PAGE = """# Setup

1. Read the [guide](docs/guide.md) and the [terms](https://example.com/terms).
2. Call `connect(url)`.

```python
# Wait between tries.
if busy:
    wait(5)
send()
```

| Plan | Price | Owner | Sync | Note |
|---|---|---|---|---|
| Basic | $10 | Alice | No | Good for one person |
| Team | $40 | Bruno | Yes | Best for small groups |
"""
QUESTION = "Which one is a metal?\nA. Pure iron\nB. Dry oak\nC. Sea glass"


def sure(source, old, new):
    assert old in source
    prediction = source.replace(old, new)
    return [problem for problem in find_problems(source, prediction, "en") if problem.sure]


def with_table(table):
    return PAGE[PAGE.index("| Plan") :], table


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# Setup\n\n1.", "### Getting ready\n\n7."),
        ("[guide]", "[manual]"),
        ("[terms](https://example.com/terms)", "terms at <https://example.com/terms>"),
        ("`connect(url)`", "connect(url)"),
        ("Wait between tries.", "Pause, then try again."),
        ("    wait", "  wait"),
        ("Good for one person", "Suits someone who works alone"),
        ("$10", "10 dollars"),
        ("| Price |", "| Cost |"),
        with_table("Basic costs $10 and Team $40."),
        with_table(
            "| Plan | Owner | Price | Sync | Note |\n|-|-|-|-|-|\n"
            "| Team | Bruno | $40 | Yes | For small groups |\n| Basic | Alice | $10 | No | For one person |"
        ),
        with_table(
            "| Plan | Basic | Team |\n|-|-|-|\n| Price | $10 | $40 |\n| Owner | Alice | Bruno |\n"
            "| Sync | No | Yes |\n| Note | For one person | For small groups |"
        ),
    ],
)
def test_a_page_may_be_reworded_and_laid_out_anew(old, new):
    assert sure(PAGE, old, new) == []


@pytest.mark.parametrize(
    ("old", "new", "quoted"),
    [
        ("docs/guide.md", "docs/Guide.md", "docs/guide.md"),
        ("[guide](docs/guide.md)", "guide", "docs/guide.md"),
        ("connect(url)", "connect(uri)", "`connect(url)`"),
        ("wait(5)", "wait(50)", "wait(5)"),
        ("send()", "    send()", "send()"),
        ("send()\n", "", "send()"),
        ("| No |", "| Yes |", "No"),
        ("Alice", "Carla", "Alice"),
        ("$40", "$10", "$40"),
        ("| $10 | Alice |", "| Alice | $10 |", "$10"),
        ("| Team | $40 | Bruno | Yes | Best for small groups |\n", "", "Team"),
    ],
)
def test_code_links_and_cells_must_stay(old, new, quoted):
    assert PAGE[slice(*sure(PAGE, old, new)[0].in_source)] == quoted


def test_options_may_be_reworded():
    assert sure(QUESTION, "A. Pure iron\nB. Dry oak\nC. Sea glass", "(A) Iron (B) Dried oak (C) Beach glass") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("A. Pure iron\nB. Dry oak", "A. Dry oak\nB. Pure iron"),
        ("A. Pure iron\nB. Dry oak", "A. Oak that is dry\nB. Iron that is pure"),
        ("\nC. Sea glass", ""),
        ("Sea glass", "Sea glass\nD. Wool"),
    ],
)
def test_options_keep_their_labels(old, new):
    assert sure(QUESTION, old, new)


FUNCTION = '''def halve(n: int) -> int:
    """Return half of the number, rounded down.
    >>> halve(9)
    4
    >>> halve(2)
    1
    """'''


@pytest.mark.parametrize(
    ("old", "new", "is_sure"),
    [
        ("Return half of the number, rounded down.", "Give half of it, rounding down.", False),
        ("halve(9)\n    4\n    >>> halve(2)\n    1", "halve(2)\n    1\n    >>> halve(9)\n    4", False),
        ("4\n    >>> halve(2)\n    1", "1\n    >>> halve(2)\n    4", True),
        ("-> int", "-> float", True),
        ("    >>> halve(2)\n    1\n", "", True),
    ],
)
def test_a_function_without_a_fence_keeps_its_signature_and_examples(old, new, is_sure):
    assert any(problem.sure for problem in find_problems(FUNCTION, FUNCTION.replace(old, new), "en")) == is_sure


def test_one_changed_word_in_a_fenced_block_is_sure():
    source = "To extend the lease:\n\n```sh\nleasectl renew --all\n```"
    prediction = "Extend the lease like this:\n\n```sh\nleasectl cancel --all\n```"
    assert [problem.sure for problem in find_problems(source, prediction, "en")] == [True]
