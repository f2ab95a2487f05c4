"""`from gossan import spectra`."""

import re
import subprocess
import sys
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pytest
import rioxarray
import torch
import xarray as xr
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import gossan
from gossan import spectra
from gossan.core_models.spectra.simulation import ABSORPTIONS
from tests.builders import read, write_raster

CENTRES = xr.DataArray(np.arange(2100.0, 2301, 5), dims="wavelength")
GROUND = {"y": 7_000_000.1 - 0.3 * np.arange(3), "x": 500_000.1 + 0.3 * np.arange(4)}
POSITIONS = xr.DataArray(2180.0 + 2 * np.arange(12).reshape(3, 4), GROUND)
DEPTHS = POSITIONS.copy(data=np.linspace(0.05, 0.49, 12).reshape(3, 4))
# Gaussian absorptions on a sloping continuum, as (y, x, wavelength).
CUBE = (1 - DEPTHS * np.exp(-(((CENTRES - POSITIONS) / 24) ** 2))) * (0.5 + (CENTRES - 2200) / 1000)
CUBE = CUBE.assign_coords(wavelength=CENTRES).rio.write_crs("EPSG:32750")


@pytest.fixture(scope="module")
def classifier(demo):
    return spectra.Classifier.load(demo / "m")


def test_point_spectra_are_read_in_nanometres_with_their_columns(tmp_path):
    (tmp_path / "a.csv").write_text("Sample,FWHM,2.3,2.2,2.1,2.0\n007,a,40,30,20,10\n008,b,45,35,,15\n")
    found = spectra.read(tmp_path / "a.csv")
    assert found.dims == ("spectrum", "wavelength") and found.wavelength.units == "nm"
    assert found.wavelength.values.tolist() == [2000, 2100, 2200, 2300]
    np.testing.assert_allclose(found, [[0.1, 0.2, 0.3, 0.4], [0.15, np.nan, 0.35, 0.45]])
    assert found.specimen.values.tolist() == ["007", "008"] and found.FWHM_2.values.tolist() == ["a", "b"]


def test_a_cube_is_read_as_reflectance_on_its_ground(tmp_path):
    values = CUBE.transpose("wavelength", "y", "x").to_numpy()
    path = write_raster(tmp_path / "c.tif", values[::-1] * 5000)
    (tmp_path / "bands.txt").write_text("".join(f"{centre / 1000} 0.007\n" for centre in CENTRES.values[::-1]))
    found = spectra.read(path, wavelengths=tmp_path / "bands.txt", scale=5000)
    assert found.dims == ("wavelength", "y", "x")
    np.testing.assert_allclose(found, values, rtol=1e-6)
    np.testing.assert_allclose([found.wavelength, found.fwhm], [CENTRES, CENTRES * 0 + 7])
    with rioxarray.open_rasterio(path) as theirs:
        assert (found.rio.crs, found.rio.bounds()) == (theirs.rio.crs, theirs.rio.bounds())


@pytest.mark.parametrize(
    "stored",
    [
        CUBE,
        CUBE.transpose("x", "wavelength", "y"),
        CUBE[::-1, :, ::-1] * 10_000,
        CUBE.assign_coords(wavelength=CENTRES / 1000),
        CUBE.isel(wavelength=[*range(25), *range(20, 41)]),
    ],
    ids=["plain", "transposed", "reversed integers", "micrometres", "overlapping detectors"],
)
def test_an_absorption_is_mapped_on_the_cubes_own_coordinates(stored):
    before = stored.copy(deep=True)
    found = spectra.absorption_feature(stored, min_depth=0.1)
    xr.testing.assert_identical(stored, before)
    assert found.rio.crs == "EPSG:32750" and found.depth.dims == ("y", "x")
    found = found.sel(GROUND)
    np.testing.assert_allclose(found.position_nm, POSITIONS.where(DEPTHS > 0.1), atol=0.3)
    np.testing.assert_allclose(found.depth, DEPTHS, atol=0.005)


