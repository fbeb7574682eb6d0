"""What an engine is."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol

import numpy as np

from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.timeline import Timeline
from climgui.core.progress import Progress

_MODULES = {"native": "native.simulation", "weathergen": "weathergen_engine"}


@dataclass(frozen=True, eq=False)
class Piece:
    """Consecutive steps of one realisation: all of it, or a part so that a long run need not fit in memory."""

    realisation: int
    start: int  # the first step's position in the timeline
    positions: np.ndarray  # (step,) the row of `GeneratorRecord.values` that each step was drawn from
    values: np.ndarray  # (step, column) float64, climate changes applied; the caller may change it


class Engine(Protocol):
    """A module of this package with one function, imported only when it is chosen.

    `simulate` yields pieces, in any order, that cover every step of `timeline` in each of `params.realisations`.
    It draws only from `record.usable` steps, keeps the hour of day, and takes its randomness from `params.seed`.
    With `record.cluster` set, the usable steps are that cluster's; with `record.labels` but no cluster, the series
    should switch between the labels. `changes.Changes.of(params, record)` gives the climate changes by month.

    The caller does the rest: physical limits, rounding to the record's precision, storing, and validation.
    """

    def simulate(
        self, record: GeneratorRecord, timeline: Timeline, params: GenerateParams, progress: Progress
    ) -> Iterator[Piece]: ...


def engine_named(name: str) -> Engine:
    return import_module(f"{__package__}.{_MODULES[name]}")
