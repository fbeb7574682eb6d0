"""Running totals, such as rain since 00 UTC or since a forecast's start, to amounts per step."""

from dataclasses import dataclass, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from climgui.cf import units
from climgui.cf.intervals import Bounds, Interval
from climgui.cf.name_hints import is_called_accumulated, is_called_cumulative
from climgui.cf.time_axis import follows_on, step_of
from climgui.core.durations import DAY, HOUR
from climgui.core.errors import ClimguiError
from climgui.core.options import option
from climgui.core.progress import Progress
from climgui.data.blocks import read_whole
from climgui.data.lazy import LazyDataset, LazyVariable
from climgui.data.transforms.base import Transform, selection_option
from climgui.data.transforms.conversion import Convert
from climgui.io.layout.fields import Block, Field, sample_positions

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
        "Refuse data without a running total. Otherwise only clear cases count, and only before a new step or a rate.",
    )
    new_step: str | None = selection_option("resample", help="The step to which the data will be resampled.")
    new_units: tuple[str, ...] = selection_option("convert", help="The units to which the data will be converted.")

    def plan(self, data: LazyDataset, progress: Progress) -> LazyDataset:
        is_singled_out = self.asked and len(data.variables) == 1
        targets = Convert(units=self.new_units).targets([each.field for each in data.variables], data.known)

        def amounts(variable: LazyVariable) -> LazyVariable:
            field, level = variable.field, variable.level
            if "formula" in field.attrs or not (field.interval.is_amount or field.interval.running or is_singled_out):
                return variable
            if (increments := increments_of(field, level, self.asked, progress)) is None:
                return variable
            change = units.conversion(field.units, targets.get(field.name, field.units))
            totals, each = ("means", "means") if _is_running_mean(field) else ("totals", "amounts")
            holds = f"{field.name} holds running {totals}"
            if not (self.asked or self.new_step or (change and change.step_power)):
                progress.note(f"{holds}, as in the file. Deaccumulate for {each} per step.")
                return replace(variable, attrs=variable.attrs | {"interval": str(as_running(field.interval))})
            progress.note(f"{holds}, which are turned into {each} per step.")
            return LazyVariable.of(increments, variable.members, level, variable.cells)

        changed = data.map(amounts)
        is_derived = any("formula" in each.attrs for each in data.variables)  # which takes totals apart by itself
        if self.asked and changed.variables == data.variables and not is_derived:
            names = ", ".join(variable.name for variable in data.variables)
            raise ClimguiError(
                f"--deaccumulate finds no running total in {names}. Leave it out, or say which is one, as in "
                f"--interval '{data.variables[0].name}=running'.",
                "deaccumulate",
                "interval",
            )
        return changed


def increments_of(field: Field, level: int, sure: bool, progress: Progress) -> Field | None:
    """A running total as amounts per step; `None` for any other field. Values are asked if the file is silent."""
    interval = field.interval
    if interval.running and interval.varying and field.bounds:
        return _by_bounds(field, field.bounds)
    if interval.running:
        return _by_restarts(field, find_restarts(field, level, True, progress) or Restarts())
    if interval.assumed or (sure and not interval.is_amount):
        restarts = find_restarts(field, level, sure or is_called_cumulative(field.name, field.attrs), progress)
        return None if restarts is None else _by_restarts(field, restarts)
    return None


def as_running(interval: Interval) -> Interval:
    """The interval of a variable whose values show it to be a running total."""
    return interval if interval.running else Interval("amount", stamp="end", running=True)


def _is_running_mean(field: Field) -> bool:
    return field.interval.running and field.interval.kind == "mean"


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
    if not step or (step >= DAY and not sure):
        return None
    falls, rises, held = _evidence(field, level, step, sure, progress)
    restarts: Restarts | None
    if len(falls):
        restarts = _clockwork(falls, step)
    elif times[-1] - times[0] < DAY and times[0] % DAY == step:
        restarts = Restarts(DAY, step)  # one day, from its first step
    else:
        said = field.interval.stamp == "end" or is_called_accumulated(field.name, field.attrs)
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


def _by_bounds(field: Field, bounds: Bounds) -> Field:
    """Each total less the one before that has the same start. A running mean is a total over its length."""
    own, increments = field.steps, bounds.increments()
    at = np.searchsorted(field.times, bounds.times)
    previous, lengths, gained = np.full(len(field.times), -1), np.ones(len(field.times)), np.ones(len(field.times))
    previous[at[1:]] = np.where(bounds.starts[1:] == bounds.starts[:-1], at[:-1], -1)
    lengths[at], gained[at] = bounds.ends - bounds.starts, increments.ends - increments.starts
    is_mean = _is_running_mean(field)

    def formula(block: Block, totals: Field) -> np.ndarray:
        before = previous[block.steps]
        now, earlier = _now_and_before(totals, block, before)
        earlier[:, (before < 0) | (lengths[before] == 0)] = 0
        if is_mean:
            share = ((lengths - gained) / np.maximum(gained, 1))[block.steps, None, None]
            changes = (now + share * (now - earlier)).astype(now.dtype)
        else:
            changes = _gain(totals, now, earlier)
        changes[:, gained[block.steps] == 0] = np.nan
        return changes

    interval = Interval(field.interval.kind, stamp="end", varying=True)
    if len(distinct := np.unique(gained[own][gained[own] > 0])) == 1:
        interval = replace(interval, seconds=int(distinct[0]), varying=False)
    return field.derive(formula, attrs=field.attrs | {"interval": str(interval)}, bounds=increments)


def _by_restarts(field: Field, restarts: Restarts) -> Field:
    """A step whose predecessor is missing has no known amount, unless the total restarts there."""
    own, step = field.steps, step_of(field.times[field.steps])
    previous = np.full(len(field.times), -1)
    previous[own[1:]] = np.where(follows_on(field.times[own], step)[1:], own[:-1], -1)

    def formula(block: Block, totals: Field) -> np.ndarray:
        before = previous[block.steps]
        now, earlier = _now_and_before(totals, block, before)
        earlier[:, before < 0] = np.nan
        if restarts.period:
            earlier[:, totals.times[block.steps] % restarts.period == restarts.phase] = 0
        else:
            earlier[np.abs(now) < 0.9 * np.abs(earlier)] = 0
        return _gain(totals, now, earlier)

    return field.derive(formula, attrs=field.attrs | {"interval": str(Interval("amount", stamp="end"))}, bounds=None)


def _now_and_before(totals: Field, block: Block, before: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The totals at the block's steps, and at the steps `before`, where -1 stands for any."""
    needed = np.union1d(block.steps, before[before >= 0])
    values = totals.read(block._replace(steps=needed))
    return values[:, np.searchsorted(needed, block.steps)], values[:, np.searchsorted(needed, before)]


def _gain(totals: Field, now: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Packing can make a total of rain fall a little."""
    return np.maximum(now - earlier, 0) if totals.quantity == "precipitation" else now - earlier
