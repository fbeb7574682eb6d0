"""What the steps of reading a table tell the user."""

from dataclasses import dataclass, field
from functools import partial

from climgui.core import formatting as wording

listed = partial(wording.listed, most=8)  # a table may have thousands of columns


@dataclass
class Findings:
    notes: list[str] = field(default_factory=list)
    assumed: dict[str, object] = field(default_factory=dict)  # by field of `ReadOptions`
    lines: list[str] = field(default_factory=list)  # the file's first lines
    partial: bool = False  # only the start of the file was read
