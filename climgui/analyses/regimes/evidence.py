"""The evidence for a result's regimes, as it is stored and read back."""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from climgui.core.result import described

AGREED = 0.75  # the adjusted Rand index between the halves' labels that regimes must reach


class RegimeEvidence(NamedTuple):
    """What the halves of the record say."""

    # "found"; "none": no gain over one regime; "unsteady": a gain, but not this number of regimes in both halves;
    # "short": too few chunks for halves; "untested"
    verdict: str
    agreement: float = np.nan  # between the halves, at the number of regimes used
    tried: tuple[tuple[int, float, float], ...] = ()  # regimes, held-out gain a chunk over one regime, agreement
    rival: int = 0  # another number of regimes that the record nearly supports, or 0

    def to_variables(self) -> dict[str, Any]:
        variables: dict[str, Any] = {
            "verdict": ((), self.verdict),
            "halves_agreement": ((), self.agreement, described("adjusted Rand index between the record's halves")),
        }
        if self.rival:
            variables["rival_regimes"] = ((), self.rival, {"long_name": "another number that is nearly as good"})
        if self.tried:
            count, gain, agreement = map(np.array, zip(*self.tried, strict=True))
            variables |= {
                "tried_regimes": ("tried_regimes", count.astype(np.int32), {"long_name": "number of regimes"}),
                "tried_gain": ("tried_regimes", gain, described("held-out log-likelihood of a chunk, over one regime")),
                "tried_agreement": ("tried_regimes", agreement, described("adjusted Rand index between halves")),
            }
        return variables

    @classmethod
    def of(cls, data: xr.Dataset) -> "RegimeEvidence":
        if "verdict" not in data:
            return cls("untested")
        names = [name for name in ("tried_regimes", "tried_gain", "tried_agreement") if name in data]
        tried = tuple(zip(*(data[name].to_numpy().tolist() for name in names), strict=True))
        rival = int(data.get("rival_regimes", 0))
        return cls(str(data["verdict"].item()), float(data["halves_agreement"]), tried, rival)
