"""The Markdown pages of the project, and their code blocks."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def name_of(page):
    return str(page.relative_to(ROOT))


def text_of(page):
    return page.read_text(encoding="utf-8")


def languages_of(page):
    return {language for language, _ in _BLOCK.findall(text_of(page))}


def blocks_of(page, language):
    return [code for found, code in _BLOCK.findall(text_of(page)) if found == language]


def pages_with(*languages):
    return [page for page in PAGES if languages_of(page) & set(languages)]
