"""Structure that is left in the texts is named, with the flag that reads it."""

import time

import pytest
import sacrebleu
from hypothesis import given, strategies

from paraeval.readers import diagnostics
from paraeval.readers.diagnostics import diagnose
from paraeval.readers.inputs import read_corpus
from paraeval.text.tokenizers import word_tokenizer
from tests.support import S1, S2, near


def notes(predictions, references, lang="en"):
    return " ".join(diagnose(read_corpus(predictions, references=references), lang, ["references"]))


@pytest.mark.parametrize(
    ("predictions", "references", "expected"),
    [
        ([S1, S2], [f"{S1}\t{S2}"] * 2, "--reference-column 2"),
        ([S1, "['the fox' 'the soup']"], [S1, S2], "predictions spell a list"),
        ([S1, '{"paraphrase": "the soup"}'], [S1, S2], "predictions spell a list or an object"),
        ([f"<pad> {S1}</s>", S2], [S1, S2], "--normalize special"),
        (["the f@@ ox ran"], ["the f@@ ox ran home"], "--normalize bpe"),
        (["prediction", S1], ["reference", S1], "--prediction-column 'prediction'"),
        (["model output", S1], ["gold text", S1], "--prediction-column 'model output'"),
        ([",0", f"0,{S1}"], [",0", f"0,{S1}"], "start with a row's number"),
        ([S1], [f"{S1} ||| {S2}"], "with a separator"),
        ([S1], [f"{S1}\n{S2}"], "references have several lines in one cell"),
        ([f"{S1}\r\n{S2}", S1], [S1, S2], "predictions have several lines in one cell"),
        ([S1], [f"[{S1}, {S2}]"], "references look like lists whose texts have no quotes"),
        ([S1], [f"{S1} <SEP> {S2}"], "with a separator"),
        ([S1], [f'c("{S1}", "{S2}")'], "references spell a list"),
        ([S1], [f"['{S1}', 'we like..."], "references spell a list"),
        ([str(S1.encode())], [S1], "predictions spell a list"),
        (["[101, 5, 77, 102]"], [S1], "predictions spell a list"),
        (["the f ##ox ran"], [S1], "tokenizer's pieces"),
        ([f"eng_Latn {S1}"], [S1], "--normalize special"),
        (["0", S1], ["gold_text", S1], "--reference-column 'gold_text'"),
        ([S1.split(), S2.split()], [S1, S2], "predictions is one word"),
        ([S1], [S1.split()], "references is one word"),
    ],
)
def test_structure_is_named(predictions, references, expected):
    assert expected in notes(predictions, references)


def test_brackets_and_angles_in_prose_are_no_structure():
    texts = ["[sic] the fox ran", "(the fox) ran (home)", "if a < b, the fox ran", '("the fox") ran']
    texts += ["1,000 foxes ran", "[12]", "the fox set the locale to en_US", "the fox ran ls | wc"]
    assert not notes(texts, texts)


@pytest.mark.parametrize("piece", ["a,", "[", "['a", " ", "1", "a|"])
def test_a_long_text_is_checked_in_linear_time(piece):
    start = time.process_time()
    notes([f"[{piece * (100_000 // len(piece))}x"], [S1])
    assert time.process_time() - start < 2


def test_paragraphs_on_both_sides_are_no_structure():
    assert not notes([f"{S1}\n{S2}", f"{S2}\n{S1}"], [f"{S2}\n{S1}", S1])


def test_the_flags_that_the_warnings_name_read_the_file(run, write):
    write("p.txt", ["output", f"<pad> {S1}</s>", "we like soup at night<|im_end|>"])
    write("r.txt", [f"{S2}\t{S1}", f"{S2}\t{S1}"])
    flags = "--prediction-column output --reference-column 1,2 --normalize special"
    expected = sacrebleu.corpus_bleu([S1, "we like soup at night"], [[S2, S2], [S1, S1]]).score
    assert run(f"score p.txt -r r.txt -m bleu --format json {flags}").scores["bleu"] == near(expected)


UNSPACED = {
    "km": ("ខ្ញុំចូលចិត្តញ៉ាំបាយ", "ខ្ញុំចូលចិត្តញ៉ាំនំ"),
    "lo": ("ຂ້ອຍມັກກິນເຂົ້າ", "ຂ້ອຍມັກກິນປາ"),
    "my": ("ကျွန်တော်ထမင်းစားတယ်", "ကျွန်တော်ထမင်းချက်တယ်"),
    "bo": ("ང་ཁ་ལག་ཟ་གི་ཡོད།", "ང་ཁ་ལག་བཟོ་གི་ཡོད།"),
    "yue": ("我今日好鍾意食飯", "我今日好鍾意食麵"),
}


@pytest.mark.parametrize("lang", UNSPACED)
def test_unspaced_scripts_are_split_or_warned_of(run, write, lang):
    prediction, reference = UNSPACED[lang]
    assert "leaves unsplit. Pass --lang" in notes([prediction], [reference])
    assert not notes([prediction], [reference], lang)
    write("p.txt", [prediction])
    write("r.txt", [reference])
    scores = run(f"score p.txt -r r.txt -m bleu,rouge-1 --lang {lang} --format json").scores
    assert scores["bleu"] == near(sacrebleu.corpus_bleu([prediction], [[reference]], tokenize="char").score)
    assert 60 < scores["rouge-1"] < 100


def test_the_tokenizer_of_filter_1_still_leaves_khmer_whole():
    text, _ = UNSPACED["km"]
    assert word_tokenizer("zh").split(text) == [text]


@given(strategies.from_regex(diagnostics._is_prose.__self__.pattern.replace("*+", "*"), fullmatch=True))
def test_prose_which_the_checks_skip_would_pass_them(text):
    assert not any(structure.shows(text) for structure in diagnostics._STRUCTURES)
    assert not diagnostics._is_quoted_or_numbered(text)
