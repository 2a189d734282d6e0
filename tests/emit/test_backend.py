"""What a backend says of itself: what it supports, and which of its text matters."""

from dataclasses import replace

import pytest

from kernel_builds import entry_of, shipped
from opatlas.emit.registry import BACKENDS
from opatlas.errors import UsageError
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import BF16, F32, F64, I8
from opatlas.listings import dispatch_listing, listing, op_spec
from opatlas.measure.plan import module_fingerprint, plan
from opatlas.unsupported import Obstacle, Unsupported
from opatlas.words.unsupported import reason

C = BACKENDS["c"]
SINE = entry_of("call(sin, var)")


def without(primitive, backend=C):
    def spellings(dtype):
        return {k: v for k, v in backend.emitter.syntax.spellings(dtype).items() if k != primitive}

    syntax = replace(backend.emitter.syntax, spellings=spellings)
    return replace(backend, emitter=replace(backend.emitter, syntax=syntax))


def test_a_primitive_with_no_spelling_is_named_even_if_only_the_gradient_has_it():
    backend, said = without("cos"), "no spelling for cos in f32"
    why = backend.why_unsupported(op_spec(SINE), BF16, Kernel.FORWARD)
    assert why == Unsupported(Obstacle.BACKEND_PRIMITIVE, "f32", "cos")
    with pytest.raises(UsageError, match=said):
        listing(SINE, backend, BF16)
    with pytest.raises(UsageError, match="no spelling for sin in f32"):
        dispatch_listing(shipped(), without("sin", BACKENDS["opencl_c"]), [shipped().find("sin")])
    assert without("tan").why_unsupported(op_spec(SINE), BF16, Kernel.FORWARD) is None


def test_a_backend_has_the_dtypes_that_it_has_types_for():
    backend = replace(C, emitter=replace(C.emitter, types={"f32": "float"}))
    assert "void probe_forward_f32" in listing(SINE, backend, F32).source
    with pytest.raises(UsageError, match="probe has no f64 kernel in c: the backend lacks f64"):
        listing(SINE, backend, F64)


def test_what_one_backend_lacks_is_told_from_what_the_op_lacks(monkeypatch):
    backend = replace(C, emitter=replace(C.emitter, types={"f32": "float"}))
    monkeypatch.setitem(BACKENDS, backend.id, backend)
    cells = plan(shipped(), [SINE], [backend], [F32, F64, I8])
    lacks = {cell.dtype.name: cell.unsupported and cell.unsupported[0] for cell in cells}
    assert lacks == {"f32": None, "f64": "backend", "i8": "op"}


def test_a_backend_has_the_kernels_that_it_has_templates_for():
    op, spirv = op_spec(SINE), BACKENDS["spirv"]
    assert spirv.why_unsupported(op, F32, Kernel.DISPATCH) is None
    assert "no bf16 dispatch" in reason(spirv.why_unsupported(op, BF16, Kernel.DISPATCH))
    assert "only the dispatch" in reason(spirv.why_unsupported(op, F32, Kernel.FORWARD))
    assert "no f32 dispatch" in reason(C.why_unsupported(op, F32, Kernel.DISPATCH))


def test_indentation_changes_a_fingerprint_only_where_the_backend_keeps_it():
    inside, after = "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"
    commented = "# Why.\n\nif a:\n    b()  # How.\n    # What.\n    c()\n"
    python = replace(C, comment="#", keeps_indentation=True)
    assert module_fingerprint(inside, C) == module_fingerprint(after, C)
    assert module_fingerprint(inside, python) != module_fingerprint(after, python)
    assert module_fingerprint(inside, python) == module_fingerprint(commented, python)
