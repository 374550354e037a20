"""A result is reused only if the code behind it is the same."""

import os
import subprocess
import sys
import types

import numpy as np
import pytest
from experiment_samples import ONE_NN, dataset
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import tsinsight as ts
from tsinsight.evaluation.fingerprint import UnknowableError, fingerprint

SELECTOR = """
class Mine(ts.Selector):
    def select(self, distances, labels):
        return np.arange(pick())
"""
# Each defines `pick`, whose answer hangs on the number EDIT.
CELLS = [
    "def pick(): return EDIT",
    "def inner(): return EDIT\ndef pick(): return [inner() for _ in {'a', 'b'}][0]",
    "COUNT = EDIT\ndef pick(): return COUNT",
    "TABLE = {'counts': np.array([EDIT])}\ndef pick(): return TABLE['counts'][0]",
    "def pick(count=EDIT): return count",
    "def make(count): return lambda: count\npick = make(EDIT)",
    "import functools\npick = functools.partial(max, 1, EDIT)",
    "import functools\n@functools.cache\ndef pick(): return EDIT",
    "import numba\n@numba.njit\ndef pick(): return EDIT",
    "class Rule:\n    @property\n    def count(self): return EDIT\nrule = Rule()\ndef pick(): return rule.count",
    "class Base:\n    @staticmethod\n    def count(): return EDIT\nclass Rule(Base): pass\npick = Rule.count",
    "import dataclasses as d\n@d.dataclass\nclass Rule:\n    count: int\nrule = Rule(EDIT)\npick = lambda: rule.count",
    "def pick(depth=2): return pick(depth - 1) if depth else EDIT",
    "exec('def count(): return EDIT', vars(helpers))\ndef pick(): return helpers.count()",
]


def typed_in(cell, edit=0):
    names = {"ts": ts, "np": np, "helpers": types.ModuleType("helpers"), "__name__": "__main__"}
    exec(cell.replace("EDIT", str(edit)) + SELECTOR, names)
    return names["Mine"]()


@pytest.mark.parametrize("cell", CELLS)
def test_an_edit_to_anything_that_a_method_uses_shows(cell):
    assert fingerprint(typed_in(cell, 5)) == fingerprint(typed_in(cell, 5)) != fingerprint(typed_in(cell, 6))


@pytest.mark.parametrize(
    "cell",
    [
        "def pick(): return int(open('count.txt').read())",
        "def pick(): return np.load('count.npy')",
        "from numpy import loadtxt as get\ndef pick(): return get('count.txt')",
        "import os\ndef pick(): return int(os.environ['COUNT'])",
        "from os import environ\ndef pick(): return int(environ['COUNT'])",
        "from os import getenv\ndef pick(): return int(getenv('COUNT'))",
        "def pick():\n    import my_helpers\n    return my_helpers.count()",
        "def pick(): return globals()['COUNT']",
        "import threading\nLOCK = threading.Lock()\ndef pick():\n    with LOCK: return 3",
    ],
)
def test_code_that_reaches_out_cannot_be_shown_to_be_the_same(cell):
    with pytest.raises(UnknowableError):
        fingerprint(typed_in(cell))


def test_other_libraries_estimators_go_by_their_settings_and_the_functions_in_them():
    def rival(trees, function):
        return fingerprint(make_pipeline(FunctionTransformer(function), RandomForestClassifier(trees)))

    assert rival(5, lambda X: X) == rival(5, lambda X: X)
    assert len({rival(5, lambda X: X), rival(6, lambda X: X), rival(5, lambda X: -X), rival(5, np.abs)}) == 4


@pytest.mark.slow
def test_another_process_finds_the_same():
    code = "import test_fingerprint as t; print([t.fingerprint(t.typed_in(cell)) for cell in t.CELLS])"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "1"}
    printed = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True).stdout
    assert printed.strip() == str([fingerprint(typed_in(cell)) for cell in CELLS])


def test_a_rerun_after_an_edit_gives_fresh_figures(tmp_path):
    def run(cell, edit):
        table = ts.compare(dataset(), {"mine": typed_in(cell, edit)}, ONE_NN, protocol="split", out=tmp_path / "out")
        return table[table["selector"] == "mine"].iloc[0]

    first = run(CELLS[1], 6)
    assert run(CELLS[1], 6)["select_seconds"] == first["select_seconds"]
    with pytest.warns(UserWarning, match="another run"):
        assert (first["kept"], run(CELLS[1], 9)["kept"]) == (6, 9)
    for count in (12, 15):
        (tmp_path / "count").write_text(str(count))
        with pytest.warns(UserWarning) as caught:
            assert run(f"def pick(): return int(np.loadtxt({str(tmp_path / 'count')!r}))", 0)["kept"] == count
        assert "No earlier result is reused" in str(caught[0].message) and "another run" in str(caught[1].message)
