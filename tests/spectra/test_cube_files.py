"""Where hyperspectral rasters keep their wavelengths, and how netCDF cubes lie on the ground."""

import shutil
import subprocess

import numpy as np
import pytest
import rasterio

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.geo.tiling import Tile
from gossan.core_models.specs.spectra import Calibration
from gossan.core_models.spectra.cubes import Cube, sensor_bands
from tests.builders import write_raster

CENTRES = np.arange(2100.0, 2301, 10)
# (row, column): each pixel's absorption is at a wavelength of its own.
POSITIONS = 2180.0 + 3 * np.arange(12).reshape(3, 4)
SPECTRA = 0.6 - 0.2 * np.exp(-(((CENTRES - POSITIONS[..., None]) / 25) ** 2))
CUBE = SPECTRA.transpose(2, 0, 1)


def listed(values, separator=", "):
    return separator.join(map(str, np.ravel(values).tolist()))


def tagged(path, values=CUBE, **tags):
    write_raster(path, values)
    with rasterio.open(path, "r+") as dataset:
        dataset.update_tags(**tags)
    return path


@pytest.mark.parametrize(
    "tags",
    [
        {"wavelength": "{" + listed(CENTRES / 1000) + "}", "wavelength_units": "Micrometers"},
        {"Wavelengths": f"[{listed(CENTRES, ' ')}]"},
        {f"Band_{number}": f"{centre} Nanometers" for number, centre in enumerate(CENTRES, 1)},
    ],
)
def test_wavelengths_in_a_geotiffs_own_tags(tmp_path, tags):
    np.testing.assert_allclose(Cube(tagged(tmp_path / "a.tif", **tags)).bands.centres, CENTRES)


def test_tags_give_bad_bands_and_scale_and_a_bands_own_come_first(tmp_path):
    tags = {"wavelength": listed(CENTRES), "bbl": listed([0] + [1] * 20), "reflectance_scale_factor": "20000"}
    cube = Cube(tagged(tmp_path / "a.tif", CUBE * 20_000, **tags))
    np.testing.assert_allclose(cube.read(cube.grid.whole), CUBE[1:], rtol=1e-5)
    with pytest.raises(InputError, match="has 10 bands, but 21 wavelengths"):
        Cube(tagged(tmp_path / "cut.tif", CUBE[5:15], **tags))
    with rasterio.open(tmp_path / "cut.tif", "r+") as dataset:
        for index in dataset.indexes:
            dataset.update_tags(index, wavelength=f"{CENTRES[index + 4]} nm")
    np.testing.assert_allclose(Cube(tmp_path / "cut.tif").bands.centres, CENTRES[5:15])


def test_band_numbers_are_not_wavelengths(tmp_path):
    with pytest.raises(InputError, match="Give WAVELENGTHS"):
        Cube(tagged(tmp_path / "a.tif", wavelength=listed(range(1, 22))))


def test_radiance_is_refused_unless_it_is_given_a_scale(tmp_path, log):
    centres = np.arange(400.0, 2500, 10)
    air = 1 - 0.6 * np.exp(-(((centres[:, None] - [940, 1135]) / 30) ** 2)).sum(axis=1)
    path = tagged(
        tmp_path / "a.tif", (9e6 / centres**2 * air)[:, None, None] * np.ones((2, 2)), wavelength=listed(centres)
    )
    with pytest.raises(InputError, match="as radiance does"):
        Cube(path)
    assert len(sensor_bands(str(path))) == len(centres)
    assert Cube(path, Calibration(scale=60)).scale == 60 and "as radiance does" in log.text


def netcdf(folder, text):
    if not shutil.which("ncgen"):
        pytest.skip("needs ncgen, which QGIS's environment has")
    (folder / "scene.cdl").write_text(f"netcdf scene {{ {text} }}")
    subprocess.run(["ncgen", "-4", "-o", folder / "scene.nc", folder / "scene.cdl"], check=True)
    return folder / "scene.nc"


