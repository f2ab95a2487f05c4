"""A parameter's value as the engine's task takes it."""

from typing import Any

from qgis.core import (
    NULL,
    Qgis,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingParameters,
    QgsProperty,
)

from ..core_models.specs.parameters import Holds, Parameter
from .export import Exporter, crs_text
from .parameters import has_ending
from .sources import is_part


def is_blank(value: object) -> bool:
    return value is None or value == NULL or (isinstance(value, str | list) and not value)


def argument(
    declared: Parameter, definition: QgsProcessingParameterDefinition, parameters: dict[str, Any], exporter: Exporter
) -> object:
    """None when the parameter is blank, so that its declared default applies."""
    value, kind = parameters.get(definition.name()), definition.type()
    if isinstance(value, QgsProperty):
        value = value.value(exporter.context.expressionContext())[0]
    if is_blank(value):
        return None
    read, asked = QgsProcessingParameters, (definition, parameters, exporter.context)

    def loaded(found: Any) -> Any:
        if found is None:
            raise QgsProcessingException(f"{definition.name()}: '{value}' could not be opened as a layer.")
        return found

    if kind == "source":
        source = loaded(read.parameterAsSource(*asked))
        is_whole = not is_part(value)
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            value = value.source
        layer = read.parameterAsVectorLayer(definition, value, exporter.context)
        if declared.holds == Holds.POINTS_OR_TABLE and layer and not layer.isSpatial():
            return exporter.table(layer, is_whole)
        return exporter.features(source, layer, is_whole)
    if has_ending(value, declared.endings) and read.parameterAsRasterLayer(*asked) is None:
        return value
    if kind == "raster":
        return exporter.layer(loaded(read.parameterAsRasterLayer(*asked)))
    if kind == "multilayer" and definition.layerType() == Qgis.ProcessingSourceType.File:
        return read.parameterAsFileList(definition, value, exporter.context)
    if kind == "multilayer":
        layers = read.parameterAsLayerList(*asked)
        if isinstance(value, list) and len(layers) < len(value):
            raise QgsProcessingException(f"{definition.name()}: one of {value} could not be opened as a layer.")
        return [exporter.layer(layer) for layer in loaded(layers or None)]
    if kind == "file":
        return read.parameterAsFile(*asked)
    if kind == "field" and definition.allowMultiple():
        return read.parameterAsStrings(*asked)
    if kind == "enum":
        return read.parameterAsEnumStrings(*asked) if definition.allowMultiple() else read.parameterAsEnumString(*asked)
    if kind == "number":
        whole = definition.dataType() == Qgis.ProcessingNumberParameterType.Integer
        return read.parameterAsInt(*asked) if whole else read.parameterAsDouble(*asked)
    if kind == "band":
        return read.parameterAsInt(*asked)
    if kind == "boolean":
        return read.parameterAsBoolean(*asked)
    if kind == "crs":
        crs = read.parameterAsCrs(*asked)
        if not crs.isValid() and isinstance(value, str):
            raise QgsProcessingException(f"{definition.name()}: '{value}' is not a known CRS.")
        return crs_text(crs)
    if kind == "extent":
        box = read.parameterAsExtent(*asked)
        if box.isEmpty():
            raise QgsProcessingException(f"{definition.name()} has no area. Give it as xmin,xmax,ymin,ymax.")
        bounds = box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
        return {"bounds": bounds, "crs": crs_text(read.parameterAsExtentCrs(*asked))}
    # qgis_process makes a list of a parameter that is given twice.
    return ",".join(map(str, value)) if isinstance(value, list) else read.parameterAsString(*asked)
