"""The workflows' own commands, played in a repository with a remote."""

import base64
import functools
import http.server
import os
import re
import shlex
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
import yaml

from tests.leaderboard.support import forge, rows, system
from tests.support import ROOT

WORKFLOWS = {name: ROOT / f".github/workflows/{name}.yml" for name in ("submission", "leaderboard")}


def git(line):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", *who, *shlex.split(line)], text=True, stderr=subprocess.STDOUT).strip()


def steps(workflow, job):
    return yaml.safe_load(WORKFLOWS[workflow].read_text())["jobs"][job]["steps"]


@pytest.fixture
def play(run, board, submit, write, tmp_path_factory):
    """Runs a job's commands, and gives the outcome of paraeval's."""

    def job(workflow, name, **variables):
        for line in (step["run"] for step in steps(workflow, name) if "run" in step):
            if command := re.match(r"paraeval ([^|]*)", line):
                outcome = run(re.sub(r"\$(\w+)", lambda match: variables[match[1]], command[1]))
            else:
                subprocess.run(["bash", "-ec", line], env=os.environ | variables, check=True, capture_output=True)
        return outcome

    remote = tmp_path_factory.mktemp("remote")
    write(".gitignore", "/site/\n")
    submit("first", system(0.9))
    for line in (
        f"init -q --bare {remote}",
        "init -qb main",
        "add -A",
        "commit -qm Start",
        f"remote add origin {remote}",
    ):
        git(line)
    assert job("leaderboard", "build", BEFORE="0" * 40).status == 0
    return job


@pytest.fixture
def propose(play):
    """Commits the changes on a branch, and checks them from main as the workflow does."""

    def check(branch):
        for line in (
            f"switch -qc {branch}",
            "add -A",
            f"commit -qm {branch}",
            f"push -q origin {branch}",
            "switch -q main",
        ):
            git(line)
        return play("submission", "check", PROPOSED=git(f"rev-parse {branch}"))

    return check


@pytest.mark.slow
def test_a_good_submission_a_bad_one_and_a_forged_result(play, propose, board, submit, scored):
    def merge(branch):
        before = git("rev-parse HEAD")
        git(f"merge -q --no-edit {branch}")
        scored.clear()
        return play("leaderboard", "build", BEFORE=before)

    submit("good", system(0.7, 1))
    checked = propose("good")
    assert (checked.status, "rank 2 of 6" in checked.out) == (0, True)
    assert (merge("good").status, scored) == (0, ["good"])

    submit("bad", system(0.6, 2)[1:])
    assert "has 39 lines" in propose("bad").out

    submit("forger", system(0.4, 3))
    board("build")
    forge("forger")
    forge("copy")
    checked = propose("forged")
    assert (checked.status, "also changes 2 files" in checked.out, "99.00" in checked.out) == (1, True, False)

    git("merge -q --no-edit bad")  # A careless maintainer merges both.
    assert (merge("forged").status, scored) == (1, ["copy", "forger"])
    assert list(rows())[:3] == ["first", "good", "forger"]

    remote = git("remote get-url origin")
    git(f"clone -q -b main {remote} fresh")
    os.chdir("fresh")
    shutil.rmtree("submissions/toy-1/bad")
    assert board("build --verify").status == 0
    assert git("rev-parse scored") == git("rev-parse HEAD")


def test_the_first_tag_has_the_heads_workflows_and_the_results_from_before_the_push(play, write):
    before = git("rev-parse HEAD")
    git("tag -d scored")
    git("push -q origin :refs/tags/scored")
    write(".github/workflows/new.yml", "name: New")
    write("results/toy-1/forged.json", "{}")
    git("add -A")
    git("commit -qm Both")
    start = next(step["run"] for step in steps("leaderboard", "build") if "BEFORE" in step.get("env", ()))
    subprocess.run(["bash", "-ec", start], env=os.environ | {"BEFORE": before}, check=True, capture_output=True)
    assert git("diff --name-only scored") == "results/toy-1/forged.json"
    assert git("status --porcelain") == ""


