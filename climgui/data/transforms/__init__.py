"""The steps that prepare data.

Each is a frozen set of options with `apply(dataset)`, for datasets as `Source.read` gives them.
"""

from climgui.data.transforms.accumulation import Deaccumulate
from climgui.data.transforms.base import Transform
from climgui.data.transforms.conversion import Convert
from climgui.data.transforms.interpolation import Interpolate
from climgui.data.transforms.naming import Derive, Rename
from climgui.data.transforms.resampling import Resample
from climgui.data.transforms.series import Anomaly, Detrend, FillGaps
from climgui.data.transforms.space import BoxMean, Coarsen
from climgui.data.transforms.wind import Wind

__all__ = [
    "Anomaly",
    "BoxMean",
    "Coarsen",
    "Convert",
    "Deaccumulate",
    "Derive",
    "Detrend",
    "FillGaps",
    "Interpolate",
    "Rename",
    "Resample",
    "Transform",
    "Wind",
]
