"""The board as one static page, filled in from the templates in `assets`.

Its tables and each entry's view are plain HTML. A script sorts the tables and draws the plots. Nothing here holds a
date or a library's version, so the same results give the same bytes.
"""

from __future__ import annotations

import collections
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2

from leaderboard.cli import tables
from leaderboard.jobs.ranking import Standings
from leaderboard.store.metadata import is_web_address
from paraeval.core.errors import InputError
from paraeval.filter.problems import Kind, Problem
from paraeval.output import text_table
from paraeval.output.pages.frame import asset, document

PAGE = "index.html"
_PLOTTED = ("self-bleu", "relevance")
_MANUAL = "docs/submitting.md"


@dataclass(frozen=True)
class SiteLinks:
    """`files_at` leads to the board's root, if anything does. Only a fork of paraeval itself has its `manual`."""

    repository: str | None
    files_at: str | None
    manual: str | None

    def file(self, path: str) -> str | None:
        """The address of a file, given from the board's root."""
        return f"{self.files_at}/{quote(path)}" if self.files_at else None


def find_links(repository: str | None, root: Path, site: Path) -> SiteLinks:
    """To the repository that is given, or that GitHub Actions names; else to the clone that the site lies in."""
    on_github = [os.environ.get("GITHUB_SERVER_URL", ""), os.environ.get("GITHUB_REPOSITORY", "")]
    if not repository and all(on_github):
        repository = "/".join(on_github)
    files_at = None
    if repository:
        if not is_web_address(repository) or "?" in repository or "#" in repository:
            raise InputError("--repository is not a plain http(s) address. Give one as https://HOST/OWNER/NAME.")
        repository = repository.rstrip("/").removesuffix(".git")
        files_at = f"{repository}/blob/HEAD"
    elif site.is_relative_to(root):
        files_at = Path(os.path.relpath(root, site)).as_posix()
    return SiteLinks(repository, files_at, _MANUAL if (root / _MANUAL).is_file() else None)


def files(board: Sequence[Standings], links: SiteLinks) -> dict[str, str]:
    """The content of each of the site's files."""
    return {
        PAGE: _page(board, links),
        "leaderboard.md": tables.markdown(board),
        "leaderboard.json": tables.json(board),
        "leaderboard.csv": tables.csv(board),
    }


def _page(board: Sequence[Standings], links: SiteLinks) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("leaderboard.cli", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["figure"] = lambda score: text_table.number(score, tables.DIGITS)
    templates.filters["interval"] = lambda ends: text_table.span(ends, tables.DIGITS)
    templates.filters["percent"] = "{:.1%}".format
    plots = {each.suite.name: _plot(each) for each in board if each.suite.signatures.keys() >= set(_PLOTTED)}
    body = templates.get_template("board.html").render(
        board=board,
        titles=_titles(board),
        plots=plots,
        links=links,
        wording=tables,
        kinds_in_words={kind.value: Problem(kind).reason for kind in Kind},
    )
    scripts = [asset("scatter.js"), asset("board.js", "leaderboard.cli")]
    data = {"digits": tables.DIGITS, "plots": plots}
    return document("Leaderboard", body, data, scripts, asset("board.css", "leaderboard.cli"))


def _titles(board: Sequence[Standings]) -> dict[str, str]:
    """By suite. Versions that share a title are told apart by their names."""
    titles = {standings.suite.name: standings.suite.title or standings.suite.name for standings in board}
    uses = collections.Counter(titles.values())
    return {name: f"{title} ({name})" if uses[title] > 1 else title for name, title in titles.items()}


def _plot(standings: Standings) -> dict[str, Any]:
    """As `scatter.js` reads it."""
    systems = [
        {
            "name": tables.label(row),
            "baseline": row.entry.baseline,
            "scores": [row.result.scores[name].model_dump() for name in _PLOTTED],
        }
        for row in standings.rows
    ]
    columns = [standings.task.columns[name] for name in _PLOTTED]
    return {
        "systems": systems,
        "metrics": [{"title": each.heading, "higher": each.higher_is_better} for each in columns],
    }
