"""Mask R-CNN with one instance for each fringe: the paper's, and a light one that trains on a processor."""

import copy
import math
import time
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from PIL import Image, ImageDraw
from skimage.filters import apply_hysteresis_threshold
from torch.nn.functional import avg_pool2d, interpolate
from torchvision.models import resnet18, resnet101
from torchvision.models.detection import MaskRCNN, faster_rcnn, mask_rcnn
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.rpn import AnchorGenerator
from torchvision.ops import MultiScaleRoIAlign, masks_to_boxes

from ..engine import journal
from ..geo.tiling import Tile, tiles
from ..learning import training
from ..learning.arrays import Arrays
from ..learning.networks.starting import load_encoder
from .classical import PERIODS
from .examples import Example, labelled_examples, random_tiles
from .field import Field, band_pass
from .lines import Line, length
from .matching import HALF_WIDTH
from .tracing import trace

# The finest features are four pixels apart, too coarse for fringes seven apart, so tiles are enlarged.
ZOOM, BOX_MARGIN, SHORTEST, OVERLAP = 2, 3, 4, 16
LIGHT_SIDES, PUBLISHED_SIDES = (96,), (128, 192)
BATCH, RATE = 2, 1e-3
PUBLISHED_RATES, PUBLISHED_EPOCH, VALIDATION_BATCHES = (0.002, 0.0001), 1200, 4
LEAST_SCORE, THRESHOLDS = 0.4, (0.4, 0.6)


def _network(published: bool) -> MaskRCNN:
    stages, width = (4, 256) if published else (3, 64)
    names = [str(stage) for stage in range(stages)]
    widths = [(256 if published else 64) << stage for stage in range(stages)]
    backbone = BackboneWithFPN(
        resnet101() if published else resnet18(), {f"layer{int(name) + 1}": name for name in names}, widths, width
    )
    sizes = [
        tuple((16 << level) * 2 ** (step / 3) for step in range(3 if published else 1)) for level in range(stages + 1)
    ]
    hidden = 4 * width
    network = MaskRCNN(
        backbone,
        image_mean=[0] * 3,
        image_std=[1] * 3,
        rpn_anchor_generator=AnchorGenerator(sizes, [(0.4, 1, 2.5)] * len(sizes)),
        rpn_pre_nms_top_n_train=400,
        rpn_post_nms_top_n_train=1000 if published else 200,
        rpn_pre_nms_top_n_test=400,
        rpn_post_nms_top_n_test=1000 if published else 300,
        box_roi_pool=MultiScaleRoIAlign(names, 7, 2),
        box_head=faster_rcnn.TwoMLPHead(width * 7**2, hidden),
        box_predictor=faster_rcnn.FastRCNNPredictor(hidden, 2),
        box_batch_size_per_image=200 if published else 64,
        box_positive_fraction=0.4,
        box_score_thresh=LEAST_SCORE,
        box_nms_thresh=0.6,
        box_detections_per_img=300,
        mask_roi_pool=MultiScaleRoIAlign(names, 14, 2 if published else 1),
        mask_head=mask_rcnn.MaskRCNNHeads(width, (width,) * stages, 1),
        mask_predictor=mask_rcnn.MaskRCNNPredictor(width, width if published else 32, 2),
    )
    # torchvision would stretch each tile to 800 pixels, and the scale is already known.
    network.transform.resize = lambda picture, target=None: (picture, target)
    return network


