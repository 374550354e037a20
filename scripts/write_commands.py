"""Writes the tables of options in docs/reference/commands.md from the commands' help. The rest is written by hand."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import typer

from tsinsight.cli.main import app

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "commands.md"
_START, _END = "<!-- From here, written by scripts/write_commands.py -->", "<!-- To here -->"
_SHARED_BY = 3  # an option of so many commands is listed once, under "Shared options"


def commands() -> dict[str, Any]:
    """Find every command by its full name, such as "datasets fetch"."""
    found: dict[str, Any] = {}
    for name, command in vars(typer.main.get_command(app))["commands"].items():
        inner = getattr(command, "commands", {})
        found |= {f"{name} {word}": each for word, each in inner.items()} or {name: command}
    return found


def _row(parameter: Any) -> str:
    flags = [*parameter.opts, *parameter.secondary_opts]
    names = ", ".join(f"`{flag if flag.startswith('-') else flag.upper()}`" for flag in flags)
    meaning, _, stated = parameter.help.replace("|", r"\|").partition("  [default: ")
    if stated:
        default = stated.removesuffix("]")
    elif parameter.required:
        default = "required"
    elif parameter.default is None or parameter.default is False:
        default = ""
    else:
        default = "on" if parameter.default is True else f"`{parameter.default}`"
    return f"| {names} | {default} | {meaning} |"


def _table(heading: str, rows: list[str]) -> str:
    return "\n".join([heading, "", "| Option | Default | Meaning |", "|---|---|---|", *rows]) if rows else heading


def _blocks() -> dict[str, list[str]]:
    """Make the tables of each section of the page."""
    rows = {name: [_row(parameter) for parameter in command.params] for name, command in commands().items()}
    takers = {row: [name for name in rows if row in rows[name]] for own in rows.values() for row in own}
    shared = defaultdict(list)
    for row, names in sorted(takers.items(), key=lambda item: (-len(item[1]), item[1])):
        if len(names) >= _SHARED_BY:
            shared[f"| | | **{', '.join(names)}** |"].append(row)
    grouped = [row for heading, own in shared.items() for row in (heading, *own)]
    blocks = defaultdict(list, {"Shared options": [_table("Each belongs to the commands in bold above it.", grouped)]})
    for name, command in commands().items():
        summary = " ".join(command.help.split())
        own = [row for row in rows[name] if len(takers[row]) < _SHARED_BY]
        blocks[name.split()[0]].append(_table(f"`{name}`: {summary}" if " " in name else summary, own))
    return blocks


def updated(page: str) -> str:
    """Put the current tables directly below each heading. A new command gets a section at the end."""
    page = re.sub(rf"{_START}.*?{_END}\n\n?", "", page, flags=re.DOTALL)
    for section, tables in _blocks().items():
        heading = f"\n## {section}\n\n"
        if heading not in page:
            page = page.rstrip("\n") + "\n" + heading
        page = page.replace(heading, heading + "\n\n".join([_START, *tables, _END, ""]))
    return page.rstrip("\n") + "\n"


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
