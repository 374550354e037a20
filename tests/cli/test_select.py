import json

import numpy as np
import pytest
from samples import bumps
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import tsinsight as ts


def accuracies(report):
    return {(row["classifier"], row["training_set"]): row["accuracy"] for row in report["results"]}


def test_without_a_test_split_each_fold_selects_anew(cli):
    X, y = bumps(0, 100)
    ts.write_series("d.csv", X, y)
    report = json.loads(cli("select d.csv --classifier knn -k 3 --keep 20% --json").out)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    expected = {
        ("knn", name): np.mean(cross_val_predict(ts.NeighborsClassifier(3, selector=selector), X, y, cv=folds) == y)
        for name, selector in (("full", None), ("reduced", ts.Insight("20%")), ("random", ts.RandomSelector("20%")))
    }
    assert accuracies(report) == expected and (report["estimate"], report["test_size"]) == ("cv", 0)
    assert report["indices"] == ts.Insight("20%").fit(X, y).sample_indices_.tolist()


@pytest.mark.parametrize(("name", "kind"), [("parts", ts.PartsClassifier), ("centrality", ts.CentralityClassifier)])
def test_the_figure_of_a_written_subset_is_from_that_subset_alone(cli, name, kind):
    X_new, y_new = bumps(1, 150)
    ts.write_series("d.csv", *bumps(0))
    ts.write_series("new.csv", X_new, y_new)
    command = f"select d.csv --test new.csv --classifier {name} --keep 6 --model m.npz --json"
    found = accuracies(json.loads(cli(command, "--out", "small.csv").out))
    alone = kind().fit(*ts.read_series("small.csv"))
    assert found[name, "reduced"] == alone.score(X_new, y_new)
    assert name != "parts" or found[name, "reduced"] < found[name, "model"]
    assert found[name, "model"] == ts.load_model("m.npz").score(X_new, y_new)
    assert found[name, "model"] == accuracies(json.loads(cli(command).out))[name, "reduced"]


def test_a_budget_for_a_written_subset_is_searched_on_subsets_alone(cli):
    ts.write_series("d.csv", *bumps(0, 45))
    report = json.loads(cli("select d.csv --classifier parts --max-loss 60% --out s.csv --json").out)
    chosen = next(point for point in report["budget_search"]["curve"] if point["keep"] == report["keep"])
    assert chosen["accuracy"] == accuracies(report)["parts", "reduced"]


def test_a_set_that_allows_no_estimate_is_still_reduced(cli):
    ts.write_series("d.npz", [[0, 0], [0, 0], [1, 1], [1, 1]], list("aabb"))
    printed = cli("select d.npz --keep 2")
    assert "kept 2 of 4" in printed.out and "cannot be estimated" in printed.err
