"""One declaration gives a setting its flag and its keyword, and both refuse the same values."""

import dataclasses
import pathlib
import re

import click
import numpy as np
import pytest

import paraeval
from paraeval.cli import flags
from paraeval.core.declarations import declarations, setting, updated
from paraeval.core.settings import Settings
from paraeval.jobs.configuration import Keywords


def test_every_setting_is_a_typed_and_documented_keyword():
    documented = re.findall(r"^ +(\w+): ", paraeval.Scorer.__doc__.split("Keyword Args:")[1].split("Raises:")[0], re.M)
    assert set(declarations(Settings())) == set(Keywords.__annotations__) == set(documented)


def test_values_are_taken_in_the_forms_that_python_callers_have():
    given = {"jobs": np.int64(2), "fast": np.True_, "filter_model": pathlib.Path("a.json"), "normalize": "bpe, lower"}
    assert updated(Settings(), given | {"lang": None}) == Settings(
        jobs=2, fast=True, filter_model="a.json", normalize=("bpe", "lower")
    )


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"jobs": 0}, "jobs cannot be 0. Give a value from 1 up."),
        ({"jobs": True}, "jobs takes a whole number, not True."),
        ({"layer": "9"}, "layer takes a whole number, not '9'."),
        ({"fast": "no"}, "fast takes true or false, not 'no'."),
        ({"device": "cdua"}, "Unknown value of device 'cdua'. Did you mean 'cuda'?"),
        ({"precison": "int8"}, "Unknown setting 'precison'. Did you mean 'precision'?"),
    ],
)
def test_a_bad_keyword_is_named(keywords, message):
    with pytest.raises(paraeval.InputError) as raised:
        paraeval.Scorer(["bleu"], **keywords)
    assert str(raised.value) == message


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("--jobs 0", "--jobs cannot be 0. Give a value from 1 up."),
        ("--digits 13", "--digits cannot be 13. Give a value from 0 to 12."),
        ("--resamples 5", "--resamples cannot be 5. Give a value from 20 to 1000000."),
        ("--filter-model a --filter-model b", "--filter-model is given 2 times."),
    ],
)
def test_a_bad_flag_is_named(run, given, message):
    assert message in run(f"score preds.txt {given}").error


@dataclasses.dataclass(frozen=True)
class Switches:
    fast: bool = setting(False, "")
    no_dropout: bool = setting(False, "")
    cache: bool = setting(True, "", flags=["--no-cache"])


@pytest.mark.parametrize(
    ("given", "changed"),
    [("", {}), ("--fast", {"fast": True}), ("--no-dropout", {"no_dropout": True}), ("--no-cache", {"cache": False})],
)
def test_a_switch_changes_its_own_setting(given, changed):
    command = click.command("test")(flags.record("switches", Switches())(lambda switches: switches))
    assert command.main(given.split(), standalone_mode=False) == Switches(**changed)
