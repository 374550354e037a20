"""A random dataset, in a random layout and dialect, reads back equal or is refused."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import tsinsight as ts

pytestmark = pytest.mark.filterwarnings("ignore::tsinsight.TsinsightWarning")
LABELS = [[0, 1], [1, 2, 3], [-1, 1], ["walk", "run"], ["slow walk", "a;b", "é"], ["007", "7", "NA"]]
CHANNELS = [["ax", "ay", "az"], ["ch1", "ch2", "ch3"], ["temp", "flow", "load"], ["Acc x (m/s^2)", "Gyro x", "Light"]]
DIALECTS = [(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), ("|", ".")]


def random_case(rng):
    def pick(choices):
        return choices[rng.integers(len(choices))]

    count, length, is_long = rng.integers(8, 20), rng.integers(8, 40), rng.random() < 0.6
    channels = pick([1, 2, 3]) if is_long else 1
    X = rng.normal(size=(count, length, channels))
    X = (pick([X, X.cumsum(axis=1)]) * pick([1, 30, 2000]) + pick([0, 500])).round(pick([0, 2, 3, 12]))
    y = pick([np.sort, rng.permutation])(np.resize(pick(LABELS), count))
    label = pick(
        ["label", "Class", "activity", "kind" if str(y[0])[-1].isalpha() and "NA" not in y.tolist() else "target"]
    )
    if is_long:
        steps = np.arange(length)
        dates = pd.Timestamp("2024-02-27 23:59:30") + pd.to_timedelta(steps * pick([1, 86400]), "s")
        times = pick([steps, 20 * steps, steps / 8, dates, dates.strftime("%d.%m.%Y %H:%M:%S")])
        ids = pick([np.arange(count), 9000 + np.arange(count), [f"r{row}" for row in range(count)]])
        frame = pd.DataFrame(X.reshape(-1, channels), columns=pick(CHANNELS)[:channels])
        frame.insert(0, pick(["time", "t_ms", "Timestamp", "when"]), np.tile(times, count))
        frame.insert(0, pick(["id", "recording", "Trial"]), np.repeat(ids, length))
        frame.insert(pick([0, 2, frame.shape[1]]), label, np.repeat(y, length))
        if "when" not in frame and rng.random() < 0.3:
            frame = frame.sample(frac=1, random_state=0)
    else:
        frame = pd.DataFrame(X[:, :, 0]).add_prefix(pick(["t", "", "x_", "V"]))
        frame.insert(pick([0, length]), label, y)
    (sep, decimal), has_header = pick(DIALECTS), rng.random() < 0.8
    text = frame.to_csv(
        sep=sep,
        decimal=decimal,
        header=has_header,
        index=has_header and rng.random() < 0.2,
        quoting=pick([0, 0, 1]),
        lineterminator=pick(["\n", "\r\n", "\n\n", f"{sep}\n"]),
    )
    return pick(["", "", "\ufeff", "Study of 3 May\n\n"]) + text, X if channels > 1 else X[:, :, 0], y


@pytest.mark.parametrize("seed", range(4))
def test_tables(seed, tmp_path):
    rng, refused = np.random.default_rng(seed), 0
    for _ in range(50):
        text, X, y = random_case(rng)
        path = tmp_path / rng.choice(["a.csv", "a.txt", "a.csv.gz"])
        path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
        try:
            values, labels = ts.read_series(path)
        except ValueError as error:
            assert " Use " in str(error), text[:300]
            refused += 1
        else:
            assert_array_equal(values, X, text[:300])
            assert labels.tolist() == y.tolist(), text[:300]
    assert refused < 15
