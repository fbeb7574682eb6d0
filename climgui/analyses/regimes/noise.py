"""The noise that regimes must beat: one Gaussian process with any spectrum, seen through any rising function.

Waves and rain are skewed, and vary more in one season. A switching model gains from that alone, with a state for
high values and one for low. So the gain is measured again on normal scores, which have neither trait.
"""

import numpy as np
from scipy.special import ndtri

from climgui.analyses.regimes.validation import FEWEST_CHUNKS, Sample, SplitHalves, is_significant
from climgui.core.progress import Progress
from climgui.stats.decomposition import z_scores
from climgui.stats.runs import run_bounds

_AT_A_BOUND = 0.02  # of the steps: so many at exactly the lowest or highest value are no chance
_KEPT = 0.1  # of the gain: less than this is what the estimates of the skew and the cycles leave behind
_GAP = 1  # standard deviations
_LEAST_SPREAD = 0.3  # of a variable's mean one, in any season


def fit_cycle(values: np.ndarray, harmonics: np.ndarray) -> np.ndarray:
    """(term, harmonic) by least squares. A ridge keeps a yearly cycle that is fitted to some weeks within bounds."""
    gram = harmonics @ harmonics.T
    return np.linalg.solve(gram + 1e-4 * gram[0, 0] * np.eye(len(gram)), harmonics @ values.T).T


def beats_noise(
    sample: Sample, harmonics: np.ndarray, count: int, claimed: float, of_waves: bool, progress: Progress
) -> bool:
    """Whether `count` regimes keep a share of the `claimed` gain a step, and gain more than on Gaussian noise.

    `harmonics` is (harmonic, step). Normal scores would hide distinct states such as ice, so those get none.
    """
    values = sample.steps.values
    if _has_distinct_states(sample, of_waves):
        departures = values - fit_cycle(values, harmonics) @ harmonics
    else:
        sample = _as_normal_scores(sample, harmonics)
        chunks = np.bincount(sample.second[sample.chunk_bounds()[0]], minlength=2)
        if chunks.min() < max(FEWEST_CHUNKS, count):
            return False
        departures = sample.steps.values
    gain = _gain(sample, count, progress)
    if not is_significant(gain) or gain.mean() < _KEPT * claimed:
        return False
    return is_significant(gain - _gain(sample.with_values(_surrogate(departures, sample.seed)), count, progress))


def _has_distinct_states(sample: Sample, of_waves: bool) -> bool:
    """Whether a term usually stays for half a chunk at a bound, or beyond a gap in its values. Noise flickers there.

    Waves that are ever still for a whole chunk are under ice.
    """

    def lengths(holds: np.ndarray) -> np.ndarray:
        starts, stops = run_bounds(sample.steps.follows, holds)
        return (stops - starts)[holds[starts]]

    terms = sample.steps.values[sample.steps.given :]
    if of_waves and lengths(_at_a_bound(terms[-1])).max(initial=0) >= sample.spell:
        return True
    states = (holds for values in terms for holds in (_at_a_bound(values), _beyond_a_gap(values)) if holds.any())
    return any(2 * np.median(lengths(holds)) >= sample.spell for holds in states)


def _as_normal_scores(sample: Sample, harmonics: np.ndarray) -> Sample:
    """Without skew and cycles. Steps at a bound, such as dry hours, have no score and are left out."""
    bound = np.array([_at_a_bound(values) for values in sample.steps.values[sample.steps.given :]])
    rows = np.flatnonzero(~bound.any(axis=0))
    kept = sample.take(rows)
    if not kept.steps.follows.any():
        return sample.take(rows[:0])
    scores = z_scores(
        _without_cycles(_normal_scores(sample.steps.values)[:, rows], kept.steps.follows, harmonics[:, rows])
    )
    # What is left of a term with a bound is a Gaussian that is cut short, and is not to be stretched into a whole one.
    whole = np.r_[np.ones(sample.steps.given, bool), ~bound.any(axis=1)]
    scores[whole] = _normal_scores(scores[whole])
    return kept.with_values(scores)


def _beyond_a_gap(values: np.ndarray) -> np.ndarray:
    """(step,) whether each value lies above the widest gap between percentiles; none does if that is narrow."""
    percentiles = np.sort(values)[np.arange(2, 99) * len(values) // 100]
    widest = np.diff(percentiles).argmax()
    low, high = percentiles[widest : widest + 2]
    is_wide = high - low > _GAP * values.std()
    return values > (low + high) / 2 if is_wide else np.zeros(len(values), bool)


def _at_a_bound(values: np.ndarray) -> np.ndarray:
    """(step,) whether each value is the lowest or the highest, where many are."""
    found = np.zeros(len(values), bool)
    for bound in (values == values.min(), values == values.max()):
        if _AT_A_BOUND < bound.mean() < 1:
            found |= bound
    return found


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """(term, step) the Gaussian quantile at each value's rank. Equal values share their mean rank."""
    scores = np.empty(values.shape)
    for term, own in enumerate(values):
        _, level, counts = np.unique(own, return_inverse=True, return_counts=True)
        scores[term] = ndtri((counts.cumsum() - counts / 2) / len(own))[level]
    return scores


def _without_cycles(scores: np.ndarray, follows: np.ndarray, harmonics: np.ndarray) -> np.ndarray:
    """(term, step) the departures from the cycle of the mean, over the cycle of their spread.

    The spread is that of the changes from step to step, which a few years show far better than that of the values.
    """
    departures = scores - fit_cycle(scores, harmonics) @ harmonics
    changes = np.abs(np.diff(departures, prepend=0))[:, follows]
    spread = fit_cycle(changes, harmonics[:, follows]) @ harmonics
    return departures / np.maximum(spread, _LEAST_SPREAD * changes.mean(axis=1, keepdims=True) + 1e-12)


def _surrogate(values: np.ndarray, seed: int) -> np.ndarray:
    """(term, step) Gaussian noise with the same spectra and cross-spectra, by random phases.

    Regimes also gain by imitating a memory longer than one step. This noise shows how much.
    """
    from scipy.fft import irfft, next_fast_len, rfft

    length = values.shape[1]
    padded = next_fast_len(length, real=True)
    spectrum = rfft(values - values.mean(axis=1, keepdims=True), padded)
    turn = np.exp(2j * np.pi * np.random.default_rng(seed).random(spectrum.shape[1]))
    return irfft(spectrum * turn, padded)[:, :length]


def _gain(sample: Sample, count: int, progress: Progress) -> np.ndarray:
    """The (step,) held-out gain of `count` regimes over one.

    A step after a gap counts for nothing: after dry hours it is always near the bound, which a state could learn.
    """
    halves = SplitHalves(sample, progress)
    return np.where(sample.steps.follows, halves.held_out(count) - halves.held_out(1), 0)
