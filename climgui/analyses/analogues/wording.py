"""An analogue result in words: the answer, how far to trust it, and the method."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.analogues.backtest import naive_name
from climgui.analyses.analogues.field_views import (
    date_of,
    field_values,
    later_name,
    mean_scores,
    period_names,
    readable_scores,
    weather_values,
)
from climgui.analyses.analogues.record import AnalogueRecord
from climgui.analyses.analogues.scores import MEDIAN
from climgui.analyses.analogues.views import error_columns, headline_leads, lead_name
from climgui.core.formatting import listed, rounded, with_units
from climgui.core.summaries import table_lines

_ADJUSTMENTS = {
    "none": "Members were used as observed.",
    "shift": "Members were shifted to the present situation by a linear regression{}, and their spread calibrated.",
    "scale": "Members were scaled to the present situation by a log-linear regression{}, and their spread calibrated.",
}
_NETWORK = (
    " and a network with two hidden layers, trained by the CRPS to give the centre and scale of the regression's "
    "residual"
)
_SIMILARITIES = {
    "rmse": "the area-weighted root mean square difference",
    "correlation": "the area-weighted pattern correlation",
    "gradient": "the S1 score of Teweles and Wobus (1954) on the differences between neighbouring cells",
}
_COVERAGE = (85, 95)  # beyond these, the 90% interval is called too narrow or too wide
_FEW_TESTS = 30  # separate episodes
_UNUSUAL = 90  # per cent of the season's days have closer analogues


def valid_times(data: xr.Dataset) -> np.ndarray:
    """(lead,) the stamps of the forecast's steps."""
    record = AnalogueRecord.from_result(data)
    last = np.searchsorted(record.issue_times, int(data["forecast_issue_time"]), side="right") - 1
    return record.axis.later(record.times[last], data["lead"].to_numpy())


def forecast_summary(data: xr.Dataset) -> str:
    record = AnalogueRecord.from_result(data)
    return "\n\n".join([_answer(data, record), "\n".join(_trust(data, record)), *_tables(data)])


def _answer(data: xr.Dataset, record: AnalogueRecord) -> str:
    quantiles, valid = data["forecast"].to_numpy().astype(float), valid_times(data)

    def at(lead: int) -> str:
        low, median, high = quantiles[lead, [0, MEDIAN, -1]]
        interval = f"90%: {rounded(low)} to {rounded(high)}"
        return f"{with_units(median, record.units)} at {date_of(data, valid[lead])} ({interval})"

    issued = date_of(data, data["forecast_issue_time"])
    answer = f"{record.name} is forecast to be {at(-1)}, from what was known at {issued}."
    peak = int(quantiles[:, MEDIAN].argmax())
    stands_out = np.ptp(quantiles[:, MEDIAN]) > quantiles[peak, MEDIAN + 5] - quantiles[peak, MEDIAN - 5]
    return f"{answer} Its peak before that is {at(peak)}." if stands_out and 0 < peak < len(valid) - 1 else answer


def _trust(data: xr.Dataset, record: AnalogueRecord) -> list[str]:
    lead, (ours, persistence, climatology) = lead_name(data, -1), data["crps"].to_numpy()[:, -1]
    backtest = f"{data.sizes['issue_time']:,} held-out forecasts from {date_of(data, data['issue_time'][0])}"
    lines = []
    if "mae" in data:
        mape = f" ({float(data['mape'][0, -1]):.2g}%)" if "mape" in data else ""
        error = with_units(float(data["mae"][0, -1]), record.units)
        lines.append(f"In {backtest}, the median was off by {error}{mape} at {lead}.")
        if np.isfinite(skill := float(data["skill"][0, -1])):
            lines.append(f"That error is {_change(skill)} than that of {naive_name(record)}.")
    else:
        lines.append(f"The backtest has {backtest}.")
    name, rival = min(("persistence", persistence), ("climatology", climatology), key=lambda pair: pair[1])
    if ours < 0.98 * rival:
        lines.append(
            f"Its CRPS at {lead} is {_change(100 * (1 - ours / rival))} than that of {name}, the better plain forecast."
        )
    else:
        lines.append(f"At {lead} it is no better than {name}: its CRPS is {rounded(ours)} against {rounded(rival)}.")
    held = float(data["coverage"][-1, -1])
    verdict = ", so it is too narrow" if held < _COVERAGE[0] else ", so it is too wide" if held > _COVERAGE[1] else ""
    lines.append(f"The 90% interval held {held:.0f}% of what happened{verdict}.")
    episodes = min(
        np.ptp(data["issue_time"].to_numpy()) // (record.step * data.sizes["lead"]) + 1, data.sizes["issue_time"]
    )
    if episodes < _FEW_TESTS:
        lines.append(f"The backtest spans only {episodes} separate forecasts, so these scores are rough.")
    if record.known.any():
        lines.append(
            f"The backtest had a perfect forecast of {listed(np.array(record.predictor_names)[record.known])}, if the "
            "record holds what was observed. With a real one the errors are larger."
        )
    return lines + _beyond_experience(data, record)


