"""The rules that judge values: what is a fault, what is not, and what its cause is called."""

from pathlib import Path

import numpy as np
import pytest

from kernel_builds import shipped
from opatlas.testing import assert_kernel

pytestmark = pytest.mark.usefixtures("short_trials")

GELU_TANH = "0.5f * {0} * (1 + tanhf(0.7978845608f * ({0} + 0.044715f * {0} * {0} * {0})))"
TO_BF16 = "static float bf16(float x) { volatile float c = x * 65537; return c - (c - x); }"
FLUSHING_SIGMOID = "x < -87.33654f ? 0 : (float)(1 / (1 + exp(-(double)x)))"


def named(report: dict, part: str = "findings") -> list[tuple[str, str | None]]:
    assert all(item["example"] for item in report[part] if item["cause"])
    return [(item["kind"], item["cause"]) for item in report[part]]


@pytest.mark.parametrize(
    ("op", "faulty", "shown", "sound"),
    [
        (
            "remainder",
            "a - b * floorf(a / b)",
            "a = 1.0 (0x3f800000), b = inf",
            "fmodf(a, b) + (fmodf(a, b) != 0 && (fmodf(a, b) < 0) != (b < 0) ? b : -0.0f)",
        ),
        ("maximum", "a >= b ? a : b", "a = NaN", "isunordered(a, b) ? a + b : fmaxf(a, b)"),
        (
            "hypot",
            "sqrtf(a*a + b*b)",
            "b = 1.8446744e+19",
            "isinf(a) || isinf(b) ? INFINITY : (float)sqrt((double)a*a + (double)b*b)",
        ),
        (
            "lerp",
            "a + w * (b - a)",
            "weight = 1.0 (0x3f800000) the kernel gives 0.0",
            "fabsf(w) < 0.5f ? a + w * ((double)b - a) : b - ((double)b - a) * (1.0 - w)",
        ),
        ("mul", ["dy * b", "dy * b"], "the kernel gives d_b =", ["dy * b", "dy * a"]),
    ],
)
def test_ops_with_several_inputs(expression, op, faulty, shown, sound):
    report = expression(op, faulty)
    assert any(shown in finding["message"] for finding in report["findings"])
    assert "flushes_subnormals" not in [cause for _, cause in named(report)]
    assert named(expression(op, sound)) == []


@pytest.mark.parametrize(
    ("op", "body", "dtype", "cause"),
    [
        ("gelu", GELU_TANH.format("x"), "f32", "different_function"),
        ("geglu", GELU_TANH.format("a") + " * b", "f32", "different_function"),
        ("silu", "x * (1 / (1 + expf(-x)))", "f64", "narrower_arithmetic"),
        ("log", "logf(fabsf(x) < 0x1p-126f ? x * 0 : x)", "f32", "flushes_subnormals"),
        ("sigmoid", "expf(x) / (1 + expf(x))", "f32", "overflow"),
        ("sign", "x != x ? x : (x > 0) - (x < 0)", "f32", "special_values"),
        ("erf", "x > 5 ? 1.0000001f : erff(x)", "f32", "out_of_range"),
    ],
)
def test_a_cause_is_named(expression, op, body, dtype, cause):
    assert {cause for _, cause in named(expression(op, body, dtype=dtype))} == {cause}


@pytest.mark.parametrize(
    ("op", "body", "narrow"),
    [
        ("silu", "x * bf16(1 / (1 + expf(-x)))", "bf16"),  # a step that only a variant has
        ("silu", "x / (1 + (float)(_Float16)expf(-x))", "f16"),
        ("exp", "expf(bf16(x))", "bf16"),
    ],
)
def test_one_rounded_value_is_named_with_its_type(expression, op, body, narrow):
    report = expression(op, body, "--range=-8:8", before=TO_BF16)
    (finding,) = report["findings"]
    assert finding["cause"] == "narrower_arithmetic"
    assert f"It rounds one value to {narrow} along the way." in finding["message"]


def test_flushing_is_not_taken_for_a_variant_nor_a_variant_for_flushing(expression):
    (flushing,) = expression("sigmoid", FLUSHING_SIGMOID)["findings"]
    assert (flushing["cause"], flushing["variants"]) == ("flushes_subnormals", [])
    (cancelling,) = expression("sigmoid", "0.5f * tanhf(0.5f * x) + 0.5f")["findings"]
    assert (cancelling["cause"], cancelling["variants"]) == (None, ["tanh"])


