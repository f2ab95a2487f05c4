"""What a column's name says about its contents."""

import re
import unicodedata

ELEMENTS = """Li Be B C N O F Na Mg Al Si P S Cl K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Rb Sr Y Zr Nb Mo Ru Rh
Pd Ag Cd In Sn Sb Te I Cs Ba La Ce Pr Nd Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Ra Th U"""
FULL_NAMES = """gold silver copper lead zinc nickel cobalt arsenic antimony bismuth molybdenum tungsten tin uranium
thorium cadmium mercury chromium iron manganese barium lithium platinum palladium vanadium titanium sulphur sulfur"""
CHINESE = "金银铜铅锌镍钴砷锑铋钼钨锡铀钍镉汞铬铁锰钡锂铂钯钒钛硼铍镧铌"

_SYMBOLS = "|".join(ELEMENTS.lower().split())
_UNITS = r"pp[mbt]|pct|perc(ent)?|wt|gpt|g_t|[mu]g_?kg|%"
_ANALYTE = re.compile(
    rf"(({_SYMBOLS})(\d?o\d?t?)?|loi|{'|'.join(FULL_NAMES.split())})({_UNITS})?([^a-z0-9].*)?|[{CHINESE}]([\W_a-z含].*)?"
)
_DERIVED = re.compile(r"(^|[^a-z])(log\d*|ln|clr|ilr|alr|z|zscore|score|resid\w*|anom\w*|diff|norm\w*|std)($|[^a-z])")
_HAS_UNIT = re.compile(rf".+?(?<![a-z])({_UNITS}|g/t|[mμu]g/kg).*|.*pp[mb]")
_COORDINATE = {
    "x": r"x|east(ing)?s?|lon(g|gitude)?|lng|e|xcoord\w*|(utm|mga|amg)\d*[ex]|经度|横坐标|东坐标|x坐标",
    "y": r"y|north(ing)?s?|lat(itude)?|n|ycoord\w*|(utm|mga|amg)\d*[ny]|纬度|纵坐标|北坐标|y坐标",
}
_BOOKKEEPING = re.compile(
    r"f?id|\w*objectid|[og]id|pk|no|nr|num(ber)?|index|row|key|code|sample(id|no|num\w*)?|site(id)?|station|line|flight"
    r"|batch|job|lab|survey|year|date|time|zone|epsg|z|rl|elev(ation)?|alt(itude)?|.*[号码]|日期|高程"
)


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower()


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", _plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def names_an_analyte(name: str) -> bool:
    """An element or oxide as measured: Cu, AS_, Au_ppb or Fe2O3 (%), but not Cu_residual."""
    return bool(_ANALYTE.fullmatch(_plain(name))) and not _DERIVED.search(_plain(name))


def coordinate_axis(name: str) -> str:
    """'x', 'y' or ''. A bare Y or N counts, though it may be yttrium or nitrogen."""
    if _HAS_UNIT.fullmatch(_plain(name)):
        return ""
    words = [_plain(name), *_words(name)]
    return next((axis for axis, names in _COORDINATE.items() if any(re.fullmatch(names, word) for word in words)), "")


def names_bookkeeping(name: str) -> bool:
    """An identifier, date or height: a number, but not a measurement of the sample."""
    if _HAS_UNIT.fullmatch(_plain(name)):
        return False
    words = _words(name) or [""]
    return any(_BOOKKEEPING.fullmatch(word) for word in (words[-1], "".join(words))) or words[0] in ("id", "sample")
