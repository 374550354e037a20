"""What a C programmer meets: names, labels, error codes, sizes and the detector."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from c_programs import Case, compile_c, judge_in_c, run_c
from samples import bumps, hum_stream, hums

import tsinsight as ts
from tsinsight.neighbors.measures.dtw import DtwMeasure

X, y = bumps(0, 60, channels=2)
ODD = ['say "hi"\\', "*/ int x; /*", "??/", "a\nb\x017", "größe 手", "tsi_x TSI_Y", "", "%s\\"]


def nearest(metric=None):
    return ts.NeighborsClassifier(selector=ts.RandomSelector(9), metric=metric).fit(X, y)


def program(includes, body):
    lines = [*(f'#include "{name}.h"' for name in includes), "#include <limits.h>", "#include <stdio.h>"]
    return "\n".join([*lines, f"int main(void) {{\n{body}\nreturn 0;\n}}\n"])


@pytest.mark.parametrize("language", ["c", "c++"])
def test_text_stays_text_with_two_models_in_two_files(tmp_path, language):
    import pandas as pd

    frames = [pd.DataFrame(series, columns=["*/ x ??/", "\\"]) for series in X[: 2 * len(ODD)]]
    model = ts.NeighborsClassifier().fit(frames, ODD * 2)
    ts.export_c(model, tmp_path / "odd.h", name="tsi")
    assert ts.export_c(nearest(), tmp_path / "2 b-.h").name == "model_2_b"
    body = """
        for (int label = 0; label < TSI_CLASSES; label++, puts(""))
            for (const char *at = tsi_labels[label]; *at; at++) printf("%02x", (unsigned char)*at);
        puts(model_2_b_labels[model_2_b_find_label("2")]);"""
    sources = {"main.c": program(["odd", "2 b-", "odd"], body), "other.c": '#include "odd.h"\n#include "2 b-.h"\n'}
    *labels, last = run_c(tmp_path, sources, language)
    assert [bytes.fromhex(label).decode() for label in labels] == sorted(ODD)
    assert last == "2"


@pytest.mark.parametrize("flags", [None, ["-O2", "-ffast-math"]], ids=["sanitized", "fast-math"])
def test_bad_input_gives_an_error_code(tmp_path, flags):
    ts.export_c(nearest(ts.DTW(derivative=True)), tmp_path / "m.h", precision="int16")
    body = """
        static float series[64];
        static char scratch[M_SCRATCH_BYTES];
        static m_detector detector;
        const int lengths[] = {INT_MIN, -1, 0, 2, 33, INT_MAX};
        const uint32_t bad[] = {0x7fc00000, 0x7f800000, 0xff800000};
        m_event event;
        for (int at = 0; at < 6; at++) printf("%d\\n", m_predict(series, lengths[at], scratch));
        printf("%d %d\\n", m_predict(series, 3, scratch) >= 0, m_predict(series, 32, scratch) >= 0);
        printf("%d %d\\n", m_predict(NULL, 32, scratch), m_predict(series, 32, NULL));
        printf("%d %d\\n", m_feed(&detector, series, scratch, &event), m_start(&detector, M_WINDOW + 1, 0));
        printf("%d %d\\n", m_predict_or_reject(series, 32, scratch, 5), m_ignore(&detector, "no such"));
        series[9] = 1000;
        printf("%d\\n", m_predict_or_reject(series, 32, scratch, 0.05f));
        m_start(&detector, 1, 0);
        for (int at = 0; at < 3; at++) {
            memcpy(series + 63, bad + at, 4);
            printf("%d %d\\n", m_predict(series, 32, scratch), m_feed(&detector, series + 62, scratch, &event));
        }"""
    printed = run_c(tmp_path, {"main.c": program(["m"], body)}, **({"flags": flags} if flags else {}))
    assert printed == ["-1"] * 6 + ["1 1"] + ["-3 -3"] * 3 + ["-4"] + ["-2 -2"] * 3


def test_wild_input_saturates(tmp_path):
    signs, largest = np.sign(X[:10]), np.finfo(np.float32).max
    wild = np.concatenate([signs * 1e12, signs * largest, signs * 1e-44, signs * 0])
    models = [nearest(), ts.CentralityClassifier(metric=ts.TWE()), ts.PartsClassifier(max_features=50)]
    cases = [Case(model.fit(X, y), wild, "int16") for model in [*models, nearest(ts.DTW(normalize=True))]]
    for codes, typicality in judge_in_c(tmp_path, cases):
        assert set(codes) <= {0, 1, 2}
        assert codes[:10].tolist() == codes[10:20].tolist()
        assert ((typicality >= 0) & (typicality <= 1)).all()


def test_the_detector_gives_pythons_events(tmp_path):
    random = np.random.default_rng(0)
    stream = np.concatenate(
        [part for x in bumps(1, 30, channels=2)[0] for part in (x, np.zeros((random.integers(50), 2)))]
    )
    stream.astype(np.float32).tofile(tmp_path / "stream")
    models = {"a": (nearest(ts.DTW(3, normalize=True)), 1), "b": (ts.PartsClassifier(max_features=80).fit(X, y), 5)}
    models["c"] = ts.HubnessClassifier().fit(X, y), 32
    body, expected = "", []
    for name, (model, hop) in models.items():
        sizes = ts.export_c(model, tmp_path / f"{name}.h")
        detector = ts.Detector(model, hop=hop, reject=0.1, ignore=[1])
        events = [f"{event.start} {event.end} {event.label}" for event in detector.feed(stream) + detector.flush()]
        assert len(events) > 1
        expected += [str(sizes.detector_bytes), *events, *events]
        report = f'printf("%u %u %s\\n", event.start, event.end, {name}_labels[event.label]);'
        body += f"""{{
            static char scratch[{name.upper()}_SCRATCH_BYTES];
            {name}_detector detector;
            {name}_event event;
            float sample[2];
            printf("%zu\\n", sizeof detector);
            if ({name}_start(&detector, {hop}, 0.1f) || {name}_ignore(&detector, "1")) return 1;
            for (int again = 0; again < 2; again++) {{
                FILE *file = fopen("stream", "rb");
                while (fread(sample, sizeof sample, 1, file))
                    if ({name}_feed(&detector, sample, scratch, &event)) {report}
                if ({name}_flush(&detector, &event)) {report}
                fclose(file);
            }}
        }}"""
    assert run_c(tmp_path, {"main.c": program(models, body)}) == expected


def test_states_and_probabilities_are_pythons(tmp_path):
    (X, y), stream = hums(0), hum_stream(1, [0, 2, 1, 0, 2, 0, 1])[0].astype(np.float32)
    stream[:20], stream[300:360] = stream[200:220], np.random.default_rng(0).normal(size=(60, 2))
    stream.tofile(tmp_path / "stream")
    models = {
        "a": (ts.NeighborsClassifier(4, metric=ts.DTW(3, normalize=True)), 4),
        "b": (ts.PartsClassifier(max_features=80), 5),
        "c": (ts.HubnessClassifier("nhbnn"), 32),
        "d": (ts.HubnessClassifier("hfnn", weighted=True), 9),
        "e": (ts.CentralityClassifier(priors=[1, 2, 0]), 7),
    }
    body = """static float stream[4000];
        FILE *file = fopen("stream", "rb");
        size_t count = fread(stream, 2 * sizeof(float), 2000, file);
        fclose(file);"""
    expected = []
    for name, (model, hop) in models.items():
        ts.export_c(model.fit(X, y), tmp_path / f"{name}.h")
        detector, classes = ts.Detector(model, hop=hop, ignore="fast", states=True), list(model.classes_)
        events, state = detector.feed(stream), classes.index(detector.state)
        rows = [(e.start, e.end, classes.index(e.label), e.typicality) for e in events + detector.flush()]
        assert len(rows) > 1
        expected += [*model.predict_proba(stream[None, 105:137])[0], *[*np.ravel(rows), state] * 2]
        report = 'printf("%u %u %d %f ", event.start, event.end, event.label, (double)event.typicality);'
        body += f"""{{
            static char scratch[{name.upper()}_SCRATCH_BYTES];
            {name}_detector detector;
            {name}_event event;
            float p[3];
            if ({name}_predict_proba(stream + 210, 32, scratch, p) < 0) return 1;
            printf("%f %f %f ", (double)p[0], (double)p[1], (double)p[2]);
            if ({name}_start_states(&detector, {hop}) || {name}_ignore(&detector, "fast")) return 1;
            for (int again = 0; again < 2; again++) {{
                if ({name}_state(&detector) >= 0) return 1;
                for (size_t at = 0; at < count; at++)
                    if ({name}_feed(&detector, stream + 2 * at, scratch, &event)) {report}
                int state = {name}_state(&detector);
                if ({name}_flush(&detector, &event)) {report}
                printf("%d ", state);
            }}
        }}"""
    [printed] = run_c(tmp_path, {"main.c": program(models, body)})
    assert list(map(float, printed.split())) == pytest.approx(expected, abs=2e-3)


def test_the_self_test_passes_on_a_sound_port_alone(cli, tmp_path):
    ragged = bumps(0, 60, channels=2, ragged=True)
    models = {"a": ts.NeighborsClassifier(4).fit(*ragged), "b": ts.PartsClassifier(max_features=80).fit(X, y)}
    for name, model in models.items():
        ts.save_model(model, f"{name}.npz")
        plain = json.loads(cli(f"export {name}.npz --precision int16 --json").out)
        sizes = json.loads(cli(f"export {name}.npz --precision int16 --self-test --json").out)
        assert sizes["flash_bytes"] == plain["flash_bytes"] and sizes["self_test_bytes"] > plain["self_test_bytes"] == 0
    body = """static char scratch[A_SCRATCH_BYTES + B_SCRATCH_BYTES];
        printf("%d %d", a_self_test(scratch), b_self_test(scratch));"""
    assert run_c(tmp_path, {"main.c": program(models, body)}) == ["0 0"]
    for name in models:
        header = tmp_path / f"{name}.h"
        header.write_text(header.read_text().replace(f"(value - {name}_origins[channel])", "(0 * value)"))
    assert "0" not in run_c(tmp_path, {"main.c": program(models, body)})[0].split()


def test_export_says_which_clock_a_hop_needs(cli, tmp_path):
    model = nearest()
    ts.save_model(model, "m.npz")
    assert "--sample-rate" in cli("export m.npz").out and "SAMPLE_RATE" not in (tmp_path / "m.h").read_text()
    sizes = json.loads(cli("export m.npz --sample-rate 200 --json").out)
    assert sizes["clock_hz"] == 200 * sizes["instructions"] / sizes["hop"]
    fast = cli("export m.npz --sample-rate 1e6").out
    assert f"--max-instructions {64 * ts.Detector(model, states=True).hop} " in fast
    assert "above 0" in cli("export m.npz --sample-rate 0", code=2).err
    model.sample_rate_ = 50.0
    ts.save_model(model, "m.npz")
    printed = cli("export m.npz").out
    assert "at 50 Hz" in printed and f"{sizes['clock_hz'] / 4e6:.3g} MHz at a hop of 1," in printed
    assert "--max-instructions" not in printed
    assert "#define M_SAMPLE_RATE 50.0\n" in (tmp_path / "m.h").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(("language", "level"), [("c", "-O2"), ("c++", "-O3"), ("c", "-Os")])
def test_optimisers_find_nothing_to_warn_of(tmp_path, language, level):
    models = [nearest(metric) for metric in (ts.WDTW(0.1), ts.MSM(1), ts.TWE(), ts.ERP(normalize=True))]
    models += [
        ts.CentralityClassifier(costs=1 - np.eye(3)),
        ts.HubnessClassifier(),
        ts.PartsClassifier(max_features=99),
    ]
    body, names = "static float series[64];\nif (!fread(series, sizeof series, 1, stdin)) return 1;\n", []
    for number, model in enumerate(models):
        names.append(ts.export_c(model.fit(X, y), tmp_path / f"m{number}.h").name)
        body += f'{{ char scratch[M{number}_SCRATCH_BYTES]; printf("%d", m{number}_predict(series, 32, scratch)); }}\n'
    compile_c(tmp_path, {"main.c": program(names, body)}, language, [level])
    assert (tmp_path / "program").exists()


def test_sizes(tmp_path):
    def sizes(length, precision="float32"):
        model = ts.NeighborsClassifier(metric=ts.DTW()).fit(*bumps(0, 12, length))
        return ts.export_c(model, tmp_path / "m.h", precision=precision)

    assert sizes(400).ram_bytes < 4 * 400 + 50
    assert sizes(400, "int16").flash_bytes / sizes(400).flash_bytes == pytest.approx(0.5, abs=0.01)
    found, text = sizes(100), (tmp_path / "m.h").read_text()
    widths = {"float": 4, "uint8_t": 1}
    tables = sum(widths[kind] * int(count) for kind, count in re.findall(r"static const (\w+) \w+\[(\d+)\]", text))
    assert found.flash_bytes == tables + 3 * (2 + 4)
    assert [word for word in ("WITH_", "alloc", "spectrum", "deletion") if word in text] == []


@dataclass(frozen=True)
class OtherMeasure(DtwMeasure):
    pass


class OtherMetric(ts.DTW):
    measure_type = OtherMeasure


class OtherClassifier(ts.NeighborsClassifier):
    pass


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (lambda: ts.NeighborsClassifier(metric="precomputed").fit(ts.dtw_matrix(X), y), {}, "precomputed matrix"),
        (lambda: ts.CentralityClassifier().fit(X, np.eye(3, dtype=int)[y]), {}, "multilabel"),
        (lambda: nearest(OtherMetric()), {}, "no C code for this model's measure"),
        (lambda: OtherClassifier().fit(X, y), {}, "not for OtherClassifier"),
        (lambda: ts.NeighborsClassifier().fit(X * 1e60, y), {}, "cannot hold"),
        (lambda: ts.NeighborsClassifier().fit(X[:2], ["a\0b", "a"]), {}, "NUL"),
        (ts.NeighborsClassifier, {}, "not fitted"),
        (nearest, {"precision": "int8"}, "float32, int16"),
        *((nearest, {"name": name}, "C identifiers") for name in ("", "2a", "a-b", "a\n", "é", "_a", 5)),
    ],
)
def test_refusals(tmp_path, make, options, message):
    with pytest.raises(ValueError, match=message):
        ts.export_c(make(), tmp_path / "m.h", **options)
    assert list(tmp_path.iterdir()) == []


def test_labels_that_are_bytes_need_not_be_utf_8(tmp_path):
    ts.export_c(ts.NeighborsClassifier().fit(X[:2], np.array([b"a", b"\xff"])), tmp_path / "m.h")
    assert r'"\134xff",' in (tmp_path / "m.h").read_text()


def test_data_too_far_from_zero_for_a_float_is_a_warning(tmp_path):
    with pytest.raises(ValueError, match="too coarse"):
        ts.export_c(ts.NeighborsClassifier().fit(X + 1e9, y), tmp_path / "m.h")


def test_a_version_1_model_predicts_and_says_why_it_cannot_reject(cli, tmp_path):
    stored = Path(__file__).parents[2] / "stored" / "v1-centrality.npz"
    printed = cli("export --out old.h --json", stored)
    assert "neither reject nor detect" in printed.err
    assert json.loads(printed.out)["detector_bytes"] is None
    model = ts.load_model(stored)
    series = model.prototypes_[-1].astype(np.float32)
    series = series[~np.isnan(series.reshape(len(series), -1)[:, 0])]
    body = f"""static const float series[] = {{{"f, ".join(series.ravel().astype(str))}f}};
        char scratch[OLD_SCRATCH_BYTES];
        puts(old_labels[old_predict(series, {len(series)}, scratch)]);"""
    assert run_c(tmp_path, {"main.c": program(["old"], body)}) == [str(model.predict([series])[0])]
