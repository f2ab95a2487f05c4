import re
from contextlib import chdir
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The variables that the example in the docs leaves, and the path of its model."""
    page = (Path(__file__).parents[2] / "docs" / "fringes.md").read_text(encoding="utf-8")
    variables = {"path": tmp_path_factory.mktemp("example") / "fringes.safetensors"}
    with chdir(variables["path"].parent):
        exec(re.search("```python\n(.*?)```", page, re.DOTALL)[1], variables)
    return variables
