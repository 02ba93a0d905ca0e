import random

import penman
import pytest
import sacrebleu

from harness.amr.augment import lost_concepts, tokenise
from harness.amr.corpus import GraphReader
from tests.harness.support import GRAPHS, SENTENCES, corpus
from tests.support import near

CANDIDATES = ["Choveu muito hoje.", "o gato dormiu", "O gato dormiu bem.", "Um gato dormiu cedo.", "O gato dormiu bem!"]
RANKED = ("O gato dormiu bem .", "Um gato dormiu cedo .", "Choveu muito hoje .")


@pytest.fixture
def augment(run, write):
    write("made.jsonl", [{"source": "O gato dormiu.", "prediction": text} for text in CANDIDATES])

    def paraphrases(flags):
        outcome = run(f"amr augment -o out.txt {flags}", GRAPHS)
        assert outcome.status == 0, outcome.err
        return {graph.sentence: graph.paraphrases for graph in GraphReader()("out.txt")}

    return paraphrases


@pytest.mark.parametrize("criterion", ["bleu", "meteor", "ter"])
def test_the_best_come_first_tokenised_like_the_corpus_and_without_copies(augment, criterion):
    assert augment(f"--paraphrases made.jsonl --by {criterion} -n 10")[SENTENCES[1]] == RANKED
    assert augment(f"--paraphrases made.jsonl --by {criterion} -n 1")[SENTENCES[1]] == RANKED[:1]


def test_the_filter_reads_the_texts_as_people_write_them_and_takes_its_options(augment, graded, run):
    flags = "--paraphrases made.jsonl --by filter"
    assert augment(flags)[SENTENCES[1]] == RANKED
    assert ("O gato dormiu.", "Um gato dormiu cedo.") in graded
    flags += " --set filter.strict=true"
    assert augment(flags)[SENTENCES[1]][0] == "Choveu muito hoje ."
    assert "|strict:" in run(f"amr augment {flags}", GRAPHS).err
    assert "Name its metric with --by" in run(f"amr augment {flags} --by ter", GRAPHS).error


def test_the_worst_of_the_best(augment):
    assert augment("--paraphrases made.jsonl -n 1 --worst-of 2")[SENTENCES[1]] == RANKED[1:2]


BOUGHT = (
    "Ana comprou 3 pães .",
    '(c / comprar-01~e.1 :ARG0 (p / person :name (n / name :op1 "Ana")) :ARG1 (o / pão :quant 3))',
)
WENT = "The boy went home .", "(g / go-02 :ARG0 (b / boy) :ARG4 (h / home :poss b))"
GAVE_UP = (
    "Paulo gave up at noon .",
    '(g / give-up-07 :ARG0 (a / person :name (n / name :op1 "Paulo")) :time (d / date-entity))',
)


def graph_of(sentence, notation):
    (graph,) = GraphReader().parse("graph", [f"# ::snt {sentence}", notation])
    return graph


@pytest.mark.parametrize(
    ("example", "lang", "paraphrase", "lost"),
    [
        (BOUGHT, "pt-BR", "3 pães foram comprados por ANA.", []),
        (BOUGHT, "pt", "A compra de Ana: 3 unidades de pão.", []),
        (BOUGHT, "pt", "Ana adquiriu 3 bolos.", ["comprar", "pão"]),
        (BOUGHT, "pt", "Ela comprou 30 pães.", ['"Ana"', "3"]),
        (WENT, "en", "Home is where the boys are going.", []),
        (WENT, "en", "The guy walked home.", ["go", "boy"]),
        (GAVE_UP, "en", "Paulo was giving it up.", []),  # The graph has no concept for noon.
        (GAVE_UP, "pt", "Paula gave up.", ['"Paulo"']),  # The two have one stem.
        (GAVE_UP, "en", "Paulo gave in at noon.", ["give-up"]),
        (("O gato e a gata .", "(a / and :op1 (e / gato) :op2 e)"), "pt", "Gatos.", []),  # Variables are no words.
        (("男孩想去", "(x / 想-01 :ARG0 (y / 男孩))"), "zh", "女孩想去", ["男孩"]),
    ],
)
def test_a_concept_is_lost_if_the_sentence_has_it_in_some_inflection_and_the_paraphrase_in_none(
    example, lang, paraphrase, lost
):
    assert lost_concepts(graph_of(*example), paraphrase, lang) == lost


