"""Measurements of speed and skill. They print figures for docs/benchmarks.md."""

import os
from pathlib import Path

DATA = Path(os.environ.get("GOSSAN_DATA") or Path(__file__).parents[2] / "shared" / "data")
