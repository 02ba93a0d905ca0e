import json

import pytest

from harness.amr.corpus import GraphReader


def graphs(*pairs):
    return "".join(f"# ::id {name}\n# ::snt {text}\n(x / coisa)\n\n" for name, text in pairs)


@pytest.fixture
def augment(run, write):
    """Two training graphs share the id b, a test graph has the id c, and the sentence of d is in dev."""
    write("train.txt", graphs(("a", "Sol"), ("b", "Lua"), ("b", "Mar"), ("c", "Rio"), ("d", "Céu")))
    write("dev.txt", graphs(("e", "céu!")))
    write("test.txt", graphs(("c", "Vento"), ("f", "Chuva")))

    def paraphrases(name, content, flags=""):
        command = (
            f"amr augment train.txt --dev dev.txt --test test.txt --by bleu --all -o out.txt {flags} --paraphrases"
        )
        outcome = run(command, write(name, content))
        if outcome.status:
            return outcome.error, None
        return outcome.err, {
            graph.sentence: graph.paraphrases for graph in GraphReader()("out.txt") if graph.paraphrases
        }

    return paraphrases


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", "id,paraphrase\nb#2,oceano\na,astro\na,estrela\n"),
        ("p.tsv", "Graph ID\tparaphrase1\tparaphrase2\nb#2\toceano\t\na\tastro\testrela\n"),
        ("p.jsonl", [{"id": "b#2", "paraphrases": ["oceano"]}, {"id": "a", "paraphrases": ["astro", "estrela"]}]),
        ("p.json", json.dumps({"b#2": "oceano", "a": ["astro", "estrela"]}, indent=1)),
        ("p.json", json.dumps({"b#2": {"paraphrases": ["oceano"]}, "a": {"paraphrases": ["astro", "estrela"]}})),
        ("p.csv", "item,source,prediction,score,id\n0,Mar,oceano,4,b\n1,Sol,astro,4,a\n1,Sol,estrela,3,a\n"),
        ("p.csv", "id,paraphrase\n0,astro\n1,estrela\n2,\n3,\n4,oceano\n5,\n6,\n7,\n8,\n9,\n"),
    ],
)
def test_every_layout_gives_the_same(augment, name, content):
    assert augment(name, content)[1] == {"Sol": ("astro", "estrela"), "Mar": ("oceano",)}


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ("z,nada", "whose id no graph has"),
        ("b#3,nada", "whose id no graph has"),
        ("b,luar", "whose id several graphs have"),
        ("c,brisa", "whose id a dev or test graph has too"),
        ("c#1,brisa", "whose id a dev or test graph has too"),
        ("f,garoa", "of dev and test texts"),
        ("d,firmamento", "of dev and test texts"),
        ("a,CHUVA.", "close to a dev or test text"),
    ],
)
def test_what_is_unknown_ambiguous_or_held_out_is_left_out_and_named(augment, row, why):
    told, kept = augment("p.csv", f"id,paraphrase\na,astro\n{row}\n")
    assert kept == {"Sol": ("astro",)}
    assert f"Left out 1 paraphrase {why}" in told
    assert "p.csv, line 3." in told


@pytest.mark.parametrize(
    "content",
    ["id,split,paraphrase\nc,test,brisa\nc,Train,riacho\n", "id,source,paraphrase\nc,Vento,brisa\nc,Rio,riacho\n"],
)
def test_a_split_or_a_source_settles_an_id_that_the_test_set_has_too(augment, content):
    told, kept = augment("p.csv", content)
    assert kept == {"Rio": ("riacho",)}
    assert f"Left out 1 paraphrase of {'another split' if 'split' in content else 'dev and test texts'}" in told


def test_min_keeps_the_filters_choice(augment, graded):
    content = "id,paraphrase\na,o astro rei\na,o astro\n"
    assert augment("p.csv", content, "--by filter --min 3")[1] == {"Sol": ("o astro rei",)}


def test_refusals(augment):
    assert "has no paraphrase that can be used" in augment("p.csv", "id,paraphrase\n" + "other,astro\n" * 5)[0]
    assert "p.json, at c: the paraphrases of c" in augment("p.json", '{"a": ["astro"],\n"c": [1]}')[0]
    assert "has no paraphrase that can be used" in augment("p.csv", "id,paraphrase\na,\n")[0]
    assert "header" in augment("p.txt", "a\tastro\n" * 5)[0]
    assert "higher is better" in augment("p.csv", "id,paraphrase\na,astro\n", "--by ter --min 3")[0]
