"""Runs the `python` and `sh` examples of each page, in order, in an empty folder. `bash` blocks need more than that."""

import re
import runpy
import sys
from pathlib import Path

import pytest

import tsinsight as ts

ROOT = Path(__file__).parents[1]
README, DOCS = ROOT / "README.md", ROOT / "docs"
PAGES = [README, ROOT / "datasets" / "README.md", *sorted(DOCS.rglob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
TIME_OR_SPEED_UP = re.compile(r"[\d.,]+(?: (?:µs|ms|s)|x)\b")
# Fifteen minutes of reading.
GUIDE_WORDS = 2_800
COMMANDS_SCRIPT = runpy.run_path(str(ROOT / "scripts" / "write_commands.py"))


def read(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def links(page):
    """The file and the anchor, or "", of each link that stays within the project."""
    targets = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", CODE_BLOCK.sub("", read(page)))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in targets]


def anchors(page):
    """Those that GitHub gives the headings."""
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def without_times(text):
    """Also without the widths of columns, which follow the times."""
    return re.sub(r"([ -])\1+", r"\1", TIME_OR_SPEED_UP.sub("TIME", text))


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(read(page))], ids=name_of)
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


def shown_commands():
    """Each command of a `console` block, with the excerpts of its output between the dots."""
    for page in PAGES:
        for block in re.findall(r"^```console\n(.*?)^```", read(page), re.MULTILINE | re.DOTALL):
            for session in block.split("$ tsinsight ")[1:]:
                command, _, shown = session.partition("\n")
                yield pytest.param(command, without_times(shown).split("...\n"), id=command)


@pytest.mark.slow
@pytest.mark.parametrize(("command", "excerpts"), list(shown_commands()))
def test_a_command_prints_what_is_shown(command, excerpts, cli):
    printed = without_times(cli(command).out)
    assert re.fullmatch(".*".join(map(re.escape, excerpts)), printed, re.DOTALL), printed


def test_the_accuracies_in_the_readme_are_those_of_the_results():
    rows = re.findall(r"^\|.*", read(README).partition("## Accuracy")[2].partition("\n## ")[0], re.MULTILINE)
    assert len(rows) > 2
    assert set(rows) - set(read(DOCS / "results" / "README.md").splitlines()) == set()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [(file.name, anchor) for file, anchor in links(page) if anchor and anchor not in anchors(file)] == []


def test_the_readme_links_every_page():
    assert {page.resolve() for page in DOCS.rglob("*.md")} - {file for file, _ in links(README)} == set()


def test_the_guide_reads_in_fifteen_minutes():
    assert 0 < sum(len(read(page).split()) for page in (DOCS / "guide").glob("*.md")) <= GUIDE_WORDS


def test_the_api_page_is_current():
    page = read(DOCS / "reference" / "api.md")
    assert runpy.run_path(str(ROOT / "scripts" / "write_api.py"))["updated"](page) == page, "Run scripts/write_api.py."
    assert sorted(re.findall(r"^- `(\w+)", page, re.MULTILINE)) == ts.__all__


def test_the_commands_page_is_current():
    page = read(DOCS / "reference" / "commands.md")
    assert COMMANDS_SCRIPT["updated"](page) == page, "Run scripts/write_commands.py."


def test_the_commands_script_mends_a_stale_default_and_names_every_flag():
    page, updated = read(DOCS / "reference" / "commands.md"), COMMANDS_SCRIPT["updated"]
    assert "`--folds` (10)" in page
    assert updated(page.replace("`--folds` (10)", "`--folds` (5)")) == page
    parameters = [parameter for command in COMMANDS_SCRIPT["commands"]().values() for parameter in command.params]
    flags = {flag for parameter in parameters for flag in (*parameter.opts, *parameter.secondary_opts)}
    assert {flag for flag in flags if flag.startswith("-") and f"`{flag}`" not in page} == set()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_that_are_not_run_have_real_flags(page):
    known = COMMANDS_SCRIPT["commands"]()
    code = "\n".join(CODE_BLOCK.findall(read(page))).replace("\\\n", "")
    for line in re.findall(r"^(?:\$ |.*\| )?tsinsight (.*)", code, re.MULTILINE):
        words = line.partition(" #")[0].split()
        command = known.get(" ".join(words[:2])) or known[words[0]]
        flags = {flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= flags, line


def test_the_citation_names_this_version():
    assert re.findall(r"^version: (.*)", read(ROOT / "CITATION.cff"), re.MULTILINE) == [ts.__version__]


def test_the_centrality_script_draws_its_picture(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["centrality_paper.py", "--picture", str(tmp_path / "example.png")])
    runpy.run_path(str(ROOT / "scripts" / "centrality_paper.py"), run_name="__main__")
    assert (tmp_path / "example.png").read_bytes().startswith(b"\x89PNG")
