"""Reproduces the table of Skabar's graph-centrality paper, and draws its two-dimensional example.

The data are the similarity matrices of Chen, Garcia, Gupta, Rahimi and Cazzanti (JMLR 10, 2009). Voting's was built
from all its labels, so its figures are optimistic.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.model_selection import ShuffleSplit, cross_val_score

import tsinsight as ts
from tsinsight.plotting.canvas import panels
from tsinsight.tables.text import Table, to_markdown

PUBLISHED = {"protein": (75.71, 19.25), "aural_sonar": (91.05, 81.13), "voting": (91.70, 94.15)}  # centrality, 1-NN


def reproduce_table(folder: Path) -> Table:
    splits, rows = ShuffleSplit(200, test_size=0.2, random_state=0), []
    for name, (centrality, nearest) in PUBLISHED.items():
        data = np.load(folder / f"{name}.npz")
        similarities = data["S"]
        trials = [
            (ts.CentralityClassifier(metric="similarity"), similarities),
            (ts.CentralityClassifier(priors="frequency", metric="similarity"), similarities),
            (ts.NeighborsClassifier(metric="precomputed"), similarities.max() - similarities),
        ]
        equal, frequency, ours = (100 * cross_val_score(*trial, data["y"], cv=splits).mean() for trial in trials)
        rows.append([name, *(f"{value:.2f}" for value in (centrality, equal, frequency, nearest, ours))])
    header = ["data", "paper", "equal priors", "class frequencies", "paper's 1-NN", "1-NN"]
    return Table("Accuracy in %, over 200 random 80/20 splits", header, rows)


def draw_example(path: Path) -> None:
    random = np.random.default_rng(0)
    parts = random.choice(3, 20, p=[0.4, 0.2, 0.4])
    centres, deviations = np.array([[0, 2], [0, 0], [2.8, 3.5]])[parts], np.array([1.5, 1.8, 1.2])[parts, None]
    X = np.vstack([random.normal(centres, deviations), random.normal([2.5, 0.5], 1.2, (10, 2))])
    y = np.repeat([0, 1], [20, 10])
    # A point is a series of two steps, and DTW with radius 0 is the Euclidean distance.
    model = ts.CentralityClassifier(sigma=1.0, metric=ts.DTW(0)).fit(X, y)
    across, up = np.meshgrid(np.linspace(-5, 7, 200), np.linspace(-4.5, 7.5, 200))
    grid = np.column_stack([across.ravel(), up.ravel()])
    densities = np.exp(model.log_density(grid)).T.reshape(2, *up.shape)
    posterior = model.predict_proba(grid)[:, 1].reshape(up.shape)
    with panels(path, 3, size=(3.6, 3.6)) as axes:
        axes[0].contourf(across, up, densities[0], 9, cmap="Blues")
        axes[1].contourf(across, up, densities[1], 9, cmap="Reds")
        axes[2].contourf(across, up, posterior, np.linspace(0, 1, 11), cmap="coolwarm")
        axes[2].contour(across, up, posterior, [0.5], colors="black")
        for axis, title in zip(
            axes, ("Density of class 1", "Density of class 2", "Posterior and boundary"), strict=True
        ):
            for label, marker in enumerate("o^"):
                axis.scatter(
                    *X[y == label].T, marker=marker, color="white", edgecolor="black", label=f"class {label + 1}"
                )
            axis.set(title=title, aspect="equal")
        axes[0].legend(loc="lower right")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help=f"a folder with {', '.join(PUBLISHED)} as .npz files of S and y")
    parser.add_argument("--picture", type=Path, default=Path("centrality.png"))
    arguments = parser.parse_args()
    draw_example(arguments.picture)
    print(f"Wrote {arguments.picture}.")
    print(to_markdown([reproduce_table(arguments.data)]) if arguments.data else "The table needs --data.")


if __name__ == "__main__":
    main()
