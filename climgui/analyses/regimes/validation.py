"""How many regimes a record has: models are fitted on each half of it, and tried on the other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from climgui.analyses.regimes.evidence import AGREED
from climgui.analyses.regimes.lasso import Batch, fit_chunks
from climgui.analyses.regimes.switching import (
    LIGHT_TAILS,
    StatePath,
    Steps,
    SwitchingModel,
    has_light_tails,
    train,
    viterbi,
)
from climgui.core.progress import Progress
from climgui.stats.clustering import adjusted_rand, kmeans
from climgui.stats.runs import run_bounds

FEWEST_CHUNKS = 4  # in each half
_MOST_REGIMES = 8
_WORTHWHILE = 0.1  # the share of the gain in likelihood that more regimes must add, unless they are distinct
_RECOVERED, _DISTINCT = 0.6, 0.96  # Jaccard indices between a regime's steps under one half's model and the other's
_STANDARD_ERRORS = 3
_CONFIRMATIONS, _STRETCHES = 10, 24  # further halves, each drawn from so many stretches
_SETTLED = 0.85  # their mean adjusted Rand index, under which another draw of them may well refuse the number
_BATCHES = 40  # stretches of the record, whose scatter gives a gain's standard error
_KMEANS_STARTS, _TRIAL_ROUNDS, _ROUNDS = 2, 4, 12
_TRIAL_STEPS, _TRIAL_STRETCH = 6000, 250  # starts are compared on so many steps of a half, in stretches of so many


class Sample(NamedTuple):
    """The steps that models are compared on."""

    steps: Steps
    chunk: np.ndarray  # (step,) the chunk that it lies in, or -1
    second: np.ndarray  # (step,) whether it is in the second half
    spell: int  # the steps in a chunk
    alpha: float
    seed: int

    def take(self, rows: np.ndarray) -> "Sample":
        return self._replace(steps=self.steps.take(rows), chunk=self.chunk[rows], second=self.second[rows])

    def with_values(self, values: np.ndarray) -> "Sample":
        return self._replace(steps=self.steps._replace(values=values.astype(np.float32)))

    def chunk_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        first, stop = run_bounds(np.ones(len(self.chunk), bool), self.chunk)
        return first[self.chunk[first] >= 0], stop[self.chunk[first] >= 0]


class Trial(NamedTuple):
    """One number of regimes, fitted on each half."""

    regimes: int
    model: SwitchingModel  # of the half that suits the whole sample better
    held_out: np.ndarray  # (step,) log-likelihood under the other half's model
    fit: float  # the same, summed, in the composite likelihood
    agreement: float  # the adjusted Rand index between the two models' labels of the whole sample
    overlap: float  # the Jaccard index of the regime on which they agree least

    @property
    def agreed(self) -> bool:
        return self.agreement >= AGREED and self.overlap >= _RECOVERED


class Half:
    """It knows nothing of the other half, and has random starts of its own."""

    def __init__(self, sample: Sample, stream: int) -> None:
        self.sample, self._seed = sample, (2 + _CONFIRMATIONS) * sample.seed + stream
        self._first, self._stop = sample.chunk_bounds()
        every = len(sample.chunk) // _TRIAL_STEPS + 1
        self._rows = np.flatnonzero(np.arange(len(sample.chunk)) // _TRIAL_STRETCH % every == 0)
        self._few = sample.steps.take(self._rows)
        values = sample.steps.values.astype(float)
        batch = Batch(values, self._first, self._stop)
        fits = fit_chunks([batch], np.ones(len(values)), [sample.alpha], Progress(workers=1))
        slopes, levels = fits.coefficient[:, 0], fits.mean[:, sample.steps.given :]
        # Regimes may differ in any of these. Each gives a start, and the likelihood chooses between them.
        self._descriptions = [slopes, levels, levels[:, -1:], np.column_stack([levels, slopes, fits.variance**0.25])]

    def __len__(self) -> int:
        return len(self._first)

    def fit(self, count: int) -> tuple[SwitchingModel, StatePath]:
        """The likeliest model that training reaches from the clusters of the chunks."""
        steps, spell = self.sample.steps, self.sample.spell
        if count == 1:
            return train(steps, StatePath.first_guess(np.zeros(len(steps.follows), int)), spell, 2 * _ROUNDS)
        few, starts = self._few, (self._start(points, count)[self._rows] for points in self._descriptions)
        fits = [train(few, StatePath.first_guess(state), spell, _TRIAL_ROUNDS) for state in starts]
        best = train(few, max(fits, key=_likelihood)[1], spell, _ROUNDS)[0]
        return train(steps, viterbi(best, steps), spell, _ROUNDS)

    def with_likelier_tails(self, model: SwitchingModel) -> SwitchingModel:
        steps, spell = self.sample.steps, self.sample.spell
        if not has_light_tails(model, self._few, spell):
            return model
        return train(steps, StatePath.first_guess(viterbi(model, steps).state), spell, _ROUNDS, LIGHT_TAILS)[0]

    def _start(self, points: np.ndarray, count: int) -> np.ndarray:
        state = np.full(len(self.sample.chunk), -1)
        labels = kmeans(points.round(9), count, self._seed, _KMEANS_STARTS)[0]
        state[self.sample.chunk >= 0] = labels.repeat(self._stop - self._first)
        return state


def _likelihood(fit: tuple[SwitchingModel, StatePath]) -> float:
    return float(fit[1].likelihood.sum())


class SplitHalves:
    """Trials of any number of regimes on one sample."""

    def __init__(self, sample: Sample, progress: Progress) -> None:
        self.sample, self._progress = sample, progress
        self._halves = [Half(sample.take(np.flatnonzero(sample.second == k)), k) for k in (0, 1)]
        self.chunks = min(map(len, self._halves))
        self.trials: dict[int, Trial] = {}

    def trial(self, count: int) -> Trial:
        if count not in self.trials:
            self.trials[count] = self._try(count)
        return self.trials[count]

    def confirmations(self, count: int) -> list[float]:
        """The adjusted Rand index of random halves' regimes: of two partitions as likely, one may agree by luck.

        Halves are drawn until five in a row agree from the start, two disagree, or there are ten.
        """
        steps, random = self.sample.steps, np.random.default_rng(self.sample.seed)
        found = viterbi(self.trial(count).model, steps).state
        stretch = np.arange(len(found)) * _STRETCHES // len(found)
        indices: list[float] = []
        for stream in range(2, 2 + _CONFIRMATIONS):
            half = Half(self.sample.take(np.flatnonzero(random.permutation(_STRETCHES)[stretch] % 2)), stream)
            indices.append(adjusted_rand(found, viterbi(half.fit(count)[0], steps).state) if len(half) >= count else 0)
            failures = sum(index < AGREED for index in indices)
            if failures == 2 or (not failures and 2 * len(indices) == _CONFIRMATIONS):
                break
        return indices

    def held_out(self, count: int) -> np.ndarray:
        """(step,) the log-likelihood under the other half's model: what a trial gives, without its comparisons."""

        def unseen(at: int) -> np.ndarray:
            return self._unseen(at, self._halves[at].with_likelier_tails(self._halves[at].fit(count)[0]))

        return self._joined(self._progress.part(0, 0).map(unseen, (0, 1)))

    def _try(self, count: int) -> Trial:
        steps = self.sample.steps

        def with_half(at: int) -> tuple[SwitchingModel, StatePath, np.ndarray, np.ndarray]:
            heavy = self._halves[at].fit(count)[0]
            model, path = self._halves[at].with_likelier_tails(heavy), viterbi(heavy, steps)
            return model, path if model is heavy else viterbi(model, steps), path.likelihood, self._unseen(at, model)

        models, paths, composite, unseen = zip(*self._progress.part(0, 0).map(with_half, (0, 1)), strict=True)
        fit, held_out = float(np.where(self.sample.second, composite[0], composite[1]).sum()), self._joined(unseen)
        one, other = paths[0].state, paths[1].state
        better = int(paths[1].likelihood.sum() > paths[0].likelihood.sum())
        return Trial(count, models[better], held_out, fit, adjusted_rand(one, other), _least_overlap(one, other, count))

    def _unseen(self, at: int, model: SwitchingModel) -> np.ndarray:
        return viterbi(model, self._halves[1 - at].sample.steps, composite=False).likelihood

    def _joined(self, unseen: Sequence[np.ndarray]) -> np.ndarray:
        held_out = np.empty(len(self.sample.second))
        held_out[self.sample.second], held_out[~self.sample.second] = unseen
        return held_out


