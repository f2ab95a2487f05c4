"""Reading and writing: rasters, vectors, tables and their coordinate systems."""
