"""The CUDA text of ops over a row: run by real threads on the host, and read as machine code."""

import itertools
import re
import subprocess
from functools import partial

import numpy as np
import pytest

from kernel_builds import SimulatedGrid, cuda_on_host, machine_code, shipped
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import BF16, F16, F32
from opatlas.grade.rows import Graded
from opatlas.listings import ListingRequest, listing, listing_of
from opatlas.records.row_kinds import RowKind
from opatlas.records.tiers import Tier
from opatlas.samples.row_sample import rows_of
from opatlas.samples.trials import Stage, Trial
from opatlas.subjects.compiled import emitted_kernel
from opatlas.truth.row_yardstick import RowYardstick

DTYPES = (F32, F16, BF16)
ROW_OPS = ["l2_normalize", "layer_norm", "log_softmax", "rms_norm", "softmax"]
"""`test_gpu_arguments.py` has those with scalars, groups or dtypes of their own."""


def assert_agrees(kernel, entry, rows):
    got = kernel.run(rows)
    grade = Graded(got, RowYardstick(entry, rows)).grade()
    assert grade.tier is not Tier.MISMATCH, (kernel.symbol, grade.example)
    return got


@pytest.fixture(scope="module")
def combined():
    requests = [
        ListingRequest(entry, dtype) for entry in shipped().select(ROW_OPS) for dtype in DTYPES
    ]
    return listing_of(requests, BACKENDS["cuda_c"]).source


@pytest.fixture(scope="module")
def grid(combined):
    return SimulatedGrid([combined])


@pytest.mark.parametrize("op", ROW_OPS)
def test_every_kind_of_row_agrees_with_pytorch(op, grid):
    entry = shipped().find(op)
    kernel = partial(emitted_kernel, grid, entry)
    cases = [(F32, Kernel.FORWARD), (F32, Kernel.BACKWARD), (F16, Kernel.INPLACE)]
    for dtype, kind in [*cases, (BF16, Kernel.FORWARD)]:
        # With an odd length, some rows take the wide loads and some cannot.
        assert_agrees(kernel(dtype, kind), entry, rows_of(entry, dtype, kind, 1025, RowKind))


@pytest.fixture(scope="module")
def softmax(grid):
    return partial(emitted_kernel, grid, shipped().find("softmax"))


@pytest.mark.parametrize("threads", [32, 96, 256, 1024])
@pytest.mark.parametrize("cols", [1, 50_001])
def test_a_block_may_have_any_number_of_warps(threads, cols, softmax, monkeypatch):
    monkeypatch.setattr(SimulatedGrid, "row_threads", threads)
    entry = shipped().find("softmax")
    rows = rows_of(entry, F32, Kernel.FORWARD, cols, [RowKind.NORMAL])
    assert_agrees(softmax(F32, Kernel.FORWARD), entry, rows[np.arange(1)])


@pytest.mark.parametrize("dtype", [F32, BF16], ids=str)
def test_neither_alignment_nor_the_number_of_blocks_changes_a_bit(dtype, softmax):
    entry = shipped().find("softmax")
    rows = rows_of(entry, dtype, Kernel.BACKWARD, 4096, [RowKind.NORMAL, RowKind.OFFSET])
    kernel = softmax(dtype, Kernel.BACKWARD)
    usual, every = assert_agrees(kernel, entry, rows), np.arange(len(rows))
    for array in kernel.signature.arguments:
        trial = Trial(Stage.UNALIGNED, every, rows.size, {array: 1}, cols=rows.cols)
        assert (kernel.run(rows, trial) == usual).all(), array


MAIN = """
int main(int, char **words) {
    removed = atoi(words[1]);
    alignas(16) static float x[2][300], weight[300], bias[300];
    alignas(16) static float dy[2][300], dx[2][300], dw[300], db[300], workspace[2][2][300];
    const Arguments full = {{
        (Word)x, (Word)weight, (Word)bias, (Word)dy, (Word)dx, (Word)dw, (Word)db,
        2, 300, (Word)workspace, 2}};
    launch_together((Kernel *)layer_norm_backward_full_f32, 1, 64, &full);
    launch_together((Kernel *)layer_norm_backward_full_f32_finish, 1, 64, &full);
    const Arguments arguments = {{(Word)x, (Word)weight, (Word)bias, 2, 300}};
    launch_together((Kernel *)layer_norm_forward_inplace_f32, 1, 64, &arguments);
}
"""


def test_the_threads_race_only_if_a_barrier_is_removed(tmp_path):
    source = listing(shipped().find("layer_norm"), BACKENDS["cuda_c"], F32).source
    numbers = itertools.count(1)
    source = re.sub("__syncthreads", lambda m: f"if (removed != {next(numbers)}) {m[0]}", source)
    command = [*cuda_on_host(), "-fsanitize=thread", "-o", tmp_path / "race", "-xc++", "-"]
    subprocess.run(command, input=f"static int removed;\n{source}{MAIN}", text=True, check=True)
    for removed in range(4):
        # Older sanitizers do not start if addresses are as random as newer kernels make them.
        command = ["setarch", "-R", tmp_path / "race", str(removed)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert ("data race" in done.stderr, done.returncode != 0) == (removed > 0,) * 2, removed


def test_the_machine_code_shuffles_moves_128_bits_and_spills_nothing(combined):
    kernels = machine_code([combined])
    assert len(kernels) >= 2 * len(ROW_OPS) * len(DTYPES)
    for name, code in kernels.items():
        for instruction in ("LDG.E.128", "STG.E.128", "SHFL.BFLY", "BAR.SYNC"):
            assert instruction in code or name.endswith("_finish"), (name, instruction)
        assert not re.search(r"\b(LDL|STL|ATOM\w*|RED)\b", code), name
