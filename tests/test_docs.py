"""Runs the `python` and `sh` examples of each page, in order, in an empty folder. `bash` blocks need more than that."""

import re
import runpy
import sys
from pathlib import Path

import pytest
import typer

import tsinsight as ts
from tsinsight.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(read(page))], ids=lambda page: page.name)
def test_examples_run(page, cli):
    names = {"__name__": "example"}
    for language, code in EXAMPLE.findall(read(page)):
        if language == "python":
            if saved_as := re.match(r"# (\w+\.py)\n", code):
                Path(saved_as[1]).write_text(code)
            exec(code, names)
            continue
        for line in code.replace("\\\n", "").splitlines():
            program, command = line.partition(" #")[0].split(maxsplit=1)
            assert program == "tsinsight"
            cli(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", read(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_references_are_complete():
    assert [name for name in ts.__all__ if f"`{name}" not in read(ROOT / "docs" / "api.md")] == []
    commands = list(typer.main.get_command(app).commands.values())
    commands += [inner for command in commands for inner in getattr(command, "commands", {}).values()]
    flags = {parameter.opts[0] for command in commands for parameter in command.params if parameter.opts[0][0] == "-"}
    assert [flag for flag in flags if f"`{flag}" not in read(ROOT / "docs" / "commands.md")] == []


def test_the_centrality_script_draws_its_picture(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["centrality_paper.py", "--picture", str(tmp_path / "example.png")])
    runpy.run_path(str(ROOT / "scripts" / "centrality_paper.py"), run_name="__main__")
    assert (tmp_path / "example.png").read_bytes().startswith(b"\x89PNG")
