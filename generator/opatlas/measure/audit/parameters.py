"""Whether a kernel that is given one of the op's parameters follows it to a second value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from opatlas.catalog.model import Entry
from opatlas.grade.shapes import graded_outputs
from opatlas.harness.subject import KernelRuleError, Subject
from opatlas.measure.audit.judge import judged
from opatlas.records.criteria import Criteria
from opatlas.records.findings import Cause, Facts, Fault, Finding, Note, Remark, Symptom, Untried
from opatlas.records.report import Report
from opatlas.runtime.worker import Failure
from opatlas.samples.batch import Batch, Observed, scalars_of
from opatlas.samples.parameters import other_values
from opatlas.subjects.python import FunctionSubject, RaisedError

_WRONG = (Fault.MISMATCH, Fault.OVER_BUDGET)
_OTHER_FORMULA = {Cause.PARAMETER, Cause.DIFFERENT_FUNCTION}


@dataclass(frozen=True, eq=False)
class _ParameterCall:
    batch: Batch
    name: str
    value: float

    def __call__(self, subject: Subject) -> Observed | Failure | None:
        """None if the kernel has this parameter built in."""
        if isinstance(subject, FunctionSubject):
            if self.name not in subject.function.numbers:
                return None
            subject = replace(subject, params={**subject.params, self.name: self.value})
        try:
            return subject.observe(self.batch)
        except KernelRuleError as error:
            return Failure(str(error), type(error))


@dataclass(frozen=True)
class ParameterTrials:
    entry: Entry
    names: Sequence[str]
    """Those that the kernel may be taking."""
    batch: Batch
    criteria: Criteria

    @cached_property
    def probes(self) -> list[_ParameterCall]:
        calls = []
        for name in self.names:
            for value in islice(other_values(self.entry, name), 1):
                scalars = scalars_of(self.entry.with_params({name: value}), self.batch.dtype)
                calls.append(_ParameterCall(replace(self.batch, scalars=scalars), name, value))
        return calls

    def added_to(self, report: Report, probed: Sequence[object]) -> Report:
        """The report must have the findings at the op's own values, which are not told twice."""
        outcomes = [
            (c, got) for c, got in zip(self.probes, probed, strict=False) if got is not None
        ]
        seen = [item for call, got in outcomes if (item := self._fault(report, call, got))]
        if len(outcomes) == len(self.entry.params):
            report = report.having_tried(Untried.PARAMETERS)
        return report.adding(*seen)

    def _fault(self, report: Report, call: _ParameterCall, got: object) -> Finding | Note | None:
        facts: Facts = {"parameter": call.name, "value": call.value}
        if isinstance(got, Failure):
            if got.error is RaisedError:
                item: Finding | Note = Note(kind=Remark.REFUSED, symptom=Symptom.REFUSES_PARAMETER)
            else:
                kind = Fault.HANG if got.error is TimeoutError else Fault.CRASH
                item = Finding(kind=kind, symptom=Symptom.FAILS_AT_PARAMETER, cause=Cause.PARAMETER)
            return item.with_facts(**facts, reason=got.reason)
        assert isinstance(got, dict)
        entry = replace(self.entry.with_params({call.name: call.value}), bounds=None)
        outputs = graded_outputs(entry, call.batch, got)
        if (ends := self.criteria.range) and not any(o.within(ends).any() for o in outputs):
            return None
        blank = report.model_copy(update={"findings": ()})
        found = [f for f in judged(blank, outputs, self.criteria).findings if _is_gross(f)]
        if known := {finding.cause for finding in report.findings if _is_gross(finding)}:
            # What is wrong at one value is wrong at the next, and perhaps at other inputs.
            found = [f for f in found if f.cause in _OTHER_FORMULA and not known & _OTHER_FORMULA]
        if not found:
            return None
        shown = {k: v for k, v in found[0].facts.items() if k in ("against", "own_ulps")}
        return Finding(
            kind=found[0].kind,
            symptom=Symptom.WRONG_AT_OTHER_PARAMETER,
            cause=Cause.PARAMETER,
            example=found[0].example,
            facts={**shown, **facts},
        )


def _is_gross(finding: Finding) -> bool:
    """One batch is too small to judge lost accuracy by."""
    return finding.kind in _WRONG or finding.cause is Cause.PARAMETER
