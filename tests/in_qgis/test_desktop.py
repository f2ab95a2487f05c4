"""Algorithms as the desktop runs them: on live layers, in a background task."""

import time

import numpy as np
import psutil
import pytest
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsField,
    QgsGeometry,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from qgis.PyQt.QtCore import QEventLoop, QMetaType

from tests.analytic import UTM, dipoles, scatter, slope
from tests.gatan import write_gatan
from tests.in_qgis.gdal_files import band_names, centres, centres_of, crs_of, district, read, write_points, write_raster

POINTS = scatter(200)


@pytest.fixture
def project(plugin):
    yield QgsProject.instance()
    QgsProject.instance().clear()


def run(project, name, feedback=None, **parameters):
    """The results, or None on failure; and the context."""
    context, feedback, loop, outcome = QgsProcessingContext(), feedback or QgsProcessingFeedback(), QEventLoop(), []
    context.setProject(project)
    algorithm = QgsApplication.processingRegistry().algorithmById(f"gossan:{name}")
    assert algorithm.checkParameterValues(parameters, context) == (True, "")
    task = QgsProcessingAlgRunnerTask(algorithm, parameters, context, feedback)
    task.executed.connect(lambda succeeded, results: (outcome.append(results if succeeded else None), loop.quit()))
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    assert outcome[0] or feedback.isCanceled(), feedback.textLog()
    return outcome[0], context


def assert_kriged_slope(project, source, **parameters):
    out = run(project, "krige", INPUT=source, CELL_SIZE=100, OUTPUT="TEMPORARY_OUTPUT", **parameters)[0]["OUTPUT"]
    assert crs_of(out) == UTM
    np.testing.assert_allclose(read(out)[0, 5:-5, 5:-5], slope(*centres_of(out))[5:-5, 5:-5], atol=0.15)


def test_memory_layer_with_a_selection_heights_and_an_empty_feature(project):
    layer = QgsVectorLayer(f"PointZ?crs={UTM}&field=fid:string&field=v:double&field=when:date", "assays", "memory")
    for number, (x, y) in enumerate([*POINTS, *scatter(50, 1)]):
        feature = QgsFeature(layer.fields())
        feature.setAttributes(["same", float(slope(x, y)) if number < 200 else 999.0, None])
        feature.setGeometry(QgsGeometry.fromWkt(f"PointZ({x} {y} 5)") if number else QgsGeometry())
        layer.dataProvider().addFeature(feature)
    project.addMapLayer(layer)
    layer.selectByExpression("v < 999")
    assert_kriged_slope(project, QgsProcessingFeatureSourceDefinition(layer.id(), True))


def test_second_layer_with_a_filter_unsaved_edits_a_virtual_field_and_another_crs(project, tmp_path):
    path, values = tmp_path / "all.gpkg", slope(*POINTS.T) / 2
    values[:21] = 999
    write_points(path, scatter(9, 2), layer="first", half=np.arange(9.0))
    write_points(path, POINTS, "EPSG:32610", layer="second", half=values, good=np.arange(200) >= 20)
    layer = project.addMapLayer(QgsVectorLayer(f"{path}|layername=second", "second"))
    layer.setCrs(QgsCoordinateReferenceSystem(UTM))
    layer.setSubsetString("good")
    layer.addExpressionField("half * 2", QgsField("whole", QMetaType.Type.Double))
    layer.startEditing()
    layer.changeAttributeValue(21, layer.fields().indexOf("half"), float(slope(*POINTS[20]) / 2))
    assert_kriged_slope(project, layer, FIELDS=["whole"])
    layer.rollBack()


@pytest.mark.parametrize("view", ["selection", "limit", "expression", "filter", "edits", "joined"])
def test_each_view_of_a_geopackage_is_what_the_engine_gets(project, tmp_path, view):
    points = np.vstack([POINTS, scatter(50, 1)])
    values = np.where(np.arange(250) < 200, slope(*points.T), 999)
    layer = project.addMapLayer(QgsVectorLayer(write_points(tmp_path / "s.gpkg", points, v=values), "s"))
    source, field = QgsProcessingFeatureSourceDefinition(layer.id()), "v"
    if view == "selection":
        layer.selectByExpression("v < 999")
        source.selectedFeaturesOnly = True
    elif view == "limit":
        source.featureLimit = 200
    elif view == "expression":
        source.filterExpression = "v < 999"
    elif view == "filter":
        layer.setSubsetString("v < 999")
    elif view == "edits":
        layer.startEditing()
        layer.deleteFeatures(list(range(201, 251)))
    else:
        other = project.addMapLayer(QgsVectorLayer(write_points(tmp_path / "o.gpkg", points, v=slope(*points.T)), "o"))
        join, field = QgsVectorLayerJoinInfo(), "o_v"
        join.setJoinLayer(other), join.setJoinFieldName("fid"), join.setTargetFieldName("fid")
        layer.addJoin(join)
    assert_kriged_slope(project, source, FIELDS=[field])
    layer.rollBack()


