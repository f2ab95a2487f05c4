"""Time and memory at national size, and at a tenth of it. Name parts to run only those: stacks, kriging.

The stacks need 35 GB of disk.
"""

from pathlib import Path

import numpy as np
import rasterio
from scipy import ndimage

from gossan.core_models.geo.rasters import window_of
from gossan.core_models.geo.tiling import tiles
from scripts.profile import Profile
from tests.analytic import UTM, scatter
from tests.builders import cell_places, north_up, read, sample, write_raster, write_shapes

from .commands import Cost, ours, run_parts

SHARES = (0.1, 1)
DEPOSITS, PATHFINDERS, SMOOTH_CELLS = 200, 4, 32


def write_layers(path: Path, side: int, count: int, deposits: np.ndarray, **storage: object) -> Path:
    """Smooth fields with noise. The first few are high around the deposits."""
    rng = np.random.default_rng(list(path.name.encode()))
    coarse = rng.standard_normal((count, side // SMOOTH_CELLS + 2, side // SMOOTH_CELLS + 2), np.float32)
    coarse[:PATHFINDERS, *np.rint(deposits / SMOOTH_CELLS).astype(int).T] += 3
    shares = (1 - np.abs(np.arange(side)[:, None] / SMOOTH_CELLS - np.arange(coarse.shape[1]))).clip(0).astype("f4")
    with rasterio.open(path, "w", "GTiff", side, side, count, UTM, north_up(), "float32", **storage) as file:
        file.descriptions = [f"{path.stem}_{number}" for number in range(count)]
        for tile in tiles((side, side), 256, side):
            values = shares[tile.slices[0]] @ coarse @ shares.T
            file.write(values + 0.3 * rng.random(values.shape[1:], np.float32), window=window_of(tile))
    return path


def stack_costs(profile: Profile, folder: Path, share: float) -> dict[str, Cost]:
    side = round(10_000 * share**0.5)
    known, hidden = np.random.default_rng(0).integers(side, size=(2, DEPOSITS, 2))
    layers = [write_layers(folder / "assays.tif", side, 25, np.vstack([known, hidden]), tiled=True, interleave="band")]
    # As vendors send them: compressed, and in rows.
    layers += [write_layers(folder / f"grid{number}.tif", side, 1, known[:0], compress="lzw") for number in range(3)]
    deposits = write_shapes(folder / "deposits.gpkg", cell_places(known))
    stack, model, score, spread = (folder / name for name in ("stack.tif", "m.safetensors", "score.tif", "spread.tif"))
    costs = {"stack": ours(profile, "stack", LAYERS=layers, OUTPUT=stack)}
    layers[0].unlink()
    costs["pca"] = ours(profile, "pca", INPUT=stack, COMPONENTS=24, OUTPUT=folder / "pca.tif")
    (folder / "pca.tif").unlink()
    costs["trainprospectivity"] = ours(profile, "trainprospectivity", INPUT=stack, DEPOSITS=deposits, MODEL=model)
    costs["predictprospectivity"] = ours(
        profile, "predictprospectivity", INPUT=stack, MODEL=model, OUTPUT=score, UNCERTAINTY=spread
    )
    explained = {"DEPOSITS": deposits, "UNCERTAINTY": spread, "MODEL": model, "EVIDENCE": stack}
    costs["delineatetargets"] = ours(profile, "delineatetargets", INPUT=score, **explained, OUTPUT=folder / "t.gpkg")
    found = np.mean(sample(score, cell_places(hidden)) > np.quantile(read(score)[0, ::7, ::7], 0.95))
    print(f"{side:,} cells square: the best 5% holds {found:.1%} of the hidden deposits")
    assert found > 0.5
    return costs


def kriging_costs(profile: Profile, folder: Path, share: float) -> dict[str, Cost]:
    side, rng = round(5_000 * share**0.5), np.random.default_rng(0)
    truth = ndimage.gaussian_filter(rng.standard_normal((side, side), np.float32), 12)
    template = write_raster(folder / "truth.tif", truth / truth.std())
    places = scatter(round(1e6 * share), size=(100 * side, 100 * side))
    columns, rows = np.array(~north_up() @ places.T, int)
    copper = 10 ** (1.5 + 0.3 * truth[rows, columns] / truth.std() + rng.normal(0, 0.03, len(places)))
    samples = write_shapes(folder / "samples.gpkg", places, Cu=copper)
    cost = ours(profile, "krige", INPUT=samples, TEMPLATE=template, OUTPUT=folder / "kriged.tif")
    assert np.corrcoef(np.log(read(folder / "kriged.tif")).ravel(), truth.ravel())[0, 1] > 0.99
    return {"krige": cost}


def compare(tenth: dict[str, Cost], whole: dict[str, Cost]) -> None:
    for name, cost in whole.items():
        print(f"{name}: {cost}; at a tenth {tenth[name]}; {cost.seconds / tenth[name].seconds:.1f} times as long")


def stacks(profile: Profile, folder: Path) -> None:
    compare(*(stack_costs(profile, folder, share) for share in SHARES))


def kriging(profile: Profile, folder: Path) -> None:
    compare(*(kriging_costs(profile, folder, share) for share in SHARES))


if __name__ == "__main__":
    run_parts(stacks, kriging)
