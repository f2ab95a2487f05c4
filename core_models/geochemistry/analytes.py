"""Elements and compounds, by their formulas and by their names in the languages of geological surveys."""

import re
from functools import lru_cache

from .units import unaccented

ELEMENTS = """Li Be B C N O F Na Mg Al Si P S Cl K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Rb Sr Y Zr Nb Mo Ru Rh
Pd Ag Cd In Sn Sb Te I Cs Ba La Ce Pr Nd Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Ra Th U"""
COMPOUNDS = """SiO2 TiO2 Al2O3 Fe2O3 Fe3O4 FeO MnO MgO CaO Na2O K2O P2O5 Cr2O3 BaO SrO SO3 SO4 CO2 H2O V2O5
Li2O WO3 U3O8 ZrO2 Nb2O5 Ta2O5 SnO2 NiO CuO ZnO PbO CoO Y2O3 La2O3 CeO2 Nd2O3 ThO2 Cs2O Rb2O BeO Pr6O11 Tb4O7 HfO2
NO3 NH4 PO4 CO3 HCO3 CaCO3 BaSO4 CaF2 LOI TOC TGC Corg TC PGE PGM NdPr
REE TREE LREE MREE HREE REY TREY REO TREO LREO MREO HREO CREO 2E 3E 4E 6E 2PGE 3PGE 4PGE"""
FORMULAS = {formula.lower(): formula for formula in f"{ELEMENTS} {COMPOUNDS}".split()}
# Most languages write a Latin stem, marked here with a dash, and an ending of their own.
NAMES = """Au gold oro ouro or kulta guld gull золото 金, Ag silver silber plata prata argent hopea серебро 银,
Cu copper cobre cuivre kupari koppar kupfer медь 铜, Pb lead plomo plomb chumbo lyijy bly blei свинец 铅,
Zn zinc- cinc zink sinkki цинк 锌, Ni nickel niquel nikkel- никель 镍, Co cobalt- kobalt koboltti kobolt кобальт 钴,
As arsenic- arsenik arsen- arseeni мышьяк 砷, Sb antimon- antimoine сурьма 锑, Bi bismuth bismut- vismut- висмут 铋,
Mo molybden- molibden- molybdeeni molybdan молибден 钼, W tungsten- wolfram- volfram- вольфрам 钨,
Sn tin estano estanho etain tina tenn zinn олово 锡, U uran- uraani уран 铀, Th thor- tor- торий 钍,
Cd cadm- kadm- кадмий 镉, Hg mercur- elohopea kvicksilver quecksilber ртуть 汞, Cr chrom- crom- krom- хром 铬,
Fe iron hierro ferro fer rauta jarn eisen железо 铁, Mn manganes- mangan- mangaani марганец 锰, Ba bar- baryum барий 钡,
Li lith- lit- литий 锂, Pt platin- платина 铂, Pd pallad- palad- палладий 钯, V vanad- vanadin vanadiini ванадий 钒,
Ti titan- titaani титан 钛, B boron boro boori bor бор 硼, Be beryll- beril- бериллий 铍,
La lanthan- lantan- lantaani лантан 镧, Nb niob- ниобий 铌, S sulphur sulfur azufre soufre enxofre rikki svavel сера 硫,
K potass- potas- kalium калий 钾, Na sod- natrium натрий 钠, Ca calc- kals- kalc- кальций 钙, Mg magnes- магний 镁,
Al alumin- alumiini алюминий 铝, P phosphor- phosphorus fosfor- фосфор 磷, Si silicon silic- pii kisel кремний 硅,
Se selen- seleeni селен 硒, Te tellur- telur- telluuri теллур 碲, Tl thall- tall- tal- таллий 铊,
Sr stront- estronc- стронций 锶, Rb rubid- рубидий 铷, Zr zircon- circon- zirkon- цирконий 锆, Y yttr- itr- иттрий 钇,
Ce cer- церий 铈, Sc scand- skand- escand- скандий 钪, Ga gall- gal- галлий 镓,
Ge german- германий 锗, In ind- индий 铟,
Ta tantal- tantaali тантал 钽, Cs caes- ces- цезий 铯, Re rhen- ren- рений 铼, F fluorine fluoride fluor- фтор 氟,
C carbon carbono carbone hiili kol углерод 碳, N nitrogen- azote typpi kvave азот 氮, Cl chlorine chloride хлор 氯,
Br bromine bromide, I iodine, Nd neodym- neodim-, Pr praseodym-, Dy dyspros-, Tb terb-, Sm samar-, Eu europ-,
Gd gadolin-, Er erb-, Ho holm-, Tm thul-, Yb ytterb-, Lu lutet-, Hf hafn-, Rh rhod-, Ru ruthen-, Ir irid-, Os osm-,
SO4 sulfat- sulphate sulfaatti, NO3 nitrat- nitraatti, NO2 nitrite, PO4 phosphate fosfat-, NH4 ammonium,
HCO3 bicarbonate, SiO2 silica, Al2O3 alumina, LOI ппп ppc paf 烧失量"""
# A short stem is too like an ordinary word to stand without a Latin ending: bar, calc, lit.
SHORTEST_BARE_STEM = 5
# Symbols that are seldom anything else. Any other may be a word or an abbreviation: As_Received, Nb_ech, CO_FIPS.
UNMISTAKABLE = frozenset({"Au", "Ag", "Cu", "Pb", "Zn", "Ni", "Fe", "Mn", "Sb", "Bi", "Hg", "Cr", "Zr", "Rb", "Hf"})
# Russian tables often spell a symbol with the Cyrillic letters that look the same.
LOOK_ALIKES = str.maketrans("авсенкмортху", "abcehkmoptxy")
_METHOD = r"fa|aas?|icp\w*|xrf|ina+|og|eq|tot|\d+"


