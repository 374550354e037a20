"""Checks of scalar arguments: counts, choices, and the shares that windows and budgets are given in."""

import math
import re
from collections.abc import Collection
from fractions import Fraction
from numbers import Integral, Real

PLOT_SUFFIXES = (".png", ".pdf", ".svg")
PLOT_SIGNATURE = "Drawn by tsinsight"  # in the metadata of every picture that we save
DEFAULT_WINDOW = "5%"
_PERCENT = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*")


def is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def as_share(value: object) -> Fraction | None:
    """The exact share in [0, 1] that "5%" or 0.05 stands for, or None if `value` is no such share."""
    if isinstance(value, str) and (match := _PERCENT.fullmatch(value)):
        share = Fraction(match[1]) / 100
    elif isinstance(value, Real) and not isinstance(value, Integral) and math.isfinite(value):
        # The share that was meant, not its binary neighbour: 0.07 * 100 exceeds 7, and 0.1 * 3 exceeds 0.3.
        typed = Fraction(str(value))
        share = typed.limit_denominator(10**9) or typed
    else:
        return None
    return share if 0 <= share <= 1 else None


def check_count(value: object, name: str, minimum: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def check_number(value: object, name: str, signed: bool = False, other: str = "") -> float:
    """`other` names what else is allowed. The limit keeps sums along a path finite."""
    if not isinstance(value, Real) or isinstance(value, bool) or not -1e300 * signed <= float(value) <= 1e300:
        raise ValueError(f"{name} must be {other}a number{'' if signed else ' of at least 0'}, not {value!r}.")
    return float(value) + 0.0  # never -0.0


def check_flag(value: object, name: str) -> bool:
    if isinstance(value, str) or value not in (False, True):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def check_choice(value: object, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; not {value!r}.")
    return value


def resolve_window(window: object, longest: int) -> int | None:
    """The radius in steps, or None for no constraint."""
    if window is None:
        return None
    if is_whole(window):
        return check_count(window, "window", 0)
    if (share := as_share(window)) is not None:
        return math.ceil(share * longest)
    if is_auto(window):
        raise ValueError("The window 'auto' is learned from labels, so it needs a selector, a classifier or labels.")
    raise ValueError(f"window must be a radius in steps (8), a share ('5%' or 0.05), 'auto' or None; not {window!r}.")


def resolve_keep(keep: object, total: int) -> int:
    """The number of series that `keep` asks for out of `total`. A count may exceed the total."""
    if is_whole(keep):
        return check_count(keep, "keep")
    if share := as_share(keep):
        return math.ceil(share * total)
    raise ValueError(f"keep must be a count (20) or a share above 0 and up to 100% ('10%' or 0.1); not {keep!r}.")
