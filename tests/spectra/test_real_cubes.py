"""A core scan and an airborne scene, against their own bytes and against USGS specimens that the model has not seen."""

import re
import shutil
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import gossan
from gossan import spectra
from tests.builders import read

MINERALS = ["alunite", "calcite", "chlorite", "hematite", "jarosite", "kaolinite", "montmorillonite", "muscovite"]


class Scene(NamedTuple):
    path: str
    dtype: str
    shape: tuple[int, int, int]
    scale: int


FENIX = Scene("fenix/image.dat", "<u2", (450, 38, 23), 65_535)
GAMSBERG = Scene("gamsberg/cubus_gamsberg_subset", "<f4", (189, 25, 10), 10_000)
both_scenes = pytest.mark.parametrize("scene", [FENIX, GAMSBERG], ids=["fenix", "gamsberg"])


def stored(data, scene):
    """The file, its wavelengths in nm and its numbers, read without Gossan or GDAL."""
    path = data / "spectra" / "cubes" / scene.path
    centres = np.array(
        re.search(r"wavelength = \{(.*?)\}", path.with_suffix(".hdr").read_text(), re.S)[1].split(","), float
    )
    return path, centres * (1000 if centres[0] < 1 else 1), np.fromfile(path, scene.dtype).reshape(scene.shape)


@pytest.fixture(scope="module")
def usgs(data, tmp_path_factory):
    """A model that was trained on two of the library's folds, and the third fold."""
    folder, model = data / "spectra" / "usgs", tmp_path_factory.mktemp("usgs") / "m"
    library, index = spectra.read(folder), pd.read_csv(folder / "index.csv")
    library = library[library.mineral.isin(MINERALS)]
    held_out = library.specimen.isin(index.specimen[index.fold == 0].tolist())
    spectra.Classifier(epochs=250).fit(library[~held_out]).save(model)
    return model, library[held_out]


def minerals_of(cube, model, folder):
    gossan.run("classifyspectra", input=cube, model=model, output=folder / "map.tif")
    return np.array(["unknown", *MINERALS])[read(folder / "map.tif")[0]]


@both_scenes
def test_real_cubes_are_read_as_their_bytes_say(data, scene):
    path, centres, values = stored(data, scene)
    cube, order = spectra.read(path), np.argsort(centres)
    np.testing.assert_allclose(cube.wavelength, centres[order], atol=1e-3)
    np.testing.assert_allclose(cube.fillna(0), values[order] / scene.scale, rtol=1e-6)


def test_the_core_scan_is_clay_or_mica_where_it_absorbs_at_2200_nm(data, usgs, tmp_path):
    path, centres, values = stored(data, FENIX)
    before, inside, after = (values[np.abs(centres - at) < 8].mean(axis=0) for at in (2135, 2207, 2279))
    depth, found = 1 - 2 * inside / (before + after), minerals_of(path, usgs[0], tmp_path)
    assert (depth > 0.1).sum() > 200
    assert np.isin(found[depth > 0.1], ["montmorillonite", "muscovite"]).mean() > 0.9
    measured = spectra.absorption_feature(path, (2130, 2285))
    assert np.median(np.abs(measured.depth - depth)) < 0.01
    assert np.abs(measured.position_nm.to_numpy()[depth > 0.1] - 2207).max() < 10


@both_scenes
def test_held_out_minerals_are_found_where_they_were_put_in_a_real_cube(data, usgs, tmp_path, scene):
    (path, centres, values), (model, held_out) = stored(data, scene), usgs
    rows, columns = np.unravel_index(7 * np.arange(len(held_out)), scene.shape[1:])
    for row, column, spectrum in zip(rows, columns, held_out, strict=True):
        known = spectrum.dropna("wavelength")
        values[:, row, column] = scene.scale * np.interp(centres, known.wavelength, known).clip(0.001, 1)
    values.tofile(tmp_path / path.name)
    shutil.copy(path.with_suffix(".hdr"), tmp_path)
    found = minerals_of(tmp_path / path.name, model, tmp_path)[rows, columns]
    assert set(held_out.mineral.to_numpy()) == set(MINERALS)
    assert (found == held_out.mineral).mean() > 0.8
