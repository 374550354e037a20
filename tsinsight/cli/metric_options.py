"""These options say how distances are measured, and `describe_distance` puts them into words."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tsinsight.cli.options import flag_group, parse_amount, parse_list, parse_window
from tsinsight.registry import MEASURES, Method
from tsinsight.support.arguments import DEFAULT_WINDOW, check_choice

if TYPE_CHECKING:
    from tsinsight.neighbors.elastic import ElasticMetric


@dataclass(frozen=True)
class MetricOptions:
    measure: Annotated[
        list[str] | None,
        Option(
            help=f"{', '.join(MEASURES)}; parameters follow colons (msm:0.5), or else are learned or the usual ones. "
            "compare takes several, joined by commas.  [default: dtw]"
        ),
    ] = None
    window: Annotated[str, Option(help="A radius in steps (8), a share (5%), auto or none.")] = DEFAULT_WINDOW
    normalize: Annotated[bool, Option("--normalize", help="Z-normalise each series.")] = False
    scale: Annotated[bool, Option("--scale", help="Scale each channel by the training set's mean and deviation.")] = (
        False
    )
    derivative: Annotated[bool, Option("--derivative", help="Compare slopes, not values.")] = False
    precision: Annotated[str, Option(help="float64, or float32: twice as fast, to about five digits.")] = "float64"
    hubness: Annotated[
        str | None, Option(help="Reduce hubness: nicdm, local-scaling or mutual-proximity.", show_default=False)
    ] = None

    def several(self, jobs: int, dask: str | None = None) -> "list[ElasticMetric]":
        shared = {**vars(self), "window": parse_window(self.window), "n_jobs": jobs, "dask": dask}
        del shared["measure"]
        return [_build(text, shared) for text in parse_list(self.measure) or ["dtw"]]

    def one(self, jobs: int, dask: str | None = None) -> "ElasticMetric":
        first, *others = self.several(jobs, dask)
        if others:
            raise ValueError("This command takes one --measure; compare takes several. Parameters follow colons.")
        return first

    def precomputed(self, dask: str | None = None) -> str:
        given = [field.name for field in fields(self) if getattr(self, field.name) not in (field.default, [])]
        if given or dask:
            flags = ", ".join(f"--{name}" for name in given or ["dask"])
            raise ValueError(f"Options such as {flags} need series, and --precomputed gives only distances.")
        return "precomputed"


measures = flag_group("measuring", MetricOptions)


def _parameter_names(method: Method) -> list[str]:
    from tsinsight.neighbors.elastic import parameter_names

    return parameter_names(method.load())


def _build(text: str, shared: dict[str, object]) -> "ElasticMetric":
    name, *values = (part.strip() for part in text.lower().split(":"))
    method = MEASURES[check_choice(name, "--measure", MEASURES)]
    names = _parameter_names(method)
    if len(values) > len(names):
        raise ValueError(
            f"--measure {text} has too many parameters. The form is {':'.join([name, *map(str.upper, names)])}."
        )
    return method.build(**dict(zip(names, map(parse_amount, values), strict=False)), **shared)


def describe_distance(metric: dict[str, Any] | None, radius: int | None) -> str:
    """`metric` is as in the JSON output: None for a precomputed matrix."""
    if metric is None:
        return "precomputed distances"
    method = MEASURES[metric["measure"]]
    parameters = ", ".join(f"{name} {metric[name]:.6g}" for name in _parameter_names(method))
    band = "with no window" if radius is None else f"radius {radius}"
    words = [
        f"{method.class_name} ({parameters}) {band}" if parameters else f"{method.class_name} {band}",
        "normalised" if metric["normalize"] else "scaled by channel" if metric["scale"] else "not normalised",
        "on slopes" if metric["derivative"] else "",
        "in float32" if metric["precision"] == "float32" else "",
        f"hubness reduced by {metric['hubness']}" if metric["hubness"] else "",
    ]
    return ", ".join(filter(None, words))
