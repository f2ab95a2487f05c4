"""The names, holes, depths and coordinates that travel with spectra."""

import csv

import numpy as np
import openpyxl
import pytest

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.spectra.reading import read_spectra
from gossan.core_models.spectra.spectrum_titles import names_from

CENTRES = list(range(2000, 2451, 50))
VALUES = np.round(0.5 + 0.1 * np.sin(np.arange(50)), 4).reshape(5, 10)
IDS = ["00101", "1E5", "0.10", "R-4", "1,5"]
BESIDE = {
    "Sample_ID": IDS,
    "Hole": ["DH7"] * 5,
    "Depth_m": ["12.5", "13.50", "14", "", "1016.25"],
    "Latitude": ["-23.510", "-23.52", "-23.53", "-23.54", "-23.55"],
}


def write(path, rows, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def by_row(beside, centres=CENTRES):
    return [[*beside, *centres], *([*texts, *row] for *texts, row in zip(*beside.values(), VALUES, strict=True))]


def turned(rows):
    return list(zip(*rows, strict=True))


def columns(path):
    with path.open(encoding="utf-8-sig") as file:
        return {heading: texts for heading, *texts in zip(*csv.reader(file), strict=True)}


@pytest.mark.parametrize("layout", [list, turned])
def test_what_stands_beside_spectra_is_saved_as_it_was_written(tmp_path, layout):
    gossan.run("importspectra", output=tmp_path / "once.csv", input=write(tmp_path / "in.csv", layout(by_row(BESIDE))))
    gossan.run("importspectra", output=tmp_path / "twice.csv", input=tmp_path / "once.csv")
    saved = columns(tmp_path / "twice.csv")
    assert saved == columns(tmp_path / "once.csv")
    assert list(saved) == ["mineral", "specimen", *BESIDE, *map(str, CENTRES)]
    assert saved["specimen"] == IDS and {heading: saved[heading] for heading in BESIDE} == BESIDE
    np.testing.assert_array_equal(np.array([saved[str(centre)] for centre in CENTRES], float).T, VALUES)


def test_a_workbook_and_decimal_commas(tmp_path):
    book = openpyxl.Workbook()
    for row in by_row({"Sample No.": [1001, 1002, 1003, 1004, "007"], "From": [1.5, 2.5, 3.5, 4.5, 5.125]}):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    commas = [[str(cell).replace(".", ",") for cell in row] for row in book.active.values]
    for library in map(read_spectra, (tmp_path / "a.xlsx", write(tmp_path / "a.csv", commas, ";"))):
        assert library.specimens == ["1001", "1002", "1003", "1004", "007"]
        assert library.attributes["From"] == ["1.5", "2.5", "3.5", "4.5", "5.125"]
        np.testing.assert_array_equal(library.values, VALUES)


@pytest.mark.parametrize("form", ["{}", "X{}", "wl{}", "Reflectance_{}", "{} (nm)"])
def test_headings_with_numbers_in_them_are_not_wavelengths(tmp_path, form):
    beside = {name: list("12345") for name in ("Zone 55", "Au1", "2200W", "D1400", "D1900", "D2200", "D2350")}
    library = read_spectra(write(tmp_path / "a.csv", by_row(beside, map(form.format, CENTRES))))
    assert library.bands.centres.tolist() == CENTRES and library.attributes == beside


@pytest.mark.parametrize("layout", [list, turned])
@pytest.mark.parametrize("corner", ["", "Sample", "Wavelength"])
@pytest.mark.parametrize("names", [["1001", "1002", "1003", "1004", "1005"], ["12.5", "13.5", "14.5", "15.5", "16.5"]])
def test_sample_numbers_and_depths_are_not_wavelengths(tmp_path, layout, corner, names):
    library = read_spectra(write(tmp_path / "a.csv", layout(by_row({corner: names}))))
    assert library.specimens == names and library.bands.centres.tolist() == CENTRES
    np.testing.assert_array_equal(library.values, VALUES)


def test_depths_that_could_be_wavelengths_need_a_heading(tmp_path):
    depths = ["400", "500", "600", "700", "800"]
    assert read_spectra(write(tmp_path / "a.csv", by_row({"Depth": depths}))).attributes == {"Depth": depths}
    with pytest.raises(InputError, match="Both the first row and the first column"):
        read_spectra(write(tmp_path / "a.csv", by_row({"": depths})))


def test_errors_an_index_and_remarks_are_not_spectra(tmp_path, log):
    rows = [(row, centre, *VALUES[:2, row], 0.01, "fine") for row, centre in enumerate(CENTRES)]
    header = [["", "Wavelength", "a", "b", "SD", "Check"], ["", "nm", "%", "%", "%", ""]]
    library = read_spectra(write(tmp_path / "a.csv", [["Chips"], *header, *rows, ["End of file"]]))
    assert (library.specimens, library.attributes) == (["a", "b"], {}) and "line 14" in log.text
    np.testing.assert_array_equal(library.values, VALUES[:2])

    header, *rows = by_row(BESIDE)
    units, total = ["", "", "m", "deg", *["%"] * 10], ["Total", "", "", "", *VALUES.sum(axis=0)]
    library = read_spectra(write(tmp_path / "b.csv", [header, units, *rows[:2], header, *rows[2:], total]))
    assert library.specimens == IDS and "line 2, line 5, line 9" in log.text


@pytest.mark.parametrize(("heading", "kept"), [("Reflectance", {}), ("DH7_12.asd", {"title": ["DH7_12.asd"]})])
def test_a_lone_spectrum_is_named_for_its_file(tmp_path, heading, kept):
    library = read_spectra(write(tmp_path / "a.csv", [["Wavelength", heading], *zip(CENTRES, VALUES[0], strict=True)]))
    assert (library.specimens, library.attributes) == (["a"], kept)


def test_a_dark_spectrum_has_the_scale_of_its_table(tmp_path):
    rows = [["specimen", *CENTRES], ["a", *[6000] * 10], ["b", *[4000] * 10], ["magnetite", *[140] * 10]]
    assert read_spectra(write(tmp_path / "a.csv", rows)).values[:, 0].tolist() == [0.6, 0.4, 0.014]


def test_an_index_describes_the_files_of_a_folder(tmp_path, log):
    for name, values in zip("abc", VALUES, strict=False):
        write(tmp_path / f"{name}.txt", zip(CENTRES, values, strict=True), "\t")
    write(tmp_path / "index.csv", [["File", "Hole", "Depth"], ["A", "07", "1.5"], ["b.txt", "07", "2"], ["z", "", ""]])
    library = read_spectra(tmp_path)
    assert library.specimens == ["a", "b", "c"]
    assert (library.attributes["Hole"], library.attributes["Depth"]) == (["07", "07", ""], ["1.5", "2", ""])
    assert "not in 'index.csv': c.txt" in log.text and "no file that was read: z" in log.text


def test_a_folders_earlier_import_is_not_imported_again(tmp_path, log):
    for name, values in zip("ab", VALUES, strict=False):
        write(tmp_path / f"{name}.txt", zip(CENTRES, values, strict=True), "\t")
    gossan.run("importspectra", output=tmp_path / "earlier.csv", folder=tmp_path)
    write(tmp_path / "remeasured.csv", [["mineral", "specimen", *CENTRES], ["talc", "a", *VALUES[3]]])
    library = read_spectra(tmp_path)
    assert (
        library.attributes["file"] == ["a.txt", "b.txt", "remeasured.csv"]
        and "'earlier.csv', an earlier import" in log.text
    )


def test_a_library_of_0_3_0_opens_whole(tmp_path):
    text = "\ufeffmineral,specimen,400,500.5,600,700\r\n"
    text += "talc,'=t1,0.5,,0.25,1.2\r\n,,,,,\r\n7,1001,,,,\r\nTotal,x,1,1,1,1\r\n"
    (tmp_path / "a.csv").write_text(text, encoding="utf-8", newline="")
    library = read_spectra(tmp_path / "a.csv")
    assert (library.minerals, library.specimens) == (["talc", "7", "Total"], ["=t1", "1001", "x"])
    np.testing.assert_array_equal(library.values, [[0.5, np.nan, 0.25, 1.2], [np.nan] * 4, [1] * 4])


@pytest.mark.parametrize(
    ("title", "mineral", "specimen"),
    [
        ("actinol1.spc Actinolite HS116.3B", "actinolite", "actinolite_hs116"),
        ("KAO_1.ASD: Kaolinite CM9", "kaolinite", "kaolinite_cm9"),
        ("h2o-ice.spc H2O-Ice GDS136 77K", "h2o-ice", "h2o-ice_gds136"),
        ("splib07a_Talc_HS21.3B_BECKb_AREF", "talc", "talc_hs21"),
        ("s07_AV95_Desert_Varnish_GDS141_BECKa_AREF", "desert_varnish", "desert_varnish_gds141"),
        ("Alun0.3+Kaol.7 AMX1", "alun0.3+kaol.7", "alun0.3+kaol.7_amx1"),
        ("Rock_Salt GDS1", "rock_salt", "rock_salt_gds1"),
        ("Kaolinite2", "kaolinite", "kaolinite_2"),
        *((title, "", title) for title in ("Chip00001.asd", "16_03_C9_weathered schist", "DH7 12.5", "Sample_4")),
    ],
)
def test_titles(title, mineral, specimen):
    assert names_from(title) == (mineral, specimen)
