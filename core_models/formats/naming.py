"""Names that must differ, even to formats that ignore case."""

from collections.abc import Iterable


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with _2, _3 and so on after repeats."""
    taken: dict[str, str] = {}
    for stem in names:
        name, copy = stem, 1
        while name.casefold() in taken:
            copy += 1
            name = f"{stem}_{copy}"
        taken[name.casefold()] = name
    return list(taken.values())
