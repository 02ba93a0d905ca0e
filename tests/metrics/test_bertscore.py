import random

import bert_score
import numpy as np
import pytest
import sacrebleu
from rapidfuzz.distance import Levenshtein

import paraeval
from paraeval import InputError, ModelError, ParaevalWarning
from paraeval.core.settings import Settings
from paraeval.metrics.bertscore import Relevance
from paraeval.models.bert_score_tables import baseline_file, default_model, tuned_layer, tuned_layers
from paraeval.models.checkpoints import BERT_CHINESE, BERT_MULTILINGUAL, MINILM, ROBERTA_LARGE, Checkpoint, resolve
from tests.support import S1, S2, SMALL, example, near, real, result, tokenizer_folder

pytestmark = pytest.mark.models

TOLERANCE = 1e-2  # 1e-4 on bert-score's scale
MEASURES = ("precision", "recall", "f1")


def oracle(predictions, references, model, layer, *, space=False, **options):
    """Precision, recall and F1 from bert-score. `space` restores the leading space that transformers 5 loses."""

    def encode(tokenizer, text):
        return tokenizer.encode(" " + text.strip(), max_length=tokenizer.model_max_length, truncation=True)

    with pytest.MonkeyPatch.context() as patch:
        if space:
            patch.setattr(bert_score.utils, "sent_encode", encode)
        # One text a batch: bert-score lets padding be a best match where every cosine is negative.
        folder = str(resolve(str(model)).folder())
        scores = bert_score.score(predictions, references, folder, layer, nthreads=0, batch_size=1, **options)
    return [(100 * each).tolist() for each in scores]


@pytest.mark.parametrize("corpus", ["quora", "webnlg", "amrnews"])
@pytest.mark.parametrize("idf", [False, True])
def test_real_corpora_equal_bert_score(corpus, idf):
    predictions, references = real(corpus, 15)
    for measure, expected in zip(MEASURES, oracle(predictions, references, MINILM, 4, idf=idf), strict=True):
        ours = result("bertscore", predictions, None, references, {"measure": measure, "idf": idf}, layer=4, **SMALL)
        assert ours.segments == near(expected, TOLERANCE)


@pytest.mark.large_models
def test_the_default_is_roberta_large_as_published():
    predictions, sources = example("preds")[:5], example("src")[:5]
    rescale = {"lang": "en", "rescale_with_baseline": True, "baseline_path": baseline_file(ROBERTA_LARGE, "en")}
    expected = oracle(predictions, sources, ROBERTA_LARGE, 17, space=True, **rescale)[2]
    ours = result("relevance", predictions, sources, options={"rescale": True})
    assert ours.segments == near(expected, TOLERANCE)
    assert ours.signature.startswith("relevance|v:1|model:FacebookAI/roberta-large@722cf37b|layer:17|prefix-space:yes|")


@pytest.mark.large_models
@pytest.mark.parametrize(
    ("lang", "model", "layer", "prediction", "source"),
    [
        ("pt", BERT_MULTILINGUAL, 9, "As meninas cantaram à noite.", "À noite, as garotas cantavam."),
        ("zh", BERT_CHINESE, 8, "我想借一点钱", "可以借我一些钱吗？"),
    ],
)
def test_other_languages_take_bert_scores_model(lang, model, layer, prediction, source):
    expected = oracle([prediction], [source], model, layer)[2]
    assert result("relevance", [prediction], [source], lang=lang).segments == near(expected, TOLERANCE)


@pytest.mark.parametrize(
    ("lang", "model", "layer"), [("en", ROBERTA_LARGE, 17), ("pt", BERT_MULTILINGUAL, 9), ("zh", BERT_CHINESE, 8)]
)
def test_each_language_is_signed_with_bert_scores_model_and_layer(monkeypatch, lang, model, layer):
    monkeypatch.setattr(Checkpoint, "folder", lambda self: tokenizer_folder(self.name))
    signature = Relevance(Settings(lang=lang), {}).signature()
    assert (signature["model"], signature["layer"]) == (resolve(model).label, layer)


@pytest.mark.parametrize(("kind", "layer"), [("roberta", 2), ("roberta", 0), ("electra", 1), ("distilbert", 1)])
def test_a_model_folder_equals_bert_score(tiny, kind, layer):
    folder, predictions, sources = tiny(kind), [*example("preds"), S1 * 30], [*example("src"), S1]
    ours = result("relevance", predictions, sources, model=folder, layer=layer)
    assert ours.segments == near(oracle(predictions, sources, folder, layer, space=kind == "roberta")[2], TOLERANCE)
    assert "model:sha256-" in ours.signature
    assert str(folder) not in ours.signature


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_a_score_does_not_depend_on_order_or_neighbours(precision):
    pairs = list(zip(example("preds"), example("src"), strict=True))

    def scores(chosen):
        return dict(
            zip(
                chosen,
                result("relevance", *zip(*chosen, strict=True), precision=precision, **SMALL).segments,
                strict=True,
            )
        )

    together = scores(pairs)
    assert scores(random.Random(0).sample(pairs, len(pairs))) == near(together, 1e-4)
    assert scores(pairs[:1]) | scores(pairs[1:3]) | scores(pairs[3:]) == near(together, 1e-4)


