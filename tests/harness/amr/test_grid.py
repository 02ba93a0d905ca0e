"""The whole path from a TOML file to tables, on tiny models."""

import dataclasses
import json
import re
import statistics
import subprocess
import sys
import tomllib

import pytest
import sacrebleu

from harness.amr.corpus import GraphReader
from harness.amr.grid.config import read_plan
from harness.paraphrasing.paraphraser import Chain
from harness.paraphrasing.strategies import Rewrites
from harness.training import finetune
from harness.training.leakage import split_keys
from tests.harness.support import SENTENCES, small_grid
from tests.support import ROOT, data, lines, near


@pytest.fixture
def specs(monkeypatch):
    taught, real = [], finetune._train
    monkeypatch.setattr(finetune, "_train", lambda spec, *rest: (taught.append(spec), real(spec, *rest))[1])
    return taught


@pytest.mark.slow
def test_every_strategy_runs_through_to_the_report(run, write, t5, marian, tmp_path, specs):
    write("news.txt", ["O sol saiu.", "Ana saiu."])
    translators = f'to_pivot = "{marian("en")}"\nfrom_pivot = "{marian("pt", "es")}"\nmax_length = 8\nbeams = 3'
    strategies = f"""
        [grid]
        criteria = "bleu"
        counts = 2
        settings = "T"
        [strategies.direct]
        model = "{t5}"
        max_length = 8
        [strategies.back-translation]
        {translators}
        [strategies.back-translation-n]
        {translators}
        [strategies.pivot-paraphrase]
        model = "{t5}"
        {translators}
        [strategies.oversampling]
        [strategies.parsing]
        text = "news.txt"
        [parser]
        updates = 60
        max_target = 40
    """
    outcome = run("amr run", small_grid(tmp_path, t5, strategies, updates=2))
    assert outcome.status == 0, outcome.err
    assert outcome.err.startswith("7 arms × 1 seed = 7 runs.")
    scores = json.loads((tmp_path / "runs/grid/report/scores.json").read_text(encoding="utf-8"))
    examples = {arm["strategy"]: arm["runs"][0]["examples"] for arm in scores["arms"]}
    assert list(examples) == ["baseline", *re.findall(r"\[strategies\.(.*)\]", strategies)]
    assert [examples[name] for name in ("baseline", "back-translation", "oversampling", "parsing")] == [3, 6, 9, 4]
    assert examples["back-translation-n"] > 6
    assert scores["parsers"]["parsing"]["annotated"]["sentences"] == 1
    assert 0 < scores["parsers"]["parsing"]["test"]["smatch"] < 100
    assert {arm["runs"][0]["updates"] for arm in scores["arms"]} == {2}
    assert not list(tmp_path.rglob("*.safetensors"))
    seen = {text for spec in specs for pair in (*spec.train, *spec.dev) for text in pair}
    assert not split_keys(seen) & split_keys(graph.sentence for graph in GraphReader()("test.txt"))


