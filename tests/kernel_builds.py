"""Building and running real kernels inside the test process."""

import ctypes
import functools
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from interpreter import Interpreted
from opatlas.catalog.load import load_catalog
from opatlas.catalog.model import Entry
from opatlas.catalog.scope import Scope
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import Kernel, Signature
from opatlas.expr.vocabulary import POINTWISE, ROWWISE
from opatlas.formats.dtypes import DTYPES
from opatlas.listings import listing, listing_of
from opatlas.runtime.grid import grids, second_symbol
from opatlas.runtime.machine import tools_folder
from opatlas.runtime.nvrtc import Nvrtc
from opatlas.runtime.runner import Module, UnavailableError, runner_for
from opatlas.samples.elements import Inputs
from opatlas.subjects.compiled import CompiledKernel, emitted_kernel

ROOT = Path(__file__).parent.parent
LISTING_BACKENDS = [backend.id for backend in BACKENDS.values() if backend.listing]
SOURCE_BACKENDS = [b for b in LISTING_BACKENDS if BACKENDS[b].emitter.types.keys() >= DTYPES.keys()]
"""Those that have every dtype."""
WITHOUT_PRECISE = {"bce_with_logits", "dyt", "kl_div", "logaddexp"}
"""They cross zero along a curve, beside which they cancel more digits than an f64 holds."""


@functools.cache
def shipped():
    return load_catalog(ROOT / "catalog")


def entry_of(term, reference=None, id="probe", **fields):
    """`term` is a mapping for several outputs, and `dequantize` is text."""
    by_row = fields.get("shape") == "row" or "block" in fields
    inputs = fields.get("inputs", ("x",) if by_row else ())
    arrays = (fields.get(key, ()) for key in ("columns", "per_row", "per_group"))
    texts = term if isinstance(term, dict) else {"output": term}
    numbers = fields.get("params", {}) | fields.get("scalars", {})
    scope = Scope(numbers, inputs, *arrays, ROWWISE if by_row else POINTWISE, texts)
    expression = scope.terms(texts, is_main=True)
    if "dequantize" in fields:
        fields["dequantize"] = scope.way_back(fields["dequantize"])
    fields = {"name": id, "title": "", "category": "", "formula": "", "etymology": "", **fields}
    return Entry(id, Path(f"{id}.yaml"), op_expr=expression, reference=reference, **fields)


def covering(items, traits):
    """Those that bring a trait which none before them has. `traits` gives a set for each."""
    seen, chosen = set(), []
    for item in items:
        if new := traits(item) - seen:
            seen |= new
            chosen.append(item)
    return chosen


def available(make, *arguments):
    """Skips where the toolchain is missing, except in CI, which must not pass by skipping."""
    try:
        return make(*arguments)
    except UnavailableError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@functools.cache
def tools_environment():
    """With what `tools/fetch_tools.py` has fetched ahead of the system's own programs."""
    tools = tools_folder()
    programs = [*tools.glob("*/usr/lib/llvm-*/bin"), tools / "spirv/bin", tools / "nvcc/bin"]
    libraries = [*tools.glob("*/usr/lib/*-linux-gnu"), *tools.glob("*/usr/lib/llvm-*/lib")]
    searches = {"PATH": programs, "LD_LIBRARY_PATH": libraries}
    return os.environ | {
        name: os.pathsep.join(filter(None, [*map(str, folders), os.environ.get(name)]))
        for name, folders in searches.items()
    }


def program(name, oldest=0):
    """Its path. `oldest` is a major version of LLVM."""
    env = tools_environment()
    path = shutil.which(name, path=env["PATH"])
    if path and oldest:
        said = subprocess.run([path, "--version"], env=env, capture_output=True, text=True).stdout
        path = path if int(re.search(r"version (\d+)", said)[1]) >= oldest else None
    if not path:
        fetch = "python tools/fetch_tools.py .tools mlir spirv llvm nvcc"
        raise UnavailableError(f"{name} is missing or too old; run `{fetch}`")
    return path


