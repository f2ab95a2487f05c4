import importlib
import sys

import pytest


@pytest.fixture(scope="session")
def plugin(profile):
    """The plugin from its ZIP, loaded into a QGIS that runs in this process."""
    from qgis.testing import start_app

    start_app()
    from processing.core.Processing import Processing

    Processing.initialize()
    sys.path.insert(0, str(profile.plugins))
    loaded = importlib.import_module("gossan").classFactory(None)
    loaded.initGui()
    yield loaded
    loaded.unload()
