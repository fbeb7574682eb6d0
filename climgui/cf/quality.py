"""The words by which publishers mark a value as having failed their checks."""

import re

_FAILED = re.compile(r"\b(bad|fail(ed|ure|s)?|suspect|suspicious|erroneous|invalid|reject(ed)?|wrong|incorrect)\b")
_DENIED = re.compile(r"\b(no|not|non|never|corrected|replaced)\b")


def means_failure(meaning: str) -> bool:
    """Whether the meaning of a quality flag, such as `bad_data` or `suspect`, rules its value out."""
    words = meaning.lower().replace("_", " ")
    failed = _FAILED.search(words)
    return bool(failed and not _DENIED.search(words[: failed.start()]))
