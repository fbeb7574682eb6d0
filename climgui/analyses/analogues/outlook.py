"""One forecast in full, from everything known at its issue time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.analogues.library import Windows, windows_before
from climgui.analyses.analogues.model import Model, Settings, build_library
from climgui.analyses.analogues.params import AnalogueParams
from climgui.analyses.analogues.record import AnalogueRecord
from climgui.analyses.analogues.tuning import choose_settings
from climgui.core.progress import Progress

LEAST_WINDOWS = 20


@dataclass(frozen=True, eq=False)
class Outlook:
    position: int
    model: Model
    baseline: np.ndarray  # (1, lead)
    path: np.ndarray  # the tree's node at each depth
    quantiles: np.ndarray  # (lead, level)
    analogues: np.ndarray  # positions in the record, closest first
    members: np.ndarray  # (analogue, lead), adjusted


@dataclass(frozen=True, eq=False)
class Forecaster:
    record: AnalogueRecord
    windows: Windows
    params: AnalogueParams
    training_end: int
    settings: Settings

    def possible_issues(self) -> np.ndarray:
        """The positions with a whole history, and enough earlier windows to draw on."""
        library = windows_before(self.record, self.windows, len(self.record.times))
        positions = np.flatnonzero(self.record.has_past(self.windows.history))
        return positions[positions >= library[LEAST_WINDOWS - 1] + self.windows.horizon]

    def model(self, end: int, settings: Settings, progress: Progress) -> Model:
        """On the windows before `end`."""
        library = build_library(self.record, self.windows, end, settings, self.params.seed, progress.part(0, 0.5))
        return Model(library, settings, self.params, progress.part(0.5, 1))

    def outlook(self, position: int, progress: Progress) -> Outlook:
        record, params, end = self.record, self.params, position + 1
        # Settings chosen on the training period would have seen this forecast's future.
        early = end < self.training_end
        settings = choose_settings(record, self.windows, end, params, progress) if early else self.settings
        model = self.model(end, settings, progress)
        queries, baseline = model.situations(np.array([position]))
        path = model.tree.paths(queries, params.depth)[0]
        quantiles, found = model.forecast(np.array([position]))
        rows = model.closest_in_node(path[-1], queries[0]) if found is None else found[0]
        rows = rows[rows >= 0]
        members = model.members(rows, baseline)
        return Outlook(position, model, baseline, path, quantiles[0], model.library.positions[rows], members)
