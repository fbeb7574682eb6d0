"""The climate that a run stands for: the record's, that of one of its years, or one that a model changes it to."""

from __future__ import annotations

import numpy as np
import xarray as xr

from climgui.analyses.generate.changed_record import can_change
from climgui.analyses.generate.changes import ClimateChanges
from climgui.analyses.generate.delivered import DeliveredChange
from climgui.analyses.generate.model_change import ModelChange
from climgui.analyses.generate.model_run import ROLE, ModelRun
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.series import SyntheticSeries
from climgui.analyses.generate.trend import RecordTrend
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.data.inputs import Inputs

_ALIKE_YEARS = 10  # between the middles of the record and of the base period


class TargetClimate:
    """`record` is what the engine draws from. Shifts and factors come on top of it."""

    def __init__(
        self, inputs: Inputs, data: xr.Dataset, observed: GeneratorRecord, params: GenerateParams, progress: Progress
    ) -> None:
        self.observed, self.record, self.year = observed, observed, params.climate_of
        self.trend = RecordTrend(observed)
        self.model: ModelChange | None = None
        if self.year is not None:
            self.record = self.trend.record_at(self.year, progress)
        if params.change_from:
            run = ModelRun.read(inputs.roles[ROLE][0], data, observed, inputs.selection, params, progress)
            self.model = ModelChange(run, self.record, progress)
            self.record = self.model.changed_record()
            ours, theirs = self.year or self.trend.years.mean(), np.mean(run.years[0])
            if abs(ours - theirs) > _ALIKE_YEARS:
                progress.note(
                    f"The record stands for the years round {ours:.0f} and the model's base period for those round "
                    f"{theirs:.0f}. The change between them is {'left out' if ours < theirs else 'counted twice'}, "
                    "unless the base period is left to follow the record."
                )

    @property
    def changed_variables(self) -> set[str]:
        if self.record is self.observed:
            return set()
        pairs = zip(self.record.columns, self.record.values.T, self.observed.values.T, strict=True)
        return {column.variable for column, new, old in pairs if not np.array_equal(new, old, equal_nan=True)}

    def delivered(self, series: SyntheticSeries, changes: ClimateChanges) -> list[DeliveredChange]:
        """The model's changes, of the columns that no shift or factor moves as well."""
        return (
            list(self.model.delivered(series, changes.changed_columns | changes.changes_spells)) if self.model else []
        )

    def attrs(self) -> dict[str, str]:
        """`climate` completes "the series stand for". `unchanged` names what a model's change does not reach."""
        climate = f"the climate of {self.trend.span}"
        if self.year is not None:
            climate = f"the climate of {self.year} (by the trend of {self.trend.span})"
        if not self.model:
            return {"climate": climate}
        run = self.model.run
        base, future = (f"{first} to {last}" for first, last in run.years)
        model = run.name if run.members == 1 else f"the {run.members} members of {run.name}"
        left = dict.fromkeys(c.variable for c in self.record.columns if can_change(c) and c.variable not in run.pairs)
        return {
            "climate": f"{future}: {climate} with the change since {base} in {model}",
            "unchanged": listed(left),
        }
