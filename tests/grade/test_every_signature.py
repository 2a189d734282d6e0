"""Kernels with scalars, groups, sums, several outputs or blocks. Sound ones pass, and no slip."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pytest

from kernel_builds import entry_of, kernels_of, shipped
from opatlas.catalog.model import Entry
from opatlas.emit.registry import BACKENDS
from opatlas.expr.evaluate import evaluate, stored
from opatlas.expr.packing import packed, unpacked
from opatlas.expr.signature import Extent, Kernel
from opatlas.formats.dtypes import BF16, E4M3, F16, F32, F64, I32, DType
from opatlas.formats.numerics import decode, encode, to_f64
from opatlas.grade.agreement import Grade
from opatlas.grade.shapes import truth_for
from opatlas.harness.subject import KernelRuleError, Subject
from opatlas.listings import listing
from opatlas.measure import sweep
from opatlas.measure.entry.claims import try_claims
from opatlas.measure.plan import PlannedCell
from opatlas.measure.verify.cell import Job, build, measure
from opatlas.records.cache import Cache
from opatlas.records.row_kinds import RowKind
from opatlas.records.tiers import Tier
from opatlas.samples.elements import inputs_for
from opatlas.samples.every_f32 import BLOCK
from opatlas.samples.parameters import with_other_scalars
from opatlas.samples.row_sample import rows_of, sample_for
from opatlas.samples.rows import Rows
from opatlas.truth.exact.oracle import exact_values

FULL = Kernel.BACKWARD_FULL


def as_is(values, leaves):
    return values


@dataclass
class InNumpy(Subject):
    """A kernel that evaluates the entry's terms, with room for one slip."""

    entry: Entry
    dtype: DType
    kernel: Kernel
    reading: Callable = lambda leaves: leaves
    writing: Callable = as_is
    """Gets the results' values by name. A column's gradient has a share for each row."""
    adding: Callable = lambda start, shares: start + shares.sum(axis=0, dtype=np.float32)
    takes_scalars: bool = True
    checks_sizes: bool = True
    laid_out: Callable = lambda signature: signature

    @property
    def signature(self):
        return self.entry.signature(self.kernel)

    def call(self, pointers, *sizes, scalars=(), few_threads=False):
        own, dtype = self.laid_out(self.signature), self.dtype
        length = own.block and own.block.length
        group = sizes[2] if own.takes_group else 1
        odd = own.pairs_columns and sizes[1] % 2
        if odd or not group or sizes[0] % (length or group):
            pointers[-1].memory[pointers[-1].start] ^= not self.checks_sizes
            return
        sizes = (sizes[0] // length, length) if length else sizes
        if not all(sizes):
            return
        memory = {
            arg.name: p.memory[p.start :][: arg.nbytes(dtype, sizes) // p.memory.itemsize]
            for arg, p in zip(own.arrays, pointers, strict=True)
        }
        arrays = unpacked(own, memory, dtype, sizes)
        batch = truth_for(self.entry, dtype, self.kernel).sample[0]
        batch = replace(batch, arrays=tuple(arrays[i.array] for i in own.reads))
        batch = replace(batch, group=group) if isinstance(batch, Rows) else batch
        entry = self.entry
        if self.takes_scalars:
            entry = replace(batch, scalars=tuple(map(float, scalars))).bound(entry)
        with np.errstate(all="ignore"):
            leaves = self.reading(batch.leaves)
            values = (evaluate(term, leaves, dtype) for term in entry.results(own))
            values = self.writing(dict(zip(own.writes, values, strict=True)), leaves)
            for arg in own.results:
                y = values[arg.name]
                if arg.extent is Extent.COLUMN:
                    y = self.adding(decode(arrays[arg.name], F32), y)
                y = y[:, :1] if arg.extent is Extent.ROW else y
                values[arg.name] = stored(y, arg.dtype or dtype)
        for name, bits in packed(own, values).items():
            memory[name][:] = bits.ravel()


def op(name):
    id, _, variant = name.partition(":")
    return shipped().find(id).as_variant(variant) if variant else shipped().find(id)


def graded(name, dtype=F32, kernel=None, **slip) -> Grade:
    """Without the longest rows, which cost most and show none of these slips."""
    entry = op(name.partition(":")[0])
    kernel = kernel or entry.kernels[0]
    truth, subject = truth_for(entry, dtype, kernel), InNumpy(op(name), dtype, kernel, **slip)
    sample = [b for b in truth.sample if not isinstance(b, Rows) or b.cols <= 130]
    sample += [b for b in truth.at_other_scalars() if not isinstance(b, Rows) or b.cols <= 130]
    grades = (truth.grade(batch, subject.observe(batch)) for batch in sample)
    return functools.reduce(Grade.joined, grades)


def through(dtype, values):
    return to_f64(encode(values, dtype), dtype)


def changed(name, how):
    """For `reading` and `writing`."""
    return lambda values, *_: values | {name: how(values[name])}


def in_bf16(start, shares):
    return functools.reduce(lambda total, row: through(BF16, total + row), shares, start)


def swapped_nibbles(signature):
    return replace(signature, block=replace(signature.block, in_halves=False))


def cut_off(values, leaves):
    """Rounds by adding to the bits, and knows nothing of NaN."""
    bits = CAST_SAMPLE.arrays[0]
    return {"output": decode(((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype("u2"), BF16)}


CAST_SAMPLE = inputs_for(op("to_bf16"), F32, Kernel.FORWARD)
SLIPS = {
    "a built-in eps": ("gemma_rms_norm", F32, None, {"takes_scalars": False}),
    "a built-in decay": ("adamw", BF16, None, {"takes_scalars": False}),
    "a moment in bf16": (
        "adamw",
        BF16,
        None,
        {"reading": changed("m", functools.partial(through, BF16))},
    ),
    "a second output off": (
        "add_rms_norm",
        F16,
        None,
        {"writing": changed("summed", lambda y: y * 1.01)},
    ),
    "a lost d_summed": (
        "add_rms_norm",
        F32,
        Kernel.BACKWARD,
        {"reading": changed("d_summed", np.zeros_like)},
    ),
    "the mask at the top left": ("causal_softmax:top_left", F32, None, {}),
    "the first group's table": (
        "rope_half",
        BF16,
        None,
        {"reading": changed("sin", lambda t: t[:1])},
    ),
    "a negative target read": (
        "cross_entropy",
        BF16,
        None,
        {"reading": changed("target", lambda t: np.maximum(t, 0))},
    ),
    "a loss in bf16": (
        "cross_entropy",
        BF16,
        None,
        {"writing": changed("output", functools.partial(through, BF16))},
    ),
    "a loss 2e-5 off": ("logsumexp", F32, None, {"writing": changed("output", lambda y: y + 2e-5)}),
    "a sum in bf16": ("layer_norm", BF16, FULL, {"adding": in_bf16}),
    "a sum overwritten": ("rms_norm", F32, FULL, {"adding": lambda _, shares: shares.sum(0)}),
    "a row lost after 2,048": (
        "rms_norm",
        F32,
        FULL,
        {"adding": lambda start, shares: start + shares[:2048].sum(0)},
    ),
    "ties away": ("to_bf16:ties_away", F32, None, {}),
    "rounding twice from f64": (
        "to_f16",
        F64,
        None,
        {"reading": changed("var", functools.partial(through, F32))},
    ),
    "rounding twice from f32": ("to_e4m3:through_f16", F32, None, {}),
    "a NaN's payload cut off": ("to_bf16", F32, None, {"writing": cut_off}),
    "codes that tie away": ("mxfp4:ties_away", BF16, None, {}),
    "the reciprocal of the scale": (
        "int8_rowwise",
        F32,
        None,
        {
            "writing": lambda y, x: (
                y | {"codes": np.clip(x["x"].astype("f4") * (1 / y["scales"]), -127, 127)}
            )
        },
    ),
    "the last of two extremes": (
        "q4_0",
        F16,
        None,
        {
            "writing": lambda y, x: (
                y | {"scales": evaluate(op("q4_0").terms["scales"], {"x": x["x"][:, ::-1]}, F32)}
            )
        },
    ),
    "nibbles side by side": ("q4_0", F32, None, {"laid_out": swapped_nibbles}),
    "a built-in global scale": ("nvfp4", F32, Kernel.DEQUANTIZE, {"takes_scalars": False}),
    "the smallest scale flushed": (
        "mxfp8",
        F32,
        Kernel.DEQUANTIZE,
        {"reading": changed("scales", lambda s: s * (s > 1e-38))},
    ),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_is_a_mismatch_where_the_sound_kernel_passes(slip):
    name, dtype, kernel, how = SLIPS[slip]
    assert sound(name.partition(":")[0], dtype, kernel) is not Tier.MISMATCH
    assert graded(name, dtype, kernel, **how).tier is Tier.MISMATCH


@functools.cache
def sound(*cell):
    return graded(*cell).tier


def test_an_example_names_its_output_its_sum_and_its_scalars():
    example = graded("gemma_rms_norm", F32, FULL, adding=lambda _, shares: shares.sum(0)).example
    assert (
        "eps = " in example.describe() and "rows, the kernel gives d_weight =" in example.describe()
    )


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("rope_half", "cols = 33"), ("causal_softmax", "group = 0"), ("q8_0", r"n = \d+")],
)
def test_a_kernel_must_do_nothing_with_sizes_that_break_its_contract(name, sizes):
    entry = op(name)
    sample = sample_for(entry, BF16, entry.kernels[0])[:8]
    subject = InNumpy(entry, BF16, entry.kernels[0])
    subject.observe_checked(sample)
    with pytest.raises(KernelRuleError, match=f"{sizes}.* must do nothing"):
        replace(subject, checks_sizes=False).observe_checked(sample)


def test_a_sum_must_have_the_same_bits_on_every_run():
    random = np.random.default_rng(0)

    def atomically(start, shares):
        return start + random.permutation(shares).sum(axis=0)

    subject = InNumpy(op("rms_norm"), F32, FULL, adding=atomically)
    with pytest.raises(KernelRuleError, match=r"d_weight = .* summed over"):
        subject.observe_checked(sample_for(subject.entry, F32, FULL)[:4])


def test_an_unwritten_code_of_four_bits_is_found():
    subject = InNumpy(op("mxfp4"), F32, Kernel.QUANTIZE)
    whole = subject.call

    def all_but_a_byte(pointers, n, **more):
        kept = pointers[1].memory[pointers[1].start + 3]
        whole(pointers, n, **more)
        pointers[1].memory[pointers[1].start + 3] = kept

    subject.call = all_but_a_byte
    with pytest.raises(KernelRuleError, match=r"left codes\[6\] unwritten"):
        subject.observe_checked(sample_for(subject.entry, F32, Kernel.QUANTIZE))


def test_the_samples_have_the_groups_and_targets_that_matter():
    sample = sample_for(op("causal_softmax"), F32, Kernel.FORWARD)
    assert {np.sign(rows.cols - rows.group) for rows in sample if rows.group > 1} == {-1, 0, 1}
    assert not any(rows.cols % 2 for rows in sample_for(op("rope_half"), F32, Kernel.FORWARD))
    targets = rows_of(op("cross_entropy"), F32, Kernel.FORWARD, 31, [RowKind.NORMAL]).leaves[
        "target"
    ]
    assert {0, 30, -1, -100} < set(targets.ravel()) and targets.max() == 30


def test_other_scalars_stay_as_valid_as_the_usual_ones():
    larger, smaller = (entry.params for entry in with_other_scalars(op("adamw")))
    assert 0 < smaller["beta1"] < 0.9 < larger["beta1"] < larger["beta2"] < 1
    assert all(smaller[name] < usual < larger[name] for name, usual in op("adamw").params.items())


def test_the_way_back_meets_every_code_with_every_scale():
    *_, rows = sample_for(op("mxfp8"), F32, Kernel.DEQUANTIZE)
    codes, scales = rows.arrays
    assert len(np.unique(scales.astype(int) << 8 | codes)) == 1 << 16


def test_a_target_beyond_the_row_gives_nan_and_an_ignored_one_zero():
    """PyTorch raises at the first, and lets a NaN through to the second's gradient."""
    entry = op("cross_entropy")
    kernel = kernels_of(entry, "c", [F32])
    for kind in (Kernel.FORWARD, Kernel.BACKWARD):
        rows = rows_of(entry, F32, kind, 8, [RowKind.NORMAL])[:3]
        x, _, *dy = (array.copy() for array in rows.arrays)
        x[2] = F32.nan_bits
        rows = replace(rows, arrays=(x, encode([[8], [2**31 - 1], [-1]], I32), *dy))
        (got,) = decode(kernel(F32, kind).run(rows), F32)
        assert np.isnan(got[:2]).all() and not got[2].any()


def test_an_op_of_ones_own_with_outputs_of_two_extents_is_verified(tmp_path):
    entry = entry_of(
        {"output": "mul(sub(x, mean), mul(gain, const(by)))", "mean": "div(row_sum(x), cols)"},
        "((x - x.mean(dim=-1, keepdim=True)) * (gain * by), x.mean(dim=-1, keepdim=True))",
        shape="row",
        per_row=("gain",),
        scalars={"by": 2.0},
        dtypes={"mean": F32},
    )
    cells = (PlannedCell(entry, "c", BF16, kernel) for kernel in (Kernel.FORWARD, Kernel.BACKWARD))
    jobs = [Job(cell, cell.listing, Cache(tmp_path)) for cell in cells]
    module = build(jobs)
    for record in (measure(module, job) for job in jobs):
        assert not record.failed and record.differing <= record.inputs
        assert [values["by"] for values in record.scalars] == [2, 3.5, 1.5]
        assert record.row_groups and record.accuracy.error_ulp
    assert not try_claims(entry).counterexamples
    wrong = replace(entry, reference=entry.reference.replace(", x.mean", ", 1.001 * x.mean"))
    assert try_claims(wrong).counterexamples[0].example.output == "mean"


def test_an_entrys_check_covers_each_output():
    entry = op("adamw")
    before, _, last = entry.reference.rpartition("beta2")
    found = try_claims(replace(entry, reference=f"{before}beta1{last}")).counterexamples
    assert found[0].example.output == "new_v"


def test_the_oracle_knows_binades_and_casts():
    entry = entry_of("add(cast(e4m3, var), call(binade, var))")
    inputs = inputs_for(entry, F16, Kernel.FORWARD)
    x, exact = inputs.leaves["var"], exact_values(entry, inputs, None)
    at = np.isfinite(x) & (x != 0)
    expected = through(E4M3, x[at]) + 2 ** np.floor(np.log2(np.abs(x[at])))
    assert np.array_equal(exact.rounded[at], encode(expected, F16)) and exact.known[at].all()


@pytest.mark.parametrize("name", ["to_bf16", "to_f16", "to_bf16:ties_away"])
def test_the_exhaustive_run_of_a_cast_sees_each_tie(name, tmp_path):
    cell = PlannedCell(op(name.partition(":")[0]), "c", F32, Kernel.FORWARD)
    source = listing(op(name), BACKENDS["c"], F32).source
    for start, ties in ((0x3F800000, 2), (0x33000000, 2), (0x7F800000, 0)):
        blocks = range(start // BLOCK, start // BLOCK + 1)
        share = sweep.SweepShare(cell, source, Cache(tmp_path), key=0, blocks=blocks, sampled=None)
        record = sweep._grade(share)
        assert (record.inputs, record.mismatching) == (BLOCK, ties * (":" in name))
