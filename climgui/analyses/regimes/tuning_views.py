"""Views of how the predictors, alpha and the chunk length were chosen."""

import numpy as np
import xarray as xr

from climgui.analyses.regimes.tables import texts
from climgui.core.views import Axis, Bars, Chart, Lines, Rule, Table


def screening(data: xr.Dataset) -> Table:
    order = np.argsort(-data["kept_share"].to_numpy(), kind="stable")
    names, used = data["candidate"].to_numpy()[order].astype(str), set(texts(data, "predictor"))
    columns = {
        "Predictor": names,
        "Kept in chunks (%)": data["kept_share"].to_numpy()[order].round(1),
        "Mean size": data["mean_magnitude"].to_numpy()[order].round(3),
        "Whole-record coefficient": data["record_coefficient"].to_numpy()[order].round(3),
    }
    title = f"Which predictors LASSO keeps, at alpha {float(data['alpha']):.2g}"
    return Table(title, columns, tones=["ink" if name in used else "muted" for name in names])


def validation(data: xr.Dataset) -> Chart:
    marks: list[Lines | Rule] = [
        Lines(data["tried_alpha"].to_numpy(), data["validation_error"].to_numpy(), "bold"),
        Rule(x=float(data["alpha"]), label="Chosen", tone="ink"),
    ]
    return Chart(
        "Error on held-out parts of the chunks",
        Axis("Alpha", log=True),
        Axis("Mean squared error, standardised"),
        marks,
    )


def sweep(data: xr.Dataset) -> Chart:
    hours, counts = data["sweep_chunk"].to_numpy(), data["sweep_regimes"].to_numpy()
    lengths = Axis(
        "Chunk length (regimes found)", categories=[f"{h:g} h ({k})" for h, k in zip(hours, counts, strict=True)]
    )
    bars = [Bars(data["sweep_stability"].to_numpy(), label="Between seeds", tone="muted")]
    if np.isfinite(matched := data["sweep_agreement"].to_numpy()).any():
        bars.insert(0, Bars(matched, label="Against the labels"))
    return Chart("Chunk lengths compared", lengths, Axis("Adjusted Rand index"), bars)
