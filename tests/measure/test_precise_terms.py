"""The shipped `precise` terms, computed by NumPy. `verify --precise` runs their kernels."""

from dataclasses import replace

import numpy as np
import pytest

from kernel_builds import WITHOUT_PRECISE, build, shipped
from opatlas.emit.registry import BACKENDS
from opatlas.expr.compared import comparing_in_f32
from opatlas.expr.evaluate import evaluate
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.formats.numerics import decode, encode
from opatlas.grade.precise_truth import PreciseTruth, held
from opatlas.listings import precise_listing
from opatlas.measure.plan import offered
from opatlas.records.measurement import Flavour
from opatlas.samples.elements import Inputs
from opatlas.subjects.compiled import CompiledKernel
from opatlas.truth.yardstick import Yardstick
from scratch import run_opatlas


def held_to_the_rule(entry, kernel, run):
    truth = PreciseTruth(entry, F32, kernel)
    batches = *truth.sample, *truth.further((), ())[0]
    return [b for some in batches for b in held(Yardstick(entry, some), run(some))["breaches"]]


def breaches(entry, computed, kernel):
    def run(inputs):
        terms = comparing_in_f32(computed.results(inputs.signature))
        return encode(np.hstack([evaluate(term, inputs.leaves) for term in terms]), F32)

    return held_to_the_rule(entry, kernel, run)


@pytest.mark.parametrize(
    "entry",
    [entry for entry in offered(shipped().entries, Flavour.PRECISE) if not entry.precise],
    ids=lambda entry: entry.id,
)
def test_the_terms_meet_the_standard(entry):
    """For these `verify --precise` only warns. It fails an entry that has `precise` terms."""
    kernels = (Kernel.FORWARD, Kernel.BACKWARD)[: 1 + entry.differentiable]
    found = [breach for kernel in kernels for breach in breaches(entry, entry.as_precise(), kernel)]
    assert bool(found) == (entry.id in WITHOUT_PRECISE), found


@pytest.mark.parametrize(
    "entry",
    [entry for entry in shipped().entries if entry.precise],
    ids=lambda entry: entry.id,
)
def test_a_precise_term_is_given_only_where_the_main_one_fails(entry):
    given = {Kernel.FORWARD: entry.precise.op_expr, Kernel.BACKWARD: entry.precise.grad_expr}
    for kernel in (kernel for kernel, term in given.items() if term):
        assert breaches(entry, entry, kernel) or breaches_as_emitted(entry, kernel), kernel


def breaches_as_emitted(entry, kernel):
    """Of the main terms. A listing's polynomials have fewer digits than NumPy's functions."""
    module = build("c", [precise_listing(replace(entry, precise=None), BACKENDS["c"], F32).source])
    run = CompiledKernel(module, kernel.symbol(f"{entry.id}_precise", F32), entry.signature(kernel))
    return held_to_the_rule(entry, kernel, run.run)


def test_a_kernel_keeps_the_digits_that_its_main_term_cancels():
    def error(entry):
        module = build("c", [precise_listing(entry, BACKENDS["c"], F32).source])
        signature = entry.signature(Kernel.FORWARD)
        kernel = CompiledKernel(module, "lerp_precise_forward_f32", signature)
        operands = tuple(encode([value], F32) for value in (1, -(2.0**60), 2.0**-60))
        return abs(float(decode(kernel.run(Inputs(F32, operands, signature)), F32)[0]) * 2**60 + 1)

    entry = shipped().find("lerp")
    assert error(entry) < 2**-23 < error(replace(entry, precise=None))


@pytest.mark.parametrize("op", sorted(WITHOUT_PRECISE))
def test_a_shipped_kernel_that_fails_is_refused_with_an_input(op, tmp_path, monkeypatch):
    monkeypatch.setenv("OPATLAS_CACHE", str(tmp_path))
    command = f"emit {op} --precise --backend cuda_c --catalog {shipped().root}"
    status, out, err = run_opatlas(*command.split())
    assert (status, out) == (1, "") and "the exact value is" in err
