"""A result in words: the answer, how far it can be trusted, and its chief tables."""

from collections.abc import Iterator, Sequence

import numpy as np
import xarray as xr

from climgui.analyses.statistics import extreme_views, map_views, window_views
from climgui.analyses.statistics.extremes import FAR_BEYOND, POOR_FIT, TO_COUNT, TO_SETTLE
from climgui.analyses.statistics.showing import (
    ShownSource,
    each_tail,
    in_hours_or_days,
    interval_text,
    shown_sources,
    window_text,
)
from climgui.analyses.statistics.views import at_site
from climgui.cf.calendars import format_time
from climgui.core.durations import MONTH_NAMES
from climgui.core.formatting import counted, listed, rounded, with_units
from climgui.core.summaries import table_lines
from climgui.core.views import Focus, Table

_LEAD = "90% interval "


def summary(data: xr.Dataset, topics: Sequence[str]) -> str:
    if "map" in data.attrs:
        return _of_map(data)
    sources = shown_sources(at_site(data, 0))
    said = (sentence for topic in topics if (sentence := _ANSWERS[topic](sources)))
    answer = " ".join(sentence for sentence, _ in zip(said, range(2), strict=False))
    if season := data.attrs.get("season_covered"):
        answer += f" This is for {season} alone."
    if "site" in data.dims:
        answer = f"At {data['site'][0].item()}, the first of {data.sizes['site']} sites: {answer}"
    tables = []
    if sources[0].has("fitted_level"):
        tables.append(extreme_views.return_level_table(sources))
    if sources[0].has("window_share") and topics.index("windows") < topics.index("climate"):
        tables.append(window_views.window_table(sources[:1]))
    trust = [*_about_length(sources[0]), *_about_extremes(sources), *_about_waits(sources[0])]
    return "\n\n".join([answer, "\n".join(dict.fromkeys(trust)), *map(_as_text, tables)])


def _extremes(sources: Sequence[ShownSource]) -> str:
    name, tail, first = next(each_tail(sources[:1]), (None, None, None))
    if first is None or not first.has("return_level"):
        return ""
    period = first["return_period"][np.isfinite(first["return_level"])][-1]
    own, units = (
        [each.narrowed(variable=name, tail=tail, return_period=period) for each in sources],
        str(first["variable_units"]),
    )
    text = (
        f"The {period:g}-year {tail} of {name} is {interval_text(own[0].interval('return_level'), None, units, _LEAD)}"
    )
    others = [
        f"{interval_text(each.interval('return_level'), None, units)} in {each.label}"
        for each in own[1:]
        if each.has("return_level")
    ]
    if others:
        text += f", against {listed(others, 3)}"
    if (waves := first.data.attrs["waves"]) not in ("", name):
        level = sources[0].narrowed(variable=waves, tail="high", return_period=period)
        if level.has("return_level"):
            units = str(level["variable_units"])
            text += f"; that of {waves} is {interval_text(level.interval('return_level'), None, units)}"
    return f"{text}."


def _climate(sources: Sequence[ShownSource]) -> str:
    first = next(
        (each for name in sources[0]["variable"] if (each := sources[0].narrowed(variable=name)).has("mean")), None
    )
    if first is None:
        return "There are no values."
    units = str(first["variable_units"])
    lowest, highest = (with_units(float(first[f"overall_{end}"]), units) for end in ("minimum", "maximum"))
    if first.has("overall_total"):
        total = interval_text(first.interval("overall_total"), None, str(first["total_units"]))
        return f"{first['variable']} adds up to {total} a {first.year}, with at most {highest} in one step."
    mean = interval_text(first.interval("overall_mean"), None, units)
    return f"The mean of {first['variable']} is {mean}, and it runs from {lowest} to {highest}."


