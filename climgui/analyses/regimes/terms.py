"""The columns of the regression: variables, sines and cosines, lags, neighbours and products."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from climgui.analyses.regimes.recipe import Recipe
from climgui.analyses.regimes.record import RegimeRecord
from climgui.cf.grids import unit_vectors
from climgui.core.durations import format_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.memory import require_memory
from climgui.core.progress import Progress

MOST_TERMS = 500
_POWERS = {1: "", 2: "²", 3: "³"}


@dataclass(frozen=True)
class Factor:
    variable: str
    part: str = ""  # "sin" or "cos" of a direction
    lag: int = 0  # seconds
    neighbour: int = 0  # 1 is the nearest

    @property
    def name(self) -> str:
        name = f"{self.part} {self.variable}".strip() if self.part else self.variable
        return (
            name
            + f" {format_duration(self.lag)} earlier" * bool(self.lag)
            + f" at neighbour {self.neighbour}" * bool(self.neighbour)
        )


class Term(NamedTuple):
    name: str
    units: str
    factors: tuple[Factor, ...]

    @property
    def plain(self) -> bool:
        return len(self.factors) == 1 and not (self.factors[0].lag or self.factors[0].neighbour)


class Design(NamedTuple):
    """The terms' values at the times when all of them are known."""

    terms: list[Term]
    values: list[np.ndarray]  # for each track: (term, row), with the target last
    rows: list[np.ndarray]  # for each track: positions along the record's times

    def narrowed(self, kept: list[int]) -> "Design":
        return Design([self.terms[at] for at in kept], [values[[*kept, -1]] for values in self.values], self.rows)


def list_terms(record: RegimeRecord, recipe: Recipe) -> list[Term]:
    plain = [
        Factor(name, part)
        for name in record.predictors
        for part in (("sin", "cos") if record.is_direction(name) else ("",))
    ]
    # A lone variable can be explained only by its own past or its neighbours.
    shifted = plain or [Factor(record.target)]
    products: list[tuple[Factor, ...]] = [(factor,) for factor in plain]
    products += [(replace(factor, lag=lag),) for lag in recipe.lags if lag for factor in shifted]
    products += [(replace(factor, neighbour=rank + 1),) for rank in range(recipe.neighbours) for factor in shifted]
    for degree in range(2, recipe.degree + 1):
        products += combinations_with_replacement(plain, degree)
    if not products:
        raise ClimguiError(
            f"There is no other variable to explain {record.target} by. Choose more variables, or add a lag "
            f"such as --lag {format_duration(record.step)} to use its own past."
        )
    if len(products) > MOST_TERMS:
        raise ClimguiError(
            f"The regression would have {len(products):,} terms, and the limit is {MOST_TERMS}. "
            "Choose fewer variables, lags or neighbours, or a lower degree."
        )
    return [_term(record, factors) for factors in products]


def _term(record: RegimeRecord, factors: tuple[Factor, ...]) -> Term:
    name = " × ".join(factor.name + _POWERS[power] for factor, power in Counter(factors).items())
    units = Counter(record.units(factor.variable) for factor in factors if not factor.part)
    units.pop("1", None)
    product = " ".join(u if len(factors) == 1 else f"({u}){_POWERS[power]}" for u, power in units.items())
    return Term(name, "" if "" in units else product or "1", factors)


def build_design(record: RegimeRecord, terms: list[Term], progress: Progress) -> Design:
    size = record.values[record.target].size * (len(terms) + 2) * 8
    require_memory(size, f"{len(terms)} terms at {len(record.tracks):,} points", "Choose fewer points or terms.")
    factors = {factor for term in terms for factor in term.factors}
    nearest = _nearest_tracks(record, max(factor.neighbour for factor in factors))
    earlier = {lag: _earlier_rows(record, lag) for lag in {factor.lag for factor in factors} - {0}}

    def series(factor: Factor, track: int) -> np.ndarray:
        values = record.values[factor.variable][nearest[track, factor.neighbour]]
        if factor.part:
            values = getattr(np, factor.part)(np.radians(values))
        return np.append(values, np.nan)[earlier[factor.lag]] if factor.lag else values

    def build(track: int) -> tuple[np.ndarray, np.ndarray]:
        known = {factor: series(factor, track) for factor in factors}
        values = np.empty((len(terms) + 1, len(record.times)))
        values[-1] = record.values[record.target][track]
        for column, term in zip(values, terms, strict=False):
            column[:] = known[term.factors[0]]
            for factor in term.factors[1:]:
                column *= known[factor]
        rows = np.flatnonzero(np.isfinite(values.sum(axis=0)))
        return values if len(rows) == len(record.times) else values.take(rows, axis=1), rows

    values, rows = zip(*progress.map(build, range(len(record.tracks))), strict=True)
    return Design(terms, list(values), list(rows))


def _earlier_rows(record: RegimeRecord, lag: int) -> np.ndarray:
    """The row that lies exactly `lag` before each row, or -1."""
    wanted = record.position - record.steps_in(lag, "lag")
    rows = np.searchsorted(record.position, wanted)
    return np.where(record.position[rows] == wanted, rows, -1)


def _nearest_tracks(record: RegimeRecord, count: int) -> np.ndarray:
    """For each track: itself, then its `count` nearest points in the same member."""
    nearest = np.tile(np.arange(len(record.tracks))[:, None], count + 1)
    if not count:
        return nearest
    points = int(np.bincount(record.member).min())
    if points <= count:
        raise ClimguiError(
            f"neighbours is {count}, but the selection has {counted(points, 'point')}. "
            "Choose a box or several sites, or fewer neighbours."
        )
    if np.isnan(record.lat + record.lon).any():
        raise ClimguiError(
            "The sites have no latitude and longitude, so their neighbours are unknown. Set neighbours to 0."
        )
    places = unit_vectors(record.lat, record.lon)
    for track, place in enumerate(places):
        distance = np.where(
            record.member == record.member[track], ((places - place) ** 2).sum(axis=1).round(14), np.inf
        )
        distance[track] = -1
        nearest[track] = np.argsort(distance, kind="stable")[: count + 1]
    return nearest
