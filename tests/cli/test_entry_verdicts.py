"""The verdicts on entries whose kernels mislead, from `verify` and on their pages."""

import json
import shutil

import pytest

from kernel_builds import ROOT
from opatlas import assemble, pipeline
from opatlas.catalog.load import load_catalog
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import F32
from opatlas.measure.plan import plan
from opatlas.records.cache import Cache
from opatlas.records.measurement import Measurement
from opatlas.records.saved import load_saved
from opatlas.site.layout import SiteLayout
from page_text import words
from scratch import Project

QUICK = "--backend c --dtype f32 --json"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("project"))
    shutil.copytree(ROOT / "tests/entries", project.folder / "catalog/ops", dirs_exist_ok=True)
    return project


@pytest.fixture(scope="module")
def built(project):
    """The pages by folder, and the failures, of a build in f32 alone."""
    catalog = load_catalog(project.folder / "catalog")
    entries = catalog.select(["exp10", "huber", "xielu"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "plan", lambda *ops, **how: plan(*ops, dtypes=[F32], **how))
        patch.setattr(pipeline, "vector_files", lambda *_: {})
        cache = Cache(project.folder / "cache")
        site, failures = assemble.assemble(catalog, entries, [BACKENDS["c"]], SiteLayout(), cache)
    return {page.folder: words(page.body) for page in site.pages}, failures


def test_a_false_claim_fails_verify_though_every_kernel_passes(project):
    done = project.run(f"verify huber badbounds {QUICK} --kernel forward --save")
    document = json.loads(done.stdout)
    assert done.returncode == 1
    assert "mismatch" not in {cell["tier"] for cell in document["cells"]}
    assert [(e["op"], e["failed"]) for e in document["entries"]] == [
        ("badbounds", True),
        ("huber", True),
    ]
    assert "huber: mismatch: " in done.stderr
    assert "at delta = 1.75" in done.stderr
    (saved,) = load_saved(project.folder / "catalog", ["huber"]).entry_checks
    assert saved.counterexamples[0].params == {"delta": 1.75}
    assert saved.provenance.pytorch


def test_a_row_kernel_meets_its_constants_and_zero_weights(project):
    done = project.run(f"verify rowcap rowzero {QUICK} --kernel forward")
    verdicts = [(c["tier"], c["further"]) for c in json.loads(done.stdout)["cells"]]
    assert verdicts == [("mismatch", ["constants_and_zeros"])] * 2


def test_a_gradient_that_only_pytorch_loses_passes(project):
    done = project.run("verify xielu star_relu --backend c --dtype f64 --kernel backward --json")
    assert (done.returncode, [c["truer"] for c in json.loads(done.stdout)["cells"]]) == (0, [1, 1])


def test_the_pages_say_what_verify_does(built):
    pages, failures = built
    assert [line.partition(":")[0] for line in failures[:2]] == ["exp10", "huber"]
    assert {" ".join(line.split()[:2]) for line in failures[2:]} == {"runtime huber"}
    for folder in ("ops/exp10", "ops/exp10/c"):
        assert "The term and the reference are different functions" in pages[folder]
        assert "no kernel of it is recommended" in pages[folder]
        for blame in ("PyTorch's worst", "PyTorch returns", "PyTorch's: at", "(PyTorch:"):
            assert blame not in pages[folder]
    assert "the ordinary one" not in pages["ops/exp10"]
    assert "fail their own checks" in pages["status"]
    assert "PyTorch loses the true gradient or its limit" in pages["ops/xielu"]
    assert "With delta = 1.75" in pages["ops/huber"]
    assert "No backward kernel is offered" in pages["ops/exp10"]
    assert [folder for folder, text in pages.items() if "no derivative" in text] == []


def test_a_record_with_the_warning_of_another_function_opens():
    path = ROOT / "tests/records/format-1/results/nvidia-h100-80gb-hbm3/elu.cuda_c.json"
    record = json.loads(path.read_text())["measurements"][0]
    example = {"input": "1.0", "input_bits": "0x3f800000", "got": "0.0", "expected": "3.8e-08"}
    assert Measurement(**record, other_function=example).tier == record["tier"]
