"""Spectra as instruments, archives and people save them."""

import numpy as np
import pandas as pd
import pytest

import gossan
from gossan.core_models.engine.errors import InputError
from gossan.core_models.spectra.absorption import position_and_depth
from gossan.core_models.spectra.bands import Bands, resample
from gossan.core_models.spectra.reading import read_spectra
from gossan.core_models.spectra.screening import looks_like_radiance

CENTRES = np.arange(400.0, 2501, 10)
VALUES = np.round(0.5 + 0.2 * np.sin(CENTRES / 300), 4)


def lines(separator, *columns):
    return "".join(separator.join(f"{cell:g}" for cell in row) + "\n" for row in zip(*columns, strict=True))


def wide(centres, values, separator=",", heading="{:g}"):
    cells = [["mineral", "specimen", *map(heading.format, centres)], ["talc", "t1", *map("{:g}".format, values)]]
    return "".join(separator.join(row) + "\n" for row in cells)


ECOSTRESS = (
    "Name: Talc Mg3Si4O10(OH)2\nType: Mineral\nSample No.: PS-14A\nX Units: Wavelength (micrometers)\nY "
    "Units:Reflectance (percent)\n\n"
)
FILES = {
    "clean.csv": wide(CENTRES, VALUES),
    "micrometres and percent.csv": wide(CENTRES[::-1] / 1000, VALUES[::-1] * 100),
    "integers.csv": "Reference spectra\n\n" + wide(CENTRES, VALUES * 10_000, heading="{:g} nm"),
    "european.csv": wide(CENTRES / 1000, VALUES, ";").replace(".", ","),
    "exponents.csv": wide(CENTRES, VALUES, heading="{:.3e}"),
    "columns.csv": "Wavelength (um),t1\n" + lines(",", CENTRES / 1000, VALUES),
    "viewspec.txt": "Wavelength\tt1.asd\n" + lines("\t", CENTRES, VALUES),
    "bare.txt": lines("  ", CENTRES, VALUES),
    "ecostress.spectrum.txt": ECOSTRESS + lines("\t", CENTRES[::-1] / 1000, VALUES[::-1] * 100),
    "ratio.sed": "Data:\nWvl\tRad. (Ref.)\tRad. (Target)\tTgt./Ref. %\n"
    + lines("\t", CENTRES, VALUES * 0 + 2, VALUES * 2, VALUES * 100),
    "both.sed": "Data:\nChan.#\t Wvl\tTgt./Ref. %\tReflect. [1.0]\n"
    + lines("\t", range(211), CENTRES, VALUES * 101, VALUES),
    "relab.asc": "  211\n"
    + lines("  ", CENTRES, VALUES, VALUES / 50)
    + "\n\n C1AB01.ASC\n\n AB-CDE-001-B\n\n Clay, 45-75 um\n 30 0\n",
    "relab.txt": "AB-CDE-001\nWavelength(micron)\tc1ab01\tSD\n" + lines("\t", CENTRES / 1000, VALUES, VALUES / 50),
    "envi plot.txt": "ENVI ASCII Plot File [Mon]\nColumn 1: Wavelength\nColumn 2: t.spc Talc T1~~2\n"
    + lines("  ", CENTRES, VALUES),
    "wavelengths last.csv": "t1,Wavelength\n" + lines(",", VALUES, CENTRES),
}


@pytest.mark.parametrize("name", FILES)
def test_text_layouts_give_the_same_spectrum(tmp_path, name):
    (tmp_path / name).write_text(FILES[name], encoding="utf-8-sig" if "csv" in name else "ascii", newline="\r\n")
    library = read_spectra(tmp_path / name)
    np.testing.assert_allclose(library.bands.centres, CENTRES)
    np.testing.assert_allclose(library.values, [VALUES], atol=1e-6)


