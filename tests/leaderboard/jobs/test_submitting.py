import gzip
import shutil

import pytest

from tests.leaderboard.support import HOSTILE, REFERENCES, SOURCES, about, system

ENTRY = "submissions/toy-1/mine"


def test_a_new_entry_says_what_it_lacks_until_it_is_filled_in(board, write, tmp_path):
    assert f"{ENTRY}/predictions.txt" in board("new toy mine").out
    assert (tmp_path / "inputs/toy-1/sources.txt").read_text().splitlines() == SOURCES
    assert (tmp_path / "inputs/toy-1/.gitignore").read_text() == "*\n"
    assert "5 problems" in board("check").out
    write(f"{ENTRY}/predictions.txt", system(0.5))
    path = tmp_path / ENTRY / "metadata.toml"
    filled = path.read_text().replace("authors = []", 'authors = ["A team"]')
    for key in ("model", "training_data", "licence"):
        filled = filled.replace(f'{key} = ""', f'{key} = "x"')
    path.write_text(filled)
    assert board("check").status == 0
    assert "left as it is" in board("new toy mine").error
    assert path.read_text() == filled


@pytest.mark.parametrize(("line", "told"), [("toy ../up", "cannot name"), ("toy copy", "baseline"), ("tpy a", "toy-1")])
def test_new_refuses_a_bad_name(board, line, told):
    assert told in board(f"new {line}").error


def test_the_summary_gives_the_rank_and_stores_nothing(board, submit, tmp_path, monkeypatch):
    submit("good", system(0.9))
    board("build")
    submit("mine", system(0.5), name=HOSTILE)
    monkeypatch.chdir(tmp_path / ENTRY)
    checked = board("check predictions.txt")
    assert (checked.status, "--candidates" in checked.err) == (0, False)
    assert "It would take rank 2 of 6 in the standard track." in checked.out
    assert "<" not in checked.out
    assert not (tmp_path / "results/toy-1/mine.json").exists()


@pytest.mark.parametrize("candidates", [1, 4, 5])
def test_input_warnings_come_for_any_number_of_candidates(board, submit, candidates):
    texts = [f'"{text}"' for text in system(0.5)]
    texts[2] = ""
    submit("mine", [text for text in texts for _ in range(candidates)], candidates=candidates)
    warnings = board("check").err
    assert warnings.count("wrapped in quotes") == 1
    assert f"{ENTRY}/predictions.txt, line {2 * candidates + 1}" in warnings


def test_no_score_scores_nothing(board, submit, scored):
    submit("mine", system(0.5), uses_exemplars=True)
    assert "Valid for the assisted track" in board("check --no-score").out
    assert scored == []


def test_every_problem_comes_at_once(board, submit, write):
    submit("mine", system(0.5)[1:], score=99, licence=None, links=["javascript:alert(1)"], candidate_pool="ten")
    write(f"{ENTRY}/run.py", "print()")
    checked = board(f"check {ENTRY}")
    assert (checked.status, checked.err) == (1, "")
    assert "6 problems" in checked.out
    for told in (
        "has 39 lines, but 40 sources with 1 each need 40",
        "line 11: Unknown setting 'score'",
        "licence is missing",
        "line 3: The link 'javascript:alert(1)'",
        "candidate_pool takes a whole number",
        "'run.py' is neither",
    ):
        assert told in checked.out


@pytest.mark.parametrize(
    ("file", "content", "told"),
    [
        ("predictions.txt", "a\ncaf\xe9\n".encode("cp1252"), "line 2: not valid UTF-8. Save the file as UTF-8.\n"),
        ("predictions.txt", gzip.compress(b"a\n" * 40), "is compressed"),
        ("predictions.txt", b"a" * 10_000_001, "over the limit of 10,000,000"),
        ("predictions.txt", [*system(0.5)[1:], "a" * 1001], "line 40: over 1000 characters"),
        ("predictions.txt", system(0.5) * 2, "set candidates = 2"),
        ("predictions.txt", REFERENCES, "repeats its reference, as 100%"),
        ("predictions.txt", [f"So: {text.upper()}, eh?" for text in REFERENCES], "repeats its reference"),
        ("predictions.txt", REFERENCES[:13] + system(0.5)[13:], "as 32% of the predictions do; the suite allows 30%"),
        ("predictions.txt", SOURCES, "identical to those of the copy baseline"),
        ("predictions.txt", [f"{text.title()} ." for text in system(0.9)], "those of submissions/toy-1/theirs"),
        ("metadata.toml", about(name="THE\u200b irs"), "submissions/toy-1/theirs has the name"),
        ("metadata.toml", about(name="Shuffle"), "the shuffle baseline of toy-1 has the name"),
        ("metadata.toml", about(name="x (baseline)"), "only the board's own baselines"),
        ("metadata.toml", about(name="a\nb"), "line break"),
        ("metadata.toml", about(name="a" * 81), "too long"),
        ("metadata.toml", about(name="a", links=["https://example.org@example.com"]), "not a plain http(s)"),
        ("metadata.toml", about(name="a", links=["../other"]), "not a plain http(s)"),
        ("metadata.toml", about(name="a", candidate_pool=10), "go together"),
        ("metadata.toml", about(name="a", uses_references=None), "uses_references is missing"),
        ("metadata.toml", about(name="a", format=2), "reads format = 1"),
        ("metadata.toml", "name = 'a\n", "not valid TOML"),
        ("metadata.toml", "a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_fault_is_one_problem(board, submit, write, file, content, told):
    submit("theirs", system(0.9))
    submit("mine", system(0.5))
    write(f"{ENTRY}/{file}", content)
    checked = board(f"check {ENTRY} --no-score")
    assert (checked.status, "1 problem\n" in checked.out) == (1, True), checked.out
    assert told in checked.out


def test_an_honest_share_of_references_and_windows_files_pass(board, submit, write):
    submit("mine", ("\r\n".join(REFERENCES[:12] + system(0.5)[12:]) + "\r\n\r\n").encode("utf-16"))
    write(f"{ENTRY}/metadata.toml", "\r\n".join(about(name="é")).encode("utf-8-sig"))
    assert board("check --no-score").status == 0


@pytest.mark.parametrize("link", [f"{ENTRY}/predictions.txt", f"{ENTRY}/metadata.toml", ENTRY, "submissions/toy-1"])
def test_a_link_is_never_followed(board, submit, tmp_path, link):
    submit("mine", system(0.5))
    shutil.move(tmp_path / link, tmp_path / "outside")
    (tmp_path / link).symlink_to(tmp_path / "outside")
    checked = board("check --no-score")
    assert (checked.status, "a link" in checked.out) == (1, True)
    assert board("build").status == 1
    assert not (tmp_path / "results/toy-1/mine.json").exists()


def test_a_path_that_is_no_entry_is_refused(board, submit):
    submit("mine", system(0.5), suite="toy-9")
    assert "Unknown suite 'toy-9'" in board("check").out
    assert "is not an entry's folder" in board("check src.txt").out
    assert "does not exist" in board("check submissions/toy-1/none").error
