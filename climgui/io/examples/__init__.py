"""Examples that need no download. A synthetic one is a module here with `build() -> xarray.Dataset`."""

from importlib import import_module
from pathlib import Path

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
    if not path.exists():
        from climgui.io.netcdf_writer import write_netcdf
        from climgui.io.saving import replacing

        path.parent.mkdir(parents=True, exist_ok=True)
        data = import_module(f"{__name__}.{name.replace('-', '_')}").build()
        with replacing(path) as temporary:
            write_netcdf(data.assign_attrs(title=EXAMPLES[name]), temporary)
    return path
