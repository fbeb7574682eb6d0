"""Reports as a client gets them: read back from the page, the PDF and the workbook."""

import io
import re
from base64 import b64decode
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xarray as xr
from PIL import Image
from pypdf import PdfReader, PdfWriter

import climgui
from climgui import ClimguiError, Section, Study
from climgui.analyses.references import cited_in
from climgui.cli import main
from climgui.core.errors import Cancelled
from climgui.io.credits import credits_in

MARKUP = '"><script>alert(1)</script> & é **b** {nb} {{ 7 * 7 }}'
CREDITS = {"institution": "Harbour Office", "license": "CC BY 4.0", "references": "https://example.org/buoys/7"}
TABLE = ["return-level-table"]


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def text_of(path):
    text = Parsed(path).text if path.suffix == ".html" else " ".join(p.extract_text() for p in PdfReader(path).pages)
    return " ".join(text.split())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs") / "Acme Ltd"
    folder.mkdir()
    times, random = pd.date_range("2001-01-01", "2012-12-31"), np.random.default_rng(0)
    variables = {
        "hs": ("time", 2 * random.weibull(2, len(times)), {"units": "m", "long_name": "Significant wave height"}),
        "ws": ("time", 9 * random.weibull(2, len(times)), {"units": "m s-1", "long_name": "Wind speed"}),
    }
    attrs = CREDITS | {"source": f"Cut from {folder / 'all.nc'} by hand"}
    xr.Dataset(variables, {"time": times, "lat": 56.5, "lon": -3.25}, attrs).to_netcdf(folder / "buoy.nc")
    return folder


@pytest.fixture(scope="module")
def early(folder):
    return climgui.statistics(folder / "buoy.nc", period="1990/2006")


@pytest.fixture(scope="module")
def late(folder):
    climgui.save(climgui.statistics(folder / "buoy.nc", period="2007/2012"), folder / "late.nc")
    return climgui.load(folder / "late.nc")


@pytest.mark.parametrize("suffix", [".html", ".pdf"])
def test_a_study_leads_with_its_answers_and_says_what_each_figure_is_of(early, late, folder, tmp_path, suffix):
    sections = [Section(early, "Before", "My remark.", ["return-levels"]), Section(late, "After", figures=TABLE)]
    climgui.save_report(Study(sections, "Berth 7", "An engineer", "Why we asked."), path := tmp_path / f"a{suffix}")
    text = text_of(path)
    in_order = [
        *("Berth 7", "An engineer", early.summary()[:40], late.summary()[:40], "Why we asked.", "My remark."),
        *("Figure 1.", "significant wave height (hs)", "buoy.nc; 56.5°N 3.25°W; 2001-01-01 to 2006-12-31."),
        *("Figure 2.", "wind speed (ws)", "Table 1.", "2007-01-01 to 2012-12-31", "How far to trust it", "Methods"),
        *("Coles, S. (2001)", "Harbour Office", "Cut from all.nc by hand", "CC BY 4.0", CREDITS["references"]),
        "climgui statistics buoy.nc",
    ]
    position = 0
    for expected in in_order:
        assert expected in text[position:], expected
        position = text.index(expected, position)
    assert "Figure 3." not in text and "Acme" not in text and folder.parent.name not in text


@pytest.mark.parametrize("suffix", [".html", ".pdf"])
def test_users_text_stays_text(early, tmp_path, suffix):
    section = Section(early.restyled(TABLE[0], title=MARKUP), MARKUP, MARKUP + "\x00", TABLE)
    climgui.save_report(Study([section], MARKUP, MARKUP, f"Ωμέγα Привет {MARKUP}"), path := tmp_path / f"a{suffix}")
    assert text_of(path).count(MARKUP) >= 5 and "Ωμέγα Привет" in text_of(path)
    if suffix == ".html":
        assert "script" not in Parsed(path).tags
        assert all(link.startswith(("#", "data:image/png")) for link in Parsed(path).links)


def test_a_pdf_is_refused_rather_than_lose_letters(early, tmp_path, monkeypatch):
    monkeypatch.setattr("climgui.plotting.fonts._family_with", lambda letter: None if letter == "波" else "DejaVu Sans")
    with pytest.raises(ClimguiError, match=r"波.*web page"):
        climgui.save_report(Study([Section(early, figures=[])], "波"), tmp_path / "a.pdf")
    assert not list(tmp_path.iterdir())


