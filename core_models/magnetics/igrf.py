"""The direction of the Earth's field, from the International Geomagnetic Reference Field."""

from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike

from ..engine.errors import InputError

# East and north mean nothing at the pole itself.
MAX_LATITUDE = 89.999


def field_direction(longitude: ArrayLike, latitude: ArrayLike, date: str) -> tuple[np.ndarray, np.ndarray]:
    """Inclinations, and declinations from true north, at sea level. `date` is YYYY-MM-DD, YYYY-MM or YYYY."""
    from ppigrf import ppigrf

    try:
        day = datetime.fromisoformat(date + {4: "-07-01", 7: "-15"}.get(len(date), "")).replace(tzinfo=None)
    except ValueError as error:
        raise InputError(f"The survey date must be written like 1998-06-30 or 1998, not '{date}'.") from error
    epochs = ppigrf.read_shc()[0].index
    if not epochs[0] <= day <= epochs[-1]:
        raise InputError(
            f"The IGRF covers {epochs[0].year} to {epochs[-1].year}, not {date}. Give the inclination and declination."
        )
    components = ppigrf.igrf(longitude, np.clip(latitude, -MAX_LATITUDE, MAX_LATITUDE), 0, day)
    east, north, up = (component.reshape(np.shape(longitude)) for component in components)
    return np.degrees(np.arctan2(-up, np.hypot(east, north))), np.degrees(np.arctan2(east, north))
