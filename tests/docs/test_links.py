"""Whatever the manual points to exists, and every page and picture can be reached."""

import re

import pytest

from tests.docs.manual import DOCS, PAGES, read, read_prose
from tests.live_server import ROOT

# Words that mean nothing to a newcomer, or something else. The key is the glossary's heading.
JARGON = {"upkeep": "upkeep", "gist": "gists?", "echo": "echo(es)?", "audience": "audiences?"}
JARGON |= {"mind": "minds?", "executive": "executive", "active-path": "active path"}

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def list_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read_prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@every_page
def test_links_lead_to_a_file_and_a_heading(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in list_links(page)
        if not path.exists() or (anchor and anchor not in list_anchors(path))
    ]

    assert broken == []


@pytest.mark.parametrize("page", sorted({page.name for page in PAGES}))
def test_the_source_files_and_modules_that_it_names_exist(page):
    files = re.findall(r"\b\w+(?:/\w+)+\.py\b", read(page))
    modules = re.findall(r"\b(?:benchmarks|tests)(?:\.\w+)+", read(page))
    paths = files + [module.replace(".", "/") for module in modules]

    assert [p for p in paths if not ((ROOT / p).exists() or (ROOT / f"{p}.py").exists())] == []


@pytest.mark.parametrize("page", sorted({page.name for page in PAGES} - {"glossary.md"}))
def test_a_word_of_the_glossary_is_linked_where_it_is_first_used(page):
    # Headings, code, quotations and the labels of buttons don't count.
    prose = re.sub(r'^#.*|`[^`]*`|"[^"\n]*"|\*\*.*?\*\*', "", read_prose(page), flags=re.MULTILINE)
    prose = re.sub(r"\[[^\]]*\]\((?!glossary)[^)]*\)", "", prose)

    for heading, word in JARGON.items():
        if first := re.search(rf"\b{word}\b", prose, re.IGNORECASE):
            assert prose[first.end() :].startswith(f"](glossary.md#{heading})"), first[0]


def test_the_index_lists_every_page():
    listed = {path for path, _ in list_links(DOCS / "README.md")}

    assert set(DOCS.glob("*.md")) - listed == {DOCS / "README.md"}


def test_every_picture_is_shown():
    shown = {path for page in PAGES for path, _ in list_links(page)}

    assert set(DOCS.glob("images/*")) - shown == set()
