"""`opatlas audit` on kernels over rows: faults from bug reports, and sound kernels beside them."""

import gzip

import numpy as np
import pytest
import torch

from kernel_builds import ROOT
from opatlas.catalog.load import load_catalog
from opatlas.downloads.vectors import vector_files
from opatlas.records.cache import Cache
from opatlas.testing import assert_kernel

HEAD = "#include <math.h>\n#include <stddef.h>\n#include <stdint.h>\n"
ONLINE = """
    float top = -INFINITY;
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        if (x[i] == -INFINITY) continue;
        float next = fmaxf(top, x[i]);
        sum = sum * expf(top - next) + expf(x[i] - next);
        top = next;
    }
    for (size_t i = 0; i < n; i++) y[i] = expf(x[i] - top) * (1 / sum);
"""
TWO_PASS = """
    double mean = 0, spread = 0;
    for (size_t i = 0; i < n; i++) mean += x[i];
    mean /= n;
    for (size_t i = 0; i < n; i++) spread += (x[i] - mean) * (x[i] - mean);
    for (size_t i = 0; i < n; i++) y[i] = (x[i] - mean) / sqrt(spread / n + 1e-5);
"""
ONE_PASS = """
    float mean = 0, squares = 0;
    for (size_t i = 0; i < n; i++) mean += x[i], squares += x[i] * x[i];
    mean /= n;
    float scale = 1 / sqrtf(squares / n - mean * mean + 1e-5f);
    for (size_t i = 0; i < n; i++) y[i] = (x[i] - mean) * scale;
"""
EACH_ROW = "for (size_t r = 0; r < rows; r++) row(x + r * cols, y + r * cols, cols);"


def changed(text, old, new):
    assert old in text
    return text.replace(old, new)


def softmax(row=ONLINE, rows=EACH_ROW):
    return f"""{HEAD}
        static void row(const float *x, float *y, size_t n) {{ {row} }}
        void softmax_forward_f32(const float *x, float *y, size_t rows, size_t cols) {{ {rows} }}
    """


def layer_norm(row, affine="y[i] * w[i % cols] + b[i % cols]"):
    return f"""{HEAD}
        static void row(const float *x, float *y, size_t n) {{ {row} }}
        void layer_norm_forward_f32(
            const float *x, const float *w, const float *b, float *y, size_t rows, size_t cols) {{
            {EACH_ROW}
            for (size_t i = 0; i < rows * cols; i++) y[i] = {affine};
        }}
    """


def only(report, kind="mismatch"):
    (finding,) = report["findings"]
    assert finding["kind"] == kind
    return finding


@pytest.mark.parametrize(
    ("op", "source"), [("softmax", softmax()), ("layer_norm", layer_norm(TWO_PASS))]
)
def test_a_sound_kernel_has_no_findings(audit, op, source):
    report = audit(op, source)
    assert report["findings"] == []
    assert report["inputs"] > 500_000 and not report["exhaustive"]
    assert 0 < report["error_ulp"] < 20 and 0 < report["max_abs_error"] < 1e-5
    assert report["not_tried"] == [
        "null pointers",
        "over 2^24 elements",
        "over 2^31 elements (--large)",
    ] + ["other values of the op's parameters"] * (op == "layer_norm")


@pytest.mark.usefixtures("short_rows")
def test_online_rescaling_fails_on_a_row_that_begins_with_minus_infinity(audit):
    source = softmax(changed(ONLINE, "if (x[i] == -INFINITY) continue;", ""))
    finding = only(audit("softmax", source))
    assert finding["cause"] == "special_values"
    assert (finding["example"]["place"]["kind"], finding["example"]["got"]) == (
        "masked_start",
        "NaN",
    )
    assert "`masked`" not in finding["message"]
    assert not audit("softmax", source, "--allow", "nonfinite")["findings"]


@pytest.mark.usefixtures("short_rows")
def test_a_variance_in_one_pass_fails_where_the_mean_is_large(audit):
    assert "`offset`" in only(audit("layer_norm", layer_norm(ONE_PASS)))["message"]


