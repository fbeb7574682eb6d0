"""Settings that the window and the command line share, in one small JSON file."""

import json
from typing import Any

from climgui.core.folders import settings_folder
from climgui.io.saving import replacing


def read_setting(name: str) -> Any:
    return _settings().get(name)


def write_setting(name: str, value: Any) -> None:
    settings = _settings() | {name: value}
    settings_folder().mkdir(parents=True, exist_ok=True)
    with replacing(settings_folder() / "settings.json") as temporary:
        temporary.write_text(json.dumps(settings, indent=1), encoding="utf-8")


def _settings() -> dict[str, Any]:
    try:
        return dict(json.loads((settings_folder() / "settings.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
