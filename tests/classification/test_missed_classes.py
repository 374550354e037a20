import re

import numpy as np
import pytest
from imblearn.under_sampling import RandomUnderSampler
from samples import bumps

import tsinsight as ts
from tsinsight.registry import CLASSIFIERS


@pytest.mark.filterwarnings("error::tsinsight.TsinsightWarning")
@pytest.mark.parametrize("name", ["knn", "hw-knn", "hfnn", "nhbnn", "hiknn"])
def test_the_default_k_fits_the_prototypes_and_a_larger_one_is_warned_of(name):
    data = ts.load_dataset("Trace")
    model = CLASSIFIERS[name].build(selector=ts.Insight()).fit(data.X_train, data.y_train)
    assert model.k_ == np.unique(model.prototype_labels_, return_counts=True)[1].min() < 5
    assert set(model.predict(data.X_test)) == {1, 2, 3, 4}
    with pytest.warns(ts.FewPrototypesWarning) as caught:
        model.set_params(k=5).fit(data.X_train, data.y_train)
    named = re.match(r"Class (.*) has too few.*Lower k", str(caught[0].message))[1]
    assert set(map(int, named.split(", "))) == {1, 2, 3, 4} - set(model.predict(data.X_test))
    assert CLASSIFIERS[name].build().fit(data.X_train, data.y_train).k_ == 5


def test_the_command_says_it_once(cli):
    assert cli("select Trace --classifier hiknn -k 5 --model m.npz").err.count("is never predicted") == 1
    assert "never predicted" not in cli("select Trace --classifier hiknn").err


def test_a_prior_that_rules_a_class_out():
    with pytest.warns(ts.FewPrototypesWarning, match=r"Class 1 is never predicted.*priors"):
        ts.CentralityClassifier(priors=[1, 0, 1]).fit(*bumps(0))


def test_a_class_that_a_selector_from_elsewhere_drops():
    with pytest.warns(ts.FewPrototypesWarning, match="No series is kept of class 2"):
        ts.NeighborsClassifier(selector=RandomUnderSampler(sampling_strategy={0: 3, 1: 3, 2: 0})).fit(*bumps(0))


def test_nhbnn_lets_an_anti_hubs_own_label_vote():
    data = ts.load_dataset("Trace")
    model = ts.HubnessClassifier("nhbnn", 1).fit(data.X_train, data.y_train)
    assert model.score(data.X_test, data.y_test) >= 0.99
    assert model.set_params(include_self=False).fit(data.X_train, data.y_train).score(data.X_test, data.y_test) == 0.79


def test_a_warning_points_at_the_callers_line():
    X, y = bumps(0)
    with pytest.warns(ts.TsinsightWarning) as caught:
        ts.NeighborsClassifier(selector=ts.Refined(ts.Insight(1), epochs=1)).fit(X, y).score(np.tile(X, 5), y)
    assert [(warning.filename, warning.category) for warning in caught] == [
        (__file__, ts.FewPrototypesWarning),
        (__file__, ts.TsinsightWarning),
    ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("voting", ["hiknn", "hfnn"])
def test_by_default_a_prototype_that_serves_another_class_more_still_gives_its_own(voting):
    class Ends(ts.Selector):
        def select(self, distances, labels):
            return [0, len(labels) - 1]

    X, y = [[0], [1], *([value] for value in range(2, 10)), [100], [101], [102]], ["a", "a", *"b" * 11]
    assert ts.HubnessClassifier(voting, selector=Ends()).fit(X, y).predict([[0], [99]]).tolist() == ["a", "b"]
