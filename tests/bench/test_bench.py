"""What the benchmark reports and refuses. No test here depends on how fast anything is."""

import json

import numpy as np
import pytest
import torch

from kernel_builds import shipped
from opatlas.catalog.load import load_catalog
from opatlas.catalog.reference import compile_reference
from opatlas.formats.dtypes import BF16, F32
from opatlas.formats.numerics import decode
from opatlas.measure.bench.pytorch import eager_reference
from opatlas.measure.bench.saved import marked
from opatlas.measure.bench.timing import time_in_turns
from opatlas.measure.bench.workload import elements, pattern
from opatlas.records.saved import load_saved
from opatlas.records.throughput import Regime
from opatlas.runtime.runner import Toolchain
from scratch import Project


def test_saved_rows_are_consistent_and_go_stale_with_the_kernel(tmp_path):
    project = Project(tmp_path, "neg")
    half = project.run("bench --backend c --dtype f32 --regime cache --json --save")
    assert [row["regime"] for row in json.loads(half.stdout)["rows"]] == ["cache"]
    assert (
        "1 kernels have"
        in project.run("bench --backend c --dtype f32 --regime cache --missing").stderr
    )
    assert project.run("bench --regime disk").returncode == 2
    # The one regime that is saved does not stand in for both.
    done = project.run("bench --backend c --dtype f32 --dtype e4m3 --json --save --missing")
    assert done.returncode == 0, done.stderr
    rows = json.loads(done.stdout)["rows"]
    assert [(row["dtype"], row["regime"]) for row in rows] == [
        (dtype, regime) for dtype in ("f32", "e4m3") for regime in ("cache", "dram")
    ]
    for row, size in zip(rows, (4, 4, 1, 1), strict=True):
        assert row["gb_per_s"] == pytest.approx(2 * size * row["gel_per_s"], rel=2e-3)
        assert row["vs_copy"] > 0
        assert (row["vs_torch"] is None) == (size == 1)

    def staleness():
        catalog = load_catalog(tmp_path / "catalog")
        return [
            row.stale
            for row in marked(load_saved(catalog.root, ["neg"]).throughput, catalog.entries)
        ]

    assert staleness() == [False] * 4
    project.edit("neg", "neg(var)", "mul(var, const(-1.0))")
    assert staleness() == [True] * 4


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("return -x;", "return x;", "its output is wrong"),
        ("size_t i = 0;", "size_t i = 0; n -= n > 0;", "its output is wrong"),
        ("size_t i = 0;", "size_t i = 0; n = n < 70000 ? n : 70000;", "different outputs"),
    ],
)
def test_a_wrong_kernel_is_not_timed(tmp_path, old, new, words):
    project = Project(tmp_path, "neg")
    done = project.run(
        "bench --backend c --dtype f32 --json", CC=project.tampering_compiler(old, new)
    )
    assert (done.returncode, json.loads(done.stdout)["rows"]) == (1, [])
    assert words in done.stderr


def test_a_backend_that_was_asked_for_and_cannot_run_fails(tmp_path):
    done = Project(tmp_path, "neg").run("bench --backend c", CC="no-such-compiler")
    assert done.returncode == 1
    assert "no C compiler" in done.stderr


def test_what_is_timed_for_pytorch_is_each_ops_reference():
    for entry in (entry for entry in shipped().entries if not entry.by_row):
        operands = [torch.linspace(-3, 3, 101).roll(17 * i) for i in range(len(entry.inputs))]
        expected = compile_reference(entry.reference, entry.params, entry.inputs)(*operands)
        got = eager_reference(entry, F32)(*operands)
        torch.testing.assert_close(got, expected, rtol=0, atol=0, equal_nan=True)


def test_sizes_follow_the_devices_cache():
    gpu = Toolchain("", "", "gpu", cache_bytes=50 << 20)
    assert [elements(gpu, F32, regime) for regime in Regime] == [2 << 20, 64 << 20]
    cpu = Toolchain("", "", "cpu", cache_bytes=96 << 20)
    assert [elements(cpu, BF16, regime) for regime in Regime] == [65536, 128 << 20]


def test_inputs_stay_inside_the_ops_domain():
    x = decode(pattern(shipped().find("atanh"), F32).arrays[0], F32)
    assert -1 < x.min() < -0.99 < 0.99 < x.max() < 1
    assert len(np.unique(x)) > 10_000


def test_the_median_is_of_one_call_and_ignores_the_warm_up_and_outliers():
    per_call = iter([9.0, *[1e-4, 1e-4, 1e-4, 5e-3] * 20])
    timing = time_in_turns({"a": lambda repeats: next(per_call) * repeats})["a"]
    assert timing.median == pytest.approx(1e-4)
