"""Which stored values of a gridded variable count, by what its file declares.

A value is rejected if it lies outside the valid limits, if it is a flag that stands among real values, such as 254
for land, or if a quality flag beside it says that it failed.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from climgui.cf.quality import means_failure
from climgui.cf.units import parse_units
from climgui.core.formatting import counted
from climgui.io.formats.stored import StoredFile, StoredVariable

_NO_LIMITS = (-math.inf, math.inf)
_VAST = 1e14  # a limit this wide rules nothing out
_ROUNDING = 1e-6  # of single precision
_COUNTED_VALUES = 100_000  # a variable up to this size is looked at whole on opening
_MOST_CODES = 20  # more distinct values than this beyond the limits are measurements
_STALE_SHARE = 0.25


@dataclass(frozen=True)
class QualityFlags:
    """A variable of the same shape that marks failed values."""

    stored: StoredVariable = field(repr=False)
    codes: tuple[float, ...]
    bits: int

    def failed(self, raw: np.ndarray) -> np.ndarray:
        flags = np.nan_to_num(self.stored.unpack(raw, float), nan=-1)
        return np.isin(flags, self.codes) | ((flags > 0) & (flags.astype(np.int64) & self.bits != 0))


@dataclass(frozen=True)
class ValueScreen:
    """Limits and codes are in stored numbers, before any scale and offset."""

    limits: tuple[float, float] = _NO_LIMITS
    codes: tuple[float, ...] = ()
    flags: tuple[QualityFlags, ...] = ()

    def rejects(self, stored: np.ndarray, read: Callable[[StoredVariable], np.ndarray]) -> np.ndarray:
        """Which of the `stored` numbers do not count. `read` gives another variable's at the same places."""
        rejected = (stored < self.limits[0]) | (stored > self.limits[1])
        for code in self.codes:
            rejected |= stored == code
        for flags in self.flags:
            rejected |= flags.failed(read(flags.stored))
        return rejected


def screen_of(file: StoredFile, variable: StoredVariable, keep_flagged: bool) -> ValueScreen | None:
    """`None` if every value counts. What is rejected is added to `file.notes`."""
    codes = tuple(_stated(variable, "flag_values").tolist()) if has_flags_among_values(variable) else ()
    # Beyond the range of a packing, a stored number stands for no value at all.
    screen = ValueScreen(_limits(variable) if _is_packed_range(variable) else _NO_LIMITS, codes)
    if not keep_flagged:
        flags = (_failures(file, other) for other in quality_variables(file, variable))
        screen = ValueScreen(_limits(variable), codes, tuple(filter(None, flags)))
    if screen.limits != _NO_LIMITS and _are_stale(variable, screen):
        file.notes.append(f"{variable.name}: the valid limits that the file states do not fit it, and are ignored.")
        screen = replace(screen, limits=_NO_LIMITS)
    if screen == ValueScreen():
        return None
    _note_rejected(file, variable, screen)
    return screen


def has_flags_among_values(variable: StoredVariable) -> bool:
    """Whether `flag_values` mark a few special cases of a measurement, and are not the classes of a label."""
    flags = _stated(variable, "flag_values")
    if not flags.size or "flag" in variable.text("standard_name"):
        return False
    low, high = _limits(variable)
    has_units = parse_units(variable.text("units"), everyday=True) not in (None, parse_units("1"))
    are_far_off = has_units and bool(((flags < 0) | (flags >= 90)).all())  # classes are counted from 0 or 1
    return are_far_off or variable.number("scale_factor", 1) != 1 or bool(((flags < low) | (flags > high)).all())


def quality_variables(file: StoredFile, variable: StoredVariable) -> list[StoredVariable]:
    """The flags that belong to a variable, by CF's `ancillary_variables` or by their names."""
    name = variable.name
    by_name = (f"qc_{name}", f"{name}_qc", f"{name}_QC")
    others = (
        file.variables.get(other) for other in dict.fromkeys((*by_name, *variable.text("ancillary_variables").split()))
    )
    return [
        other
        for other in others
        if other
        and other.dims == variable.dims
        and not other.is_text
        and (other.name in by_name or "flag_meanings" in other.attrs)
    ]


def _stated(variable: StoredVariable, attribute: str) -> np.ndarray:
    """An attribute's numbers; none if it is absent or text."""
    numbers = np.ravel(variable.attrs.get(attribute, ()))
    if numbers.dtype.kind not in "fiu":
        return np.empty(0)
    return variable.unsigned(numbers) if numbers.dtype.itemsize == variable.dtype.itemsize else numbers


