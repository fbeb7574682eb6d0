"""Options declared once, as dataclass fields. Forms, flags, checks and the reference page derive from them."""

from __future__ import annotations

import dataclasses
import math
import os
import types
import typing
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, Self

from climgui.core.durations import parse_duration
from climgui.core.errors import ClimguiError

Kind = Literal["plain", "duration", "variable", "date", "file", "result", "numbers"]


@dataclass(frozen=True)
class Option:
    """What is known about one field. `name`, `type`, `many` and `optional` come from its annotation."""

    default: Any
    help: str
    label: str = ""
    unit: str = ""
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    open_ended: bool = False  # the choices are suggestions, and the owner checks other values itself
    kind: Kind = "plain"
    parts: tuple[str, ...] = ()  # for kind "numbers": the name of each number, as in LAT,LON
    main: bool = False  # shown first in the form; the rest is folded away
    when: tuple[str, tuple[Any, ...]] | None = None  # matters only while that field has one of these values
    repeated: bool = True  # false for what a saved file must not decide on a rerun, such as a network address
    name: str = ""
    type: Any = str
    many: bool = False
    optional: bool = False

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def applies(self, values: Mapping[str, Any]) -> bool:
        if self.when is None:
            return True
        value = values[self.when[0]]
        return any(item in self.when[1] for item in (value if isinstance(value, tuple) else (value,)))

    def clean(self, value: Any) -> Any:
        """The value in its declared type, from that type or from text."""
        if self.many:
            several = isinstance(value, Iterable) and not isinstance(value, str)
            items = value if several else () if value is None else (value,)
            return tuple(self._clean_one(item) for item in items)
        if value is None:
            if self.optional:
                return None
            raise ClimguiError(f"{self.name} needs a value. {self.help}")
        if self.kind == "numbers":
            items = value.split(",") if isinstance(value, str) else value
            if not isinstance(items, Iterable) or len(items := list(items)) != len(self.parts):
                raise self._refusal(value, f"{len(self.parts)} numbers, as {','.join(self.parts)}")
            return tuple(self._clean_number(item) for item in items)
        return self._clean_one(value)

    def _clean_one(self, value: Any) -> Any:
        if self.kind == "result":
            return value
        if self.type is bool:
            if value not in (True, False):
                raise self._refusal(value, "true or false")
            return bool(value)
        if self.type in (int, float):
            return self._clean_number(value)
        text = os.path.abspath(value) if self.kind == "file" else str(value)  # noqa: PTH100  keeps links
        if self.kind == "duration" and text not in self.choices:
            try:
                parse_duration(text)
            except ClimguiError as error:
                raise ClimguiError(f"{self.name}: {error}") from None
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
        return ClimguiError(f"{self.name} is {value!r}, but it must be {wanted}.")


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

    def changed(self) -> dict[str, Any]:
        """The values that differ from their defaults."""
        values = self.values()
        return {o.name: values[o.name] for o in options_of(type(self)) if values[o.name] != o.default}


def options_of(owner: type[Options]) -> tuple[Option, ...]:
    return _declared(typing.cast(type, owner))


@cache
def _declared(owner: Any) -> tuple[Option, ...]:
    hints = typing.get_type_hints(owner)
    found = []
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
            )
        )
    return tuple(found)
