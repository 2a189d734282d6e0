"""The polynomials as they are emitted, and the programs that fit and check them."""

import math
import platform
import runpy

import numpy as np
import pytest

from kernel_builds import ROOT, available, build, entry_of, inputs_of, program, tools_environment
from opatlas.emit.registry import BACKENDS
from opatlas.expr.polynomials import COEFFICIENTS, POLYNOMIALS
from opatlas.expr.signature import Kernel, Signature
from opatlas.expr.wide_polynomials import COEFFICIENTS as WIDE_COEFFICIENTS
from opatlas.expr.wide_polynomials import FOR_PRECISE
from opatlas.formats.dtypes import F32, F64
from opatlas.formats.numerics import same_bits
from opatlas.listings import listing, precise_listing
from opatlas.runtime.machine import run_tool
from opatlas.samples.elements import Inputs
from opatlas.subjects.compiled import CompiledKernel, emitted_kernel

FIT = runpy.run_path(str(ROOT / "tools/fit_polynomials.py"))
CHECK = runpy.run_path(str(ROOT / "tools/check_polynomials.py"))
STRIDE = "1009"


def test_the_coefficients_are_what_the_fit_gives():
    fitted = {each.name: FIT["fit"](each)[0] for each in FIT["POLYNOMIALS"]}
    assert fitted == {name: [*map(np.float32, each)] for name, each in COEFFICIENTS.items()}
    for each in FIT["WIDE_POLYNOMIALS"]:
        basis, _ = FIT["sampled"](each)
        apart = np.subtract(FIT["fit_wide"](each)[0], WIDE_COEFFICIENTS[each.name])
        assert np.abs(basis @ apart[::-1]).max() < 2.0**-44


@pytest.mark.parametrize("compiler", ["cc", "clang"])
@pytest.mark.parametrize("flags", CHECK["BRANCHES"].values(), ids=["fma", "no_fma"])
def test_each_is_within_3_ulp_and_keeps_its_range_and_special_values(compiler, flags, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", tools_environment()["LD_LIBRARY_PATH"])
    assert CHECK["passes"](CHECK["listings"](), [available(program, compiler), *flags], [STRIDE])


def test_erf_is_1_wherever_the_true_value_rounds_to_1():
    """Otherwise GELU's tail is over twice its true value."""
    entry = entry_of("call(erf, var)")
    bits = np.arange(*np.float32([3.9192059, 4.01]).view(np.uint32), dtype=np.uint32)
    assert math.erfc(bits[:1].view(np.float32)[0]) < 2.0**-25
    module = build("c", [listing(entry, BACKENDS["c"], F32).source])
    got = emitted_kernel(module, entry, F32, Kernel.FORWARD).run(inputs_of(F32, bits))
    assert (got.view(np.float32) == 1).all()


def test_the_branch_without_fma_compiles_none():
    *_, without_fma = CHECK["BRANCHES"].values()
    command = ["cc", *BACKENDS["c"].flags, *without_fma, "-E", "-xc", "-"]
    source = listing(entry_of("call(exp, var)"), BACKENDS["c"], F32).source
    assert "return a * b + c;" in run_tool(command, source)


@pytest.mark.parametrize(
    ("function", "right", "wrong"),
    [
        ("exp", "0.16666521f", "0.16669f"),
        ("tanh", "oa_splat(10.0f)", "oa_splat(8.0f)"),
        ("expm1", "r2 == 0.0f", "r2 < 0.0f"),
        ("expm1_nonpositive", "-(1.0f - s)", "s - 1.0f"),
    ],
)
def test_the_check_would_notice_a_fault(function, right, wrong):
    assert not CHECK["passes"](
        CHECK["listings"]().replace(right, wrong), ["cc"], [STRIDE, function]
    )


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the compilers must agree about FMA")
@pytest.mark.parametrize("backend", ["llvm_ir", "mlir"])
def test_llvm_ir_and_mlir_give_the_bits_that_c_gives(backend):
    entries = [entry_of(f"call({name}, var)", id=name) for name in POLYNOMIALS]
    inputs = inputs_of(F32, np.arange(0, 2**32, 8191, dtype=np.uint64).astype(np.uint32))
    modules = [
        build(name, [listing(entry, BACKENDS[name], F32).source for entry in entries])
        for name in ("c", backend)
    ]
    for entry in entries:
        in_c, got = (emitted_kernel(m, entry, F32, Kernel.FORWARD).run(inputs) for m in modules)
        assert same_bits(got, in_c, F32).all(), entry.id


@pytest.mark.parametrize("backend", ["c", "llvm_ir", "mlir"])
def test_a_listing_carries_only_what_it_calls(backend):
    source = listing(entry_of("call(log1p, var)"), BACKENDS[backend], F32).source
    assert "log_near_1" in source
    assert not any(name in source for name in ("log_fraction", "exp(", "scale("))


@pytest.mark.parametrize(
    "fma", ["", "#undef __FMA__\n#undef __FP_FAST_FMA\n"], ids=["fma", "no_fma"]
)
def test_the_f64_functions_of_precise_kernels_have_40_bits_and_their_special_values(fma):
    source = fma
    for name, routine in FOR_PRECISE.items():
        entry = entry_of(f"call({name}, var)", id=name)
        source += precise_listing(entry, BACKENDS["c"], F32).source
        source += f"void run_{name}(double *x, size_t n) {{"
        source += f"while (n--) x[n] = oa_{routine.name}(x[n]); }}\n"
    module, random = build("c", [source]), np.random.default_rng(0)
    sizes = [random.uniform(0, top, 20_000) for top in (1, 7, 30, 707)]
    sizes += [2.0 ** random.uniform(-1000, 1023, 20_000), 1 - 2.0 ** random.uniform(-53, 0, 2000)]
    sizes = np.concatenate([*sizes, [0.0, 1e-310, 1.0, math.inf, math.nan]])
    x = np.concatenate([sizes, -sizes])
    for name in FOR_PRECISE:
        kernel = CompiledKernel(module, f"run_{name}", Signature(Kernel.INPLACE))
        got = kernel.run(Inputs(F64, (x.view(np.uint64),), Signature(Kernel.INPLACE))).view(float)
        with np.errstate(all="ignore"):
            due = (getattr(np, name, None) or np.vectorize(getattr(math, name)))(x)
        np.testing.assert_allclose(got, due, rtol=2.0**-40, atol=1e-306, err_msg=name)
        assert (np.signbit(got) == np.signbit(due))[~np.isnan(due)].all(), name
