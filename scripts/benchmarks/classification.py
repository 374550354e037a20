"""The classifiers beyond 1-NN, beside aeon's MiniRocket and published results."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

import tsinsight as ts
from benchmarks.files import read
from benchmarks.pages import ACCURACY, Section
from benchmarks.processes import ask_worker, interpreter_with
from benchmarks.protocol import CLEAN, NOISY, WINDOW, by_dataset, classic, compare, normalised
from benchmarks.recording import Measurement, Run, archive_dataset
from benchmarks.wording import Contrast, contrast_table, duration, percent, table
from tsinsight.plotting.canvas import panels
from tsinsight.registry import CLASSIFIERS, build_classifiers
from tsinsight.tables.text import format_size

_VOTING = [name for name in CLASSIFIERS if name not in ("1nn", "parts")]
_PARTS = {"parts": None, "parts-500": 500, "parts-50": 50}  # max_features
_UEA = ("BasicMotions", "ERing", "JapaneseVowels", "Libras")
# The sets of `classic` that were set aside for choosing the recipe of parts, which never saw the rest.
_TUNED_ON = """
    Adiac CBF ChlorineConcentration Coffee DiatomSizeReduction ECG200 FacesUCR Fish GunPoint InlineSkate Lightning2
    Mallat OSULeaf SonyAIBORobotSurface1 SwedishLeaf SyntheticControl TwoLeadECG Wafer
