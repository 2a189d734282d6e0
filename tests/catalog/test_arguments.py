"""Entries with scalars, several outputs, dtypes of their own, groups and blocks."""

import pickle

import pytest

from kernel_builds import shipped
from opatlas.expr.signature import Kernel

ROW = ("shape: row", "inputs: [x]")
TWO = (*ROW, "op_expr:\n  output: div(x, total)\n  total: row_sum(x)")
BLOCK = (
    "block: 32",
    "dtypes: {codes: i8, scales: f32}",
    "op_expr:\n  codes: div(x, scales)\n  scales: row_max(x)",
    "dequantize: mul(codes, scales)",
)


@pytest.mark.parametrize(
    ("op", "kernel", "arguments"),
    [
        ("add_rms_norm", "forward", "x residual weight output summed rows cols eps"),
        ("add_rms_norm", "inplace", "x residual weight rows cols eps"),
        (
            "add_rms_norm",
            "backward",
            "x residual weight d_output d_summed d_x d_residual rows cols eps",
        ),
        ("rms_norm", "backward_full", "x weight d_output d_x d_weight rows cols"),
        ("causal_softmax", "forward", "x output rows cols group scale"),
        ("rope_half", "forward", "x cos sin output rows cols group"),
        ("cross_entropy", "backward", "x target d_output d_x rows cols"),
        ("adamw", "inplace", "p g m v n lr beta1 beta2 eps weight_decay correction1 correction2"),
        ("fp8_rowwise", "quantize", "x codes scales rows cols"),
        ("nvfp4", "dequantize", "codes scales output n global_scale"),
        ("q8_0", "quantize", "x blocks n"),
        ("q8_0", "dequantize", "blocks output n"),
    ],
)
def test_the_order_of_the_arguments(op, kernel, arguments):
    signature = pickle.loads(pickle.dumps(shipped().find(op))).signature(Kernel(kernel))
    assert [arg.name for arg in signature.args] == arguments.split()


def test_a_block_has_the_bytes_that_gguf_gives_it():
    from gguf import GGML_QUANT_SIZES, GGMLQuantizationType

    for op in ("q8_0", "q4_0"):
        blocks = shipped().find(op).signature(Kernel.QUANTIZE).arrays[1]
        length, size = GGML_QUANT_SIZES[GGMLQuantizationType[op.upper()]]
        assert blocks.nbytes(None, (3, length)) == 3 * size


def test_a_variant_replaces_one_output_and_the_others_follow(folder):
    from opatlas.expr.evaluate import evaluate

    entry = folder.entry(*TWO, "variants: [{id: top, op_expr: {total: row_max(x)}}]")
    assert entry.signature(Kernel.FORWARD).row_outputs == ("total",)
    assert not entry.offers(Kernel.INPLACE)
    assert evaluate(entry.term, {"x": [1, 3]}).tolist() == [0.25, 0.75]
    assert evaluate(entry.as_variant("top").term, {"x": [1, 4]}).tolist() == [0.25, 1]


def test_an_input_or_a_let_shadows_an_index(folder):
    entry = folder.entry("shape: row", "inputs: [row]", "op_expr: let(group, row, add(group, col))")
    assert entry.signature(Kernel.FORWARD).sizes == ("rows", "cols")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (("per_row: [t]", "op_expr: mul(x, t)"), "add 'shape: row'"),
        ((*ROW, "per_group: [t]", "op_expr: x"), "remove it from 'per_group'"),
        ((*ROW, "per_row: [t]", "op_expr: mul(x, t)", "grad_expr: {t: dy}"), "has no gradient"),
        (("op_expr: swap_pairs(var)",), "add 'shape: row'"),
        ((*ROW, "op_expr: swap_pairs(swap_halves(x))"), "not both"),
        ((*ROW, "op_expr: x", "grad_expr: mul(dy, row)"), "only if op_expr uses row or group"),
        ((*ROW, "op_expr: mul(x, row)", "params: {group: 1}"), "take the size 'group'"),
        ((*ROW, "op_expr: {a: neg(b), b: neg(a)}"), "use each other"),
        ((*ROW, "op_expr: {a: x, b: x, c: x, d: x, e: x}"), "from 1 to 4 outputs"),
        ((*ROW, "op_expr: {output: x, cols: x}"), "another name for the output"),
        ((*ROW, "op_expr: {output: x, d_x: x}"), "cannot name an output"),
        ((*TWO, "reference: x"), "a line for each output"),
        ((*TWO, "reference: {output: x}"), "each output: output, total"),
        ((*TWO, "inplace: {total: x}"), "one value for each row"),
        ((*TWO, "inplace: {x: output}"), "write OUTPUT: INPUT"),
        ((*TWO, "inplace: {output: x}", "dtypes: {output: f32}"), "differ in dtype"),
        ((*TWO, "variants: [{id: v, op_expr: {total: x}}]"), "so must the variant's"),
        ((*TWO, "variants: [{id: v, op_expr: {sum: x}}]"), "outputs are output, total"),
        ((*TWO, "dtypes: {totl: f32}"), "did you mean 'total'"),
        ((*TWO, "dtypes: {total: f64}"), "must be one of f32"),
        ((*TWO, "dtypes: {total: i8}"), "add 'grad_expr: none'"),
        ((*TWO, "dtypes: {total: e8m0}"), "only a block format's"),
        ((*TWO, "dtypes: {x: f16}"), "has the listing's dtype"),
        (("scalars: {a: 1}", "params: {a: 1}"), "both a parameter and a scalar"),
        (("scalars: {a: 1}", "dispatch_id: 4"), "cannot have dispatch_id"),
        (("dequantize: output",), "add 'block: 32'"),
        (BLOCK[:3], "needs its way back"),
        ((*BLOCK, "block: 33"), "an even number"),
        ((*BLOCK, "reference: {codes: x, scales: x}"), "graded against its own term"),
        ((*BLOCK, "layout: {blocks: [codes]}"), "each output once"),
        ((*BLOCK, "dtypes: {codes: i8}"), "add scales to 'dtypes'"),
        ((*BLOCK, "block: row", "dtypes: {codes: u4, scales: f32}"), "a block of fixed length"),
        ((*BLOCK, "dequantize: scales"), "a value for each element"),
    ],
)
def test_a_contradiction_is_reported_once(folder, keys, message):
    (problem,) = folder.problems(folder.text(*keys))
    assert message in problem.message


def test_a_fault_in_one_output_is_placed_in_its_text(folder):
    text = folder.text(
        *ROW, "op_expr:\n  output: div(x, total)\n  total: row_summ(x)", "grad_expr: dy"
    )
    (problem,) = folder.problems(text)
    assert text.splitlines()[problem.line - 1][problem.column - 1 :].startswith("row_summ")
