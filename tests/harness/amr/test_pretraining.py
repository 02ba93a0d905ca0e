import json

import pytest

from harness.amr import pretraining, treebanks
from harness.amr.corpus import AmrGraph
from harness.amr.pretraining import Lemmatiser
from harness.training import finetune
from harness.training.trainer import _Progress
from paraeval.core.errors import InputError, ParaevalWarning
from paraeval.readers.files import Files
from tests.harness.support import small_grid

# The number, form, lemma, tag, features, head and relation of each word.
TREES = {
    "Ana Lima não comprou 3 pães da padaria?": """
        1 Ana Ana PROPN _ 4 nsubj | 2 Lima Lima PROPN _ 1 flat:name | 3 não não ADV Polarity=Neg 4 advmod
        | 4 comprou comprar VERB _ 0 root | 5 3 3 NUM _ 6 nummod | 6 pães pão NOUN _ 4 obj | 7-8 da _ _ _ _ _
        | 7 de de ADP _ 9 case | 8 a o DET PronType=Art 9 det | 9 padaria padaria NOUN _ 6 nmod | 10 ? ? PUNCT _ 4 punct
    """,
    "O rio é fundo e secou.": """
        1 O o DET PronType=Art 2 det | 2 rio rio NOUN _ 4 nsubj | 3 é ser AUX _ 4 cop | 4 fundo fundo ADJ _ 0 root
        | 5 e e CCONJ _ 6 cc | 6 secou secar VERB _ 4 conj | 7 . . PUNCT _ 4 punct
    """,
}


def conllu():
    lines = []
    for text, words in TREES.items():
        rows = [word.split() for word in words.split("|")]
        lines += [f"# text = {text}", *("\t".join([*row[:4], "_", *row[4:], "_", "_"]) for row in rows), ""]
    return "\n".join(lines)


@pytest.fixture
def trees(write):
    return treebanks.read_trees(str(write("bank.conllu", conllu())), Files())


def pairs(trees, sentences=(), held_out=(), max_words=30):
    graphs = [AmrGraph(("x", [("/", "coisa")]), text) for text in held_out]
    return pretraining.pairs(
        trees, sentences, pretraining.HeldOutPhrases(graphs), max_words=max_words, no_variables=True
    )


def test_a_tree_becomes_a_rough_graph_of_its_content_lemmas(trees):
    assert [source for source, _ in pairs(trees)] == [
        '(comprar-01 :arg0 (person :name (name :op1 "ana" :op2 "lima")) :polarity - '
        ":arg1 (pão :quant 3 :mod (padaria)) :polarity (amr-unknown))",
        "(e :op1 (fundo :domain (rio)) :op2 (secar-01))",
    ]
    assert [text for _, text in pairs(trees, max_words=6)] == ["O rio é fundo e secou."]


def test_a_bare_sentence_is_lemmatised_by_known_words_and_their_endings(trees):
    lemmas = Lemmatiser(trees).content_lemmas("O rio da Tocou ficou 2,5 pães?")
    assert lemmas == ["ficar", "rio", "tocou", "2,5", "pão", "?"]


@pytest.mark.parametrize(
    "held_out", ["ana lima não comprou 3 pães da padaria", "Sim , 3 pães de a padaria !", "Lima não comprou 3 pães ."]
)
def test_a_held_out_sentence_is_known_in_part_and_with_its_contractions_apart(trees, held_out):
    with pytest.warns(ParaevalWarning, match="Left 2 sentences out"):
        made = pairs(trees, ["Choveu!", "Nevou."], [held_out, "choveu ."])
    assert [text for _, text in made] == ["O rio é fundo e secou.", "Nevou."]


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("\t0\troot", "\t1\troot", "line 2: these words are not one tree"),
        ("\t1\tflat", "\t_\tflat", "line 3: this is not"),
        (conllu(), "", "has no sentence"),
    ],
)
def test_a_broken_treebank_is_named_with_its_line(write, old, new, problem):
    with pytest.raises(InputError, match=problem):
        treebanks.read_trees(str(write("bank.conllu", conllu().replace(old, new))), Files())


@pytest.mark.slow
def test_all_runs_start_from_one_pretraining_and_a_killed_grid_keeps_what_it_finished(
    run, write, t5, tmp_path, monkeypatch
):
    write("bank.conllu", conllu())
    write("plain.txt", ["Gato saiu!", "Ana saiu.", "O rio ficou.", "Choveu."])
    tables = """
        [pretraining]
        text = ["bank.conllu", "plain.txt"]
        updates = 3
        epochs = 3
        vocabulary = 10
        no_dropout = true
        [strategies.oversampling]
        counts = [1, 2]
    """
    path = small_grid(tmp_path, t5, tables, updates=1)
    specs = []
    real = finetune._train
    monkeypatch.setattr(finetune, "_train", lambda spec, *rest: (specs.append(spec), real(spec, *rest))[1])

    def killed_at(spec, update):
        def interrupt(self, args, state, control, **_):
            if (len(specs), state.global_step) == (spec, update):
                raise KeyboardInterrupt

        monkeypatch.setattr(_Progress, "on_step_begin", interrupt)
        return run("amr run -o out", path)

    assert killed_at(1, 2).status == 130
    assert "Resuming from update 2" in killed_at(5, 0).err
    first, _, *generators = specs
    assert {text for _, text in (*first.train, *first.dev)} == {
        "Ana Lima não comprou 3 pães da padaria ?",
        "O rio é fundo e secou .",
        "O rio ficou .",
        "Choveu .",
    }
    assert {spec.base.folder() for spec in generators} == set(tmp_path.glob("out/steps/pretrained-*"))
    early = {path.parent.name: json.loads(path.read_bytes()) for path in tmp_path.glob("out/finished/*/scores.json")}
    splits = {name: list(stored["scores"]) for name, stored in early.items()}
    assert splits == {"baseline.seed-1": ["dev", "test"], "oversampling-1.seed-1": ["dev"]}

    assert run("amr run -o out", path).status == 0
    assert len(specs) == 6
    final = json.loads((tmp_path / "out/report/scores.json").read_bytes())
    assert final["pretraining"]["updates"] == 3
    assert final["arms"][0]["runs"] == [early["baseline.seed-1"]["run"]]
    assert final["arms"][0]["scores"]["test"]["chrf++"]["runs"] == [
        early["baseline.seed-1"]["scores"]["test"]["chrf++"]["score"]
    ]
