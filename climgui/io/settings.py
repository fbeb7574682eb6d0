"""What climgui remembers between runs, for the window and the command line alike, in one small JSON file."""

import json
import threading
from contextlib import suppress
from typing import Any

from climgui.core.errors import ClimguiError
from climgui.core.machine import settings_folder
from climgui.io.saving import replacing

_WRITING = threading.Lock()


def read_setting(name: str, default: Any = None) -> Any:
    """The default also stands in for a damaged value, which is one of another type."""
    value = _settings().get(name, default)
    return value if default is None or isinstance(value, type(default)) else default


def write_setting(name: str, value: Any) -> None:
    """`value` is anything that JSON can hold."""
    settings_folder().mkdir(parents=True, exist_ok=True)
    with _WRITING, replacing(settings_folder() / "settings.json") as temporary:
        temporary.write_text(json.dumps(_settings() | {name: value}, indent=1), encoding="utf-8")


def remember_setting(name: str, value: Any) -> None:
    """For a convenience, such as the last folder, which must not stop the work where settings cannot be written."""
    with suppress(ClimguiError, OSError):
        write_setting(name, value)


def _settings() -> dict[str, Any]:
    try:
        return dict(json.loads((settings_folder() / "settings.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
