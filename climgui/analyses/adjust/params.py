"""The options of bias adjustment."""

from dataclasses import dataclass

from climgui.analyses.analysis import Params
from climgui.core.durations import DAY, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.options import option
from climgui.data.inputs import Input


@dataclass(frozen=True, kw_only=True)
class AdjustParams(Params):
    reference: Input | None = option(
        None, "The observations to adjust to, such as a station, a buoy or a reanalysis.", kind="input", main=True
    )
    observed: str | None = option(
        None,
        "In place of a reference: the variable of the data themselves that holds the observations.",
        label="Or observed variable",
        kind="variable",
        main=True,
    )
    historical: Input | None = option(
        None,
        "The same model's run for the years of the observations. Left out: the data in those years.",
        label="Historical run",
        kind="input",
        main=True,
    )
    method: str = option(
        "auto",
        "delta keeps the model's change at each quantile. plain gives equal values the same correction in any year, "
        "as suits a hindcast. auto: plain only where the data follow the observed weather, and no historical run is "
        "given.",
        choices=("auto", "delta", "plain"),
        titles={"auto": "By the inputs", "delta": "Keep the model's change", "plain": "Calibrate a hindcast"},
        main=True,
    )
    correction: str = option(
        "auto",
        "Whether corrections and changes are differences or ratios. auto: ratios for what is bounded only by zero.",
        choices=("auto", "difference", "ratio"),
    )
    window: str | None = option(
        None,
        "The part of the year that each correction is fitted on. Left out: 31d, and longer for under ten years.",
        kind="duration",
        choices=("31d", "91d", "year"),
        open_ended=True,
    )
    quantiles: int = option(50, "The number of quantiles at which the correction is fitted.", low=2, high=1000)

    def check(self) -> None:
        if self.reference and self.observed:
            raise ClimguiError("Both --reference and --observed are given. Choose one.", "reference", "observed")
        if self.window not in (None, "year") and parse_duration(str(self.window)) < 7 * DAY:
            raise ClimguiError(f"--window is {self.window}, but it must be at least 7d.", "window")