@pytest.mark.models
def test_the_tables_choose_on_dev_and_score_as_sacrebleu_does(run, t5, tmp_path, monkeypatch, specs):
    def longer_and_longer(self, sentences):
        return [Rewrites(["gato comprou", *(f"{'ai ' * n}{text}" for n in range(1, self.count))]) for text in sentences]

    monkeypatch.setattr(Chain, "__call__", longer_and_longer)
    strategies = f"""
        [strategies.direct]
        model = "{t5}"
        criteria = "ter"
        counts = [1, 5]
        worst = "ter"
        [strategies.oversampling]
        counts = 1
        [multi_reference]
        strategy = "direct"
        count = 2
    """
    outcome = run("amr run -o out", small_grid(tmp_path, t5, strategies, "seeds = [1, 2]", updates=6))
    assert outcome.status == 0, outcome.err
    report = tmp_path / "out/report"
    arms = {arm["name"]: arm for arm in json.loads((report / "scores.json").read_text(encoding="utf-8"))["arms"]}
    assert len(arms) == 7
    assert sorted({(len(each.train), len(each.dev)) for each in specs}) == [(3, 3), (6, 3), (6, 6), (18, 3), (18, 18)]
    assert not [pair for each in specs for pair in each.train if "gato comprou" in pair[1]]
    for setting in ("", " (B)"):
        rivals = [arms[f"direct ter +{count}{setting}"] for count in (1, 5)]
        assert [arm for arm in rivals if arm["chosen"]] == [
            max(rivals, key=lambda a: a["scores"]["dev"]["chrf++"]["score"])
        ]

    page, oracle = (report / "report.md").read_text(encoding="utf-8"), sacrebleu.CHRF(word_order=2, lowercase=True)
    for split, pattern in (("test", "test.*"), ("multi-reference test", "multi-reference-test.*")):
        streams = [[text or None for text in lines(path)] for path in sorted(report.glob(f"references/{pattern}"))]
        assert len(streams) == (1 if split == "test" else 3)
        runs = [
            oracle.corpus_score(lines(report / f"outputs/baseline.seed-{s}.test.txt"), streams).score for s in (1, 2)
        ]
        assert arms["baseline"]["scores"][split]["chrf++"]["runs"] == near(runs)
        assert min(runs) > 0
        assert f"{statistics.mean(runs):.2f} ± {statistics.stdev(runs):.2f}" in page.replace("**", "")
    best, worst = (
        re.search(rf"Table 2.*?direct ter {name} +\|(.*?)\n", page, re.DOTALL)[1] for name in (r"\+5", "worst 5 of 10")
    )
    assert float(best.split("|")[2].split()[0]) < float(worst.split("|")[2].split()[0])  # TER to the sentence.
    assert [path.name for path in sorted(report.glob("*.png"))] == ["counts-B.png", "counts-T.png"]
    assert "Differs from oversampling +1" in page
    assert {len(graph.references) for graph in GraphReader()(str(report / "corpora/multi-reference-test.txt"))} == {3}

    monkeypatch.chdir(report)
    assert run(re.search("paraeval (rate sample.*)", page)[1]).status == 0
    assert (tmp_path / "out/study/rate.html").exists()


@pytest.mark.slow
def test_only_what_is_missing_or_changed_is_done_again(run, t5, tmp_path, specs, decoded):
    path = small_grid(
        tmp_path, t5, "[strategies.oversampling]\ncounts = 1", "seeds = [1]\nkeep_models = true", updates=1
    )

    def work(old="", new=""):
        path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
        specs.clear(), decoded.clear()
        assert run("amr run grid.toml -o out").status == 0
        return len(specs), len(decoded) // 2

    assert [work(), work()] == [(2, 2), (0, 0)]
    next(tmp_path.glob("out/steps/outputs-*/test.txt")).write_text("edited\n" * 3)
    assert work() == (0, 1)
    assert work("max_length = 12", "max_length = 11") == (0, 2)
    (tmp_path / "out/report/notes.txt").write_text("mine")
    assert work("counts = 1", "counts = 2") == (1, 1)
    assert [each.name for each in tmp_path.glob("out/report/corpora/*")] == ["oversampling-2.train.txt"]
    assert (tmp_path / "out/report/notes.txt").exists()
    assert work("updates = 1", "updates = 2") == (2, 2)
    (tmp_path / "dev.txt").write_text((tmp_path / "dev.txt").read_text().replace("saiu .", "foi ."))
    assert work() == (2, 2)


@pytest.mark.parametrize("release", ["1", "'2'"])
def test_a_retired_filter_is_refused_only_where_it_would_rank(run, tmp_path, release):
    top = f"seeds = 1\nfilter.release = {release}"
    ranked = "[strategies.back-translation-n]\ncriteria = 'filter'"
    assert run("amr run --dry-run", small_grid(tmp_path, "model", ranked.replace("filter", "ter"), top)).status == 0
    assert run("amr run --dry-run", small_grid(tmp_path, "model", ranked, f"{top}\nfilter.model = 'own'")).status == 0
    error = run("amr run", small_grid(tmp_path, "model", ranked, top)).error
    assert re.search(r"grid\.toml, line 2\b.*133feb6.*Delete this line", error)


