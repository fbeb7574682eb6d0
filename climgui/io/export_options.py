"""How series are laid out when they are saved."""

from dataclasses import dataclass

from climgui.core.options import Options, option
from climgui.core.rows import Cell


@dataclass(frozen=True, kw_only=True)
class ExportOptions(Options):
    layout: str | None = option(
        None,
        "long has a row for each time, realisation and site. wide has a row for each time, and the rest side by side.",
        choices=("long", "wide"),
        titles={"long": "One below the other", "wide": "Side by side"},
        main=True,
    )
    split_by: tuple[str, ...] = option(
        (),
        "Write a file for each, as NAME-1.csv or NAME-Oslo.csv.",
        label="A file for each",
        choices=("realisation", "site", "scenario", "member"),
        main=True,
    )
    column: tuple[str, ...] = option(
        (),
        "A column to write, in this order. With TITLE, its heading is exactly that, as in time=datetime.",
        label="Columns",
        parts=("NAME[=TITLE]",),
        row=(Cell("Column", "variable"), Cell("Heading", before="=", empty="name and units")),
        main=True,
    )
    digits: int = option(7, "The significant digits of computed values in a table of series.", low=1, high=17)

    @property
    def reshapes(self) -> bool:
        return bool(self.layout or self.split_by or self.column)
