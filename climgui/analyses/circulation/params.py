"""The options of the circulation analysis."""

from dataclasses import dataclass

from climgui.analyses.analysis import Params
from climgui.core.errors import ClimguiError
from climgui.core.options import option
from climgui.core.result import Result
from climgui.data.inputs import Input

METHODS = {"autoencoder": "Autoencoder", "pca": "Rotated PCA", "kmeans": "k-means"}
USUAL_THRESHOLD = 0.3
_NETWORK = ("method", ("autoencoder",))


@dataclass(frozen=True, kw_only=True)
class CirculationParams(Params):
    method: tuple[str, ...] = option(
        tuple(METHODS),
        "How the types are found. Several are compared, and the first gives the generator its regimes.",
        label="Methods",
        choices=tuple(METHODS),
        main=True,
    )
    types: int = option(12, "The number of types.", low=2, high=64, main=True)
    threshold: float | None = option(
        None,
        "A day belongs to every type on which it scores more than this. Left out: 0.3, or that of the saved types.",
        low=0,
        high=0.95,
        main=True,
    )
    saved_types: Result | None = option(
        None, "Classify the days against the types of this earlier result, with no training.", kind="result", main=True
    )
    composite_file: Input | None = option(
        None, "A file with another variable, on any grid, to average over each type's days.", kind="input", main=True
    )
    composite_var: str | None = option(
        None,
        "The variable to average, from that file or else from the input. Left out: that file's only one.",
        label="Composite variable",
    )
    significance: float = option(
        0.05, "The false discovery rate in the tests of composites and trends.", low=0.0001, high=0.5
    )
    area_weights: bool = option(True, "Weigh each cell by its area.")
    promax_power: int = option(2, "The power of the promax rotation.", low=2, high=6, when=("method", ("pca",)))
    network: str = option(
        "sparse",
        "sparse: few nodes are active on a day, and each is one type. "
        "published: the paper's network, with two types a node.",
        choices=("sparse", "published"),
        when=_NETWORK,
    )
    prune: bool = option(
        True, "Keep the best nodes, up to the number of types. Off: every live node gives types.", when=_NETWORK
    )
    nodes: int = option(64, "The size of the hidden layer before pruning.", low=2, high=256, when=_NETWORK)
    sweep: bool = option(
        False, "Try layers of 2 to 256 nodes, and take the size past which the loss hardly falls.", when=_NETWORK
    )
    sparsity: float = option(
        0.25,
        "The penalty on active nodes. More gives tighter types; it is eased if under 93% of days get a type.",
        low=0,
        high=0.8,
        when=("network", ("sparse",)),
    )
    max_congruence: float = option(
        0.87, "Two types more congruent than this are near-duplicates.", low=0.3, high=1, when=_NETWORK
    )
    trainings: int = option(5, "Train from this many random starts, and keep the best.", low=1, high=100, when=_NETWORK)
    epochs: int = option(50, "The most passes over the training days.", low=1, high=10_000, when=_NETWORK)
    patience: int = option(
        5, "Stop after this many epochs with no better validation loss.", low=1, high=10_000, when=_NETWORK
    )
    batch: int = option(32, "Days in one step of training.", unit="days", low=1, high=1024, when=_NETWORK)
    learning_rate: float = option(0.001, "Adam's step size.", low=1e-7, high=1, when=_NETWORK)

    def check(self) -> None:
        if not self.method:
            raise ClimguiError(f"No method is chosen. Choose from {', '.join(METHODS)}.", "method")
        object.__setattr__(self, "method", tuple(dict.fromkeys(self.method)))
        trains = "autoencoder" in self.method and self.saved_types is None
        if trains and self.prune and not self.sweep and self.nodes < self.fewest_nodes:
            raise ClimguiError(
                f"A layer of {self.nodes} nodes cannot give {self.types} types. "
                f"Give at least {self.fewest_nodes} nodes, or ask for fewer types.",
                "nodes",
                "types",
            )

    @property
    def pairs(self) -> int:
        """How many components, or published nodes, give the types when each gives two."""
        return (self.types + 1) // 2

    @property
    def fewest_nodes(self) -> int:
        return self.types if self.network == "sparse" else self.pairs
