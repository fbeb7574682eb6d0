"""Climate changes by site and month, and their ramps, read from the options."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from climgui.analyses.generate.params import CHANGE_OPTIONS, GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.cf.seasons import Season
from climgui.core.durations import MONTH_NAMES
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed, units_suffix
from climgui.stats.runs import follows_among

SPELL_OPTIONS = ("dry_spell_factor", "wet_spell_factor")
_IN_WORDS = {
    "shift": "{name} {size}{units}",
    "mean_factor": "{name} times {size}",
    "variability_factor": "{size} times the variability of {name}",
    "dry_spell_factor": "dry or low spells {size} times as long",
    "wet_spell_factor": "wet or high spells {size} times as long",
}
_SUREST_END = 0.98  # the highest probability that a spell ends with a day

Shares = dict[int, np.ndarray]  # for each column with a ramp, the (day,) share of its change that has come


@dataclass(frozen=True, eq=False)
class ClimateChanges:
    shift: np.ndarray  # (month, column)
    mean_factor: np.ndarray  # (month, column)
    variability_factor: np.ndarray  # (month, column)
    dry_spell_factor: np.ndarray  # (month,)
    wet_spell_factor: np.ndarray  # (month,)
    ramps: dict[int, tuple[int, int]] = field(
        default_factory=dict
    )  # by column: the year without, and the first with all

    @classmethod
    def of(cls, params: GenerateParams, record: GeneratorRecord) -> ClimateChanges:
        shift, mean, variability, dry, wet = (_table(params, option, record) for option in CHANGE_OPTIONS)
        changes, ramps = cls(shift, mean, variability, dry, wet), ramps_by_variable(params)
        names = {n: record.columns[n].variable for n in np.flatnonzero(changes.changed_columns).tolist()}
        if changes.changes_spells and record.driver.variable in ramps:
            raise ClimguiError(
                f"The spells of {record.driver.variable} change at once, so it can have no ramp. Leave one out.", "ramp"
            )
        return replace(
            changes, ramps={n: ramp for n, name in names.items() if (ramp := ramps.get(name, ramps.get("")))}
        )

    def shares(self, years: np.ndarray) -> Shares:
        """At (day,) `years`, such as 2030.5. A ramp runs between the middles of its first and last year."""
        return {n: np.clip((years - 0.5 - first) / (last - first), 0, 1) for n, (first, last) in self.ramps.items()}

    def check_spells(self, record: GeneratorRecord) -> None:
        for state, option in enumerate(SPELL_OPTIONS):
            _check_spells(record, getattr(self, option), state, option)

    @property
    def changes_spells(self) -> bool:
        return bool((self.dry_spell_factor != 1).any() or (self.wet_spell_factor != 1).any())

    @property
    def changed_columns(self) -> np.ndarray:
        return ((self.shift != 0) | (self.mean_factor != 1) | (self.variability_factor != 1)).any(axis=0)


def spell_weights(
    kinds: np.ndarray, shares: np.ndarray, factors: np.ndarray, before: np.ndarray | None = None
) -> np.ndarray:
    """Weights that give days the mean dry and wet spells of their Markov chain, times the two `factors`.

    The days are of the four `GeneratorRecord.day_kinds`, and are drawn with `shares` that sum to 1. `before` are the
    shares of dry and wet on the day before; by default, those that the changed chain settles at.
    """
    pairs = np.bincount(kinds, shares, 4).reshape(2, 2)
    if not pairs.any(axis=1).all():
        return np.ones(len(kinds))
    leaving = np.array([pairs[0, 1], pairs[1, 0]]) / pairs.sum(axis=1)
    leaving = np.where(pairs.all(axis=1), np.minimum(leaving / factors, _SUREST_END), leaving)
    if before is None:
        before = leaving[::-1] / leaving.sum() if leaving.all() else pairs.sum(axis=1)
    wanted = np.array([[1 - leaving[0], leaving[0]], [leaving[1], 1 - leaving[1]]]) * np.maximum(before, 1e-3)[:, None]
    return (wanted / wanted.sum() / np.maximum(pairs, 1e-300)).ravel()[kinds]


def spell_sums(wet: np.ndarray, follows: np.ndarray, month: np.ndarray) -> np.ndarray:
    """(4, month) from (day,) arrays: the dry days and the wet days that have a next day, and those that end a spell."""
    before, ends, month = wet[:-1][follows[1:]], (wet[1:] != wet[:-1])[follows[1:]], month[1:][follows[1:]]
    return np.concatenate([np.bincount(12 * before + month, each, 24).reshape(2, 12) for each in (None, ends)])


def observed_spell_sums(record: GeneratorRecord) -> np.ndarray:
    follows = follows_among(record.follows[:: record.steps_per_day], np.all(record.by_day(record.usable), axis=1))
    return spell_sums(record.day_kinds % 2, follows, record.day_month)


def _check_spells(record: GeneratorRecord, factors: np.ndarray, state: int, option: str) -> None:
    """A spell lasts at least a day, and one that never ends has no length to change."""
    for months in month_groups(factors[:, None] - 1):
        own = record.by_day(record.usable).any(axis=1) & (record.day_kinds // 2 == state)
        month, ends = record.day_month[own], record.day_kinds[own] % 2 != state
        days, leaving = np.bincount(month, minlength=12)[months], np.bincount(month, ends, 12)[months]
        if not days.any():
            continue
        factor, subject = factors[months[0]], f"{record.driver.variable}{months_in_words(months)}"
        if not leaving.any():
            raise ClimguiError(
                f"{option} is {factor:g}, but no such spell of {subject} ever ends. Leave it out.", option
            )
        reached = leaving.sum() / np.minimum(leaving / factor, _SUREST_END * days).sum()
        if reached > 1.02 * factor:
            least = (leaving / np.maximum(days, 1)).max() + 0.02
            raise ClimguiError(
                f"{option} is {factor:g}, but those spells of {subject} last {days.sum() / leaving.sum():.2f} days on "
                f"average, and none can be under a day. Give {least:.2f} or more.",
                option,
            )


def month_groups(table: np.ndarray) -> list[np.ndarray]:
    """The months, from 0, that share each row of a (month, change) table, but for those whose row is all 0."""
    rows = dict.fromkeys(map(tuple, table[table.any(axis=1)]))
    return [np.flatnonzero((table == row).all(axis=1)) for row in rows]


def months_in_words(months: np.ndarray) -> str:
    """Such as " in Jun, Jul, Aug", and nothing for the whole year."""
    return "" if len(months) == 12 else " in " + ", ".join(MONTH_NAMES[month] for month in months)


def named_variable(subject: str, names: Collection[str]) -> tuple[str, str, str]:
    """The variable, the site and the months of NAME[@SITE][:MONTHS]."""
    name, site, months = subject, "", ""
    if name not in names and re.search(r":\s*\w+$", name):
        name, months = (part.strip() for part in name.rsplit(":", 1))
    if name not in names and "@" in name:
        name, site = (part.strip() for part in name.split("@", 1))
    if name not in names:
        raise ClimguiError(
            f"but {name or 'no name'} is not among the generated variables. Choose from {listed(dict.fromkeys(names))}."
        )
    return name, site, months


def ramps_by_variable(params: GenerateParams) -> dict[str, tuple[int, int]]:
    """The first and last year of each. That of all other variables has no name."""
    ramps, last_year = {}, params.start_year + params.years - 1
    for entry, (name, text) in zip(params.ramp, params.entries("ramp"), strict=True):
        years = re.fullmatch(r"(\d{1,6})\s*/\s*(\d{1,6})", text)
        if not years or int(years[1]) >= int(years[2]):
            raise ClimguiError(f"ramp is {entry!r}, but needs a year and then a later one.", "ramp")
        if int(years[1]) >= last_year:
            raise ClimguiError(
                f"The ramp begins in {years[1]}, and the series run from {params.start_year} to {last_year}. Give a "
                "later start year, or more years.",
                "ramp",
                "start_year",
            )
        if not name and (params.dry_spell_factor or params.wet_spell_factor):
            raise ClimguiError("Spell factors cannot ramp. Name the variables whose changes should.", "ramp")
        ramps[name] = int(years[1]), int(years[2])
    return ramps


def changed_variables(params: GenerateParams, names: Collection[str]) -> set[str]:
    """Those of `names` that a shift or factor is asked for. Any other name is refused."""
    changed = set()
    for option in (option for option in CHANGE_OPTIONS if option not in SPELL_OPTIONS):
        for entry, (subject, _) in zip(getattr(params, option), params.entries(option), strict=True):
            try:
                changed.add(named_variable(subject, names)[0])
            except ClimguiError as error:
                raise ClimguiError(f"{option} is {entry!r}, {error}", option) from None
    for name in ramps_by_variable(params):
        if not (name in changed if name else changed):
            raise ClimguiError(
                f"{name or 'Every variable'} has a ramp, but no shift or factor for it to bring in. Give one.", "ramp"
            )
    return changed


def check_entries(params: GenerateParams, names: Collection[str], generated: Collection[int]) -> None:
    """Refuse a change with wrong numbers or months, or with no month, from 0, among those that are `generated`."""
    for option in CHANGE_OPTIONS:
        for entry, (subject, numbers) in zip(getattr(params, option), params.entries(option), strict=True):
            try:
                months = _months(subject if option in SPELL_OPTIONS else named_variable(subject, names)[2])
                _numbers(numbers, len(months), option)
                if not set(months.tolist()) & set(generated):
                    season = months_in_words(np.array(list(generated)))
                    raise ClimguiError(f"but the series lie only{season}. Change one of those months.")
            except ClimguiError as error:
                raise ClimguiError(f"{option} is {entry!r}, {error}", option) from None


def changes_in_words(params: GenerateParams, units: Mapping[str, str]) -> list[str]:
    """Each shift, factor and ramp, such as "tmax +2 °C in Jun, Jul, Aug". `units` are those of every variable."""
    words = []
    for option in CHANGE_OPTIONS:
        for subject, numbers in params.entries(option):
            name, site, months = ("", "", subject) if option in SPELL_OPTIONS else named_variable(subject, units)
            values = np.array(numbers.split(","), float)
            form, ends = "+g" if option == "shift" else "g", np.unique([values.min(), values.max()])
            size = " to ".join(format(end, form) for end in ends)
            change = _IN_WORDS[option].format(name=name, size=size, units=units_suffix(units.get(name, "")))
            words.append(f"{change}{f' at {site}' if site else ''}{months_in_words(_months(months))}")
    for name, (first, last) in ramps_by_variable(params).items():
        words.append(f"{f'that of {name} ' if name else ''}growing from {first} to {last}")
    return words


def _table(params: GenerateParams, option: str, record: GeneratorRecord) -> np.ndarray:
    """One option's entries as (month, column), or for spells as (month,). A later entry wins."""
    of_spells = option in SPELL_OPTIONS
    table = np.full((12, 1 if of_spells else len(record.columns)), 0.0 if option == "shift" else 1.0)
    for entry, (subject, numbers) in zip(getattr(params, option), params.entries(option), strict=True):
        try:
            columns, text = ([0], subject) if of_spells else _columns_and_months(subject, option, record)
            months = _months(text)
            table[months[:, None], columns] = _numbers(numbers, len(months), option)[:, None]
        except ClimguiError as error:
            raise ClimguiError(f"{option} is {entry!r}, {error}", option) from None
    return table[:, 0] if of_spells else table


