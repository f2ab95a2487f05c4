"""Gossan, as a QGIS plugin."""


def classFactory(iface: object) -> object:
    # Imported here, because tools without QGIS also load this file.
    from .plugin.gossan_plugin import GossanPlugin

    return GossanPlugin()
