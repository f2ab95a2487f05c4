"""The example in docs/python.md, and the library in the plugin's own folder."""

import subprocess
import sys
from zipfile import ZipFile

import geopandas

import gossan
from scripts.example import example
from scripts.package import build_zip


def test_the_example_ranks_withheld_deposits_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gossan.run("demosurvey", output="survey")
    exec(example(), {})
    targets = geopandas.read_file("targets.gpkg")
    withheld = geopandas.read_file("survey/simulated_withheld_deposits.gpkg")
    assert targets["rank"].tolist() == list(range(1, len(targets) + 1))
    assert (withheld.distance(targets[:10].union_all()) < 200).sum() >= len(withheld) / 2
    surveyed = geopandas.read_file("survey/simulated_samples.gpkg").union_all().envelope
    assert targets[:10].area.sum() < 0.02 * surveyed.area


def test_the_plugin_holds_the_library_and_magnetics_loads_no_torch(tmp_path):
    ZipFile(build_zip(tmp_path / "gossan.zip")).extractall(tmp_path)
    code = """
import sys, numpy, xarray
from gossan import magnetics
grid = xarray.DataArray(numpy.full((20, 20), 7.0), {"y": 50.0 * numpy.arange(20), "x": 50.0 * numpy.arange(20)})
print(magnetics.__file__, round(magnetics.upward_continuation(grid, 100).mean().item(), 3), "torch" in sys.modules)
"""
    said = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True)
    assert said.stdout.strip() == f"{tmp_path / 'gossan' / 'magnetics.py'} 7.0 False"
