"""The k-Shape algorithm itself, with its centroids, from tslearn."""

import threading
import warnings
from typing import Any

import numpy as np

from climgui.analyses.scenarios.clustering import Clustering
from climgui.analyses.scenarios.pipelines import KSHAPE_CENTROIDS
from climgui.analyses.scenarios.representations import block_sums
from climgui.analyses.scenarios.waiting import cancellably
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.stats.decomposition import z_scores

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "h5py")  # only saving its models needs that
    from tslearn.clustering import KShape

LONGEST = 180  # each centroid costs the cube of the length
_ONE_FIT_AT_A_TIME = threading.Lock()  # tslearn's parallel kernels abort when two threads run them


def k_shape(
    series: np.ndarray, distances: np.ndarray, clusters: int, random: np.random.Generator, progress: Progress
) -> Clustering:
    """Each cluster's medoid is its member nearest to the others."""

    class CancellableKShape(KShape):
        def _shape_extraction(self, *arguments: Any) -> Any:
            progress.check()
            return super()._shape_extraction(*arguments)

    if (length := series.shape[2]) > LONGEST:
        progress.note(f"{KSHAPE_CENTROIDS} averaged the {length:,} steps into {LONGEST} blocks.")
        series = block_sums(z_scores(series), LONGEST)
    model = CancellableKShape(clusters, max_iter=20, random_state=int(random.integers(2**31)))

    def fit() -> np.ndarray | None:
        with _ONE_FIT_AT_A_TIME:
            progress.check()
            return model.fit(series.transpose(0, 2, 1)).labels_

    labels = cancellably(fit, progress.part(0, 0, "k-Shape, which tslearn compiles on first use"))
    if labels is None or len(np.unique(labels)) < clusters:
        raise ClimguiError(
            f"{KSHAPE_CENTROIDS} could not fill {clusters} clusters. Ask for fewer, or use the pipeline kshape."
        )
    groups = [np.flatnonzero(labels == cluster) for cluster in range(clusters)]
    return Clustering(np.array([own[distances[np.ix_(own, own)].sum(axis=0).argmin()] for own in groups]), labels)
