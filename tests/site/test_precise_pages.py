"""What the pages say of precise kernels, from real runs in C. Only the speeds are made up."""

import re
from dataclasses import replace

import pytest

from kernel_builds import shipped
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F16, F32
from opatlas.listings import precise_listing
from opatlas.measure.plan import plan
from opatlas.measure.precise.ordinary import with_ordinary
from opatlas.measure.precise.schedule import precise_cells, verify_precise
from opatlas.measure.verify.cells import resolve_cells
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.evidence import Evidence
from opatlas.records.measurement import Flavour
from opatlas.records.precise import ErrorBasis
from opatlas.records.throughput import Regime, Throughput
from opatlas.runtime.probe import probe
from opatlas.site.build import build_site
from opatlas.site.layout import SiteLayout
from page_text import words

# Without its precise terms, GELU cancels in f64 too.
ENTRIES = [replace(shipped().find("gelu"), precise=None), *shipped().select(["relu", "tanh"])]


@pytest.fixture(scope="module")
def evidence(cache):
    verifier = Verifier(shipped(), cache, probe(["c"]))
    planned = list(plan(shipped(), ENTRIES, [BACKENDS["c"]], [F32, F16]))
    verifier.verify(planned)
    cells = resolve_cells(verifier, planned, [])
    precise = list(plan(shipped(), ENTRIES, [BACKENDS["c"]], [F32, F16], Flavour.PRECISE))
    verify_precise(verifier, precise)
    verified = precise_cells(verifier, precise, [])
    return Evidence(cells, precise=with_ordinary(verified, cells, ENTRIES))


@pytest.fixture
def built(evidence, cache):
    def build(**changes):
        site = build_site(shipped(), ENTRIES, replace(evidence, **changes), SiteLayout(), cache)
        return {page.folder: words(page.body) for page in site.pages}, site.files

    return build


def advice(page):
    return re.search("Which kernel (.*?) Where the name comes from", page)[1]


def test_the_precise_kernel_is_advised_where_the_ordinary_one_loses_its_digits(built):
    pages, files = built()
    said = r"Inference: .* Training: .* Take the precise one .* in f32 and f16: .* 0\.5\d* ULP"
    assert re.match(said, advice(pages["ops/tanh"]))
    assert "speed has not been measured" in advice(pages["ops/tanh"])
    source = precise_listing(ENTRIES[2], BACKENDS["c"], F32).source
    offered = files["ops/tanh/c/tanh_precise_f32.c"].decode()
    figures = r"// Error +Forward, at most 0\.5\d* ULP .*\n// Infinities .*\n"
    assert re.subn(figures, "", offered) == (source, 1)
    assert "forward ✓ passed inplace ✓ passed backward ✓ passed" in pages["ops/tanh/c"]


def test_only_an_op_whose_precise_kernel_passed_is_said_to_have_one(built):
    pages, _ = built()
    assert re.search("Precise kernels for 1 op, [^.]*. 1 more needs none", pages[""])
    assert pages["ops"].count("precise kernel") == 1
    assert f"{ENTRIES[2].summary} precise kernel" in pages["ops"]


def test_an_op_with_a_withheld_dtype_is_said_to_have_only_the_others(built, evidence):
    cells = (replace(c, suspect=c.key[::2] == ("tanh", "f32")) for c in evidence.precise)
    pages, _ = built(precise=tuple(cells))
    assert "Precise kernels for 1 op (1 of them in some dtypes only)" in pages[""]
    assert f"{ENTRIES[2].summary} precise kernel in f16 " in f"{pages['ops']} "


def test_an_exact_kernel_has_no_second_listing(built):
    pages, files = built()
    assert "the ordinary one: it is exact, so there is no second" in advice(pages["ops/relu"])
    assert "opatlas emit relu --backend c --dtype f32 --precise" in pages["ops/relu/c"]
    assert not [name for name in files if "relu_precise" in name]


def test_a_precise_kernel_that_failed_is_not_offered(built):
    pages, files = built()
    assert "only the ordinary one: the precise one missed its bound" in advice(pages["ops/gelu"])
    assert "No precise listing is offered in f32" in pages["ops/gelu/c"]
    assert re.search(r"1 ULP or more, on [\d,]+ inputs: at x = -", pages["ops/gelu/c"])
    assert not [name for name in files if "gelu_precise" in name]


def test_speeds_are_set_side_by_side_and_stale_ones_are_left_out(built, evidence):
    def speed(gel_per_s, **fields):
        where = {"op": "tanh", "backend": "c", "dtype": "f32", "regime": Regime.CACHE}
        figures = {"elements": 9, "gb_per_s": 7, "spread": 0, "vs_copy": 1, "vs_torch": None}
        source = {"provenance": evidence.cells[0].shown.provenance, "fingerprint": ""}
        return Throughput(gel_per_s=gel_per_s, **where, **figures, **source, **fields)

    backward = speed(3.21, kernel=Kernel.BACKWARD)
    pages, _ = built(throughput=(speed(4), backward, speed(1, precise=True)))
    inference, training = advice(pages["ops/tanh"]).split("Training:")
    assert "ran at 4.00 Gel/s" in inference and "at 0.25× the ordinary one's speed" in inference
    assert "ran at 3.21 Gel/s" in training and "speed has not been measured" in training
    assert re.search(r"f32 backward \S+ sampled 3\.21 \S+ sampled not timed", pages["ops/tanh"])
    kinds = r"C, ordinary backward .* 3\.21 .* C, precise forward .* 1\.00 "
    assert re.search(kinds, pages["throughput"])
    pages, _ = built(throughput=(speed(4), speed(1, precise=True, stale=True)))
    assert "speed has not been measured" in advice(pages["ops/tanh"])


def test_a_run_of_all_inputs_says_what_its_f64_value_was(built, evidence):
    def swept(cell):
        whole = {"inputs": 2**32, "exhaustive": True, "part": (1, 1), "checked": 512}
        record = cell.shown.model_copy(update=whole | {"truth": ErrorBasis.PYTORCH_F64})
        return replace(cell, measurements=(*cell.measurements, record))

    wanted = ("tanh", "c", "f32", Kernel.FORWARD)
    assert "4,294,967,296" not in built()[0]["ops/tanh"]
    pages, _ = built(precise=tuple(swept(c) if c.key == wanted else c for c in evidence.precise))
    for folder in ("ops/tanh", "ops/tanh/c"):
        assert "all 4,294,967,296 inputs" in pages[folder]
        assert "the precise term, computed in f64 with PyTorch's functions" in pages[folder]