@pytest.mark.parametrize("stored", [{"filter": {"release": "2"}, "arms": []}, {"arms": [{"criterion": "filter"}]}])
def test_a_report_from_a_retired_filter_is_not_written_over(run, write, tmp_path, stored):
    write("out/report/scores.json", json.dumps(stored))
    assert "Rename that folder to keep them" in run("amr run -o out", small_grid(tmp_path, "model")).error


@pytest.mark.slow
def test_a_file_gives_an_arm_for_all_its_paraphrases_and_one_for_the_filters_choice(
    run, write, t5, tmp_path, specs, graded
):
    supplied = {"example.2": ["Dormiu o gato.", "Dormiu.", "Gato saiu!"], "example.4": "Secou o rio?", "1": "Do teste."}
    write("mine.json", json.dumps(supplied))
    strategy = '[strategies.mine]\nstrategy = "file"\npath = "mine.json"'
    path = small_grid(tmp_path, t5, strategy, "seeds = 1\nno_variables = true\nprefix = ''", updates=1)
    assert "3 arms × 1 seed" in run("amr run --dry-run", path).out
    outcome = run("amr run -o out", path)
    assert outcome.status == 0, outcome.err
    added = [{text for _, text in spec.train} - set(SENTENCES) for spec in specs]
    assert added == [set(), {"Dormiu o gato .", "Dormiu ."}, {"Dormiu o gato ."}]
    assert specs[2].card.input(specs[2].train[2][0]) == "(dormir-01 :arg0 (gato))"
    arms = json.loads((tmp_path / "out/report/scores.json").read_text(encoding="utf-8"))["arms"]
    assert [arm["name"] for arm in arms if arm["chosen"]] == ["baseline", "mine all", "mine filter min 3"]


@pytest.mark.slow
def test_files_give_the_paraphrases_that_keep_concepts_and_the_further_references(run, write, t5, tmp_path, specs):
    write("mine.json", json.dumps({"example.2": ["Dormiu o gato.", "O felino dormiu."]}))
    rows = [
        {"id": "0", "split": "test", "paraphrases": ["Comprou o gato.", "O felino dormiu.", "O gato dormiu."]},
        {"id": "2", "split": "train", "paraphrases": ["De outro grafo."]},
    ]
    write("more.jsonl", rows)
    more = """
        [strategies.file]
        path = "mine.json"
        min = 0
        keep_concepts = true
        [multi_reference]
        path = "more.jsonl"
    """
    outcome = run("amr run -o out", small_grid(tmp_path, t5, more, updates=1))
    assert outcome.status == 0, outcome.err
    assert [{text for _, text in spec.train} - set(SENTENCES) for spec in specs] == [set(), {"Dormiu o gato ."}]
    extended = GraphReader()("out/report/corpora/multi-reference-test.txt")
    assert [graph.paraphrases for graph in extended] == [("Comprou o gato .",), (), ()]
    (baseline, _) = json.loads((tmp_path / "out/report/scores.json").read_text(encoding="utf-8"))["arms"]
    assert "nrefs:1|" in baseline["scores"]["test"]["bleu"]["signature"]
    assert "nrefs:1-2|" in baseline["scores"]["multi-reference test"]["bleu"]["signature"]


def test_the_grid_of_the_papers_schedule_holds_the_runs_that_are_stored():
    plan = read_plan(str(ROOT / "experiments/amr/schedule.toml"))
    stored = json.loads((ROOT / "experiments/amr/results/schedule.json").read_text(encoding="utf-8"))
    runs = [(arm["name"], run) for arm in stored["arms"] for run in arm["runs"]]
    assert [(name, run["seed"]) for name, run in runs] == [
        (arm.label, seed) for arm in plan.arms for seed in plan.seeds
    ]
    for _, run in runs:
        assert run["settings"].items() <= dataclasses.asdict(plan.training).items()
    assert plan.training.planned_updates(6 * 32) == 6 * 12


