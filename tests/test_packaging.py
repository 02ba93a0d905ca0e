"""The package as users get it, and the commands that the docs give them."""

import collections
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support import EXAMPLES, ROOT, example, near, result


@pytest.fixture
def checkout(tmp_path):
    """The files that git knows, committed to a repository of their own."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    folder = tmp_path / "checkout"
    for name in subprocess.check_output(
        ["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True
    ).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.org commit -qm test"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    return folder


@pytest.mark.models
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_it_installs_and_runs_outside_the_checkout(checkout, tmp_path, way):
    package, site = f"git+{checkout.as_uri()}", tmp_path / "site"
    if way == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, checkout], check=True, capture_output=True)
        (package,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, package], check=True)

    def outside(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True)

    assert outside(sys.executable, "-c", "import paraeval; print(paraeval.__file__)").startswith(str(site))
    assert "/ gato)" in outside(site / "bin/paraeval", "amr", "linearize", EXAMPLES / "graphs.txt")
    flags = ["--fast", "--baselines", "--html", "report.html", "--format", "json"]
    document = json.loads(
        outside(site / "bin/paraeval", "score", EXAMPLES / "preds.txt", "--source", EXAMPLES / "src.txt", *flags)
    )
    assert document["systems"][0]["metrics"]["filter"]["score"] == near(
        result("filter", example("preds"), example("src"), fast=True).score, 0.01
    )


@pytest.mark.models
def test_the_readmes_first_table_is_what_the_command_prints(run, monkeypatch):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    monkeypatch.chdir(ROOT)
    printed = run(re.search(r"paraeval (score examples/.*)", readme)[1]).out
    rows = [re.findall(r"^([A-Z].* [↑↓]) +([\d.]+)$", text, re.MULTILINE) for text in (readme, printed)]
    shown, expected = ({title: float(score) for title, score in each} for each in rows)
    assert len(shown) == 4
    assert shown.pop("Filter ↑") == near(expected.pop("Filter ↑"), 0.05)  # In int8, it depends on the processor.
    assert shown == near(expected, 0.011)


@pytest.mark.models
def test_the_gate_recipe_passes(run, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert run(re.search(r"paraeval (score [^|]*)", (EXAMPLES / "gate.yml").read_text(encoding="utf-8"))[1]).status == 0


def test_links_in_the_docs_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    prose = {page: re.sub("`[^`\n]+`", "", page.read_text(encoding="utf-8")) for page in pages}
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)[#)]", prose[page])]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_no_two_classes_share_a_name():
    paths = [path for package in ("paraeval", "harness", "leaderboard") for path in (ROOT / package).rglob("*.py")]
    names = [name for path in paths for name in re.findall(r"^ *class (\w+)[(:]", path.read_text("utf-8"), re.M)]
    assert len(names) > 100
    assert [name for name, count in collections.Counter(names).items() if count > 1] == []
