"""From the selected series to the backtest and the forecast."""

import math
from typing import Any

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from climgui.analyses.analogues.backtest import Backtest
from climgui.analyses.analogues.fields import compute_like, select_field
from climgui.analyses.analogues.forecasting import LEAST_WINDOWS, Forecaster, ForestSettings, Outlook, choose_settings
from climgui.analyses.analogues.params import AnalogueParams
from climgui.analyses.analogues.preparation import horizon_of, read_record
from climgui.analyses.analogues.record import AnalogueRecord, WindowShape, windows_before
from climgui.analyses.analogues.scores import LEVELS
from climgui.cf.calendars import parse_time, year_length
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import DAY, HOUR
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed, no_such_variable, with_units
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.core.result import described
from climgui.core.timestamps import time_attrs
from climgui.data.day_kinds import has_weekdays, holiday_region
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.data.source import Source

_BACKTEST_BYTES = 150e6  # of its quantiles, unless the time between its forecasts is given


def select(source: Source, selection: Selection, params: AnalogueParams) -> Selection:
    """One series of the target, which comes first, and of the forest's predictors. For `like`, one field."""
    target = _target_name(source, selection, params)
    if params.like:
        return select_field(source, selection, target, params)
    _check_known(source, selection, target, params)
    weighted = [name for name in params.numbers_by_name("weight") if name in source.variables]
    predictors = [*selection.var, *params.known, *weighted] if params.method == "forest" else []
    chosen = tuple(dict.fromkeys([target, *predictors]))
    selection = selection.replace(var=chosen, box_mean=selection.box_mean or bool(selection.box)).from_the_past()
    for dim, size in source.size_of(selection).items():
        if dim != "time" and size > 1:
            option = dim if dim in ("member", "site") else "point"
            remedy = "Choose a point, or a box to average" if option == "point" else f"Choose a {dim}"
            raise ClimguiError(
                f"A forecast needs a single series, but {target} has {size} along {dim}. {remedy}. "
                "To find the days with similar maps, give a date as --like.",
                option,
                "like",
            )
    _check_dates(source.axis_of(selection), params)
    return selection


def _check_dates(axis: TimeAxis, params: AnalogueParams) -> None:
    for option, date in (("at", params.at), ("test_from", params.test_from)):
        if date and not axis.times[0] <= _time_of(date, axis.calendar, option) <= axis.intervals()[1][-1]:
            raise ClimguiError(
                f"{date} is outside the record, which runs from {axis.span()}. Choose a date in it.", option
            )


def _target_name(source: Source, selection: Selection, params: AnalogueParams) -> str:
    if params.target:
        return params.target
    offered = selection.var or [name for name in source.default_variables if name not in source.added]
    names = [name for name in offered if name not in (*params.known, params.composite_var)] or offered
    if len(names) > 1 and not selection.var:
        purpose = "whose maps to compare" if params.like else "to forecast"
        raise ClimguiError(
            f"There are several variables ({listed(names)}). Choose the one {purpose} with --var.", "var"
        )
    return (names or source.default_variables)[0]


def _check_known(source: Source, selection: Selection, target: str, params: AnalogueParams) -> None:
    variables = source.all_variables
    if missing := next((name for name in params.known if name not in variables), None):
        raise no_such_variable(missing, variables, "known")
    own = selection.stored_behind(target)
    behind = {name for each in params.known for name in selection.stored_behind(each)}
    if target in params.known or (own and own <= behind):
        raise ClimguiError(
            f"{target} is what is forecast, so neither its future nor that of a formula of it can be known. "
            "Give other variables as --known.",
            "known",
        )
    if params.holidays:
        holiday_region(params.holidays)
        if not has_weekdays(source.calendar):
            raise ClimguiError(f"The {source.calendar} calendar has no real days, and so no holidays.", "holidays")


def compute(inputs: Inputs, params: AnalogueParams, progress: Progress) -> xr.Dataset:
    with threadpool_limits(1, "blas"):  # so that the number of cores changes no result
        return compute_like(inputs, params, progress) if params.like else _forecast(inputs, params, progress)