def test_nodata_crs_and_name_set_only_in_qgis(project, tmp_path):
    values = np.random.default_rng(0).random((20, 30), np.float32)
    values[:3], values[5] = -0.1, 0
    layer = project.addMapLayer(QgsRasterLayer(write_raster(tmp_path / "a.tif", values, crs=None, nodata=0), "gravity"))
    layer.setCrs(QgsCoordinateReferenceSystem(UTM))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(-0.1, -0.1)])
    layer.dataProvider().setUseSourceNoDataValue(1, False)
    out = run(project, "stack", LAYERS=[layer], OUTPUT="TEMPORARY_OUTPUT")[0]["OUTPUT"]
    np.testing.assert_array_equal(read(out)[0], np.where(values < 0, np.nan, values))
    assert (band_names(out), crs_of(out)) == (["gravity"], UTM)


def test_a_virtual_raster_is_used_as_shown(project, tmp_path):
    import processing

    values = np.random.default_rng(0).random((20, 30), np.float32)
    layer = project.addMapLayer(QgsRasterLayer(write_raster(tmp_path / "a.tif", values), "a"))
    context = QgsProcessingContext()
    doubled = processing.run(
        "native:virtualrastercalc", {"LAYERS": [layer], "EXPRESSION": '"a@1" * 2'}, context=context
    )["OUTPUT"]
    out = run(project, "stack", LAYERS=[project.addMapLayer(doubled)], OUTPUT="TEMPORARY_OUTPUT")[0]["OUTPUT"]
    np.testing.assert_allclose(read(out)[0], 2 * values, rtol=1e-6)


def test_outputs_load_styled_and_magnetics_shaded(project, tmp_path):
    from qgis.core import QgsProcessingOutputLayerDefinition

    grid = write_raster(tmp_path / "m.tif", dipoles(*centres((131, 170))))
    destination = QgsProcessingOutputLayerDefinition(str(tmp_path / "f.tif"), project)
    results, context = run(
        project, "magneticfilters", INPUT=grid, FILTERS=["tilt", "analytic_signal"], OUTPUT=destination
    )
    assert band_names(results["OUTPUT"]) == ["tilt", "analytic_signal"]
    layer = QgsRasterLayer(results["OUTPUT"], "filtered")
    stops = layer.renderer().shader().rasterShaderFunction().colorRampItemList()
    shares = [(read(results["OUTPUT"])[0] < stop.value).mean() for stop in stops]
    np.testing.assert_allclose(shares, np.linspace(0, 1, 10), atol=0.03)
    context.layerToLoadOnCompletionDetails(results["OUTPUT"]).postProcessor().postProcessLayer(
        layer, context, QgsProcessingFeedback()
    )
    assert project.mapLayersByName("filtered (shading)")[0].renderer().type() == "hillshade"


def test_another_layers_style_is_never_replaced(project, tmp_path):
    grid, style = write_raster(tmp_path / "m.tif", dipoles(*centres((131, 170)))), tmp_path / "geology.qml"
    style.write_text("the user's own")
    for name in ("geology.tif", "up.tif", "geology.tif"):
        run(project, "upwardcontinuation", INPUT=grid, OUTPUT=str(tmp_path / name))
    assert style.read_text() == "the user's own"
    earlier = (tmp_path / "up.qml").read_text()
    run(project, "upwardcontinuation", INPUT=grid, HEIGHTS="900", OUTPUT=str(tmp_path / "up.tif"))
    assert (tmp_path / "up.qml").read_text() != earlier


def test_progress_arrives_and_cancelling_is_quick(project, tmp_path):
    evidence, deposits = district(tmp_path)
    feedback, asked = QgsProcessingFeedback(), []
    feedback.progressChanged.connect(
        lambda percent: percent >= 5 and (asked.append(time.monotonic()), feedback.cancel())
    )
    results, _ = run(
        project,
        "trainprospectivity",
        feedback,
        INPUT=evidence,
        DEPOSITS=deposits,
        EPOCHS=10**6,
        MODEL=str(tmp_path / "m.safetensors"),
    )
    assert time.monotonic() - asked[0] < 2
    assert results is None
    assert not list(tmp_path.glob("*.safetensors"))


