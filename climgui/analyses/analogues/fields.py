"""The analogues of one day's map: their dates and maps, what followed, and how close they are."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.analogues.field_periods import Maps, WeatherMaps, compare_periods, read_weather
from climgui.analyses.analogues.field_search import MapDistance, MapSearch
from climgui.analyses.analogues.params import AnalogueParams
from climgui.cf.calendars import format_time, parse_time
from climgui.cf.quantities import quantity_of, units_of
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import DAY, HOUR, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.core.result import described
from climgui.core.timestamps import time_attrs
from climgui.data.field_components import leading_components
from climgui.data.field_matrix import FEWEST_CELLS, FieldMatrix, GridCells, mask_and_fill, relative_areas
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.data.source import Source

SCORE_NAMES = {"rmse": "RMSE", "correlation": "Pattern correlation", "gradient": "Teweles-Wobus score"}
_MOST_PRODUCTS = 1e11  # of cells, in giving every day its analogues
_SAMPLE = 250  # days of the season that the day is compared with, where not all are searched
_MOST_LEADS = 40
_USUAL_LEADS = 5


def select_field(source: Source, selection: Selection, name: str, params: AnalogueParams) -> Selection:
    """One member of the field. Another selected variable stands for the composite variable."""
    others = [each for each in selection.var if each != name]
    if len(others) > (0 if params.composite_file else 1) or (others and params.composite_var not in (None, *others)):
        raise ClimguiError(
            f"Maps are compared in one variable, but {listed([name, *others])} are selected. Choose one, and give the "
            "weather to show as --composite-var.",
            "var",
            "composite_var",
        )
    sizes = source.size_of(selection.replace(var=(name,)))
    if sizes.get("member", 1) > 1:
        raise ClimguiError(f"{name} has {sizes['member']} members. Choose one with --member.", "member")
    space = [size for dim, size in sizes.items() if dim != "time"]
    if np.prod(space) < FEWEST_CELLS:
        raise ClimguiError(
            f"--like compares maps, which need {FEWEST_CELLS} cells, but {name} has {np.prod(space, dtype=int)} here. "
            "Choose a box of a field, or forecast the series from a day with --at.",
            "like",
            "at",
        )
    if params.similarity == "gradient" and len(space) < 2:
        raise ClimguiError(f"Gradients need a grid, but {name} is at sites. Choose another similarity.", "similarity")
    if quantity_of(source.all_variables[name].attrs, name).is_direction:
        raise ClimguiError(f"{name} is a direction, whose maps cannot be subtracted. Use the wind's components.", "var")
    subject = f"{name} in the season {selection.season}" if selection.season else name
    _step_of(params.like or "", source.axis_of(selection.replace(var=(name,))), subject, "like")
    return selection.replace(var=(name, *others))


def _step_of(date: str, axis: TimeAxis, name: str, option: str) -> int:
    """The first step within a date, or else the one whose interval holds it."""
    try:
        first, last = (parse_time(date, axis.calendar, end=end) for end in (False, True))
    except ClimguiError as error:
        raise ClimguiError(f"{option}: {error}", option) from None
    starts, ends = axis.intervals()
    within = np.flatnonzero((first <= axis.times) & (axis.times <= last))
    holding = within if len(within) else np.flatnonzero((starts <= first) & (first < ends))
    if not len(holding):
        nearest = format_time(axis.times[np.abs(axis.times - first).argmin()], axis.calendar)
        raise ClimguiError(
            f"{name} has no map on {date}. Its maps run from {axis.span()}, and the nearest is on {nearest}.", option
        )
    return int(holding[0])


def compute_like(inputs: Inputs, params: AnalogueParams, progress: Progress) -> xr.Dataset:
    name = inputs.selection.var[0]
    variable = inputs.source.read(inputs.selection.replace(var=(name,)), inputs.reading_progress)[name]
    filled = mask_and_fill(variable, progress.part(0, 0.1))
    axis, cells = TimeAxis.of(variable).take(filled.days), GridCells.of(variable, filled.cells)
    day = _step_of(params.like or "", axis, name, "like")
    area, weather = relative_areas(variable, filled.cells), read_weather(inputs, params, axis)
    if params.similarity == "correlation":
        field = FieldMatrix.standardised(filled.matrix, area, progress.part(0.1, 0.15))
    else:
        field = FieldMatrix.centred(filled.matrix, area)
    search = _search(field, cells, axis, params)
    if day not in search.whole:
        raise ClimguiError(
            f"{name} has no {search.length} maps in a row up to {params.like}. They run from {axis.span()}. "
            "Choose a later day or a shorter --history.",
            "like",
            "history",
        )
    found, scores = (each[0] for each in search.find(np.array([day]), search.whole, progress.part(0.15, 0.2)))
    found, scores = found[found >= 0], scores[found >= 0]
    if len(found) < 2:
        raise ClimguiError(
            f"The maps from {axis.span()} hold {len(found)} analogues within {params.season_window} of that time of "
            f"year and {params.apart} apart. Widen --season-window, or choose a longer period.",
            "season_window",
            "period",
        )
    if len(found) < params.count:
        progress.note(f"The season holds only {len(found)} separate analogues, of the {params.count} asked for.")

    def maps(steps: np.ndarray) -> np.ndarray:
        part = field.take(steps)
        return part.z * part.spread[:, None] / part.root_area + part.mean[:, None] + part.origin

    units, times = units_of(variable), time_attrs(axis.calendar)
    score_attrs = described(
        SCORE_NAMES[params.similarity], {"rmse": units, "gradient": "%"}.get(params.similarity, "1")
    )
    season = search.in_season(day)
    usual = field.weighted_means(
        np.isin(np.arange(len(axis)), season)[:, None] / len(season), progress.part(0.2, 0.25)
    )[0]
    components = leading_components(field, 2, progress.part(0.25, 0.35))
    variables = {
        "like_time": ((), axis.times[day], times | {"long_name": "The day"}),
        "analogue_time": ("member", axis.times[found], times | {"long_name": "Time of the analogue"}),
        "analogue_score": ("member", scores, score_attrs),
        "analogue_map": cells.on_grid(("member",), maps(found).astype(np.float32), described("Analogue", units)),
        "like_map": cells.on_grid((), maps(np.array([day]))[0].astype(np.float32), described("The day's map", units)),
        "season_map": cells.on_grid((), usual.astype(np.float32), described("Mean of the season window", units)),
        "in_season": (
            "time",
            np.isin(np.arange(len(axis)), season).astype(np.int8),
            described("1 in the season window"),
        ),
        "loading": (("time", "component"), components.loadings[:, :2], described("Loading on a leading component")),
        "component_variance": ("component", 100 * components.variance[:2], described("Variance held", "%")),
        **_what_followed(maps, day, found, search, params, cells, area, usual, units),
        **_every_day(search, day, score_attrs, progress.part(0.35, 0.8)),
        **compare_periods(
            weather or WeatherMaps(variable, cells, maps), search, day, params, score_attrs, progress.part(0.8, 1)
        ),
    }
    coords = {**cells.coords, "time": ("time", axis.times, times), "member": np.arange(1, len(found) + 1)}
    attrs = {"field": name, "history_steps": search.length, "cursor_time": int(axis.times[day])}
    return xr.Dataset(variables, coords, attrs)


def _search(field: FieldMatrix, cells: GridCells, axis: TimeAxis, params: AnalogueParams) -> MapSearch:
    columns = np.full(cells.shape, -1)
    columns.flat[cells.index] = np.arange(field.cells)
    distance, length = MapDistance.of(params.similarity, field, columns), params.history or 1
    if not distance.rows.shape[1]:
        raise ClimguiError("No two cells with data are neighbours, so there are no gradients.", "similarity")
    apart = max(parse_duration(params.apart), (length - 1) * axis.step + 1)  # sequences must not overlap
    return MapSearch(distance, axis, length, parse_duration(params.season_window), apart, params.count)


def _what_followed(
    maps: Maps,
    day: int,
    found: np.ndarray,
    search: MapSearch,
    params: AnalogueParams,
    cells: GridCells,
    area: np.ndarray,
    usual: np.ndarray,
    units: str,
) -> dict[str, Any]:
    """The analogues' mean map at each lead, and how far it and two plain forecasts were from what came."""
    axis = search.axis
    horizon = (
        axis.frequency.steps_in(params.horizon, "horizon")
        if params.horizon
        else max(_USUAL_LEADS, 2 * DAY // axis.step)
    )
    leads = np.unique(np.linspace(0, horizon, _MOST_LEADS + 1).round()).astype(int)
    means, came = np.full((2, len(leads), len(area)), np.nan)
    counts = np.zeros(len(leads), np.int32)
    for row, lead in enumerate(leads):
        own, later = (axis.at_positions(axis.positions[each] + lead) for each in (np.array([day]), found))
        # An analogue from shortly before the day is followed by the day's own future, which it must not foretell.
        later = later[(later >= 0) & ((found > day) | (later <= day))]
        counts[row] = len(later)
        if len(later):
            means[row] = maps(later).mean(axis=0)
        if own[0] >= 0:
            came[row] = maps(own)[0]
    differences = np.array([each - came for each in (means, came[0], usual)])
    if params.similarity != "rmse":  # they match no level, so none is asked of them
        differences -= (differences @ area / area.sum())[..., None]
    errors = np.sqrt(differences**2 @ area / area.sum())
    return {
        "lead": ("lead", leads, {"long_name": "time steps after the day"}),
        "lead_time": ("lead", leads * axis.step / HOUR, described("time after the day", "h")),
        "forecaster": ("forecaster", np.array(["analogues", "persistence", "climatology"])),
        "followed_map": cells.on_grid(("lead",), means.astype(np.float32), described("Mean of what followed", units)),
        "followed_count": ("lead", counts, described("Analogues with a map at this lead")),
        "observed_map": cells.on_grid(("lead",), came.astype(np.float32), described("What followed the day", units)),
        "rmse": (("forecaster", "lead"), errors, described("RMSE against what followed the day", units)),
    }


def _every_day(search: MapSearch, day: int, score_attrs: dict[str, str], progress: Progress) -> dict[str, Any]:
    """The analogues of all steps, or in a large field of some in the day's season. They tell how unusual the day is."""
    axis, queries, season = search.axis, search.whole, search.in_season(day)
    products = len(queries) * len(season) * search.distance.rows.shape[1] * search.length
    if products * (5 if search.distance.similarity == "gradient" else 1) > _MOST_PRODUCTS:
        queries = np.union1d(season[:: len(season) // _SAMPLE + 1], [day])
        progress.note(f"The field is large, so the catalogue has only {len(queries)} days of the season.")
    found, scores = search.find(queries, search.whole, progress)
    offsets = np.where(found < 0, np.nan, (axis.times[found] - axis.times[queries, None]) / DAY)
    return {
        "day": ("day", axis.times[queries], time_attrs(axis.calendar)),
        "rank": ("rank", np.arange(1, found.shape[1] + 1)),
        "catalogue_offset": (("day", "rank"), offsets, described("Time from the day to its analogue", "d")),
        "catalogue_score": (("day", "rank"), scores, score_attrs),
    }
