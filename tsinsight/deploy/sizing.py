"""The largest model whose C header fits in so much flash."""

import math
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from tsinsight.classification.base import Classifier
from tsinsight.deploy.export.header import Header
from tsinsight.support import progress

_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(|k|m|ki|mi)b?\s*", re.IGNORECASE)
_UNITS = {"": 1, "k": 1000, "m": 1000**2, "ki": 1024, "mi": 1024**2}
_FULL_ENOUGH = 0.98
_MOST_TRIES = 12


@dataclass(frozen=True)
class SizeSearch:
    max_size: int
    precision: str
    setting: str  # "keep" or "max_features"
    count: int  # its value
    flash_bytes: int


def parse_size(text: str) -> int:
    if not (match := _SIZE.fullmatch(text)):
        raise ValueError(f"--max-size must be a size such as 20kB, 32KiB, 1MB or 5000 (bytes); not {text!r}.")
    return int(Fraction(match[1]) * _UNITS[match[2].lower()])


def largest_that_fits(
    fit: Callable[[int], Classifier], setting: str, counts: range, max_size: int, precision: str
) -> SizeSearch:
    """`fit` gives the model for one of the `counts`. Each try is a selection or a fit, so they are few.

    Size is close to linear in the count. So each try aims along the line through the last two.
    """

    def size_of(count: int) -> int:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they are about models that are thrown away
            return Header(fit(count), "model", precision).sizes.flash_bytes

    with progress.task("Fitting the size", None):
        count = best = counts.start
        size = best_size = size_of(count)
        if size > max_size:
            advice = ""
            if setting == "keep" and precision != "int16":
                advice = " Try --export-precision int16, or --classifier parts."
            raise ValueError(
                f"No model fits in {max_size:,} bytes: the smallest, with {setting.replace('_', '-')} {count}, "
                f"takes {size:,}.{advice}"
            )
        too_large, slope = counts.stop, size / count
        for _ in range(_MOST_TRIES):
            if best + 1 >= too_large or best_size >= _FULL_ENOUGH * max_size:
                break
            aim = min(max(count + math.floor((max_size - size) / slope), best + 1), too_large - 1)
            aim_size = size_of(aim)
            slope = max((aim_size - size) / (aim - count), 1.0)
            count, size = aim, aim_size
            if size <= max_size:
                best, best_size = count, size
            else:
                too_large = count
    return SizeSearch(max_size, precision, setting, best, best_size)
