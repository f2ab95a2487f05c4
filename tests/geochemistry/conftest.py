import pandas as pd
import pytest

from gossan.core_models.geochemistry.reading import read_assays
from tests.analytic import UTM


@pytest.fixture
def assays(tmp_path):
    """Reads text, a mapping of columns, or pairs of name and cells."""

    def read(table, crs=UTM, reader=read_assays, **options):
        if not isinstance(table, str):
            pairs = table.items() if isinstance(table, dict) else table
            table = pd.concat([pd.Series(cells, name=name) for name, cells in pairs], axis=1).to_csv(index=False)
        (tmp_path / "table.csv").write_text(table, encoding="utf-8")
        return reader(tmp_path / "table.csv", crs=crs, **options)

    return read
