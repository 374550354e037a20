"""Compiles exported headers under the sanitizers, many to a program, and runs them."""

import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest

import tsinsight as ts

WARNINGS = ["-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wshadow", "-Wdouble-promotion", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow,float-divide-by-zero", "-fno-sanitize-recover=all"]
LANGUAGES = {"c": ["cc", "-std=c99"], "c++": ["c++", "-x", "c++", "-std=c++11"]}

# Series and scratch have blocks of their own and of the exact size, so that the sanitizer sees any step beyond them.
# The scratch is dirty, and at each of eight alignments in turn.
DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
typedef int (*judge)(const float *, int, void *, float *);
static void run(const char *path, judge call, size_t channels, size_t scratch_bytes) {
    FILE *file = fopen(path, "rb");
    int length;
    for (size_t shift = 0; fread(&length, sizeof length, 1, file) == 1; shift = (shift + 1) % 8) {
        size_t count = (size_t)length * channels;
        float *series = (float *)malloc(count * sizeof(float)), typicality = -1;
        char *block = (char *)malloc(shift + scratch_bytes);
        if (fread(series, sizeof(float), count, file) != count) abort();
        memset(block, 0xff, shift + scratch_bytes);
        int label = call(series, length, block + shift, &typicality);
        printf("%d %.9g ", label, (double)typicality);
        free(block);
        free(series);
    }
    puts("");
    fclose(file);
}
"""


def compile_c(folder, sources, language="c", flags=(*SANITIZERS, "-O0")):
    compiler = LANGUAGES[language]
    if not shutil.which(compiler[0]):
        pytest.skip(f"there is no {language} compiler")
    for name, text in sources.items():
        (folder / name).write_text(text)
    command = [*compiler, *WARNINGS, *flags, *sources, "-o", "program", "-lm"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[:3000]


def run_c(folder, sources, language="c", flags=(*SANITIZERS, "-O0")):
    """The lines that the program prints."""
    compile_c(folder, sources, language, flags)
    # The leak checker needs ptrace, which containers often forbid, and a header allocates nothing.
    quiet = {"ASAN_OPTIONS": "detect_leaks=0"}
    done = subprocess.run([folder / "program"], cwd=folder, capture_output=True, env=quiet, check=False)
    assert done.returncode == 0, done.stderr.decode()[:3000]
    return done.stdout.decode().splitlines()


@dataclass
class Case:
    model: object
    X: np.ndarray  # (n, length[, channels]), padded with NaN
    precision: str = "float32"


def judge_in_c(folder, cases, language="c", flags=(*SANITIZERS, "-O0")):
    """For each case, the C code's places in `classes_`, and its typicalities."""
    includes, calls = [], []
    for number, case in enumerate(cases):
        name, X = f"m{number}", np.atleast_3d(case.X)
        ts.export_c(case.model, folder / f"{name}.h", precision=case.precision)
        with (folder / name).open("wb") as file:
            for series in X:
                steps = series[~np.isnan(series[:, 0])]
                file.write(np.intc(len(steps)).tobytes() + steps.astype(np.float32).tobytes())
        includes.append(f'#define M{number}_MAX_LENGTH {X.shape[1]}\n#include "{name}.h"\n')
        calls.append(f'run("{name}", {name}_predict_with_typicality, M{number}_CHANNELS, M{number}_SCRATCH_BYTES);')
    main = "".join(includes) + DRIVER + "int main(void) {\n" + "\n".join(calls) + "\nreturn 0;\n}\n"
    rows = [np.array(line.split(), float) for line in run_c(folder, {"main.c": main}, language, flags)]
    return [(row[::2].astype(int), row[1::2]) for row in rows]
