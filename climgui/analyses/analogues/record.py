"""The series to forecast, its predictors, and which of its windows are whole."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from climgui.cf.calendars import format_time
from climgui.cf.quantities import is_direction, units_of
from climgui.cf.time_axis import follows_on, step_of
from climgui.core.timestamps import calendar_of
from climgui.stats.runs import run_ages


def steps_ahead(series: np.ndarray, positions: np.ndarray, horizon: int) -> np.ndarray:
    """The values after each position, as (position, lead)."""
    return sliding_window_view(series[1:], horizon)[positions]


@dataclass(frozen=True, eq=False)
class AnalogueRecord:
    name: str
    units: str
    times: np.ndarray
    calendar: str
    values: np.ndarray
    predictor_names: tuple[str, ...]
    predictors: np.ndarray  # (predictor, time)
    circular: np.ndarray

    @classmethod
    def from_selection(cls, data: xr.Dataset, target: str) -> AnalogueRecord:
        others = [data[name] for name in data.data_vars if name != target]
        return cls(
            target,
            units_of(data[target]),
            data["time"].to_numpy(),
            calendar_of(data),
            data[target].to_numpy().astype(float),
            tuple(str(other.name) for other in others),
            np.array(others, float).reshape(len(others), data.sizes["time"]),
            np.array([is_direction(other) for other in others], bool),
        )

    @classmethod
    def from_result(cls, data: xr.Dataset) -> AnalogueRecord:
        series = data["series"]
        return cls(
            series.attrs["long_name"],
            units_of(series),
            data["time"].to_numpy(),
            calendar_of(data),
            series.to_numpy(),
            tuple(map(str, data["predictor"].to_numpy())),
            data["predictor_series"].to_numpy(),
            data["predictor_is_direction"].to_numpy().astype(bool),
        )

    def to_variables(self) -> dict[str, Any]:
        return {
            "series": ("time", self.values, {"units": self.units, "long_name": self.name}),
            "predictor": ("predictor", np.array(self.predictor_names, str)),
            "predictor_series": (("predictor", "time"), self.predictors, {"units": ""}),
            "predictor_is_direction": ("predictor", self.circular.astype(np.int8)),
        }

    @cached_property
    def step(self) -> int:
        return step_of(self.times)

    def date(self, position: int) -> str:
        return format_time(self.times[position], self.calendar)

    def has_past(self, history: int) -> np.ndarray:
        """Whether each step ends `history` steps without a gap in any variable."""
        return self._unbroken(np.isfinite(self.values) & np.isfinite(self.predictors).all(axis=0)) >= history

    def has_future(self, horizon: int) -> np.ndarray:
        """Whether each step is followed by `horizon` steps of the target without a gap."""
        whole = self._unbroken(np.isfinite(self.values))[horizon:] > horizon
        return np.concatenate([whole, np.zeros(len(self.times) - len(whole), bool)])

    def ahead(self, positions: np.ndarray, horizon: int) -> np.ndarray:
        return steps_ahead(self.values, positions, horizon)

    def _unbroken(self, present: np.ndarray) -> np.ndarray:
        """How many steps in a row, ending with each, are present."""
        return np.where(present, run_ages(follows_on(self.times, self.step), present) + 1, 0)
