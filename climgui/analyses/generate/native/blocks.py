"""The record cut into blocks, the units that are drawn, with the state in which each begins and ends."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.generate.native.coupling import CLASS_GAP
from climgui.analyses.generate.record import GeneratorRecord
from climgui.stats.circular import as_vectors
from climgui.stats.decomposition import principal_axes
from climgui.stats.runs import follows_among, run_ages

_MOST_FEATURES = 6
_DRIVER_WEIGHT = 1.5
_AGE_WEIGHT = 0.4
_MOST_PARTS = 8
_KEPT_SHARE = 0.95


@dataclass(frozen=True, eq=False)
class Blocks:
    """A block is a day, or an equal part of one where clusters change within days."""

    parts: int  # in a day
    length: int  # steps
    usable: np.ndarray
    follows: np.ndarray  # whether the block before is complete and leads straight into it
    wet: np.ndarray  # the Markov state of its day: wet or high, against dry or low
    exits: np.ndarray  # (feature, block) the weather as it ends
    entries: np.ndarray  # (feature, block) the weather just before it begins

    @classmethod
    def of(cls, record: GeneratorRecord, anomalies: np.ndarray, persistence: np.ndarray) -> Blocks:
        parts = _parts(record)
        length = record.steps_per_day // parts
        complete = np.all(record.complete.reshape(-1, length), axis=1)
        follows = follows_among(record.follows[::length], complete)
        usable = np.all(record.usable.reshape(-1, length), axis=1)
        wet = np.repeat(record.daily_driver > record.state_threshold[record.day_month], parts)
        switching = record.labels is not None and record.cluster is None
        label = record.labels[length - 1 :: length] + 1 if record.labels is not None and switching else 0 * wet

        ends, starts = _weather(record, anomalies, persistence, length, usable)
        # A spell's age keeps long spells as common as they are in the record.
        age = np.log1p(run_ages(follows, label if switching else wet) / parts) * (_AGE_WEIGHT * (1 + 3 * switching))
        exits, unled = (np.vstack([weather, age]).astype(np.float32) for weather in (ends, starts))
        # The day before the clusters begin is in none of them, so it cannot say which may lead here.
        led = follows & np.roll(usable, 1) if switching else follows
        for features in (exits, unled):
            features[0] += CLASS_GAP * (2 * label + wet)
        return cls(parts, length, usable, follows, wet, exits, np.where(led, np.roll(exits, 1, axis=1), unled))

    @property
    def wet_before(self) -> np.ndarray:
        return np.where(self.follows, np.roll(self.wet, 1), self.wet)


def _parts(record: GeneratorRecord) -> int:
    """The fewest parts of a day whose blocks keep nearly all of the cluster."""
    if record.cluster is None or record.labels is None:
        return 1
    inside = record.labels == record.cluster
    for parts in (choices := [n for n in range(1, _MOST_PARTS + 1) if record.steps_per_day % n == 0]):
        if inside.reshape(-1, record.steps_per_day // parts).all(axis=1).mean() >= _KEPT_SHARE * inside.mean():
            return parts
    return choices[-1]


def _weather(
    record: GeneratorRecord, anomalies: np.ndarray, persistence: np.ndarray, length: int, usable: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The leading principal components of each block's last step, and of its first.

    A series counts by how much it says about the next day.
    """
    weight = np.sqrt(np.clip(persistence, 0.1, 1))
    weight[record.drivers] *= _DRIVER_WEIGHT
    circular = np.array([column.is_direction for column in record.columns])
    weight = np.concatenate([weight[~circular], *[weight[circular] / 2] * 2])

    def spread_out(steps: np.ndarray) -> np.ndarray:
        vectors = as_vectors(steps[:, circular])
        return np.nan_to_num(np.hstack([steps[:, ~circular], vectors.imag, vectors.real]))

    ends, starts = spread_out(anomalies[length - 1 :: length]), spread_out(anomalies[::length])
    sample = ends[usable][:: max(np.count_nonzero(usable) // 5000, 1)]
    centre, spread = sample.mean(axis=0), sample.std(axis=0)
    scale = np.divide(weight, spread, out=np.zeros_like(spread), where=spread > 1e-9 * np.abs(sample).max(axis=0))
    axes = principal_axes((sample - centre) * scale)[1][:, :_MOST_FEATURES]
    # Many sites must not outweigh the spell's age.
    axes = axes * scale[:, None] / np.sqrt(len(record.drivers))
    reach = CLASS_GAP / 10
    return np.clip((ends - centre) @ axes, -reach, reach).T, np.clip((starts - centre) @ axes, -reach, reach).T