def test_a_softmax_that_is_30_percent_too_large_on_long_rows_only_is_caught(audit):
    source = softmax(changed(ONLINE, "(1 / sum)", "((n > 100000 ? 1.3 : 1) / sum)"))
    finding = only(audit("softmax", source))
    assert "`normal` (length 150,000)" in finding["message"]
    assert finding["inputs"] > 149_000
    example = finding["example"]
    assert float(example["got"]) / float(example["expected"]) == pytest.approx(1.3, 1e-4)


def test_a_fault_at_one_short_length_is_caught(audit):
    source = softmax(changed(ONLINE, "(1 / sum)", "((n == 77 ? 1.001 : 1) / sum)"))
    assert only(audit("softmax", source))["example"]["place"]["cols"] == 77


def test_a_weight_that_is_taken_from_the_wrong_column_is_caught(audit):
    report = audit("layer_norm", layer_norm(TWO_PASS, "y[i] * w[i % cols % 4096] + b[i % cols]"))
    assert only(report)["example"]["place"]["column"] >= 4096


@pytest.mark.usefixtures("short_rows")
def test_a_known_way_of_writing_the_op_is_named(audit):
    source = layer_norm(changed(TWO_PASS, "sqrt(spread / n + 1e-5)", "(sqrt(spread / n) + 1e-5)"))
    assert only(audit("layer_norm", source))["variants"] == ["eps_outside"]


@pytest.mark.parametrize(
    ("rows", "kind", "words"),
    [
        (changed(EACH_ROW, "r < rows", "r < (uint16_t)rows"), "unwritten", "rows = 65581"),
        (EACH_ROW + "if (rows && cols) ((float *)x)[0] = 7;", "out_of_bounds", "wrote to x[0]"),
        (EACH_ROW + "if (!rows) y[0] = 0;", "out_of_bounds", "rows = 0"),
        (EACH_ROW + "if (!cols) y[0] = 0;", "out_of_bounds", "cols = 0"),
        (EACH_ROW + "(void)((volatile float *)x)[rows * cols];", "out_of_bounds", "past the end"),
        (EACH_ROW + "if ((uintptr_t)y % 16 && cols > 9) y[0] = 2;", "mismatch", "unaligned"),
    ],
)
@pytest.mark.usefixtures("short_rows")
def test_breaches_of_the_kernel_rules(audit, rows, kind, words):
    findings = audit("softmax", softmax(rows=rows))["findings"]
    assert any(f["kind"] == kind and words in f["message"] for f in findings), findings


@pytest.mark.usefixtures("short_rows")
def test_a_budget_takes_the_place_of_the_tolerance(audit):
    source = softmax(changed(ONLINE, "(1 / sum)", "(1.0001 / sum)"))
    assert only(audit("softmax", source))
    assert not audit("softmax", source, "--rtol", "2e-4", "--atol", "1e-30")["findings"]
    assert only(audit("softmax", source, "--max-ulp", "100"), "over_budget")


@pytest.mark.usefixtures("short_rows")
def test_a_probability_above_one_is_a_finding_and_under_a_budget_a_note(audit):
    source = softmax(ONLINE + "if (n == 1) y[0] *= 1.0000001f;")
    assert only(audit("softmax", source), "out_of_range")["example"]["got"] == "1.0000001"
    report = audit("softmax", source, "--atol", "1e-5")
    assert (report["findings"], report["notes"][0]["kind"]) == ([], "out_of_range")


@pytest.mark.usefixtures("short_rows")
def test_a_range_leaves_out_whole_rows(audit):
    bare = """
        double sum = 0;
        for (size_t i = 0; i < n; i++) sum += expf(x[i]);
        for (size_t i = 0; i < n; i++) y[i] = expf(x[i]) / sum;
    """
    assert "no_maximum" in only(audit("softmax", softmax(bare)))["variants"]
    assert not audit("softmax", softmax(bare), "--range", "-30:30")["findings"]


@pytest.mark.usefixtures("short_rows")
def test_flushed_subnormals_are_named_and_can_be_allowed():
    def flushing(x, weight):
        return rms_norm(torch.where(x.abs() < 2**-14, 0, x), weight)

    options = {"dtype": "f16", "array": "torch", "catalog": ROOT / "catalog"}
    with pytest.raises(AssertionError, match="flushes_subnormals"):
        assert_kernel("rms_norm", flushing, **options)
    assert_kernel("rms_norm", flushing, allow=["flush"], **options)


