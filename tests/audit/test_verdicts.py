"""What a maintainer must mend is a finding that leads to the fix, and nothing else is one."""

import functools
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import yaml

from audit_rates import SOUND, verdicts
from kernel_builds import shipped
from opatlas.formats.dtypes import BF16, F16, F32
from opatlas.grade.lengths import length_pattern
from opatlas.records.cache import Cache
from opatlas.records.findings import Pattern
from opatlas.testing import assert_kernel
from opatlas.words.findings import message

pytestmark = pytest.mark.usefixtures("short_trials", "short_rows")

JUDGED = yaml.safe_load(Path(__file__).with_name("judged_kernels.yaml").read_text())
PRELUDE = """
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
static float up(uint16_t b) { uint32_t u = b * 65536u; float f; memcpy(&f, &u, 4); return f; }
static uint16_t down(float f) {
    uint32_t u;
    memcpy(&u, &f, 4);
    return f != f ? 0x7fc0 : (u + 0x7fff + (u >> 16 & 1)) >> 16;
}
"""


@pytest.fixture
def text_of():
    """Whether a Python function has a finding, and its report on one line."""

    def run(op, function, **options):
        options = {"array": "torch", "catalog": shipped().root, **options}
        options["allow"] = ["layout", *options.get("allow", ())]
        try:
            report = assert_kernel(op, function, **options)
        except AssertionError as error:
            return True, " ".join(str(error).split())
        return False, " ".join(f"({n.cause}): {message(n)}" for n in report.notes)

    return run


def c_source(case):
    op, source = case["op"], PRELUDE + case["source"]
    if f"{op}_row" not in source:
        return source
    weight = "const float *w, " * bool(shipped().find(op).columns)
    return f"""{source}
        void {op}_forward_f32(const float *x, {weight}float *y, size_t rows, size_t n) {{
            for (size_t r = 0; r < rows; r++) {op}_row(x + r * n, y + r * n, n);
            {"for (size_t i = 0; i < rows * n; i++) y[i] *= w[i % n];" * bool(weight)}
        }}"""


@pytest.mark.parametrize(
    ("verdict", "case"),
    [pytest.param(v, case, id=case["id"]) for v, cases in JUDGED.items() for case in cases],
)
def test_a_kernel_is_judged_and_explained(audit, text_of, verdict, case):
    op, dtype, kernel = case["op"], case.get("dtype", "f32"), case.get("kernel", "forward")
    if "array" in case:
        names = {"np": np, "torch": torch, "F": F}
        exec(case["source"], names)
        faulty, text = text_of(op, names["f"], dtype=dtype, kernel=kernel, array=case["array"])
    else:
        options = "--dtype", dtype, "--kernel", kernel, *case.get("args", ())
        report = audit(op, c_source(case), *options)
        said = report["findings"] or report["notes"]
        faulty = bool(report["findings"])
        text = " ".join(f"({item['cause']}): {item['message']}" for item in said)
        assert len(report["findings"]) <= 1
    assert verdict == "noted" or faulty == (verdict == "faulty"), text
    if "cause" in case:
        assert (f"({case['cause']})" if case["cause"] else "mismatch: ") in text, text
    assert case.get("says", "") in text


def test_a_scale_that_is_rounded_to_bf16_is_a_bias_and_a_second_rounding_is_not(text_of):
    def scale(x):
        return torch.rsqrt(x.float().square().mean(-1, keepdim=True) + 1e-6)

    def rounded_scale(x, weight):
        return (x.float() * scale(x).to(x.dtype) * weight).to(x.dtype)

    def rounded_twice(x, weight):
        return (x.float() * scale(x)).to(x.dtype) * weight

    faulty, text = text_of("rms_norm", rounded_scale, dtype="bf16")
    assert faulty and "(bias)" in text and "Each row is off in one direction" in text
    assert not text_of("rms_norm", rounded_twice, dtype="bf16")[0]


def test_narrow_arithmetic_is_named_where_it_shows_in_few_results(text_of):
    def llama(x, weight):
        scale = torch.rsqrt((wide := x.float()).square().mean(-1, keepdim=True) + 1e-6)
        return weight * (wide * scale).to(x.dtype)

    def in_lanes(x, weight):
        squares = F.pad(x.float().square(), (0, -x.shape[-1] % 8)).split(8, -1)
        sums = functools.reduce(lambda a, b: (a + b).bfloat16().float(), squares, 0)
        return (x * torch.rsqrt(sums.sum(-1, keepdim=True) / x.shape[-1] + 1e-6) * weight).to(x)

    _, text = text_of("rms_norm", llama, dtype="bf16", kernel="backward")
    assert "1 finding" in text and "look like roundings to bf16" in text
    _, text = text_of("rms_norm", in_lanes, dtype="bf16")
    assert "1 finding" in text and "a sum that is kept in bf16" in text


