import logging
import os
from pathlib import Path

import pytest

# Two test processes share two cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("GOSSAN_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("the public test data is absent; set GOSSAN_DATA")
    return folder


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "gossan")
    return caplog