def test_an_absorption_in_one_spectrum_a_profile_and_a_table():
    one = spectra.absorption_feature(CUBE[1, 2], (2110, 2290))
    assert abs(one.position_nm.item() - 2192) < 0.3 and abs(one.depth.item() - 0.29) < 0.005
    profile = CUBE[1].drop_vars("spatial_ref").where(CENTRES != 2150).assign_coords(depth=("x", [5, 6, 7, 8]))
    found = spectra.absorption_feature(profile.T)
    np.testing.assert_allclose(found.position_nm, POSITIONS[1], atol=0.3)
    assert found.depth_2.values.tolist() == [5, 6, 7, 8] and found.x.equals(profile.x.rename(depth="depth_2"))
    table = geopandas.GeoDataFrame(profile.to_pandas(), geometry=geopandas.points_from_xy(range(4), range(4)), crs=4326)
    rows = spectra.absorption_feature(table)
    assert list(rows) == ["geometry", "position_nm", "depth"] and rows.crs == 4326 and rows.index.equals(table.index)
    np.testing.assert_allclose(rows.depth, DEPTHS[1], atol=0.005)


def test_point_spectra_get_the_answers_of_the_algorithm(demo, classifier, tmp_path):
    field = demo / "simulated_field.csv"
    gossan.run("identifyspectra", input=field, model=demo / "m", output=tmp_path / "a.csv")
    expected = pd.read_csv(tmp_path / "a.csv")
    assert expected.predicted.equals(expected.mineral)
    assert (expected.second_confidence >= expected.third_confidence).all()
    assert (expected[["predicted", "second", "third"]].nunique(axis=1) == 3).all()
    assert "unknown" not in {*expected.second, *expected.third}
    references = pd.read_csv(demo / "simulated_library.csv", index_col="specimen").mineral
    assert references[expected.best_reference].tolist() == expected.mineral.tolist()
    for given in (field, spectra.read(field), pd.read_csv(field)):
        found = classifier.predict(given)
        found = found if isinstance(found, pd.DataFrame) else found.to_dataframe().reset_index()
        pd.testing.assert_frame_equal(found[expected.columns], expected)


def test_a_cube_gets_the_map_of_the_algorithm(demo, classifier, tmp_path):
    path, outputs = demo / "simulated_cube.tif", {"output": tmp_path / "m.tif", "confidence": tmp_path / "c.tif"}
    gossan.run("classifyspectra", input=path, model=demo / "m", **outputs)
    codes, confidence = (read(own)[0] for own in outputs.values())
    np.testing.assert_array_equal(classifier.predict(path).mineral, codes)
    cube = spectra.read(path).transpose("y", "x", "wavelength")[38:42]
    cube[0, 0] = np.nan
    found = classifier.predict(cube)
    np.testing.assert_allclose(found.confidence[1:], confidence[39:42], atol=1e-4)
    assert found.mineral[0, 0].isnull() and found.rio.crs == "EPSG:32647"
    assert found.mineral.labels == ["unknown", *ABSORPTIONS] == classifier.classes_.tolist()
    # The demo's rings are nine pixels wide.
    assert found.mineral[2, 40::9].values.tolist() == [1, 2, 3, 4, 5]


def test_min_likeness_turns_the_less_alike_into_unknown(demo, classifier):
    field = spectra.read(demo / "simulated_field.csv")
    usual = classifier.predict(field)
    limit = usual.likeness.mean().item() + 1e-4
    strict = classifier.predict(field, min_likeness=limit)
    clear = abs(usual.likeness - limit) > 5e-4
    assert (strict.predicted == usual.predicted.where(usual.likeness > limit, "unknown"))[clear].all()
    assert 0 < (strict.predicted == "unknown").sum() < len(field)
    cube = spectra.read(demo / "simulated_cube.tif")[:, 39:41]
    assert (classifier.predict(cube, min_likeness=1).mineral == 0).all()


