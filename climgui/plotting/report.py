"""A report as one self-contained web page. All text is escaped, and the page loads and runs nothing."""

from __future__ import annotations

import base64
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from climgui import __version__
from climgui.core.progress import Progress
from climgui.plotting.colours import LIGHT
from climgui.plotting.document import TEXT_WIDTH, Document, ReportFigure

_MOST_ROWS = 500
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["kind"] = lambda block: type(block).__name__


def write_html(document: Document, path: Path, progress: Progress) -> None:
    figures, images = [block for block in document.body if isinstance(block, ReportFigure)], {}
    for done, figure in enumerate(figures):
        progress.report(done / len(figures), "Drawing figures")
        images[figure.number] = base64.b64encode(figure.render("png")).decode()
    page = _TEMPLATES.get_template("report.html.jinja").render(
        document=document, images=images, version=__version__, most_rows=_MOST_ROWS, text_width=TEXT_WIDTH, theme=LIGHT
    )
    path.write_text(page, encoding="utf-8", errors="replace")
