"""A declared parameter as a Processing one."""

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

from ..core_models.specs.parameters import Holds, Kind, Parameter
from .translation import tr

SOURCE = Qgis.ProcessingSourceType
SOURCE_TYPES = {
    Holds.POINTS: [SOURCE.VectorPoint],
    Holds.LINES: [SOURCE.VectorLine],
    Holds.POLYGONS: [SOURCE.VectorPolygon],
    Holds.OUTLINES: [SOURCE.VectorPolygon, SOURCE.VectorLine],
    Holds.SHAPES: [SOURCE.VectorAnyGeometry],
    Holds.POINTS_OR_TABLE: [SOURCE.Vector],
    Holds.RASTERS: [SOURCE.Raster],
    Holds.ANYTHING: [SOURCE.MapLayer],
}


class RasterOrFile(QgsProcessingParameterRasterLayer):
    """A raster, or the path of a file that only the engine can open."""

    endings: tuple[str, ...] = ()

    def checkValueIsAcceptable(self, value: object, context: QgsProcessingContext | None = None) -> bool:
        return has_ending(value, self.endings) or super().checkValueIsAcceptable(value, context)


def has_ending(value: object, endings: tuple[str, ...]) -> bool:
    return isinstance(value, str) and value.lower().endswith(endings)


def definition_of(name: str, parameter: Parameter) -> QgsProcessingParameterDefinition:
    definition = _bare_definition(name, tr(parameter.label), parameter)
    definition.setHelp(tr(parameter.help))
    if parameter.is_advanced:
        definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return definition


def _bare_definition(name: str, label: str, own: Parameter) -> QgsProcessingParameterDefinition:
    optional, is_ticked, holds = not own.required, own.required or own.usual, SOURCE_TYPES[own.holds]
    match own.kind:
        case Kind.FEATURES:
            return QgsProcessingParameterFeatureSource(name, label, holds, optional=optional)
        case Kind.RASTER if own.endings:
            definition = RasterOrFile(name, label, optional=optional)
            definition.endings = own.endings
            return definition
        case Kind.RASTER:
            return QgsProcessingParameterRasterLayer(name, label, optional=optional)
        case Kind.LAYERS:
            return QgsProcessingParameterMultipleLayers(name, label, holds[0], optional=optional)
        case Kind.FILE if own.several:
            return QgsProcessingParameterMultipleLayers(name, label, Qgis.ProcessingSourceType.File, optional=optional)
        case Kind.FILE:
            filters = f"{own.filters};;All files (*.*)"
            return QgsProcessingParameterFile(name, label, optional=optional, fileFilter=filters)
        case Kind.FOLDER:
            return QgsProcessingParameterFile(
                name, label, Qgis.ProcessingFileParameterBehavior.Folder, optional=optional
            )
        case Kind.FIELD:
            return QgsProcessingParameterField(
                name, label, None, own.parent, allowMultiple=own.several, optional=optional
            )
        case Kind.BAND:
            return QgsProcessingParameterBand(name, label, own.default, own.parent, optional)
        case Kind.NUMBER | Kind.INTEGER:
            is_whole = own.kind == Kind.INTEGER
            kind = Qgis.ProcessingNumberParameterType.Integer if is_whole else Qgis.ProcessingNumberParameterType.Double
            return QgsProcessingParameterNumber(name, label, kind, own.default, optional, own.low, own.high)
        case Kind.CHOICE:
            default = list(own.default) if isinstance(own.default, tuple) else own.default
            return QgsProcessingParameterEnum(name, label, list(own.options), own.several, default, optional, True)
        case Kind.TEXT:
            return QgsProcessingParameterString(name, label, own.default, own.lines, optional)
        case Kind.SWITCH:
            return QgsProcessingParameterBoolean(name, label, own.default, optional)
        case Kind.CRS:
            return QgsProcessingParameterCrs(name, label, optional=optional)
        case Kind.EXTENT:
            return QgsProcessingParameterExtent(name, label, optional=optional)
        case Kind.RASTER_OUTPUT:
            return QgsProcessingParameterRasterDestination(name, label, None, optional, is_ticked)
        case Kind.VECTOR_OUTPUT:
            return QgsProcessingParameterVectorDestination(name, label, holds[0], None, optional, is_ticked)
        case Kind.FILE_OUTPUT:
            return QgsProcessingParameterFileDestination(name, label, own.filters, None, optional, is_ticked)
        case Kind.FOLDER_OUTPUT:
            return QgsProcessingParameterFolderDestination(name, label, None, optional, is_ticked)
