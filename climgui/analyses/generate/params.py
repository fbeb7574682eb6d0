"""The generator's options."""

from dataclasses import dataclass
from typing import Any

from climgui.analyses.analysis import Params
from climgui.core.errors import ClimguiError
from climgui.core.options import option
from climgui.core.result import Result
from climgui.core.rows import LIMIT, VARIABLE, Cell
from climgui.data.inputs import Input

CHANGE_OPTIONS = ("shift", "mean_factor", "variability_factor", "dry_spell_factor", "wet_spell_factor")
_MONTHS, _FACTOR = Cell("Months", "months", ":", empty="all year"), Cell("Factor", "number", "=")
_CHANGE: dict[str, Any] = {"kind": "entries", "section": "Change the climate"}
_WHERE = (VARIABLE, Cell("Site", "site", "@", empty="all sites"), _MONTHS)
_BY_VARIABLE = _CHANGE | {"parts": ("VAR[@SITE][:MONTHS]", "X"), "row": (*_WHERE, _FACTOR)}
_SHIFT = _BY_VARIABLE | {"row": (*_WHERE, Cell("Add", "number", "=", in_units=True))}
_RAMP = (Cell("Variable", "variable", empty="all"), Cell("None in", "number", "="), Cell("All by", "number", "/"))
_MODEL: dict[str, Any] = {"section": "Change from a climate model"}
_BY_MONTHS = _CHANGE | {"parts": ("MONTHS", "X"), "name_optional": True, "row": (_MONTHS, _FACTOR)}
ENGINES = {"native": "built-in", "weathergen": "weathergen"}
_NATIVE = ("engine", ("native",))


@dataclass(frozen=True, kw_only=True)
class GenerateParams(Params):
    years: int = option(30, "The length of each realisation, in years.", low=1, high=100_000, main=True)
    realisations: int = option(1, "How many independent series to generate.", low=1, high=10_000, main=True)
    regimes: Result | None = option(
        None,
        "A result of regimes, scenarios or circulation. The series switch between its clusters.",
        label="Clusters from",
        kind="result",
        main=True,
    )
    regime: int | None = option(
        None,
        "Generate from this one cluster only, numbered from 0.",
        label="Only cluster",
        kind="cluster",
        of="regimes",
        low=0,
        main=True,
    )
    engine: str = option(
        "native", "The built-in engine, or the R package weathergen.", choices=tuple(ENGINES), titles=ENGINES, main=True
    )
    driver: str | None = option(
        None,
        "The variable that sets the states and leads the annual model. "
        "Left out: wave height, else precipitation, else wind speed, else the first.",
        kind="variable",
    )
    wet_threshold: float | None = option(
        None,
        "A day is dry when its mean precipitation is at most this, in the variable's units. Left out: 0.3 mm a day.",
        low=0,
    )
    start_year: int = option(2001, "The first year of the synthetic dates.", low=1, high=9999)
    stretch: str = option(
        "5d",
        "The mean length of a stretch copied from the record.",
        label="Copied stretch",
        kind="duration",
        when=_NATIVE,
    )
    annual: bool = option(
        True,
        "Make seasons and years vary as much as the record's.",
        label="Annual model",
        off="Use no annual model, so that seasons and years may vary less than the record's.",
    )
    tails: bool = option(
        True,
        "Let extremes pass the record's, under a generalised Pareto tail.",
        label="Extend tails",
        off="Do not extend the tails, so that no value passes the record's range.",
    )
    smooth: bool = option(
        True,
        "Even out what differs at a join: the values, their time of year, and the tide.",
        label="Smooth joins",
        off="Leave the joins between copied stretches as they are, jumps included.",
    )
    split_sample: bool = option(
        False,
        "Also fit the generator to the first half of the record, and judge it against the second.",
        label="Split-sample test",
    )
    climate_of: int | None = option(
        None,
        "Bring a record that has a trend to the level of this year. Left out: its mean climate.",
        label="Climate of the year",
        low=1,
        high=9999,
        main=True,
    )
    change_from: Input | None = option(
        None,
        "A climate model's run or ensemble. Its change between two periods is taken by site, season and quantile.",
        label="Model run",
        kind="input",
        **_MODEL,
    )
    change_base: str | None = option(
        None,
        "START/END of the model's years that the record stands for. Left out: the record's years.",
        label="Base period",
        kind="period",
        **_MODEL,
    )
    change_future: str | None = option(
        None,
        "START/END of the model's years to generate for, such as 2041/2070.",
        label="Future period",
        kind="period",
        **_MODEL,
    )
    shift: tuple[str, ...] = option(
        (),
        "Add to a variable: tmax=2 all year, tmax:JJA=3 in some months, tmax@Oslo=1 at one site, or twelve numbers.",
        **_SHIFT,
    )
    mean_factor: tuple[str, ...] = option(
        (), "Multiply a variable, such as precip:DJF=1.1. Written like a shift.", **_BY_VARIABLE
    )
    variability_factor: tuple[str, ...] = option(
        (),
        "Multiply a variable's standard deviation and keep its mean, such as precip=1.2. Written like a shift.",
        **_BY_VARIABLE,
    )
    dry_spell_factor: tuple[str, ...] = option(
        (), "Multiply the length of the driver's dry or low spells: 1.2, JJA=1.2, or twelve numbers.", **_BY_MONTHS
    )
    wet_spell_factor: tuple[str, ...] = option(
        (), "Multiply the length of the driver's wet or high spells: 1.2, JJA=1.2, or twelve numbers.", **_BY_MONTHS
    )
    ramp: tuple[str, ...] = option(
        (),
        "Let shifts and factors grow over the synthetic years, from none in the first to all in the last: 2025/2060, "
        "or tmax=2025/2060 for one variable.",
        parts=("VAR", "FIRST/LAST"),
        name_optional=True,
        row=_RAMP,
        **_CHANGE,
    )
    window_limit: tuple[str, ...] = option(
        (),
        "A limit that a weather window keeps, such as hs<1.5 or t2m>0. "
        "Left out: waves under 1.5 m, wind under 12 m/s and ice under 15%, or else the driver's dry or low state.",
        label="Weather window limits",
        kind="formula",
        row=LIMIT,
        carried=True,
        section="Weather windows",
    )
    window_length: str = option(
        "12h",
        "How long a weather window must last.",
        label="Weather window length",
        kind="duration",
        carried=True,
        section="Weather windows",
    )

    def check(self) -> None:
        if self.change_from and not self.change_future:
            raise ClimguiError(
                "A model run is given, but not the years to generate for. Give --change-future, as in 2041/2070.",
                "change_future",
            )
        if not self.change_from and (self.change_base or self.change_future):
            raise ClimguiError("Periods are given, but no model run. Give it as --change-from.", "change_from")
        if self.regime is not None and self.regimes is None:
            raise ClimguiError(
                f"regime is {self.regime}, but no clusters are given. "
                "Give a result of regimes, scenarios or circulation as --regimes.",
                "regimes",
                "regime",
            )
