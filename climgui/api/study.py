"""From a study to its report: what is said, in which order, and with which figures."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import count, groupby, islice, product
from math import prod
from pathlib import Path

from climgui.analyses import analysis_named
from climgui.analyses.references import cited_in
from climgui.api.scripts import as_command
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.core.provenance import InputRecord, Provenance
from climgui.core.study import Section, Study, default_heading
from climgui.core.summaries import parts_of, table_cells
from climgui.core.views import Focus, Map, Offer, Table, offer_named
from climgui.data.selection import Selection
from climgui.io.read_options import ReadOptions
from climgui.plotting.captions import caption, data_of, period_of, place_of, step_of
from climgui.plotting.document import (
    Bullets,
    Caption,
    Document,
    Facts,
    Paragraph,
    ReportBlock,
    ReportFigure,
    ReportHeading,
    ReportTable,
)

_MOST_SUBJECTS = 24  # figures of one view
Blocks = Iterator[ReportBlock]


@dataclass(frozen=True)
class _Chapter:
    """A section with its words and views settled."""

    section: Section
    title: str
    answer: str
    trust: list[str]
    details: list[str]
    chosen: list[Offer]
    others: list[Offer]

    @classmethod
    def of(cls, section: Section, all_figures: bool) -> _Chapter:
        result = section.result.as_seen()
        analysis, offers = analysis_named(result.analysis), result.coloured_offers()
        title = section.title or default_heading(result, analysis.title)
        names = analysis.main_among(offers) if section.figures is None else section.figures
        try:
            chosen = [offer_named(offers, name) for name in dict.fromkeys([names] if isinstance(names, str) else names)]
        except ClimguiError as error:
            raise error.about(title) from None
        others = [offer for offer in offers if all_figures and offer not in chosen]
        return cls(replace(section, result=result), title, *parts_of(result.summary()), chosen, others)

    @property
    def made(self) -> Provenance:
        return self.section.result.provenance


def compose(study: Study, folder: Path, progress: Progress) -> Document:
    """`folder` is where the report will lie."""
    chapters = [_Chapter.of(section, study.all_figures) for section in study.sections()]
    title = study.title or (chapters[0].title if len(chapters) == 1 else "Climate study")
    if chapters[1:]:
        chapters = [replace(chapter, title=f"Part {k}: {chapter.title}") for k, chapter in enumerate(chapters, 1)]
    writer = _ReportWriter(chapters, folder, progress)
    today = date.today()
    summary, body = list(writer.summary()), list(writer.body(study.text))
    return Document(title, study.author, study.reference, f"{today.day} {today:%B %Y}", summary, body)


class _ReportWriter:
    def __init__(self, chapters: list[_Chapter], folder: Path, progress: Progress) -> None:
        self._chapters, self._folder, self._progress = chapters, folder, progress
        self._has_maps = False
        self._figures, self._tables, self._done = count(1), count(1), count()
        self._shown_tables: dict[str, list[Table]] = {}  # by chapter, so that the details repeat none
        self._views = sum(len(chapter.others) + sum(len(_subjects(o)) for o in chapter.chosen) for chapter in chapters)

    def summary(self) -> Blocks:
        yield ReportHeading("Summary")
        for chapter in self._chapters:
            yield from self._subheading(chapter)
            yield Paragraph(chapter.section.summary.strip() or chapter.answer, "answer")
            if chapter.trust:
                yield Bullets(chapter.trust, is_aside=True)
            yield Paragraph(data_of(chapter.section.result, most_variables=2), "aside")

    def body(self, introduction: str) -> Blocks:
        yield from _part("Introduction", _paragraphs(introduction))
        for chapter in self._chapters:
            yield from self._findings(chapter)
        yield from _part("How far to trust it", self._trust())
        yield from _part("Methods", self._for_each(lambda chapter: _paragraphs(chapter.section.result.methods())))
        cited = cited_in(" ".join(chapter.section.result.methods() for chapter in self._chapters))
        yield from _part("References", map(Paragraph, cited))
        further = list(self._for_each(self._further_views))  # first, since their maps need a credit too
        yield from _part("Data and credits", _credits([chapter.made for chapter in self._chapters], self._has_maps))
        yield from _part("Appendix: further figures", further)
        yield from _part("Appendix: details and settings", self._for_each(self._details))

    def _subheading(self, chapter: _Chapter) -> Blocks:
        if self._chapters[1:]:
            yield ReportHeading(chapter.title, 2)

    def _for_each(self, blocks_of: Callable[[_Chapter], Iterable[ReportBlock]]) -> Blocks:
        for chapter in self._chapters:
            if blocks := list(blocks_of(chapter)):
                yield from self._subheading(chapter)
                yield from blocks

    def _findings(self, chapter: _Chapter) -> Blocks:
        several = len(self._chapters) > 1
        yield ReportHeading(chapter.title if several else "Results")
        if several or chapter.section.summary.strip():  # or it stands just above
            yield Paragraph(chapter.answer, "answer")
        yield Paragraph(data_of(chapter.section.result), "aside")
        yield from _paragraphs(chapter.section.text)
        for offer in chapter.chosen:
            subjects = _subjects(offer)
            for focus in subjects:
                yield from self._view(chapter, offer, focus)
            if (every := prod(len(each.values) for each in offer.controls if each.subjects)) > len(subjects):
                yield Paragraph(f"{offer.title}: the first {len(subjects)} of {every:,} are shown.", "aside")

    def _further_views(self, chapter: _Chapter) -> Blocks:
        for offer in chapter.others:
            yield from self._view(chapter, offer, Focus())

    def _view(self, chapter: _Chapter, offer: Offer, focus: Focus) -> Blocks:
        self._progress.report(next(self._done) / self._views, "Gathering figures")
        view = offer.build(focus)
        explanation = analysis_named(chapter.made.analysis).explanation_of(offer.name)
        text = caption(view, offer, focus, chapter.section.result, explanation)
        if isinstance(view, Table):
            self._shown_tables.setdefault(chapter.title, []).append(view)
            yield ReportTable(next(self._tables), text, view)
        else:
            figure = ReportFigure(next(self._figures), text, view)
            self._has_maps |= any(isinstance(panel, Map) for panel in figure.panels)
            yield figure

    def _trust(self) -> Blocks:
        """A note that several parts share is said once."""
        parts: dict[str, list[int]] = {}
        for number, chapter in enumerate(self._chapters, 1):
            for note in dict.fromkeys(chapter.section.result.notes):
                parts.setdefault(note, []).append(number)
        shared = {note: numbers for note, numbers in parts.items() if numbers[1:]}
        yield from self._for_each(lambda chapter: _own_trust(chapter, shared))
        if shared:
            yield ReportHeading("Assumed or left out in several parts", 2)
            yield Bullets([f"Parts {listed(numbers)}: {note}" for note, numbers in shared.items()])

    def _details(self, chapter: _Chapter) -> Blocks:
        lines = chapter.details
        groups = [(indented, list(group)) for indented, group in groupby(lines, lambda line: line.startswith(" "))]
        heading = ""
        for position, (indented, own) in enumerate(groups):
            if indented:
                yield from self._summary_table(chapter, heading.removesuffix(":") or "Details", own)
            else:
                heading = own.pop() if groups[position + 1 :] and own[-1].endswith(":") else ""
                yield from _paragraphs("\n".join(own))
        yield Facts(_settings(self._naming_parts(chapter.made)))
        command = as_command(chapter.section.result.with_styles({}), folder=self._folder)
        yield Paragraph(f"To repeat this run:\n{command}", "code")

    def _naming_parts(self, made: Provenance) -> Provenance:
        """An earlier result that is a part of this report goes by that part's heading."""
        titles = {chapter.made.fingerprint: chapter.title for chapter in self._chapters}
        return replace(made, inputs=tuple(replace(x, name=titles.get(x.fingerprint, x.name)) for x in made.inputs))

    def _summary_table(self, chapter: _Chapter, heading: str, lines: list[str]) -> Blocks:
        titles, *rows = table_cells(lines)
        if len(titles) < 2 or len(set(titles)) < len(titles) or any(len(row) != len(titles) for row in rows):
            yield Paragraph("\n".join([heading, *lines]), "code")  # a blank cell leaves the others' columns in doubt
            return
        names, *numbers = ((title, [row[at] for row in rows]) for at, title in enumerate(titles))
        table = Table(heading, dict([names, *(_with_units_in_heading(*column) for column in numbers)]))
        if any(_is_like(table, shown) for shown in self._shown_tables.get(chapter.title, ())):
            return
        text = Caption(
            f"{heading}.", "", data_of(chapter.section.result, most_variables=2), re.split("[,:;]", heading)[0]
        )
        yield ReportTable(next(self._tables), text, table)


