"""Writes the tables of flags in docs/reference/commands.md from the commands' help. The rest is written by hand."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import typer

from tsinsight.cli.main import app

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "commands.md"
_START, _END = "<!-- From here, written by scripts/write_commands.py -->", "<!-- To here -->"
_SHARED_BY = 5  # a flag of so many commands is listed once, in a table of its own


def commands() -> dict[str, Any]:
    """Find every command by its full name, such as "datasets fetch"."""
    found: dict[str, Any] = {}
    for name, command in vars(typer.main.get_command(app))["commands"].items():
        inner = getattr(command, "commands", {})
        found |= {f"{name} {word}": each for word, each in inner.items()} or {name: command}
    return found


def _flag(parameter: Any) -> tuple[str, str]:
    """Return the flag with its default, if that is one word, and the help that tells it from a namesake."""
    names = "/".join(f"`{flag}`" for flag in (*parameter.opts, *parameter.secondary_opts))
    default = parameter.help.partition("  [default: ")[2].removesuffix("]") or parameter.default
    if default is None or isinstance(default, bool) or " " in str(default):
        return names, parameter.help
    return f"{names} ({default})", parameter.help


def _tables() -> str:
    every = commands()
    flags = {
        name: [_flag(parameter) for parameter in command.params if parameter.param_type_name == "option"]
        for name, command in every.items()
    }
    takers = {flag: [name for name in flags if flag in flags[name]] for own in flags.values() for flag in own}
    lines = ["| Command | Job | Flags |", "|---|---|---|"]
    for name, command in every.items():
        arguments = [parameter.name.upper() for parameter in command.params if parameter.param_type_name == "argument"]
        job = " ".join(command.help.split()).partition(". ")[0].removesuffix(".")
        own = ", ".join(flag[0] for flag in flags[name] if len(takers[flag]) < _SHARED_BY)
        lines.append(f"| `{' '.join([name, *arguments])}` | {job} | {own} |")

    shared = defaultdict(list)
    for (flag, _), names in sorted(takers.items(), key=lambda item: -len(item[1])):
        if len(names) >= _SHARED_BY:
            shared[tuple(names)].append(flag)
    lines += ["", "| Shared flags | Commands |", "|---|---|"]
    lines += [
        f"| {', '.join(own)} | {'All' if len(names) == len(every) else ', '.join(names)} |"
        for names, own in shared.items()
    ]
    return "\n".join(lines)


def updated(page: str) -> str:
    return "\n\n".join([page.partition(_START)[0] + _START, _tables(), _END + page.partition(_END)[2]])


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
