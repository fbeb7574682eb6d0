"""The split-sample test: a generator that has seen only the record's first half is judged against the second."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.generate.params import CHANGE_OPTIONS, GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.season import season_of
from climgui.analyses.generate.trend import record_years
from climgui.analyses.generate.validation.comparison import DETAILED_VALUES, WANTED_SAMPLES
from climgui.core.errors import ClimguiError

_FEWEST_YEARS = 4
_FEWEST_RUN_YEARS = 10


def halves(
    data: xr.Dataset, record: GeneratorRecord, prepared: Callable[[xr.Dataset], GeneratorRecord]
) -> tuple[GeneratorRecord, GeneratorRecord]:
    """Parted between two years or seasons, and each `prepared` by itself, so that they share nothing."""
    season = season_of(record)
    years = np.unique(season.locate(record.times[record.usable][:: record.steps_per_day])[0])
    if len(years) < _FEWEST_YEARS:
        raise ClimguiError(
            f"A split-sample test needs {_FEWEST_YEARS} years, and the record has {len(years)}. Leave it out.",
            "split_sample",
        )
    early = season.locate(data["time"].to_numpy())[0] < years[len(years) // 2]
    try:
        first, second = (prepared(data.isel(time=own)) for own in (early, ~early))
    except ClimguiError as error:
        raise ClimguiError(
            f"Half of the record is too little for a split-sample test. {error}", "split_sample"
        ) from None
    if len({tuple(column.name for column in each.columns) for each in (first, second)}) > 1:
        raise ClimguiError(
            "The halves of the record have values for different variables or sites, so they cannot be compared. "
            "Select those that both have.",
            "split_sample",
        )
    return first, second


def trial_params(params: GenerateParams, half: GeneratorRecord) -> GenerateParams:
    """A run with no climate change, ten times as long as the half where that is cheap."""
    year_steps = season_of(half).length * half.steps_per_day
    years = min(WANTED_SAMPLES * len(half.times) // year_steps, DETAILED_VALUES // (year_steps * len(half.columns)))
    if params.engine == "weathergen":
        years = min(years, params.years * params.realisations)
    unchanged: dict[str, Any] = dict.fromkeys((*CHANGE_OPTIONS, "ramp"), ())
    return replace(params, years=max(years, _FEWEST_RUN_YEARS), realisations=1, **unchanged)


def span_of(record: GeneratorRecord) -> str:
    first, last = record_years(record)
    return f"{first} to {last}"
