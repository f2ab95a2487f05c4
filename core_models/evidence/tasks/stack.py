"""Rasters and vector geology on one grid."""

from ...specs.evidence import Stack
from ..layers import stack_layers


def run(job: Stack) -> None:
    stack_layers(job.layers, job.geology, job.template, job.cell_size).save(job.output, job.scaling)
