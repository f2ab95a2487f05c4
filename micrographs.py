"""Map and measure the minerals in photographs of polished sections."""

from .core_models.micrographs.library import Segmenter, measure_grains, modal_analysis, simulate

__all__ = ["Segmenter", "measure_grains", "modal_analysis", "simulate"]
