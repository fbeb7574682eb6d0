"""The options of site statistics."""

from dataclasses import dataclass

from climgui.analyses.analysis import Params
from climgui.core.durations import parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formulas import Formula, parse_formula
from climgui.core.options import option
from climgui.core.result import Result
from climgui.core.rows import LIMIT, VARIABLE, Cell
from climgui.data.inputs import Input

USUAL_PERIODS = (2.0, 5.0, 10.0, 25.0, 50.0, 100.0)
USUAL_SECTORS = 12
MAPS = {
    "auto": "What suits the question",
    "mean": "Mean",
    "percentile": "Percentiles",
    "trend": "Trend",
    "return-level": "Return levels",
    "window-share": "Share of weather windows",
    "waiting-time": "Waiting time",
    "event-frequency": "Frequency of events",
}


@dataclass(frozen=True, kw_only=True)
class StatisticsParams(Params):
    return_period: tuple[float, ...] = option(
        (),
        "A return period to give levels for. Left out: 2, 5, 10, 25, 50, 100.",
        label="Return periods",
        unit="years",
        low=0.1,
        high=100_000,
        carried=True,
        main=True,
    )
    window_limit: tuple[str, ...] = option(
        (),
        "A limit that a weather window keeps, as a formula such as hs<1.5 or sun_elevation()>0. "
        "Left out: waves under 1.5 m, wind under 12 m/s and ice under 15%.",
        label="Weather window limits",
        kind="formula",
        row=LIMIT,
        carried=True,
        main=True,
    )
    window_length: str = option(
        "12h",
        "How long a weather window must last.",
        label="Weather window length",
        kind="duration",
        carried=True,
        main=True,
    )
    event: str | None = option(
        None,
        "A formula that is true during an event, such as 't2m < 0 and wind < 4'. Left out: ice, if there is any.",
        kind="formula",
        carried=True,
        main=True,
    )
    event_length: str | None = option(
        None,
        "How long the formula must hold to make an event. Left out: one step.",
        label="Least event length",
        carried=True,
        kind="duration",
        main=True,
    )
    compare: tuple[Input, ...] = option(
        (), "Other data to show beside these, with their differences.", label="Compare with", kind="input", main=True
    )
    regimes: Result | None = option(
        None,
        "A result of regimes, scenarios or circulation. Every figure is also given for each of its clusters.",
        label="Split by clusters of",
        kind="result",
        main=True,
    )
    event_separation: str | None = option(
        None,
        "Events that are less than this apart count as one. Left out: none.",
        kind="duration",
        carried=True,
        section="Events",
    )
    campaign: tuple[str, ...] = option(
        (),
        "A task of a campaign, with its length and its limits, such as '18h=hs<2 and wind<10'. Tasks are done in turn.",
        label="Campaign tasks",
        kind="entries",
        parts=("LENGTH", "FORMULA"),
        free_text=True,
        row=(Cell("Length", "duration"), Cell("Limits", "formula", "=")),
        carried=True,
        section="Campaign",
    )
    running: tuple[str, ...] = option(
        (),
        "Also describe running means this long, such as 14d. Amounts such as rain are summed.",
        label="Running means or sums",
        kind="duration",
        section="Extremes",
    )
    extremes_from: str = option(
        "auto",
        "What the return levels are fitted to. auto: peaks over a threshold, but maxima for monthly or yearly data.",
        choices=("auto", "peaks", "maxima"),
        titles={"auto": "What suits the time step", "peaks": "Peaks over a threshold", "maxima": "Annual maxima"},
        section="Extremes",
    )
    threshold: tuple[str, ...] = option(
        (),
        "A variable's threshold, in its units. One below its median is for the low tail. Left out: four peaks a year.",
        label="Thresholds",
        kind="entries",
        parts=("VAR", "X"),
        name_optional=True,
        row=(Cell("Variable", "variable", empty="the first"), Cell("Threshold", "number", "=", in_units=True)),
        section="Extremes",
    )
    peak_separation: str = option(
        "2d",
        "Values over the threshold that are at most this far apart are one storm.",
        kind="duration",
        section="Extremes",
    )
    year_start: int | None = option(
        None,
        "The month, 1 to 12, in which the year of an annual maximum starts. Left out: the quietest.",
        low=1,
        high=12,
        section="Extremes",
    )
    sectors: int | None = option(
        None,
        "The sectors of roses and of directional extremes. Left out: 12, or a number that suits coarse directions.",
        low=4,
        high=36,
        section="Tables",
    )
    rose: tuple[str, ...] = option(
        (),
        "A variable and its direction, for a rose and directional extremes. Left out: by their names.",
        label="Roses",
        kind="entries",
        parts=("VAR", "DIRECTION"),
        row=(VARIABLE, Cell("Direction", "variable", "=")),
        section="Tables",
    )
    scatter: tuple[str, ...] = option(
        (),
        "The two variables of the scatter table: its rows, then its columns. Left out: wave height and period.",
        label="Scatter table of",
        kind="variable",
        section="Tables",
    )
    map: str = option(
        "auto",
        "The figure to map, on a grid or many sites. auto: of the event or the limits if given, else return levels.",
        label="Figure to map",
        choices=tuple(MAPS),
        titles=MAPS,
        section="Map",
    )
    scheduler: str | None = option(
        None, "The address of a dask.distributed scheduler to send a map's cells to.", repeated=False, section="Map"
    )

    @property
    def periods(self) -> tuple[float, ...]:
        return tuple(sorted(set(self.return_period))) or USUAL_PERIODS

    @property
    def limits(self) -> list[Formula]:
        return [parse_formula(text, "window_limit") for text in self.window_limit]

    @property
    def event_formula(self) -> Formula | None:
        return parse_formula(self.event, "event") if self.event else None

    @property
    def tasks(self) -> list[tuple[int, Formula]]:
        """The campaign's: the seconds that each takes, and its limits."""
        entries = self.entries("campaign")
        formulas = [parse_formula(text, "campaign") for _, text in entries]
        try:
            return [(parse_duration(length), formula) for (length, _), formula in zip(entries, formulas, strict=True)]
        except ClimguiError as error:
            raise ClimguiError(f"campaign: {error}", "campaign") from None

    @property
    def formulas(self) -> list[Formula]:
        """All that were given."""
        return [*self.limits, *filter(None, [self.event_formula]), *(formula for _, formula in self.tasks)]

    def check(self) -> None:
        _ = self.formulas, self.numbers_by_name("threshold")  # both refuse what they cannot read
        if len(self.scatter) not in (0, 2):
            raise ClimguiError(f"scatter names {', '.join(self.scatter)}. Give two variables, or none.", "scatter")
        if not all(map(parse_duration, self.running)):
            raise ClimguiError("A running mean has no length. Give one such as 14d.", "running")