def _beyond_experience(data: xr.Dataset, record: AnalogueRecord) -> list[str]:
    """A known value that the record never had is extrapolated to."""
    end = int(np.searchsorted(record.issue_times, int(data["forecast_issue_time"]), side="right"))
    lines = []
    for row in np.flatnonzero(record.known & ~record.circular):
        before, ahead = record.predictors[row, :end], record.predictors[row, end : end + data.sizes["lead"]]
        low, high = np.nanmin(before), np.nanmax(before)
        if ahead.min() < low or ahead.max() > high:
            value = with_units(ahead.min() if ahead.min() < low else ahead.max(), record.predictor_units[row])
            lines.append(
                f"{record.predictor_names[row]} reaches {value}, outside the {rounded(low)} to {rounded(high)} seen "
                "before, so this forecast is an extrapolation."
            )
    return lines


def _change(skill: float) -> str:
    return f"{abs(skill):.0f}% {'smaller' if skill >= 0 else 'larger'}"


def _tables(data: xr.Dataset) -> list[str]:
    leads, scores = headline_leads(data), data["crps"].to_numpy()
    columns = {
        "CRPS": scores[0],
        "persistence": scores[1],
        "climatology": scores[2],
        "in 90%": data["coverage"].to_numpy()[-1],
    }
    by_lead = {title: values[leads] for title, values in columns.items()}
    tables = [_table("Backtest by lead:", "lead", [lead_name(data, lead) for lead in leads], by_lead)]
    if "mae" in data:
        title = f"By season and kind of day, at {lead_name(data, -1)}:"
        tables.append(_table(title, "valid in", list(map(str, data["subset"].to_numpy())), error_columns(data, -1)))
    return tables


def _table(title: str, heading: str, names: list[str], columns: Mapping[str, np.ndarray]) -> str:
    numbers = {head: [rounded(float(value), 3) for value in values] for head, values in columns.items()}
    return "\n".join([title, *table_lines({heading: names} | numbers, right=numbers)])


def forecast_methods(data: xr.Dataset, params: Mapping[str, Any]) -> str:
    record, count = AnalogueRecord.from_result(data), params["analogues"] or 100
    last_values = f"the last {data.attrs['history_steps']} values"
    weights = zip(data["feature"].to_numpy(), data["feature_weight"].to_numpy(), strict=True)
    weighted = ", ".join(f"{name} ({weight:g})" for name, weight in weights)
    search = {
        "tree": f"the members of the query's node in a tree grown by recursive 2-means on {last_values}, "
        f"to depth {params['depth']}",
        "nearest": f"the {count} distinct episodes nearest in Euclidean distance over {last_values}",
        "forest": f"the {count} closest distinct episodes among the pooled leaves of "
        f"{params['trees']} randomised 2-means trees, ranked by the analogue metric of Delle Monache et al. "
        f"(2013) on the shape of {last_values} (weight 1), {weighted}",
    }[params["method"]]
    known = [f"the future values of {name}" for name in np.array(record.predictor_names)[record.known]]
    if params.get("holidays") and params["method"] == "forest":
        known.append(f"the public holidays of {params['holidays']}")
    given = f"Each forecast was given {' and '.join(known)}, as they stand in the record. " if known else ""
    adjustment = _ADJUSTMENTS[data.attrs["adjust"]].format(_NETWORK if "network_weight" in data else "")
    return (
        f"Analogue ensemble forecasts of {record.name} were made up to {lead_name(data, -1)} "
        f"ahead. Each ensemble consisted of {search}. {adjustment} {given}"
        f"Analogues came only from before each issue time, and all settings from before "
        f"{date_of(data, data['issue_time'][0])}. "
        f"The {data.sizes['issue_time']:,} forecasts from then on were scored by the continuous ranked probability "
        "score of 19 quantiles, beside persistence and a climatology by month and hour."
    )