def test_every_other_algorithm_runs_from_its_dialog(project, tmp_path):
    def outputs(name, **parameters):
        return run(project, name, **{"OUTPUT": "TEMPORARY_OUTPUT", **parameters})[0]

    evidence, deposits = district(tmp_path)
    rows = "".join(
        f"{x},{y},{slope(x, y)}\n" for x in range(495_000, 497_001, 200) for y in range(5_008_000, 5_010_000, 20)
    )
    (table := tmp_path / "t.csv").write_text("x,y,Cu\n" + rows)
    assert outputs("importassays", INPUT=str(table), CRS=UTM)["POINT_COUNT"] == 1100
    lines = outputs("importlines", INPUT=str(table), CRS=UTM)["OUTPUT"]
    assert outputs("gridflightlines", INPUT=lines, FIELD="Cu")["LINE_SPACING"] == pytest.approx(200, rel=0.02)
    np.testing.assert_array_equal(read(outputs("importgrid", INPUT=evidence)["OUTPUT"]), read(evidence))
    assert band_names(outputs("directionalderivative", INPUT=evidence, BAND=3, AZIMUTHS="30")["OUTPUT"]) == [
        "derivative_30"
    ]
    assert outputs("powerspectrum", INPUT=evidence)["OUTPUT"].endswith(".csv")
    assert outputs("pca", INPUT=evidence, COMPONENTS=3)["EXPLAINED_VARIANCE"] == pytest.approx(1)
    score = outputs("fuzzyoverlay", INPUT=evidence, RULES="Cu: high")["OUTPUT"]
    assert outputs("validateprospectivity", INPUT=score, DEPOSITS=deposits)["AUC"] > 0.95
    targets = outputs("delineatetargets", INPUT=score, DEPOSITS=deposits)["OUTPUT"]
    assert sum(target["deposits"] for target in QgsVectorLayer(targets).getFeatures()) == 14
    assert QgsVectorLayer(targets).labelsEnabled()
    maps = outputs(
        "comparesettings", INPUT=evidence, DEPOSITS=deposits, EXPERIMENTS=["stride"], EPOCHS=1, MAPS="TEMPORARY_OUTPUT"
    )["MAPS"]
    assert band_names(maps) == ["stride 1", "stride 2", "stride 3"]


def test_a_segmentation_lies_over_its_photograph_with_names_and_colours(project, tmp_path):
    run(project, "demomicrographs", OUTPUT=str(tmp_path))
    folders = {"IMAGES": str(tmp_path / "train_images"), "LABELS": str(tmp_path / "train_labels")}
    model = run(project, "trainmicrograph", **folders, STEPS=12, FOLDS=0, MODEL="TEMPORARY_OUTPUT")[0]["MODEL"]
    photograph = QgsRasterLayer(str(tmp_path / "test_images" / "simulated_test_1.png"))
    outputs = dict.fromkeys(("OUTPUT", "CONFIDENCE", "GRAINS"), "TEMPORARY_OUTPUT")
    results = run(project, "segmentmicrograph", INPUT=photograph, MODEL=model, **outputs)[0]
    minerals, grains = QgsRasterLayer(results["OUTPUT"]), QgsVectorLayer(results["GRAINS"])
    assert minerals.extent() == QgsRasterLayer(results["CONFIDENCE"]).extent() == photograph.extent()
    assert photograph.extent().contains(grains.extent()) and not grains.crs().isValid()
    assert {entry.value: (entry.label, entry.color.name()) for entry in minerals.renderer().classes()}[2] == (
        "pyrite",
        "#ff0000",
    )
    assert "pyrite" in [category.label() for category in grains.renderer().categories()]
    assert (
        run(project, "measuregrains", INPUT=minerals, OUTPUT="TEMPORARY_OUTPUT")[0]["GRAIN_COUNT"]
        == grains.featureCount()
    )
    assert run(project, "evaluatemicrograph", **folders, MODEL=model, OUTPUT="TEMPORARY_OUTPUT")[0]["ACCURACY"] > 0.4


