"""Asks cleanlab for wrong labels, in an environment that has cleanlab and not tsinsight.

It reads the name of an .npz file of `labels` and `probabilities` from each line of its input, and answers with a line
of JSON.
"""

import json
import sys
from importlib.metadata import version

import numpy as np
from cleanlab.filter import find_label_issues

if __name__ == "__main__":
    for line in sys.stdin:
        data = np.load(line.strip())
        rows = np.flatnonzero(find_label_issues(data["labels"], data["probabilities"], n_jobs=1))
        print(json.dumps({"rows": rows.tolist(), "version": version("cleanlab")}), flush=True)