def _part(heading: str, blocks: Iterable[ReportBlock]) -> Blocks:
    if blocks := list(blocks):
        yield ReportHeading(heading)
        yield from blocks


def _paragraphs(text: str) -> Blocks:
    for is_blank, lines in groupby(text.splitlines(), lambda line: not line.strip()):
        if not is_blank:
            yield Paragraph("\n".join(lines))


def _subjects(offer: Offer) -> list[Focus]:
    """One for each variable and site that the view can be turned to."""
    controls = [control for control in offer.controls if control.subjects]
    turns = islice(product(*(control.values for control in controls)), _MOST_SUBJECTS)
    return [Focus(controls={each.name: value for each, value in zip(controls, turn, strict=True)}) for turn in turns]


def _with_units_in_heading(heading: str, cells: list[str]) -> tuple[str, list[str]]:
    """From "53%" or "1.65 m", where every cell has the same."""
    found = [re.fullmatch(r"(\S*\d)(%| [^\s\d(]\S*)", cell) for cell in cells]
    units = {each[2].strip() if each else "" for each in found}
    if len(units) != 1 or "" in units:
        return heading, cells
    return f"{heading} ({units.pop()})", [each[1] for each in found if each]


def _is_like(one: Table, other: Table) -> bool:
    """Whether they have the same title, or the same headings and rows' names."""

    def frame(table: Table) -> list[str]:
        return [str(text).casefold() for text in (*table.columns, *next(iter(table.columns.values()), ()))]

    return one.title == other.title or frame(one) == frame(other)


