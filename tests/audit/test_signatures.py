"""Users' kernels with scalars, several outputs, arrays of other extents and dtypes, and blocks."""

import gguf
import pytest
import torch
import torch.nn.functional as F

from kernel_builds import shipped
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.grade.shapes import graded_outputs
from opatlas.records.criteria import Criteria
from opatlas.records.findings import Untried
from opatlas.records.row_kinds import RowKind
from opatlas.samples.row_sample import rows_of
from opatlas.suite.request import Request
from opatlas.testing import assert_kernel

pytestmark = pytest.mark.usefixtures("short_trials")
SOURCE = """#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
float loss(int target, const float *x, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += exp(x[i]);
    return target < 0 ? 0 : log(sum) - x[target];
}
void turn(float *x, const float *c, const float *s, int n) {
    for (int i = 0, j = n / 2; j < n; i++, j++) {
        float a = x[i], b = x[j];
        x[i] = a * c[i] - b * s[i], x[j] = b * c[j] + a * s[j];
    }
}
void causal(const float *x, float *y, int n, int seen, float scale) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += y[i] = i < seen ? exp(scale * x[i]) : 0;
    for (int i = 0; i < n; i++) y[i] /= sum;
}
void q8(const unsigned char *block, float *y) {
    _Float16 d;
    memcpy(&d, block, 2);
    for (int i = 0; i < 32; i++) y[i] = (float)d * (int8_t)block[2 + i];
}
void elu_runtime_forward_f32(const float *x, float *y, size_t n, float alpha) {
    for (size_t i = 0; i < n; i++) y[i] = x[i] > 0 ? x[i] : expm1f(x[i]);
}
"""
CAUSAL = "const float *x, float *output, int cols, int seen = cols - group + row + 1, float scale"


@pytest.mark.parametrize(
    ("op", "kernel", "call"),
    [
        ("cross_entropy", "forward", "float loss(int target, const float *x, int cols)"),
        (
            "rope_half",
            "inplace",
            "void turn(float *x, const float *cos, const float *sin, int cols)",
        ),
        ("causal_softmax", "forward", f"void causal({CAUSAL})"),
        ("q8_0", "dequantize", "void q8(const unsigned char *blocks, float *output)"),
    ],
)
def test_the_glue_steps_through_rows_groups_and_blocks(tmp_path, op, kernel, call):
    (tmp_path / "k.c").write_text(SOURCE)
    entry, kernel = shipped().find(op), Kernel(kernel)
    request = Request(entry, tmp_path / "k.c", F32, kernel, Criteria(), call=call)
    batch = rows_of(entry, F32, kernel, 64, [RowKind.NORMAL, RowKind.SMALL])
    observed = request.source().load(F32)[0].observe(batch)
    assert not any(output.wrong.any() for output in graded_outputs(entry, batch, observed))


def test_a_c_kernel_that_ignores_its_scalar(audit):
    (finding,) = audit("elu", SOURCE, "--runtime")["findings"]
    assert (finding["cause"], "takes `alpha`" in finding["message"]) == ("parameter", True)


def add_rms(x, residual, weight, eps):
    summed = x + residual
    return F.rms_norm(summed, x.shape[-1:], weight, eps), summed


def test_autograd_gives_the_weights_gradient():
    options = {"array": "torch", "kernel": "backward_full"}
    assert_kernel("add_rms_norm", add_rms, **options)
    with pytest.raises(AssertionError, match="d_weight"):
        assert_kernel("add_rms_norm", lambda x, r, w: add_rms(x, r, w.detach(), 1e-6), **options)


def test_tables_broadcast_over_groups_and_targets_are_as_wide_as_pytorch_needs():
    def rope(x, cos, sin):
        a, b = x.float().chunk(2, -1)
        return (x.float() * cos + torch.cat([-b, a], -1) * sin).to(x.dtype)

    def loss(x, target):
        return F.cross_entropy(x, target.where(target >= 0, -100), reduction="none")

    report = assert_kernel("rope_half", rope, array="torch", dtype="f16")
    assert Untried.RANKS in report.not_tried
    assert_kernel("cross_entropy", loss, array="torch")


def test_packed_blocks_are_bytes():
    kind = gguf.GGMLQuantizationType.Q4_0
    assert assert_kernel("q4_0", lambda x: gguf.quantize(x, kind)).kernel == "quantize"
    assert_kernel("q4_0", lambda blocks: gguf.dequantize(blocks, kind), kernel="dequantize")
