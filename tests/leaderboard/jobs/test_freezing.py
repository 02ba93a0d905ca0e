import json
import re
import shutil
from pathlib import Path

import pytest
import sacrebleu

from harness.amr.corpus import GraphReader
from leaderboard.jobs.tasks.base import SuiteTask
from leaderboard.store import results
from leaderboard.store.entries import BoardEntry
from tests.harness.support import GRAPHS, SENTENCES, TOPICS, labelled, reworded
from tests.leaderboard.support import SOURCES, rows, suites, task
from tests.support import ROOT, data, lines, near


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("mine", "one of --source, --graphs and --labelled"),
        ("Mine -s src.txt", "cannot name a suite"),
        ("mine-2 -s src.txt", "leave the version out"),
        ("mine -s src.txt -r short.txt", "short.txt has 39"),
        ("mine -s src.txt -m bleu", "bleu needs references"),
        ("mine -s src.txt -m group-bleu", "cannot rank"),
        ("mine -s src.txt -m judge", "cannot be verified"),
        ("mine -s src.txt --size 5", "no use for --size"),
        ("mine -s src.txt --max-leak-share 0.1", "no use for --max-leak-share"),
        ("mine --labelled src.txt --set a.b=c", "no use for --set"),
        ("mine -s src.txt --label-column 2", "no use for --label-column"),
        ("mine --graphs src.txt --reference-column 2", "no use for --reference-column"),
        ("mine -s src.txt --reference-column gold", "src.txt"),
        ("mine -s data:a.txt --reference-column gold", "name no column"),
        ("mine -s gaps.csv --reference-column gold", "gaps.csv, line 3: this item has no reference"),
        ("mine -s src.txt -m self-bleu --set bleu.tok=13a", "not being scored"),
        ("mine -s src.txt -m self-bleu --sample 41", "too few for a sample of 41"),
    ],
)
def test_a_bad_suite_is_one_error_and_leaves_no_file(run, write, tmp_path, line, told):
    write("src.txt", SOURCES)
    write("short.txt", SOURCES[1:])
    write("gaps.csv", ["source,gold", "a b,c d", "e f,"])
    assert told in run(f"leaderboard add-suite {line}").error
    assert not list(tmp_path.glob("suites/*"))
    assert "There is no folder suites" in run("leaderboard build").error


@pytest.mark.parametrize(("header", "source", "reference"), [(["n,q,gold"], "q", "gold"), ([], 2, 3)])
def test_a_source_table_gives_its_references_too(run, write, header, source, reference):
    write("set.csv", [*header, "1,how do I pay,how can I pay", "2,is it open,is it closed", "3,how do I pay,pay how"])
    run(f"leaderboard add-suite toy -s set.csv -m bleu --source-column {source} --reference-column {reference}")
    assert lines("suites/toy-1/sources.txt") == ["how do I pay", "is it open", "how do I pay"]
    assert lines("suites/toy-1/references-1.txt") == ["how can I pay", "is it closed", "pay how"]


def test_a_lower_score_can_be_the_better(run, write, submit):
    write("src.txt", SOURCES)
    run("leaderboard add-suite toy -s src.txt -m self-bleu --title 'é \"x\" \\'")
    run("leaderboard build")
    assert (next(iter(rows())), list(rows())[-1]) == ("constant", "copy")


def test_an_amr_suite_gives_graphs_away_but_no_sentence(run, submit):
    run(f"leaderboard add-suite graphs --graphs {GRAPHS} --lang pt -m bleu,chrf++")
    run("leaderboard new graphs mine")
    given = Path("inputs/graphs-1/graphs.txt")
    assert not {"~", "#"} & set(given.read_text())
    assert len(GraphReader()(str(given), need_sentences=False)) == 4
    made = [text.replace(" ", " já ", 1) for text in SENTENCES]
    submit("mine", made, suite="graphs-1")
    assert run("leaderboard build").status == 0
    assert len(rows("graphs-1")) == 5
    assert rows("graphs-1")["mine"]["metrics"]["bleu"]["score"] == near(sacrebleu.corpus_bleu(made, [SENTENCES]).score)


@pytest.mark.slow
def test_an_augmentation_suite_gives_the_downstream_checks_gain(run, write, submit, monkeypatch):
    monkeypatch.setattr("harness.downstream.split.SIZES", (60, 20, 40))
    monkeypatch.setattr("harness.downstream.report.plot", lambda rows, kind: b"")
    write("data.jsonl", labelled(240))
    run("leaderboard add-suite topics --labelled data.jsonl --size 6")
    split = task("topics").split
    rich = [f"{text} {TOPICS[label].split()[at]}" for text, label in split.pool for at in range(5)]
    path = submit("rich", rich, suite="topics-1", candidates=5) / "predictions.txt"
    assert run("leaderboard build").status == 0
    flags = f"--classifier linear --size 6 --arms base,all --paraphrases {path} --format json"
    expected = run(f"downstream data.jsonl {flags}").json["results"][1]
    assert rows("topics-1")["rich"]["metrics"]["gain"] == {
        "score": near(expected["gain"]),
        "ci": near(expected["gain_ci"]),
    }
    assert rows("topics-1")["rich"]["rank"] == 1

    for taken, told in ((split.test[:1], "repeats the test text"), (split.spare[:10], "another text of the corpus")):
        made = [line for text in split.sources for line in reworded(text)]
        made[: 5 * len(taken) : 5] = [example.text for example in taken]
        submit("cheat", made, suite="topics-1", candidates=5)
        assert told in run("leaderboard check --no-score submissions/topics-1/cheat").out


