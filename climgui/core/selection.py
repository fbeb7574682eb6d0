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

    def check(self) -> None:
        if self.point and self.box:
            raise ClimguiError("Both a point and a box are given. Choose one.")
