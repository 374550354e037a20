"""Compile exported models for a Cortex-M4, and set what `size` finds beside the sizes that export reports.

    python scripts/cross_compile.py [MODEL.npz ...]

Without a model, it takes each kind of classifier and measure on Trace. It needs Debian's gcc-arm-none-eabi and
libnewlib-arm-none-eabi. It exits with 1 if a reported size is off by more than 10%.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import tsinsight as ts
from tsinsight.models.export.header import PRECISIONS, Export

TOOL = "arm-none-eabi-"
CORTEX_M4 = ["-mcpu=cortex-m4", "-mthumb", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"]
FLAGS = ["-std=c99", "-Os", "-Wall", "-Wextra", "-pedantic", "-Werror", "-ffunction-sections", "-fdata-sections"]
LINKING = ["--specs=nano.specs", "-nostartfiles", "-Wl,--gc-sections,--entry=run", "-lm"]
TOLERANCE = 0.1

PREDICTING = """
#include "model.h"
static char scratch[MODEL_SCRATCH_BYTES];
const char *run(const float *series, int length) {
    int label = model_predict(series, length, scratch);
    return label < 0 ? 0 : model_labels[label];
}
"""
DETECTING = """
#include "model.h"
static char scratch[MODEL_SCRATCH_BYTES];
model_detector detector;
const char *run(const float *sample, int is_first) {
    model_event event;
    if (is_first) model_start(&detector, MODEL_HOP, 0.05f);
    return model_feed(&detector, sample, scratch, &event) == 1 ? model_labels[event.label] : 0;
}
"""


def example_models() -> dict[str, Any]:
    data, selector = ts.load_dataset("Trace"), ts.Insight("20%", min_per_class=5)
    models: dict[str, Any] = {
        "1nn, dtw": ts.NeighborsClassifier(selector=selector),
        "knn, adtw": ts.NeighborsClassifier(3, selector=selector, metric=ts.ADTW(0.1, normalize=True)),
        "centrality, wdtw": ts.CentralityClassifier(selector=selector, metric=ts.WDTW(0.05)),
        "hiknn, msm": ts.HubnessClassifier(selector=selector, metric=ts.MSM(1)),
        "nhbnn, twe": ts.HubnessClassifier("nhbnn", k=3, selector=selector, metric=ts.TWE()),
        "1nn, erp": ts.NeighborsClassifier(selector=selector, metric=ts.ERP()),
        "parts": ts.PartsClassifier(selector, max_features=500),
    }
    return {name: model.fit(data.X_train, data.y_train) for name, model in models.items()}


def call(tool: str, *arguments: str, folder: Path) -> str:
    return subprocess.run([TOOL + tool, *arguments], cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(program: str, folder: Path) -> dict[str, int]:
    """Bytes of the object's tables, RAM and code; of all its stack frames; and of flash, linked with the C library."""
    (folder / "main.c").write_text(program)
    call("gcc", *CORTEX_M4, *FLAGS, "-fstack-usage", "-c", "main.c", folder=folder)
    call("gcc", *CORTEX_M4, "main.o", *LINKING, "-o", "main.elf", folder=folder)
    sections = [line.split() for line in call("size", "-A", "main.o", folder=folder).splitlines() if line[:1] == "."]

    def total(*kinds: str) -> int:
        return sum(int(size) for name, size, _ in sections if name.startswith(kinds))

    text, data = call("size", "main.elf", folder=folder).splitlines()[1].split()[:2]
    return {
        "tables": total(".rodata"),
        "ram": total(".bss", ".data"),
        "code": total(".text"),
        "stack": sum(int(line.split("\t")[1]) for line in (folder / "main.su").read_text().splitlines()),
        "linked": int(text) + int(data),
    }


def promises(sizes: Export) -> dict[str, tuple[str, int, int]]:
    """For each use of a header: a program, and the flash and RAM that were reported for it."""
    uses = {"predict": (PREDICTING, sizes.flash_bytes - sizes.rejection_bytes, sizes.ram_bytes)}
    if sizes.detector_bytes:
        uses["detect"] = DETECTING, sizes.flash_bytes, sizes.ram_bytes + sizes.detector_bytes
    return uses


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", type=Path)
    paths = parser.parse_args().models
    if not shutil.which(TOOL + "gcc"):
        parser.error(f"{TOOL}gcc is missing: apt-get install gcc-arm-none-eabi libnewlib-arm-none-eabi")
    models = {path.name: ts.load_model(path) for path in paths} or example_models()
    print("| Model | Precision | Use | Flash: reported | found | RAM: reported | found | Code | Stack | Linked flash |")
    print("|---|---|---|" + "--:|" * 7)
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for name, model in models.items():
            for precision in PRECISIONS:
                sizes = ts.export_c(model, Path(folder) / "model.h", precision=precision)
                for use, (program, flash, ram) in promises(sizes).items():
                    found = measure(program, Path(folder))
                    worst = max(worst, abs(flash / found["tables"] - 1), abs(ram / found["ram"] - 1))
                    figures = flash, found["tables"], ram, found["ram"], found["code"], found["stack"], found["linked"]
                    print(f"| {name} | {precision} | {use} |", " | ".join(f"{figure:,}" for figure in figures), "|")
    print(f"\nThe reported sizes are off by at most {worst:.1%}.")
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
