import csv
import io
from decimal import Decimal

import pytest

from cutline.base.spreadsheet import csv_lines, safe_cell


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+2", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1"])
def test_formulas_become_text(text):
    """Whatever a spreadsheet would evaluate gains an apostrophe."""
    assert safe_cell(text).startswith("'")


def test_formula_after_a_semicolon_becomes_text():
    """Excel in many countries starts a new cell at a semicolon."""
    assert safe_cell("Mug;=1+1") == "Mug;'=1+1"


def test_ordinary_values_survive_a_round_trip():
    """Text, numbers and missing values read back as they were."""
    text = "".join(csv_lines(["a", "b", "c", "d"], [['Café "A", B\nC', -3, Decimal("1.50"), None]]))
    rows = list(csv.reader(io.StringIO(text.encode().decode("utf-8-sig"), newline="")))
    assert rows == [["a", "b", "c", "d"], ['Café "A", B\nC', "-3", "1.50", ""]]
