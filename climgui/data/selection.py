"""Which part of the data to use, and how to prepare it."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from climgui.core.errors import ClimguiError
from climgui.core.formulas import name_and_units, parse_formula
from climgui.core.options import Options, option
from climgui.core.rows import DATE_RANGE, VARIABLE, Cell

if TYPE_CHECKING:
    from climgui.data.transforms import Transform


_SEASONS = {"DJF": "Dec–Feb", "MAM": "Mar–May", "JJA": "Jun–Aug", "SON": "Sep–Nov"}
_SEASONS |= {"NDJFM": "Nov–Mar", "ONDJFM": "Oct–Mar", "AMJJAS": "Apr–Sep"}
_PLACE, _TIME, _VALUES = "Averages over the grid", "Time step and gaps", "Anomalies, trends and units"


@dataclass(frozen=True, kw_only=True)
class Selection(Options):
    """Variables, place and time, and then the shorthand for `transforms`."""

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
    period: str | None = option(None, "START/END, both included, such as 1991/2020-06.", kind="period", main=True)
    season: str | None = option(
        None,
        "Months by their initials, such as DJF, or dates as 11-15/03-15. Only whole seasons are kept.",
        choices=tuple(_SEASONS),
        titles={initials: f"{initials}: {months}" for initials, months in _SEASONS.items()},
        rows={"between two dates": DATE_RANGE},
        open_ended=True,
        main=True,
    )
    derive: tuple[str, ...] = option(
        (),
        "A new variable from a formula over the others and the calendar, as in 'net (MW) = load - wind'.",
        label="New variables",
        kind="entries",
        parts=("NAME (UNITS)", "FORMULA"),
        free_text=True,
        row=(Cell("Name"), Cell("Units", before=" (", after=")", empty="none"), Cell("Formula", "formula", " = ")),
        main=True,
    )
    rename: tuple[str, ...] = option(
        (),
        "Give a variable another name.",
        kind="entries",
        parts=("OLD", "NEW"),
        row=(VARIABLE, Cell("New name", before="=")),
    )
    box_mean: bool = option(
        False, "Average over the box, or the whole grid, weighted by area.", label="Mean over the box", section=_PLACE
    )
    coarsen: int | None = option(
        None, "Average blocks of N by N cells, weighted by area.", unit="cells", low=1, section=_PLACE
    )
    wind: bool = option(
        False,
        "Replace the wind's u and v by its speed and the direction it comes from.",
        label="Wind as speed and direction",
        section=_VALUES,
    )
    deaccumulate: bool = option(
        False,
        "Turn running totals, such as rain since 00 UTC, into amounts per step.",
        label="Amounts from running totals",
        section=_VALUES,
    )
    fill_gaps: str | None = option(
        None, "Interpolate across gaps up to this long, such as 3h.", kind="duration", section=_TIME
    )
    resample: str | None = option(
        None,
        "A longer time step: a duration such as 6h or 1d, month, or year (with a season: one value a season).",
        kind="duration",
        choices=("1h", "3h", "6h", "1d", "month", "year"),
        open_ended=True,
        section=_TIME,
    )
    resample_by: str = option(
        "auto",
        "How steps are combined. auto: sums for amounts, such as rain, vector means for directions, else means.",
        choices=("auto", "mean", "sum", "min", "max"),
        titles={"auto": "as suits each", "min": "minimum", "max": "maximum"},
        section=_TIME,
    )
    resample_coverage: float | None = option(
        None,
        "The share of a new step that must have data. Left out: 80, and 100 for a sum.",
        unit="%",
        low=0,
        high=100,
        section=_TIME,
    )
    interpolate: str | None = option(
        None,
        "A shorter time step, such as 1h. Totals of amounts are kept, and gaps stay gaps.",
        kind="duration",
        choices=("10min", "30min", "1h", "3h", "1d"),
        open_ended=True,
        section=_TIME,
    )
    skip_leap_day: bool = option(
        False, "Leave out 29 February, so that all years and winters have equal length.", section=_TIME
    )
    anomaly: bool = option(False, "Subtract the mean for each calendar day and hour, or each month.", section=_VALUES)
    base_period: str | None = option(
        None,
        "START/END of the years that anomalies refer to. Left out: the selected period.",
        kind="period",
        when=("anomaly", (True,)),
        section=_VALUES,
    )
    anomaly_smoothing: str | None = option(
        "31d",
        "Smooth the mean seasonal cycle with a running mean this long. 0d leaves each calendar day's own mean.",
        kind="duration",
        when=("anomaly", (True,)),
        section=_VALUES,
    )
    detrend: bool = option(False, "Remove each series' linear trend, and keep its mean.", section=_VALUES)
    past_only: bool = option(
        False,
        "Fill gaps with the last value, and take anomalies and trends from earlier years alone. Forecasts always do.",
        label="Prepare from the past only",
        section=_VALUES,
    )
    convert: tuple[str, ...] = option(
        (),
        "Convert to other units, as NAME=UNITS, or as UNITS for every variable that can take them.",
        kind="entries",
        parts=("NAME", "UNITS"),
        name_optional=True,
        row=(Cell("Variable", "variable", empty="all that can"), Cell("Units", before="=")),
        section=_VALUES,
    )

    def check(self) -> None:
        if self.point and self.box:
            raise ClimguiError("Both a point and a box are given. Choose one.", "point", "box")
        if self.point and abs(self.point[0]) > 90:
            raise ClimguiError(
                f"The point's latitude is {self.point[0]:g}. Give one within ±90, and then the longitude.", "point"
            )
        if self.box and not -90 <= self.box[0] <= self.box[1] <= 90:
            raise ClimguiError(
                f"The box runs from latitude {self.box[0]:g} to {self.box[1]:g}. "
                "Give its south edge first and then its north edge, both within ±90.",
                "box",
            )
        if self.resample and self.interpolate:
            raise ClimguiError("Both --resample and --interpolate are given. Choose one.", "resample", "interpolate")
        for _, formula in self.entries("derive"):
            parse_formula(formula)
        if self.season:
            from climgui.cf.seasons import Season  # imports numpy, which the command line's help does without

            try:
                Season.parse(self.season)
            except ClimguiError as error:
                raise ClimguiError(str(error), "season") from None

    def definitions(self, stored: Container[str]) -> list[Transform]:
        """The steps that come before all others: the `stored` variables are renamed, and then the derived ones."""
        from climgui.data.transforms import Derive, Rename  # imports numpy

        derived = [name_and_units(head)[0] for head, _ in self.entries("derive")]
        late = [
            entry
            for entry, (old, _) in zip(self.rename, self.entries("rename"), strict=True)
            if old in derived and old not in stored
        ]
        early = [entry for entry in self.rename if entry not in late]
        return [Rename(names=tuple(early)), Derive(formulas=self.derive), Rename(names=tuple(late))]

    def from_the_past(self) -> Selection:
        """With `past_only`, where that makes a difference."""
        return self.replace(past_only=True) if self.fill_gaps or self.anomaly or self.detrend else self

    def stored_behind(self, name: str) -> set[str]:
        """The variables from which a derived or renamed one is made, by the names that they have in their files."""
        names, old_names = {name}, {new: old for old, new in self.entries("rename")}
        for head, formula in reversed(self.entries("derive")):
            derived = name_and_units(head)[0]
            if made := {each for each in names if derived in (each, old_names.get(each))}:
                names = (names - made) | set(parse_formula(formula).names)
        return {old_names.get(each, each) for each in names}

    def transforms(self, with_checks: bool = False) -> list[Transform]:
        """The steps of preparation that the options stand for, in the order in which they run.

        `with_checks` adds those that change nothing, but note running totals and doubtful units.
        """
        from climgui.data import transforms as t  # imports numpy

        calendar: dict[str, Any] = {"season": self.season, "skip_leap_day": self.skip_leap_day}
        new_step = self.resample or self.interpolate
        steps = [
            self.wind and t.Wind(),
            (self.deaccumulate or new_step or self.convert or with_checks)
            and t.Deaccumulate(asked=self.deaccumulate, new_step=new_step, new_units=self.convert),
            self.box_mean and t.BoxMean(),
            self.coarsen and t.Coarsen(cells=self.coarsen),
            self.fill_gaps and t.FillGaps(longest=self.fill_gaps, past_only=self.past_only, **calendar),
            self.resample
            and t.Resample(step=self.resample, by=self.resample_by, coverage=self.resample_coverage, **calendar),
            self.interpolate and t.Interpolate(step=self.interpolate),
            (self.convert or with_checks) and t.Convert(units=self.convert),
            self.anomaly
            and t.Anomaly(base_period=self.base_period, smoothing=self.anomaly_smoothing, past_only=self.past_only),
            self.detrend and t.Detrend(past_only=self.past_only),
        ]
        return [step for step in steps if isinstance(step, t.Transform)]
