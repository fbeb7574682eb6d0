"""The forecast at the time cursor, made again from the series that a result holds."""

from __future__ import annotations

import threading

import numpy as np

from climgui.analyses.analogues.library import Windows
from climgui.analyses.analogues.model import Settings
from climgui.analyses.analogues.outlook import Forecaster, Outlook
from climgui.analyses.analogues.params import AnalogueParams
from climgui.analyses.analogues.record import AnalogueRecord
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.core.views import Control, Focus

# Visiting an analogue moves the cursor, so the forecast can be told to stay where it is.
ISSUED = Control("issued", "Issued", ("at the cursor", "as in the run"), "at the cursor")


class CursorForecast:
    """Shared by a result's views, so that a click is computed once."""

    def __init__(self, result: Result) -> None:
        data, params = result.data, AnalogueParams(**result.provenance.params)
        self.record = AnalogueRecord.from_result(data)
        windows = Windows(int(data.attrs["history_steps"]), data.sizes["lead"], params.method != "forest")
        weights = dict(zip(map(str, data["feature"].to_numpy()), data["feature_weight"].to_numpy(), strict=True))
        settings = Settings(
            data.attrs["adjust"],
            bool(data.attrs["cycles"]),
            weights,
            data["widening"].to_numpy() if "widening" in data else None,
        )
        self.forecaster = Forecaster(self.record, windows, params, int(data.attrs["training_steps"]), settings)
        self._run_time = int(data["forecast_issue_time"])
        self._lock = threading.Lock()
        self._latest: Outlook | None = None

    def at(self, focus: Focus) -> Outlook:
        possible = self.forecaster.possible_issues()
        times = self.record.times[possible]
        time = focus.time if focus.value(ISSUED) == ISSUED.default else None
        if time is None or time < times[0]:
            time = self._run_time
        position = int(possible[np.searchsorted(times, time, side="right") - 1])
        with self._lock:
            if self._latest is None or self._latest.position != position:
                self._latest = self.forecaster.outlook(position, Progress())
            return self._latest
