"""From the selected series to the backtest and the forecast."""

from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.analogues.backtest import Backtest
from climgui.analyses.analogues.forecasting import LEAST_WINDOWS, Forecaster, ForestSettings, Outlook, choose_settings
from climgui.analyses.analogues.library import AnalogueRecord, WindowShape, windows_before
from climgui.analyses.analogues.params import AnalogueParams
from climgui.analyses.analogues.scores import LEVELS
from climgui.cf.calendars import parse_time
from climgui.cf.quantities import quantity_of, units_of
from climgui.cf.time_axis import step_of
from climgui.core.durations import DAY, HOUR, steps_in
from climgui.core.errors import ClimguiError
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.core.timestamps import time_attrs
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.data.source import Source


def select(source: Source, selection: Selection, params: AnalogueParams) -> Selection:
    """One series of the target, which comes first, and of the forest's predictors."""
    names = selection.var or ((params.target,) if params.target else tuple(source.default_variables))
    if len(names) > 1 and not (selection.var or params.target):
        raise ClimguiError(
            f"There are several variables ({', '.join(names)}). Choose the one to forecast with --var.", "var"
        )
    target = params.target or names[0]
    weighted = [name for name in params.numbers_by_name("weight") if name in source.variables]
    predictors = [*names, *weighted] if params.method == "forest" else []
    chosen = tuple(dict.fromkeys([target, *predictors]))
    selection = selection.replace(var=chosen, box_mean=selection.box_mean or bool(selection.box))
    for dim, size in source.size_of(selection).items():
        if dim != "time" and size > 1:
            option = dim if dim in ("member", "site") else "point"
            remedy = "Choose a point, or a box to average" if option == "point" else f"Choose a {dim}"
            raise ClimguiError(
                f"Analogues need a single series, but {target} has {size} along {dim}. {remedy}.", option
            )
    return selection


def compute(inputs: Inputs, params: AnalogueParams, progress: Progress) -> xr.Dataset:
    record = _record(inputs, progress)
    windows = _windows(record, params)
    training_end = _training_end(record, params)
    issues = _test_issues(record, windows, training_end, params, progress)
    row_bytes = 4 * (3 * windows.horizon + 3 * windows.history + 2 * params.trees + 16 * len(record.predictors) + 60)
    size = len(record.times) * row_bytes + len(issues) * (windows.horizon * 100 + params.analogues * 4)
    require_memory(
        size,
        f"{len(issues):,} forecasts of {windows.horizon:,} steps",
        "Shorten the horizon or issue forecasts less often.",
    )

    settings = choose_settings(record, windows, training_end, params, progress.part(0, 0.4, "Choosing settings"))
    forecaster = Forecaster(record, windows, params, training_end, settings)
    outlook = forecaster.outlook(_issue_position(forecaster, progress), progress.part(0.4, 0.55, "Forecasting"))
    forecast = _forecast_variables(outlook, record)
    del outlook
    leads = np.arange(1, windows.horizon + 1)
    data = xr.Dataset(
        {
            **Backtest(forecaster, issues).run(progress.part(0.55, 1, "Backtest")),
            **forecast,
            **_record_variables(record, inputs.data),
            **_settings_variables(settings),
        },
        {
            "time": ("time", record.times, time_attrs(record.calendar)),
            "lead": ("lead", leads, {"long_name": "time steps after the issue time"}),
            "lead_time": ("lead", leads * record.step / HOUR, {"long_name": "time after the issue time", "units": "h"}),
            "quantile": LEVELS,
        },
    )
    return data.assign_attrs(
        history_steps=windows.history,
        training_steps=training_end,
        adjust=settings.adjust,
        cycles=int(settings.cycles),
        cursor_time=int(data["forecast_issue_time"]),
    )


def _record(inputs: Inputs, progress: Progress) -> AnalogueRecord:
    data, selection = inputs.data, inputs.selection
    data = data.squeeze([dim for dim in data.dims if dim != "time"], drop=True)
    target = selection.var[0] if selection.var[0] in data else str(next(iter(data)))  # u and v may have become speed
    if quantity_of(data[target]).is_direction:
        raise ClimguiError(
            f"{target} is a direction, which has no quantiles. Use it as a predictor of another variable.", "target"
        )
    times, present = data["time"].to_numpy(), data[target].notnull().to_numpy()
    if step_of(times[present]) > step_of(times):  # measured less often than the rest
        data = data.isel(time=present)
    if data.sizes["time"] < 2:
        raise ClimguiError(f"{target} has {data.sizes['time']} time step. Choose a longer record.")
    if selection.detrend or selection.fill_gaps or selection.anomaly:
        progress.note("Anomalies, detrending and gap filling look at later values too, which flatters the backtest.")
    return AnalogueRecord.from_selection(data, target)


