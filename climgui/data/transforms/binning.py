"""The new steps of resampling, the share that each value has in them, and combining a stream of blocks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from climgui.cf.intervals import Bounds, Interval
from climgui.cf.reports import extra_reports, is_even, local_steps, routine_step
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import DAY, HOUR
from climgui.core.progress import Progress
from climgui.data.lazy import ValueBlock, in_blocks
from climgui.stats.circular import as_degrees, as_vectors

_COMBINE: dict[str, Any] = {"mean": np.add, "sum": np.add, "direction": np.add, "min": np.fmin, "max": np.fmax}


@dataclass(frozen=True)
class Bins:
    """The new steps, each as (bin,)."""

    starts: np.ndarray
    ends: np.ndarray
    seconds: np.ndarray  # that each holds when it is full: a skipped 29 February does not count
    months: np.ndarray

    def take(self, which: np.ndarray) -> Bins:
        return Bins(self.starts[which], self.ends[which], self.seconds[which], self.months[which])

    def locate(self, times: np.ndarray) -> np.ndarray:
        """Each time's bin; -1 for none."""
        index = np.searchsorted(self.starts, times, side="right") - 1
        return np.where(times < self.ends[index], index, -1)


@dataclass(frozen=True)
class Shares:
    """What each value gives to a bin, each as (share,) in order of time. Time is counted in routine steps."""

    steps: np.ndarray  # the value's position on the axis; one that is split between bins has several shares
    bins: np.ndarray
    weights: np.ndarray  # the time that it stands for
    amounts: np.ndarray  # the part of its amount that counts: under 1 if it is split, over 1 if the record is thinned
    sizes: np.ndarray  # (bin,) the time in a full bin
    unit: int  # the seconds in a routine step
    extras: int = 0  # the reports that are left out, as their amounts would count twice

    def coverage(self) -> np.ndarray:
        """(bin,) the share of time covered, if no value is missing."""
        return np.bincount(self.bins, self.weights, len(self.sizes)) / self.sizes


def places_in_time(axis: TimeAxis, interval: Interval, stated: Bounds | None) -> np.ndarray:
    """(time,) the second by which each value goes to a bin: the middle of a known interval, and else its stamp."""
    if interval.stamp == "start" and not (interval.seconds or interval.varying):
        return axis.times
    starts, ends = interval.bounds(axis, stated)
    return (starts + ends - 1) // 2


def shares_of(axis: TimeAxis, interval: Interval, stated: Bounds | None, bins: Bins) -> Shares:
    """The shares of values at the times of `axis` that cover `interval`, or the `stated` bounds."""
    starts, ends = interval.bounds(axis, stated)
    places = places_in_time(axis, interval, stated)
    lengths, index = ends - starts, bins.locate(places)
    if axis.frequency.months:
        return _shares_of_months(axis, index, lengths, bins, interval.is_amount)
    unit, is_exact = routine_step(axis), interval.varying or axis.has_own_lengths
    covers = lengths if is_exact or not interval.seconds else local_steps(axis, before=interval.stamp == "end")
    used, extras = lengths > 0, 0
    if interval.is_amount:
        covers = np.maximum(covers, lengths)
        if (starts[1:] < ends[:-1]).any():
            extra = extra_reports(axis.times, np.maximum(lengths, 1))
            used, extras = used & ~extra, int(extra.sum())
    if _is_split(interval, lengths, covers):
        return replace(_split(np.flatnonzero(used), starts, ends, bins, unit), extras=extras)
    if interval.is_amount:
        used &= lengths <= 1.1 * (bins.ends - bins.starts)[index]
    steps = np.flatnonzero(used & (index >= 0))
    amounts = covers[steps] / lengths[steps]
    if is_exact or not _has_odd_distances(axis):
        covers = covers[steps]
    elif interval.is_amount:
        covers = _since_last(axis.times[steps], covers[steps])
    else:
        covers = _until_next(places, index, covers, bins)[steps]
    sizes = bins.seconds / unit
    # Weeks do not divide a month, so a full bin may hold only the whole number of steps below its size.
    sizes = np.where(sizes > 1, np.floor(sizes + 1e-9), sizes)
    shares = Shares(steps, index[steps], covers / unit, amounts, sizes, unit, extras)
    return _filling_bins(shares, lengths[steps], bins) if interval.is_amount and (amounts > 1).any() else shares


