"""Why a model scores a place highly, in the layers' own values."""

import math
import re

import numpy as np

from ...geo.band import Band
from ..methods.committee import Committee
from ..methods.features import CENTRE, CONTRAST, LEVEL, NARROW_RESIDUAL, ROUGHNESS, WIDE_DEVIATION, WIDE_MEAN
from ..methods.scorer import SCORE, Channels, Scorer
from ..validation.skill import percentiles

MOST_DRIVERS, LEAST_SHARE = 3, 0.25
# Wide windows are costly to score, so they get fewer donors.
DONORS, DONOR_VALUES, DESCRIBED_CELLS = 6, 4_000, 300
# A value in this share of either end of the ground's speaks for itself.
STRIKING = 0.15
UNIT_SUFFIX = re.compile(r"(.+?)[ _(]+(pp[mb]|pct|%|nT|mGal|km|m)\)?", re.IGNORECASE)
UNIT_SPELLINGS = {"pct": "%", "nt": "nT", "mgal": "mGal"}
# The features of each aspect, the one that tells its direction, and the words for a high and for a low.
ASPECTS = (
    (LEVEL, WIDE_MEAN, "in a broad high", "in a broad low"),
    (ROUGHNESS, WIDE_DEVIATION, "changing sharply", "on even ground"),
    (CONTRAST, NARROW_RESIDUAL, "above its surroundings", "below its surroundings"),
)


def explain(channels: Channels, scorer: Scorer, cells: np.ndarray, ground: np.ndarray) -> list[str]:
    """For each cell, the layers that raise its score most. `ground` is a random sample of cells to compare with."""
    count = int(np.clip(DONOR_VALUES // scorer.sample_size, 2, DONORS))
    ordinary = ground[: DESCRIBED_CELLS if isinstance(scorer, Committee) else 8 * count]
    samples, ordinary = np.split(channels.describe(scorer, np.vstack([cells, ordinary])), [len(cells)])
    values, ground_values = np.split(channels.raw_values(np.vstack([cells, ground])), [len(cells)])
    owners, bands = channels.encoder.channel_bands, channels.encoder.bands
    scores, swapped = scorer.score_samples(samples)[SCORE], np.repeat(samples, count, axis=0)
    donors = ordinary[np.arange(len(swapped)) % len(ordinary)]

    def gains(part: np.ndarray) -> np.ndarray:
        """How far each score falls when this part of its sample is that of ordinary ground."""
        return scores - scorer.score_samples(np.where(part, donors, swapped))[SCORE].reshape(-1, count).mean(axis=1)

    each_channel = (-1,) + (1,) * (samples.ndim - 2)
    by_band = np.column_stack([gains((owners == band).reshape(each_channel)) for band in range(len(bands))])
    reasons: list[list[str]] = [[] for _ in cells]
    for drivers in np.argsort(-by_band, axis=1)[:, :MOST_DRIVERS].T:
        aspects = None
        if isinstance(scorer, Committee):
            own = np.repeat(owners == drivers[:, None], count, axis=0)[..., None, None]
            features = np.arange(samples.shape[-1])
            aspects = np.argmax([gains(own & np.isin(features, features[part])) for part, *_ in ASPECTS], axis=0)
        for row, band in enumerate(drivers):
            if by_band[row, band] > max(LEAST_SHARE * by_band[row].max(), 0):
                text, standing = _value_in_words(bands[band], values[row, band], ground_values[:, band])
                if aspects is not None:
                    here, elsewhere = (own[..., owners == band, CENTRE, :] for own in (samples[row], ordinary))
                    text += _aspect_in_words(bands[band], aspects[row], standing, here, elsewhere)
                reasons[row].append(text)
    return ["; ".join(texts) for texts in reasons]


def _value_in_words(band: Band, value: float, ground: np.ndarray) -> tuple[str, float]:
    """The text, and the value's percentile."""
    if band.is_category:
        return f"{band.name} is {band.label(value)}, {_percent(np.mean(ground == value))} of the ground", 0.5
    name, unit = match.groups() if (match := UNIT_SUFFIX.fullmatch(band.name)) else (band.name, "")
    unit = UNIT_SPELLINGS.get(unit.lower(), unit.lower())
    number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    standing = float(percentiles(np.array(value), ground))
    end = (
        f"top {_percent(np.mean(ground >= value))}"
        if standing >= 0.5
        else f"bottom {_percent(np.mean(ground <= value))}"
    )
    return f"{name} {number}{f' {unit}' * bool(unit)}, {end}", standing


def _percent(share: float) -> str:
    """Rounded up, so that a value is never said to be rarer than it is."""
    return "0.1%" if share <= 0.001 else f"{math.ceil(100 * share - 1e-9)}%"


def _aspect_in_words(band: Band, aspect: int, standing: float, here: np.ndarray, elsewhere: np.ndarray) -> str:
    """`here` is (channel, feature) for the band's channels, and `elsewhere` the same for ordinary cells."""
    part, feature, high, low = ASPECTS[aspect]
    is_high = here[:, feature].sum() > np.median(elsewhere[:, :, feature].sum(axis=1))
    if band.is_category:
        return ", near a contact" if here[:, WIDE_DEVIATION].any() and (part != LEVEL or len(here) == 1) else ""
    if part == LEVEL and (standing > 1 - STRIKING if is_high else standing < STRIKING):
        return ""
    return f", {high if is_high else low}"
