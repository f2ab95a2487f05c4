"""The library has the settings that it needs while it works, and leaves none of them behind."""

import importlib
import inspect
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import torch

from gossan.core_models.engine.isolation import isolated
from gossan.core_models.learning import devices  # noqa: F401  (it holds torch's settings)
from gossan.core_models.specs.declaration import Settings
from scripts.package import ROOT

# From NAD27, the best way needs a datum grid that PROJ does not carry.
DATUM_SHIFT = """
import geopandas, numpy as np, pyproj, xarray as xr
from gossan import evidence, geochemistry
from gossan.core_models.geo.gdal_network import gdal

places = {"y": 4_402_000 - 100.0 * np.arange(20), "x": 500_000 + 100.0 * np.arange(20)}
old, new = (xr.DataArray(np.ones((20, 20)), places, name="a").rio.write_crs(crs) for crs in (26713, 26913))
samples = geopandas.GeoDataFrame({"Cu": 1.0 + np.arange(20)}, geometry=geopandas.points_from_xy(
    places["x"], np.random.default_rng(0).permutation(places["y"]), crs=26713
))
for grids in (evidence.stack(old, template=new), geochemistry.krige(samples, template=new)):
    assert grids.to_dataarray().notnull().mean() > 0.5
assert pyproj.network.is_network_enabled() and gdal().OSRGetPROJEnableNetwork()
"""
UNPROTECTED = "assert np.isinf(samples.to_crs(26913).geometry.x).all()"


@pytest.fixture
def grid_server(tmp_path):
    """Variables that turn PROJ's network on and point it at a server with no grids, and the requests that it got."""
    requests = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        own = {"PROJ_NETWORK_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"}
        yield os.environ | own | {"PROJ_NETWORK": "ON", "PROJ_USER_WRITABLE_DIRECTORY": str(tmp_path)}, requests
        server.shutdown()


def python(*arguments, variables):
    done = subprocess.run([sys.executable, *arguments], env=variables, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout.splitlines()


def test_no_global_state_is_changed(grid_server, tmp_path):
    script = Path(__file__).with_name("global_state.py")
    assert python(script, tmp_path, variables=grid_server[0]) == ["ended with a failure"]


def test_a_datum_shift_needs_no_network_though_the_user_has_it_on(grid_server):
    variables, requests = grid_server
    python("-c", DATUM_SHIFT, variables=variables)
    assert not requests
    python("-c", DATUM_SHIFT + UNPROTECTED, variables=variables)
    assert requests


def test_torch_is_exact_until_the_outermost_call_ends(monkeypatch):
    monkeypatch.setattr(cudnn := torch.backends.cudnn, "benchmark", True)

    def flags():
        return cudnn.deterministic, cudnn.benchmark, cudnn.conv.fp32_precision

    inner, after_it = isolated(lambda: (isolated(flags)(), flags()))()
    assert inner == after_it == (True, False, "ieee")
    assert flags() == (False, True, "tf32")
    monkeypatch.setattr(torch.backends, "fp32_precision", "ieee")
    assert cudnn.conv.fp32_precision == "ieee", "it no longer follows the user's general setting"


@pytest.mark.parametrize("subject", sorted(path.stem for path in ROOT.glob("[!_]*.py")))
def test_every_public_call_is_isolated(subject):
    module, calls = importlib.import_module(f"gossan.{subject}"), {}
    for name in module.__all__:
        if not inspect.isclass(public := getattr(module, name)):
            calls[name] = public
        elif not issubclass(public, Settings):
            methods = [own for own in vars(public) if own[0] != "_" and inspect.isroutine(getattr(public, own))]
            calls |= {own: getattr(public, own) for own in methods if not own.endswith("_request")}
    assert calls
    assert [name for name, call in calls.items() if call.__code__ is not isolated(print).__code__] == []
