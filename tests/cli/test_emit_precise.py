"""`emit --precise` gives out only what the records allow, and earlier failures are tried again."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from kernel_builds import ROOT, shipped
from opatlas.catalog.load import load_catalog
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import F16, F32
from opatlas.measure.bench import schedule as bench
from opatlas.measure.plan import offered, plan
from opatlas.measure.precise.schedule import precise_cells, verify_precise
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.cache import Cache
from opatlas.records.measurement import Flavour
from opatlas.runtime.probe import probe
from opatlas.runtime.runner import Toolchain
from opatlas.site.views.precise import is_offered
from scratch import Project

VERIFY = "verify --precise --backend c --dtype f32"
ENTRY = "name: N\ntitle: T\ncategory: C\nformula: f(x)\netymology: E\ngrad_expr: none\n"
TERMS = {
    "scaled": "params: {a: 2}\nop_expr: mul(const(a), var)\nreference: a * x\n"
    "variants: [{id: sum, op_expr: 'add(var, var)'}]",
    "lossy": "params: {a: 1}\nop_expr: sub(call(exp, var), const(a))\nreference: x.exp() - a",
}
NO_F64 = Toolchain("OpenCL", "A small GPU", "gpu", lacks=frozenset({"f64"}))


def project_of(folder, *cases):
    project = Project(folder)
    for op, keys in TERMS.items():
        project.entry(op).write_text(f"{ENTRY}{keys}\n")
    for op in cases:
        shutil.copy(ROOT / f"tests/entries/{op}.yaml", project.entry(op))
    return project


@pytest.fixture(scope="module")
def verified(tmp_path_factory):
    """With nothing saved."""
    project = project_of(tmp_path_factory.mktemp("precise"), "precwrong")
    assert project.run(VERIFY).returncode == 1
    return project


def emit(project, arguments):
    return project.run(f"emit --precise {arguments}")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("scaled --backend c", None),
        ("scaled --backend c --name twice", None),
        ("scaled --backend cuda_c", "The same terms passed on another"),
        ("scaled --backend c --dtype f16", "No run on record shows"),
        ("scaled --backend c --param a=3", "No run on record shows"),
        ("scaled --backend c --variant sum", "No run on record shows"),
    ],
)
def test_only_a_listing_that_passed_has_no_notice(verified, arguments, said):
    done = emit(verified, arguments)
    assert (done.returncode, "UNVERIFIED" in done.stdout) == (0, bool(said))
    assert not said or said in done.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        "lossy --backend c",
        "lossy --backend triton",
        "lossy --backend c --param a=2",
        "scaled lossy --backend c",
    ],
)
def test_a_failed_listing_is_refused_with_its_input(verified, arguments):
    done = emit(verified, arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert "at x = " in done.stderr and "terms under `precise`" in done.stderr


def test_no_backend_of_a_page_offers_terms_that_failed_on_one(verified):
    catalog = load_catalog(verified.folder / "catalog")
    toolchains = {**probe(["c"]), "cuda_c": "no GPU"}
    verifier = Verifier(catalog, Cache(verified.folder / "cache"), toolchains)
    backends = [BACKENDS[name] for name in toolchains]
    planned = list(
        plan(catalog, catalog.select(["scaled", "lossy"]), backends, [F32], Flavour.PRECISE)
    )
    verify_precise(verifier, planned)
    cuda = [cell for cell in precise_cells(verifier, planned, []) if cell.key.backend == "cuda_c"]
    assert {cell.key.op for cell in cuda if is_offered([cell])} == {"scaled"}


def test_a_term_that_is_not_its_reference_has_no_precise_kernel(verified):
    done = emit(verified, "precwrong --backend c --dtype bf16")
    assert (done.returncode, done.stdout) == (1, "")
    assert "different functions" in done.stderr


def test_emit_imports_no_pytorch_and_starts_no_process(verified):
    script = (
        "import sys\n"
        "from opatlas.cli.main import main\n"
        "from opatlas.runtime import jobs\n"
        "del jobs.Worker.__init__\n"
        "try: main()\n"
        "finally: assert 'torch' not in sys.modules\n"
    )
    command = [sys.executable, "-c", script, "emit", "tanh", "--precise", "--backend=c"]
    project = Project(verified.folder / "fresh", "tanh")
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert (done.returncode, "UNVERIFIED" in done.stdout) == (0, True), done.stderr


def test_a_saved_failure_is_tried_again_when_it_is_stale(tmp_path):
    project = project_of(tmp_path, "shifted")
    forward = f"{VERIFY} shifted --kernel forward --json"
    # The 2¹⁸ values around the root, at 40.3.
    swept = project.run(f"{forward} --exhaustive --shard 4233/16384 --save")
    runs = json.loads(swept.stdout)["precise"][0]["measurements"]
    assert [run["passed"] for run in runs] == [False, True]
    assert emit(project, "shifted --backend c").returncode == 1

    shutil.rmtree(tmp_path / "cache")
    assert emit(project, "shifted --backend c").returncode == 1
    project.edit("shifted", "torch.exp(x)", "x.exp()")
    assert "UNVERIFIED" in emit(project, "shifted --backend c").stdout
    done = project.run(forward)
    (cell,) = json.loads(done.stdout)["precise"]
    assert (done.returncode, cell["passed"]) == (1, False)
    assert "earlier_failures" in cell["further"]
    assert emit(project, "shifted --backend c").returncode == 1


def test_every_op_that_has_precise_kernels_is_verified_unasked():
    assert set(offered(shipped().entries, Flavour.PRECISE)) == {
        e for e in shipped().entries if e.signature(e.kernels[0]).is_plain
    }


def test_a_device_without_f64_leaves_unmeasured_only_what_computes_in_it(tmp_path, monkeypatch):
    exp, opencl = shipped().find("exp"), BACKENDS["opencl_c"]
    verifier = Verifier(shipped(), Cache(tmp_path), {opencl.id: NO_F64})
    verify_precise(verifier, list(plan(shipped(), [exp], [opencl], [F32], Flavour.PRECISE)))
    found = {(record.status, record.reason) for record in verifier.records.values()}
    assert found == {
        ("unmeasured", "A small GPU has no f64, in which the precise listing computes")
    }
    for entry, dtype in (shipped().find("relu"), F32), (replace(exp, grad_expr=False), F16):
        (cell, *_) = plan(shipped(), [entry], [opencl], [dtype], Flavour.PRECISE)
        assert not cell.why_device_lacks(NO_F64)

    monkeypatch.setattr(bench, "probe", lambda backends: {opencl.id: NO_F64})
    outcome = bench.run_benchmarks([exp], [opencl], [F32], flavour=Flavour.PRECISE)
    assert (outcome.rows, outcome.failures) == ([], [])
    assert "has no f64" in outcome.skipped["exp opencl_c f32 precise"]
