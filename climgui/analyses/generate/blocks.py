"""The record cut into the blocks that are drawn, with the weather by which they are matched at a join."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from climgui.analyses.generate.record import GeneratorRecord
from climgui.stats.circular import as_vectors
from climgui.stats.decomposition import principal_axes
from climgui.stats.runs import follows_among, run_ages

CLASS_GAP = 1000.0  # added to the first feature for each class, so that no neighbour is of another class
_MOST_FEATURES = 6
_DRIVER_WEIGHT, _AGE_WEIGHT, _CLUSTER_AGE_WEIGHT = 1.5, 0.4, 1.6
_MOST_PARTS, _KEPT_SHARE = 8, 0.95
_UNUSUAL, _SELDOM = 0.1, 0.05  # a share of the blocks, and how readily a stretch ends with one of those


@dataclass(frozen=True, eq=False)
class RecordBlocks:
    """A block is a day, or an equal part of one where clusters change within days."""

    parts: int  # in a day
    length: int  # steps
    usable: np.ndarray
    follows: np.ndarray  # whether the block before is complete and leads straight into it
    wet: np.ndarray  # the Markov state of its day: wet or high, against dry or low
    exits: np.ndarray  # (feature, block) the weather as it ends
    entries: np.ndarray  # (feature, block) the weather just before it begins
    joinable: np.ndarray  # how readily a stretch ends with it, relative to the mean
    weekdays: np.ndarray | None = None  # where the series keeps them

    @classmethod
    def of(cls, record: GeneratorRecord, anomalies: np.ndarray, persistence: np.ndarray) -> RecordBlocks:
        """`anomalies` are (step, column), and `persistence` is each column's correlation after a day."""
        parts = day_parts(record)
        length = record.steps_per_day // parts
        complete = np.all(record.complete.reshape(-1, length), axis=1)
        follows = follows_among(record.follows[::length], complete)
        usable = np.all(record.usable.reshape(-1, length), axis=1)
        wet = np.repeat(record.daily_driver > record.state_threshold[record.day_month], parts)
        label = record.labels[length - 1 :: length] + 1 if record.labels is not None and record.switches else 0 * wet

        ends, starts = weather_features(record, anomalies, persistence, length, usable)
        # A spell's age keeps long spells as common as they are in the record.
        state, weight = (label, _CLUSTER_AGE_WEIGHT) if record.switches else (wet, _AGE_WEIGHT)
        age = np.log1p(run_ages(follows, state) / parts) * weight
        exits, unled = (np.vstack([weather, age]).astype(np.float32) for weather in (ends, starts))
        # What came before the cluster, or the clusters, cannot say what may lead here. Only between daily values,
        # which are not smoothed in a cluster, is it still the best guide.
        led = follows & np.roll(usable, 1) if record.switches or record.steps_per_day > 1 else follows
        for features in (exits, unled):
            features[0] += CLASS_GAP * (2 * label + wet)
        entries = np.where(led, np.roll(exits, 1, axis=1), unled)
        return cls(parts, length, usable, follows, wet, exits, entries, _joinable(record, ends, usable))

    def keeping_weekdays(self, weekdays: np.ndarray) -> RecordBlocks:
        """With the (day,) `weekdays` as the outermost class, so that every join leads to the right one."""
        weekdays = np.repeat(weekdays, self.parts)
        ends_day = np.arange(len(weekdays)) % self.parts == self.parts - 1
        gap = 2 * CLASS_GAP * (max(self.exits[0].max(), self.entries[0].max()) / CLASS_GAP // 2 + 2)
        exits, entries = self.exits.copy(), self.entries.copy()
        exits[0] += gap * ((weekdays + ends_day) % 7)
        entries[0] += gap * weekdays
        return replace(self, exits=exits, entries=entries, weekdays=weekdays)

    @property
    def wet_before(self) -> np.ndarray:
        return np.where(self.follows, np.roll(self.wet, 1), self.wet)


def ends_unusually(record: GeneratorRecord, ends: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """(block,) from the (feature, block) weather as each ends. Daily values have no storm to cut at midnight."""
    distance = np.linalg.norm(ends, axis=0)
    return (distance > np.quantile(distance[usable], 1 - _UNUSUAL)) & (record.steps_per_day > 1)


def _joinable(record: GeneratorRecord, ends: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """Unusual weather has no close match, so a storm is seldom cut."""
    joinable = np.where(ends_unusually(record, ends, usable), _SELDOM, 1.0)
    return joinable / joinable[usable].mean()


def day_parts(record: GeneratorRecord) -> int:
    """The fewest parts of a day whose blocks keep nearly all of the cluster."""
    if record.cluster is None or record.labels is None:
        return 1
    inside = record.labels == record.cluster
    for parts in (choices := [n for n in range(1, _MOST_PARTS + 1) if record.steps_per_day % n == 0]):
        if inside.reshape(-1, record.steps_per_day // parts).all(axis=1).mean() >= _KEPT_SHARE * inside.mean():
            return parts
    return choices[-1]


def weather_features(
    record: GeneratorRecord, anomalies: np.ndarray, persistence: np.ndarray, length: int, usable: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The leading principal components of each block's last step, and of its first.

    A series counts by how much it says about the next day.
    """
    weight, anomalies = (
        np.sqrt(np.clip(persistence[: len(record.columns)], 0.1, 1)),
        anomalies[:, : len(record.columns)],
    )
    weight[record.drivers] *= _DRIVER_WEIGHT
    circular = np.array([column.is_direction for column in record.columns])
    weight = np.concatenate([weight[~circular], *[weight[circular] / 2] * 2])

    def with_unit_vectors(steps: np.ndarray) -> np.ndarray:
        vectors = as_vectors(steps[:, circular])
        return np.nan_to_num(np.hstack([steps[:, ~circular], vectors.imag, vectors.real]))

    ends, starts = with_unit_vectors(anomalies[length - 1 :: length]), with_unit_vectors(anomalies[::length])
    sample = ends[usable][:: max(np.count_nonzero(usable) // 5000, 1)]
    centre, spread = sample.mean(axis=0), sample.std(axis=0)
    scale = np.divide(weight, spread, out=np.zeros_like(spread), where=spread > 1e-9 * np.abs(sample).max(axis=0))
    axes = principal_axes((sample - centre) * scale)[1][:, :_MOST_FEATURES]
    # Many sites must not outweigh the spell's age.
    axes = axes * scale[:, None] / np.sqrt(len(record.drivers))
    reach = CLASS_GAP / 10
    return np.clip((ends - centre) @ axes, -reach, reach).T, np.clip((starts - centre) @ axes, -reach, reach).T
