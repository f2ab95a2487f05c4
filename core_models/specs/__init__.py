"""One declaration for each algorithm. Standard library only, so that QGIS can import it."""
