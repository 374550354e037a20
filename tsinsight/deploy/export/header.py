"""This puts a model's header together, and says what it takes on a device."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tsinsight import __version__
from tsinsight.classification.base import Classifier
from tsinsight.classification.centrality import CentralityClassifier, is_multilabel
from tsinsight.classification.hubness_aware import HubnessClassifier
from tsinsight.classification.neighbors import NeighborsClassifier
from tsinsight.classification.parts import PartsClassifier, Probes
from tsinsight.classification.typicality import Typicality
from tsinsight.data.labels import decoded
from tsinsight.deploy.export import distances, instructions, text
from tsinsight.deploy.export.input import InputFrame
from tsinsight.deploy.export.parts import add_parts
from tsinsight.deploy.export.self_test import add_self_test
from tsinsight.deploy.export.source import Source, with_prefix
from tsinsight.io.output import check_output, write_text
from tsinsight.streams.detector import usual_hop
from tsinsight.streams.events import LEAST_LEAD
from tsinsight.streams.noise import noise_limits
from tsinsight.support.arguments import check_choice, check_flag, check_number
from tsinsight.support.limits import require_memory

PRECISIONS = ("float32", "int16")
SUFFIXES = (".h", ".hpp", ".hh")
SIGNATURE = ", written by tsinsight "

_CLASSIFIERS: dict[type, Callable[[Source, Any, int], InputFrame]] = {
    NeighborsClassifier: distances.add_neighbors,
    CentralityClassifier: distances.add_centrality,
    HubnessClassifier: distances.add_hubness,
    PartsClassifier: add_parts,
}
_POINTER_BYTES = 4
_LARGEST_SCORE = 1e30  # as in c/reject.h
_DETECTOR_FIELDS, _DETECTOR_BYTES_PER_CLASS = 43, 17  # of tsi_detector in c/detect.h, beside its samples
_BYTES_PER_LITERAL = 250  # while a table is turned into text


@dataclass(frozen=True)
class Export:
    """What a header takes on a 32-bit device. Its code and stack come on top of the bytes."""

    name: str
    precision: str
    flash_bytes: int  # all tables and labels
    rejection_bytes: int  # the part of those that only rejection and detection read
    ram_bytes: int  # the scratch
    detector_bytes: int | None  # a detector, with its window of samples; None if the model cannot reject
    self_test_bytes: int  # on top of `flash_bytes`, in a program that runs the self-test
    instructions: int  # for a series of the longest training length, on a Cortex-M4F at -O2
    sample_rate: float | None  # in Hz
    hop: int | None  # the detector's usual one
    clock_hz: float | None  # the least at which it keeps up with that hop and rate, at an instruction a cycle


class Header:
    """Making one checks that the model can be exported, and costs little. The text is made when asked for."""

    def __init__(
        self,
        model: Classifier,
        name: str,
        precision: str | None,
        self_test: bool = False,
        sample_rate: float | None = None,
    ) -> None:
        check_classifier(model)
        planned = model.require_fitted().export_precision_
        precision = check_choice(planned if precision is None else precision, "precision", PRECISIONS)
        self.source = source = Source(precision == "int16")
        if (shape := model.shape_) is None:
            raise ValueError(
                "A model on a precomputed matrix holds no series to compare with, so it cannot be exported."
            )
        if is_multilabel(model):
            raise ValueError("The C code gives one label a series, so a multilabel model cannot be exported.")
        rate = model.sample_rate_ if sample_rate is None else check_number(sample_rate, "sample_rate")
        if rate is not None and not rate > 0:
            raise ValueError(f"sample_rate must be above 0 Hz, not {sample_rate!r}.")
        self.labels = [str(label) for label in decoded(model.classes_)]
        if cut_short := [label for label in self.labels if "\0" in label]:
            raise ValueError(f"The label {cut_short[0]!r} holds a NUL, at which a C string ends. Rename it.")
        self.kind, self.channel_names = type(model).__name__, model.channel_names_

        longest = max(model.n_features_in_, shape.longest)
        frame = _CLASSIFIERS[type(model)](source, model, longest)
        if isinstance(model, PartsClassifier | CentralityClassifier):
            source.templates.append("softmax")
        source.templates.append("predict")
        self.constants: dict[str, float] = {"CHANNELS": shape.channels, "CLASSES": len(self.labels), "LONGEST": longest}
        self.constants["MIN_LENGTH"] = 3 if "DERIVATIVE" in source.options else 1
        rejection_bytes, detector_bytes, hop = 0, None, None
        self.why_no_rejection = model.why_no_typicality()
        if not self.why_no_rejection:
            typicality = model.require_typicality()
            rejection_bytes, window = _add_rejection(source, model, frame), int(typicality.window)
            hop = usual_hop(window, False)
            self.constants |= {"WINDOW": window, "HOP": hop, "STATE_HOP": usual_hop(window, True)}
            detector_bytes = _detector_bytes(typicality, shape.channels)

        flash = source.table_bytes + label_bytes(self.labels)
        count = round(source.instructions + instructions.of_input(model.preprocessor_, longest * shape.channels))
        self.constants |= {"SCRATCH_BYTES": source.scratch_bytes, "FLASH_BYTES": flash, "INSTRUCTIONS": count}
        if rate:
            self.constants["SAMPLE_RATE"] = rate
        model_bytes = source.table_bytes
        if check_flag(self_test, "self_test"):
            add_self_test(source, model)
        sizes = flash, rejection_bytes, source.scratch_bytes, detector_bytes, source.table_bytes - model_bytes
        self.sizes = Export(name, precision, *sizes, count, rate, hop, count * rate / hop if rate and hop else None)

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
            f"{sizes.name}: a {self.kind} in {sizes.precision}{SIGNATURE}{__version__}.",
            f"It takes {sizes.flash_bytes:,} bytes of flash, code aside, and {sizes.ram_bytes:,} bytes of scratch.",
            f"A prediction takes about {sizes.instructions:,} instructions on a Cortex-M4F at -O2.",
            f"It is C99 and C++; link with -lm. The functions to call stand at the end, from {sizes.name}_predict on.",
        ]
        if sizes.sample_rate:
            lines.append(f"Sample at {sizes.sample_rate:g} Hz, as in training.")
        if self.channel_names:
            lines += ["", "The channels, in order:", *(f"  {text.literal(name)}" for name in self.channel_names)]
        return "/*\n" + "".join(f" * {line}".rstrip() + "\n" for line in lines) + " */"

    def write(self, path: str | os.PathLike[str]) -> None:
        write_text(check_output(path, suffixes=SUFFIXES), self.text())


def label_bytes(labels: list[str]) -> int:
    return sum(len(text.encode(label)) + 1 + _POINTER_BYTES for label in labels)


def _add_rejection(source: Source, model: Classifier, frame: InputFrame) -> int:
    """Add typicality and the detector. Return the bytes that a program which only predicts leaves out."""
    typicality, probes = model.require_typicality(), model.probes_ if isinstance(model, PartsClassifier) else None
    if probes:
        _add_probes(source, probes)
    for_prediction, limits = source.table_bytes, np.finfo(source.real)
    source.switch(TYPICALITY=True)
    source.define(TRAINING_SCORES=len(typicality.scores))
    source.add_table("training_scores", np.minimum(typicality.scores, _LARGEST_SCORE))
    unit = 1.0 if probes else frame.scale  # distances grow with the frame, and the parts' features do not
    usual = np.clip(typicality.scales * unit, limits.tiny, limits.max)
    source.add_table("usual_nonconformity", usual, source.real)
    if typicality.roughness:
        source.switch(ROUGHNESS=True)
        source.define(ROUGHEST=np.float32(np.clip(typicality.roughness * frame.scale**2, 1e-37, 1e37)))
    if "NORMALIZE" in source.options:
        source.add_table("floors", typicality.floors)
    if (whitest := noise_limits(model)) is not None:
        source.switch(NOISE_LIMITS=True)
        source.add_table("noise_limits", whitest)
    source.define(LEAST_LEAD=np.float32(LEAST_LEAD))
    source.templates += ["reject", "detect", "states", "feed"]
    return source.table_bytes - for_prediction


def _add_probes(source: Source, probes: Probes) -> None:
    """The parts classifier keeps no features, so it reads these as it predicts."""
    count, classes = probes.centres.shape
    unit = source.add_stored("probe_centres", probes.centres)
    source.define(PROBES=count, PROBE_STRIDE=probes.stride, PROBE_UNIT=unit)
    source.add_table("probe_sharpness", probes.sharpness)
    source.reserve(np.float32, nonconformity=classes)


def _detector_bytes(typicality: Typicality, channels: int) -> int:
    """This holds where an int has 32 bits."""
    size = 4 * int(typicality.window) * channels + _DETECTOR_FIELDS + _DETECTOR_BYTES_PER_CLASS * len(typicality.scales)
    return size + -size % 4


def check_classifier(model: object) -> None:
    if type(model) not in _CLASSIFIERS:
        names = ", ".join(kind.__name__ for kind in _CLASSIFIERS)
        raise ValueError(f"There is C code for {names}; not for {type(model).__name__}.")


def export_c(
    model: Classifier,
    path: str | os.PathLike[str],
    name: str | None = None,
    precision: str | None = None,
    *,
    self_test: bool = False,
    sample_rate: float | None = None,
) -> Export:
    """Write a fitted classifier as one self-contained header for C99 and C++, which allocates nothing.

    Parameters
    ----------
    name : str or None
        Begins every identifier, as in `wand_predict` and `WAND_SCRATCH_BYTES`. None takes the file's name.
    precision : "float32", "int16" or None
        How prototypes and weights are stored; the input is floats either way. None takes the one at which the model
        was fitted for a device, or else float32.
    self_test : bool
        Add three series with Python's answers, by which `wand_self_test` checks a port.
    sample_rate : float or None
        The training data's, in Hz. None takes the model's own, which a command learns from a recording's times.

    Returns
    -------
    The `name` and `precision`, and the sizes `flash_bytes` (code aside), `rejection_bytes` (a part of those),
    `ram_bytes` (the scratch) and `detector_bytes` (None if the model cannot reject). Also the `instructions` of a
    prediction on a Cortex-M4F, and the `clock_hz` that a detector needs at its usual `hop` and the `sample_rate`.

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
    header = Header(model, text.choose_name(name, file), precision, self_test, sample_rate)
    header.write(file)
    return header.sizes
