"""The demo's files and settings, for the panel, the command and `make demo`. Standard library only."""

from pathlib import Path

INCLINATION, DECLINATION = 58.0, -2.0


def demo_file(survey: Path, name: str) -> Path:
    return survey / f"simulated_{name}.{'tif' if name == 'magnetics' else 'gpkg'}"


def demo_parameters(survey: Path, folder: Path) -> dict[str, object]:
    """For mapprospectivity, from the flight lines."""
    return {
        "SAMPLES": demo_file(survey, "samples"),
        "FLIGHT_LINES": demo_file(survey, "flight_lines"),
        "FLIGHT_FIELD": "anomaly_nt",
        "LINE_FIELD": "line",
        "INCLINATION": INCLINATION,
        "DECLINATION": DECLINATION,
        "DEPOSITS": demo_file(survey, "known_deposits"),
        **usual_outputs(folder),
    }


def usual_outputs(folder: Path) -> dict[str, str]:
    names = {
        "OUTPUT": "score.tif",
        "TARGETS": "targets.gpkg",
        "UNCERTAINTY": "uncertainty.tif",
        "STACK": "evidence.tif",
        "MODEL": "model.safetensors",
        "REPORT": "report.html",
    }
    return {name: str(folder / file) for name, file in names.items()}
