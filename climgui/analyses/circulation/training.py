"""What a method is fitted to: all the days, or some of them to check the types that all gave."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from climgui.analyses.circulation.classifier import Classifier
from climgui.analyses.circulation.days import Days
from climgui.analyses.circulation.params import CirculationParams
from climgui.data.field_matrix import FieldMatrix
from climgui.data.inputs import Inputs
from climgui.stats.annealing import BRIEF, THOROUGH, Effort
from climgui.stats.decomposition import principal_axes


@dataclass(frozen=True, eq=False)
class TrainingDays:
    whole: Days
    inputs: Inputs
    params: CirculationParams
    types: int
    loadings: np.ndarray  # (day, component), the components in order of variance
    patterns: np.ndarray  # (component, cell), orthonormal
    guide: np.ndarray | None = None  # (day, series) standardised anomalies, with NaN for missing
    rows: np.ndarray | None = None  # which of the whole's days these are, if not all
    repeat: int = 0  # the number of this check
    checked: Classifier | None = None  # what all the days gave. A check may take its settings, but never its types

    def subset(self, rows: np.ndarray, repeat: int) -> "TrainingDays":
        """These days, which may repeat, with their own components."""
        axes = principal_axes(self.loadings[rows])[1]
        loadings, guide = self.loadings[rows] @ axes, None if self.guide is None else self.guide[rows]
        return replace(self, loadings=loadings, patterns=axes.T @ self.patterns, guide=guide, rows=rows, repeat=repeat)

    @cached_property
    def matrix(self) -> FieldMatrix:
        return self.whole.matrix if self.rows is None else self.whole.matrix.take(self.rows)

    @property
    def effort(self) -> Effort:
        return THOROUGH if self.rows is None and self.params.search == "thorough" else BRIEF

    def random(self, use: str) -> np.random.Generator:
        """A stream of its own for each use, so that neither the other methods nor their order change anything."""
        return np.random.default_rng([self.params.seed, self.repeat, *use.encode()])