def _own_trust(chapter: _Chapter, shared: Container[str]) -> Blocks:
    if chapter.trust:
        yield Bullets(chapter.trust)
    if notes := [note for note in chapter.section.result.notes if note not in shared]:
        yield Paragraph("What was assumed or left out:")
        yield Bullets(notes)


def _settings(made: Provenance) -> list[tuple[str, str]]:
    """Those that had a part in the run, under the labels that the window gives them. Defaults share the last row."""
    own = options_of(analysis_named(made.analysis).params)
    values = {option.name: option.default for option in own} | made.params
    idle = {option.name.replace("_", " ") for option in own if not option.applies(values)}
    usual = {option.name.replace("_", " ") for option in own if values[option.name] == option.default}
    labels = {o.name.replace("_", " "): o.label for o in (*options_of(Selection), *options_of(ReadOptions), *own)}
    rows = [row for row in made.settings() if row[0] not in idle and row[1] != "not set"]
    roles = {record.role.replace("_", " ") for record in made.inputs}
    chosen = [(labels.get(name, name.capitalize()), text) for name, text in rows if name not in usual - roles]
    defaults = "; ".join(f"{labels[name]}: {text}" for name, text in rows if name in usual - roles)
    return [*chosen, ("At their defaults", defaults)] if defaults else chosen


def _first_inputs(made: Provenance) -> Iterator[InputRecord]:
    """The files and objects that went in, through the results that it builds on too."""
    for record in made.inputs:
        yield from _first_inputs(record.result) if record.result else [record]


def _credits(runs: Sequence[Provenance], has_maps: bool) -> Blocks:
    inputs: dict[str, list[InputRecord]] = {}
    for record in (record for made in runs for record in _first_inputs(made)):
        inputs.setdefault(record.fingerprint, []).append(record)
    for records in inputs.values():
        yield ReportHeading(records[0].name, 2)
        used = {
            "Variables": ", ".join(dict.fromkeys(name for record in records for name in record.long_names)),
            "Place": "\n".join(dict.fromkeys(filter(None, map(place_of, records)))),
            "Period": "\n".join(dict.fromkeys(filter(None, map(period_of, records)))),
            "Step": "\n".join(dict.fromkeys(filter(None, map(step_of, records)))),
        }
        credits = next((record.credits for record in records if record.credits), {})
        rest = {
            "Licence": credits.get("Licence", "none is recorded in the data"),
            "Fingerprint": records[0].fingerprint,
        }
        yield Facts([row for row in (credits | used | rest).items() if row[1]])
    yield ReportHeading("Software", 2)
    versions = ", ".join(dict.fromkeys(made.version for made in runs))
    maps = " Coastlines and borders on maps are Natural Earth's." if has_maps else ""
    yield Paragraph(f"Computed with climgui {versions}.{maps}")
