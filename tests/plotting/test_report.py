from html.parser import HTMLParser

import pytest
import xarray as xr

from climgui.core.errors import Cancelled
from climgui.core.progress import Progress
from climgui.core.provenance import InputFile, InputRecord, Provenance
from climgui.core.result import Result
from climgui.core.views import Axis, Chart, Offer, Table
from climgui.plotting.report import write_report

MARKUP = '"><script>alert(1)</script> & é'


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def write(path, progress):
    inputs = (InputRecord.of_files("data", (InputFile("/data/<i>.nc", 1, "abc"),), selection={"var": [MARKUP]}),)
    provenance = Provenance("regimes", inputs, {"alpha": 0.125}, "1", "2020-01-01T00:00:00Z")
    offers = [
        Offer("a", MARKUP, "series", lambda _: Chart(MARKUP, Axis(), Axis(), [])),
        Offer("b", "b", "index", lambda _: Table(MARKUP, {MARKUP: [MARKUP], "value": [3.14159]})),
    ]
    result = Result(xr.Dataset(), provenance, (MARKUP,))
    write_report(result, MARKUP, offers, path, progress, summary=MARKUP, methods=MARKUP, command=MARKUP)


def test_the_report_holds_everything_as_text_and_needs_nothing_else(tmp_path):
    write(tmp_path / "report.html", Progress())
    page = Parsed((tmp_path / "report.html").read_text("utf-8"))
    assert not {"script", "i"} & set(page.tags)
    assert (page.tags.count("img"), page.tags.count("table")) == (1, 2)
    assert all(link.startswith(("#", "data:image/png")) for link in page.links)
    assert page.text.count(MARKUP) == 11
    assert all(text in page.text for text in ("3.14", "0.125", "<i>.nc"))


def test_cancelling_writes_nothing(tmp_path):
    progress = Progress(lambda *_: progress.cancel())
    with pytest.raises(Cancelled):
        write(tmp_path / "report.html", progress)
    assert not list(tmp_path.iterdir())
