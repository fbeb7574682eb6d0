"""Whether the weathergen engine can run, and exactly what it lacks."""

from pathlib import Path

from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.rbridge.process import RProcess, missing_for_r

R_LIBRARIES = ("dplyr", "tidyr", "plyr", "lubridate", "zoo", "forecast", "MASS")


def missing_packages(r: RProcess) -> list[str]:
    absent = [name for name in (*R_LIBRARIES, "weathergen") if r.call("system.file", package=name) == [""]]
    missing = []
    if libraries := [name for name in absent if name != "weathergen"]:
        missing.append(f"R lacks the libraries {', '.join(libraries)}. Install them from CRAN or conda-forge.")
    if "weathergen" in absent:
        missing.append(
            f"The R package weathergen is in none of R's libraries ({', '.join(r.call('.libPaths'))}). Install it as "
            "https://github.com/walkerjeffd/weathergen says, or name its folder in the preferences or in R_LIBS."
        )
    return missing


def load_weathergen(r: RProcess) -> None:
    """Define the functions of weathergen.R in this process, or refuse with what is missing."""
    if missing := missing_packages(r):
        raise ClimguiError("The weathergen engine cannot run. " + " ".join(missing))
    r.source(Path(__file__).with_name("weathergen.R"))


def missing_for_weathergen(library: str | None) -> list[str]:
    """Empty when all is there. This starts R, which takes about a second."""
    if missing := missing_for_r():
        return missing
    try:
        with RProcess(Progress(), library) as r:
            return missing_packages(r)
    except ClimguiError as error:
        return [str(error)]
