"""Several commands share these options, and the functions that parse their text."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from typer import Argument, Option

from tsinsight.io.datasets.suites import SUITES
from tsinsight.support.arguments import PLOT_SUFFIXES, check_choice, resolve_window

if TYPE_CHECKING:
    from tsinsight.deploy.budget import Limits

# Help lists an option under its panel, and those that have none first.
MODEL_PANEL, READING_PANEL, RUNNING_PANEL = "Model options", "Reading options", "Running options"
_PANELS = {"measuring": "Distance options", "reading": READING_PANEL}  # of the groups of flags

Data = Annotated[
    str | None,
    Argument(help="A dataset's name, its folder, or a file. Without it: Trace, offline.", show_default=False),
]
DataDir = Annotated[
    Path | None, Option(help="A folder in which to look up dataset names first.", rich_help_panel=READING_PANEL)
]
Precomputed = Annotated[
    bool, Option("--precomputed", help="DATA is a square distance matrix.", rich_help_panel=READING_PANEL)
]
Neighbors = Annotated[
    int | None,
    Option(
        "-k",
        min=1,
        help="The neighbours that vote in knn and the hubness-aware classifiers.  "
        "[default: 5, or fewer if a class has fewer prototypes]",
        rich_help_panel=MODEL_PANEL,
    ),
]
Suite = Annotated[str | None, Option(help=f"Add the datasets of a suite: {' or '.join(SUITES)}.")]
Seed = Annotated[int, Option(min=0, help="Seeds every draw.", rich_help_panel=RUNNING_PANEL)]
Jobs = Annotated[int, Option(help="Threads; -1 is every core.", rich_help_panel=RUNNING_PANEL)]
Dask = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="Spread the work over the cluster of this Dask scheduler.",
        rich_help_panel=RUNNING_PANEL,
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
MaxFeatures = Annotated[
    int | None,
    Option(
        min=1,
        help="Keep only so many features, for a smaller, faster parts model.",
        rich_help_panel=MODEL_PANEL,
    ),
]
ClassWeight = Annotated[
    str | None,
    Option(
        help="balanced lifts rare classes: they weigh more in a parts model, and get equal shares of a selection.",
        rich_help_panel=MODEL_PANEL,
    ),
]
Boost = Annotated[
    int | None,
    Option(
        min=0,
        help="For the classifier hfnn: learn its votes in so many rounds of boosting (100).",
        rich_help_panel=MODEL_PANEL,
    ),
]
MaxSize = Annotated[
    str | None,
    Option(
        help="Make the model so small that its export fits this flash (20kB).",
        rich_help_panel=MODEL_PANEL,
    ),
]
ExportPrecision = Annotated[
    str | None,
    Option(
        help="The export that --max-size plans for: float32 or int16.  [default: float32]", rich_help_panel=MODEL_PANEL
    ),
]
Test = Annotated[Path | None, Option(help="A labelled test file, in place of the dataset's test split.")]
Confusion = Annotated[
    Path | None, Option(help="Draw the confusion matrix: .png, .pdf or .svg.", rich_help_panel=MODEL_PANEL)
]
PlotFormat = Annotated[list[str] | None, Option(help="png, pdf or svg, or several joined by commas.  [default: png]")]
Command: TypeAlias = Callable[..., None]


def parse_amount(text: str) -> int | float | str:
    """Return a count or a share as a number. Other text, such as "10%", is left for the API to check."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text.strip()


def parse_window(text: str) -> int | float | str | None:
    if (word := text.strip().lower()) in ("none", "auto"):
        return None if word == "none" else word
    resolve_window(window := parse_amount(text), 1)
    return window


def parse_list(texts: list[str] | None) -> list[str]:
    """Return the items of an option that may be repeated, and whose values may be joined by commas."""
    return list(dict.fromkeys(item.strip() for text in texts or [] for item in text.split(",") if item.strip()))


def with_suite(names: list[str] | None, suite: str | None) -> list[str]:
    return list(
        dict.fromkeys([*(names or []), *(() if suite is None else SUITES[check_choice(suite, "--suite", SUITES)])])
    )


def size_limit(
    max_size: str | None, max_instructions: str | None, precision: str | None, conflicting: Mapping[str, object]
) -> "Limits | None":
    """The `conflicting` options would set what the limits are to choose."""
    if max_size is None and max_instructions is None:
        if precision is not None:
            raise ValueError("--export-precision goes with --max-size. The header itself is written by export.")
        return None
    from tsinsight.deploy.budget import Limits
    from tsinsight.deploy.export.header import PRECISIONS
    from tsinsight.deploy.sizing import parse_instructions, parse_size

    for flag, value in conflicting.items():
        if value is not None:
            chooser = "--max-instructions" if max_size is None else "--max-size"
            raise ValueError(f"{chooser} chooses how large the model is, so leave out {flag}.")
    return Limits(
        None if max_size is None else parse_size(max_size),
        None if max_instructions is None else parse_instructions(max_instructions),
        check_choice(precision or "float32", "--export-precision", PRECISIONS),
    )


def plot_suffixes(formats: list[str] | None) -> list[str]:
    names = [name.lower().removeprefix(".") for name in parse_list(formats) or ["png"]]
    return [f".{check_choice(name, '--plot-format', [suffix[1:] for suffix in PLOT_SUFFIXES])}" for name in names]


def flag_group(name: str, gather: Callable[..., object], without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command the flags of `gather`, less those `without`. Its parameter `name` receives what they gather."""
    flags = {key: flag for key, flag in inspect.signature(gather).parameters.items() if key not in without}
    for flag in flags.values():
        flag.annotation.__metadata__[0].rich_help_panel = _PANELS[name]

    def attach(command: Command) -> Command:
        @wraps(command)
        def with_flags(**given: object) -> None:
            gathered = gather(**{key: given.pop(key) for key in flags})
            command(**given, **{name: gathered})

        own = [parameter for key, parameter in inspect.signature(command).parameters.items() if key != name]
        parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *flags.values())]
        vars(with_flags)["__signature__"] = inspect.Signature(parameters)
        with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return with_flags

    return attach


def weigh_classes(class_weight: str | None, *methods: Any) -> None:
    """Set `class_weight`, in place, on each of the selectors and classifiers that takes it."""
    from tsinsight.selection.base import settings_named

    if class_weight is None:
        return
    takers = [(method, paths) for method in methods if (paths := settings_named(method, "class_weight"))]
    if not takers:
        raise ValueError("--class-weight applies to the classifier parts, and to methods that take --keep.")
    for method, paths in takers:
        method.set_params(**dict.fromkeys(paths, class_weight))
