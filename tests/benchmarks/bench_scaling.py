"""Each analysis with its defaults, at its usual size and at ten times that, by the API and by the command line."""

import os
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import climgui
from climgui.core.machine import cache_folder
from tests.benchmarks.harness import Row, best_time, command_cost
from tests.benchmarks.workloads import WORKLOADS


def rows():
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, CLIMGUI_CACHE=cache):
        for name in WORKLOADS:
            for scale in (1, 10):
                with tempfile.TemporaryDirectory() as folder:
                    yield from costs(name, scale, Path(folder))


def costs(name, scale, folder):
    size, path, options = WORKLOADS[name](folder, scale)

    def run():
        getattr(climgui, name)(path, **options)
        shutil.rmtree(cache_folder() / "checkpoints", ignore_errors=True)  # so that the next run does all the work

    if scale == 1:
        yield Row(f"{name}, {size}: first run, compiling included", best_time(run, 1))
    yield Row(f"{name}, {size}: API", best_time(run, 1))
    flags = [f"--{option.replace('_', '-')}={value}" for option, value in options.items()]
    seconds, peak = command_cost(name, path, *flags, "-o", folder / "out.nc")
    yield Row("Command, saving included", seconds)
    yield Row("Its peak memory", peak, unit="GB")
