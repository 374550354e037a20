import itertools
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiment_samples import ONE_NN, as_results, dataset, scores
from scipy import stats

import tsinsight as ts
from tsinsight.evaluation import statistics
from tsinsight.neighbors.elastic import ElasticMetric


def texts(figure):
    return " ".join(text.get_text() for text in figure.findobj(lambda item: hasattr(item, "get_text"))).replace(
        "\n", " "
    )


def bars(figure):
    return [line for line in figure.axes[0].lines if line.get_linewidth() > 2]


@pytest.fixture(scope="module")
def table():
    classifiers = ONE_NN | {"centrality": ts.CentralityClassifier()}
    datasets = [dataset(name, seed) for seed, name in enumerate(["Alpha", "Beta", "Gamma"])]
    return ts.compare(datasets, None, classifiers, keep=["20%", "50%"], protocol="resample", repeats=2)


def test_ranks_and_friedman_are_those_of_aeon_and_scipy():
    summary = ts.summarize(as_results(scores()), by="classifier")
    # From aeon 1.6.0's critical-difference diagram, and its check_friedman.
    assert summary.ranks.tolist() == [1.375, 2.1875, 2.4375, 4.0]
    assert summary.friedman.pvalue == pytest.approx(1.1245224945346246e-07)
    assert summary.friedman == pytest.approx(tuple(stats.friedmanchisquare(*scores().to_numpy().T)))
    assert summary.means.tolist() == pytest.approx(scores().mean().tolist())


@pytest.mark.parametrize("seed", range(5))
def test_wilcoxon_is_exact_under_ties(seed):
    gaps = np.random.default_rng(seed).integers(-2, 5, 11) / 100
    ranks = stats.rankdata(abs(gaps[gaps != 0]))
    sums = np.array(list(itertools.product((-1, 1), repeat=len(ranks)))) @ ranks
    assert statistics.wilcoxon(gaps) == pytest.approx(np.mean(abs(sums) >= abs(np.sign(gaps[gaps != 0]) @ ranks)))


@pytest.mark.parametrize(("count", "digits"), [(1, 9), (7, 9), (30, 9), (50, 9), (51, 9), (128, 1)])
def test_wilcoxon_is_scipys_where_its_versions_agree(count, digits):
    gaps = np.random.default_rng(count).normal(0.2, 1, count).round(digits)
    assert statistics.wilcoxon(gaps) == pytest.approx(stats.wilcoxon(gaps).pvalue)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("datasets", [2, 20])
def test_scores_that_all_tie_show_no_difference(datasets):
    summary = ts.summarize(as_results(scores(datasets, 3) * 0 + 0.5), by="classifier")
    assert summary.friedman == (0, 1) and summary.tests["p"].tolist() == [1, 1, 1]


def test_pairwise_tests_and_bars():
    np.testing.assert_allclose(statistics.holm([0.01, 0.04, 0.03, 0.5]), [0.04, 0.09, 0.09, 0.5])
    base = np.linspace(0.5, 0.9, 12)
    wide = pd.DataFrame({"a": base + np.linspace(0.01, 0.1, 12), "b": base, "c": base})
    summary = ts.summarize(as_results(wide), by="classifier")
    assert summary.tests[["wins", "ties", "losses"]].to_numpy().tolist() == [[12, 0, 0], [12, 0, 0], [0, 12, 0]]
    assert summary.tests["p_holm"].tolist() == pytest.approx([3 * stats.wilcoxon(wide["a"], base).pvalue] * 2 + [1])
    assert summary.tests["significant"].tolist() == [True, True, False] and summary.ranks.tolist() == [1, 2.5, 2.5]
    (bar,) = bars(ts.plot_critical_difference(summary))
    assert bar.get_xdata() == pytest.approx([2.5, 2.5], abs=0.05)


def test_no_pair_counts_unless_friedman_finds_a_difference():
    # Two methods differ by a hair on every dataset, amid six that rank above or below them by turns.
    base = 0.5 + np.arange(14) / 1000
    others = {f"m{n}": base + np.where((np.arange(14) + n) % 2, 0.1, -0.1) * (1 + n / 10) for n in range(6)}
    summary = ts.summarize(as_results(pd.DataFrame({"a": base + 1e-4, "b": base, **others})), by="classifier")
    assert summary.tests["p_holm"][0] < 0.05 < summary.friedman.pvalue and not summary.tests["significant"].any()
    assert "Friedman test finds no difference" in repr(summary)


