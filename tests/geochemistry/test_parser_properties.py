"""Random contents, written in random ways, must be read back. Random damage must be read or refused with a cause."""

import csv
import io
from contextlib import suppress

import geopandas
import numpy as np
import pytest

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.geochemistry.columns import Column, Conventions, read_measurement
from gossan.core_models.kriging.variogram import MODELS, Structure, Variogram, parse_variogram
from gossan.core_models.spectra.reading import read_spectra
from tests.analytic import UTM, scatter

JUNK = [*"0123456789.,;-+eE<>*/\"'= \t\n", "nan", "inf", "1e999", "铜", "Line ", "\0", ""]


@pytest.fixture(params=range(12))
def rng(request):
    return np.random.default_rng(request.param)


def assay(name, cells, negatives="auto"):
    return read_measurement(Column(name, np.asarray(cells)), Conventions(negatives)).cells


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def damaged(text, rng):
    for _ in range(rng.integers(1, 4)):
        place = rng.integers(len(text) + 1)
        text = text[:place] + pick(rng, *JUNK) + text[place + pick(rng, 0, 1, 1, 5, 40, len(text)) :]
    return text


def laboratory_column(rng, count, mark):
    """Cells as a laboratory writes them, and what they mean."""
    limit, cells, meant = pick(rng, 0.05, 0.5, 2), [], []
    for value in (limit * 10 ** rng.uniform(0, 4.5, count)).round(2):
        ways = [
            *[(f"{value:.2f}", value)] * 5,
            (f"{value:,.2f}".replace(",", pick(rng, " ", "'", "#")), value),
            (f"{value:.6E}", value),
            (pick(rng, "<", "< ", "-", "≤") + f"{limit:g}", limit / 2),
            (pick(rng, ">", "> ") + "100000", 100_000),
            (pick(rng, "", "NS", "N/A", "-9999", "-9999.99"), np.nan),
        ]
        cell, meaning = pick(rng, *ways) if cells else ways[0]
        cells.append(cell.replace(".", mark).replace("#", ".,".replace(mark, "")))
        meant.append(meaning)
    return cells, meant


def assay_table(rng):
    mark, count, delimiter = pick(rng, ".", ","), rng.integers(20, 60), pick(rng, ",", ";", "\t", "|")
    places, (x, y) = scatter(count, rng).round(2), pick(rng, ("x", "y"), ("Easting", "Northing"), ("EAST", "NORTH"))
    assays = {name: laboratory_column(rng, count, mark) for name in ("Cu_ppm", "Au (ppb)", "SiO2")}
    columns = {name: cells for name, (cells, _) in assays.items()}
    columns |= {
        name: [f"{at:.2f}".replace(".", mark) for at in axis] for name, axis in zip((x, y), places.T, strict=True)
    }
    columns["Notes"] = [pick(rng, "shale", 'a "red", fine; tuff', "two\nlines", "铜") for _ in range(count)]
    names = rng.permutation(list(columns)).tolist()
    titles = [["Certificate 12, final"], []][: rng.integers(3)]
    rows = [*titles, names, *zip(*map(columns.get, names), strict=True)]
    text, quoting = io.StringIO(), pick(rng, csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=pick(rng, "\n", "\r\n")).writerows(rows)
    meant = {name: values for name, (_, values) in assays.items()}
    return pick(rng, "", "\ufeff") + text.getvalue(), places, meant, columns["Notes"]


def flight_lines(rng):
    places, values = scatter(40, rng).round(1), rng.normal(0, 300, 40).round(2)
    values[1:][rng.random(39) < 0.1] = np.nan
    lines, gap, text = np.sort(rng.integers(1000, 1005, 40)), pick(rng, " ", "   ", "\t", ", "), "/ Export\n/ X Y mag\n"
    for row, (line, place, value) in enumerate(zip(lines, places, values, strict=True)):
        if row == 0 or line != lines[row - 1]:
            text += pick(rng, "", "\n", "//Flight 3\n") + pick(rng, "Line", "LINE", "line ") + f" {line}\n"
        text += pick(rng, "", "  ") + gap.join([*map(str, place), str(value).replace("nan", "*")]) + "\n"
    return text, places, values, lines


