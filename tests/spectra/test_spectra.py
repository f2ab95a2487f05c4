"""Naming minerals in libraries and cubes."""

import numpy as np
import pandas as pd
import pytest
import shapely

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.learning.model_file import load_model, read_model
from gossan.core_models.spectra.absorption import position_and_depth
from gossan.core_models.spectra.bands import published_bands
from gossan.core_models.spectra.model import Identifier
from gossan.core_models.spectra.networks import PublishedNetwork
from gossan.core_models.spectra.simulation import ABSORPTIONS, simulate_spectrum
from tests.builders import cell_places, read, write_raster, write_shapes

CENTRES = np.arange(405.0, 2490, 9)
RNG = np.random.default_rng(5)
# A row for each mineral, in the order of their codes.
CUBE = np.array([[simulate_spectrum(name, CENTRES, RNG) for _ in range(6)] for name in ABSORPTIONS]).transpose(2, 0, 1)
CODES = np.arange(1, 6)[:, None].repeat(6, axis=1)


def envi(folder, values, centres=None, kind="<f4", extra="", interleave="bsq"):
    values.transpose({"bsq": (0, 1, 2), "bip": (1, 2, 0)}[interleave]).astype(kind).tofile(folder / "cube.dat")
    header = dict(zip(("bands", "lines", "samples"), values.shape, strict=True))
    header |= {"data type": {"<f4": 4, "<i2": 2, "<u2": 12}[kind], "interleave": interleave, "byte order": 0}
    if centres is not None:
        header["wavelength"] = "{\n" + ",\n".join(map(str, centres)) + "}"
    (folder / "cube.hdr").write_text("ENVI\n" + "".join(f"{key} = {value}\n" for key, value in header.items()) + extra)
    return folder / "cube.dat"


def mapped(model, cube, **options):
    output = f"{cube}.map.tif"
    gossan.run("classifyspectra", input=cube, model=model, output=output, **options)
    return read(output)[0]


def identify(folder, model):
    outputs = {"output": folder / "out.csv", "report": folder / "r.html"}
    return gossan.run("identifyspectra", input=folder / "in.csv", model=model, **outputs)


def test_answers_come_in_order_with_runners_up(demo, tmp_path):
    table = pd.read_csv(demo / "simulated_field.csv").sample(frac=1, random_state=0)
    table.iloc[0, 2:] = np.nan
    table.iloc[1, 1] = "<script>"
    table.to_csv(tmp_path / "in.csv", index=False)
    assert identify(tmp_path, demo / "m")["unknown_count"] == 1
    found = pd.read_csv(tmp_path / "out.csv")
    assert found.predicted.tolist() == ["unknown", *table.mineral[1:]]
    assert (found.confidence[1:] > found.second_confidence[1:]).all() and (
        found.second[1:] != found.predicted[1:]
    ).all()
    assert "<script>" not in (tmp_path / "r.html").read_text()


def test_answers_say_whose_they_are(demo, tmp_path):
    table = pd.read_csv(demo / "simulated_field.csv")[::2]
    beside = {
        "Sample_ID": ["007", "1E3", "R3", "R4", "R5"],
        "Hole": ["<b>DH7"] * 5,
        "Latitude": ["-23.50"] * 5,
        "confidence": list("abcde"),
    }
    table.iloc[:, 2:].copy().assign(**beside).to_csv(tmp_path / "in.csv", index=False)
    identify(tmp_path, demo / "m")
    found, page = pd.read_csv(tmp_path / "out.csv", dtype=str), (tmp_path / "r.html").read_text()
    assert found[["specimen", "Hole", "Latitude", "confidence_2"]].T.to_numpy().tolist() == list(beside.values())
    assert found.predicted.tolist() == table.mineral.tolist() and (found.confidence.astype(float) > 0).all()
    assert ">007<" in page and "&lt;b&gt;DH7" in page


def spoilt(value):
    window = (CENTRES > 1800) & (CENTRES < 1950)
    return np.where(window[:, None, None], value, CUBE), "bbl = {" + ", ".join(map(str, 1 - window)) + "}\n"


