"""An exported header runs on QEMU's Cortex-M4F, which counts its instructions.

It needs Debian's qemu-system-arm, gcc-arm-none-eabi and libnewlib-arm-none-eabi.
"""

import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tsinsight.data.series import Floats, Indices

HEADER = "model.h"
CORTEX_M4 = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"]
# The board has RAM at address 0, into which QEMU loads the program whole, so no start-up code is needed.
_LINKING = ["-nostartfiles", "--specs=nano.specs", "-Wl,--section-start=.vectors=0,-Ttext=0x100,--entry=start", "-lm"]
_INPUT, _INPUT_BYTES = 0x21000000, 2**24  # the board's external RAM
_QEMU = "qemu-system-arm -M mps2-an386 -display none -monitor none -nic none -serial stdio -no-reboot -icount shift=0"
_INSTRUCTIONS_PER_TICK = 40  # an instruction lasts 1 ns under -icount shift=0, and SysTick runs at 25 MHz

_PROGRAM = """
#include "model.h"
#define REGISTER(address) (*(volatile uint32_t *)(address))
#define FPU_ACCESS REGISTER(0xE000ED88)
#define RESET_REQUEST REGISTER(0xE000ED0C)
#define SYSTICK(number) REGISTER(0xE000E010 + 4 * number) /* control, reload, count */
#define UART(number) REGISTER(0x40004000 + 4 * number)    /* data, state, control, interrupts, divisor */

char scratch[MODEL_SCRATCH_BYTES];

static void send(uint32_t word) {
    for (int shift = 0; shift < 32; shift += 8) {
        while (UART(1) & 1) {}
        UART(0) = word >> shift & 255;
    }
}

static void stop(void) {
    for (RESET_REQUEST = 0x05FA0004;;) {}
}

__attribute__((noipa)) static int predict(const float *series, int length) {
    return model_predict(series, length, scratch);
}

__attribute__((noipa)) static void label_all(const int32_t *input) {
    for (int length; (length = *input++); input += length * MODEL_CHANNELS) {
        uint32_t before = SYSTICK(2);
        int label = predict((const float *)input, length);
        uint32_t ticks = (before - SYSTICK(2)) & 0xFFFFFF;
        send(label);
        send(ticks);
    }
#ifdef MODEL_TEST_SERIES
    send(model_self_test(scratch));
#else
    send(0);
#endif
}

void start(void) {
    FPU_ACCESS = 0xF00000;
    UART(4) = 16;
    UART(2) = 1;
    SYSTICK(1) = 0xFFFFFF;
    SYSTICK(0) = 5;
    label_all((const int32_t *)INPUT);
    stop();
}

__attribute__((section(".vectors"), used))
void (*const vectors[])(void) = {(void (*)(void))0x20010000, start, stop, stop};
"""


class Answers(NamedTuple):
    codes: Indices  # places in the model's classes
    instructions: Indices  # of each prediction, to the nearest 40
    self_test_failures: int


def is_installed() -> bool:
    return all(shutil.which(program) for program in (CORTEX_M4[0], _QEMU.split()[0]))


def run(folder: Path, X: Floats, flags: tuple[str, ...] = ("-O2",)) -> Answers:
    """Label X, (n, length[, channels]) and padded with NaN, by the `HEADER` in the folder."""
    steps = [series[~np.isnan(series[:, 0])] for series in np.atleast_3d(X)]
    data = b"".join(len(series).to_bytes(4, "little") + series.astype("<f4").tobytes() for series in steps)
    if len(data) + 4 > _INPUT_BYTES:
        raise ValueError(f"The board holds {_INPUT_BYTES:,} bytes of series, and these have {len(data):,}.")
    (folder / "input").write_bytes(data + bytes(4))
    (folder / "board.c").write_text(_PROGRAM)
    build = [*CORTEX_M4, *flags, f"-DINPUT={_INPUT}", "board.c", *_LINKING, "-o", "board.elf"]
    subprocess.run(build, cwd=folder, check=True)
    command = [*_QEMU.split(), "-kernel", "board.elf", "-device", f"loader,file=input,addr={_INPUT},force-raw=on"]
    done = subprocess.run(command, cwd=folder, input=b"", capture_output=True, timeout=600, check=False)
    words = np.frombuffer(done.stdout, "<i4").astype(np.intp)
    if len(words) != 2 * len(steps) + 1:
        raise RuntimeError(f"The board stopped after {len(words) // 2} of {len(steps)} series. {done.stderr.decode()}")
    return Answers(words[:-1:2], words[1::2] * _INSTRUCTIONS_PER_TICK, int(words[-1]))