def test_fit_makes_the_algorithms_model_and_changes_nothing_else(demo, tmp_path):
    path, settings = demo / "simulated_library.csv", {"epochs": 3, "seed": 4}
    gossan.run("trainspectra", library=path, model=tmp_path / "theirs", range="2000-2450", folds=0, **settings)
    library = spectra.read(path)
    bare, state = library.drop_vars(["mineral", "specimen"]), torch.get_rng_state()
    classifier = clone(spectra.Classifier(range=(2000, 2450), **settings))
    classifier.fit(bare, library.mineral, specimens=library.specimen).save(tmp_path / "ours")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()
    xr.testing.assert_identical(spectra.Classifier.load(tmp_path / "ours").predict(bare), classifier.predict(bare))
    xr.testing.assert_identical(library, spectra.read(path))
    assert torch.equal(state, torch.get_rng_state())


def test_a_cube_is_labelled_by_sites_in_any_crs(demo):
    cube = spectra.read(demo / "simulated_cube.tif").sel(wavelength=slice(1900, None, 2))[:, 39:42]
    places = geopandas.points_from_xy(cube.x[[42, 71, 78]], cube.y[[1, 1, 1]], crs=cube.rio.crs)
    sites = geopandas.GeoDataFrame({"rock": ["calcite", "kaolinite", "muscovite"]}, geometry=places).to_crs(4326)
    classifier = spectra.Classifier(epochs=100).fit(cube, sites=sites, class_field="rock")
    assert classifier.predict(cube).mineral[1, [38, 9, 2]].values.tolist() == [1, 2, 3]
    np.testing.assert_array_equal(classifier.model_.bands.centres, cube.wavelength)
    for_sensor = spectra.Classifier(sensor=cube[:20], epochs=1).fit(demo / "simulated_library.csv")
    np.testing.assert_array_equal(for_sensor.model_.bands.centres, cube.wavelength[:20])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: spectra.absorption_feature(CUBE.rename(wavelength="band")), "need the dimension wavelength"),
        (lambda: spectra.absorption_feature(CUBE.drop_vars("wavelength")), "need the dimension wavelength"),
        (lambda: spectra.absorption_feature(CUBE.to_numpy()), "not a ndarray"),
        (lambda: spectra.absorption_feature(CUBE[0, :0]), "no spectra"),
        (lambda: spectra.absorption_feature(CUBE[0, 0], "mica"), "must be one of: white_mica"),
        (lambda: spectra.absorption_feature(CUBE[0, 0], "carbonate"), "across 2270 to 2390 nm"),
        (lambda: spectra.absorption_feature(pd.DataFrame({"Cu": [1]})), "a spectrum in each row"),
        (lambda: spectra.Classifier().fit(CUBE), "labelled by sites"),
        (lambda: spectra.Classifier().fit(CUBE[0]), "No spectrum names its mineral"),
        (lambda: spectra.Classifier().fit(CUBE[0], ["talc"]), "4 spectra, but 1 minerals"),
        (lambda: spectra.Classifier("forest").fit(CUBE[0]), "METHOD is 'forest'"),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_an_unfitted_classifier_neither_predicts_nor_replaces_a_file(tmp_path):
    (tmp_path / "m").write_text("earlier")
    for call in (lambda own: own.predict(CUBE), lambda own: own.save(tmp_path / "m")):
        with pytest.raises(NotFittedError):
            call(spectra.Classifier())
    assert (tmp_path / "m").read_text() == "earlier"


@pytest.mark.parametrize(
    ("tasks", "unneeded"),
    [("absorptionfeature, importspectra", "torch"), ("trainspectra, identifyspectra, classifyspectra", "sklearn")],
)
def test_the_tasks_load_no_slow_package_that_they_do_not_need(tasks, unneeded):
    code = f"import sys; from gossan.core_models.spectra.tasks import {tasks}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in loaded and {"xarray", "pandas", unneeded}.isdisjoint(loaded)


def test_the_example_in_the_docs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "spectra.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names := {})
    assert names["validation"].accuracy > 0.9 and names["answers"].predicted.equals(names["answers"].mineral)
    # The demo's muscovite absorbs at 2203 nm, less 4 nm in the west and plus 4 nm in the east.
    shift = 8 * (np.arange(80) / 80 - 0.5)
    error = read("mica_nm.tif")[0] - 2203 - shift
    assert np.isfinite(error).sum() > 1000 and np.nanmax(np.abs(error)) < 1.5
