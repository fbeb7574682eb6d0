"""Variables of other sources, brought to the times and places of the data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from climgui.cf.calendars import NO_TIME
from climgui.cf.grids import space_dims
from climgui.cf.intervals import Interval, interval_attrs
from climgui.cf.time_axis import Frequency, TimeAxis, align, times_in
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.data.availability import Deadlines, known_times, latest_known
from climgui.data.formulas.terms import Operand
from climgui.data.formulas.windows import taken
from climgui.data.inputs import Forecasting, OpenInput
from climgui.data.lazy import held_fields
from climgui.data.placing import at_step_of, near_the_data
from climgui.data.regridding import on_grid
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.data.timeline import SelectedTimes
from climgui.data.transforms.interpolation import covering, finer_attrs, is_held
from climgui.io.layout.fields import Block, ComputedField, Field

if TYPE_CHECKING:
    import xarray as xr

WITH = "with_"  # the option


def merged(
    source: Source,
    selection: Selection,
    others: Sequence[OpenInput],
    progress: Progress,
    forecasting: Forecasting | None = None,
) -> Source:
    """The source with the variables of `others` beside its own. Those are read now, as far as `selection` needs.

    The data's times decide. A finer source is resampled to their step, but for instants, which are taken at the same
    time. A coarser source gives each time the value whose interval holds it, with amounts shared evenly. A single
    series holds at every place, sites go by name or position, and a field is regridded.

    For `forecasting`, each time gets the latest value that is known by then, as a day's mean is once the day ends.
    Variables whose future is known are joined as usual, and their rows after the data's end are kept.
    """
    if not others:
        return source
    names, joining = _free_names(source, others, progress), _Joining.of(source, selection, forecasting)
    for other, free in zip(others, names, strict=True):
        if joining.foreseen & set(free.values()):
            source = _reaching(source, other.source.axis, joining.step)
    added: dict[str, Field] = {}
    for other, free in zip(others, names, strict=True):
        with progress.for_input(WITH, other.source.name) as reading:
            fields = list(_fields_of(other, free, source, selection, joining, reading))
        added |= {free[field.name]: replace(field, name=free[field.name]) for field in fields}
    return source.extended(added) if added else source


class _Joining(NamedTuple):
    """The data's step, and for a forecast what its target covers and which stored variables it asks for."""

    step: Frequency
    target: Interval | None = None
    foreseen: frozenset[str] = frozenset()
    used: frozenset[str] = frozenset()

    @classmethod
    def of(cls, source: Source, selection: Selection, forecasting: Forecasting | None) -> _Joining:
        main = source.default_variables[0]
        if forecasting is None:
            return cls(Frequency.of(source.times_of(main), source.calendar))

        def behind(*names: str) -> frozenset[str]:
            return frozenset(name for each in names for name in selection.stored_behind(each))

        target = forecasting.target or main
        main = min(behind(target) & set(source.variables), default=main)
        step, used = Frequency.of(source.times_of(main), source.calendar), (*forecasting.known, *forecasting.predictors)
        return cls(step, source.variables[main].interval, behind(*forecasting.known), behind(target, *used))


def _free_names(source: Source, others: Sequence[OpenInput], progress: Progress) -> list[dict[str, str]]:
    """For each of the others, what its variables are called beside the data's."""
    taken, found = set(source.all_variables), []
    for other in others:
        try:
            own = {name: name for name in other.source.variables_of(other.selection)}
        except ClimguiError as error:
            raise error.of_input(WITH, other.source.name) from None
        for name in own:
            own[name] = next(each for n in count(1) if (each := name if n == 1 else f"{name}_{n}") not in taken)
            taken.add(own[name])
            if own[name] != name:
                progress.note(f"{name} of {other.source.name} is called {own[name]}, as the name is taken.")
        found.append(own)
    return found


