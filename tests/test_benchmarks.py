import math

import click
import pytest

from benchmarks import texts
from benchmarks.__main__ import _timings, rows
from benchmarks.cases import LEFT_OUT, brief_cases, cases
from benchmarks.peers import PEERS
from benchmarks.timing import Load, Process, Timing
from paraeval.cli.main import paraeval
from paraeval.metrics import registry

EXCUSED = {name for names in LEFT_OUT.values() for name in names}


def commands(group, path=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if path + name not in EXCUSED:
            yield from commands(command, f"{path}{name} ") if isinstance(command, click.Group) else [path + name]


def test_every_metric_is_timed_in_each_way_that_it_has():
    timed = {(case.name, case.way) for case in cases()}
    for name in set(registry.names()) - EXCUSED:
        assert (name, "command") in timed
        assert (name, "python") in timed or "trees" in registry.metric_class(name).needs


def test_every_command_is_timed_or_left_out_for_a_reason():
    timed = [case.ours.arguments for case in cases() if isinstance(case.ours, Process)]
    for name in commands(paraeval):
        assert any(f"{arguments} ".startswith(f"paraeval {name} ") for arguments in timed), name


def test_every_peer_is_used():
    assert {case.against for case in cases()} - {None} == set(PEERS)


def test_a_size_that_would_pass_the_budget_is_skipped():
    class Linear:
        def time(self, load):
            return Timing(2 + load.size / 100, ())

    loads = [Load("short", size) for size in (1, 100, 1000, 10_000)]
    found = list(_timings(Linear(), loads, budget=60, deadline=math.inf))
    assert [timing.seconds for timing in found[:3]] == [2.01, 3, 12]
    assert found[3] == "skipped: about 102"
    assert set(_timings(Linear(), loads, budget=60, deadline=-math.inf)) == {"skipped: out of time"}


def test_the_brief_table_gives_each_row_texts_that_it_can_read():
    kinds = {(case.name, case.way): case.kinds for case in cases()}
    assert all(set(case.kinds) <= set(kinds[case.name, case.way]) for case in brief_cases())


@pytest.mark.slow
def test_a_command_is_timed_beside_its_peer(monkeypatch, pytestconfig):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    monkeypatch.setattr("benchmarks.timing._ENOUGH_SECONDS", 1e-9)
    monkeypatch.setitem(texts.KINDS, "short", lambda index: (f"the bus {index} is late", f"bus {index} was late"))
    case = next(case for case in cases() if (case.name, case.way) == ("edit-distance", "command"))
    ((*heading, seconds, _, peer, its_seconds, ratio, scores),) = rows(case, "short", [3], budget=60, deadline=math.inf)
    assert (heading, peer, scores) == (["edit-distance", "command", "short", "3"], "RapidFuzz", "equal")
    assert float(ratio) == pytest.approx(float(its_seconds) / float(seconds), rel=0.02)
