"""A comparison's result folder. docs/compare.md describes the format."""

import hashlib
import inspect
import json
import marshal
import os
import platform
import uuid
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from tsinsight import __version__
from tsinsight.experiments.plan import Plan
from tsinsight.experiments.protocols import Pool
from tsinsight.io.output import check_output, write_text

FORMAT, VERSION = "tsinsight-results", 1
PLOTS = ("accuracy-budget.png", "accuracy-time.png", "method-method.png", "critical-difference.png")
_REPORTS = ("summary.md", "summary.tex", *PLOTS)


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:24]


def _source(code: Any) -> bytes:
    """The whole file that defines a class or function, since its helpers matter too; without one, its bytecode."""
    try:
        return Path(inspect.getfile(code)).read_bytes()
    except (OSError, TypeError):
        members = [code] if inspect.isfunction(code) else vars(code).values()
        return b"".join(marshal.dumps(member.__code__, 2) for member in members if inspect.isfunction(member))


def _identify(code: Any) -> dict[str, str]:
    """A class or function. Users edit their own between runs, so its source counts too."""
    if code.__module__.startswith("tsinsight."):
        return {"class": code.__qualname__}
    parts = [part for part in getattr(code, "__mro__", [code]) if not part.__module__.startswith("tsinsight.")]
    return {"class": f"{code.__module__}.{code.__qualname__}", "source": _digest(*map(_source, parts))}


def describe(value: Any) -> Any:
    """A setting as JSON. What cannot be told apart reliably gets a fresh mark, and so is never reused."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    if isinstance(value, dict):
        return {str(key): describe(item) for key, item in value.items()}
    if inspect.isclass(value) or (inspect.isfunction(value) and not value.__closure__):
        return _identify(value)
    if hasattr(value, "get_params"):
        return {**_identify(type(value)), "settings": describe(value.get_params(deep=False))}
    try:
        return {**_identify(type(value)), "state": joblib.hash(value)}
    except Exception:  # pickling fails in as many ways as there are objects
        return {"unrepeatable": uuid.uuid4().hex}


def describe_run(plan: Plan, on_cluster: bool) -> dict[str, Any]:
    return {
        "protocol": describe(asdict(plan.protocol)),
        "metric": describe(plan.metric),
        "selectors": [describe(vars(entry)) for entry in plan.entries],
        "classifiers": [{"name": name, "classifier": describe(model)} for name, model in plan.classifiers.items()],
        "on_cluster": on_cluster,
        "tsinsight": __version__,
    }


class ResultFolder:
    """Each finished dataset is a file named by the digest of its data and the settings, so no other run finds it."""

    def __init__(self, path: str | os.PathLike[str], settings: dict[str, Any]) -> None:
        self.path = Path(path).expanduser()
        self._settings = settings
        self._manifest = self.path / "run.json"
        self._check_ours()
        (self.path / "finished").mkdir(parents=True, exist_ok=True)
        check_output(self._manifest)
        if not self._manifest.exists():
            self.write_manifest({}, {})

    def _check_ours(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise NotADirectoryError(f"{self.path} is a file, but the results need a folder.")
        if not any((self.path / name).exists() for name in ("run.json", "results.csv", *_REPORTS)):
            return
        manifest = _read_json(self._manifest)
        if manifest.get("format") != FORMAT or not isinstance(manifest.get("version"), int):
            raise ValueError(f"{self.path} holds results that are not tsinsight's. Choose another folder.")
        if manifest["version"] > VERSION:
            raise ValueError(
                f"{self.path} has result format {manifest['version']}, newer than {VERSION}. Upgrade tsinsight."
            )

    def key(self, name: str, pool: Pool) -> str:
        values, labels = pool.series.values, pool.labels
        facts = json.dumps([self._settings, name, values.shape, pool.training, list(map(str, labels.classes))])
        return _digest(facts.encode(), values.tobytes(), labels.codes.tobytes())

    def load(self, key: str) -> tuple[list[dict[str, Any]], list[str]] | None:
        stored = _read_json(self.path / "finished" / f"{key}.json")
        return (stored["rows"], stored["notes"]) if {"rows", "notes"} <= stored.keys() else None

    def save(self, key: str, name: str, rows: list[dict[str, Any]], notes: list[str]) -> None:
        record = {**self._header(), "dataset": name, "notes": notes, "rows": rows}
        write_text(self.path / "finished" / f"{key}.json", json.dumps(record))

    def clear_reports(self) -> None:
        """They would describe other results than those about to be written."""
        for name in _REPORTS:
            (self.path / name).unlink(missing_ok=True)

    def write_manifest(self, keys: dict[str, str], failures: dict[str, str]) -> None:
        write_text(self._manifest, json.dumps({**self._header(), "datasets": keys, "failures": failures}, indent=1))

    def _header(self) -> dict[str, Any]:
        versions = {name: version(name) for name in ("numpy", "numba", "scipy", "scikit-learn", "pandas")}
        return {
            "format": FORMAT,
            "version": VERSION,
            "settings": self._settings,
            "versions": {"python": platform.python_version(), **versions},
            "machine": {"platform": platform.platform(), "cores": joblib.cpu_count()},
        }


def _read_json(path: Path) -> dict[str, Any]:
    """Empty for a file that is absent or damaged."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