def _windows(sources: Sequence[ShownSource]) -> str:
    if not (first := sources[0]).has("window_share"):
        return ""
    shares = first["window_share"]
    overall = interval_text(first.interval("overall_window_share"), 0, "%")
    text = f"A window of {window_text(first)} starts at {overall} of all times"
    best, worst = np.nanargmax(shares), np.nanargmin(shares)
    if best != worst:
        text += f", from {shares[worst]:.0f}% in {MONTH_NAMES[worst]} to {shares[best]:.0f}% in {MONTH_NAMES[best]}"
    if np.isfinite(waits := first.narrowed(quantile=0.9).interval("waiting_time"))[0].any() and np.nanmax(waits[0]) > 0:
        longest = np.nanargmax(waits[0])
        wait, units = in_hours_or_days(waits[:, longest])
        text += f"; the P90 wait reaches {interval_text(wait, 0, units)} in {MONTH_NAMES[longest]}"
        text += _allowing_for_gaps(first, "waiting_time", longest)
    return f"{text}.{_in_the_others(sources, 'window_share', 'The share is', 0, '%')}"


def _allowing_for_gaps(source: ShownSource, name: str, at: np.intp) -> str:
    """The end of a sentence that gives the P90 of `name` for the month or the start `at`, where that is too low."""
    if at not in window_views.shortened(source, name):
        return ""
    longer, units = in_hours_or_days(source.narrowed(quantile=0.9)[f"censored_{name}"][at])
    if np.isnan(longer):
        return ", but the true one is longer than the record's unbroken stretches can tell"
    return f", or {rounded(float(longer), 3)} {units} allowing for those that a gap or the record's end cuts short"


def _in_the_others(sources: Sequence[ShownSource], name: str, lead: str, decimals: int | None, units: str) -> str:
    """A sentence with the whole year's figure in the compared data or the clusters, if there are any."""
    others = [
        f"{interval_text(each.interval(f'overall_{name}'), decimals, units)} in {each.label}"
        for each in sources[1:]
        if each.has(name)
    ]
    return f" {lead} {listed(others, 3)}." if others else ""


def _campaign(sources: Sequence[ShownSource]) -> str:
    if not (first := sources[0]).has("campaigns_cut_short"):
        return ""
    if not first.narrowed(quantile=0.9).has("campaign_duration"):
        return "Too few campaigns are finished within the record's unbroken stretches to tell their P90 duration."
    longest = first.narrowed(quantile=0.9)  # a start just before a gap must not win by its few quick campaigns
    name = next(name for name in ("censored_campaign_duration", "campaign_duration") if longest.has(name))
    best = np.nanargmin(longest[name])
    times, units = in_hours_or_days(first.narrowed(quantile=[0.5, 0.9]).interval("campaign_duration")[:, best])
    middle, high = (interval_text(each, 1, units) for each in times.T)
    start = first["start_day"][best]
    text = f"The campaign is best started in the ten days from {start}: it takes {middle} at P50 and {high} at P90"
    return f"{text}{_allowing_for_gaps(first, 'campaign_duration', best)}."


def _events(sources: Sequence[ShownSource]) -> str:
    if not (first := sources[0]).has("event_count"):
        return ""
    attrs, count = first.data.attrs, int(first["event_count"])
    if attrs["ice_season"] and first.has("season_length") and count:
        lengths = first["season_length"][np.isfinite(first["season_length"])]
        span = f"from {lengths.min():.0f} to {lengths.max():.0f}"
        return f"The ice season ({attrs['event']}) lasts {lengths.mean():.0f} days on average, {span}."
    text = f"There {'is' if count == 1 else 'are'} {counted(count, 'event')} of {attrs['event']}"
    others = _in_the_others(sources, "event_frequency", f"Each {first.year} has", None, "")
    if not count:
        return f"{text}.{others}"
    if first.has("event_frequency"):
        text += f", or {interval_text(first.interval('overall_event_frequency'))} a {first.year}"
    length, units = in_hours_or_days(first["event_hours"][0])
    start = format_time(first["event_start"][0], attrs["calendar"])
    return f"{text}; the severest began on {start} and lasted {rounded(float(length), 3)} {units}.{others}"


