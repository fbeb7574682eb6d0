"""Regimes as the states of a switching model: its variables, its fit to a record, and its form in a result."""

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from climgui.analyses.regimes.design import Chunks, Design
from climgui.analyses.regimes.evidence import RegimeEvidence
from climgui.analyses.regimes.lasso import fit_covariance
from climgui.analyses.regimes.noise import beats_noise, fit_cycle
from climgui.analyses.regimes.params import Recipe, RegimeParams
from climgui.analyses.regimes.record import RegimeRecord
from climgui.analyses.regimes.regressions import Regressions, moments_by_label
from climgui.analyses.regimes.skew import LOG_OFFSET, SCORES, choose_transform, transformed
from climgui.analyses.regimes.switching import StatePath, Steps, SwitchingModel, estimate, train, viterbi
from climgui.analyses.regimes.validation import (
    FEWEST_CHUNKS,
    Sample,
    SplitHalves,
    choose_count,
    is_significant,
)
from climgui.cf.calendars import year_length
from climgui.core.durations import DAY
from climgui.core.progress import Progress
from climgui.core.result import described, described_by_row

_MOST_TERMS = 4
_MINOR, _LEADING = 0.25, 0.5  # of the weightiest term's coefficients
_MAGNITUDES = ("wave_height", "wave_period", "wind_speed")
_HARMONICS = 3  # of the year and of the day
_NOTABLE_CYCLE = 0.05  # of a variance
_CLEARER = 1.25  # regimes are of departures from the cycles only if those gain this many times as much
_MOST_SAMPLED, _STRETCHES = 48_000, 32  # steps that models are compared on, and the stretches they are taken in
_SHORT_RECORD_PARTS = 8
_FINAL_ROUNDS = 12


class Standardisation(NamedTuple):
    """From the design to the model's variables: (transformed value - centre) / scale - cycle."""

    terms: np.ndarray  # (term,) positions in the design; the target is last
    given: int  # as in `Steps`
    offset: np.ndarray  # (term,) NaN where no logarithm is taken
    quantiles: np.ndarray  # (term, score) NaN where no normal scores are taken
    centre: np.ndarray
    scale: np.ndarray
    cycle: np.ndarray  # (term, harmonic) of the seasonal and daily cycles; 0 where they are left in


class RegimeModel(NamedTuple):
    standardisation: Standardisation
    states: SwitchingModel
    regime: np.ndarray  # (state,) the regime that each stands for, or -1

    def label(self, record: RegimeRecord, design: Design) -> np.ndarray:
        """The regime of each row of the design, track after track."""
        return self.regime[viterbi(self.states, _steps(record, design, self.standardisation)).state]

    def to_variables(self, units: np.ndarray) -> dict[str, Any]:
        """`units` are those of the design's terms and the target."""
        own, states, pair = self.standardisation, self.states, ("model_state", "model_pair")
        is_plain = np.isnan(own.offset) & np.isnan(own.quantiles[:, 0])
        return {
            "model_position": ("model_term", own.terms, described("position among the predictors and the target")),
            "model_given": ((), own.given, described("number of terms without a law of their own")),
            "model_units": ("model_term", units[own.terms]),
            "model_scale_units": ("model_term", np.where(is_plain, units[own.terms], "1")),
            "model_offset": ("model_term", own.offset, described_by_row("offset of the logarithm", "model_units")),
            "model_quantile": (
                ("model_term", "model_score"),
                own.quantiles,
                described_by_row("values at normal scores from -3 to 3", "model_units"),
            ),
            "model_centre": ("model_term", own.centre, described_by_row("mean", "model_scale_units")),
            "model_scale": ("model_term", own.scale, described_by_row("standard deviation", "model_scale_units")),
            "model_cycle": (("model_term", "harmonic"), own.cycle, described("seasonal and daily cycle taken off")),
            "model_mean": (pair, states.mean, described("standardised mean, a step before and then at the step")),
            "model_covariance": ((*pair, "model_other"), states.covariance, described("standardised covariance")),
            "model_penalty": ((), states.penalty, described("minus the log-probability of a change of state")),
            "model_freedom": ((), states.freedom, described("degrees of freedom of the errors")),
            "model_regime": ("model_state", self.regime, described("the state's regime, or -1 for none")),
        }

    @classmethod
    def of(cls, data: xr.Dataset) -> "RegimeModel":
        def arrays(*names: str) -> list[np.ndarray]:
            return [data[f"model_{name}"].to_numpy() for name in names]

        terms, offset, centre, scale, cycle, mean, covariance, regime = arrays(
            "position", "offset", "centre", "scale", "cycle", "mean", "covariance", "regime"
        )
        quantiles = arrays("quantile")[0] if "model_quantile" in data else np.full((len(terms), len(SCORES)), np.nan)
        own = Standardisation(terms, int(data["model_given"]), offset, quantiles, centre, scale, cycle)
        return cls(
            own, SwitchingModel(mean, covariance, float(data["model_penalty"]), float(data["model_freedom"])), regime
        )


