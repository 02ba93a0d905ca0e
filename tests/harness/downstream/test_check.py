import csv
import io
import json

import pandas as pd
import pytest

import harness
import paraeval
from experiments.downstream.__main__ import RECIPE
from harness.downstream import experiment
from harness.downstream.split import Size
from paraeval.models.model_cache import ModelCache
from tests.harness.support import TOPICS, labelled, manifest, reworded
from tests.support import ROOT, near

CHEAP = "--paraphrases made.txt --arms base,repeated,all,random"


def test_accuracy_is_scikit_learns_with_c_chosen_on_dev(check, split):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    def accuracy(seed):
        train = list(zip(*(split.pool[place] for place in split.drawn(Size(30), seed)), strict=True))
        made = (make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(C=c)) for c in (0.03, 0.1, 0.3, 1))
        best = max((model.fit(*train) for model in made), key=lambda model: model.score(*zip(*split.dev, strict=True)))
        return 100 * best.score(*zip(*split.test, strict=True))

    (row,) = check("--arms base --size 30 --format json").json["results"]
    one, other = accuracy(1), accuracy(2)
    assert one != other
    assert (*row["runs"], row["accuracy"], row["sd"]) == near(
        (one, other, (one + other) / 2, abs(one - other) / 2**0.5)
    )
    assert row["gain"] is None


def test_arms_add_what_they_say_and_load_no_model(check, split, trained, monkeypatch):
    monkeypatch.setattr(ModelCache, "__init__", None)
    rows = check(f"{CHEAP} --size 12,60 --format json").json["results"]
    sizes = {"base": 1, "repeated": 6, "all": 6, "random": 4}
    assert [(row["size"], row["arm"], row["train_size"]) for row in rows] == [
        (size, arm, size * times) for size in (12, 60) for arm, times in sizes.items()
    ]
    base, repeated, every, some = trained[:8:2]
    assert repeated == [example for example in base for _ in range(6)]
    assert every == [(each, label) for text, label in base for each in (text, *reworded(text))]
    assert set(base) < set(some) < set(every)
    assert len({frozenset(text.split()[0] for text, _ in some[at + 1 : at + 4]) for at in range(0, 48, 4)}) > 3
    assert rows[2]["gain"] == near(rows[2]["accuracy"] - rows[0]["accuracy"])
    assert rows[2]["control_gain"] == near(rows[2]["accuracy"] - rows[1]["accuracy"])


@pytest.mark.slow
def test_paraphrases_that_teach_new_words_gain_and_pass_the_gate(run, write, split, tmp_path):

    write("rich.jsonl", [{"source": text, "predictions": TOPICS[label].split()} for text, label in split.pool])
    flags = "downstream data.jsonl --classifier linear --size 6 --paraphrases rich.jsonl --arms all"
    passed = run(f"{flags} --require 'all.gain_low>10' --format csv")
    base, every = csv.DictReader(io.StringIO(passed.out))
    assert (passed.status, base["arm"], base["gain"]) == (0, "base", "")
    assert 10 < float(every["gain_low"]) < float(every["gain"]) < float(every["gain_high"])
    assert (tmp_path / "runs/downstream/accuracy.png").read_bytes().startswith(b"\x89PNG")


def test_a_failed_requirement_exits_1_after_the_table(check):
    failed = check(f"{CHEAP} --require 'accuracy>99' --require 'gain>=-99' --format latex")
    assert (failed.status, failed.err.count(" at 60 fails accuracy>99: "), failed.err.count("fails")) == (1, 4, 4)
    assert r"\toprule" in failed.out
    assert "| repeated " in check(f"{CHEAP} --format markdown").out


@pytest.mark.slow
def test_a_run_resumes_and_a_change_is_never_stale(check, write, split, trained, monkeypatch):
    real = experiment._ClassifierStep.do

    def until_three(step, device):
        if len(trained) == 3:
            raise KeyboardInterrupt
        real(step, device)

    with monkeypatch.context() as patch:
        patch.setattr(experiment._ClassifierStep, "do", until_three)
        assert check(CHEAP).status == 130
    assert check(CHEAP).out == check(f"{CHEAP} -o afresh").out
    assert len(trained) == 16
    write("made.txt", [line for text in split.sources for line in reworded(f"{text} ok")])
    assert check(CHEAP).status == 0
    assert len(trained) == 20


