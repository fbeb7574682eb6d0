"""The flags that finish figures: one for each option of `FigureStyle`, for all figures or for the one last named."""

from __future__ import annotations

import argparse
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from climgui.core.errors import ClimguiError
from climgui.core.figure_style import FigureStyle, Styles, style_under
from climgui.core.options import Option, options_of

if TYPE_CHECKING:
    from climgui.core.result import Result

_TYPED = "typed_figure_flags"


class FigureFlag(argparse.Action):
    """Keeps the flags in the order typed. `const` is the option, or None for the figure's name."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, flag: str | None = None) -> None:
        value = not str(flag).startswith("--no-") if self.nargs == 0 else values
        vars(namespace).setdefault(_TYPED, []).append((self.const, value))


def figure_options() -> list[tuple[str, Option]]:
    return [(f"--figure-{declared.flag[2:]}", declared) for declared in options_of(FigureStyle)]


@dataclass(frozen=True)
class RequestedStyles:
    """Later ones win: those kept in a saved file, then those for all figures, then those for one."""

    saved: Styles = field(default_factory=dict)
    for_all: dict[str, Any] = field(default_factory=dict)
    by_figure: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, analysis: str, arguments: argparse.Namespace) -> RequestedStyles:
        """Wrong values are refused here, before the work."""
        styles = cls()
        values = styles.for_all
        for declared, value in vars(arguments).get(_TYPED, ()):
            if declared is None:
                values = styles.by_figure.setdefault(value, {})
            else:
                values[declared.name] = [*values.get(declared.name, ()), value] if declared.many else value
        for values in (styles.for_all, *styles.by_figure.values()):
            FigureStyle(**values)
        file = vars(arguments).get("figure_styles")
        return replace(styles, saved=_saved_styles(file, analysis)) if file else styles

    @property
    def formats(self) -> set[str]:
        """Those that the figures may be saved in, as far as is known before the run."""
        own = (values["format"] for values in self.by_figure.values() if "format" in values)
        return {self.for_all.get("format", FigureStyle().format), *own}

    def applied_to(self, result: Result) -> Result:
        from climgui.core.views import offer_named  # imports numpy, which the command line's help does without

        if self == RequestedStyles():
            return result
        offers, kept = result.offers(), result.provenance.figure_styles | dict(self.saved)
        for name in self.by_figure:
            offer_named(offers, name)
        changes = {offer.name: self.for_all | self.by_figure.get(offer.name, {}) for offer in offers}
        styles = {name: style_under(kept, name).replace(**own).to_json() for name, own in changes.items() if own}
        return result.with_styles(kept | styles)


def _saved_styles(file: str, analysis: str) -> Styles:
    """Of a project, those of its results of this analysis, with the latest on top."""
    from climgui.analyses import result_type
    from climgui.analyses.run import load
    from climgui.io.project_names import PROJECT_SUFFIX
    from climgui.io.projects import load_project

    is_project = Path(file).suffix.lower() == PROJECT_SUFFIX
    results = load_project(file, result_type).results if is_project else [load(file)]
    made = [result.provenance for result in results if result.analysis == analysis]
    if styles := {key: style for each in made for key, style in each.figure_styles.items()}:
        return styles
    raise ClimguiError(f"{file} holds no styles for figures of {analysis}. Finish one in the window, and save again.")