def _columns_and_months(subject: str, option: str, record: GeneratorRecord) -> tuple[list[int], str]:
    """From NAME[@SITE][:MONTHS]."""
    names = [column.variable for column in record.columns]
    name, site, months = named_variable(subject, names)
    column = record.columns[names.index(name)]
    if option == "shift" and column.family == "precipitation":
        raise ClimguiError(f"which would leave no dry day. Give {name} a mean_factor.")
    if option != "shift" and column.is_direction:
        raise ClimguiError(f"but {name} is a direction. Turn it with a shift.")
    own = [position for position, each in enumerate(names) if each == name]
    if not site:
        return own, months
    sites = {record.columns[position].site_name: position for position in own}
    if site not in sites:
        known = f"Give one of {listed(sites, 8)}" if any(sites) else "Leave the site out, since there is only one"
        raise ClimguiError(f"but {name} has no site {site}. {known}.")
    return [sites[site]], months


def _months(text: str) -> np.ndarray:
    """From 0."""
    if not text:
        return np.arange(12)
    if text.isdecimal() and 1 <= int(text) <= 12:
        return np.array([int(text) - 1])
    if text.title() in MONTH_NAMES:
        return np.array([MONTH_NAMES.index(text.title())])
    if text.isalpha():
        with suppress(ClimguiError):
            return (Season.parse(text).first[0] - 1 + np.arange(len(text))) % 12
    raise ClimguiError(f"but {text!r} names no months. Write them as JJA, Jul or 7.")


def _numbers(text: str, months: int, option: str) -> np.ndarray:
    values = np.empty(0)
    with suppress(ValueError):
        values = np.array(text.split(","), float)
    if len(values) not in (1, months) or not np.isfinite(values).all():
        raise ClimguiError(f"but needs one number, or one for each of the {months} months with commas between.")
    if option != "shift" and values.min() <= 0:
        raise ClimguiError("but a factor must be above 0. Give 1.1 for 10% more.")
    return values
