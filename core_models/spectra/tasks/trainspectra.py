"""A model that names minerals from their spectra."""

from ...engine import journal
from ...engine.errors import InputError, require_choice
from ...engine.quantities import parse_range
from ...geo.vectors import Features
from ...learning.devices import choose_device
from ...learning.metrics import Confusion
from ...learning.model_file import save_model
from ...specs import defaults
from ...specs.layer import Source
from ..bands import LONGEST, SHORTEST
from ..cubes import Cube, sensor_bands
from ..learning import NETWORK, Lessons, model_bands
from ..reading import read_spectra

WEAK_RECALL = 0.5


def run(
    model: str,
    library: str | None = None,
    cube: Source | None = None,
    sites: Source | None = None,
    class_field: str = "",
    method: str = defaults.SPECTRA_METHODS[0],
    sensor: str | None = None,
    range: str = "",
    folds: int = defaults.SPECTRA_FOLDS,
    wavelengths: str | None = None,
    scale: float | None = None,
    encoding: str = defaults.ENCODING,
    epochs: int | None = None,
    device: str = defaults.DEVICES[0],
    seed: int = defaults.SEED,
    report: str | None = None,
) -> dict[str, object]:
    require_choice("METHOD", method, defaults.SPECTRA_METHODS)
    if bool(library) == bool(cube) or bool(cube) != bool(sites):
        raise InputError("Give either a LIBRARY, or a CUBE with labelled SITES.")
    if folds == 1:
        raise InputError("FOLDS must be at least 2, or 0 for no validation.")
    limits = parse_range("RANGE", range, defaults.SPECTRAL_RANGES) if range else (SHORTEST, LONGEST)
    with journal.recorded_problems() as problems:
        with journal.stage(0, 0.02):
            if cube and sites:
                spectra = Cube(cube, wavelengths, scale).library(Features(sites), class_field or "mineral")
            else:
                spectra = read_spectra(str(library), encoding)
        instrument = sensor_bands(sensor) if sensor else spectra.bands if cube else None
        lessons = Lessons(
            spectra, model_bands(method, instrument, spectra, *limits), method, epochs, choose_device(device), seed
        )
        with journal.stage(0.02, 0.75 if folds else 0.02):
            confusions = lessons.cross_validate(folds, rivals=bool(report)) if folds else {}
        with journal.stage(0.75 if folds else 0.02, 1):
            trained, curve = lessons.teach()
        trained.validation = confusions.get(NETWORK)
        save_model(model, trained)
        verdict, doubtful = _verdict(trained.validation, trained.legend.names)
        (journal.warn if doubtful else journal.info)(verdict)
        if report:
            from ...reporting import classification
            from ...reporting.page import Page
            from ...reporting.provenance import add_provenance
            from .. import report as parts

            page = Page("Spectral model")
            page.verdict(verdict, doubtful)
            page.paragraph(
                f"It knows {len(trained.legend) - 1} minerals, in {len(trained.bands)} bands from {trained.bands}."
            )
            if trained.validation:
                page.heading("Beside other methods")
                page.paragraph(
                    "All were tested on the same held-out specimens. Only the networks can answer 'unknown', which "
                    "counts as wrong."
                )
                parts.add_rivals(page, confusions)
                page.heading("Each mineral")
                classification.add_confusion(page, trained.validation, trained.legend.names, "Spectra")
            page.heading("The wavelengths that decide")
            parts.add_deciding_wavelengths(page, trained, trained.deciding_wavelengths())
            classification.add_curves(page, [curve], "Training of the saved network.")
            page.problems(problems)
            files = {"library": library, "sensor": sensor, "cube": cube, "sites": sites}
            options = {"method": method, "range": range, "folds": folds, "epochs": epochs, "seed": seed}
            add_provenance(page, {**files, **options})
            page.save(report)
    return {"verdict": verdict, **({"accuracy": trained.validation.accuracy} if trained.validation else {})}


def _verdict(validation: Confusion | None, names: list[str]) -> tuple[str, bool]:
    if validation is None:
        return "No specimen was held out, so nothing is known of this model's skill.", True
    weak = [name for name, recall in zip(names, validation.recall, strict=True) if recall < WEAK_RECALL]
    untested = [name for name, count in zip(names[1:], validation.actual[1:], strict=True) if not count]
    text = (
        f"It named {validation.accuracy:.0%} of {validation.counts.sum():,} spectra from held-out specimens. Expect "
        "less on another instrument, and on rocks."
    )
    text += f" It is unreliable for {journal.listing(weak, 15)}." * bool(weak)
    text += f" With one specimen each, {journal.listing(untested)} could not be tested." * bool(untested)
    return text, bool(weak or untested)
