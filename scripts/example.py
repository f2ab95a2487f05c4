"""Prints the first example in docs/python.md, so that the tests and the install check run what the page shows."""

import re

from .package import ROOT


def example() -> str:
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    return str(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])


if __name__ == "__main__":
    print(example())
