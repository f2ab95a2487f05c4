"""The frame that every report has."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib as mpl

from ..engine import journal
from ..learning.holdout import Verdict
from ..specs.declaration import Algorithm
from .classification import add_curves
from .page import PLOT_STYLE, Page
from .provenance import add_provenance


@contextmanager
def writing(path: str | Path, title: str, job: Algorithm, **found: object) -> Iterator[Page]:
    """What the block adds to the page, then the run's warnings and its settings. Draw the figures inside the block.

    `found` adds to the settings what the run chose for itself, such as its cell size.
    """
    page = Page(title)
    with mpl.rc_context(PLOT_STYLE):  # type: ignore[arg-type]
        yield page
    with journal.recorded_problems() as problems:
        page.problems(problems)
    add_provenance(page, job, **found)
    page.save(path)


@contextmanager
def training_report(
    path: str, title: str, job: Algorithm, verdict: Verdict, curves: Sequence[list[tuple[int, float]]], **found: object
) -> Iterator[Page]:
    """A report that starts with a model's verdict and ends with its loss curves."""
    with writing(path, title, job, **found) as page:
        page.verdict(*verdict)
        yield page
        if any(curves):
            last = " The last is the saved model's." * (len(curves) > 1)
            add_curves(page, curves, f"The loss through each stage of training.{last}")
