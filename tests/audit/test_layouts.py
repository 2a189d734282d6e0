"""Python functions that are right on plain arrays at the usual parameters, if no others."""

import functools
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from opatlas.testing import assert_kernel, report_json

pytestmark = pytest.mark.usefixtures("short_trials")
audited = functools.partial(assert_kernel, array="torch", dtype="f16")
KEPT = {}


@pytest.fixture(autouse=True)
def nothing_kept():
    KEPT.clear()


def first_dimension_only(x):
    y = torch.zeros_like(x).contiguous()
    y.view(-1)[: len(x)] = -x.reshape(-1)[: len(x)]
    return y


def dense(x):
    return x.as_strided((x.numel(),), (1,)).view(x.shape)


def shared_buffer(x):
    return KEPT.setdefault(x.shape, torch.empty(x.shape, dtype=x.dtype)).copy_(-x)


def remembers(x):
    if KEPT.get("x") is not x:
        KEPT.update(x=x, y=-x)
    return KEPT["y"].clone()


def over_the_gaps(x):
    (x if x._base is None else x._base).neg_()


def rms(x, weight, eps):
    return F.rms_norm(x.float(), x.shape[-1:], weight.float(), eps).to(x.dtype)


@pytest.mark.parametrize(
    ("op", "function", "label", "words"),
    [
        ("neg", first_dimension_only, "mismatch (layout)", "more dimensions (shape (6, 1024)):"),
        ("neg", lambda x: -dense(x), "mismatch (layout)", "transposed views and slices"),
        ("neg", lambda x: -x.flatten(), "crash (layout)", "(6144,), not (6, 1024)"),
        ("sub", lambda a, b: a - dense(b), "mismatch (layout)", "strided views (as `b`)"),
        ("softmax", lambda x: x.softmax(1), "mismatch (layout)", "(shape (2, 4, 64))"),
        ("neg", shared_buffer, "mismatch (stale_result)", "A later call overwrites"),
        ("neg", remembers, "mismatch (stale_result)", "the same array again"),
        ("elu", lambda x, alpha=1.0: F.elu(x), "mismatch (parameter)", "`alpha`, and is wrong"),
        ("rms_norm", lambda x, w, eps: rms(x, w, 1e-6), "mismatch (parameter)", "is 1.75e-06"),
    ],
)
def test_a_silent_fault_is_one_finding_with_its_cause(op, function, label, words):
    with pytest.raises(AssertionError) as failed:
        audited(op, function)
    text = " ".join(str(failed.value).split())
    assert (": 1 finding " in text, f"{label}: " in text, words in text) == (True,) * 3, text


def test_an_in_place_kernel_must_leave_the_gaps_of_a_view():
    with pytest.raises(AssertionError, match=r"out_of_bounds \(layout\)"):
        audited("neg", over_the_gaps, kernel="inplace", dtype="i8")


def test_a_refusal_is_a_note_and_what_is_left_out_is_listed():
    def strict(x):
        assert x.ndim == 1 and x.flags.contiguous
        return np.negative(x)

    report = report_json(assert_kernel("neg", strict, dtype="i8"))
    (note,) = report["notes"]
    assert note["kind"] == "refused"
    assert "(shape (6, 1024)) and strided views: it raised AssertionError" in note["message"]
    assert "ranks" not in str(report["not_tried"])
    report = report_json(audited("neg", first_dimension_only, dtype="i8", allow=["layout"]))
    assert ("ranks" in str(report["not_tried"]), "twice" in str(report)) == (True, False)


def test_parameters_go_by_name_wherever_they_stand():
    report = audited(
        "elu", lambda alpha, x: F.elu(x, alpha), params={"alpha": 2}, kernel="backward"
    )
    assert report.toolchain.endswith("differentiating f(input, alpha=alpha)")
    assert "parameters" not in report.not_tried
    assert "parameters" not in audited("rms_norm", rms).not_tried
    assert "parameters" in audited("elu", lambda x: F.elu(x)).not_tried


def test_the_device_is_the_current_one_from_the_import_on():
    """JAX can split a CPU into two devices, but only in a process that has not used it yet."""
    script = """if True:
        import jax.numpy as jnp
        from opatlas.expr.signature import Kernel, Signature
        from opatlas.formats.dtypes import I8
        from opatlas.subjects.arrays import ARRAY_LIBRARIES
        from opatlas.subjects.python import PythonKernel
        def current(x=None):
            print(jnp.zeros(1).device.id)
            return current if x is None else x
        library = ARRAY_LIBRARIES["jax"]
        PythonKernel("", current, Signature(Kernel.FORWARD), library, "cpu:1").load(I8)
    """
    settings = os.environ | {"XLA_FLAGS": "--xla_force_host_platform_device_count=2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=settings) == b"1\n1\n"