def test_the_papers_protocol_keeps_the_three_best_however_low_with_copies_and_duplicates(
    check, write, split, trained, graded
):
    first, *others = split.sources
    rows = [{"source": text, "predictions": [text, "so", "well then so", "well then so"]} for text in others]
    write("mixed.jsonl", [{"source": first, "predictions": [first, "so"]}, *rows])
    document = check("--paraphrases mixed.jsonl --arms filter --seeds 1 --filter-min 0 --format json").json
    assert [text for text, _ in trained[0][:7]] == [first, "so", first, others[0], *["well then so"] * 2, "so"]
    assert document["signatures"][2].startswith("filter|")


def test_the_filters_options_count_and_no_run_serves_another_choice(check, write, split, trained, graded):
    rows = [{"source": text, "predictions": ["so on", "well then so on"]} for text in split.sources]
    write("two.jsonl", rows)
    flags = "--paraphrases two.jsonl --arms filter --size 3 --seeds 1 --filter-top 1 --no-cache --format json"
    strict = check(f"{flags} --set filter.strict=true").json
    assert strict["signatures"] != check(flags).json["signatures"]
    assert [train[1].text for train in trained] == ["so on", "well then so on"]
    keywords = {"classifier": "linear", "arms": "filter", "size": 3, "seeds": 1, "filter_top": 1, "cache": False}
    found = harness.check_downstream(
        labelled(), paraphrases=rows, lang="en", options={"filter.strict": True}, **keywords
    )
    assert found.signatures == strict["signatures"]


@pytest.mark.slow
def test_the_harness_paraphrases_the_pool_once(check, t5, decoded, split):
    for _ in range(2):
        (row,) = check(f"--paraphraser {t5} --arms all --split 6,6,6 --format json").json["results"]
    ((_, read, written),) = decoded
    assert (len(read), len(written)) == (6, 30)
    assert row["train_size"] == 6 + sum(bool(text.strip()) for text in written)


@pytest.mark.models
def test_an_encoder_is_kept_at_its_best_check_and_labels_each_text(run, write, tiny, tmp_path):
    rows = [{"text": f"{word} " * (1 + n % 7) + str(n), "label": word} for word in ("dog", "soup") for n in range(40)]
    write("easy.jsonl", rows)
    flags = f"--classifier {tiny('bert')} --learning-rate 0.003 --batch-size 8 --epochs 5 --updates 100 --patience 0"
    (row,) = run(f"downstream easy.jsonl {flags} --arms base --seeds 1 --format json").json["results"]
    (step,) = (tmp_path / "runs/downstream/steps").iterdir()
    results = json.loads((step / "manifest.json").read_text())["results"]
    assert row["accuracy"] >= 90  # Chance is 50, which is also what labels out of order would get.
    assert list(results["dev_accuracy"]) == ["20", "40", "60", "80", "100"]
    assert results["dev_accuracy"][str(results["best_update"])] == max(results["dev_accuracy"].values())
    assert {path.name for path in step.glob("[!.]*")} == {"manifest.json", "labels.json"}
    assert "Lower --max-length" in run(f"downstream easy.jsonl {flags} --arms base --max-length 999").err


@pytest.mark.models
def test_with_no_dev_an_encoder_makes_all_its_updates(run, write, tiny, tmp_path):
    rows = [{"text": f"{word} " * (1 + n % 7) + str(n), "label": word} for n in range(40) for word in ("dog", "soup")]
    write("train.jsonl", rows[:40])
    write("test.jsonl", rows[40:])
    flags = f"--classifier {tiny('bert')} --learning-rate 0.003 --batch-size 8 --updates 80 --arms base --seeds 1"
    (row,) = run(f"downstream train.jsonl --test test.jsonl {flags} --format json").json["results"]
    (step,) = (tmp_path / "runs/downstream/steps").iterdir()
    results = manifest(step)["results"]
    assert row["accuracy"] >= 90
    assert (results["updates"], results["dev_accuracy"]) == (80, {})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "updates", "checks"),
    [("", 60, 20), ("--batch-size 15", 80, 20), ("--epochs 2", 4, 2), ("--updates 3", 3, 3)],
)
def test_a_small_set_gets_the_least_updates_unless_a_flag_sets_the_length(
    run, split, tiny, tmp_path, monkeypatch, flags, updates, checks
):
    monkeypatch.setattr("harness.downstream.job.LEAST_UPDATES", 60)
    run(f"downstream data.jsonl --classifier {tiny('bert')} --arms base --seeds 1 --patience 0 --lang en {flags}")
    (step,) = (tmp_path / "runs/downstream/steps").iterdir()
    results = manifest(step)["results"]
    assert (results["examples"], results["updates"], len(results["dev_accuracy"])) == (60, updates, checks)


