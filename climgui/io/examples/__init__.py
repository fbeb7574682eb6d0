"""Examples that need no download. A synthetic one is a module here with `build() -> xarray.Dataset`."""

import zlib
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from climgui import __version__
from climgui.core.errors import ClimguiError
from climgui.core.folders import cache_folder, resource

EXAMPLES = {
    "winters": "Synthetic ensemble of hourly winters on a grid",
    "polar-sea": "Synthetic polar sea with ice, freeze-melt and open water",
    "pressure": "Synthetic daily sea-level pressure with planted patterns",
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
    from climgui.io.netcdf_writer import write_netcdf

    path.parent.mkdir(parents=True, exist_ok=True)
    data = import_module(f"{__name__}.{name.replace('-', '_')}").build()
    with TemporaryDirectory(dir=path.parent) as scratch:
        write_netcdf(data.assign_attrs(title=EXAMPLES[name]), new := Path(scratch, path.name))
        (path.parent / _seal(new)).touch()
        if not _is_whole(path):  # else another copy of climgui was quicker, and may have the file open
            new.replace(path)


def _is_whole(path: Path) -> bool:
    return path.exists() and (path.parent / _seal(path)).exists()


def _seal(path: Path) -> str:
    """The name of the empty file that vouches for this content."""
    with path.open("rb") as file:
        return f"{zlib.crc32(file.read()):08x}.whole"
