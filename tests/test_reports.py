"""Reports as a client gets them: read back from the page, the PDF and the workbook."""

import io
import re
import shutil
from base64 import b64decode
from html.parser import HTMLParser
from itertools import dropwhile, takewhile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xarray as xr
from PIL import Image
from pypdf import PdfReader, PdfWriter

import climgui
from climgui import ClimguiError, Section, Study
from climgui.analyses import result_type
from climgui.analyses.references import cited_in
from climgui.cli import main
from climgui.core.errors import Cancelled
from climgui.core.summaries import parts_of
from climgui.core.views import Table
from climgui.io.credits import credits_in
from climgui.io.projects import load_project
from climgui.plotting.document import Caption, Document, ReportTable
from climgui.plotting.report_workbook import write_tables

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
        *(
            "Figure 1.",
            "significant wave height (hs)",
            "buoy.nc; 56.5°N 3.25°W; 2001-01-01 to 2006-12-31; steps of 1d.",
        ),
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


def rows_under(sheet, first):
    """The table whose first heading is `first`."""
    rows = list(sheet.values)
    headings, *rows = rows[next(at for at, row in enumerate(rows) if row[0] == first) :]
    return [dict(zip(headings, row, strict=True)) for row in takewhile(any, rows)]


def test_each_sheet_says_what_it_holds_and_has_numbers(early, late, tmp_path):
    figures = ["windows", *TABLE, "peaks"]
    sections = [
        Section(early, "=2+2", figures=figures),
        Section(late.restyled(TABLE[0], title="=3+3"), figures=figures),
    ]
    climgui.save_report(Study(sections, "=1+1"), tmp_path / "a.xlsx")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book.sheetnames[:3] == ["About", "T1 Return levels, part 1", "T2 Extremes, high hs"]
    for name, result, period in (("part 1", early, "2001-01-01 to 2006"), ("part 2", late, "2007-01-01 to 2012")):
        sheet = next(sheet for sheet in book if sheet.title.endswith(f"levels, {name}"))
        top = " ".join(row[0] for row in list(sheet.values)[:4])
        assert all(words in top for words in (name.capitalize(), "buoy.nc", period, "steps of 1d"))
        row = rows_under(sheet, "Variable")[0]
        for title, figure in (("10 years", "return_level"), ("10 years, to", "return_level_upper")):
            assert row[title] == pytest.approx(float(result[figure].loc["hs", "high", 10]), abs=0.051)
    assert book["About"]["B1"].value == "=1+1"
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]


def test_roses_and_scatter_tables_get_sheets_under_their_figures_numbers(tmp_path):
    times, random = pd.date_range("2001", periods=800), np.random.default_rng(0)
    hs, tp, direction = random.uniform(0.1, 3.9, 800), random.uniform(4, 9, 800), random.choice([0.0, 90, 90], 800)
    columns = {"hs (m)": hs, "tp (s)": tp, "wave_direction (degree)": direction}
    pd.DataFrame(columns, times.rename("time")).to_csv(tmp_path / "sea.csv")
    section = Section(climgui.statistics(tmp_path / "sea.csv"), figures=["seasonal-cycle", "roses", "scatter"])
    climgui.save_report([section], tmp_path / "a.xlsx")
    _, rose, scatter, *_ = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert (rose.title, scatter.title) == ("F2 Roses", "F3 Scatter table")
    shares = {row["Middle of the sector (°)"]: row["All"] for row in rows_under(rose, "Middle of the sector (°)")}
    assert shares[90] == pytest.approx(100 * np.mean(direction == 90), abs=0.01)
    total = 0
    for row in rows_under(scatter, "Significant wave height (m)"):
        heights = row.pop("Significant wave height (m)")
        for periods, parts in row.items():
            if periods and parts:
                assert parts == pytest.approx(1e5 * np.mean(within(hs, heights) & within(tp, periods)), abs=1)
                total += parts
    assert total == pytest.approx(1e5)


def within(values, name):
    """Of a class such as "1–2" or "≥ 13"."""
    low, high, *_ = *map(float, re.findall(r"[\d.]+", name)), np.inf
    return (values >= low) & (values < high)