def test_usgs_version_7_finds_its_wavelengths_and_a_folder_joins_instruments(tmp_path, log):
    (tmp_path / "ChapterM").mkdir()
    (tmp_path / "splib07a_Wavelengths_BECK.txt").write_text(
        " splib07a Record=1: Wavelengths\n" + lines("", CENTRES / 1000)
    )
    (tmp_path / "ChapterM" / "a.txt").write_text(
        " splib07a Record=9: Talc GDS23.b  BECKa AREF\n" + lines("", np.r_[-1.23e34, VALUES[1:]])
    )
    (tmp_path / "b.csv").write_text(wide(CENTRES[:100] + 5, VALUES[:100]).replace("talc", "=1+1"))
    (tmp_path / "notes.txt").write_text("Collected on Tuesday, 4 samples\n")
    assert gossan.run("importspectra", output=tmp_path / "out.library", input=tmp_path)["spectrum_count"] == 2
    table = pd.read_csv(tmp_path / "out.library")
    assert table.mineral.tolist() == ["talc", "'=1+1"] and table.specimen[0] == "talc_gds23"
    assert table["2000"][0] == VALUES[160] and table["405"][1] == VALUES[0] and np.isnan(table["2000"][1])
    assert "notes.txt" in log.text and read_spectra(tmp_path / "out.library").minerals[1] == "=1+1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (wide(CENTRES, VALUES).replace(",2500", ",2 500"), "the heading '2 500'"),
        (wide(CENTRES, VALUES).replace(",2500", ",25e999"), "number 211 is infinite"),
        (wide(range(1, 9), VALUES[:8]), "no row or column of wavelengths"),
        (wide(CENTRES, VALUES).replace("t1,", "t1,oops"), "Line 2.*text among"),
        (wide(CENTRES, VALUES).replace("t1", "t,1"), "Line 2.*values under"),
    ],
)
def test_bad_tables_name_the_cause(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_spectra(tmp_path / "a.csv")


def test_every_instrument_file_is_read_or_refused_with_the_cause(data):
    refused, read = {}, {}
    for path in (data / "spectra" / "instruments").iterdir():
        try:
            read[path.name] = read_spectra(path)
        except InputError as error:
            refused[path.name] = str(error)
    assert sorted(refused) == ["1566060_15025_not_working.sed", *(f"v7sample0000{number}.asd" for number in range(3))]
    assert all("no reflectance" in cause for cause in refused.values())
    assert all(0.02 < np.nanmedian(library.values) < 1 for library in read.values())
    assert read["1566060_09506_working.sed"].values[0, 0] == pytest.approx(0.233105)
    # The maker's software removed the overlaps from the second file.
    bands = Bands.at(np.arange(500.0, 1800, 5))
    np.testing.assert_allclose(read["BNL13001_000.sig"].on(bands), read["BNL13001_000_moc.sig"].on(bands), atol=0.03)


def test_a_truncated_asd_is_refused(data, tmp_path):
    (tmp_path / "a.asd").write_bytes((data / "spectra" / "instruments" / "v6sample00000.asd").read_bytes()[:20_000])
    with pytest.raises(InputError, match="cut short"):
        read_spectra(tmp_path / "a.asd")


def test_resampling_agrees_with_the_usgs_own_convolution(data):
    ours, theirs = (
        read_spectra(next((data / "spectra" / "usgs").glob("calcite_ws272*"))),
        read_spectra(data / "spectra" / "envi" / "s06av95a_envi.hdr"),
    )
    assert (len(theirs), ours.specimens) == (1365, ["calcite_ws272"])
    assert np.nanmax(np.abs(ours.on(theirs.bands)[0] - theirs.values[theirs.specimens.index("calcite_ws272")])) < 0.02
    assert len(read_spectra(data / "spectra" / "cubes" / "gamsberg" / "gamsberg_field_library")) == 27


def test_a_wider_band_blurs_as_a_gaussian_does_and_gaps_stay_gaps():
    centres = np.r_[1000.0:1300, 1500:1600]
    dip = 1 - 0.5 * np.exp(-((centres - 1150) ** 2) / (2 * 10**2))
    target = Bands(np.array([1150.0, 1400, 1700]), np.full(3, 2.3548 * 10))
    np.testing.assert_allclose(
        resample(dip[None], Bands.at(centres).weights_onto(target))[0], [1 - 0.5 / 2**0.5, np.nan, np.nan], atol=0.005
    )


def test_envi_titles_that_start_with_a_file_name(tmp_path):
    np.tile(VALUES, (2, 1)).astype("<f4").tofile(tmp_path / "a.sli")
    (tmp_path / "a.hdr").write_text(
        "ENVI\nlines = 2\nfile type = ENVI Spectral Library\ndata type = 4\n"
        "spectra names = {\n talc1.spc Talc GDS23.a, \n talc2.spc Talc GDS23.b <2um}\n"
        f"wavelength = {{{', '.join(map(str, CENTRES))}}}\n"
    )
    library = read_spectra(tmp_path / "a.sli")
    assert (library.minerals, library.specimens) == (["talc"] * 2, ["talc_gds23"] * 2)
    assert library.attributes["title"][1] == "talc2.spc Talc GDS23.b <2um"


def test_both_copies_of_the_usgs_library_name_the_same_minerals(data):
    filed, plain = (
        read_spectra(data / "spectra" / "envi" / name)
        for name in ("USGS_Mineral_Spectral_Library.sli", "s06av95a_envi.sli")
    )
    assert filed.minerals.count("muscovite") == 13 and not any(".spc" in name for name in filed.specimens)
    assert np.isin(filed.minerals, plain.minerals).mean() > 0.95


def test_relab_names_its_sample_and_must_be_whole(tmp_path):
    (tmp_path / "a.asc").write_text(FILES["relab.asc"])
    library = read_spectra(tmp_path / "a.asc")
    assert library.specimens == ["AB-CDE-001"]
    assert library.attributes == {"sample": ["AB-CDE-001-B"], "description": ["Clay, 45-75 um"]}
    (tmp_path / "a.asc").write_text(FILES["relab.asc"][:900])
    with pytest.raises(InputError, match="announces 211 wavelengths"):
        read_spectra(tmp_path / "a.asc")


def test_an_instruments_position_is_kept(tmp_path):
    (tmp_path / "a.sed").write_text("Latitude: -23.50010\nLongitude: n/a\nComment: DH7: 12 m\n" + FILES["ratio.sed"])
    (tmp_path / "b.sig").write_text(
        "longitude= 09300.0000W , 09315.0000W \nlatitude= 4500.0000N , 4530.0000N \ndata= \n"
        + lines("  ", CENTRES, VALUES, VALUES, VALUES * 100)
    )
    assert read_spectra(tmp_path).attributes == {
        "latitude": ["-23.50010", "45.500000"],
        "comment": ["DH7: 12 m", ""],
        "longitude": ["", "-93.250000"],
    }


def test_a_core_scan_agrees_with_tsgs_own_scalars(data):
    path = data / "spectra" / "hylogger" / "HL4_testrocks_tsg.tsg"
    library = read_spectra(path)
    assert library.specimens[1] == "Testrocks_0001_2"
    assert library[np.array([1])].attributes == {"hole": ["Testrocks"], "depth": ["0.006757"], "tray": ["0001"]}
    # Scalar 126 is TSG's position of the absorption near 2200 nm.
    theirs = np.fromfile(path.with_suffix(".bip"), "<f4").reshape(2, 222, -1)[1, :, 126]
    near = np.abs(library.bands.centres - 2185) <= 62
    ours, depths = position_and_depth(library.bands.centres[near], library.values[:, near])
    clear = (theirs > 0) & (depths > 0.05)
    assert clear.sum() > 30 and np.median(np.abs(ours - theirs)[clear]) < 2


def test_real_sunlight_is_told_from_reflectance(data):
    library = read_spectra(data / "spectra" / "envi" / "s06av95a_envi.hdr")
    assert not any(looks_like_radiance(library.bands.centres, row[None]) for row in library.values)
    sunlit = np.loadtxt(data / "spectra" / "instruments" / "1456045_00115.sed", skiprows=27)
    assert looks_like_radiance(sunlit[:, 0], sunlit[:, 1:3].T)


def test_an_envi_librarys_bad_bands_and_ignored_value_are_gaps(tmp_path):
    np.array([[2000, 9999, 3000, 4000, 5000]], ">i2").tofile(tmp_path / "a.sli")
    (tmp_path / "a.hdr").write_text(
        "ENVI\nlines = 1\nfile type = ENVI Spectral Library\ndata type = 2\nbyte order = 1\ndata ignore value = 9999\n"
        "wavelength = {2.0, 2.1, 2.2, 2.3, 2.4}\nbbl = {1, 1, 1, 0, 1}\nreflectance scale factor = 20000\n"
    )
    np.testing.assert_allclose(read_spectra(tmp_path / "a.sli").values, [[0.1, np.nan, 0.15, np.nan, 0.25]])


def test_a_few_deleted_channels_are_interpolated_and_many_are_not(tmp_path):
    short, long = np.isin(CENTRES, [700, 710, 720]), np.isin(CENTRES, [1400, 1410, 1420, 1430])
    (tmp_path / "a.csv").write_text(wide(CENTRES, np.where(short | long, np.nan, VALUES)))
    found = read_spectra(tmp_path / "a.csv").on(Bands.at(CENTRES))
    np.testing.assert_allclose(found, [np.where(long, np.nan, VALUES)], atol=0.001)
