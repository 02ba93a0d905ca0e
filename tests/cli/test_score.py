import csv
import io
import json
import os
import statistics
import subprocess
import sys
from types import SimpleNamespace

import click
import pytest
import sacrebleu

from paraeval.cli import main, score
from paraeval.models.model_cache import ModelCache
from paraeval.readers import tables
from paraeval.results import significance
from tests.support import EXAMPLES, S1, S2, data, example, near

PREDS, SRC, REFS = (EXAMPLES / f"{name}.txt" for name in ("preds", "src", "refs"))
BLEU = sacrebleu.corpus_bleu(example("preds"), [example("refs")]).score


def test_the_json_contract(run):
    document = run(f"score {PREDS} --source {SRC} --ref {REFS} --fast --format json").json
    (system,) = document["systems"]
    assert (document["schema"], system["name"], system["sources"], system["predictions"]) == (1, "preds", 10, 10)
    of_sources = ["relevance", "self-bleu", "filter", "pass-rate"]
    assert list(system["metrics"]) == [*of_sources, "bleu", "chrf++", "ter", "meteor", "rouge-l"]
    signature = "bleu|v:1|tok:13a|case:mixed|smooth:exp|nrefs:1|norm:none"
    assert system["metrics"]["bleu"] == {"score": near(BLEU), "ci": None, "signature": signature}
    assert document["versions"]["sacrebleu"] == sacrebleu.__version__


def test_the_table_names_the_three_aspects_with_signatures_beneath(run):
    out = run(f"score {PREDS} -s {SRC} --fast -m relevance,self-bleu -m group-bleu").out
    assert [line.split("  ")[0] for line in out.splitlines()[2:5]] == [
        "Relevance ↑",
        "Difference (self-BLEU) ↓",
        "Diversity (group-BLEU) ↓",
    ]
    assert out.splitlines()[-1].startswith("self-bleu|v:1|")


def test_intervals_are_seeded_and_never_run_a_model_again(run, monkeypatch):
    def interval(flags=""):
        return run(f"score {PREDS} -s {SRC} -m relevance --fast --no-cache --ci --format json {flags}").json["systems"][
            0
        ]["metrics"]["relevance"]

    calls, original = [], ModelCache.run
    monkeypatch.setattr(ModelCache, "run", lambda *given: (calls.append(1), original(*given))[1])
    first = interval()
    assert len(calls) == 1
    assert first["ci"][0] < first["score"] < first["ci"][1]
    assert interval() == first != interval("--seed 1")


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "tsv"])
def test_segments_follow_the_input(run, write, tmp_path, suffix):
    write(
        "p.jsonl",
        [{"source": S1, "prediction": S1}, {"source": S2, "prediction": "=1+1"}, {"source": S1, "prediction": S2}],
    )
    assert run(f"score p.jsonl -m copy-rate --segments out.{suffix}").status == 0
    text = (tmp_path / f"out.{suffix}").read_text(encoding="utf-8")
    rows = (
        map(json.loads, text.splitlines())
        if suffix == "jsonl"
        else csv.DictReader(io.StringIO(text), delimiter="\t" if suffix == "tsv" else ",")
    )
    formula = "=1+1" if suffix == "jsonl" else " =1+1"
    expected = [("p", "0", S1, S1, "100.0"), ("p", "1", S2, formula, "0.0"), ("p", "0", S1, S2, "0.0")]
    assert [
        tuple(str(row[key]) for key in ("system", "item", "source", "prediction", "copy-rate")) for row in rows
    ] == expected


def test_an_output_never_replaces_an_input(run, write, tmp_path):
    content = write("p.jsonl", [{"source": S1, "prediction": S2}]).read_bytes()
    (tmp_path / "link.jsonl").symlink_to("p.jsonl")
    for output in ("--segments p.jsonl", "--segments ./link.jsonl", "--html p.jsonl"):
        assert "also an input" in run(f"score p.jsonl -m jaccard {output}").error
    assert "another output" in run("score p.jsonl -m jaccard --segments a.csv --html a.csv").error
    assert "folder does not exist" in run("score p.jsonl -m jaccard --html no/a.html").error
    assert (tmp_path / "p.jsonl").read_bytes() == content


