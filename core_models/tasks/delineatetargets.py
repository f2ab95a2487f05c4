"""Ranked targets from a score raster."""

from typing import Any, NamedTuple

import numpy as np
import shapely
from rasterio import features

from .. import defaults, journal
from ..errors import InputError
from ..files import crs as systems
from ..files import vectors
from ..files.alignment import Aligned, regular_view
from ..files.grid import Grid
from ..files.layer import Source
from ..files.model_input import ModelInput
from ..files.models import load_model
from ..files.rasters import Raster
from ..prospectivity.explanation import contributions, drivers
from ..prospectivity.labels import draw_background
from ..prospectivity.model import Model
from ..prospectivity.scorer import Channels
from ..prospectivity.targets import Targets, find_targets
from ..tiling import gather, tiles, values_at

EXPLAINED_TARGETS = 300
DONOR_CELLS = 200


class TargetTable(NamedTuple):
    shapes: np.ndarray
    columns: dict[str, np.ndarray]
    threshold: float
    crs: str | None

    def save(self, output: str) -> None:
        vectors.save(output, self.shapes, "MultiPolygon", self.columns, self.crs)

    def results(self) -> dict[str, object]:
        return {"target_count": len(self.shapes), "threshold": self.threshold}


def run(input: Source, output: str, **options: Any) -> dict[str, object]:
    table = delineate(input, **options)
    table.save(output)
    return table.results()


def delineate(
    input: Source,
    area_percent: float = defaults.AREA_PERCENT,
    band: int = 1,
    deposits: Source | None = None,
    min_area: float = 0,
    permitted: Source | None = None,
    excluded: Source | None = None,
    mine_buffer: float = 0,
    uncertainty: Source | None = None,
    flags: Source | None = None,
    model: str | Model | None = None,
    evidence: Source | None = None,
) -> TargetTable:
    if mine_buffer and deposits is None:
        raise InputError("MINE_BUFFER needs the known deposits.")
    if (model is None) != (evidence is None):
        raise InputError("To name what drives each target, give both the MODEL and its EVIDENCE stack.")
    raster = Raster(input).keep_band(band)
    known, allowed, barred = map(vectors.optional, (deposits, permitted, excluded))
    spread, flagged, stack = (None if source is None else Raster(source) for source in (uncertainty, flags, evidence))
    systems.share(raster, known, allowed, barred, spread, flagged, stack)
    grid = raster.grid if systems.metres_per_unit(raster.crs, raster.bounds) else regular_view(raster).grid

    scores = _whole(raster, grid)
    if allowed:
        scores[~allowed.mask(grid)] = np.nan
    if barred:
        scores[barred.mask(grid, touched=True)] = np.nan
    if known and mine_buffer:
        scores[known.mask(grid, mine_buffer, touched=True)] = np.nan
    cell_km2 = (grid.cell_size / 1000) ** 2
    targets = find_targets(scores, area_percent, min_area / cell_km2 * (1 - 1e-9))
    journal.progress(0.4)
    if not len(targets.sizes):
        raise InputError(f"No target is as large as {min_area:g} km². Lower MIN_AREA or raise AREA_PERCENT.")

    shapes, ranks, peaks = _outlines(targets, grid), np.arange(1, len(targets.sizes) + 1), grid.centres(targets.peaks)
    columns = {
        "target": np.array([f"P-{rank}" for rank in ranks], object),
        "rank": ranks,
        "area_km2": targets.sizes * cell_km2,
        "max_score": scores[*targets.peaks.T].astype(float),
        "mean_score": targets.means(scores),
        "peak_x": peaks[:, 0],
        "peak_y": peaks[:, 1],
    }
    if known:
        columns |= _known_deposits(known, shapes, grid)
    if spread:
        columns["uncertainty"] = targets.means(_whole(spread.keep_band(1), grid))
    if flagged:
        columns["flagged_pc"] = 100 * targets.means(np.sign(_whole(flagged.keep_band(1), grid)))
    if model and stack:
        trained = model if isinstance(model, Model) else load_model(model, Model, defaults.DEVICES[0])
        columns["drivers"] = _drivers(trained, stack, grid, peaks, ~np.isnan(scores))
    journal.info(f"{len(shapes)} target(s) cover {columns['area_km2'].sum():,.2f} km².")
    return TargetTable(shapes, columns, targets.threshold, grid.crs)


def _whole(raster: Raster, grid: Grid) -> np.ndarray:
    view, values = Aligned(raster, grid), np.empty(grid.shape, np.float32)
    for tile in tiles(grid.shape):
        values[tile.slices] = view.read(tile)[0]
    return values


def _outlines(targets: Targets, grid: Grid) -> np.ndarray:
    parts: list[list[shapely.Polygon]] = [[] for _ in targets.sizes]
    for outline, rank in features.shapes(targets.ranks, targets.ranks > 0, transform=grid.transform):
        shell, *holes = outline["coordinates"]
        parts[int(rank) - 1].append(shapely.Polygon(shell, holes))
    return np.array([shapely.MultiPolygon(polygons) for polygons in parts], object)


def _known_deposits(known: vectors.Features, shapes: np.ndarray, grid: Grid) -> dict[str, np.ndarray]:
    """A target just beside a deposit is no discovery, so it counts as known too."""
    deposits = known.projected(grid.crs)
    tree = shapely.STRtree(deposits)
    target, deposit = tree.query(shapes, "intersects")
    distances = np.full(len(shapes), np.nan)
    (nearest, _), gaps = tree.query_nearest(shapes, return_distance=True, all_matches=False)
    distances[nearest] = gaps * (systems.metres_per_unit(grid.crs, grid.bounds) or 1)
    is_known = distances <= defaults.KNOWN_WITHIN_CELLS * grid.cell_size
    columns = {
        "status": np.where(is_known, "known", "new").astype(object),
        "deposits": np.bincount(target, minlength=len(shapes)),
        "nearest_m": distances,
    }
    if field := next((name for name in known.columns if "name" in name.lower()), None):
        names = known.texts(field)
        lists = [dict.fromkeys(filter(None, names[deposit[target == index]])) for index in range(len(shapes))]
        columns["names"] = np.array([journal.listing(found) for found in lists], object)
    return columns


def _drivers(model: Model, stack: Raster, grid: Grid, peaks: np.ndarray, scored: np.ndarray) -> np.ndarray:
    evidence = ModelInput(stack, model)
    donors = grid.centres(draw_background(scored, np.random.default_rng(0), DONOR_CELLS))
    cells = evidence.grid.cells(
        systems.transform(np.vstack([peaks[:EXPLAINED_TARGETS], donors]), grid.crs, evidence.grid.crs)
    )
    complete = ~np.isnan(gather(evidence, cells, 0, values_at)).any(axis=1)
    explained, ordinary = np.flatnonzero(complete[: -len(donors)]), cells[-len(donors) :][complete[-len(donors) :]]
    texts = np.full(len(peaks), "", object)
    if len(explained) and len(ordinary):
        falls = contributions(Channels(evidence, model.encoder), model.scorer, cells[explained], ordinary)
        texts[explained] = [drivers(row, [band.name for band in model.encoder.bands]) for row in falls]
    return texts
