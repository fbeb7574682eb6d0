"""How a result names the variables of its second and further fields, and of further averaged variables."""

from itertools import count, takewhile

import xarray as xr


def field_suffix(at: int) -> str:
    """As in `composite`, `composite_2`, ..."""
    return f"_{at + 1}" if at else ""


def field_suffixes(data: xr.Dataset) -> list[str]:
    return list(takewhile(lambda end: f"mean_field{end}" in data, map(field_suffix, count())))


def other_prefix(at: int) -> str:
    """As in `other_composite`, `other2_composite`, ..."""
    return f"other{at + 1}_" if at else "other_"


def other_prefixes(data: xr.Dataset) -> list[str]:
    return list(takewhile(lambda start: f"{start}composite" in data, map(other_prefix, count())))
