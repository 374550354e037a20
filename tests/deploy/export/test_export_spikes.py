"""One huge value among the prototypes costs the header no other series."""

import numpy as np
import pytest
from c_programs import Case, judge_in_c
from samples import gestures

import tsinsight as ts


def test_the_header_gives_pythons_labels(tmp_path):
    (X, y), queries = gestures(0), gestures(1)[0][::4]
    cases = []
    for value in (2**32 - 1, -1e37, 1e100):
        spiked = X.copy()
        spiked[0, 5, 0] = value
        cases += [Case(ts.NeighborsClassifier().fit(spiked, y), queries, kind) for kind in ("float32", "int16")]
        cases.append(Case(ts.NeighborsClassifier(metric=ts.DTW(2, scale=True)).fit(spiked, y), queries))
    cases.append(Case(ts.PartsClassifier(max_features=300).fit(spiked, y), queries, "int16"))
    for case, (places, _) in zip(cases, judge_in_c(tmp_path, cases), strict=True):
        assert np.array_equal(case.model.classes_[places], case.model.predict(queries))
        assert len(set(places)) == len(set(y))


def test_a_wild_prototype_among_few_is_refused_by_name(tmp_path):
    model = ts.NeighborsClassifier().fit([[0, 1, 2], [2, 1, 0], [1e30, 2e30, 1e30]], list("abc"))
    with pytest.raises(ValueError, match="Prototype 2 has a value at step 1"):
        ts.export_c(model, tmp_path / "model.h")
