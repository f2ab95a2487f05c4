"""What a column's name says about its contents. It is only evidence: columns.py weighs it against the values."""

import re
import unicodedata
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from .units import ANY_SPELLING, OTHER_UNITS, concentration_unit

ELEMENTS = """Li Be B C N O F Na Mg Al Si P S Cl K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Rb Sr Y Zr Nb Mo Ru Rh
Pd Ag Cd In Sn Sb Te I Cs Ba La Ce Pr Nd Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Ra Th U"""
COMPOUNDS = """SiO2 TiO2 Al2O3 Fe2O3 Fe3O4 FeO MnO MgO CaO Na2O K2O P2O5 Cr2O3 BaO SrO SO3 SO4 CO2 H2O V2O5
Li2O WO3 U3O8 ZrO2 Nb2O5 Ta2O5 SnO2 NiO CuO ZnO PbO CoO Y2O3 La2O3 CeO2 Nd2O3 ThO2 Cs2O Rb2O BeO NO3 HCO3
LOI TOC TC REE TREO PGE"""
FULL_NAMES = """Au gold 金, Ag silver 银, Cu copper 铜, Pb lead 铅, Zn zinc 锌, Ni nickel 镍, Co cobalt 钴, As
arsenic 砷, Sb antimony 锑, Bi bismuth 铋, Mo molybdenum 钼, W tungsten 钨, Sn tin 锡, U uranium 铀, Th thorium 钍,
Cd cadmium 镉, Hg mercury 汞, Cr chromium 铬, Fe iron 铁, Mn manganese 锰, Ba barium 钡, Li lithium 锂, Pt platinum
铂, Pd palladium 钯, V vanadium 钒, Ti titanium 钛, B boron 硼, Be beryllium 铍, La lanthanum 镧, Nb niobium 铌, S
sulphur sulfur 硫, K potassium 钾, Na sodium 钠, Ca calcium 钙, Mg magnesium 镁, Al aluminium aluminum 铝, P
phosphorus 磷, Si silicon 硅, Se selenium 硒, Te tellurium 碲, Tl thallium 铊, Sr strontium 锶, Rb rubidium 铷, Zr
zirconium 锆, Y yttrium 钇, Ce cerium 铈, Sc scandium 钪, Ga gallium 镓, Ge germanium 锗, In indium 铟, Ta tantalum
钽, Cs caesium cesium 铯, Re rhenium 铼, F fluorine 氟, C carbon 碳, N nitrogen 氮"""
ANALYTES = {formula.lower(): formula for formula in (ELEMENTS + " " + COMPOUNDS).split()} | {
    name: symbol for symbol, *names in map(str.split, FULL_NAMES.split(",")) for name in names
}
_UNIT = re.compile(
    rf"(?<![a-z])(?:{ANY_SPELLING})(?![a-z])|pp[mb](?![a-z])|pct(?![a-z])|%|mg_?kg|gpt$", flags=re.IGNORECASE
)


class Kind(Enum):
    """What the words of a name point to."""

    ANALYTE = auto()
    MEASUREMENT = auto()
    IDENTIFIER = auto()
    BATCH = auto()
    BOOKKEEPING = auto()
    UNKNOWN = auto()


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{'|'.join(words.split())})\d*")


_BATCH = _any_of("batch job report certificate cert survey campaign workorder despatch dispatch 批次 批号")
_IDENTIFIER = _any_of(r"[fogu]?id objectid pk no nr num number key ref \w{2,}[号码] 样号")
# These tell about an assay, so they outweigh an element's name: Au_method, Cu_LOD.
_ABOUT_ASSAYS = _any_of(
    "code date year time method meth limit lod loq lor dl ldl udl mdl flag qual qualifier err error sd sigma 2sigma "
    "unit units 日期"
)
_DERIVED = _any_of(
    r"log ln clr ilr alr zscore score resid\w* anom\w* diff norm\w* std ratio rank dist distance density pc factor "
    r"d\d+[a-z]+ δ\w+ delta index cps"
)
_MEASUREMENT = _any_of(
    r"ph eh orp ec tds cond conductivity alkalinity salinity sus susc\w* magsus mag magnetics? tmi rmi rtp grav\w* "
    r"bouguer resistivity chargeability radon dose value grade assay result conc\w* nt mgal"
)
_BOOKKEEPING = _any_of(
    r"elev\w* rl alt altitude height z depth from to weight wgt mass dip azi\w* strike bearing zone utmzone epsg sheet "
    r"month day line fltline flight flt fiducial accuracy mesh 高程"
)
_SAMPLE = _any_of(r"samp\w* site\w* station\w* hole\w* lab name \w{2,}(?:id|num|no) row 样品\w*")