class ModelFit(NamedTuple):
    model: RegimeModel | None  # None where the number asked for is not there
    state: np.ndarray  # of each row of the design, track after track; -1 outside the chosen rows
    evidence: RegimeEvidence


def fit_regimes(
    record: RegimeRecord,
    design: Design,
    chunks: Chunks,
    fitted: Regressions,
    recipe: Recipe,
    params: RegimeParams,
    progress: Progress,
    chosen: np.ndarray | None = None,
) -> ModelFit:
    """The regimes of the `chosen` rows of the design, or of all. `fitted` holds the chunks among them."""
    chunk = np.concatenate(chunks.label_rows(np.arange(len(chunks)), record, design))
    rows = np.arange(len(chunk)) if chosen is None else np.flatnonzero(chosen)
    own = _standardisation(record, design, _leading_terms(design, fitted, rows, recipe.alpha), rows)
    steps, spell = _steps(record, design, own), record.steps_in(recipe.chunk, "chunk")
    if recipe.stride:  # sliding chunks own only a few steps each
        chunk = np.where(chunk < 0, -1, np.arange(len(chunk)) // spell)
    times, second = _times(record, design), np.zeros(len(chunk), bool)
    second[rows] = _second_half(times[rows], record.axis.calendar)
    sampled = rows[_stretches(len(rows))]
    sample = Sample(steps, chunk, second, spell, recipe.alpha, params.seed).take(sampled)
    first = sample.chunk_bounds()[0]
    if params.clusters == 1:
        start, evidence = None, RegimeEvidence("untested")
    elif np.bincount(sample.second[first], minlength=2).min() < max(FEWEST_CHUNKS, params.clusters or 0):
        start, evidence = None, RegimeEvidence("short")
    else:
        harmonics = _harmonics(record, times[sampled])
        start, evidence, cycle = _compare(
            sample, harmonics, params.clusters, chosen is None, record.is_of_waves, progress.part(0, 0.8)
        )
        if cycle is not None:
            steps = _steps(record, design, own := own._replace(cycle=cycle))
    inner = steps if chosen is None else steps.take(rows)
    path = StatePath.first_guess(np.zeros(len(rows), int)) if start is None else viterbi(start, inner)
    tails = {} if start is None else {"freedom": start.freedom}
    states, path = train(inner, path, spell, _FINAL_ROUNDS, check=progress.check, **tails)
    used, state = np.unique(path.state), np.full(len(chunk), -1)
    target = np.concatenate([track[-1] for track in design.values])[rows]
    used = used[np.argsort([target[path.state == k].mean() for k in used])]
    number = np.full(len(states.mean), -1)
    number[used] = range(len(used))
    state[rows] = number[path.state]
    states = states._replace(mean=states.mean[used], covariance=states.covariance[used])
    if params.clusters not in (None, len(used)):
        verdict = "unsteady" if evidence.verdict == "found" else evidence.verdict
        return ModelFit(None, state, evidence._replace(verdict=verdict))
    return ModelFit(RegimeModel(own, states, np.arange(len(used))), state, evidence)


def with_other_states(
    model: RegimeModel, record: RegimeRecord, design: Design, other: np.ndarray, regime: np.ndarray
) -> RegimeModel:
    """The model with a further state for each label in `other`, (row,) or -1. `regime` is that of every state."""
    steps, own = _steps(record, design, model.standardisation), model.states
    added = estimate(steps, StatePath.first_guess(other), 2)
    penalty = own.penalty + float(np.log((len(regime) - 1) / max(len(own.mean) - 1, 1)))
    states = SwitchingModel(
        np.vstack([own.mean, added.mean]), np.vstack([own.covariance, added.covariance]), penalty, own.freedom
    )
    return RegimeModel(model.standardisation, states, regime)


def _compare(
    sample: Sample, harmonics: np.ndarray, asked: int | None, may_remove_cycle: bool, of_waves: bool, progress: Progress
) -> tuple[SwitchingModel | None, RegimeEvidence, np.ndarray | None]:
    """The model to start from (None for one regime), the evidence, and the cycle if regimes are of departures."""
    values = sample.steps.values
    cycle = fit_cycle(values, harmonics)
    departures = sample.with_values(values - cycle @ harmonics)
    halves, anomalies = SplitHalves(sample, progress), SplitHalves(departures, progress)
    baseline = max(halves.trial(1).held_out, anomalies.trial(1).held_out, key=np.sum)
    notable = (departures.steps.values.var(axis=1) < (1 - _NOTABLE_CYCLE) * values.var(axis=1)).any()

    def clarity(of: SplitHalves) -> float:
        return of.trial(max(asked or 0, 2)).fit - anomalies.trial(1).fit

    removes = bool(may_remove_cycle and notable and clarity(anomalies) > _CLEARER * clarity(halves))
    halves = anomalies if removes else halves
    count, rival = (asked, 0) if asked else choose_count(halves, baseline)
    trial = halves.trial(count)
    best = trial if trial.regimes > 1 else max(halves.trials.values(), key=lambda tried: tried.held_out.sum())
    gain = best.held_out - baseline
    real = best.regimes > 1 and is_significant(gain)
    real = real and beats_noise(sample, harmonics, best.regimes, gain.mean(), of_waves, progress)
    needed = trial.regimes > 1 and (not asked or is_significant(trial.held_out - halves.trial(asked - 1).held_out))
    verdict = "found" if needed and trial.agreed else "unsteady"
    verdict = verdict if real else "none"
    tried = tuple(
        (count, float(sample.spell * (each.held_out - baseline).mean()), each.agreement)
        for count, each in sorted(halves.trials.items())
        if count > 1
    )
    if trial.regimes == 1 or not real:
        return None, RegimeEvidence(verdict, np.nan, tried), None
    for _ in range(2 if removes else 0):  # the first cycle took up some of the regimes' own differences in level
        state = viterbi(trial.model, sample.with_values(values - cycle @ harmonics).steps).state
        cycle = fit_cycle(values - trial.model.mean[state, len(values) :].T, harmonics)
    return trial.model, RegimeEvidence(verdict, trial.agreement, tried, rival), cycle if removes else None


def _leading_terms(design: Design, fitted: Regressions, rows: np.ndarray, alpha: float) -> list[int]:
    """The few terms to which LASSO gives most weight, in the chunks and over all the `rows`."""
    inside = np.full(sum(map(len, design.rows)), -1)
    inside[rows] = 0
    moments = moments_by_label(design, design.by_track(inside), 1, Progress(workers=1))[0]
    overall = fit_covariance(moments.correlation, alpha)
    weight = (np.abs(fitted.coefficient).sum(axis=0) / max(len(fitted.r2), 1) + np.abs(overall)).round(9)
    # A direction enters only where it leads: as a lesser term it makes the fit unsteady.
    minor = np.array([bool(term.factors[0].part) for term in design.terms]) & (weight < _LEADING * weight.max())
    ranked = [at for at in np.argsort(-weight, kind="stable").tolist() if weight[at] and not minor[at]]
    # The runner-up stays however light: a predictor that itself follows the target, as period does, hides the driver.
    return sorted(
        [at for rank, at in enumerate(ranked[:_MOST_TERMS]) if rank < 2 or weight[at] > _MINOR * weight.max()]
    )


def _standardisation(record: RegimeRecord, design: Design, leading: list[int], rows: np.ndarray) -> Standardisation:
    # A sine, lag or product follows from other values, so it gets no law of its own.
    given = [at for at in leading if not design.terms[at].plain or design.terms[at].factors[0].part]
    lawful = [at for at in leading if at not in given]
    terms = np.array([*given, *lawful, len(design.terms)])
    values = np.hstack([track[terms] for track in design.values])[:, rows]
    follows = np.diff(rows) == 1
    offset, quantiles = np.full(len(terms), np.nan), np.full((len(terms), len(SCORES)), np.nan)
    for at in range(len(given), len(terms)):
        offset[at], quantiles[at] = choose_transform(values[at], follows)
    if np.isfinite(offset[-1]):  # the target is then a power law of such magnitudes as wind speed
        for at, term in enumerate((design.terms[own] for own in lawful), len(given)):
            if record.quantity(term.factors[0].variable).family in _MAGNITUDES and values[at].min() >= 0:
                offset[at], quantiles[at] = LOG_OFFSET * values[at].mean() or np.nan, np.nan
    values = transformed(values, offset, quantiles)
    scale = np.where(np.ptp(values, axis=1) > 0, values.std(axis=1), 1)
    cycle = np.zeros((len(terms), 1 + 4 * _HARMONICS))
    return Standardisation(terms, len(given), offset, quantiles, values.mean(axis=1), scale, cycle)


def _steps(record: RegimeRecord, design: Design, own: Standardisation) -> Steps:
    values = transformed(np.hstack([track[own.terms] for track in design.values]), own.offset, own.quantiles)
    values = (values - own.centre[:, None]) / own.scale[:, None]
    if own.cycle.any():
        values -= own.cycle @ _harmonics(record, _times(record, design))
    follows = np.concatenate([np.diff(record.position[rows], prepend=-2) == 1 for rows in design.rows])
    return Steps(values.astype(np.float32), follows, own.given)


def _times(record: RegimeRecord, design: Design) -> np.ndarray:
    return record.axis.times[np.concatenate(design.rows)]


def _harmonics(record: RegimeRecord, times: np.ndarray) -> np.ndarray:
    """(harmonic, time): a constant, then cosines and sines of the year and of the day."""
    periods = (year_length(record.axis.calendar), DAY)
    angles = np.array([2 * np.pi * (times % period) / period for period in periods])
    turns = np.cos(angles) + 1j * np.sin(angles)
    turns[1] *= record.step < DAY
    waves = np.vstack(list(accumulate([turns] * _HARMONICS, np.multiply)))
    return np.vstack([np.ones(len(times)), waves.real, waves.imag])


def _second_half(times: np.ndarray, calendar: str) -> np.ndarray:
    """Which times make the later half. Under two years, every other eighth, so that both halves have all seasons."""
    parts = 2 if np.ptp(times) > 1.9 * year_length(calendar) else _SHORT_RECORD_PARTS
    return np.searchsorted(np.quantile(times, np.arange(1, parts) / parts), times) % 2 == 1


def _stretches(count: int) -> np.ndarray:
    """All positions below `count` or, if they are too many, stretches of them that fall in no fixed season."""
    if count <= _MOST_SAMPLED:
        return np.arange(count)
    length, spacing = _MOST_SAMPLED // _STRETCHES, count // _STRETCHES
    starts = spacing * np.arange(_STRETCHES) + np.random.default_rng(0).integers(0, spacing - length + 1, _STRETCHES)
    return (starts[:, None] + np.arange(length)).ravel()