def spectrum_table(rng):
    centres = np.cumsum(rng.integers(3, 30, rng.integers(30, 90))) + rng.integers(350, 1200)
    values = (0.5 + 0.3 * np.sin(centres / rng.uniform(50, 300, (rng.integers(2, 5), 1)))).round(4)
    order, unit, scale = pick(rng, 1, -1), pick(rng, 1, 1000), pick(rng, 1, 100, 10_000)
    mark, delimiter = pick(rng, (".", ","), (".", "\t"), (",", ";"), (",", "\t"))
    numbers = np.vstack([centres / unit, values * scale])[:, ::order]
    rows = [[f"s{row}", *(f"{cell:g}".replace(".", mark) for cell in cells)] for row, cells in enumerate(numbers)]
    rows[0][0] = "specimen"
    rows = pick(rng, rows, zip(*rows, strict=True))
    return "".join(delimiter.join(row) + "\n" for row in rows), centres, values


def variogram(rng):
    structures = tuple(
        Structure(pick(rng, *MODELS), *(float(f"{10 ** rng.uniform(-6, 7):.3g}") for _ in range(2)))
        for _ in range(rng.integers(1, 4))
    )
    return Variogram(structures, rng.integers(5) / 4, rng.integers(-180, 180), rng.integers(1, 10) / 10)


def imported(task, path, text):
    path.write_bytes(text.encode())
    gossan.run(task, input=path, output=path.with_name("out.gpkg"), crs=UTM)
    return geopandas.read_file(path.with_name("out.gpkg"))


@pytest.mark.parametrize("mark", ".,")
def test_laboratory_cells(rng, mark):
    cells, meant = laboratory_column(rng, 300, mark)
    np.testing.assert_allclose(assay("Cu", np.array(cells, object)), meant, rtol=1e-6)


def test_assay_tables(rng, tmp_path):
    text, places, meant, notes = assay_table(rng)
    points = imported("importassays", tmp_path / "a.csv", text)
    np.testing.assert_array_equal(points.get_coordinates(), places)
    np.testing.assert_allclose(points[list(meant)].T, list(meant.values()), rtol=1e-6)
    assert points.Notes.tolist() == notes


def test_flight_lines(rng, tmp_path):
    text, places, values, lines = flight_lines(rng)
    points = imported("importlines", tmp_path / "a.xyz", text)
    np.testing.assert_array_equal(points.get_coordinates(), places)
    np.testing.assert_array_equal([points.mag, points.line.astype(int)], [values, lines])


def test_spectrum_tables(rng, tmp_path):
    text, centres, values = spectrum_table(rng)
    (tmp_path / "a.csv").write_text(text)
    library = read_spectra(tmp_path / "a.csv")
    np.testing.assert_allclose(library.bands.centres, centres)
    np.testing.assert_allclose(library.values, values, atol=1e-6)
    assert library.specimens == [f"s{row + 1}" for row in range(len(values))]


def test_variograms(rng):
    model = variogram(rng)
    assert parse_variogram(str(model)) == model
    assert parse_variogram(str(model).upper().replace("=", " = ").replace(" RANGE", ", range")) == model


def test_damage_is_read_or_refused_with_a_cause(rng, tmp_path):
    for _ in range(8):
        for task, name, (text, *_) in (
            ("importassays", "a.csv", assay_table(rng)),
            ("importlines", "a.xyz", flight_lines(rng)),
        ):
            with suppress(InputError):
                assert np.isfinite(imported(task, tmp_path / name, damaged(text, rng)).total_bounds).all()
        (tmp_path / "s.csv").write_text(damaged(spectrum_table(rng)[0], rng), encoding="utf-8")
        with suppress(InputError):
            library = read_spectra(tmp_path / "s.csv")
            assert np.isfinite(library.bands.centres).all() and not np.isinf(library.values).any()
        with suppress(InputError):
            model = parse_variogram(damaged(str(variogram(rng)), rng))
            assert np.isfinite(model.semivariance(np.array([0, 1, 1e4]))).all()
