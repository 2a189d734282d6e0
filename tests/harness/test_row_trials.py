"""The quick trials of a kernel over rows, with kernels that each break one rule."""

import re
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

from kernel_builds import ROOT
from opatlas.catalog.load import load_catalog
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32, F64
from opatlas.formats.numerics import decode, encode
from opatlas.harness.subject import KernelRuleError
from opatlas.runtime.runner import runner_for
from opatlas.samples.row_sample import sample_for
from opatlas.samples.row_trials import staged
from opatlas.samples.rows import Rows
from opatlas.subjects.compiled import emitted_kernel

ENTRY = load_catalog(ROOT / "catalog", only=["rms_norm"]).find("rms_norm")
SAMPLE = sample_for(ENTRY, F32, Kernel.FORWARD)[:9]


def product(value="x[i] * w[i % cols]", after="", count="rows * cols"):
    source = f"""
        #include <stddef.h>
        void rms_norm_forward_f32(float *x, float *w, float *y, size_t rows, size_t cols) {{
            static int calls;
            for (size_t i = 0; i < {count}; i++) y[i] = {value};
            calls++;
            {after}
        }}
    """
    return emitted_kernel(runner_for("c").build([source]), ENTRY, F32, Kernel.FORWARD)


def test_a_kernel_that_keeps_the_rules_gives_its_results():
    for rows, got in zip(
        SAMPLE, map(Rows.stacked, SAMPLE, product().observe_checked(SAMPLE)), strict=True
    ):
        x, weight = (decode(array, F32) for array in rows.arrays)
        np.testing.assert_array_equal(decode(got[0], F32), x * weight)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"after": "y[rows * cols] = 0;"}, "wrote to output["),
        ({"after": "y[-1] = 0;"}, "wrote to output[-1]"),
        ({"after": "w[0] = 9;"}, "wrote to weight[0]"),
        ({"after": "x[0] = 9;"}, "wrote to x[0]"),
        ({"after": "if (!rows) y[0] = 0;"}, "rows = 0"),
        ({"after": "if (!cols) y[0] = 0;"}, "cols = 0"),
        ({"count": "(rows > 1024 ? 1024 : rows) * cols"}, "left output[3072] unwritten"),
        ({"value": "x[i] + (calls > 20)"}, "in the first call"),
        ({"value": "x[i] + x[i % cols]"}, "in the first call"),
        ({"value": "x[i] + 3 * w[i % cols + 1]"}, "in the first call"),
        ({"value": "x[i] + (size_t)w % 16"}, "weight + 1"),
    ],
)
def test_each_breach_is_an_error(fault, words):
    with pytest.raises(KernelRuleError, match=re.escape(words)):
        product(**fault).observe_checked(SAMPLE)


def test_a_device_is_given_a_block_for_each_row_and_also_fewer():
    subject = product()
    subject.module = mock.Mock(wraps=subject.module)
    subject.observe_checked(SAMPLE)
    calls = [made.args[0] for made in subject.module.call.call_args_list]
    assert {np.sign(call.blocks(256) - call.n) for call in calls if call.n} == {-1, 0}


def test_the_large_trial_finds_where_an_index_wraps():
    *_, trial = staged(SAMPLE, (), large=True)
    assert trial.n > 2**31 and trial.n % trial.cols == 0
    smaller = replace(trial, n=100 * trial.cols)
    assert product().try_out(SAMPLE, smaller)["output"].indices.max() < SAMPLE[-1].size
    wrapping = product("x[(unsigned short)i] * w[i % cols]")
    indices = wrapping.try_out(SAMPLE, smaller)["output"].indices
    assert indices[SAMPLE[-1].size] == 2**16


def test_an_array_may_have_a_dtype_of_its_own():
    source = """
        #include <stddef.h>
        void k(float *x, double *w, float *y, size_t rows, size_t cols) {
            for (size_t i = 0; i < rows * cols; i++) y[i] = x[i] * w[i % cols];
            if (cols == 8) w[cols] = 0;
        }
    """
    signature = replace(SAMPLE[0].signature, dtypes=(("weight", F64),))
    subject = replace(product(), module=runner_for("c").build([source]), symbol="k")
    subject.signature = signature
    *short, eight = (
        replace(r, arrays=(r.arrays[0], encode(r.leaves["weight"], F64)), signature=signature)
        for r in SAMPLE[:4]
    )
    for rows, got in zip(short, subject.observe_checked(short), strict=True):
        expected = (rows.leaves["x"] * rows.leaves["weight"]).astype(np.float32)
        np.testing.assert_array_equal(decode(got["output"], F32), expected)
    with pytest.raises(KernelRuleError, match=re.escape("wrote to weight[8]")):
        subject.run(eight)
