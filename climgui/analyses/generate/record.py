"""The record as the engines take it: whole days on a regular step, one column for each variable and site."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from climgui.analyses.generate.columns import Column
from climgui.cf.calendars import to_dates
from climgui.core.durations import DAY
from climgui.stats.runs import follows_among


@dataclass(frozen=True, eq=False)
class GeneratorRecord:
    """Rows come in whole days, so `by_day` is a reshape. Ensemble members follow one another."""

    values: np.ndarray  # (step, column) float64, NaN where missing
    times: np.ndarray  # (step,)
    member: np.ndarray  # (step,) 0 without an ensemble
    step: int  # seconds; divides a day
    calendar: str
    columns: tuple[Column, ...]
    drivers: np.ndarray  # the driver's columns, one a site
    dry_threshold: float | None  # of `daily_driver`, where the driver is precipitation
    usable: np.ndarray  # (step,) complete, and in the chosen cluster or, when switching, in any episode
    labels: np.ndarray | None = None  # (step,) the cluster or -1, where clusters are given
    cluster: int | None = None  # the only one to draw from
    cluster_names: tuple[str, ...] = ()

    @property
    def steps_per_day(self) -> int:
        return DAY // self.step

    def by_day(self, steps: np.ndarray) -> np.ndarray:
        """An array along the steps as (day, step of the day, ...)."""
        return steps.reshape(len(steps) // self.steps_per_day, self.steps_per_day, *steps.shape[1:])

    @cached_property
    def complete(self) -> np.ndarray:
        """Whether every column has a value."""
        return np.isfinite(self.values).all(axis=1)

    @cached_property
    def follows(self) -> np.ndarray:
        """Whether a step and the row before it are both complete and truly consecutive."""
        joined = (np.diff(self.times) == self.step) & (np.diff(self.member) == 0)
        return follows_among(np.append(False, joined), self.complete)

    @cached_property
    def days(self) -> np.ndarray:
        """The time of each day's first step."""
        return self.times[:: self.steps_per_day]

    @cached_property
    def day_month(self) -> np.ndarray:
        """From 0."""
        return to_dates(self.days, self.calendar).month - 1

    @cached_property
    def daily_driver(self) -> np.ndarray:
        """The driver's mean over each day and all sites."""
        return self.by_day(self.values[:, self.drivers]).mean(axis=(1, 2))

    @cached_property
    def state_threshold(self) -> np.ndarray:
        """By month: a day is wet, or high, when `daily_driver` is above this."""
        if self.dry_threshold is not None:
            return np.full(12, self.dry_threshold * (1 + 1e-6))
        known = np.isfinite(self.daily_driver) & self.by_day(self.usable).any(axis=1)
        months = [self.daily_driver[known & (self.day_month == month)] for month in range(12)]
        return np.array([np.median(days if len(days) >= 10 else self.daily_driver[known]) for days in months])
