"""Samples to a grid, a band a field."""

import threading
from collections.abc import Callable, Sequence

import numpy as np

from ...engine import journal
from ...engine.errors import require_choice
from ...geo import crs as systems
from ...geo.grid import Grid
from ...geo.overlap import require_overlap
from ...geo.points import Points
from ...geo.rasters import Raster
from ...kriging.coverage import spacing
from ...kriging.gridding import write_estimates
from ...kriging.survey import SurveyKriging, level_fields, prepare_fields
from ...kriging.variogram import parse_variogram
from ...specs import defaults
from ...specs.layer import Extent, Source
from ..changes import changes_in, report_changes, report_roles, unmeasured
from ..columns import Column, Conventions, read_columns, read_measurement
from ..repeats import follow_ups, settle_over_limits

CELLS_PER_SPACING, MIN_CELLS_ACROSS = 4, 50


def usual_cell(places: np.ndarray) -> float:
    return min(spacing(np.unique(places, axis=0)) / CELLS_PER_SPACING, np.ptp(places, axis=0).max() / MIN_CELLS_ACROSS)


def run(
    input: Source | Points,
    output: str,
    fields: Sequence[str] = (),
    cell_size: float | None = None,
    extent: Extent | None = None,
    template: Source | Grid | None = None,
    neighbours: int = defaults.NEIGHBOURS,
    transform: str = defaults.TRANSFORMS[0],
    variogram: str = "",
    negatives: str = defaults.NEGATIVES[0],
    max_distance: float | None = None,
    level_by: str = "",
    level_apart: bool = False,
    drift: str = defaults.DRIFTS[0],
    drift_raster: Source | None = None,
    uncertainty: str | None = None,
    report: str | None = None,
) -> None:
    with journal.recorded_problems() as problems:
        given = parse_variogram(variogram) if variogram.strip() else None
        samples = input if isinstance(input, Points) else Points(input)
        external = None if drift_raster is None else Raster(drift_raster).keep_band(1)
        if external:
            systems.share(samples, external)
            require_overlap(samples, external)
        grid = samples.output_grid(cell_size, extent, template, usual_cell)
        crs = systems.metric(grid.crs, grid.bounds)
        places, rows = samples.metres(crs), samples.rows

        terms = _drift_terms(drift, external, crs)
        if terms and not (known := np.isfinite(terms(places)).all(axis=0)).all():
            journal.warn(f"{(~known).sum():,} sample(s) have no value in the drift raster, and are left out.")
            places, rows = places[known], rows[known]
        prepared = prepare_fields(_read_fields(samples, rows, fields, negatives, level_by), transform, given)
        offsets = (
            level_fields(prepared, places, samples.features.texts(level_by)[rows], level_apart) if level_by else {}
        )
        with journal.stage(0, 0.2):
            kriging = SurveyKriging(places, prepared, neighbours, given, max_distance, terms)
        for field in prepared:
            journal.info(f"{field.name}{' (as log10)' * field.is_log}: {kriging.fits[field.name].variogram}")
        with journal.stage(0.2, 0.8 if report else 1):
            write_estimates(kriging, grid, crs, [field.name for field in prepared], output, uncertainty)
    if report:
        from ...reporting.provenance import add_provenance
        from ..report import kriging_page

        page = kriging_page(kriging, offsets, problems)
        settings = {"neighbours": neighbours, "transform": transform, "negatives": negatives, "drift": drift}
        add_provenance(
            page, {"input": samples.name, "cell_size": f"{grid.cell_size:g}", "level_by": level_by, **settings}
        )
        page.save(report)


def _read_fields(
    samples: Points, rows: np.ndarray, fields: Sequence[str], negatives: str, level_by: str
) -> list[Column]:
    features, conventions = samples.features, Conventions(negatives)
    written = {name: Column(name, cells[rows]) for name, cells in features.columns.items()}
    if fields:
        listed = [part for name in fields for part in ([name] if name in features.columns else name.split(","))]
        chosen = [read_measurement(written[name], conventions) for name in dict.fromkeys(map(features.field, listed))]
    else:
        skipped = ("fid", level_by and features.field(level_by))
        columns = [column for name, column in written.items() if name not in skipped]
        columns = read_columns(columns, conventions, samples.places[np.isin(samples.rows, rows)])
        settle_over_limits(columns)
        sparse = [column.name for column in follow_ups(columns)]
        chosen = [column for column in columns if column.is_measured and column.name not in sparse]
        # In a plain x, y, z table, z is the measurement.
        chosen = chosen or [read_measurement(written[name], conventions) for name in written if name.lower() == "z"]
        report_roles(chosen)
        if sparse:
            journal.info(
                f"Not kriged, since another field has the element for more samples: {journal.listing(sparse)}."
            )
        if others := unmeasured([column for column in columns if column.name != (chosen and chosen[0].name)]):
            journal.info(f"Not kriged unless FIELDS names them: {others}.")
    report_changes([change for column in chosen for change in changes_in(column)])
    return chosen


def _drift_terms(drift: str, external: Raster | None, crs: str | None) -> Callable[[np.ndarray], np.ndarray] | None:
    require_choice("DRIFT", drift, defaults.DRIFTS)
    if external is None:
        return np.transpose if drift == "linear" else None
    lock = threading.Lock()

    def terms(places: np.ndarray) -> np.ndarray:
        with lock:
            values = external.interpolate(systems.transform(places, crs, external.crs))
        return np.vstack([values, places.T]) if drift == "linear" else values

    return terms