@pytest.mark.parametrize("methods", [2, 3, 7, 15])
def test_the_datasets_that_a_test_needs(methods):
    needed = statistics.datasets_needed(methods)
    for count in (needed - 1, needed):
        wide = pd.DataFrame(np.outer(1 + np.arange(count), 1 + np.arange(methods)) / 1000)
        assert statistics.pairwise_tests(wide)["significant"].any() == (count == needed)


def test_the_diagram_says_when_no_test_could_succeed(tmp_path):
    summary = ts.summarize(as_results(scores(8, 7)), by="classifier")
    with pytest.warns(ts.TsinsightWarning, match="No test could succeed"):
        figure = ts.plot_critical_difference(summary, tmp_path / "diagram.svg")
    assert "7 methods need at least 10 datasets, not 8" in texts(figure) and not bars(figure)
    assert b"<svg" in (tmp_path / "diagram.svg").read_bytes() and figure._repr_png_().startswith(b"\x89PNG")
    figure.savefig(tmp_path / "diagram.pdf")
    assert b"/Type3" not in (tmp_path / "diagram.pdf").read_bytes()


def test_only_folds_are_averaged(table):
    means = table.groupby(["selector", "budget", "classifier"])["accuracy"].mean()
    with pytest.warns(UserWarning, match="5 rankings by classifier, and this is the first: full set"):
        assert ts.summarize(table, "classifier").means.to_dict() == pytest.approx(means["full", "all"].to_dict())
    chosen = ts.summarize(table.query("selector == 'insight' and budget == '50%'"), "classifier")
    assert chosen.title == "insight, keep 50%" and chosen.means["1nn"] == pytest.approx(means["insight", "50%", "1nn"])
    selectors = ts.summarize(table.astype({"selector": "category"}).query("classifier == '1nn'"))
    assert list(selectors.ranks.index) == ["full", "insight 20%", "insight 50%", "random 20%", "random 50%"]
    for by in ("both", ["selector", "classifier"]):
        both = ts.summarize(table, by, scoring="balanced_accuracy")
        rows = table.query("selector == 'random' and budget == '20%' and classifier == 'centrality'")
        assert both.means["random 20% + centrality"] == pytest.approx(rows["balanced_accuracy"].mean())
        assert both.ranks.sum() == pytest.approx(55)


@pytest.mark.parametrize(
    ("arguments", "message"), [({"by": "method"}, "by must be"), ({"scoring": "f1"}, "scoring must be")]
)
def test_wrong_arguments(table, arguments, message):
    with pytest.raises(ValueError, match=message):
        ts.summarize(table, **arguments)
    with pytest.raises(ValueError, match="needs a table with rows"):
        ts.summarize(table.query("selector == 'absent'"))


def test_classifiers_with_metrics_of_their_own_are_ranked_together():
    classifiers = {"rigid": ts.NeighborsClassifier(metric=ts.DTW(0)), "wide": ts.NeighborsClassifier(metric=ts.DTW(9))}
    table = ts.compare(dataset(), {}, classifiers, protocol="split").query("selector == 'full'")
    assert list(ts.summarize(table, "classifier").ranks.index) == ["rigid", "wide"]
    assert list(ts.summarize(table, "measure").ranks.index) == ["DTW(window=0)", "DTW(window=9)"]


