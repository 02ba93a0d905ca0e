import csv
import re
import shlex
from html import unescape
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from leaderboard.jobs.tasks.generation import GenerationTask
from leaderboard.store.results import ProblemCounts
from tests.browser import DESKTOP, PHONE, fits, violations
from tests.harness.support import GRAPHS, SENTENCES, labelled, reworded
from tests.leaderboard.support import HOSTILE, REFERENCES, SOURCES, about, forge, rows, suites, system, task
from tests.support import lines as lines_of

REPOSITORY = "https://example.org/team/board"


def page_text(folder="site"):
    return Path(folder, "index.html").read_text(encoding="utf-8")


def addresses(folder="site"):
    """Of all links that leave the page."""
    return set(map(unescape, re.findall(r'<a href="([^#"][^"]*)"', page_text(folder))))


@pytest.mark.models
def test_the_site_sorts_plots_fits_and_shows_hostile_text_as_text(run, write, submit, visit):
    write("src.txt", SOURCES)
    write("ref.txt", REFERENCES)
    run(
        "leaderboard add-suite toy -s src.txt -r ref.txt -m bleu,relevance,self-bleu,group-bleu --fast --title", HOSTILE
    )
    link = "https://example.org/?a=1&b='x'"
    submit("hostile", system(0.9), name=HOSTILE, authors=[HOSTILE], description=HOSTILE, links=[link])
    submit("long", [text for text in system(0.5) for _ in range(5)], name="=" + "W" * 79, candidates=5)
    assert run("leaderboard build").status == 0

    for width in (DESKTOP, PHONE):
        page = visit("site/index.html", width)
        names = page.locator(".ranks tbody th a")
        assert names.all_text_contents() == [row["name"] for row in rows().values()]
        assert page.locator(".suite h2").text_content() == HOSTILE
        assert [page.locator(each).count() for each in ("img", ".baseline .mark", ".plot circle")] == [0, 4, 6]
        assert page.locator(".legend li").first.text_content() == f"1 {HOSTILE}"
        for title, first in (("Relevance", "copy"), ("Relevance", "constant"), ("Diversity", "="), ("Diversity", "=")):
            page.get_by_role("button", name=title).click()
            assert names.first.text_content().startswith(first)
        for summary in page.locator("summary").all():
            summary.click()
        assert fits(page)
        assert violations(page, ["light" if width == PHONE else "dark"]) == []

        page.get_by_role("link", name="WWW").click()
        assert fits(page)
        page.goto(page.url.replace("long", "hostile"))
        page.reload()
        view = page.locator(".entry:visible")
        assert [view.locator(each).first.text_content() for each in ("h2", ".description", "dd")] == [HOSTILE] * 3
        assert view.locator(".declared a").get_attribute("href") == link
        view.get_by_role("link", name="Back to").click()
        page.locator(".plot circle").first.wait_for()  # It had no width to be drawn in when the page opened.

    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(Path("site/leaderboard.md").read_text(encoding="utf-8"))
    assert [[child.content for child in token.children or ()] for token in tokens].count([HOSTILE]) == 2
    with Path("site/leaderboard.csv").open(encoding="utf-8") as file:
        assert [row["name"][:3] for row in csv.DictReader(file)][:2] == [HOSTILE[:3], " =W"]


@pytest.mark.slow
def test_a_link_opens_an_entrys_view_every_time(board, submit, visit):
    submit("mine", system(0.9), model="My model")
    board("build")
    forge("mine", problems=ProblemCounts(predictions=40, faulty=11, kinds={"copy": 10, "cut-off": 2}))
    board("build")
    page = visit("site/index.html", PHONE)
    view = page.locator(".entry:visible")
    for go_back in (page.go_back, view.get_by_role("link", name="Back to").click, page.go_back):
        page.get_by_role("link", name="mine", exact=True).click()
        assert view.locator("h2").text_content() == "mine"
        assert (page.locator(".ranks").is_visible(), page.evaluate("scrollY")) == (False, 0)
        go_back()
        page.locator(".ranks").wait_for()
        assert view.count() == 0

    page.get_by_role("link", name="mine", exact=True).click()
    assert "a problem in 27.5% of them" in view.inner_text()
    assert [text.split() for text in view.locator(".problems td").all_inner_texts()] == [["25.0%"], ["5.0%"]]
    assert "My model" in view.locator(".declared").inner_text()
    assert (fits(page), violations(page), page.title()) == (True, [], "mine · Leaderboard")


@pytest.mark.slow
def test_each_suites_own_steps_lead_to_a_checked_entry(board, run, write, monkeypatch):
    monkeypatch.setattr("harness.downstream.split.SIZES", (60, 20, 40))
    write("data.jsonl", labelled(240))
    board(f"add-suite graphs --graphs {GRAPHS} --lang pt -m bleu")
    board("add-suite topics --labelled data.jsonl --size 6 --sample 20")
    board("build")
    outputs = {
        "toy-1": (1, system(0.9)),
        "graphs-1": (1, [text.replace(" ", " já ", 1) for text in SENTENCES]),
        "topics-1": (5, [line for text in task("topics").sources for line in reworded(text)]),
    }
    assert "graphs: Portuguese sentences from AMR graphs" in page_text()
    for suite, (candidates, texts) in outputs.items():
        steps = page_text().partition(f'<ol id="enter:{suite}">')[2].partition("</ol>")[0]
        start, generate, check = re.findall("<pre><code>paraeval (.*?)</code>", steps)
        assert run(start).status == 0
        assert ("-n 5" in generate, "in Portuguese" in steps) == (candidates == 5, suite == "graphs-1")
        inputs, predictions = (word for word in shlex.split(generate) if "/" in word)
        assert (Path(inputs).is_file(), Path(predictions).is_file()) == (True, True)
        write(predictions, texts)
        write(f"{shlex.split(check)[-1]}/metadata.toml", about(name="Mine", candidates=candidates))
        assert "It would take rank" in run(check).out