@dataclass(frozen=True)
class Heading:
    """`analyte` is a formula such as Au or Fe2O3, and `unit` one of concentration. Either may be blank."""

    words: tuple[str, ...]
    kind: Kind
    analyte: str = ""
    unit: str = ""


def words_of(name: str) -> tuple[str, ...]:
    """In lower case, cut at punctuation and at the capitals of CamelCase, but not inside a formula or pH."""
    words: list[str] = []
    for part in re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name)):
        is_whole = _analyte_of(part.lower()) or part.lower() in ("ph", "nt", "mgal", "eu", "us", "ms", "mv")
        words += [part] if is_whole else re.split(r"(?<=[a-z])(?=[A-Z])", part)
    return tuple(word.lower() for word in words)


def _analyte_of(word: str) -> str:
    """Totals and methods are often written against the formula: TFe2O3, AuFA, CUICP, Au1."""
    if word in ANALYTES or not word.isascii():
        return ANALYTES.get(word.removesuffix("含量"), "")
    stems = (word.removeprefix(prefix) for prefix in ("", "tot", "t") if word.startswith(prefix))
    for stem in stems:
        for end in range(len(stem), 1, -1):
            # A 't' for total goes only with a compound: east, tin and cut are not assays.
            is_compound = any(map(str.isdigit, stem[:end])) or stem[:end] in ("feo", "fe")
            suffixes = r"fa|aas?|icp\w*|xrf|ina+|og|eq|tot|\d+" + "|t|" * is_compound
            if stem[:end] in ANALYTES and (stem == word or is_compound) and re.fullmatch(suffixes, stem[end:]):
                return ANALYTES[stem[:end]]
    return {"eth": "Th"}.get(word, "")


@lru_cache(4096)
def heading(name: str) -> Heading:
    text = unicodedata.normalize("NFKC", name)
    stated = _UNIT.search(text)
    unit = concentration_unit(stated[0]) if stated else ""
    words = words_of(_UNIT.sub(" ", text))
    # Past the first word, a symbol may be a word or a unit of its own: Depth_in, Susc_SI.
    analytes = [
        found
        for place, word in enumerate(words)
        if (found := _analyte_of(word)) and (unit or not place or word not in ("in", "si", "i", "o"))
    ]
    analyte = next((found for found in analytes if len(found) > 1), "".join(analytes[:1]))
    kind = _kind(words, analyte, unit, is_ratio="/" in _UNIT.sub("", text) and len(set(analytes)) > 1)
    if kind == Kind.UNKNOWN and stated and stated[0].lower() == "wt":
        return Heading(words, Kind.BOOKKEEPING)
    return Heading(words, kind, analyte if kind == Kind.ANALYTE else "", unit)


def _kind(words: tuple[str, ...], analyte: str, unit: str, is_ratio: bool) -> Kind:
    def has(vocabulary: re.Pattern[str]) -> bool:
        return any(map(vocabulary.fullmatch, words))

    if has(_BATCH) and not (analyte and not _BATCH.fullmatch(words[-1])):
        return Kind.BATCH
    if words[-1:] == ("code",) and has(_SAMPLE) and not analyte:
        return Kind.IDENTIFIER
    if has(_ABOUT_ASSAYS):
        return Kind.BOOKKEEPING
    if has(_IDENTIFIER) and not unit:
        return Kind.IDENTIFIER
    if has(_DERIVED) or is_ratio or (analyte and "z" in words):
        return Kind.MEASUREMENT
    has_other_unit = len(words) > 1 and bool(re.fullmatch(OTHER_UNITS, words[-1])) and words[-1] != "g"
    if analyte and (unit or not (has_other_unit or (len(analyte) == 1 and has(_BOOKKEEPING)))):
        return Kind.ANALYTE
    if unit and unit != "%":
        return Kind.ANALYTE
    if has(_MEASUREMENT):
        return Kind.MEASUREMENT
    if has(_BOOKKEEPING):
        return Kind.BOOKKEEPING
    return Kind.IDENTIFIER if words and _SAMPLE.fullmatch(words[-1]) else Kind.UNKNOWN
