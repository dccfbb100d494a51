"""Reads the pages of the manual."""

import re

from tests.live_server import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
EXAMPLE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def read(page):
    return (DOCS / page).read_text(encoding="utf-8")


def read_prose(page):
    return EXAMPLE.sub("", read(page))


def list_examples(page, language):
    return [code for kind, code in EXAMPLE.findall(read(page)) if kind == language]
