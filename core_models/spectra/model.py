"""A trained network with the references that it checks its answers against."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch

from ..engine import journal
from ..engine.errors import InputError
from ..learning import training
from ..learning.arrays import Arrays, group, grouped
from ..learning.devices import choose_device
from ..learning.legend import Legend
from ..learning.metrics import Confusion
from .bands import Bands
from .networks import DilatedNetwork, PublishedNetwork
from .screening import without_water_vapour
from .shapes import Shapes, signature

NETWORKS = {"dilated": DilatedNetwork, "published": PublishedNetwork}
AT_ONCE = 512
# An instrument is refused if it gives less than the first share of the model's bands, and warned of below the second.
LEAST_COVERAGE, FULL_COVERAGE = 0.6, 0.78
# A spectrum with values in less than this share of the model's bands is blank.
LEAST_VALUES = 0.45
# A mineral's score rises by this much from no likeness to its best reference to a perfect one.
LIKENESS_WEIGHT = 7.0
# Unknown has no references, and competes as if it had one this alike.
UNKNOWN_LIKENESS = 0.3
# A spectrum with less than this share of the brightness of the mineral's darkest reference is in shadow.
SHADOW = 0.2
OCCLUDED_BANDS = 12


class Answers(NamedTuple):
    """For each spectrum. `probabilities` has a column for each class, and `references` is the row of the best match."""

    classes: np.ndarray
    confidence: np.ndarray
    probabilities: np.ndarray
    references: np.ndarray
    likeness: np.ndarray
    is_blank: np.ndarray


@dataclass
class Identifier:
    """Class 0 is unknown. `least_likeness` has, for each class, the likeness below which its answer is rejected."""

    KIND: ClassVar[str] = "spectral"

    method: str
    legend: Legend
    bands: Bands
    network: Any
    references: np.ndarray
    reference_classes: np.ndarray
    specimens: list[str]
    least_likeness: np.ndarray
    validation: Confusion | None = None

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        header: dict[str, Any] = {"method": self.method, "legend": self.legend.pack(), "specimens": self.specimens}
        header["validation"] = self.validation and self.validation.counts.tolist()
        own = {"references": self.references, "owners": self.reference_classes, "least_likeness": self.least_likeness}
        return header, grouped(network=training.weights_of(self.network), bands=vars(self.bands), library=own)

    @classmethod
    def unpack(cls, header: dict[str, Any], arrays: Arrays, device: str) -> Identifier:
        legend, bands = Legend.unpack(header["legend"]), Bands(**group(arrays, "bands"))
        network = NETWORKS[header["method"]](bands, len(legend))
        training.load_weights(network, group(arrays, "network"))
        validation = header["validation"] and Confusion(np.array(header["validation"]))
        stored = group(arrays, "library")
        return cls(
            header["method"],
            legend,
            bands,
            network.to(choose_device(device)),
            specimens=header["specimens"],
            validation=validation,
            references=stored["references"],
            reference_classes=stored["owners"],
            least_likeness=stored["least_likeness"],
        )

    def require_coverage(self, name: str, bands: Bands, covered: np.ndarray) -> None:
        """`covered` says which of the model's bands the instrument gives."""
        if covered.mean() >= FULL_COVERAGE:
            return
        gaps = [
            self.bands[part]
            for part in np.split(np.arange(len(covered)), np.flatnonzero(np.diff(covered)) + 1)
            if not covered[part[0]]
        ]
        text = (
            f"'{name}' covers {bands}, and lacks {journal.listing(gaps, 4)} of the model's {self.bands}. "
            "Train a model for these bands, with SENSOR or RANGE."
        )
        if covered.mean() < LEAST_COVERAGE:
            raise InputError(text)
        journal.warn(text)

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @cached_property
    def shapes(self) -> Shapes:
        return getattr(self.network, "shapes", None) or Shapes(self.bands).to(self.device)

    @cached_property
    def _reference_shapes(self) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The references' signatures and classes, and each class's least log brightness."""
        shapes, brightness = self.shapes(torch.from_numpy(self.references).to(self.device))
        reference_classes = torch.from_numpy(self.reference_classes).to(self.device)
        darkest = torch.zeros(len(self.legend), device=self.device).scatter_reduce(
            0, reference_classes, brightness[:, 0], "amin"
        )
        return signature(shapes), reference_classes, darkest

    def likenesses(self, shapes: torch.Tensor) -> torch.Tensor:
        """(spectrum, reference) cosines, over the bands that the spectrum has."""
        known, present = self._reference_shapes[0], shapes[:, -1] == 0
        # The pixels of a cube mostly have the same bands.
        present = present[:1] if (present == present[:1]).all() else present
        shared = present.float() @ (known * known).unflatten(1, (-1, len(self.bands))).sum(1).T
        return (signature(shapes) @ known.T).div_(shared.clamp_(min=1e-6).sqrt_())

    def identify(self, values: np.ndarray, min_likeness: float | None = None) -> Answers:
        """From (spectrum, band) reflectance on the model's bands."""
        self.network.eval()
        values = without_water_vapour(self.bands.centres, values.astype(np.float32))
        with torch.inference_mode():
            parts = [self._answer(part.to(self.device)) for part in torch.from_numpy(values).split(AT_ONCE)]
        probabilities, references, likeness, rejected = (
            torch.cat(column).cpu().numpy() for column in zip(*parts, strict=True)
        )
        is_blank = np.isfinite(values).mean(axis=1) < LEAST_VALUES
        if min_likeness is not None:
            rejected |= likeness < min_likeness
        classes = np.where(rejected | is_blank, 0, probabilities.argmax(axis=1))
        confidence = np.where(is_blank, 0, probabilities[np.arange(len(classes)), classes])
        return Answers(classes, confidence, probabilities, references, likeness, is_blank)

    def _answer(self, values: torch.Tensor) -> tuple[torch.Tensor, ...]:
        (shapes, brightness), (_, reference_classes, darkest) = self.shapes(values), self._reference_shapes
        likenesses = self.likenesses(shapes)
        nearest = torch.zeros(len(values), len(self.legend), device=self.device).scatter_reduce(
            1, reference_classes.expand_as(likenesses), likenesses, "amax"
        )
        nearest[:, 0] = UNKNOWN_LIKENESS
        if self.method == "published":
            probabilities = self.network(values).softmax(1)
        else:
            probabilities = (self.network.scores(shapes, brightness) + LIKENESS_WEIGHT * nearest).softmax(1)
        mineral = probabilities[:, 1:].argmax(1) + 1
        likeness, reference = likenesses.masked_fill(reference_classes != mineral[:, None], -1).max(1)
        limits = torch.from_numpy(self.least_likeness).to(self.device)
        rejected = (likeness < limits[mineral]) | (brightness[:, 0] < darkest[mineral] + np.log(SHADOW))
        return probabilities, reference, likeness, rejected

    def occlusion_importance(self) -> np.ndarray:
        """(mineral, band): the drop in a mineral's score when its references are made straight around a band."""
        self.network.eval()
        count, importance = len(self.bands), np.zeros((len(self.legend), len(self.bands)))
        width = max(min(OCCLUDED_BANDS, count // 4), 2)
        references, reference_classes = (
            torch.from_numpy(self.references).to(self.device),
            torch.from_numpy(self.reference_classes).to(self.device),
        )

        def margins(values: torch.Tensor) -> np.ndarray:
            with torch.inference_mode():
                scores = self.network(values)
            return (scores.gather(1, reference_classes[:, None])[:, 0] - scores.mean(1)).cpu().numpy()

        whole = margins(references)
        for start in range(0, count - width, max(width // 3, 1)):
            straight, shares = references.clone(), torch.linspace(0, 1, width + 1, device=self.device)
            straight[:, start : start + width + 1] = torch.lerp(
                references[:, [start]], references[:, [start + width]], shares
            )
            np.add.at(
                importance[:, start : start + width + 1],
                self.reference_classes,
                (whole - margins(straight))[:, None] * np.hanning(width + 1),
            )
        return importance[1:]
