import logging
import os
from pathlib import Path

import pytest

from scripts.profile import Profile

# Two test processes share two cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("GOSSAN_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        (pytest.fail if os.environ.get("GOSSAN_NEEDS_DATA") else pytest.skip)(
            "The public test data is absent. Set GOSSAN_DATA."
        )
    return folder


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    return Profile(tmp_path_factory.mktemp("profile"))


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "gossan")
    return caplog
