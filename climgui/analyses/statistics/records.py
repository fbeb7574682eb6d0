"""A record that is described: its variables, how they are read, and its steps at one place."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import xarray as xr

from climgui.analyses.statistics.steps import RecordSteps
from climgui.cf.quantities import Attrs
from climgui.cf.time_axis import TimeAxis
from climgui.data.source import Source
from climgui.data.tracks import Tracks

Reading = Callable[[Sequence[str]], xr.Dataset]
RecordKind = Literal["record", "synthetic", "scenarios"]
UNSORTED = -2  # the label of a time that the clusters do not reach


@dataclass(frozen=True, eq=False)
class SiteRecord:
    """`read` gives some of the `variables` as `Source.read` does. `at` narrows it to one place."""

    label: str
    variables: Mapping[str, Attrs]
    read: Reading
    kind: RecordKind = "record"
    weights: Mapping[str, float] = field(default_factory=dict)  # by member; all alike if empty
    evidence: float = 1  # as in `stats.sampling`
    behind: SiteRecord | None = None  # the record that a synthetic series was drawn from
    labels: Callable[[xr.Dataset], np.ndarray] | None = None  # (step,) the cluster of each, or -1, or `UNSORTED`
    cluster: int = -1
    true_times: Callable[[str, np.ndarray], np.ndarray] | None = None  # of a scenario, which stands on another's dates
    steps_cache: dict[tuple[int, ...], RecordSteps] = field(default_factory=dict)

    def has(self, *names: str) -> bool:
        return all(name in self.variables for name in names)

    def at(self, site: str) -> SiteRecord:
        """A record of one place serves for any site."""

        def read(names: Sequence[str]) -> xr.Dataset:
            data = self.read(names)
            return data.isel(site=Tracks(data).places.index(site)) if "site" in data.dims else data

        return replace(self, read=read, behind=self.behind and self.behind.at(site))

    def outline(self) -> xr.Dataset:
        """The first variable, for its times, members and places."""
        return self.read(list(self.variables)[:1])

    def steps_of(self, data: xr.Dataset) -> RecordSteps:
        times, members = data["time"].to_numpy(), Tracks(data).members
        key = len(members), len(times), int(times.sum())
        if key not in self.steps_cache:
            self.steps_cache.clear()
            weights = np.array([self.weights.get(member, 1.0) for member in members])
            self.steps_cache[key] = RecordSteps.of(TimeAxis.of(data), weights, self.evidence)
        steps = self.steps_cache[key]
        return replace(steps, counted=self.labels(data) == self.cluster) if self.labels else steps

    def classified(self, data: xr.Dataset, values: np.ndarray) -> np.ndarray:
        """(step,) `values`, missing where the clusters do not reach: such time must not lower a cluster's rates."""
        return np.where(self.labels(data) == UNSORTED, np.nan, values) if self.labels else values

    def observed(self, data: xr.Dataset, *variables: xr.Variable) -> tuple[RecordSteps, list[np.ndarray]]:
        """The steps at which all `variables` of `data` have a value, and those values, member after member."""
        arrays = [flattened(variable, data) for variable in variables]
        known = ~np.isnan(arrays[0])
        for values in arrays[1:]:
            known &= ~np.isnan(values)
        return self.steps_of(data).where(known), arrays if known.all() else [values[known] for values in arrays]


def flattened(variable: xr.Variable, data: xr.Dataset) -> np.ndarray:
    """(step,) of a variable at one place, repeated over the members if it has none."""
    return variable.set_dims({"member": data.sizes.get("member", 1), "time": data.sizes["time"]}).to_numpy().ravel()


def attrs_of(source: Source) -> dict[str, Attrs]:
    """Of every variable that can be named."""
    return {name: info.attrs for name, info in source.all_variables.items()}
