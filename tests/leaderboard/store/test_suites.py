import typing

import pytest

from leaderboard.store import suites
from paraeval.core.errors import InputError
from paraeval.core.settings import PRECISIONS
from tests.support import ROOT

STORED = sorted([*ROOT.glob("suites/*.toml"), *ROOT.glob("tests/release/fixtures/*/board/suites/*.toml")])
RELEASED = {"amrnews-1": "6fa82db0a48d", "stackoverflow-1": "be23cfd66883"}


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_suite_is_written_as_it_was_read(path, monkeypatch):
    monkeypatch.chdir(path.parents[1])
    assert suites.read(path.stem).as_toml() == path.read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "sha256"), RELEASED.items())
def test_a_released_suite_keeps_the_hash_that_its_results_name(name, sha256, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert suites.read(name).sha256.startswith(sha256)


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("closed", "closd", "line 4: Unknown setting 'closd'. Did you mean 'closed'?"),
        ("closed = false", "closed = 0", "line 4: closed takes true or false, not 0."),
        ("0.3", "30", "line 5: max_reference_share cannot be 30. Give a value from 0 to 1."),
        ("fast = true", 'precision = "int4"', "line 13: Unknown value of precision 'int4'. Did you mean 'int8'?"),
        ('rank_by = "filter"', 'rank_by = "pds"', "line 7: A suite needs data, items, and a rank_by among"),
        ('filter.release" = "1"', 'filter.release" = 1', "line 18: filter.release takes a text in quotes, not 1."),
        ("filter = 0.01", "filter = '0'", "line 27: filter takes a number, not '0'."),
        ("format = 1", "format = 2\nnew = 1", "line 1: This file has format 2, from a later paraeval"),
    ],
)
def test_a_fault_names_its_line(run, write, old, new, told):
    stored = ROOT / "tests/release/fixtures/stored/board/suites/learned-1.toml"
    write("suites/learned-1.toml", stored.read_text(encoding="utf-8").replace(old, new))
    with pytest.raises(InputError) as raised:
        suites.read("learned")
    assert str(raised.value).startswith(f"suites/learned-1.toml, {told}")


def test_a_suite_can_freeze_every_precision_but_the_one_that_depends_on_the_machine():
    assert ("auto", *typing.get_args(suites.SuiteScoring.model_fields["precision"].annotation)) == PRECISIONS
