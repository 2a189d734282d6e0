"""What an op's own page says of real measurements, and of older and contradictory ones."""

import re

import pytest

from kernel_builds import shipped
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import F16, F32
from opatlas.measure.plan import plan
from opatlas.measure.verify.cells import resolve_cells
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.cell import resolve
from opatlas.records.entry_check import Counterexample, EntryCheck
from opatlas.records.evidence import Evidence
from opatlas.records.record import Example
from opatlas.records.variants import VariantResult
from opatlas.runtime.probe import probe
from opatlas.site.build import build_site
from opatlas.site.layout import SiteLayout
from page_text import rows, words


@pytest.fixture(scope="module")
def verified(cache):
    verifier = Verifier(shipped(), cache, probe(["c"]))
    planned = list(plan(shipped(), shipped().select(["gelu", "log"]), [BACKENDS["c"]], [F32, F16]))
    verifier.verify(planned)
    return resolve_cells(verifier, planned, [])


@pytest.fixture
def page(verified, cache):
    def render(op, change=lambda record: {}, variants=(), checks=()):
        cells = []
        for cell in verified:
            records = [record.model_copy(update=change(record)) for record in cell.measurements]
            cells += [resolve(cell.shown.fingerprint, records)] * (cell.shown.op == op)
        evidence = Evidence(cells=tuple(cells), variants=variants, entry_checks=checks)
        site = build_site(shipped(), shipped().select([op]), evidence, SiteLayout(), cache)
        return next(page.body for page in site.pages if page.folder == f"ops/{op}")

    return render


def at_infinity(**fields):
    def change(record):
        values = record.special_values
        edited = (v.model_copy(update=fields) if v.input == "inf" else v for v in values)
        return {"special_values": tuple(edited)}

    return change


def test_the_page_opens_with_the_working_range_and_then_says_where_digits_go(page):
    text = words(page("gelu"))
    lead = r"Watch for With inputs from −10 to 10 in f32, the result was off by at most (\S+), or"
    assert 2**-22 < float(re.search(lead, text)[1]) < 1e-6  # rounding alone gives that above 4
    assert "the result loses all 7 digits in places, for x from −16 to −1:" in text
    assert "In f32 the result loses no digit" in words(page("log"))


def test_narrow_floats_say_that_pytorchs_result_was_rounded_from_f32(page):
    errors = rows(page("gelu"), "Largest error, forward")
    assert "f32 result, rounded by opatlas" in errors["f16"][0]
    assert "rounded" not in errors["f32"][0]


def test_backward_errors_are_sampled_and_leave_out_nan(page):
    markup = page("gelu")
    assert all("sampled" in cell for cell in rows(markup, "Largest error, backward")["f16"])
    assert not any("sampled" in cell for cell in rows(markup, "Largest error, forward")["f16"])
    assert "NaN is not graded" in markup


def test_a_maximum_that_leaves_out_undecided_inputs_says_so(page):
    markup = page("log", lambda m: {"accuracy": m.accuracy.model_copy(update={"undecided": 1234})})
    assert all("sampled" in cell for cell in rows(markup, "Largest error, forward")["f16"])
    assert "1,234 in f16" in markup


def test_each_of_pytorchs_results_is_shown_where_they_differ(page):
    # Which of its paths give NaN there varies with the CPU.
    markup = page("gelu", at_infinity(reference="NaN", strided="NaN", one_element="inf"))
    cell = rows(markup, "Special values, forward")["+∞"][1]
    assert cell == "! NaN long contiguous, strided +∞ one-element"
    text = words(markup)
    assert "+∞ → NaN in a long contiguous or strided tensor, but +∞ in a one-element tensor" in text
    assert (
        "In a long contiguous or strided tensor, PyTorch returns NaN at x = +∞, where the limit is "
        "+∞; in a one-element tensor it returns +∞."
    ) in text


def test_an_older_record_speaks_only_of_a_contiguous_tensor(page):
    text = words(page("gelu", at_infinity(reference="NaN", strided=None, one_element=None)))
    assert "+∞ → NaN in a long contiguous tensor;" in text
    assert "In a long contiguous tensor, PyTorch returns NaN at x = +∞" in text


def test_both_tables_have_the_same_rows_even_from_older_records(page):
    def without_nan(record):
        kept = (v for v in record.special_values if record.kernel == "forward" or v.input != "NaN")
        return {"special_values": tuple(kept)}

    markup = page("gelu", without_nan)
    function, gradient = (rows(markup, f"Special values, {k}") for k in ("forward", "backward"))
    assert list(function) == list(gradient)
    assert gradient["NaN"] == ["–", "not run", "not run"]


@pytest.mark.parametrize(
    ("op", "kernel", "exact"),
    [
        ("gelu", "forward", {"−∞": "limit 0", "+∞": "limit +∞", "+0": "+0"}),
        ("gelu", "backward", {"−∞": "limit 0", "+∞": "limit 1", "NaN": "–"}),
        ("log", "backward", {"−∞": "–", "+∞": "limit 0", "-3.4028235e+38": "–"}),
    ],
)
def test_the_exact_column_has_limits_and_keeps_to_the_domain(page, op, kernel, exact):
    table = rows(page(op), f"Special values, {kernel}")
    assert {x: table[x][0] for x in exact} == exact


def test_pytorch_is_not_blamed_when_the_reference_is_another_function(page, verified):
    example = Example(input="1.0", input_bits="0x3f800000", got="0.0", expected="3.8e-08")
    plain = page("gelu")
    found = [Counterexample(claim="function", example=example)]
    ran = {"op": "gelu", "fingerprint": "", "provenance": verified[0].shown.provenance}
    warned = page("gelu", checks=[EntryCheck(**ran, claims=["function"], counterexamples=found)])
    warning = "are different functions. At x = 1.0 (0x3f800000) the term is 0.0"
    assert warning in words(warned[: warned.index("<h2")])
    assert "different functions" not in plain
    blame = [
        "PyTorch returns",
        "PyTorch's worst",
        "PyTorch underflows",
        '">! ',
        "error-forward.svg",
    ]
    assert [text for text in blame if text in plain] == blame
    assert [text for text in blame if text in warned] == []
    assert len(rows(warned, "Largest error, backward")["f32"]) == 1


def test_a_variants_card_says_which_kernel_ran(page):
    source = {"device": "Cpu 9", "device_kind": "cpu", "toolchain": "cc 1", "date": "2020-02-03"}
    ran = {"backend": "c", "fingerprint": "f", "provenance": source, "inputs": 9, "departing": 0}
    text = words(page("gelu", variants=(VariantResult(op="gelu", variant="erfc", **ran),)))
    assert "The f32 forward kernel in C only, on Cpu 9, with cc 1, on 2020-02-03" in text
    assert "Nothing here speaks for the variant's backward kernel" in text
