"""Tracing and measuring fringes whose geometry is known."""

from itertools import combinations

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
import tifffile
from PIL import Image

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.fringes.lines import Points, clipped, distance_map, length
from gossan.core_models.fringes.matching import compare
from gossan.core_models.fringes.measures import measure
from gossan.core_models.fringes.natural_breaks import natural_breaks
from gossan.core_models.fringes.tracing import trace
from tests.builders import read, write_shapes
from tests.gatan import write_gatan


def stack(angle, pixel=0.05, side=240, gap=0.36):
    """Five dark lines, each 4 nm long, at this angle anticlockwise on the screen."""
    down, right = (np.indices((side, side)) - (side - 1) / 2) * pixel
    turn = np.radians(angle)
    along, across = right * np.cos(turn) - down * np.sin(turn), right * np.sin(turn) + down * np.cos(turn)
    waves = (
        np.cos(2 * np.pi * across / gap) * (np.abs(across) < 2.75 * gap) * (1 - np.tanh((np.abs(along) - 2) / 0.05)) / 2
    )
    return (130 - 50 * waves + np.random.default_rng(0).normal(0, 2, waves.shape)).astype(np.uint8)


def extracted(folder, image, /, **options):
    if isinstance(image, np.ndarray):
        Image.fromarray(image).save(folder / "in.png")
        image = folder / "in.png"
    gossan.run("extractfringes", input=image, output=folder / "f.gpkg", **options)
    return geopandas.read_file(folder / "f.gpkg")


@pytest.mark.parametrize(("angle", "pixel"), [(0, 0.055), (22.5, 0.03), (45, 0.055), (90, 0.09), (150, 0.05)])
def test_length_direction_and_spacing_at_any_angle_and_scale(tmp_path, angle, pixel):
    found = extracted(tmp_path, stack(angle, pixel), pixel_size=pixel)
    assert len(found) == 5 and (found.stack_layers == 5).all() and found["stack"].nunique() == 1
    np.testing.assert_allclose(found.length_nm, 4, rtol=0.04)
    np.testing.assert_allclose((found.orientation - angle + 90) % 180, 90, atol=0.5)
    np.testing.assert_allclose(found.spacing_nm, 0.36, atol=0.008)
    assert (found.tortuosity < 1.01).all() and (found.sheet_class == "longer").all()
    np.testing.assert_allclose(shapely.get_coordinates(found.union_all().centroid)[0], (120, -120), atol=0.6)


def test_measures_of_an_arc_of_graphite_and_of_a_loner():
    turns = np.linspace(0, np.pi / 2, 50)
    arc = 20 * np.column_stack([np.sin(turns), np.cos(turns)])
    level = [np.array([[row, 100.0], [row, 140]]) for row in (100, 106.66, 113.32)]
    found = measure([arc, *level, np.array([[120.0, 110], [128, 110]])], 0.05)
    assert (found["tortuosity"][0], found["orientation"][0]) == pytest.approx((np.pi / 8**0.5, 45), rel=0.002)
    np.testing.assert_allclose(found["spacing_nm"], [np.nan, 0.333, 0.333, 0.333, np.nan])
    assert found["sheet_class"].tolist() == ["5x5", "6x6", "6x6", "6x6", "naphthalene"]
    assert found["stack_layers"].tolist() == [1, 3, 3, 3, 1]


def test_crossing_lines_come_out_whole():
    cross = [np.array([[10.0, 10], [50, 70]]), np.array([[55.0, 25], [8, 52]])]
    ridges = np.exp(-(distance_map(cross, (64, 80), 4) ** 2) / 2)
    assert sorted(map(length, trace(ridges, ridges > 0.4))) == pytest.approx(sorted(map(length, cross)), abs=3)


def level(row, first=0.0, last=3.0):
    return np.array([[row, first], [row, last]])


def test_which_neighbours_make_a_stack():
    assert measure([level(0), level(0.4, 0, 1), level(0.4, 1.3, 3)], 1)["stack_layers"].tolist() == [2, 1, 2]
    for angle, layers in ((15, 2), (28, 1)):
        tilted = np.array([0.45, 1.5]) + np.outer([-0.25, 0.25], [np.sin(np.radians(angle)), np.cos(np.radians(angle))])
        assert measure([level(0), tilted], 1)["stack_layers"].tolist() == [layers] * 2
    spacings = measure([level(0), level(0.325), level(0.725)], 1)["spacing_nm"]
    np.testing.assert_allclose(spacings, [0.325, 0.4, 0.4])


