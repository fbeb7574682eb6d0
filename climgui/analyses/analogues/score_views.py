"""Views of the backtest."""

from typing import Any

import numpy as np
import xarray as xr

from climgui.cf.quantities import units_of
from climgui.core.durations import HOUR, format_duration
from climgui.core.views import Axis, Bars, Chart, Lines, Points, Rule


def headline_leads(data: xr.Dataset) -> list[int]:
    """The positions of a short, a middle and the last lead."""
    leads = data.sizes["lead"]
    return sorted({0, max(leads // 4 - 1, 0), leads - 1})


def lead_name(data: xr.Dataset, lead: int) -> str:
    return format_duration(round(float(data["lead_time"][lead]) * HOUR))


def by_lead(data: xr.Dataset) -> Chart:
    names = [str(name).capitalize() for name in data["forecaster"].to_numpy()]
    title = f"Error of {data.sizes['issue_time']:,} held-out forecasts (lower is better)"
    return _against_lead(title, data, _crps_axis(data), dict(zip(names, data["crps"].to_numpy(), strict=True)))


def by_depth(data: xr.Dataset) -> Chart:
    depths, scores = data["depth"].to_numpy(), data["crps_by_depth"].to_numpy()
    marks = [
        Lines(depths, scores[:, lead], label=f"{lead_name(data, lead)} ahead", tone=tone)
        for tone, lead in enumerate(headline_leads(data))
    ]
    return Chart("Error of the tree's ensembles by depth", Axis("Depth"), _crps_axis(data), marks)


def coverage(data: xr.Dataset) -> Chart:
    widths = data["interval"].to_numpy()
    curves = {f"{width}% interval": row for width, row in zip(widths, data["coverage"].to_numpy(), strict=True)}
    aims = [Rule(y=float(width), tone="muted") for width in widths]
    return _against_lead(
        "Observations inside each interval", data, Axis("Coverage", "%", limits=(0, 100)), curves, aims
    )


def ranks(data: xr.Dataset, lead: int) -> Chart:
    bins = Axis(
        "Where the observation fell in the forecast", "percentile", categories=[f"{5 * n}" for n in range(1, 21)]
    )
    marks = Bars(data["rank_histogram"].to_numpy()[lead]), Rule(y=5, label="Calibrated", tone="ink")
    return Chart(f"Rank histogram, {lead_name(data, lead)} ahead", bins, Axis("Share", "%"), marks)


def _crps_axis(data: xr.Dataset) -> Axis:
    return Axis("CRPS", units_of(data["crps"]))


def _against_lead(
    title: str, data: xr.Dataset, y: Axis, curves: dict[str, np.ndarray], rules: list[Rule] | None = None
) -> Chart:
    hours = data["lead_time"].to_numpy()
    x, axis = (hours / 24, Axis("Lead", "d")) if hours[0] >= 24 else (hours, Axis("Lead", "h"))
    mark = Lines if len(x) > 1 else Points
    marks: list[Any] = [mark(x, curve, label=name, tone=tone) for tone, (name, curve) in enumerate(curves.items())]
    return Chart(title, axis, y, [*(rules or ()), *marks])
