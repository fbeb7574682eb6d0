"""What the views and the summary share: the part of a result that is looked at, and its figures as text and marks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import xarray as xr

from climgui.core.durations import MONTH_NAMES
from climgui.core.formatting import decimals_for, fixed, quantity_title, units_suffix
from climgui.core.views import Axis, Band, Chart, Lines, NumberCell, Points, Table

MONTH_AXIS = Axis(categories=MONTH_NAMES)
MONTHS_AND_YEAR = (*MONTH_NAMES, "Year")
FAR = "*"  # marks a return period far beyond the record
_MOST_BANDS = 3
_BRACKET = re.compile(r" (to|or) .*\)")
_OPEN = "Open interval: the record is too short"
_SOURCE_TONES = ("accent", "bad", "good", "ink", 3, 4, 6, 8)


@dataclass(frozen=True, eq=False)
class ShownSource:
    """One source's or cluster's figures at one site, and of one variable and tail where it has been narrowed."""

    data: xr.Dataset
    label: str = ""
    cluster: int | None = None
    tone: Any = "accent"
    has_band: bool = True

    def __getitem__(self, name: str) -> np.ndarray:
        return self.data[name].to_numpy()

    def has(self, name: str) -> bool:
        return name in self.data and bool(self.data[name].notnull().any())

    def narrowed(self, **where: Any) -> ShownSource:
        return ShownSource(self.data.sel(where), self.label, self.cluster, self.tone, self.has_band)

    def with_year(self, name: str) -> np.ndarray:
        """(13, ...) a figure by month, and then that of the whole year."""
        return np.concatenate([self[name], self[f"overall_{name}"][None]])

    def interval(self, name: str, *, year: bool = False) -> np.ndarray:
        """(3, ...) the figure and the ends of its interval."""
        return np.array(
            [(self.with_year if year else self.__getitem__)(name + end) for end in ("", "_lower", "_upper")]
        )

    @property
    def months(self) -> tuple[str, ...]:
        """The names of the rows of `with_year`. A record of a few months has no year."""
        return MONTHS_AND_YEAR if np.isfinite(self["mean"]).reshape(-1, 12).any(axis=0).all() else (*MONTH_NAMES, "All")

    @property
    def year(self) -> str:
        """What a year of this record is called."""
        return "season" if self.data.attrs["seasonal"] else "year"

    @property
    def style(self) -> dict[str, Any]:
        return {"cluster": self.cluster, "tone": self.tone}

    def curve(self, x: np.ndarray, interval: np.ndarray, label: str, dots: bool = False) -> list[Any]:
        """A line in its band. With several sources it takes the source's name for `label`."""
        marks: list[Any] = [Lines(x, interval[0], "bold", label=self.label or label, **self.style)]
        if self.has_band and np.isfinite(interval[1:]).any():
            name, is_open = "" if self.label else "90% interval", np.isnan(interval[1:]) & np.isfinite(interval[0])
            lower, upper = np.where(is_open[0], interval[0], interval[1]), np.where(is_open[1], np.inf, interval[2])
            marks.insert(0, Band(x, lower, upper, 0.16, label=name, **self.style))
            if (at := is_open.any(axis=0)).any():
                marks.append(Points(x[at], interval[0, at], size=8, label=_OPEN, tone="muted"))
        if dots or np.isfinite(interval[0]).sum() < 3:
            marks.append(Points(x, interval[0], size=4, **self.style))
        return marks

    def spread(self, name: str, x: np.ndarray) -> list[Lines]:
        if not self.has(f"{name}_member_low") or self.cluster is not None:
            return []
        ends = np.array([self[f"{name}_member_low"], self[f"{name}_member_high"]])
        return [Lines(x, ends, "faint", label="Members, 5% to 95%", **self.style)]


def shown_sources(data: xr.Dataset) -> list[ShownSource]:
    if "source" not in data.dims:
        return [ShownSource(data)]
    kinds = data["source_kind"].to_numpy().tolist()
    given = len(kinds) - kinds.count("cluster")
    labels = [*data["source"].to_numpy()[:given], *(data["episode_name"].to_numpy() if given < len(kinds) else ())]
    return [
        ShownSource(
            data.isel(source=at),
            str(label),
            at - given if at >= given else None,
            "ink" if given < len(kinds) and not at else _SOURCE_TONES[at % len(_SOURCE_TONES)],
            len(kinds) <= _MOST_BANDS or not at,
        )
        for at, label in enumerate(labels)
    ]


