"""Benchmarks of other kernels than the plain forward ones."""

import json

import pytest
import torch

from kernel_builds import shipped
from opatlas.catalog.load import load_catalog
from opatlas.expr.packing import packed
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.grade.shapes import truth_for
from opatlas.measure.bench.pytorch import (
    eager_backward,
    eager_kernel,
    eager_reference,
    read_tensors,
)
from opatlas.measure.bench.saved import marked
from opatlas.measure.bench.workload import pattern
from opatlas.records.saved import load_saved
from scratch import Project

QUICK = "bench --backend c --dtype f32 --json"


def test_each_kind_has_its_own_file_and_goes_stale_with_its_own_listing(tmp_path):
    project = Project(tmp_path, "reglu")
    for options, kind in (
        ("--kernel backward", ("backward", False)),
        ("--precise --regime cache", ("forward", True)),
    ):
        done = project.run(f"{QUICK} {options} --save")
        assert done.returncode == 0, done.stderr
        for row in json.loads(done.stdout)["rows"]:
            assert (row["kernel"], row["precise"]) == kind and row["vs_torch"] > 0
            arrays = 5 if row["kernel"] == "backward" else 3
            assert row["gb_per_s"] == pytest.approx(4 * arrays * row["gel_per_s"], rel=2e-3)
    names = {path.name for path in tmp_path.glob("catalog/results/*/*")}
    assert names == {"reglu.c.backward-bench.json", "reglu.c.precise-bench.json"}

    project.edit("reglu", "const(1.0e300)", "const(1.0e301)")
    catalog = load_catalog(tmp_path / "catalog")
    saved = load_saved(catalog.root, ["reglu"])
    rows = marked(saved.throughput, catalog.entries)
    assert [row.stale for row in rows] == [False, False, True]


def test_a_wrong_backward_kernel_is_not_timed(tmp_path):
    project = Project(tmp_path, "neg")
    wrong = project.tampering_compiler("return -dy;", "return dy;")
    done = project.run(f"{QUICK} --kernel backward", CC=wrong)
    assert done.returncode == 1
    assert "neg c f32 backward: not timed, as its output is wrong" in done.stderr


@pytest.mark.parametrize("op", ["tanh", "swiglu"])
def test_the_backward_that_is_timed_gives_the_gradients_of_autograd(op):
    entry = shipped().find(op)
    *operands, dy, other = torch.randn(len(entry.inputs) + 2, 100).unbind()
    forward = eager_reference(entry, F32)
    got = eager_backward(forward, entry.signature(Kernel.BACKWARD), operands, [dy])(other)
    varying = [operand.clone().requires_grad_() for operand in operands]
    assert all(map(torch.equal, got, torch.autograd.grad(forward(*varying), varying, other)))
    assert len(got) == len(operands) and not any(result.requires_grad for result in got)


@pytest.mark.parametrize(
    ("op", "kernel"),
    [
        *((op, Kernel.FORWARD) for op in ("causal_softmax", "rope_half", "adamw", "to_f16")),
        ("cross_entropy", Kernel.BACKWARD),
        *((op, k) for op in ("q4_0", "mxfp4") for k in (Kernel.QUANTIZE, Kernel.DEQUANTIZE)),
    ],
    ids=str,
)
def test_what_stands_for_a_kernel_in_pytorch_does_its_work(op, kernel):
    entry = shipped().find(op)
    batch, signature = pattern(entry, F32, kernel)[:16], entry.signature(kernel)
    memory = packed(signature, {**truth_for(entry, F32, kernel).answers(batch), **batch.named})
    read, written = ([a for a in signature.arrays if a.is_written is w] for w in (False, True))
    tensors = read_tensors(signature, [memory[arg.name] for arg in read], F32)
    function, tensors = eager_kernel(entry, signature, F32, tensors)
    results = function(*tensors)
    for arg, got in zip(written, [results] if entry.cast_to else results, strict=True):
        expected = torch.from_numpy(memory[arg.name].view("u1").copy()).view(got.dtype)
        torch.testing.assert_close(got.ravel(), expected.ravel())


def test_a_block_format_and_a_sum_over_rows_are_timed_with_their_own_traffic(tmp_path):
    kernels = "--kernel quantize --kernel backward_full --regime cache"
    done = Project(tmp_path, "q8_0", "gemma_rms_norm").run(f"{QUICK} {kernels}")
    assert done.returncode == 0, done.stderr
    rows = json.loads(done.stdout)["rows"]
    assert all(row["vs_torch"] > 0 for row in rows)
    traffic = {row["kernel"]: row["gb_per_s"] / row["gel_per_s"] for row in rows}
    assert traffic == pytest.approx({"quantize": 4 + 34 / 32, "backward_full": 12}, rel=2e-3)


def test_an_in_place_kernel_is_not_timed(tmp_path):
    assert Project(tmp_path, "neg").run("bench --kernel inplace").returncode == 2
