"""Triton's listings in its interpreter, against PyTorch and NumPy. This colours no cell."""

import random
import re

import gguf
import numpy as np
import pytest
import torch

from interpreter import interpreting
from kernel_builds import build, entry_of, inputs_of, kernels_of, shipped
from opatlas.catalog.fields import input_fault
from opatlas.catalog.reference import reference_for
from opatlas.emit.registry import BACKENDS
from opatlas.expr.evaluate import evaluate
from opatlas.expr.primitives import ALONG_A_ROW, PRIMITIVES, Kind
from opatlas.expr.signature import LISTED_KERNELS, Kernel
from opatlas.formats.dtypes import BF16, F16, F32, F64
from opatlas.formats.numerics import decode, encode, same_bits
from opatlas.grade.agreement import grade
from opatlas.grade.rows import Graded
from opatlas.harness.subject import OutOfBoundsError
from opatlas.listings import emitted_block, listing, precise_listing
from opatlas.measure.plan import module_fingerprint
from opatlas.records.row_kinds import RowKind
from opatlas.records.tiers import Tier
from opatlas.samples.elements import inputs_for
from opatlas.samples.row_sample import rows_of
from opatlas.subjects.compiled import CompiledKernel, emitted_kernel
from opatlas.truth.row_yardstick import RowYardstick
from opatlas.truth.yardstick import Yardstick
from probes import probe_of, random_term

TRITON = BACKENDS["triton"]
SPECIAL = [0.0, -0.0, 0.5, 1.0, -1.0, 1.5, -2.5, 1e-45, -1e-40, 3e38, np.inf, -np.inf, np.nan]
VALUES = encode(np.concatenate([SPECIAL, np.random.default_rng(0).normal(0, 3, 500)]), F32)


def source_of(op, dtype=F32):
    return listing(shipped().find(op), TRITON, dtype).source


