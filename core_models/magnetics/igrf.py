"""The direction of the Earth's field, from the International Geomagnetic Reference Field."""

import math
from datetime import datetime

from ..errors import InputError
from .filters import Direction


def field_direction(longitude: float, latitude: float, date: str) -> Direction:
    """At sea level, with the declination from true north. `date` is YYYY-MM-DD, YYYY-MM or YYYY."""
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
    east, north, up = (float(component.item()) for component in ppigrf.igrf(longitude, latitude, 0, day))
    return Direction(math.degrees(math.atan2(-up, math.hypot(east, north))), math.degrees(math.atan2(east, north)))