@pytest.mark.slow
def test_an_augmentation_suite_samples_its_pool_describes_the_lines_and_forgives_a_few_leaks(
    run, write, submit, monkeypatch
):
    monkeypatch.setattr("harness.downstream.split.SIZES", (60, 20, 40))
    write("data.jsonl", labelled(240))
    run("leaderboard add-suite topics --labelled data.jsonl --size 6 --sample 20 --max-leak-share 0.02 -m copy-rate")
    split = task("topics").split
    made = [line for text, label in split.pool for line in (text, f"{text} {TOPICS[label].split()[0]} x", "", "", "")]
    made[2:4] = [example.text for example in split.test[:2]]
    submit("mine", made, suite="topics-1", candidates=5)
    built = run("leaderboard build")
    assert (built.status, "Left out 2 paraphrases close to a dev or test text" in built.err) == (0, True)
    assert (len(split.pool), rows("topics-1")["mine"]["metrics"]["copy-rate"]["score"]) == (20, 50)

    submit("few", [made[1], f"{made[1]} y", f"{made[1]} z", *[""] * 97], suite="topics-1", candidates=5)
    run("leaderboard build")
    assert [rows("topics-1")[name]["outputs"] for name in ("few", "mine", "copy")] == [3, 40, 100]
    for file in ("index.html", "leaderboard.md"):
        assert set(re.findall(r"Copy rate from only \d+ outputs", Path("site", file).read_text(encoding="utf-8"))) == {
            "Copy rate from only 3 outputs"
        }

    made[4] = split.dev[0].text
    submit("mine", made, suite="topics-1", candidates=5)
    assert "line 3: this repeats the test text" in run("leaderboard check --no-score").out


@pytest.mark.parametrize(("flags", "lang"), [("", "pt"), ("--lang en", "en"), ("--lang es", "es")])
def test_a_suite_takes_the_language_of_its_data_unless_one_is_given(run, write, flags, lang):
    write("src.txt", ["Eu não sei onde fica a estação de comboios.", "Ela comprou um livro para o irmão mais novo."])
    run(f"leaderboard add-suite toy -s src.txt -m self-bleu {flags}")
    assert task("toy").suite.scoring.lang == lang


@pytest.mark.slow
def test_a_suite_with_the_filter_stores_problems(run, write):
    write("src.txt", ["take 5 pills", "pay 20 euros", "wait 3 days", "close the door"])
    run("leaderboard add-suite toy -s src.txt -m filter")
    # Copies and blanks are graded by rule, so no model is loaded.
    entry = BoardEntry(task().suite, "mine", groups=[["take 5 pills"], ["Pay 20 euros."], ["wait 3 days"], [""]])
    results.write(entry, task().score(entry))
    stored = json.loads(Path("results/toy-1/mine.json").read_text(encoding="utf-8"))
    assert stored["problems"] == {"predictions": 4, "faulty": 4, "kinds": {"copy": 3, "empty": 1}}
    assert isinstance(results.read(entry), results.EntryResult)


@pytest.fixture
def shipped(run, tmp_path):
    for folder in ("suites", "submissions", "results"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return run


def test_the_shipped_board_builds_with_no_data_and_no_model(shipped, monkeypatch):
    monkeypatch.setattr("paraeval.core.datasets.fetch", None)
    monkeypatch.setattr(SuiteTask, "score", None)
    assert shipped("leaderboard build").status == 0
    names = [suite["name"] for suite in suites()]
    assert sorted(names) == sorted(path.stem for path in ROOT.glob("suites/*.toml"))
    for name in names:
        assert sum(row["baseline"] for row in rows(name).values()) == 4 < len(rows(name))
        assert {bool(row["problems"]) for row in rows(name).values()} == {"filter" in task(name).suite.signatures}
    assert "Filter from only 3 outputs" in Path("site/index.html").read_text(encoding="utf-8")
    for stored in ROOT.glob("results/*/*.json"):
        assert stored.relative_to(ROOT).read_bytes() == stored.read_bytes()


@pytest.mark.models
def test_this_release_scores_as_the_open_suites_froze_it(shipped):
    data("quora")
    tasks = [task(path.stem) for path in ROOT.glob("suites/*.toml")]
    assert not all(each.closed for each in tasks)
    for each in (each for each in tasks if not each.closed):
        assert (len(each.sources), each.signatures()) == (each.suite.scoring.items, each.suite.signatures)


@pytest.mark.models
def test_aesop_passes_for_honest_and_the_references_do_not(shipped, submit):
    files = "-s data:quora/qqp-pos/test_src.txt -r data:quora/qqp-pos/test_trg.txt"
    shipped(f"leaderboard add-suite whole {files} -m bleu")
    submit("aesop", lines(data("quora/outputs/tab1-qqppos-h4.txt")), suite="whole-1")
    submit("gold", lines(data("quora/qqp-pos/test_trg.txt")), suite="whole-1")
    checked = shipped("leaderboard check --no-score submissions/whole-1/aesop submissions/whole-1/gold").out
    assert "1 problem\n" in checked
    assert "gold/predictions.txt, line 1: this repeats its reference" in checked
