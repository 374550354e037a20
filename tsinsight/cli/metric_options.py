"""These options say how distances are measured, and `describe_distance` puts them into words."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tsinsight.cli.options import flag_group, parse_amount, parse_list, parse_window
from tsinsight.registry import MEASURES, METRICS, Method
from tsinsight.support.arguments import DEFAULT_WINDOW, check_choice

if TYPE_CHECKING:
    from tsinsight.neighbors.base import SeriesMetric

_ELASTIC_ONLY = ("window", "scale", "derivative", "precision", "dask")


@dataclass(frozen=True)
class MetricOptions:
    measure: Annotated[
        list[str] | None,
        Option(
            help=f"{', '.join(METRICS)}; parameters follow colons (msm:0.5), or else are learned or the usual ones. "
            "compare takes several, joined by commas.  [default: dtw; for cluster and label, parts, unless an option "
            "such as --window asks for dtw]"
        ),
    ] = None
    window: Annotated[
        str | None, Option(help=f"A radius in steps (8), a share (5%), auto or none.  [default: {DEFAULT_WINDOW}]")
    ] = None
    normalize: Annotated[bool, Option("--normalize", help="Z-normalise each series.")] = False
    scale: Annotated[bool, Option("--scale", help="Scale each channel by the training set's mean and deviation.")] = (
        False
    )
    derivative: Annotated[bool, Option("--derivative", help="Compare slopes, not values.")] = False
    precision: Annotated[
        str | None, Option(help="float64, or float32: twice as fast, to about five digits.  [default: float64]")
    ] = None
    hubness: Annotated[
        str | None, Option(help="Reduce hubness: nicdm, local-scaling or mutual-proximity.", show_default=False)
    ] = None
    search: Annotated[
        str | None, Option(help="exact, or approximate: far quicker among very many series.  [default: exact]")
    ] = None

    def several(self, jobs: int, dask: str | None = None, default: str = "dtw") -> "list[SeriesMetric]":
        """Without --measure, an option that only elastic measures have asks for DTW, whatever the `default` is."""
        elastic_flags = ", ".join(f"--{name}" for name in self._given(dask) if name in _ELASTIC_ONLY)
        shared = {"normalize": self.normalize, "hubness": self.hubness, "n_jobs": jobs}
        shared["search"] = "exact" if self.search is None else self.search
        shared["channels_first"] = False  # the reader has settled the layout
        elastic = {
            "window": parse_window(DEFAULT_WINDOW if self.window is None else self.window),
            "scale": self.scale,
            "derivative": self.derivative,
            "precision": "float64" if self.precision is None else self.precision,
            "dask": dask,
        }
        texts = parse_list(self.measure) or ["dtw" if elastic_flags else default]
        chosen = [_parse_measure(text) for text in texts]
        if elastic_flags and not any(method.name in MEASURES for method, _ in chosen):
            raise ValueError(
                f"--measure parts cannot honour {elastic_flags}, which only the elastic measures have. "
                "Leave that out, or give --measure dtw."
            )
        return [method.build(**own, **shared, **(elastic if method.name in MEASURES else {})) for method, own in chosen]

    def one(self, jobs: int, dask: str | None = None, default: str = "dtw") -> "SeriesMetric":
        first, *others = self.several(jobs, dask, default)
        if others:
            raise ValueError("This command takes one --measure; compare takes several. Parameters follow colons.")
        return first

    def precomputed(self, dask: str | None = None) -> str:
        if flags := ", ".join(f"--{name}" for name in self._given(dask)):
            raise ValueError(f"Options such as {flags} need series, and --precomputed gives only distances.")
        return "precomputed"

    def _given(self, dask: str | None) -> list[str]:
        return [name for name, value in {**vars(self), "dask": dask}.items() if value not in (None, False, [])]


measures = flag_group("measuring", MetricOptions)


def _parameter_names(method: Method) -> list[str]:
    from tsinsight.neighbors.elastic import parameter_names

    return parameter_names(method.load()) if method.name in MEASURES else ["n_components"]


def _parse_measure(text: str) -> tuple[Method, dict[str, object]]:
    name, *values = (part.strip() for part in text.lower().split(":"))
    method = METRICS[check_choice(name, "--measure", METRICS)]
    names = _parameter_names(method)
    if len(values) > len(names):
        raise ValueError(
            f"--measure {text} has too many parameters. The form is {':'.join([name, *map(str.upper, names)])}."
        )
    return method, dict(zip(names, map(parse_amount, values), strict=False))


def describe_distance(metric: dict[str, Any] | None, radius: int | None) -> str:
    """`metric` is as in the JSON output: None for a precomputed matrix."""
    if metric is None:
        return "precomputed distances"
    method = METRICS[metric["measure"]]
    parameters = ", ".join(f"{name} {metric[name]:.6g}" for name in _parameter_names(method))
    title = f"{method.class_name} ({parameters})" if parameters else method.class_name
    if method.name in MEASURES:
        title += " with no window" if radius is None else f" radius {radius}"
    words = [
        title,
        "normalised" if metric["normalize"] else "scaled by channel" if metric.get("scale") else "not normalised",
        "on slopes" if metric.get("derivative") else "",
        "in float32" if metric.get("precision") == "float32" else "",
        f"hubness reduced by {metric['hubness']}" if metric["hubness"] else "",
        "approximate search" if metric.get("search") == "approximate" else "",
    ]
    return ", ".join(filter(None, words))