CLEAN = "dataset,HC2,1nn\nAlpha,0.9,0.5\nBeta,0.815,\nGamma,0.7,0.6\nOther,0.1,0.1\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n") + ";;\r\n",
        "\n" + CLEAN.replace(",", "\t").replace("dataset", "").replace("Alpha", "ALPHA"),
        "Name, HC2, 1nn,\nAlpha, 90, 50%,\nBeta, 81.5, n/a,\nGamma, 70, 60%,\n",
        None,
    ],
)
def test_published_figures_join_on_the_datasets_that_all_share(table, tmp_path, text):
    (file := tmp_path / "accuracy.csv").write_bytes((text or CLEAN).encode())
    rows = table.query("selector == 'full' and repeat == 0")
    with pytest.warns(UserWarning, match="1 of 3 datasets are left out.*Beta") as caught:
        summary = ts.summarize(rows, "classifier", published=file if text else pd.read_csv(file, index_col=0))
    assert len(caught) == 1 and list(summary.scores.index) == ["Alpha", "Gamma"]
    assert summary.means.iloc[2:].to_dict() == pytest.approx({"HC2": 0.8, "1nn (published)": 0.55})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset,HC2\nOther,0.5\n", "no figure for any dataset"),
        ("dataset,HC2\nAlpha,high\n", "'high' for Alpha"),
        ("dataset,HC2\nAlpha,0.5\nBeta,70\n", "'70' for Beta"),
        ("dataset,HC2\nAlpha,0.5\nAlpha,0.6\n", "twice"),
        ("dataset,HC2\nAlpha,0,5\n", "more cells"),
        ("dataset,A,B\nAlpha,0.5,\nBeta,,0.5\n", "No dataset has a figure for every method"),
        ("", "must have a header"),
    ],
)
def test_a_wrong_published_table_is_named(table, tmp_path, text, message):
    (tmp_path / "accuracy.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        ts.summarize(table.query("repeat == 0"), "both", published=tmp_path / "accuracy.csv")


@pytest.mark.parametrize(
    ("settings", "is_comparable"),
    [
        ({"protocol": "split"}, True),
        ({"protocol": "resample"}, True),
        ({"protocol": "resample", "repeats": 2}, False),
        ({"protocol": "resample", "seed": 1}, False),
        ({"protocol": "split", "label_noise": "10%"}, False),
        ({"folds": 2}, False),
    ],
)
def test_published_figures_warn_of_another_protocol(settings, is_comparable):
    table = ts.compare(dataset(), {}, ONE_NN, **settings)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        summary = ts.summarize(table, published=pd.DataFrame({"dataset": ["bumps"], "HC2": [0.9]}))
    assert len(caught) == len(summary.notes) == (not is_comparable)


class Greedy(ts.BudgetSelector):
    def select(self, distances, labels):
        return np.arange(len(labels))


def test_a_selector_that_ignores_its_budget_is_shown_with_its_true_share():
    with pytest.warns(UserWarning, match="Greedy kept 100% of the series") as caught:
        summary = ts.summarize(ts.compare(dataset(), {"mine": Greedy()}, ONE_NN, folds=3))
    assert len(caught) == 1 and summary.kept.to_dict() == {"full": 1, "mine": 1, "random": 0.1}
    with pytest.warns(UserWarning):
        shown = [repr(summary), texts(ts.plot_critical_difference(summary)), summary.to_latex().replace("\\", "")]
    assert all("mine 100.0%" in text for text in shown)
    for use in (Greedy().fit, ts.NeighborsClassifier(selector=ts.Refined(Greedy(), epochs=0)).fit):
        with pytest.warns(UserWarning, match="more than its budget"):
            use(dataset().X_train, dataset().y_train)


def test_the_report_command_runs_nothing(cli, monkeypatch):
    ts.compare([dataset("Alpha"), dataset("Gamma", 1)], protocol="resample", repeats=2, out="results")
    monkeypatch.setattr(ElasticMetric, "fit_index", None)
    before = Path("results/results.csv").read_bytes()
    Path("accuracy.csv").write_text(CLEAN)
    command = "report results --by classifier --methods full --published accuracy.csv --rivals HC2"
    printed = cli(command, "--plot-format", "svg", "--json")
    (ranking,) = json.loads(printed.out)["rankings"]
    assert list(ranking["ranks"]) == ["1nn", "centrality", "HC2"] and "use --repeat 0" in printed.err
    assert len(list(Path("results").glob("*.svg"))) == 4 and "HC2" in Path("results/table.tex").read_text()
    monkeypatch.setattr("tsinsight.plotting.canvas.find_spec", lambda _: None)
    printed = cli(command, "--repeat", "0", "--out", "paper")
    assert "not the archive's split" not in printed.err and "HC2" in printed.out
    assert sorted(file.name for file in Path("paper").iterdir()) == ["summary.md", "summary.tex", "table.tex"]
    assert Path("results/results.csv").read_bytes() == before
    Path("paper/run.json").touch()
    for options, message in [
        ("absent", "no result folder"),
        (".", "holds no results"),
        ("results --methods margin", "Choose from full, insight, random"),
        ("results --rivals HC2", "--published"),
        ("results --plot-format jpg", "png, pdf, svg"),
        ("results --out paper", "another run"),
    ]:
        assert message in cli(f"report {options}", code=2).err
