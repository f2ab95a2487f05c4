"""Runs the whole chain on a simulated survey through qgis_process, and saves a QGIS project and a picture."""

import sys
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsLayoutExporter,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemScaleBar,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsMapLayer,
    QgsMapLayerLegendUtils,
    QgsPrintLayout,
    QgsProject,
    QgsRasterLayer,
    QgsReferencedRectangle,
    QgsTextFormat,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF

from .profile import Profile


def run_chain(profile: Profile, folder: Path) -> None:
    from gossan.core_models.specs.demo import demo_parameters

    survey = folder / "survey"
    if not profile.run("checkengine")["results"]["READY"]:
        print("Installing the engine, which takes some minutes...", flush=True)
        profile.run("installengine")
    print("Simulating a survey...", flush=True)
    profile.run("demosurvey", OUTPUT=survey)
    print("Kriging, gridding, training, validating and mapping...", flush=True)
    answer = profile.run("mapprospectivity", **demo_parameters(survey, folder))
    print(answer["results"]["VERDICT"])


def draw(project: QgsProject, layers: list[QgsMapLayer], path: Path) -> None:
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.pageCollection().page(0).setPageSize(QgsLayoutSize(266, 172))
    frame = QgsLayoutItemMap(layout)
    frame.attemptSetSceneRect(QRectF(4, 14, 210, 154))
    frame.setLayers(layers)
    frame.zoomToExtent(layers[-1].extent())
    title, lettering = QgsLayoutItemLabel(layout), QgsTextFormat()
    lettering.setSize(15)
    title.setTextFormat(lettering)
    title.setText("Copper prospectivity of a simulated district")
    title.attemptSetSceneRect(QRectF(4, 4, 250, 9))
    legend = QgsLayoutItemLegend(layout)
    legend.setLinkedMap(frame)
    legend.setAutoUpdateModel(False)
    for node in legend.model().rootGroup().findLayers():
        if node.layer() not in layers:
            legend.model().rootGroup().removeChildNode(node)
        elif isinstance(node.layer(), QgsRasterLayer):
            # Only the colour ramp, without the band's name.
            QgsMapLayerLegendUtils.setLegendNodeOrder(node, [1])
            legend.model().refreshLayerLegend(node)
    legend.attemptMove(QgsLayoutPoint(215, 14))
    bar = QgsLayoutItemScaleBar(layout)
    bar.setLinkedMap(frame)
    bar.applyDefaultSize(Qgis.DistanceUnit.Kilometers)
    bar.setUnitsPerSegment(2.5)
    bar.attemptMove(QgsLayoutPoint(216, 155))
    for item in (frame, title, legend, bar):
        layout.addLayoutItem(item)
    if not QgsLayoutExporter(layout).renderPageToImage(0, dpi=110).save(str(path)):
        raise OSError(f"{path} could not be written.")


def present(folder: Path) -> None:
    from gossan.core_models.specs.demo import demo_file
    from gossan.plugin.layers import points

    project, survey = QgsProject.instance(), folder / "survey"
    withheld = points(demo_file(survey, "withheld_deposits"), "Withheld deposit", "star", "#39ff6a", 4.2)
    known = points(demo_file(survey, "known_deposits"), "Known deposit", "triangle", "white", 3)
    targets, score = (
        QgsVectorLayer(str(folder / "targets.gpkg"), "Target"),
        QgsRasterLayer(str(folder / "score.tif"), "Score"),
    )
    shown = [withheld, known, targets, score]
    hidden = [QgsRasterLayer(str(folder / f"{name}.tif"), name.capitalize()) for name in ("uncertainty", "evidence")]
    project.setCrs(score.crs())
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(score.extent(), score.crs()))
    for layer in shown + hidden:
        project.addMapLayer(layer, False)
        project.layerTreeRoot().addLayer(layer).setItemVisibilityChecked(layer in shown)
    project.write(str(folder / "demo.qgz"))
    draw(project, shown, folder / "map.png")
    outlines = [target.geometry() for target in targets.getFeatures()]
    found = sum(any(outline.intersects(site.geometry()) for outline in outlines) for site in withheld.getFeatures())
    print(f"{found} of {withheld.featureCount()} withheld deposits lie in targets.")
    print(f"See map.png, report.html and demo.qgz in {folder}")
    project.clear()


if __name__ == "__main__":
    output = Path(sys.argv[1]).resolve()
    installed = Profile(output / "profile")
    # From here on, gossan is the plugin as its ZIP installs it.
    sys.path.insert(0, str(installed.plugins))
    run_chain(installed, output)
    application = QgsApplication([], False)
    application.initQgis()
    present(output)
    application.exitQgis()
