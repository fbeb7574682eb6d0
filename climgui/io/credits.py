"""Whom a file credits, from the global attributes of the CF and ACDD conventions."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

_ATTRIBUTES = {
    "Title": ("title",),
    "Institution": ("institution", "institute", "grib_centredescription"),
    "Creator": ("creator_name",),
    "Source": ("source",),
    "Licence": ("license", "licence", "terms_of_use"),
    "References": ("references", "reference", "citation", "doi"),
    "Acknowledgement": ("acknowledgement", "acknowledgment", "acknowledgements"),
}
_MOST_VALUES, _LONGEST = 6, 2000
# The folders of a full path, which may be the user's own. A web address is none.
_FOLDERS = re.compile(r"""(?<![^\s"'(=])(?:file://|~|[A-Za-z]:)?[/\\]+(?:(?:[^\s/\\.,;:]+ )*[^\s/\\]+[/\\])+""")


def credits_in(files: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """Text by heading, such as "Licence", from each file's attributes. Where files differ, each has a line."""
    found: dict[str, dict[str, None]] = {heading: {} for heading in _ATTRIBUTES}
    for attrs in files:
        texts = {str(name).lower(): value for name, value in attrs.items() if isinstance(value, str) and value.strip()}
        for heading, names in _ATTRIBUTES.items():
            found[heading] |= {texts[name]: None for name in names if name in texts}
    return {heading: _lines(list(values)) for heading, values in found.items() if values}


def _lines(values: list[str]) -> str:
    lines = [_FOLDERS.sub("", " ".join(value[:_LONGEST].split())) for value in values[:_MOST_VALUES]]
    lines = [line + "…" if len(value) > _LONGEST else line for line, value in zip(lines, values, strict=False)]
    if len(values) > _MOST_VALUES:
        lines.append(f"and {len(values) - _MOST_VALUES:,} more")
    return "\n".join(lines)
