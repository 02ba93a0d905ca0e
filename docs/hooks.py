"""Lets MkDocs build the manual as it stands in the repository, with the README as its first page."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

DOCS = Path(__file__).parent
ROOT = DOCS.parent
_ROOT_PAGES = {ROOT / "README.md": "index.md", ROOT / "CHANGELOG.md": "changelog.md"}
_RELATIVE_LINK = re.compile(r"(?<=\]\()[^)#:\s]+(?=[#)])")


def on_config(config: MkDocsConfig) -> None:
    """Pages follow the README's table of them."""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    listed = re.findall(r"\(docs/([\w-]+\.md)\)", readme.partition("## Manual")[2])
    others = sorted(page.name for page in DOCS.glob("*.md"))
    config.nav = ["index.md", *dict.fromkeys([*listed, *others]), "changelog.md"]


def on_files(files: Files, config: MkDocsConfig) -> None:
    for path, name in _ROOT_PAGES.items():
        files.append(File.generated(config, name, content=path.read_text(encoding="utf-8")))


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """A file outside docs/ is copied into the site as text. A link to nothing stays, for MkDocs to report."""
    folder = ROOT if page.file.src_uri in _ROOT_PAGES.values() else DOCS

    def in_site(link: re.Match[str]) -> str:
        target = (folder / link[0]).resolve()
        if not target.exists():
            return link[0]
        if target.is_relative_to(DOCS):
            return target.relative_to(DOCS).as_posix()
        if target in _ROOT_PAGES:
            return _ROOT_PAGES[target]
        name = f"repository/{target.relative_to(ROOT).as_posix()}.txt"
        if not files.get_file_from_path(name):
            files.append(File.generated(config, name, content=_content(target)))
        return name

    return _RELATIVE_LINK.sub(in_site, markdown)


def _content(target: Path) -> bytes:
    if target.is_dir():
        return "\n".join(sorted(entry.name for entry in target.iterdir())).encode()
    return target.read_bytes()