def _forecast(inputs: Inputs, params: AnalogueParams, progress: Progress) -> xr.Dataset:
    record = read_record(inputs, params, progress)
    if params.holidays and record.step > DAY:
        raise ClimguiError(
            f"{record.name} has a step of {record.axis.frequency}, in which no holiday shows. Leave them out.",
            "holidays",
        )
    windows = _windows(record, params)
    wanted = _wanted_time(record, windows, params)
    training_end = _training_end(record, params)
    issues = _test_issues(record, windows, training_end, params, progress)
    row_bytes = 4 * (3 * windows.horizon + 3 * windows.history + 2 * params.trees + 16 * len(record.predictors) + 60)
    size = len(record.times) * row_bytes + len(issues) * (windows.horizon * 100 + params.count * 4)
    require_memory(
        size,
        f"{len(issues):,} forecasts of {windows.horizon:,} steps",
        "Shorten the horizon or issue forecasts less often.",
    )

    forecaster = Forecaster(record, windows, params, training_end, ForestSettings())
    position = _issue_position(forecaster, wanted, progress)
    forecaster.settings = choose_settings(record, windows, training_end, params, progress.part(0, 0.6, "Training"))
    forecast = _forecast_variables(forecaster.outlook(position, progress.part(0.6, 0.7, "Forecasting")), record)
    leads, months = np.arange(1, windows.horizon + 1), record.axis.frequency.months
    step = months * year_length(record.calendar) / 12 if months else record.step
    data = xr.Dataset(
        {
            **Backtest(forecaster, issues).run(progress.part(0.7, 1, "Backtest")),
            **forecast,
            **record.variables(),
            **_settings_variables(forecaster.settings),
        },
        {
            "lead": ("lead", leads, {"long_name": "time steps after the issue time"}),
            "lead_time": ("lead", leads * step / HOUR, {"long_name": "time after the issue time", "units": "h"}),
            "quantile": LEVELS,
        },
    )
    return data.assign_attrs(
        history_steps=windows.history,
        training_steps=training_end,
        adjust=forecaster.settings.adjust,
        cycles=int(forecaster.settings.cycles),
        cursor_time=int(data["forecast_issue_time"]),
        **({"time_zone": record.days.zone} if record.days.zone else {}),
    )


