"""Options and results in the window's words, with none of the command line's syntax."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from climgui.analyses import all_analyses
from climgui.cf.grids import format_position
from climgui.core.formatting import listed, value_text
from climgui.core.options import Option, Options, options_of
from climgui.core.provenance import Provenance
from climgui.core.result import Result
from climgui.core.rows import LIMIT, cells_in_words, match_cells, plain_limit, split_cells
from climgui.core.timestamps import period_in_words
from climgui.data.selection import Selection
from climgui.io.read_options import ReadOptions

_TITLE_LENGTH, _PHRASE_LENGTH = 42, 28
_SAID_ALONE = ("var", "site", "season", "period", "point", "derive")  # their values need no label


def options_in_words(values: Mapping[str, Any], *owners: type[Options], clusters: Sequence[str] = ()) -> dict[str, str]:
    """A short phrase for each value that is not the default, by option. Left without owners: those of an input."""
    declared = [option for owner in owners or (Selection, ReadOptions) for option in options_of(owner)]
    held = {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}
    return {
        option.name: _phrase(option, held[option.name], clusters)
        for option in declared
        if held.get(option.name, option.default) != option.default and option.kind not in ("input", "result")
    }


def _name_of(option: Option) -> str:
    return option.label[0].lower() + option.label[1:]


def _phrase(option: Option, value: Any, clusters: Sequence[str]) -> str:
    name = _name_of(option)
    if option.type is bool:
        return name if value else f"no {name}"
    items = value if option.many and isinstance(value, tuple) else (value,)
    text = listed((_value_in_words(option, item, clusters) for item in items), 6) or "none"
    if option.name in _SAID_ALONE or (option.kind == "cluster" and clusters and not option.many):
        return text
    if option.type is int and option.kind == "plain" and name.endswith("s") and " " not in name and not option.unit:
        return f"{text} {name}"
    return f"{name} {text} {option.unit}".strip()


def _value_in_words(option: Option, value: Any, clusters: Sequence[str]) -> str:
    if value is None:
        return "none"
    if option.kind == "cluster" and value in range(len(clusters)):
        return clusters[value]
    if option.kind == "period":
        ends = str(value).split("/")
        is_open = len(ends) == 2 and ends.count("") == 1
        return period_in_words(str(value)) if is_open else "–".join(ends)  # a dash is short enough for a tab
    if option.parts == ("LAT", "LON") and [isinstance(number, int | float) for number in value] == [True, True]:
        return format_position(*value)
    row = next((each for each in option.rows.values() if match_cells(each, str(value))), option.row)
    is_formula = option.kind == "formula" and not plain_limit(str(value))
    if row and not is_formula and not any(cell.kind == "formula" for cell in row):
        return cells_in_words(row, split_cells(row, str(value)))
    if option.rows:
        return str(value)
    if isinstance(value, tuple):
        return ", ".join(map(value_text, value))
    return option.titles.get(value, value_text(value))


def settings_in_words(made: Provenance, clusters: Sequence[str] = ()) -> dict[str, str]:
    """What a run was given beside the defaults, by option, with its own options first.

    `clusters` names those of the result that it built on.
    """
    params = all_analyses()[made.analysis].params
    every = {option.name: option.default for option in options_of(params)} | made.params
    acting = {o.name: made.params[o.name] for o in options_of(params) if o.name in made.params and o.applies(every)}
    phrases = options_in_words(acting, params, clusters=clusters)
    for option in options_of(params):
        if given := made.under(option.name):
            names = (f"the {each.result.analysis} result" if each.result else each.name for each in given)
            phrases[option.name] = f"{option.label.lower()} {listed(names, 3)}"
    return phrases | options_in_words(made.selection | made.data.reading)


def stated_options(analysis: str) -> list[str]:
    """Those that a result states beside its answer wherever they are set: changes, limits and events."""
    declared = options_of(all_analyses()[analysis].params)
    return [o.name for o in declared if o.in_form and (o.row or o.kind == "formula" or (o.carried and not o.many))]


def title_of(result: Result, settings: Mapping[str, str], earlier: Mapping[str, str] | None) -> str:
    """A few words for a result's tab. What differs from the `earlier` settings of the same analysis is said first."""
    made = result.provenance
    analysis, variables = all_analyses()[made.analysis], made.selection.get("var", ())
    subject = made.params.get("target") or (" and ".join(variables) if len(variables) <= 2 else "")
    title = result.title() or analysis.holds or analysis.name.capitalize()
    names = [name for name in settings if earlier is not None and settings[name] != earlier.get(name)]
    names.sort(key=lambda name: name in (earlier or ()))  # what is new says more than a changed list of files
    if not result.title():
        declared = sorted(options_of(analysis.params), key=lambda option: option.kind != "cluster")
        usual = [*stated_options(made.analysis), *(o.name for o in declared if o.main), "season", "site", "point"]
        names += [name for name in usual if len(settings.get(name, "")) <= _PHRASE_LENGTH]  # it heads a report too
        names = [name for name in names if name not in ("var", "target")]
    results = [role.name for role in analysis.roles if role.kind == "result"]
    # Limits speak for themselves.
    unsaid = {o.name: f"{_name_of(o)} " for o in options_of(analysis.params) if o.row == LIMIT}
    said = (name for name in dict.fromkeys(names) if name in settings and name not in results)
    phrases = [_brief(settings[name].removeprefix(unsaid.get(name, ""))) for name in said]
    if not result.title() and (subject or not phrases):
        title += f" of {subject or Path(made.data.name).stem}"
    for at, phrase in enumerate(phrase for phrase in phrases if phrase not in title):
        if at and len(title) + len(phrase) > _TITLE_LENGTH:
            break
        title += f", {phrase}"
    return title


def _brief(phrase: str) -> str:
    """A long list is cut after a whole item."""
    items = phrase.split(", ")
    kept = [item for at, item in enumerate(items) if not at or len(", ".join(items[: at + 1])) <= _PHRASE_LENGTH]
    return ", ".join(kept) + (" and more" if len(kept) < len(items) else "")