def test_a_hairpin_is_two_fringes():
    hairpin = np.array([[10.0, 10], [10, 57], [13, 60], [16, 57], [16, 10]])
    ridges = np.exp(-(distance_map([hairpin], (30, 70), 4) ** 2) / 2)
    assert [length(line) for line in trace(ridges, ridges > 0.4)] == pytest.approx([48, 48], abs=5)


def test_a_line_lies_on_its_crest_between_the_pixels():
    ridges = np.exp(-(distance_map([level(10.35, 5, 55)], (20, 60), 4) ** 2) / 2)
    [line] = trace(ridges, ridges > 0.4)
    assert np.median(line[:, 0]) == pytest.approx(10.35, abs=0.08)


def test_bright_fringes_scale_bars_and_vacuum(tmp_path, log):
    plain = extracted(tmp_path, stack(30), pixel_size=0.05)
    barred = 255 - stack(30)
    barred[220:226, 10:70], barred[205:215, 30:50:6] = 255, 255
    found = extracted(tmp_path, barred, pixel_size=0.05, fringes="bright")
    np.testing.assert_allclose(found.length_nm, plain.length_nm, atol=0.1)
    assert "scale bar" in log.text
    for blank in (np.random.default_rng(0).poisson(100, (200, 200)), np.full((50, 50), 7)):
        assert extracted(tmp_path, blank.astype(np.uint8), pixel_size=0.05, report=tmp_path / "r.html").empty


def test_pixel_size_comes_from_the_file(tmp_path):
    grey = stack(10)[:, 20:]
    tifffile.imwrite(
        tmp_path / "imagej.tif", grey * np.uint16(40), imagej=True, resolution=(20, 20), metadata={"unit": "nm"}
    )
    tifffile.imwrite(tmp_path / "plain.tif", grey, resolution=(2e8, 2e8), resolutionunit="centimeter")
    files = [
        write_gatan(tmp_path / "a.dm3", grey - 300.0, 0.05, "nm"),
        write_gatan(tmp_path / "a.dm4", grey, 5e-5, "µm"),
    ]
    for path in (*files, tmp_path / "imagej.tif", tmp_path / "plain.tif"):
        np.testing.assert_allclose(
            extracted(tmp_path, path, image=tmp_path / "copy.tif").spacing_nm, [0.36] * 5, atol=0.008
        )
    assert len(extracted(tmp_path, tmp_path / "copy.tif")) == 5
    tifffile.imwrite(tmp_path / "screen.tif", grey, resolution=(72, 72))
    files[0].write_bytes(files[0].read_bytes()[:200])
    for path, options, cause in (
        ("screen.tif", {}, "Give PIXEL_SIZE"),
        ("screen.tif", {"pixel_size": 55}, "cannot be right"),
        ("a.dm3", {}, "cannot be read"),
    ):
        with pytest.raises(InputError, match=cause):
            extracted(tmp_path, tmp_path / path, **options)


def test_region_own_classes_and_other_images(tmp_path):
    extracted(tmp_path, stack(80), pixel_size=0.05)
    gossan.run("extractfringes", input=tmp_path / "in.png", output=tmp_path / "<b>.gpkg", pixel_size=0.05)
    (tmp_path / "c.csv").write_text("name;from_nm\nlong;2,5\nshort;0\n")
    region = write_shapes(tmp_path / "r.gpkg", [shapely.box(0, -240, 120, 0)], "EPSG:4326")
    options = {
        "region": region,
        "classes": tmp_path / "c.csv",
        "others": [tmp_path / "<b>.gpkg"],
        "report": tmp_path / "r.html",
    }
    found = extracted(tmp_path, stack(0), pixel_size=0.05, **options)
    np.testing.assert_allclose(found.length_nm, [2] * 5, atol=0.12)
    assert (found.sheet_class == "short").all() and "&lt;b&gt;" in (tmp_path / "r.html").read_text()


