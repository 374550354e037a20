"""A table holds cells of text, and has a Markdown form. Whatever a name holds stays text."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the leading columns, set flush left
    notes: tuple[str, ...] = ()  # sentences that stand between the title and the table


def format_seconds(seconds: float) -> str:
    return f"{seconds:,.2f} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def format_size(size: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= 0.9995 * scale:
            return f"{size / scale:.3g} {unit}"
    return f"{size:.0f} B"


def printable(text: str) -> str:
    """Put `text` on one line, with control characters spelled out."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#!])", r"\\\1", printable(text))


def to_markdown(tables: list[Table]) -> str:
    blocks = []
    for table in tables:
        rule = ["---" if column < table.text_columns else "--:" for column in range(len(table.header))]
        header, *rows = ([_markdown(cell) for cell in row] for row in (table.header, *table.rows))
        lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
        notes = [f"{_markdown(note)}\n" for note in table.notes]
        blocks.append("\n".join([f"### {_markdown(table.title)}", "", *notes, *lines, ""]))
    return "\n".join(blocks)
