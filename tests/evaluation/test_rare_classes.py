import json
from pathlib import Path

import numpy as np
import pytest
from experiment_samples import ONE_NN, rare_class
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, recall_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import tsinsight as ts
from tsinsight.evaluation.scores import Predictions
from tsinsight.plotting.confusion import plot_confusion

X, y = rare_class()
X_TEST, Y_TEST = rare_class(1)
WITH_BUDGET = [ts.Insight, ts.MarginSelector, ts.MedoidSelector, ts.RandomSelector, ts.NaiveRank, ts.FastAward]


@pytest.mark.parametrize("kind", WITH_BUDGET)
def test_a_balanced_budget_is_shared_equally(kind):
    def kept(keep):
        return np.bincount(kind(keep, class_weight="balanced").fit_resample(X, y)[1]).tolist()

    assert (kept(12), kept(14), kept(45), kept("100%")) == ([4, 4, 4], [5, 5, 4], [18, 17, 10], [170, 20, 10])
    with pytest.raises(ValueError, match="'balanced' or None"):
        kind(class_weight={0: 1}).fit(X, y)


def test_the_table_has_balanced_accuracy_and_the_models_size(tmp_path):
    table = ts.compare(ts.Dataset("d", X, y, X_TEST, Y_TEST), None, ONE_NN, protocol="split").set_index("selector")
    model = ts.NeighborsClassifier(selector=ts.Insight()).fit(X, y)
    expected = balanced_accuracy_score(Y_TEST, model.predict(X_TEST))
    assert table["balanced_accuracy"]["insight"] == pytest.approx(expected)
    ts.save_model(model, tmp_path / "m.npz")
    stored = sum(
        array.nbytes
        for name, array in np.load(tmp_path / "m.npz").items()
        if not name.startswith(("header", "classes", "typical_"))
    )
    assert table["model_bytes"]["insight"] == stored == table["model_bytes"]["full"] / 10


def test_a_class_that_is_only_predicted_has_no_recall():
    predictions = Predictions.of(["1", "2", "x", "1"], [1, 2, 2, 2])
    assert predictions.recalls() == [
        {"label": "1", "total": 1, "recall": 1},
        {"label": "2", "total": 3, "recall": 1 / 3},
    ]
    assert (predictions.accuracy, predictions.balanced_accuracy) == pytest.approx((1 / 2, 2 / 3))


def test_the_budget_search_by_balanced_accuracy():
    folds, selector = StratifiedKFold(5), ts.RandomSelector()
    plain, balanced = (
        ts.find_budget(X, y, "8%", selector=selector, folds=folds, scoring=scoring)
        for scoring in ("accuracy", "balanced_accuracy")
    )
    model = ts.NeighborsClassifier(selector=ts.RandomSelector(balanced.keep))
    expected = balanced_accuracy_score(y, cross_val_predict(model, X, y, cv=folds))
    point = balanced.curve.set_index("keep").loc[balanced.keep]
    assert point["balanced_accuracy"] == pytest.approx(expected)
    assert point["loss"] == pytest.approx(balanced.full_balanced_accuracy - expected) and point["loss"] <= 0.08
    assert int(plain.keep[:-1]) < int(balanced.keep[:-1]) and list(plain.curve) == ["keep", "accuracy", "loss"]


@pytest.fixture
def files(cli):
    ts.write_series("train.csv", X, y)
    ts.write_series("test.csv", X_TEST, Y_TEST)


def test_select_and_predict_show_recalls_and_sizes(cli, files):
    command = "select train.csv --test test.csv --method random --model m.npz"
    report = json.loads(cli(command, "--json", "--confusion", "select.pdf").out)
    recalls = recall_score(Y_TEST, ts.load_model("m.npz").predict(X_TEST), average=None)
    predicted = json.loads(cli("predict m.npz test.csv --json --confusion predict.svg").out)
    for found in (report["results"][1], predicted):
        assert [row["recall"] for row in found["recalls"]] == pytest.approx(recalls.tolist())
        assert found["balanced_accuracy"] == pytest.approx(recalls.mean()) and found["model_bytes"] == 1280
    assert Path("select.pdf").read_bytes().startswith(b"%PDF") and b"<svg" in Path("predict.svg").read_bytes()
    for text in (cli(command).out, cli("predict m.npz test.csv").err):
        assert all(
            part in text for part in ("Recall per class", f"{recalls[2]:.3f}", f"{recalls.mean():.4f}", "1.28 kB")
        )
    assert "takes 1.28 kB" in cli("select train.csv --method random --model m.npz --no-evaluate").out


def test_a_great_loss_gets_one_line_of_advice(cli, files):
    command = "select train.csv --test test.csv --method random"
    advice = cli(command, "--keep", "5%").out.splitlines()[-1]
    assert "points of balanced accuracy. Try --class-weight balanced" in advice
    assert "Try" not in cli(command, "--keep", "100%").out
    report = json.loads(cli(command, "--class-weight", "balanced", "--json").out)
    assert [row["kept"] for row in report["classes"]] == [7, 7, 6] and "--class-weight" not in (report["hint"] or "")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("select train.csv --confusion c.png --no-evaluate", "only to evaluate"),
        ("select train.csv --test test.csv --confusion c.jpg", "must end with"),
        ("select train.csv --scoring balanced_accuracy", "--max-loss"),
        ("select train.csv --method enn --class-weight balanced", "applies to"),
        ("compare train.csv --class-weight even", "'balanced' or None"),
    ],
)
def test_wrong_options(cli, files, command, message):
    assert message in cli(command, code=2).err


@pytest.mark.parametrize("classes", [4, 500])
def test_the_confusion_matrix_is_scikit_learns_for_the_classes_with_most_errors(classes):
    true, predicted = np.random.default_rng(0).integers(0, classes, (2, 5000))
    (axis, _) = plot_confusion(None, Predictions(np.arange(classes), true, predicted), "").axes
    shown = [int(label.get_text()) for label in axis.get_yticklabels()]
    expected = confusion_matrix(true, predicted, normalize="true")[np.ix_(shown, shown)]
    np.testing.assert_allclose(axis.images[0].get_array(), expected)
    assert len(shown) == min(classes, 60) and np.bincount(true[true != predicted]).argmax() in shown
