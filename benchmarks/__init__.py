"""Measurements of speed and skill. They print figures for docs/benchmarks.md."""

import os
import sys
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path

# A bare GPU machine, or QGIS's Python, has only the checkout.
if not find_spec("gossan"):
    _spec = spec_from_file_location("gossan", Path(__file__).parents[1] / "__init__.py")
    sys.modules["gossan"] = module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules["gossan"])

DATA = Path(os.environ.get("GOSSAN_DATA") or Path(__file__).parents[2] / "shared" / "data")
