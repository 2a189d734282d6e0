"""Running somebody's kernel through its trials, and finding every fault but a wrong value."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.errors import UsageError
from opatlas.formats.dtypes import F32
from opatlas.formats.numerics import Array, show, show_bits, ulp_distance
from opatlas.grade.agreement import tolerated
from opatlas.grade.lengths import length_pattern
from opatlas.grade.shapes import truth_for
from opatlas.harness import float_mode
from opatlas.harness.subject import Loadable, OutOfBoundsError, Output, Subject
from opatlas.measure.audit.ledger import Ledger
from opatlas.measure.audit.loaded import Loaded
from opatlas.measure.audit.observation import Observation
from opatlas.records.criteria import Criteria
from opatlas.records.findings import Cause, Fault, FaultRegion, Finding, Note, Remark, Symptom
from opatlas.records.record import Example
from opatlas.runtime.jobs import Batching, run_jobs
from opatlas.runtime.runner import CompileError, PrototypeError, Toolchain
from opatlas.runtime.worker import Failure, allow, kernel_time_limit
from opatlas.samples.batch import Batch
from opatlas.samples.trials import HUGE, LARGE, Stage, Thorough, Trial, trials_for, untried

Probe = Callable[[Subject], object]
"""Further work for the loaded kernel, after its trials and in their worker. It is pickled."""

_CRASHES = {
    Stage.PLAIN: Symptom.FAILS_PLAIN,
    Stage.LENGTHS: Symptom.FAILS_LENGTH,
    Stage.UNALIGNED: Symptom.FAILS_UNALIGNED,
    Stage.BOTH: Symptom.FAILS_ODD_UNALIGNED,
    Stage.FENCED: Symptom.READS_PAST_END,
    Stage.LARGE: Symptom.FAILS_LARGE,
    Stage.ALIASED: Symptom.FAILS_ALIASED,
    Stage.REPEATED: Symptom.FAILS_UNALIGNED,
}
_PATIENCE = 8
"""A large call may take so many times as long as its length predicts, beyond the time limit."""
_FEWEST_ORDINARY = 16
_ISOLATED = 4
"""Inputs that are tried among copies of themselves, to tell what their results depend on."""

_Job = tuple[int, Trial | Probe] | None


def thorough_for(entry: Entry, kernel: Loadable, first: Batch, criteria: Criteria) -> Thorough:
    """For a sample that begins with this batch."""
    notable, usual = truth_for(entry, first.dtype, first.signature.kernel).landmarks(first)
    return Thorough(
        notable,
        kernel.on_host,
        kernel.owns_memory,
        criteria.values_only,
        usual if len(usual) > _FEWEST_ORDINARY else None,
        (LARGE, HUGE) if criteria.large else (LARGE,),
    )


def observe(
    kernel: Loadable, sample: Sequence[Batch], thorough: Thorough, probes: Sequence[Probe] = ()
) -> Observation:
    """Raises UsageError if the kernel cannot be run here."""
    seen = _Examination(kernel, sample)
    every = list(trials_for(kernel.signature, sample, thorough))
    # Alignment is the one hazard that is independent of length. Later stages have both.
    if seen.run([*every, *probes]) is Stage.LENGTHS:
        seen.run([trial for trial in every if trial.stage is Stage.UNALIGNED])
    return Observation(
        [results for ledger in seen.ledgers if (results := ledger.results())],
        seen.toolchain,
        list(seen.findings()),
        list(seen.notes.values()),
        seen.depends_on_neighbours(every[:2]),
        max((trial.n for trial in seen.returned), default=None),
        list(untried(kernel.signature, seen.tried, thorough)),
        seen.probed,
    )


class _Outcome(NamedTuple):
    toolchain: Toolchain
    products: Array
    """Of the float mode's probes, afterwards."""
    output: Any = None
    trespass: str | None = None


class _Runner(Loaded):
    def __init__(self, kernel: Loadable, sample: Sequence[Batch], jobs: object) -> None:
        super().__init__(kernel, sample[0].dtype, jobs)
        self.sample, self.pace = sample, np.inf
        """The fewest seconds that an element has taken."""

    def attempt(self, job: _Job) -> _Outcome:
        """No job tells of the loading."""
        output: object = None
        trespass = None
        if job and isinstance(job[1], Trial):
            try:
                output = self._tried(job[1], job[0])
            except OutOfBoundsError as error:
                trespass = str(error)
        elif job and callable(job[1]):
            allow(kernel_time_limit())
            with self.mode.entered():
                output = job[1](self.subject)
        return _Outcome(self.toolchain, self.mode.products(), output, trespass)

    def _tried(self, trial: Trial, turn: int) -> dict[str, Output] | None:
        """A default trial that would take too long is skipped."""
        expected = self.pace * trial.n if trial.stage is Stage.LARGE else 0
        if not expected < kernel_time_limit() and trial.n <= LARGE:
            return None
        allow(kernel_time_limit() + min(_PATIENCE * expected, 1e6))
        start = time.perf_counter()
        try:
            with self.mode.entered():
                return self.subject.try_out(self.sample, trial, turn)
        except MemoryError:
            raise UsageError(f"there is too little memory for n = {trial.n}") from None
        finally:
            elements = max(len(trial.rows), trial.n, 1)
            self.pace = min(self.pace, (time.perf_counter() - start) / elements)


