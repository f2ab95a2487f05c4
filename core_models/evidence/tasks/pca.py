"""Principal components of a stack."""

from ...formats.csv_output import save_table
from ...specs.evidence import Pca
from ..component_maps import map_components


def run(job: Pca) -> dict[str, float]:
    fitted, channels = map_components(job.input, job.output, job.decomposition)
    rows = zip(fitted.names, fitted.explained.tolist(), *fitted.loadings.T.tolist(), strict=True)
    save_table(job.loadings, ["component", "explained_variance", *channels], list(rows))
    if job.report:
        from ..report import write_components_report

        write_components_report(job.report, job, fitted, channels)
    return {"explained_variance": fitted.retained}
