"""Settings that the window and the command line share, in one small JSON file."""

import json
from contextlib import suppress
from typing import Any

from climgui.core.errors import ClimguiError
from climgui.core.folders import settings_folder
from climgui.io.saving import replacing


def read_setting(name: str, default: Any = None) -> Any:
    """A `default` also stands in for a damaged value, which is one of another type."""
    value = _settings().get(name, default)
    return value if default is None or isinstance(value, type(default)) else default


def write_setting(name: str, value: Any) -> None:
    settings = _settings() | {name: value}
    settings_folder().mkdir(parents=True, exist_ok=True)
    with replacing(settings_folder() / "settings.json") as temporary:
        temporary.write_text(json.dumps(settings, indent=1), encoding="utf-8")


def remember_setting(name: str, value: Any) -> None:
    """For a convenience, such as the last folder, which must not stop the work where settings cannot be written."""
    with suppress(ClimguiError, OSError):
        write_setting(name, value)


def _settings() -> dict[str, Any]:
    try:
        return dict(json.loads((settings_folder() / "settings.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