def test_text_longer_than_a_page_is_kept_whole(early, tmp_path):
    words = [f"w{k}x" for k in range(1200)]
    study = Study([Section(early, "x" * 300, figures=[]), Section(early, figures=[])], text=" ".join(words))
    climgui.save_report(study, tmp_path / "a.pdf")
    assert re.findall(r"w\d+x", text_of(tmp_path / "a.pdf")) == words


def test_figures_are_in_the_users_style(early, tmp_path):
    styled = early.restyled("windows", title="When we can sail", width=8.5, height=8.5)
    climgui.save_report([Section(styled, figures=["windows"])], tmp_path / "a.html")
    page = Parsed(tmp_path / "a.html")
    assert "Figure 1. When we can sail." in page.text
    picture = Image.open(io.BytesIO(b64decode(page.links[-1].partition(",")[2])))
    assert picture.size == pytest.approx((8.5 / 2.54 * 200,) * 2, abs=1)


def test_the_workbook_holds_the_tables_as_numbers(early, late, tmp_path):
    study = Study([Section(each, figures=["windows", *TABLE]) for each in (early, late)], "=1+1")
    climgui.save_report(study, tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    for sheet, result in zip(book, (early, late), strict=False):
        row = dict(zip(*list(sheet.values)[:2], strict=True))
        for title, name in (("10 years", "return_level"), ("10 years, to", "return_level_upper")):
            assert row[title] == pytest.approx(float(result[name].loc["hs", "high", 10]), abs=0.051)
    assert (book["About"]["B1"].value, book["About"]["B1"].data_type) == ("=1+1", "s")


def test_the_command_writes_each_kind_from_saved_results(late, folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "intro.txt").write_text("From a file.")
    words = ["report", str(folder / "late.nc"), "--title", "Berth 7", "--text-file", "intro.txt", "-o", "a.pdf"]
    assert main([*words, "--show", "1", "monthly", "--comment", "1", "No trend.", "-o", "a.html", "-o", "a.xlsx"]) == 0
    for name in ("a.pdf", "a.html"):
        assert all(text in text_of(tmp_path / name) for text in ("Berth 7", "From a file.", "No trend.", "by month"))
    for more, advice in [
        (["--show", "2", "trends"], "from 1 to 1"),
        (["--show", "1", "montly"], "monthly"),
        (["-o", "intro.txt", "--overwrite"], "input"),
        (["-o", "a.docx"], ".pdf"),
    ]:
        assert main([*words, *more]) == 1 and advice in capsys.readouterr().err


def test_only_an_untouched_report_is_replaced_unasked(early, tmp_path):
    study, path = Study([Section(early, figures=[])]), tmp_path / "a.pdf"
    for _ in range(2):
        climgui.save_report(study, path)
    commented = PdfWriter(io.BytesIO(path.read_bytes()), incremental=True)
    commented.add_blank_page()
    commented.write(path)
    with pytest.raises(ClimguiError, match="did not write"):
        climgui.save_report(study, path)
    climgui.save_report(study, path, overwrite=True)


def test_cancelling_writes_nothing(early, tmp_path):
    progress = climgui.Progress(lambda _, text: text == "Laying out pages" and progress.cancel())
    with pytest.raises(Cancelled):
        climgui.save_report([Section(early, figures=TABLE)], tmp_path / "a.pdf", progress)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("stated", "credited"),
    [
        (r"From C:\Users\Ann Lee\Acme\raw.nc", "From raw.nc"),
        (r"\\server\share\raw.nc and ~/work/b.nc", "raw.nc and b.nc"),
        ("See https://example.org/a/b and doi:10.1/2/3, NCEP / NCAR and/or m/s", None),
    ],
)
def test_credits_lose_folders_and_keep_addresses(stated, credited):
    assert credits_in([{"Source": stated}]) == {"Source": credited or stated}


def test_only_cited_works_are_listed():
    assert [text[:17] for text in cited_in("after Steinschneider and Brown (2013)")] == ["Steinschneider, S"]
    assert cited_in("by least squares") == []
