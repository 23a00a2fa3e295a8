import csv
import io

import pytest

from keenmeans._tables.reading import load_table


@pytest.fixture
def load(tmp_path):
    """Load synthetic text or bytes as a file."""

    def load(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_table(path, **options)

    return load


@pytest.fixture
def load_column(load):
    """Load cells as one column, beside a column of labels."""

    def load_column(cells, name="value", delimiter=";", **options):
        text = io.StringIO()
        rows = [("label", name), *((f"item {n}", cell) for n, cell in enumerate(cells))]
        csv.writer(text, delimiter=delimiter).writerows(rows)
        return load(text.getvalue(), **options)

    return load_column
