"""What the pages of ops with several inputs say, from real runs of their C kernels."""

import re
from dataclasses import replace

import pytest

from kernel_builds import shipped
from opatlas.emit.registry import BACKENDS
from opatlas.expr.parse import parse
from opatlas.formats.dtypes import DTYPES
from opatlas.measure.plan import plan
from opatlas.measure.variants import study_variants
from opatlas.measure.verify.cells import resolve_cells
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.cell import resolve
from opatlas.records.evidence import Evidence
from opatlas.records.measurement import Measurement
from opatlas.runtime.probe import probe
from opatlas.site.build import build_site
from opatlas.site.layout import SiteLayout
from page_text import rows, words

LAYOUT = SiteLayout(frozenset({"reading-the-matrix.md", "method.md"}))


@pytest.fixture(scope="module")
def evidence(cache):
    find, toolchains = shipped().find, probe(["c"])
    # A maximum that drops NaN, so that a kernel differs from PyTorch.
    wrong = replace(find("maximum"), op_expr=parse("call(fmax, a, b)", inputs=["a", "b"]))
    entries = [wrong, *shipped().select(["swiglu", "where", "fmin"])]
    verifier = Verifier(shipped(), cache, toolchains)
    planned = list(plan(shipped(), entries, [BACKENDS["c"]], [DTYPES["f32"], DTYPES["e4m3"]]))
    verifier.verify(planned)
    variants = study_variants(entries[-1:], toolchains["c"], cache)
    return entries, Evidence(resolve_cells(verifier, planned, []), variants=variants)


@pytest.fixture(scope="module")
def pages(evidence, cache):
    return {p.folder: p.body for p in build_site(shipped(), *evidence, LAYOUT, cache).pages}


def grid(markup, output):
    """By the two inputs, each cell's text."""
    table = rows(markup, f"Special values, {output}")
    return {(a, b): cell for a, row in table.items() for b, cell in zip(table, row, strict=True)}


def test_two_inputs_have_a_grid_for_the_function_and_for_each_gradient(pages):
    function, d_a, d_b = (grid(pages["ops/fmin"], name) for name in ("output", "d_a", "d_b"))
    assert (function["2", "−3"], function["NaN", "0.5"]) == ("−3", "0.5")
    assert (d_a["1", "2"], d_b["1", "2"], d_b["2", "1"]) == ("1", "+0", "1")


def test_a_kernel_that_differs_is_marked_and_its_result_is_shown(pages):
    cells = grid(pages["ops/maximum"], "output")
    assert (cells["NaN", "2"], cells["NaN", "NaN"], cells["1", "2"]) == ("≠ NaN", "NaN", "2")
    assert "NaN, 2 – NaN ≠ 2" in words(pages["ops/maximum"])


def test_pytorch_is_marked_where_it_is_far_from_the_exact_value_or_the_limit(pages):
    cells = grid(pages["ops/swiglu"], "output")
    assert (cells["−∞", "2"], cells["1e−45", "3.4e38"]) == ("! NaN", "! +0")
    assert (cells["−∞", "+0"], cells["+∞", "2"]) == ("NaN", "+∞")
    assert "−∞, 2 limit 0 ! NaN" in words(pages["ops/swiglu"])


def test_another_path_of_pytorchs_and_a_last_bit_have_their_own_marks(evidence, cache):
    def changed(record):
        at = {"strided": {0: "1.0"}, "kernel": {13: "-3.0000002", 14: "-3.1"}}
        results = tuple(r.model_copy(update=at) for r in record.special_values)
        return record.model_copy(update={"special_values": results})

    entries, found = evidence
    cells = [
        resolve(c.shown.fingerprint, map(changed, c.measurements))
        for c in found.cells
        if c.measurements
    ]
    site = build_site(shipped(), entries[-1:], Evidence(tuple(cells)), LAYOUT, cache)
    page = next(page.body for page in site.pages if page.folder == "ops/fmin")
    cells = grid(page, "output")
    assert [cells["−∞", "−∞"], cells["−3", "−3"], cells["−3", "−1"]] == ["* −∞", "≈ −3", "≠ −3"]
    assert "−∞ long contiguous, one-element 1 strided" in words(page)


def test_three_inputs_have_one_table_with_a_column_for_each_output(pages):
    text = words(pages["ops/where"])
    assert "mask a b output d_a d_b 0.5 −2 3 −2 1 +0" in text
    assert " −0 −2 3 3 +0 1 " in text
    assert "mask (no gradient), a, b" in text


def test_saved_special_values_are_small_and_read_back(evidence):
    records = [m for cell in evidence[1].cells for m in cell.measurements if m.special_values]
    assert len(records) == 8
    for record in records:
        assert Measurement.model_validate_json(record.model_dump_json()) == record
        assert all(
            len(r.model_dump_json(exclude_defaults=True)) < 4000 for r in record.special_values
        )


def test_only_every_pair_is_called_all_and_the_rest_a_seeded_sample(pages):
    assert "all 65,536 pairs" in pages["ops/fmin/c"]
    assert "in a seeded sample" in pages["ops/fmin/c"]
    assert not re.search("pair|all [\\d,]+ ", words(pages["ops/where/c"].partition("<h2")[2]))


def test_an_example_names_each_input_and_the_gradient(pages):
    text = words(pages["ops/swiglu/c"])
    assert re.search(
        r"at gate = \S+ \(0x\w+\), up = \S+ \(0x\w+\), dy = \S+ it gives d_\w+ = ", text
    )


def test_excused_inputs_are_counted_and_lead_to_the_rule(evidence, pages, cache):
    entries, found = evidence
    cells = [
        resolve(c.shown.fingerprint, [c.shown.model_copy(update={"ill_conditioned": 1234})])
        for c in found.cells
        if c.measurements
    ]
    site = build_site(shipped(), entries[-1:], Evidence(tuple(cells)), LAYOUT, cache)
    excused = {page.folder: page.body for page in site.pages}
    assert "at most 1,234 of " in words(excused["ops/fmin"])
    assert "1,234 ill-conditioned" in excused["ops/fmin/c"]
    for folder in ("ops/fmin", "ops/fmin/c"):
        assert "method/#ill-conditioned-inputs" in excused[folder]
        assert "ill-conditioned" not in pages[folder]


def test_there_is_no_dispatch_kernel_and_no_link_to_one(pages):
    assert "ops/fmin/spirv" not in pages
    assert "No dispatch kernel, and so no SPIR-V" in pages["ops/fmin"]
    assert "Some ops have no kernel" in pages["backends/spirv"]
    assert 'id="dispatch"' not in pages["ops/fmin/opencl_c"]
    assert not any("fmin/spirv" in body for body in pages.values())
    assert "spirv/" not in pages["ops/fmin"] + pages["ops/fmin/c"]


def test_a_variant_departs_under_conditions_on_its_inputs(pages):
    assert "inputs: all where a is not NaN and b is NaN" in words(pages["ops/fmin"])


@pytest.mark.parametrize("ops", [["hardtanh"], ["hardtanh", "clamp_tensor"]])
def test_an_op_links_to_another_only_if_the_site_has_it(ops, cache):
    site = build_site(shipped(), shipped().select(ops), Evidence(()), LAYOUT, cache)
    page = next(page.body for page in site.pages if page.folder == "ops/hardtanh/c")
    link = '<a href="../../clamp_tensor/"><code>clamp_tensor</code></a>'
    assert "<code>clamp_tensor</code>" in page
    assert (link in page) == ("clamp_tensor" in ops)
