"""One figure at every cell of a grid, or at many sites, on this computer or a dask cluster."""

from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from climgui.analyses.cell_work import latitude_bands, workers_at
from climgui.analyses.statistics import climate
from climgui.analyses.statistics.events import events
from climgui.analyses.statistics.extremes import FEWEST_YEARS, TailAnalysis
from climgui.analyses.statistics.layout import Figures, stacked
from climgui.analyses.statistics.operability import weather_windows
from climgui.analyses.statistics.origins import independence
from climgui.analyses.statistics.params import StatisticsParams
from climgui.analyses.statistics.plan import StatisticsPlan, plan_for
from climgui.analyses.statistics.records import SiteRecord
from climgui.analyses.statistics.variables import TAILS, DescribedVariable
from climgui.cf.grids import space_dims
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.selection import Selection
from climgui.data.source import Source

_BLOCK_CELLS, _BLOCK_VALUES = 24, 1_000_000
_NOT_MAPPED = ("annual", "refusal", "has_trend")


def figure_maps(
    source: Source, selection: Selection, record: SiteRecord, params: StatisticsParams, progress: Progress
) -> tuple[Figures, StatisticsPlan, str, xr.Dataset]:
    """The figures with the places' dimensions first, their plan, what was mapped, and the places' coordinates."""
    bands, found, places = latitude_bands(source, selection.replace(var=tuple(record.variables))), [], []
    plan, figure = None, params.map
    with workers_at(params.scheduler, progress) as (executor, spread):
        for done, band in enumerate(bands):
            part = spread.part(done / len(bands), (done + 1) / len(bands))
            data = source.read(band, part.part(0, 0.1, "Reading"))
            if plan is None:
                record = replace(record, read=partial(_some, data))
                if record.kind == "record" and "member" in data.dims:
                    record = replace(record, evidence=independence(data, record.label, progress))
                plan = plan_for([record], selection.var, params, progress)
                figure = _chosen_figure(plan, record, data)
            work = partial(cell_figures, plan, figure, replace(record, read=partial(_some, xr.Dataset()), behind=None))
            blocks = part.part(0.1, 1, "Working at each cell").stream(work, _blocks(data), executor)
            found += [cell for block in blocks for cell in block]
            places.append(data.drop_dims(["time", "member"], errors="ignore"))
    assert plan is not None
    space = xr.concat(places, "lat") if len(places) > 1 else places[0]
    refusals = [str(cell["refusal"].flat[0]) for cell in found if "refusal" in cell]
    figures = stacked([{name: each for name, each in cell.items() if name not in _NOT_MAPPED} for cell in found])
    if figure.replace("-", "_") not in figures:
        reason = next(filter(None, refusals), "the cells have too few years of data")
        raise ClimguiError(f"No cell has a {figure.replace('-', ' ')}: {reason}. Map another figure.", "map")
    if refused := list(filter(None, refusals)):
        progress.note(f"{len(refused):,} of {len(refusals):,} cells have no return levels. In the first: {refused[0]}.")
    shape = [data.sizes[dim] if dim not in space.sizes else space.sizes[dim] for dim in space_dims(data)]
    return {name: each.reshape(*shape, *each.shape[1:]) for name, each in figures.items()}, plan, figure, space


def _some(data: xr.Dataset, names: list[str]) -> xr.Dataset:
    return data[list(names)]


def _chosen_figure(plan: StatisticsPlan, record: SiteRecord, data: xr.Dataset) -> str:
    params, figure = plan.params, plan.params.map
    if figure == "event-frequency" and not plan.event:
        raise ClimguiError("A map of events needs their formula. Give an event.", "event", "map")
    if figure in ("window-share", "waiting-time") and not plan.limits:
        raise ClimguiError("A map of weather windows needs their limits. Give a limit.", "window_limit", "map")
    if figure != "auto":
        return figure
    if params.event or params.window_limit:
        return "event-frequency" if params.event else "window-share"
    steps = record.steps_of(data)
    has_years = steps.years_covered[-1] >= (10 if steps.clock.frequency.months else FEWEST_YEARS)
    return "return-level" if has_years and plan.variables[0].tails and record.kind != "scenarios" else "mean"


def _blocks(data: xr.Dataset) -> list[xr.Dataset]:
    """The cells in storage order, a few along `cell` in each block. They are views."""
    space = space_dims(data)
    cells = xr.Dataset(coords={name: data[name].variable for name in ("time", "member") if name in data.dims})
    for name, variable in data.variables.items():
        if name in ("lat", "lon") or name in data.data_vars:
            others = {dim: size for dim, size in variable.sizes.items() if dim not in space}
            values = variable.set_dims(others | {dim: data.sizes[dim] for dim in space}).to_numpy()
            cells[name] = (*others, "cell"), values.reshape(*others.values(), -1), variable.attrs
    cells = cells.set_coords({"lat", "lon"} & set(cells))
    size = int(np.clip(_BLOCK_VALUES // (data.sizes["time"] * data.sizes.get("member", 1)), 1, _BLOCK_CELLS))
    return [cells.isel(cell=slice(first, first + size)) for first in range(0, cells.sizes["cell"], size)]


def cell_figures(plan: StatisticsPlan, figure: str, record: SiteRecord, cells: xr.Dataset) -> list[Figures]:
    """This is what a cluster's workers run. A cell without data has no figures."""
    found: list[Figures] = []
    progress = Progress(workers=1)
    record = replace(record, steps_cache={})
    empty = np.all(
        [np.isnan(each.to_numpy()).reshape(-1, cells.sizes["cell"]).all(axis=0) for each in cells.values()], 0
    )
    for position, is_empty in enumerate(empty):
        if is_empty:
            found.append({})
            continue
        cell = replace(record, read=partial(_some, cells.isel(cell=position)))
        if figure == "event-frequency":
            found.append(events(plan, cell, progress, catalogue=False))
        elif figure in ("window-share", "waiting-time"):
            found.append(weather_windows(plan, cell, progress, waits=figure == "waiting-time"))
        else:
            found.append(stacked([_of_variable(plan, figure, cell, variable) for variable in plan.variables]))
    return found


def _of_variable(plan: StatisticsPlan, figure: str, cell: SiteRecord, variable: DescribedVariable) -> Figures:
    steps, values = climate.values_of(cell, variable)
    if not len(steps):
        return {}
    if figure == "mean":
        return climate.monthly_means(steps, values, variable)
    if figure == "percentile":
        return climate.percentiles(steps, values, variable)
    if figure == "trend":
        return climate.annual_figures(steps, values, variable, plan.years, trends=True)
    tails = {tail: TailAnalysis.of(tail, plan, variable, cell.kind, steps, values) for tail in plan.tails_of(variable)}
    return stacked([tails[tail].return_levels() if tail in tails else {} for tail in TAILS])
