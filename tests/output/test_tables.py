import csv
import io
import shutil
import subprocess

import pytest

from tests.support import EXAMPLES

HOSTILE = r"=a_b & 50% {x} #1 $y$ ~^\z | <i>[l](u) *s* `c`"


@pytest.fixture
def table(run):
    files = f"{EXAMPLES}/preds.txt {EXAMPLES}/refs.txt -s {EXAMPLES}/src.txt -r {EXAMPLES}/refs.txt"
    return lambda flags: (
        run(f"compare {files} -m bleu,self-bleu --baselines --digits 1 {flags} --name", HOSTILE, "--name", "ours").out
    )


def test_latex_is_booktabs_with_the_best_system_in_bold(table):
    lines = table("--format latex").splitlines()
    assert lines[:4] == [
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"System & BLEU $\uparrow$ & Difference (self-BLEU) $\downarrow$ \\",
        r"\midrule",
    ]
    assert lines[4].startswith(r"=a\_b \& 50\% \{x\} \#1 \$y\$ \textasciitilde{}\textasciicircum{}\textbackslash{}z")
    assert lines[5].startswith(r"ours & \textbf{100.0}$^{**}$ & ")
    assert lines[6] == r"\midrule"
    # The shuffle is the most different of all, but a baseline is never the best.
    assert [line.count(r"\textbf") for line in lines[4:12]] == [1, 1, 0, 0, 0, 0, 0, 0]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(table, write):
    body = table("--format latex --ci")
    write("paper.tex", rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}")
    assert subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], stdin=subprocess.DEVNULL).returncode == 0


def test_markdown_keeps_a_name_as_text(table):
    from markdown_it import MarkdownIt

    page = MarkdownIt("commonmark").enable("table").render(table("--format markdown"))
    assert f">{HOSTILE.replace('&', '&amp;').replace('<', '&lt;').replace('>', '&gt;')}</td>" in page
    assert "<strong>100.0</strong>**" in page


def test_csv_has_full_figures_and_runs_no_formula(table):
    first, second, *_ = csv.DictReader(io.StringIO(table("--format csv --ci")))
    assert first["system"] == f" {HOSTILE}"
    assert float(first["bleu_low"]) < float(first["bleu"]) < float(first["bleu_high"])
    assert float(second["bleu_delta"]) == 100 - float(first["bleu"])
