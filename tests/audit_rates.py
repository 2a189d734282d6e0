"""How often an audit is wrong about kernels whose verdict is known, over the whole catalog.

    python tests/audit_rates.py [OP ...]

PyTorch's own kernel and the C listing must get no finding. A mutant of the term must get one,
unless all its results are those of the sound term or of PyTorch. It prints each exception and the
rates, and exits with 1 if there is an exception. It takes an audit's sample, and shares the ops
among the cores, or `OPATLAS_JOBS` of them.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np

from kernel_builds import shipped
from opatlas.catalog.reference import compile_reference
from opatlas.emit.registry import BACKENDS
from opatlas.errors import OpatlasError
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import BF16, F16, F32
from opatlas.formats.numerics import encode, same_bits, to_f64
from opatlas.grade.emulation import Arithmetic
from opatlas.grade.rules import AuditRule
from opatlas.grade.shapes import grader_for, truth_for
from opatlas.listings import listing, why_unsupported
from opatlas.measure.audit.examination import observe, thorough_for
from opatlas.records.cache import Cache
from opatlas.records.criteria import Criteria
from opatlas.runtime.runner import runner_for
from opatlas.runtime.worker import most_workers
from opatlas.subjects.arrays import array_library_named
from opatlas.subjects.compiled import emitted_kernel
from opatlas.subjects.python import PythonKernel
from opatlas.truth.pytorch import why_no_reference

SOUND = ("PyTorch's own", "C listing")
C = BACKENDS["c"]
DTYPES = (F32, F16, BF16)


class Judged(NamedTuple):
    subject: str
    kernel: Kernel
    faulty: bool
    example: str = ""


@dataclass(frozen=True)
class Mutated(Arithmetic):
    """A plain evaluation, with a change before the store."""

    change: Callable = np.asarray

    def values(self, program, leaves):
        return self.change(super().values(program, leaves).astype(np.float64))


@dataclass(frozen=True)
class Listed:
    """The C listing, as a kernel for an audit to load."""

    subject: object
    name = "the C listing"
    on_host, owns_memory, in_process, prototype = True, False, True, None

    @property
    def signature(self):
        return self.subject.signature

    def load(self, dtype):
        return self.subject, None


def truncated(values, dtype):
    bits = encode(values, dtype)
    rounded = to_f64(bits, dtype)
    return to_f64(bits - (np.abs(rounded) > np.abs(values)).astype(bits.dtype), dtype)


def mutants(graded) -> Iterator[tuple[str, np.ndarray]]:
    entry, dtype, every = graded.entry, graded.dtype, np.arange(len(graded))

    def bits(change=np.asarray, formulation=entry):
        return graded.evaluated(formulation, every, Mutated(dtype.compute, change=change))

    sound = bits()
    found = {
        "1% off": bits(lambda values: values * 1.01),
        "lost NaN": np.where(graded.has_nan & np.isnan(to_f64(sound, dtype)), 0, sound),
    }
    if dtype.is_narrow:
        found["truncating store"] = bits(lambda values: truncated(values, dtype))
    for name, value in entry.params.items():
        other = 10 * value if 0 < abs(value) < 1e-3 else 1.25 * value or 0.25
        found[f"wrong parameter {name}"] = bits(formulation=entry.with_params({name: other}))
    for name, own in found.items():
        known = [same_bits(own, other, dtype) for other in (sound, *graded.answers, *graded.native)]
        if not np.any(known, axis=0).all():
            yield name, own


def verdicts(entry, dtype, cache) -> Iterator[Judged]:
    if why_unsupported(entry, dtype, entry.kernels[0]):
        return
    module = runner_for(C.id).build([listing(entry, C, dtype).source])
    for kernel in (Kernel.FORWARD, Kernel.BACKWARD):
        if kernel in entry.kernels and not why_unsupported(entry, dtype, kernel):
            with np.errstate(all="ignore"):
                yield from _verdicts(entry, dtype, kernel, module, cache)


def _verdicts(entry, dtype, kernel, module, cache):
    sample = truth_for(entry, dtype, kernel).audited(Criteria(), few_lengths=True)
    grade = grader_for(entry, sample, cache)

    def outputs(source, values_only):
        thorough = thorough_for(entry, source, sample[0], Criteria(values_only=values_only))
        seen = observe(source, sample, replace(thorough, large=()))
        if seen.findings:
            raise OpatlasError(f"{source.name}: {seen.findings[0].facts}")
        return [graded[~graded.ungraded] for graded in map(grade, seen.results)]

    def judged(subject, every):
        for graded in every:
            if len(among := np.flatnonzero(AuditRule().verdict(graded).faulty)):
                shown = subject in SOUND and graded.against_pytorch(graded.clearest(among))[0]
                return Judged(subject, kernel, True, shown and shown.describe())
        return Judged(subject, kernel, False)

    reference = compile_reference(entry.reference, entry.params, entry.operands)
    torch = array_library_named("torch")
    own = PythonKernel(SOUND[0], lambda: reference, entry.signature(kernel), torch, in_process=True)
    if entry.signature(kernel).is_plain or not (entry.cast_to or _has_other_arrays(entry)):
        yield judged(SOUND[0], outputs(own, values_only=False))
    listed = outputs(Listed(emitted_kernel(module, entry, dtype, kernel)), values_only=True)
    yield judged(SOUND[1], listed)
    by_name: dict[str, list] = {}
    for graded in (graded for graded in listed if graded.dtype.is_float):
        for name, bits in mutants(graded):
            mutant = replace(graded, results=replace(graded.results, bits=bits))
            by_name.setdefault(name, []).append(mutant)
    yield from (judged(name, every) for name, every in by_name.items())


def _has_other_arrays(entry) -> bool:
    """Then the reference is no function on the arrays that a Python kernel is given."""
    signature = entry.signature(Kernel.FORWARD)
    return bool(signature.dtypes or signature.takes_group or signature.row_outputs)


def counted(op: str) -> tuple[Counter, Counter]:
    """By sort: how many kernels were tried, and how many misjudged. It prints those."""
    entry, tried, missed = shipped().find(op), Counter(), Counter()
    for dtype in DTYPES if not why_no_reference(entry) else ():
        try:
            for one in verdicts(entry, dtype, Cache.default()):
                sort = one.subject if "parameter" not in one.subject else "wrong parameter"
                tried[sort] += 1
                if one.faulty == (one.subject in SOUND):
                    missed[sort] += 1
                    said = f"has a finding {one.example}" if one.faulty else "passes"
                    print(f"{op} {dtype} {one.kernel}: {one.subject} {said}", flush=True)
        except OpatlasError as error:
            missed["no verdict"] += 1
            print(f"{op} {dtype}: no verdict: {error}", flush=True)
    return tried, missed


def main(names: list[str]) -> int:
    ops = [entry.id for entry in shipped().select(names)]
    with ProcessPoolExecutor(most_workers(), get_context("spawn")) as pool:
        tried, missed = (sum(each, Counter()) for each in zip(*pool.map(counted, ops), strict=True))
    for sort, count in tried.items():
        print(f"{sort}: {count - missed[sort]} of {count} judged rightly")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
