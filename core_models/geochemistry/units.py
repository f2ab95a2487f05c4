"""Units of concentration, as laboratories spell them."""

import re
import unicodedata
from functools import lru_cache

IN_PPM = {"%": 1e4, "g/kg": 1e3, "oz/t": 34.2857, "ppm": 1.0, "g/t": 1.0, "ppb": 1e-3, "ppt": 1e-6}
SPELLINGS = {
    "%": r"(?:wt[._ ]?)?(?:%|pct|perc(?:ent)?)|wt",
    "g/kg": r"g[/_]kg",
    "oz/t": r"oz[/_ ]?(?:ton|t)|opt",
    "ppm": r"ppm|mg[/_ ]?(?:kg|l)|[μu]g[/_ ]?g|мг/кг",
    "g/t": r"g[/_ ]?t(?:onne)?|gpt|г/т",
    "ppb": r"ppb|[μu]g[/_ ]?(?:kg|l)|ng[/_ ]?g|mg/t",
    "ppt": r"ppt|ng[/_ ]?(?:kg|l)",
}
ANY_SPELLING = "|".join(SPELLINGS.values())
# Chinese reports give a mass fraction, as in w(Au)/10-9. It heads a column, and never follows a number in a cell.
POWER_OF_TEN = r"[x×*]?10\^?\(?-(?:[269]|12)"
POWERS = {"2": "%", "6": "ppm", "9": "ppb", "12": "ppt"}
OTHER_UNITS = (
    r"m|metres?|meters?|km|cm|mm|ft|feet|k?g|lbs?|deg(?:rees?|a)?|°|dd|nt|mgal|cps|[mk]v|kev|[mμu]a|[mμu]s[/_ ]?cm|si|"
    r"ohm[._ ]?m"
)


def plain(text: object) -> str:
    """Lower case, without the width forms and the odd minus sign that spreadsheets bring."""
    return "" if text is None else unicodedata.normalize("NFKC", str(text)).replace("−", "-").strip().lower()


def unaccented(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


@lru_cache(256)
def concentration_unit(text: str) -> str:
    """The usual spelling of a unit of concentration, or '' if the text is none."""
    spelt = plain(text).strip("()[]")
    if re.fullmatch(POWER_OF_TEN, spelt):
        return POWERS[spelt.rpartition("-")[2]]
    return next((unit for unit, spellings in SPELLINGS.items() if re.fullmatch(spellings, spelt)), "")


def is_unit(text: object) -> bool:
    return bool(re.fullmatch(f"{ANY_SPELLING}|{POWER_OF_TEN}|{OTHER_UNITS}", plain(text).strip("()[]")))


def factor(source: str, target: str) -> float:
    """What turns one unit of concentration into another. It is 1 if either is not stated."""
    return IN_PPM[source] / IN_PPM[target] if source in IN_PPM and target in IN_PPM else 1.0
