"""Each analysis with its defaults, at its usual size and at ten times that, by the API and by the command line."""

import tempfile
from pathlib import Path

import climgui
from tests.benchmarks.harness import Row, best_time, command_cost
from tests.benchmarks.workloads import WORKLOADS


def rows():
    for name in WORKLOADS:
        for scale in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                yield from costs(name, scale, Path(folder))


def costs(name, scale, folder):
    size, path, options = WORKLOADS[name](folder, scale)
    yield Row(
        f"{name}, {size}: API", best_time(lambda: getattr(climgui, name)(path, **options), 2 if scale == 1 else 1)
    )
    flags = [f"--{option.replace('_', '-')}={value}" for option, value in options.items()]
    seconds, peak = command_cost(name, path, *flags, "-o", folder / "out.nc")
    yield Row("Command, saving included", seconds)
    yield Row("Its peak memory", peak, unit="GB")
