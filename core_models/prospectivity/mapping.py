"""From a trained model to its map, targets and report. Shared by training and by the whole chain."""

from collections.abc import Mapping
from tempfile import TemporaryDirectory
from typing import Any

import shapely

from ..engine import journal
from ..geo import crs as systems
from ..geo.alignment import overview
from ..geo.rasters import Raster
from ..geo.vectors import Features
from ..specs import defaults
from ..specs.layer import Source
from .model import Model
from .model_input import ModelInput
from .sites import open_sites, site_points
from .tasks.delineatetargets import TargetTable, delineate
from .tasks.predictprospectivity import predict


def map_and_report(
    stack: Source,
    model: Model,
    deposits: Source,
    settings: Mapping[str, object],
    output: str | None = None,
    targets: str | None = None,
    uncertainty: str | None = None,
    flags: str | None = None,
    report: str | None = None,
    score_gaps: bool = False,
    area_percent: float = defaults.AREA_PERCENT,
    **targeting: Any,
) -> dict[str, object]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, journal.recorded_problems() as problems:
        output, flags = output or f"{scratch}/score.tif", flags or f"{scratch}/flags.tif"
        uncertainty = uncertainty or f"{scratch}/uncertainty.tif"
        with journal.stage(0, 0.6):
            coverage = predict(ModelInput(Raster(stack), model), model, output, score_gaps, uncertainty, flags)
        if not (targets or report):
            return {}
        with journal.stage(0.6, 0.8):
            table = delineate(
                output,
                area_percent,
                deposits=deposits,
                uncertainty=uncertainty,
                flags=flags,
                model=model,
                evidence=stack,
                check_values=False,
                **targeting,
            )
        if targets:
            table.save(targets)
        if report:
            remark = f"They are drawn from the best {area_percent:g}% of the ground that was open to them. {coverage}"
            maps = Raster(output), Raster(uncertainty)
            _report(report, model, *maps, open_sites(deposits), table, remark, settings, problems)
    return table.results()


def _report(
    path: str,
    model: Model,
    scores: Raster,
    spread: Raster,
    deposits: Features,
    table: TargetTable,
    remark: str,
    settings: Mapping[str, object],
    problems: list[str],
) -> None:
    from ..reporting.maps import Picture
    from ..reporting.provenance import add_provenance
    from .report import prospectivity_page

    pictures = [Picture(values[0], grid.bounds) for values, grid in map(overview, (scores, spread))]
    outlines = [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(table.shapes))]
    places = site_points(deposits, scores.grid)[0]
    page = prospectivity_page(
        model.findings, pictures[0], pictures[1], places, table.columns, outlines, remark, problems
    )
    add_provenance(page, {**settings, "crs": systems.parse(table.crs).name if table.crs else "none"})
    page.save(path)