class InstanceFinder:
    def __init__(self, published: bool) -> None:
        self.published, self.network = published, _network(published)
        self.sides = PUBLISHED_SIDES if published else LIGHT_SIDES

    def start_from(self, weights: Arrays) -> None:
        load_encoder(self.network.backbone.body, weights)

    def _picture(self, field: Field, tile: Tile) -> torch.Tensor:
        values = torch.from_numpy(field.values[tile.slices]).to(next(self.network.parameters()).device)
        return interpolate(values[None, None], scale_factor=ZOOM, mode="bicubic")[0].expand(3, -1, -1)

    def _batches(self, examples: Iterator[Example], rng: np.random.Generator) -> Iterator[tuple[list, list]]:
        drawn = random_tiles(examples, self.sides, rng)
        while True:
            pictures, targets = [], []
            for example, tile in islice(drawn, BATCH):
                picture, flips = self._picture(example.field, tile), [axis for axis in (-1, -2) if rng.random() < 0.5]
                masks = (
                    _masks([line for line in example.labels.lines_in(tile) if length(line) >= SHORTEST], tile)
                    .flip(flips)
                    .to(picture.device)
                )
                boxes = masks_to_boxes(masks) + torch.tensor([0, 0, 1, 1], device=masks.device)
                boxes += BOX_MARGIN * torch.tensor([-1, -1, 1, 1], device=masks.device)
                # Fringes that nobody labelled are hidden, so that they are not taught as background.
                known = torch.from_numpy(example.labels.known[tile.slices].repeat(ZOOM, 0).repeat(ZOOM, 1))
                pictures.append((picture * known.to(picture.device)).flip(flips))
                targets.append(
                    {
                        "boxes": boxes,
                        "masks": masks,
                        "labels": torch.ones(len(masks), dtype=torch.long, device=masks.device),
                    }
                )
            yield pictures, targets

    def _loss(self, batch: tuple[list, list]) -> torch.Tensor:
        return torch.stack(list(self.network(*batch).values())).sum()

    def learn(
        self,
        examples: Iterator[Example],
        validation: Sequence[Example],
        steps: int,
        seconds: float,
        is_fine_tuning: bool,
        rng: np.random.Generator,
    ) -> training.Curve:
        """The paper's recipe chooses its weights on `validation`, or if that is empty on more tiles of the examples."""
        self.network.train()
        losses = map(self._loss, self._batches(examples, rng))
        if self.published:
            batches = self._batches(labelled_examples(validation, rng) if validation else examples, rng)
            return self._learn_as_published(
                losses, list(islice(batches, min(VALIDATION_BATCHES, steps))), steps, seconds
            )
        optimiser = torch.optim.AdamW(self.network.parameters(), RATE / (4 if is_fine_tuning else 1), fused=True)
        return training.train(losses, steps, optimiser, training.warm_then_fall, seconds=seconds, longest_gradient=5)

    def _learn_as_published(
        self, losses: Iterator[torch.Tensor], validation: list, steps: int, seconds: float
    ) -> training.Curve:
        """Half at each rate. Each half ends on the weights with the least validation loss so far."""
        curve: training.Curve = []
        least, best, started = math.inf, None, time.monotonic()
        for half, rate in enumerate(PUBLISHED_RATES, 1):
            optimiser = torch.optim.SGD(self.network.parameters(), rate, momentum=0.9, weight_decay=1e-4)
            with journal.stage((half - 1) / 2, half / 2):
                while True:
                    done, left = curve[-1][0] if curve else 0, started + seconds * half / 2 - time.monotonic()
                    if best and (done >= steps * half // 2 or left <= 0):
                        break
                    epoch = training.train(
                        losses,
                        max(min(PUBLISHED_EPOCH, steps * half // 2 - done), 1),
                        optimiser,
                        seconds=max(left, 1e-3),
                        longest_gradient=5,
                    )
                    curve += [(done + step, loss) for step, loss in epoch]
                    weights = copy.deepcopy(self.network.state_dict())
                    with torch.no_grad(), training.seeded(0):
                        loss = sum(self._loss(batch).item() for batch in validation)
                    if loss < least or not best:
                        least, best = loss, weights
            self.network.load_state_dict(best)
        return curve

    def ridges(self, field: Field) -> np.ndarray:
        """All the instances' masks on one sheet, where the parts of a fringe that tiles cut join up again."""
        self.network.eval()
        shape, sheet = field.values.shape, np.zeros(field.values.shape, np.float32)
        for tile in journal.counted(tiles(shape, self.sides[0] - 2 * OVERLAP)):
            outer = tile.grown(OVERLAP).clipped(shape)
            if field.material[tile.slices].any():
                with torch.inference_mode():
                    masks = self.network([self._picture(field, outer)])[0]["masks"]
                if len(masks):
                    sheet[tile.slices] = avg_pool2d(masks.amax(0), ZOOM)[0, *tile.within(outer).slices].cpu().numpy()
        return sheet

    def find(self, field: Field) -> list[Line]:
        mask = apply_hysteresis_threshold(self.ridges(field) * field.material, *THRESHOLDS)
        # Masks are stretched from 28 pixels, so the image places a line better than they do.
        return trace(band_pass(field.values, *PERIODS), mask)


def _masks(lines: list[Line], tile: Tile) -> torch.Tensor:
    masks = np.zeros((len(lines), ZOOM * tile.height, ZOOM * tile.width), np.uint8)
    for mask, line in zip(masks, lines, strict=True):
        sheet = Image.fromarray(mask)
        points = (ZOOM * (np.vstack([line[:-1:3], line[-1]])[:, ::-1] + 0.5) - 0.5).round().ravel().tolist()
        ImageDraw.Draw(sheet).line(points, 1, int(2 * HALF_WIDTH * ZOOM) | 1, "curve")
        mask[:] = np.asarray(sheet)
    return torch.from_numpy(masks)
