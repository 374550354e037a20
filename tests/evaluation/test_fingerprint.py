"""A result is reused only if the methods behind it are known to be the same."""

import functools
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
import sklearn
from experiment_samples import ONE_NN, dataset
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import tsinsight as ts
from tsinsight.evaluation.comparison import fingerprint
from tsinsight.evaluation.results import ResultFolder

SELECTOR = """
class Mine(ts.Selector):
    def select(self, distances, labels):
        return np.arange(COUNT)
"""


def typed_in(count):
    names = {"ts": ts, "np": np, "__name__": "__main__", "COUNT": count}
    exec(SELECTOR, names)
    return names["Mine"]()


def forest(function=np.abs, trees=5):
    return make_pipeline(FunctionTransformer(function), RandomForestClassifier(trees))


def negated(X):
    return -X


class Plain:
    def __init__(self, setting):
        self.setting = setting

    def transform(self, X):
        return X


LIBRARY_METHODS = [forest(), forest(trees=6), forest(np.exp), ts.Insight(), ts.Refined(ts.Insight(metric=ts.MSM()))]


def test_libraries_methods_go_by_their_settings_and_versions(monkeypatch):
    digests, own_code = zip(*(fingerprint([method]) for method in LIBRARY_METHODS), strict=True)
    assert len(set(digests) - {None}) == len(digests) and not any(own_code)
    assert fingerprint([forest().fit([[0], [1]], [0, 1])])[0] == digests[0]
    monkeypatch.setattr(sklearn, "__version__", "99")
    assert fingerprint([forest()])[0] != digests[0]


@pytest.mark.parametrize(
    "method",
    [
        typed_in(5),
        ts.Refined(typed_in(5)),
        Plain(1),
        forest(negated),
        forest(lambda X: X),
        forest(functools.partial(negated)),
        forest(functools.cache(negated)),
        forest(np.vectorize(negated)),
        forest(Plain(1).transform),
        GridSearchCV(forest(), {"functiontransformer__func": np.array([np.abs, negated])}),
    ],
)
def test_own_code_is_found_wherever_it_is_nested(method):
    digest, own_code = fingerprint([ts.Insight(), method])
    assert digest is None or own_code


def test_own_objects_go_by_their_settings_too():
    assert fingerprint([Plain(1)]) == fingerprint([Plain(1)]) != fingerprint([Plain(2)])
    assert fingerprint([Plain(threading.Lock())])[0] is None


@pytest.mark.slow
def test_another_process_finds_the_same():
    code = "import test_fingerprint as t; print(t.fingerprint([*t.LIBRARY_METHODS, t.typed_in(5)]))"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "1"}
    printed = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True).stdout
    assert printed.strip() == str(fingerprint([*LIBRARY_METHODS, typed_in(5)]))


def run(folder, count, **options):
    datasets = [dataset("a"), dataset("b", 1)]
    table = ts.compare(datasets, {"mine": typed_in(count)}, ONE_NN, protocol="split", out=folder, **options)
    return table[table["selector"] == "mine"]


@pytest.mark.filterwarnings("ignore:.*another run")
def test_own_code_is_run_again_unless_the_user_vouches_for_it(tmp_path):
    first = run(tmp_path, 6)
    assert run(tmp_path, 6, assume_unchanged=True).equals(first)
    with pytest.warns(UserWarning, match="__main__.Mine may have changed.*assume_unchanged"):
        assert run(tmp_path, 9)["kept"].tolist() == [9, 9]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_resuming_takes_nothing_from_the_code_before_the_last_run(tmp_path, monkeypatch):
    run(tmp_path, 6)
    save = ResultFolder.save

    def stop_at_b(folder, key, name, *rest):
        if name == "b":
            raise KeyboardInterrupt
        save(folder, key, name, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ResultFolder, "save", stop_at_b)
        run(tmp_path, 9)
    assert run(tmp_path, 9, assume_unchanged=True)["kept"].tolist() == [9, 9]


def test_the_command_resumes_own_code_when_asked(cli, tmp_path):
    (tmp_path / "own_selector.py").write_text(f"import numpy as np, tsinsight as ts\nCOUNT = 6{SELECTOR}")
    command = "compare Trace --protocol split --classifiers 1nn --methods own_selector:Mine --out r --plot-format svg"
    assert "reused" not in cli(command).err
    assert "1 of 1 datasets were finished" in cli(command, "--assume-unchanged").err
