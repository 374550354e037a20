"""A user's own selector works wherever ours do."""

import numpy as np

import tsinsight as ts


class Densest(ts.BudgetSelector):
    """It uses all that the docs offer a user's selector."""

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