def _reaching(source: Source, other: TimeAxis, step: Frequency) -> Source:
    """The source with further steps as far as the `other` axis reaches, and at most as many as it has."""
    steps = min(int((other.times[-1] + other.step - source.times[-1]) // max(step.seconds, 1)) + 1, len(source.times))
    if steps < 1 or not step.seconds:
        return source
    return source.lengthened(replace(source.axis, frequency=step).later(source.times[-1], np.arange(1, steps + 1)))


def _fields_of(
    other: OpenInput, free: dict[str, str], source: Source, selection: Selection, joining: _Joining, progress: Progress
) -> Iterator[Field]:
    placed, step = near_the_data(other, source, selection), joining.step
    ours = _beside(other.source, source, selection, step)
    deadlines = joining.target and Deadlines.of(joining.target, ours, selection.resample)
    foreseen = {name for name in free if free[name] in joining.foreseen}
    by_step: dict[Selection, list[str]] = {}
    for name in other.source.variables_of(placed):
        one = placed.replace(var=(name,))
        if deadlines:
            one = one.from_the_past() if name in foreseen else one.from_the_past().replace(interpolate=None)
        by_step.setdefault(at_step_of(other.source, one, step).replace(var=()), []).append(name)
    for stepped, names in by_step.items():
        data = other.source.read(stepped.replace(var=names), progress)
        if "member" in data.dims and source.members not in ((), tuple(data["member"].to_numpy())):
            raise ClimguiError(f"Its members are not the data's {listed(source.members, 8)}. Choose one.")
        for field in held_fields(data, whole=True)[0].values():
            grid = source.grid if source.grid.kind == "point" and not space_dims(data) else None
            field = on_grid(field, source.grid, WITH) if space_dims(data) else replace(field, grid=grid or field.grid)
            noting = progress.without_notes() if deadlines and free[field.name] not in joining.used else progress
            yield _on_times(field, data, source, ours, None if field.name in foreseen else deadlines or None, noting)


def _beside(other: Source, source: Source, selection: Selection, step: Frequency) -> TimeAxis:
    """The data's times as the `other` counts them. A table's dates are local, so hours in UTC go back to their clocks.

    Not so where the hours become days again, which then take the table's values unmixed.
    """
    ours, zone = replace(source.axis, frequency=step), source.read_options.time_zone
    has_dates = other.axis.step >= DAY > step.seconds and set(other.formats) <= {"table", "pandas"}
    if not (zone and has_dates) or (selection.resample and Frequency.parse(selection.resample).seconds >= DAY):
        return ours
    from climgui.io.tables.zones import on_clocks

    return replace(ours, times=on_clocks(ours.times, zone))


def _on_times(
    field: Field, data: xr.Dataset, source: Source, ours: TimeAxis, deadlines: Deadlines | None, progress: Progress
) -> Field:
    theirs, step = SelectedTimes.of(data), ours.frequency
    shares, attrs = np.ones(len(ours)), field.attrs
    if theirs.step > 1.1 * ours.step > 0 and is_held(attrs):
        times = times_in(ours, theirs.calendar, None)
        exists = times != NO_TIME
        found, attrs = np.full(len(ours), -1), finer_attrs(attrs, step)
        if exists.any():
            fine = TimeAxis(times[exists], theirs.calendar, step)
            found[exists], shares[exists] = covering(field.interval, theirs, fine)
        found[np.isnan(shares)] = -1
    else:
        found, attrs = align(ours, theirs), attrs | interval_attrs(replace(field.interval, varying=False), step)
    if deadlines:
        usual, found = found, latest_known(found, theirs, known_times(field.interval, theirs, step), deadlines)
        if (found < usual).any():
            # They now stand at the times from which they are known, and cover no interval there.
            attrs = attrs | interval_attrs(Interval(assumed=True), step)
            progress.note("A value whose future is not known is used only once its interval has ended.")
        shares[np.isnan(shares)] = min(ours.step / max(theirs.step, 1), 1) if field.interval.is_amount else 1
    steps = np.flatnonzero(found >= 0)
    if not len(steps):
        raise ClimguiError(f"It runs from {theirs.span()} and the data from {ours.span()}, so they share no time.")
    if len(steps) < len(ours):
        progress.note(f"It has values for {len(steps):,} of the data's {len(ours):,} times, {ours.take(steps).span()}.")
    operand = Operand.of_field(field)

    def formula(block: Block) -> np.ndarray:
        values, own = taken(operand, block, found[block.steps]), shares[block.steps, None, None]
        return np.broadcast_to(values if (own == 1).all() else values * own, block.shape).astype(field.dtype, "C")

    assert isinstance(field, ComputedField)
    return replace(field, attrs=attrs, times=source.times, held_steps=steps, formula=formula, inputs=(), bounds=None)
