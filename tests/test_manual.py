"""The manual's commands run, its links lead somewhere, and its reference is current."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from climgui.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
STUDIES = sorted((ROOT / "docs/studies").glob("*.md"))
QUOTED = {
    "winters": ["1.76 (1.01 to 2.52)", "0.269 (0.030 to 0.585)"],
    "types": ["82%"],
    "waiting": ["1.1 (0.8 to 1.8)", "1.2 (0.8 to 1.8)", "11.2 (10.9 to 13.4)"],
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def commands(page, holding="--example"):
    """Those of the blocks that use an example; other blocks name files that only the reader has."""
    text = "".join(block for block in blocks(page, "sh") if holding in block).replace("\\\n", " ")
    lines = [shlex.split(line.removeprefix("uv run "), comments=True) for line in text.splitlines()]
    return [words[1:] for words in lines if words[:1] == ["climgui"] and words[1:] and not words[1].startswith("-")]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words in commands(page):
        assert main(words) == 0, words


@pytest.mark.parametrize("page", STUDIES, ids=lambda page: page.name)
def test_a_study_s_commands_give_the_figures_that_it_quotes(page, real_data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    for name in re.findall(r"^\| `(.+?)` \|", text, re.MULTILINE):
        shutil.copy(next(real_data.rglob(name)), name)
    for words in commands(page, holding="climgui"):
        assert main(words) == 0, words
    said = capsys.readouterr().out
    assert [figure for figure in QUOTED[page.stem] if figure not in said or figure not in text] == []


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
