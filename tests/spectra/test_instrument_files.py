"""Spectrometers' binary and text files, written here from their layouts."""

import struct

import numpy as np
import pytest

from gossan import spectra

CENTRES = np.arange(400.0, 2501, 10)
VALUES = np.round(0.5 + 0.2 * np.sin(CENTRES / 300), 4)
WHITE = 30_000 - 8 * CENTRES


def asd(is_referenced=True):
    header = bytearray(b"as7DH7 at 12 m".ljust(484, b"\0"))
    struct.pack_into("<ffB", header, 191, 400, 10, 2)
    struct.pack_into("<H", header, 204, len(CENTRES))
    reference = struct.pack("<hddH", -is_referenced, 0, 0, 5) + b"panel" + WHITE.tobytes()
    return bytes(header) + (VALUES * WHITE).tobytes() + reference


@pytest.mark.parametrize("name", ["a.asd", "a.007"])
def test_an_asd_file_is_its_target_over_its_white_reference(tmp_path, name):
    (tmp_path / name).write_bytes(asd())
    found = spectra.read(tmp_path / name)
    np.testing.assert_allclose(found.wavelength, CENTRES)
    np.testing.assert_allclose(found, [VALUES])
    assert found.comment.item() == "DH7 at 12 m"


@pytest.mark.parametrize(
    ("content", "cause"), [(asd(False), "no white reference"), (asd()[:-9], "cut short")], ids=["counts", "cut"]
)
def test_an_asd_file_without_reflectance_is_refused(tmp_path, content, cause):
    (tmp_path / "a.asd").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        spectra.read(tmp_path / "a.asd")


def test_overlapping_detectors_each_keep_their_half(tmp_path):
    first, second = np.arange(950, 1021, 10), np.arange(985, 1056, 10)
    rows = [f"{centre} 1 1 {percent}\n" for centres, percent in ((first, 40), (second, 50)) for centre in centres]
    (tmp_path / "a.sig").write_text("data=\n" + "".join(rows))
    found = spectra.read(tmp_path / "a.sig")[0]
    assert found.to_series().to_dict() == dict.fromkeys(first[:6], 0.4) | dict.fromkeys(second[2:], 0.5)


@pytest.mark.parametrize("name", ["core.tsg", "core.bip"])
def test_a_core_scan_has_its_spectra_and_depths_but_not_tsgs_scalars(tmp_path, name):
    np.array([VALUES, VALUES / 2, VALUES * 0 + 0.9, VALUES * 0 + 0.9], "<f4").tofile(tmp_path / "core.bip")
    (tmp_path / "core.tsg").write_text(
        "[coordinates]\nlastsample = 2\nlastband = 211\n[wavelength specs]\n400 2500 nm\n[sample headers]\n"
        "0:DH7_1 T=0001 D=12.5 H=DH 7\n1:DH7_2 T=0001 D=12.51 H=DH 7\n"
    )
    found = spectra.read(tmp_path / name)
    np.testing.assert_allclose(found.sel(wavelength=CENTRES), [VALUES, VALUES / 2], rtol=1e-6)
    assert [found[key][1].item() for key in ("specimen", "hole", "depth")] == ["DH7_2", "DH 7", "12.51"]


def test_usgs_version_6_drops_its_deleted_channels(tmp_path):
    rows = [f"{centre / 1000:15.6f}{value:15.6f}{0:15.6f}" for centre, value in zip(CENTRES, VALUES, strict=True)]
    rows[3] = f"{0.43:15.6f}{'-1.23e34':>15}{0:15.6f}"
    header = ["USGS Digital Spectral Library splib06a", *[""] * 13, "Talc GDS23.a  W1R1Ba AREF", "copy of splib05a"]
    (tmp_path / "a.asc").write_text("\n".join(header + rows))
    found = spectra.read(tmp_path / "a.asc")
    np.testing.assert_allclose(found, [np.where(CENTRES == 430, np.nan, VALUES)])
    assert found.specimen.item() == "talc_gds23"
