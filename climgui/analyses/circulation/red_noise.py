"""Whether the days cluster more than red noise of the same spectrum does, and the sweep that chooses how many types."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from climgui.analyses.circulation.classifier import match_types, one_hot
from climgui.analyses.circulation.training import TrainingDays
from climgui.analyses.circulation.validation import halves_of
from climgui.analyses.circulation.years import group_means
from climgui.cf.calendars import to_dates
from climgui.core.progress import Progress
from climgui.core.result import described
from climgui.data.field_components import leading_components
from climgui.stats.annealing import Effort, annealed_kmeans
from climgui.stats.clustering import nearest_centre
from climgui.stats.decomposition import principal_axes
from climgui.stats.significance import phase_surrogate

MOST_SWEPT = 20
_SURROGATES, _COMPONENTS = 19, 16
_CLEAR = 3  # standard deviations of the surrogates, by which the days must lead
_STEADY = 70  # per cent of days that keep their type between the halves
_TEST_EFFORT, _SWEEP_EFFORT = Effort(2, 0, 1, 20, 2), Effort(8, 2, 2, 20, 5)


@dataclass(frozen=True, eq=False)
class NoiseTest:
    """The per cent of variance that k-means explains, for the days and for noise, by the same brief search."""

    sizes: np.ndarray
    observed: np.ndarray  # (size,)
    noise: np.ndarray  # (surrogate, size)

    @property
    def passed(self) -> np.ndarray:
        clear = self.noise.mean(axis=0) + _CLEAR * self.noise.std(axis=0, ddof=1)
        return self.observed > np.maximum(self.noise.max(axis=0), clear)

    @property
    def gap(self) -> np.ndarray:
        """The logarithm of the variance left within the types of noise, over that left within the days' types."""
        return np.log(np.maximum(100 - self.noise.mean(axis=0), 1e-6) / np.maximum(100 - self.observed, 1e-6))

    def to_variables(self) -> dict[str, Any]:
        on = "tested_types"
        return {
            on: (on, self.sizes),
            "tested_variance": (on, self.observed, described("Variance of the leading components between types", "%")),
            "noise_variance": (("surrogate", on), self.noise, described("The same for red noise", "%")),
            "beats_noise": (on, self.passed.astype(np.int8), {"long_name": "1 where the days cluster more than noise"}),
        }


class _Surrogates:
    """Gaussian fields with the days' spectra and cross-spectra, and each calendar month's mean and spread.

    They are made from the fields as they were before each day was standardised, and then standardised in turn:
    that step alone would make noise look clustered.
    """

    def __init__(self, training: TrainingDays, progress: Progress) -> None:
        from scipy.fft import rfft

        days, self._standardise = training.whole, training.params.standardise
        own = [training.loadings]
        if len(days.layers) > 1:
            own = [leading_components(layer.matrix, 6, progress).loadings for layer in days.layers]
        parts = [
            each[:, :_COMPONENTS] * (layer.matrix.spread / layer.matrix.spread.mean())[:, None]
            for each, layer in zip(own, days.layers, strict=True)
        ]
        self._ends, self.fields = np.cumsum([part.shape[1] for part in parts])[:-1], np.hstack(parts).astype(np.float32)
        month = np.unique(days.by_row(to_dates(days.axis.times, days.axis.calendar).month), return_inverse=True)[1]
        self._mean = group_means(month, self.fields)[2][month].astype(np.float32)
        departures = self.fields - self._mean
        self._spread = np.sqrt(group_means(month, departures**2)[2][month] + 1e-20).astype(np.float32)
        self._spectrum = rfft(departures / self._spread, axis=0)

    def draw(self, random: np.random.Generator) -> np.ndarray:
        return self._mean + self._spread * phase_surrogate(self._spectrum, len(self.fields), random)

    def points(self, fields: np.ndarray) -> np.ndarray:
        """As they are clustered: centred, and with their columns in order of variance."""
        if self._standardise:
            parts = np.split(fields, self._ends, axis=1)
            fields = np.hstack([part / np.sqrt(np.vecdot(part, part) + 1e-30)[:, None] for part in parts])
        fields = fields - fields.mean(axis=0)
        return fields @ principal_axes(fields)[1][:, :_COMPONENTS]


def noise_test(training: TrainingDays, sizes: np.ndarray, progress: Progress) -> NoiseTest:
    surrogates = _Surrogates(training, progress.part(0, 0))

    def explained(number: int) -> list[float]:
        random = training.random(f"noise {number}")
        points = surrogates.points(surrogates.draw(random) if number else surrogates.fields)
        shares = []
        for size in sizes:
            centres = annealed_kmeans(points, size, random, progress.part(0, 0), _TEST_EFFORT).astype(np.float32)
            gains = (2 * centres @ points.T - (centres**2).sum(axis=1, keepdims=True)).max(axis=0)
            shares.append(100 * gains.sum(dtype=float) / max((points**2).sum(dtype=float), 1e-30))
        return shares

    observed, *noise = progress.map(explained, range(_SURROGATES + 1))
    return NoiseTest(sizes, np.array(observed), np.array(noise))


def sweep(training: TrainingDays, most: int, progress: Progress) -> tuple[int, dict[str, Any]]:
    """The number of types, from 2 to `most`, and the variables that show why.

    Of the numbers that beat red noise and are steady between the halves, it is that which leads noise by most.
    Without any, it is the steadiest of those that beat noise, or of all.
    """
    test = noise_test(training, np.arange(2, most + 1), progress.part(0, 0.7))
    halves, part = halves_of(training), progress.part(0.7, 1)

    def agreement(size: int) -> float:
        random, points = training.random(f"sweep {size}"), training.loadings
        found = [annealed_kmeans(points[rows], size, random, part.part(0, 0), _SWEEP_EFFORT) for rows in halves]
        first, second = (one_hot(nearest_centre(points, centres), size) for centres in found)
        shared = first.T @ second
        return float(100 * shared[np.arange(size), match_types(shared)].sum() / len(points))

    steadiness = np.array(part.map(agreement, test.sizes))
    good = test.passed & (steadiness >= _STEADY)
    merit = np.where(good, test.gap, -np.inf) if good.any() else steadiness + 100 * test.passed
    attrs = described("Days that keep their type between the halves", "%")
    chosen = int(test.sizes[merit.argmax()])
    return chosen, test.to_variables() | {
        "tested_agreement": ("tested_types", steadiness, attrs),
        "chosen_types": ((), chosen, {"long_name": "Number of types that the sweep chose"}),
    }
