"""The pages of a loss, a cast and a runtime listing, from real runs of their C kernels."""

import re

import pytest

from kernel_builds import shipped
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import DTYPES, F32
from opatlas.measure.plan import plan
from opatlas.measure.verify.cells import resolve_cells
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.cell import resolve
from opatlas.records.evidence import Evidence
from opatlas.records.measurement import Flavour
from opatlas.records.tiers import Tier
from opatlas.runtime.probe import probe
from opatlas.site.build import build_site
from opatlas.site.layout import SiteLayout
from page_text import words

ENTRIES = shipped().select(["cross_entropy", "to_e5m2", "leaky_relu"])


@pytest.fixture(scope="module")
def site(cache):
    """One runtime kernel is made to fail."""

    def cells(flavour):
        verifier = Verifier(shipped(), cache, probe(["c"]))
        planned = list(plan(shipped(), ENTRIES, [BACKENDS["c"]], [F32], flavour))
        verifier.verify(planned)
        return resolve_cells(verifier, planned, [])

    *sound, last = cells(Flavour.RUNTIME)
    failed = last.shown.model_copy(update={"tier": Tier.MISMATCH})
    runtime = (*sound, resolve(failed.fingerprint, [failed]))
    evidence = Evidence(cells(Flavour.ORDINARY), runtime=runtime)
    return build_site(shipped(), ENTRIES, evidence, SiteLayout(), cache)


def body(site, folder):
    return next(page.body for page in site.pages if page.folder == folder)


def test_a_loss_names_its_arrays_and_has_no_in_place_mark(site):
    page = words(body(site, "ops/cross_entropy"))
    assert "target (no gradient): one value for each row, in i32" in page
    assert "output: one value for each row, in f32" in page
    assert "a mark for the forward and backward kernel" in page
    assert "ordinary 1, 2, 4 target = 1 2.17" in page


def test_a_cast_is_never_said_to_be_graded_against_pytorch(site):
    overview = words(body(site, "ops/to_e5m2"))
    for part in ("Watch for.*?Where the name", "Special values.*?Variants"):
        assert "PyTorch" not in re.search(part, overview)[0]
    assert "Agreement with its input, rounded once to e5m2" in overview
    assert "Against the definition" in body(site, "ops/to_e5m2/c")


def test_a_runtime_listing_is_offered_and_its_failure_colours_the_matrix(site):
    source = site.files["ops/leaky_relu/c/leaky_relu_runtime_f32.c"].decode()
    assert re.search(r"leaky_relu_runtime_forward_f32\([^)]*float alpha\)", source)
    assert 'id="f32-runtime"' in body(site, "ops/leaky_relu/c")
    assert "1 kernel failed, in C" in words(body(site, "ops/leaky_relu"))
    status = body(site, "status")
    square = r'data-members="(\d+)"><a href="../ops/leaky_relu/c/#f32-runtime">(.*?)</a>'
    members, mark = re.search(square, status).groups()
    assert "mismatch" in mark
    kinds = re.findall("<option>(.*?)<", re.search(r'name="kernel".*?</select>', status)[0])
    at = list(DTYPES).index("f32") * len(kinds) + kinds.index("runtime")
    assert re.search(f'data-rank="{members[2 * at]}" data-mark="mismatch"', status)
