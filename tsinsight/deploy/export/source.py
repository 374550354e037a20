"""The ingredients of a header. They give its sizes at once, and its text only when asked."""

import re
from collections.abc import Iterator
from importlib.resources import files

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tsinsight.elastic.measure import Precision

Numbers = NDArray[np.number]

# The scratch that holds floats at one time and a sort's keys at another.
WORD = np.dtype({"names": ["value", "key"], "formats": [np.float32, np.int32], "offsets": [0, 0]})
_C_TYPES = {"float32": "float", "float64": "double", WORD.name: "tsi_word"}
_PLACEHOLDER = re.compile(r"\b(tsi|TSI)_")
_INT16_PEAK = 32767
_LINE = 116


class Source:
    """Names are given without the model's prefix."""

    def __init__(self, is_int16: bool) -> None:
        self.is_int16 = is_int16
        self.real: Precision = np.float32  # what distances are summed in
        self.options = {"INT16"} if is_int16 else set()  # the templates' WITH_ switches that are on
        self.constants: dict[str, int | np.floating] = {}
        self.tables: dict[str, Numbers] = {}
        self.arrays: dict[str, tuple[np.dtype[np.generic], int]] = {}  # in the scratch: type and length
        self.templates: list[str] = []
        self.instructions = 0.0  # of a prediction

    def switch(self, **options: object) -> None:
        self.options |= {name for name, is_on in options.items() if is_on}

    def define(self, **constants: int | np.floating) -> None:
        self.constants |= constants

    def add_table(self, name: str, values: ArrayLike, dtype: DTypeLike = np.float32) -> None:
        with np.errstate(over="ignore"):
            table = np.asarray(values).astype(dtype).ravel()
        if not np.isfinite(table).all():
            raise ValueError(f"The model's {name.replace('_', ' ')} do not fit in a C float. Rescale the data.")
        self.tables[name] = table

    def add_counts(self, name: str, values: ArrayLike) -> None:
        """Whole numbers from 0, in the smallest type that holds them."""
        self.add_table(name, values, np.min_scalar_type(int(np.max(values))))

    def add_stored(self, name: str, values: NDArray[np.floating]) -> np.float32:
        """A table in the export's precision. Returns its unit."""
        unit = self.unit_for(float(np.abs(values).max()))
        self.add_in_units(name, values / unit)
        return unit

    def unit_for(self, peak: float) -> np.float32:
        return np.float32(max(peak / _INT16_PEAK, 1e-37) if self.is_int16 else 1)

    def add_in_units(self, name: str, values: NDArray[np.floating]) -> None:
        if self.is_int16:
            self.add_table(name, np.rint(values).clip(-_INT16_PEAK, _INT16_PEAK), np.int16)
        else:
            self.add_table(name, values)

    def reserve(self, dtype: DTypeLike, **lengths: int) -> None:
        """An array that is reserved twice gets the greater length."""
        for name, length in lengths.items():
            self.arrays[name] = np.dtype(dtype), max(length, self.arrays.get(name, (dtype, 0))[1])

    @property
    def table_bytes(self) -> int:
        return sum(table.nbytes for table in self.tables.values())

    @property
    def alignment(self) -> int:
        return max(dtype.itemsize for dtype, _ in self.arrays.values())

    @property
    def scratch_bytes(self) -> int:
        """With room to reach an aligned address."""
        used = sum(dtype.itemsize * length for dtype, length in self.arrays.values())
        return (-(-used // self.alignment) + 1) * self.alignment

    def template(self, name: str) -> str:
        text = files(__package__).joinpath("c", *f"{name}.h".split("/")).read_text(encoding="ascii")
        return "".join(_settle_switches(text, self.options))

    def declarations(self) -> str:
        """The constants, the tables and the layout of the scratch."""
        constants = self.constants | {"ALIGNMENT": self.alignment}
        lines = [f"typedef {'int16_t' if self.is_int16 else 'float'} tsi_stored;"]
        lines += ["typedef union { float value; int32_t key; } tsi_word;", ""]
        lines += [_definition(name, value) for name, value in constants.items()]
        for name, table in self.tables.items():
            lines += ["", f"static const {_c_type(table.dtype)} tsi_{name}[{len(table)}] = {{", *_rows(table), "};"]
        # The widest come first, so that nothing is padded.
        arrays = sorted(self.arrays.items(), key=lambda item: -item[1][0].itemsize)
        lines += ["", "typedef struct {", *(f"    {_c_type(dtype)} {name}[{size}];" for name, (dtype, size) in arrays)]
        return "\n".join([*lines, "} tsi_workspace;", ""])


def with_prefix(code: str, name: str) -> str:
    return _PLACEHOLDER.sub(lambda found: f"{name if found[1] == 'tsi' else name.upper()}_", code)


def _settle_switches(text: str, options: set[str]) -> Iterator[str]:
    open_blocks: list[bool | None] = []  # whether each is kept; None is the C preprocessor's own
    for line in text.splitlines(keepends=True):
        if line.startswith("#if WITH_"):
            open_blocks.append(line.removeprefix("#if WITH_").strip() in options)
            continue
        if line.startswith("#if"):
            open_blocks.append(None)
        elif line.startswith("#else") and open_blocks[-1] is not None:
            open_blocks[-1] = not open_blocks[-1]
            continue
        elif line.startswith("#endif") and open_blocks.pop() is not None:
            continue
        if False not in open_blocks:
            yield line


def _c_type(dtype: np.dtype[np.generic]) -> str:
    return _C_TYPES.get(dtype.name, f"{dtype.name}_t")


def _literals(values: Numbers) -> list[str]:
    """The shortest digits that give the same bits back."""
    suffix = "f" if values.dtype == np.float32 else ""
    return [text + suffix for text in values.astype(str).tolist()]


def _definition(name: str, value: int | np.floating) -> str:
    return f"#define TSI_{name} {_literals(np.array([value]))[0]}"


def _rows(table: Numbers) -> Iterator[str]:
    literals = _literals(table)
    per_row = _LINE // (max(map(len, literals)) + 2)
    for first in range(0, len(literals), per_row):
        yield f"    {', '.join(literals[first : first + per_row])},"