@pytest.mark.slow
def test_an_english_corpus_runs(run, t5, tmp_path, specs):
    path = small_grid(tmp_path, t5, top='lang = "en"\nseeds = 1')
    text = path.read_text(encoding="utf-8").replace("updates = 12", "updates = 1")
    for split, name in (("train", "training"), ("dev", "dev"), ("test", "test")):
        text = re.sub(f"{split} = .*", f'{split} = "{data(f"little-prince/amr-bank-struct-v1.6-{name}.txt")}"', text)
    path.write_text(text, encoding="utf-8")
    assert run("amr run grid.toml").status == 0
    assert specs[0].card.input(specs[0].dev[0][0]) == "generate text from amr: (c / chapter :mod 1)"
    assert len(lines(tmp_path / "runs/grid/report/outputs/baseline.seed-1.test.txt")) == 143


@pytest.mark.slow
def test_a_dry_run_of_the_papers_grid_loads_and_writes_nothing(tmp_path):
    report = "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules))"
    script = f"{report}; from paraeval.cli.main import main; main()"
    command = [sys.executable, "-c", script, "amr", "run", ROOT / "experiments/amr/paper.toml", "--dry-run"]
    printed = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")
    arms = 1 + 1 + 2 + 3 * (3 * 10 * 2) + 1 + 10  # Baseline, parsing, 1-1, three strategies, the worst, oversampling.
    assert f"{arms} arms × 4 seeds = {4 * arms} runs" in printed
    assert printed.endswith("False\n")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", sorted(ROOT.glob("experiments/amr/*.toml")), ids=lambda path: path.name)
def test_the_recorded_grids_read(path):
    named = tomllib.loads(path.read_text()).get("strategies", {})
    assert {arm.strategy for arm in read_plan(str(path)).arms} == {"baseline", *named}


@pytest.mark.parametrize(
    ("more", "line", "problem"),
    [
        ("[trainig]", 1, "Did you mean 'training'"),
        ("[parser]\nepoch = 3", 2, "Did you mean 'epochs'"),
        ("[parser]\n\nepochs = '3'", 3, "takes a whole number"),
        ("[parser]\nepochs = true", 2, "takes a whole number"),
        ("[grid]\ncounts = [1, 0]", 2, "cannot be 0"),
        ("[strategies.mine]", 1, "Unknown strategy"),
        ("[strategies.direct]", 1, "no default paraphraser"),
        ("[strategies.back-translation-n]\nbeams = 4", 2, "cannot give 10"),
        ("[strategies.oversampling]\ncriteria = 'bleu'", 2, "no use for criteria"),
        ("[strategies.parsing]", 1, "text is missing"),
        ("[multi_reference]\nstrategy = 'direct'", 2, "Unknown paraphrasing strategy"),
        ("[multi_reference]\ncount = 2", 1, "either a strategy or the path"),
        ("[strategies.oversampling]\nkeep_concepts = true", 2, "no use for keep_concepts"),
        ("normalize = 'upper'", 1, "Unknown normalisation"),
        ("[grid]\ncounts = []", 2, "counts is empty"),
        ("[strategies.back-translation]\n\npivot = 'pt'", 3, "own language"),
        ("[strategies.direct]\nendpoint = 'http://127.0.0.1:1/v1'", 2, "needs a model"),
        ("[filter]\nrelease = 3", 2, "release"),
        ("[strategies.file]", 1, "path is missing"),
        ("[strategies.file]\npath = 'a.csv'\nsettings = 'B'", 3, "no use for settings"),
        ("[pretraining]", 1, "text is missing"),
        ("[pretraining]\ntext = 'a'\nupdate = 3", 3, "Did you mean 'updates'"),
        ("x = ", 1, "not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_line(run, tmp_path, more, line, problem):
    error = run("amr run", small_grid(tmp_path, "model", more)).error
    assert re.search(rf"grid\.toml.*line {15 + line}\b", error)
    assert problem in error


def test_a_later_format_is_refused(run, tmp_path):
    assert "Upgrade" in run("amr run", small_grid(tmp_path, "model", top="format = 2\nnew = 1")).error