def test_a_failed_write_leaves_the_old_file(run, write, tmp_path, monkeypatch):
    def full(*_):
        yield "half"
        raise OSError(28, "No space left on device")

    old = write("out.csv", "old")
    monkeypatch.setattr("paraeval.output.rows.render_rows", full)
    assert "No space left" in run(f"score {PREDS} -s {SRC} -m jaccard --segments out.csv").error
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "old")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--ref missing.txt", "does not exist"),
        (f"--source {SRC}", "given 2 times"),
        ("-m relevence", "Did you mean 'relevance'"),
        ("-m bleu", "needs references"),
        ("-m ted-r", "Give --trees"),
        ("--candidates two", "whole numbers"),
        ("--candidates 1,2", "2 values for 1 system"),
        ("--set idf", "METRIC.OPTION=VALUE"),
        ("--normalize lowercase", "Did you mean 'lower'"),
        ("--segments out.xls", "End its name in"),
        ("--segments - --sentences -", "Give --segments or --sentences a name"),
        ("-m filter --set filter.release=1", "Unknown option of filter"),
        ("--require filter", "in quotes"),
        ("--fast --model x", "either --fast or --model"),
        ("--format yaml", "paraeval score --help"),
        ("--filter-model none.json", "Cannot read the Filter model"),
    ],
)
def test_bad_usage_is_one_line_before_any_model_loads(run, monkeypatch, flags, message):
    monkeypatch.setattr(ModelCache, "_load", None)
    assert message in run(f"score {PREDS} --source {SRC} {flags}").error


def test_the_gate_says_what_failed_and_by_how_much(run):
    command = f"score {PREDS} -s {SRC} -r {REFS} -m bleu --require 'copy-rate<=10'"
    assert run(command).status == 0
    failed = run(f"{command} --require 'bleu>=90' --require 'copy-rate<4' --require 'group-bleu<100'")
    assert (failed.status, "BLEU" in failed.out) == (1, True)
    assert f"preds fails bleu>=90: {BLEU:.6g} is short by {90 - BLEU:.4g}." in failed.err
    assert "copy-rate<4: 10 is over by 6." in failed.err
    assert "group-bleu<100: it has no such score" in failed.err


def test_pick_takes_all_the_first_or_a_labelled_oracle(run, write):
    write("p.jsonl", [{"reference": S1, "candidates": [S2, S1]}, {"reference": S2, "candidates": [S2, S1]}])
    assert [
        run(f"score p.jsonl -m ter --pick {pick} --format json").scores["ter"] for pick in ("all", "first", "best")
    ] == [50, 50, 0]
    out = run("score p.jsonl -m ter --pick best").out
    assert "TER (oracle)" in out
    assert "pick:oracle-best-of-2" in out


def test_baselines_are_added_and_a_trivial_win_is_announced(run):
    outcome = run(
        f"score {PREDS} -s {SRC} -r {REFS} -m bleu,copy-rate,jaccard --baselines --format json --require 'copy-rate<50'"
    )
    found = {
        system["name"]: {name: each["score"] for name, each in system["metrics"].items()}
        for system in outcome.json["systems"]
    }
    assert list(found) == ["preds", "copy", "synonym", "shuffle", "constant", "reference"]
    assert found["copy"] == near(
        {"bleu": sacrebleu.corpus_bleu(example("src"), [example("refs")]).score, "copy-rate": 100, "jaccard": 0}
    )
    assert found["shuffle"]["copy-rate"] == found["shuffle"]["jaccard"] == 0
    assert 0 < found["synonym"]["jaccard"] < 25
    assert found["reference"]["bleu"] is None
    assert f"beats preds ({BLEU:.2f}) on bleu" in outcome.err


def test_the_synonym_baseline_speaks_portuguese(run, write):
    write("src.txt", ["Difícil de ler"])
    rows = run("score src.txt -s src.txt -m jaccard --lang pt --baselines --segments -").rows
    assert [row["prediction"] for row in rows if row["system"] == "synonym"] == ["Complicado de ler"]


