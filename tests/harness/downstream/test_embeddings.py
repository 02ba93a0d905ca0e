import numpy as np
import pytest

from harness.downstream.classifiers import SentenceVectors
from harness.downstream.split import Size
from paraeval import ParaevalWarning
from paraeval.models.checkpoints import MINILM, resolve
from paraeval.models.model_cache import ModelCache
from tests.support import near

pytestmark = pytest.mark.models


def mean_pooled(texts):
    """As all-MiniLM-L6-v2's model card computes its embeddings."""
    import torch
    import transformers

    folder = resolve(MINILM).folder()
    batch = transformers.AutoTokenizer.from_pretrained(folder)(list(texts), padding=True, return_tensors="pt")
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(folder)(**batch).last_hidden_state
    return torch.nn.functional.normalize((states * batch["attention_mask"][..., None]).sum(1)).numpy()


def test_accuracy_is_that_of_logistic_regression_on_minilm_with_c_chosen_on_dev(check, split):
    from sklearn.linear_model import LogisticRegression

    parts = [[split.pool[place] for place in split.drawn(Size(30), 1)], split.dev, split.test]
    vectors = iter(mean_pooled(text for part in parts for text, _ in part))
    train, dev, test = (([next(vectors) for _ in part], [label for _, label in part]) for part in parts)
    best = max((LogisticRegression(C=c).fit(*train) for c in (1, 10, 100)), key=lambda model: model.score(*dev))
    document = check("--classifier embeddings --arms base --size 30 --seeds 1 --format json").json
    assert document["results"][0]["accuracy"] == near(100 * best.score(*test))
    assert document["signatures"][1] == f"classifier|v:1|model:embeddings|encoder:{resolve(MINILM).label}"


def test_vectors_come_from_the_cache_with_their_warning(tiny, monkeypatch):
    texts = ["a dog", "soup " * 600, "a dog"]
    with pytest.warns(ParaevalWarning, match="only the start of 1 long text"):
        first = SentenceVectors(str(tiny("bert")), "en", cache=True)(texts, "cpu")
    monkeypatch.setattr(ModelCache, "run", lambda self, checkpoint, task, texts: [None for _ in texts])
    with pytest.warns(ParaevalWarning, match="only the start of 1 long text"):
        assert np.array_equal(SentenceVectors(str(tiny("bert")), "en", cache=True)(texts, "cpu"), first)
    assert np.linalg.norm(first, axis=1).tolist() == near([1, 1, 1], 1e-5)
