"""A simulated survey to try everything on."""

from pathlib import Path

import numpy as np
import shapely

from ...engine import journal
from ...geo import rasters, vectors
from ...geo.band import Band
from ...geo.grid import Grid
from ...specs.prospectivity import DemoSurvey
from .. import simulation as simulated

CRS = "EPSG:32647"
# On the zone's central meridian, so that grid north is true north.
CORNER = np.array([478_400, 4_280_000])
README = """SIMULATED DATA. Nothing here was measured, and no deposit in it is real.

simulated_samples.gpkg            {samples:,} stream sediments, 25 elements in ppm (Ag, Au and Hg in ppb).
                                  Gold below its detection limit is written as minus the limit.
simulated_flight_lines.gpkg       Total-field anomaly in nT along lines {spacing} m apart.
simulated_magnetics.tif           The same field on {cell} m cells.
                                  Inclination {inclination:g}, declination {declination:g}.
simulated_known_deposits.gpkg     {known} deposits to train on.
simulated_withheld_deposits.gpkg  {withheld} deposits for the map to find. Do not train on them.

Each deposit has a halo of {pathfinders}, and most lie beside a magnetic intrusion.
There are also {look_alikes} barren look-alikes with other elements, and intrusions with no halo.
Real districts are much harder.
"""


def run(job: DemoSurvey) -> None:
    folder, survey = Path(job.output), simulated.simulate_survey(job.seed)
    folder.mkdir(parents=True, exist_ok=True)

    def save(name: str, places: np.ndarray, columns: dict[str, np.ndarray]) -> None:
        vectors.save(folder / f"simulated_{name}.gpkg", shapely.points(places + CORNER), "Point", columns, CRS)

    def numbered(prefix: str, places: np.ndarray) -> np.ndarray:
        return np.array([f"{prefix}{number}" for number in range(1, len(places) + 1)], object)

    save("samples", survey.samples, {"sample_id": numbered("SIM", survey.samples), **survey.assays})
    save("known_deposits", survey.known, {"name": numbered("Simulated K", survey.known)})
    save("withheld_deposits", survey.withheld, {"name": numbered("Simulated W", survey.withheld)})
    journal.progress(0.3)
    readings, lines = simulated.flight_path()
    noise = np.random.default_rng(job.seed).normal(0, 0.3, len(readings))
    save("flight_lines", readings, {"line": lines, "anomaly_nt": np.round(survey.anomaly(readings) + noise, 2)})
    journal.progress(0.7)
    grid = Grid.covering((*CORNER, *(CORNER + np.array([simulated.WIDTH, simulated.HEIGHT]))), simulated.CELL, CRS)
    field = survey.anomaly(grid.centres() - CORNER).reshape(1, *grid.shape)
    rasters.save(folder / "simulated_magnetics.tif", grid, [Band("anomaly_nt")], field)
    text = README.format(
        samples=simulated.SAMPLES,
        spacing=simulated.LINE_SPACING,
        cell=simulated.CELL,
        inclination=simulated.INCLINATION,
        declination=simulated.DECLINATION,
        known=simulated.KNOWN,
        withheld=simulated.WITHHELD,
        pathfinders=", ".join(simulated.PATHFINDERS),
        look_alikes=simulated.LOOK_ALIKES,
    )
    (folder / "simulated_README.txt").write_text(text, encoding="utf-8")
