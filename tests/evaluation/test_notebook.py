import json
from pathlib import Path

import pytest

NOTEBOOK = Path(__file__).parents[2] / "docs" / "reference" / "researcher.ipynb"


def test_the_notebook_goes_from_a_selector_to_a_table_and_a_diagram(cli):
    cells = json.loads(NOTEBOOK.read_text(encoding="utf-8"))["cells"]
    names = {"__name__": "__main__"}
    with pytest.warns(UserWarning, match="No test could succeed") as caught:
        exec("\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"), names)
    assert len(caught) == 1 and list(names["summary"].ranks.index) == ["full", "densest", "insight", "margin", "random"]
    assert "densest" in Path("selectors.tex").read_text() and Path("diagram.pdf").read_bytes().startswith(b"%PDF")
    assert json.loads(Path("results/run.json").read_text())["settings"]["fingerprint"]
