import json
import shutil

import pytest

from harness.paraphrasing import strategies
from harness.paraphrasing.config import ParaphraseConfig
from harness.paraphrasing.paraphraser import Paraphraser
from harness.training.leakage import split_keys, split_pairs
from harness.training.runs import digest
from paraeval.core.declarations import updated
from paraeval.models.checkpoints import resolve
from tests.harness.support import manifest

SOURCES = ["O gato dormiu.", "", "O rio secou?"]
SHORT = "--max-length 6 --beams 4 --translation-beams 2"


@pytest.fixture(autouse=True)
def _sources(write):
    write("src.txt", SOURCES)


def test_the_defaults_are_the_papers_models():
    assert [step.model for step in strategies.stages(ParaphraseConfig("pivot-paraphrase"), "pt-BR")] == [
        "Helsinki-NLP/opus-mt-ROMANCE-en",
        "Vamsi/T5_Paraphrase_Paws",
        "Helsinki-NLP/opus-mt-en-ROMANCE",
    ]


@pytest.mark.slow
def test_output_goes_straight_into_score_and_filter(run, t5, tmp_path):
    line = f"paraphrase src.txt -n 3 {SHORT} --model {t5}"
    rows = run(line).rows
    assert [(row["item"], row["source"]) for row in rows] == [pair for pair in enumerate(SOURCES) for _ in range(3)]
    assert [row["prediction"] for row in rows[3:6]] == [""] * 3
    for name in ("out.jsonl", "out.csv", "out.txt"):
        run(f"{line} -o {name}")
        flags = "--source src.txt --candidates 3" * (name == "out.txt")
        scored = run(f"score {name} {flags} -m self-bleu --segments -").rows
        assert [row["prediction"] for row in scored] == [row["prediction"] for row in rows]
        assert "of 9 candidates for 3 sources" in run(f"filter {name} {flags} --by bleu").err


@pytest.mark.slow
@pytest.mark.parametrize(("strategy", "count"), [("back-translation", 1), ("back-translation-n", 3)])
def test_back_translation_names_the_target_language_for_marian(run, marian, decoded, strategy, count):
    out, back = marian("en"), marian("fr", "pt", "pt_br", "es")
    flags = f"--strategy {strategy} -n {count} --to-pivot {out} --from-pivot {back} {SHORT}"
    rows = run(f"paraphrase src.txt --lang pt-BR {flags}").rows
    (first, read, english), (second, given, made) = decoded
    assert (first, read, second) == (str(out), SOURCES, str(back))
    assert given == [f">>pt_br<< {text}".strip() for text in english]
    assert [row["prediction"] for row in rows] == made
    assert len(made) == 3 * count
    run(f"paraphrase src.txt --lang pt {flags}")
    assert decoded[-1][1][0].startswith(">>pt<< ")
    assert "not it. Choose" in run(f"paraphrase src.txt --lang it {flags}").err


@pytest.mark.slow
def test_the_pivot_is_paraphrased_in_between(run, t5, marian, decoded):
    flags = f"--strategy pivot-paraphrase -n 2 --to-pivot {marian('en')} --model {t5} --from-pivot {t5} {SHORT}"
    rows = run(f"paraphrase src.txt --lang pt {flags}").rows
    (_, _, english), (_, asked, varied), (_, given, made) = decoded
    assert asked == [f"paraphrase: {text}".strip() for text in english]
    assert given == [f"translate English to Portuguese: {text}".strip() for text in varied]
    assert [row["prediction"] for row in rows] == made
    assert len(made) == 6


@pytest.mark.slow
def test_sampling_follows_the_seed(run, t5):
    one, again, other = (run(f"paraphrase src.txt --sample --seed {s} {SHORT} --model {t5}").rows for s in (1, 1, 2))
    assert one == again != other


@pytest.mark.slow
def test_a_text_that_the_model_cannot_write_gets_no_paraphrase(run, write, t5):
    write("mixed.txt", ["Close the door.", "Fly to São Paulo.", "Open it."])
    outcome = run(f"paraphrase mixed.txt -n 1 {SHORT} --model {t5}")
    assert [row["item"] for row in outcome.rows] == [0, 2]
    assert "cannot write ã: item 1" in outcome.err
    write("src.txt", ["Não."])
    assert "cannot write ã" in run(f"paraphrase src.txt --lang pt -n 1 {SHORT} --model {t5}").err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        ("--lang pt", "train-paraphraser"),
        ("--strategy back-translation -n 2", "back-translation-n"),
        ("--strategy back-translation --model T5", "no use for model"),
        ("--strategy back-translation --pivot en", "own language"),
        ("--lang ja --strategy back-translation", "no default translator from en to ja"),
        ("--tries 2", "Give --min too"),
        ("--set filter.strict=true", "--set has no part without --min"),
        ("--min 30", "filter is at most 5"),
        ("--model T5 --temperature 0.5", "is no chat model"),
        ("--endpoint http://127.0.0.1:1/v1", "needs a model"),
        ("-n 30", "--beams"),
        ("-o src.txt", "also an input"),
        ("-o out.docx", ".txt"),
        ("--model ./missing", "not a model folder"),
    ],
)
def test_refusals(run, t5, flags, problem):
    assert problem in run(f"paraphrase src.txt {flags.replace('T5', str(t5))}").error


