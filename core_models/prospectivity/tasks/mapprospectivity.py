"""The whole chain: samples, magnetics and geology to a map, targets and a report."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from tempfile import TemporaryDirectory
from typing import Any

from ...engine import journal
from ...engine.errors import InputError
from ...engine.quantities import round_size
from ...evidence.layers import EvidenceLayers
from ...evidence.stacking import Part, Stack
from ...geo import crs as systems
from ...geo.alignment import Aligned
from ...geo.grid import Grid
from ...geo.overlap import require_overlap
from ...geo.points import Points
from ...geo.rasters import Raster
from ...geo.vectors import Features
from ...geochemistry.sample_gridding import cell_for_samples, krige_samples
from ...learning.model_file import load_model
from ...magnetics.line_gridding import cell_for_lines, grid_readings
from ...magnetics.magnetic_grid import MagneticGrid
from ...specs import defaults
from ...specs.geochemistry import Kriging
from ...specs.layer import Source, as_layer
from ...specs.magnetics import Reduction
from ...specs.prospectivity import Training
from ...specs.shared import FieldDirection
from ..mapping import map_and_report
from ..model import Model
from ..sites import open_areas, open_sites, refuse_copy
from . import trainprospectivity

CONTINUATION_CELLS = (1, 3)
MAGNETIC_FILTERS = ("vertical_derivative", "total_horizontal_gradient")
# A raster's own cell is kept unless the samples call for one this many times larger.
COARSER_BY = 2
UNREPORTED = ("output", "targets", "model", "uncertainty", "flags", "stack", "report", "training")


def run(
    deposits: Source,
    output: str,
    samples: Source | None = None,
    fields: Sequence[str] = (),
    negatives: str = defaults.NEGATIVES[0],
    level_by: str = "",
    level_apart: bool = False,
    magnetics: Source | None = None,
    flight_lines: Source | None = None,
    flight_field: str = "",
    line_field: str = "",
    inclination: float | None = None,
    declination: float | None = None,
    survey_date: str = "",
    evidence: Sequence[Source] = (),
    categories: Sequence[Source] = (),
    structures: Sequence[Source] = (),
    category_field: str = "",
    density_radius: float | None = None,
    detect_categories: bool = True,
    cell_size: float | None = None,
    training_area: Source | None = None,
    barren: Source | None = None,
    weight_field: str = "",
    validation: str = defaults.VALIDATIONS[0],
    block_size: float | None = None,
    buffer: float | None = None,
    area_percent: float = defaults.AREA_PERCENT,
    min_area: float = 0,
    permitted: Source | None = None,
    excluded: Source | None = None,
    mine_buffer: float = 0,
    score_gaps: bool = False,
    targets: str | None = None,
    model: str | None = None,
    uncertainty: str | None = None,
    flags: str | None = None,
    stack: str | None = None,
    report: str | None = None,
    **training: Any,
) -> dict[str, object]:
    settings = {name: value for name, value in locals().items() if name not in UNREPORTED}
    if magnetics is not None and flight_lines is not None:
        raise InputError("Give either a MAGNETICS grid or FLIGHT_LINES, not both.")
    if flight_lines is not None and not flight_field:
        raise InputError("Set FLIGHT_FIELD to the field of the flight lines that holds the magnetic readings.")
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, journal.recorded_problems():
        assays = None if samples is None else Points(samples)
        lines = None if flight_lines is None else Points(flight_lines, flight_field, line_field)
        field = None if magnetics is None else Raster(magnetics)
        others = EvidenceLayers(evidence, categories, structures, category_field, density_radius, detect_categories)
        known, dry = open_sites(deposits), None if barren is None else open_sites(barren)
        limits = {"TRAINING_AREA": training_area, "PERMITTED": permitted, "EXCLUDED": excluded}
        areas = [open_areas(source, name) for name, source in limits.items()]
        systems.share(assays, lines, field, *others.layers, known, dry, *areas)
        grid = _choose_grid(assays, lines, field, others, cell_size)
        journal.info(f"Grid: {grid.shape[1]} x {grid.shape[0]} cells of {grid.cell_size:g} m.")
        # Every layer is tried now, so that a fault in one does not wait for the kriging and training.
        require_overlap(grid, known, dry, *areas)
        for layer in others.layers:
            if isinstance(layer, Features):
                refuse_copy(layer, known, grid)
        geology = others.on(grid)

        parts: list[Part] = []
        if assays:
            with journal.stage(0, 0.15):
                path = f"{scratch}/geochemistry.tif"
                kriging = Kriging(negatives=negatives, level_by=level_by, level_apart=level_apart)
                krige_samples(assays, path, fields, kriging, template=grid)
            parts.append(Aligned(Raster(path), grid))
        if lines:
            with journal.stage(0.15, 0.2):
                grid_readings(lines, f"{scratch}/lines.tif", flight_field, line_field, template=grid)
            field = Raster(f"{scratch}/lines.tif")
        if field:
            reduced = inclination is not None or bool(survey_date)
            if not reduced:
                journal.warn("The magnetics are not reduced to the pole: give the field direction or SURVEY_DATE.")
            with journal.stage(0.2, 0.23):
                magnetic = MagneticGrid(replace(field.layer, crs=field.crs))
                direction = FieldDirection(inclination=inclination, declination=declination, survey_date=survey_date)
                magnetic.reduce_to_pole(Reduction(field_direction=direction))
                bands = magnetic.named_filters(["reduced_to_pole" if reduced else "total_field", *MAGNETIC_FILTERS])
                bands |= magnetic.continuations(float(f"{cells * grid.cell_size:.3g}") for cells in CONTINUATION_CELLS)
                magnetic.write(f"{scratch}/magnetics.tif", bands, prefix="mag_")
                # Its spectrum would otherwise stay in memory through the training.
                del magnetic, bands
            parts.append(Aligned(Raster(f"{scratch}/magnetics.tif"), grid))

        stack, model = stack or f"{scratch}/stack.tif", model or f"{scratch}/model.safetensors"
        deposits = replace(as_layer(deposits), crs=known.crs)
        with journal.stage(0.23, 0.27):
            Stack(parts + geology, grid).save(stack)
        with journal.stage(0.27, 0.85):
            results = trainprospectivity.run(
                stack, deposits, model, training_area, barren, weight_field, validation, block_size, buffer, **training
            )
        trained = load_model(model, Model, Training(**training).device)
        with journal.stage(0.85, 1):
            return results | map_and_report(
                stack,
                trained,
                deposits,
                settings | {"cell_size": f"{grid.cell_size:g}"} | asdict(trained.settings),
                output,
                targets,
                uncertainty,
                flags,
                report,
                score_gaps,
                area_percent=area_percent,
                min_area=min_area,
                permitted=permitted,
                excluded=excluded,
                mine_buffer=mine_buffer,
            )


def _choose_grid(
    samples: Points | None,
    lines: Points | None,
    magnetics: Raster | None,
    others: EvidenceLayers,
    cell_size: float | None,
) -> Grid:
    """The first raster's lattice, cut down if it is far larger than the survey; else one over the points."""
    reference = magnetics or next(iter(others.rasters), None)
    if lines:
        grid = lines.output_grid(cell_size, None, None, cell_for_lines)
    elif reference:
        grid = reference.grid.regular()
    elif samples:
        return samples.output_grid(cell_size, None, None, cell_for_samples)
    else:
        return others.vector_grid(cell_size)
    if samples:
        require_overlap(lines or reference or grid, samples)
        survey = grid.tile_over(samples.bounds, samples.crs)
        grid = grid.part(survey.grown(max(survey.shape) // 2).clipped(grid.shape))
        usual = round_size(cell_for_samples(samples.metres(systems.metric(grid.crs, grid.bounds))))
        if cell_size is None and usual >= COARSER_BY * grid.cell_size:
            cell_size = usual
    return grid.with_cell(cell_size)
