"""One self-contained HTML page for a result. All text is escaped, and the page loads and runs nothing."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.core.views import Focus, Offer, Table, View
from climgui.io.saving import check_target, replacing
from climgui.plotting.colours import LIGHT, cluster_colour
from climgui.plotting.paper import render_view
from climgui.plotting.table import columns_of, row_count, row_tone

_MOST_ROWS = 500
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_report(
    result: Result,
    title: str,
    offers: Sequence[Offer],
    path: Path,
    progress: Progress,
    *,
    summary: str,
    methods: str,
    command: str,
) -> None:
    provenance = result.provenance
    inputs = list(provenance.paths())
    check_target(path, inputs)
    figures, tables = [], []
    for done, offer in enumerate(offers):
        progress.report(done / len(offers), "Drawing figures")
        view = offer.build(Focus())
        if isinstance(view, Table):
            tables.append(_table(view, offer))
        else:
            figures.append(_figure(view, offer))
    page = _TEMPLATES.get_template("report.html.jinja").render(
        title=title,
        data=provenance.data.name,
        provenance=provenance,
        summary=summary,
        notes=result.notes,
        figures=figures,
        tables=tables,
        methods=methods,
        settings=provenance.settings(),
        command=command,
    )
    progress.check()
    with replacing(path, inputs) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")


def _caption(title: str, offer: Offer) -> str:
    choices = "; ".join(f"{control.label}: {control.default}" for control in offer.controls)
    return f"{title} ({choices})" if choices else title


def _figure(view: View, offer: Offer) -> dict[str, str]:
    png = base64.b64encode(render_view(view, "png", width=19, dpi=200)).decode()
    return {"title": view.title, "caption": _caption(offer.title, offer), "png": png}


def _table(table: Table, offer: Offer) -> dict[str, Any]:
    length = row_count(table)
    rows = [
        {
            "number": row,
            "ink": LIGHT.tone(row_tone(table, row)),
            "chip": None if table.clusters is None else cluster_colour(table.clusters[row], table.cluster_colours),
        }
        for row in range(min(length, _MOST_ROWS))
    ]
    return {"caption": _caption(table.title, offer), "columns": columns_of(table), "rows": rows, "length": length}
