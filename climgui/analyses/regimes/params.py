"""The options of the regimes analysis, and the recipe that a run settles from them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from climgui.analyses.analysis import Params
from climgui.core.errors import ClimguiError
from climgui.core.options import option
from climgui.core.result import Result
from climgui.core.rows import Cell

AUTO = "auto"
_BY_DENSITY = ("method", ("dbscan", "hdbscan"))


@dataclass(frozen=True, kw_only=True)
class RegimeParams(Params):
    target: str | None = option(
        None,
        "The variable to explain by the others, such as wave height. Left out: chosen for you.",
        kind="variable",
        main=True,
    )
    chunk: str = option(
        AUTO,
        "The length of a chunk. auto: 72h, 14 days for daily data, or the best of a sweep.",
        kind="duration",
        choices=(AUTO, "24h", "48h", "72h", "7d", "14d"),
        open_ended=True,
    )
    alpha: float = option(0.1, "The LASSO penalty on standardised variables. Larger keeps fewer predictors.", low=1e-6)
    clusters: int | None = option(
        None, "The number of regimes. Left out: chosen from the data.", low=1, high=50, main=True
    )
    method: str = option(
        "model",
        "model: a Markov-switching regression, tested on the record's halves. The others cluster whole chunks, as in "
        "the paper; dbscan and hdbscan on a t-SNE embedding.",
        choices=("model", "kmeans", "dbscan", "hdbscan"),
        titles={"model": "Switching model", "kmeans": "k-means", "dbscan": "DBSCAN", "hdbscan": "HDBSCAN"},
    )
    cross_validate: bool = option(False, "Choose alpha by cross-validation within the chunks.")
    stride: str | None = option(None, "Slide the chunks by this much. Left out: side by side.", kind="duration")
    max_gap: str = option(
        AUTO,
        "The longest run of missing values inside a chunk. auto: none, unless that loses a third of the record.",
        kind="duration",
        choices=(AUTO, "0h"),
        open_ended=True,
    )
    degree: int = option(1, "Add powers and products of the predictors up to this degree.", low=1, high=3)
    lag: tuple[str, ...] = option((), "Add each predictor as it was this long before.", label="Lags", kind="duration")
    neighbours: int = option(0, "Add the predictors of this many nearest points.", low=0, high=24)
    prune: bool = option(
        True,
        "Leave out parts of the target, near-duplicate and patchy columns, and turn wind components into speed.",
        off="Keep every column as it is: parts of the target, near-duplicates, patchy ones and wind components.",
    )
    screen: int | None = option(None, "Fit again with only this many of the predictors kept most often.", low=1)
    features: str = option(
        "full",
        "What describes a chunk: its coefficients, levels and fit, or its coefficients alone, which is the paper's "
        "method and fits no switching model.",
        choices=("full", "coefficients"),
    )
    runs: int = option(5, "The number of seeds that are compared when whole chunks are clustered.", low=2, high=50)
    perplexity: float = option(30, "About how many neighbours t-SNE keeps close.", low=2, high=200, when=_BY_DENSITY)
    eps: float | None = option(
        None,
        "DBSCAN's radius in the embedding. Left out: chosen from the data.",
        low=1e-6,
        when=("method", ("dbscan",)),
    )
    smallest: float = option(
        3, "The smallest regime, as a share of the chunks.", unit="%", low=0, high=50, when=_BY_DENSITY
    )
    sweep: tuple[str, ...] = option(
        (),
        "Chunk lengths to compare. auto: from a third of the usual length to four times it.",
        kind="duration",
        choices=(AUTO,),
        open_ended=True,
    )
    labels: str | None = option(
        None,
        "A column of known classes to score the regimes against. Left out: a sweep takes the only text column.",
        kind="variable",
    )
    regimes: Result | None = option(
        None,
        "Saved regimes to assign the chunks to, or to refine. Their target, predictors, chunks and alpha are used.",
        label="Saved regimes",
        kind="result",
    )
    only: tuple[int, ...] = option(
        (), "Cluster the chunks of these saved regimes again.", kind="cluster", of="regimes", low=0
    )
    without: tuple[int, ...] = option(
        (), "Leave these saved regimes out, and cluster the rest again.", kind="cluster", of="regimes", low=0
    )
    keep_others: bool = option(False, "Keep the saved regimes that are not clustered again, beside the new ones.")
    merge: tuple[str, ...] = option(
        (),
        "Regimes to join, as 1+2. Later regimes move up to fill the numbers.",
        row=(Cell("Regime", "cluster"), Cell("With", "cluster", "+")),
        of="regimes",
    )
    name: tuple[str, ...] = option(
        (),
        "A regime's name, as 0=Ice, by its number before any merge.",
        label="Names",
        kind="entries",
        parts=("NUMBER", "NAME"),
        free_text=True,
        in_form=False,
    )

    def check(self) -> None:
        if self.only and self.without:
            raise ClimguiError("Both only and without are given. Choose one.", "only", "without")
        if self.drills_down and self.regimes is None:
            raise ClimguiError(
                "only and without refer to saved regimes. Give those too, as --regimes RESULT.nc.",
                "regimes",
                "only",
                "without",
            )
        if self.regimes is not None and self.regimes.analysis != "regimes":
            raise ClimguiError(f"regimes is a result of {self.regimes.analysis}. Give a result of regimes.", "regimes")
        if self.regimes is not None and self.clusters and not self.drills_down:
            raise ClimguiError(
                f"clusters is {self.clusters}, but saved regimes keep their number. Leave out the one or the other, "
                "or choose regimes to cluster again with only or without.",
                "clusters",
                "regimes",
            )
        if self.regimes is not None and self.sweep:
            raise ClimguiError(
                "Saved regimes fix the chunk length, so it cannot be swept. Give one or the other.", "sweep", "regimes"
            )

    @property
    def fits_model(self) -> bool:
        return self.method == "model" and self.features == "full"

    @property
    def drills_down(self) -> bool:
        return bool(self.only or self.without)


@dataclass(frozen=True)
class Recipe:
    """How a record became regressions. A result keeps this, so that another record can be treated alike.

    Durations are in seconds, but for `max_gap`, which is as it was typed.
    """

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
    origins: dict[str, float] = field(default_factory=dict)  # as in `RegimeRecord`

    def to_attrs(self) -> dict[str, str]:
        import json  # which the command line's help does without

        return {"recipe": json.dumps(asdict(self))}

    @classmethod
    def from_attrs(cls, attrs: Mapping[Any, Any]) -> "Recipe":
        import json

        return cls(**json.loads(attrs["recipe"]))