@pytest.mark.slow
def test_a_run_that_is_best_at_its_last_check_is_called_unfinished(run, split, tiny):
    flags = f"--classifier {tiny('bert')} --arms base --seeds 2 --lang en --updates 2"
    assert "In 2 runs, dev accuracy was still rising" in run(f"downstream data.jsonl {flags} --epochs 1").err
    assert "still rising" not in run(f"downstream data.jsonl {flags} --epochs 2 --learning-rate 1e-9").err


@pytest.mark.slow
def test_the_head_learns_at_its_own_rate(run, write, tiny):
    rows = [{"text": f"{word} " * 7 + str(n), "label": word} for word in ("dog", "soup") for n in range(40)]
    write("easy.jsonl", rows)
    flags = f"--classifier {tiny('bert')} --learning-rate 1e-9 --epochs 1 --updates 60 --arms base --seeds 1"
    accuracies = [
        run(f"downstream easy.jsonl {flags} --head-learning-rate {rate} --format json").json["results"][0]["accuracy"]
        for rate in (0, 0.1)
    ]
    assert accuracies[0] < 90 <= accuracies[1]


@pytest.mark.parametrize("page", ["downstream", "reproductions", "augmenting"])
def test_the_documented_recipe_is_the_one_that_was_tested(page):
    flags = f"--filter-min {RECIPE.min} --filter-margin {RECIPE.margin}"
    assert flags in (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_python_gives_the_commands_figures_from_a_frame_a_dataset_or_a_path(check, split, tmp_path):
    import datasets

    printed = pd.read_csv(io.StringIO(check(f"{CHEAP} --format csv").out)).drop(columns="signature")
    rows = pd.DataFrame([{"source": text, "prediction": made} for text in split.sources for made in reworded(text)])
    frame = pd.DataFrame(labelled()).sample(frac=1, random_state=0)
    for data in (frame, datasets.Dataset.from_list(labelled()), tmp_path / "data.jsonl"):
        arms = ["base", "repeated", "all", "random"]
        found = harness.check_downstream(data, paraphrases=rows, classifier="linear", arms=arms, seeds=2)
        pd.testing.assert_frame_equal(found.to_frame(), printed)
    assert "Gain over base" in repr(found)


def test_the_kept_rows_of_the_whole_data_train_the_pool_alone(split, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = pd.DataFrame(labelled())
    rows = data.rename(columns={"text": "source"}).assign(prediction="so " + data["text"])
    chosen = paraeval.select(rows[rows["source"] != split.sources[0]], by="bleu")
    with pytest.warns(paraeval.ParaevalWarning, match="Left out 60 paraphrases of dev and test texts"):
        found = harness.check_downstream(data, paraphrases=chosen.kept, classifier="linear", arms="all", seeds=1)
    assert found.to_frame()["train_size"].tolist() == [60 + 59]
    assert {text.removeprefix("so ") for text, _ in trained[0]} == set(split.sources)
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("keywords", "told"),
    [
        ({"seeds": 0}, "seeds cannot be 0"),
        ({"size": "half"}, "takes whole numbers"),
        ({"epoch": 2}, "Did you mean 'epochs'"),
    ],
)
def test_python_refuses_bad_keywords(keywords, told):
    with pytest.raises(paraeval.InputError, match=told):
        harness.check_downstream(labelled(), classifier="linear", arms="base", **keywords)


def test_python_refuses_a_split_that_is_no_list_and_an_unknown_format():
    plain = {"classifier": "linear", "arms": "base", "seeds": 1}
    with pytest.raises(paraeval.InputError, match="Give three"):
        harness.check_downstream(labelled(), split=20, **plain)
    with pytest.raises(paraeval.InputError, match="Unknown format 'html'"):
        harness.check_downstream(labelled(), **plain).render("html")


@pytest.mark.parametrize(("dog", "rice", "letters"), [("ឆ្កែ", "បាយ", "ខគងចជញដតទនផម"), ("ໝາ", "ເຂົ້", "ກຄງຈຊດຕທນບປລ")])
def test_the_linear_classifier_finds_a_word_inside_khmer_and_lao(dog, rice, letters):
    data = [{"text": f"{letter}{word}{letter}", "label": word} for word in (dog, rice) for letter in letters]
    (result,) = harness.check_downstream(data, classifier="linear", arms="base", seeds=1).results
    assert result.accuracy == 100
