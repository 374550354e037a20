import tracemalloc
from dataclasses import astuple
from pathlib import Path

import naive_streams
import numpy as np
import pandas as pd
import pytest
from samples import GESTURES, gesture_stream, gestures

import tsinsight as ts
from tsinsight.registry import CLASSIFIERS

pytestmark = pytest.mark.filterwarnings("ignore::tsinsight.FewPrototypesWarning")


def run(detector, *chunks):
    events = [event for chunk in chunks for event in detector.feed(chunk)]
    return [astuple(event) for event in events + detector.flush()]


@pytest.fixture(scope="module")
def model():
    return ts.NeighborsClassifier().fit(*gestures(0))


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        *((name, None) for name in ("1nn", "knn", "centrality", "hiknn", "parts")),
        ("1nn", ts.DTW(3, normalize=True, derivative=True)),
        pytest.param("knn", ts.MSM(0.1, scale=True, precision="float32"), marks=pytest.mark.slow),
    ],
)
def test_any_chunking_gives_the_events_of_the_plain_rule(name, metric):
    fitted = CLASSIFIERS[name].build(selector=ts.Insight("50%"), metric=metric).fit(*gestures(0))
    stream, _ = gesture_stream(1, 6)
    expected = naive_streams.events(fitted, stream, 40, 3, 0.02, ["_idle"])
    detector = ts.Detector(fitted, hop=3, reject="2%", ignore=["_idle"])
    cuts = np.sort(np.random.default_rng(0).integers(0, len(stream), 40))
    assert len(expected) >= 5
    assert run(detector, stream) == run(detector, *np.split(stream, cuts)) == run(detector, *stream) == expected


@pytest.mark.parametrize("gap", [5, 60])
def test_each_gesture_gives_one_event(model, gap):
    stream, truth = gesture_stream(2, 12, gap)
    events = run(ts.Detector(model, reject=0.001, ignore="_idle"), stream)
    assert [label for _, _, label, _ in events] == [label for _, label in truth]
    assert all(abs(event[0] - start) < 8 for event, (start, _) in zip(events, truth, strict=True))


def test_flat_noise_is_not_blown_up_into_a_shape():
    X, y = gestures(0)
    fitted = ts.NeighborsClassifier(metric=ts.DTW(2, normalize=True)).fit(X[y != "_idle"], y[y != "_idle"])
    assert len(run(ts.Detector(fitted), 7 + 0.5 * X[1])) == 1 and run(ts.Detector(fitted), 7 + 1e-3 * X[1]) == []


def test_layouts_of_samples(model):
    (X, y), (stream, _) = gestures(0), gesture_stream(1, 3)
    expected = run(ts.Detector(model), stream)
    named = ts.NeighborsClassifier().fit([pd.DataFrame(x, columns=["ax", "ay"]) for x in X], y)
    log = pd.DataFrame({"t_ms": np.arange(len(stream)), "ay": stream[:, 1], "ax": stream[:, 0]})
    assert run(ts.Detector(named), log[:70], log[:0], log[70:71], log[71:]) == expected
    swapped = ts.NeighborsClassifier(metric=ts.DTW("5%", channels_first=True)).fit(X.swapaxes(1, 2), y)
    assert run(ts.Detector(swapped), stream.T) == run(ts.Detector(model), [], stream.tolist()) == expected
    single = ts.Detector(ts.NeighborsClassifier().fit(X[:, :, 0], y))
    assert run(single, stream[:, 0]) == run(single, stream[:, :1]) == run(single, *stream[:, 0].tolist()) != []


def test_a_refused_call_changes_nothing(model):
    stream, detector = gesture_stream(1, 3)[0], ts.Detector(model)
    events = detector.feed(stream[:100])
    for samples, message in [([[0, 0], [np.nan, 0]], "Sample 101"), (np.ones((5, 3)), r"\(n, 2\)"), (["x"], "numbers")]:
        with pytest.raises(ValueError, match=message):
            detector.feed(samples)
    assert [*map(astuple, events), *run(detector, stream[100:])] == run(detector, stream)


def test_a_later_fit_does_not_reach_it():
    fitted, stream = ts.NeighborsClassifier().fit(*gestures(0)), gesture_stream(1, 3)[0]
    detector = ts.Detector(fitted)
    expected = run(detector, stream)
    fitted.fit(np.eye(3), [0, 1, 2])
    assert run(detector, stream) == expected


def test_memory_is_constant(model):
    stream, detector = gesture_stream(1, 10)[0], ts.Detector(model, hop=20)
    detector.feed(stream)
    tracemalloc.start()
    for _ in range(30):
        detector.feed(stream)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 4 * stream.nbytes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hop": 0}, "hop"),
        ({"hop": 41}, "at most"),
        ({"reject": 5}, "share"),
        ({"reject": "100%"}, "share"),
        ({"ignore": ["idle"]}, "classes are _idle"),
        ({"ignore": GESTURES}, "Every class"),
    ],
)
def test_bad_settings(model, options, message):
    with pytest.raises(ValueError, match=message):
        ts.Detector(model, **options)


def test_models_that_cannot_detect():
    X, y = gestures(0)
    for fitted, message in [
        (ts.load_model(Path(__file__).parents[1] / "stored" / "v1-neighbors.npz"), "version 1"),
        (ts.CentralityClassifier().fit(X, np.column_stack([y == "up", y != "down"])), "multilabel"),
        (ts.NeighborsClassifier(), "not fitted"),
    ]:
        with pytest.raises(ValueError, match=message):
            ts.Detector(fitted)
