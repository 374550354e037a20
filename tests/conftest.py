import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder with the real datasets: ucr/, uea/, formats/ and similarity/."""
    folder = os.environ.get("TSINSIGHT_TEST_DATA")
    if not folder:
        pytest.skip("TSINSIGHT_TEST_DATA is not set")
    return Path(folder).resolve()
