"""The way of docs/guide/device.md, from the recordings to its sketch."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from c_programs import SANITIZERS, run_c

import tsinsight as ts

GUIDE = (Path(__file__).parents[3] / "docs" / "guide" / "device.md").read_text(encoding="utf-8")
# The sensor plays a file of recordings back, and the serial port is stdout.
ARDUINO = """
#include <stdio.h>
enum { LOW, HIGH, OUTPUT, LED_BUILTIN };
inline void pinMode(int, int) {}
inline void digitalWrite(int, int) {}
inline void delay(int) {}
inline unsigned long millis() { static unsigned long now; return now += 5; }
struct Port { void begin(long) {} void println(const char *text) { puts(text); } } Serial;
struct Sensor {
    FILE *file;
    int begin() { return (file = fopen("samples", "rb")) != NULL; }
    int next(float &value) { return fread(&value, sizeof value, 1, file) == 1; }
    int readAcceleration(float &x, float &y, float &z) { return next(x) && next(y) && next(z); }
    int readGyroscope(float &x, float &y, float &z) { return readAcceleration(x, y, z); }
} IMU;
"""


def example(language):
    return re.search(rf"^```{language}\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL)[1]


@pytest.mark.slow
def test_the_wand_guide(shared, cli, tmp_path):
    with zipfile.ZipFile(shared / "recordings" / "magic-wand.zip") as whole:
        names = sorted(name for name in whole.namelist() if name.endswith(".csv"))
        for file, own in (("test.zip", names[::4]), ("magic-wand-1_5sec.zip", sorted({*names} - {*names[::4]}))):
            with zipfile.ZipFile(tmp_path / file, "w") as part:
                for name in own:
                    part.writestr(name, whole.read(name))
    train, export = re.findall(r"^tsinsight (.*)", example("bash"), re.MULTILINE)
    cli(train)
    sizes = json.loads(cli(export, "--json").out)
    assert sizes["flash_bytes"] <= 8_000 and sizes["instructions"] <= 400_000
    assert sizes["ram_bytes"] + sizes["detector_bytes"] <= 7_000

    X, y = ts.read_series("test.zip")
    (X / np.repeat([9.80665, 1], 3)).astype(np.float32).tofile("samples")
    (tmp_path / "Arduino_LSM9DS1.h").write_text(ARDUINO)
    sketch = example("cpp") + f"int main() {{ setup(); for (int turn = 0; turn <= {len(y)}; turn++) loop(); }}\n"
    printed = np.array(run_c(tmp_path, {"sketch.cpp": sketch}, "c++", [*SANITIZERS, "-O1", "-I.", "-Wno-conversion"]))
    assert printed[-1] == "The sensor failed"
    printed = printed[:-1]
    is_accepted = printed != "?"
    assert is_accepted.mean() >= 0.9
    assert np.mean(printed[is_accepted] == y[is_accepted]) >= 0.95