def test_no_concept_is_lost_by_moving_or_adding_words():
    chance = random.Random(0)
    for graph in GraphReader()(str(GRAPHS)) * 5:
        tokens = [*graph.sentence.split(), *chance.choice(CANDIDATES).split()]
        chance.shuffle(tokens)
        assert lost_concepts(graph, " ".join(tokens), "pt") == []


def test_paraphrases_that_lose_a_concept_go_before_the_best_are_counted(augment, run):
    assert augment("--paraphrases made.jsonl --keep-concepts --all")[SENTENCES[1]] == RANKED[:2]
    assert augment("--paraphrases made.jsonl --keep-concepts -n 1 --worst-of 3")[SENTENCES[1]] == RANKED[1:2]
    assert "Leave them out" in run("amr augment --oversample --keep-concepts", GRAPHS).error


def test_oversampling_repeats_the_sentence(augment):
    assert augment("--oversample -n 2") == {text: (text, text) for text in SENTENCES}


def test_test_text_never_stays(augment, write):
    write("test.txt", corpus("o rio SECOU", "O gato dormiu bem"))
    found = augment("--paraphrases made.jsonl --test test.txt")
    assert found == {SENTENCES[0]: (), SENTENCES[1]: RANKED[1:], SENTENCES[2]: ()}


def test_lines_belong_to_graphs_in_order(augment, write, run):
    write("made.txt", ["a", "b", "c", "", "d", "e", "f", "", ""])
    assert list(augment("--paraphrases made.txt").values()) == [("a", "b"), ("c",), ("d", "e"), ("f",)]
    write("made.txt", list("abcdefg"))
    assert "7 lines for 4 graphs" in run("amr augment --paraphrases made.txt", GRAPHS).error


def test_exports_serve_penman_and_score(augment, run, write):
    augment("--paraphrases made.jsonl -n 2 --references ref")
    assert penman.load("out.txt", encoding="utf-8")[1].metadata["paraphrase-2"] == RANKED[1]
    made = ["A menina quer sair .", RANKED[1], *SENTENCES[2:]]
    scores = run("score -r ref0.txt -r ref1.txt -r ref2.txt -m bleu --format json", write("made.txt", made)).scores
    streams = [SENTENCES, *([None, text, None, None] for text in RANKED[:2])]
    assert scores["bleu"] == near(sacrebleu.corpus_bleu(made, streams).score)


def test_refusals(run, write):
    write("other.jsonl", [{"source": "Outra coisa", "prediction": "Algo mais"}])
    assert "1 paraphrase whose source is not in the data" in run("amr augment --paraphrases other.jsonl", GRAPHS).error
    assert "either" in run("amr augment", GRAPHS).error
    write("g0.txt", GRAPHS.read_bytes())
    assert "also an input" in run("amr augment g0.txt --oversample --references g").error


def test_tokenising_leaves_the_insides_of_words():
    text = 'Sim, (ele) disse "R$ 3,50"... a.b@c.br?'
    assert tokenise(text) == 'Sim , ( ele ) disse " R$ 3,50 " ... a.b@c.br ?' == tokenise(tokenise(text))


def test_sentences_that_differ_in_a_decimal_point_keep_their_own_paraphrases(run, write):
    write("g.txt", corpus("Tome 1.5 mg .", "Tome 15 mg ."))
    write("made.jsonl", [{"source": f"Tome {dose} mg.", "prediction": f"Use {dose} mg."} for dose in ("15", "1.5")])
    assert run("amr augment g.txt --paraphrases made.jsonl --by bleu -o out.txt").status == 0
    assert [graph.paraphrases for graph in GraphReader()("out.txt")] == [("Use 1.5 mg .",), ("Use 15 mg .",)]
    write("g.txt", corpus("Tome 15 mg ."))
    assert "Use 1.5" not in run("amr augment g.txt --paraphrases made.jsonl --by bleu").out
