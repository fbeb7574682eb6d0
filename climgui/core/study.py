"""What a report is to hold. The window, projects, the command line and the API all describe it so."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from climgui.core.errors import ClimguiError
from climgui.core.result import Result

STUDY_TEXTS = ("title", "author", "reference", "text")


@dataclass(frozen=True)
class Section:
    """One result in a report.

    Attributes:
        result: Of any analysis.
        title: Its heading. Left out: the result's own.
        text: The user's words about it. A blank line starts a paragraph.
        figures: The names of the views to show, tables too, in order. Left out: the analysis's main ones.
        summary: The user's wording of its answer, for the report's Summary. Left out: the result's own.
    """

    result: Result
    title: str = ""
    text: str = ""
    figures: Sequence[str] | None = None
    summary: str = ""


@dataclass(frozen=True)
class Study:
    """A report across one or more results.

    Attributes:
        results: In order. Give a `Section` to choose a result's heading, text or figures.
        title: Left out: the heading of the only result, or "Climate study".
        author: Stands under the title.
        text: The introduction. A blank line starts a paragraph.
        all_figures: Add the views that were not chosen, as an appendix.
        reference: Such as the client, document number and revision. It stands under the title and on every page.
    """

    results: Sequence[Result | Section]
    title: str = ""
    author: str = ""
    text: str = ""
    all_figures: bool = False
    reference: str = ""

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


def default_heading(result: Result, analysis_title: str) -> str:
    """An analysis's title serves, except where it is an order."""
    nouns = {"generate": "Generated weather", "adjust": "Adjustment to observations"}
    return result.title() or nouns.get(result.analysis, analysis_title)


def plan_key(number: int, result: Result) -> str:
    """Where a plan keeps a result's choices. A tab's number alone may pass to a later result."""
    return f"{number} {result.provenance.created}"


def choices_in(plan: Mapping[str, Any], key: str) -> dict[str, Any]:
    """One result's. Once the report has been saved, a later result stays out of it until it is ticked."""
    return {"included": not plan.get("saved"), **plan.get("sections", {}).get(key, {})}


def with_choices(plan: Mapping[str, Any], key: str, **choices: Any) -> dict[str, Any]:
    return {**plan, "sections": {**plan.get("sections", {}), key: choices_in(plan, key) | choices}}


def planned_study(plan: Mapping[str, Any], tabs: Iterable[tuple[int, Result]]) -> Study:
    """The study that the window's `plan` describes, of results given with their tab's number.

    A plan is plain JSON: the `STUDY_TEXTS`, `all_figures`, `formats`, `saved`, and `sections`. That holds `included`,
    `title`, `text`, `figures`, `summary`, and the `name` that the user gave the tab, under each `plan_key`.
    Anything may be absent.
    """
    sections = []
    for number, result in tabs:
        own = choices_in(plan, plan_key(number, result))
        if own["included"]:
            title = own.get("title") or own.get("name", "")
            sections.append(Section(result, title, own.get("text", ""), own.get("figures"), own.get("summary", "")))
    texts = {name: plan.get(name, "") for name in STUDY_TEXTS}
    return Study(sections, all_figures=plan.get("all_figures", False), **texts)
