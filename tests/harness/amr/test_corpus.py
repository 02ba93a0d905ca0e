"""Reading, linearising and writing PENMAN."""

import re

import penman
import pytest

from harness.amr.corpus import GraphReader, as_penman
from harness.amr.linear import linearise
from tests.harness.support import GRAPHS, SENTENCES
from tests.support import data

CLEAN = GRAPHS.read_text(encoding="utf-8")
GOOD = "# ::id good\n# ::snt Bom .\n(b / bom)\n\n"


def test_linearize_gives_the_prefix_and_no_alignments_or_framesets(run):
    assert run("amr linearize", GRAPHS).out.splitlines()[0] == (
        "gerar texto desde amr: (q / querer :polarity - :ARG0 (m / menina) :ARG1 (s / sair :ARG0 m))"
    )
    assert run("amr linearize --lang en", GRAPHS).out.startswith("generate text from amr: (q / querer ")


def test_constants_keep_their_numbers_and_tildes():
    notation = (
        '(f / fazer-405~e.1,2 :mod~e.3 "COVID-19"~e.4 :quant -5 :op1 "a~e.1" :op2 "(x" :op3 (a / 7-1) :op4 f~e.0)'
    )
    assert linearise(GraphReader().parse("", [notation], need_sentences=False)[0].node) == (
        '(f / fazer :mod "COVID-19" :quant -5 :op1 "a~e.1" :op2 "(x" :op3 (a / 7-1) :op4 f)'
    )


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n\n", "\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", " \t\n").replace("ã", "a\u0303"),
        f"\n\n# A release note (with a bracket\n\n{CLEAN}# The end.",
        CLEAN.replace("::snt", "::tok-en \n# ::tok-pt"),
        CLEAN.replace("   :ARG1", "   # A remark.\n   :ARG1"),
    ],
)
def test_a_corpus_reads_the_same_however_it_was_saved(run, write, saved):
    assert run("amr linearize", write("saved.txt", saved)).out == run("amr linearize", GRAPHS).out
    assert run("amr sentences saved.txt").out.splitlines() == SENTENCES


@pytest.mark.parametrize(
    ("notation", "line", "problem"),
    [
        ("(a / b\n :mod (c / d)))", 8, "too many"),
        ("(a / b)\n :mod (c / d))", 8, "too many"),
        ("(a / b :mod (c / d)", 7, "lacks 1"),
        ("(a / b)\nstray", 8, "'stray' stands outside"),
        ("(a / b\n :mod / c)", 8, "not PENMAN"),
        ("(a / b :mod (a / c))", 7, "defined twice"),
        ("(a / b :ARG0 x2)", 7, "never defined"),
        ("(a / b :mod)", 7, "no value"),
        ("(a :mod (c / d))", 7, "no concept"),
        ("", 5, "no graph"),
        ("".join(f"(a{at} / b :mod " for at in range(2000)) + "1" + ")" * 2000, 7, "limit"),
    ],
    ids=range(11),
)
def test_a_broken_graph_is_named_and_skipped_only_when_asked(run, write, notation, line, problem):
    write("g.txt", f"{GOOD}# ::id bad ::date today\n# ::snt Mau .\n{notation}\n\n{GOOD}")
    assert re.search(rf"g\.txt, line {line}, graph bad: .*{problem}.*--skip-broken", run("amr linearize g.txt").error)
    skipped = run("amr sentences g.txt --skip-broken")
    assert skipped.out == "Bom .\n" * 2
    assert f"line {line}, graph bad" in skipped.err


def test_every_broken_graph_is_named(run, write):
    write("g.txt", f"# ::id one\n(a / b\n\n{GOOD}# ::id two\n(a / b))\n")
    assert re.search("line 2, graph one.*line 9, graph two", run("amr linearize g.txt").error)


def test_graphs_need_sentences_only_where_those_are_used(run, write):
    write("g.txt", "# ::zh 好\n(a / b)\n(c / d)\n")
    assert len(run("amr linearize g.txt").out.splitlines()) == 2
    assert "line 2: it has no sentence" in run("amr sentences g.txt").error
    assert run("amr sentences g.txt --field zh --skip-broken").out == "好\n"
    assert "has no graphs" in run("amr linearize", write("empty.txt", "\n")).error


def test_a_sentence_runs_through_two_colons():
    assert GraphReader().parse("", ["# ::id 1 ::snt Use ::std here", "(u / use-01)"])[0].sentence == "Use ::std here"


@pytest.mark.parametrize(
    ("name", "count", "key"),
    [
        ("amrnews/train.txt", 402, "tok-pt"),
        ("amrnews/dev.txt", 224, "tok-pt"),
        ("amrnews/test.txt", 244, "tok-pt"),
        ("little-prince/amr-bank-struct-v1.6-training.txt", 1274, "snt"),
    ],
)
def test_real_corpora_read_whole_and_write_back(name, count, key):
    graphs = GraphReader()(str(data(name)))
    expected = list(penman.iterparse(data(name).read_text(encoding="utf-8")))
    assert len(graphs) == count
    assert [(g.node, g.sentence) for g in graphs] == [(tree.node, tree.metadata[key].strip()) for tree in expected]
    assert not [line for g in graphs if re.search(r"~e\.|/ \S+-\d+[ )]", line := linearise(g.node))]
    assert GraphReader().parse("", "".join(as_penman(graphs)).split("\n")) == graphs


@pytest.mark.parametrize("command", ["sentences", "linearize --skip-broken", "parse --model none"])
def test_a_bank_in_xml_gets_one_message(run, write, command):
    bank = ["<amrset>", "<sntamr>", '<sentence id="1">O sol saiu.</sentence>', "<amr>", "(s / sair-01)", "</amr>"]
    write("bank.xml", [*bank, "</sntamr>", "</amrset>"])
    assert "bank.xml is XML, which paraeval does not read" in run(f"amr {command} bank.xml").error
