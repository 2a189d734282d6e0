"""Running every f32 value, and keeping the worst of each block for the audit to judge."""

from functools import partial

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.errors import UsageError
from opatlas.expr.signature import Signature
from opatlas.formats.dtypes import F32
from opatlas.formats.numerics import Array, decode, ulp_distance
from opatlas.grade.emulation import smallest_normal
from opatlas.grade.results.graded import share_of_budget
from opatlas.harness.subject import Loadable
from opatlas.measure.audit.loaded import Loaded
from opatlas.measure.exhaustive import Share, run_blocks
from opatlas.records.criteria import Allowance, Criteria
from opatlas.records.findings import Fault, Finding, Symptom
from opatlas.records.tiers import BRONZE
from opatlas.runtime.jobs import Batching
from opatlas.runtime.worker import allow, kernel_time_limit, most_workers
from opatlas.samples.audited import within
from opatlas.samples.batch import scalars_of
from opatlas.samples.elements import Inputs, inputs_at
from opatlas.samples.every_f32 import BLOCK, blocks_within
from opatlas.truth.yardstick import Yardstick

_WHOLE = 1024


class _Screen(Loaded):
    def __init__(
        self, kernel: Loadable, entry: Entry, signature: Signature, criteria: Criteria, jobs: object
    ) -> None:
        super().__init__(kernel, F32, jobs)
        self.entry, self.signature, self.criteria = entry, signature, criteria

    def worst(self, share: Share) -> tuple[int, Array]:
        """How many inputs its block has, and the bits of the worst by each measure."""
        ((_, x),) = share.inputs()
        inputs = inputs_at(F32, (x,), self.signature, scalars_of(self.entry, F32))
        if self.criteria.range:
            inputs = inputs[within(inputs, self.criteria.range)]
        if not (count := len(inputs)):
            return 0, np.zeros(0, np.uint32)
        if count % _WHOLE:  # Lengths have trials of their own.
            inputs = inputs[np.arange(count + -count % _WHOLE) % count]
        allow(kernel_time_limit())
        with self.mode.entered():
            bits = self.subject.run(inputs)
        allow()
        with np.errstate(all="ignore"):
            return count, inputs.arrays[0][self._suspects(inputs, bits)]

    def _suspects(self, inputs: Inputs, bits: Array) -> Array:
        answer, criteria = Yardstick(self.entry, inputs).from_f64, self.criteria
        if not len(off := np.flatnonzero(bits != answer)):
            return off
        dtype, x = inputs.result_dtype, decode(inputs.arrays[0][off], F32)
        got, right = (decode(array[off], dtype) for array in (bits, answer))
        ulps, errors = ulp_distance(bits[off], answer[off], dtype), np.abs(got - right)
        if Allowance.NONFINITE in criteria.allow:
            ulps[~np.isfinite(x)] = 0
        if Allowance.FLUSH in criteria.allow:
            ulps[(got == 0) & (np.abs(right) < smallest_normal(dtype))] = 0
        if not criteria.has_budget:
            criteria = Criteria(rtol=BRONZE[F32][0], atol=BRONZE[F32][1])
        share = share_of_budget(ulps, errors, np.abs(right), criteria)
        finite = np.isfinite(errors)
        measures = [ulps, np.where(finite, ulps, 0), np.where(finite, share, 0)]
        worst = [measure.argmax() for measure in measures if measure.max() > 0]
        if self.entry.bounds and not self.signature.is_backward:
            excess = np.nan_to_num(
                np.maximum(self.entry.bounds[0] - got, got - self.entry.bounds[1])
            )
            worst += [excess.argmax()] if excess.max() > 0 else []
        return off[np.array(worst, np.intp)]


def screened(
    kernel: Loadable, entry: Entry, signature: Signature, criteria: Criteria
) -> tuple[int, Array] | Finding:
    """How many inputs were run, and the bits of the suspects; or how the kernel failed."""
    prepare, workers = partial(_Screen, kernel, entry, signature, criteria), most_workers()
    batching = Batching[Share](
        prepare, together=lambda share: share.blocks[0] % workers, in_process=kernel.in_process
    )
    blocks, title = blocks_within(criteria.range), "blocks of f32 values"
    # A share is one block, so that a crash names few inputs.
    done = run_blocks(_Screen.worst, Share, blocks, each=1, title=title, batching=batching)
    for share, failure in done.failures:
        if failure.error is UsageError:
            raise UsageError(failure.reason)
        first, last = share.blocks[0] * BLOCK, (share.blocks[-1] + 1) * BLOCK - 1
        return Finding(
            kind=Fault.HANG if failure.error is TimeoutError else Fault.CRASH,
            symptom=Symptom.FAILS_ON_INPUTS,
            facts={"first": f"0x{first:08x}", "last": f"0x{last:08x}", "reason": failure.reason},
        )
    counts, suspects = zip((0, np.zeros(0, np.uint32)), *done.whole(), strict=True)
    return sum(counts), np.concatenate(suspects)
