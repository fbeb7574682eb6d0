"""Dated stretches of a record, each in one cluster.

Regimes, scenario clusters and circulation types all store them, which is how the generator takes any of the
three, and how they share their statistics in time.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from climgui.core.errors import ClimguiError
from climgui.core.timestamps import calendar_of, time_attrs
from climgui.stats.runs import run_bounds


@dataclass(frozen=True, eq=False)
class Episodes:
    start: np.ndarray
    end: np.ndarray  # the first second after the episode; episodes of one track do not overlap
    label: np.ndarray  # -1 for none
    names: tuple[str, ...]  # one a cluster
    calendar: str
    track: np.ndarray | None = None  # the `tracks.track_name` of each, where there are several

    def to_variables(self) -> dict[str, Any]:
        """To put in a result's dataset."""
        times = time_attrs(self.calendar)
        variables: dict[str, Any] = {
            "episode_start": ("episode", self.start.astype(np.int64), {**times, "long_name": "Start of the episode"}),
            "episode_end": ("episode", self.end.astype(np.int64), {**times, "long_name": "End of the episode"}),
            "episode_label": ("episode", self.label.astype(np.int32), {"units": "1", "long_name": "Cluster, or -1"}),
            "episode_name": ("episode_cluster", np.array(self.names, str)),
        }
        if self.track is not None:
            variables["episode_track"] = ("episode", self.track.astype(str))
        return variables

    @classmethod
    def of(cls, data: xr.Dataset) -> Episodes:
        if "episode_label" not in data:
            raise ClimguiError(
                "That result holds no dated clusters. Give a result of regimes, scenarios or circulation."
            )
        return cls(
            data["episode_start"].to_numpy(),
            data["episode_end"].to_numpy(),
            data["episode_label"].to_numpy(),
            tuple(map(str, data["episode_name"].to_numpy())),
            calendar_of(data, "episode_start"),
            data["episode_track"].to_numpy().astype(str) if "episode_track" in data else None,
        )

    def on_track(self, track: str) -> Episodes:
        if self.track is None:
            return self
        keep = self.track == track
        return Episodes(self.start[keep], self.end[keep], self.label[keep], self.names, self.calendar)

    def label_at(self, times: np.ndarray) -> np.ndarray:
        """The cluster of each time, or -1. For episodes of one track."""
        if not len(self.start):
            return np.full(len(times), -1)
        order = np.argsort(self.start)
        latest = order[np.maximum(np.searchsorted(self.start[order], times, side="right") - 1, 0)]
        return np.where((times >= self.start[latest]) & (times < self.end[latest]), self.label[latest], -1)

    def successors(self) -> tuple[np.ndarray, np.ndarray]:
        """The episodes in order of track and time, and whether each follows the last with no gap."""
        track = np.zeros(len(self.start)) if self.track is None else self.track
        order = np.lexsort((self.start, track))
        joined = (self.start[order][1:] == self.end[order][:-1]) & (track[order][1:] == track[order][:-1])
        return order, np.concatenate([[False], joined])[: len(order)]

    def spells(self) -> Episodes:
        """Neighbouring episodes of one cluster joined. No spell crosses a gap."""
        order, joined = self.successors()
        starts, stops = run_bounds(joined, self.label[order])
        first, last = order[starts], order[stops - 1]
        track = None if self.track is None else self.track[first]
        return Episodes(self.start[first], self.end[last], self.label[first], self.names, self.calendar, track)

    def transitions(self) -> np.ndarray:
        """Counts of one episode's cluster (row) followed at once by the next one's (column)."""
        order, joined = self.successors()
        before, after = np.roll(self.label[order], 1), self.label[order]
        counted = joined & (before >= 0) & (after >= 0)
        clusters = len(self.names)
        pairs = before[counted] * clusters + after[counted]
        return np.bincount(pairs, minlength=clusters**2).reshape(clusters, clusters)
