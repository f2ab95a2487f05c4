"""However a grid is cut up, and however little memory a GPU has, the answer is that of one pass."""

import numpy as np
import pytest
import torch
from rasterio.env import get_gdal_config
from scipy import ndimage

from gossan.core_models.geo.rasters import Raster
from gossan.core_models.geo.tiling import ArrayBands, Tile, gather, shrinking, thumbnail, tiles
from gossan.core_models.learning import training
from gossan.core_models.learning.networks.tiled import tiled_scores
from gossan.core_models.learning.networks.unet import UNet
from tests.builders import short_of_memory, write_raster


@pytest.fixture(params=range(10))
def rng(request):
    return np.random.default_rng(request.param)


def random_bands(rng):
    return rng.random((2, *rng.integers(1, 200, 2)), np.float32)


def test_tiles_with_rims_give_the_filter_of_the_whole(rng):
    values, halo = random_bands(rng), int(rng.integers(9))
    bands, size = ArrayBands(values), (1, 2 * halo + 1, 2 * halo + 1)
    summed = np.zeros_like(values)
    for tile in tiles(bands.shape, *rng.integers(5, 90, rng.integers(1, 3)).tolist()):
        block = ndimage.maximum_filter(np.nan_to_num(bands.read(tile.grown(halo))), size)
        summed[:, *tile.slices] += block[:, *tile.within(tile.grown(halo)).slices]
    np.testing.assert_array_equal(summed, ndimage.maximum_filter(values, size, mode="constant"))


def test_a_file_gives_any_rectangle_with_nan_beyond_its_edges(rng, tmp_path):
    values = random_bands(rng)
    raster, padded = (
        Raster(write_raster(tmp_path / "a.tif", values)),
        np.pad(values, ((0,), (400,), (400,)), constant_values=np.nan),
    )
    for corner, shape in zip(rng.integers(-120, 220, (20, 2)), rng.integers(1, 180, (20, 2)), strict=True):
        tile = Tile(*corner.tolist(), *shape.tolist())
        np.testing.assert_array_equal(raster.read(tile), padded[:, *tile.within(Tile(-400, -400, 0, 0)).slices])


def test_gathering_gives_each_cells_own_surroundings_in_order(rng):
    values, halo = random_bands(rng), int(rng.integers(6))
    cells = rng.integers(values.shape[1:], size=(50, 2))

    def windows(block, places):
        return np.array([block[:, *Tile.square(place, 2 * halo + 1).slices] for place in places])

    gathered = gather(ArrayBands(values), cells, halo, windows, int(rng.integers(4, 100)))
    np.testing.assert_array_equal(
        gathered, windows(np.pad(values, ((0,), (halo,), (halo,)), constant_values=np.nan), cells)
    )


def test_a_thumbnail_takes_evenly_spaced_cells(rng):
    values, side = rng.random((1, rng.integers(1, 60), rng.integers(2_000, 7_000)), np.float32), rng.integers(90, 900)
    step = -(-values.shape[2] // side)
    np.testing.assert_array_equal(thumbnail(ArrayBands(values).read, values.shape[1:], side), values[:, ::step, ::step])


def test_shrunken_tiles_cover_each_cell_once_and_keep_to_their_lattice(rng):
    counts, room = np.zeros(rng.integers(1, 900, 2), int), rng.integers(16**2, 200**2)
    work = short_of_memory(lambda tile: 1, lambda tile: tile.height * tile.width > room)
    for tile, result in shrinking(work, tiles(counts.shape, 16 * int(rng.integers(1, 40))), 16):
        counts[tile.slices] += result
        assert tile.row % 16 == tile.column % 16 == 0
    assert (counts == 1).all()


def test_shrinking_gives_up_at_the_smallest_tile_and_passes_other_faults_on():
    with pytest.raises(torch.OutOfMemoryError):
        list(shrinking(short_of_memory(None, lambda tile: True), [Tile(0, 0, 500, 500)]))
    tried = []
    with pytest.raises(RuntimeError, match="invalid for input"):
        list(shrinking(lambda tile: (tried.append(tile), torch.ones(3).view(2)), [Tile(0, 0, 500, 500)]))
    assert len(tried) == 1


def test_a_full_gpu_leaves_an_image_networks_scores_the_same(monkeypatch, log):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    with training.seeded(0):
        network, picture = UNet(2, shrink=1), ArrayBands(torch.randn(3, 70, 1001).numpy())
    [(_, whole, _)] = tiled_scores(network, picture.shape, picture.read)
    monkeypatch.setattr(network, "forward", short_of_memory(network.forward, lambda pixels: pixels.shape[3] > 600))
    parts = [scores for _, scores, _ in tiled_scores(network, picture.shape, picture.read)]
    assert len(parts) == 4 and "smaller tiles" in log.text
    torch.testing.assert_close(torch.cat(parts, 2), whole, atol=1e-4 * whole.std(), rtol=1e-4)


def test_the_cache_holds_a_row_of_tiles_only_while_a_striped_raster_is_open(tmp_path):
    other = Raster(write_raster(tmp_path / "b.tif", np.zeros((9, 9))))

    def cache():
        other.read(other.grid.whole)
        return get_gdal_config("GDAL_CACHEMAX")

    striped, before = Raster(write_raster(tmp_path / "a.tif", np.zeros((3, 300, 2_000)))), cache()
    striped.read(Tile(0, 0, 256, 256))
    assert cache() - before >= 3 * 256 * 2_000 * 4
    del striped
    assert cache() <= before
