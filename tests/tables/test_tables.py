import re

import pytest

from tsinsight.tables.latex import to_latex
from tsinsight.tables.text import Table


def tabulars(latex):
    bodies = re.findall(r"(?:\\begin\{tabular\}|\\endfirsthead)(.*?)\\end\{", latex, flags=re.DOTALL)
    return [[line.removesuffix(r" \\").split(" & ") for line in body.splitlines() if "&" in line] for body in bodies]


@pytest.mark.parametrize("name", ["insight", "long" * 30])
def test_a_large_latex_table_is_cut_to_the_page_width_and_keeps_every_cell(name):
    selectors = [f"{name}{column}" for column in range(15)]
    rows = [[f"set{row}", *(f"{row}.{column}" for column in range(15))] for row in range(105)]
    parts = tabulars(to_latex([Table("Accuracy", ["dataset", *selectors], rows)]))
    for header, *body in parts:
        assert header[0] == "dataset" and len(body) == 105
        assert len(header) == 2 or len("  ".join(header)) <= 84
    cells = [
        (row[0], *pair) for header, *body in parts for row in body for pair in zip(header[1:], row[1:], strict=True)
    ]
    assert sorted(cells) == sorted((row[0], *pair) for row in rows for pair in zip(selectors, row[1:], strict=True))


def test_a_small_latex_table_stays_whole():
    latex = to_latex([Table("Settings", ["setting", "value"], [["seed", "0"]], text_columns=2)])
    assert tabulars(latex) == [[["setting", "value"], ["seed", "0"]]]
    assert "longtable" not in latex and "continued" not in latex and "clearpage" not in latex


def test_latex_never_has_more_tables_waiting_than_it_can_hold():
    latex = to_latex([Table("Accuracy", ["dataset", "full"], [["Trace", "1.000"]])] * 150)
    counts = [len(tabulars(stretch)) for stretch in latex.split(r"\clearpage")]
    assert sum(counts) == 150 and max(counts) <= 52
