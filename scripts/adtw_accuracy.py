"""1-NN under ADTW("auto") on the archive's splits, beside the published accuracies."""

import argparse
from pathlib import Path

import pandas as pd

import tsinsight as ts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("published", type=Path, help="a CSV table with the columns dataset, 1NN-ADTW and MiniRocket")
    parser.add_argument("--ucr", type=Path, default=Path("datasets"), help="the folder with the UCR datasets")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    # The sets on which the parts classifier is measured too.
    published = pd.read_csv(arguments.published, index_col="dataset").dropna(subset=["1NN-ADTW", "MiniRocket"])[
        "1NN-ADTW"
    ]
    found = {}
    for name in (name for name in published.index if (arguments.ucr / name).is_dir()):
        data = ts.load_dataset(arguments.ucr / name)
        model = ts.NeighborsClassifier(metric=ts.ADTW(n_jobs=arguments.jobs)).fit(data.X_train, data.y_train)
        found[name] = model.score(data.X_test, data.y_test)
        print(f"{name}: {found[name]:.4f}, published {published[name]:.4f}; {model.metric_}", flush=True)
    print(f"Mean of {len(found)}: {pd.Series(found).mean():.4f}, published {published[list(found)].mean():.4f}")


if __name__ == "__main__":
    main()
