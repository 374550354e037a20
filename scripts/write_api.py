"""Writes the lists of docs/reference/api.md from the signatures and docstrings. What stands above them is kept."""

import inspect
from pathlib import Path
from typing import Any

import tsinsight as ts

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "api.md"
_START = "<!-- From here, written by scripts/write_api.py -->"
# Each section lists the names that these subpackages define.
_SECTIONS = {
    "[Classifiers](methods.md#classifiers) and features": ("classification", "features"),
    "[Selectors](methods.md#selectors)": ("selection",),
    "[Distances](measures.md)": ("neighbors",),
    "Checking, clustering and labelling": ("audit", "clustering", "labelling"),
    "Models, streams and devices": ("deploy", "streams"),
    "Comparisons and pictures": ("evaluation", "plotting"),
    "Files": ("io", "data"),
    "Warnings": ("support",),
}


def _signature(value: Any) -> str:
    if isinstance(value, type) and issubclass(value, Warning):
        return ""
    parameters = inspect.signature(value).parameters.values()
    bare = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])
    return str(bare).replace("'", '"')


def _entry(name: str) -> str:
    value = getattr(ts, name)
    summary = " ".join(value.__doc__.split("\n\n")[0].split()).partition(". ")[0].removesuffix(".")
    return f"- `{name}{_signature(value)}`: {summary}."


def updated(page: str) -> str:
    titles = {package: title for title, packages in _SECTIONS.items() for package in packages}
    entries: dict[str, list[str]] = {title: [] for title in _SECTIONS}
    for name in ts.__all__:
        entries[titles[getattr(ts, name).__module__.split(".")[1]]].append(_entry(name))
    lists = ["\n".join([f"## {title}", "", *own]) for title, own in entries.items()]
    return page.partition(_START)[0] + "\n\n".join([_START, *lists]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
