import json

import pytest

import tsinsight as ts
from tsinsight.deploy.sizing import parse_instructions, parse_size


@pytest.mark.parametrize(
    ("options", "precision", "setting"),
    [
        ("--classifier hiknn", "float32", "keep"),
        ("--export-precision int16", "int16", "keep"),
        ("--classifier parts --keep 8", "float32", "max_features"),
    ],
)
def test_the_exported_model_fills_the_size(cli, options, precision, setting):
    report = json.loads(cli(f"select Trace --max-size 20kB --model m.npz --no-evaluate --json {options}").out)
    exported = json.loads(cli("export m.npz --json").out)
    assert 18_500 < exported["flash_bytes"] <= 20_000
    assert (report["size_search"]["flash_bytes"], report["size_search"]["setting"]) == (
        exported["flash_bytes"],
        setting,
    )


def test_a_large_size_keeps_everything(cli):
    assert "kept 100 of 100" in cli("select Trace --max-size 1MB --no-evaluate").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--max-size 1kB", "the smallest, with keep 4, takes"),
        ("--max-size much", "such as 20kB"),
        ("--max-size 20kB --keep 5", "leave out --keep"),
        ("--max-size 20kB --max-loss 1%", "leave out --max-loss"),
        ("--max-size 20kB --classifier parts --max-features 9", "leave out --max-features"),
        ("--max-size 20kB --method cnn", "finds its own size"),
        ("--max-size 20kB --export-precision int8", "float32, int16"),
        ("--export-precision int16", "goes with --max-size"),
    ],
)
def test_refusals(cli, options, message):
    assert message in cli(f"select Trace {options}", code=2).err


def test_sizes_as_people_type_them():
    sizes = ["20kB", "20 KB", "20k", "32KiB", "0.5MB", "900", "900B"]
    assert list(map(parse_size, sizes)) == [20_000, 20_000, 20_000, 32_768, 500_000, 900, 900]
    assert list(map(parse_instructions, ["400k", "1.5 M", "50_000"])) == [400_000, 1_500_000, 50_000]


def test_a_parts_model_is_as_small_as_it_was_asked_to_be(cli):
    cli("select Trace --classifier parts --max-size 20kB --model model.npz --no-evaluate")
    assert 15_000 < json.loads(cli("predict model.npz Trace --json").out)["model_bytes"] <= 20_000
    assert ts.load_model("model.npz").prototypes_ is None