@pytest.mark.slow
def test_the_identity_of_stored_paraphrases_is_as_it_was_released(t5):
    identity = Paraphraser.of(updated(ParaphraseConfig(), {"model": t5, "top_p": 1}), "pt", 5).identity
    searching = {"beams": 20, "translation_beams": 5, "sample": False, "top_k": 120, "top_p": 1.0}
    settings = {"strategy": "direct", "prefix": "", "pivot": "", **searching, "max_length": 80, "batch_size": 32}
    released = {"task": "paraphrases", "version": 1, "lang": "pt", "settings": settings, "count": 5, "seed": None}
    assert digest(identity) == digest(released | {"models": [resolve(str(t5)).label]})


@pytest.mark.slow
def test_a_models_own_search_settings_do_not_override_the_flags(run, t5, tmp_path):
    folder = shutil.copytree(t5, tmp_path / "opinionated")
    own = {"max_new_tokens": 30, "min_new_tokens": 20, "do_sample": True, "temperature": 0.1, "num_beams": 6}
    own |= {"num_beam_groups": 3, "diversity_penalty": 2.0, "encoder_repetition_penalty": 3.0}
    path = folder / "generation_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | own))
    for flags in ("-n 2", "-n 2 --sample"):
        plain, opinionated = (run(f"paraphrase src.txt {SHORT} {flags} --model {model}").rows for model in (t5, folder))
        assert opinionated == plain


@pytest.mark.slow
def test_output_grows_with_its_source_and_a_cut_is_told(run, write, marian):
    endless = marian("en")
    flags = f"--lang pt --strategy back-translation --to-pivot {endless} --from-pivot {marian('pt')}"
    write("src.txt", ["O gato dormiu. " * 2 + "O gato."])
    told = run(f"paraphrase src.txt {flags} --translation-beams 1 --max-length 9").err
    assert f"1 output of 1 from {endless} stopped unfinished at the limit of 9 tokens. Raise --max-length" in told
    tokens = len("▁O gato dormiu. O gato dormiu. O gato.") + 1
    assert f"limit of {3 * tokens} tokens" in run(f"paraphrase src.txt {flags} --translation-beams 1").err


@pytest.mark.slow
def test_a_paraphraser_learns_from_pairs(run, write, t5, tmp_path):
    words = [("gato", "felino"), ("rio", "curso")] * 20
    pairs = [(f"{word} {number}", f"{other} {number % 7}") for number, (word, other) in enumerate(words)]
    write("pairs.csv", ["source,target", *map(",".join, pairs)])
    flags = f"--model {t5} --lang pt --learning-rate 0.01 --updates 150"
    assert run(f"train-paraphraser pairs.csv -o m {flags}").status == 0
    assert 30 < manifest(tmp_path / "m")["results"]["examples"] <= 38
    write("src.txt", ["gato 23", "rio 41"])
    made = run("paraphrase src.txt --model m --lang pt -n 1").rows
    assert "unfinished" not in run("paraphrase src.txt --model m --lang pt -n 1").err
    assert [row["prediction"].split()[0] for row in made] == ["felino", "curso"]
    assert "paraphrases pt, not en" in run("paraphrase src.txt --model m").err
    write("one.txt", [pair[0] for pair in pairs])
    write("other.txt", [pair[1] for pair in pairs])
    assert "Update" not in run(f"train-paraphraser one.txt other.txt -o m {flags}").err  # The same run, so it is done.
    assert "one.txt has 40 lines but src.txt has 2" in run(f"train-paraphraser one.txt src.txt -o m {flags}").error


def test_dev_pairs_share_no_text_with_training():
    train, dev = split_pairs([(f"Text {n}", f"text {n + 1}.") for n in range(200)], "pairs")
    assert len(dev) == 10
    assert len(train) >= 170
    assert not split_keys(text for pair in train for text in pair) & split_keys(text for pair in dev for text in pair)
