"""A picture of the decision field, in the form that the page draws."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfdemod.core.errors import DataError
from pfdemod.protocols.messages import PictureData
from pfdemod.tools.watch.streams import plain

MAX_CELLS = 512 * 512
MAX_POINTS = 1500


def for_plotly(picture: PictureData) -> dict[str, Any]:
    if picture.llr.size > MAX_CELLS or min(picture.llr.shape) < 2:
        raise DataError(f"a field of {picture.llr.shape} cannot be drawn")
    points, bits = picture.points[-MAX_POINTS:], picture.bits[-MAX_POINTS:]
    return {
        "extent": plain(list(picture.extent)),
        "shape": picture.llr.shape,
        # Exactly 0 is where the field has nothing to say. Its rim is no boundary between the classes.
        "llr": _typed_array(np.where(picture.llr == 0, np.nan, picture.llr)),
        "classes": [
            {"x": _typed_array(x), "y": _typed_array(y)} for x, y in (points[bits == bit].T for bit in (0, 1))
        ],
    }


def _typed_array(values: NDArray[Any]) -> dict[str, str]:
    """The form in which plotly.js takes an array without parsing each number."""
    data = base64.b64encode(values.astype("<f4").tobytes()).decode()
    return {"dtype": "f4", "bdata": data, "shape": ",".join(map(str, values.shape))}
