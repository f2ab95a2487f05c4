"""The interface in the user's language. A catalogue in `i18n` maps each English text to its translation."""

import json
from functools import cache
from pathlib import Path

from qgis.core import QgsApplication

CATALOGUES = Path(__file__).parent / "i18n"
# QGIS's own name for the language, and the operating systems'.
LANGUAGES = {"zh-Hans": "zh-Hans", "zh_CN": "zh-Hans", "zh_SG": "zh-Hans", "zh": "zh-Hans"}


@cache
def catalogue() -> dict[str, str]:
    locale = QgsApplication.locale()
    path = CATALOGUES / f"{LANGUAGES.get(locale, locale)}.json"
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def tr(text: str) -> str:
    return catalogue().get(text, text)
