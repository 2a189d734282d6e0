"""What the pages of ops over a row say, from real runs of their C kernels."""

import re
from dataclasses import replace

import pytest
import torch

from kernel_builds import shipped
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import F32
from opatlas.listings import listing
from opatlas.measure.plan import plan
from opatlas.measure.variants import study_variants
from opatlas.measure.verify.cells import resolve_cells
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.evidence import Download, Evidence
from opatlas.records.row_kinds import BlockKind, RowKind
from opatlas.records.rows import RowGroup
from opatlas.records.tiers import Tier
from opatlas.runtime.probe import probe
from opatlas.site.build import build_site
from opatlas.site.layout import SiteLayout
from opatlas.site.views.row_tables import KINDS, apart, failing_rows
from opatlas.words.numbers import ulp
from page_text import rows, words


@pytest.fixture(scope="module")
def built(cache):
    toolchains = probe(["c"])
    entries = shipped().select(["layer_norm", "softmax"])
    verifier = Verifier(shipped(), cache, toolchains)
    planned = list(plan(shipped(), entries, [BACKENDS["c"]], [F32]))
    verifier.verify(planned)
    variants = study_variants(entries[1:], toolchains["c"], cache)
    evidence = Evidence(resolve_cells(verifier, planned, []), variants=variants)
    return evidence, build_site(shipped(), entries, evidence, SiteLayout(), cache)


@pytest.fixture(scope="module")
def pages(built):
    return {page.folder: page.body for page in built[1].pages}


def test_row_vectors_are_called_pytorchs_f64_answers(built, cache):
    vectors = {("softmax", "f32"): Download("softmax_f32.vectors.txt.gz", b"")}
    evidence, entries = replace(built[0], vectors=vectors), shipped().select(["softmax"])
    site = build_site(shipped(), entries, evidence, SiteLayout(), cache)
    page = words(next(page.body for page in site.pages if page.folder == "ops/softmax"))
    assert "input bits, PyTorch's f64 answer" in page and "correctly rounded" not in page


def test_no_lead_says_that_sums_are_f32_above_code_that_sums_in_f64():
    sources = (listing(shipped().find("softmax"), b, F32) for b in BACKENDS.values() if b.listing)
    assert any(re.search(r"(?m)^\s+double \w+ = 0;", whole.source) for whole in sources)
    claim = r"\bsum(s|med) .{0,12}in f32(?! or wider)"
    assert not [entry.id for entry in shipped().entries if re.search(claim, entry.summary)]


def test_the_picture_has_the_row_before_and_after(built, pages):
    alt = re.search(r'curve.svg" alt="(.*?)"', pages["ops/softmax"])[1]
    shown = re.search(r"a row of x: (.*)\. After: (.*)\.", alt.replace("−", "-")).groups()
    before, after = (torch.tensor([float(x) for x in row.split(",")]) for row in shown)
    torch.testing.assert_close(after, before.softmax(0), rtol=0.005, atol=0)
    assert "ops/softmax/thumbnail.svg" in built[1].files
    assert "ops/softmax/derivative.svg" not in built[1].files


def test_the_mathematics_has_sums_maxima_and_the_entrys_names(pages):
    text = words(pages["ops/softmax"])
    assert "power = exp ( x − max row ( x ) )" in text
    assert "∑ row ( power )" in text
    assert "rough = x − ∑ row ( x ) cols" in words(pages["ops/layer_norm"])


def test_errors_are_by_kind_and_length_for_the_kernel_and_for_pytorch(built, pages):
    record = next(cell.shown for cell in built[0].cells if cell.key.op == "layer_norm")
    offset = [group for group in record.row_groups if group.kind is RowKind.OFFSET]
    shown = rows(pages["ops/layer_norm"], "Error by kind of row, f32 forward")["offset"]
    for group in (group for group in offset if group.cols > 100):
        assert group.reference_error_ulp > 10 * group.error_ulp
        assert f"{ulp(group.error_ulp)} {ulp(group.reference_error_ulp)}" in shown
    assert set(KINDS) == {*RowKind, *BlockKind}


def test_the_page_opens_with_usual_rows_and_explains_each_kind_that_it_names(built, pages):
    groups = next(cell.shown for cell in built[0].cells if cell.key.op == "softmax").row_groups
    usual = max(g.error_ulp for g in groups if g.kind is RowKind.NORMAL and g.cols >= 16)
    opening = r"Watch for On “normal” rows \(mean 0, deviation 1\) .*? off by at most (\S+) of"
    assert 1 <= float(re.search(opening, words(pages["ops/softmax"]))[1]) / usual * 2**23 < 1.1
    assert "wide sizes from 2⁻⁸ to 2⁸" in words(pages["ops/softmax"])


def test_special_rows_mark_where_f32_loses_the_result(pages):
    text = words(pages["ops/layer_norm"])
    assert "ordinary 1, 2, 4 −1.07, −0.267, 1.34 −1.07, −0.267, 1.34 −1.07, −0.267, 1.34" in text
    assert "squares overflow 1e20, 2e20, 4e20 −1.07, −0.267, 1.34 ! " in text
    assert "lose the result on “squares overflow”" in text
    assert "begins with -inf −∞, +0, +0 +0, 0.5, 0.5 +0, 0.5, 0.5" in words(pages["ops/softmax"])


def test_variants_say_on_which_rows_they_fail(pages):
    no_maximum, divided = map(words, pages["ops/softmax"].split('id="variant-')[1:3])
    assert re.search(r"Fails on .*offset.* rows, at every length tried", no_maximum)
    assert "Fails on No kind or length of row that was tried" in divided


def test_backward_is_said_to_give_the_rows_gradient_only(pages):
    for folder in ("ops/layer_norm", "ops/layer_norm/c"):
        said = "gradient of the row only; backward_full also adds to that of weight and bias"
        assert said in words(pages[folder])
        assert "exact value of the term" not in pages[folder]
    assert "layer_norm_f32_row" in re.search(r"oa-own.*?</div>", pages[folder], re.S)[0]


@pytest.mark.parametrize(
    ("failed", "said"),
    [
        ((1, 2, 8, 4096), "every length tried"),
        ((2, 8, 4096), "lengths 2 to 4,096"),
        ((1, 2, 4096), "lengths 1, 2 and 4,096"),
        ((8,), "length 8"),
    ],
)
def test_a_range_of_lengths_has_no_length_that_passed(failed, said):
    groups = [
        RowGroup(kind="wide", cols=n, rows=1, tier=Tier.MISMATCH if n in failed else Tier.GOLD)
        for n in (1, 2, 8, 4096)
    ]
    assert failing_rows(groups) == [([RowKind.WIDE], said)]


def test_rows_are_apart_only_beyond_rounding():
    assert not apart(("1.0", "1e-9", "NaN", "-inf"), ("1.001", "0.0", "NaN", "-inf"))
    assert all(apart((got, "0.5"), ("0.5", "0.5")) for got in ("0.52", "NaN", "inf"))
