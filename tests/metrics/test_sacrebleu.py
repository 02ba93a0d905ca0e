"""BLEU, chrF++ and TER are sacrebleu's."""

import random

import pytest
import sacrebleu
from hypothesis import given, settings, strategies
from sacrebleu.metrics.lib_ter import translation_edit_rate

import paraeval
from paraeval.core.settings import Settings
from paraeval.metrics import ter
from paraeval.metrics.batch import Workspace
from paraeval.metrics.rows import Rows
from paraeval.models.model_cache import ModelCache
from paraeval.results.report import scored_of
from paraeval.text.ngrams import Tokens
from paraeval.text.tercom import count_edits
from paraeval.text.tokenizers import Tokenizer
from tests.support import S1, S2, data, items, lines, near, real, result, streams

ORACLES = {"bleu": sacrebleu.BLEU, "chrf++": lambda: sacrebleu.CHRF(word_order=2), "ter": sacrebleu.TER}


@pytest.fixture(autouse=True)
def _compiled_ter(monkeypatch):
    """Small inputs go to sacrebleu itself, which would prove nothing here."""
    monkeypatch.setattr(ter, "_WORTH_COMPILING", 0)


@pytest.mark.slow
@pytest.mark.parametrize("metric", ORACLES)
@pytest.mark.parametrize(("corpus", "size"), [("quora", 1000), ("webnlg", 200), ("amrnews", 244)])
def test_real_corpora_equal_sacrebleu(metric, corpus, size):
    predictions, references = real(corpus, size)
    expected = ORACLES[metric]().corpus_score(predictions, streams(references)).score
    assert result(metric, predictions, references=references).score == near(expected)


@pytest.mark.parametrize("metric", ORACLES)
@given(items)
def test_statistics_and_segments_equal_sacrebleu(metric, rows):
    predictions, references = map(list, zip(*rows, strict=True))
    ours, oracle = result(metric, predictions, references=references, lang="en"), ORACLES[metric]()
    assert scored_of(ours).rows.tolist() == oracle._extract_corpus_statistics(predictions, streams(references))
    assert ours.score == near(oracle.corpus_score(predictions, streams(references)).score, 1e-9)
    oracle.effective_order = True
    assert ours.segments == near([oracle.sentence_score(*row).score for row in rows], 1e-9)


@pytest.mark.parametrize(
    "options",
    [
        *({"tokenize": name} for name in ("intl", "zh", "char", "none")),
        *({"smooth": name} for name in ("floor", "add-k", "none")),
        {"smooth": "floor", "smooth-value": 0.3},
        {"smooth": "add-k", "smooth-value": 2},
        {"lowercase": True},
    ],
    ids=str,
)
@settings(max_examples=25)
@given(items)
def test_bleu_options_equal_sacrebleu(options, rows):
    predictions, references = map(list, zip(*rows, strict=True))
    renamed = {key.replace("-", "_") + "_method" * (key == "smooth"): value for key, value in options.items()}
    ours = result("bleu", predictions, references=references, options=options, lang="en")
    assert ours.score == near(sacrebleu.BLEU(**renamed).corpus_score(predictions, streams(references)).score)
    assert ours.segments == near(
        [sacrebleu.BLEU(**renamed, effective_order=True).sentence_score(*row).score for row in rows]
    )


@pytest.mark.slow
def test_ter_follows_sacrebleu_past_its_beam_and_its_limit_of_trials():
    chance = random.Random(0)
    shapes = [(chance.randint(1, 14), chance.randint(1, 14), chance.randint(2, 8)) for _ in range(600)]
    shapes += [(60, 62, 4), (40, 90, 30), (90, 35, 30), (2, 150, 5), (150, 2, 5), (70, 70, 60), (1, 60, 3), (0, 3, 2)]
    pairs = [[list(map(str, chance.choices(range(kinds), k=size))) for size in sizes] for *sizes, kinds in shapes]
    tokens = Tokens.of(text for pair in pairs for text in pair)
    numbers = tokens.starts.argsort(kind="stable")
    ours = count_edits(tokens.ids, tokens.starts, tokens.sizes, numbers[::2].copy(), numbers[1::2].copy())
    assert ours.tolist() == [translation_edit_rate(*pair)[0] for pair in pairs]