@pytest.mark.parametrize(
    "options",
    [
        {"values": CUBE, "centres": CENTRES, "extra": "wavelength units = Nanometer\n"},
        {"values": CUBE[::-1] * 100, "centres": CENTRES[::-1] / 1000, "interleave": "bip"},
        {"values": CUBE * 10_000, "centres": CENTRES, "kind": "<i2", "extra": "wavelength units = Unknown\n"},
        {"values": CUBE * 30_000, "centres": CENTRES, "kind": "<u2", "extra": "reflectance scale factor = 30000\n"},
        {"values": spoilt(0.9)[0], "centres": CENTRES, "extra": spoilt(0)[1]},
        {"values": spoilt(-1.23e34)[0], "centres": CENTRES},
        {"values": spoilt(0)[0], "centres": CENTRES},
        {"values": spoilt(RNG.uniform(0, 1, CUBE.shape))[0], "centres": CENTRES},
    ],
)
def test_every_way_of_saving_a_cube_gives_the_same_minerals(demo, tmp_path, options):
    np.testing.assert_array_equal(mapped(demo / "m", envi(tmp_path, **options)), CODES)


def test_shadow_a_strange_mineral_and_blank_pixels(demo, tmp_path):
    values = CUBE.copy()
    values[:, :, 0] *= 0.04
    values[:, :, 1] = 0.6 * np.exp(-0.4 * np.exp(-(((CENTRES[:, None] - [1480, 1760, 2100, 1250, 1650]) / 30) ** 2)))
    values[:, :, 2] = 0
    found = mapped(demo / "m", write_raster(tmp_path / "c.tif", values, names=[f"{centre:g} nm" for centre in CENTRES]))
    np.testing.assert_array_equal(found, np.where(np.arange(6) < 3, [0, 0, 255, 0, 0, 0], CODES))


def test_missing_wavelengths_say_what_to_supply(demo, tmp_path):
    with pytest.raises(InputError, match="Give WAVELENGTHS"):
        mapped(demo / "m", envi(tmp_path, CUBE))
    (tmp_path / "bands.txt").write_text("centre,fwhm\n" + "".join(f"{centre},9\n" for centre in CENTRES))
    np.testing.assert_array_equal(mapped(demo / "m", tmp_path / "cube.dat", wavelengths=tmp_path / "bands.txt"), CODES)
    with pytest.raises(InputError, match=r"covers 405 to 936 nm, and lacks .* to 2480 nm.*SENSOR or RANGE"):
        mapped(demo / "m", envi(tmp_path, CUBE[:60], CENTRES[:60]))


def test_a_model_for_a_sensor_and_a_range_with_its_report(demo, tmp_path):
    cube = envi(tmp_path, CUBE[-50:], CENTRES[-50:])
    options = {"sensor": str(cube), "range": "2.1-2.45", "epochs": 120, "folds": 2, "report": tmp_path / "r.html"}
    assert (
        gossan.run("trainspectra", model=tmp_path / "m", library=demo / "simulated_library.csv", **options)["accuracy"]
        > 0.75
    )
    np.testing.assert_array_equal(
        read_model(tmp_path / "m", "spectral")[1]["bands.centres"], CENTRES[(CENTRES >= 2100) & (CENTRES <= 2450)]
    )
    np.testing.assert_array_equal(mapped(tmp_path / "m", cube)[[0, 1, 3, 4]], CODES[[0, 1, 3, 4]])
    assert all(
        name in (tmp_path / "r.html").read_text()
        for name in ("without dilation", "Support vector", "Back-prop", "angle")
    )


def test_training_on_labelled_places(tmp_path):
    cube = write_raster(tmp_path / "c.tif", CUBE, names=[f"{centre:g}" for centre in CENTRES])
    places = shapely.points(cell_places([(row, column) for column in (0, 1) for row in range(5)]))
    sites = write_shapes(
        tmp_path / "s.gpkg", [*places[:5], *shapely.buffer(places[5:], 60)], rock=2 * list(ABSORPTIONS)
    )
    gossan.run("trainspectra", model=tmp_path / "m", cube=cube, sites=sites, class_field="rock", folds=0, epochs=200)
    np.testing.assert_array_equal(mapped(tmp_path / "m", cube), CODES)


