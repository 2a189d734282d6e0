"""No false green, and no saved result lost."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from kernel_builds import ROOT
from opatlas.catalog.load import load_catalog
from opatlas.emit.registry import BACKENDS
from opatlas.errors import OpatlasError
from opatlas.formats.dtypes import F32
from opatlas.measure.plan import plan
from opatlas.measure.verify.cells import resolve_cells
from opatlas.measure.verify.dispatch import with_other_modules_marked
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.cache import Cache
from opatlas.records.measurement import Lack, Status
from opatlas.records.saved import load_saved
from scratch import Project, save

QUICK = "verify --backend c --dtype f32 --kernel forward --json"
H100 = ROOT / "catalog/results/nvidia-h100-80gb-hbm3"


def written(folder, op, term, reference):
    project = Project(folder)
    project.entry(op).write_text(
        f"name: {op}\ntitle: T\ncategory: C\nformula: 'f(x) = x'\netymology: E\n"
        f"op_expr: {term}\nreference: '{reference}'\n"
    )
    return project


def cell(done):
    (only,) = json.loads(done.stdout)["cells"]
    return only


def saved(project, op):
    return load_saved(project.folder / "catalog", [op]).measurements


def test_each_toolchain_keeps_its_own_saved_record(tmp_path):
    project = Project(tmp_path, "sigmoid")
    unguarded = "cc -ffast-math -DOPATLAS_IEEE_MATH"  # a listing would refuse to compile
    assert project.run(f"{QUICK} --save", CC=unguarded).returncode == 1
    assert cell(project.run(f"{QUICK} --save"))["tier"] == "mismatch"
    tiers = {"-ffast-math" in r.provenance.toolchain: r.tier for r in saved(project, "sigmoid")}
    assert tiers[True] == "mismatch" != tiers[False]


def save_each(root, records):
    for record in records:
        save(root, [record])


def test_runs_that_save_at_once_lose_nothing(tmp_path):
    shipped = load_saved(ROOT / "catalog", ["relu"]).measurements
    records = [record for record in shipped if record.provenance.device_kind == "gpu"]
    (alone := tmp_path / "alone").mkdir()
    save(alone, records)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save_each, [tmp_path] * 4, [records[i::4] for i in range(4)]))
    for path in tmp_path.glob("results/*/*"):
        assert path.read_bytes() == (alone / path.relative_to(tmp_path)).read_bytes()
    assert len(load_saved(tmp_path, ["relu"]).measurements) == len(records) > 50


def test_a_cache_that_cannot_be_written_changes_no_result(tmp_path):
    project = Project(tmp_path, "neg")
    (tmp_path / "cache").write_text("not a folder")
    done = project.run(f"{QUICK} --save")
    assert (done.returncode, cell(done)["tier"], cell(done)["error_ulp"]) == (0, "gold", 0)
    assert "cannot be written" in done.stderr and "OPATLAS_CACHE" in done.stderr
    assert [record.status for record in saved(project, "neg")] == ["measured"]


def test_an_error_is_saved_beside_a_measurement_until_the_next_one(tmp_path):
    good = next(r for r in load_saved(ROOT / "catalog", ["neg"]).measurements if r.tier)
    own = good.model_dump(include={*good.key._fields, "fingerprint", "provenance"})
    error = type(good)(**own, status=Status.ERROR, reason="killed")
    for record, statuses in ((good, 1), (error, 2), (good, 1)):
        save(tmp_path, [record])
        kept = load_saved(tmp_path, ["neg"]).measurements
        assert (kept[0], len(kept)) == (good, statuses)


def test_saving_keeps_the_fields_of_a_later_release(tmp_path):
    path = tmp_path / "results" / H100.name / "neg.cuda_c.json"
    path.parent.mkdir(parents=True)
    later = (H100 / path.name).read_text().replace('"date"', '"clock":[1e-7,"µ"],"date"', 1)
    path.write_text(later.replace('"format": 1,', '"format": 1, "signed": "yes",'))
    before = path.read_bytes()
    save(tmp_path, load_saved(tmp_path, ["neg"]).measurements[-1:])
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("field", "cause"), [("tier", "has a tier"), ("provenance", "where it ran")]
)
def test_a_measured_record_without_its_facts_is_refused(tmp_path, field, cause):
    document = json.loads((H100 / "neg.cuda_c.json").read_text())
    del document["measurements"][1][field]
    (tmp_path / "results/gpu").mkdir(parents=True)
    (tmp_path / "results/gpu/neg.cuda_c.json").write_text(json.dumps(document))
    with pytest.raises(OpatlasError, match=f"neg.cuda_c.json:3:1: damaged.*{cause}"):
        load_saved(tmp_path, ["neg"])


def test_the_input_of_a_stale_exhaustive_mismatch_is_tried_again(tmp_path):
    notch = "lt(call(abs, sub(mul(var, const(10)), const(31.3))), const(0.0005))"
    project = written(tmp_path, "notch", f"sel({notch}, const(0), var)", "x * 1")
    assert cell(project.run(QUICK))["tier"] == "gold"
    assert project.run(f"{QUICK} --exhaustive --shard 258/1024 --save").returncode == 1
    project.edit("notch", "x * 1", "1 * x")
    done = project.run(QUICK)
    assert (done.returncode, cell(done)["further"]) == (1, ["earlier_failures"])
    assert cell(done)["example"]["input"].startswith("3.1")
    project.edit("notch", "const(0), var", "var, var")
    assert project.run(QUICK).returncode == 0


def test_a_term_that_is_wrong_between_two_constants_of_its_reference_fails(tmp_path):
    project = written(tmp_path, "op", "var", "torch.where((x > 3.1299) & (x < 3.1301), 0 * x, x)")
    done = project.run("verify --backend c --dtype f32 --dtype f64 --json")
    cells = json.loads(done.stdout)["cells"]
    assert (done.returncode, len(cells)) == (1, 6)
    assert {(c["tier"], *c["further"]) for c in cells} == {("mismatch", "reference_constants")}


@pytest.mark.parametrize(("factor", "fails"), [("0", True), ("6e-8", True), ("5e-8", False)])
def test_another_function_within_the_tolerance_fails(tmp_path, factor, fails):
    term = f"mul(const({factor}), call(tanh, var))"
    done = written(tmp_path, "zero", term, "5e-8 * torch.tanh(x)").run(QUICK)
    assert (done.returncode, "are different functions" in done.stderr) == (fails, fails)


def test_require_fails_without_a_gpu_even_if_no_cell_is_selected(tmp_path):
    project = Project(tmp_path, "gelu")
    for selection in ("--dtype i8", "--shard 2/2"):
        command = f"verify --backend cuda_c --require cuda_c {selection}"
        done = project.run(command, CUDA_VISIBLE_DEVICES="")
        assert (done.returncode, "--require cuda_c: it did not run" in done.stderr) == (1, True)


def test_exhaustive_says_what_it_does_not_cover(tmp_path):
    project = Project(tmp_path, "neg")
    done = project.run("verify --backend c --exhaustive --dtype f64")
    assert (done.returncode, "add --dtype f32" in done.stderr) == (2, True)
    done = project.run(f"{QUICK} --dtype f64 --dtype f16 --exhaustive --shard 1/16384")
    assert "c: no exhaustive run was made in f64\n" in done.stderr


def test_the_answer_that_gave_the_tier_is_named(tmp_path):
    # PyTorch's vector code overflows early, and its scalar code does not.
    done = Project(tmp_path, "cosh").run(QUICK)
    example = cell(done)["example"]
    if example["expected"] != "inf":
        pytest.skip("this PyTorch's cosh does not overflow early")
    assert cell(done)["tier"] == "silver"
    assert example["matched"]["answer"] in ("strided", "f64")
    assert float(example["matched"]["value"]) == pytest.approx(float(example["got"]), rel=5e-7)


def test_an_older_record_knows_when_another_answer_gave_its_tier():
    records = load_saved(ROOT / "catalog", ["cosh", "tanh"]).measurements
    records = [r for r in records if r.provenance.device_kind == "gpu"]
    silver = [r for r in records if (r.dtype, r.tier, r.kernel) == ("f32", "silver", "forward")]
    assert {(r.op, r.matched_unnamed) for r in silver} == {("cosh", True), ("tanh", False)}


def without_running(catalog, backends):
    verifier = Verifier(catalog, Cache(catalog.root / "cache"), dict.fromkeys(BACKENDS, "absent"))
    planned = list(plan(catalog, catalog.entries, [BACKENDS[b] for b in backends], [F32]))
    verifier.verify(planned)
    return verifier, planned


@pytest.mark.parametrize(
    ("lack", "others"), [(Lack.OP, "unsupported"), (Lack.BACKEND, "unmeasured")]
)
def test_an_unsupported_cell_hides_no_record(lack, others):
    catalog = load_catalog(ROOT / "catalog")
    catalog = replace(catalog, entries=(catalog.find("neg"),))
    verifier, planned = without_running(catalog, ["c", "mlir", "cuda_c"])
    verifier.records[planned[0].key] = planned[0].record(Status.UNSUPPORTED, reason="no", lack=lack)
    on_gpu = [r for r in load_saved(catalog.root, ["neg"]).measurements if r.backend == "cuda_c"]
    cells = resolve_cells(verifier, planned, on_gpu)
    forward = {c.key.backend: c.shown.status for c in cells if c.key.kernel == "forward"}
    assert forward == {"c": "unsupported", "mlir": others, "cuda_c": "measured"}


def in_another_module(catalog, backend):
    verifier, planned = without_running(catalog, [backend])
    records = load_saved(catalog.root, [entry.id for entry in catalog.entries])
    cells = resolve_cells(verifier, planned, records.measurements)
    cells = with_other_modules_marked(cells, catalog, catalog.entries, records)
    return {c.shown.other_module for c in cells if c.key.kernel == "dispatch" and c.shown.tier}


def test_a_dispatch_record_knows_its_module(tmp_path):
    project = Project(tmp_path, "neg")
    command = "verify --backend opencl_c --kernel dispatch --require opencl_c --save"
    if project.run(command).returncode:
        pytest.skip("there is no OpenCL device")
    assert in_another_module(load_catalog(tmp_path / "catalog"), "opencl_c") == {False}
    shutil.copy(ROOT / "catalog/ops/abs.yaml", tmp_path / "catalog/ops")
    assert in_another_module(load_catalog(tmp_path / "catalog"), "opencl_c") == {True}


def test_an_older_dispatch_record_is_of_the_listed_module_only_with_the_same_cases(tmp_path):
    Project(tmp_path, "abs", "neg", "relu")
    for op in ("abs", "neg", "relu"):
        (folder := tmp_path / "catalog/results/h100").mkdir(parents=True, exist_ok=True)
        shutil.copy(H100 / f"{op}.cuda_c.json", folder)
    catalog = load_catalog(tmp_path / "catalog")
    ran = catalog.entries
    added = replace(ran[0], id="zzz", dispatch_id=None)
    for entries, other in ((ran, False), (ran[1:], True), ((*ran, added), True)):
        assert in_another_module(replace(catalog, entries=entries), "cuda_c") == {other}


def test_special_values_follow_the_marked_points(tmp_path):
    project = Project(tmp_path, "gelu")
    project.run(QUICK)
    project.edit("gelu", "at: -0.7517915246935645", "at: 1.25")
    project.run(f"{QUICK} --save")
    assert "1.25" in [row.input for row in saved(project, "gelu")[0].special_values]
