"""Python functions as kernels: in a file for the command, and as objects for `assert_kernel`."""

from pathlib import Path

import numpy as np
import pytest
import torch

from opatlas.errors import UsageError
from opatlas.formats.dtypes import DTYPES
from opatlas.formats.noise import scrambled
from opatlas.formats.numerics import bits_type
from opatlas.subjects.arrays import ARRAY_LIBRARIES
from opatlas.testing import assert_kernel

pytestmark = pytest.mark.usefixtures("short_trials")


def failure(*arguments, raises=AssertionError, **options) -> str:
    with pytest.raises(raises) as failed:
        assert_kernel(*arguments, **options)
    return " ".join(str(failed.value).split())


@pytest.mark.parametrize("name", ARRAY_LIBRARIES)
def test_every_dtype_goes_in_as_itself_and_comes_out_with_its_bits(name):
    for dtype in DTYPES.values():
        library = ARRAY_LIBRARIES[name](dtype, "cpu")
        # Subnormals, signalling NaNs and -0 among them.
        edges = [0, 1, dtype.sign_mask, dtype.max_finite_bits + 2]
        bits = np.append(scrambled(np.arange(4096)), np.uint64(edges)).astype(bits_type(dtype))
        with library.mode():
            array = library.from_bits(bits)
            assert library.dtype_name(array) == dtype.numpy_name
            assert np.array_equal(library.to_bits(array), bits)


def test_a_closure_passes_or_fails_with_the_commands_report():
    def leaky(slope):
        return lambda x: torch.where(x > 0, x, (x.float() * slope).to(x.dtype))

    options = {"dtype": torch.bfloat16, "array": "torch", "params": {"alpha": 0.25}}
    assert_kernel("leaky_relu", leaky(0.25), **options)
    text = failure("leaky_relu", leaky(0.5), **options)
    assert text.startswith("<lambda>: leaky_relu bf16 forward: ")
    assert "mismatch" in text
    assert f"torch {torch.__version__}, calling f(input)" in text


def test_the_callers_pytorch_is_left_as_it_was():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    with torch.no_grad():
        assert_kernel("neg", torch.neg, array="torch", kernel="backward", dtype="f16")
        assert (torch.get_num_threads(), torch.is_grad_enabled()) == (3, False)
    torch.set_num_threads(before)


def test_in_place():
    assert_kernel("neg", lambda x: np.negative(x, out=x), kernel="inplace", dtype=np.int8)
    text = failure("neg", np.negative, kernel="inplace", dtype="i8", raises=UsageError)
    assert "it returned its result, and did not put it in `data`" in text
    assert "cannot be changed" in failure(
        "neg", np.negative, kernel="inplace", array="jax", raises=UsageError
    )


def test_a_custom_gradient_is_what_autograd_gives():
    class Wrong(torch.autograd.Function):
        forward = staticmethod(lambda _, x: -x)
        backward = staticmethod(lambda _, dy: dy)

    text = failure("neg", lambda x: Wrong.apply(x), array="torch", kernel="backward", dtype="f16")
    assert "differentiating f(input)" in text
    assert "mismatch" in text


@pytest.mark.parametrize("array", ARRAY_LIBRARIES)
def test_two_inputs_and_two_gradients_keep_their_order(array):
    options = {"array": array, "dtype": "f16"}
    assert_kernel("sub", lambda a, b: a - b, **options)
    assert "mismatch" in failure("sub", lambda a, b: b - a, **options)
    options["kernel"] = "backward"
    assert_kernel("sub", lambda a, b, dy: (dy, -dy), **options)
    assert "mismatch" in failure("sub", lambda a, b, dy: (-dy, dy), **options)
    if array == "numpy":
        text = failure("sub", lambda a, b: a - b, raises=UsageError, **options)
        assert "numpy does not differentiate" in text
    else:
        assert_kernel("sub", lambda a, b: a - b, **options)


def test_jax_flushes_subnormals_which_can_be_allowed():
    import jax

    assert "flushes_subnormals" in failure("relu", jax.nn.relu, array="jax")
    assert_kernel("relu", jax.nn.relu, array="jax", allow=["flush"])


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda x: x.neg(), {}, "it raised AttributeError at test_python.py:"),
        (lambda x: -x.astype("f8"), {}, "it returned float64, not float16"),
        (lambda x: -x[1:], {}, "it returned the shape (1023,), not (1024,)"),
        (lambda x: None, {}, "it returned NoneType, not a numpy array"),
        (lambda x: (x, x), {}, "it returned tuple"),
        (np.negative, {"array": "pytorch"}, "did you mean 'torch'?"),
        (np.negative, {"device": "cuda"}, "numpy has no device 'cuda' here"),
        (torch.neg, {"array": "torch", "device": "cuda:99"}, "torch has no device 'cuda:99'"),
        (np.negative, {"array": "jax", "device": "cpu:99"}, "jax has no device 'cpu:99'"),
        ("neg", {}, "takes an op and then a function"),
    ],
)
def test_a_function_that_cannot_be_called_gets_no_verdict(function, options, message):
    assert message in failure("neg", function, dtype="f16", raises=UsageError, **options)


def test_an_exception_for_some_calls_and_a_changed_input_are_findings():
    text = failure("neg", lambda x: -x.reshape(-1, 2).ravel(), dtype="i8")
    assert "crash" in text
    assert "it raised ValueError at test_python.py:" in text
    text = failure("neg", lambda x: np.negative(x, out=x), dtype="i8")
    assert "out_of_bounds" in text
    assert "it changed `input`, which it may only read" in text


def test_a_file_in_a_package_is_imported_initialised_and_may_print(audit):
    Path("lib").mkdir()
    Path("lib/__init__.py").write_text("TABLE = []")
    source = """from . import TABLE
def setup():
    print("ready")
    TABLE.append(-1)
class Ops:
    minus = lambda x: x * TABLE[0]
"""
    options = ("--symbol", "Ops.minus", "--init", "setup", "--dtype", "i8")
    report = audit("neg", source, *options, name="lib/ops.py")
    assert (report["tier"], report["findings"]) == ("gold", [])


@pytest.mark.parametrize(
    ("source", "kind", "message"),
    [
        ("\ndef f(:", "compile_error", "k.py, line 2"),
        ("import os\ndef neg_forward_i8(x): os.abort()", "crash", "SIGABRT"),
    ],
)
def test_a_file_that_is_broken(audit, source, kind, message):
    (finding,) = audit("neg", source, "--dtype", "i8", name="k.py")["findings"]
    assert (finding["kind"], message in finding["message"]) == (kind, True), finding


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def minus(x): ...", "no function named minu; did you mean 'minus'?"),
        ("import absent_module", "k.py:1: No module named 'absent_module'; install it"),
    ],
)
def test_a_file_without_the_function_gets_no_verdict(command, source, message):
    Path("k.py").write_text(source)
    status, out, err = command("neg", "k.py", "--dtype", "i8", "--symbol", "minu")
    assert (status, out) == (2, "")
    assert message in err