def thinned(inputs):
    return inputs[:: len(inputs) // 3000 | 1]


@pytest.mark.parametrize(("op", "dtype"), [("silu", F32), ("swiglu", BF16), ("lerp", F16)], ids=str)
def test_a_shipped_op_keeps_the_kernel_rules_and_agrees_with_pytorch(op, dtype):
    entry = shipped().find(op)
    kernel = kernels_of(entry, "triton", [dtype])
    for kind in LISTED_KERNELS:
        inputs = thinned(inputs_for(entry, dtype, kind))
        result = grade(kernel(dtype, kind).checked(inputs), Yardstick(entry, inputs))
        assert result.tier is not Tier.MISMATCH, (kind, result.example)


def test_a_shipped_op_over_rows_does_so_too():
    entry = shipped().find("layer_norm")
    kernel = kernels_of(entry, "triton", [BF16])
    for kind in LISTED_KERNELS:
        rows = rows_of(entry, BF16, kind, 1100, [RowKind.NORMAL, RowKind.CONSTANT])
        got = kernel(BF16, kind).run(rows)
        result = Graded(got, RowYardstick(entry, rows)).grade()
        assert result.tier is not Tier.MISMATCH, (kind, result.example)


def test_a_store_without_its_mask_is_caught():
    source = source_of("relu").replace("BLOCK = 1024", "BLOCK = 64")
    module = build("triton", [source.replace("output, in_bounds)", "output)")])
    subject = emitted_kernel(module, shipped().find("relu"), F32, Kernel.FORWARD)
    with pytest.raises(OutOfBoundsError, match=r"wrote to output\[9\]"):
        subject.run(inputs_of(F32, VALUES[:9]))


def test_every_primitive_agrees_with_pytorch():
    for name, primitive in PRIMITIVES.items():
        if name in (*ALONG_A_ROW, "binade") or primitive.kind is Kind.CAST:
            continue  # they have no spelling, and `test_gpu_arguments.py` has ops that use them
        entry = probe_of(name)
        inputs = inputs_of(F32, VALUES)
        got = kernels_of(entry, "triton", [F32])(F32).run(inputs)
        result = grade(got, Yardstick(entry, inputs))
        assert result.tier is not Tier.MISMATCH, (entry.id, result.example)


NUMBERS = [
    "neg(var)",
    "mul(var, const(-0.0))",
    "call(copysign, const(2), const(-0.0))",
    "sel(gt(var, const(0)), const(-0.0), const(1e-40))",
    "mul(var, sub(add(const(1), const(1e-9)), const(1)))",
    "mul(var, neg(const(0)))",
    "add(var, div(const(1), const(0)))",
    "sub(mul(sel(lt(var, const(0)), const(0.1), const(3)), const(0.3)), const(0.03))",
    "sub(call(fmax, var, const(0.1)), call(fmin, const(0.1000001), const(7)))",
    "call(fmod, mul(var, var), const(0.1))",
    "sub(call(fma, var, const(1e-40), const(3.4028235e38)), const(3.4028235e38))",
    "sel(lt(const(1), const(2)), div(const(1e-40), var), const(nan))",
    "const(0.1)",
]


def random_terms(count):
    rng = random.Random(0)
    return [f"mul({random_term(rng, 2, True)}, {random_term(rng, 3, True)})" for _ in range(count)]


@pytest.mark.parametrize("term", [*NUMBERS, *random_terms(8)], ids=lambda term: term[:50])
def test_a_number_keeps_its_type_and_its_sign(term):
    entry, inputs = entry_of(term), inputs_of(F32, VALUES)
    got = kernels_of(entry, "triton", [F32])(F32).run(inputs)
    assert same_bits(got, encode(evaluate(entry.term, inputs.leaves, F32), F32), F32).all()


@pytest.mark.parametrize("term", NUMBERS)
def test_a_precise_kernels_numbers_are_f64(term):
    entry = entry_of(f"mul({term}, const(1.0000001))")
    module = build("triton", [precise_listing(entry, TRITON, F32).source])
    subject = CompiledKernel(module, "probe_precise_forward_f32", entry.signature(Kernel.FORWARD))
    with np.errstate(all="ignore"):
        wide = evaluate(entry.term, {"var": decode(VALUES, F32).astype(np.float64)}, F64)
    assert same_bits(subject.run(inputs_of(F32, VALUES)), encode(wide, F32), F32).all()


def test_an_input_may_have_any_name_of_the_listing():
    def named(names, id="probe"):
        term = "call(exp, mul(sub({}, {}), sub({}, {})))".format(*names)
        return entry_of(term, id=id, inputs=tuple(names))

    code = TRITON.significant(listing(named("pqrs"), TRITON, BF16).source)
    words = {*re.findall(r"(?<![.\w])[a-z]\w*", code), "debug", "grid", "p_ptr"}
    names = sorted(w for w in words - {*PRIMITIVES} if not input_fault(w) and "probe" not in w)
    assert {"tl", "libdevice", "launch", "ctx", "offsets"} <= set(names)
    expected = gradients_of(named("pqrs"))
    for at in range(0, len(names), 4):
        assert gradients_of(named((names + names)[at : at + 4])) == expected, names[at : at + 4]
    for entry in shipped().entries:
        dtype = F16 if entry.cast_to == BF16 else BF16
        assert "is called" not in listing(entry, TRITON, dtype).source, entry.id


def gradients_of(entry):
    tensors = [torch.tensor([x], requires_grad=True) for x in (0.5, 0.25, 2.0, 3.0)]
    with interpreting():
        return torch.autograd.grad(imported(entry).ProbeF32.apply(*tensors), tensors)


def imported(entry, dtype=F32):
    return build("triton", [listing(entry, TRITON, dtype).source]).files[0]


def test_a_title_is_not_taken_for_the_files_encoding():
    entry = entry_of("neg(var)", title="Positional encoding: négatif")
    assert imported(entry).probe_forward_f32


@pytest.mark.parametrize("op", ["gelu_tanh", "swiglu", "where", "softmax", "layer_norm"])
def test_the_autograd_function_is_used_as_the_header_says(op):
    entry, torch_random = shipped().find(op), torch.Generator().manual_seed(0)
    signature = entry.signature(Kernel.BACKWARD)
    tensors = {}
    for operand in signature.inputs:  # transposed, as a launcher would not take them
        tensor = torch.randn(7, 3, 2, generator=torch_random).permute(2, 1, 0).round(decimals=1)
        tensor = tensor[0, 0] if operand.is_column else tensor
        tensors[operand.array] = tensor.requires_grad_(
            operand.name in signature.gradients + signature.column_gradients
        )
    varying = [tensor for tensor in tensors.values() if tensor.requires_grad]
    use = re.search(r"from (\w+) import (\w+)\n# +output = (.*)", source_of(op))
    assert f"{use[1]}.py" == listing(entry, TRITON, F32).filename
    dy = torch.randn(7, generator=torch_random).expand(2, 3, 7)
    with interpreting():
        output = eval(use[3], {use[2]: getattr(imported(entry), use[2]), **tensors})
        got = output, torch.autograd.grad(output, varying, dy)
    output = reference_for(entry.reference, entry.params, True, entry.operands)(*tensors.values())
    torch.testing.assert_close(got, (output, torch.autograd.grad(output, varying, dy)))


@pytest.mark.parametrize("trains_weight", [True, False])
def test_autograd_takes_several_outputs_a_scalar_and_a_weight_in_bf16(trains_weight):
    torch.manual_seed(0)
    tensors = x, residual, weight = [torch.randn(s).bfloat16() for s in [(3, 3, 40)] * 2 + [(40,)]]
    varying = [tensor.requires_grad_() for tensor in tensors[: 2 + trains_weight]]
    upstream = [torch.randn(x.shape).bfloat16() for _ in range(2)]
    with interpreting():
        fused = imported(shipped().find("add_rms_norm"), BF16).AddRmsNormBF16
        outputs = fused.apply(x, residual, weight, 0.5)
        got = outputs, torch.autograd.grad(outputs, varying, upstream)
    summed = x.float() + residual.float()
    normed = torch.nn.functional.rms_norm(summed, (40,), weight.float(), 0.5)
    outputs = normed.bfloat16(), summed.bfloat16()
    torch.testing.assert_close(got, (outputs, torch.autograd.grad(outputs, varying, upstream)))


def test_launchers_allocate_what_pytorch_and_gguf_have():
    x, target = torch.randn(2, 3, 64, generator=torch.manual_seed(0)), torch.ones(2, 3).int()
    with interpreting():
        loss = imported(shipped().find("cross_entropy")).CrossEntropyF32.apply(x, target)
        codes = imported(shipped().find("to_e4m3")).to_e4m3_forward_f32(x)
        q8_0 = imported(shipped().find("q8_0"))
        blocks = q8_0.q8_0_quantize_f32(x)
        back = q8_0.q8_0_dequantize_f32(blocks)
    torch.testing.assert_close(loss, -x.log_softmax(-1)[..., 1])
    torch.testing.assert_close(codes, x.to(torch.float8_e4m3fn), rtol=0, atol=0)
    expected = gguf.quantize(x.numpy(), gguf.GGMLQuantizationType.Q8_0)
    np.testing.assert_array_equal(blocks, expected, strict=True)
    np.testing.assert_array_equal(back, gguf.dequantize(expected, gguf.GGMLQuantizationType.Q8_0))


def test_a_gradient_that_no_kernel_computes_is_an_error_and_not_a_zero():
    x, table = (torch.ones(4, requires_grad=True) for _ in range(2))
    with interpreting(), pytest.raises(NotImplementedError, match="no gradient for sin"):
        rope = imported(shipped().find("rope_half")).RopeHalfF32
        rope.apply(x, table.detach(), table, 1).sum().backward()
    with interpreting(), pytest.raises(NotImplementedError, match="backward"):
        imported(entry_of("neg(var)", grad_expr=False)).ProbeF32.apply(x).sum().backward()


def test_autograd_notices_the_in_place_launcher():
    x = torch.ones(4, requires_grad=True).exp()
    with interpreting():
        assert imported(shipped().find("neg")).neg_forward_inplace_f32(x) is x
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        x.sum().backward()


@pytest.mark.parametrize(
    ("x", "weight", "said"),
    [
        (torch.ones(2, 4).half(), torch.ones(4), "not torch.float16"),
        (torch.ones(2, 4), torch.ones(3), r"expected torch.float32 \[4\]"),
        (torch.ones(2, 4), torch.ones(4, device="meta"), "on meta"),
        (torch.ones(4, 2).T, torch.ones(4), "contiguous"),
    ],
)
def test_a_launcher_refuses_tensors_that_its_kernel_would_misread(x, weight, said):
    with pytest.raises(ValueError, match=said):
        imported(shipped().find("rms_norm")).rms_norm_forward_f32(x, weight)


def test_the_fingerprint_follows_indentation_and_options_but_not_comments():
    source = source_of("softmax")
    edits = [
        ("    sum = pairwise_sum(", "        sum = pairwise_sum("),
        ("enable_fp_fusion=False", "enable_fp_fusion=True"),
        ("# By default", "# Usually"),
    ]
    assert all(old in source for old, _ in edits)
    before = module_fingerprint(source, TRITON)
    same = [module_fingerprint(source.replace(*edit), TRITON) == before for edit in edits]
    assert same == [False, False, True]


def test_an_entry_has_no_emitted_block_for_it():
    assert "triton" not in emitted_block(shipped().find("relu"))
