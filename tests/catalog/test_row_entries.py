"""Entries of ops over a row."""

import pickle

import numpy as np
import pytest

from opatlas.catalog.check import check_files
from opatlas.catalog.load import load_catalog
from opatlas.catalog.reading import read_entry
from opatlas.catalog.reference import check_reference, compile_reference
from opatlas.catalog.scaffold import new_entry
from opatlas.expr.evaluate import evaluate
from opatlas.expr.signature import Kernel
from opatlas.expr.tokens import TermError
from opatlas.expr.vocabulary import ROWWISE

ROW = ("shape: row", "op_expr: div(x, row_sum(x))")
WEIGHTED = ("shape: row", "columns: [weight]", "op_expr: mul(weight, div(x, row_sum(x)))")


@pytest.mark.parametrize(
    ("kernel", "arguments"),
    [
        ("forward", "x weight output"),
        ("inplace", "x weight"),
        ("backward", "x weight d_output d_x"),
    ],
)
def test_the_kernels_have_the_entry_s_own_names(folder, kernel, arguments):
    entry = pickle.loads(pickle.dumps(folder.entry(*WEIGHTED)))
    signature = entry.signature(Kernel(kernel))
    assert (*signature.arguments, *signature.sizes) == (*arguments.split(), "rows", "cols")
    assert len(entry.results(signature)) == 1


def test_it_is_not_dispatched_and_has_a_row_to_draw(folder):
    folder.add("a.yaml", *WEIGHTED)
    folder.add("b.yaml")
    catalog = load_catalog(folder.root)
    assert catalog.dispatch_ids == {"b": 0}
    assert catalog.find("a").plot.row and catalog.find("a").plot.fixed == {"weight": 1}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (("shape: rows", ROW[1]), "must be element or row"),
        (WEIGHTED[1:], "add 'shape: row'"),
        (("plot: {row: [1, 2]}",), "add 'shape: row'"),
        (("reference: F.softmax(x, dim=-1)",), "add 'shape: row'"),
        ((*ROW, "dispatch_id: 3"), "remove dispatch_id"),
        ((*ROW, "precise: {op_expr: x}"), "no precise kernels"),
        ((*ROW, "columns: [weight]"), "remove it from 'columns'"),
        ((*ROW, "columns: [x]"), "both in 'inputs' and in 'columns'"),
        ((*ROW, "params: {cols: 2}"), "a size of the kernels' arrays"),
        (("shape: row", "inputs: [rows]", "op_expr: rows"), "a size of the kernels' arrays"),
        ((*ROW, "plot: {range: [0, 1]}"), "has only row, fixed, series"),
        ((*ROW, "plot: {row: [1]}"), "from 2 to 64 numbers"),
        ((*ROW, "plot: {fixed: {x: 1}}"), "give its values as 'row'"),
        ((*WEIGHTED, "params: {weight: 1}"), "both an input and a parameter"),
        ((*WEIGHTED, "columns: [weight, weight]"), "listed twice"),
        ((*WEIGHTED, "reference: x.softmax(-1)"), "a function of weight too"),
    ],
)
def test_a_contradiction_is_reported_once(folder, keys, message):
    (problem,) = folder.problems(folder.text(*keys))
    assert message in problem.message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("F.softmax(x)", "write dim=-1"),
        ("x.softmax(0)", "write dim=-1"),
        ("F.normalize(x)", "write dim=-1"),
        ("x / x.sum(-1)", "write keepdim=True"),
        ("F.layer_norm(x, (4,))", r"write normalized_shape=\(cols,\)"),
        ("x.softmax(-1, dim=-1)", "each once"),
        ("torch.softmax(x, -1, x)", "takes only input, dim"),
        ("x + torch.softmax(2, -1)", "needs a tensor first"),
        ("x.cumsum(-1)", "along a row amax, amin, cross_entropy"),
    ],
)
def test_a_reference_stays_within_each_row(text, message):
    with pytest.raises(TermError, match=message):
        check_reference(text, {}, words=ROWWISE)


X, W = np.random.default_rng(0).normal(size=(3, 5)), np.linspace(1, 2, 5)
ALONG = {"axis": -1, "keepdims": True}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("F.rms_norm(x, (cols,), w, 0.5)", X / np.sqrt((X * X).mean(**ALONG) + 0.5) * W),
        ("F.layer_norm(x, (cols,), None, w, 0.0)", (X - X.mean(**ALONG)) / X.std(**ALONG) + W),
        ("F.normalize(x, 1, -1) * w", X / abs(X).sum(**ALONG) * W),
        ("w * x.var(-1, correction=0, keepdim=True)", W * X.var(**ALONG)),
        ("w * torch.std(x, -1, False, True)", W * X.std(**ALONG)),
        ("w * x.norm(dim=-1, keepdim=True) / cols", W * np.linalg.norm(X, **ALONG) / 5),
        ("w + x.exp().amax(-1, True)", W + np.exp(X).max(**ALONG)),
        ("torch.special.log_softmax(x, -1) * w", (X - np.log(np.exp(X).sum(**ALONG))) * W),
    ],
)
def test_a_reference_computes_along_the_last_dimension(text, expected):
    torch = pytest.importorskip("torch")
    function = compile_reference(check_reference(text, {}, "xw", words=ROWWISE), {}, "xw")
    np.testing.assert_allclose(function(torch.tensor(X), torch.tensor(W)), expected)


@pytest.mark.parametrize("inputs", [(), ("a", "b")])
def test_a_new_entry_is_sound_and_agrees_with_its_reference(folder, inputs):
    torch = pytest.importorskip("torch")
    path = new_entry("fresh", folder.root, inputs, "row")
    assert check_files([path]) == []
    entry = read_entry(path).entry
    arrays = dict(zip(entry.inputs, (X, X + 1), strict=False))
    reference = compile_reference(entry.reference, {}, entry.operands)
    expected = reference(*map(torch.tensor, arrays.values()))
    np.testing.assert_allclose(evaluate(entry.term, arrays), expected)
