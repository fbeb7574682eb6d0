"""The commands that look after the install: doctor and cache."""

import platform
from importlib import metadata

from climgui import __version__
from climgui.core.machine import cache_folder, format_size, memory_limit, settings_folder
from climgui.core.progress import usable_cores
from climgui.io.cache import cache_size, clear_cache
from climgui.io.settings import read_setting
from climgui.rbridge import missing_for_weathergen

_LIBRARIES = ("numpy", "numba", "xarray", "netCDF4", "cfgrib", "PySide6-Essentials", "pyqtgraph", "matplotlib")
_EXTRAS = {"distributed": "cluster", "rpy2": "r"}


def doctor() -> None:
    print(f"climgui {__version__} on Python {platform.python_version()}, {platform.platform()}")
    print(f"{usable_cores()} cores; a job may use {format_size(memory_limit())} of memory")
    print(f"Cache: {cache_folder()}\nSettings: {settings_folder()}")
    for name in (*_LIBRARIES, *_EXTRAS):
        try:
            print(name, metadata.version(name))
        except metadata.PackageNotFoundError:
            print(name, f"is not installed (the extra `{_EXTRAS[name]}`)" if name in _EXTRAS else "is not installed")
    missing = missing_for_weathergen(read_setting("r_library"))
    print("The weathergen engine", "cannot run; everything else works without it." if missing else "is ready.")
    for line in missing:
        print(" -", line)


def cache(clear: bool) -> None:
    if clear:
        clear_cache()
    print(f"{cache_folder()}: {format_size(cache_size())}")
