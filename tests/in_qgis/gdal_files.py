"""What tests/builders.py gives the engine's tests, through the GDAL that QGIS has."""

import numpy as np
from osgeo import gdal, ogr, osr

from tests.analytic import NORTH, UTM, WEST, planted_layers

FIELD_TYPES = {"b": ogr.OFTInteger, "i": ogr.OFTInteger64, "f": ogr.OFTReal, "U": ogr.OFTString}


def _system(crs):
    system = osr.SpatialReference()
    system.SetFromUserInput(crs)
    return system


def write_raster(path, values, crs=UTM, names=(), nodata=None):
    """With cells of 100 m."""
    values = np.asarray(values).reshape(-1, *np.shape(values)[-2:])
    with gdal.GetDriverByName("GTiff").Create(str(path), *values.shape[::-1], gdal.GDT_Float32) as file:
        file.SetGeoTransform((WEST, 100, 0, NORTH, 0, -100))
        if crs:
            file.SetSpatialRef(_system(crs))
        for number, band in enumerate(values):
            file.GetRasterBand(number + 1).WriteArray(band)
        for number, name in enumerate(names):
            file.GetRasterBand(number + 1).SetDescription(name)
        if nodata is not None:
            file.GetRasterBand(1).SetNoDataValue(nodata)
    return str(path)


def write_points(path, places, crs=UTM, layer=None, **columns):
    columns = {name: np.asarray(column) for name, column in columns.items()}
    driver = ogr.GetDriverByName("GPKG")
    with driver.Open(str(path), 1) if path.exists() else driver.CreateDataSource(str(path)) as file:
        table = file.CreateLayer(layer or path.stem, _system(crs), ogr.wkbPoint)
        for name, column in columns.items():
            table.CreateField(ogr.FieldDefn(name, FIELD_TYPES[column.dtype.kind]))
        table.StartTransaction()
        for row, (x, y) in enumerate(places):
            feature = ogr.Feature(table.GetLayerDefn())
            feature.SetGeometry(ogr.CreateGeometryFromWkt(f"POINT ({x} {y})"))
            for name, column in columns.items():
                feature.SetField(name, column[row].item())
            table.CreateFeature(feature)
        table.CommitTransaction()
    return str(path)


def read(path):
    with gdal.Open(str(path)) as file:
        return file.ReadAsArray().reshape(-1, file.RasterYSize, file.RasterXSize)


def band_names(path):
    with gdal.Open(str(path)) as file:
        return [file.GetRasterBand(number + 1).GetDescription() for number in range(file.RasterCount)]


def crs_of(path):
    with gdal.Open(str(path)) as file:
        return f"EPSG:{file.GetSpatialRef().GetAuthorityCode(None)}"


def centres(shape, west=WEST, north=NORTH, cell=100):
    rows, columns = np.indices(shape) + 0.5
    return west + cell * columns, north - cell * rows


def centres_of(path):
    with gdal.Open(str(path)) as file:
        west, cell, _, north, *_ = file.GetGeoTransform()
        return centres((file.RasterYSize, file.RasterXSize), west, north, cell)


def district(folder):
    """A stack in which only Cu marks the 14 deposits, and a layer of them."""
    layers, cells = planted_layers()
    places = np.column_stack([axis[tuple(cells.T)] for axis in centres(layers.shape[1:])])
    stack = write_raster(folder / "stack.tif", layers, names=["Zn", "Cu", "mag"])
    return stack, write_points(folder / "deposits.gpkg", places, name=[f"D{number}" for number in range(len(cells))])
