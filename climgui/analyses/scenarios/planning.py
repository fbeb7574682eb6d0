"""From the user's options to a comparison that fits the data: defaults, limits and the time it will take."""

import math
from collections.abc import Sequence

import numpy as np

from climgui.analyses.scenarios.comparison import Comparison
from climgui.analyses.scenarios.params import ScenarioParams
from climgui.core.durations import format_duration, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.memory import require_memory
from climgui.core.progress import Progress

USUAL_CLUSTERS = 15
_BYTES_A_PAIR = 80
_COPIES_OF_THE_SERIES = 7
_SWEEP = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50)


def require_room(count: int, values_each: int, noun: str) -> None:
    size = _BYTES_A_PAIR * count**2 + 8 * _COPIES_OF_THE_SERIES * count * values_each
    fewer = "a smaller box, a coarser grid" if noun == "cells" else "fewer members"
    remedy = f"Choose {fewer}, a shorter period or a longer time step."
    require_memory(size, f"Comparing {count:,} {noun}", remedy)


def distinct_rows(series: np.ndarray) -> np.ndarray:
    """The first of each group of identical series."""
    first: dict[bytes, int] = {}
    for position, row in enumerate(series):
        first.setdefault((row + 0.0).tobytes(), position)  # adding zero makes -0 equal 0
    return np.array(list(first.values()))


def window_in_steps(params: ScenarioParams, step: int, progress: Progress) -> int | None:
    if params.window is None:
        return None
    steps, rest = divmod(parse_duration(params.window), step or 1)
    if rest and (params.mode == "space" or {"dtw", "mlcc"} & {params.reference, *params.pipelines}):
        effect = f"was rounded down to {counted(steps, 'step')}" if steps else "allows no shift, being under one step"
        progress.note(f"The window of {params.window} {effect} of {format_duration(step)}.")
    return steps


def plan(
    params: ScenarioParams,
    count: int,
    distinct: int,
    noun: str,
    step: int,
    progress: Progress,
    pinned: Sequence[int] = (),
) -> Comparison:
    clusters = params.clusters or max(min(USUAL_CLUSTERS, max(math.ceil(count / 3), 2), distinct), len(pinned))
    alike = " in shape" * params.z_normalise
    if clusters > count:
        raise ClimguiError(
            f"clusters is {clusters}, but there are only {count} {noun}. Ask for {count} or fewer, or select more data."
        )
    if distinct == 1:
        raise ClimguiError(f"All {count} {noun} are identical{alike}. Choose another variable or place.")
    if clusters > distinct:
        raise ClimguiError(
            f"clusters is {clusters}, but only {distinct} of the {count} {noun} differ{alike}. "
            f"Ask for {distinct} or fewer."
        )
    if clusters < len(pinned):
        raise ClimguiError(
            f"{len(pinned)} {noun} are pinned, but clusters is {clusters}. Ask for more clusters, or pin fewer."
        )
    if params.clusters is None and clusters != USUAL_CLUSTERS:
        progress.note(f"The number of clusters was set to {clusters}, for {count} {noun}.")
    tried = sorted(k for k in {*_SWEEP, clusters} if len(pinned) <= k <= max(distinct // 2, clusters))
    sweep = tuple(tried) if "clusters" in params.sweep and params.mode != "cells" else ()
    window = window_in_steps(params, step, progress)
    return Comparison(
        params.pipelines, params.reference, window, clusters, params.runs, params.seed, tuple(pinned), sweep
    )


def with_estimate(task: str, seconds: float) -> str:
    """The text for the progress bar. It is shown before the work starts."""
    if seconds < 5:
        return task
    unit, size = ("s", 1) if seconds < 90 else ("min", 60) if seconds < 5400 else ("h", 3600)
    return f"{task}: about {seconds / size:,.0f} {unit}"