def field_summary(data: xr.Dataset) -> str:
    (scores, axis), dates = (
        readable_scores(data, "analogue_score"),
        [date_of(data, time) for time in data["analogue_time"].to_numpy()],
    )
    answer = (
        f"The map of {data.attrs['field']} on {date_of(data, data['like_time'])} is most like that of {dates[0]} "
        f"({axis.label} {with_units(scores[0], axis.units)}), and then {' and '.join(dates[1:3])}."
    )
    trust = [_how_unusual(data), *_foretelling(data)]
    if "composite" in data:
        values, units = weather_values(data, "period_value")
        name, periods = data["composite"].attrs["long_name"], period_names(data)
        means = " and ".join(
            f"{with_units(mean, units)} in {period}" for mean, period in zip(values.mean(axis=1), periods, strict=True)
        )
        change = f"With such maps, {name} averaged {means}."
        if name == data.attrs["field"]:
            trust.append(change)
        else:
            answer += f" {change}"
        trust += _about_the_change(data)
    table = _table("Analogues:", "date", dates, {axis.title: scores})
    return "\n\n".join([answer, "\n".join(trust), table])


def _how_unusual(data: xr.Dataset) -> str:
    scores, axis = mean_scores(data)
    scores, days = -scores if axis.label == "Pattern correlation" else scores, data["day"].to_numpy()
    is_day = days == int(data["like_time"])
    others = scores[np.isin(days, data["time"][data["in_season"] > 0]) & ~is_day & np.isfinite(scores)]
    if not len(others):
        return "No other day of the season has as many analogues, so it is not known how close these are."
    closer = 100 * np.mean(others < scores[is_day])
    verdict = "The day is unusual, and its analogues are poor" if closer >= _UNUSUAL else "The day is not unusual"
    return f"{verdict}: {closer:.0f}% of the season's days have closer analogues."


def _foretelling(data: xr.Dataset) -> list[str]:
    (ours, _, usual), units = field_values(data, "rmse", is_difference=True)
    errors = [with_units(each[0], units) for each in (ours, usual)]
    lines = [
        f"The analogues' mean map differs from the day's by {errors[0]}, and the season's mean map by {errors[1]}."
    ]
    if not len(known := np.flatnonzero(np.isfinite(ours))[1:]):
        return lines
    if len(failed := known[ours[known] >= usual[known]]):
        return [*lines, f"After {later_name(data, failed[0])}, they foretold the map no better than the season's mean."]
    return [*lines, f"Up to {later_name(data, known[-1])} later, they foretold the map better than the season's mean."]


def _about_the_change(data: xr.Dataset) -> list[str]:
    p_value, (scores, axis) = float(data["period_p_value"]), readable_scores(data, "period_score")
    verdict = "more than chance explains" if p_value < 0.05 else "within what chance explains"
    if np.isnan(p_value):
        verdict = "from too few years to be tested"
    counts = f"p = {rounded(p_value, 2)}, {data.sizes['analogue']} analogues in each"
    lines = [f"The change between the periods is {verdict} ({counts})."]
    early, late = (with_units(each, axis.units) for each in scores.mean(axis=1))
    return [*lines, f"The analogues' mean {axis.label} is {early} in the early period and {late} in the late one."]


def field_methods(data: xr.Dataset, params: Mapping[str, Any]) -> str:
    length, times = data.attrs["history_steps"], data["time"].to_numpy()
    compared = "map" if length == 1 else f"sequence of {length} maps"
    text = (
        f"The {compared} of {data.attrs['field']} up to {date_of(data, data['like_time'])} was compared with all from "
        f"{date_of(data, times[0])} to {date_of(data, times[-1])} within {params['season_window']} of that time of "
        f"year, by {_SIMILARITIES[params['similarity']]}. The {data.sizes['member']} closest were kept, each at least "
        f"{params['apart']} from the day and from every closer one."
    )
    if "composite" not in data:
        return text
    name = data["composite"].attrs["long_name"]
    return (
        f"{text} The search was repeated in {' and in '.join(period_names(data))}, and {name} "
        f"was averaged over the {data.sizes['analogue']} closest of each. The periods were compared by Welch's t-test "
        "with errors clustered by year, "
        "cell by cell with the false discovery rate held to 0.1 (Benjamini and Hochberg 1995)."
    )
