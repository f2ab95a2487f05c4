"""The engine. It runs in a worker process and never imports qgis or osgeo."""
