"""Commands print what they did at the release. Several read a Filter model, a study or ratings that it stored."""

import pytest

from tests.release.support import COMMANDS, expected, losses


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "train-filter"])
def test_a_command_keeps_every_key_and_value_of_its_json(run, released, name):
    command = COMMANDS[name]
    assert losses(expected(name), command.output(run), command.tolerance, command.ignored) == []


@pytest.mark.models
def test_train_filter_keeps_every_key_and_count_of_its_json(run, released):
    """Its floats are not compared, since training does not repeat across CPUs."""
    command = COMMANDS["train-filter"]
    assert losses(expected("train-filter"), command.output(run), command.tolerance) == []


@pytest.mark.parametrize("command", ["linearize", "sentences", "augment --oversample -n 1"])
def test_an_amr_command_prints_the_same_text(run, released, command):
    assert run(f"amr {command} graphs.txt").out == expected("amr")[command]
