"""One self-contained HTML page for a result. All text is escaped, and the page loads and runs nothing."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.core.views import Focus, Offer, Table, View
from climgui.io.results import inputs_of
from climgui.io.saving import check_target, replacing
from climgui.plotting.palette import LIGHT, cluster_colour
from climgui.plotting.saving import render_view
from climgui.plotting.scene.table import columns_of, row_count, row_tone

_MOST_ROWS = 500
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.55 system-ui, sans-serif; color: #1c2128; background: #fff; max-width: 56rem; margin: 3rem auto;
  padding: 0 1.25rem; overflow-wrap: break-word }
h1 { font-size: 2rem; line-height: 1.2; margin: 0 0 .3rem }
h2 { font-size: 1.25rem; margin: 2.6rem 0 .8rem; padding-bottom: .25rem; border-bottom: 1px solid #d8dce1 }
header p, figcaption, .more { color: #59616b; font-size: .9rem }
nav a { color: #24598f; margin-right: 1.1rem; text-decoration: none }
.summary { white-space: pre-wrap; background: #f3f6fa; border-left: 4px solid #24598f; padding: .8rem 1.1rem }
figure { margin: 1.8rem 0; break-inside: avoid }
img { width: 100%; height: auto }
.scroll { overflow: auto; max-height: 36rem; margin-top: .4rem }
table { border-collapse: collapse; width: 100%; font-size: .88rem; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .6rem; text-align: left; vertical-align: top }
thead th { position: sticky; top: 0; background: #fff; box-shadow: inset 0 -1px #444c56; vertical-align: bottom }
tbody tr:nth-child(even) { background: #f5f6f8 }
tbody th { width: 12rem; font-weight: 600 }
.number { text-align: right }
.chip { display: inline-block; width: .7em; height: .7em; margin-right: .5em; border-radius: 2px }
pre { white-space: pre-wrap; background: #f5f6f8; padding: .8rem 1.1rem; font-size: .85rem }
@media print { body { margin: 0; max-width: none } nav { display: none } .scroll { max-height: none } }
"""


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
    inputs = list(inputs_of(provenance))
    check_target(path, inputs)
    figures: list[str] = []
    tables: list[str] = []
    for done, offer in enumerate(offers):
        progress.report(done / len(offers), "Drawing figures")
        view = offer.build(Focus())
        if isinstance(view, Table):
            tables.append(f"<figure>{_caption('Table', len(tables) + 1, view.title, offer)}{_table(view)}</figure>")
        else:
            figures.append(f"<figure>{_image(view)}{_caption('Figure', len(figures) + 1, offer.title, offer)}</figure>")
    sections = {
        "Summary": f'<p class="summary">{escape(summary)}</p>',
        "Notes": "".join(f"<li>{escape(note)}</li>" for note in result.notes).join(("<ul>", "</ul>"))
        * bool(result.notes),
        "Figures": "\n".join(figures),
        "Tables": "\n".join(tables),
        "Methods": "".join(f"<p>{escape(paragraph)}</p>" for paragraph in methods.split("\n\n")),
        "Settings": f"{_settings(result)}<p>To repeat this run:</p><pre>{escape(command)}</pre>",
    }
    names = [Path(file.path).name for file in provenance.inputs]
    files = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
    links = "".join(f'<a href="#{name.lower()}">{name}</a>' for name, body in sections.items() if body)
    page = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head><body>",
        f"<header><h1>{escape(title)}</h1>",
        f"<p>{escape(f'{files} · {provenance.created[:10]} · climgui {provenance.version}')}</p>",
        f"<nav>{links}</nav></header>",
        *(f'<h2 id="{name.lower()}">{name}</h2>\n{body}' for name, body in sections.items() if body),
        "</body></html>\n",
    ]
    progress.check()
    with replacing(path, inputs) as temporary:
        temporary.write_text("\n".join(page), encoding="utf-8", errors="replace")


def _caption(kind: str, number: int, title: str, offer: Offer) -> str:
    choices = "; ".join(f"{control.label}: {control.default}" for control in offer.controls)
    text = f"{title} ({choices})" if choices else title
    return f"<figcaption><b>{kind} {number}.</b> {escape(text)}</figcaption>"


def _image(view: View) -> str:
    data = base64.b64encode(render_view(view, "png", width=19, dpi=200)).decode()
    return f'<img alt="{escape(view.title)}" src="data:image/png;base64,{data}">'


def _table(table: Table) -> str:
    columns, count = columns_of(table), row_count(table)
    kinds = [' class="number"' if column.is_numeric and number else "" for number, column in enumerate(columns)]
    head = "".join(f"<th{kind}>{escape(column.title)}</th>" for kind, column in zip(kinds, columns, strict=True))
    rows = []
    for row in range(min(count, _MOST_ROWS)):
        texts = [escape(column.text(row)) for column in columns]
        if table.clusters is not None:
            texts[0] = f'<span class="chip" style="background:{cluster_colour(table.clusters[row])}"></span>{texts[0]}'
        cells = "".join(f"<td{kind}>{text}</td>" for kind, text in zip(kinds, texts, strict=True))
        rows.append(f'<tr style="color:{LIGHT.tone(row_tone(table, row))}">{cells}</tr>')
    more = f'<p class="more">The first {_MOST_ROWS} of {count:,} rows.</p>' if count > _MOST_ROWS else ""
    return (
        f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>{"".join(rows)}</tbody></table></div>{more}'
    )


def _settings(result: Result) -> str:
    provenance = result.provenance
    rows = [
        ("input", f"{Path(file.path).name} ({file.size:,} bytes, digest {file.digest})") for file in provenance.inputs
    ]
    for options in (provenance.reading, provenance.selection, provenance.params):
        rows += _in_words(options)
    cells = "".join(f"<tr><th>{escape(name)}</th><td>{escape(text)}</td></tr>" for name, text in rows)
    return f"<table><tbody>{cells}</tbody></table>"


def _in_words(options: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in options.items():
        if isinstance(value, Mapping):
            text = f"the {value['provenance']['analysis']} result of {value['provenance']['created']}"
        elif isinstance(value, list | tuple):
            text = ", ".join(map(str, value))
        else:
            text = "" if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value)
        yield name.replace("_", " "), text or "not set"
