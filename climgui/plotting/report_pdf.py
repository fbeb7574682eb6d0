"""A report as A4 pages, with its fonts embedded. It needs no display and no other program."""

from __future__ import annotations

import io
import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from fpdf import FPDF, FontFace
from pypdf import PageObject, PdfReader, PdfWriter, Transformation
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject, StreamObject

from climgui import __version__
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.plotting.colours import LIGHT
from climgui.plotting.document import (
    TEXT_WIDTH,
    Bullets,
    Document,
    Facts,
    Paragraph,
    ReportBlock,
    ReportFigure,
    ReportHeading,
    ReportTable,
)
from climgui.plotting.fonts import OWN_FAMILY, font_files, letters_without_font
from climgui.plotting.surface import printable
from climgui.plotting.table import share_width, side_by_side

_MOST_ROWS = 120
_WIDTH, _MARGIN, _LEAST_FIGURE, _TALLEST_FIGURE, _PADDING = TEXT_WIDTH * 10, 20, 20, 200, 1.8  # millimetres
_BODY, _SMALL, _TABLE_SIZES = 9.5, 8.3, (8, 7.3, 6.6)  # points
_LEAST_SCALE = 0.7  # of a figure's height, to fill a page
_ENOUGH_ROOM = 115  # millimetres, for up to eight panels
_POINTS_A_MM = 72 / 25.4
_LINE = 0.5  # millimetres a point of text
_MUTED, _RULE, _TINT = "#4d555f", "#b9c0c9", "#f1f4f8"
_HEADINGS = {1: (13, LIGHT.accent, 7), 2: (10, LIGHT.ink, 3.5)}  # by level: size, colour and the space above
_MONO = "DejaVu Sans Mono"
# Shaping is slow, and only these need it: combining accents, and the scripts from Hebrew to those of South-East Asia.
_SHAPED = re.compile("[\u0300-\u036f\u0590-\u1cff\ua800-\uabff\ufb1d-\ufeff\U00010800-\U0001efff]")

logging.getLogger("fontTools.subset").setLevel(logging.ERROR)  # it tells of each table that it drops


def write_pdf(document: Document, path: Path, progress: Progress) -> None:
    letters = _letters(document)
    if lacking := letters_without_font(letters):
        raise ClimguiError(
            f"No font on this system has {listed(map(repr, lacking), 8)}, so the PDF would lose text. "
            "Install a font for that script, or save the report as a web page."
        )
    pages = _Pages(document, letters)
    pages.cover()
    waiting = list(document.body)
    while waiting:
        progress.report(0.8 * (1 - len(waiting) / len(document.body)), "Laying out pages")
        pages.add(waiting.pop(pages.next_among(waiting)), waiting[:6])
    pages.number_contents()
    _write_with_figures(pages, path, progress.part(0.8, 1))


def _write_with_figures(pages: _Pages, path: Path, progress: Progress) -> None:
    """The pages keep room for each figure, which is a PDF of its own, so that it stays in vectors."""
    writer = PdfWriter(clone_from=io.BytesIO(pages.output()))
    for done, (number, drawing, place) in enumerate(pages.drawings):
        progress.report(done / len(pages.drawings), "Setting in figures")
        writer.pages[number - 1].merge_transformed_page(drawing, place)
    for number in {number for number, _, _ in pages.drawings}:
        writer.pages[number - 1].compress_content_streams()
    writer.compress_identical_objects()
    writer.write(path)


def _lines(text: str) -> str:
    return "\n".join(map(printable, text.splitlines()))


def _letters(document: Document) -> str:
    """Every letter that the pages will hold."""
    texts = [document.title, document.byline, "•■"]
    for block in (*document.summary, *document.body):
        match block:
            case ReportHeading() | Paragraph():
                texts.append(block.text)
            case Bullets():
                texts += block.points
            case Facts():
                texts += (text for row in block.rows for text in row)
            case ReportFigure():
                texts.append(str(block.caption))
            case ReportTable():
                texts += (str(block.caption), *(column.title for column in block.columns))
                texts += (cell for row in block.rows(_MOST_ROWS) for cell in row.cells)
    return "".join(sorted(set(printable("".join(texts)))))


