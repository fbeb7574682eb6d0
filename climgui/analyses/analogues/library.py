"""The past situations that may serve as analogues, with what followed each."""

import numpy as np

from climgui.analyses.analogues.baseline import BLOCK_ROWS, NetworkBaseline, RidgeBaseline, has_common_zeros
from climgui.analyses.analogues.record import steps_ahead
from climgui.core.progress import Progress

STAYS_ZERO = -1e30  # a residual that no baseline lifts off the floor


class AnalogueLibrary:
    """The windows at `positions`: their (window, column) `features`, and their (window, lead) `residuals`.

    A residual is `(future - centre) / scale` by the baseline of its own time, and a member of a forecast is
    `restore(centre + scale * residual)` by the baseline of the issue time.
    """

    def __init__(self, baseline: RidgeBaseline | NetworkBaseline, positions: np.ndarray, progress: Progress) -> None:
        self.baseline, self.positions = baseline, positions
        self.ridge = ridge = baseline.ridge if isinstance(baseline, NetworkBaseline) else baseline
        self.record, self.windows = record, windows = ridge.record, ridge.windows
        seen = record.values[: positions.max() + windows.horizon + 1]
        self._floor = 0.0 if record.is_non_negative(len(seen)) else -np.inf
        # A highest value that recurs is a bound, as with ice cover or humidity.
        highest = np.nanmax(seen)
        self._ceiling = highest if np.sum(seen == highest) > 5 + 0.002 * len(seen) else np.inf
        self.features = np.empty((len(positions), len(ridge.group_of_column)), np.float32)
        self.residuals = np.empty((len(positions), windows.horizon), np.float32)

        def fill(start: int) -> None:
            rows = slice(start, start + BLOCK_ROWS)
            self.features[rows], (centre, scale) = baseline.describe(positions[rows])
            self.residuals[rows] = (ridge.futures(positions[rows]) - centre) / scale

        progress.map(fill, range(0, len(positions), BLOCK_ROWS))
        # No rain, no sun and no waves are states, and stay so however the other values are adjusted.
        self.keeps_zeros = ridge.adjust != "none" and has_common_zeros(record, len(seen))
        if self.keeps_zeros:
            np.copyto(self.residuals, STAYS_ZERO, where=steps_ahead(record.values == 0, positions, windows.horizon))

    def restore(self, values: np.ndarray) -> np.ndarray:
        """From baseline plus residual to the variable's own units and bounds."""
        return np.clip(self.ridge.in_units(values), self._floor, float(self._ceiling))
