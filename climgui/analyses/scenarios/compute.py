"""The analysis's entry points."""

from importlib import import_module

import xarray as xr

from climgui.analyses.scenarios.params import DURATION_CURVE, ScenarioParams
from climgui.analyses.scenarios.places import count_cells
from climgui.analyses.scenarios.planning import require_room
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.data.source import Source


def select(source: Source, selection: Selection, params: ScenarioParams) -> Selection:
    many_places = count_cells(source, selection) > 1
    has_grid = many_places and not source.sites
    if params.scheduler and params.mode != "cells":
        raise ClimguiError("A scheduler is given, but only the mode cells uses one. Choose that mode, or give none.")
    if params.mode != "typical" and not many_places:
        raise ClimguiError(f"The mode {params.mode} compares places, but the data hold only one. Use the mode typical.")
    if params.mode != "typical" and params.scenarios_from in ("columns", "sites"):
        raise ClimguiError(
            f"scenarios_from is {params.scenarios_from}, but the mode {params.mode} needs years or members at each "
            "place. Leave it at auto."
        )
    if params.mode == "regions" and params.choose_by == DURATION_CURVE:
        raise ClimguiError(f"{DURATION_CURVE} chooses scenarios, not regions. Choose by index or by a pipeline.")
    if params.mode in ("regions", "cells"):
        return selection.replace(point=None, box_mean=False, site=selection.site if len(selection.site) > 1 else ())
    if params.mode == "space":
        if not selection.point and len(selection.site) != 1:
            raise ClimguiError("The mode space measures from one place. Choose a point or a single site.")
        return selection.replace(box_mean=False)
    columns = len(source.variables_of(selection)) if params.scenarios_from in ("auto", "columns") else 0
    require_room(max(source.size_of(selection).get("member", 1), columns), 1, "scenarios")
    if params.scenarios_from != "sites" and (selection.box or (has_grid and not selection.point)):
        return selection.replace(box_mean=True)
    return selection


def compute(inputs: Inputs, params: ScenarioParams, progress: Progress) -> xr.Dataset:
    """Each mode is the module of its name."""
    data = import_module(f"{__package__}.{params.mode}").compute(inputs, params, progress)
    return data.assign_attrs(mode=params.mode)
