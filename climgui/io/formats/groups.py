"""The groups of a NetCDF file or a Zarr store, each with the coordinates that it shares with others."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from climgui.io.formats.stored import StoredFile, StoredVariable

_COORDINATE = re.compile(r"(?i)time|lat(itude)?|lon(gitude)?")


def with_shared_coordinates(groups: list[StoredFile]) -> list[StoredFile]:
    """Those that hold variables. Each sees what its ancestors hold, and times and positions kept in any other."""
    return [_completed(group, groups) for group in groups if group.variables]


def _completed(group: StoredFile, groups: list[StoredFile]) -> StoredFile:
    parents = [str(parent) for parent in PurePosixPath(group.group).parents]
    ancestors = [other for parent in parents for other in groups if other.group == parent]
    offered = [variable for other in ancestors for variable in other.variables.values()]
    elsewhere = [v for other in groups for v in other.variables.values() if _COORDINATE.fullmatch(v.name)]
    names = [variable.name for variable in elsewhere]
    offered += [variable for variable in elsewhere if names.count(variable.name) == 1]
    sizes = {dim: size for v in group.variables.values() for dim, size in zip(v.dims, v.shape, strict=True)}
    shared: dict[str, StoredVariable] = {}
    for variable in offered:
        if variable.name not in group.variables and _fits(variable, sizes):
            shared.setdefault(variable.name, variable)
    attrs = {key: value for other in (*reversed(ancestors), group) for key, value in other.attrs.items()}
    return replace(group, variables=group.variables | shared, attrs=attrs, borrowed=frozenset(shared))


def _fits(variable: StoredVariable, sizes: dict[str, int]) -> bool:
    """Its first dimension is one of the group's. Bounds and text have a further one of their own."""
    if variable.dims and variable.dims[0] not in sizes and variable.shape != (1,):
        return False
    return all(sizes.get(dim, size) == size for dim, size in zip(variable.dims, variable.shape, strict=True))