def _filling_bins(shares: Shares, lengths: np.ndarray, bins: Bins) -> Shares:
    """A thinned record's estimate is its rate over the whole of a full bin, which its step need not divide."""
    spanned = np.bincount(shares.bins, shares.amounts * lengths, len(bins.seconds))
    factors = np.where(shares.coverage() > 1 - 1e-9, bins.seconds / np.maximum(spanned, 1), 1)
    return replace(shares, amounts=shares.amounts * factors[shares.bins])


def _shares_of_months(axis: TimeAxis, index: np.ndarray, lengths: np.ndarray, bins: Bins, alike: bool) -> Shares:
    """Months weigh by their length, except amounts, whose size holds it already."""
    steps, sizes = np.flatnonzero(index >= 0), np.maximum(bins.months / axis.frequency.months, 1)
    weights = np.ones(len(steps)) if alike else lengths[steps] * (sizes / (bins.ends - bins.starts))[index[steps]]
    unit = round(axis.frequency.months * 365.25 * DAY / 12)
    return Shares(steps, index[steps], weights, np.ones(len(steps)), sizes, unit)


def _is_split(interval: Interval, lengths: np.ndarray, covers: np.ndarray) -> bool:
    """Days and shorter steps stay whole, so that a rain day from 09:00 to 09:00 is not smeared over two."""
    if interval.kind == "instant" or interval.running or (interval.assumed and not interval.is_amount):
        return False
    return interval.varying or bool(len(lengths) and lengths[0] > DAY and (covers == lengths).all())


def _split(steps: np.ndarray, starts: np.ndarray, ends: np.ndarray, bins: Bins, unit: int) -> Shares:
    """Each value goes to every bin that it overlaps, in proportion."""
    firsts = np.searchsorted(bins.ends, starts[steps], side="right")
    counts = np.searchsorted(bins.starts, ends[steps]) - firsts
    steps = np.repeat(steps, counts)
    index = np.repeat(firsts - np.cumsum(counts) + counts, counts) + np.arange(len(steps))
    order = np.argsort(index, kind="stable")
    steps, index = steps[order], index[order]
    overlaps = np.minimum(ends[steps], bins.ends[index]) - np.maximum(starts[steps], bins.starts[index])
    return Shares(steps, index, overlaps / unit, overlaps / (ends - starts)[steps], bins.seconds / unit, unit)


def _has_odd_distances(axis: TimeAxis) -> bool:
    """Whether reports are uneven, or so few in a day that a missing one may be the station's night."""
    return not is_even(axis) or (3 * HOUR <= axis.step < DAY and not axis.follows[1:].all())


