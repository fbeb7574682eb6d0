"""Two results side by side, overlaid, or as their difference."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from climgui.analyses import all_analyses
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.core.views import Control, Focus, Offer, offer_named
from climgui.gui.canvas import Drawing, Pane, ViewChoice
from climgui.gui.dialogs import fixed_text, show_dialog
from climgui.gui.figure_dialog import FigureDialog
from climgui.gui.jobs import Jobs
from climgui.gui.open_results import OpenResult
from climgui.gui.saving import SaveCommands
from climgui.gui.widgets import (
    DropDown,
    button,
    column,
    holder,
    label,
    row,
    show_text,
    size_within_screen,
)
from climgui.gui.wording import options_in_words
from climgui.gui.workspace import Workspace

_NAMES = ("A", "B")
_SAME = "Their settings are the same."
_WAYS = {"overlay": "Overlaid", "difference": "Difference: B less A", "beside": "Side by side"}


def _settings(entry: OpenResult) -> list[tuple[str, object]]:
    """A phrase for each input and each setting that is not the default. An input has its fingerprint beside it."""
    made = entry.result.provenance
    labels = {option.name: option.label.lower() for option in options_of(all_analyses()[made.analysis].params)}
    found: list[tuple[str, object]] = [(text, None) for name, text in entry.settings.items() if not made.under(name)]
    for given in made.inputs:
        name = f"the {given.result.analysis} result" if given.result else given.name
        own = {} if given is made.data else options_in_words(given.selection | given.reading)
        found.append((", ".join([f"{labels.get(given.role, given.role)} {name}", *own.values()]), given.fingerprint))
    return found


def _own_settings(first: OpenResult, second: OpenResult) -> tuple[str, str]:
    """For each, in words, what the other lacks."""
    if first.result.analysis != second.result.analysis:
        return first.result.analysis, second.result.analysis
    ours, theirs = _settings(first), _settings(second)
    one, two = ([each[0] for each in own if each not in other] for own, other in ((ours, theirs), (theirs, ours)))
    return "; ".join(one), "; ".join(f"{text}, with other contents" if text in one else text for text in two)


class ComparedResult(QWidget):
    changed = Signal()

    def __init__(self, jobs: Jobs, entries: list[OpenResult], entry: OpenResult, dark: bool) -> None:
        super().__init__()
        self._entries, self._focus = entries, Focus()
        self.results, self.pane, self.summary = DropDown("Result"), Pane(jobs, "View"), fixed_text(wrap=True)
        self.results.fill([each.name for each in entries], entries.index(entry))
        self.summary.setFixedHeight(120)
        self.pane.canvas.set_dark(dark)
        self.setLayout(column(self.pane.chooser, self.pane, self.summary))
        self.results.activated.connect(self._show)
        self.pane.control_set.connect(lambda name, value: self._look(controls={**self._focus.controls, name: value}))
        self.pane.canvas.time_clicked.connect(lambda time: self._look(time=int(time)))
        self.pane.canvas.cluster_clicked.connect(self._toggle_cluster)
        self._show()

    @property
    def entry(self) -> OpenResult:
        return self._entries[self.results.currentIndex()]

    def _show(self) -> None:
        self._look(cluster=None)
        self.pane.offer([ViewChoice.of(offer) for offer in self.entry.offers], self.pane.chosen_name)
        self.summary.setPlainText(self.entry.summary)
        self.changed.emit()

    def _toggle_cluster(self, cluster: int) -> None:
        self._look(cluster=None if cluster in (-1, self._focus.cluster) else cluster)

    def _look(self, **changes: Any) -> None:
        self._focus = replace(self._focus, **changes)
        self.pane.set_focus(self._focus)


def _shared_controls(first: Offer, second: Offer) -> list[Control]:
    """With the values that both have. Where the runs differ in one, as in a threshold, each keeps its own."""
    theirs, found = {control.name: control for control in second.controls}, []
    for control in first.controls:
        other = theirs.get(control.name)
        if other and (control.subjects or control.default == other.default):
            values = [value for value in control.values if value in other.values]
            if values:
                found.append(
                    replace(control, values=values, default=control.default if control.default in values else values[0])
                )
    return found


def _paired_offers(first: Sequence[Offer], second: Sequence[Offer]) -> list[tuple[Offer, Offer]]:
    """By title before name, since a name such as `other2-composites` may be of another variable in each run."""
    pairs = {one.name: (one, two) for one in first for two in second if (one.name, one.title) == (two.name, two.title)}
    for part in ("title", "name"):
        taken = {two.name for _, two in pairs.values()}
        free = {getattr(two, part): two for two in second if two.name not in taken}
        for one in first:
            if one.name not in pairs and getattr(one, part) in free:
                pairs[one.name] = one, free.pop(getattr(one, part))
    return [pairs[one.name] for one in first if one.name in pairs]


class ResultPair:
    """Two results' views as one. Their clusters are paired once, on a worker."""

    def __init__(self, first: OpenResult, second: OpenResult) -> None:
        self._results = first.shown, second.shown
        self.offers = (
            _paired_offers(first.offers, second.offers) if first.result.analysis == second.result.analysis else []
        )
        own = zip(_NAMES, _own_settings(first, second), strict=True)
        self.differences = " ".join(f"Only {name} has: {text}." for name, text in own if text) or _SAME

    @cached_property
    def _named_alike(self) -> tuple[list[Sequence[Offer]], str]:
        from climgui.plotting.comparison.clusters import named_alike

        first, second, note = named_alike(*self._results, _NAMES)
        return [first.coloured_offers(), second.coloured_offers()], note

    def choice(self, first: Offer, second: Offer, way: str) -> ViewChoice:
        controls = _shared_controls(first, second)
        title = " | ".join(dict.fromkeys([first.title, second.title]))

        def draw(focus: Focus, _: Progress) -> Drawing:
            from climgui.plotting import comparison

            shared = replace(focus, controls={control.name: focus.value(control) for control in controls})
            combine = comparison.overlay if way == "overlay" else comparison.difference
            offers, paired = self._named_alike
            one, two = (
                offer_named(own, offer.name).build(shared) for own, offer in zip(offers, (first, second), strict=True)
            )
            chosen = [f"{each.label.lower()} {focus.value(each)}" for each in controls if len(each.values) > 1]
            try:
                view, note = combine(one, two, _NAMES, ", ".join([title, *chosen]))
            except comparison.Incomparable as error:
                return Drawing(None, str(error))
            # A saved figure must say what A and B are.
            return Drawing(replace(view, title=f"{view.title}. {self.differences}"), f"{note} {paired}".strip())

        return ViewChoice(first.name, title, draw, controls)


