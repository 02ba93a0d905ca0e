import penman
import pytest
import sacrebleu

from harness.amr.augment import tokenise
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
