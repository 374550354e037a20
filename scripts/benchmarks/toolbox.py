"""Boosted votes and hubness reduction each meet what one would do without them."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks import hubness
from benchmarks.files import read
from benchmarks.pages import ACCURACY, Section
from benchmarks.protocol import CLEAN, NOISY
from benchmarks.wording import Contrast, table

_TRAINING_SETS = {"full": "the full set", "insight": "INSIGHT's 10%"}


@dataclass(frozen=True)
class Tool:
    name: str
    yardstick: str
    variants: dict[str, Contrast]  # the plainest use comes first, and stands for the tool


def _boosting(folder: Path) -> Tool:
    accuracy = (
        read(folder, "boosting").set_index(["classifier", "selector", "noise", "dataset"])["accuracy"].sort_index()
    )
    variants = {
        f"{training} with {labels} labels": Contrast(
            accuracy["boosted", selector, noise], accuracy["hfnn", selector, noise]
        )
        for selector, training in _TRAINING_SETS.items()
        for noise, labels in ((CLEAN, "clean"), (NOISY, "wrong"))
    }
    return Tool("Boosted votes", "`hfnn` unboosted", variants)


def _reduction(folder: Path) -> Tool:
    accuracy = read(folder, "reduction").set_index(["hubness", "selector", "dataset"])["accuracy"].sort_index()
    variants = {
        f"`{reduction}` on {training}": Contrast(accuracy[reduction, selector], accuracy[hubness.UNREDUCED, selector])
        for selector, training in _TRAINING_SETS.items()
        for reduction in hubness.REDUCTIONS
    }
    return Tool("Hubness reduction", "1-NN under plain DTW", variants)


def _summary_row(tool: Tool) -> dict[str, str]:
    (first, contrast), *others = tool.variants.items()
    helps, fails = contrast.gains(2), contrast.losses(2)
    means = {name: other.mean for name, other in others}
    if means and means[best := max(means, key=means.__getitem__)] > 0:
        helps += f". Best other variant: {best}"
    if means and means[worst := min(means, key=means.__getitem__)] <= 0:
        fails += f". Worst other variant: {worst}"
    row = {"Tool": f"**{tool.name}**: {first}", "Compared with": tool.yardstick}
    return row | contrast.cells() | {"Where it helps": helps, "Where it does not": fails}


def _dexter_table(folder: Path) -> str:
    rows = [
        {"`hubness=`": reduction if reduction == hubness.UNREDUCED else f"`{reduction}`"}
        | {f"Skewness at k = {row.k}": f"{row.skewness:.2f}" for row in results.itertuples()}
        for reduction, results in read(folder, "dexter").groupby("hubness", sort=False)
    ]
    return table(rows)


def blocks(folder: Path) -> dict[str, str]:
    tools = [_boosting(folder), _reduction(folder)]
    variants = [
        {"Tool": tool.name, "Variant": name, **contrast.cells()}
        for tool in tools
        for name, contrast in list(tool.variants.items())[1:]
    ]
    return {
        "toolbox": table(list(map(_summary_row, tools)), text=["Compared with", "Where it helps", "Where it does not"]),
        "variants": table(variants, text=["Variant"]),
        "dexter": _dexter_table(folder),
    }


SECTION = Section(ACCURACY, hubness.MEASUREMENTS, blocks)
