"""The options of scenario clustering, and the names of its pipelines."""

import re
from dataclasses import dataclass

from climgui.analyses.analysis import Params
from climgui.core.durations import parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.options import option
from climgui.core.rows import FORMULA, WEIGHT, Cell

STANDARD = ("mean", "l2", "pca95", "fourier95", "haar95", "mlcc", "dtw")
REFERENCES = ("l2", "mlcc", "dtw", "kshape")
SCORES = {
    "index": "fidelity * (1 - within), averaged over runs",
    "fidelity": "faithfulness to the reference distance",
    "within": "mean squared distance to the medoid, over that between pairs",
    "consensus": "mean adjusted Rand index between runs",
}
TRANSFORMS = ("pca", "fourier", "haar")
KSHAPE_CENTROIDS = "kshape-centroids"
REDUCTION_SWEEP = (
    *(f"{transform}{share}" for transform in TRANSFORMS for share in (50, 70, 80, 90, 95, 99)),
    *(f"haar-level{level}" for level in range(1, 7)),
    "mean",
    "l2",
)
FIT, DURATION_CURVE = "fit", "duration-curve"
_TYPICAL = ("mode", ("typical",))
_ONE_CLUSTERING = ("mode", ("typical", "regions"))
_CLUSTERING = ("mode", ("typical", "regions", "cells"))
_EXTREMES = ("highest", "lowest", "coldest", "warmest", "calmest", "windiest", "driest", "wettest")
_SPANS = ("hour", "day", "3d", "5d", "week", "fortnight", "month", "mean")
_PIN_ROWS = {
    "Extreme": (
        Cell("Extreme", "choice", choices={word: word for word in _EXTREMES}),
        Cell("Span", before="-", choices={span: span for span in _SPANS}, start="day"),
        Cell("Variable", "variable", ":", empty="automatic"),
    ),
    "Year": (Cell("Label, as 1986/87 or 2003", pattern="[^<>=≤≥≠:]*"),),
    "Condition": FORMULA,
}


@dataclass(frozen=True)
class Pipeline:
    """A representation of the series with a distance, such as pca95 or dtw."""

    family: str
    amount: float = 0  # the percentage of variance kept, or the Haar level

    @classmethod
    def parse(cls, name: str, option_name: str = "pipeline") -> "Pipeline":
        if name in ("mean", *REFERENCES):
            return cls(name)
        if name == KSHAPE_CENTROIDS:
            return cls("kshape")
        if match := re.fullmatch(r"haar-level(\d\d?)", name):
            return cls("haar-level", int(match[1]))
        match = re.fullmatch(rf"({'|'.join(TRANSFORMS)})(\d+(?:\.\d+)?)", name)
        if match and 0 < float(match[2]) <= 100:
            return cls(match[1], float(match[2]))
        raise ClimguiError(
            f"There is no pipeline {name!r}. Choose mean, l2, mlcc, dtw, kshape or {KSHAPE_CENTROIDS}; pca, fourier "
            "or haar with a percentage up to 100, as in pca95; or a Haar level, as in haar-level4.",
            option_name,
        )


