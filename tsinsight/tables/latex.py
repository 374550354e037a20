"""Tables are set in LaTeX with booktabs, and with longtable past a page. Whatever a name holds stays text."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from tsinsight.support.arguments import check_count
from tsinsight.tables.text import Table, printable

SIGNATURE = "% Written by tsinsight."

# What a page of LaTeX's article class holds in footnote type; widths are in characters.
_PAGE_WIDTH, _COLUMN_GAP, _PAGE_ROWS = 84, 2, 40
# For a paper's table: each size of type, with the characters and the rows that a page holds in it.
_SIZES = (("small", 74, 40), ("footnotesize", 80, 46), ("scriptsize", 86, 54))
_MOST_METHODS = 10
_WAITING_FLOATS = 48  # LaTeX stops with an error when more than 52 tables wait for a page

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as arguments of the line break before.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
    }
)


def _latex(text: str) -> str:
    return printable(text).translate(_LATEX)


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _set_in(size: str, gap: int) -> str:
    return rf"\{size}\setlength{{\tabcolsep}}{{{gap}pt}}"


def _environment(
    caption: list[str], setting: list[str], columns: str, header: list[str], sections: list[list[str]], fits: bool
) -> str:
    """Set a table that `fits` a page as a float, which a two-column paper needs, and a longer one as a longtable."""
    head = [r"\toprule", _line(header), r"\midrule"]
    body = [line for section in sections for line in (r"\midrule", *section)][1:]
    if fits:
        lines = [r"\begin{table}", r"\centering", *caption, r"\smallskip", *setting, rf"\begin{{tabular}}{{{columns}}}"]
        lines += [*head, *body, r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    else:
        lines = [r"\begingroup % Needs \usepackage{longtable}.", *setting, rf"\begin{{longtable}}{{{columns}}}"]
        lines += [_line(["".join(caption)]), *head, r"\endfirsthead", *head, r"\endhead", r"\bottomrule", r"\endfoot"]
        lines += [*body, r"\end{longtable}", r"\endgroup"]
    return "\n".join(lines) + "\n"


def _column_groups(table: Table) -> list[list[int]]:
    """Group the columns that fit side by side on a page. Each group begins with the text columns."""
    widths = [max(map(len, column)) + _COLUMN_GAP for column in zip(table.header, *table.rows, strict=True)]
    leading = list(range(table.text_columns))
    groups = [list(leading)]
    for column in range(table.text_columns, len(widths)):
        if groups[-1] != leading and sum(widths[index] for index in (*groups[-1], column)) > _PAGE_WIDTH:
            groups.append(list(leading))
        groups[-1].append(column)
    return groups


def _plain_table(table: Table) -> str:
    title = ". ".join([table.title, " ".join(table.notes)]) if table.notes else table.title
    blocks = []
    for group in _column_groups(table):
        header, *rows = ([_latex(row[column]) for column in group] for row in (table.header, *table.rows))
        columns = "l" * table.text_columns + "r" * (len(group) - table.text_columns)
        caption, setting = [rf"\caption{{{_latex(title)}}}"], [_set_in("footnotesize", 3)]
        blocks.append(
            _environment(caption, setting, columns, header, [list(map(_line, rows))], len(rows) <= _PAGE_ROWS)
        )
        title = f"{table.title}, continued"
    return "\n".join(blocks)


def to_latex(tables: Sequence[Table | str]) -> str:
    """Join tables into a file for a paper to input. One that is given as text is LaTeX already."""
    blocks, waiting = [f"{SIGNATURE} It needs \\usepackage{{booktabs}}.\n"], 0
    for table in tables:
        block = table if isinstance(table, str) else _plain_table(table)
        floats = block.count(r"\begin{table}")
        if waiting + floats > _WAITING_FLOATS:
            blocks.append("\\clearpage\n")
            waiting = 0
        blocks.append(block)
        waiting += floats
    return "\n".join(blocks)


def paper_table(
    scores: pd.DataFrame, ranks: pd.Series, label: str, digits: int, sentences: list[str], caption: str | None = None
) -> str:
    """Set datasets by methods, then the mean and the rank. `caption` is LaTeX, and takes the place of `sentences`."""
    digits = check_count(digits, "digits")
    if not re.fullmatch(r"[^\s\\{}%#~$&^]+", label):
        raise ValueError(f"label must be a name such as 'tab:accuracy', not {label!r}.")
    caption = _latex(" ".join(sentences)) if caption is None else caption
    rows = [(name, _best_in_bold(row, digits, max)) for name, row in scores.iterrows()]
    totals = [("Mean", _best_in_bold(scores.mean(), digits, max)), ("Rank", _best_in_bold(ranks, 2, min))]
    name_width = max(len(name) for name in ("Dataset", *scores.index))
    blocks: list[str] = []
    for places in np.array_split(np.arange(scores.shape[1]), -(-scores.shape[1] // _MOST_METHODS)):
        names = list(scores.columns[places])
        setting, header, fits = _fit_to_page(names, name_width, digits + 2, len(rows))
        lines = [_line([_latex(name), *(cells[place] for place in places)]) for name, cells in (*rows, *totals)]
        text = f"Table~\\ref{{{label}}}, continued." if blocks else caption
        mark = f"{label}-part-{len(blocks) + 1}" if blocks else label
        heading, columns = [rf"\caption{{{text}}}", rf"\label{{{mark}}}"], "@{}l" + "r" * len(names) + "@{}"
        blocks.append(_environment(heading, setting, columns, ["Dataset", *header], [lines[:-2], lines[-2:]], fits))
    return "\n".join(blocks)


def _best_in_bold(values: pd.Series, digits: int, best_of: Callable[[list[float]], float]) -> list[str]:
    """Figures that print alike are alike in bold."""
    cells = [f"{value:.{digits}f}" for value in values]
    best = best_of([float(cell) for cell in cells])
    return [rf"\textbf{{{cell}}}" if float(cell) == best else cell for cell in cells]


def _fit_to_page(names: list[str], name_width: int, cell_width: int, rows: int) -> tuple[list[str], list[str], bool]:
    """Return the commands that set the table, its header, and whether it fits one page. Long names stand on end."""
    level = _width(name_width, [max(cell_width, 1.15 * len(name)) for name in names])
    is_turned = level > _SIZES[1][1]
    width = _width(name_width, [cell_width] * len(names)) if is_turned else level
    head_rows = max(map(len, names)) // 2 if is_turned else 0
    size, room, page_rows = next((s for s in _SIZES if width <= s[1] and rows + head_rows <= s[2]), _SIZES[-1])
    gap = int(np.clip(2 + 2 * (room - width) / len(names), 2, 6))  # a spare character is about 2 pt on either side
    setting, header = [_set_in(size, gap)], [_latex(name) for name in names]
    if is_turned:
        setting.append(r"\providecommand{\rotatebox}[2]{#2}% The names stand on end with \usepackage{graphicx}.")
        header = [rf"\rotatebox{{90}}{{{name}}}" for name in header]
    return setting, header, rows + head_rows <= page_rows


def _width(name_width: int, columns: Sequence[float]) -> float:
    return 1.1 * name_width + sum(columns) + len(columns)
