"""Fringes in COCO's instance format."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely
from PIL import Image

from ..engine.errors import InputError
from ..geo.tiling import tiles
from .examples import Labels
from .fringe_lines import lines_of
from .lines import Line
from .matching import HALF_WIDTH

TILE_SIDES = (128, 192)
FILE = "annotations.json"


def read_coco(path: Path) -> dict[str, list[Line]]:
    """Each image's file name, with the centre lines of its polygons."""
    try:
        document = json.loads(path.read_bytes())
        shapes: dict[int, list] = {image["id"]: [] for image in document["images"]}
        for annotation in document["annotations"]:
            if not isinstance(annotation["segmentation"], list):
                raise InputError(f"'{path.name}' has run-length masks. Export its fringes as polygons.")
            shapes[annotation["image_id"]] += [
                shapely.Polygon(np.reshape(ring, (-1, 2))) for ring in annotation["segmentation"]
            ]
        return {image["file_name"]: lines_of(np.array(shapes[image["id"]], object)) for image in document["images"]}
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"'{path.name}' is not a COCO file of polygons ({error}).") from error


def write_coco(folder: Path, images: Sequence[tuple[str, np.ndarray, list[Line]]]) -> None:
    """From names, grey levels and lines. With two sizes of tile, most fringes are whole in one or the other."""
    listed: list[dict] = []
    annotations: list[dict] = []
    folder.mkdir(parents=True, exist_ok=True)
    for name, grey, lines in images:
        levels = np.interp(np.nan_to_num(grey), (np.nanmin(grey), np.nanmax(grey)), (0, 255)).round().astype(np.uint8)
        labels = Labels(lines, np.ones(grey.shape, bool))
        for side, tile in ((size, part) for size in TILE_SIDES for part in tiles(grey.shape, size)):
            if not (parts := labels.lines_in(tile)):
                continue
            listed.append(
                {
                    "id": len(listed) + 1,
                    "file_name": f"{name}_{side}_{tile.row}_{tile.column}.png",
                    "width": tile.width,
                    "height": tile.height,
                }
            )
            Image.fromarray(levels[tile.slices]).save(folder / listed[-1]["file_name"])
            for part in parts:
                outline = shapely.LineString(part[:, ::-1] + 0.5).simplify(0.1).buffer(HALF_WIDTH, 2)
                ring = shapely.get_coordinates(outline.exterior)[:-1].clip(0, tile.shape[::-1]).round(2)
                box = [*ring.min(axis=0), *np.ptp(ring, axis=0)]
                own = {"segmentation": [ring.ravel().tolist()], "bbox": box, "area": shapely.Polygon(ring).area}
                annotations.append(
                    {"id": len(annotations) + 1, "image_id": len(listed), "category_id": 1, "iscrowd": 0, **own}
                )
    document = {"images": listed, "annotations": annotations, "categories": [{"id": 1, "name": "fringe"}]}
    (folder / FILE).write_text(json.dumps(document), encoding="ascii")
