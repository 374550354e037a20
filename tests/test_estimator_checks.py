import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import tsinsight as ts

ANY_LENGTH = "DTW compares series of any length, so another number of columns at predict is no error."
WORDING = "A wrong number of columns is refused, but the message says 'the model', not the class's name."
CLASSIFIERS = [ts.NeighborsClassifier, ts.CentralityClassifier, ts.HubnessClassifier]


def exceptions(estimator):
    if estimator.metric == "precomputed":
        return {"check_n_features_in_after_fitting": WORDING}
    if hasattr(estimator, "predict"):
        return {"check_n_features_in_after_fitting": ANY_LENGTH, "check_classifiers_train": ANY_LENGTH}
    return {}


@pytest.mark.filterwarnings("ignore:The budget is raised")
@parametrize_with_checks(
    [
        *(kind() for kind in CLASSIFIERS),
        *(kind(selector=ts.Insight("50%")) for kind in CLASSIFIERS),
        ts.PartsClassifier(ts.Insight("50%")),
        ts.NeighborsClassifier(metric="precomputed"),
        *(kind() for kind in (ts.Insight, ts.FastAward, ts.MarginSelector, ts.Drop3)),
        ts.Refined(ts.Insight(), epochs=3),
    ],
    expected_failed_checks=exceptions,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
