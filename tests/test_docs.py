"""The manual's quick commands run on examples/.

A page's `sh` blocks that call `paraeval`, and its `python` blocks that name `examples/`, run from top to bottom in one
folder. A block that is slow, needs a server or names the reader's own files is marked `bash` or `py`, and is not run.
"""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys

import pandas
import pytest

from tests.support import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def runnable_blocks(page):
    return [
        (language, code)
        for language, code in _BLOCK.findall(page.read_text(encoding="utf-8"))
        if (language == "sh" and re.search("^paraeval ", code, re.MULTILINE))
        or (language == "python" and "examples/" in code)
    ]


def run_in_shell(code):
    function = f'paraeval() {{ {shlex.quote(sys.executable)} -m paraeval "$@"; }}'
    command = ["bash", "-e", "-o", "pipefail", "-c", f"{function}\n{code}"]
    return subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True)


def plain_commands(code):
    """Each command's arguments, or None if the block needs a shell. In this process, a command starts at once."""
    lines = code.replace("\\\n", " ").splitlines()
    commands = [words for line in lines if (words := shlex.split(line, comments=True))]
    needs_shell = any(re.search(r"^\d?[<>|&]|[$*;]", word) for words in commands for word in words)
    if needs_shell or any(words[0] != "paraeval" for words in commands):
        return None
    return [words[1:] for words in commands]


@pytest.mark.models
@pytest.mark.parametrize("page", list(filter(runnable_blocks, PAGES)), ids=lambda page: page.stem)
def test_a_pages_quick_commands_run(page, run, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    variables = {"__name__": "__main__"}
    for language, code in runnable_blocks(page):
        if language == "python":
            exec(code, variables)
        elif commands := plain_commands(code):
            for arguments in commands:
                outcome = run("", *arguments)
                assert outcome.status == 0, f"paraeval {shlex.join(arguments)}\n{outcome.err}"
        else:
            finished = run_in_shell(code)
            assert finished.returncode == 0, code + finished.stderr


def test_the_main_pages_have_commands_that_run():
    assert {page.stem for page in PAGES if runnable_blocks(page)} >= {"README", "scoring", "selecting", "python"}


@pytest.mark.models
def test_the_example_goes_from_a_frame_to_kept_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "keep_faithful.py"))
    kept = pandas.read_csv("kept.csv")
    assert len(kept) >= 3
    assert kept["score"].min() >= 3
    assert set(kept["intent"]) <= {"cancel", "billing", "account", "delivery"}
    assert not kept["prediction"].str.contains("Sure!|twice this month").any()
