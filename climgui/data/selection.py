"""Which part of the data to use, and how to prepare it."""

from dataclasses import dataclass

from climgui.core.errors import ClimguiError
from climgui.core.options import Options, option


@dataclass(frozen=True, kw_only=True)
class Selection(Options):
    var: tuple[str, ...] = option(
        (),
        "The variables to use. Left out: the only one, or all.",
        label="Variables",
        kind="variable",
        main=True,
    )
    point: tuple[float, float] | None = option(
        None,
        "Take the nearest cell that has data.",
        kind="numbers",
        parts=("LAT", "LON"),
        unit="°",
        main=True,
    )
    box: tuple[float, float, float, float] | None = option(
        None, "Take the cells in this box.", kind="numbers", parts=("S", "N", "W", "E"), unit="°", main=True
    )
    site: tuple[str, ...] = option((), "Sites, by name or by position from 0.", label="Sites", main=True)
    level: float | None = option(None, "The vertical level, in the file's own unit.", main=True)
    member: tuple[str, ...] = option((), "Ensemble members, by label.", label="Members", main=True)
    period: str | None = option(None, "START/END, both included, such as 1991/2020-06.", main=True)
    season: str | None = option(
        None,
        "Months by their initials, such as DJF, or dates as 11-15/03-15. Only whole seasons are kept.",
        choices=("DJF", "MAM", "JJA", "SON", "NDJFM", "ONDJFM", "AMJJAS"),
        open_ended=True,
        main=True,
    )
    box_mean: bool = option(False, "Average over the box, or the whole grid, weighted by area.")
    coarsen: int | None = option(None, "Average blocks of N by N cells, weighted by area.", unit="cells", low=1)
    wind: bool = option(False, "Replace the wind's u and v by its speed and the direction it comes from.")
    deaccumulate: bool = option(False, "Turn running totals, such as rain since 00 UTC, into amounts per step.")
    fill_gaps: str | None = option(None, "Interpolate across gaps up to this long, such as 3h.", kind="duration")
    resample: str | None = option(
        None,
        "A longer time step: a duration such as 6h or 1d, month, or year (with a season: one value a season).",
        kind="duration",
        choices=("1h", "3h", "6h", "1d", "month", "year"),
        open_ended=True,
    )
    resample_by: str = option(
        "auto",
        "How steps are combined. auto: sums for amounts of precipitation, vector means for directions, else means.",
        choices=("auto", "mean", "sum", "min", "max"),
    )
    resample_coverage: float | None = option(
        None,
        "The share of a new step that must have data. Left out: 80, and 100 for a sum.",
        unit="%",
        low=0,
        high=100,
    )
    skip_leap_day: bool = option(False, "Leave out 29 February, so that all years and winters have equal length.")
    anomaly: bool = option(False, "Subtract the mean for each calendar day and hour, or each month.")
    base_period: str | None = option(
        None,
        "START/END of the years that anomalies refer to. Left out: the selected period.",
        when=("anomaly", (True,)),
    )
    anomaly_smoothing: str | None = option(
        None,
        "Smooth the mean seasonal cycle with a running mean this long, such as 31d.",
        kind="duration",
        when=("anomaly", (True,)),
    )
    detrend: bool = option(False, "Remove each series' linear trend, and keep its mean.")
    convert: tuple[str, ...] = option(
        (), "Convert to other units, as NAME=UNITS, or as UNITS for every variable that can take them."
    )

    def check(self) -> None:
        if self.point and self.box:
            raise ClimguiError("Both a point and a box are given. Choose one.")
        if self.point and abs(self.point[0]) > 90:
            raise ClimguiError(f"The point's latitude is {self.point[0]:g}. Give it as LAT,LON, with LAT within ±90.")
        if self.box and not -90 <= self.box[0] <= self.box[1] <= 90:
            raise ClimguiError(
                f"The box runs from latitude {self.box[0]:g} to {self.box[1]:g}. "
                "Give it as S,N,W,E, with south first and both within ±90."
            )
        if self.season:
            from climgui.cf.seasons import Season  # imports numpy, which the command line's help does without

            Season.parse(self.season)
