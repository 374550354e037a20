"""Times DTW in this checkout against another revision of it, on one thread, and checks that the bits agree.

The two take turns, and each one's best time counts, so that a busy machine slows both alike.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from benchmarks.jobs import dtw_jobs
from scipy.stats import gmean

from tsinsight.tables.text import Table, to_markdown

ROOT = Path(__file__).parents[1]
WORKER = """
import hashlib, sys, time, numpy as np, tsinsight as ts
for path in sys.stdin:
    job = dict(np.load(path.strip()))
    work = ts.dtw_neighbors if job["search"] else ts.dtw_matrix
    start = time.perf_counter()
    result = work(job["X"], job["Y"], window=None if job["radius"] < 0 else int(job["radius"]), n_jobs=1)
    print(time.perf_counter() - start, hashlib.sha256(np.asarray(result).tobytes()).hexdigest(), flush=True)
"""


def start_worker(root: Path) -> subprocess.Popen[str]:
    environment = os.environ | {"PYTHONPATH": str(root)}
    pipes = subprocess.PIPE
    return subprocess.Popen(
        [sys.executable, "-c", WORKER], stdin=pipes, stdout=pipes, cwd=root, env=environment, text=True
    )


def ask(worker: subprocess.Popen[str], path: Path) -> tuple[float, str]:
    assert worker.stdin and worker.stdout
    print(path, file=worker.stdin, flush=True)
    seconds, digest = worker.stdout.readline().split()
    return float(seconds), digest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision", help="a git revision, or a folder that holds another tsinsight")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", default="", help="the groups or rows whose names hold this text")
    data = os.environ.get("TSINSIGHT_TEST_DATA")
    parser.add_argument("--data", type=Path, default=data, required=not data, help="the folder with ucr/ and uea/")
    arguments = parser.parse_args()
    jobs = [job for job in dtw_jobs(arguments.data) if arguments.only in f"{job.group} {job.name}"]
    rows: dict[str, list[tuple[str, float, float]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        other, path = Path(arguments.revision), Path(folder, "job.npz")
        if not other.is_dir():
            packed = subprocess.run(["git", "archive", arguments.revision], cwd=ROOT, capture_output=True, check=True)
            subprocess.run(["tar", "-x", "-C", other := Path(folder)], input=packed.stdout, check=True)
        with start_worker(other) as theirs, start_worker(ROOT) as ours:
            for job in jobs:
                job.save(path)
                runs = [(ask(theirs, path), ask(ours, path)) for _ in range(arguments.rounds)]
                assert len({digest for pair in runs for _, digest in pair}) == 1, f"The results differ on {job.name}."
                before, now = np.min([[seconds for seconds, _ in pair] for pair in runs], axis=0)
                rows.setdefault(job.group, []).append((job.name, before, now))
    for group, times in rows.items():
        lines = [[name, f"{1000 * old:.1f}", f"{1000 * new:.1f}", f"{old / new:.2f}x"] for name, old, new in times]
        title = f"{group}: {gmean([old / new for _, old, new in times]):.2f}x in geometric mean"
        print(to_markdown([Table(title, ["work", f"{arguments.revision}, ms", "now, ms", "gain"], lines)]))


if __name__ == "__main__":
    main()
