"""A decoder's fused C kernels, against other ways to do their work.

Those are eager PyTorch as models' code has it, and our other listings one after another.
`backward_full` is set against `backward`. All is in cache, on one core, in turns within one run:

    python benchmarks/decoder.py [OP...]
"""

import argparse
import ctypes
import functools
import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from listing_calls import built

from opatlas.catalog.load import load_catalog
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import BF16, F32, DType
from opatlas.listings import listing
from opatlas.measure.bench.pytorch import keep_freed_memory
from opatlas.measure.bench.timing import time_in_turns

Call = Callable[[], Any]
Rivals = dict[str, Call]
"""The first is the kernel that the others are set against."""

ROWS, COLS = 16, 4096
TOKENS, HEADS, HEAD = 16, 32, 128
QUERIES = 256
EPS, SCALE = 1e-6, 0.125


@functools.cache
def library(op: str, dtype: DType) -> ctypes.CDLL:
    backend = BACKENDS["c"]
    source = listing(load_catalog(None, only=[op]).find(op), backend, dtype).source
    return built(source, os.environ.get("CC", "cc"), backend.flags)


def cpu_seconds(call: Call, repeats: int) -> float:
    """Of this thread alone, as other work may take the core for a while."""
    start = time.thread_time()
    for _ in range(repeats):
        call()
    return time.thread_time() - start


def in_turn(*calls: Call) -> Call:
    return lambda: [call() for call in calls]


