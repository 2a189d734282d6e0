"""When Triton runs, compiles only, or does neither. Where there is a GPU here, it is a stand-in."""

import contextlib
import json
import subprocess
import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch

from interpreter import interpreting
from kernel_builds import available, build, shipped
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Kernel, Signature
from opatlas.formats.dtypes import F32
from opatlas.listings import listing
from opatlas.runtime import triton as runner
from opatlas.runtime.runner import KernelCall, Pointer, UnavailableError, runner_for
from scratch import Project


@pytest.fixture(autouse=True)
def _installed():
    available(runner_for, "triton")


def test_without_a_gpu_its_cells_are_compiled(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    done = Project(tmp_path, "relu").run("verify --backend triton --dtype bf16 --dtype f64 --json")
    assert done.returncode == 0, done.stderr
    cells = {(cell["dtype"], cell["status"]) for cell in json.loads(done.stdout)["cells"]}
    assert cells == {("bf16", "compiled"), ("f64", "unsupported")}


def test_without_triton_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    with pytest.raises(UnavailableError, match=r"missing; run `make tools`, or .* `triton`"):
        runner.TritonRunner(())


def test_the_interpreter_cannot_colour_a_cell(monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    with pytest.raises(UnavailableError, match="unset TRITON_INTERPRET"):
        runner.TritonRunner(())


def test_a_process_with_opencl_survives_pytorchs_search_for_triton():
    available(runner_for, "opencl_c")
    script = (
        "from opatlas.runtime.runner import runner_for; runner_for('opencl_c')\n"
        "try: import triton\n"
        "except ImportError: pass"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def toolchain_with(monkeypatch, major, usable=True):
    sizes = {"L2_cache_size": 1 << 20, "memory_clock_rate": 1_000_000, "memory_bus_width": 256}
    device = SimpleNamespace(name="Card", major=major, minor=5, **sizes)
    monkeypatch.setenv("TRITON_CACHE_DIR", "")
    monkeypatch.setattr(runner, "_driver_version", lambda: "13.0")
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: usable)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda index: device)
    with mock.patch("triton.runtime.driver"):
        return runner.TritonRunner(()).toolchain


def test_it_runs_only_on_a_gpu_that_pytorch_and_triton_can_use(monkeypatch):
    fit = toolchain_with(monkeypatch, 8)
    assert (fit.device, fit.cannot_run, fit.peak_bytes_per_s) == ("Card", None, 64e9)
    assert "the Card is sm_75" in toolchain_with(monkeypatch, 7).cannot_run
    assert "can use no GPU" in toolchain_with(monkeypatch, 8, usable=False).cannot_run


def test_a_benchmark_repeats_the_launcher_and_copies_the_first_array_to_the_last(monkeypatch):
    """In place of a graph, the work is done while it is captured."""
    event = mock.Mock(**{"elapsed_time.return_value": 250.0})
    monkeypatch.setattr(torch.cuda, "Event", lambda enable_timing: event)
    monkeypatch.setattr(torch.cuda, "CUDAGraph", mock.Mock())
    monkeypatch.setattr(torch.cuda, "graph", contextlib.nullcontext)
    module = build("triton", [listing(shipped().find("square"), BACKENDS["triton"], F32).source])
    x, y = np.full(5, 2, np.float32), np.zeros(5, np.float32)
    with interpreting():
        launch = module.bind(
            KernelCall(
                "square_forward_inplace_f32",
                Signature(Kernel.INPLACE),
                [Pointer(x.view("u4"), 1)],
                (3,),
            )
        )
        assert launch.run(3) == 0.25
        assert list(x) == [2] * 5
        launch.fetch()
        assert list(x) == [2, 256, 256, 256, 2]
    launch = module.bind(
        KernelCall(
            "square_forward_f32",
            Signature(Kernel.FORWARD),
            [Pointer(a.view("u4")) for a in (x, y)],
            (4,),
        )
    )
    launch.copy(2)
    launch.fetch()
    assert list(y) == [2, 256, 256, 256, 0]