class _Pages(FPDF):
    def __init__(self, document: Document, letters: str) -> None:
        super().__init__(format="A4")
        self._document = document
        self.drawings: list[tuple[int, PageObject, Transformation]] = []  # each figure's page, and its place there
        self._drawn: dict[ReportFigure, PageObject] = {}  # at their own size
        self._entries: list[tuple[int, float, int]] = []  # the page, top and link of each line of the contents
        self._starts: list[tuple[int, float]] = []  # the page and top of each main heading
        self.alias_nb_pages("")  # or "{nb}" in the user's text becomes a number
        self.set_margins(_MARGIN, _MARGIN)
        self.set_auto_page_break(True, _MARGIN)
        self.c_margin = 0
        self.set_title(printable(document.title))
        self.set_author(printable(document.author))
        self.set_creator(f"climgui {__version__}")
        self._add_fonts(letters)

    def _add_fonts(self, letters: str) -> None:
        files = font_files(letters, _MONO)
        for (family, bold), (file, index) in files.items():
            self.add_font(family, "B" if bold else "", file, collection_font_number=index)
        self.set_fallback_fonts([family for family, bold in files if not bold and family != _MONO], exact_match=False)
        self.set_text_shaping(bool(_SHAPED.search(letters)))

    def _use(self, size: float, colour: str = LIGHT.ink, bold: bool = False, family: str = OWN_FAMILY) -> None:
        self.set_font(family, "B" if bold else "", size)
        self.set_text_color(colour)

    def _write(self, text: str, width: float = 0, **options: Any) -> Any:
        height = self.font_size_pt * _LINE
        return self.multi_cell(width, height, _lines(text), align="L", new_x="LMARGIN", new_y="NEXT", **options)

    def _height(self, text: str, width: float = 0) -> float:
        return float(self._write(text, width, dry_run=True, output="HEIGHT"))

    def _keep_together(self, height: float) -> None:
        if self.will_page_break(height) and self.y > self.t_margin + 1:
            self.add_page()

    def footer(self) -> None:
        self.set_y(-13)
        self._use(7.5, _MUTED)
        title, reference = printable(self._document.title), printable(self._document.reference)
        texts = [" · ".join(filter(None, [title, reference])), reference or title]  # whole, or not at all
        self.cell(_WIDTH - 15, 4, next((text for text in texts if self.get_string_width(text) < _WIDTH - 15), ""))
        self.cell(15, 4, str(self.page_no()), align="R")

    def cover(self) -> None:
        """The title, the answers and the contents."""
        self.add_page()
        self._use(18, bold=True)
        self._write(self._document.title)
        self._use(_BODY, _MUTED)
        self._write(self._document.byline)
        for position, block in enumerate(self._document.summary):
            self.add(block, self._document.summary[position + 1 :])
        self._contents(
            [each.text for each in self._document.body if isinstance(each, ReportHeading) and each.level == 1]
        )

    def _contents(self, headings: list[str]) -> None:
        self._use(_BODY)
        self._keep_together(min(14 + sum(self._height(text, _WIDTH - 15) + 1 for text in headings), 80))
        self._heading(ReportHeading("Contents", 2), ())
        self._use(_BODY)
        for text in headings:
            self._keep_together(10)
            link = self.add_link(page=1)
            self._entries.append((self.page, self.y, link))
            self._write(text, _WIDTH - 15, link=link)
            self.ln(1)

    def number_contents(self) -> None:
        """Once the headings have found their pages."""
        last = self.page
        for (page, top, link), (start, y) in zip(self._entries, self._starts[1:], strict=True):  # but the summary
            self.set_link(link, y=y, page=start)
            self.page = page
            with self.local_context():
                self._use(_SMALL)  # a font is only written to the page when it changes
                self._use(_BODY)
                self.set_xy(_MARGIN + _WIDTH - 15, top)
                self.cell(15, _BODY * _LINE, str(start), align="R", link=link)
        self.page = last

    def next_among(self, blocks: Sequence[ReportBlock]) -> int:
        """The first; but a table may pass figures that would leave the page's foot empty, and a figure tables."""
        first = blocks[0]
        if isinstance(first, ReportFigure | ReportTable) and self.will_page_break(self._room_for(first)):
            at, other = next(((at, each) for at, each in enumerate(blocks) if type(each) is not type(first)), (0, None))
            if isinstance(other, ReportFigure | ReportTable) and not self.will_page_break(self._room_for(other)):
                return at
        return 0

    def _room_for(self, block: ReportFigure | ReportTable) -> float:
        return self._figure_room(block) if isinstance(block, ReportFigure) else self._table_room(block)

    def add(self, block: ReportBlock, following: Sequence[ReportBlock] = ()) -> None:
        match block:
            case ReportHeading():
                self._heading(block, following)
            case Paragraph():
                self._paragraph(block)
            case Bullets():
                self._bullets(block)
            case Facts():
                self._facts(block.rows)
            case ReportFigure():
                self._figure(block)
            case ReportTable():
                self._table(block)

    def _least_room(self, blocks: Iterable[ReportBlock]) -> float:
        """What must follow a heading on its page."""
        room = 0.0
        for block in blocks:
            if isinstance(block, ReportFigure | ReportTable):
                return room + self._room_for(block)
            if isinstance(block, Paragraph) and block.role == "answer":
                self._use(_BODY + 0.5)
                room += self._height(block.text, _WIDTH - 6) + 7
            elif isinstance(block, ReportHeading):
                room += 12
            elif isinstance(block, Facts):  # with what follows them, which would else be alone on the last page
                return room + min(5 * len(block.rows) + 30, 70)
            else:
                return room + 18
        return room

    def _heading(self, heading: ReportHeading, following: Sequence[ReportBlock]) -> None:
        size, colour, above = _HEADINGS[heading.level]
        self._keep_together(above + 10 + self._least_room(following))
        if self.y > self.t_margin + 1:
            self.ln(above)
        if heading.level == 1:
            self._starts.append((self.page, self.y))
        self.start_section(printable(heading.text), heading.level - 1)
        self._use(size, colour, bold=True)
        self._write(heading.text)
        if heading.level == 1:
            self._rule()
        self.ln(2 if heading.level == 1 else 1)

    def _rule(self) -> None:
        self.set_draw_color(_RULE)
        self.line(_MARGIN, self.y, _MARGIN + _WIDTH, self.y)

    def _paragraph(self, paragraph: Paragraph) -> None:
        size = {"body": _BODY, "answer": _BODY + 0.5, "aside": _SMALL, "code": 7.5}[paragraph.role]
        family = _MONO if paragraph.role == "code" else OWN_FAMILY
        self._use(size, _MUTED if paragraph.role == "aside" else LIGHT.ink, family=family)
        if paragraph.role in ("answer", "code"):
            self._keep_together(min(self._height(paragraph.text, _WIDTH - 6) + 6, 60))
            self.set_fill_color(_TINT)
            self._write(paragraph.text, fill=True, padding=(2.5, 3))
        else:
            self._write(paragraph.text)
        self.ln(2)

    def _bullets(self, bullets: Bullets) -> None:
        size = _SMALL if bullets.is_aside else _BODY
        self._use(size)
        for point in bullets.points:
            self._keep_together(10)
            self.cell(5, size * _LINE, "•")
            self._write(point)
            self.ln(0.3 if bullets.is_aside else 1)
        self.ln(1)

    def _facts(self, rows: Sequence[tuple[str, str]]) -> None:
        for name, text in rows:
            self._use(_SMALL, _MUTED)
            self._keep_together(max(self._height(name, 38), 9))
            top, page = self.y, self.page
            self._write(name, 38)
            below = self.y
            self.set_xy(_MARGIN + 40, top)
            self._use(_SMALL)
            self._write(text)
            self.set_y(max(self.y, below if self.page == page else 0) + 0.6)
        self.ln(2)

    def _caption(self, block: ReportFigure | ReportTable) -> None:
        self._use(_SMALL, bold=True)
        self.write(_SMALL * _LINE, f"{block.label}. ")
        self._use(_SMALL, _MUTED)
        self.write(_SMALL * _LINE, printable(str(block.caption)))
        self.ln()

    def _caption_height(self, block: ReportFigure | ReportTable) -> float:
        self._use(_SMALL)
        return self._height(f"{block.label}000. {block.caption}")  # the label is bold, and so wider

    def _drawing(self, figure: ReportFigure) -> PageObject:
        if figure not in self._drawn:
            self._drawn[figure] = _draw(figure)
        return self._drawn[figure]

    def _figure_room(self, figure: ReportFigure) -> float:
        """At the least size that it may be given to fill a page."""
        least = _LEAST_SCALE * _size_of(self._drawing(figure))[1]
        least = min(least, _TALLEST_FIGURE if figure.view.style.height or figure.panels[8:] else _ENOUGH_ROOM)
        return least + self._caption_height(figure) + 4

    def _figure(self, figure: ReportFigure) -> None:
        self._keep_together(self._figure_room(figure))
        self.ln(2)
        drawing = self._drawing(figure)
        room = self.page_break_trigger - self.y - self._caption_height(figure) - 1.5
        room = min(max(room, _LEAST_FIGURE), _TALLEST_FIGURE)
        if _size_of(drawing)[1] > room and not figure.view.style.height:
            drawing = _draw(figure, room / 10)  # lower, with text of the same size
        width, height = _size_of(drawing)
        scale = min(room / height, 1)
        left, bottom = _MARGIN + (_WIDTH - width * scale) / 2, self.h - self.y - height * scale
        place = Transformation().scale(scale).translate(left * _POINTS_A_MM, bottom * _POINTS_A_MM)
        self.drawings.append((self.page, drawing, place))
        self.ln(height * scale + 1)
        self._caption(figure)
        self.ln(3)

    def _table_room(self, table: ReportTable) -> float:
        """A short table stays on one page."""
        return self._caption_height(table) + 10 + 5.4 * (table.length if table.length <= 16 else 4)

    def _table(self, table: ReportTable) -> None:
        self._keep_together(self._table_room(table))
        self.ln(2)
        self._caption(table)
        self.ln(1)
        columns, right, rows = table.columns, table.flush_right, table.rows(_MOST_ROWS)
        rows = [replace(row, cells=[*map(_unbroken, row.cells)]) for row in rows]
        texts = [[column.title for column in columns], *([*row.cells] for row in rows)]
        size, least, wanted = self._measure(texts)
        self._use(size)
        self.set_draw_color(_RULE)
        for group in side_by_side(least, _WIDTH):
            style: dict[str, Any] = {
                "col_widths": share_width([(least[n], max(least[n], wanted[n])) for n in group], _WIDTH),
                "text_align": ["R" if right[n] else "L" for n in group],
                "headings_style": FontFace(emphasis="B", fill_color=_TINT),
            }
            self.set_fill_color("#ffffff")
            with self.table(
                borders_layout="HORIZONTAL_LINES", line_height=size * 0.45, padding=(0.9, _PADDING), **style
            ) as grid:
                grid.row([texts[0][n] for n in group])
                for row in rows:
                    line = grid.row(style=FontFace(color=row.ink))
                    for n in group:
                        chip = FontFace(fill_color=_pale(row.chip)) if row.chip and not n else None
                        line.cell(row.cells[n], style=chip)
            self.ln(3)
        if table.length > len(rows):
            self._paragraph(Paragraph(f"The first {len(rows)} of {table.length:,} rows.", "aside"))
        self.ln(2)

    def _measure(self, texts: list[list[str]]) -> tuple[float, list[float], list[float]]:
        """The size of text at which the columns fit, and each one's width with its text wrapped and unwrapped."""
        least, wanted = [], []
        for title, *cells in zip(*texts, strict=True):
            self._use(1)
            body = self._widest(cells)
            words = self._widest(word for cell in cells for word in cell.split(" "))
            self._use(1, bold=True)
            least.append(max(words, self._widest(title.split()), min(body, 2.2)))
            wanted.append(max(body, self._widest([title])))
        edges = 2 * _PADDING + 0.3
        size = next(
            (size for size in _TABLE_SIZES if sum(least) * size + len(least) * edges <= _WIDTH), _TABLE_SIZES[1]
        )
        least = [min(width * size + edges, _WIDTH / 2) for width in least]
        return size, least, [width * size + edges for width in wanted]

    def _widest(self, texts: Iterable[str]) -> float:
        return max(map(self.get_string_width, sorted(set(texts), key=len)[-6:]), default=0)


