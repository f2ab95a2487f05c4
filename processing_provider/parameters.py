"""Short constructors for parameters. Anything with a default is optional."""

from collections.abc import Sequence
from typing import TypeAlias

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorDestination,
)

from ..core_models.files.layer import GATAN_ENDINGS

Parameter: TypeAlias = QgsProcessingParameterDefinition

POINTS = Qgis.ProcessingSourceType.VectorPoint
LINES = Qgis.ProcessingSourceType.VectorLine
POLYGONS = Qgis.ProcessingSourceType.VectorPolygon
OUTLINES = [POLYGONS, LINES]
SHAPES = Qgis.ProcessingSourceType.VectorAnyGeometry
RASTERS = Qgis.ProcessingSourceType.Raster
LAYERS = Qgis.ProcessingSourceType.MapLayer

MODEL_FILES = "Gossan models (*.safetensors)"
HTML_FILES = "HTML files (*.html)"
TABLE_FILES = "Tables (*.csv *.txt *.xlsx)"
CSV_FILES = "CSV files (*.csv)"


def advanced(*parameters: Parameter) -> list[Parameter]:
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return list(parameters)


def _helped(parameter: Parameter, help: str) -> Parameter:
    parameter.setHelp(help)
    return parameter


def features(
    name: str,
    label: str,
    kind: Qgis.ProcessingSourceType | list[Qgis.ProcessingSourceType],
    required: bool = False,
    help: str = "",
) -> Parameter:
    kinds = kind if isinstance(kind, list) else [kind]
    return _helped(QgsProcessingParameterFeatureSource(name, label, kinds, optional=not required), help)


def raster(name: str, label: str, required: bool = False, help: str = "") -> Parameter:
    return _helped(QgsProcessingParameterRasterLayer(name, label, optional=not required), help)


class HrtemParameter(QgsProcessingParameterRasterLayer):
    """A raster, or the path of a DigitalMicrograph file, which QGIS cannot open."""

    def checkValueIsAcceptable(self, value: object, context: QgsProcessingContext | None = None) -> bool:
        return is_gatan(value) or super().checkValueIsAcceptable(value, context)


def is_gatan(value: object) -> bool:
    return isinstance(value, str) and value.lower().endswith(GATAN_ENDINGS)


def is_netcdf(value: object) -> bool:
    return isinstance(value, str) and value.lower().endswith((".nc", ".nc4"))


def hrtem(name: str) -> Parameter:
    return _helped(HrtemParameter(name, "HRTEM image"), "A raster, or a DM3 or DM4 file.")


def layers(name: str, label: str, kind: Qgis.ProcessingSourceType, required: bool = False, help: str = "") -> Parameter:
    return _helped(QgsProcessingParameterMultipleLayers(name, label, kind, optional=not required), help)


def files(name: str, label: str, required: bool = False, help: str = "") -> Parameter:
    return layers(name, label, Qgis.ProcessingSourceType.File, required, help)


def sites(name: str, label: str, help: str) -> Parameter:
    return features(name, label, Qgis.ProcessingSourceType.Vector, help=help)


def file(name: str, label: str, filters: str, required: bool = False, help: str = "") -> Parameter:
    filters += ";;All files (*.*)"
    return _helped(QgsProcessingParameterFile(name, label, optional=not required, fileFilter=filters), help)


def folder(name: str, label: str, required: bool = False, help: str = "") -> Parameter:
    kind = Qgis.ProcessingFileParameterBehavior.Folder
    return _helped(QgsProcessingParameterFile(name, label, kind, optional=not required), help)


def field(
    name: str, label: str, parent: str, several: bool = False, required: bool = False, help: str = ""
) -> Parameter:
    return _helped(
        QgsProcessingParameterField(name, label, None, parent, allowMultiple=several, optional=not required), help
    )


def band() -> Parameter:
    return QgsProcessingParameterBand("BAND", "Band", 1, "INPUT", optional=True)


def number(
    name: str, label: str, default: float | None = None, low: float = 0, high: float = 1e12, help: str = ""
) -> Parameter:
    kind = Qgis.ProcessingNumberParameterType.Double
    return _helped(QgsProcessingParameterNumber(name, label, kind, default, True, low, high), help)


def length(name: str, label: str, help: str = "") -> Parameter:
    """Above zero."""
    return number(name, label, low=1e-6, help=help)


def integer(
    name: str, label: str, default: int | None = None, low: int = 0, high: int = 10**9, help: str = ""
) -> Parameter:
    kind = Qgis.ProcessingNumberParameterType.Integer
    return _helped(QgsProcessingParameterNumber(name, label, kind, default, True, low, high), help)


def choice(name: str, label: str, options: Sequence[str], default: str = "", help: str = "") -> Parameter:
    parameter = QgsProcessingParameterEnum(name, label, list(options), False, default or options[0], True, True)
    return _helped(parameter, help)


def choices(name: str, label: str, options: Sequence[str], default: Sequence[str] = (), help: str = "") -> Parameter:
    return _helped(
        QgsProcessingParameterEnum(name, label, list(options), True, list(default) or None, True, True), help
    )


def text(name: str, label: str, default: str | None = None, lines: bool = False, help: str = "") -> Parameter:
    return _helped(QgsProcessingParameterString(name, label, default, lines, True), help)


def switch(name: str, label: str, default: bool = False, help: str = "") -> Parameter:
    return _helped(QgsProcessingParameterBoolean(name, label, default, True), help)


def crs(label: str) -> Parameter:
    return QgsProcessingParameterCrs("CRS", label, optional=True)


def extent() -> Parameter:
    return QgsProcessingParameterExtent("EXTENT", "Extent", optional=True)


def raster_output(name: str, label: str, required: bool = False, usual: bool = False) -> Parameter:
    """`usual` outputs are ticked in the dialog, though scripts may leave them out."""
    return QgsProcessingParameterRasterDestination(name, label, None, not required, required or usual)


def vector_output(
    name: str, label: str, kind: Qgis.ProcessingSourceType, required: bool = False, usual: bool = False
) -> Parameter:
    return QgsProcessingParameterVectorDestination(name, label, kind, None, not required, required or usual)


def file_output(name: str, label: str, filters: str, required: bool = False, usual: bool = False) -> Parameter:
    return QgsProcessingParameterFileDestination(name, label, filters, None, not required, required or usual)


def folder_output(name: str, label: str, required: bool = True) -> Parameter:
    return QgsProcessingParameterFolderDestination(name, label, None, not required, required)
