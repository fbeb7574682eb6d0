"""How a record becomes regressions. A result keeps this, so that another record can be treated alike."""

import json
from dataclasses import asdict, dataclass

import xarray as xr

from climgui.analyses.regimes.params import AUTO, RegimeParams
from climgui.analyses.regimes.record import RegimeRecord
from climgui.cf.time_axis import Frequency
from climgui.core.durations import HOUR, parse_duration


@dataclass(frozen=True)
class Recipe:
    """Durations are in seconds, but for `max_gap`, which is as it was typed."""

    target: str
    variables: dict[str, str]  # the target and the predictors, with their units
    step: int
    chunk: int
    stride: int | None
    max_gap: str
    degree: int
    lags: list[int]
    neighbours: int
    alpha: float

    def to_attrs(self) -> dict[str, str]:
        return {"recipe": json.dumps(asdict(self))}

    @classmethod
    def of(cls, data: xr.Dataset) -> "Recipe":
        return cls(**json.loads(data.attrs["recipe"]))


def make_recipe(record: RegimeRecord, params: RegimeParams) -> Recipe:
    return Recipe(
        record.target,
        {name: record.units(name) for name in record.values},
        record.step,
        usual_chunk(record.step) if params.chunk == AUTO else parse_duration(params.chunk),
        parse_duration(params.stride) if params.stride else None,
        params.max_gap,
        params.degree,
        sorted(set(map(parse_duration, params.lag))),
        params.neighbours,
        params.alpha,
    )


def usual_chunk(step: int) -> int:
    if Frequency.of_step(step).months:
        return 12 * step
    steps = round(72 * HOUR / step)
    return step * (steps if steps >= 12 else 14)