def test_nothing_found_matches_nothing():
    inside, line = np.ones((20, 20), bool), np.array([[5.0, 2], [5, 15]])
    for found, reference in (([], [line]), ([line], []), ([], [])):
        agreement, pairs = compare(clipped(found, inside), reference, inside)
        assert (len(pairs), agreement.figures()["fringe_recall"], agreement.figures()["iou"]) == (0, 0, 0)


def test_matching_needs_most_of_both_lines():
    reference = [np.array([[row, 10.0], [row, 50]]) for row in (10, 20, 30, 40)]
    found = [
        reference[0] + 1,
        reference[1] + (3, 0),
        Points.along(reference[2:3], 1).places[:18],
        Points.along(reference[2:3], 1).places[22:],
        reference[3],
    ]
    agreement, pairs = compare(found, reference, np.ones((60, 60), bool))
    assert sorted(pairs.tolist()) == [[0, 0], [4, 3]]
    assert [agreement.figures()[name] for name in ("fringe_precision", "fringe_recall")] == [0.4, 0.5]
    assert agreement.pixels.actual[1] == 4 * 3 * 43
    assert compare([], reference, np.ones((60, 60), bool))[0].figures()["fringe_recall"] == 0


def test_the_classical_chain_against_simulated_lines_and_their_outlines(tmp_path):
    gossan.run(
        "simulatefringes", output=tmp_path / "s.tif", size=256, truth=tmp_path / "t.gpkg", overlap=0.1, amorphous=0.2
    )
    gossan.run("extractfringes", input=tmp_path / "s.tif", output=tmp_path / "f.gpkg")
    geopandas.read_file(tmp_path / "t.gpkg").buffer(1.5).to_file(tmp_path / "outlines.shp")
    scores = [
        gossan.run(
            "comparefringes",
            input=tmp_path / name,
            reference=tmp_path / "t.gpkg",
            image=tmp_path / "s.tif",
            output=tmp_path / "c.csv",
            report=tmp_path / "r.html",
        )
        for name in ("f.gpkg", "outlines.shp")
    ]
    assert min(scores[0]["fringe_precision"], scores[0]["fringe_recall"]) > 0.75
    assert scores[1]["fringe_precision"] > 0.98 and scores[1]["iou"] > 0.85


def test_natural_breaks_are_the_best_of_all_partitions(tmp_path):
    values = np.random.default_rng(0).integers(0, 14, 200) ** 1.5

    def spread(breaks):
        return (
            pd.Series(values)
            .groupby(np.searchsorted(breaks, values, "right"))
            .transform(lambda part: (part - part.mean()) ** 2)
            .sum()
        )

    assert spread(natural_breaks(values, 4)) == pytest.approx(min(map(spread, combinations(np.unique(values)[1:], 3))))
    Image.fromarray(stack(0)).save(tmp_path / "in.png")
    gossan.run("fringebasemap", input=tmp_path / "in.png", output=tmp_path / "b.tif")
    assert np.count_nonzero(np.diff(read(tmp_path / "b.tif")[0, :, 120])) == 10


def test_the_classical_chain_agrees_with_the_reference_on_real_soot(data, tmp_path):
    reference, corners = (pd.read_csv(data / "fringes" / name) for name in ("fringe_pixels.csv", "region.csv"))
    pixels = shapely.points(reference.column + 0.5, -reference.row - 0.5)
    region = shapely.Polygon(np.column_stack([corners.column + 0.5, -corners.row - 0.5]))
    whole = extracted(tmp_path, data / "fringes" / "ExampleImage.tif", pixel_size=0.0555)
    assert not whole.intersects(shapely.box(0, -300, 170, 0) | shapely.box(10, -500, 110, -465)).any()
    found = extracted(
        tmp_path,
        data / "fringes" / "ExampleImage.tif",
        pixel_size=0.0555,
        region=write_shapes(tmp_path / "r.gpkg", [region], None),
    )
    long = found[found.length_nm > 0.483].union_all()
    assert shapely.dwithin(found.union_all(), pixels, 2).mean() > 0.8
    assert long.intersection(shapely.union_all(shapely.buffer(pixels, 2))).length > 0.75 * long.length
    assert found.spacing_nm.mean() == pytest.approx(0.378, abs=0.02)