def test_spectra_from_their_dialogs(project, tmp_path):
    def outputs(name, **parameters):
        return run(project, name, **{"OUTPUT": "TEMPORARY_OUTPUT", **parameters})[0]

    outputs("demospectra", OUTPUT=str(tmp_path))
    library = outputs("importspectra", INPUT=str(tmp_path / "simulated_library.csv"))["OUTPUT"]
    model = outputs("trainspectra", LIBRARY=library, FOLDS=0, EPOCHS=100, MODEL="TEMPORARY_OUTPUT")["MODEL"]
    assert outputs("identifyspectra", INPUT=str(tmp_path / "simulated_field.csv"), MODEL=model)["UNKNOWN_COUNT"] == 0
    cube = QgsRasterLayer(str(tmp_path / "simulated_cube.tif"))
    minerals = outputs("classifyspectra", INPUT=cube, MODEL=model)["OUTPUT"]
    layer = QgsRasterLayer(minerals)
    names = {entry.value: entry.label for entry in layer.renderer().classes()}
    assert [names[code] for code in read(minerals)[0].diagonal()[[0, 10, 40]]] == ["unknown", "muscovite", "calcite"]
    assert read(outputs("absorptionfeature", INPUT=cube)["OUTPUT"])[0, 10, 10] == pytest.approx(2200, abs=2)


def test_fringes_from_their_dialogs_and_from_a_file_that_qgis_cannot_open(project, tmp_path):
    def outputs(name, **parameters):
        return run(project, name, **{"OUTPUT": "TEMPORARY_OUTPUT", **parameters})[0]

    simulated = outputs("simulatefringes", SIZE=200, NOISE=0.1, TRUTH="TEMPORARY_OUTPUT")
    gatan = str(write_gatan(tmp_path / "a.dm4", read(simulated["OUTPUT"])[0], 0.055, "nm"))
    found = outputs("extractfringes", INPUT=gatan, IMAGE="TEMPORARY_OUTPUT")
    assert QgsRasterLayer(found["IMAGE"]).extent().buffered(1).contains(QgsVectorLayer(found["OUTPUT"]).extent())
    assert (
        outputs("comparefringes", INPUT=found["OUTPUT"], REFERENCE=simulated["TRUTH"], IMAGE=found["IMAGE"])["IOU"]
        > 0.6
    )
    assert 0.1 < read(outputs("fringebasemap", INPUT=gatan)["OUTPUT"]).mean() < 0.4


def test_a_worker_serves_the_next_job_with_no_file_open_and_goes_when_idle(project, tmp_path, monkeypatch):
    from gossan.processing_provider import engine

    workers = []
    for level in (1, 2):
        source = write_raster(tmp_path / "a.tif", np.full((9, 9), level))
        assert (
            read(run(project, "importgrid", INPUT=source, OUTPUT=str(tmp_path / "b.tif"))[0]["OUTPUT"]) == level
        ).all()
        workers.append(psutil.Process(engine.bench.idle[0].process.child.pid))
        assert not [file for file in workers[-1].open_files() if file.path.endswith(".tif")]
    assert workers[0] == workers[1]
    workers[0].kill()
    workers[0].wait(5)
    monkeypatch.setattr(engine, "IDLE_SECONDS", 0.5)
    run(project, "importgrid", INPUT=source, OUTPUT="TEMPORARY_OUTPUT")
    psutil.Process(engine.bench.idle[0].process.child.pid).wait(5)
    assert engine.bench.idle is None


def test_two_runs_at_once_do_not_disturb_each_other(project, tmp_path):
    algorithm, jobs = QgsApplication.processingRegistry().algorithmById("gossan:importgrid"), []
    for level in range(2):
        source = write_raster(tmp_path / f"{level}.tif", np.full((300, 300), level))
        context, parameters = QgsProcessingContext(), {"INPUT": source, "OUTPUT": str(tmp_path / f"out{level}.tif")}
        jobs.append((QgsProcessingAlgRunnerTask(algorithm, parameters, context), context))
        QgsApplication.taskManager().addTask(jobs[-1][0])
    while QgsApplication.taskManager().countActiveTasks():
        QgsApplication.processEvents()
        time.sleep(0.01)
    assert [np.unique(read(tmp_path / f"out{level}.tif")).tolist() for level in range(2)] == [[0], [1]]


def test_the_engine_gets_none_of_qgiss_variables(plugin, monkeypatch):
    from gossan.processing_provider.interpreter import environment

    for name in ("PYTHONHOME", "PYTHONEXECUTABLE", "PROJ_DATA", "GDAL_DATA", "LD_LIBRARY_PATH"):
        monkeypatch.setenv(name, "/qgis")
    monkeypatch.setenv("OSGEO4W_ROOT", "/osgeo")
    monkeypatch.setenv("PATH", "/osgeo/bin:/usr/bin")
    variables = environment()
    assert "/qgis" not in variables.values()
    assert variables["PATH"] == "/usr/bin"
