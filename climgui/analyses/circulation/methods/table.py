"""A catalogue that somebody else made, read from a table, so that it is judged like the others."""

from typing import Any

import numpy as np

from climgui.analyses.circulation.classifier import RuleClassifier
from climgui.analyses.circulation.days import Days
from climgui.analyses.circulation.local import only_series, shared_dates
from climgui.analyses.circulation.training import TrainingDays
from climgui.cf.time_axis import TimeAxis, align
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress

_MOST_TYPES = 64


def fit(days: TrainingDays, progress: Progress) -> RuleClassifier:
    """Each distinct word or whole number is a type. A day that the table lacks, or gives -1, has none."""
    given = days.inputs.roles["catalogue_file"][0]
    column = only_series(given, "catalogue_file")
    name, axis, values = str(column.name), TimeAxis.of(column), column.to_numpy()
    shared_dates(name, days.whole.axis, axis, "catalogue_file")

    def rule(others: Days, _: Progress) -> np.ndarray:
        found = align(others.axis, axis)
        return others.by_row(np.where(found >= 0, values[found], np.nan))

    held = rule(days.whole, progress)
    codes = np.unique(held[np.isfinite(held) & (held != -1)])
    if not 2 <= len(codes) <= _MOST_TYPES or (codes % 1).any():
        raise ClimguiError(
            f"{name} has {len(codes):,} distinct values on these days. "
            f"Give a column of 2 to {_MOST_TYPES} whole numbers or words.",
            "catalogue_file",
        )
    meanings = str(column.attrs.get("flag_meanings", "")).split()
    words = dict(zip(np.ravel(column.attrs.get("flag_values", range(len(meanings)))), meanings, strict=False))
    names = np.array([words.get(code, f"{name} {code:g}") for code in codes])
    return RuleClassifier(method="table", origin=names, names=names, rule=rule, codes=codes)


def describe(params: dict[str, Any], count: int) -> str:
    return f"A catalogue of {count} types was read from a table."
