"""Finding every wrong value of a form, where a check stops at the first."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from climgui.core.errors import ClimguiError
from climgui.core.options import Option
from climgui.gui.jobs import Failure, failure_of

Attempt = Callable[[dict[str, Any]], object]
_MOST_SET_ASIDE, _MOST_ENTRIES = 12, 24  # each costs an attempt


def problems_in(
    attempt: Attempt, values: Mapping[str, Any], options: Sequence[Option], analysis: str = ""
) -> tuple[list[Failure], dict[str, Any]]:
    """What `attempt` refuses in the values of these options, and the values that are left without those.

    A wrong value, or the wrong one of several rows or files, is set aside and the rest is tried again. That ends at a
    refusal which may only come of setting something aside.
    """
    declared, left = {option.name: option for option in options}, dict(values)
    problems: list[Failure] = []
    while len(problems) < _MOST_SET_ASIDE and (error := _refusal(attempt, left)):
        problem, option = failure_of(error, analysis), declared.get(next(iter(error.options), ""))
        aside = {each.options[0] for each in problems}
        if not option or left.get(option.name, option.default) == option.default:
            return problems or [problem], left
        if aside.intersection((*error.options[1:], option.of)):
            break
        problems.append(problem)
        entries, left[option.name] = left[option.name], option.default
        if option.many and 0 < len(entries) <= _MOST_ENTRIES:
            at = _entry_at_fault(attempt, left, option.name, entries, str(error))
            problem.entry = entries[at]
            left[option.name] = (*entries[:at], *entries[at + 1 :]) or option.default
    return problems, left


def _refusal(attempt: Attempt, values: dict[str, Any]) -> ClimguiError | None:
    try:
        attempt(values)
    except ClimguiError as error:
        return error.with_traceback(None)
    return None


def _entry_at_fault(attempt: Attempt, values: dict[str, Any], name: str, entries: Sequence[Any], message: str) -> int:
    """The first of an option's rows or files with which this refusal comes. Later ones may build on earlier ones."""
    for count in range(1, len(entries)):
        if str(_refusal(attempt, values | {name: entries[:count]})) == message:
            return count - 1
    return len(entries) - 1


def caution(text: str, option: str) -> Failure:
    """On a value that can be run, but is hardly meant."""
    made = Failure(text)
    made.options = (option,)
    return made
