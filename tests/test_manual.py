"""The manual's commands run, its links lead somewhere, and its reference is current."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from climgui.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def commands(page):
    """Those of the blocks that use an example; other blocks name files that only the reader has."""
    text = "".join(block for block in blocks(page, "sh") if "--example" in block).replace("\\\n", " ")
    lines = [shlex.split(line.removeprefix("uv run "), comments=True) for line in text.splitlines()]
    return [words[1:] for words in lines if words[:1] == ["climgui"] and words[1:] and not words[1].startswith("-")]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words in commands(page):
        assert main(words) == 0, words


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(ROOT / "docs/python.md", "python")), {})
    assert (tmp_path / "series.csv").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize(("part", "file"), [("reference", "docs/reference.md"), ("stub", "climgui/__init__.pyi")])
def test_what_is_made_from_the_options_is_current(part, file):
    made = runpy.run_path(str(ROOT / "docs/make_reference.py"))[part]()
    assert (ROOT / file).read_text(encoding="utf-8") == made, "run docs/make_reference.py"
