"""Uses the library in a fresh process, and prints each piece of global state that differs afterwards."""

import logging
import os
import random
import sys
import tempfile
import warnings
from pathlib import Path

# What these do on their own import, or on their first use, is not Gossan's doing.
import geopandas
import matplotlib.pyplot
import numba  # noqa: F401
import numpy as np
import pyproj
import rioxarray  # noqa: F401
import scipy.signal  # noqa: F401
import skimage  # noqa: F401
import sklearn.ensemble
import threadpoolctl
import torch
import torch._dynamo
from rasterio.env import get_gdal_config


def state():
    cudnn, loggers = torch.backends.cudnn, [logging.root, logging.getLogger("gossan")]
    return {
        "rcParams": dict(dict.items(matplotlib.rcParams)),
        "figures": matplotlib.pyplot.get_fignums(),
        "warning filters": list(warnings.filters),
        "environment": dict(os.environ),
        "folders": (os.getcwd(), tempfile.gettempdir()),
        "random states": (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2:]),
        "numpy's errors": np.geterr(),
        "scikit-learn": sklearn.get_config(),
        "torch's random state": torch.get_rng_state().tolist(),
        "seeds waiting for a GPU": list(torch.cuda._lazy_seed_tracker.get_calls()),
        "threads": (torch.get_num_threads(), [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]),
        "torch's flags": (cudnn.deterministic, cudnn.benchmark, cudnn.allow_tf32, torch.is_grad_enabled()),
        "torch's precision": (torch.get_float32_matmul_precision(), torch.backends.cuda.matmul.fp32_precision),
        "pyproj's network": pyproj.network.is_network_enabled(),
        "GDAL's cache": get_gdal_config("GDAL_CACHEMAX"),
        "logging": [(logger.level, list(logger.handlers)) for logger in loggers],
    }


def steps(folder):
    import gossan
    from gossan import evidence, fringes, geochemistry, magnetics, micrographs, prospectivity, spectra  # noqa: F401

    yield "importing"
    places = np.random.default_rng(0).uniform(0, 8000, (400, 2)) + np.array([500_000, 5_000_000])
    points = geopandas.points_from_xy(*places.T, crs=32633)
    samples = geopandas.GeoDataFrame({"Cu": 30 + 20 * np.sin(places / 900).prod(axis=1)}, geometry=points)
    copper = geochemistry.krige(samples, "Cu", 100)["Cu"]
    yield "kriging"
    layers = evidence.stack({"Cu": copper, "tilt": magnetics.tilt_angle(copper)})
    yield "filtering"
    model = prospectivity.Prospector(epochs=3).fit(layers, samples.nlargest(12, "Cu").to_crs(4326))
    model.save(folder / "model.safetensors")
    prospectivity.Prospector.load(folder / "model.safetensors").predict(layers)
    yield "a Prospector"
    copper.rio.to_raster(folder / "copper.tif")
    gossan.run("powerspectrum", input=folder / "copper.tif", output=folder / "p.csv", report=folder / "p.html")
    yield "a report"
    try:
        magnetics.upward_continuation(folder / "missing.tif", 100)
    except ValueError:
        yield "a failure"


if __name__ == "__main__":
    torch.set_float32_matmul_precision("high")
    torch.backends.cudnn.benchmark = True
    pyproj.network.set_network_enabled(True)
    before = state()
    for step in steps(Path(sys.argv[1])):
        for name, value in (after := state()).items():
            if value != before[name]:
                print(f"{step} changed {name}")
        before = after
    print(f"ended with {step}")