def from_season_start(chart: Chart) -> Chart:
    """A chart on `MONTH_AXIS` cut to the season that it holds, so that a winter's December comes before its January."""
    marks = [mark for mark in chart.marks if isinstance(mark, Lines | Points | Band)]
    held = np.zeros(12, bool)
    for mark in marks:
        values = mark.low if isinstance(mark, Band) else mark.y
        held[mark.x[np.isfinite(np.atleast_2d(values)).any(axis=0)]] = True
    starts = np.flatnonzero(held & ~np.roll(held, 1))
    if len(starts) != 1:
        return chart
    months = (starts[0] + np.arange(held.sum())) % 12

    def cut(mark: Lines | Points | Band) -> Lines | Points | Band:
        x, kept = np.nonzero(mark.x == months[:, None])
        if isinstance(mark, Band):
            return replace(mark, x=x, low=mark.low[kept], high=mark.high[kept])
        return replace(mark, x=x, y=mark.y[..., kept])

    return replace(chart, x=Axis(categories=[MONTH_NAMES[month] for month in months]), marks=list(map(cut, marks)))


def each_tail(sources: Sequence[ShownSource]) -> Iterator[tuple[str, str, ShownSource]]:
    """Each variable's tails that matter or were given a threshold, with each source's figures for them."""
    data = sources[0].data
    for name, tails in zip(data["variable"].to_numpy().tolist(), data["variable_tails"].to_numpy(), strict=True):
        for tail, source in product(str(tails).split(), sources):
            yield name, tail, source.narrowed(variable=name, tail=tail)


def value_axis(source: ShownSource, units: str = "variable_units") -> Axis:
    """For figures that are narrowed to one variable."""
    return Axis(str(source["variable_title"]), str(source[units]))


def variable_heading(source: ShownSource) -> str:
    return quantity_title(str(source["variable"]), str(source["variable_units"]))


def decimals_of(values: np.ndarray) -> int:
    """For three digits of the largest, or two of their range where that is small, as for pressures."""
    known = np.asarray(values, float)[np.isfinite(values)]
    if not known.size:
        return 0
    largest = float(np.abs(known).max())
    return min(max(decimals_for(largest, 3), decimals_for(float(np.ptp(known)), 2)), decimals_for(largest, 5))


def interval_text(
    interval: Sequence[float] | np.ndarray, decimals: int | None = None, units: str = "", lead: str = ""
) -> str:
    """Such as `12.1 m (11.0 to 14.2)`, or `12.1 m (11.0 or more)` for an open end; a dash for no value."""
    value, lower, upper = interval
    if np.isnan(value):
        return "–"
    decimals = decimals_of(np.asarray(interval)) if decimals is None else decimals
    units = units_suffix(units)
    if np.isnan(lower) and np.isnan(upper):
        return fixed(value, decimals) + units
    low, high = fixed(lower, decimals), fixed(upper, decimals)
    ends = f"{low} or more" if np.isnan(upper) else f"{high} or less" if np.isnan(lower) else f"{low} to {high}"
    return f"{fixed(value, decimals)}{units} ({lead}{ends})"


def interval_texts(intervals: np.ndarray, decimals: int | None = None) -> list[NumberCell]:
    """For (3, row), with the same decimals in every row."""
    decimals = decimals_of(intervals[0]) if decimals is None else decimals
    return [NumberCell(interval_text(each, decimals), *each) for each in intervals.T]


def in_hours_or_days(hours: np.ndarray) -> tuple[np.ndarray, str]:
    return (hours / 24, "d") if np.fmax.reduce(hours, axis=None, initial=0) > 96 else (hours, "h")


def table_of(title: str, parts: Sequence[tuple[ShownSource, Mapping[str, Any]]], **details: Any) -> Table:
    """The rows of each source in turn, each given by its columns. The source is named where there are several."""
    names = list(dict.fromkeys(name for _, columns in parts for name in columns))
    table: dict[str, list[Any]] = {name: [] for name in ["Source", *names]}
    clusters: list[int] = []
    for source, columns in parts:
        count = len(next(iter(columns.values())))
        table["Source"] += [source.label] * count
        clusters += [-1 if source.cluster is None else source.cluster] * count
        for name in names:
            table[name] += list(columns.get(name, [""] * count))
    if not any(isinstance(cell, str) and _BRACKET.search(cell) for cells in table.values() for cell in cells):
        title = title.replace(", with 90% intervals", "")
    if not any(table["Source"]):
        del table["Source"]
    return Table(title, table, np.array(clusters) if max(clusters, default=-1) >= 0 else None, **details)


def rows_where(kept: np.ndarray, columns: Mapping[str, Any]) -> dict[str, list[Any]]:
    return {name: [value for value, keep in zip(values, kept, strict=True) if keep] for name, values in columns.items()}


def difference_column(source: ShownSource, name: str, title: str, **where: Any) -> dict[str, np.ndarray]:
    """By month and for the year, less the first source's; nothing if there is only one."""
    return (
        {title: source.narrowed(**where).with_year(f"{name}_difference")} if f"{name}_difference" in source.data else {}
    )


def window_text(source: ShownSource) -> str:
    return f"{source.data.attrs['window_limits']} for {float(source['window_hours']):g} h"
