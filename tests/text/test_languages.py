"""A run takes the language that its text is clearly in, and each row may name its own."""

import subprocess
import sys

import pandas
import pytest
import sacrebleu

import paraeval
from paraeval.core.items import Item
from paraeval.engine.compute import Job
from paraeval.jobs.configuration import configure
from paraeval.readers.inputs import read_corpus
from paraeval.text.languages import detect_language, named_language
from tests.support import S1, S2, near

pytestmark = pytest.mark.filterwarnings("error::paraeval.ParaevalWarning")

GERMAN = "Die Katze schläft auf dem Sofa."
CHINESE = ("我今天很想吃面条", "我今天很想吃米饭")


@pytest.mark.parametrize(
    ("texts", "lang"),
    [
        ([GERMAN], "de"),
        ([GERMAN.upper()], "de"),
        (["Je voudrais réserver une table."], "fr"),
        (["Eu quero cancelar o meu pedido.", "Onde fica a estação?", S1], "pt"),
        (["Ik wil graag een tafel reserveren."], "nl"),
        (["ninataka kununua tiketi ya treni", "tafadhali nisaidie kupata hoteli nzuri"] * 5, "sw"),
        (["Привет, мир"], "ru"),
        (["मुझे भूख लगी है"], "hi"),
        (["如何安装 Visual Studio Code"], "zh"),
        (["今日はとても寒いですね"], "ja"),
    ],
)
def test_a_clear_language_is_found(texts, lang):
    assert detect_language(texts) == lang


@pytest.mark.parametrize(
    "texts",
    [
        [],
        ["", "42", "?!"],
        ["play Despacito por favor"],
        ["São Paulo to Bogotá via Medellín"],
        ["José García", "François Müller", "Björk Guðmundsdóttir"] * 20,
        ["book la quinta los angeles"],
        ["lol u r gr8 m8 idk tbh"],
        ["Say 你好 to him"],
        ["\u03b1 \u03b2 \u03b3 decay"],
        ["reset password", "cancel order", "track parcel", "mute alarm", "pay invoice"] * 20,
        ["bana domu relo", "kivu sato mepi", "zuno tari vela", "pupa lomi neka", "ibuprofen naproxen aspirin"] * 20,
        [GERMAN, S1, S2],
    ],
)
def test_short_or_odd_english_is_english(texts):
    assert detect_language(texts) == "en"


def test_english_does_not_load_the_identifier():
    code = "import paraeval, sys; paraeval.score(['shut door'], sources=['close door now'], metrics='self-bleu')"
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert not {{'py3langid', 'babel'}} & set(sys.modules)"], check=True
    )


def test_a_chinese_file_is_scored_and_signed_as_with_the_flag(run, write):
    write("p.txt", [CHINESE[0]])
    write("r.txt", [CHINESE[1]])
    command = "score p.txt -r r.txt -m bleu,rouge-1 --format json"
    found = run(command)
    assert found.scores["bleu"] == near(sacrebleu.corpus_bleu(CHINESE[:1], [CHINESE[1:]], tokenize="zh").score)
    assert "tok:zh" in found.out
    assert (found.json, found.err) == (run(f"{command} --lang zh").json, "")
    with pytest.warns(paraeval.ParaevalWarning, match="leaves unsplit"):
        assert paraeval.score(CHINESE[:1], references=CHINESE[1:], metrics="bleu", lang="en")["bleu"].score == 0


def test_a_scorer_takes_the_language_of_each_call():
    scorer = paraeval.Scorer("self-bleu")
    for pair, tokenizer in ((CHINESE, "zh"), ((S1, S2), "13a"), (CHINESE, "zh")):
        assert f"tok:{tokenizer}" in scorer(pair[:1], sources=pair[1:])["self-bleu"].signature


def test_selection_takes_the_language_too():
    found, given = (paraeval.select(CHINESE[:1], sources=CHINESE[1:], by="jaccard", lang=lang) for lang in (None, "zh"))
    assert found.kept["score"].tolist() == given.kept["score"].tolist() != [100]


def test_groups_that_name_their_language_are_each_scored_in_it(run, write):
    pairs = {"zh": CHINESE, "en": (S1, S2)}
    write("p.jsonl", [{"source": one, "prediction": other, "lang": lang} for lang, (one, other) in pairs.items()])
    systems = run("score p.jsonl -m self-bleu --group-by lang --format json").json["systems"]
    assert ["tok:zh" in system["metrics"]["self-bleu"]["signature"] for system in systems] == [True, False]


def test_a_system_that_answers_in_another_language_does_not_choose_it():
    corpus = read_corpus([GERMAN], sources=[S1])
    assert configure().in_language_of([corpus]).settings.lang == "en"


@pytest.mark.parametrize(
    ("name", "code"),
    [("pt-BR", "pt"), ("zh-Hant", "zh"), ("German", "de"), ("pol_Latn", "pl"), ("Chinese (Simplified)", "zh")]
    + [(name, None) for name in ("Python", "go", "und", "")],
)
def test_a_language_is_known_by_code_or_name(name, code):
    assert named_language(name) == code


def test_rows_name_their_own_language(write):
    rows = [
        {"source": "Bom dia", "prediction": "Olá", "Language": "pt-BR"},
        {"source": GERMAN, "prediction": "Sie schläft.", "Language": "German"},
        {"source": "Bom dia", "prediction": "Oi", "Language": "pt-BR"},
        {"source": S1, "prediction": S2, "Language": None},
    ]
    assert [item.lang for item in read_corpus(pandas.DataFrame(rows)).items] == ["pt", "de", None]
    assert [item.lang for item in read_corpus(list("abcd"), sources=rows).items] == ["pt", "de", "pt", None]
    corpus = read_corpus(write("rows.jsonl", rows))
    assert [item.lang for item in corpus.items] == ["pt", "de", None]
    assert corpus.columns[0] == {"Language": "pt-BR"}
    settings = configure().in_language_of([read_corpus(rows[:1])]).settings
    assert (settings.lang, settings.lang_given) == ("pt", False)


@pytest.mark.parametrize("values", [("python", "cs"), ("de", "fr")])
def test_programming_languages_and_pivots_are_only_carried(values):
    rows = [{"source": f"How do you sort the list {value}?", "prediction": S2, "lang": value} for value in values]
    assert [item.lang for item in read_corpus(rows).items] == [None, None]


def test_a_rows_language_is_part_of_its_cache_key():
    (metric,) = configure().evaluator(["self-bleu"]).metrics([])
    items = [Item((S1,), S2, lang=lang) for lang in (None, "de", "pt")]
    assert len(set(Job(metric, "signature")._keys(items))) == 3