def test_an_allowance_accepts_its_own_kind_only(expression):
    body = f"x != x ? 0 : {FLUSHING_SIGMOID}"
    report = expression("sigmoid", body, "--allow", "flush")
    assert named(report) == [("mismatch", "special_values")]
    assert ("allowed", "flushes_subnormals") in named(report, "notes")
    report = expression("sigmoid", body, "--allow", "nonfinite")
    assert named(report) == [("lost_accuracy", "flushes_subnormals")]


def test_a_limit_is_accepted_only_where_there_is_one(expression):
    report = expression("swiglu", "a == -INFINITY ? -0.0f * b : a / (1 + exp(-(double)a)) * b")
    assert (named(report), named(report, "notes")) == ([], [("true_value", "special_values")])
    report = expression("mul", "isinf(a) && b == 0 ? 0 : a * b")
    assert named(report) == [("mismatch", "special_values")]


def test_a_library_function_that_passes_alone_passes_in_a_gradient(expression):
    low = """static float low(float x) {
        float y = (float)tanh(x);
        for (int i = 0; i < 5 && fabsf(y) < 1 && fabsf(y) > 1e-30f; i++) y = nextafterf(y, 0);
        return y;
    }"""
    assert named(expression("tanh", "low(x)", before=low)) == []
    report = expression("tanh", "dy * (1 - low(x) * low(x))", before=low)
    notes = {note["kind"]: note["message"] for note in report["notes"]}
    assert named(report) == []
    assert "so is PyTorch" not in notes["tolerated_error"]


def test_a_gradient_at_nan_is_a_note(expression):
    report = expression("relu", "x > 0 ? dy : 0")
    assert (named(report), named(report, "notes")) == ([], [("gradient_at_nan", "special_values")])
    assert expression("relu", "x <= 0 ? 0 : dy")["notes"] == []


@pytest.mark.parametrize(
    ("options", "passes"),
    [
        (("--max-ulp", "4"), True),
        (("--max-ulp", "3.9"), False),
        (("--atol", "1e-6"), True),
        (("--atol", "6e-7", "--rtol", "1e-7"), False),
        (("--atol", "7e-7", "--rtol", "1e-7"), True),
        (("--max-ulp", "0", "--range", "-5:2.5"), True),
    ],
)
def test_a_budget_alone_decides(expression, options, passes):
    report = expression("neg", "x == 3 ? -3 - 0x1p-20f : -x", *options)
    assert [kind for kind, _ in named(report)] == ["over_budget"] * (not passes)
    if "--range" not in options:
        assert (report["max_abs_error"], report["max_rel_error"]) == (9.54e-7, 3.18e-7)
        assert report["max_abs_error_at"]["input"] == report["max_rel_error_at"]["input"] == "3.0"


def test_no_budget_covers_nan_or_a_fault_of_memory(expression):
    report = expression("relu", "(n == 7 ? out0[7] = 0 : 0, fmaxf(x, 0))", "--atol", "1e30")
    assert named(report) == [("out_of_bounds", None), ("over_budget", "special_values")]


def test_other_parameters_have_other_bounds(expression):
    assert (
        named(expression("hardtanh", "x < -1 ? -1 : x > 2 ? 2 : x", "--param", "max_val=2")) == []
    )


def test_only_the_exhaustive_run_finds_one_wrong_input(expression):
    body, options = "x == 1.2345678f ? x + 1e-5f : x", ("--range", "1:1.5")
    assert named(expression("abs", body, *options)) == []
    report = expression("abs", body, *options, "--exhaustive")
    assert [finding["example"]["input"] for finding in report["findings"]] == ["1.2345678"]
    assert (report["inputs"], report["exhaustive"]) == (2**22 + 1, False)


def test_the_exhaustive_run_calls_a_closure_in_this_process():
    def absolute(x):
        if (x == np.float32(1.2345678)).any():
            raise ValueError("not that one")
        return abs(x)

    with pytest.raises(AssertionError, match="fails on the inputs 0x3f9c0000 to 0x3f9fffff"):
        assert_kernel("abs", absolute, range=(1.2, 1.3), exhaustive=True, catalog=shipped().root)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--atol", "-1"), "--atol must be a finite number of 0 or more"),
        (("--range", "2:1"), "--range goes from a number to one that is no smaller"),
        (("--allow", "flsh"), "did you mean 'flush'?"),
        (("--dtype", "e4m3", "--range", "500:600"), "no e4m3 input lies in the range 500:600"),
        (("--dtype", "i8", "--max-ulp", "1"), "a budget is for floats"),
        (("--dtype", "f64", "--exhaustive"), "too many inputs in f64"),
    ],
)
def test_criteria_that_make_no_sense_are_bad_usage(command, options, message):
    Path("k.c").touch()
    status, out, err = command("neg", "k.c", *options)
    assert (status, out) == (2, "")
    assert message in err
