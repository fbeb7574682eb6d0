"""How a result was made: a tree of its inputs, each known by a fingerprint of its content."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

DATA = "data"  # the role of the data that an analysis is run on; any other role is the name of an option


def digest_of(values: Any) -> str:
    """A fingerprint of plain JSON values."""
    import hashlib  # the command line's help does without these two
    import json

    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class InputFile:
    path: str
    size: int
    digest: str  # notices a changed file, and recognises a moved one; empty if it was never taken


@dataclass(frozen=True)
class InputRecord:
    """One input of a run: files, an earlier result or, with neither, an object in memory."""

    role: str
    name: str
    fingerprint: str  # the same for the same content, wherever it lies
    files: tuple[InputFile, ...] = ()
    result: Provenance | None = None
    saved_at: str | None = None  # that result's file, if it had one
    reading: dict[str, Any] = field(default_factory=dict)  # the read options that were not defaults
    selection: dict[str, Any] = field(default_factory=dict)  # likewise
    synthetic: bool = False  # its files hold generated weather
    # For reports, which may be written without the files. Earlier releases kept none of these.
    place: str = ""
    period: str = ""
    step: str = ""  # as stored, before any resampling
    long_names: dict[str, str] = field(default_factory=dict)  # by selected variable
    credits: dict[str, str] = field(default_factory=dict)  # the files' institution, licence and so on

    @classmethod
    def of_files(cls, role: str, files: tuple[InputFile, ...], **options: Any) -> InputRecord:
        name = Path(files[0].path).name + (f" and {len(files) - 1:,} more" if files[1:] else "")
        return cls(role, name, digest_of(sorted(file.digest for file in files)), files, **options)

    @classmethod
    def of_result(cls, role: str, made: Provenance, saved_at: str | None, **options: Any) -> InputRecord:
        name = f"the {made.analysis} result of {made.created}"
        return cls(role, name, made.fingerprint, (), made, saved_at, **options)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> InputRecord:
        files = tuple(InputFile(**entry) for entry in values["files"])
        return cls(**{**values, "files": files, "result": values["result"] and Provenance.from_json(values["result"])})


@dataclass(frozen=True)
class Provenance:
    """Holds plain JSON values only."""

    analysis: str
    inputs: tuple[InputRecord, ...]  # the data first
    params: dict[str, Any]  # every one, so that a later change of default cannot alter a rerun
    version: str
    created: str
    # What the user gave to clusters after the run, by their number as text. Neither counts in the fingerprint.
    cluster_names: dict[str, str] = field(default_factory=dict)
    cluster_colours: dict[str, str] = field(default_factory=dict)
    figure_styles: dict[str, Any] = field(default_factory=dict)  # likewise, as `figure_style.Styles`

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Provenance:
        return cls(**{**values, "inputs": tuple(map(InputRecord.from_json, values["inputs"]))})

    @property
    def data(self) -> InputRecord:
        return self.inputs[0]

    @property
    def selection(self) -> dict[str, Any]:
        return self.data.selection

    @property
    def is_synthetic(self) -> bool:
        """Whether its series are generated weather, or were made from such."""
        earlier = self.data.result
        return self.analysis == "generate" or self.data.synthetic or bool(earlier and earlier.is_synthetic)

    @property
    def fingerprint(self) -> str:
        """The same for runs that give the same numbers, whenever and wherever they were made."""
        inputs = [(entry.role, entry.fingerprint, entry.reading, entry.selection) for entry in self.inputs]
        return digest_of([self.analysis, inputs, self.params, self.version])

    def under(self, role: str) -> list[InputRecord]:
        return [entry for entry in self.inputs if entry.role == role]

    def paths(self) -> Iterator[str]:
        """Every file that went in, through the results that it builds on too."""
        for entry in self.inputs:
            yield from (file.path for file in entry.files)
            if entry.saved_at:
                yield entry.saved_at
            if entry.result:
                yield from entry.result.paths()

    def with_paths(self, moved: Callable[[str], str]) -> Provenance:
        """The same tree, with each file where `moved` puts it."""
        inputs = tuple(
            replace(
                entry,
                files=tuple(replace(file, path=moved(file.path)) for file in entry.files),
                result=entry.result and entry.result.with_paths(moved),
                saved_at=entry.saved_at and moved(entry.saved_at),
            )
            for entry in self.inputs
        )
        return replace(self, inputs=inputs)

    def settings(self) -> list[tuple[str, str]]:
        """Every input and option in words, as rows of a table."""
        rows: list[tuple[str, Any]] = []
        for entry in self.inputs:
            prefix = "" if entry.role == DATA else f"{entry.role}: "
            rows.append((entry.role, f"{entry.name} (fingerprint {entry.fingerprint})"))
            rows += [(prefix + name, value) for name, value in (entry.reading | entry.selection).items()]
        return [(name.replace("_", " "), _in_words(value)) for name, value in (*rows, *self.params.items())]


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    return text or "not set"
