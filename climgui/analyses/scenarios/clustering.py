"""A division into clusters, each with one scenario that stands for it."""

from typing import NamedTuple

import numpy as np


class Clustering(NamedTuple):
    medoids: np.ndarray
    labels: np.ndarray

    def in_order_of(self, levels: np.ndarray) -> "Clustering":
        """Numbered by the level of their medoids, lowest first."""
        order = np.lexsort((self.medoids, levels[self.medoids]))
        return Clustering(self.medoids[order], np.argsort(order)[self.labels])

    def to_medoid(self, distances: np.ndarray) -> np.ndarray:
        return distances[self.medoids[self.labels], np.arange(len(self.labels))]

    def weights(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.medoids)) / len(self.labels)
