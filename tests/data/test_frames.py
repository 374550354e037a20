"""DataFrames with named channels, in estimators and in read_series."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from samples import bumps
from scipy.sparse import csr_matrix
from scipy.spatial.distance import pdist, squareform

import tsinsight as ts
from tsinsight.data.containers import to_padded

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
X, y = bumps(0, 12, 10, channels=3, ragged=True)
X = X + np.array([0, 5, 10])
NAMES = ["ax", "ay", "az"]
FRAMES = [pd.DataFrame(series, columns=NAMES).dropna() for series in X]
CONTAINERS = {
    "list": lambda frames: frames,
    "multi-index": lambda frames: pd.concat(dict(enumerate(frames)), names=["instances", "timepoints"]),
    "nameless multi-index": lambda frames: pd.concat(dict(enumerate(frames))),
    "nested": lambda frames: pd.DataFrame({name: [frame[name] for frame in frames] for name in frames[0]}),
}


@pytest.fixture(params=CONTAINERS)
def held(request):
    return CONTAINERS[request.param]


def test_each_container_is_the_array(held):
    assert_array_equal(to_padded(held(FRAMES)), X)
    assert_array_equal(ts.read_series(held(FRAMES))[0], X)
    data = ts.load_dataset(held(FRAMES), labels=y, columns=["az", "ax"])
    assert_array_equal(data.X_train, X[:, :, [2, 0]])
    assert (data.channel_names, data.y_train.tolist()) == (["az", "ax"], y.tolist())


def test_a_saved_model_takes_channels_by_name(held, tmp_path):
    ts.save_model(ts.NeighborsClassifier().fit(held(FRAMES), y), tmp_path / "model.npz")
    model = ts.load_model(tmp_path / "model.npz")
    for change in (lambda frame: frame[NAMES[::-1]], lambda frame: frame.assign(more=1.0)):
        assert not model.nearest_prototype(held(list(map(change, FRAMES))))[0].any()
    with pytest.raises(ValueError, match="ax, ay, gz, but the other series have ax, ay, az"):
        model.predict(held([frame.rename(columns={"az": "gz"}) for frame in FRAMES]))
    with pytest.warns(UserWarning, match="matched by position"):
        assert model.score(held([frame.add_prefix("g") for frame in FRAMES]), y) == 1


@pytest.mark.parametrize("selector", [ts.Insight(6), ts.Refined(ts.Insight(6), epochs=1)])
def test_selectors_give_back_the_container(held, selector):
    expected, labels = selector.fit_resample(X, y)
    kept, kept_labels = selector.fit_resample(held(FRAMES), y)
    assert type(kept) is type(held(FRAMES)) and list(kept_labels) == list(labels)
    assert_array_equal(ts.dtw_matrix(kept, expected).diagonal(), np.zeros(6))


def test_frames_of_a_list_may_differ_in_order_and_hold_other_columns():
    assert_array_equal(to_padded([FRAMES[0], *(frame[NAMES[::-1]] for frame in FRAMES[1:])]), X)
    frames = [frame.assign(id=row, time=frame.index, label=y[row]) for row, frame in enumerate(FRAMES)]
    with pytest.warns(UserWarning, match="'id', 'time', 'label' of X are no channels"):
        assert_array_equal(to_padded(frames), X)
    for data in (frames, pd.concat(frames).sample(frac=1, random_state=0)):
        values, labels = ts.read_series(data)
        assert_array_equal(values, X)
        assert_array_equal(labels, y)


def test_a_multi_index_is_sorted_by_time_and_checked():
    frame = CONTAINERS["multi-index"]([frame[::-1] for frame in FRAMES])
    assert_array_equal(to_padded(frame), X)
    for read in (to_padded, ts.read_series):
        with pytest.raises(ValueError, match="time 0 repeats"):
            read(frame.rename(index={1: 0}, level=1))


def test_a_wide_frame_may_have_a_multi_index_too():
    index = pd.MultiIndex.from_product([range(3), pd.date_range("2024-01-01", periods=4)], names=["meter", "date"])
    assert_array_equal(to_padded(pd.DataFrame(X[:, :, 0], index)), X[:, :, :1])


def test_wide_frames():
    frame = pd.DataFrame(X[:, :, 0])
    assert_array_equal(ts.read_series(frame)[0], X[:, :, 0])
    assert_array_equal(ts.read_series(frame.assign(label=y))[1], y)
    with pytest.raises(ValueError, match="column 'day1' holds Timestamp"):
        ts.dtw_matrix(frame.assign(day1=pd.date_range("2024-01-01", periods=12)))


def test_parts_of_a_distance_matrix_are_named():
    condensed, selector = pdist(X[:, :4, 0]), ts.Insight(metric="precomputed")
    with pytest.raises(ValueError, match="squareform"):
        selector.fit(condensed, y)
    with pytest.raises(TypeError, match=r"sparse.*would make them 0"):
        selector.fit(csr_matrix(squareform(condensed)), y)
    with pytest.raises(ValueError, match=r"upper triangle.*D \+ D\.T"):
        selector.fit(np.triu(squareform(condensed)), y)
