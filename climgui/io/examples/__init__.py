"""Examples that need no download. The synthetic ones are made in `synthetic`, which only their first use imports."""

import zlib
from pathlib import Path

from climgui import __version__
from climgui.core.errors import ClimguiError
from climgui.core.machine import cache_folder, resource

EXAMPLES = {
    "winters": "Synthetic ensemble of hourly winters on a grid",
    "polar-sea": "Synthetic polar sea with ice, freeze-melt and open water",
    "pressure": "Synthetic daily sea-level pressure with planted patterns",
    "model-run": "Synthetic daily model run with a bias and a warming, beside a station",
    "merra2": "Real hourly wind, temperature and pressure (NASA GMAO, MERRA-2)",
}


def example_path(name: str) -> Path:
    """The example's file. A synthetic one is written to the cache on first use."""
    if name not in EXAMPLES:
        raise ClimguiError(f"There is no example {name!r}. Choose from {', '.join(EXAMPLES)}.")
    if (shipped := resource(f"examples/{name}.nc")).exists():
        return shipped
    path = cache_folder() / "examples" / __version__ / f"synthetic-{name}.nc"
    try:
        if not _is_whole(path):
            _write(name, path)
    except OSError as error:
        raise ClimguiError(
            f"The example cannot be kept in {path.parent}: {error.strerror}. Set CLIMGUI_CACHE to another folder."
        ) from None
    return path


def _write(name: str, path: Path) -> None:
    from climgui.io import cache
    from climgui.io.examples.synthetic import BUILDERS
    from climgui.io.netcdf_writer import write_netcdf

    if not _is_whole(path):  # else another copy of climgui has just written it, and may have it open
        cache.remove(path)
    with cache.building(path) as temporary:
        write_netcdf(BUILDERS[name]().assign_attrs(title=EXAMPLES[name]), temporary)
        (path.parent / _seal(temporary)).touch()


def _is_whole(path: Path) -> bool:
    return path.exists() and (path.parent / _seal(path)).exists()


def _seal(path: Path) -> str:
    """The name of the empty file that vouches for this content."""
    with path.open("rb") as file:
        return f"{zlib.crc32(file.read()):08x}.whole"