def test_int8_is_signed_and_follows_fp32():
    exact, rough = (
        result("relevance", example("preds"), example("src"), precision=each, **SMALL) for each in ("fp32", "int8")
    )
    assert "precision:int8" in rough.signature
    assert rough.segments != exact.segments
    assert np.corrcoef(exact.segments, rough.segments)[0, 1] > 0.99


def test_blank_text_scores_0_and_a_copy_100():
    assert result("relevance", ["", S1, "\u200b", S2], [S1, "", S1, S2], **SMALL).segments == [0, 0, 0, 100]


def test_truncation_is_announced():
    with pytest.warns(ParaevalWarning, match="only the start of the text for 1 prediction"):
        result("relevance", ["word " * 600, S1], [S1, S1], **SMALL)


def test_a_missing_baseline_model_or_layer_is_an_error(tmp_path):
    with pytest.raises(ModelError, match="no baseline"):
        result("relevance", [S1], [S2], options={"rescale": True}, **SMALL)
    with pytest.raises(ModelError, match="not a model folder"):
        result("relevance", [S1], [S2], model=tmp_path)
    with pytest.raises(InputError, match="no layer 7"):
        result("relevance", [S1], [S2], layer=7, **SMALL)


def test_idf_is_part_of_the_signature():
    one, other = (
        result("relevance", [S1, S2], [S1, source], options={"idf": True}, **SMALL) for source in (S2, "the fox")
    )
    assert one.signature != other.signature
    assert "|idf:a7e511b9ed96|" in one.signature  # As paraeval 0.1.0 signed it, and stored suites name it.


def test_combined_scores_follow_their_formulas():
    predictions, sources = example("preds"), example("src")
    meanings, parascores, harmonic = oracle(predictions, sources, MINILM, 5)[2], [], []
    for meaning, prediction, source in zip(meanings, predictions, sources, strict=True):
        distance = Levenshtein.distance(prediction, source) / max(len(prediction), len(source))
        parascores.append(meaning + 5 * (0.35 if distance >= 0.35 else -1 + distance * 1.35 / 0.35))
        change = 100 - sacrebleu.sentence_bleu(prediction, [source]).score
        harmonic.append(5 / (4 / meaning + 1 / change) if change > 1e-6 else 0)
    report = paraeval.score(
        predictions, sources=sources, metrics="parascore,bert-ibleu", options={"all.model": MINILM, "all.layer": 5}
    )
    assert report["parascore"].segments == near(parascores, TOLERANCE)
    assert report["bert-ibleu"].segments == near(harmonic, TOLERANCE)


def test_bert_ibleu_takes_idf_and_says_so():
    predictions, sources = example("preds"), example("src")
    meanings = np.array(oracle(predictions, sources, MINILM, 5, idf=True)[2])
    changes = 100 - np.array(result("self-bleu", predictions, sources).segments)
    plain, weighted = (
        result("bert-ibleu", predictions, sources, options={"model": MINILM, "layer": 5, "idf": idf})
        for idf in (False, True)
    )
    assert weighted.segments == near((5 * meanings * changes / (4 * changes + meanings)).tolist(), TOLERANCE)
    assert "|idf:no|" in plain.signature
    assert "|idf:no|" not in weighted.signature


@pytest.mark.parametrize("metric", ["relevance", "bertscore", "bert-ibleu"])
def test_idf_over_one_distinct_text_is_undefined_and_not_0(metric):
    options = {"idf": True, "model": MINILM} if metric == "bert-ibleu" else {"idf": True}
    with pytest.warns(ParaevalWarning, match="undefined for 2 predictions: idf gives no weight"):
        ours = result(metric, [[S1, "the fox ran home"]], [S1], [S1], options, **SMALL)
    assert (ours.score, ours.segments) == (None, [None, None])


def test_a_reference_without_weight_gives_way_to_the_others():
    ours = result("bertscore", ["the fox"], None, [["the", "the fox"]], {"idf": True}, **SMALL)
    assert ours.score == near(100)


def test_the_tables_of_models_and_layers_are_bert_scores():
    assert tuned_layers() == bert_score.utils.model2layers
    assert tuned_layer(ROBERTA_LARGE) == 17
    for lang in ("en", "zh", "tr", "pt"):
        assert default_model(lang).endswith(bert_score.utils.lang2model[lang])