def _unbroken(cell: str) -> str:
    """An interval stays on one line."""
    return re.sub(r"(?<=\d) to (?=\S+\))", "\u00a0to\u00a0", cell)


def _draw(figure: ReportFigure, height: float | None = None) -> PageObject:
    """A page that only calls the drawing, as a form XObject: merging then need not parse its every stroke."""
    page = PdfReader(io.BytesIO(figure.render("pdf", height))).pages[0]
    drawing, name = cast(StreamObject, page["/Contents"]), f"/Figure{figure.number}"
    drawing.update(_names(Subtype=NameObject("/Form"), BBox=page.mediabox, Resources=page.raw_get("/Resources")))
    call = DecodedStreamObject()
    call.set_data(f"{name} Do".encode())
    page.update(_names(Contents=call, Resources=_names(XObject=_names(**{name[1:]: drawing.indirect_reference}))))
    return page


def _names(**entries: Any) -> DictionaryObject:
    return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})


def _size_of(drawing: PageObject) -> tuple[float, float]:
    return drawing.mediabox.width / _POINTS_A_MM, drawing.mediabox.height / _POINTS_A_MM


def _pale(colour: str) -> tuple[int, int, int]:
    red, green, blue = (round(255 - 0.4 * (255 - level)) for level in bytes.fromhex(colour[1:7]))
    return red, green, blue
