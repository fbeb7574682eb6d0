"""What a report is to hold. The window, projects, the command line and the API all describe it so."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from climgui.core.errors import ClimguiError
from climgui.core.result import Result


@dataclass(frozen=True)
class Section:
    """One result in a report.

    Attributes:
        result: Of any analysis.
        title: Its heading. Left out: the result's own.
        text: The user's words about it. A blank line starts a paragraph.
        figures: The names of the views to show, tables too, in order. Left out: the analysis's main ones.
    """

    result: Result
    title: str = ""
    text: str = ""
    figures: Sequence[str] | None = None


@dataclass(frozen=True)
class Study:
    """A report across one or more results.

    Attributes:
        results: In order. Give a `Section` to choose a result's heading, text or figures.
        title: Left out: the heading of the only result, or "Climate study".
        author: Stands under the title.
        text: The introduction. A blank line starts a paragraph.
        all_figures: Add the views that were not chosen, as an appendix.
    """

    results: Sequence[Result | Section]
    title: str = ""
    author: str = ""
    text: str = ""
    all_figures: bool = False

    def sections(self) -> list[Section]:
        given: Sequence[Any] = self.results if isinstance(self.results, list | tuple) else [self.results]
        if not given:
            raise ClimguiError("The report has no results. Choose at least one.")
        sections = [each if isinstance(each, Section) else Section(each) for each in given]
        for section in sections:
            if not isinstance(section.result, Result):
                raise ClimguiError(
                    f"A report is made of results, and was given a {type(section.result).__name__}. "
                    "Open a saved result with climgui.load."
                )
        return sections


def plan_key(number: int, result: Result) -> str:
    """Where a plan keeps a result's choices. A tab's number alone may pass to a later result."""
    return f"{number} {result.provenance.created}"


def planned_study(plan: Mapping[str, Any], tabs: Iterable[tuple[int, str, Result]]) -> Study:
    """The study that the window's `plan` describes, of results given with their tab's number and title.

    A plan is plain JSON: `title`, `author`, `text`, `all_figures`, and `sections`, which holds `included`, `title`,
    `text` and `figures` under each `plan_key`. Anything may be absent.
    """
    sections = []
    for number, title, result in tabs:
        own = plan.get("sections", {}).get(plan_key(number, result), {})
        if own.get("included", True):
            sections.append(Section(result, own.get("title") or title, own.get("text", ""), own.get("figures")))
    texts = {name: plan.get(name, "") for name in ("title", "author", "text")}
    return Study(sections, all_figures=plan.get("all_figures", False), **texts)
