"""What a variable needs of others to be averaged or filled: a direction its speed, and waves the ice."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from climgui.cf.pairing import is_of_waves, speed_of
from climgui.core.progress import Progress
from climgui.data.lazy import Group, LazyVariable, ValueBlock
from climgui.data.timeline import SelectedTimes
from climgui.io.layout.fields import Block, Field
from climgui.stats.circular import as_degrees, as_vectors


def with_companions(variables: list[LazyVariable], known: Mapping[str, Field]) -> list[LazyVariable]:
    """The variables as they are stored, with `vectors` and `ice` where the source has those, selected or not."""
    speeds = [field for field in known.values() if field.quantity in ("wind_speed", "current_speed")]
    covers = [field for field in known.values() if field.quantity == "ice_cover"]

    def joined(variable: LazyVariable) -> LazyVariable:
        own = variable.field
        if own.quantity == "direction":
            alike = {speed.name: speed.attrs for speed in speeds if _lie_alike(speed, own)}
            if name := speed_of(own.name, own.attrs, alike):
                vectors = own.derive(_vectors, known[name], dtype=np.dtype(complex), attrs={"units": ""})
                variable = replace(variable, vectors=_beside(variable, vectors))
        ice = next((cover for cover in covers if _lie_alike(cover, own)), None)
        return replace(variable, ice=_beside(variable, ice)) if ice and is_of_waves(own.name, own.attrs) else variable

    return list(map(joined, variables))


def averaged_as_vectors(variable: LazyVariable, average: Callable[[LazyVariable], LazyVariable]) -> LazyVariable:
    """The variable after an `average` over cells. A direction that has a speed is that of the mean vector."""
    if variable.vectors is None:
        return average(variable)
    vectors, dtype = average(variable.vectors), variable.field.dtype
    if vectors is variable.vectors:
        return variable

    def stream(axis: SelectedTimes, group: Group | None, progress: Progress) -> Iterator[ValueBlock]:
        for block in vectors.blocks(axis, group, progress):
            yield ValueBlock(block.members, block.steps, block.rows, as_degrees(block.values, dtype))

    return replace(variable, cells=vectors.cells, stream=stream, compute=None, vectors=vectors, ice=None)


def _lie_alike(first: Field, second: Field) -> bool:
    has_same_levels = first.levels == second.levels or max(len(first.levels), len(second.levels)) < 2
    return first.grid is second.grid and first.members == second.members and has_same_levels


def _beside(variable: LazyVariable, field: Field) -> LazyVariable:
    return LazyVariable.of(field, variable.members, variable.level, variable.cells)


def _vectors(block: Block, direction: Field, speed: Field) -> np.ndarray:
    """A calm is 0, whatever direction is written for it. Where the speed is missing, a direction weighs 1."""
    speeds = speed.read(block)
    return np.where(speeds == 0, 0, as_vectors(direction.read(block)) * np.where(np.isnan(speeds), 1, speeds))