def _spellings(name: str) -> list[str]:
    if not name.endswith("-"):
        return [unaccented(name)]
    is_word = len(name) > SHORTEST_BARE_STEM or name in ("uran-", "zinc-", "krom-", "niob-", "crom-")
    endings = ("ium", "io", *(("", "um", "o", "e", "i", "y", "a") if is_word else ()))
    return [name[:-1] + ending for ending in endings]


_WORDS = {
    spelling: formula
    for formula, *names in map(str.split, NAMES.split(","))
    for name in names
    for spelling in _spellings(name)
    if spelling not in ("german", "germany", "europe", "europa", "samara", "zircon", "circon", "zirkon")
} | FORMULAS


@lru_cache(4096)
def analyte_of(word: str) -> str:
    """The formula that a word in lower case stands for, or ''.

    Totals and methods are often written against the formula: TFe2O3, TCu, AuFA, CUICP, Au1.
    """
    if word in _WORDS or not word.isascii():
        return _WORDS.get(word.removesuffix("含量")) or FORMULAS.get(word.translate(LOOK_ALIKES), "")
    # The copper that acid or cyanide dissolves is another quantity than total copper.
    if soluble := re.fullmatch(r"(as|cn)cu|cu(as|cn)", word):
        return f"{(soluble[1] or soluble[2]).upper()}Cu"
    if total := re.fullmatch(r"t(?:ot)?(cu|fe|zn|pb|ni|mo|mn)", word):
        return FORMULAS[total[1]]
    if re.fullmatch(r"[a-z]{2}2o3", word) and word[:2] in FORMULAS:
        return f"{FORMULAS[word[:2]]}2O3"
    for stem in (word.removeprefix(prefix) for prefix in ("", "tot", "t") if word.startswith(prefix)):
        for end in range(len(stem), 1, -1):
            # A 't' for total goes only with a compound: east, tin and cut are not assays.
            is_compound = any(map(str.isdigit, stem[1:end])) or stem[:end] in ("feo", "fe")
            is_known = stem[:end] in _WORDS and stem[0].isalpha() and (stem == word or is_compound)
            if is_known and re.fullmatch(_METHOD + "|t|" * is_compound, stem[end:]):
                return _WORDS[stem[:end]]
    return {"eth": "Th"}.get(word, "")


def is_unmistakable(word: str) -> bool:
    """Whether a word that names an analyte could hardly be anything else."""
    return analyte_of(word) in UNMISTAKABLE if len(word) <= 2 and word.isascii() else word != "tree"
