"""Options declared once, as dataclass fields. Forms, flags, checks and the reference page derive from them."""

from __future__ import annotations

import dataclasses
import math
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, Self

from climgui.core.durations import format_duration, parse_duration, parse_months
from climgui.core.errors import ClimguiError, did_you_mean, flag_of
from climgui.core.rows import Row

# "entries" are written NAME=VALUE. An "input" is data under a role, and a "result" an earlier result under one.
# A "cluster" is the number of one of that result's clusters.
Kind = Literal[
    "plain", "duration", "variable", "date", "period", "numbers", "entries", "formula", "input", "result", "cluster"
]


@dataclass(frozen=True)
class Option:
    """What is known about one field. `name` and those after it come from its class."""

    default: Any
    help: str
    label: str = ""
    off: str = ""  # for a switch that is on by default, what its --no- flag does
    unit: str = ""
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    open_ended: bool = False  # the choices are suggestions, and the owner checks other values itself
    kind: Kind = "plain"
    months: bool = False  # a duration may be in calendar months or years, which `Frequency.steps_in` reads
    parts: tuple[str, ...] = ()  # the name of each number, as in LAT,LON, or of an entry's sides, as in NAME=UNITS
    name_optional: bool = False  # an entry may be a value alone
    free_text: bool = False  # an entry's value may hold an equals sign, and so its name may not
    row: Row = ()  # the form edits each value as a row of these cells, so that nobody types its syntax
    # Rows by name. A value takes the first that it fits. If the option takes one value, they follow its choices.
    rows: Mapping[str, Row] = dataclasses.field(default_factory=dict, hash=False)
    titles: Mapping[str, str] = dataclasses.field(default_factory=dict, hash=False)  # of the choices, for the form
    of: str = ""  # the role whose variables or clusters these are, if not the data's
    main: bool = False  # shown first in the form; the rest is folded away
    section: str = ""  # the heading that the form puts it under
    carried: bool = False  # the window keeps it in step between the forms that have it, and on a result's series
    in_form: bool = True  # false where the window has a way of its own
    when: tuple[str, tuple[Any, ...]] | None = None  # matters only while that field has one of these values
    settles: tuple[str, ...] = ()  # fields that do not matter once this is given, as saved types settle their number
    repeated: bool = True  # false for what a saved file must not decide on a rerun, such as a network address
    name: str = ""
    type: Any = str
    many: bool = False
    optional: bool = False
    settled_by: str = ""  # the field that names this one in its `settles`

    @property
    def flag(self) -> str:
        return flag_of(self.name)

    @property
    def typed_flag(self) -> str:
        """The flag that changes the default, which for a switch that is on is its --no- form."""
        return self.flag.replace("--", "--no-") if self.default is True else self.flag

    def flag_for(self, name: str) -> str:
        """For an input under a role, the flag of one of its own options, such as --composite-level."""
        return flag_of(name, self.name)

    def applies(self, values: Mapping[str, Any]) -> bool:
        if values.get(self.settled_by) is not None:
            return False
        if self.when is None:
            return True
        value = values[self.when[0]]
        return any(item in self.when[1] for item in (value if isinstance(value, tuple) else (value,)))

    def clean(self, value: Any) -> Any:
        """The value in its declared type, from that type, from text or from Python's own form for it."""
        if self.many:
            if self.kind == "entries" and isinstance(value, Mapping):
                value = [f"{name}={_joined(entry)}" for name, entry in value.items()]
            several = isinstance(value, list | tuple) if self.kind == "input" else _is_collection(value)
            items = value if several else () if value is None else (value,)
            return tuple(self._clean_one(item) for item in items)
        if value is None:
            if self.optional:
                return None
            raise ClimguiError(f"{self.name} needs a value. {self.help}", self.name)
        if self.kind == "numbers":
            items = value.split(",") if isinstance(value, str) else value
            if not isinstance(items, Iterable) or len(items := list(items)) != len(self.parts):
                raise self._refusal(value, f"{len(self.parts)} numbers, as {','.join(self.parts)}")
            return tuple(self._clean_number(item) for item in items)
        return self._clean_one(value)

    def split(self, entry: str) -> tuple[str, str]:
        """An entry's name, which is empty if it has none, and its value."""
        name, equals, value = entry.partition("=") if self.free_text else entry.rpartition("=")
        if not equals:
            name, value = "", entry
        if not name.strip() and not self.name_optional:
            raise self._refusal(entry, f"written as {'='.join(self.parts)}")
        return name.strip(), value.strip()

    def _clean_one(self, value: Any) -> Any:
        if self.kind == "result":
            return value
        if self.kind == "input":
            return value if isinstance(value, self.type) else self.type(value)
        if self.type is bool:
            if value not in (True, False):
                raise self._refusal(value, "true or false")
            return bool(value)
        if self.type in (int, float):
            return self._clean_number(value)
        text = _AS_TEXT.get(self.kind, _joined)(value)
        if self.kind == "entries":
            self.split(text)
        elif self.kind == "duration" and text not in self.choices and not (self.months and parse_months(text)):
            try:
                parse_duration(text)
            except ClimguiError as error:
                raise ClimguiError(f"{self.name}: {error}", self.name) from None
        elif self.choices and not self.open_ended and text not in self.choices:
            raise self._refusal(value, "one of " + ", ".join(self.choices))
        return text

    def _clean_number(self, value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number) or (self.type is int and not number.is_integer()):
            raise self._refusal(value, "a whole number" if self.type is int else "a number")
        if self.low is not None and number < self.low:
            raise self._refusal(value, f"at least {self.low:,}")
        if self.high is not None and number > self.high:
            raise self._refusal(value, f"at most {self.high:,}")
        return int(number) if self.type is int else number

    def _refusal(self, value: Any, wanted: str) -> ClimguiError:
        return ClimguiError(f"{self.name} is {value!r}, but it must be {wanted}.", self.name)


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0


