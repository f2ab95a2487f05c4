"""Where the layers and files among a run's parameters come from."""

from collections.abc import Iterator
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsProviderRegistry,
    QgsRasterDataProvider,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl

from ..core_models.engine.origins import PATH_TEXTS

# Any other kind of parameter may name a file or a layer, even an extent or a CRS.
PLAIN_KINDS = ("string", "field", "enum", "number", "band", "boolean")


def file_of(layer: QgsMapLayer) -> str:
    """The file behind a layer, or blank."""
    return _file_in(layer.providerType(), layer.source())


def _file_in(provider: str, source: str) -> str:
    return str(QgsProviderRegistry.instance().decodeUri(provider, source).get("path") or "")


def is_part(value: object) -> bool:
    """Whether a parameter's value takes only some of a layer's features."""
    return isinstance(value, QgsProcessingFeatureSourceDefinition) and bool(
        value.selectedFeaturesOnly or value.filterExpression or value.featureLimit >= 0
    )


def given(
    definition: QgsProcessingParameterDefinition, value: Any, context: QgsProcessingContext
) -> Iterator[QgsMapLayer | str]:
    """The layers in a parameter's value, and any other text in it that may be a path. It opens nothing."""
    if definition.isDestination() or (definition.type() in PLAIN_KINDS and definition.name() not in PATH_TEXTS):
        return
    if isinstance(value, list):
        for item in value:
            yield from given(definition, item, context)
    elif isinstance(value, QgsProcessingFeatureSourceDefinition):
        yield from given(definition, value.source, context)
    elif isinstance(value, QgsProperty):
        yield from given(definition, value.value(context.expressionContext())[0], context)
    elif isinstance(value, QgsMapLayer):
        yield value
    elif isinstance(value, str) and value:
        layer = QgsProcessingUtils.mapLayerFromString(value, context, False)
        yield value if layer is None else layer


def sources_of(item: QgsMapLayer | str, context: QgsProcessingContext) -> Iterator[str]:
    """Its own, and those of the layers that it is joined to or calculated from."""
    if isinstance(item, str):
        yield item
        return
    yield from (item.source(), file_of(item))
    for part in parts_of(item, context):
        yield from sources_of(part, context)


def parts_of(layer: QgsMapLayer, context: QgsProcessingContext) -> Iterator[QgsMapLayer | str]:
    if isinstance(layer, QgsVectorLayer):
        yield from (join.joinLayer() for join in layer.vectorJoins() if join.joinLayer() is not None)
    if layer.providerType() == "virtualraster":
        yield from (
            part.uri for part in QgsRasterDataProvider.decodeVirtualRasterProviderUri(layer.source())[0].rInputLayers
        )
    if layer.providerType() == "virtual":
        for part in QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(layer.source().encode())).sourceLayers():
            yield _file_in(part.provider(), part.source())
        others = (context.getMapLayer(link.layerId()) for link in layer.dataProvider().dependencies())
        yield from (other for other in others if other is not None)