@dataclass(frozen=True, kw_only=True)
class ScenarioParams(Params):
    clusters: int | None = option(
        None,
        "How many to choose. Left out: 15, or a third if few.",
        label="Number to choose",
        low=1,
        main=True,
        when=_CLUSTERING,
    )
    scenario_length: str | None = option(
        None,
        "Choose representative periods of this length, such as 1d or 7d. Left out: a season or year.",
        kind="duration",
        choices=("1d", "7d"),
        open_ended=True,
        main=True,
        when=_TYPICAL,
    )
    pin: tuple[str, ...] = option(
        (),
        "Scenarios that must be chosen: a label such as 1986/87; a rule such as coldest-fortnight, highest-mean or "
        "lowest-5d:FORMULA; or a condition such as 't2m < -5 and wind < 3', for the one in which it holds longest.",
        label="Always keep",
        choices=("coldest-day", "coldest-fortnight", "lowest-mean", "highest-mean"),
        open_ended=True,
        rows=_PIN_ROWS,
        main=True,
        when=_TYPICAL,
    )
    choose_by: str = option(
        FIT,
        f"{FIT}: keep the duration curve, the extremes and spells of both tails, the monthly means and the joint "
        f"tails. {DURATION_CURVE}: keep only that. index: the medoids of the pipeline with the best index, which "
        "regions take by default. Or the medoids of a pipeline by name.",
        choices=(FIT, DURATION_CURVE, "index", *STANDARD),
        titles={FIT: "distribution and extremes", DURATION_CURVE: "duration curve only", "index": "best pipeline"},
        open_ended=True,
        main=True,
        when=_ONE_CLUSTERING,
    )
    mode: str = option(
        "typical",
        "typical: choose typical scenarios. regions: cluster the cells. cells: rank the pipelines at every cell. "
        "space: set distances between places beside distances between scenarios.",
        choices=("typical", "regions", "cells", "space"),
        titles={
            "typical": "typical scenarios",
            "regions": "regions",
            "cells": "pipelines at every cell",
            "space": "places against scenarios",
        },
        main=True,
    )
    pipeline: tuple[str, ...] = option(
        STANDARD,
        "The representations and distances to compare. Any share or level works, as in pca70 or haar-level3.",
        label="Pipelines",
        choices=(*STANDARD, "haar-level4", "kshape", KSHAPE_CENTROIDS),
        open_ended=True,
        when=_CLUSTERING,
    )
    reference: str = option(
        "l2", "The distance that the pipelines should be faithful to.", choices=REFERENCES, when=_CLUSTERING
    )
    window: str | None = option(
        "72h", "The largest shift in time that dtw and mlcc allow, or none for no limit.", kind="duration"
    )
    scenarios_from: str = option(
        "auto",
        "years: each season or year of each member. members, columns, sites: each of these is a scenario.",
        choices=("auto", "years", "members", "columns", "sites"),
    )
    var_weight: tuple[str, ...] = option(
        (),
        "The weight of one of several variables, as VAR=2. Others weigh 1.",
        label="Variable weights",
        kind="entries",
        parts=("VAR", "WEIGHT"),
        row=WEIGHT,
        low=0,
        section="Weights",
    )
    site_weight: tuple[str, ...] = option(
        (),
        "The weight of one of several sites, such as its share of the load. Others weigh 1.",
        label="Site weights",
        kind="entries",
        parts=("SITE", "WEIGHT"),
        row=(Cell("Site", "site"), Cell("Weight", "number", "=")),
        low=0,
        section="Weights",
        when=_TYPICAL,
    )
    z_normalise: bool = option(
        False, "Let the pipelines compare only shapes: each series gets mean 0 and variance 1.", label="Z-normalise"
    )
    runs: int = option(5, "Random starts of k-medoids for each pipeline.", low=1, high=1000, when=_CLUSTERING)
    sweep: tuple[str, ...] = option(
        (),
        "Also try other numbers of clusters, or a ladder of reductions.",
        choices=("clusters", "reduction"),
        when=_ONE_CLUSTERING,
    )
    anomaly_map: str = option(
        "auto",
        "Which scenarios' fields to read for the map. auto: all, or only the typical ones from a large file.",
        choices=("auto", "all", "typical", "none"),
        when=_TYPICAL,
    )
    reference_scenario: str | None = option(
        None, "The label of the scenario to measure from. Left out: the first.", when=("mode", ("space",))
    )
    scheduler: str | None = option(
        None,
        "The address of a dask.distributed scheduler to send the cells to.",
        when=("mode", ("cells",)),
        repeated=False,
    )

    def check(self) -> None:
        if not self.pipeline:
            raise ClimguiError("No pipeline is chosen. Choose at least one, such as l2.", "pipeline")
        for name in self.pipelines:
            Pipeline.parse(name, "choose_by" if name == self.method else "pipeline")
        if self.pin and KSHAPE_CENTROIDS in self.pipelines:
            raise ClimguiError(
                f"{KSHAPE_CENTROIDS} cannot keep pinned scenarios. Use the pipeline kshape.", "pipeline", "pin"
            )
        if self.scheduler and self.mode != "cells":
            found = "A scheduler is given, but only the mode cells uses one."
            raise ClimguiError(f"{found} Choose that mode, or give none.", "scheduler", "mode")
        if self.mode != "typical" and self.scenarios_from in ("columns", "sites"):
            found = f"scenarios_from is {self.scenarios_from}, but the mode {self.mode} needs years or members"
            raise ClimguiError(f"{found} at each place. Leave it at auto.", "scenarios_from")
        if self.mode == "regions" and self.choose_by == DURATION_CURVE:
            found = f"{DURATION_CURVE} chooses scenarios, not regions."
            raise ClimguiError(f"{found} Choose by index or by a pipeline.", "choose_by")
        self.numbers_by_name("var_weight")
        self.numbers_by_name("site_weight")
        for name in ("scenario_length", "site_weight"):
            if getattr(self, name) and self.mode != "typical":
                found = f"--{name.replace('_', '-')} is given, but only the mode typical uses it."
                raise ClimguiError(f"{found} Choose that mode, or give none.", name, "mode")
        if self.scenario_length and not parse_duration(self.scenario_length):
            raise ClimguiError("The scenario length is 0. Give one such as 1d or 7d.", "scenario_length")

    @property
    def method(self) -> str:
        """`choose_by` as results spell it."""
        return self.choose_by.strip().lower()

    @property
    def compares_pipelines(self) -> bool:
        """Always, except among days or weeks, which may be thousands: there, only if the pipelines are asked for."""
        is_asked = self.method not in (FIT, DURATION_CURVE) or self.pipeline != STANDARD or bool(self.sweep)
        return is_asked or not self.scenario_length

    @property
    def pipelines(self) -> tuple[str, ...]:
        """The pipelines to run, each once: those listed, the one to choose by, and the sweep of reductions."""
        named = () if self.method in ("index", FIT, DURATION_CURVE) else (self.choose_by,)
        ladder = REDUCTION_SWEEP if "reduction" in self.sweep else ()
        return tuple(dict.fromkeys(name.strip().lower() for name in (*self.pipeline, *named, *ladder)))
