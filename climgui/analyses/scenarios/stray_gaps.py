"""Filling stray gaps where they would cost most scenarios, as when clocks skip an hour each spring."""

from climgui.analyses.scenarios.cutting import Scenarios, cut
from climgui.analyses.scenarios.gaps import count_whole
from climgui.analyses.scenarios.places import without_notes
from climgui.core.durations import DAY, HOUR, format_duration
from climgui.core.progress import Progress
from climgui.data.inputs import Inputs

_STRAY_SHARE = 0.02  # of a scenario's values


def read_scenarios(inputs: Inputs, origin: str, progress: Progress) -> Scenarios:
    """Gaps of one step or up to three hours are filled only if that more than doubles the whole scenarios."""
    selection = inputs.selection
    found = cut(inputs.data, selection.season, origin, progress)
    whole = count_whole(found)
    if selection.fill_gaps or found.step > DAY or count_whole(found, _STRAY_SHARE) <= 2 * whole:
        return found
    trial = without_notes(progress.part(0, 0, "Filling short gaps"))
    data = inputs.source.read(selection.replace(fill_gaps=format_duration(max(found.step, 3 * HOUR))), trial)
    filled = cut(data, selection.season, found.origin, trial)
    if count_whole(filled) <= 2 * whole:
        return found
    count = len(found.labels)
    progress.note(f"{count - whole:,} of the {count:,} scenarios have gaps, so the shortest gaps were filled.")
    for note in trial.notes:
        progress.note(note)
    return filled
