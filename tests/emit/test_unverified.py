"""A header says which of a listing's code never ran."""

import re

import pytest

from kernel_builds import LISTING_BACKENDS, ROOT, SOURCE_BACKENDS, shipped
from opatlas.downloads import caveats
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.listings import dispatch_listing, listing
from opatlas.records.measurement import Status
from opatlas.records.saved import load_saved
from scratch import Project, run_opatlas

ENTRY = """\
name: step
title: T
category: C
formula: 'f(x) = x'
etymology: E
op_expr: sel(gt(var, const(0)), const(1), const(0))
grad_expr: const(42)
"""
FIGURES = r"// (?:Error|Infinities) .*\n"
NO_DERIVATIVE = "The backward kernel has never been run: PyTorch has no derivative"


def notice(source):
    """The first one, on one line; empty if there is none."""
    found = re.search(r"^(//|;|#) UNVERIFIED +(.*?)\n\1\n", source, re.M | re.S)
    return re.sub(r"\n\S+ +", " ", found[2]) if found else ""


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, "elu", "gelu_tanh")
    project.entry("step").write_text(ENTRY + "reference: '(x > 0).to(x.dtype)'\n")
    project.entry("bare").write_text(ENTRY)
    return project


def emitted(project, arguments):
    done = project.run(f"emit {arguments}")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("gelu_tanh --variant sigmoid", "Its backward kernel has never been run"),
        ("elu --param alpha=2", "These are not the entry's parameters"),
        ("bare", "The entry has no reference"),
        ("step", NO_DERIVATIVE),
    ],
)
def test_emit_says_what_is_unverified(project, arguments, said):
    for backend in SOURCE_BACKENDS:
        assert said in notice(emitted(project, f"{arguments} --backend {backend}")), backend


@pytest.mark.parametrize("arguments", ["elu", "elu --param alpha=1", "step --dtype i32"])
def test_code_that_verify_runs_has_no_notice(project, arguments):
    assert "UNVERIFIED" not in emitted(project, f"{arguments} --backend c")


def test_a_saved_result_of_another_reference_does_not_vouch_for_a_backward_kernel(project):
    assert project.run("verify elu --backend c --dtype f32 --save").returncode == 0
    project.edit("elu", "F.elu(x, alpha)", "(x > 0).to(x.dtype)")
    assert NO_DERIVATIVE in notice(emitted(project, "elu --backend c"))


def test_without_pytorch_or_a_saved_result_the_backward_kernel_is_in_doubt(project, monkeypatch):
    monkeypatch.setattr(caveats, "pytorch_description", lambda: None)
    assert "PyTorch could not be asked" in notice(emitted(project, "step --backend c"))


def test_a_shipped_op_is_emitted_without_asking_pytorch(monkeypatch, tmp_path):
    monkeypatch.delattr(caveats, "derivative_caveats")
    saved = load_saved(shipped().root, [entry.id for entry in shipped().entries]).measurements
    recorded = {m.op for m in saved if m.kernel is Kernel.BACKWARD and m.status is Status.MEASURED}
    assert len(recorded) >= 59
    for entry in shipped().select(sorted(recorded)):
        assert not caveats.backward_caveats(shipped(), entry, F32, cache=None), entry.id
    status, source, _ = run_opatlas("emit", "gelu", "--backend=c", f"--catalog={ROOT}/catalog")
    plain = listing(shipped().find("gelu"), BACKENDS["c"], F32).source
    assert (status, re.sub(FIGURES, "", source)) == (0, plain)


def test_a_header_has_the_figures_of_that_very_kernels_runs_alone():
    def figures(*arguments):
        _, source, _ = run_opatlas("emit", *arguments, f"--catalog={ROOT}/catalog")
        return re.findall(FIGURES, source)

    error, infinities = figures("gelu", "--backend=cuda_c")
    assert "1.68e7 ULP, which is 9.7e-35 at x = -12.44194 (sampled, GPU)" in error
    assert "NaN at -inf, and +inf at +inf" in infinities
    assert not figures("gelu", "--backend=cuda_c", "--variant=erfc")
    assert not figures("elu", "--backend=cuda_c", "--param=alpha=2")
    assert not figures("gelu", "--backend=triton")


def test_a_self_check_keeps_the_notice_and_cudas_adds_its_own(project):
    assert NO_DERIVATIVE in notice(emitted(project, "step --backend c --standalone"))
    assert not notice(emitted(project, "elu --backend c --standalone"))
    cuda = emitted(project, "elu --backend cuda_c --standalone")
    assert "main has not run on a GPU" in notice(cuda)


def test_the_site_publishes_the_notice_with_each_listing(project):
    done = project.run("export out --op step --op bare --backend c")
    assert done.returncode == 0, done.stderr
    (ops,) = (project.folder / "out").glob("*/ops")
    for op, said in (("step", NO_DERIVATIVE), ("bare", "The entry has no reference")):
        for backend in (BACKENDS[name] for name in LISTING_BACKENDS):
            folder = ops / op / backend.id
            assert said in notice((folder / f"{op}_f32.{backend.extension}").read_text("utf-8"))
            assert said in (folder / "index.md").read_text("utf-8")
    assert NO_DERIVATIVE in notice((ops / "step/c/step_f32_check.c").read_text("utf-8"))
    case = (ops / "bare/spirv/unary_bare.ll").read_text("utf-8")
    assert "this case is UNVERIFIED" in case
    assert " unary_bare.ll " in case


@pytest.mark.parametrize("backend", [b.id for b in BACKENDS.values() if b.dispatch])
def test_the_dispatch_header_gives_the_parameters_that_are_baked_in(backend):
    header = dispatch_listing(shipped(), BACKENDS[backend]).source.partition("\n\n")[0]
    assert "F.leaky_relu(x, alpha)  with alpha = 0.01\n" in header
    assert "F.softplus(x, beta, threshold)  with beta = 1.0, threshold = 20.0\n" in header
    assert "F.relu(x)\n" in header
