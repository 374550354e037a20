"""Writes tsinsight/__init__.pyi, through which editors and type checkers see the names that load on first use."""

from collections import defaultdict
from pathlib import Path

import tsinsight as ts

STUB = Path(ts.__file__).with_suffix(".pyi")


def stub() -> str:
    names = defaultdict(list)
    for name in ts.__all__:
        names[getattr(ts, name).__module__].append(name)
    imports = [f"from {module} import {name} as {name}\n" for module in sorted(names) for name in names[module]]
    return "".join(
        [
            "# Written by scripts/write_stub.py.\n# isort: skip_file\n",
            *imports,
            "\n__version__: str\n__all__: list[str]\n",
        ]
    )


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")
