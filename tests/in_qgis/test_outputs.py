"""In QGIS too, outputs destroy nothing, and a command is offered only if it gives the same answer."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)

from tests.analytic import UTM, scatter
from tests.disks import full_at, sizes_short_of, snapshot
from tests.in_qgis.gdal_files import write_points, write_raster

NOISE, POINTS = np.random.default_rng(0).random((40, 40)), scatter(60)


@pytest.fixture
def context(plugin):
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    yield context
    QgsProject.instance().clear()


def run(context, name, **parameters):
    import processing

    return processing.run(name if ":" in name else f"gossan:{name}", parameters, context=context)


def assert_refused(context, name, file, **parameters):
    before = Path(file).read_bytes()
    with pytest.raises(QgsProcessingException, match="would overwrite the input"):
        run(context, name, **{"OUTPUT": str(file)} | parameters)
    assert Path(file).read_bytes() == before


def test_the_files_behind_raster_layers_are_safe(context, tmp_path):
    grid, other = (write_raster(tmp_path / name, NOISE) for name in ("é m.tif", "other.tif"))
    gdal.BuildVRT(inner := str(tmp_path / "inner.vrt"), grid).FlushCache()
    gdal.BuildVRT(outer := str(tmp_path / "outer.vrt"), inner).FlushCache()
    layer = context.project().addMapLayer(QgsRasterLayer(grid, "a"))
    doubled = run(context, "native:virtualrastercalc", LAYERS=[layer], EXPRESSION='"a@1" * 2')["OUTPUT"]
    # Unless the project owns it, a refusal's traceback keeps the layer until QGIS has exited, and Python crashes.
    context.project().addMapLayer(doubled)
    for source in (outer, f"GTIFF_DIR:1:{grid}", f"gdal://{grid}", layer.id(), layer.name(), doubled):
        assert_refused(context, "stack", grid, LAYERS=[other, source])
        assert_refused(context, "upwardcontinuation", grid, INPUT=source)
    assert_refused(context, "krige", grid, INPUT=write_points(tmp_path / "s.gpkg", POINTS, v=POINTS[:, 0]), EXTENT=grid)


def test_the_files_behind_vector_layers_are_safe(context, tmp_path):
    add, score = context.project().addMapLayer, write_raster(tmp_path / "score.tif", NOISE)
    path = write_points(tmp_path / "s.gpkg", POINTS, v=POINTS[:, 0])
    gdal.VectorTranslate(table := str(tmp_path / "é t.csv"), path, layerCreationOptions=["GEOMETRY=AS_XY"]).FlushCache()
    stored, joined = add(QgsVectorLayer(path, "s")), add(QgsVectorLayer(write_points(tmp_path / "j.gpkg", POINTS), "j"))
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(stored), join.setJoinFieldName("fid"), join.setTargetFieldName("fid")
    joined.addJoin(join)
    stored.selectAll()
    for file, source in (
        (path, QgsProcessingFeatureSourceDefinition(stored.id(), True)),
        (path, joined),
        (path, add(QgsVectorLayer("?query=SELECT * FROM s", "query", "virtual"))),
        (path, add(QgsVectorLayer(f"?layer=ogr:{path}:e:UTF-8", "embedded", "virtual"))),
        (table, add(QgsVectorLayer(f"{Path(table).as_uri()}?xField=X&yField=Y&crs={UTM}", "t", "delimitedtext"))),
    ):
        outputs = {"OUTPUT": str(tmp_path / "r.html"), "CURVE": file}
        assert_refused(context, "validateprospectivity", file, INPUT=score, DEPOSITS=source, **outputs)


def test_folders_and_lists_of_files_are_safe(context, tmp_path):
    paths = [str(tmp_path / name) for name in ("a.csv", "b.csv")]
    for path in paths:
        Path(path).write_text("a certificate")
    assert_refused(context, "importspectra", paths[0], FOLDER=str(tmp_path))
    for files in (paths, paths[1]):
        assert_refused(context, "importassays", paths[1], INPUT=files, TABLE=paths[1], OUTPUT=str(tmp_path / "a.gpkg"))


@pytest.mark.parametrize("name", ["a.tif", "a.gpkg"])
def test_a_disk_that_fills_while_the_style_is_saved(context, tmp_path, name):
    from gossan.core_models.engine.errors import InputError
    from gossan.core_models.engine.staging import staged
    from gossan.processing_provider import styles

    write_raster(tmp_path / "a.tif", NOISE), write_points(tmp_path / "a.gpkg", POINTS, rank=np.arange(60))
    out, style = tmp_path / "out" / name, styles.values if name == "a.tif" else styles.targets

    def write(size):
        with staged({"OUTPUT": str(out)}, {}, []) as paths:
            shutil.copy(tmp_path / name, paths["OUTPUT"])
            with full_at(size):
                styles.save_styles([(paths["OUTPUT"], str(out), style)])

    write(10**9)
    earlier = snapshot(out.parent)
    # QGIS puts random colours in a style, so its length varies.
    for size in sizes_short_of(max(map(len, earlier.values())) - 500):
        with pytest.raises((InputError, QgsProcessingException), match="disk full"):
            write(size)
        assert snapshot(out.parent) == earlier


def test_a_layer_is_never_passed_to_the_engine_cut_short(context, tmp_path):
    from gossan.processing_provider.export import Exporter

    points = QgsVectorLayer(write_points(tmp_path / "s.gpkg", POINTS, v=POINTS[:, 0]) + "|subset=v > 0")
    for layer in (points, QgsRasterLayer(write_raster("/vsimem/a.tif", NOISE))):
        exporter = Exporter(str(tmp_path), context, QgsProcessingFeedback())
        for size in sizes_short_of(Path(exporter.layer(layer).path).stat().st_size):
            with pytest.raises(QgsProcessingException, match="disk full"), full_at(size):
                exporter.layer(layer)


def test_of_two_outputs_with_one_name_the_first_gets_the_style(context, tmp_path):
    from gossan.processing_provider import styles

    grid, sites = write_raster(tmp_path / "grid.tif", NOISE), write_points(tmp_path / "sites.gpkg", POINTS)
    styles.save_styles(
        [(grid, str(tmp_path / "a.tif"), styles.values), (sites, str(tmp_path / "a.shp"), styles.fringes)]
    )
    assert [path.name for path in tmp_path.glob("*.qml")] == ["grid.qml"]


@pytest.mark.parametrize("change", ["none", "filter", "selection", "edits", "crs", "nodata", "own nodata", "encoding"])
def test_the_dialog_offers_a_command_only_if_it_gives_the_same_answer(context, tmp_path, change):
    gdal.VectorTranslate(shapes := str(tmp_path / "s.shp"), write_points(tmp_path / "s.gpkg", POINTS)).FlushCache()
    score = context.project().addMapLayer(QgsRasterLayer(write_raster(tmp_path / "a.tif", NOISE, nodata=0), "score"))
    sites = context.project().addMapLayer(QgsVectorLayer(shapes, "sites"))
    {
        "filter": lambda: sites.setSubsetString("fid < 9"),
        "encoding": lambda: sites.setProviderEncoding("GBK"),
        "edits": lambda: (sites.startEditing(), sites.deleteFeature(1)),
        "crs": lambda: sites.setCrs(QgsCoordinateReferenceSystem("EPSG:32632")),
        "nodata": lambda: score.dataProvider().setUserNoDataValue(1, [QgsRasterRange(0, 0.1)]),
        "own nodata": lambda: score.dataProvider().setUseSourceNoDataValue(1, False),
    }.get(change, tuple)()
    deposits = QgsProcessingFeatureSourceDefinition(sites.id(), change == "selection")
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("gossan:delineatetargets")
    command, is_offered = algorithm.asQgisProcessCommand({"INPUT": score.id(), "DEPOSITS": deposits}, context)
    assert is_offered == (change in ("none", "filter")) == ("s.shp" in command)
    assert ("fid < 9" in command) == (change == "filter")
    sites.rollBack()