def _since_last(times: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The seconds that amounts cover. A report that comes a little late holds all that fell since the one before."""
    distances = np.diff(times, prepend=times[:1])
    return np.where(distances <= 1.5 * usual, np.maximum(usual, distances), usual)


def _until_next(times: np.ndarray, index: np.ndarray, usual: np.ndarray, bins: Bins) -> np.ndarray:
    """The seconds until the next report, or the `usual` step before a gap.

    An hour between uneven reports is no gap, and neither is the night of a station that reports at 06, 12 and 18.
    A bin's last report stands for the rest of the bin and for the time before its first, so that what is reported in
    the neighbouring bins takes nothing from it.
    """
    distances = np.diff(times, append=times[-1:])
    is_bridged = (distances <= np.maximum(1.5 * usual, HOUR)) & (distances > 0)
    for day in (-DAY, DAY):
        other = np.minimum(np.searchsorted(times, times + day), len(times) - 1)
        is_daily = (times[other] == times + day) & (distances[other] == distances)
        is_bridged |= is_daily & (distances <= np.minimum(2 * usual, DAY // 2))
    covers = np.where(is_bridged, distances, usual)
    firsts, lasts = np.flatnonzero(np.diff(index, prepend=-2)), np.flatnonzero(np.diff(index, append=-2))
    before = np.where(is_bridged[firsts - 1], times[firsts] - bins.starts[index[firsts]], 0)
    after = np.where(is_bridged[lasts], bins.ends[index[lasts]] - times[lasts], 0)
    rest = (bins.ends - bins.starts)[index[lasts]] - (times[lasts] - times[firsts])
    bridged = distances * is_bridged
    is_closed = rest <= np.maximum(bridged[firsts - 1], bridged[lasts])  # as at a record's first and last day
    covers[lasts] = np.where(is_closed, rest, np.minimum(np.maximum(usual[lasts], before + after), rest))
    return covers


@dataclass(frozen=True)
class Binning:
    """Combines values, one for each share, into bins. Its methods give the bins' values and coverage in percent."""

    method: str
    shares: Shares
    factors: np.ndarray  # (share,) by which the values are multiplied before they are combined
    shape: tuple[int, ...]  # of the outcome
    dtype: np.dtype

    def combine(self, blocks: Iterable[ValueBlock]) -> tuple[np.ndarray, np.ndarray]:
        """Beside the outcome, only the bin that is still open is held."""
        values, coverage = np.full(self.shape, np.nan, self.dtype), np.zeros(self.shape, np.uint8)
        for (members, rows), tile in groupby(blocks, lambda block: (block.members, block.rows)):
            for bins, totals, counts in self._closed_bins(tile):
                values[members, bins, rows] = self._finished(totals, counts)
                full = self.shares.sizes[bins, None, None]
                coverage[members, bins, rows] = np.clip(100 * counts / full + 1e-6, counts > 0, 100)
        return values, coverage

    def of_loaded(self, values: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """`values` are (member, time, row, column), at every time of the axis that the shares are of."""
        steps = self.shares.steps
        if len(steps) != values.shape[1] or (np.diff(steps) != 1).any():
            values = values[:, steps]
        return self._commonest(values, progress) if self.method == "mode" else self.combine(in_blocks(values, progress))

    def _commonest(self, codes: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        values, coverage = self.combine([])
        missing, most = np.isnan(codes), np.zeros_like(values)
        for code in np.unique(codes[~missing]):
            is_code = np.where(missing, codes, codes == code)
            share, coverage = replace(self, method="mean").combine(in_blocks(is_code, progress))
            values[share > most], most = code, np.fmax(share, most)
        return values, coverage

    def _closed_bins(self, tile: Iterable[ValueBlock]) -> Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Bins with their totals and counts, as soon as no later block of the tile can add to them."""
        last = None
        for block in tile:
            bins, totals, counts = self._totals(block)
            if last and last[0][0] == bins[0]:
                totals[:, :1] = _COMBINE[self.method](totals[:, :1], last[1])
                opening = counts[:, :1] + last[2]
            else:
                opening = counts[:, :1]
                if last:
                    yield last
            last = bins[:1], totals[:, :1], opening
            if len(bins) > 1:
                yield last
                yield bins[1:-1], totals[:, 1:-1], counts[:, 1:-1]
                last = bins[-1:], totals[:, -1:], counts[:, -1:]
        if last:
            yield last

    def _totals(self, block: ValueBlock) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The bins that a block reaches, with the total of its values in each and the time that they cover.

        Where no value is missing, that time is given once for all members and cells.
        """
        bins, weights = self.shares.bins[block.steps], self.shares.weights[block.steps, None, None]
        factors, combine, values = self.factors[block.steps, None, None], _COMBINE[self.method], block.values
        if self.method == "direction" and not np.iscomplexobj(values):
            values = as_vectors(values)
        if combine is np.add and block.missing is not None:
            values = np.where(block.missing, 0, values)
        if (factors != 1).any():
            values = values * factors
        if block.missing is None:
            covered = weights[None]
        else:
            covered = ~block.missing * weights if (weights != 1).any() else ~block.missing
        firsts = np.flatnonzero(np.diff(bins, prepend=-1))
        totals = _by_bin(combine, values, firsts)
        return bins[firsts], totals, _by_bin(np.add, covered, firsts)

    def _finished(self, totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
        if self.method in ("mean", "direction"):
            totals = totals / np.where(counts > 0, counts, 1)
        if self.method == "direction":
            totals = as_degrees(totals, self.dtype)
        return np.where(counts > 0, totals, np.nan)


def _by_bin(combine: np.ufunc, block: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    dtype = np.result_type(block, float)
    if block[:, 0].size < 64:
        return combine.reduceat(block, firsts, axis=1, dtype=dtype)
    # Across wide blocks `reduceat` is several times slower than taking each run of equally long bins at once.
    edges = np.append(firsts, block.shape[1])
    runs = [*np.flatnonzero(np.diff(np.diff(edges), prepend=0)), len(firsts)]
    parts = (
        block[:, edges[first] : edges[stop]].reshape(len(block), stop - first, -1, *block.shape[2:])
        for first, stop in pairwise(runs)
    )
    return np.concatenate([combine.reduce(part, axis=2, dtype=dtype) for part in parts], axis=1)