def test_chinese_follows_the_language():
    predictions, references = (
        ["我想借一点钱，可以吗？", "今天天气很好 OK"],
        [["我可以借一点钱吗？"], ["今天的天气不错。"]],
    )
    report = paraeval.score(predictions, references=references, metrics="bleu,ter", lang="zh")
    assert report["bleu"].score == near(
        sacrebleu.BLEU(tokenize="zh").corpus_score(predictions, streams(references)).score
    )
    oracle = sacrebleu.TER(normalized=True, asian_support=True)
    assert report["ter"].score == near(oracle.corpus_score(predictions, streams(references)).score)


@pytest.mark.parametrize(
    ("predictions", "references", "expected"),
    [
        (["the red fox ran", S2], [[f"{S1} very fast indeed", None], [S2, S2]], [60.6531, 62.4104, 33.3333]),
        ([S1, ""], [S1, S2], [36.7879, 55.5556, 50]),
    ],
    ids=["missing reference", "empty prediction"],
)
def test_worked_examples(predictions, references, expected):
    report = paraeval.score(predictions, references=references, metrics=list(ORACLES))
    assert list(report.to_dict().values()) == near(expected, 5e-5)


def test_a_perfect_score_is_exactly_100():
    assert paraeval.score([S1, S2], references=[S1, S2], metrics=list(ORACLES)).to_dict() == {
        "bleu": 100,
        "chrf++": 100,
        "ter": 0,
    }


def test_sentence_bleu_uses_the_effective_order():
    assert result(
        "self-bleu", ["hello there", "the cat sat down"], ["hello there", "the cat lay down"]
    ).segments == near([100, 35.3553], 5e-5)


def test_ter_can_pass_100():
    assert result("ter", [S1], references=["soup"]).score == 600


def test_ibleu_weighs_bleu_against_self_bleu():
    predictions, references = real("quora", 300)
    sources = lines(data("quora/qqp-pos/test_src.txt"))[:300]
    bleu, own = (sacrebleu.corpus_bleu(predictions, side).score for side in (streams(references), [sources]))
    assert result("self-bleu", predictions, sources).score == near(own)
    assert result("ibleu", predictions, sources, references).score == near(0.8 * bleu - 0.2 * own)
    assert result("ibleu", predictions, sources, references, {"alpha": 0.9}).score == near(0.9 * bleu - 0.1 * own)


@settings(max_examples=1000)
@given(strategies.lists(strategies.text("abé1²'-.,?;\"()_& \0\x85", max_size=9), min_size=1, max_size=3))
def test_shortcuts_give_13as_tokens(texts):
    workspace, oracle = Workspace(ModelCache()), sacrebleu.BLEU().tokenizer
    numbers = workspace.number(texts)
    assert workspace.tokens(Tokenizer("13a")).words(numbers) == [oracle(text).split() for text in texts]


@pytest.mark.parametrize(("lang", "reference"), [("th", "กขคง"), ("km", "កខគឃ"), ("lo", "ກຂຄງ")])
def test_ter_counts_characters_where_a_script_has_no_spaces(lang, reference):
    assert result("ter", [reference[:3]], references=[reference], lang=lang).score == 25


def test_a_segments_ibleu_uses_sentence_bleu_on_both_sides():
    assert result("ibleu", ["hello there"], ["hello there"], ["hello there"]).segments == near([80 - 20])


def test_chrf_can_ignore_case():
    scores = [result("chrf++", [S1.upper()], references=[S1], options={"lowercase": on}).score for on in (False, True)]
    assert scores == [0, 100]


def test_normalized_ter_equals_sacrebleu():
    predictions, references = ["it is the cat 's, not mine."], ["It is the cat's, not mine!"]
    expected = sacrebleu.TER(normalized=True).corpus_score(predictions, [references]).score
    assert result("ter", predictions, references=references, options={"normalized": True}).score == near(expected)


def test_ter_against_a_reference_without_words_is_100_for_any_edit():
    assert ter.Ter(Settings(), {}).aggregate(Rows.of(edits=[3, 0], reference_length=[0, 0])).tolist() == [100, 0]
