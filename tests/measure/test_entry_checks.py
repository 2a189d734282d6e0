"""What an entry says of itself: its bounds, and that its term is its reference at any parameter."""

import sys
from dataclasses import replace

import pytest

from kernel_builds import ROOT, entry_of, shipped
from opatlas.catalog.reading import read_entry
from opatlas.catalog.reference import check_reference, compile_reference
from opatlas.expr.tokens import TermError
from opatlas.measure.agenda import Agenda, Reuse
from opatlas.measure.entry import schedule
from opatlas.measure.entry.claims import try_claims
from opatlas.measure.entry.schedule import check_entries, entry_fingerprint
from opatlas.records.cache import Cache
from opatlas.runtime.jobs import OutOfTimeError

ROW = {"shape": "row"}
SCALED = "mul(x, call(rsqrt, add(row_sum(mul(x, x)), const({}))))"


def case(name):
    return read_entry(ROOT / f"tests/entries/{name}.yaml").entry


def refuted(entry):
    return [found.claim for found in try_claims(entry).counterexamples]


def test_every_shipped_entry_passes():
    tried = {entry.id: try_claims(entry) for entry in shipped().entries}
    assert {op: found.counterexamples for op, found in tried.items() if found.counterexamples} == {}
    for entry in (entry for entry in shipped().entries if entry.reference):
        assert {name for params in tried[entry.id].params for name in params} == set(entry.params)


@pytest.mark.parametrize(
    ("name", "claims"),
    [
        ("huber", ["parameters"]),
        ("gradpar", ["parameters"]),
        ("exp10", ["function"]),
        ("rowcap", ["function"]),
        ("rowzero", ["function"]),
        ("badbounds", ["bounds"]),
        *((name, []) for name in ("gradnone", "kl_div", "star_relu", "xielu")),
    ],
)
def test_entries_that_pass_in_f32_at_their_own_parameters(name, claims):
    assert refuted(case(name)) == claims


@pytest.mark.parametrize(
    ("term", "reference", "fields", "claim"),
    [
        ("mul(const(6e-8), call(tanh, var))", "5e-8 * x.tanh()", {}, "function"),
        ("call(fmax, var, mul(var, const(1e-9)))", "F.relu(x)", {}, "function"),
        ("call(erfc, var)", "torch.special.erfcx(x)", {}, "function"),  # It has no exact values.
        ("add(var, const(b))", "x - b", {"params": {"b": 0}}, "parameters"),
        (
            "add(var, mul(const(a), const(b)))",
            "x - a * b",
            {"params": {"a": 0, "b": 0}},
            "parameters",
        ),
        ("call(rint, var)", "x.round(decimals=n)", {"params": {"n": 0}}, "parameters"),
        (
            SCALED.format(1e-5),
            "x * (x.square().sum(-1, True) + eps).rsqrt()",
            {"params": {"eps": 1e-5}, **ROW},
            "parameters",
        ),
        ("sub(x, row_max(x))", "x - x.amax(-1, True)", {"bounds": (-1, 0), **ROW}, "bounds"),
        ("add(a, b)", None, {"bounds": (-1e30, 1e30), "inputs": ("a", "b")}, "bounds"),
    ],
)
def test_other_false_claims(term, reference, fields, claim):
    assert refuted(entry_of(term, reference, **fields)) == [claim]


@pytest.mark.parametrize(
    ("term", "reference", "fields"),
    [
        # One side cancels or overflows in f64.
        ("mul(mul(var, const(0.5)), call(erfc, mul(var, const(-0.70710678))))", "F.gelu(x)", {}),
        ("sub(call(exp, var), const(1))", "x.expm1()", {}),
        ("div(call(exp, x), row_sum(call(exp, x)))", "x.softmax(-1)", ROW),
        # A rounded constant moves the roots.
        ("call(sin, mul(var, const(3.1415927)))", "torch.sin(torch.pi * x)", {}),
        # They differ only at parameters that make no sense.
        ("call(fmax, var, mul(var, const(a)))", "F.leaky_relu(x, a)", {"params": {"a": 0.99}}),
        (
            "call(fmax, call(fmin, var, const(high)), const(low))",
            "x.clamp(low, high)",
            {"params": {"low": 5, "high": 6}},
        ),
    ],
)
def test_another_way_to_write_the_same_function_passes(term, reference, fields):
    assert refuted(entry_of(term, reference, **fields)) == []


def test_a_saved_check_stands_in_for_a_run_until_the_entry_changes(tmp_path, monkeypatch):
    entry = case("badbounds")
    (ran,) = check_entries([entry], Cache(tmp_path / "first"))
    late = Agenda(Reuse.ANY_DEVICE, deadline=0)  # by which anything that has to be run is refused
    assert check_entries([entry], Cache(tmp_path / "first"), agenda=late) == (ran,)
    assert check_entries([entry], Cache(tmp_path), [ran], late) == (ran,)
    with pytest.raises(OutOfTimeError):
        check_entries([entry], Cache(tmp_path), agenda=late)
    monkeypatch.setattr(schedule, "has_oracle", lambda: False)
    for module in ("torch", "flint"):
        monkeypatch.setitem(sys.modules, module, None)
    assert check_entries([replace(entry, title="Other")], Cache(tmp_path), [ran]) == (ran,)
    assert check_entries([replace(entry, bounds=(-1, 1))], Cache(tmp_path), [ran]) == ()
    gradpar = case("gradpar")
    edits = {"grad_expr": None}, {"params": {"beta": 2.0}}, {"reference": "x.sin()"}, {}
    assert len({entry_fingerprint(replace(gradpar, **edit)) for edit in edits}) == len(edits)


@pytest.mark.parametrize(
    "call",
    [
        "kl_div(a, b, log_target=True",
        "binary_cross_entropy(a, b, a.new_tensor(2)",
        "gaussian_nll_loss(a, b, b, full=True",
        "hinge_embedding_loss(a, b, margin=2",
        "margin_ranking_loss(a, b, a.sign(), 0.5",
        "poisson_nll_loss(a, b, False, eps=0.1",
    ],
)
def test_a_loss_is_a_reference_only_if_it_keeps_every_element(call):
    import torch

    kept, x = check_reference(f"F.{call}, reduction='none')", {}, ("a", "b")), torch.rand(5)
    assert compile_reference(kept, {}, ("a", "b"))(x, x).shape == x.shape
    for ending in (")", ", reduction='mean')", ", reduction='none', reduce=True)"):
        with pytest.raises(TermError):
            check_reference(f"F.{call}{ending}", {}, ("a", "b"))
