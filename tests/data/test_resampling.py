import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import resample_poly

from tsinsight.data.resampling import resampled


@pytest.mark.parametrize(("up", "down"), [(1, 2), (2, 3), (5, 2), (10, 441)])
def test_it_equals_scipy_however_the_steps_arrive(up, down):
    steps = np.arange(5000)[:, None]
    slow = np.sin(steps * min(1, up / down) * np.array([0.1, 0.2]))
    signal = slow + (np.cos(steps * 3.0) if up < down else 0)  # which would come back as a slow wave
    whole = np.concatenate([*resampled([signal], down / up)])
    assert_allclose(whole[30:-30], resample_poly(signal, up, down)[: len(whole)][30:-30], atol=0.02)
    assert_allclose(np.concatenate([*resampled(np.split(signal, [1, 2, 9, 700, 701]), down / up)]), whole, atol=1e-9)
