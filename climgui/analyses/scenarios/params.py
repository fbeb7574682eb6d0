"""The options of scenario clustering."""

import math
from dataclasses import dataclass

from climgui.analyses.analysis import Params
from climgui.analyses.scenarios.pipelines import KSHAPE_CENTROIDS, REDUCTION_SWEEP, REFERENCES, STANDARD, Pipeline
from climgui.core.errors import ClimguiError
from climgui.core.options import option

DURATION_CURVE = "duration-curve"
_TYPICAL = ("mode", ("typical",))
_ONE_CLUSTERING = ("mode", ("typical", "regions"))
_CLUSTERING = ("mode", ("typical", "regions", "cells"))


@dataclass(frozen=True, kw_only=True)
class ScenarioParams(Params):
    mode: str = option(
        "typical",
        "typical: choose typical scenarios. regions: cluster the cells. cells: rank the pipelines at every cell. "
        "space: set distances between places beside distances between scenarios.",
        choices=("typical", "regions", "cells", "space"),
        main=True,
    )
    clusters: int | None = option(
        None, "How many to choose. Left out: 15, or a third of a small set.", low=1, main=True, when=_CLUSTERING
    )
    pipeline: tuple[str, ...] = option(
        STANDARD,
        "The representations and distances to compare. Any share or level works, as in pca70 or haar-level3.",
        label="Pipelines",
        choices=(*STANDARD, "haar-level4", "kshape", KSHAPE_CENTROIDS),
        open_ended=True,
        main=True,
        when=_CLUSTERING,
    )
    reference: str = option(
        "l2",
        "The distance that the pipelines should be faithful to.",
        choices=REFERENCES,
        main=True,
        when=_CLUSTERING,
    )
    window: str | None = option(
        "72h", "The largest shift in time that dtw and mlcc allow, or none for no limit.", kind="duration", main=True
    )
    choose_by: str = option(
        "index",
        f"What gives the typical scenarios: the pipeline with the best index, a pipeline by name, or {DURATION_CURVE}, "
        "which minimises the error of that curve.",
        choices=("index", DURATION_CURVE, *STANDARD),
        open_ended=True,
        when=_ONE_CLUSTERING,
    )
    pin: tuple[str, ...] = option(
        (),
        "Scenarios that must be chosen: a label such as 1986/87, or a rule such as coldest-fortnight, highest-mean "
        "or lowest-5d:VAR.",
        label="Pins",
        choices=("coldest-day", "coldest-fortnight", "lowest-mean", "highest-mean"),
        open_ended=True,
        when=_TYPICAL,
    )
    scenarios_from: str = option(
        "auto",
        "years: each season or year of each member. members, columns, sites: each of these is a scenario.",
        choices=("auto", "years", "members", "columns", "sites"),
    )
    var_weight: tuple[str, ...] = option(
        (), "The weight of one of several variables, as VAR=2. Others weigh 1.", label="Variable weights"
    )
    z_normalise: bool = option(
        False, "Give each series mean 0 and variance 1 first, so that only its shape counts.", label="Z-normalise"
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
            raise ClimguiError("No pipeline is chosen. Choose at least one, such as l2.")
        for name in self.pipelines:
            Pipeline.parse(name)
        if self.pin and KSHAPE_CENTROIDS in self.pipelines:
            raise ClimguiError(f"{KSHAPE_CENTROIDS} cannot keep pinned scenarios. Use the pipeline kshape.")
        self.variable_weights()

    @property
    def pipelines(self) -> tuple[str, ...]:
        """All that are run, each once."""
        named = () if self.choose_by in ("index", DURATION_CURVE) else (self.choose_by,)
        ladder = REDUCTION_SWEEP if "reduction" in self.sweep else ()
        return tuple(dict.fromkeys(name.strip().lower() for name in (*self.pipeline, *named, *ladder)))

    def variable_weights(self) -> dict[str, float]:
        weights = {}
        for text in self.var_weight:
            name, _, number = text.rpartition("=")
            try:
                weight = float(number)
            except ValueError:
                weight = math.nan
            if not name or not 0 <= weight < math.inf:
                raise ClimguiError(f"var_weight is {text!r}. Give a variable and a weight of 0 or more, as in wind=2.")
            weights[name.strip()] = weight
        return weights
