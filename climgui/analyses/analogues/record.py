"""The series to forecast with its predictors, and the windows that can be cut from it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from climgui.cf.calendars import format_time
from climgui.cf.quantities import QUANTITIES, Quantity, units_of
from climgui.cf.time_axis import TimeAxis
from climgui.cf.units import convert
from climgui.core.result import described, described_by_row
from climgui.core.timestamps import time_attrs
from climgui.data.day_kinds import DayKinds
from climgui.stats.runs import run_ages


def steps_ahead(series: np.ndarray, positions: np.ndarray, horizon: int) -> np.ndarray:
    """The values after each position, as (position, lead)."""
    return sliding_window_view(series[1:], horizon)[positions]


@dataclass(frozen=True, eq=False)
class AnalogueRecord:
    """The target's (time,) `values` and its (predictor, time) `predictors`, in their own units, with NaN in gaps."""

    name: str
    units: str
    quantity: Quantity
    axis: TimeAxis
    values: np.ndarray
    predictor_names: tuple[str, ...]
    predictors: np.ndarray
    predictor_units: tuple[str, ...]
    circular: np.ndarray  # (predictor,) whether it is a direction
    known: np.ndarray  # (predictor,) whether its future is known. The axis then runs on beyond the target's end
    measured: np.ndarray  # (time,) whether the target has a value that was not filled in or interpolated
    issue_times: np.ndarray  # (time,) from when each step's value is known, which for a resampled one is its end
    days: DayKinds

    @classmethod
    def from_result(cls, data: xr.Dataset) -> AnalogueRecord:
        """From what `variables` gives. Results of format 1 lack some of it."""
        series, axis = data["series"], TimeAxis.of(data)
        names, holidays = tuple(map(str, data["predictor"].to_numpy())), data.get("holiday")

        def stored(name: str, otherwise: np.ndarray) -> np.ndarray:
            return data[name].to_numpy().astype(otherwise.dtype) if name in data else otherwise

        return cls(
            series.attrs["long_name"],
            units_of(series),
            # Results of format 1 were forecast without a quantity, and their views must show the same forecasts.
            QUANTITIES[series.attrs.get("quantity", "other")],
            axis,
            series.to_numpy(),
            names,
            data["predictor_series"].to_numpy(),
            tuple(map(str, stored("predictor_units", np.full(len(names), "", object)))),
            data["predictor_is_direction"].to_numpy().astype(bool),
            stored("predictor_is_known", np.zeros(len(names), bool)),
            stored("is_measured", np.isfinite(series.to_numpy())),
            stored("known_from", axis.times),
            DayKinds(None if holidays is None else holidays.to_numpy(), data.attrs.get("time_zone")),
        )

    def variables(self) -> dict[str, Any]:
        """For a result, which can then make further forecasts."""
        attrs = {"units": self.units, "long_name": self.name, "quantity": self.quantity.key}
        times = time_attrs(self.calendar)
        variables = {
            "time": ("time", self.times, times),
            "series": ("time", self.values, attrs),
            "is_measured": ("time", self.measured.astype(np.int8), described("1 unless missing or filled in")),
            "predictor": ("predictor", np.array(self.predictor_names, str)),
            "predictor_series": (
                ("predictor", "time"),
                self.predictors,
                described_by_row("Predictor", "predictor_units"),
            ),
            "predictor_units": ("predictor", np.array(self.predictor_units, str)),
            "predictor_is_direction": ("predictor", self.circular.astype(np.int8), described("1 for a direction")),
            "predictor_is_known": ("predictor", self.known.astype(np.int8), described("1 if its future is known")),
        }
        if not np.array_equal(self.issue_times, self.times):
            variables["known_from"] = ("time", self.issue_times, times | {"long_name": "When the value is known"})
        if self.days.holidays is not None:
            variables["holiday"] = ("holiday", self.days.holidays, times | {"long_name": "Public holiday"})
        return variables

    @cached_property
    def end(self) -> int:
        """The position after the last measured value."""
        return int(np.flatnonzero(self.measured)[-1]) + 1

    @property
    def times(self) -> np.ndarray:
        return self.axis.times

    @property
    def calendar(self) -> str:
        return self.axis.calendar

    @property
    def step(self) -> int:
        return self.axis.step

    def is_non_negative(self, end: int) -> bool:
        """Whether the values before `end` rest on a true zero. A temperature's never do, whatever its units."""
        return self.quantity.has_true_zero and bool(np.nanmin(self.values[:end]) >= 0)

    def origin(self) -> float:
        """The value from which ratios are taken: 0, or for a temperature 0 K in its units."""
        return 0.0 if self.quantity.has_true_zero else convert(0, "K", self.units, self.name)

    def date(self, position: int) -> str:
        return format_time(self.times[position], self.calendar)

    def issue_date(self, position: int) -> str:
        return format_time(self.issue_times[position], self.calendar)

    def can_issue(self, windows: WindowShape) -> np.ndarray:
        """Whether a forecast can start from each step. Of steps that become known together, it is the last."""
        is_last = np.append(np.diff(self.issue_times) > 0, True) & (np.arange(len(self.times)) < self.end)
        return is_last & self.has_past(windows.history) & self.is_foreseen(windows.horizon)

    def is_foreseen(self, horizon: int) -> np.ndarray:
        """Whether the known predictors cover the `horizon` steps after each step."""
        if not self.known.any():
            return np.ones(len(self.times), bool)
        return self._lasts(np.isfinite(self.predictors[self.known]).all(axis=0), horizon)

    def has_past(self, history: int) -> np.ndarray:
        """Whether each step ends `history` steps without a gap in any variable."""
        return self._unbroken(np.isfinite(self.values) & np.isfinite(self.predictors).all(axis=0)) >= history

    def has_future(self, horizon: int) -> np.ndarray:
        """Whether each step is followed by `horizon` steps of the target and the known predictors without a gap."""
        return self._lasts(np.isfinite(self.values), horizon) & self.is_foreseen(horizon)

    def ahead(self, positions: np.ndarray, horizon: int) -> np.ndarray:
        """(position, lead) what was observed after each position; NaN where a value was filled in."""
        return steps_ahead(np.where(self.measured, self.values, np.nan), positions, horizon)

    def _lasts(self, present: np.ndarray, horizon: int) -> np.ndarray:
        whole = self._unbroken(present)[horizon:] > horizon
        return np.concatenate([whole, np.zeros(len(self.times) - len(whole), bool)])

    def _unbroken(self, present: np.ndarray) -> np.ndarray:
        """How many steps in a row, ending with each, are present."""
        return np.where(present, run_ages(self.axis.follows, present) + 1, 0)


@dataclass(frozen=True)
class WindowShape:
    """A window is `history` steps up to and including its position, and the `horizon` steps after it."""

    history: int
    horizon: int
    published: bool  # described by the last values as they are, and nothing else

    @property
    def separation(self) -> int:
        """Two situations nearer in time than this overlap, and are one episode."""
        return max(self.history, self.horizon)


def windows_before(record: AnalogueRecord, windows: WindowShape, end: int) -> np.ndarray:
    """The positions whose past and future are both whole and lie before `end`."""
    whole = record.has_past(windows.history) & record.has_future(windows.horizon)
    return np.flatnonzero(whole[: max(end - windows.horizon, 0)])
