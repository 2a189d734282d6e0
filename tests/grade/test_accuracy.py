"""Errors in ULP, and how they reach a cell's record."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from kernel_builds import inputs_of
from opatlas.catalog.load import load_catalog
from opatlas.catalog.plot import Point
from opatlas.emit.registry import BACKENDS
from opatlas.expr.parse import Expression, parse
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import BF16, E4M3, F16, F32, F64, I8
from opatlas.formats.numerics import encode
from opatlas.grade.error import errors_in_ulp, is_current
from opatlas.listings import listing
from opatlas.measure.plan import plan
from opatlas.measure.verify.cell import Job, build, measure
from opatlas.measure.verify.cells import resolve_cells
from opatlas.measure.verify.schedule import Verifier
from opatlas.records.cache import Cache
from opatlas.records.tiers import Tier
from opatlas.runtime.probe import probe
from opatlas.truth.exact import oracle
from opatlas.truth.special import special_fingerprint

C = BACKENDS["c"]


@pytest.fixture(scope="module")
def catalog():
    return load_catalog(Path(__file__).parents[2] / "catalog")


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return Cache(tmp_path_factory.mktemp("cache"))


def with_term(entry, text):
    return replace(entry, op_expr=Expression(text, parse(text).term), grad_expr=None)


def measured(catalog, cache, entry, dtype, *, code_of=None):
    cells = [cell for cell in plan(catalog, [entry], [C], [dtype]) if not cell.unsupported]
    cells = [cell for cell in cells if cell.kernel is not Kernel.DISPATCH]
    jobs = [Job(cell, listing(code_of or entry, C, dtype).source, cache) for cell in cells]
    module = build(jobs)
    return {job.cell.kernel: measure(module, job) for job in jobs}


@pytest.mark.parametrize(
    ("term", "dtype", "x", "got", "error"),
    [
        ("div(var, const(3))", F64, 1, 1 / 3, 1 / 3),
        ("div(var, const(3))", F64, 1, np.nextafter(1 / 3, 1), 2 / 3),
        ("neg(div(var, const(3)))", F32, 1, -1 / 3, 1 / 3),
        ("div(var, const(4))", F64, 5e-324, 0, 0.25),
        ("var", F32, 1, -1, 2**24),
        ("var", F32, -0.0, 0.0, 0),
        # The ULP is that at the exact value, which is in the binade below.
        ("sub(var, const(0.0009765625))", BF16, 1, 1, 0.25),
        ("call(tanh, var)", F32, 30, 1 - 2**-24, 1),
        ("call(cosh, var)", F32, 1e-20, 1 + 2**-23, 1),
        ("call(exp, var)", E4M3, 10, 448, 0),
        ("call(exp, var)", E4M3, 10, 416, 1),
        ("call(exp, var)", E4M3, 10, np.nan, np.inf),
        ("call(exp, var)", F16, 12, np.inf, 0),
        ("call(exp, var)", F16, 12, 65504, 1),
        ("call(exp, var)", F16, 12, -np.inf, np.inf),
        ("call(exp, var)", F16, 11, np.inf, np.inf),
        ("call(log, var)", F32, -1, 7, np.nan),
        ("call(sin, call(exp, var))", F32, 1e30, 7, np.nan),
    ],
)
def test_errors_are_in_ulp_at_the_exact_value(catalog, cache, term, dtype, x, got, error):
    entry = with_term(catalog.find("identity"), term)
    exact = oracle.exact_values(entry, inputs_of(dtype, encode([x], dtype)), cache)
    found = errors_in_ulp(encode([got], dtype), exact)[0]
    assert found == pytest.approx(error, abs=1e-4, nan_ok=True)


@pytest.mark.parametrize("dtype", [F64, F32, F16, E4M3], ids=str)
def test_ieee_square_root_is_within_half_an_ulp(catalog, cache, dtype):
    record = measured(catalog, cache, catalog.find("sqrt"), dtype)[Kernel.FORWARD].accuracy
    assert 0.4 < record.error_ulp <= 0.5
    assert (record.non_finite, record.undecided) == (0, 0)
    assert record.undefined > record.inputs / 3
    assert record.exhaustive == (dtype.bits <= 16)
    assert bool(record.profile) == (dtype == F32)


def test_a_wrong_kernel_that_agrees_with_pytorch_gets_a_large_error(catalog, cache):
    expm1 = catalog.find("expm1")
    sound = measured(catalog, cache, expm1, F32)[Kernel.FORWARD]
    naive = with_term(expm1, "sub(call(exp, var), const(1))")
    wrong = measured(catalog, cache, expm1, F32, code_of=naive)[Kernel.FORWARD]
    assert wrong.tier is Tier.BRONZE
    assert sound.accuracy.error_ulp < 4 < 1e7 < wrong.accuracy.error_ulp
    assert wrong.accuracy.reference_error_ulp < 4
    assert all((b.kernel > 100) == (b.high < 0) for b in wrong.accuracy.profile if abs(b.low) > 9)


def test_a_wrong_gradient_gets_a_large_error_and_a_nan_is_counted_apart(catalog, cache):
    tanh = catalog.find("tanh")
    wrong = measured(catalog, cache, tanh, F16, code_of=with_term(tanh, "call(sin, var)"))
    assert wrong[Kernel.BACKWARD].accuracy.error_ulp > 1e6
    assert wrong[Kernel.BACKWARD].accuracy.worst.d_output is not None
    assert wrong[Kernel.INPLACE].accuracy.non_finite == 2
    assert wrong[Kernel.INPLACE].accuracy.first_non_finite.got == "NaN"


def test_gelu_shows_where_pytorch_underflows_early(catalog, cache):
    record = measured(catalog, cache, catalog.find("gelu"), F32)[Kernel.FORWARD]
    rows = {row.label: row for row in record.special_values}
    early = rows["PyTorch underflows early"]
    assert (early.input, float(early.reference)) == ("-6.0", 0)
    assert float(early.exact) == pytest.approx(-5.92e-9, rel=1e-3)
    assert (rows["-inf"].exact, rows["-0"].exact) == (None, "-0.0")


@pytest.mark.parametrize(
    ("op", "label", "inputs"),
    [
        ("hardswish", "kink", [-3, 3]),
        ("softshrink", "kink", [-0.5, 0.5]),
        ("round", "jump", [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5]),
        ("floor", "jump", [-1, 1]),
    ],
)
def test_kinks_and_jumps_are_found_from_the_term(catalog, cache, op, label, inputs):
    record = measured(catalog, cache, catalog.find(op), F32)[Kernel.FORWARD]
    assert [float(row.input) for row in record.special_values if row.label == label] == inputs


def test_special_gradients_have_a_dy_of_one(catalog, cache):
    record = measured(catalog, cache, catalog.find("relu"), F32)[Kernel.BACKWARD]
    rows = {row.label: (row.kernel, row.reference, row.exact) for row in record.special_values}
    assert (rows["largest"], rows["+0"]) == (("1.0",) * 3, ("0.0",) * 3)
    assert rows["NaN"] == ("1.0", "1.0", None)


@pytest.mark.parametrize("op", ["gelu", "sigmoid", "hardtanh", "log"])
def test_a_function_and_its_gradient_have_the_same_special_inputs(catalog, cache, op):
    records = measured(catalog, cache, catalog.find(op), F32)
    function, gradient = (
        [row.input for row in records[kernel].special_values]
        for kernel in (Kernel.FORWARD, Kernel.BACKWARD)
    )
    assert function == gradient
    assert "NaN" in gradient


def test_a_fault_of_pytorchs_gradient_is_not_laid_on_its_function(catalog, cache):
    records = measured(catalog, cache, catalog.find("tanh"), F32)
    pairs = zip(
        *(records[k].special_values for k in (Kernel.FORWARD, Kernel.BACKWARD)), strict=True
    )
    (label,) = (row.label for row, slope in pairs if slope.label == "PyTorch underflows early")
    assert label == "notable for the gradient"


def test_special_values_hold_what_pytorch_gives_for_each_kind_of_tensor(catalog, cache):
    for row in measured(catalog, cache, catalog.find("gelu"), F32)[Kernel.FORWARD].special_values:
        long = torch.from_numpy(np.full(512, np.float32(row.input)))
        due = [torch.nn.functional.gelu(x)[0] for x in (long, long[::2], long[:1].clone())]
        got = [np.float32(text) for text in (row.reference, row.strided, row.one_element)]
        np.testing.assert_array_equal(got, due, row.input)


def test_the_special_values_fingerprint_follows_all_that_chooses_the_rows(catalog):
    relu = catalog.find("relu")
    edits = [
        relu,
        replace(relu, plot=replace(relu.plot, points=(Point(1.25, "here"),))),
        replace(relu, grad_expr=None),
        replace(relu, op_expr=catalog.find("abs").op_expr),
    ]
    assert len(set(map(special_fingerprint, edits))) == len(edits)
    assert special_fingerprint(replace(relu, title="Other")) == special_fingerprint(relu)


def test_without_flint_a_cell_has_its_tier_and_no_exact_error(catalog, tmp_path, monkeypatch):
    monkeypatch.setattr(oracle, "has_oracle", lambda: False)
    record = measured(catalog, Cache(tmp_path), catalog.find("relu"), F32)[Kernel.FORWARD]
    assert (record.tier, record.accuracy) == (Tier.GOLD, None)
    assert {row.exact for row in record.special_values} == {None}


@pytest.fixture(scope="module")
def verified(catalog, cache):
    verifier = Verifier(catalog, cache, probe(["c"]))
    cells = list(plan(catalog, [catalog.find("relu")], [C], [F32, I8]))
    verifier.verify(cells)
    return verifier, cells


def outdated(record):
    stale = record.accuracy.model_copy(update={"fingerprint": "older"})
    return record.model_copy(update={"accuracy": stale})


def test_every_float_cell_has_an_exact_error_and_is_then_cached(verified):
    verifier, cells = verified
    again = Verifier(verifier.catalog, verifier.cache, verifier.toolchains)
    again.verify(cells)
    assert (again.ran, again.records) == (0, verifier.records)
    for cell in cells:
        assert (verifier.records[cell.key].accuracy is not None) == cell.dtype.is_float


@pytest.mark.parametrize(
    ("name", "other", "repeated"),
    [
        ("grade.element_truth.current_fingerprint", lambda *_: "newer", 3),
        ("measure.verify.schedule.has_oracle", bool, 5),
    ],
)
def test_a_cached_record_of_another_method_is_measured_again(
    verified, monkeypatch, name, other, repeated
):
    verifier, cells = verified
    monkeypatch.setattr(f"opatlas.{name}", other)
    again = Verifier(verifier.catalog, verifier.cache, verifier.toolchains)
    again.verify(cells)
    assert (again.ran, sum(cell.dtype.is_float for cell in cells)) == (repeated, 3)


def test_a_saved_record_keeps_its_tier_but_not_an_outdated_error(verified):
    verifier, (cell, *_) = verified
    local = verifier.records[cell.key]
    elsewhere = local.provenance.model_copy(update={"device": "another"})
    saved = local.model_copy(update={"provenance": elsewhere, "tier": Tier.SILVER})
    (fresh,) = resolve_cells(verifier, [cell], [saved])
    (old,) = resolve_cells(verifier, [cell], [outdated(saved)])
    assert (fresh.shown.tier, fresh.shown.accuracy) == (Tier.SILVER, local.accuracy)
    assert (old.shown.tier, old.shown.accuracy) == (Tier.SILVER, None)
    assert {row.exact for row in old.shown.special_values} == {None}


def test_an_exhaustive_record_shows_its_machines_sampled_error(verified):
    verifier, (cell, *_) = verified
    local = verifier.records[cell.key]
    whole = {"part": (1, 1), "inputs": 2**32, "exhaustive": True}
    (resolved,) = resolve_cells(verifier, [cell], [outdated(local).model_copy(update=whole)])
    assert (resolved.shown.inputs, resolved.shown.accuracy) == (2**32, local.accuracy)


def test_the_fingerprint_follows_the_term_and_not_the_prose(catalog, verified):
    verifier, (cell, *_) = verified
    record, relu = verifier.records[cell.key].accuracy, catalog.find("relu")
    assert is_current(record, replace(relu, title="Other"), F32, Kernel.INPLACE)
    assert not is_current(record, with_term(relu, "call(abs, var)"), F32, Kernel.FORWARD)
    assert not is_current(record, relu, F32, Kernel.BACKWARD)
