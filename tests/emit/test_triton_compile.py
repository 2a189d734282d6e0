"""Triton's listings under the real `torch.compile`. Their kernels run in Triton's interpreter."""

import sys
from unittest import mock

import pytest
import torch

from interpreter import interpreting
from kernel_builds import build, entry_of, shipped
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import BF16, F32
from opatlas.listings import listing, precise_listing

TRITON = BACKENDS["triton"]


@pytest.fixture
def imported(monkeypatch):
    """As `import` leaves them: Dynamo looks up a function's module by its name."""

    def modules(*listings):
        files = build("triton", [each.source for each in listings]).files
        for file in files:
            file.__name__ = f"listing{id(file)}"
            monkeypatch.setitem(sys.modules, file.__name__, file)
        return files

    torch.compiler.reset()
    return modules


def compiled(function):
    # Inductor's graphs are these, and it would take a minute to build its own C++ for them.
    return torch.compile(function, fullgraph=True, backend="aot_eager")


def randoms(*shapes):
    return [torch.randn(shape, generator=torch.manual_seed(at)) for at, shape in enumerate(shapes)]


@pytest.mark.parametrize(("op", "second"), [("swiglu", (3, 5)), ("rms_norm", (5,))])
def test_the_autograd_function_is_one_graph_and_keeps_its_options(op, second, imported):
    (file,) = imported(listing(shipped().find(op), TRITON, F32))
    function = getattr(file, f"{op.title().replace('_', '')}F32")
    x, other, dy = randoms((5, 3), second, (3, 5))
    varying = [x.requires_grad_(), other.requires_grad_()]

    def model(x, other):
        return function.apply(x.T, other) * 2

    def results(model):
        output = model(x, other)
        return output, torch.autograd.grad(output, varying, dy)

    kinds = "forward", "backward" if op == "swiglu" else "backward_full"
    kernels = [getattr(file, f"{op}_{kind}_f32_kernel") for kind in kinds]
    with interpreting():
        expected = results(model)
        for kernel in kernels:
            kernel.run = mock.Mock(wraps=kernel.run)
        torch.testing.assert_close(results(compiled(model)), expected, rtol=0, atol=0)
    for kernel in kernels:
        (launch,) = kernel.run.call_args_list
        assert launch.kwargs["enable_fp_fusion"] is launch.kwargs["enable_reflect_ftz"] is False


def test_several_outputs_a_group_and_scalars_that_change_go_through_it(imported):
    ops = "add_rms_norm", "causal_softmax"
    norm, softmax = imported(*(listing(shipped().find(op), TRITON, F32) for op in ops))
    tensors = [each.requires_grad_() for each in randoms((4, 6), (4, 6), (6,))]

    def model(x, residual, weight, eps):
        output, summed = norm.AddRmsNormF32.apply(x, residual, weight, eps)
        return softmax.CausalSoftmaxF32.apply(output, 2, 0.5) * summed

    def results(model, eps):
        output = model(*tensors, eps)
        return output, torch.autograd.grad(output.sum(), tensors)

    whole = compiled(model)
    with interpreting():
        for eps in (1e-6, 0.5):
            torch.testing.assert_close(results(whole, eps), results(model, eps), rtol=0, atol=0)


def test_the_launchers_write_to_the_callers_tensors(imported):
    (file,) = imported(listing(shipped().find("mul"), TRITON, F32))
    a, b, dy, output, d_a = randoms(*[(7,)] * 5)
    product, expected = a * b, (dy * b, dy * a)

    def model(a, b, dy, output, d_a):
        file.mul_forward_f32(a, b, output)
        _, d_b = file.mul_backward_f32(a, b, dy, d_a)
        file.mul_forward_inplace_f32(a, b)
        return d_b

    with interpreting():
        d_b = compiled(model)(a, b, dy, output, d_a)
    torch.testing.assert_close((output, a, d_a, d_b), (product, product, *expected))


def test_listings_of_one_name_each_call_their_own_kernel(imported):
    double, triple = (entry_of(f"mul(var, const({factor}))") for factor in (2, 3))
    first, again, other, narrow, precise = imported(
        *(listing(entry, TRITON, F32) for entry in (double, double, triple)),
        listing(double, TRITON, BF16),
        precise_listing(entry_of("mul(var, const(5))"), TRITON, F32),
    )

    def model(x):
        results = [file.ProbeF32.apply(x) for file in (first, again, other)]
        results += [narrow.ProbeBF16.apply(x.bfloat16()).float(), precise.ProbePreciseF32.apply(x)]
        return torch.cat(results)

    x = torch.ones(1, requires_grad=True)
    with interpreting():
        output = compiled(model)(x)
        assert output.tolist() == [2, 2, 3, 2, 5]
        assert torch.autograd.grad(output, x, 10.0 ** torch.arange(5))[0].item() == 52322