"""
_PUBLISHED = {"HC2": "HIVE-COTE 2", "MR-Hydra": "MultiRocket + Hydra", "1NN-DTW-learned": "1-NN, learned window"}


def measure_voting(run: Run, name: str) -> pd.DataFrame:
    results = compare(archive_dataset(run.data, name), {"insight": ts.Insight("10%")}, build_classifiers(_VOTING))
    return results[results["selector"] != "random"]


def _with_uea(run: Run) -> Sequence[str]:
    return [*classic(run), *(["JapaneseVowels"] if run.is_smoke else _UEA)]


def measure_parts(run: Run, name: str) -> pd.DataFrame:
    data, selectors = archive_dataset(run.data, name), {"insight": ts.Insight("2%")}
    if name in _UEA:
        return compare(data, selectors, {"parts": ts.PartsClassifier()}, [CLEAN], ts.DTW(WINDOW, n_jobs=1))
    return compare(data, selectors, {label: ts.PartsClassifier(max_features=most) for label, most in _PARTS.items()})


def _stretched(X: Any, length: int) -> np.ndarray:
    """MiniRocket needs series of one length."""

    def stretch(channel: np.ndarray) -> np.ndarray:
        values = channel[~np.isnan(channel)]
        return np.interp(np.linspace(0, len(values) - 1, length), np.arange(len(values)), values)

    return np.apply_along_axis(stretch, 1, X)


def measure_minirocket(run: Run, name: str) -> pd.DataFrame:
    data = archive_dataset(run.data, name)
    X, X_test = (
        _stretched(split, data.X_train.shape[1]) if name in _UEA else normalised(split)
        for split in (data.X_train, data.X_test)
    )
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "data.npz")
        np.savez(
            file, X_train=X, y_train=np.asarray(data.y_train, str), X_test=X_test, y_test=np.asarray(data.y_test, str)
        )
        return pd.DataFrame([json.loads(ask_worker(interpreter_with("aeon", run), "time_minirocket", file))])


def average_published(run: Run, method: str) -> pd.DataFrame:
    published = pd.read_csv(run.data / "published" / "accuracy.csv", index_col="dataset")
    return pd.DataFrame({"mean_accuracy": [published.loc[list(classic(run)), method].mean(skipna=False)]})


def _voting_table(results: pd.DataFrame) -> str:
    columns = {
        "Full set": ("full", CLEAN),
        "Full set, wrong labels": ("full", NOISY),
        "INSIGHT's 10%": ("insight", CLEAN),
        "INSIGHT's 10%, wrong labels": ("insight", NOISY),
    }
    means = results.groupby(["classifier", "selector", "noise"])["accuracy"].mean()
    rows = [
        {"Classifier": f"`{name}`"} | {title: percent(means[name, *setting]) for title, setting in columns.items()}
        for name in results["classifier"].unique()
    ]
    return table(rows)


def _cost_row(name: str, clean: pd.DataFrame, noisy_accuracy: float) -> dict[str, str]:
    return {
        "Classifier": name,
        "Accuracy": percent(clean["accuracy"].mean()),
        "With wrong labels": percent(noisy_accuracy),
        "Select and fit": duration(gmean(clean["fit_seconds"] + clean.get("select_seconds", 0))),
        "Model": format_size(gmean(clean["model_bytes"])),
        "Predict a series": duration(gmean(clean["predict_seconds_a_series"])),
    }


def _on_classic(results: pd.DataFrame) -> pd.DataFrame:
    return results[~results["dataset"].isin(_UEA)]


def _parts_table(folder: Path) -> str:
    parts, minirocket = (_on_classic(read(folder, name)) for name in ("parts", "minirocket"))
    rows = []
    for name, most in _PARTS.items():
        clean, noisy = (by_dataset(parts, selector="insight", classifier=name, noise=noise) for noise in (CLEAN, NOISY))
        rows.append(_cost_row(f"`parts`, {most or 'all'} features", clean, noisy["accuracy"].mean()))
    rows.append(_cost_row(f"MiniRocket of aeon {minirocket['version'].iloc[0]}, run here", minirocket, np.nan))
    for method, accuracy in read(folder, "published-means").to_numpy():
        rows.append({"Classifier": f"{_PUBLISHED[method]}, as published", "Accuracy": percent(accuracy)})
    return table(rows)


def _parts_contrasts(folder: Path) -> str:
    results = read(folder, "parts")
    minirocket = read(folder, "minirocket").set_index("dataset")["accuracy"]
    nearest = by_dataset(read(folder, "selectors"), selector="full", noise=CLEAN)["accuracy"]
    parts, random, unselected = (
        by_dataset(results, selector=selector, classifier="parts", noise=CLEAN)["accuracy"]
        for selector in ("insight", "random", "full")
    )
    is_uea, is_tuned = parts.index.isin(_UEA), parts.index.isin(_TUNED_ON.split())
    subsets = {"sets that chose its recipe": is_tuned, "held-out sets": ~is_tuned & ~is_uea, "UEA sets": is_uea}
    contrasts = {
        (f"`parts`, on the {chosen.sum()} {name}", "MiniRocket"): Contrast(parts[chosen], minirocket)
        for name, chosen in subsets.items()
    }
    rivals = {"1-NN on the full set": nearest, "`parts` of a random 2%": random, "`parts` of all series": unselected}
    return contrast_table(contrasts | {("`parts`", name): Contrast(parts[~is_uea], rivals[name]) for name in rivals})


def blocks(folder: Path) -> dict[str, str]:
    return {
        "voting": _voting_table(read(folder, "classifiers")),
        "parts": _parts_table(folder),
        "parts-pairs": _parts_contrasts(folder),
    }


def draw(folder: Path) -> None:
    selectors = read(folder, "selectors")
    parts, minirocket = (_on_classic(read(folder, name)) for name in ("parts", "minirocket"))
    families = {
        "parts, by features": {
            str(most or "all"): by_dataset(parts, selector="insight", classifier=name, noise=CLEAN)
            for name, most in _PARTS.items()
        },
        "1-NN, by selector": {
            name: by_dataset(selectors, selector=name, noise=CLEAN)
            for name in ("insight", "margin", "refined-margin", "full")
        },
        "MiniRocket": {"": minirocket},
    }
    costs = {"model_bytes": (1e-3, "model size (kB)"), "predict_seconds_a_series": (1e6, "time a series (µs)")}
    with panels(folder / "classifiers.png", 2, size=(4.8, 3.8)) as axes:
        for axis, (cost, (unit, title)) in zip(axes, costs.items(), strict=True):
            for (family, members), marker in zip(families.items(), "osD", strict=True):
                places = [(unit * gmean(rows[cost]), 100 * rows["accuracy"].mean()) for rows in members.values()]
                axis.scatter(*np.transpose(places), marker=marker, label=family)
                for name, place in zip(members, places, strict=True):
                    axis.annotate(name, place, (6, -3), textcoords="offset points", size="small")
            axis.set(xscale="log", xlabel=title, ylabel="mean accuracy (%)")
            axis.margins(0.1)
            axis.xaxis.set_major_formatter("{x:g}")
            axis.xaxis.set_minor_formatter("")
        axes[1].legend(loc="lower right")


SECTION = Section(
    ACCURACY,
    [
        Measurement("classifiers", classic, measure_voting),
        Measurement("parts", _with_uea, measure_parts),
        Measurement("minirocket", _with_uea, measure_minirocket),
        Measurement("published-means", lambda _: list(_PUBLISHED), average_published, key="method"),
    ],
    blocks,
    draw,
)
