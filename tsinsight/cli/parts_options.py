"""The options of the parts classifier, which `select` and `compare` share."""

from typing import Annotated

from typer import Option

MaxFeatures = Annotated[
    int | None, Option(min=1, help="For the classifier parts: keep only so many features, for a smaller, faster model.")
]
ClassWeight = Annotated[str | None, Option(help="For the classifier parts: balanced lifts rare classes.")]
