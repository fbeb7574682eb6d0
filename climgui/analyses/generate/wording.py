"""A generated result's validation, trend and changes in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np
import xarray as xr

from climgui.analyses.generate.verdicts import ANY_USE, DIFFERS, UNJUDGED, fitness
from climgui.core.formatting import listed, rounded, units_suffix

_LISTED = 5


def fitness_in_words(data: xr.Dataset) -> str:
    """Empty for a result of the first release, whose checks were too few to tell."""
    if "check_use" not in data:
        return ""
    found = fitness(data)
    if ANY_USE in found.unfit:
        return f"Not fit for use: it holds impossible values of {listed(found.unfit[ANY_USE], _LISTED)}."
    unfit = [f"{use} ({listed(names, 3)})" if names else use for use, names in found.unfit.items()]
    parts = {
        "Fit for": found.fit,
        "Not fit for": unfit,
        "More generated years are needed to judge": found.undecided,
        "The record cannot vouch for": found.unchecked,
    }
    sentences = [f"{lead} {_joined(uses)}." for lead, uses in parts.items() if uses]
    if "split_use" in data and (failed := fitness(data, "split").unfit):
        sentences.append(f"It fails the split-sample test for {_joined(list(failed))}.")
    return " ".join(sentences)


def _joined(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])}{',' if items[2:] else ''} and {items[-1]}"


def verdict_lines(data: xr.Dataset, prefix: str = "check") -> Iterator[str]:
    """The count of each verdict, and then the checks that differ most."""
    statistic, subject, observed, synthetic, tolerance, verdict = (
        data[f"{prefix}_{field}"].to_numpy()
        for field in ("statistic", "subject", "observed", "synthetic", "tolerance", "verdict")
    )
    counts = ", ".join(f"{count} {name}" for name, count in Counter(verdict.tolist()).most_common())
    counts = f"{len(verdict)} checks: {counts.replace('holds', 'hold').replace('differs', 'differ')}."
    if prefix == "split":
        first, second = data["split_years"].to_numpy()
        counts = f"Split-sample test, fitted to {first} and judged against {second}. {counts}"
    yield counts
    misses = np.nan_to_num(np.abs(synthetic - observed) / np.maximum(tolerance, 1e-100))
    for row in [row for row in np.argsort(-misses, kind="stable") if verdict[row] == DIFFERS][:_LISTED]:
        against = f" against {rounded(observed[row])}" if np.isfinite(observed[row]) else ""
        yield f"{statistic[row]}, {subject[row]}: {rounded(synthetic[row])}{against}."
    if UNJUDGED in verdict:
        yield "Other spells change most statistics by an unknown amount, so those are not judged."


def trend_lines(data: xr.Dataset, moved: bool) -> Iterator[str]:
    """`moved` says that the record was brought to one year's climate."""
    if "trend_found" not in data or not (rows := np.flatnonzero(data["trend_found"])).size:
        return
    trends = []
    for row in rows:
        name, units, slope, margin = (data[f"trend_{key}"][row].item() for key in ("name", "units", "slope", "margin"))
        change = f"{rounded(abs(slope), 2)} ± {rounded(margin, 2)}{units_suffix(units)}"
        trends.append(f"{name} {'rises' if slope > 0 else 'falls'} by {change}")
    yield f"The record has a trend: in a decade, {listed(trends, _LISTED)}."
    if not moved:
        first = max(rows, key=lambda row: abs(data["trend_slope"][row].item()) / data["trend_margin"][row].item())
        level, mean = float(data["trend_level"][-1, first]), float(np.nanmean(data["trend_mean"][:, first]))
        step = rounded(abs(level - mean), 2) + units_suffix(data["trend_units"][first].item())
        yield (
            f"By {int(data['trend_year'][-1])}, {data['trend_name'][first].item()} stood {step} "
            f"{'above' if level > mean else 'below'} the record's mean. "
            "For one year's level, set the climate of the year."
        )


def change_lines(data: xr.Dataset) -> Iterator[str]:
    """Each change as asked, beside what the series show against the record, and its standard error."""
    if "change_name" not in data:
        return
    fields = (data[f"change_{field}"].to_numpy() for field in ("name", "asked", "delivered", "error", "units"))
    for name, asked, delivered, error, units in zip(*fields, strict=True):
        request = f"asked {asked:.4g}" if np.isfinite(asked) else "not asked for, but follows from the spells"
        within = f" ± {error:.2g}" if np.isfinite(error) else ""
        yield f"{name}: {request}, delivered {delivered:.3f}{within}{units_suffix(units)}."
