"""An adjusted series, with how far it can be trusted."""

import numpy as np
import xarray as xr

from climgui.analyses.adjust.views import held_out_skill, offers
from climgui.core.formatting import counted, listed, rounded, typeset_units, with_units
from climgui.core.result import Export, NextStep, Result
from climgui.core.views import Focus, Offer

_LEAST_GAIN = 0.1  # of the error, below which an adjustment is not said to help


class AdjustResult(Result):
    """Each variable under its own name, on the input's times and in the reference's units.

    The checks are for a sample of up to 12 `series`, in the units that `variable_units` gives for each `variable`.
    `source` is the reference, the model or the adjusted model, and `stage` one of the last two.

    calibration_quantile(variable, series, source, quantile), calibration_cycle(variable, series, source, month),
    dry_share(variable, series, source): in the calibration period.
    model_change(variable, series, stage, season, quantile): since then, in `change_units`.
    held_out_error, held_out_bias(variable, series, stage): on years that the mapping was not fitted to.
    mean_correction(variable[, space]): for every place.
    """

    def series_name(self) -> str:
        return "the adjusted series"

    def series(self) -> xr.Dataset:
        return self.data[[name for name, variable in self.data.items() if "time" in variable.dims]]

    def summary(self) -> str:
        data, names = self.data, list(map(str, self.data["variable"].to_numpy()))
        rows = [data.isel(variable=k) for k in range(len(names))]
        shifts = [
            f"{name} by {with_units(float(row['mean_correction'].mean()), str(row['variable_units'].item()))}"
            for name, row in zip(names, rows, strict=True)
        ]
        answer = (
            f"Adjusted to the observations of {rows[0]['calibration_period'].item()}, which changes the mean of "
            f"{listed(shifts)}."
        )
        trust = [line for name, row in zip(names, rows, strict=True) for line in _trust(name, row)]
        if (count := data.sizes["series"]) > 1:
            trust.append(f"These figures are means over {counted(count, 'checked place')} or members.")
        return "\n\n".join([answer, "\n".join(trust)])

    def methods(self) -> str:
        data = self.data
        ratios = [str(name) for name in data["variable"].to_numpy()[data["change_units"].to_numpy() == "%"]]
        method = {
            "delta": "quantile delta mapping (Cannon, Sobie and Murdock 2015), which keeps the model's change at each "
            "quantile",
            "plain": "empirical quantile mapping, fitted on the steps at which both had values",
        }[data.attrs["method"]]
        window = float(data["window_length"].max())
        seasons = "for the whole year" if window >= 365 else f"in a moving window of {window:g} days"
        kinds = f"ratios for {listed(ratios)}, and otherwise differences" if ratios else "differences"
        return (
            f"{listed(data['variable'].to_numpy())} was adjusted to the reference of "
            f"{data['calibration_period'][0].item()} by {method}. Corrections were found at "
            f"{self.provenance.params['quantiles']} quantiles {seasons}, as {kinds}, and held constant beyond the "
            "outer ones. Precipitation was first given the reference's share of dry steps. The mapping was validated "
            "on alternate years, or on alternate months of a record under four years."
        )

    def exports(self) -> list[Export]:
        data = self.data
        return [
            Export("series", "The adjusted series", self.series),
            Export("quantiles", "Quantiles before and after", lambda: data[["calibration_quantile"]]),
            Export("change", "The model's change before and after", lambda: data[["model_change"]]),
            Export("skill", "Errors in held-out years", lambda: data[["held_out_error", "held_out_bias"]]),
        ]

    def offers(self) -> list[Offer]:
        return offers(self.data)

    def next_steps(self, focus: Focus) -> list[NextStep]:
        steps = {"statistics": "Site statistics", "scenarios": "Choose scenarios", "generate": "Generate weather"}
        return [NextStep(f"{label} from this", name, run=False, on_series=True) for name, label in steps.items()]


def _trust(name: str, row: xr.Dataset) -> list[str]:
    units, years = str(row["variable_units"].item()), float(row["calibration_years"])
    before, after = held_out_skill(row)
    errors = f"the error of its quantiles is {with_units(before, units)} before and {with_units(after, units)} after"
    if not np.isfinite(before + after):
        lines = [f"{name}: {years:.1f} years are too few to test the adjustment on held-out time."]
    else:
        verdict = "helps" if after < (1 - _LEAST_GAIN) * before else "does NOT help"
        lines = [f"{name}: on held-out parts of {years:.1f} years the adjustment {verdict}: {errors}."]
    reference, model, adjusted = row["dry_share"].mean("series").to_numpy()
    if np.isfinite(reference):
        lines.append(
            f"{name}: {adjusted:.1f}% of steps are dry, against {reference:.1f}% observed and {model:.1f}% raw."
        )
    if row["change_period"] == row["calibration_period"]:
        return lines
    unit = typeset_units(str(row["change_units"].item()))
    change = row["model_change"].mean("series").sel(quantile=0.99, season=["DJF", "JJA"]).dropna("season")
    kept = [
        f"{rounded(after, 2)} {unit} in {season} ({rounded(before, 2)} raw)"
        for season, (before, after) in zip(change["season"].to_numpy(), change.to_numpy().T, strict=True)
    ]
    if kept:
        span = f"between the observed years and {row['change_period'].item()}"
        lines.append(f"{name}: {span}, its 99th percentile changes by {' and '.join(kept)}.")
    return lines
