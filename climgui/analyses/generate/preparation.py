"""From the selected data to a `GeneratorRecord`, refusing one that is too thin."""

from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.generate.clusters import with_clusters
from climgui.analyses.generate.columns import Column, default_driver, describe_column, dry_threshold
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.cf.time_axis import step_of
from climgui.core.durations import DAY, format_duration
from climgui.core.errors import ClimguiError
from climgui.core.memory import require_memory
from climgui.core.progress import Progress
from climgui.core.timestamps import calendar_of
from climgui.data.tracks import Tracks

MOST_COLUMNS = 2000
_FEWEST_DAYS = 150
_SHORTEST_SPAN = 355  # days
_WORKING_COPIES = 6


def check_size(count: int) -> None:
    if count > MOST_COLUMNS:
        raise ClimguiError(
            f"The selection holds {count:,} series, and at most {MOST_COLUMNS:,} can be generated together. "
            "Choose a point, a smaller box or fewer variables."
        )


def prepare(data: xr.Dataset, params: GenerateParams, progress: Progress) -> GeneratorRecord:
    step = _checked_step(data["time"].to_numpy())
    times, rows, kept = _whole_days(data["time"].to_numpy(), step)
    if not kept.all():
        progress.note(
            f"{np.count_nonzero(~kept):,} times lie off the step of {format_duration(step)} and are left out."
        )
    members = data.sizes.get("member", 1)
    columns, series = _columns(data, progress)
    require_memory(
        8 * _WORKING_COPIES * members * len(times) * len(columns),
        f"Generating from {len(columns):,} series of {members * len(times):,} steps",
        "Choose fewer variables or sites, or a shorter period.",
    )
    values = np.full((members, len(times), len(columns)), np.nan)
    for position, (column, one) in enumerate(zip(columns, series, strict=True)):
        exact = one[:, kept].astype(float)
        values[:, rows, position] = exact if column.decimals is None else exact.round(column.decimals)
    values[np.isinf(values)] = np.nan
    drivers = _drivers(columns, params.driver)
    record = GeneratorRecord(
        values.reshape(-1, len(columns)),
        np.tile(times, members),
        np.repeat(np.arange(members), len(times)),
        step,
        calendar_of(data),
        tuple(columns),
        drivers,
        _threshold(columns[drivers[0]], step, params.wet_threshold),
        usable=np.empty(0, bool),
    )
    record = replace(record, usable=record.complete)
    _check_thickness(record, progress)
    return record if params.regimes is None else with_clusters(record, data, params.regimes, params.regime, progress)


def _checked_step(times: np.ndarray) -> int:
    step = step_of(times)
    if not step:
        raise ClimguiError(f"The selection has {len(times)} time step(s). Generating needs at least a year of them.")
    if DAY % step:
        raise ClimguiError(
            f"The data's time step is {format_duration(step)}. Generating needs a step that divides a day, "
            "such as 1h, 3h or 1d."
        )
    return step


def _whole_days(times: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every step of the days that have data, the row of each time among them, and which times have one."""
    clock = int(np.bincount(times % step).argmax())
    # Daily values keep their day whatever the clock says, as when it moves in summer.
    kept = np.diff(times // DAY, prepend=times[0] // DAY - 1) > 0 if step == DAY else times % step == clock
    days, day = np.unique(times[kept] // DAY, return_inverse=True)
    grid = (days[:, None] * DAY + np.arange(clock, DAY, step)).ravel()
    return grid, day * (DAY // step) + times[kept] % DAY // step, kept


def _columns(data: xr.Dataset, progress: Progress) -> tuple[list[Column], list[np.ndarray]]:
    """The series that hold values, each as (member, time)."""
    check_size(sum(variable.sizes.get("site", 1) for variable in data.values()))
    columns, series, empty, tracks = [], [], [], Tracks(data)
    for name, variable in data.items():
        by_place = tracks.values(variable).reshape(*tracks.shape, -1)
        for site in range(variable.sizes.get("site", 1)):
            values = by_place[:, site]
            progress.check()
            finite = values[np.isfinite(values)].astype(float)
            if len(finite):
                columns.append(describe_column(variable, site, finite))
                series.append(values)
            else:
                empty.append(f"{name} at {data['site'].to_numpy()[site]}" if "site" in variable.dims else str(name))
    if not columns:
        raise ClimguiError(f"Every value of {', '.join(map(str, data))} is missing here. Choose another selection.")
    if empty:
        progress.note(f"{len(empty):,} series without any value are left out: {', '.join(empty[:5])}.")
    return columns, series


def _drivers(columns: list[Column], driver: str | None) -> np.ndarray:
    name = driver or default_driver(columns)
    found = [position for position, column in enumerate(columns) if column.variable == name]
    if not found:
        raise ClimguiError(f"The driver {name} has no values in the selection. Choose another driver.")
    if driver and columns[found[0]].is_direction:
        raise ClimguiError(f"The driver {name} is a direction, which has no high and low. Choose another driver.")
    return np.array(found)


def _threshold(driver: Column, step: int, given: float | None) -> float | None:
    if given is not None:
        return given
    return dry_threshold(driver, step) if driver.kind == "precipitation" else None


def _check_thickness(record: GeneratorRecord, progress: Progress) -> None:
    whole = np.all(record.by_day(record.complete), axis=1)
    count = np.count_nonzero(whole)
    missing = np.isnan(record.values).sum(axis=0)
    worst = f"{record.columns[missing.argmax()].variable} lacks the most, {missing.max():,} values"
    span = (np.ptp(record.days) // DAY + 1) * (record.member[-1] + 1)
    if span < _SHORTEST_SPAN and not record.member[-1]:
        raise ClimguiError(
            f"The record is too short to generate from: it spans {span:,} days, and needs a year, or the same season "
            "of two years. Give a longer record."
        )
    if count < _FEWEST_DAYS:
        remedy = f"{worst}. Fill gaps, leave that variable out, or give" if count < len(whole) else "Give"
        raise ClimguiError(
            f"The record is too short to generate from: {count:,} of its {len(whole):,} days are complete, and it "
            f"needs {_FEWEST_DAYS}. {remedy} a longer record."
        )
    if count < len(whole):
        progress.note(f"{len(whole) - count:,} of {len(whole):,} days are incomplete and are not drawn from; {worst}.")
