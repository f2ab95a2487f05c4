"""What a segmented polished section is made of."""

from collections.abc import Sequence

import numpy as np

from ..formats.pictures import Picture
from ..geo.tiling import thumbnail
from ..learning.legend import Legend
from ..reporting.class_maps import add_key, coloured
from ..reporting.page import Page, new_figure
from ..reporting.writing import writing
from ..specs.declaration import Algorithm
from .sections import PASSING, Section
from .texture import Texture


def write_report(path: str, job: Algorithm, section: Section, picture: Picture | None = None, remark: str = "") -> None:
    classes, legend, unit = section.classes, section.legend, section.unit.replace("u", "µ")
    with writing(path, f"Minerals of {(picture or classes).name}", job, pixel_size=section.pixel_size) as page:
        page.paragraph(remark)
        pixels = thumbnail(picture.read, classes.shape) if picture else None
        add_overview(page, pixels, thumbnail(classes.places, classes.shape), legend)
        page.heading("Modal percentages and grain sizes")
        sizes = [f"D{100 * share:.0f} ({unit})" for share in PASSING]
        page.table(
            ["Code", "Mineral", "Of the image (%)", "Of the minerals (%)", f"Area ({unit}²)", "Grains", *sizes],
            section.modal_rows(),
        )
        page.paragraph(
            "Percentages are by area. D80 is the diameter below which 80% of a mineral's area lies. Touching crystals "
            "of one mineral count as one grain, and grains cut by the picture's edge count at the size that shows."
        )
        if len(section.grains.places):
            add_sizes(page, section.diameters, legend, unit)
            page.heading("Which minerals touch")
            add_contacts(page, section.texture, legend)


def add_overview(page: Page, pixels: np.ndarray | None, places: np.ndarray, legend: Legend) -> None:
    pictures = [coloured(places, legend)]
    if pixels is not None:
        pictures.insert(0, np.moveaxis(np.nan_to_num(pixels, nan=255), 0, -1).astype(np.uint8))
    figure = new_figure(9.5, 4.2)
    for axes, picture in zip(figure.subplots(1, len(pictures), squeeze=False)[0], pictures, strict=True):
        axes.imshow(picture)
        axes.set_axis_off()
    add_key(figure, legend)
    page.figure(figure, "The section and its minerals.")


def add_sizes(page: Page, diameters: Sequence[np.ndarray], legend: Legend, unit: str) -> None:
    figure = new_figure()
    axes = figure.subplots()
    for entry, sizes in zip(legend.entries, map(np.sort, diameters), strict=True):
        if len(sizes):
            step = 1 + len(sizes) // 2000
            passing = 100 * np.cumsum(sizes**2) / (sizes**2).sum()
            line = np.r_[sizes[0], sizes[::step], sizes[-1]], np.r_[0, passing[::step], 100]
            axes.step(
                *line, where="post", color=entry.colour if min(entry.rgb) < 220 else "silver", label=f" {entry.name}"
            )
    axes.set(xscale="log", xlabel=f"Diameter of a circle of equal area ({unit})", ylabel="Area in smaller grains (%)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.legend(frameon=False)
    page.figure(
        figure, "Grain sizes as cut. A section seldom passes through a grain's middle, so true sizes are larger."
    )


def add_contacts(page: Page, texture: Texture, legend: Legend) -> None:
    present = np.flatnonzero(texture.areas)
    rows = [
        [legend.names[place], *(100 * texture.contacts[place, present] / texture.contacts[place].sum()).round(1)]
        for place in present
        if texture.contacts[place].any() and not legend.entries[place].is_background
    ]
    page.paragraph("The percentage of each row's boundary that lies against each column.")
    page.table(["Mineral", *(legend.names[place] for place in present)], rows)
