"""Areas and distances are those on the ground, as pyproj's geodesics measure them."""

import geopandas
import numpy as np
import pyproj
import pytest
import shapely
from affine import Affine

from gossan.core_models.engine.errors import InputError
from gossan.core_models.geo import crs as systems
from gossan.core_models.geo.rasters import Raster
from tests.builders import centres, north_up, read, run, write_raster, write_shapes

GEOD, SHAPE = pyproj.Geod(ellps="WGS84"), (60, 80)
PLACES = {
    "Web Mercator": ("EPSG:3857", 145, -17),
    "Canada Lambert": ("EPSG:3978", -80, 63),
    "Canada Lambert in the south": ("EPSG:3978", -81, 43),
    "polar stereographic": ("EPSG:3413", -30, 83),
    "Antarctic stereographic": ("EPSG:3031", 160, -85),
    "Australian Albers": ("EPSG:3577", 121, -27),
    "feet": ("EPSG:2263", -74, 41),
}


class Site:
    def __init__(self, crs, longitude, latitude):
        self.crs, self.degrees = crs, pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform
        self.transform = north_up(200, *self.degrees(longitude, latitude, direction="INVERSE"))

    def at(self, row, column):
        return self.transform @ (column + 0.5, row + 0.5)

    def metres(self, start, x, y):
        return GEOD.inv(*np.broadcast_arrays(*self.degrees(*start), *self.degrees(x, y)))[2]

    def km2(self, shape):
        return abs(GEOD.geometry_area_perimeter(shapely.transform(shape, self.degrees, interleaved=False))[0]) / 1e6

    def targets(self, folder, scores, **options):
        options = {"max_area": 1e9, **options}
        run(
            "delineatetargets",
            write_raster(folder / "s.tif", scores, self.transform, self.crs),
            folder / "t.gpkg",
            **options,
        )
        return geopandas.read_file(folder / "t.gpkg")


@pytest.fixture(params=PLACES)
def site(request):
    return Site(*PLACES[request.param])


def two_patches():
    scores = np.zeros(SHAPE)
    scores[2:12, 60:76], scores[40:48, 4:14] = 0.9, 0.8
    return scores


def test_areas_of_targets_and_the_smallest_kept(site, tmp_path):
    targets = site.targets(tmp_path, two_patches())
    truth = [site.km2(shape) for shape in targets.geometry]
    np.testing.assert_allclose(targets.area_km2, truth, rtol=1e-3)
    assert len(site.targets(tmp_path, two_patches(), min_area=truth[1] * 0.997)) == 2
    assert len(site.targets(tmp_path, two_patches(), min_area=truth[1] * 1.003)) == 1


def test_distance_to_a_deposit(site, tmp_path):
    mine = write_shapes(tmp_path / "d.gpkg", [place := site.at(55, 40)], site.crs)
    targets = site.targets(tmp_path, two_patches(), deposits=mine)
    edges = [shapely.get_coordinates(shapely.segmentize(shape, 10)).T for shape in targets.geometry]
    np.testing.assert_allclose(targets.nearest_m, [site.metres(place, *edge).min() for edge in edges], rtol=1e-3)


def test_a_mine_buffer_is_round_on_the_ground(site, tmp_path):
    mine = write_shapes(tmp_path / "d.gpkg", [place := site.at(30, 40)], site.crs)
    radius = site.metres(place, *site.at(30, 66))
    rest = site.targets(
        tmp_path, np.ones(SHAPE), deposits=mine, mine_buffer=radius, area_percent=100, new_beyond=0
    ).geometry[0]
    hole = shapely.get_coordinates(rest.geoms[0].interiors[0])
    # The first corner of a cell beyond the buffer lies up to 0.33% further out.
    assert 0.999 < site.metres(place, *hole.T).min() / radius < 1.004


def test_distance_and_density_of_structures(site, tmp_path):
    base = write_raster(tmp_path / "b.tif", np.zeros(SHAPE), site.transform, site.crs)
    vent = write_shapes(tmp_path / "vent.gpkg", [place := site.at(20, 30)], site.crs)
    lines = [shapely.LineString([site.at(-50, column), site.at(110, column)]) for column in range(-50, 130)]
    radius = site.metres(place, *site.at(20, 50)) * 1.012
    run(
        "stack",
        [base, vent, write_shapes(tmp_path / "f.gpkg", lines, site.crs)],
        tmp_path / "o.tif",
        density_radius=radius,
    )
    _, distance, vents, _, faults = read(tmp_path / "o.tif")
    truth = site.metres(place, *centres(site.transform, SHAPE))
    np.testing.assert_allclose(distance, truth, rtol=1e-3, atol=0.01)
    assert (vents[truth < 0.997 * radius] > 0).all() and not vents[truth > 1.003 * radius].any()
    assert vents[20, 30] == pytest.approx(1e6 / (np.pi * radius**2), rel=0.015)
    assert faults.mean() == pytest.approx(1000 / site.metres(site.at(30, 40), *site.at(30, 41)), rel=0.01)


def test_samples_and_filters_are_measured_in_true_metres(site, tmp_path):
    grid = Raster(write_raster(tmp_path / "b.tif", np.zeros(SHAPE), site.transform, site.crs)).grid
    ends = np.array([site.at(30, 10), site.at(30, 70)])
    truth = site.metres(ends[0], *ends[1])
    measured = systems.transform(ends, site.crs, systems.metric(site.crs, grid.bounds))
    assert np.linalg.norm(measured[1] - measured[0]) == pytest.approx(truth, rel=2e-3)
    assert 60 * np.linalg.norm(grid.steps()[:, 0]) == pytest.approx(truth, rel=1e-3)


def test_the_scale_follows_the_ground_across_a_continent(tmp_path):
    site = Site("EPSG:3978", -135, 75)
    site.transform = Affine(50_000, 0, -2e6, 0, -50_000, 2.5e6)
    targets = site.targets(tmp_path, two_patches())
    truth = [site.km2(shapely.segmentize(shape, 10_000)) for shape in targets.geometry]
    np.testing.assert_allclose(targets.area_km2, truth, rtol=1e-3)
    with pytest.raises(InputError, match="No target is as large"):
        site.targets(tmp_path, two_patches(), min_area=truth[0] * 1.002)
