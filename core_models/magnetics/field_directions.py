"""The direction of the Earth's field over a grid."""

import numpy as np

from ..engine import journal
from ..engine.errors import InputError
from ..geo import crs as systems
from ..geo.grid import Grid
from .filters import Direction, angle_between
from .igrf import field_direction

# The IGRF is looked up at the corners of this many parts of each side.
PARTS = 12
# One direction serves while the field stays within this many degrees of it. Else reductions are made at nodes this many
# degrees apart, and blended.
STEADY_DEGREES, NODE_DEGREES = 0.5, 4.0
# A given direction is questioned if the field turns by this many degrees, which it cannot within these many metres.
NOTABLE_DEGREES, NOTABLE_METRES = 2.0, 150_000
# How the field turns over the ground changes little from year to year.
ANY_DATE = "2000"


def given_direction(grid: Grid, inclination: float | None, declination: float | None, north: str) -> Direction | None:
    """With its declination from the grid's north, at the centre."""
    if (inclination is None) != (declination is None):
        raise InputError("Give both an inclination and a declination, or neither.")
    if inclination is None or declination is None:
        return None
    turn = _centre_turn(grid) if north == "true" else 0
    if abs(turn) > 0.05:
        journal.info(f"Grid north is {turn:.2f} degrees east of true north; the declination allows for it.")
    return Direction(inclination, declination - turn)


def field_over(
    grid: Grid, inclination: float | None, declination: float | None, north: str, survey_date: str
) -> np.ndarray | None:
    """(row, column, inclination or declination from the grid's north) at nodes spread evenly from corner to corner.

    There is a single node for a given direction, or where the IGRF hardly turns, and None without either.
    """
    if given := given_direction(grid, inclination, declination, north):
        _question_one_direction(grid)
        return np.array([[given]])
    if not survey_date:
        return None
    if grid.crs is None:
        raise InputError("The grid has no CRS, so the field cannot be looked up from SURVEY_DATE. Set its CRS.")
    true, nodes = _igrf_nodes(grid, grid.crs, survey_date)
    middle = slice(PARTS // 2, PARTS // 2 + 1)
    if angle_between(nodes, nodes[middle, middle]).max() <= STEADY_DEGREES:
        inclination, declination = true[PARTS // 2, PARTS // 2]
        journal.info(f"IGRF on {survey_date}: inclination {inclination:.2f}, declination {declination:.2f}.")
        return nodes[middle, middle]
    low, high = true.min(axis=(0, 1)), true.max(axis=(0, 1))
    journal.info(
        f"IGRF on {survey_date}: inclination {low[0]:.1f} to {high[0]:.1f}, declination {low[1]:.1f} to {high[1]:.1f}. "
        "The reduction follows it over the grid."
    )
    return nodes[:: _stride(nodes), :: _stride(nodes.swapaxes(0, 1))]


def _stride(nodes: np.ndarray) -> int:
    """The longest even step between rows of nodes that keeps their directions close."""
    steps = [step for step in range(PARTS, 1, -1) if not PARTS % step]
    return next((step for step in steps if angle_between(nodes[step:], nodes[:-step]).max() <= NODE_DEGREES), 1)


def _question_one_direction(grid: Grid) -> None:
    size = float(np.hypot(*np.hypot(*grid.steps()) * grid.shape[::-1]))
    if size < NOTABLE_METRES:
        return
    advice = "Leave INCLINATION and DECLINATION blank and give SURVEY_DATE, so that the direction follows the ground."
    if grid.crs is None:
        if size > 4 * NOTABLE_METRES:
            journal.warn(f"One field direction is used over {size / 1000:,.0f} km. Set the grid's CRS. {advice}")
        return
    nodes = _igrf_nodes(grid, grid.crs, ANY_DATE)[1]
    if (turn := angle_between(nodes, nodes[PARTS // 2, PARTS // 2]).max()) > NOTABLE_DEGREES:
        journal.warn(
            f"One field direction is used for the whole grid, but the Earth's field turns by about {turn:.0f} degrees "
            f"between its centre and its edge, so anomalies there are misplaced. {advice}"
        )


def _igrf_nodes(grid: Grid, crs: str, date: str) -> tuple[np.ndarray, np.ndarray]:
    """Directions with declinations from true north, and from the grid's north."""
    cells = np.indices((PARTS + 1, PARTS + 1)).reshape(2, -1).T / PARTS * (np.array(grid.shape) - 1)
    places = grid.centres(cells)
    # The corners of a map of the whole Earth may lie off it.
    places[~np.isfinite(systems.transform(places, crs, "EPSG:4326")).all(axis=1)] = systems.centre(grid.bounds)
    spots = [(x, y, x, y) for x, y in places.tolist()]
    longitudes, latitudes = np.transpose([systems.longitude_latitude(crs, spot) for spot in spots])
    true = np.column_stack(field_direction(longitudes, latitudes, date))
    turns = np.array([systems.grid_north(crs, spot) for spot in spots])
    turns += _centre_turn(grid) - systems.grid_north(crs, grid.bounds)
    return true.reshape(PARTS + 1, -1, 2), (true - np.outer(turns, (0, 1))).reshape(PARTS + 1, -1, 2)


def _centre_turn(grid: Grid) -> float:
    # Where map distances are not ground distances, the spectrum is already laid out by true north.
    return systems.grid_north(grid.crs, grid.bounds) if systems.metres_per_unit(grid.crs, grid.bounds) else 0.0
