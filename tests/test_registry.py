"""What every selector and classifier in the registry must do. neighbors/test_measures.py does the same for measures."""

import json
import pickle

import numpy as np
import pytest
from samples import bumps
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_classifiers_train, check_transformer_general, parametrize_with_checks

import tsinsight as ts
from tsinsight.data.preprocessing import Preprocessor
from tsinsight.registry import CLASSIFIERS, METHODS, METRICS, SELECTORS, build_selector

pytestmark = pytest.mark.filterwarnings("ignore::tsinsight.FewPrototypesWarning")
ANY_LENGTH = "Series of any length can be compared, so another number of columns at predict is no error."
WORDING = "A wrong number of columns is refused, but the message says 'the model', not the class's name."
NO_SERIES = "partial_fit adds series, and refuses a matrix."
DRAWN = "The parts are cut from the rows in their order, so repeating rows gives other parts than weighing them."
EVERY_SELECTOR = [*SELECTORS, "refined-margin"]


def one_of_each_class(methods):
    return list({method.class_name: method.load()() for method in methods.values()}.values())


def exceptions(estimator):
    if getattr(estimator, "metric", None) == "precomputed":
        by_partial_fit = ["check_estimators_partial_fit_n_features", "check_fit_score_takes_y"]
        return {"check_n_features_in_after_fitting": WORDING} | dict.fromkeys(by_partial_fit, NO_SERIES)
    if hasattr(estimator, "predict") or hasattr(estimator, "transform"):
        # The test below runs the main checks in full.
        names = "check_n_features_in_after_fitting", "check_classifiers_train", "check_transformer_general"
        return dict.fromkeys((*names, "check_transformer_data_not_an_array"), ANY_LENGTH) | {
            "check_sample_weight_equivalence_on_dense_data": DRAWN
        }
    return {}


@pytest.mark.parametrize("estimator", [*one_of_each_class(CLASSIFIERS), ts.PartsTransformer(), ts.PartsTransformer(2)])
def test_scikit_learns_main_check_passes_once_other_lengths_are_refused(estimator, monkeypatch):
    def prepare(self, X, known):
        if np.shape(X)[1] != known.longest:
            raise ValueError("Another number of columns.")
        return lenient(self, X, known)

    lenient = Preprocessor.prepare
    monkeypatch.setattr(Preprocessor, "prepare", prepare)
    check = check_classifiers_train if hasattr(estimator, "predict") else check_transformer_general
    check(type(estimator).__name__, estimator)


@parametrize_with_checks(
    [
        *one_of_each_class(SELECTORS),
        ts.Refined(ts.Insight(), epochs=3),
        *(model.set_params(selector=ts.Insight("50%")) for model in one_of_each_class(CLASSIFIERS)),
        ts.NeighborsClassifier(metric="precomputed"),
        ts.PartsTransformer(),
    ],
    expected_failed_checks=exceptions,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@parametrize_with_checks(one_of_each_class(CLASSIFIERS), expected_failed_checks=exceptions)
def test_scikit_learn_checks_without_a_selector(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_each_row_is_a_public_class(method):
    assert getattr(ts, method.class_name) is method.load() and method.load().__doc__


def assert_saved_model_predicts_as_evaluated(cli, options, classifier):
    ts.write_series("train.csv", *bumps(0))
    ts.write_series("new.csv", *bumps(1, 30))
    report = json.loads(
        cli(f"select train.csv {options} --classifier {classifier} --test new.csv --model m.npz --json").out
    )
    results = {(row["classifier"], row["training_set"]): row["accuracy"] for row in report["results"]}
    assert json.loads(cli("predict m.npz new.csv --json").out)["accuracy"] == results[classifier, "reduced"]
    return report


@pytest.mark.parametrize("name", EVERY_SELECTOR)
def test_each_selector_on_the_command_line(name, cli):
    report = assert_saved_model_predicts_as_evaluated(cli, f"--method {name}", "1nn")
    assert report["indices"] == build_selector(name).fit(*bumps(0)).sample_indices_.tolist()
    assert report["refined"] == name.startswith("refined")


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_classifier_on_the_command_line(name, cli):
    assert_saved_model_predicts_as_evaluated(cli, "--keep 30%", name)
    expected = CLASSIFIERS[name].build(selector=ts.Insight("30%")).fit(*bumps(0)).predict_proba(bumps(1, 30)[0])
    assert json.loads(cli("predict m.npz new.csv --probabilities --json").out)["probabilities"] == expected.tolist()


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_fitted_model_is_one_value(name, tmp_path):
    """No later change of a setting reaches it, and it survives a file and a pickle whole."""
    X, y = bumps(0)
    model = CLASSIFIERS[name].build(selector=ts.Insight("30%"), metric=ts.DTW("10%", normalize=True)).fit(X, y)
    expected = model.predict_proba(X), model.predict(X)
    model.set_params(metric__window=0, metric__normalize=False)
    model.set_params(**dict.fromkeys(model.get_params(deep=False), "junk"))
    ts.save_model(model, tmp_path / "model.npz")
    for same in (model, ts.load_model(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_equal((same.predict_proba(X), same.predict(X)), expected)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_labels_as_bytes(name, cli):
    X, codes = bumps(0, noise=0.1)
    y = np.array([b"walk", b"run", "é".encode()], object)[codes]
    model = CLASSIFIERS[name].build().fit(X, y)
    assert model.score(X, y) == model.score(X, y.astype(bytes)) == np.mean(model.predict(X) == y) > 0.7
    ts.save_model(model, "model.npz")
    ts.write_series("data.npz", X, y)
    assert json.loads(cli("predict model.npz data.npz --json").out)["accuracy"] == model.score(X, y)


@pytest.mark.parametrize(
    "measure", [pytest.param(name, marks=[pytest.mark.slow] * (name not in ("msm", "parts"))) for name in METRICS]
)
def test_every_method_works_under_each_measure_as_on_its_matrix(measure):
    X, y = bumps(0, 60, 20)
    metric = ts.RandomSelector(metric=METRICS[measure].build().with_settings(window=3)).fit(X, y).metric_
    D = ts.distance_matrix(X, metric=metric)
    models = [ts.NeighborsClassifier(selector=build_selector(name)) for name in SELECTORS]
    for model in models + [method.build(selector=ts.Insight("50%")) for method in CLASSIFIERS.values()]:
        if measure == "parts" and isinstance(model.selector, ts.FastAward):
            with pytest.raises(ValueError, match=r"needs a warping window.*PartsDistance"):
                model.set_params(metric=metric).fit(X, y)
            continue
        on_series = clone(model).set_params(metric=metric).fit(X, y)
        assert on_series.score(X, y) > 0.4
        on_matrix = clone(model).set_params(metric="precomputed")
        if isinstance(model, ts.PartsClassifier) or isinstance(model.selector, ts.FastAward):
            with pytest.raises(ValueError, match="cannot work from a precomputed matrix"):
                on_matrix.fit(D, y)
        else:
            np.testing.assert_array_equal(on_series.predict_proba(X), on_matrix.fit(D, y).predict_proba(D))
