"""The C code gives Python's labels and typicalities."""

import numpy as np
import pytest
from c_programs import SANITIZERS, Case, judge_in_c
from samples import bumps, clumps, tied, tones

import tsinsight as ts
from tsinsight import registry

pytestmark = pytest.mark.filterwarnings("ignore::tsinsight.TsinsightWarning")

COSTS = [[0, 1, 5], [2, 0, 1], [1, 3, 0]]
PARAMETERS = {"adtw": {"penalty": 0.3}, "wdtw": {"steepness": 0.2}, "msm": {"cost": 0.3}, "erp": {"gap": 0.4}}
OPTIONS = [{"window": 2}, {"normalize": True, "window": 0}, {"scale": True, "derivative": True}, {"scale": True}]


def case(model, precision="float32", change=lambda X: X, seed=0, **shape):
    X, y = bumps(seed, 150, **shape)
    X = change(X).astype(np.float32).astype(float)
    return Case(model.fit(X[:60], y[:60]), X[60:], precision)


def check(folder, cases, **how):
    """Typicality is a fine-grained function of the distance or the features, so it shows faults that labels hide."""
    faults = {}
    for (name, each), (codes, typicality) in zip(cases.items(), judge_in_c(folder, cases.values(), **how), strict=True):
        wrong = (each.model.classes_[codes] != each.model.predict(each.X)).sum() + (codes < 0).sum()
        tolerance = 0.05 if each.precision == "int16" else 0.002
        off = (~np.isclose(typicality, each.model.typicality(each.X), rtol=tolerance, atol=1e-9)).sum()
        if wrong or off > 3:
            faults[name] = int(wrong), int(off)
    assert faults == {}


def test_every_classifier(tmp_path):
    models = {name: method.build(selector=ts.RandomSelector(20)) for name, method in registry.CLASSIFIERS.items()}
    models["costs"] = ts.CentralityClassifier(priors=[1, 2, 4], costs=COSTS, graph="pagerank", metric=ts.MSM(1))
    models["boosted"] = ts.HubnessClassifier("hfnn", boost=30, selector=ts.RandomSelector(40))
    models["no prior"] = ts.CentralityClassifier(0.01, priors=[1, 0, 1])
    models["few"] = ts.NeighborsClassifier(50, selector=ts.RandomSelector(7))
    cases = {name: case(model, channels=2, ragged=True) for name, model in models.items()}
    cases |= {f"{name} int16": Case(cases[name].model, cases[name].X, "int16") for name in ("1nn", "hiknn", "parts")}
    check(tmp_path, cases)


@pytest.mark.slow
@pytest.mark.parametrize("turn", [0, *(pytest.param(turn, marks=pytest.mark.slow) for turn in (1, 2, 3))])
def test_every_measure_and_option(tmp_path, turn):
    cases = {}
    for place, (name, method) in enumerate(registry.MEASURES.items()):
        metric = method.build(**PARAMETERS.get(name, {}), **OPTIONS[(place + turn) % 4])
        model = ts.NeighborsClassifier(3, selector=ts.RandomSelector(12), metric=metric)
        precision = "int16" if turn == 2 else "float32"
        cases[name] = case(model, precision, lambda X: 7 * X + 30, channels=1 if turn == 1 else 3, ragged=turn < 3)
    check(tmp_path, cases, language="c++" if turn % 2 else "c")


@pytest.mark.slow
def test_parts_under_every_option_and_at_every_size(tmp_path):
    def parts(features=60, **options):
        return ts.PartsClassifier(max_features=features, metric=ts.DTW(**options))

    cases = {str(options): case(parts(**options), channels=2, ragged=True) for options in OPTIONS[1:]}
    cases |= {f"{length} steps": case(parts(None), length=length) for length in (1, 2, 3, 5, 300)}
    cases |= {f"{count} features": case(parts(count)) for count in (1, 4)}
    cases["units"] = case(parts(), change=lambda X: X * [1e-9, 1e9, 0], channels=3)
    check(tmp_path, cases)


def test_parts_of_the_spectrogram_and_similarities(tmp_path):
    cases = {}
    for name, draw, budget in (("tones", tones, 80), ("all tones", tones, None), ("clumps", clumps, 200)):
        model = ts.PartsClassifier(max_features=budget).fit(*draw(0))
        assert model.similarities_ if draw is clumps else model.parts_.views[:, 1].any()
        cases[name] = Case(model, draw(1, 60)[0])
    check(tmp_path, cases | {"int16": Case(cases["clumps"].model, cases["clumps"].X, "int16")})


@pytest.mark.slow
def test_data_and_parameters_at_the_ends_of_float32(tmp_path):
    def nearest(metric=None):
        return ts.NeighborsClassifier(selector=ts.RandomSelector(12), metric=metric)

    changes = {"far": lambda X: X + 1e5, "tiny": lambda X: X * 1e-30, "huge": lambda X: X * 1e30}
    cases = {}
    for name, change in changes.items():
        cases[name] = case(ts.CentralityClassifier(), change=change)
        cases[f"{name} int16"] = case(nearest(), "int16", change)
        cases[f"{name} normalised"] = case(nearest(ts.DTW(normalize=True)), change=change)
        cases[f"{name} parts"] = case(ts.PartsClassifier(max_features=50), change=change, ragged=True)
    cases["far from the gap"] = case(nearest(ts.ERP()), change=changes["far"], ragged=True)
    cases["steep"] = case(ts.CentralityClassifier(metric=ts.WDTW(9)), ragged=True)
    cases["prohibitive"] = case(nearest(ts.ADTW(1e300)))
    cases["one step"] = case(nearest(ts.TWE()), length=1)
    check(tmp_path, cases)


def test_ties_go_as_in_python(tmp_path):
    X, y = tied(0, 200)
    models = [ts.NeighborsClassifier(4), ts.HubnessClassifier("nhbnn"), ts.HubnessClassifier("hfnn", weighted=True)]
    cases = [Case(model.fit(X[:60], y[:60]), X) for model in models]
    for each, (codes, _) in zip(cases, judge_in_c(tmp_path, cases), strict=True):
        assert codes.tolist() == each.model.predict(X).tolist()


@pytest.mark.slow
def test_real_data(tmp_path, shared):
    """Labels agree on 99.5% of the series in float32, and int16 loses at most half a point."""
    cases, truths = [], []
    for folder in ("ucr/GunPoint", "ucr/ItalyPowerDemand", "uea/JapaneseVowels", "uea/BasicMotions"):
        data = ts.load_dataset(shared / folder)
        for model in (
            ts.NeighborsClassifier(selector=ts.Insight("20%")),
            ts.CentralityClassifier(selector=ts.Insight("20%"), metric=ts.DTW("5%", normalize=True)),
            ts.PartsClassifier(ts.Insight("20%"), max_features=300),
        ):
            model.fit(data.X_train, data.y_train)
            cases += [Case(model, data.X_test, precision) for precision in ("float32", "int16")]
            truths += [data.y_test] * 2
    answers = judge_in_c(tmp_path, cases, flags=[*SANITIZERS, "-O1"])
    for each, y, (codes, _) in zip(cases, truths, answers, strict=True):
        labels, expected = each.model.classes_[codes], each.model.predict(each.X)
        assert codes.min() >= 0
        if each.precision == "float32":
            assert np.mean(labels == expected) >= 0.995
        assert np.mean(labels == y) >= np.mean(expected == y) - 0.005
