"""Data to compare, brought to the variables, units, places and step of the data."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import xarray as xr

from climgui.analyses.statistics.origins import record_of
from climgui.analyses.statistics.reading import frequency_of
from climgui.analyses.statistics.records import SiteRecord, attrs_of
from climgui.cf.grids import space_dims
from climgui.cf.pairing import direction_for
from climgui.cf.quantities import quantity_of
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.data.cells import SelectedCells
from climgui.data.inputs import OpenInput
from climgui.data.matching import at_places, counterparts, in_units_of, offered_by
from climgui.data.placing import at_place_of, at_step_of
from climgui.data.selection import Selection
from climgui.data.source import Source

_ROLE = "compare"
_PREPARATION = ("season", "resample", "resample_by", "resample_coverage", "anomaly", "anomaly_smoothing", "detrend")


def compared_record(other: OpenInput, selection: Selection, main: SiteRecord, progress: Progress) -> SiteRecord:
    """The `counterparts` of the data's variables, under the data's names and in their units."""
    other, like = _prepared(other, selection, progress), main.outline()
    source, matched = other.source, _matched(main, other, progress)
    chosen = other.selection.replace(var=tuple(dict.fromkeys(matched.values())))
    with progress.for_input(_ROLE, source.name) as own:
        if _has_places(source, chosen):
            chosen = at_place_of(source, chosen, selection, SelectedCells.of(like))
        record = record_of(source, at_step_of(source, chosen, frequency_of(like)), chosen.var, own)
        theirs = record.outline()
        # One series stands beside every site, unless it is known to be at one of them.
        is_buoy = "lat" in theirs.coords and "lat" in like.coords and not (chosen.point or chosen.site or chosen.box)
        if space_dims(theirs) or (space_dims(like) and is_buoy):
            record = _moved(record, like, progress)
    return _restated(record, matched, main, progress)


def record_near(
    other: OpenInput, source: Source, selection: Selection, names: Sequence[str], most: int, progress: Progress
) -> SiteRecord:
    """A grid, or many sites, at the places of the data to compare. They may have `most` places."""
    first = other.selection.replace(var=tuple(offered_by(other))[:1])
    places = math.prod(size for dim, size in other.source.size_of(first).items() if dim not in ("time", "member"))
    like = other.source.read(first, progress.without_notes().part(0, 0)) if places <= most else xr.Dataset()
    if "lat" not in like.coords or len(space_dims(like)) == 2:
        raise ClimguiError(
            f"A comparison is for one place or a few sites. The data have many, and {other.source.name} has no few "
            "positions to take them at. Choose a point.",
            _ROLE,
            "point",
        )
    progress.note(f"The data are taken at the places nearest to those of {other.source.name}.")
    record = record_of(source, at_place_of(source, selection, Selection(), SelectedCells.of(like)), names, progress)
    return _moved(record, like, progress) if space_dims(record.outline()) else record


def _has_places(source: Source, selection: Selection) -> bool:
    return bool(source.size_of(selection).keys() - {"time", "member"})


def _prepared(other: OpenInput, selection: Selection, progress: Progress) -> OpenInput:
    """With the data's preparation and formulas, unless it has its own."""
    given = {name: value for name, value in selection.changed().items() if name in _PREPARATION}
    chosen = Selection(**given | other.selection.changed())
    if selection.derive and not chosen.derive:
        with suppress(ClimguiError):  # it lacks what the formulas need, which is noted for each variable
            other.source.defining(derived := chosen.replace(derive=selection.derive))
            chosen = derived
    return OpenInput(other.source.defining(chosen), chosen, progress)


def _matched(main: SiteRecord, other: OpenInput, progress: Progress) -> dict[str, str]:
    """Their variable for each of the data's. A direction goes by its name, or else with its variable."""
    name, offered, theirs = other.source.name, offered_by(other), attrs_of(other.source)
    if not (matched := counterparts(main.variables, offered, chosen=bool(other.selection.var))):
        raise ClimguiError(
            f"None of {listed(main.variables, 8)} has one counterpart among {listed(offered, 8)} of {name}. "
            "Choose one variable of each, or rename them alike.",
            _ROLE,
        )
    for ours, own in list(matched.items()):
        if (direction := direction_for(ours, main.variables)) and (found := direction_for(own, theirs)):
            matched[direction] = found
    matched |= {ours: ours for ours in main.variables if ours in offered}
    lacking = [ours for ours in main.variables if ours not in matched]
    if lacking := [ours for ours in lacking if not quantity_of(main.variables[ours], ours).is_direction]:
        progress.note(f"Figures of {listed(lacking)} are left out for {name}, which has no single counterpart.")
    if renamed := [f"{own} for {ours}" for ours, own in matched.items() if own != ours]:
        progress.note(f"From {name} were taken: {listed(renamed)}.")
    return matched


def _moved(record: SiteRecord, like: xr.Dataset, progress: Progress) -> SiteRecord:
    def read(names: Sequence[str]) -> xr.Dataset:
        return at_places(record.read(names), like, _ROLE, progress.part(0, 0))

    return replace(record, read=read, behind=record.behind and _moved(record.behind, like, progress))


def _restated(record: SiteRecord, names: Mapping[str, str], main: SiteRecord, progress: Progress) -> SiteRecord:
    def read(wanted: Sequence[str]) -> xr.Dataset:
        theirs, ours = record.read(list(dict.fromkeys(names[name] for name in wanted))), main.read(wanted)
        own = progress.part(0, 0)
        return xr.Dataset({name: in_units_of(theirs[names[name]], ours[name], own, (_ROLE, "")) for name in wanted})

    variables = {name: record.variables[own] for name, own in names.items() if record.has(own)}
    behind = record.behind and _restated(record.behind, names, main, progress)
    return replace(record, variables=variables, read=read, behind=behind)