def _joined(value: Any) -> str:
    return ",".join(map(str, value)) if _is_collection(value) else str(value)


def _duration_text(value: Any) -> str:
    """From a `timedelta`, which pandas' is too, or from numpy's."""
    if getattr(getattr(value, "dtype", None), "kind", "") == "m":
        value = value.astype("timedelta64[s]").item()
    return format_duration(value.total_seconds()) if hasattr(value, "total_seconds") else str(value)


def _date_text(value: Any) -> str:
    """From a year, or a date of Python, pandas, numpy or cftime. Times with a zone become UTC."""
    if getattr(value, "tzinfo", None):
        value = (value - value.utcoffset()).replace(tzinfo=None)
    if isinstance(value, str):
        return value
    return str(value).partition(".")[0].replace("T", " ")


def _period_text(value: Any) -> str:
    """From a pair or a slice of dates. An end that is `None` stays open, and one at midnight takes its whole day."""
    ends = (value.start, value.stop) if isinstance(value, slice) else value if _is_collection(value) else (value,)
    return "/".join("" if end is None else _date_text(end).removesuffix(" 00:00:00") for end in ends)


_AS_TEXT: dict[str, Callable[[Any], str]] = {
    "duration": _duration_text,
    "date": _date_text,
    "period": _period_text,
}


def option(default: Any, help: str, **details: Any) -> Any:
    """Declare a field of an `Options` class. `details` are the fields of `Option`."""
    return dataclasses.field(default=default, metadata={"option": Option(default, help, **details)})


@dataclass(frozen=True, kw_only=True)
class Options:
    """A frozen set of options, converted and checked as it is made."""

    def __post_init__(self) -> None:
        for declared in options_of(type(self)):
            object.__setattr__(self, declared.name, declared.clean(getattr(self, declared.name)))
        self.check()

    def check(self) -> None:
        """Override to refuse combinations of values."""

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def values(self) -> dict[str, Any]:
        return {declared.name: getattr(self, declared.name) for declared in options_of(type(self))}

    def entries(self, name: str) -> list[tuple[str, str]]:
        """An option's NAME=VALUE entries as pairs."""
        return [option_named(type(self), name).split(entry) for entry in getattr(self, name)]

    def numbers_by_name(self, name: str) -> dict[str, float]:
        """An option's NAME=NUMBER entries, each number within the option's `low` and `high`."""
        declared = option_named(type(self), name)
        return {key: declared._clean_number(value) for key, value in self.entries(name)}

    def changed(self) -> dict[str, Any]:
        """The values that differ from their defaults."""
        values = self.values()
        return {o.name: values[o.name] for o in options_of(type(self)) if values[o.name] != o.default}

    def to_json(self, defaults: bool = False) -> dict[str, Any]:
        """The values that differ from their defaults, or with `defaults` all, as they come back from JSON."""
        values = self.values() if defaults else self.changed()
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


def options_of(owner: type[Options]) -> tuple[Option, ...]:
    return _declared(typing.cast(type, owner))


def option_named(owner: type[Options], name: str) -> Option:
    return next(declared for declared in options_of(owner) if declared.name == name)


def share_out(given: Mapping[str, Any], subject: str, *owners: type[Options]) -> list[dict[str, Any]]:
    """Keywords sorted by the class that declares them. One that none declares is refused, with the nearest name."""
    names = [[declared.name for declared in options_of(owner)] for owner in owners]
    known = [name for own in names for name in own]
    for name in given:
        if name not in known:
            raise ClimguiError(f"{subject} has no option {name}.{did_you_mean(name, known)}")
    return [{name: given[name] for name in own if name in given} for own in names]


@cache
def _declared(owner: Any) -> tuple[Option, ...]:
    hints = typing.get_type_hints(owner)
    found = []
    settled_by = {name: each.name for each in dataclasses.fields(owner) for name in each.metadata["option"].settles}
    for field in dataclasses.fields(owner):
        declared, hint = field.metadata["option"], hints[field.name]
        optional = isinstance(hint, types.UnionType)
        if optional:
            hint = typing.get_args(hint)[0]
        is_tuple = typing.get_origin(hint) is tuple
        found.append(
            dataclasses.replace(
                declared,
                name=field.name,
                label=declared.label or field.name.replace("_", " ").capitalize(),
                type=typing.get_args(hint)[0] if is_tuple else hint,
                many=is_tuple and declared.kind != "numbers",
                optional=optional,
                settled_by=settled_by.get(field.name, ""),
            )
        )
    return tuple(found)
