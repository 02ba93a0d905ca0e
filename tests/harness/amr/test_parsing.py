"""Graphs without variables, their restoration, and Smatch."""

import itertools
import random
import re
from dataclasses import astuple

import penman
import pytest
from hypothesis import given, strategies

from harness.amr.corpus import AmrGraph, GraphReader, as_penman
from harness.amr.linear import restore, unaligned, without_variables
from harness.amr.smatch import Edge, Label, Triples, best_match, smatch, triples
from harness.amr.treebanks import read_sentences
from paraeval.readers.files import Files
from tests.harness.support import GRAPHS
from tests.support import data, near


def spelled(node):
    return penman.format(penman.Tree(node), indent=None)


def test_a_re_entrancy_becomes_its_concept_and_comes_back():
    graph = GraphReader()(str(GRAPHS))[0]
    line = without_variables(graph.node)
    assert line == "(querer-01 :polarity - :ARG0 (menina) :ARG1 (sair-01 :ARG0 menina))"
    assert (restore(line).node, restore(line).repaired) == (unaligned(graph.node), False)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("(ver :ARG0 (eu", "(v / ver :ARG0 (e / eu))"),
        ("(ver :ARG0 (eu)) :ARG1 (égua)))", "(v / ver :ARG0 (e / eu) :ARG1 (e2 / égua))"),
        ("ver :ARG0 eu :ARG1", "(v / ver :ARG0 (e / eu))"),
        ("(ver (solto :mod (a)) :quant 2)", "(v / ver :quant 2)"),
        ("(ver :mod (a) :mod (a) :mod (a", "(v / ver :mod (a / a))"),
        ('(ver :op1 "Ana :mod ())', "(v / ver :op1 (a / Ana))"),
    ],
)
def test_a_damaged_line_is_repaired(line, expected):
    restored = restore(line)
    assert (spelled(restored.node), restored.repaired) == (expected, True)


@pytest.mark.parametrize("line", ["", "( )", ":ARG0 :ARG1 ("])
def test_a_line_with_no_concept_is_dropped(line):
    assert restore(line).node is None


@given(strategies.lists(strategies.sampled_from([*'()() :"/~#-\\', ":ARG0 ", ":mod", "a", "x2 ", "ão ", "1", "(b"])))
def test_whatever_is_restored_reads_as_penman(pieces):
    if node := restore("".join(pieces)).node:
        (read,) = GraphReader().parse("", "".join(as_penman([AmrGraph(node, "")])).split("\n"), need_sentences=False)
        assert read.node == node


@pytest.mark.slow
def test_real_graphs_survive_the_loss_of_their_variables():
    graphs = GraphReader()(str(data("amrnews/test.txt")))
    assert smatch((restore(without_variables(graph.node)).node, graph.node) for graph in graphs).f1 > 99


def test_smatch_on_its_papers_example():
    """Cai and Knight count 4 of 6 and 5 triples; the top adds one to each."""
    one = penman.parse("(a / want-01 :ARG0 (b / boy) :ARG1 (c / go-01 :ARG0 b))").node
    other = penman.parse("(x / want-01 :ARG0 (y / boy) :ARG1 (z / football))").node
    assert astuple(smatch([(other, one)])) == near((100 * 5 / 6, 100 * 5 / 7, 100 * 10 / 13, 0))
    assert astuple(smatch([(one, one), (None, one)])) == near((100, 50, 100 * 2 / 3, 0))


@pytest.mark.parametrize("role", [":mod", ":quant", ":part-of"])
def test_smatch_counts_a_constant_under_any_role(role):
    four, nine = (penman.parse(f"(c / chapter {role} {number})").node for number in (4, 9))
    assert str(smatch([(four, nine)])) == "Smatch 66.67 (precision 66.67, recall 66.67)."
    assert smatch([(four, four)]).f1 == 100


@pytest.mark.parametrize("seed", range(60))
def test_smatch_equals_a_search_of_every_mapping(seed):
    chance = random.Random(seed)

    def graph(variables):
        labels = {Label(variable, "/", chance.choice("xyz")) for variable in variables}
        ends = ((chance.choice(variables), chance.choice(variables)) for _ in range(chance.randrange(7)))
        return Triples(
            frozenset(labels), frozenset(Edge(source, chance.choice("rs"), target) for source, target in ends)
        )

    def equal_triples(names):
        labels = {Label(names[variable], role, value) for variable, role, value in one.labels}
        edges = {Edge(names[source], role, names[target]) for source, role, target in one.edges}
        return len(labels & other.labels) + len(edges & other.edges)

    one, other = graph("abcd"), graph("dcbae")
    best = max(equal_triples(dict(zip("abcd", names, strict=True))) for names in itertools.permutations("abcde", 4))
    assert best_match(one, other) == best_match(other, one) == (best, True)
    assert best_match(one, Triples()) == best_match(Triples(), one) == (0, True)


def test_smatch_says_when_its_solver_ran_out_of_time():
    def tangle(seed):
        chance = random.Random(seed)
        branches = (f":op (v{n} / x :ARG0 v{chance.randrange(40)} :ARG0 v{chance.randrange(40)})" for n in range(40))
        return penman.parse(f"(r / x {' '.join(branches)})").node

    score = smatch([(tangle(1), tangle(2))], seconds=0.05)
    assert score.unsolved == 1
    assert re.match(r"Smatch at least .* lower bound", str(score))


@pytest.mark.parametrize("name", ["amrnews/dev.txt", "little-prince/amr-bank-struct-v1.6-dev.txt"])
def test_smatch_is_the_best_that_the_smatch_package_finds(name):
    import smatch as oracle

    def with_constants(node):
        """The package loses a constant under :mod or an inverted role, but not under another name for that role."""
        tree = penman.Tree(node)
        variables = {variable for variable, _ in tree.nodes()}
        branch = r"(:mod|:\S+-of) ([^\s()]+)"
        return re.sub(branch, lambda m: m[0] if m[2] in variables else f"{m[1]}x {m[2]}", spelled(node))

    nodes, gaps = [unaligned(graph.node) for graph in GraphReader()(str(data(name)))[:60]], []
    for one, other in zip(nodes, nodes[1:] + nodes[:1], strict=True):
        oracle.match_triple_dict.clear()
        found, *sizes = oracle.get_amr_match(with_constants(one), with_constants(other))
        assert [len(triples(one)), len(triples(other))] == sizes
        best = best_match(triples(one), triples(other))
        assert best.exact
        gaps.append(best.triples - found)
    assert min(gaps) == 0
    assert sum(gaps) < 20  # Its hill climbing is unseeded, and misses a triple in a few of the pairs.


def test_bosques_brazilian_sentences():
    files = [str(data(f"bosque/pt_bosque-ud-{split}.conllu")) for split in ("dev", "test")]
    found = [text for path in files for text in read_sentences(path, Files(), "CF")]
    assert (len(found), found[0]) == (1044, "Pequenos são agentes das transformações")


def test_without_variables_a_graph_is_in_lower_case_and_can_be_restored(run, write):
    notation = '(q / querer-01~e.1 :ARG1 (i / ir-02 :ARG0 p :polarity -) :ARG0 (p / person :wiki "Ana (Rio) / q"))'
    line = run("amr linearize --no-variables --prefix ''", write("g.txt", [notation])).out
    assert line == '(querer-01 :arg1 (ir-02 :arg0 person :polarity -) :arg0 (person :wiki "ana (rio) / q"))\n'
    assert smatch([(restore(line).node, penman.parse(notation).node)]).f1 == 100
