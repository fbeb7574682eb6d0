"""Which variables are read: the target, those that may explain it, and any known classes."""

import math

import numpy as np

from climgui.analyses.regimes.params import Recipe, RegimeParams
from climgui.analyses.regimes.predictors import WIDE, choose_predictors, note_steps_lost
from climgui.analyses.regimes.record import RegimeRecord, make_record
from climgui.cf.quantities import first_variable
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed, no_such_variable
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.data.source import Source, VariableInfo

_MOST_SERIES = 2000
_BYTES_A_VALUE = 32  # as read, as terms, and in working copies


def select_variables(source: Source, selection: Selection, params: RegimeParams) -> Selection:
    """The selection with the target first among its variables. No value is read."""
    names = _amounts_and_directions(source, selection.var or source.default_variables, params)
    target = _saved_target(source, params) or params.target or _default_target(source, names)
    quantity = _info(source, target, "target").quantity
    if quantity.is_direction or quantity.is_label:
        kind = "a direction" if quantity.is_direction else "text"
        raise ClimguiError(
            f"The target {target} is {kind}, which no regression can follow. Choose an amount.", "target"
        )
    if params.labels and _info(source, params.labels, "labels").name == target:
        raise ClimguiError(
            f"{target} is both the target and the labels. Choose another for one of them.", "labels", "target"
        )
    if not selection.var:  # a variable on levels has no place beside a target without them
        names = [name for name in names if set(_info(source, name).dims) <= set(_info(source, target).dims)]
    selection = selection.replace(var=tuple(dict.fromkeys([target, *names])))
    _refuse_too_much(source.size_of(selection), len(selection.var))
    return selection


def read_record(inputs: Inputs, params: RegimeParams, progress: Progress) -> tuple[RegimeRecord, np.ndarray | None]:
    """The target and its predictors, and the known classes as (track, time) if a column gives them."""
    source, selection, column = inputs.source, inputs.selection, _class_column(inputs.source, params)
    target = selection.var[0]
    everything = _amounts_and_directions(source, source.default_variables, params)
    dims = set(_info(source, target).dims)
    narrowed = any(name not in selection.var and set(_info(source, name).dims) <= dims for name in everything)
    # A short list that the user has narrowed the variables to is taken as it is.
    prunes = params.prune and (len(selection.var) - 1 > WIDE or not narrowed)
    if params.regimes is not None:
        names = list(Recipe.from_attrs(params.regimes.data.attrs).variables)
    else:
        names = _with_wind_speed(source, selection, progress) if prunes else list(source.variables_of(selection))
        if params.target is None:
            progress.note(f"No target was given, so {target} was taken.")
    wanted = selection.replace(var=tuple(dict.fromkeys(filter(None, [target, *names, column]))), wind=False)
    record = make_record(source.read(wanted, inputs.reading_progress), target, progress)
    classes = record.values.get(column or "")
    if classes is not None:
        progress.note(f"The regimes are scored against the classes in {column}.")
        record = record.with_predictors([name for name in record.predictors if name != column])
    if params.regimes is None:
        record = choose_predictors(record, prunes, params.prune and not narrowed, progress)
    note_steps_lost(record, progress)
    return record, classes


def _info(source: Source, name: str, option: str = "var") -> VariableInfo:
    known = source.all_variables
    if name not in known:
        raise no_such_variable(name, known, option)
    return known[name]


def _amounts_and_directions(source: Source, names: tuple[str, ...], params: RegimeParams) -> list[str]:
    chosen = [_info(source, name) for name in names if name != params.labels]
    return [variable.name for variable in chosen if "time" in variable.dims and not variable.quantity.is_label]


def _saved_target(source: Source, params: RegimeParams) -> str | None:
    if params.regimes is None:
        return None
    recipe = Recipe.from_attrs(params.regimes.data.attrs)
    if params.target not in (None, recipe.target):
        raise ClimguiError(
            f"The saved regimes are those of {recipe.target}, not {params.target}. Leave out the one or the other.",
            "target",
            "regimes",
        )
    if lacking := [name for name in recipe.variables if name not in source.all_variables]:
        raise ClimguiError(
            f"The saved regimes were found from {listed(lacking)}, which these files lack. "
            f"They hold {listed(list(source.variables))}. Find regimes on variables that both records have.",
            "regimes",
        )
    return recipe.target


def _default_target(source: Source, names: list[str]) -> str:
    amounts = {name: _info(source, name).attrs for name in names if not _info(source, name).quantity.is_direction}
    if not amounts:
        raise ClimguiError(
            "None of the chosen variables is an amount that varies in time. Choose one as the target.", "target"
        )
    return first_variable(amounts, "wave_height") or next(iter(amounts))


def _class_column(source: Source, params: RegimeParams) -> str | None:
    texts = [name for name, variable in source.variables.items() if variable.quantity.is_label]
    return params.labels or (texts[0] if params.sweep and len(texts) == 1 else None)


def _with_wind_speed(source: Source, selection: Selection, progress: Progress) -> list[str]:
    """Waves answer to the wind's speed, which no straight line in u and v can follow."""
    names = list(source.variables_of(selection))
    turned = list(source.variables_of(selection.replace(wind=True))) if source.derived else names
    if turned == names or selection.var[0] not in turned:
        return names
    gone, new = [name for name in names if name not in turned], [name for name in turned if name not in names]
    progress.note(f"The wind components {listed(gone)} were replaced by {listed(new) or 'its speed and direction'}.")
    return turned


def _refuse_too_much(sizes: dict[str, int], variables: int) -> None:
    series = math.prod(size for dim, size in sizes.items() if dim != "time")
    remedy = "Choose a point, some sites or a smaller box."
    if series > _MOST_SERIES:
        raise ClimguiError(f"The selection holds {series:,} series, and regimes take up to {_MOST_SERIES:,}. {remedy}")
    require_memory(math.prod(sizes.values()) * variables * _BYTES_A_VALUE, f"Regimes of {series:,} series", remedy)