def _windows(record: AnalogueRecord, params: AnalogueParams) -> WindowShape:
    published = params.method != "forest"
    usual = 10 if published else min(max(DAY // record.step + 1, 10), 49)
    return WindowShape(params.history or usual, horizon_of(record.axis, params), published)


def _training_end(record: AnalogueRecord, params: AnalogueParams) -> int:
    """Four fifths of the way through the time that the target and its predictors share."""
    if params.test_from is not None:
        return int(np.searchsorted(record.issue_times, _time_of(params.test_from, record.calendar, "test_from")))
    shared = np.flatnonzero(np.isfinite(record.predictors[:, : record.end]).all(axis=0))
    return int(shared[0] + (shared[-1] + 1 - shared[0]) * 4 // 5) if len(shared) else 0


def _time_of(date: str, calendar: str, option: str) -> int:
    try:
        return parse_time(date, calendar)
    except ClimguiError as error:
        raise ClimguiError(f"{option}: {error}", option) from None


def _test_issues(
    record: AnalogueRecord, windows: WindowShape, training_end: int, params: AnalogueParams, progress: Progress
) -> np.ndarray:
    """The positions of the backtest's forecasts."""
    steps, span = record.end, windows.history + windows.horizon
    whole = windows_before(record, windows, steps)
    training, issues = len(windows_before(record, windows, training_end)), whole[whole >= training_end]
    issues = issues[record.can_issue(windows)[issues]]
    if params.every and len(issues):
        every = max(record.axis.frequency.steps_in(params.every, "every"), 1)
        elapsed = record.axis.positions[issues] - record.axis.positions[issues[0]]
        issues = issues[elapsed % every == 0]
    elif (stride := math.ceil(len(issues) * windows.horizon * len(LEVELS) * 4 / _BACKTEST_BYTES)) > 1:
        while math.gcd(stride, max(DAY // record.step, 1)) > 1:  # so that every time of day has its turn
            stride += 1
        issues = issues[::stride]
        progress.note(f"To save memory, the backtest has a forecast every {record.axis.frequency.times(stride)}.")
    thinning = _thinning(record)
    if training < LEAST_WINDOWS or not len(issues):
        raise ClimguiError(
            f"{record.name} is too short: a window needs {span:,} unbroken steps ({windows.history} of history and "
            f"{windows.horizon:,} ahead). Its {steps:,} steps from {record.date(0)} to {record.date(steps - 1)} give "
            f"{training:,} to train on ({LEAST_WINDOWS} are needed) and {len(issues):,} to test on. "
            + "".join(f"{each} " for each in thinning)
            + "Shorten the horizon, move the start of the test, or resample or fill the gaps.",
            "horizon",
            "test_from",
        )
    if broken := steps - span + 1 - len(whole):
        progress.note(f"{broken:,} of {steps - span + 1:,} windows cross a gap and are left out.")
    for each in thinning:
        progress.note(each)
    return issues


def _thinning(record: AnalogueRecord) -> list[str]:
    """For each predictor that costs the record over 1% of its steps: how many, and how they differ from the rest."""
    found, present = [], np.isfinite(record.values)
    for name, values in zip(record.predictor_names, record.predictors, strict=True):
        lost, kept = present & np.isnan(values), present & np.isfinite(values)
        if not kept.any():
            found.append(f"{name} has no value at any time of {record.name}.")
        elif lost.sum() > 0.01 * present.sum():
            there, elsewhere = (with_units(record.values[each].mean(), record.units) for each in (lost, kept))
            first, last = np.flatnonzero(kept)[[0, -1]]
            found.append(
                f"{name} runs from {record.date(first)} to {record.date(last)}, and lacks {lost.sum():,} of the "
                f"{present.sum():,} steps of {record.name}, which are left out. {record.name} averages {there} in "
                f"those, and {elsewhere} in the rest."
            )
    return found


def _wanted_time(record: AnalogueRecord, windows: WindowShape, params: AnalogueParams) -> int:
    """The issue time that is asked for. It is refused if a known predictor ends before its horizon."""
    wanted = _time_of(params.at, record.calendar, "at") if params.at else int(record.issue_times[record.end - 1])
    position = int(np.searchsorted(record.issue_times, wanted, side="right")) - 1
    if not 0 <= position < record.end or wanted > record.issue_times[record.end - 1]:
        return wanted
    for name, values in zip(
        np.array(record.predictor_names)[record.known], record.predictors[record.known], strict=True
    ):
        if not np.isfinite(values).any():
            raise ClimguiError(f"{name} has no value at any time of {record.name}. Leave it out of --known.", "known")
        if (lacking := np.isnan(values[position + 1 : position + windows.horizon + 1])).any():
            gap, held = position + 1 + int(lacking.argmax()), np.flatnonzero(np.isfinite(values))
            reach = (
                f"lacks {record.date(gap)}"
                if held[0] < gap < held[-1]
                else f"runs from {record.date(held[0])} to {record.date(held[-1])}"
            )
            possible = np.flatnonzero(record.can_issue(windows)[: position + 1])
            earlier = f", or forecast from {record.issue_date(possible[-1])} with --at" if len(possible) else ""
            raise ClimguiError(
                f"{name} {reach}, but a forecast from {record.issue_date(position)} needs it up to "
                f"{record.date(position + windows.horizon)}. Add its later values, shorten --horizon{earlier}.",
                "known",
                "horizon",
                "at",
            )
    return wanted


def _issue_position(forecaster: Forecaster, wanted: int, progress: Progress) -> int:
    """The latest possible issue time at or before the one asked for."""
    record, possible = forecaster.record, forecaster.possible_issues
    times = record.issue_times[possible]
    if not times[0] <= wanted <= record.issue_times[record.end - 1]:
        raise ClimguiError(
            f"No forecast can be issued at {forecaster.params.at}. "
            f"Choose a time from {record.issue_date(possible[0])} to {record.issue_date(possible[-1])}.",
            "at",
        )
    position = int(possible[np.searchsorted(times, wanted, side="right") - 1])
    if wanted - record.issue_times[position] >= record.step:
        progress.note(
            f"The forecast is issued at {record.issue_date(position)}, the last time before with a whole history."
        )
    return position


def _forecast_variables(outlook: Outlook, record: AnalogueRecord) -> dict[str, Any]:
    units, times = {"units": record.units}, time_attrs(record.calendar)
    members = outlook.members.astype(np.float32)
    return {
        "forecast_issue_time": ((), record.issue_times[outlook.position], {**times, "long_name": "Issue time"}),
        "forecast": (("lead", "quantile"), outlook.quantiles, {**units, "long_name": "Forecast"}),
        "member": ("member", np.arange(1, len(members) + 1)),
        "member_forecast": (("member", "lead"), members, {**units, "long_name": "Member of the forecast"}),
        "analogue_time": ("member", record.times[outlook.analogues], {**times, "long_name": "Time of the analogue"}),
    }


def _settings_variables(settings: ForestSettings) -> dict[str, Any]:
    weights = np.array(list(settings.weights.values()), float)
    variables: dict[str, Any] = {
        "feature": ("feature", np.array(list(settings.weights), str)),
        "feature_weight": ("feature", weights, {"units": "1", "long_name": "Weight in the distance"}),
    }
    if settings.widening is not None:
        variables["widening"] = ("lead", settings.widening, {"units": "1", "long_name": "Factor on the spread"})
    if settings.network is not None:
        variables["network_weight"] = (("network", "parameter"), settings.network, described("Weight of a network"))
    return variables