def test_a_row_with_an_infinity_has_one_name(text_of):
    faulty, text = text_of("softmax", lambda x: x.clamp(max=1e38).softmax(-1))
    assert faulty and "kind `infinite` (" in text and "(kind `infinite`)" in text


def test_no_budget_passes_a_gradient_of_zeros_on_long_rows(text_of):
    def gradient(x, dy, longest):
        y = x.softmax(-1)
        return y * (dy - (y * dy).sum(-1, keepdim=True)) * (x.shape[-1] <= longest)

    options = {"kernel": "backward", "atol": 5}
    faulty, text = text_of("softmax", lambda x, dy: gradient(x, dy, 1024), **options)
    assert faulty and "no digit right" in text and "length 1,025" in text
    assert not text_of("softmax", lambda x, dy: gradient(x, dy, 1025), **options)[0]


def test_a_cancellation_to_zero_in_f16_is_not_flushing(text_of):
    def gelu_new(x):
        return 0.5 * x * (1 + torch.tanh(0.7978845608028654 * (x + 0.044715 * x**3)))

    faulty, text = text_of("gelu_tanh", gelu_new, dtype="f16", allow=["flush"])
    assert faulty and "1 finding" in text and "flushes_subnormals" not in text


def test_a_limit_that_only_the_reference_shows_is_no_fault(expression):
    report = expression("squareplus", "x < 0 ? 2 / (hypot(x, 2) - x) : (x + hypot(x, 2)) / 2")
    assert not report["findings"] and "the true limit" in str(report["notes"])


def test_a_threshold_that_shows_only_in_roundings_is_named(expression):
    def findings(threshold, e="expf(x)"):
        return expression("softplus", f"x > {threshold} ? dy : dy * {e} / ({e} + 1)")["findings"]

    (finding,) = findings(25)
    assert (finding["cause"], finding["facts"]["fitted"]) == ("parameter", 25)
    assert not findings("INFINITY", "expf(fminf(x, 80))")


def test_a_weight_decay_that_only_tips_ties_is_named_and_so_is_an_unrounded_beta(text_of):
    def step(p, g, m, v, beta2, decay=0.0125):
        m, v = m.lerp(g.float(), 1 - np.float32(0.9)), v * beta2 + (1 - beta2) * g.float() * g
        change = 0.01 * m / (v.sqrt() / 0.001**0.5 + 1e-8)
        return (p.float() * (1 - 1e-3 * decay) - change).to(p), m, v

    _, text = text_of("adamw", step, dtype="bf16")
    assert "1 finding" in text and "those of weight_decay = 0.012" in text
    _, text = text_of("adamw", lambda p, g, m, v: step(p, g, m, v, 0.999, 0.01), dtype="bf16")
    assert "1 finding" in text and "0.999 in f64, but the op first rounds it to 0.999000013" in text


def test_a_wrong_slope_is_named(expression):
    (finding,) = expression("leaky_relu", "x > 0 ? x : 0.2f * x")["findings"]
    assert (finding["cause"], finding["facts"]["fitted"]) == ("parameter", 0.2)
    assert finding["example"]["input"] == "-1.0"


@pytest.mark.parametrize(
    ("fails", "pattern", "number"),
    [
        (lambda n: n % 8, Pattern.BUT_MULTIPLES, 8),
        (lambda n: n > 64, Pattern.ABOVE, 64),
        (lambda n: n & (n - 1) == 0, Pattern.POWERS_OF_TWO, None),
        (lambda n: n % 7 == 0, None, None),
        (lambda n: True, None, None),
    ],
)
def test_a_pattern_in_the_failing_lengths(fails, pattern, number):
    found = length_pattern(filter(fails, range(1, 131)), range(1, 131))
    assert (found and found.pattern, found and found.number) == (pattern, number)


@pytest.mark.parametrize(
    ("op", "dtype"),
    [("gelu", BF16), ("asin", BF16), ("elu", F16), ("swiglu", F32), ("log_softmax", BF16)],
)
def test_sound_kernels_pass_and_mutants_do_not(op, dtype, audit_cache):
    """A slice of `python tests/audit_rates.py`."""
    judged = list(verdicts(shipped().find(op), dtype, Cache(audit_cache)))
    assert [one for one in judged if one.faulty == (one.subject in SOUND)] == []
    assert {one.subject for one in judged} >= {*SOUND, "1% off", "lost NaN"}
