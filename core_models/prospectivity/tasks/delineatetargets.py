"""Ranked targets from a score raster."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import shapely
from rasterio import features

from ...engine import journal
from ...engine.errors import InputError
from ...geo import crs as systems
from ...geo import ground, vectors
from ...geo.alignment import Aligned, regular_view
from ...geo.grid import Grid
from ...geo.overlap import require_overlap
from ...geo.rasters import Raster
from ...geo.tiling import gather, tiles, values_at
from ...learning.model_file import load_model
from ...specs import defaults
from ...specs.layer import Source
from ..explanation import contributions, drivers
from ..labels import draw_background
from ..model import Model
from ..model_input import ModelInput
from ..scorer import Channels
from ..sites import area_mask, buffer_mask, open_areas, open_sites
from ..targets import Targets, find_targets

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
    check_values: bool = True,
) -> TargetTable:
    if mine_buffer and deposits is None:
        raise InputError("MINE_BUFFER needs the known deposits.")
    if (model is None) != (evidence is None):
        raise InputError("To name what drives each target, give both the MODEL and its EVIDENCE stack.")
    raster = Raster(input).keep_band(band)
    known = None if deposits is None else open_sites(deposits)
    allowed, barred = open_areas(permitted, "PERMITTED"), open_areas(excluded, "EXCLUDED")
    spread, flagged, stack = (None if source is None else Raster(source) for source in (uncertainty, flags, evidence))
    systems.share(raster, known, allowed, barred, spread, flagged, stack)
    require_overlap(raster, allowed, barred, spread, flagged, stack)
    require_overlap(raster, known, reach=mine_buffer)
    grid = raster.grid if systems.metres_per_unit(raster.crs, raster.bounds) else regular_view(raster).grid

    scores = _whole(raster, grid)
    if np.isnan(scores).all():
        raise InputError(f"'{raster.name}' has no values.")
    if allowed:
        scores[~area_mask(allowed, grid, ~np.isnan(scores))] = np.nan
    if barred:
        _leave_out(scores, barred.mask(grid, touched=True), f"'{barred.name}'")
    if known and mine_buffer:
        _leave_out(scores, buffer_mask(known.projected(grid.crs), grid, mine_buffer, touched=True), "MINE_BUFFER")
    targets = find_targets(scores, area_percent, grid.areas, min_area)
    journal.progress(0.4)
    if not len(targets.areas):
        raise InputError(f"No target is as large as {min_area:g} km². Lower MIN_AREA or raise AREA_PERCENT.")

    shapes, ranks, peaks = _outlines(targets, grid), np.arange(1, len(targets.areas) + 1), grid.centres(targets.peaks)
    columns = {
        "target": np.array([f"P-{rank}" for rank in ranks], object),
        "rank": ranks,
        "area_km2": targets.areas,
        "max_score": scores[*targets.peaks.T].astype(float),
        "mean_score": targets.means(scores),
        "peak_x": peaks[:, 0],
        "peak_y": peaks[:, 1],
    }
    if known:
        columns |= _known_deposits(known, shapes, grid)
    if spread:
        columns["uncertainty"] = _means(targets, spread, grid)
    if flagged:
        columns["flagged_pc"] = 100 * _means(targets, flagged, grid, np.sign)
    if model and stack:
        trained = model if isinstance(model, Model) else load_model(model, Model, defaults.DEVICES[0])
        columns["drivers"] = _drivers(trained, ModelInput(stack, trained, check_values), grid, peaks, ~np.isnan(scores))
    journal.info(f"{len(shapes)} target(s) cover {columns['area_km2'].sum():,.2f} km².")
    return TargetTable(shapes, columns, targets.threshold, grid.crs)


def _whole(raster: Raster, grid: Grid) -> np.ndarray:
    view, values = Aligned(raster, grid), np.empty(grid.shape, np.float32)
    for tile in tiles(grid.shape):
        values[tile.slices] = view.read(tile)[0]
    return values


def _leave_out(scores: np.ndarray, cells: np.ndarray, name: str) -> None:
    """Blank these cells, and say how much that was."""
    scored = ~np.isnan(scores)
    lost, total = np.count_nonzero(scored & cells), np.count_nonzero(scored)
    if lost == total:
        raise InputError(f"{name} leaves no scored ground to choose targets from.")
    if lost:
        journal.info(f"{name} leaves out {100 * lost / total:.3g}% of the remaining ground.")
    else:
        journal.warn(f"{name} covers none of the ground that could be a target, so it leaves nothing out.")
    scores[cells] = np.nan


def _means(
    targets: Targets, raster: Raster, grid: Grid, convert: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> np.ndarray:
    means = targets.means(convert(_whole(raster.keep_band(1), grid)))
    if np.isnan(means).all():
        raise InputError(f"'{raster.name}' has no value in any target. Give the one that was made with this score.")
    return means


def _outlines(targets: Targets, grid: Grid) -> np.ndarray:
    parts: list[list[shapely.Polygon]] = [[] for _ in targets.areas]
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
    each, nearest = tree.query_nearest(shapes, all_matches=False)
    ends = shapely.get_coordinates(shapely.shortest_line(shapes[each], deposits[nearest]))
    ends = ground.in_metres(ends, grid.crs, grid.bounds)
    distances[each] = np.linalg.norm(ends[::2] - ends[1::2], axis=1)
    is_known = distances <= defaults.KNOWN_WITHIN_CELLS * grid.ground_cell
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


def _drivers(model: Model, evidence: ModelInput, grid: Grid, peaks: np.ndarray, scored: np.ndarray) -> np.ndarray:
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
