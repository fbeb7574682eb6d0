"""From a record's chunks to its regimes, step by step: by the switching model, or by clusters of the chunks."""

from typing import NamedTuple

import numpy as np

from climgui.analyses.regimes.clustering import ChunkClusters, cluster, feature_space, refuse_too_few
from climgui.analyses.regimes.design import Chunks, Design
from climgui.analyses.regimes.evidence import RegimeEvidence
from climgui.analyses.regimes.model import RegimeModel, fit_regimes
from climgui.analyses.regimes.params import Recipe, RegimeParams
from climgui.analyses.regimes.record import RegimeRecord
from climgui.analyses.regimes.regressions import Regressions, Scaling
from climgui.core.progress import Progress
from climgui.stats.decomposition import principal_plane


class ChunkedRecord(NamedTuple):
    """A record with the regression in each of its chunks. Rows are those of the design, track after track."""

    record: RegimeRecord
    recipe: Recipe
    design: Design
    scaling: Scaling
    chunks: Chunks
    fitted: Regressions

    def by_row(self, label: np.ndarray) -> np.ndarray:
        """The (chunk,) labels for each row, or -1 outside the chunks."""
        return np.concatenate(self.chunks.label_rows(label, self.record, self.design))

    def by_chunk(self, rows: np.ndarray) -> np.ndarray:
        """The commonest of the (row,) labels in each chunk."""
        chunk, kinds = self.by_row(np.arange(len(self.chunks))), rows.max() + 2
        counts = np.bincount((chunk * kinds + rows + 1)[chunk >= 0], minlength=len(self.chunks) * kinds)
        return counts.reshape(-1, kinds).argmax(axis=1) - 1


class FoundRegimes(NamedTuple):
    clusters: ChunkClusters
    rows: np.ndarray  # (row,) the regime, or -1
    model: RegimeModel | None = None
    evidence: RegimeEvidence = RegimeEvidence("untested")

    def renumbered(self, number: np.ndarray) -> "FoundRegimes":
        """With `number[k]` in the place of regime k."""
        number = np.append(number, -1)
        model = self.model and self.model._replace(regime=number[self.model.regime])
        clusters = self.clusters._replace(label=number[self.clusters.label])
        return FoundRegimes(clusters, number[self.rows], model, self.evidence)


def find_regimes(
    data: ChunkedRecord, params: RegimeParams, progress: Progress, chosen: np.ndarray | None = None
) -> FoundRegimes:
    """The regimes of the `chosen` rows, or of all. They are numbered from the lowest mean of the target."""
    inner = np.ones(len(data.chunks), bool) if chosen is None else data.by_chunk(chosen.astype(int)) > 0
    fitted, evidence = data.fitted[inner], RegimeEvidence("untested")
    points = feature_space(fitted, data.scaling, params.features)(fitted) if inner.any() else np.empty((0, 1))
    refuse_too_few(points, params.clusters)
    embedding = np.full((len(inner), 2), np.nan)
    if params.fits_model:
        fit = fit_regimes(data.record, data.design, data.chunks, fitted, data.recipe, params, progress, chosen)
        if fit.model is not None:
            embedding[inner] = principal_plane(points, points)
            found = ChunkClusters(data.by_chunk(fit.state), embedding, fit.evidence.agreement, np.nan, "model", "full")
            return FoundRegimes(found, fit.state, fit.model, fit.evidence)
        evidence = fit.evidence  # the number that was asked for is not there, so k-means makes the cut
    found, agreement = cluster(points, fitted.target_mean, params, progress)
    label = np.full(len(inner), -1)
    label[inner], embedding[inner] = found.label, found.embedding
    rows = data.by_row(label)
    if chosen is not None:
        rows = _spread_over(rows, data.by_row(inner.astype(int)) > 0, chosen)
    if params.fits_model:
        found = found._replace(stability=agreement)
    return FoundRegimes(
        found._replace(label=label, embedding=embedding), rows, None, evidence._replace(agreement=agreement)
    )


def _spread_over(rows: np.ndarray, clustered: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """A spell's ends may lie in chunks that were not clustered. They take the label of the nearest row that was."""
    known = np.flatnonzero(clustered)
    nearest = np.interp(np.arange(len(rows)), known, np.arange(len(known))).round().astype(int)
    return np.where(chosen, rows[known[nearest]], -1)
