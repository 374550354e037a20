"""Times aeon's MiniRocket on one dataset, in an environment that has aeon and not tsinsight.

It reads the name of an .npz file from each line of its input, and answers with a line of JSON.
"""

import json
import sys
import time
from importlib.metadata import version

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier


def measure(file: str) -> dict[str, object]:
    data = dict(np.load(file))
    X, X_test = (np.ascontiguousarray(data[name].transpose(0, 2, 1)) for name in ("X_train", "X_test"))
    start = time.process_time()
    model = MiniRocketClassifier(random_state=0).fit(X, data["y_train"])
    fitted = time.process_time()
    labels = model.predict(X_test)
    predicted = time.process_time()
    weights = model.pipeline_[-1].coef_
    return {
        "accuracy": float(np.mean(labels == data["y_test"])),
        "fit_seconds": fitted - start,
        "predict_seconds_a_series": (predicted - fitted) / len(X_test),
        "model_bytes": 4 * (weights.size + weights.shape[-1]),  # at its least: float32 weights, and a bias a feature
        "version": version("aeon"),
    }


if __name__ == "__main__":
    for number, line in enumerate(sys.stdin):
        if number == 0:
            measure(line.strip())  # compiles
        print(json.dumps(measure(line.strip())), flush=True)