def emit(folder, variable="reflectance", located=True):
    """The lookup table turns the swath a quarter, and leaves a column empty."""
    rows, columns = (np.pad(np.rot90(index + 1), ((0, 0), (1, 0))) for index in np.indices((3, 4)))
    location = f"""group: location {{
        variables: int glt_x(ortho_y, ortho_x); int glt_y(ortho_y, ortho_x);
        data: glt_x = {listed(columns)}; glt_y = {listed(rows)}; }}"""
    return netcdf(
        folder,
        f"""dimensions: downtrack = 3; crosstrack = 4; bands = 21; ortho_y = 4; ortho_x = 4;
        variables: float {variable}(downtrack, crosstrack, bands); {variable}:_FillValue = -9999.f;
        :geotransform = -117.2, 0.0005, 0., 37.5, 0., -0.0005; :spatial_ref = "EPSG:4326";
        data: {variable} = {listed(np.where(CENTRES == 2100, 0.01, SPECTRA))};
        group: sensor_band_parameters {{
        variables: float wavelengths(bands); float fwhm(bands); ubyte good_wavelengths(bands);
        data: wavelengths = {listed(CENTRES)}; fwhm = {listed([8.5] * 21)};
        good_wavelengths = {listed([0] + [1] * 20)}; }} {location * located}""",
    )


def positions(source, folder):
    gossan.run("absorptionfeature", input=source, output=folder / "position.tif")
    with rasterio.open(folder / "position.tif") as dataset:
        return dataset.read(1), dataset.bounds, dataset.crs


@pytest.mark.parametrize("form", ["{}", 'NETCDF:"{}":reflectance'])
def test_an_emit_scene_lands_on_the_ground(tmp_path, form):
    source = form.format(emit(tmp_path))
    found, bounds, crs = positions(source, tmp_path)
    np.testing.assert_allclose(found, np.c_[[np.nan] * 4, np.rot90(POSITIONS)], atol=1)
    np.testing.assert_allclose(bounds, (-117.2, 37.498, -117.198, 37.5))
    cube = Cube(source)
    assert crs == "EPSG:4326" and cube.bands.widths.tolist() == [8.5] * 20
    np.testing.assert_allclose(cube.read(Tile(1, 2, 2, 2)), np.rot90(CUBE, axes=(1, 2))[1:, 1:3, 1:], rtol=1e-6)


def test_a_swath_without_a_lookup_table_lies_as_gdal_shows_it(tmp_path):
    cube = Cube(path := emit(tmp_path, located=False))
    with rasterio.open(path) as dataset:
        np.testing.assert_array_equal(cube.read(cube.grid.whole), dataset.read()[1:])


def test_emits_radiance_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds radiance"):
        Cube(emit(tmp_path, "radiance"))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("dimensions", ["latitude, longitude, wavelengths", "wavelengths, latitude, longitude"])
def test_a_cube_with_coordinates_has_its_bands_first_or_last(tmp_path, dimensions, order):
    values = SPECTRA[::order] if dimensions.endswith("wavelengths") else CUBE[:, ::order]
    path = netcdf(
        tmp_path,
        f"""dimensions: latitude = 3; longitude = 4; wavelengths = 21;
        variables: short reflectance({dimensions}); reflectance:scale_factor = 0.00005; float wavelengths(wavelengths);
        double latitude(latitude); latitude:units = "degrees_north";
        double longitude(longitude); longitude:units = "degrees_east"; :Conventions = "CF-1.6";
        data: reflectance = {listed((values * 20_000).round().astype(int))}; wavelengths = {listed(CENTRES)};
        latitude = {listed([20.25, 20.15, 20.05][::order])}; longitude = 10.05, 10.15, 10.25, 10.35;""",
    )
    found, bounds, _ = positions(path, tmp_path)
    np.testing.assert_allclose(found, POSITIONS, atol=1)
    np.testing.assert_allclose(bounds, (10, 20, 10.4, 20.3))
    assert Cube(path).scale == 1
