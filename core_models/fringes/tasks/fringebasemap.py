"""The paper's base map to digitise fringes over."""

from ...geo import class_rasters
from ...specs.fringes import FringeBaseMap
from ..hrtem import Micrograph
from ..natural_breaks import BASE_MAP_LEGEND, base_map_codes


def run(job: FringeBaseMap) -> None:
    image = Micrograph.read(job.input)
    codes = base_map_codes(image.grey, job.breaks)
    with class_rasters.create(job.output, image.grid, BASE_MAP_LEGEND) as write:
        write(image.grid.whole, codes)