class _Examination:
    def __init__(self, kernel: Loadable, sample: Sequence[Batch]) -> None:
        self.kernel, self.sample, self.signature = kernel, sample, kernel.signature
        self.ledgers = [Ledger(sample, output) for output in range(len(self.signature.writes))]
        self.toolchain: Toolchain | None = None
        self.notes: dict[Remark, Note] = {}
        self.tried: list[Trial] = []
        self.returned: list[Trial] = []
        self.probed: list[object] = []
        self._findings: dict[object, Finding] = {}
        """The first of each sort: one bug shows in a hundred trials."""
        self._failing = defaultdict[object, list[Trial]](list)
        self._reordered: list[tuple[float, int]] = []
        """Inputs whose results changed in the second plain call, each after the change in ULP."""

    def run(self, some: Sequence[Trial | Probe]) -> Stage | None:
        """Up to the first crash or hang. Gives the stage of a crash."""
        before = float_mode.products()
        for trial, outcome in self._outcomes(some):
            if not isinstance(trial, Trial | None):
                self.probed.append(outcome if isinstance(outcome, Failure) else outcome.output)
                continue
            if isinstance(outcome, Failure):
                self._fail(trial, outcome)
                return trial.stage if trial and outcome.error is not TimeoutError else None
            self._compare_modes(trial, before, outcome.products)
            self.toolchain, before = outcome.toolchain, outcome.products
            if not trial or (outcome.output is None and not outcome.trespass):
                continue
            self.tried.append(trial)
            self.returned.append(trial)
            if not outcome.trespass:
                self._take(trial, outcome.output)
            else:
                self._report(
                    Fault.OUT_OF_BOUNDS, Symptom.TRESPASSES, trial, reason=outcome.trespass
                )
        return None

    def findings(self) -> Iterator[Finding]:
        def lengths(trials: Sequence[Trial]) -> list[int]:
            return [t.sizes[-1] for t in trials if t.stage in (Stage.PLAIN, Stage.LENGTHS)]

        for sort, finding in self._findings.items():
            pattern = length_pattern(lengths(self._failing[sort]), lengths(self.tried))
            yield finding.model_copy(update={"region": pattern and FaultRegion(lengths=pattern)})

    def depends_on_neighbours(self, whole: list[Trial]) -> bool:
        """Whether inputs whose results changed with the order have one result among their like."""
        if not self.sample[0].independent_elements:
            return False
        chosen = [at for _, at in sorted(self._reordered, reverse=True)[:_ISOLATED]]
        alone = [Trial(Stage.PLAIN, np.full(t.n, at), t.n) for at in chosen for t in whole]
        seen = set[tuple[str, int, int]]()
        for _, outcome in self._outcomes(alone) if alone else ():
            if isinstance(outcome, Failure):
                return False
            for name, output in (outcome.output or {}).items():
                seen.update(zip(repeat(name), output.rows.tolist(), output.bits.tolist()))
        return 0 < len(seen) == len({result[:2] for result in seen})

    def _outcomes(
        self, some: Sequence[Trial | Probe]
    ) -> Iterator[tuple[Trial | Probe | None, _Outcome | Failure]]:
        """In order, from one worker."""
        prepare = partial(_Runner, self.kernel, self.sample)
        batching = Batching[_Job](prepare, in_process=self.kernel.in_process)
        jobs: list[_Job] = [None, *enumerate(some)]
        for job, outcome in run_jobs(_Runner.attempt, jobs, batching=batching, preload_torch=False):
            yield job[1] if job else None, outcome

    def _take(self, trial: Trial, outputs: dict[str, Output]) -> None:
        for name, ledger in zip(self.sample[0].signature.writes, self.ledgers, strict=True):
            if name in outputs:
                (self._compare_aliased if trial.alias else self._keep)(trial, ledger, outputs[name])

    def _keep(self, trial: Trial, ledger: Ledger, part: Output) -> None:
        batch, bits, unwritten = ledger.sample[trial.batch], part.bits, part.unwritten
        at, array = ledger.starts[trial.batch] + part.rows, self.signature.writes[ledger.output]
        differs = ledger.differs(at, bits)
        if array in (read := [operand.array for operand in self.signature.reads]):
            # There is no poison: the input is there.
            unwritten = differs & (bits == batch.arrays[read.index(array)].ravel()[part.rows])
            unwritten[unwritten] = ~tolerated(
                bits[unwritten], ledger.usual[at[unwritten]], ledger.dtype
            )
        elif part.indices is not None:  # one poison only, which may be the right answer
            unwritten = unwritten & (differs | ~ledger.known[at])
        if unwritten.any():
            first = int(unwritten.argmax())
            if part.indices is None:
                index = first % trial.n
                skipped = f"{unwritten[first - index :][: trial.n].sum():,}"
            else:
                index, skipped = int(part.indices[first]), f"{unwritten.sum():,} or more"
            facts = {"skipped": skipped, "index": index, "array": array}
            shown = batch.example(part.rows[first], 0, "").at
            self._report(Fault.UNWRITTEN, Symptom.SKIPS, trial, input=shown, **facts)
            at, bits, differs = at[~unwritten], bits[~unwritten], differs[~unwritten]
        if trial.stage is Stage.PLAIN and ledger.dtype.is_float and differs.any():
            gaps = ulp_distance(bits[differs], ledger.usual[at[differs]], ledger.dtype)
            self._reordered += zip(gaps.tolist(), at[differs].tolist(), strict=True)
        ledger.keep(trial, at, bits)

    def _compare_aliased(self, trial: Trial, ledger: Ledger, part: Output) -> None:
        at = ledger.starts[trial.batch] + part.rows
        # An input whose result depends on the call anyway proves nothing.
        changed = ledger.differs(at, part.bits) & ~ledger.varies[at]
        changed[changed] = ~tolerated(part.bits[changed], ledger.usual[at[changed]], ledger.dtype)
        if not changed.any() or (Fault.UNWRITTEN, None) in self._findings:
            return
        batch, index = ledger.sample[trial.batch], int(changed.argmax())
        usual = show(ledger.usual[at[index]], ledger.dtype)
        note = Note(
            kind=Remark.ALIASING,
            symptom=Symptom.DIFFERS_ALIASED,
            cause=Cause.ALIASING,
            example=batch.example(part.rows[index], part.bits[index], usual),
            call=trial.call,
            facts={"index": index},
        )
        self.notes.setdefault(Remark.ALIASING, note)

    def _report(
        self, kind: Fault, symptom: Symptom, trial: Trial | None, sort: object = None, **facts: Any
    ) -> None:
        finding = Finding(
            kind=kind, symptom=symptom, call=trial.call if trial else None, facts=facts
        )
        if trial and trial.alias:
            self.notes.setdefault(Remark.ALIASING, finding.as_note(Remark.ALIASING))
            return
        # Wrong arguments show at once, or else where a narrower `n` ends.
        if self.kernel.prototype and trial and (trial.stage is Stage.PLAIN or trial.n >= HUGE):
            finding = finding.with_facts(prototype=self.kernel.prototype)
        self._findings.setdefault((kind, sort), finding)
        self._failing[kind, sort] += [trial] if trial else []

    def _compare_modes(self, trial: Trial | None, before: Array, after: Array) -> None:
        if not len(changed := np.flatnonzero(before != after)):
            return
        at = changed[0]
        example = Example(
            input=", ".join(show(bits, F32) for bits in float_mode.PROBES[at]),
            input_bits=", ".join(show_bits(bits, F32) for bits in float_mode.PROBES[at]),
            input_names="a, b",
            got=show(after[at], F32),
            expected=show(before[at], F32),
        )
        finding = Finding(
            kind=Fault.FLOAT_MODE,
            symptom=Symptom.CHANGES_MODE if trial else Symptom.LOADING_CHANGES_MODE,
            cause=Cause.FLOAT_MODE,
            example=example,
            facts={"mode": "rounding" if at else "flush" if before[0] else "keep"},
        )
        if trial:
            self._findings.setdefault(Fault.FLOAT_MODE, finding)
        else:
            self.notes[Remark.FLOAT_MODE] = finding.as_note(Remark.FLOAT_MODE)

    def _fail(self, trial: Trial | None, failure: Failure) -> None:
        name, hung, reason = self.kernel.name, failure.error is TimeoutError, failure.reason
        kind = Fault.HANG if hung else Fault.CRASH
        if failure.error is UsageError:
            raise UsageError(reason)
        if failure.error is PrototypeError:
            sizes = " and ".join(f"`ulong {size}`" for size in self.signature.sizes)
            raise UsageError(
                f"{name} cannot be graded: its kernel does not take the arguments of a "
                f"{self.signature.kernel} kernel, which are its arrays and then {sizes}"
            )
        if trial is None and failure.error is CompileError:
            self._report(
                Fault.COMPILE_ERROR, Symptom.DOES_NOT_BUILD, None, file=name, reason=reason
            )
        elif trial is None:
            self._report(kind, Symptom.DOES_NOT_LOAD, None, file=name, reason=reason)
        else:
            self.tried.append(trial)
            kind = Fault.OUT_OF_BOUNDS if trial.stage is Stage.FENCED and not hung else kind
            symptom = _CRASHES[trial.stage] if trial.n else Symptom.FAILS_EMPTY
            sort = None if kind is Fault.OUT_OF_BOUNDS else trial.stage
            self._report(kind, symptom, trial, sort, reason=reason)
