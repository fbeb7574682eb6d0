"""The names of pipelines, and what they stand for."""

import re
from dataclasses import dataclass

from climgui.core.errors import ClimguiError

STANDARD = ("mean", "l2", "pca95", "fourier95", "haar95", "mlcc", "dtw")
REFERENCES = ("l2", "mlcc", "dtw", "kshape")
SCORES = ("index", "fidelity", "within", "consensus")
TRANSFORMS = ("pca", "fourier", "haar")
KSHAPE_CENTROIDS = "kshape-centroids"
REDUCTION_SWEEP = (
    *(f"{transform}{share}" for transform in TRANSFORMS for share in (50, 70, 80, 90, 95, 99)),
    *(f"haar-level{level}" for level in range(1, 7)),
    "mean",
    "l2",
)


@dataclass(frozen=True)
class Pipeline:
    family: str
    amount: float = 0  # the percentage of variance kept, or the Haar level

    @classmethod
    def parse(cls, name: str) -> "Pipeline":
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
            "or haar with a percentage up to 100, as in pca95; or a Haar level, as in haar-level4."
        )
