"""An exported header is linked into a detector for a Cortex-M4F, to be sized."""

import subprocess
from pathlib import Path

from benchmarks.emulator import CORTEX_M4

_FLAGS = ["-std=c99", "-O2", "-Wall", "-Wextra", "-pedantic", "-Werror", "-ffunction-sections", "-fdata-sections"]
_LINKING = ["--specs=nano.specs", "-nostartfiles", "-Wl,--gc-sections,--entry=run", "-lm"]

_DETECTING = """
#include "model.h"
static char scratch[MODEL_SCRATCH_BYTES];
model_detector detector;
const char *run(const float *sample, int is_first) {
    model_event event;
    if (is_first) model_start(&detector, MODEL_HOP, 0.05f);
    return model_feed(&detector, sample, scratch, &event) == 1 ? model_labels[event.label] : 0;
}
"""


def _call(folder: Path, *command: str) -> list[str]:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def detector_sizes(folder: Path) -> dict[str, int]:
    """Bytes of a detector's tables, RAM and stack frames, and of its flash once linked with the C library."""
    (folder / "main.c").write_text(_DETECTING)
    _call(folder, *CORTEX_M4, *_FLAGS, "-fstack-usage", "-c", "main.c")
    _call(folder, *CORTEX_M4, "main.o", *_LINKING, "-o", "main.elf")
    sections = [line.split() for line in _call(folder, "arm-none-eabi-size", "-A", "main.o") if line.startswith(".")]

    def total(*kinds: str) -> int:
        return sum(int(size) for name, size, _ in sections if name.startswith(kinds))

    text, data = _call(folder, "arm-none-eabi-size", "main.elf")[1].split()[:2]
    return {
        "tables": total(".rodata"),
        "ram": total(".bss", ".data"),
        "stack": sum(int(line.split("\t")[1]) for line in (folder / "main.su").read_text().splitlines()),
        "linked_flash": int(text) + int(data),
    }
