"""The Check list: values that their quantity cannot have, or that contradict another variable's.

It is judged on a sample, which for a table or a small file is all of it.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from climgui.cf.orders import Order, ordered_pairs
from climgui.cf.quantities import QUANTITIES, Quantity, quantity_of
from climgui.cf.units import conversion, same_units, usual_units
from climgui.core.progress import Progress
from climgui.data.blocks import BLOCK_VALUES, read_whole
from climgui.data.transforms.conversion import unit_doubt
from climgui.io.layout.fields import Block, Field

_SAMPLE_VALUES, _COMPARED_VALUES = 500_000, 20_000
_STRETCHES = 4
_MOST_LIKES = 8
_SLACK = 0.02  # of the possible range; a radiometer reads a little below 0 at night
# No record averages more, in the quantity's own units. Tenths that are taken as whole units often do.
_HIGHEST_MEANS = {"temperature": 45, "minimum_temperature": 40, "maximum_temperature": 52, "dew_point": 35}
_HIGHEST_MEANS |= {"wind_speed": 40, "wind_gust": 60, "wave_height": 12}
_NO_SCALE = ("other", "label", "direction", "sea_temperature", "partial_wave_height", "pressure", "power")


class Doubt(NamedTuple):
    finding: str
    advice: str  # in plain words, to stay with a result
    flags: str = ""  # the same for the command line, where a flag mends it


def doubts_about(
    field: Field, others: Collection[Field], progress: Progress, extremes: Sequence[float] = ()
) -> list[Doubt]:
    """What looks wrong in a field, alone or beside its like among `others`. `extremes` are known further values."""
    quantity = _quantity(field)
    if quantity.key in ("other", "label") or quantity.is_difference:
        return []
    block = _sample_block(field)
    sample = lru_cache(lambda each: read_whole(each, block, progress).ravel())
    if found := _beyond_its_quantity(field, sample(field), extremes):
        return [found]
    likes = (each for each in others if each is not field and _is_like(each, field))  # a table may have thousands
    return [doubt for other in islice(likes, _MOST_LIKES) for doubt in _between(field, other, others, sample)]


def stored_behind(fields: Iterable[Field]) -> Iterator[Field]:
    """The fields themselves, or for a derived one those that it is computed from."""
    for field in fields:
        yield from stored_behind(field.inputs) if field.inputs else [field]


def _quantity(field: Field) -> Quantity:
    return quantity_of(field.attrs, field.name)


def _sample_block(field: Field) -> Block:
    """A few stretches of time, and of a field whose steps are compressed together, only the middle."""
    whole = field.whole()
    if math.prod(whole.shape) <= _SAMPLE_VALUES:
        return whole
    members, (rows, columns) = whole.members[:1], field.grid.shape
    chunk = min(field.chunks[1], len(whole.steps))
    shrink = min(math.sqrt(BLOCK_VALUES / (_STRETCHES * chunk * rows * columns)), 1)
    kept = [max(int(size * shrink), 1) for size in (rows, columns)]
    length = max(_SAMPLE_VALUES // (_STRETCHES * math.prod(kept)), 1)
    starts = np.linspace(0, max(len(whole.steps) - length, 0), _STRETCHES).astype(int)
    positions = np.unique(starts[:, None] + np.arange(min(length, len(whole.steps))))
    middles = (np.arange(count) + (size - count) // 2 for count, size in zip(kept, (rows, columns), strict=True))
    return Block(members, whole.steps[positions], 0, *middles)


def _beyond_its_quantity(field: Field, values: np.ndarray, extremes: Sequence[float]) -> Doubt | None:
    values = values[~np.isnan(values)]
    if not values.size:
        return None
    quantity, name = _quantity(field), field.name
    low, high = float(np.nanmin([values.min(), *extremes])), float(np.nanmax([values.max(), *extremes]))
    if doubt := unit_doubt(name, field.attrs, np.array([low, high])):
        return Doubt(doubt[0], "State its true units when opening it.", doubt[1])
    mean = float(values.mean(dtype=float)) if len(field.levels) < 2 else math.nan
    candidates = [field.units] if field.units else _units_it_may_have(quantity)
    if any(_is_possible(quantity, units, low, high, mean) for units in candidates):
        return None
    units = f" {field.units}".rstrip()
    finding = f"{name} lies between {low:.4g} and {high:.4g}{units}"
    if not math.isnan(mean):
        finding += f", with a mean of {mean:.4g}"
    finding += f", which no {quantity.label} does."
    median = float(np.median(values))
    if not _is_possible(quantity, candidates[0], median, median, mean):
        if _is_possible(quantity, candidates[0], low / 10, high / 10, mean / 10):
            return _in_tenths(finding, field)
        return Doubt(finding, "Check its units and its quantity.")
    stray = high if _is_possible(quantity, candidates[0], low, low, math.nan) else low
    if (values == stray).sum() < 2 and _is_possible(quantity, candidates[0], stray / 10, stray / 10, math.nan):
        return Doubt(finding, "Check its units, and whether the file holds tenths or a faulty value.")
    return Doubt(
        finding,
        f"If {stray:.7g} stands for no value, state it as a missing code when opening the data.",
        f"If {stray:.7g} stands for no value, give --missing '{name}={stray:.7g}'.",
    )


def _units_it_may_have(quantity: Quantity) -> list[str]:
    """For a variable that states none. An amount may be of any span, so nothing limits it."""
    if quantity.other_units:
        return [""]
    return [units for units in (quantity.units, *usual_units(quantity.units), "%") if conversion(quantity.units, units)]


def _is_possible(quantity: Quantity, units: str, low: float, high: float, mean: float) -> bool:
    floor, ceiling = quantity.bounds_in(units)
    slack = _SLACK * (ceiling - floor if math.isfinite(ceiling - floor) else abs(high))
    if low < floor - slack or high > ceiling + slack:
        return False
    change = conversion(units, quantity.units)
    if change is None or change.step_power:
        return True
    return not mean * change.scale + change.offset > _HIGHEST_MEANS.get(quantity.key, math.inf)


def _in_tenths(finding: str, field: Field) -> Doubt:
    if not field.segments or math.prod(field.chunks) > 1:  # only a table's columns take a factor
        return Doubt(finding, "It may be in tenths.")
    return Doubt(
        finding,
        "If it is in tenths, give it the factor 0.1 when opening it.",
        f"If it is in tenths, give --factor '{field.name}=0.1'.",
    )


def _is_like(other: Field, field: Field) -> bool:
    return (
        other.grid is field.grid
        and not other.inputs
        and other.members == field.members
        and len(other.levels) < 2
        and len(field.levels) < 2
        and _quantity(other).family == _quantity(field).family
    )


def _between(
    field: Field, other: Field, known: Collection[Field], sample: Callable[[Field], np.ndarray]
) -> Iterator[Doubt]:
    for first, second in ((field, other), (other, field)):
        if _may_share_scale(first, second) and _is_tenfold(first, sample(first), sample(second)):
            yield _in_tenths(f"{first.name} follows {second.name}, but is about ten times as large.", first)
            return
    pair = {each.name: each for each in (field, other)}
    if not ordered_pairs({name: each.attrs for name, each in pair.items()}):  # the usual case, told cheaply
        return
    for lower, higher, order in ordered_pairs({each.name: each.attrs for each in known if _is_like(each, field)}):
        if {lower, higher} == pair.keys():
            yield from _out_of_order(order, pair[lower], pair[higher], sample)


def _may_share_scale(first: Field, second: Field) -> bool:
    """Parts and wholes, or the sea and the air above it, differ tenfold by nature."""
    keys = {_quantity(first).key, _quantity(second).key}
    is_measured_alike = _quantity(first).family in ("temperature", "wind_speed", "wave_height")
    return is_measured_alike and not keys.intersection(_NO_SCALE) and same_units(first.units, second.units)


def _is_tenfold(field: Field, values: np.ndarray, others: np.ndarray) -> bool:
    values, others = (each[:: len(each) // _COMPARED_VALUES | 1] for each in (values, others))
    both = ~np.isnan(values + others)
    values, others = values[both], others[both]
    if len(values) < 3 or not values.std() or not others.std():
        return False
    if _quantity(field).family == "temperature" and np.abs(values).max() < 45:  # the air over frozen ground
        return False
    size = np.abs(values).mean() / np.abs(others).mean()
    return bool(4 < size < 25 and 5 < values.std() / others.std() < 20 and np.corrcoef(values, others)[0, 1] > 0.7)


def _out_of_order(order: Order, lower: Field, higher: Field, sample: Callable[[Field], np.ndarray]) -> Iterator[Doubt]:
    usual = QUANTITIES[order.lower].units
    changes = [conversion(each.units, usual) for each in (lower, higher)]
    if changes[0] and changes[1]:
        excess = changes[0].apply(sample(lower)) - changes[1].apply(sample(higher))
    elif lower.units == higher.units:
        excess, usual = sample(lower) - sample(higher), lower.units
    else:
        return
    count, compared = int((excess > order.margin).sum()), int((~np.isnan(excess)).sum())
    if count > order.share * compared:
        most = f"{np.nanmax(excess):.3g} {usual}".rstrip()
        yield Doubt(
            f"{lower.name} exceeds {higher.name} in {count:,} of {compared:,} values, by up to {most}.",
            "Check their units, and that they are what their names say.",
        )
