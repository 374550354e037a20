import os
import shlex
from pathlib import Path

import pytest
from hypothesis import Phase, settings

# Shrinking a failure can take minutes, and gains little where the data grows from a seed.
phases = (Phase.explicit, Phase.generate)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None, phases=phases)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder with the real datasets: ucr/, uea/, formats/ and similarity/."""
    folder = os.environ.get("TSINSIGHT_TEST_DATA")
    if not folder:
        pytest.skip("TSINSIGHT_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, checks its exit code, and returns what it printed."""
    from tsinsight.cli.main import run

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TSINSIGHT_DATA", raising=False)
    monkeypatch.setenv("TSINSIGHT_CACHE", str(tmp_path / "cache"))

    def call(command, *arguments, code=0):
        found = run([*shlex.split(command), *map(str, arguments)])
        printed = capsys.readouterr()
        assert found == code, printed.err
        return printed

    return call