class Cases:
    """Each public method gives the rivals of the op that it is named after."""

    def __init__(self, dtype: DType) -> None:
        self.dtype, self.type = dtype, getattr(torch, dtype.numpy_name)
        self.alive: list[torch.Tensor] = []

    def _random(self, *shape: int) -> torch.Tensor:
        return (8 * torch.rand(shape) - 4).to(self.type)

    def _ours(self, op: str, kernel: str, *arguments: Any, dtype: DType | None = None) -> Call:
        def passed(value: Any) -> Any:
            if isinstance(value, torch.Tensor):
                self.alive.append(value)
                return ctypes.c_void_p(value.data_ptr())
            return (ctypes.c_float if isinstance(value, float) else ctypes.c_size_t)(value)

        function = library(op, dtype or self.dtype)[f"{op}_{kernel}_{dtype or self.dtype}"]
        return partial(function, *map(passed, arguments))

    def add_rms_norm(self) -> Rivals:
        x, residual, output, summed = self._random(4, ROWS, COLS)
        weight = self._random(COLS)
        arrays = x, residual, weight, output, summed
        return {
            "fused": self._ours("add_rms_norm", "forward", *arrays, ROWS, COLS, EPS),
            "PyTorch": lambda: F.rms_norm(x + residual, (COLS,), weight, EPS),
            "composed": in_turn(
                self._ours("add", "forward", x, residual, summed, ROWS * COLS),
                self._ours("rms_norm", "forward", summed, weight, output, ROWS, COLS),
            ),
        }

    def gemma_rms_norm(self) -> Rivals:
        (x, output), weight = self._random(2, ROWS, COLS), self._random(COLS)
        return {
            "fused": self._ours("gemma_rms_norm", "forward", x, weight, output, ROWS, COLS, EPS),
            "PyTorch": lambda: F.rms_norm(x, (COLS,), 1 + weight, EPS),
        }

    def causal_softmax(self) -> Rivals:
        x, output = self._random(2, QUERIES, QUERIES)
        mask = torch.full_like(x, -torch.inf).triu(1)
        return {
            "fused": self._ours("causal_softmax", "forward", x, output, *x.shape, QUERIES, SCALE),
            "PyTorch": lambda: F.softmax(x * SCALE + mask, dim=-1),
            "composed": in_turn(
                self._ours("mul", "forward", x, torch.full_like(x, SCALE), output, x.numel()),
                self._ours("add", "forward_inplace", output, mask, x.numel()),
                self._ours("softmax", "forward_inplace", output, *x.shape),
            ),
        }

    def _rope(self, op: str, rotated: Callable[[torch.Tensor], torch.Tensor]) -> Rivals:
        x, output = self._random(2, TOKENS, HEADS, HEAD)
        tables = torch.rand(2, TOKENS, 1, HEAD)
        cos, sin = tables.to(self.type)
        return {
            "fused": self._ours(op, "forward", x, *tables, output, TOKENS * HEADS, HEAD, HEADS),
            "PyTorch": lambda: x * cos + rotated(x) * sin,
        }

    def rope_half(self) -> Rivals:
        half = HEAD // 2
        return self._rope("rope_half", lambda x: torch.cat((-x[..., half:], x[..., :half]), -1))

    def rope_interleaved(self) -> Rivals:
        def rotated(x: torch.Tensor) -> torch.Tensor:
            return torch.stack((-x[..., 1::2], x[..., ::2]), -1).flatten(-2)

        return self._rope("rope_interleaved", rotated)

    def logsumexp(self) -> Rivals:
        x = self._random(ROWS, COLS)
        return {
            "fused": self._ours("logsumexp", "forward", x, torch.empty(ROWS), ROWS, COLS),
            "PyTorch": lambda: torch.logsumexp(x, -1),
        }

    def cross_entropy(self) -> Rivals:
        (x, logs), target = self._random(2, ROWS, COLS), torch.randint(COLS, (ROWS,))
        arrays = x, target.int(), torch.empty(ROWS)
        return {
            "fused": self._ours("cross_entropy", "forward", *arrays, ROWS, COLS),
            "PyTorch": lambda: F.cross_entropy(x, target, reduction="none"),
            # Picking one element of each row would add next to nothing.
            "composed": self._ours("log_softmax", "forward", x, logs, ROWS, COLS),
        }

    def adamw(self) -> Rivals:
        p, g = self._random(2, ROWS * COLS)
        m, v = torch.rand(2, ROWS * COLS)
        scalars = 1e-3, 0.9, 0.999, 1e-8, 0.01, 0.1, 0.001
        theirs = p.clone().requires_grad_()
        theirs.grad = g
        return {
            "fused": self._ours("adamw", "forward_inplace", p, g, m, v, ROWS * COLS, *scalars),
            "PyTorch": torch.optim.AdamW([theirs]).step,
            "PyTorch, fused=True": torch.optim.AdamW([theirs], fused=True).step,
        }

    def _backward_full(self, op: str, inputs: int, columns: int, *scalars: float) -> Rivals:
        """Each input has an output with a gradient of its own."""
        x, upstream, gradients = self._random(3, inputs, ROWS, COLS)
        arrays = *x, *self._random(columns, COLS), *upstream, *gradients
        sums = torch.zeros(columns, COLS)
        return {
            "backward": self._ours(op, "backward", *arrays, ROWS, COLS, *scalars),
            "backward_full": self._ours(op, "backward_full", *arrays, *sums, ROWS, COLS, *scalars),
        }

    def rms_norm_backward(self) -> Rivals:
        return self._backward_full("rms_norm", 1, 1)

    def layer_norm_backward(self) -> Rivals:
        return self._backward_full("layer_norm", 1, 2)

    def add_rms_norm_backward(self) -> Rivals:
        return self._backward_full("add_rms_norm", 2, 1, EPS)

    def gemma_rms_norm_backward(self) -> Rivals:
        return self._backward_full("gemma_rms_norm", 1, 1, EPS)


def main() -> None:
    known = [name for name in vars(Cases) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ops", nargs="*", metavar="OP", help=f"of {', '.join(known)}")
    ops = parser.parse_args().ops or known
    if unknown := set(ops) - set(known):
        parser.error(f"{min(unknown)} is not one of {', '.join(known)}")
    torch.set_num_threads(1)
    keep_freed_memory()
    print("The least time of the first, and of each other as a multiple of it:")
    for op in ops:
        for dtype in (F32, BF16):
            rivals = getattr(cases := Cases(dtype), op)()
            times = time_in_turns({k: partial(cpu_seconds, f) for k, f in rivals.items()})
            (name, first), *others = ((name, timing.least) for name, timing in times.items())
            ratios = "".join(f"   {other} {seconds / first:.2f}x" for other, seconds in others)
            print(f"{op:24}{cases.dtype!s:6}{name} {first * 1e6:.1f} us{ratios}", flush=True)


if __name__ == "__main__":
    main()
