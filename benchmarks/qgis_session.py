"""A QGIS that stays open, as the desktop does. It runs each line of JSON as an algorithm, and answers with its time."""

import importlib
import json
import sys
import time

from qgis.core import QgsProcessingFeedback
from qgis.testing import start_app

if __name__ == "__main__":
    start_app()
    plugin = importlib.import_module("gossan").classFactory(None)
    plugin.initProcessing()
    processing = importlib.import_module("processing")
    for algorithm, parameters in map(json.loads, sys.stdin):
        started = time.perf_counter()
        processing.run(f"gossan:{algorithm}", parameters, feedback=QgsProcessingFeedback(False))
        print(f"seconds {time.perf_counter() - started}", flush=True)
    plugin.unload()
