"""The options of the circulation analysis."""

from dataclasses import dataclass
from typing import Any

from climgui.analyses.analysis import Params
from climgui.analyses.circulation.methods import METHODS
from climgui.core.errors import ClimguiError
from climgui.core.options import option
from climgui.core.result import Result
from climgui.data.inputs import Input

USUAL_THRESHOLD = 0.3
MOST_AVERAGED = 8  # variables in one run
_USUAL_METHODS = ("autoencoder", "pca", "kmeans")
_NETWORK: dict[str, Any] = {"when": ("method", ("autoencoder",)), "section": "Autoencoder"}
_JENKINSON = ("method", ("jenkinson",))
_IMPACTS, _GUIDE, _MODELS = "Weather of each type", "Fit to a local variable", "Climate models"
# How types were found. A run on saved types takes these from them, so that its own record is true.
_INHERITED = (
    *("standardise", "area_weights", "search", "centre", "promax_power", "guide_weight", "network", "prune", "nodes"),
    *("sweep", "sparsity", "max_congruence", "trainings", "epochs", "patience", "batch", "learning_rate"),
)


@dataclass(frozen=True, kw_only=True)
class CirculationParams(Params):
    method: tuple[str, ...] = option(
        _USUAL_METHODS,
        "How the types are found. Several are compared, and the first gives the generator its regimes. "
        "A guide adds guided, and a catalogue file adds table.",
        label="Methods",
        choices=tuple(METHODS),
        titles={name: method.title for name, method in METHODS.items()},
        main=True,
    )
    types: int | None = option(
        12,
        "The number of types. auto, or an empty field, chooses from 2 to 20 by a test against red noise and stability.",
        low=2,
        high=64,
        main=True,
    )
    threshold: float | None = option(
        None,
        "A day belongs to every type on which it scores more than this. Left out: 0.3, or that of the saved types.",
        low=0,
        high=0.95,
    )
    saved_types: Result | None = option(
        None,
        "Classify the days against the types of this earlier result, with no training.",
        kind="result",
        settles=("types", *_INHERITED),
        main=True,
    )
    climatology: str = option(
        "auto",
        "Where types were found in anomalies, the climate that new days and model runs are measured from. "
        "auto: that of the types for a record under 10 years, else the record's own.",
        choices=("auto", "saved", "own"),
        section=_MODELS,
    )
    composite_file: tuple[Input, ...] = option(
        (),
        "A file with other variables, on any grid, to average over each type's days.",
        kind="input",
        section=_IMPACTS,
        main=True,
    )
    composite_var: tuple[str, ...] = option(
        (),
        "A variable to average, from those files or else from the input. A file with one variable needs none.",
        label="Composite variables",
        kind="variable",
        of="composite_file",
        section=_IMPACTS,
        main=True,
    )
    lag: tuple[int, ...] = option(
        (),
        "Also average them this many time steps after each type's days; negative for before.",
        label="Lags",
        low=-90,
        high=90,
        section=_IMPACTS,
    )
    index_file: Input | None = option(
        None,
        "A monthly or daily index, such as the NAO, to correlate with each type's monthly frequency.",
        kind="input",
        section=_IMPACTS,
    )
    significance: float = option(
        0.05,
        "The false discovery rate in the tests of composites, correlations and trends.",
        low=0.0001,
        high=0.5,
        section=_IMPACTS,
    )
    guide: tuple[str, ...] = option(
        (),
        "Add types that are fitted to tell this variable apart, such as a station's rain. "
        "It is looked for in the guide file, the composite files and the input.",
        kind="variable",
        of="guide_file",
        section=_GUIDE,
    )
    guide_file: Input | None = option(None, "A file that holds the guide.", kind="input", section=_GUIDE)
    guide_weight: float = option(
        0.6, "The guide's share of the variance that guided types divide.", low=0.01, high=0.99, section=_GUIDE
    )
    historical: Input | None = option(
        None, "A model's run of the past. Its frequencies less the data's are its bias.", kind="input", section=_MODELS
    )
    future: Input | None = option(
        None,
        "The model's run of the future. Its frequencies less the historical run's are the change.",
        kind="input",
        section=_MODELS,
    )
    change_var: str | None = option(
        None,
        "The variable of both runs whose change is split into that of frequencies and that within types. "
        "Left out: the classified field.",
        label="Variable whose change is split",
        kind="variable",
        of="future",
        section=_MODELS,
    )
    catalogue_file: Input | None = option(
        None, "A table of dates and types, such as the Grosswetterlagen, to compare with.", kind="input"
    )
    order: tuple[int, ...] = option(
        (), "Types by their present numbers, in the order wanted. The others follow.", low=0, high=63
    )
    name: tuple[str, ...] = option(
        (),
        "The name of one of the first method's types, as 0=NAO+, by its number after any ordering.",
        label="Names",
        kind="entries",
        parts=("NUMBER", "NAME"),
        free_text=True,
        in_form=False,
    )
    numbering: str = option(
        "pattern",
        "pattern: like types stand side by side, and numbers seldom change between runs. frequency: the commonest "
        "first. With both, matching types of all methods share a number. separate: by frequency, for each method.",
        choices=("pattern", "frequency", "separate"),
    )
    standardise: bool = option(
        True,
        "Standardise each day over space, so that only its pattern counts. "
        "Off: days are departures from the mean field, and their strength counts too.",
        off="Take days as departures from the mean field, so that their strength counts as well as their pattern.",
    )
    area_weights: bool = option(True, "Weigh each cell by its area.", off="Weigh all cells alike, whatever their area.")
    search: str = option(
        "thorough",
        "thorough: anneal many starts, so that the types hardly depend on the seed. "
        "quick: the best of 10 starts for k-means, and of the trainings for the autoencoder.",
        choices=("thorough", "quick"),
    )
    resamples: int = option(
        8,
        "Find the types again in this many resamples of the years. 0 also leaves out the halves and the red noise.",
        low=0,
        high=1000,
    )
    centre: tuple[float, float] | None = option(
        None,
        "The centre of the 16 Jenkinson-Collison points. Left out: the middle of the field.",
        kind="numbers",
        parts=("LAT", "LON"),
        unit="°",
        when=_JENKINSON,
    )
    every_cell: bool = option(
        False, "Also find the Jenkinson-Collison type at every cell that has room for its points.", when=_JENKINSON
    )
    promax_power: int = option(2, "The power of the promax rotation.", low=2, high=6, when=("method", ("pca",)))
    network: str = option(
        "sparse",
        "sparse: few nodes are active on a day, and each is one type. "
        "published: the paper's network, with two types a node.",
        choices=("sparse", "published"),
        **_NETWORK,
    )
    prune: bool = option(
        True,
        "Keep the best nodes, up to the number of types. Off: every live node gives types.",
        off="Let every live node of the network give types, not only the best.",
        **_NETWORK,
    )
    nodes: int = option(64, "The size of the hidden layer before pruning.", low=2, high=256, **_NETWORK)
    sweep: bool = option(
        False, "Try layers of 2 to 256 nodes, and take the size past which the loss hardly falls.", **_NETWORK
    )
    sparsity: float = option(
        0.25,
        "The penalty on active nodes. More gives tighter types; it is eased if under 93% of days get a type.",
        low=0,
        high=0.8,
        when=("network", ("sparse",)),
        section="Autoencoder",
    )
    max_congruence: float = option(
        0.87, "Two types more congruent than this are near-duplicates.", low=0.3, high=1, **_NETWORK
    )
    trainings: int = option(5, "Train from this many random starts, and keep the best.", low=1, high=100, **_NETWORK)
    epochs: int = option(50, "The most passes over the training days.", low=1, high=10_000, **_NETWORK)
    patience: int = option(
        5, "Stop after this many epochs with no better validation loss.", low=1, high=10_000, **_NETWORK
    )
    batch: int = option(32, "Days in one step of training.", unit="days", low=1, high=1024, **_NETWORK)
    learning_rate: float = option(0.001, "Adam's step size.", low=1e-7, high=1, **_NETWORK)

    def __post_init__(self) -> None:
        if str(self.types) == "auto":
            object.__setattr__(self, "types", None)
        super().__post_init__()

    def check(self) -> None:
        if not self.method:
            raise ClimguiError(f"No method is chosen. Choose from {', '.join(METHODS)}.", "method")
        if isinstance(self.saved_types, Result) and self.saved_types.analysis == "circulation":
            self._take_from(self.saved_types)
        self._complete_methods()
        if self.saved_types is None and self.types is not None:
            self.require_nodes(self.types)
        if self.change_var and not (self.historical and self.future):
            raise ClimguiError(
                f"Splitting the change of {self.change_var} needs two runs. Give --historical and --future.",
                "historical",
                "future",
            )
        if len(set(self.order)) < len(self.order):
            raise ClimguiError("The order names a type twice. Give each number once.", "order")
        if wrong := [number for number, _ in self.entries("name") if not number.isdecimal()]:
            raise ClimguiError(f"{wrong[0]!r} is not the number of a type. Write a name as 0=NAO+.", "name")

    def _take_from(self, saved: Result) -> None:
        held = [str(method) for method in saved.data["classifier"].to_numpy() if method != "table"]
        methods = [method for method in self.method if method in held]
        if self.method == _USUAL_METHODS and len(methods) < len(held):
            methods = held
        if not methods:
            raise ClimguiError(
                f"The saved types that can classify other days come from {', '.join(held) or 'no method'}, "
                f"not {', '.join(self.method)}. Choose among them.",
                "method",
            )
        if self.guide or self.guide_file:
            raise ClimguiError("Saved types are not fitted again, so they take no guide. Clear one of them.", "guide")
        count = int(saved.data["type_count"].sel(classifier=methods[0]))
        taken = {name: value for name, value in saved.provenance.params.items() if name in _INHERITED}
        kept = [method for method in self.method if method == "table" and self.catalogue_file]
        for name, value in (taken | {"types": min(max(count, 2), 64), "method": methods + kept}).items():
            object.__setattr__(self, name, tuple(value) if isinstance(value, list) else value)

    def _complete_methods(self) -> None:
        methods, guided = list(dict.fromkeys(self.method)), bool(self.guide or self.guide_file)
        if guided and "guided" not in methods:
            methods.insert(0, "guided")
        if self.catalogue_file and "table" not in methods:
            methods.append("table")
        if "guided" in methods and not guided and self.saved_types is None:
            raise ClimguiError("Guided types need a local variable. Name one as --guide.", "guide")
        if "table" in methods and not self.catalogue_file:
            raise ClimguiError("A given catalogue needs its table. Give it as --catalogue-file.", "catalogue_file")
        object.__setattr__(self, "method", tuple(methods))

    def fewest_nodes(self, types: int) -> int:
        return types if self.network == "sparse" else (types + 1) // 2

    def require_nodes(self, types: int) -> None:
        if "autoencoder" in self.method and self.prune and not self.sweep and self.nodes < self.fewest_nodes(types):
            raise ClimguiError(
                f"A layer of {self.nodes} nodes cannot give {types} types. "
                f"Give at least {self.fewest_nodes(types)} nodes, or ask for fewer types.",
                "nodes",
                "types",
            )
