"""Tables of text, and their Markdown and LaTeX forms. Whatever a name holds stays text."""

import re
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the leading columns, set flush left


def format_seconds(seconds: float) -> str:
    return f"{seconds:,.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#!])", r"\\\1", printable(text))


def _latex(text: str) -> str:
    return printable(text).translate(_LATEX)


def to_markdown(tables: list[Table]) -> str:
    blocks = []
    for table in tables:
        rule = ["---" if column < table.text_columns else "--:" for column in range(len(table.header))]
        header, *rows = ([_markdown(cell) for cell in row] for row in (table.header, *table.rows))
        lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
        blocks.append("\n".join([f"### {_markdown(table.title)}", "", *lines, ""]))
    return "\n".join(blocks)


def to_latex(tables: list[Table]) -> str:
    blocks = ["% Needs \\usepackage{booktabs}.\n"]
    for table in tables:
        columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (table.header, *table.rows))
        lines = [
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{_latex(table.title)}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
        blocks.append("\n".join(lines))
    return "\n".join(blocks)
