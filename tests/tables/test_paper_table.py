import re
import shutil
import subprocess

import pandas as pd
import pytest
from experiment_samples import as_results, scores

import tsinsight as ts

LONG_NAMES = ["InceptionTime", "1NN-DTW-learned", "insight 10% + 1nn", "a_b&c", *"ABCDEF"]


def latex(wide, **options):
    return ts.summarize(as_results(wide), by="classifier").to_latex(**options)


def test_the_best_is_bold_and_mean_and_rank_follow():
    wide = pd.DataFrame({"a_1": [0.9, 0.5001], "b": [0.8, 0.5002]}, index=["R&D", "Trace"])
    lines = latex(wide, label="tab:mine", caption=r"Ours~\cite{x}.").splitlines()
    assert [line for line in lines if " & " in line] == [
        r"Dataset & a\_1 & b \\",
        r"R\&D & \textbf{0.900} & 0.800 \\",
        r"Trace & \textbf{0.500} & \textbf{0.500} \\",
        r"Mean & \textbf{0.700} & 0.650 \\",
        r"Rank & \textbf{1.50} & \textbf{1.50} \\",
    ]
    assert lines[2].startswith(r"\caption{Ours~\cite{x}.}") and lines[3] == r"\label{tab:mine}"
    with pytest.raises(ValueError, match="label must be"):
        latex(wide, label="a}b")


@pytest.mark.parametrize(
    ("datasets", "methods", "kinds"), [(50, 10, ["table"]), (36, 11, ["table"] * 2), (128, 4, ["longtable"])]
)
def test_ten_methods_make_one_table_which_floats_if_it_fits_a_page(datasets, methods, kinds):
    text = latex(scores(datasets, methods))
    assert re.findall(r"\\begin\{(\w*table)\}", text) == kinds
    assert len(set(re.findall(r"\\label\{.*?\}", text))) == len(kinds)
    assert text.count(" & ") == methods * (datasets + 2) + methods * text.count("Dataset &") // -(-methods // 10)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_tables_compile_and_fit_the_page(tmp_path):
    wides = [scores(count, methods) for count, methods in ((1, 1), (25, 7), (44, 10), (128, 10), (39, 16))]
    wides += [scores(count, methods).set_axis(LONG_NAMES[:methods], axis=1) for count, methods in ((9, 3), (44, 10))]
    body = [
        latex(wide.rename(index={"set0": "SonyAIBORobotSurface1"}), label=f"tab:{number}")
        for number, wide in enumerate(wides)
    ]
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n".join([preamble, *body, r"\end{document}"]))
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "Overfull" not in log and "too large" not in log