@pytest.mark.slow
def test_a_suites_link_opens_its_own_steps(board, visit):
    board("add-suite other -s src.txt -m self-bleu")
    board("build")
    page = visit("site/index.html", PHONE)
    command = page.get_by_text("paraeval leaderboard new other-1 my-system")
    assert not command.is_visible()
    page.locator("#other-1").get_by_role("link", name="Enter this suite").click()
    command.wait_for()
    assert 0 < command.bounding_box()["y"] < 400


def test_with_no_repository_the_links_lead_to_the_clones_own_files(board, submit, tmp_path_factory):
    submit("mine", system(0.9), links=[])
    assert "--repository URL" in board("build").err
    assert "../submissions/toy-1/mine/predictions.txt" in addresses()
    assert all(Path("site", address).is_file() for address in addresses())

    elsewhere = tmp_path_factory.mktemp("site")
    board(f"build -o {elsewhere}")
    assert addresses(elsewhere) == {"leaderboard.md", "leaderboard.json", "leaderboard.csv"}


def test_the_repository_comes_from_the_flag_or_else_from_github_actions(board, submit, write, monkeypatch):
    submit("mine", system(0.9))
    write("docs/submitting.md", "")
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://example.com")
    monkeypatch.setenv("GITHUB_REPOSITORY", "other/fork")
    for flags, repository in ((f"--repository {REPOSITORY}.git/", REPOSITORY), ("", "https://example.com/other/fork")):
        board(f"build {flags}")
        files = ("results/toy-1/mine.json", "submissions/toy-1/mine/metadata.toml", "docs/submitting.md")
        assert addresses() >= {repository, *(f"{repository}/blob/HEAD/{file}" for file in files)}


@pytest.mark.parametrize("address", ["javascript:alert(1)", "https://me:secret@example.org/a", "team/board"])
def test_a_bad_repository_is_refused_before_any_scoring(board, scored, address):
    assert ("not a plain http(s) address" in board(f"build --repository '{address}'").error, scored) == (True, [])


def test_the_site_says_so_until_an_entry_beats_the_baselines(board, submit):
    def warnings():
        board("build")
        found = re.findall('<p class="alert">(.*?)</p>', page_text())
        assert all(each in Path("site/leaderboard.md").read_text(encoding="utf-8") for each in found)
        return found

    assert warnings() == ["No entry beats the baselines, since there is none yet."]
    submit("poor", system(0))
    assert warnings()[0].startswith("No entry beats the baselines. The best entry, poor, has ")

    best = next(iter(rows()))
    lines = [source for (source,) in baseline_lines(best)]
    submit("lucky", [*system(1)[:2], *lines[2:]])
    assert warnings()[0].startswith("No entry beats the baselines by more than chance could explain.")
    assert (rows()["lucky"]["rank"], rows()["lucky"]["beats_baselines"]) == (1, False)

    submit("helped", system(0.9, 1), uses_exemplars=True)
    assert warnings()[0].startswith("No entry of the standard track beats")
    submit("good", system(0.9))
    assert (warnings(), rows()["good"]["beats_baselines"]) == ([], True)
    assert re.findall(r'<bdi>(\w+)</bdi></a>\s*<small class="mark beats">', page_text()) == ["good"]
    marked = [line for line in lines_of("site/leaderboard.md") if "beats every baseline" in line]
    assert [line.split("|")[3].strip() for line in marked] == ["good"]


def test_the_site_says_so_if_the_leader_does_not_beat_the_baselines_and_another_does(board, submit, monkeypatch):
    submit("leader", system(0.9))
    submit("second", system(0.8, 1))
    # The first five pairs are the leader's.
    monkeypatch.setattr(GenerationTask, "p_values", lambda *_: [1.0] * 5 + [0.0] * 10)
    board("build")
    assert [row["beats_baselines"] for row in rows().values()][:2] == [False, True]
    assert "The leader, leader, does not beat every baseline" in page_text()


def baseline_lines(name):
    return task().baseline_groups[name]


def test_current_suites_come_first_and_a_new_one_stands_last_among_them(board):
    for line in ("aged", "zoo --replaces aged", "demo", "toy"):
        board(f"add-suite {line} -s src.txt -m self-bleu")
    board("build")
    order = [("toy-2", True), ("zoo-1", True), ("demo-1", True), ("toy-1", False), ("aged-1", False)]
    assert [(suite["name"], suite["current"]) for suite in suites()] == order
    assert re.findall('<section class="suite" id="(.*?)"', page_text()) == [name for name, _ in order]
    assert re.findall("It is outdated by (.*?)\\.", page_text()) == ["toy-2", "zoo-1"]
    assert "Unknown suite 'agd'" in board("add-suite other -s src.txt -m self-bleu --replaces agd").error