_ANSWERS = {"extremes": _extremes, "climate": _climate, "windows": _windows, "campaign": _campaign, "events": _events}


def _about_length(source: ShownSource) -> Iterator[str]:
    attrs, years = source.data.attrs, float(np.fmax.reduce(source["overall_coverage"]))
    real = float(np.fmax.reduce(source["record_years"], axis=None))
    if attrs["kind"] == "synthetic":
        yield f"These {years:,.0f} synthetic years come from {real:.0f} real ones."
        if attrs["interval_from"] == "record":
            yield "Brackets hold the real record's 90% intervals, widened where a synthetic figure lies outside."
        else:
            yield f"That record is not at hand, or was changed, so the 90% intervals are those of any {real:.0f} years."
    elif attrs["kind"] == "scenarios":
        yield f"The {attrs['members']} scenarios count by their weights."
    elif source.has("mean_lower"):
        members = f" in {attrs['members']} members" if attrs["members"] > 1 else ""
        yield f"Brackets hold 90% intervals from the record's {years:,.0f} years{members}. Data errors come on top."
    else:
        yield f"The record ({attrs['period']}) is too short for intervals. Other years may differ widely."


def _about_extremes(sources: Sequence[ShownSource]) -> Iterator[str]:
    refused: dict[str, list[str]] = {}
    poor, first = [], ""
    for name, tail, source in each_tail([each for each in sources if each.cluster is None]):
        subject = " of ".join(filter(None, [f"{tail} {name}", source.label]))
        if source["refusal"]:
            refused.setdefault(str(source["refusal"]), []).append(subject)
        elif source.has("return_level"):
            if source.has("fit_p_value") and extreme_views.chosen_fit(source)["fit_p_value"] < POOR_FIT:
                poor.append(subject)
            if (first := first or name) == name:  # the others' are in the tables
                yield from _doubts(source, subject)
            yield from _already_passed(source, subject)
    if poor:
        yield f"The law fits {listed(poor, 4)} poorly. See the diagnostics."
    for refusal, subjects in refused.items():
        yield f"No return levels of {listed(subjects, 4)}: {refusal}."


def _doubts(source: ShownSource, subject: str) -> Iterator[str]:
    periods, fit = source["return_period"], extreme_views.chosen_fit(source)
    if source["beyond_record"].any():
        far = ", ".join(f"{period:g}" for period in periods[source["beyond_record"]])
        record = "the real record" if source.has("counted_up_to") else "the record"
        record += f" {'behind' if source.has('counted_up_to') else 'of'} {source.label}" if source.label else ""
        yield f"Levels for {far} years are far beyond {record}: over {FAR_BEYOND} times its length."
    if source.has("counted_up_to"):
        yield from _about_synthetic_levels(source, subject)
    if not fit.has("fit_shape"):
        return
    is_high = source["tail"] == "high"
    other = extreme_views.other_fit(source).narrowed(curve_period=periods[-1])
    if (
        other["fitted_level"] < source["return_level_lower"][-1]
        or other["fitted_level"] > source["return_level_upper"][-1]
    ):
        level = interval_text(other.interval("fitted_level"))
        yield f"From {other['fitted_to']} the {periods[-1]:g}-year level of {subject} is {level}, outside the interval."
    annual = source.narrowed(annual_statistic="maximum" if is_high else "minimum") if source.has("trend") else None
    if annual and annual["has_trend"]:
        trend = interval_text(annual.interval("trend"))
        yield f"The annual extremes of {subject} have a trend of {trend} a decade, which the levels leave out."