def test_a_copy_beats_vicuna_on_bleu(run):
    files = [data(f"quora/{name}.txt") for name in ("outputs/Vicuna-10-pgs", "qqp-pos/test_src", "qqp-pos/test_trg")]
    outcome = run(
        "score {} -s {} -r {} --candidates 10 --pick first -m bleu --normalize lower --baselines --format json".format(
            *files
        )
    )
    assert [system["metrics"]["bleu"]["score"] for system in outcome.json["systems"][:2]] == near([7.82, 17.21], 0.005)


def test_compare_corrects_over_the_whole_table(run):
    systems = run(f"compare {PREDS} {PREDS} {REFS} -r {REFS} -m bleu,ter --resamples 999 --format json").json["systems"]
    first, same, perfect = (system["metrics"]["bleu"] for system in systems)
    assert "p" not in first
    assert (same["delta"], same["p"], same["p_randomisation"]) == (0, 1, 1)
    assert (perfect["delta"], perfect["p_bootstrap"], perfect["p"]) == near((100 - BLEU, 0.001, 0.004))


def test_compare_pairs_items_whatever_their_order(run, write):
    rows = [
        {"source": source, "prediction": made} for source, made in zip(example("src"), example("preds"), strict=True)
    ]
    write("a.jsonl", rows)
    write("b.jsonl", rows[::-1])
    assert run("compare a.jsonl b.jsonl -m jaccard --format json").json["systems"][1]["metrics"]["jaccard"][
        "delta_ci"
    ] == [0, 0]
    write("b.jsonl", rows[:-1])
    assert "a.jsonl, line 10: b has no item" in run("compare a.jsonl b.jsonl -m jaccard").error


def test_runs_of_a_system_give_mean_and_sd(run):
    command = f"compare {SRC} {PREDS} {REFS} -r {REFS} -m bleu --name copy --name ours --name ours"
    ours = run(f"{command} --format json").json["systems"][1]["metrics"]["bleu"]
    assert (ours["score"], ours["sd"]) == near((statistics.mean([BLEU, 100]), statistics.stdev([BLEU, 100])))
    assert f"± {ours['sd']:.2f}" in run(command).out


def test_a_mistyped_command_and_another_packages_command(run, monkeypatch):
    assert "Did you mean 'score'" in run("scroe").error
    hello = click.Command("hello", callback=lambda: print("hi"), help="Greets.")
    monkeypatch.setattr(main, "_plugins", lambda: {"hello": SimpleNamespace(load=lambda: hello)})
    assert run("hello").out == "hi\n"
    assert "Greets." in run("--help").out


def test_metrics_lists_needs_scale_and_direction(run):
    listed = {metric["name"]: metric for metric in run("metrics --format json").json["metrics"]}
    assert (listed["ter"]["needs"], listed["ter"]["higher_is_better"], listed["filter"]["scale"]) == (
        ["references"],
        False,
        "0-5",
    )
    assert all(metric["definition"] for metric in listed.values())
    assert "--set rouge-l.stem=BOOL" in run("metrics rouge-l").out


def test_the_flags_offer_what_the_library_takes():
    offered = {flag.name: tuple(getattr(flag.type, "choices", ())) for flag in score.compare.params}
    assert offered["test"] == significance.TESTS
    assert set(tables.FORMATS) < set(offered["layout"])


def test_a_narrow_locale_and_a_closed_pipe_give_no_traceback(write):
    command = [
        sys.executable,
        "-m",
        "paraeval",
        "score",
        write("p.txt", [f"{S1} {at}" for at in range(5000)]),
        "-m",
        "dist-1",
    ]
    assert "↑" in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).decode()
    with subprocess.Popen([*command, "--segments", "-"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert "Error" not in process.stderr.read().decode()
    assert process.returncode == 141


def test_progress_shows_on_a_terminal_only(run, monkeypatch):
    import tqdm

    command = f"score {PREDS} -s {SRC} -m relevance --fast --no-cache"
    assert run(command).err == ""
    bar = tqdm.tqdm
    monkeypatch.setattr(tqdm, "tqdm", lambda **given: bar(**given | {"delay": 0, "mininterval": 0}))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "10/10" in run(command).err
