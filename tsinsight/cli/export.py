"""`tsinsight export` writes a model as a C header."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tsinsight.cli import options as shared
from tsinsight.cli.terminal import note, print_json

_USUAL_CLOCK = 64e6  # in Hz; that of an Arduino Nano 33 BLE


def export(
    model: Annotated[Path, Argument(help="A model file, from train, select --model or save_model.")],
    out: Annotated[Path | None, Option(help="The header to write.  [default: MODEL with .h]")] = None,
    name: Annotated[str | None, Option(help="Begins every C identifier.  [default: the header's name]")] = None,
    precision: Annotated[
        str | None, Option(help="Of the stored values: float32 or int16.  [default: that of --max-size, or float32]")
    ] = None,
    self_test: Annotated[
        bool, Option("--self-test", help="Add a few series with their labels, to check a port.")
    ] = False,
    sample_rate: Annotated[
        float | None, Option(help="Of the training data, in Hz.  [default: what its times showed]")
    ] = None,
    as_json: shared.Json = False,
) -> None:
    """Write a saved model as one C header for a microcontroller, and show the flash, RAM and time that it takes."""
    from tsinsight.cli.outputs import refuse_foreign
    from tsinsight.deploy.export.header import SIGNATURE, SUFFIXES, Header
    from tsinsight.deploy.export.text import choose_name
    from tsinsight.deploy.model_file import read_model
    from tsinsight.io.output import check_output

    fitted = read_model(model, -1)
    file = check_output(out or model.with_suffix(".h"), inputs=[model], suffixes=SUFFIXES)
    if out is None:
        refuse_foreign(file, SIGNATURE, "--out")
    header = Header(fitted, choose_name(name, file), precision, self_test, sample_rate)
    header.write(file)
    sizes = header.sizes
    note(f"Wrote {file}. Call {sizes.name}_predict.")
    if header.why_no_rejection:
        note(f"Note: The header can neither reject nor detect. {header.why_no_rejection}")
    if as_json:
        print_json(asdict(sizes))
        return
    unused = f" Only rejection and detection read {sizes.rejection_bytes:,} of them." if sizes.rejection_bytes else ""
    print(f"Flash: {sizes.flash_bytes:,} bytes in {sizes.precision}, code aside.{unused}")
    detector = f" A detector takes {sizes.detector_bytes:,} more." if sizes.detector_bytes else ""
    print(f"RAM: {sizes.ram_bytes:,} bytes of scratch.{detector}")
    print(f"Time: about {sizes.instructions:,} instructions a prediction, on a Cortex-M4F at -O2.")
    if sizes.hop:
        _show_clocks(sizes.instructions, sizes.sample_rate, header.constants)
    if sizes.self_test_bytes:
        print(
            f"Self-test: {sizes.name}_self_test returns 0 on a sound port, and takes {sizes.self_test_bytes:,} bytes."
        )


def _show_clocks(instructions: int, rate: float | None, constants: dict[str, float]) -> None:
    if rate:
        print(f"Clock: at {rate:,g} Hz, and at best an instruction a cycle, a detector needs")
    else:
        print("Clock: the model has no sampling rate; give --sample-rate. For each 100 Hz, a detector needs at least")
    uses = {"WINDOW": "with no overlap", "STATE_HOP": "the default for states", "HOP": "the default for events"}
    for name, use in reversed(uses.items()):
        megahertz = instructions * (rate or 100) / constants[name] / 1e6
        print(f"  {float(f'{megahertz:.3g}'):,g} MHz at a hop of {constants[name]:,}, {use}")
    if rate and instructions * rate / constants["STATE_HOP"] > _USUAL_CLOCK:
        affordable = int(_USUAL_CLOCK * constants["STATE_HOP"] / rate)
        print(f"To follow states at {_USUAL_CLOCK / 1e6:g} MHz, train with --max-instructions {affordable} or fewer.")
