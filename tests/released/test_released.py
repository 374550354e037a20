"""Programs written against a release keep working. Each record here was printed by observe.py under its release."""

import json
from pathlib import Path

import numpy as np
import observe
import pytest
from numba.core.codegen import get_host_cpu_features

import tsinsight as ts

RECORDS = sorted(Path(__file__).parent.glob("*.json"))
EXEMPT = [
    ("signatures", "Refined.select"),  # a hook, documented as not to be called
    ("selections", "nhbnn"),  # a wrong result: it ignored include_self
]


@pytest.fixture(params=RECORDS, ids=lambda path: path.stem)
def released(request, cli):
    record = json.loads(request.param.read_text(encoding="utf-8"))
    for part, name in EXEMPT:
        record[part].pop(name, None)
    return record


def test_calls_keep_working(released):
    today = observe.signatures()
    for name, parameters in released["signatures"].items():
        positional, now_positional = ([p for p in side if p[1] != "KEYWORD_ONLY"] for side in (parameters, today[name]))
        assert now_positional == positional, name
        assert all(parameter in today[name] for parameter in parameters), name
        assert all(default is not None for *_, default in (p for p in today[name] if p not in parameters)), name


def test_flags_keep_their_names_and_defaults(released):
    today = observe.flags()
    for command, flags in released["flags"].items():
        assert flags.items() <= today[command].items(), command


@pytest.mark.parametrize("part", [observe.json_keys, observe.fitted_attributes])
def test_no_name_goes_missing(released, part):
    today = part()
    for source, names in released[part.__name__].items():
        assert set(names) <= set(today[source]), source


@pytest.mark.parametrize("part", [observe.written_files, observe.selections])
def test_results_stay_the_same(released, part):
    today = part()
    assert {name: today[name] for name in released[part.__name__]} == released[part.__name__]


@pytest.mark.skipif("-fma" in get_host_cpu_features().split(","), reason="the record is of fused multiply-add")
def test_dtw_keeps_its_bits(released):
    assert observe.dtw_bits() == released["dtw_bits"]


class Densest(ts.BudgetSelector):
    """A user's selector, with all that the release offered it."""

    def __init__(self, keep="10%", friends=5, *, metric=None, min_per_class=1, random_state=0):
        super().__init__(keep, metric=metric, min_per_class=min_per_class, random_state=random_state)
        self.friends = friends

    def select(self, distances, labels):
        spread = np.empty(len(distances))
        for label in np.unique(labels):
            members = np.flatnonzero(labels == label)
            near, rows = distances.nearest(self.friends, among=members, of=members)
            np.testing.assert_array_equal(near, np.take_along_axis(distances.matrix(members, None), rows, axis=1))
            spread[members] = near.sum(axis=1)
        return np.argsort(spread)[: self.budget(labels)]

    def check(self):
        raise AssertionError("A user's own method names are theirs.")

    run = bind = prepare = random = floors = quotas = check


def test_a_users_own_budget_selector(tmp_path):
    data = ts.load_dataset("Trace")
    X, y, kept = data.X_train, data.y_train, [6, 9, 20, 29, 30, 44, 48, 86, 92, 96]
    assert Densest(8).fit(X, y).sample_indices_.tolist() == kept
    assert Densest(8, metric="precomputed").fit(ts.dtw_matrix(X, window="5%"), y).sample_indices_.tolist() == kept
    ts.save_model(ts.NeighborsClassifier(selector=ts.Refined(Densest(8), epochs=2)).fit(X, y), tmp_path / "m.npz")
    assert ts.load_model(tmp_path / "m.npz").sample_indices_.tolist() == kept
    table = ts.compare(data, {"mine": Densest(friends=5)}, keep=8, protocol="split")
    assert set(table["kept"][table["selector"] == "mine"]) == {len(kept)}
    assert ts.find_budget(X, y, "50%", selector=Densest()).keep == "5%"
