"""Running totals, such as rain since 00 UTC: recognising them, and turning them into amounts per step."""

import re
from typing import NamedTuple

import numpy as np

from climgui.cf import units
from climgui.cf.time_axis import follows_on, step_of
from climgui.core.durations import DAY, HOUR
from climgui.core.progress import Progress
from climgui.data.blocks import read_whole
from climgui.io.layout.fields import Block, Field, sample_positions

ENDS_AT_STAMP = {"accumulation": "over the step that ends at its time"}

_STRETCHES, _STRETCH_STEPS, _PROBE_CELLS = 24, 50, 20_000
_LEAST_EVIDENCE, _AMPLE_EVIDENCE = 6, 100


class Restarts(NamedTuple):
    """The total starts anew at times that leave `phase` when divided by `period`; with no period, when it falls."""

    period: int = 0
    phase: int = 0


def is_amount(field: Field) -> bool:
    """Whether values add up over time, as millimetres of rain do and a rate does not."""
    if ends_at_stamp(field):
        return True
    rate = units.conversion(field.units, "mm")
    return field.quantity == "precipitation" and not (rate and rate.step_power)


def ends_at_stamp(field: Field) -> bool:
    return field.attrs.get("GRIB_stepType") == "accum" or "accumulation" in field.attrs


def is_thinned(field: Field, step: int) -> bool:
    """ERA5's amounts are for one hour each, however few hours were downloaded, so their sum would fall short."""
    from_era5 = field.attrs.get("GRIB_stepType") == "accum" and re.fullmatch(r"m( of water.*)?|.*\*\*.*", field.units)
    return bool(from_era5) and step not in (HOUR, DAY) and "accumulation" not in field.attrs and not field.members


def find_restarts(field: Field, level: int, sure: bool, progress: Progress) -> Restarts | None:
    """How a running total restarts, judged by stretches of its values; `None` if it is no running total.

    Unless the user is `sure`, only the patterns of weather models count, and only on enough evidence.
    """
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
        said = ends_at_stamp(field) or "accum" in f"{field.name} {field.attrs.get('long_name', '')}".lower()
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
    packing = abs(field.segments[0].fragment.stored.number("scale_factor", 0))
    return 1.5 * packing + 1e-3 * float(np.nan_to_num(totals).max())


def _clockwork(falls: np.ndarray, step: int) -> Restarts | None:
    for period in (DAY, 12 * HOUR, 6 * HOUR):
        if period >= 2 * step and len(phases := np.unique(falls % period)) == 1:
            return Restarts(period, int(phases[0]))
    return None


def deaccumulated(field: Field, restarts: Restarts) -> Field:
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

    return field.derive(formula, attrs=field.attrs | ENDS_AT_STAMP)
