"""What a value covers in time, and running totals such as rain since 00 UTC.

`is_amount`, `ends_at_stamp` and `is_thinned` are all that de-accumulation, resampling and conversion know of the
interval of a variable's values.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from climgui.cf import units
from climgui.cf.quantities import is_called_accumulated
from climgui.cf.time_axis import Frequency, follows_on, step_of
from climgui.core.durations import DAY, HOUR
from climgui.core.errors import ClimguiError
from climgui.core.options import option
from climgui.core.progress import Progress
from climgui.data.blocks import read_whole
from climgui.data.lazy import LazyDataset, LazyVariable
from climgui.data.transforms.base import Transform, selection_option
from climgui.io.layout.fields import Block, Field, sample_positions

_ENDS_AT_STAMP = {"accumulation": "over the step that ends at its time"}
_STRETCHES, _STRETCH_STEPS, _PROBE_CELLS = 24, 50, 20_000
_LEAST_EVIDENCE, _AMPLE_EVIDENCE = 6, 100


class Restarts(NamedTuple):
    """The total starts anew at times that leave `phase` when divided by `period`; with no period, when it falls."""

    period: int = 0
    phase: int = 0


_FOUND: WeakKeyDictionary[Field, dict[tuple[int, bool], Restarts | None]] = WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True)
class Deaccumulate(Transform):
    """Turn running totals into amounts per step: each total less the one before, or itself where it restarts.

    It works on the values as they are stored, so in a list it stands before the transforms that change them.
    """

    asked: bool = option(
        True,
        "Refuse data without a running total. Otherwise only clear cases count, and only before a new step.",
    )
    new_step: str | None = selection_option("resample", help="The step to which the data will be resampled.")

    def plan(self, data: LazyDataset, progress: Progress) -> LazyDataset:
        needed = self.asked or bool(self.new_step and not data.axis.has_step(Frequency.parse(self.new_step)))
        is_singled_out = self.asked and len(data.variables) == 1

        def amounts(variable: LazyVariable) -> LazyVariable:
            field, level = variable.field, variable.level
            if not (is_amount(field) or is_singled_out):
                return variable
            if (restarts := find_restarts(field, level, self.asked, progress)) is None:
                return variable
            if not needed:
                progress.note(f"{field.name} holds running totals, as in the file. Deaccumulate for amounts per step.")
                return variable
            progress.note(f"{field.name} holds running totals, which are turned into amounts per step.")
            return LazyVariable.of(_deaccumulated(field, restarts), variable.members, level, variable.cells)

        changed = data.map(amounts)
        if self.asked and changed.variables == data.variables:
            names = ", ".join(variable.name for variable in data.variables)
            raise ClimguiError(
                f"--deaccumulate finds no running total in {names}. Leave it out, or select only the total.",
                "deaccumulate",
            )
        return changed


def is_amount(field: Field) -> bool:
    """Whether values add up over time, as millimetres of rain do and a rate does not."""
    if ends_at_stamp(field):
        return True
    if field.quantity != "precipitation":
        return False
    rate = units.conversion(field.units, "mm")
    if rate and rate.month_power:  # mm/month, which is an amount in a monthly record
        return Frequency.of_step(step_of(field.times[field.steps])).months == 1
    return not (rate and rate.step_power)


def ends_at_stamp(field: Field) -> bool:
    """Whether each value is the amount over the step before its time."""
    return field.attrs.get("GRIB_stepType") == "accum" or "accumulation" in field.attrs


def is_thinned(field: Field, step: int) -> bool:
    """ERA5's amounts are for one hour each, however few hours were downloaded, so their sum would fall short."""
    from_era5 = field.attrs.get("GRIB_stepType") == "accum" and re.fullmatch(r"m( of water.*)?|.*\*\*.*", field.units)
    return bool(from_era5) and step not in (HOUR, DAY) and "accumulation" not in field.attrs and not field.members


def find_restarts(field: Field, level: int, sure: bool, progress: Progress) -> Restarts | None:
    """How a running total restarts, judged by stretches of its values; `None` if it is no running total.

    Unless the user is `sure`, only the patterns of weather models count, and only on enough evidence.
    """
    found = _FOUND.setdefault(field, {})
    if (level, sure) not in found:
        found[level, sure] = _judge(field, level, sure, progress)
    return found[level, sure]