@pytest.mark.usefixtures("short_rows")
def test_a_function_of_one_row_is_called_for_each(audit):
    call = "void row(const float *x, float *output, size_t cols)"
    assert not audit("softmax", softmax(), "--call", call)["findings"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--exhaustive"], "does not cover"),
        (["--dtype", "f64"], "has no f64"),
        (["--range", "1e6:1e7"], "has all its inputs in the range"),
        (["--call", "void row(const float *x, float *output, size_t rows)"], "named `cols`"),
    ],
)
@pytest.mark.usefixtures("short_rows")
def test_what_cannot_be_judged_is_refused(command, tmp_path, options, words):
    (tmp_path / "k.c").write_text(softmax())
    status, _, err = command("softmax", "k.c", *options)
    assert status == 2 and words in err


@pytest.mark.usefixtures("short_rows")
def test_an_opencl_kernel_gets_a_work_group_for_each_row(audit):
    source = """
        kernel void rms_norm_forward_f32(global const float *x, global const float *w,
                                         global float *y, ulong rows, ulong cols) {
            if (get_local_id(0)) return;
            x += get_group_id(0) * cols, y += get_group_id(0) * cols;
            double sum = 0;
            for (ulong i = 0; i < cols; i++) sum += (double)x[i] * x[i];
            for (ulong i = 0; i < cols; i++) y[i] = x[i] * rsqrt(sum / cols + 1e-6) * w[i];
        }
    """
    assert not audit("rms_norm", source, name="k.cl")["findings"]


def rms_norm(x, weight):
    wide = x.float()
    return (wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + 1e-6) * weight).to(x.dtype)


@pytest.mark.parametrize(("dtype", "kernel"), [("bf16", "forward"), ("f32", "backward")])
@pytest.mark.usefixtures("short_rows")
def test_python_functions_get_matrices(dtype, kernel):
    options = {"dtype": dtype, "kernel": kernel, "array": "torch", "catalog": ROOT / "catalog"}
    assert_kernel("rms_norm", rms_norm, **options)
    with pytest.raises(AssertionError, match="`normal`"):
        assert_kernel("rms_norm", lambda x, weight: rms_norm(x, weight.flip(0)), **options)


@pytest.mark.usefixtures("short_rows")
def test_squares_that_overflow_f16_are_caught():
    def narrow(x, weight):
        squares = x.square().float().mean(-1, keepdim=True)
        return (x.float() * torch.rsqrt(squares + 1e-6) * weight).half()

    with pytest.raises(AssertionError, match="`wide`"):
        assert_kernel("rms_norm", narrow, dtype="f16", array="torch", catalog=ROOT / "catalog")


def test_outputs_for_the_vectors_are_judged(audit, command, tmp_path):
    entry = load_catalog(ROOT / "catalog", only=["rms_norm"]).find("rms_norm")
    files = vector_files([entry], Cache(tmp_path / "cache"))
    assert {dtype for _, dtype in files} == {"f32", "f16", "bf16"}
    head, *rows = gzip.decompress(files["rms_norm", "f32"].content).decode().split("\n# row: ")
    assert "# inputs: x weight\n" in head
    outputs, lines = [], []
    for row in rows:
        title, *own = row.splitlines()
        assert int(title.split()[0]) == len(own)
        bits = np.array([[int(word, 16) for word in line.split()] for line in own], np.uint32)
        x, weight, rounded, _ = bits.view(np.float32).T.astype(float)
        with np.errstate(invalid="ignore"):
            outputs.append((x / np.sqrt(np.mean(x * x) + 1e-6) * weight).astype(np.float32))
        np.testing.assert_allclose(outputs[-1], rounded, 2e-7)
        lines += [f"{a} {b:08x}" for a, b in zip(own, outputs[-1].view(np.uint32), strict=True)]
    assert f"# elements: {len(lines)}\n" in head
    assert not audit("rms_norm", "\n".join(lines), name="out.txt")["findings"]
    outputs[-1] *= 1.001
    finding = only(audit("rms_norm", np.concatenate(outputs).tobytes(), name="out.bin"))
    assert finding["example"]["place"]["cols"] == 12_289
    (tmp_path / "out.txt").write_text("\n".join(reversed(lines)))
    status, _, err = command("rms_norm", "out.txt")
    assert status == 2 and "keep their order" in err