def test_numbers_among_text_become_numbers(tmp_path):
    columns = {"Name": ["007", "b"], "Station": ["0102", "0340"], "Level": ["9.4 (9.0 to 9.9)*", "too few peaks"]}
    block = ReportTable(1, Caption("A.", "", "", "A/[b]" * 9), Table("", columns | {"Hold": ["5 of 5", "1 of 2"]}))
    write_tables(Document("", "", "", "", [], [block]), tmp_path / "a.xlsx", climgui.Progress())
    first, second = rows_under(openpyxl.load_workbook(tmp_path / "a.xlsx").worksheets[1], "Name")
    assert [first[name] for name in ("Name", "Station", "Level", "Level, to", "Hold")] == [
        "007",
        "0102",
        9.4,
        9.9,
        "5 of 5",
    ]
    assert second["Level"] == "too few peaks"


@pytest.fixture(scope="module")
def pages(early, late, tmp_path_factory):
    figures = ["windows", "window-table", "return-levels", "diagnostics", "fits", "monthly"]
    study = Study([Section(early, figures=figures), Section(late, figures=TABLE)], "Berth " * 30, reference="Rev. B")
    climgui.save_report(study, path := tmp_path_factory.mktemp("pages") / "a.pdf")
    return PdfReader(path).pages


def test_the_summary_has_each_answers_caveats_and_data(pages, early, late):
    summary = " ".join(pages[0].extract_text().split()).partition("Contents")[0]
    for text, result in zip(summary.split("Part ")[1:], (early, late), strict=True):
        answer, trust, _ = parts_of(result.summary())
        assert trust and all(line in text for line in (answer, *trust, "steps of 1d"))


def test_pages_are_filled_and_the_contents_lead_to_them(pages):
    for page in pages[:-1]:
        heights = []
        page.extract_text(visitor_text=lambda text, at, own, *_: heights.append(text.strip() and at[5] + own[5]))  # noqa: B023
        assert min(y for y in heights if y and y > 50) < 0.4 * page.mediabox.height  # above the footer
    texts = [page.extract_text() for page in pages]
    assert all("Rev. B" in text and "…" not in text for text in texts)
    for heading in ("Methods", "Data and credits"):
        number = next(at for at, text in enumerate(texts, 1) if at > 2 and f"\n{heading}\n" in f"\n{text}")
        lines = (line for page in pages[:2] for line in page.extract_text(extraction_mode="layout").splitlines())
        assert any(re.fullmatch(rf"\s*{heading}\s+{number}\s*", line) for line in lines)


def test_figures_are_vectors(pages):
    assert not any(page.images for page in pages)
    assert any("Return period (years)" in page.extract_text() for page in pages)


def test_only_a_report_with_a_map_credits_coastlines(pages, tmp_path):
    assert not any("Natural Earth" in page.extract_text() for page in pages)
    mapped = climgui.statistics(climgui.example("pressure"), period="2001/2001", resample="month")
    climgui.save_report([mapped], tmp_path / "a.html")
    assert "Natural Earth" in text_of(tmp_path / "a.html")
    assert "steps of 1 month, resampled from 1d" in text_of(tmp_path / "a.html")


def test_the_tables_of_every_summary_have_headings_and_numbers(tmp_path):
    saved = shutil.copytree(Path(__file__).parent / "fixtures", tmp_path / "saved") / "project-2.climgui"
    study = Study([Section(result, figures=[]) for result in load_project(saved, result_type).results])
    climgui.save_report(study, tmp_path / "a.xlsx")
    sheets = openpyxl.load_workbook(tmp_path / "a.xlsx").worksheets[1:]
    assert len(sheets) >= 4
    for sheet in sheets:
        _, headings, *rows = dropwhile(any, sheet.values)
        assert not [cell for row in (headings, *rows) for cell in row[1:] if re.fullmatch(r"[\d.]+(%| m/s)", str(cell))]
        assert any(isinstance(cell, float) for row in rows for cell in row), sheet.title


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
