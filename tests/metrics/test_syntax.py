import nltk
import pytest
import zss

from tests.support import data, lines, near

CAT = "(ROOT (S (NP (DT the) (NN cat)) (VP (VBD sat))))"
DOG = "(ROOT (S (NP (NN dog)) (VP (VBD sat))))"
WHO = "(ROOT (SBARQ (WHNP (WP who)) (SQ (VBD sat))))"
EVERY = "-m ted-r,ted-e,st-edit,parse-similarity"


@pytest.fixture
def scored(run, write):
    write("p.txt", ["the cat sat", "dog sat", "who sat"])
    write("ref.trees", [DOG])
    write("exemplar.trees", [CAT])

    def scores(trees, flags=EVERY):
        write("p.trees", trees)
        files = "--trees p.trees --ref-trees ref.trees --exemplar-trees exemplar.trees"
        return run(f"score p.txt --candidates 3 {files} --format json {flags}")

    return scores


def test_worked_example(scored):
    # To DOG: CAT loses DT and `the` and renames `cat`; WHO renames SBARQ, WHNP, WP, `who` and SQ.
    expected = {
        "ted-r": (3 + 0 + 5) / 3,
        "ted-e": (0 + 3 + 7) / 3,
        "st-edit": (1 + 0 + 4) / 3,
        "parse-similarity": 100 / 3,
    }
    assert scored([CAT, DOG, WHO], f"{EVERY} --set ted.form=plain").scores == near(expected)
    assert scored([CAT, DOG, WHO], f"{EVERY} --set ted.words=true").scores == near(expected)
    assert scored([CAT, DOG, WHO], "-m ted-r --set ted-r.depth=2 --set ted-r.form=plain").scores == {"ted-r": 1}
    assert scored([CAT, DOG, WHO], "-m ted-r --set ted-r.words=false").scores == near({"ted-r": expected["st-edit"]})


def test_the_default_form_has_no_words_and_no_s_nodes(scored):
    # To DOG: CAT loses DT; WHO loses SBARQ and renames WHNP, WP and SQ. To CAT, WHO also gains a node.
    outcome = scored([CAT, DOG, WHO], "-m ted-r,ted-e")
    assert outcome.scores == near({"ted-r": (1 + 0 + 4) / 3, "ted-e": (0 + 1 + 5) / 3})
    assert outcome.json["systems"][0]["metrics"]["ted-e"]["signature"] == "ted-e|v:1|form:sgcp|depth:all|words:no"
    inner_s = "(ROOT (S (S (NP (NN cat))) (VP (S (VBD ran)))))"
    assert scored([inner_s] * 3, "-m ted-r").scores == {"ted-r": 0}
    assert scored([inner_s] * 3, "-m st-edit").scores == {"st-edit": 2}
    assert "has no words" in scored([CAT] * 3, "-m ted-r --set ted-r.form=sgcp --set ted-r.words=true").error


def as_sgcp_reads(bracketed):
    """A zss tree by the rule of SGCP's `build_tree`, from NLTK's reading of the parse."""

    def nodes(tree):
        below = [node for child in tree if isinstance(child, nltk.Tree) for node in nodes(child)]
        return below if tree.label() in ("", "S") else [zss.Node(tree.label(), below)]

    return zss.Node("S", nodes(nltk.Tree.fromstring(bracketed)))


def test_real_parses_equal_sgcps_rule(run, write):
    made, exemplars = (lines(data(f"quora/parses/{name}.parses"))[:40] for name in ("ref", "tgt"))
    write("p.txt", ["text"] * 40)
    write("p.trees", made)
    write("e.trees", exemplars)
    rows = run("score p.txt --trees p.trees --exemplar-trees e.trees -m ted-e --segments -").rows
    expected = [
        zss.simple_distance(as_sgcp_reads(one), as_sgcp_reads(other), label_dist=lambda a, b: int(a != b))
        for one, other in zip(made, exemplars, strict=True)
    ]
    assert [row["ted-e"] for row in rows] == expected


def test_any_parsers_layout_gives_the_same(scored):
    spread = "(TOP\r\n  (S\r\n    (NP (DT the) (NN cat))\r\n    (VP (VBD sat))))\r\n"
    assert scored([spread, DOG.replace("ROOT", ""), WHO[6:-1]]).scores == scored([CAT, DOG, WHO]).scores


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (DOG[:-1], "line 2: this tree never closes"),
        (DOG + ")", "line 2: ')' stands outside"),
        ("dog sat", "line 2: 'dog'"),
        ("", "line 2: no tree"),
        ("(A " * 200, "line 2: a tree over the limit"),
    ],
)
def test_a_malformed_tree_names_its_line(scored, second, message):
    assert f"p.trees, {message}" in scored([CAT, second, WHO]).error


def test_too_few_trees_are_refused(scored):
    assert "2 trees for 3 predictions" in scored([CAT, DOG]).error


def test_the_nearest_reference_counts(scored, write):
    write("more.trees", [WHO])
    assert scored([DOG, DOG, WHO], "-m ted-r --ref-trees more.trees").scores == {"ted-r": 0}


def test_a_prediction_alone_has_no_parse_similarity(run, write):
    write("p.txt", ["dog sat"])
    write("p.trees", [DOG])
    assert run("score p.txt --trees p.trees -m parse-similarity --format json").scores == {"parse-similarity": None}
