"""The record's weather as it is adjusted: without the sun's height and the tide, and with each wind's speed."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from climgui.analyses.generate.cycles import SolarCeiling, Tide
from climgui.analyses.generate.record import GeneratorRecord, RecordColumn
from climgui.analyses.generate.season import GeneratedSeason
from climgui.cf.pairing import wind_pairs
from climgui.cf.quantities import QUANTITIES


@dataclass(frozen=True)
class WindColumns:
    """The positions of a wind's components, and of its speed and direction, which come after the record's columns.

    Joined one by one, the components would pass through calms that never were.
    """

    east: int
    north: int
    speed: int
    direction: int
    scale: float  # from the units of the northward component to those of the eastward

    def turn(self, values: np.ndarray) -> None:
        """Set the direction from the components, in `values` whose first axis is the column."""
        values[self.direction] = bearing(values[self.east], self.scale * values[self.north])

    def components(self, speed: np.ndarray, direction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        angle = np.radians(direction)
        return speed * np.sin(angle), speed * np.cos(angle) / self.scale


@dataclass(frozen=True, eq=False)
class RecordWeather:
    record: GeneratorRecord
    cycles: dict[int, SolarCeiling | Tide]  # by column
    winds: list[WindColumns]

    @classmethod
    def of(cls, record: GeneratorRecord, smooth: bool, adjusted: bool) -> RecordWeather:
        """The tide is only moved in a `smooth` series, and winds are only turned in one that is `adjusted` at all."""
        cycles: dict[int, SolarCeiling | Tide] = dict(Tide.of_columns(record)) if smooth else {}
        cycles |= {n: ceiling for n in range(len(record.columns)) if (ceiling := SolarCeiling.of(record, n))}
        pairs = [pair for pair in wind_columns(record) if adjusted and not cycles.keys() & pair]
        if not cycles and not pairs:
            return cls(record, cycles, [])
        columns, series, winds = list(record.columns), list(record.values.T), []
        year_day = GeneratedSeason.whole(record.calendar).locate(record.days)[1]
        for position, cycle in cycles.items():
            columns[position] = cycle.weather_column(columns[position])
            series[position] = cycle.removed(record.by_day(series[position]), record.days, year_day).ravel()
        for east, north in pairs:
            scale = float(columns[north].in_units_of(columns[east], np.ones(1))[0])
            winds.append(WindColumns(east, north, len(columns), len(columns) + 1, scale))
            columns += polar_columns(columns[east])
            series += [np.hypot(series[east], scale * series[north]), bearing(series[east], scale * series[north])]
        return cls(replace(record, values=np.column_stack(series), columns=tuple(columns)), cycles, winds)


def bearing(east: np.ndarray, north: np.ndarray) -> np.ndarray:
    """Degrees clockwise from north towards which a vector points, from -180 to 180."""
    return np.degrees(np.arctan2(east, north))


def wind_columns(record: GeneratorRecord) -> list[tuple[int, int]]:
    """The positions of each wind's eastward and northward component, at every site."""
    places = {(column.variable, column.site): n for n, column in enumerate(record.columns) if not column.coded}
    return [
        (position, places[north, site])
        for east, north in wind_pairs({column.variable: column.attrs for column in record.columns})
        for (name, site), position in places.items()
        if name == east and (north, site) in places
    ]


def polar_columns(east: RecordColumn) -> list[RecordColumn]:
    """The speed and the direction of a wind."""
    plain = replace(east, saturates=False, intermittent=False, decimals=None)
    return [
        replace(plain, quantity=QUANTITIES["wind_speed"], floor=0.0, ceiling=np.inf, skewed=True),
        replace(plain, quantity=QUANTITIES["direction"], floor=-180.0, ceiling=180.0, skewed=False),
    ]
