"""sbert, eacs, gms, pds and nll, each beside transformers, sentence-transformers or a worked example."""

import math

import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer

from paraeval import InputError, ParaevalWarning
from paraeval.models.checkpoints import DISTILGPT2, MINILM, MINILM_MULTILINGUAL, NLI, resolve
from tests.support import S1, SMALL, example, near, result

pytestmark = pytest.mark.models

PREDICTIONS, SOURCES = example("preds"), example("src")


def load(head, name):
    folder = resolve(str(name)).folder()
    return transformers.AutoTokenizer.from_pretrained(folder), getattr(transformers, head).from_pretrained(
        folder
    ).eval().requires_grad_(False)


def chances(name, firsts, seconds):
    tokenizer, model = load("AutoModelForSequenceClassification", name)
    return 100 * model(**tokenizer(firsts, seconds, padding=True, return_tensors="pt")).logits.softmax(1)


@pytest.mark.parametrize(("lang", "model"), [("en", MINILM), ("pt", MINILM_MULTILINGUAL)])
def test_sbert_equals_sentence_transformers(lang, model):
    oracle, predictions, sources = (
        SentenceTransformer(str(resolve(model).folder())),
        [*PREDICTIONS, "ação " * 200 + S1 * 40],
        [*SOURCES, S1],
    )
    expected = 100 * oracle.similarity_pairwise(oracle.encode(predictions), oracle.encode(sources))
    assert result("sbert", predictions, sources, lang=lang).segments == near(expected.tolist(), 1e-3)


def test_pds_takes_the_lower_entailment_of_both_directions():
    predictions, sources = [*PREDICTIONS, " ".join(PREDICTIONS * 2)], [*SOURCES, " ".join(SOURCES)]
    expected = torch.minimum(chances(NLI, sources, predictions)[:, 1], chances(NLI, predictions, sources)[:, 1])
    assert result("pds", predictions, sources).segments == near(expected.tolist(), 1e-2)


def test_pds_takes_any_pair_classifier(tiny):
    folder = tiny("bert", "AutoModelForSequenceClassification", id2label={0: "same", 1: "other"})
    with pytest.raises(InputError, match="Which of same, other"):
        result("pds", PREDICTIONS, SOURCES, options={"model": folder})
    ours = result("pds", PREDICTIONS, SOURCES, options={"model": folder, "label": "same"})
    assert ours.segments == near(chances(folder, SOURCES, PREDICTIONS)[:, 0].tolist(), 1e-2)


def test_nll_equals_the_language_models_loss():
    tokenizer, model = load("AutoModelForCausalLM", DISTILGPT2)
    rows = [torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode(text)]]) for text in PREDICTIONS]
    losses, sizes = [model(row, labels=row).loss.item() for row in rows], [row.shape[1] - 1 for row in rows]
    ours = result("nll", [*PREDICTIONS, ""])
    assert ours.segments[:-1] == near(losses, 1e-4)
    assert ours.segments[-1] is None
    assert ours.score == near(sum(map(math.prod, zip(losses, sizes, strict=True))) / sum(sizes), 1e-4)


def test_nll_has_no_default_outside_english():
    with pytest.raises(InputError, match="English only"):
        result("nll", ["olá"], lang="pt")


def test_eacs_and_gms_over_input_embeddings():
    tokenizer, model = load("AutoModel", MINILM)
    one, other = (
        model.get_input_embeddings().weight[tokenizer.encode(side[0], add_special_tokens=False)]
        for side in (PREDICTIONS, SOURCES)
    )
    cosines = torch.cosine_similarity(one[:, None], other[None], dim=2)
    average = torch.cosine_similarity(one.mean(0), other.mean(0), dim=0)
    assert result("eacs", PREDICTIONS[:1], SOURCES[:1], options=SMALL).score == near(100 * average.item(), 1e-3)
    greedy = 50 * (cosines.amax(0).mean() + cosines.amax(1).mean())
    assert result("gms", PREDICTIONS[:1], SOURCES[:1], options=SMALL).score == near(greedy.item(), 1e-3)


@pytest.mark.parametrize("head", ["", "3 2\r\n"], ids=["glove", "word2vec"])
def test_eacs_and_gms_over_a_file_of_vectors(write, head):
    options = {"vectors": write("vectors.txt", f"{head}cat 1 0\ndog 0 1 \npet 1 1\n")}
    assert result("eacs", ["Cat dog unknown"], ["cat"], options=options).score == near(100 / math.sqrt(2), 1e-4)
    assert result("gms", ["Cat dog unknown"], ["cat"], options=options).score == near(75)
    with pytest.warns(ParaevalWarning, match="no word of it"):
        assert result("gms", ["unknown"], ["cat"], options=options).score is None


def test_a_broken_vector_names_its_line(write):
    with pytest.raises(InputError, match=r"vectors\.txt, line 2"):
        result("eacs", ["cat"], ["cat"], options={"vectors": write("vectors.txt", "cat 1 0\ndog 0\n")})
