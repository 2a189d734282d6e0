"""Faults that shipped in casts, quantisers, losses and RoPE. Each names its public report."""

import pytest
import torch
import torch.nn.functional as F

from kernel_builds import shipped
from opatlas.testing import assert_kernel
from scratch import run_opatlas

pytestmark = pytest.mark.usefixtures("short_trials", "short_rows")


def listed(op, dtype="f32", *options):
    return run_opatlas("emit", op, "--backend", "c", "--dtype", dtype, *options)[1]


def failure(op, function, **options):
    with pytest.raises(AssertionError) as error:
        assert_kernel(
            op, function, array="torch", catalog=shipped().root, allow=["layout"], **options
        )
    return " ".join(str(error.value).split())


@pytest.mark.parametrize(
    ("op", "dtype", "variant", "said"),
    [
        ("to_bf16", "f32", "ties_away", "findings"),  # pytorch/FBGEMM#786
        ("mxfp4", "f32", "ties_away", "findings"),  # ROCm/aiter#3992
        ("mxfp8", "bf16", "scale_up", "findings"),  # ml-explore/mlx#4353
        ("rope_half", "f32", "neighbours", "findings"),  # NeuraLegion/shainet#111
        ("add_rms_norm", "bf16", "rounded_sum", "notes"),  # vllm-project/vllm#52104
    ],
)
def test_the_variant_that_a_kernel_follows_is_named(audit, op, dtype, variant, said):
    kernel = shipped().find(op).kernels[0]
    report = audit(
        op, listed(op, dtype, "--variant", variant), "--dtype", dtype, "--kernel", kernel
    )
    assert len(report["findings"]) == (said == "findings")
    assert [variant] in [item["variants"] for item in report[said]]


@pytest.mark.parametrize(
    ("op", "function", "cause"),
    [
        # ROCm/rocm-libraries#11325, twice
        ("to_f16", lambda x: torch.where(x.abs() < 2**-14, x * 0, x).half(), "flushes_subnormals"),
        (
            "to_f16",
            lambda x: torch.where(x.view(torch.int32) == 0x7F800001, torch.inf, x).half(),
            "special_values",
        ),
        # sgl-project/sglang#40581
        (
            "to_e4m3",
            lambda x: torch.where(x.abs() >= 256, x.sign() * 448, x).to(torch.float8_e4m3fn),
            None,
        ),
    ],
)
def test_a_faulty_cast(op, function, cause):
    text = failure(op, function)
    assert "1 finding" in text and (f"mismatch ({cause}):" if cause else "mismatch:") in text


QUANTIZE = "const float *x, uint8_t *codes, uint8_t *scales, size_t n"


@pytest.mark.parametrize(
    ("op", "kernel", "parameters", "afterwards", "shown"),
    [
        # vllm-project/vllm#43557
        ("mxfp4", "quantize", QUANTIZE, "EACH(n / 32) scales[i] -= scales[i] % 255 > 0;", "scales"),
        # NVIDIA/Model-Optimizer#1633
        (
            "nvfp4",
            "quantize",
            f"{QUANTIZE}, float scale",
            "EACH(n) if (fabsf(x[i]) > 6 * 464 * scale) scales[i / 16] = 0x7f;",
            "scales = NaN and the definition gives 448",
        ),
        # sgl-project/sglang#25519
        (
            "mxfp8",
            "dequantize",
            "const uint8_t *codes, const uint8_t *scales, float *y, size_t n",
            "EACH(n) if (scales[i / 32] == 134) y[i] = NAN;",
            "scales = 128",
        ),
        # huggingface/kernels-community#681
        (
            "fp8_rowwise",
            "quantize",
            "const float *x, uint8_t *codes, float *scales, size_t rows, size_t cols",
            "EACH(rows * cols) if (scales[i / cols] == 0) codes[i] = 0x7f;",
            "x = 0.0",
        ),
    ],
)
def test_a_faulty_block_format(audit, op, kernel, parameters, afterwards, shown):
    names = ", ".join(words.split()[-1].lstrip("*") for words in parameters.split(","))
    source = f"""{listed(op)}
        #include <math.h>
        #define EACH(count) for (size_t i = 0; i < count; i++)
        void faulty({parameters}) {{ {op}_{kernel}_f32({names}); {afterwards} }}"""
    finding = audit(op, source, "--kernel", kernel, "--symbol", "faulty")["findings"][0]
    assert shown in finding["message"]


@pytest.mark.parametrize(("scale", "findings"), [(255, 0), (254, 1)])
def test_any_code_will_do_under_a_nan_scale(audit, scale, findings):
    """torchao's `to_mx` leaves zeros there. A block whose scale is a number has lost its NaN."""
    source = f"""{listed("mxfp8")}
        void zeros({QUANTIZE}) {{
            mxfp8_quantize_f32(x, codes, scales, n);
            for (size_t i = 0; i < n; i++) if (scales[i / 32] == 255) codes[i] = 0;
            for (size_t i = 0; i < n / 32; i++) if (scales[i] == 255) scales[i] = {scale};
        }}"""
    assert len(audit("mxfp8", source, "--symbol", "zeros")["findings"]) == findings


def test_a_loss_that_adds_the_maximum_back_before_it_takes_the_target_away():
    """ml-explore/mlx#4188"""

    def loss(x, target):
        chosen = x.gather(-1, target.long().clamp(min=0)[..., None])[..., 0]
        return torch.where(target < 0, 0, x.logsumexp(-1) - chosen)

    assert "`offset`" in failure("cross_entropy", loss)


def test_a_weights_gradient_that_is_summed_in_bf16():
    """linkedin/Liger-Kernel#950"""

    def gradients(x, weight, dy, total):
        wide = x.float().requires_grad_()
        with torch.enable_grad():
            y = F.rms_norm(wide, x.shape[-1:], eps=1e-6)
        (d_x,) = torch.autograd.grad(y, wide, dy.float() * weight)
        return d_x.to(x.dtype), total(y.detach() * dy).to(x.dtype)

    def in_bf16(shares):
        return sum(shares[:2053].bfloat16().unbind())

    options = {"dtype": "bf16", "kernel": "backward_full"}
    text = failure("rms_norm", lambda x, w, dy: gradients(x, w, dy, in_bf16), **options)
    assert "1 finding" in text and "(narrower_arithmetic)" in text and "d_weight" in text
    options |= {"array": "torch", "catalog": shipped().root, "allow": ["layout"]}
    assert_kernel("rms_norm", lambda x, w, dy: gradients(x, w, dy, lambda s: s.sum(0)), **options)
