"""What Triton's real compiler makes of the listings, for an H100."""

import functools
import re

import pytest
import torch

from kernel_builds import available, entry_of, shipped
from opatlas.emit.registry import BACKENDS
from opatlas.expr.primitives import PRIMITIVES, Kind
from opatlas.formats.dtypes import BF16, F16, F32
from opatlas.listings import listing, precise_listing
from opatlas.runtime.ptx import launches_held, ptx
from opatlas.runtime.runner import CompileError, runner_for
from opatlas.runtime.triton import TritonModule

TRITON = BACKENDS["triton"]
# IEEE 754 defines each of these steps to the bit.
EXACT = entry_of(
    "call(fmax, call(floor, div(add(mul(var, var), const(0.1)), call(sqrt, var))), var)",
    grad_expr=False,
)
CHANGES_RESULTS = r"\b(?:fma|mad)\.\S*f32|\S+\.(?:approx|full|ftz)\b\S*|\b(?:add|sub|mul)\.f32"
"""The last are those that `ptxas` may fuse, as they name no rounding."""


def module_of(source):
    available(runner_for, "triton")
    return TritonModule([source], "cuda")


@functools.cache
def compiled(source):
    return module_of(source).ptx()


def edited(source, old, new):
    assert old in source
    (code,) = compiled(source.replace(old, new)).values()
    return code


def accesses(code):
    return set(re.findall(r"\b(?:ld|st)\.global\S*", code))


@pytest.mark.parametrize(
    ("op", "dtype"), [("relu", F32), ("relu", F16), ("swiglu", BF16), ("softmax", BF16)], ids=str
)
def test_every_access_has_128_bits(op, dtype):
    kernels = compiled(listing(shipped().find(op), TRITON, dtype).source)
    assert list(kernels) == [f"{op}_{way}_{dtype}_kernel" for way in ("forward", "backward")]
    for code in kernels.values():
        assert accesses(code) == {"ld.global.v4.b32", "st.global.v4.b32"}
        roundings = set(re.findall(r"cvt\.(\w+)\.b?f16(?:x2)?\.f32", code))
        assert roundings <= {"rn"}
        assert roundings or op == "relu"


@pytest.mark.parametrize(
    ("op", "dtype", "expected"),
    [
        ("to_e5m2", BF16, {"ld.global.v4.b32", "st.global.v2.b32"}),
        ("rope_half", BF16, {"ld.global.v4.b32", "st.global.v4.b32"}),
        ("rope_interleaved", F32, {"ld.global.v4.b32", "st.global.v4.b32"}),
    ],
    ids=lambda value: "" if isinstance(value, set) else str(value),
)
def test_casts_and_pairs_have_wide_accesses_too(op, dtype, expected):
    for code in compiled(listing(shipped().find(op), TRITON, dtype).source).values():
        assert accesses(code) == expected


def test_a_smaller_block_has_narrow_accesses():
    code = edited(listing(EXACT, TRITON, F32).source, "BLOCK = 1024", "BLOCK = 256")
    assert accesses(code) == {"ld.global.b32", "st.global.b32"}


def test_offsets_have_64_bits():
    source, wide = listing(EXACT, TRITON, F32).source, r"mul\.wide\.\w32\s+%rd\d+, %r\d+, 1024"
    (code,) = compiled(source).values()
    assert re.search(wide, code)
    assert not re.search(wide, edited(source, ".to(tl.int64)", ""))


@pytest.mark.parametrize("dtype", [F32, BF16], ids=str)
def test_no_instruction_changes_a_result(dtype):
    (code,) = compiled(listing(EXACT, TRITON, dtype).source).values()
    assert not re.findall(CHANGES_RESULTS, code)
    assert all(f"{name}.rn.f32" in code for name in ("mul", "add", "div", "sqrt"))


@pytest.mark.parametrize(
    ("old", "new", "instruction"),
    [
        ("    enable_fp_fusion=False,\n", "", "fma."),
        ("    enable_reflect_ftz=False,\n", "", ".ftz"),
        ("tl.div_rn(", "tl.fdiv(", "div.full"),
        ("tl.sqrt_rn(", "tl.sqrt(", "sqrt.approx"),
    ],
)
def test_tritons_defaults_would(old, new, instruction):
    code = edited(listing(EXACT, TRITON, F32).source, old, new)
    assert instruction in " ".join(re.findall(CHANGES_RESULTS, code))


def test_exp_reduces_its_argument_and_tl_exp_does_not():
    source = listing(entry_of("call(exp, var)", grad_expr=False), TRITON, F32).source
    assert "fma.rm.f32" in "".join(compiled(source).values())
    assert "fma.rm.f32" not in edited(source, "libdevice.exp(", "tl.exp(")


@pytest.mark.parametrize("make", [listing, precise_listing])
def test_every_call_compiles_with_a_number_or_a_tensor(make):
    term = "const(0.1)"
    for name, primitive in PRIMITIVES.items():
        if primitive.kind is Kind.CALL:
            others = ", const(0.3)" * (primitive.arity - 1)
            term = f"add({term}, call({name}, var{others}))"
    source = make(entry_of(term, grad_expr=False), TRITON, F32).source
    code = edited(source, "BLOCK = 1024", "BLOCK = 256")  # one element a thread is less to compile
    assert ("add.rn.f64" in code) == (make is precise_listing)


def test_the_ptx_is_that_of_triton_compile_and_it_assembles(tmp_path, monkeypatch):
    """With sizes and addresses that a GPU's trials have, and `compiled` does not cover."""
    module = module_of(listing(shipped().find("softmax"), TRITON, F16).source)
    import triton

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TRITON_DISABLE_LINE_INFO", "1")
    with launches_held() as launches:
        module.launchers["softmax_forward_inplace_f16"](torch.empty(4).half()[1:].view(3, 1))
    ((source, options),) = launches
    whole = triton.compile(source, triton.backends.compiler.GPUTarget("cuda", 90, 32), options)
    assert whole.asm["ptx"] == ptx(source, options)
    assert whole.asm["cubin"].startswith(b"\x7fELF")
    assert accesses(whole.asm["ptx"]) == {"ld.global.b16", "st.global.b16"}


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("tl.div_rn(", "tl.divide(", "no attribute 'divide'"),
        ("enable_fp_fusion", "enable_fusion", "enable_fusion was specified but unrecognised"),
        ("    return output", "return output", "SyntaxError"),
    ],
)
def test_a_wrong_listing_does_not_compile(old, new, said):
    with pytest.raises(CompileError, match=said):
        edited(listing(EXACT, TRITON, F32).source, old, new)
