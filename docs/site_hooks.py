"""MkDocs hooks that add the files outside `docs/` which pages link to."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parent.parent
ROOT_FILES = [
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "SECURITY.md",
    "LICENSE",
    "compose/alerts.yml",
    "compose/prometheus.yml",
]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for name in ROOT_FILES:
        files.append(File.generated(config, name, abs_src_path=str(ROOT / name)))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """In the site, the root's files stand beside those of `docs/`."""
    if page.file.src_uri in ROOT_FILES:
        return markdown.replace("](docs/", "](")
    for name in ROOT_FILES:
        markdown = markdown.replace(f"../{name}", name)
    return markdown