def _windows(record: AnalogueRecord, params: AnalogueParams) -> WindowShape:
    per_day = DAY // record.step
    usual = per_day if per_day > 1 else 7
    horizon = steps_in(params.horizon, record.step, "horizon") if params.horizon else usual
    if not horizon:
        raise ClimguiError(f"horizon is {params.horizon}, but it must be at least one time step.", "horizon")
    published = params.method != "forest"
    return WindowShape(params.history or (10 if published else min(max(per_day + 1, 10), 49)), horizon, published)


def _training_end(record: AnalogueRecord, params: AnalogueParams) -> int:
    if params.test_from is None:
        return len(record.times) * 4 // 5
    return int(np.searchsorted(record.times, _time_of(params.test_from, record, "test_from")))


def _time_of(date: str, record: AnalogueRecord, option: str) -> int:
    try:
        return parse_time(date, record.calendar)
    except ClimguiError as error:
        raise ClimguiError(f"{option}: {error}", option) from None


def _test_issues(
    record: AnalogueRecord, windows: WindowShape, training_end: int, params: AnalogueParams, progress: Progress
) -> np.ndarray:
    """The positions of the backtest's forecasts."""
    steps, span = len(record.times), windows.history + windows.horizon
    whole = windows_before(record, windows, steps)
    training, issues = len(windows_before(record, windows, training_end)), whole[whole >= training_end]
    if params.every and len(issues):
        every = max(steps_in(params.every, record.step, "every"), 1)
        elapsed = record.axis.positions[issues] - record.axis.positions[issues[0]]
        issues = issues[elapsed % every == 0]
    if training < LEAST_WINDOWS or not len(issues):
        raise ClimguiError(
            f"{record.name} is too short: a window needs {span:,} unbroken steps ({windows.history} of history and "
            f"{windows.horizon:,} ahead). Its {steps:,} steps from {record.date(0)} to {record.date(-1)} give "
            f"{training:,} to train on ({LEAST_WINDOWS} are needed) and {len(issues):,} to test on. "
            "Shorten the horizon, move the start of the test, or resample or fill the gaps.",
            "horizon",
            "test_from",
        )
    if broken := steps - span + 1 - len(whole):
        progress.note(f"{broken:,} of {steps - span + 1:,} windows cross a gap and are left out.")
    return issues


def _issue_position(forecaster: Forecaster, progress: Progress) -> int:
    """The latest possible issue time at or before the one asked for."""
    record, at, possible = forecaster.record, forecaster.params.at, forecaster.possible_issues()
    wanted = _time_of(at, record, "at") if at else record.times[-1]
    if not record.times[possible[0]] <= wanted <= record.times[-1]:
        raise ClimguiError(
            f"No forecast can be issued at {at}. Choose a time from {record.date(possible[0])} to {record.date(-1)}.",
            "at",
        )
    position = int(possible[np.searchsorted(record.times[possible], wanted, side="right") - 1])
    if wanted - record.times[position] >= record.step:
        progress.note(f"The forecast is issued at {record.date(position)}, the last time before with a whole history.")
    return position


def _forecast_variables(outlook: Outlook, record: AnalogueRecord) -> dict[str, Any]:
    units, times = {"units": record.units}, time_attrs(record.calendar)
    members = outlook.members.astype(np.float32)
    return {
        "forecast_issue_time": ((), record.times[outlook.position], {**times, "long_name": "Issue time"}),
        "forecast": (("lead", "quantile"), outlook.quantiles, {**units, "long_name": "Forecast"}),
        "member": ("member", np.arange(1, len(members) + 1)),
        "member_forecast": (("member", "lead"), members, {**units, "long_name": "Member of the forecast"}),
        "analogue_time": ("member", record.times[outlook.analogues], {**times, "long_name": "Time of the analogue"}),
    }


def _record_variables(record: AnalogueRecord, data: xr.Dataset) -> dict[str, Any]:
    """What `AnalogueRecord.from_result` reads."""
    attrs = {"units": record.units, "long_name": record.name, "quantity": record.quantity.key}
    predictor_attrs = {"long_name": "Predictor", "units_in": "predictor_units"}
    return {
        "series": ("time", record.values, attrs),
        "predictor": ("predictor", np.array(record.predictor_names, str)),
        "predictor_series": (("predictor", "time"), record.predictors, predictor_attrs),
        "predictor_units": ("predictor", np.array([units_of(data[name]) for name in record.predictor_names], str)),
        "predictor_is_direction": ("predictor", record.circular.astype(np.int8), {"long_name": "1 for a direction"}),
    }


def _settings_variables(settings: ForestSettings) -> dict[str, Any]:
    weights = np.array(list(settings.weights.values()), float)
    variables: dict[str, Any] = {
        "feature": ("feature", np.array(list(settings.weights), str)),
        "feature_weight": ("feature", weights, {"units": "1", "long_name": "Weight in the distance"}),
    }
    if settings.widening is not None:
        variables["widening"] = ("lead", settings.widening, {"units": "1", "long_name": "Factor on the spread"})
    return variables