def _least_overlap(one: np.ndarray, other: np.ndarray, count: int) -> float:
    both = np.bincount(one * count + other, minlength=count**2).reshape(count, count)
    jaccard = both / np.maximum(both.sum(axis=0) + both.sum(axis=1)[:, None] - both, 1)
    return float(min(jaccard.max(axis=0).min(), jaccard.max(axis=1).min()))


def choose_count(halves: SplitHalves, baseline: np.ndarray) -> tuple[int, int]:
    """The number of regimes with the best held-out likelihood, among those on which the halves agree, and its rival.

    `baseline` is the (step,) held-out log-likelihood of one regime. Cutting a continuum finer always gains a little,
    so more regimes must add a worthwhile share to the gain, or else each be found again almost step for step.
    The rival is a number that other random starts and halves might give, or 0 if the choice is settled.
    """
    chosen, rival, held_out, best, idle = 1, 0, baseline, 0.0, 0
    for count in range(2, min(_MOST_REGIMES, halves.chunks // 2) + 1):
        trial = halves.trial(count)
        gain = (trial.held_out - baseline).sum()
        next_in_line = chosen in (1, count - 1)
        worthwhile = next_in_line and gain > (1 + _WORTHWHILE) * (held_out - baseline).sum()
        distinct = trial.overlap >= _DISTINCT
        gains = (worthwhile or distinct) and is_significant(trial.held_out - held_out)
        if gains and trial.agreed and (distinct or chosen == 1):
            chosen, rival, held_out = count, 0, trial.held_out
        elif gains and chosen > 1:
            indices = np.array(halves.confirmations(count) if trial.agreed else [])
            if trial.agreed and np.count_nonzero(indices < AGREED) < 2:
                chosen, rival, held_out = count, chosen if indices.mean() < _SETTLED else 0, trial.held_out
            else:
                rival = rival or count
        still_looking = chosen == 1 and gain > (1 + _WORTHWHILE) * best
        idle = 0 if chosen == count or still_looking else idle + 1
        best = max(best, gain)
        if idle == 2:
            break
    return chosen, rival


def is_significant(gain: np.ndarray) -> bool:
    """Whether the mean of a (step,) gain is well above 0, by the method of batch means."""
    means = np.array([batch.mean() for batch in np.array_split(gain, min(_BATCHES, len(gain)))])
    return bool(means.mean() > _STANDARD_ERRORS * means.std(ddof=1) / np.sqrt(len(means)))