@pytest.mark.slow
def test_a_pull_request_is_judged_by_the_base_and_kept_to_one_entry(propose, submit, write):
    submit("mine", system(0.5))
    write("suites/toy-1.toml", "not a suite")
    write("submissions/toy-1/first/predictions.txt", system(0.1))
    checked = propose("wide").out
    assert "2 problems" in checked
    assert all(told in checked for told in ("'suites/toy-1.toml'", "more than one entry", "its authors ask it"))

    folder = submit("odd", b"a" * 10_000_001)
    (folder / "metadata.toml").unlink()
    (folder / "metadata.toml").symlink_to("../first/metadata.toml")
    write(folder / "code/run.sh", "exit 1")
    write(folder / ".gitattributes", "* -text")
    checked = propose("odd").out
    assert "odd/.gitattributes' is a hidden or system file" in checked
    assert all(told in checked for told in ("4 problems", "is a link", "10,000,001 bytes", "'code' is neither"))
    assert not Path(folder).exists()

    shutil.rmtree("submissions/toy-1/first")
    checked = propose("gone")
    assert (checked.status, "withdraws" in checked.out) == (0, True)


def test_a_closed_suites_results_are_believed_only_if_they_came_with_its_file(play, board, submit, monkeypatch):
    def push():
        git("add -A")
        git("commit -qm More")
        return play("leaderboard", "build", BEFORE=git("rev-parse HEAD~"))

    board("add-suite old -s src.txt -r ref.txt -m chrf++")
    submit("mine", system(0.5), suite="old-1")
    board("build")
    before = rows("old-1")
    monkeypatch.setattr("paraeval.metrics.chrf.ChrF.version", 2)
    assert (push().status, rows("old-1")) == (0, before)

    forge("first")
    assert (push().status, "first" in rows()) == (1, False)


def test_an_unknown_commit_is_one_error(play, board):
    assert "Fetch that commit" in board("build --since nowhere").error


def test_a_pull_request_gets_no_rights_and_no_secrets():
    text = WORKFLOWS["submission"].read_text()
    assert yaml.safe_load(text)["permissions"] == {"contents": "read"}
    assert not re.search("secrets|write|pull_request_target", text)
    checkout, *others = steps("submission", "check")
    assert checkout["with"] == {"ref": "${{ github.base_ref }}", "fetch-depth": 0, "persist-credentials": False}
    assert text.count("github.token") == 1
    assert others[0]["env"]["TOKEN"] == "${{ github.token }}"


class PrivateRepository(http.server.SimpleHTTPRequestHandler):
    """Serves a bare repository's files, to the holder of one token."""

    token = "made-up-token"

    def do_GET(self):
        if (
            self.headers["Authorization"]
            == "Basic " + base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        ):
            super().do_GET()
        else:
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="private"')
            self.end_headers()


def test_a_private_repositorys_pull_request_is_fetched_and_the_token_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in (
        "init -q fork",
        "-C fork commit -q --allow-empty -m Entry",
        "-C fork update-server-info",
        "init -q base",
    ):
        git(line)
    proposed = git("-C fork rev-parse HEAD")
    fetch = next(step["run"] for step in steps("submission", "check") if "TOKEN" in step.get("env", ()))

    def status(token):
        variables = {"TOKEN": token, "PROPOSED": proposed, "no_proxy": "127.0.0.1", "GIT_TERMINAL_PROMPT": "0"}
        return subprocess.run(["bash", "-ec", fetch], cwd="base", env=os.environ | variables).returncode

    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(PrivateRepository, directory="fork")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        git(f"-C base remote add origin http://127.0.0.1:{server.server_port}/.git")
        statuses = [status("wrong"), status(PrivateRepository.token)]
        server.shutdown()
    assert statuses == [128, 0]
    assert git(f"-C base cat-file -t {proposed}") == "commit"
    stored = [path.read_bytes() for path in Path("base").rglob("*") if path.is_file()]
    assert not any(PrivateRepository.token.encode() in content for content in stored)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflows_pass_actionlint():
    linted = subprocess.run(["actionlint", *ROOT.glob(".github/workflows/*.yml")], capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout
