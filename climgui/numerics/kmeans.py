"""k-means."""

import numpy as np


def kmeans(points: np.ndarray, clusters: int, seed: int, starts: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """The label of each row, and the centres, from the best of several starts."""
    from sklearn.cluster import KMeans

    fitted = KMeans(clusters, n_init=starts, random_state=seed).fit(points)
    return fitted.labels_, fitted.cluster_centers_