def _judge(field: Field, level: int, sure: bool, progress: Progress) -> Restarts | None:
    times = field.times[field.steps]
    step = step_of(times)
    if not step or (step >= DAY and not sure) or "accumulation" in field.attrs:
        return None
    falls, rises, held = _evidence(field, level, step, sure, progress)
    restarts: Restarts | None
    if len(falls):
        restarts = _clockwork(falls, step)
    elif times[-1] - times[0] < DAY and times[0] % DAY == step:
        restarts = Restarts(DAY, step)  # one day, from its first step
    else:
        said = ends_at_stamp(field) or is_called_accumulated(field.name, field.attrs)
        restarts = Restarts() if said or sure else None
    if sure:
        return restarts or (Restarts() if 4 * len(falls) <= held else None)
    modelled = restarts is not None and (not restarts.period or restarts.phase == step)
    return restarts if modelled and rises and held >= _LEAST_EVIDENCE else None


def _evidence(field: Field, level: int, step: int, sure: bool, progress: Progress) -> tuple[np.ndarray, int, int]:
    """The times at which some value falls, the count of those at which one rises, and of those where one is kept up."""
    falls, rises, held = np.empty(0, np.int64), 0, 0
    for stretch in sample_positions(-(-len(field.steps) // _STRETCH_STEPS), _STRETCHES):
        steps = field.steps[stretch * _STRETCH_STEPS : (stretch + 1) * _STRETCH_STEPS + 1]
        times, totals = field.times[steps], np.abs(_probe(field, level, steps, progress))
        changes = np.where(follows_on(times, step)[1:, None], np.diff(totals, axis=0), np.nan)
        noise = _noise(field, totals)
        falls = np.append(falls, times[1:][(changes < -noise).any(axis=1)])
        rises += int((changes > noise).any(axis=1).sum())
        held += int(((changes >= -noise) & (totals[:-1] > noise)).any(axis=1).sum())
        ruled_out = len(falls) and not sure and not _clockwork(falls, step)
        if ruled_out or (held > _AMPLE_EVIDENCE and len(falls) > 3):
            break
    return falls, rises, held


def _probe(field: Field, level: int, steps: np.ndarray, progress: Progress) -> np.ndarray:
    """Steps by cells: of a large grid, a band of rows across its middle."""
    whole = field.whole(level)
    count = min(max(_PROBE_CELLS // len(whole.columns), 1), len(whole.rows))
    rows = whole.rows[(len(whole.rows) - count) // 2 :][:count]
    block = Block(whole.members[:1], steps, level, rows, whole.columns[:_PROBE_CELLS])
    return read_whole(field, block, progress).reshape(len(steps), -1)


def _noise(field: Field, totals: np.ndarray) -> float:
    """Packing lets a total that stands still wobble. GRIB packs each field to its own range."""
    packing = abs(field.segments[0].fragment.stored.number("scale_factor", 0)) if field.segments else 0
    return 1.5 * packing + 1e-3 * float(np.nan_to_num(totals).max())


def _clockwork(falls: np.ndarray, step: int) -> Restarts | None:
    for period in (DAY, 12 * HOUR, 6 * HOUR):
        if period >= 2 * step and len(phases := np.unique(falls % period)) == 1:
            return Restarts(period, int(phases[0]))
    return None


def _deaccumulated(field: Field, restarts: Restarts) -> Field:
    """A step whose predecessor is missing has no known amount, unless the total restarts there."""
    own, step = field.steps, step_of(field.times[field.steps])
    previous = np.full(len(field.times), -1)
    previous[own[1:]] = np.where(follows_on(field.times[own], step)[1:], own[:-1], -1)

    def formula(block: Block, totals: Field) -> np.ndarray:
        before = previous[block.steps]
        needed = np.union1d(block.steps, before[before >= 0])
        values = totals.read(block._replace(steps=needed))
        now, earlier = values[:, np.searchsorted(needed, block.steps)], values[:, np.searchsorted(needed, before)]
        earlier[:, before < 0] = np.nan
        if restarts.period:
            earlier[:, totals.times[block.steps] % restarts.period == restarts.phase] = 0
        else:
            earlier[np.abs(now) < 0.9 * np.abs(earlier)] = 0
        return np.maximum(now - earlier, 0) if totals.quantity == "precipitation" else now - earlier

    return field.derive(formula, attrs=field.attrs | _ENDS_AT_STAMP)