def cuda_on_host():
    """The start of a command that compiles CUDA text for the host."""
    options = ["-O1", "-ffp-contract=off", "-fno-strict-aliasing", "-pthread", "-w"]
    shim = ROOT / "tests/emit/cuda_shim.h"
    return ["c++", *options, "-isystem", available(Nvrtc).headers, "-include", shim]


class SimulatedGrid(Module):
    """CUDA text, compiled for the host."""

    row_threads = 64
    """The size of a block that takes a row."""

    def __init__(self, sources):
        with tempfile.TemporaryDirectory() as folder:
            command = [*cuda_on_host(), "-shared", "-fPIC", "-o", f"{folder}/k.so", "-xc++", "-"]
            subprocess.run(command, input="\n".join(sources), text=True, check=True)
            self.library = ctypes.CDLL(f"{folder}/k.so")

    def bind(self, call):
        raise NotImplementedError("a simulated grid is not timed")

    def call(self, call):
        together = call.cols is not None or call.signature.block
        launch = self.library.launch_together if together else self.library.launch
        threads = self.row_threads if together else 8
        plan = grids(call, threads, hasattr(self.library, second_symbol(call) or "?"))
        words = [p.memory.ctypes.data + p.byte_offset for p in call.pointers]
        words += [int(each) for each in call.scalars if each.dtype.kind == "u"]
        if plan.workspace is not None:
            words += [plan.workspace.ctypes.data, plan.parts]
        scalars = [int.from_bytes(value.tobytes(), "little") for value in call.values]
        arguments = (ctypes.c_uint64 * 24)(*words, *[0] * (16 - len(words)), *scalars)
        for symbol, blocks in plan.blocks.items():
            launch(getattr(self.library, symbol), blocks, threads, arguments)


def machine_code(sources, flags=BACKENDS["cuda_c"].flags):
    """The instructions of each CUDA kernel, for an H100."""
    nvrtc = available(Nvrtc)
    from cuda.pathfinder import find_nvidia_binary_utility

    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(nvrtc.cubin("\n".join(sources), 90, flags))
        command = [find_nvidia_binary_utility("nvdisasm"), "-c", file.name]
        text = subprocess.check_output(command, text=True)
    _, *parts = re.split(r"(?m)^\.text\.(\w+):", text)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def build(backend_id, sources):
    if backend_id == "cuda_c":
        return SimulatedGrid(sources)
    runner = available(runner_for, backend_id)
    return Interpreted(sources) if backend_id == "triton" else runner.build(sources)


def kernels_of(entry, backend_id, dtypes):
    """A function from (dtype, kernel) to that kernel, ready to run."""
    module = build(backend_id, [listing(entry, BACKENDS[backend_id], d).source for d in dtypes])
    return lambda dtype, kernel=Kernel.FORWARD: emitted_kernel(module, entry, dtype, kernel)


def sources_for(backend_id, requests):
    """One file if the backend combines listings. Otherwise a file each, with all its kernels."""
    backend = BACKENDS[backend_id]
    files = [requests] if backend.combines else [[replace(r, kernels=())] for r in requests]
    return [listing_of(file, backend).source for file in files]


def one_build(backend_id, requests):
    """A function from (entry, dtype, kernel) to that kernel, ready to run.

    A compiler takes longer to start than to build a kernel, so many ops share one run of it.
    """
    return functools.partial(emitted_kernel, build(backend_id, sources_for(backend_id, requests)))


def inputs_of(dtype, x, dy=None):
    """For an op of one input, from bits."""
    if dy is None:
        return Inputs(dtype, (x,), Signature(Kernel.FORWARD))
    return Inputs(dtype, (x, dy), Signature(Kernel.BACKWARD))


def dispatch_case(module, act=0):
    return CompiledKernel(module, "unary", Signature(Kernel.DISPATCH), act)
