"""A trained model: everything needed to score another stack."""

from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar

import numpy as np

from ..evidence.encoding import Encoder
from ..geo.band import Band
from ..geo.tiling import Tile
from ..learning.arrays import Arrays, group, grouped
from ..specs.prospectivity import Training
from .findings import Findings
from .methods.learner import restore_scorer
from .methods.scorer import StoredScorer, score_whole
from .novelty import Novelty
from .training_ground import TrainingGround

FORMAT = 2
UNFAMILIAR, INCOMPLETE = 1, 2


@dataclass
class Model:
    KIND: ClassVar[str] = "prospectivity"

    settings: Training
    cell_size: float
    encoder: Encoder
    scorer: StoredScorer
    novelty: Novelty
    typical: np.ndarray  # each band's median or commonest code, to stand in where it is missing
    findings: Findings
    ground: TrainingGround | None = None  # models from 0.3.0 have none

    def predict(self, values: np.ndarray, with_spread: bool, score_gaps: bool) -> np.ndarray:
        """(score or spread or flag, row, column) for (band, row, column) values with a rim of the scorer's halo."""
        own = values[:, *Tile(0, 0, *values.shape[1:]).grown(-self.scorer.halo).slices]
        lacking = np.isnan(own).sum(axis=0)
        complete, partial = lacking == 0, (lacking > 0) & (lacking < len(own)) & score_gaps
        result = np.full((3, *lacking.shape), np.nan, np.float32)

        def score(block: np.ndarray, cells: np.ndarray) -> None:
            for out, scores in zip(
                result[:2], score_whole(self.scorer, self.encoder(block), with_spread), strict=False
            ):
                np.copyto(out, scores, where=cells)

        if complete.any():
            score(values, complete)
            result[2, complete] = UNFAMILIAR * self.novelty(own.reshape(len(own), -1))[complete.ravel()]
        # A second pass, so that stand-in values never reach the scores of complete cells.
        if partial.any():
            gaps = np.isnan(values)
            score(np.where(gaps & ~gaps.all(axis=0), self.typical[:, None, None], values), partial)
            result[2, partial] = INCOMPLETE
        return result

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        header = {
            "format": FORMAT,
            "settings": asdict(self.settings),
            "cell_size": self.cell_size,
            "bands": [asdict(band) for band in self.encoder.bands],
            "findings": self.findings.pack(),
        }
        parts = grouped(encoder=self.encoder.arrays(), scorer=self.scorer.arrays(), novelty=self.novelty.arrays())
        if self.ground:
            header["ground_crs"] = self.ground.crs
            parts |= grouped(ground=self.ground.arrays())
        return header, {**parts, "typical": self.typical}

    @classmethod
    def unpack(cls, header: dict[str, Any], arrays: Arrays, device: str) -> Model:
        settings = Training(**header["settings"])
        bands = [
            Band(band["name"], band["kind"], tuple(band["labels"]), tuple(band.get("codes", ())), band.get("fit", ""))
            for band in header["bands"]
        ]
        ground = group(arrays, "ground")
        return cls(
            settings,
            header["cell_size"],
            Encoder.restore(bands, group(arrays, "encoder")),
            restore_scorer(group(arrays, "scorer"), replace(settings, device=device)),
            Novelty(**group(arrays, "novelty")),
            arrays["typical"],
            Findings.unpack(header["findings"]),
            TrainingGround(header["ground_crs"], **ground) if ground else None,
        )


def typical_values(sample: np.ndarray, bands: list[Band]) -> np.ndarray:
    def commonest(row: np.ndarray) -> float:
        codes, counts = np.unique(row, return_counts=True)
        return float(codes[counts.argmax()])

    values = [commonest(row) if band.is_category else np.median(row) for row, band in zip(sample, bands, strict=True)]
    return np.array(values, np.float32)
