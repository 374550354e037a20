"""A Dask array stays on a loopback cluster whose workers cannot hold it, and outlives one of them."""

import os
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from samples import bumps

import tsinsight as ts
from tsinsight.data import lazy

pytestmark = pytest.mark.slow
CHUNKS, ROWS, STEPS, STORED = 48, 100, 32, 50_000  # 1.9 GB, nearly all of it padding, which takes no time to describe
WORKER_BYTES = 900_000_000


def test_the_workers_learn_and_predict_and_one_is_killed(tmp_path, monkeypatch):
    X, y = bumps(0, CHUNKS * ROWS)
    armed, killed, parent = str(tmp_path / "armed"), str(tmp_path / "killed"), os.getpid()

    def padded(block, block_id):
        assert os.getpid() != parent
        if block_id[0] == CHUNKS // 2 and Path(armed).exists() and not Path(killed).exists():
            Path(killed).touch()
            os.kill(os.getpid(), 9)
        values = np.full((ROWS, STORED), np.nan)
        values[:, :STEPS] = block
        return values

    def arm_and_reduce(*arguments, reduce=lazy.LazySeries.reduce, **options):
        Path(armed).touch()
        return reduce(*arguments, **options)

    data = da.from_array(X, (ROWS, -1)).map_blocks(padded, chunks=(ROWS, STORED), meta=np.empty((0, 0)))
    assert data.nbytes > 2 * WORKER_BYTES
    plain = ts.PartsClassifier(max_features=100).fit(X, y)
    monkeypatch.setattr(lazy.LazySeries, "reduce", arm_and_reduce)
    loaded = []
    monkeypatch.setattr(lazy, "require_memory", lambda size, what, advice: loaded.append(size))
    settings = {"threads_per_worker": 1, "memory_limit": WORKER_BYTES, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, dashboard_address="127.0.0.1:0", **settings) as cluster, Client(cluster):
        model = ts.PartsClassifier(max_features=100).fit(data, y)
        probabilities = model.predict_proba(data)
    assert Path(killed).exists() and max(loaded, default=0) < X.nbytes
    np.testing.assert_allclose(probabilities, plain.predict_proba(X), atol=1e-3)
