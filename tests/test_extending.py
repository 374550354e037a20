"""A new method is one file and one row: those in docs/developers/extending.md are added to a copy, and run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tsinsight as ts

PAGE = (Path(__file__).parents[1] / "docs" / "developers" / "extending.md").read_text(encoding="utf-8")
USE = """
import tsinsight as ts
data = ts.load_dataset("Trace")
model = ts.RadiusClassifier(selector=ts.Densest(), metric=ts.Manhattan(window=2)).fit(data.X_train, data.y_train)
ts.save_model(model, "model.npz")
assert (ts.load_model("model.npz").predict_proba(data.X_test) == model.predict_proba(data.X_test)).all()
from tsinsight.cli.main import run
assert run("select Trace --method densest --classifier radius --measure manhattan".split()) == 0
"""
MEASURE = "import tsinsight as ts; print(ts.distance_matrix([[0, 0]], [[3, 4]], ts.Manhattan())[0, 0])"


@pytest.mark.slow
def test_one_file_and_one_row_and_no_stale_kernel(tmp_path):
    def python(code):
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    shutil.copytree(Path(ts.__file__).parent, tmp_path / "tsinsight", ignore=shutil.ignore_patterns("__pycache__"))
    for name, code in re.findall(r"^```py\n# (\S+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
        (tmp_path / name).write_text(code)
    selector = re.search(r"^# my_methods.py\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)[1]
    selector = selector.replace("import tsinsight as ts", "from tsinsight.selection.budget import BudgetSelector")
    (tmp_path / "tsinsight" / "selection" / "densest.py").write_text(selector.replace("(ts.", "("))
    registry = tmp_path / "tsinsight" / "registry.py"
    for table, row in re.findall(r"row of `(\w+)` is\s+`(Method.*?)`", PAGE):
        registry.write_text(registry.read_text().replace(f"{table} = _by_name(", f"{table} = _by_name({row},", 1))
    assert "radius" in python(USE)
    assert python(MEASURE) == "7.0\n"
    measure = tmp_path / "tsinsight" / "neighbors" / "measures" / "manhattan.py"
    measure.write_text(measure.read_text().replace("return total", "return 2 * total"))
    assert python(MEASURE) == "14.0\n"