def _about_synthetic_levels(source: ShownSource, subject: str) -> Iterator[str]:
    periods, longest = source["return_period"], float(source["counted_up_to"])
    where, steady = f" in {source.label}" if source.label else "", f"{TO_SETTLE * periods[-1]:,g} synthetic years"
    if periods[-1] > longest:
        beyond = extreme_views.years_text(longest)
        yield f"Levels beyond {beyond} are fitted{where}: they would rest on one peak. A steady count takes {steady}."
    elif periods[-1] * TO_SETTLE > longest * TO_COUNT:
        storms = counted(round(longest * TO_COUNT / periods[-1]), "peak")
        yield f"The {periods[-1]:g}-year level{where} is counted from only {storms}. A steady count takes {steady}."
    if source.data.attrs["kind"] == "record":
        yield (
            "Part of a generated series' difference from the record is the generator's own. To measure a change alone, "
            "compare with a run that has none."
        )
    level, lower, upper = source.interval("return_level")
    if (outside := periods[((level == lower) | (level == upper)) & (lower < upper)]).size:
        years = ", ".join(f"{period:g}" for period in outside)
        yield f"For {years} years the synthetic level of {subject} is outside the record's interval. Use the record's."


def _already_passed(source: ShownSource, subject: str) -> Iterator[str]:
    period, fit = source["return_period"][-1], extreme_views.chosen_fit(source)
    if not (fit.has("fit_shape") and fit.has("extreme_value")) or period <= 2 * source["record_years"]:
        return
    sign, seen = 1 if source["tail"] == "high" else -1, float(fit["extreme_value"][0])
    if sign * (seen - source["return_level"][-1]) > 0:
        level, highest = (
            with_units(float(x), str(source["variable_units"])) for x in (source["return_level"][-1], seen)
        )
        yield f"The record already passes the {period:g}-year level of {subject}, {level}, with {highest}."


def _about_waits(source: ShownSource) -> Iterator[str]:
    if not source.has("waits_cut_short"):
        return
    wait, _, upper = source.narrowed(quantile=0.9).interval("waiting_time")
    if (unknown := _months_without_wait(source)).size:
        yield (
            f"There is no P90 wait for {listed(MONTH_NAMES[month] for month in unknown)}: all waits outlast the "
            "record's unbroken stretches. If its gaps are short, fill them."
        )
    if (short := window_views.shortened(source, "waiting_time")).size:
        yield (
            f"In {listed(MONTH_NAMES[month] for month in short)} the longest waits run into a gap or the end. Plan by "
            "the table's P90 that allows for them. Where it has none and the gaps are short, fill them."
        )
    if source.has("waiting_time_lower") and (months := np.flatnonzero(np.isfinite(wait) & np.isnan(upper))).size:
        yield f"The record is too short to bound the P90 wait from above in {listed(MONTH_NAMES[n] for n in months)}."


def _months_without_wait(source: ShownSource) -> np.ndarray:
    """From 0, those that have data but no P90."""
    return np.flatnonzero(np.isnan(source.narrowed(quantile=0.9)["waiting_time"]) & ~np.isnan(source["window_share"]))


def _of_map(data: xr.Dataset) -> str:
    values, words, units = map_views.mapped(data, Focus())
    lower, upper = (map_views.mapped(data, Focus(), end)[0] for end in ("_lower", "_upper"))
    lowest, highest = (with_units(float(each), units) for each in (values.min(), values.max()))
    answer = f"{words}: from {lowest} to {highest} over {counted(int(values.count()), 'place')}."
    if not (lower.notnull() | upper.notnull()).any():
        return f"{answer}\n\nThe record has under three years, so there are no intervals."
    width = float((upper - lower).fillna(np.inf).where(values.notnull()).median())
    extent = f"{with_units(width, units)} wide" if np.isfinite(width) else "open at one end"
    trust = f"The 90% interval from the record's length is {extent} at the median place."
    return f"{answer}\n\n{trust}\nEach place is worked out alone, with no smoothing."


def _as_text(table: Table) -> str:
    def text(cell: str | float) -> str:
        return cell if isinstance(cell, str) else "" if np.isnan(cell) else rounded(float(cell), 3)

    lines = table_lines({name: map(text, cells) for name, cells in table.columns.items()})
    return "\n".join([f"{table.title}:", *lines])
