"""Choosing the forest's settings, by forecasting the end of the training period from its beginning."""

import numpy as np

from climgui.analyses.analogues.library import SHAPE, Library, Windows, windows_before
from climgui.analyses.analogues.model import Model, Settings, build_library
from climgui.analyses.analogues.params import AnalogueParams
from climgui.analyses.analogues.record import AnalogueRecord
from climgui.analyses.analogues.scores import MEDIAN, crps
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress

_TRIALS, _CALIBRATION_TRIALS, _LIBRARY_WINDOWS = 1200, 5000, 45_000
_START = {"level": 0.4, "hour": 0.4, "weekday": 0.0, "season": 0.4}
_PREDICTOR_START = 0.0
_WEIGHTS = (0.0, 0.15, 0.4, 1.0)
_MOST_WIDENING = 1.5
_WORTHWHILE = 0.998  # a smaller gain is noise


def choose_settings(
    record: AnalogueRecord, windows: Windows, end: int, params: AnalogueParams, progress: Progress
) -> Settings:
    if params.method != "forest":
        return Settings()
    positions = windows_before(record, windows, end)
    split = positions[len(positions) * 3 // 4]
    if len(windows_before(record, windows, split)) < 2:
        split = end
    quick = params.replace(trees=min(params.trees, 4))
    held_out = np.random.default_rng(params.seed).permutation(positions[len(positions) * 3 // 4 :])

    def trial(library: Library, weights: dict[str, float], count: int) -> tuple[np.ndarray, np.ndarray]:
        """Quantiles and observations, of fewer forecasts where the horizon is long."""
        progress.check()
        issues = held_out[: count * 24 // max(windows.horizon, 24) + 1]
        model = Model(library, Settings(weights=weights), quick, Progress(workers=1))
        return model.forecast(issues)[0], record.ahead(issues, windows.horizon)

    def score(library: Library, weights: dict[str, float]) -> float:
        """A geometric mean over leads that favours the short ones, whose errors are small and which are few."""
        by_lead = crps(*trial(library, weights, _TRIALS)).mean(axis=0) + 1e-30
        return float(np.exp(np.average(np.log(by_lead), weights=np.arange(1, len(by_lead) + 1) ** -0.5)))

    def library_for(adjust: str, cycles: bool = False) -> Library:
        settings = Settings(adjust, cycles)
        return build_library(record, windows, split, settings, params.seed, Progress(workers=1), _LIBRARY_WINDOWS)

    libraries = progress.part(0, 0.1).map(library_for, _adjustments(record, end, params))
    fixed, names = params.fixed_weights(), [name for name in libraries[0].group_names if name != SHAPE]
    if unknown := sorted(fixed.keys() - set(names)):
        raise ClimguiError(f"There is nothing named {unknown[0]!r} to weight. Choose from {', '.join(names)}.")
    weights = {name: fixed.get(name, _START.get(name, _PREDICTOR_START)) for name in names}
    scores = progress.part(0.1, 0.2).map(lambda library: score(library, weights), libraries)
    library, best = libraries[int(np.argmin(scores))], min(scores)
    if library.adjust != "none":
        detailed = library_for(library.adjust, cycles=True)
        if (detailed_score := score(detailed, weights)) < _WORTHWHILE * best:
            library, best = detailed, detailed_score
    free = [name for name in names if name not in fixed]
    for done, name in enumerate(free):
        tried = [weights | {name: weight} for weight in _WEIGHTS if weight != weights[name]]
        share = progress.part(0.2 + 0.8 * done / len(free), 0.2 + 0.8 * (done + 1) / len(free))
        scores = share.map(lambda candidate: score(library, candidate), tried)
        if min(scores) < _WORTHWHILE * best:
            weights, best = tried[int(np.argmin(scores))], min(scores)
    widening = None if library.adjust == "none" else _widening(*trial(library, weights, _CALIBRATION_TRIALS))
    return Settings(library.adjust, library.cycles, weights, widening)


def _widening(quantiles: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """By how much the 90% interval must grow to hold 91% of the trials, smoothed over leads.

    Analogues know nothing of how a record drifts, so they tend to be too sure. They are never narrowed, and the
    extra point allows for the trials' own sampling error.
    """
    error = observed - quantiles[..., MEDIAN]
    reach = np.where(error > 0, quantiles[..., -1], quantiles[..., 0]) - quantiles[..., MEDIAN]
    needed = np.percentile(np.abs(error) / (np.abs(reach) + 1e-30), 91, axis=0).clip(1, _MOST_WIDENING)
    lead = np.log(np.arange(1, len(needed) + 1))
    smooth = np.polyval(np.polyfit(lead, needed, 3), lead) if len(needed) > 4 else needed
    return smooth.clip(1, _MOST_WIDENING).astype(np.float32)


def _adjustments(record: AnalogueRecord, end: int, params: AnalogueParams) -> list[str]:
    lowest = np.nanmin(record.values[:end])
    if params.adjust == "scale" and lowest < 0:
        raise ClimguiError(f"{record.name} goes down to {lowest:g}, so it cannot be scaled. Adjust it by shift.")
    if params.adjust != "auto":
        return [params.adjust]
    return ["none", "shift", "scale"] if lowest >= 0 else ["none", "shift"]
