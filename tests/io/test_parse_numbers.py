import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tsinsight.io.values import parse_rows


def test_numbers_equal_float_bit_for_bit():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=20_000) * 10.0 ** rng.integers(-30, 30, 20_000)
    cells = [format(number, style) for number in numbers for style in (".3g", ".8e", ".13g", ".12f", ".0f")]
    cells = [*cells, "-0", "0.0", "+1", "1.", ".5", "5e-324", "1e-300", "NaN"]
    assert parse_rows([",".join(cells)], ",", str).tobytes() == np.array(list(map(float, cells))).tobytes()


@pytest.mark.parametrize("cell", ["True", "1e", "1e 5", "1.2.3", "2-", "1-2", "-", ".", "N"])
def test_other_cells_are_no_numbers(cell):
    with pytest.raises(ValueError, match="is not a number"):
        parse_rows([f"1,{cell},2"], ",", str)


def test_a_large_table_of_mixed_blocks_is_exact():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(600, 500)).round(6)
    values[-1] = rng.normal(size=500)
    values[3, 400:] = values[300, 7] = np.nan
    rows = [",".join(map(repr, row)).replace("nan", "NaN") for row in values.tolist()]
    rows[3] = rows[3].replace(",NaN", "")
    assert_array_equal(parse_rows(rows, ",", str), values)
    rows[290] += "x"
    with pytest.raises(ValueError, match=r"^290: .* is not a number"):
        parse_rows(rows, ",", str)
