"""The user's names for regimes, and merges."""

import re

import numpy as np

from climgui.analyses.regimes.params import RegimeParams
from climgui.core.errors import ClimguiError


def edit(
    label: np.ndarray, count: int, names: dict[int, str], params: RegimeParams
) -> tuple[np.ndarray, int, dict[int, str]]:
    """The labels, their number and the names that are settled, after `name` and `merge`."""

    def regime(text: str, option: str, form: str) -> int:
        if not text.strip().isdecimal():
            raise ClimguiError(f"{option} holds {text!r} where a regime's number belongs. Write it as {form}.")
        if int(text) >= count:
            raise ClimguiError(f"{option}: there is no regime {int(text)}. The regimes are 0 to {count - 1}.")
        return int(text)

    group = np.arange(count)
    for entry in params.merge:
        members = [regime(part, "merge", "1+2") for part in re.split(r"[+,]", entry)]
        if len(set(members)) < 2:
            raise ClimguiError(f"merge is {entry!r}, but it needs two regimes or more. Write it as 1+2.")
        group[np.isin(group, group[members])] = group[members].min()
    kept, number, sizes = np.unique(group, return_inverse=True, return_counts=True)
    settled = {int(number[k]): name for k, name in names.items() if sizes[number[k]] == 1}
    for entry in params.name:
        which, _, name = entry.partition("=")
        new = int(number[regime(which, "name", "0=Ice")])
        if not name.strip():
            raise ClimguiError(f"name is {entry!r}, which gives no name. Write it as 0=Ice.")
        settled[new] = name.strip()
    return np.append(number, -1)[label], len(kept), settled
