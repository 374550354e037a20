import tracemalloc
from dataclasses import astuple
from pathlib import Path

import naive_streams
import numpy as np
import pandas as pd
import pytest
from samples import GESTURES, gesture_stream, gestures, hum_stream, hums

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


@pytest.mark.parametrize(("name", "hop"), [("1nn", None), ("knn", 7), ("parts", 3), ("parts", 32)])
def test_any_chunking_gives_the_states_of_the_plain_rule(name, hop):
    fitted, (stream, truth) = CLASSIFIERS[name].build().fit(*hums(0)), hum_stream(1)
    detector = ts.Detector(fitted, hop=hop, states=True)
    cuts = np.sort(np.random.default_rng(0).integers(0, len(stream), 40))
    found, expected = run(detector, stream), naive_streams.states(fitted, stream, 32, hop or 4)
    assert found == run(detector, *np.split(stream, cuts)) == run(detector, *stream)
    assert [each[:3] for each in found] == [each[:3] for each in expected]
    assert [each[3] for each in found] == pytest.approx([each[3] for each in expected])
    labels = np.concatenate([[label] * (end - start) for start, end, label, _ in found])
    assert len(found) == 5 and np.mean(labels == truth) > (0.88 if hop == 32 else 0.95)


def test_a_state_outlasts_a_blip_and_keeps_its_label_when_atypical():
    fitted, (stream, _) = ts.NeighborsClassifier().fit(*hums(0)), hum_stream(1, [1, 1, 1])
    stream[:22], stream[150:168] = hum_stream(2, [2])[0][:22], hum_stream(3, [0])[0][:18]
    states, events = ts.Detector(fitted, states=True), ts.Detector(fitted)
    assert states.state is None and states.feed(1.7 * stream) == [] and states.state == "usual"
    [stretch] = states.flush()
    assert astuple(stretch)[:3] == (0, len(stream), "usual") and stretch.typicality < 0.05
    assert run(events, 1.7 * stream) == [] and events.rejected_share == states.rejected_share == 1
    assert run(ts.Detector(fitted, ignore="usual", states=True), stream) == run(states, stream[:31]) == []


def test_the_rejected_share_does_not_depend_on_chunking(model):
    stream, whole, by_sample = gesture_stream(1, 3)[0], ts.Detector(model), ts.Detector(model)
    assert run(whole, stream) == run(by_sample, *stream)
    assert 0 < whole.rejected_share == by_sample.rejected_share < 1


@pytest.mark.parametrize("noisy_series", [2, 10])
def test_normalised_white_noise_is_an_event_only_of_a_class_that_vouches_for_it(noisy_series):
    (X, y), (stream, truth) = gestures(0, 45), gesture_stream(1, 40, gap=60)
    kept = (y != "_idle") | (np.cumsum(y == "_idle") <= noisy_series)
    fitted = ts.NeighborsClassifier(metric=ts.DTW(2, normalize=True)).fit(X[kept], y[kept])
    labels = [label for _, _, label, _ in run(ts.Detector(fitted), stream)]
    assert len(labels) - labels.count("_idle") <= len(truth) + 2
    assert 36 <= len(labels) <= 44 if noisy_series == 2 else labels.count("_idle") > 20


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
        ({"states": "yes"}, "True or False"),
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
