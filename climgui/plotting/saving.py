"""Views as files: PNG, SVG, PDF, or their numbers as CSV. Any thread may call these."""

import threading
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from climgui.core.errors import ClimguiError
from climgui.core.views import Table, View
from climgui.io.saving import check_target, replacing
from climgui.plotting.scene.page import Sheet, page_of
from climgui.plotting.scene.panel import Panel
from climgui.plotting.scene.surface import Look
from climgui.plotting.table_figure import TableSheet

FORMATS = ("png", "svg", "pdf", "csv")
_UNITS_A_CM = 108 / 2.54
_MOST_PIXELS = 120e6
# Hinting would make text wider than it was measured.
_STYLE: Any = {
    "text.hinting": "no_hinting",
    "svg.fonttype": "none",
    "svg.hashsalt": "climgui",
    "pdf.fonttype": 42,
    "agg.path.chunksize": 20_000,
}
_drawing = threading.Lock()  # matplotlib's settings and fonts belong to the whole process


def save_view(
    view: View,
    path: str | Path,
    *,
    width: float = 17,
    height: float | None = None,
    dpi: float = 200,
    cluster: int | None = None,
    inputs: Iterable[str | Path] = (),
) -> None:
    """Sizes are in centimetres; without a height the view takes the one that suits it. `cluster` is highlighted."""
    path, inputs = Path(path), list(inputs)
    format = path.suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise ClimguiError(f"{path.name} names no figure format. End the name in .png, .svg, .pdf or .csv.")
    check_target(path, inputs)
    with replacing(path, inputs) as temporary:
        if format == "csv":
            from climgui.plotting.numbers import write_numbers

            write_numbers(view, temporary)
        else:
            temporary.write_bytes(render_view(view, format, width=width, height=height, dpi=dpi, cluster=cluster))


def render_view(
    view: View,
    format: str,
    *,
    width: float = 17,
    height: float | None = None,
    dpi: float = 200,
    cluster: int | None = None,
) -> bytes:
    """The bytes of a `png`, `svg` or `pdf` file."""
    if format not in FORMATS[:3]:
        raise ClimguiError(f"A figure cannot be drawn as {format!r}. Choose png, svg or pdf.")
    _check_range("width", width, 3, 200, "cm")
    _check_range("resolution", dpi, 10, 2400, "dots an inch")
    if height is not None:
        _check_range("height", height, 2, 200, "cm")
    import matplotlib

    from climgui.plotting.paper import Paper

    style: Any = {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"} | _STYLE
    with _drawing, matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        paper, look = Paper(dpi), Look(cluster=cluster)
        across, down = width * _UNITS_A_CM, height and height * _UNITS_A_CM
        if isinstance(view, Table):
            table = TableSheet(paper, view, look, across, down)
            _check_pixels(across * paper.density, table.height * paper.density)
            paper.start(across, table.height)
            table.draw()
        else:
            page = page_of(view)
            look = page.suited(look)
            sheet = Sheet(paper, page, look, across, down)
            _check_pixels(across * paper.density, sheet.height * paper.density)
            paper.start(across, sheet.height)
            for plot, slot in zip(page.plots, sheet.slots, strict=True):
                Panel(paper, plot, slot, None, look).draw()
            sheet.draw_shared()
        return paper.finish(format)


def _check_range(subject: str, value: float, least: float, most: float, unit: str) -> None:
    if not least <= value <= most:
        raise ClimguiError(f"The figure's {subject} is {value:g} {unit}. Give one from {least} to {most}.")


def _check_pixels(across: float, down: float) -> None:
    if across * down > _MOST_PIXELS or max(across, down) >= 2**16:
        raise ClimguiError(
            f"The figure would be {across:,.0f} by {down:,.0f} pixels, too many. Lower its size or resolution."
        )