def test_published_has_the_papers_layers_and_learns(demo, tmp_path):
    layers = [layer for layer in PublishedNetwork(published_bands(), 4) if hasattr(layer, "out_channels")]
    assert [(layer.kernel_size[1], layer.out_channels, layer.dilation[1]) for layer in layers] == [
        (5, 64, 2),
        (3, 64, 2),
        (3, 64, 2),
    ]
    table = pd.read_csv(demo / "simulated_library.csv").query("mineral in ('hematite', 'muscovite')")
    table.to_csv(tmp_path / "l.csv", index=False)
    gossan.run("trainspectra", model=tmp_path / "m", library=tmp_path / "l.csv", method="published", folds=0, epochs=40)
    assert len(read_model(tmp_path / "m", "spectral")[1]["bands.centres"]) == 511
    np.testing.assert_array_equal(mapped(tmp_path / "m", envi(tmp_path, CUBE, CENTRES))[[2, 4]], [[1] * 6, [2] * 6])


@pytest.mark.parametrize("step", [1, 5, 10])
def test_absorptions_are_placed_between_bands_on_any_slope(step):
    centres, places = np.arange(2120.0, 2281, step), np.linspace(2190, 2215, 9)
    values = (0.5 + 0.001 * (centres - 2200)) * (1 - 0.3 * np.exp(-((centres - places[:, None]) ** 2) / (2 * 18**2)))
    position, depth = position_and_depth(centres, values)
    np.testing.assert_allclose(position, places, atol=0.5)
    np.testing.assert_allclose(depth, 0.3, atol=0.006)


def test_absorption_maps(tmp_path):
    gossan.run(
        "absorptionfeature", input=envi(tmp_path, CUBE, CENTRES), output=tmp_path / "p.tif", depth=tmp_path / "d.tif"
    )
    position, depth = read(tmp_path / "p.tif")[0], read(tmp_path / "d.tif")[0]
    np.testing.assert_allclose(position[4], 2203, atol=1.5)
    assert np.isnan(position[2]).all() and (depth[4] > 0.2).all()
    with pytest.raises(InputError, match="2120 to 2260"):
        gossan.run("absorptionfeature", input=envi(tmp_path, CUBE[:60], CENTRES[:60]), output=tmp_path / "p.tif")


def test_the_table_of_shares_counts_only_pixels_with_a_spectrum(demo, tmp_path):
    values = CUBE.copy()
    values[:, 0, :4] = 0
    values[:, 1, :2] *= 0.04
    outputs = {"output": tmp_path / "m.tif", "confidence": tmp_path / "c.tif", "table": tmp_path / "t.csv"}
    result = gossan.run("classifyspectra", input=envi(tmp_path, values, CENTRES), model=demo / "m", **outputs)
    table, confidence = pd.read_csv(outputs["table"], index_col="mineral"), read(outputs["confidence"])[0]
    pixels = {"hematite": 6, "kaolinite": 6, "muscovite": 6, "dolomite": 4, "unknown": 2, "calcite": 2}
    assert list(table.pixels.items()) == list(pixels.items())
    assert result["unknown_percent"] == pytest.approx(100 * 2 / 26) == table.percent["unknown"]
    assert np.isnan(confidence[0, :4]).all() and (confidence[2:] > 0.5).all()


def test_a_spectrum_unlike_the_references_is_unknown_though_the_network_names_it(demo):
    model = load_model(demo / "m", Identifier, "cpu")
    centres, rng = model.bands.centres, np.random.default_rng(0)
    clean = simulate_spectrum("kaolinite", centres, rng)
    # Ever more noise leaves the network its answer for longer than it leaves the likeness.
    answers = model.identify(clean + np.linspace(0, 0.15, 200)[:, None] * rng.standard_normal((200, len(centres))))
    is_named = answers.probabilities.argmax(axis=1) == 4
    is_alike = answers.likeness >= model.least_likeness[4]
    assert (is_named & is_alike).any() and (is_named & ~is_alike).any()
    np.testing.assert_array_equal(answers.classes[is_named], np.where(is_alike, 4, 0)[is_named])


def test_the_wavelengths_that_decide_are_a_minerals_absorptions(demo):
    model = load_model(demo / "m", Identifier, "cpu")
    peaks = model.bands.centres[model.occlusion_importance().argmax(axis=1)]
    for peak, absorptions in zip(peaks, ABSORPTIONS.values(), strict=True):
        assert any(abs(peak - centre) < 2 * sigma + 10 for centre, sigma, depth in absorptions if depth >= 0.2)
