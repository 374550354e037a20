"""Puts a model's header together, and says what it takes on a device."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tsinsight import __version__
from tsinsight.classification.base import PrototypeClassifier
from tsinsight.classification.centrality import CentralityClassifier
from tsinsight.classification.hubness_aware import HubnessClassifier
from tsinsight.classification.neighbors import NeighborsClassifier
from tsinsight.classification.parts.classifier import PartsClassifier
from tsinsight.data.labels import decoded
from tsinsight.deploy.export import rejection, text, voting
from tsinsight.deploy.export.hubness_reduction import check_reduction
from tsinsight.deploy.export.input import InputFrame
from tsinsight.deploy.export.parts import add_parts
from tsinsight.deploy.export.source import Source, with_prefix
from tsinsight.io.output import check_output, write_text
from tsinsight.streams.detector import Detector
from tsinsight.support.arguments import check_choice
from tsinsight.support.limits import require_memory

PRECISIONS = ("float32", "int16")
SUFFIXES = (".h", ".hpp", ".hh")

_CLASSIFIERS: dict[type, Callable[[Source, Any, int], InputFrame]] = {
    NeighborsClassifier: voting.add_neighbors,
    CentralityClassifier: voting.add_centrality,
    HubnessClassifier: voting.add_hubness,
    PartsClassifier: add_parts,
}
_POINTER_BYTES = 4
_BYTES_PER_LITERAL = 250  # while a table is turned into text


@dataclass(frozen=True)
class Export:
    """What a header takes on a 32-bit device, in bytes. Its code and stack come on top."""

    name: str
    precision: str
    flash_bytes: int  # all tables and labels
    rejection_bytes: int  # the part of those that only rejection and detection read
    ram_bytes: int  # the scratch
    detector_bytes: int | None  # a detector, with its window of samples; None if the model cannot reject


class Header:
    """Making one checks that the model can be exported, and costs little. The text is made when asked for."""

    def __init__(self, model: PrototypeClassifier[Any], name: str, precision: str) -> None:
        self.source = source = Source(check_choice(precision, "precision", PRECISIONS) == "int16")
        _check_classifier(model)
        state = model.__tsinsight_state__
        if (series := state.prototypes.reference.series) is None:
            raise ValueError(
                "A model on a precomputed matrix holds no series to compare with, so it cannot be exported."
            )
        check_reduction(state.settings, state.prototypes.reference.elastic().hubness)
        if state.prototypes.is_multilabel:
            raise ValueError("The C code gives one label a series, so a multilabel model cannot be exported.")
        self.labels = [str(label) for label in decoded(state.prototypes.classes)]
        if cut_short := [label for label in self.labels if "\0" in label]:
            raise ValueError(f"The label {cut_short[0]!r} holds a NUL, at which a C string ends. Rename it.")
        self.kind, self.channel_names = type(model).__name__, state.channel_names

        longest = max(state.features, series.longest)
        frame = _CLASSIFIERS[type(model)](source, state, longest)
        source.templates.append("predict")
        self.constants = {"CHANNELS": series.channels, "CLASSES": len(self.labels), "LONGEST": longest}
        self.constants["MIN_LENGTH"] = 3 if "DERIVATIVE" in source.options else 1
        rejection_bytes, detector_bytes = 0, None
        self.why_no_rejection: str | None = None
        try:
            typicality = state.require_typicality()
        except ValueError as reason:
            self.why_no_rejection = str(reason)
        else:
            rejection_bytes = rejection.add_rejection(source, typicality, frame)
            detector = Detector(model)
            self.constants |= {"WINDOW": detector.window, "HOP": detector.hop}
            detector_bytes = rejection.detector_bytes(typicality, series.channels)

        flash = source.table_bytes + sum(len(text.encode(label)) + 1 + _POINTER_BYTES for label in self.labels)
        self.sizes = Export(name, precision, flash, rejection_bytes, source.scratch_bytes, detector_bytes)
        self.constants |= {"SCRATCH_BYTES": source.scratch_bytes, "FLASH_BYTES": flash}

    def text(self) -> str:
        source, name = self.source, self.sizes.name
        require_memory(_BYTES_PER_LITERAL * max(map(len, source.tables.values())), "Writing this model as C")
        constants = "".join(f"#define TSI_{constant} {value}\n" for constant, value in self.constants.items())
        interface = f"#ifndef tsi_INCLUDED\n#define tsi_INCLUDED\n\n{constants}\n{source.template('interface')}"
        labels = "".join(f"    {text.literal(label)},\n" for label in self.labels)
        code = [source.template("reals"), source.declarations(), *map(source.template, source.templates), "#endif\n"]
        # Users' text never passes through `with_prefix`.
        return "\n".join(
            [
                self._introduction(),
                with_prefix(interface, name),
                f"static const char *const {name}_labels[] = {{\n{labels}}};\n",
                with_prefix("\n".join(code), name),
            ]
        )

    def _introduction(self) -> str:
        sizes = self.sizes
        lines = [
            f"{sizes.name}: a {self.kind} in {sizes.precision}, written by tsinsight {__version__}.",
            f"It takes {sizes.flash_bytes:,} bytes of flash, code aside, and {sizes.ram_bytes:,} bytes of scratch.",
            f"It is C99 and C++; link with -lm. The functions to call stand at the end, from {sizes.name}_predict on.",
        ]
        if self.channel_names:
            lines += ["", "The channels, in order:", *(f"  {text.literal(name)}" for name in self.channel_names)]
        return "/*\n" + "".join(f" * {line}".rstrip() + "\n" for line in lines) + " */"

    def write(self, path: str | os.PathLike[str]) -> None:
        write_text(check_output(path, suffixes=SUFFIXES), self.text())


def _check_classifier(model: object) -> None:
    if type(model) not in _CLASSIFIERS:
        names = ", ".join(kind.__name__ for kind in _CLASSIFIERS)
        raise ValueError(f"There is C code for {names}; not for {type(model).__name__}.")


def export_c(
    model: PrototypeClassifier[Any], path: str | os.PathLike[str], name: str | None = None, precision: str = "float32"
) -> Export:
    """Write a fitted classifier as one self-contained header for C99 and C++, which allocates nothing.

    Parameters
    ----------
    name : str or None
        Begins every identifier, as in `wand_predict` and `WAND_SCRATCH_BYTES`. None takes the file's name.
    precision : "float32" or "int16"
        How prototypes and weights are stored. The input is floats either way.

    Returns
    -------
    The `name` and `precision`, and the sizes `flash_bytes` (code aside), `rejection_bytes` (a part of those),
    `ram_bytes` (the scratch) and `detector_bytes` (None if the model cannot reject).

    Examples
    --------
    >>> import tsinsight as ts
    >>> import tempfile
    >>> data = ts.load_dataset("Trace")
    >>> model = ts.NeighborsClassifier(selector=ts.Insight(8)).fit(data.X_train, data.y_train)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     export = ts.export_c(model, f"{folder}/trace.h", precision="int16")
    >>> export.name, export.flash_bytes < 6000
    ('trace', True)
    """
    file = check_output(path, suffixes=SUFFIXES)
    header = Header(model, text.choose_name(name, file), precision)
    header.write(file)
    return header.sizes