class CompareDialog(QDialog):
    """Two results, in a view that both have, with the settings in which they differ."""

    def __init__(
        self, parent: QWidget, workspace: Workspace, entry: OpenResult, saver: SaveCommands, dark: bool
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Compare results")
        self._jobs, self._saver, self._focus = workspace.jobs, saver, Focus()
        entries = list(workspace.results)
        others = [other for other in entries if other is not entry] or [entry]
        alike = [other for other in others if other.result.analysis == entry.result.analysis] or others
        pair = sorted([alike[-1], entry], key=entries.index)
        self.left, self.right = (ComparedResult(workspace.jobs, entries, each, dark) for each in pair)
        self.way, self.pane = DropDown("Show"), Pane(workspace.jobs, "View")
        self.way.fill(list(_WAYS.values()), 0 if ResultPair(*pair).offers else list(_WAYS).index("beside"))
        self.pane.canvas.set_dark(dark)
        self.differences, self.note = label(role="notice", wrap=True), label(role="muted", wrap=True)
        self.save_button = button("&Save the figure…", self._save, "primary")
        self._lay_out()
        for side, other in ((self.left, self.right), (self.right, self.left)):
            side.changed.connect(self._show)
            side.pane.chosen.connect(other.pane.choose)
            side.pane.chosen.connect(self.pane.choose)
            self.pane.chosen.connect(side.pane.choose)
            self.finished.connect(side.pane.stop)
        self.finished.connect(self.pane.stop)
        self.way.activated.connect(self._show)
        self.pane.control_set.connect(self._set_control)
        self.pane.drawn.connect(self._offer_saving)
        self.pane.drawn.connect(self._show_note)
        self._show()

    def _lay_out(self) -> None:
        self._pages = QStackedWidget()
        self._pages.addWidget(holder(column(self.pane.chooser, self.pane, self.note)))
        self._pages.addWidget(holder(row(self.left, self.right, spacing=10)))
        header = row(
            label("A", "heading"), self.left.results, label("B", "heading"), self.right.results, self.way, spacing=8
        )
        for position, stretch in ((1, 2), (3, 2), (4, 1)):
            header.setStretch(position, stretch)
        footer = row(self.differences, button("Close", self.reject), self.save_button, spacing=10)
        footer.setStretch(0, 1)
        self.setLayout(column(header, self._pages, footer, margin=10))
        size_within_screen(self, 1280, 700)

    @property
    def _way(self) -> str:
        return list(_WAYS)[self.way.currentIndex()]

    def _show(self) -> None:
        self._pages.setCurrentIndex(int(self._way == "beside"))
        pair = ResultPair(self.left.entry, self.right.entry)
        if self._way != "beside":
            choices = [pair.choice(first, second, self._way) for first, second in pair.offers]
            self.pane.offer(choices, self.pane.chosen_name or self.left.pane.chosen_name)
            if not choices:
                self.pane.message.setText("These results have no view in common. Look at them side by side.")
        self._offer_saving()
        self.differences.setText(pair.differences)

    def _set_control(self, name: str, value: Any) -> None:
        self._focus = replace(self._focus, controls={**self._focus.controls, name: value})
        self.pane.set_focus(self._focus)

    def _offer_saving(self) -> None:
        self.save_button.setEnabled(self._way != "beside" and self.pane.canvas.view is not None)

    def _save(self) -> None:
        if view := self.pane.canvas.as_shown():
            name, dialog = f"{self.pane.chosen_name}-{self._way}", FigureDialog(self, self._jobs, view, None, True)
            dialog.apply_button.hide()  # a comparison keeps no style
            dialog.save_requested.connect(lambda styled, cluster: self._saver.save_figure(styled, name, cluster))
            show_dialog(dialog)

    def _show_note(self) -> None:
        """In full, where the pane would cut it to one line."""
        show_text(self.note, "" if self.pane.canvas.view is None else self.pane.note.text())
        self.pane.note.hide()
