"""Terms over a row: their values and gradients against PyTorch, and their passes."""

import numpy as np
import pytest

from opatlas.expr.derivative import derivative
from opatlas.expr.evaluate import evaluate
from opatlas.expr.lower import lower
from opatlas.expr.pairs import over_pairs, pairing, second
from opatlas.expr.parse import TermError, parse
from opatlas.expr.passes import KEPT, passes
from opatlas.expr.primitives import PRIMITIVES
from opatlas.expr.term import COL, GROUP, ROW, postorder
from opatlas.expr.vocabulary import POINTWISE, ROWWISE
from opatlas.formats.dtypes import F64

torch = pytest.importorskip("torch")

SOFTMAX = "let(e, call(exp, sub(x, row_max(x))), div(e, row_sum(e)))"
ALONG = {"dim": -1, "keepdim": True}
CASES = {
    SOFTMAX: lambda x, w: x.softmax(-1),
    "mul(mul(x, call(rsqrt, div(row_sum(mul(x, x)), cols))), w)": (
        lambda x, w: torch.rms_norm(x, (8,), w, 0.0)
    ),
    "mul(w, row_max(x))": lambda x, w: w * x.amax(**ALONG),
    "mul(x, row_sum(row_sum(x)))": lambda x, w: x * 8 * x.sum(**ALONG),
    "mul(x, row_max(row_sum(x)))": lambda x, w: x * x.sum(**ALONG),
    "sel(gt(x, w), swap_pairs(mul(x, col)), x)": lambda x, w: torch.where(
        x > w, (x * torch.arange(8)).unflatten(-1, (4, 2)).flip(-1).flatten(-2), x
    ),
    "mul(swap_halves(x), row_sum(mul(x, add(row, group))))": (
        lambda x, w: x.roll(4, -1) * x.sum(**ALONG) * torch.arange(6, 12)[:, None]
    ),
    "div(x, row_sum(w))": lambda x, w: x / w.sum(),
    "row_sum(mul(x, w))": lambda x, w: (x * w).sum(**ALONG).expand_as(x),
    "let(s, row_sum(x), sel(gt(s, const(0)), mul(x, s), sel(gt(x, w), s, neg(s))))": (
        lambda x, w: torch.where((s := x.sum(**ALONG)) > 0, x * s, torch.where(x > w, s, -s))
    ),
}


def term_of(text):
    return parse(text, inputs=["x", "w"], words=ROWWISE).term


@pytest.fixture(scope="module")
def leaves():
    x, dy = np.random.default_rng(0).normal(size=(2, 6, 8))
    x[0, :2] = 9.0  # A tie for the maximum.
    return {"x": x, "w": np.linspace(-1, 2, 8), "dy": dy}


@pytest.mark.parametrize("text", CASES)
def test_values_and_gradients_are_pytorch_s(text, leaves):
    x = torch.tensor(leaves["x"], requires_grad=True)
    y = CASES[text](x, torch.tensor(leaves["w"]))
    y.backward(torch.tensor(leaves["dy"]))
    term = term_of(text)
    np.testing.assert_allclose(evaluate(term, leaves), y.detach(), atol=1e-12)
    np.testing.assert_allclose(evaluate(derivative(term, "x"), leaves), x.grad, atol=1e-12)


def test_the_maximum_keeps_a_nan_in_its_own_row():
    rows = evaluate(term_of("row_max(x)"), {"x": [[np.nan, 1], [2, 1]]})
    np.testing.assert_array_equal(rows, [[np.nan, np.nan], [2, 2]])


def test_a_gradient_grows_with_the_shared_term_and_not_with_its_uses():
    def size(levels):
        lets = "".join(f"let(t{i + 1}, div(t{i}, row_sum(t{i})), " for i in range(levels))
        term = term_of(f"let(t0, x, {lets}t{levels}{')' * (levels + 1)}")
        return len([*postorder(derivative(term, "x"))])

    assert size(8) - size(6) == size(4) - size(2)


def run(program, known):
    values = []
    for step in program.steps:
        if step.args:
            values.append(PRIMITIVES[step.op].approximate(np, *(values[i] for i in step.args)))
        else:
            values.append(known[step.name] if step.op == "input" else step.value)
    return [values[at] for at in program.results]


@pytest.mark.parametrize("text", CASES)
def test_the_passes_compute_the_term_one_column_at_a_time(text, leaves):
    terms = term_of(text), derivative(term_of(text), "x")
    arrays = {"x": leaves["x"][1], "w": leaves["w"], "dy": leaves["dy"][1]}
    arrays[COL.name], known = np.arange(8.0), {"cols": 8.0, ROW.name: 0.0, GROUP.name: 1.0}
    expected = np.array([evaluate(term, arrays) for term in terms])
    columns = [{name: array[i] for name, array in arrays.items()} for i in range(8)]
    if swap := pairing(terms):
        pairs = [(i, i + 4) if swap == "swap_halves" else (2 * i, 2 * i + 1) for i in range(4)]
        columns = [columns[a] | {second(k): v for k, v in columns[b].items()} for a, b in pairs]
        terms = [term for both in over_pairs(terms) for term in both]
        expected = expected[:, np.transpose(pairs)].reshape(4, 4)
    for step in passes(lower(terms, F64)):
        known |= dict(zip(step.names, run(step.before, known), strict=True))
        results = np.transpose([run(step.each, known | column) for column in columns])
        for reduction, operands in zip(step.reductions, results, strict=False):
            known[reduction.name] = PRIMITIVES[reduction.primitive].approximate(np, operands)[0]
    np.testing.assert_allclose(results, expected, atol=1e-12)


def test_a_costly_operand_may_be_kept_for_the_last_pass():
    def shortcut(text):
        return passes(lower(term_of(text), F64))[-1].shortcut

    kept = shortcut(SOFTMAX)
    assert (kept.reduction, run(kept.each, {KEPT: 3.0, "Sum0": 4.0})) == ("Sum0", [0.75])
    assert shortcut("div(x, row_sum(call(exp, x)))") is None


def test_reductions_that_are_ready_together_share_a_pass():
    text = f"mul({SOFTMAX}, add(row_sum(x), row_sum(w)))"
    assert [len(step.reductions) for step in passes(lower(term_of(text), F64))] == [3, 1, 0]


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        ("row_sum(x)", POINTWISE, "'row_sum' reduces a row, and .* add 'shape: row'"),
        ("div(x, cols)", POINTWISE, "cols is the length of a row, and .* add 'shape: row'"),
        ("mean(x)", ROWWISE, r"write div\(row_sum\(a\), cols\)"),
        ("call(row_max, x)", ROWWISE, r"is written row_max\(a\)"),
        ("row_sum(x, x)", ROWWISE, "takes 1 argument, not 2"),
        ("const(cols)", ROWWISE, "write cols, without const"),
        ("let(cols, x, x)", ROWWISE, "is the length of the row already"),
        ("var", ROWWISE, "so write x"),
    ],
)
def test_a_slip_is_told_the_way_out(text, words, message):
    with pytest.raises(TermError, match=message):
        parse(text, inputs=["x"], words=words)
