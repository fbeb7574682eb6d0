"""What a source holds, as plain data and in words."""

import math
from typing import Any

import numpy as np

from climgui.cf import calendars
from climgui.cf.quantities import QUANTITIES
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import DAY
from climgui.core.formatting import counted, listed
from climgui.core.progress import Progress
from climgui.data.blocks import SUMMARY_VALUES
from climgui.data.source import Source
from climgui.io.layout.fields import meanings_of

_LISTED_GAPS = 20
_LEAST_SAMPLE = 2_000_000


def describe(source: Source, progress: Progress) -> dict[str, Any]:
    """Ready for JSON."""
    names = list(source.variables)
    sample = max(min(3 * SUMMARY_VALUES // len(names), SUMMARY_VALUES), _LEAST_SAMPLE)
    variables = {
        name: describe_variable(source, name, progress.part(done / len(names), (done + 1) / len(names), name), sample)
        for done, name in enumerate(names)
    }
    return {
        "name": source.name,
        "files": [str(path) for path in source.files],
        "formats": list(source.formats),
        "calendar": source.calendar,
        **_time_axis(source.axis),
        "grid": _grid(source),
        "sites": _sites(source),
        "members": list(source.members),
        "levels": list(dict.fromkeys(level for info in source.variables.values() for level in info.levels)),
        "variables": variables,
        "default_variables": list(source.default_variables),
        "derived_variables": {name: info.long_name for name, info in source.derived.items()},
        "assumed": list(source.notes),
    }


def describe_variable(source: Source, name: str, progress: Progress, sample: int = SUMMARY_VALUES) -> dict[str, Any]:
    info = source.all_variables[name]
    found = source.summarise(name, progress, sample)
    doubts = source.doubts([name], progress, (found.minimum, found.maximum))
    warnings = [f"{doubt.finding} {doubt.flags or doubt.advice}" for doubt in doubts]
    interval = source.interval_of(name, progress)
    if interval.running and interval.is_amount:
        warnings.append(f"{name} holds running totals. Resampling and --deaccumulate turn them into amounts per step.")
    axis = _time_axis(TimeAxis.from_times(source.times_of(name), source.calendar))
    return {
        "units": info.units,
        "long_name": info.long_name,
        "quantity": info.quantity.key,
        "interval": str(interval),
        "covers": interval.in_words(),
        "dims": list(info.dims),
        "levels": list(info.levels),
        "level_units": info.level_units if info.levels and info.level_units != "1" else "",
        **axis,
        "minimum": _plain(found.minimum),
        "maximum": _plain(found.maximum),
        "missing": found.missing,
        "count": found.count,
        "sampled": found.sampled,
        "warnings": warnings,
        "attributes": {str(key): _plain(value) for key, value in info.attrs.items()},
    }


def _time_axis(axis: TimeAxis) -> dict[str, Any]:
    times, calendar, step = axis.times, axis.calendar, axis.step
    distances = np.diff(times)
    before = np.flatnonzero(~axis.follows[1:] & (distances > step))
    lacking = np.maximum(np.rint(distances[before] / max(step, 1)).astype(int) - 1, 1)
    clock = bool((times % DAY).any())

    def text(position: int) -> str:
        return str(calendars.format_times(times[[position]], calendar, clock=clock)[0])

    first = [
        {"after": text(position), "before": text(position + 1), "missing_steps": int(count)}
        for position, count in zip(before[:_LISTED_GAPS], lacking, strict=False)
    ]
    return {
        "period": {"start": text(0), "end": text(-1)},
        "steps": len(times),
        "step": str(axis.frequency) if step else None,
        "step_seconds": step or None,
        "gaps": {"count": len(before), "missing_steps": int(lacking.sum()), "first": first},
    }


def _grid(source: Source) -> dict[str, Any]:
    grid = source.grid
    ranges = {
        name: None if values is None else [_plain(np.fmin.reduce(values, None)), _plain(np.fmax.reduce(values, None))]
        for name, values in (("lat", grid.lat), ("lon", grid.lon))
    }
    return {"kind": grid.kind, "shape": list(grid.shape), "projection": grid.projection, **ranges, "text": str(grid)}


def _sites(source: Source) -> list[dict[str, Any]]:
    lat, lon = (part.ravel() for part in source.grid.positions)
    return [{"name": name, "lat": _plain(lat[at]), "lon": _plain(lon[at])} for at, name in enumerate(source.sites)]


def _plain(value: Any) -> Any:
    """JSON has no NaN and knows no numpy."""
    if isinstance(value, np.ndarray | list | tuple):
        return [_plain(item) for item in np.ravel(value).tolist()]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int) else str(value)


def describe_in_words(description: dict[str, Any]) -> str:
    files, grid = description["files"], description["grid"]
    facts = {
        "Source": "" if files else description["name"],
        "Files": f"{len(files):,}, from {files[0]} to {files[-1]}" if len(files) > 1 else "".join(files),
        "Period": f"{_period(description)}, {description['calendar']} calendar",
        "Gaps": _gaps(description["gaps"]),
        "Place": f"{grid['text']} (position not stated)" if grid["lat"] is None else grid["text"],
        "Sites": listed([site["name"] for site in description["sites"]], 12),
        "Members": description["members"] and f"{len(description['members'])}: {listed(description['members'], 12)}",
    }
    lines = [f"{label + ':':<9}{text}" for label, text in facts.items() if text]
    lines.append("\nVariables")
    for name, variable in description["variables"].items():
        lines += [f"  {line}" for line in variable_in_words(name, variable, description["steps"])]
    lines += [f"  {name}: {text}" for name, text in description["derived_variables"].items()]
    warnings = [text for variable in description["variables"].values() for text in variable["warnings"]]
    for title, texts in (("Assumed", description["assumed"]), ("Check", dict.fromkeys(warnings))):
        if texts:
            lines += [f"\n{title}", *(f"  {text}" for text in texts)]
    return "\n".join(lines)


def variable_in_words(name: str, variable: dict[str, Any], steps: int | None = None) -> list[str]:
    """The period is left out where the variable has all the source's `steps`."""
    quantity = QUANTITIES[variable["quantity"]]
    title = f"{name} ({'labels' if quantity.is_label else variable['units'] or 'no units'})"
    lines = [title if variable["long_name"] in ("", name) else f"{title}: {variable['long_name']}"]
    values = "no values" if variable["minimum"] is None else f"{variable['minimum']:.6g} to {variable['maximum']:.6g}"
    if meanings := meanings_of(variable["attributes"]):
        values = listed([f"{code:g} = {word}" for code, word in meanings.items()], 12)
    missing = f"{variable['missing']:,} of {variable['count']:,} missing" if variable["missing"] else "none missing"
    if variable["sampled"]:
        missing += " (in a sample of the steps)"
    kind = "quantity not known" if quantity.key == "other" else quantity.label
    lines.append(f"    {kind}; {values}, {missing}")
    if not quantity.is_label:
        lines.append(f"    {variable['covers']}")
    if variable["levels"]:
        lines.append(
            f"    levels {listed([f'{level:g}' for level in variable['levels']], 12)} {variable['level_units']}"
        )
    if variable["steps"] != steps:
        lines.append(f"    {_period(variable)}; gaps: {_gaps(variable['gaps'])}")
    return lines


def _period(axis: dict[str, Any]) -> str:
    if axis["steps"] == 1:
        return f"{axis['period']['start']}, a single step"
    return f"{axis['period']['start']} to {axis['period']['end']}, {axis['steps']:,} steps of {axis['step']}"


def _gaps(gaps: dict[str, Any]) -> str:
    if not gaps["count"]:
        return "none"
    lacking = counted(gaps["missing_steps"], "step")
    return f"{gaps['count']:,}, lacking {lacking}; the first after {gaps['first'][0]['after']}"
