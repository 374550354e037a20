"""The section on few or no labels. From 20 labels, each path leads to a model, which is scored on held-out series."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

import tsinsight as ts
from benchmarks import archive, clustering
from benchmarks.files import read
from benchmarks.pages import ACCURACY, Section
from benchmarks.protocol import WINDOW, classic
from benchmarks.recording import Measurement, Run
from benchmarks.wording import paragraph, percent, table
from tsinsight.data.series import Floats
from tsinsight.io.labels import LabelArray

_LABELS, _MOST_TRAINED, _MOST_TESTED, _DRAWS, _WAND_SPLITS = 20, 300, 300, 3, 10
_PARTS, _DTW = ts.PartsDistance(n_jobs=1), ts.DTW(WINDOW, n_jobs=1)
_SETS = (  # those of the 61 that have 300 series or more, and at most 10 classes
    *("CBF", "ChlorineConcentration", "CinCECGTorso", "DiatomSizeReduction", "ECGFiveDays", "ElectricDevices", "Fish"),
    *("FordA", "Haptics", "InlineSkate", "ItalyPowerDemand", "Mallat", "MedicalImages", "MoteStrain", "OSULeaf"),
    *("SonyAIBORobotSurface1", "SonyAIBORobotSurface2", "Symbols", "SyntheticControl", "TwoLeadECG", "TwoPatterns"),
    *("Wafer", "EthanolLevel", "MiddlePhalanxOutlineCorrect", "MixedShapesSmallTrain", "ProximalPhalanxTW"),
    *("RefrigerationDevices", "ScreenType", "SmallKitchenAppliances", "SmoothSubspace", "Strawberry"),
)
_GUIDE = "Suggested, spread"
_SURE = 0.7


def _sets(run: Run) -> Sequence[str]:
    return classic(run) if run.is_smoke else _SETS


def _splits(run: Run) -> Sequence[str]:
    return list(map(str, range(1 if run.is_smoke else _WAND_SPLITS)))


def _paths(X: Floats, X_test: Floats, truth: LabelArray, y_test: LabelArray) -> pd.DataFrame:
    def known(rows: np.ndarray) -> list[object]:
        return [label if row in rows else None for row, label in enumerate(truth.tolist())]

    def trained(path: str, series: Floats, labels: LabelArray) -> dict[str, object]:
        return {"path": path, "accuracy": ts.PartsClassifier(metric=_DTW).fit(series, labels).score(X_test, y_test)}

    def spread(path: str, rows: np.ndarray, metric: ts.DTW | ts.PartsDistance = _PARTS) -> dict[str, object]:
        labels, confidence = ts.spread_labels(X, known(rows), metric=metric, return_confidence=True)
        is_right, is_sure = np.delete(labels == truth, rows), np.delete(confidence >= _SURE, rows)
        counts = {"inferred": len(is_right), "right": is_right.sum(), "sure": is_sure.sum()}
        return trained(path, X, labels) | counts | {"sure_and_right": (is_sure & is_right).sum()}

    draws = [np.random.default_rng(draw).choice(len(X), _LABELS, replace=False) for draw in range(_DRAWS)]
    suggested, half = (ts.suggest_labels(X, count, metric=_PARTS) for count in (_LABELS, _LABELS // 2))
    in_two = np.append(half, ts.suggest_labels(X, _LABELS // 2, y=known(half), metric=_PARTS))
    return pd.DataFrame(
        [
            *(trained("Random, alone", X[rows], truth[rows]) for rows in draws),
            trained("Suggested, alone", X[suggested], truth[suggested]),
            spread("Suggested and spread under DTW, by `success`", ts.suggest_labels(X, _LABELS, metric=_DTW), _DTW),
            spread(_GUIDE, suggested),
            spread("Suggested in two rounds of 10, spread", in_two),
            trained("Every label given", X, truth),
        ]
    )


@threadpool_limits.wrap(1)
def measure_archive(run: Run, name: str) -> pd.DataFrame:
    return _paths(*archive.pooled(archive.load(run, name), _MOST_TRAINED, _MOST_TESTED))


@threadpool_limits.wrap(1)
def measure_wand(run: Run, split: str) -> pd.DataFrame:
    data = ts.load_dataset(run.data / "recordings" / "magic-wand.zip")
    X, y = data.X_train, data.y_train
    return _paths(*train_test_split(X, y, test_size=0.3, stratify=y, random_state=int(split)))


def _confidence(results: pd.DataFrame) -> str:
    inferred, right, sure, both = results.loc[results["path"] == _GUIDE, "inferred":"sure_and_right"].sum()
    return paragraph(
        f"On the archive, {percent(sure / inferred)}% of the inferred labels have a confidence of {_SURE} or more.",
        f"Of those, {percent(both / sure)}% are right,",
        f"and of the others {percent((right - both) / (inferred - sure))}%.",
    )


def blocks(folder: Path) -> dict[str, str]:
    on_archive, on_wand = read(folder, "labelling"), read(folder, "labelling-wand")
    by_dataset = on_archive.groupby(["path", "dataset"])["accuracy"].mean()
    by_split = on_wand.groupby(["path", "split"])["accuracy"].mean()
    paths = [
        {
            "Labels": path,
            "Archive": percent(by_dataset[path].mean()),
            "Further sets": percent(archive.held_out(by_dataset[path]).mean()),
            "Magic wand": percent(by_split[path].mean()),
        }
        for path in on_archive["path"].unique()
    ]
    return {"clustering": clustering.block(folder), "labelling": f"{table(paths)}\n\n{_confidence(on_archive)}"}


SECTION = Section(
    ACCURACY,
    [
        *clustering.MEASUREMENTS,
        Measurement("labelling", _sets, measure_archive),
        Measurement("labelling-wand", _splits, measure_wand, key="split"),
    ],
    blocks,
)
