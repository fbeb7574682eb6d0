"""What names tell beside a quantity: that values are accumulated or stored, or that columns are members."""

from __future__ import annotations

import re
from collections.abc import Sequence

from climgui.cf.quantities import Attrs, words_of

_MEMBER_WORDS = re.compile(
    r"(?<![a-z])(scen(ario)?|member|ens(emble)?(member)?|run|real(i[sz]ation)?|sim(ulation)?|sample|draw)s?(?![a-z])|"
    r"(scenario|member|ensemble)[\W_]*$|^[smr]?[\W_]*$"
)
_ECMWF_ACCUMULATIONS = re.compile(
    r"tp|cp|lsp|sf|csf|lsf|s{0,2}ro|e|es|pev|smlt|s[ls]hf|[st][st]rd?c?|fdir|cdir|tisr|uvb|sund|ewss|nsss"
)
_STOCK = re.compile(
    r"content|stor(ed|age)|reservoir|(?<!sea )(?<!ground )\blevel|state of|\bsoc\b|capacity|wrt (depth|height)"
)


def is_called_accumulated(name: str, attrs: Attrs) -> bool:
    """Whether a variable's names say that it is a running total."""
    return "accum" in f"{name} {attrs.get('long_name', '')}".lower()


def is_called_cumulative(name: str, attrs: Attrs) -> bool:
    """Whether they leave no doubt of it, as a gauge's do. Models also call an amount per step accumulated."""
    return bool(re.search(r"\bcumul(ative)?\b", words_of(f"{name} {attrs.get('long_name', '')}")))


def is_called_stock(name: str, attrs: Attrs) -> bool:
    """Whether a variable's names say that its energy is held, as in a reservoir, and not delivered over a time."""
    words = words_of(f"{name} {attrs.get('long_name', '')} {attrs.get('standard_name', '')}")
    return bool(_STOCK.search(words))


def is_called_hourly_total(name: str) -> bool:
    """Whether this is an airport's precipitation in the hour up to its routine report, which others repeat."""
    return bool(re.fullmatch(r"(?i)p01[im]|hourly_?precip\w*", name))


def is_ecmwf_accumulation(name: str) -> bool:
    """Whether this is ECMWF's short name of something that its models add up over a forecast."""
    return bool(_ECMWF_ACCUMULATIONS.fullmatch(name))


def differ_only_in_numbers(names: Sequence[str]) -> bool:
    """As `s1` and `S2` do, and `ws10` and `ws50`."""
    return len({re.sub(r"\d+", "", name).lower() for name in names}) == 1


def are_numbered_members(names: Sequence[str]) -> bool:
    """Whether names such as `s1`, `member_2` or `1987` count the members of an ensemble, and not heights."""
    return differ_only_in_numbers(names) and bool(_MEMBER_WORDS.search(re.sub(r"\d+", "", names[0]).lower()))