def _limits(variable: StoredVariable) -> tuple[float, float]:
    both = _stated(variable, "valid_range")
    stated = [both[:1], both[1:]] if len(both) == 2 else [_stated(variable, key) for key in ("valid_min", "valid_max")]
    low, high = (
        float(limit[0]) if limit.size and abs(limit[0]) < _VAST else default
        for limit, default in zip(stated, _NO_LIMITS, strict=True)
    )
    if not low < high:
        return _NO_LIMITS
    if variable.dtype.kind == "f":
        return low - _ROUNDING * (1 + abs(low)), high + _ROUNDING * (1 + abs(high))
    if any(limit.size and limit.dtype.kind == "f" for limit in stated):  # so they are in true units
        scale, offset = variable.number("scale_factor", 1) or 1, variable.number("add_offset", 0)
        low, high = sorted(((low - offset) / scale, (high - offset) / scale))
    return low - 0.5, high + 0.5


def _is_packed_range(variable: StoredVariable) -> bool:
    return variable.dtype.kind in "iu" and np.asarray(variable.attrs.get("valid_range", "")).dtype == variable.dtype


def _are_stale(variable: StoredVariable, screen: ValueScreen) -> bool:
    """Tools that convert units or take anomalies leave the old limits behind, which would blank the record."""
    if _is_packed_range(variable):
        return False
    raw = variable.fetch([_middle(variable.shape)])[0]
    stored = variable.unsigned(raw)[~np.isnan(variable.unpack(raw))]
    stored = stored[~np.isin(stored, screen.codes)]
    outside = stored[(stored < screen.limits[0]) | (stored > screen.limits[1])]
    distinct = len(np.unique(outside))
    if len(outside) == len(stored):
        return distinct > 1
    return distinct > _MOST_CODES and len(outside) > _STALE_SHARE * len(stored)


def _middle(shape: tuple[int, ...]) -> tuple[slice, ...]:
    """A slab of at most `_COUNTED_VALUES`, which is all of a small variable."""
    slab, room = [], _COUNTED_VALUES
    for size in reversed(shape):
        taken = max(min(size, room), 1)
        slab.append(slice((size - taken) // 2, (size + taken) // 2))
        room //= taken
    return tuple(reversed(slab))


def _failures(file: StoredFile, flags: StoredVariable) -> QualityFlags | None:
    words = flags.text("flag_meanings").split()
    assessments = flags.text("flag_assessments").split()
    failing = [means_failure(word) for word in assessments or words]
    values, masks = _stated(flags, "flag_values"), _stated(flags, "flag_masks")
    codes: tuple[float, ...] = ()
    bits = 0
    if len(masks) == len(failing) > 0 and not values.size:
        bits = int(np.bitwise_or.reduce(masks[failing].astype(np.int64)))
    elif len(values) == len(failing) > 0 and not masks.size:
        codes = tuple(values[failing].tolist())
    else:  # ARM assesses each bit in an attribute of the flags, or else of the file
        for attrs in (flags.attrs, file.attrs):
            assessed = {
                int(m[1]): attrs[key] for key in attrs if (m := re.fullmatch(r"(?:qc_)?bit_(\d\d?)_assessment", key))
            }
            if assessed:
                bits = sum(
                    1 << (bit - 1) for bit, word in assessed.items() if 0 < bit < 64 and means_failure(str(word))
                )
                break
    return QualityFlags(flags, codes, bits) if codes or bits else None


def _note_rejected(file: StoredFile, variable: StoredVariable, screen: ValueScreen) -> None:
    """A large variable's are counted among its missing values when it is read."""
    reasons = [
        reason
        for reason, holds in (
            ("outside the valid limits", screen.limits != _NO_LIMITS),
            (f"flagged as {variable.text('flag_meanings').replace(' ', ', ') or 'no value'}", screen.codes),
            ("marked as failed", screen.flags),
        )
        if holds
    ]
    amount = "any values"
    if math.prod(variable.shape) <= _COUNTED_VALUES:
        raw = variable.raw()
        count = (screen.rejects(variable.unsigned(raw), StoredVariable.raw) & ~np.isnan(variable.unpack(raw))).sum()
        if not count:
            return
        amount = counted(int(count), "value")
    file.notes.append(f"{variable.name}: {amount} {' or '.join(reasons)}, taken as missing.")
