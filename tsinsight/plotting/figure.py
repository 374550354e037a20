"""This subclass needs matplotlib at import, so canvas.py imports it only when it draws."""

import io
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

STYLE: Any = {
    "text.parse_math": False,  # a label with two dollar signs is text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "legend.frameon": False,
    "legend.fontsize": "small",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "savefig.bbox": "tight",
    "savefig.dpi": 130,
}


class StyledFigure(Figure):
    """This figure keeps its style when a user saves it, and shows in a notebook without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with rc_context(STYLE):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()
