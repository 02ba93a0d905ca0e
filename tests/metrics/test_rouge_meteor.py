import zipfile
from pathlib import Path
from statistics import mean
from types import SimpleNamespace

import pytest
from hypothesis import given
from nltk.stem import SnowballStemmer
from nltk.translate.meteor_score import meteor_score
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from paraeval import InputError, ModelError
from tests.support import items, near, real, result

ROUGES = {"rouge-1": "rouge1", "rouge-2": "rouge2", "rouge-l": "rougeL"}
WORDNET = Path("/usr/share/wordnet")
needs_wordnet = pytest.mark.skipif(not WORDNET.exists(), reason="needs Debian's wordnet-base")


def ascii_only(rows):
    """rouge-score drops other letters, which we keep."""
    return [(made, references) for made, references in rows if (made + "".join(references)).isascii()]


@pytest.mark.parametrize("metric", ROUGES)
@pytest.mark.parametrize("corpus", ["quora", "webnlg"])
@pytest.mark.parametrize(("measure", "stem"), [("f1", False), ("precision", True), ("recall", False)])
def test_rouge_equals_rouge_score(metric, corpus, measure, stem):
    rows, oracle = ascii_only(zip(*real(corpus, 300), strict=True)), RougeScorer([ROUGES[metric]], use_stemmer=stem)
    scores = [oracle.score_multi(references, made)[ROUGES[metric]] for made, references in rows]
    predictions, references = zip(*rows, strict=True)
    ours = result(metric, predictions, references=references, options={"measure": measure, "stem": stem})
    assert ours.segments == near([100 * getattr(score, measure.replace("f1", "fmeasure")) for score in scores])


@pytest.mark.parametrize("metric", ROUGES)
@given(items.map(ascii_only).filter(bool))
def test_self_rouge_is_rouge_against_the_source(metric, rows):
    oracle = RougeScorer([ROUGES[metric]])
    expected = mean(100 * oracle.score(references[0], made)[ROUGES[metric]].fmeasure for made, references in rows)
    assert result(f"self-{metric}", [row[0] for row in rows], [row[1][0] for row in rows]).score == near(expected)


def test_rouge_keeps_every_script():
    assert result("rouge-1", ["a avó chegou", "é"], references=["a avô chegou", "é"]).segments == near([200 / 3, 100])
    assert result("rouge-1", ["我爱猫"], references=["我爱狗"], lang="zh").score == near(200 / 3)
    assert result("rouge-1", ["किताब अच्छी"], references=["किताब नई"], lang="hi").score == 50


@pytest.mark.parametrize(("corpus", "lang"), [("quora", "en"), ("webnlg", "en"), ("amrnews", "pt")])
def test_meteor_equals_nltk(corpus, lang):
    predictions, references = real(corpus, 200)
    stages = {"wordnet": SimpleNamespace(synsets=lambda word: [])}
    stages |= {"stemmer": SnowballStemmer("portuguese")} if lang == "pt" else {}

    def split(text):
        return Tokenizer13a()(text).split()

    expected = [
        100 * meteor_score(map(split, row), split(made), **stages)
        for made, row in zip(predictions, references, strict=True)
    ]
    assert result("meteor", predictions, references=references, lang=lang).segments == near(expected)


def test_meteor_stems_by_language():
    assert result("meteor", ["as meninas cantavam"], references=["as meninas cantaram"], lang="pt").score == near(
        98.15, 0.005
    )


@pytest.mark.slow
@needs_wordnet
def test_meteor_matches_synonyms_only_with_wordnet(tmp_path, monkeypatch):
    pair = {"predictions": ["the big car stopped"], "references": ["the big auto stopped"]}
    # Three matches in two chunks, then four in one.
    assert result("meteor", **pair).score == near(75 * (1 - 0.5 * (2 / 3) ** 3))
    ours = result("meteor", **pair, options={"wordnet": WORDNET})
    assert ours.score == near(100 * (1 - 0.5 / 4**3))
    assert "syn:wordnet-" in ours.signature

    (tmp_path / "corpora").mkdir()
    with zipfile.ZipFile(tmp_path / "corpora/wordnet.zip", "w") as archive:
        for path in WORDNET.iterdir():
            archive.write(path, f"wordnet/{path.name}")
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    assert result("meteor", **pair, options={"wordnet": "nltk"}) == ours


def test_a_missing_wordnet_fails_even_when_every_word_matches(tmp_path):
    with pytest.raises(ModelError, match="is not a WordNet"):
        result("meteor", ["a b"], references=["a b"], options={"wordnet": tmp_path})
    with pytest.raises(InputError, match="WordNet is English"):
        result("meteor", ["a b"], references=["a b"], options={"wordnet": tmp_path}, lang="pt")
