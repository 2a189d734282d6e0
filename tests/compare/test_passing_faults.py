"""A fault of the machine is no fact about a framework, and replaces no measurement."""

import errno

import pytest
import torch

from kernel_builds import shipped
from opatlas.errors import OpatlasError
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F16, F32, dtype_named
from opatlas.runtime.worker import Failure
from opatlas.samples.elements import inputs_for
from opatlas.subjects.frameworks import Session
from opatlas.truth import pytorch
from scratch import Project

COMMAND = "compare sign --framework numpy --dtype f16 --save"


def out_of_memory():
    with pytest.raises(RuntimeError) as raised:
        torch.empty(2**60, dtype=torch.uint8)
    return raised.value


def wrapped():
    error = RuntimeError("the kernel could not be run")
    error.__cause__ = MemoryError()
    return error


FAULTS = [
    MemoryError(),
    TimeoutError(),
    OSError(errno.ENOSPC, "No space left on device"),
    ImportError("failed to map segment from shared object"),
    out_of_memory(),
    wrapped(),
]


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """Runs the command with this fault in f16, and gives its outcome and the saved files."""
    project, function = Project(tmp_path, "sign"), Session._function

    def in_this_process(run, jobs, batching, **options):
        for job in jobs:
            try:
                yield job, run(batching.prepare([job]), job)
            except Exception as error:
                yield job, Failure(repr(error), Exception)

    def run(fault=None):
        def faulty(session, *arguments):
            if fault and session.dtype == F16:
                raise fault
            return function(session, *arguments)

        monkeypatch.setattr(Session, "_function", faulty)
        done = project.run(COMMAND)
        return done, [path.read_bytes() for path in tmp_path.glob("catalog/results/*/*")]

    monkeypatch.setattr("opatlas.measure.task.run_jobs", in_this_process)
    return run


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: type(fault).__name__)
def test_it_is_an_error_and_is_not_saved(compare, fault):
    done, saved = compare(fault)
    assert (done.returncode, saved) == (1, []) and "unsupported" not in done.stdout


def test_however_it_is_worded_it_replaces_no_measurement(compare):
    _, measured = compare()
    assert measured
    for fault in (MemoryError(), RuntimeError("status 17")):
        done, saved = compare(fault)
        assert (done.returncode, saved) == (1, measured) and "unsupported" not in done.stdout


@pytest.mark.parametrize(
    ("dtype", "kernel", "owner", "name"),
    [
        (F32, Kernel.BACKWARD, torch.autograd, "grad"),
        (dtype_named("i32"), Kernel.FORWARD, pytorch, "_compiled"),
    ],
)
def test_in_the_reference_it_is_no_lack_of_pytorch(monkeypatch, dtype, kernel, owner, name):
    def fail(*arguments):
        raise out_of_memory()

    entry = shipped().find("abs")
    monkeypatch.setattr(owner, name, fail)
    with pytest.raises(OpatlasError, match="fails in PyTorch") as raised:
        pytorch.answers(entry, inputs_for(entry, dtype, kernel), dtype)
    assert not isinstance(raised.value, pytorch.NoSuchReferenceError)
