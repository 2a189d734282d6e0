"""From a kernel's results to all that its values add to a report."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from opatlas.errors import UsageError
from opatlas.grade.causes import Faults
from opatlas.grade.figures import figures
from opatlas.grade.findings import Account, gradient_at_nan
from opatlas.grade.results.graded import GradedResults
from opatlas.grade.rules import rule_for
from opatlas.measure.audit.conventions import nearest_convention
from opatlas.records.cache import Cache
from opatlas.records.criteria import Allowance, Criteria
from opatlas.records.findings import Cause, Finding, Note, Remark, Symptom
from opatlas.records.report import Report
from opatlas.words.report import none_in_range

S = TypeVar("S", Finding, Note)


def judged(
    report: Report,
    outputs: Sequence[GradedResults],
    criteria: Criteria,
    cache: Cache | None = None,
    *,
    by_neighbours: bool = False,
) -> Report:
    """Raises UsageError if no input lies in the range."""
    with np.errstate(all="ignore"):
        if outputs and (ends := criteria.range):
            outputs = [own for graded in outputs if len(own := graded[graded.within(ends)])]
            if not outputs:
                raise UsageError(none_in_range(report, ends))
        if (
            outputs and outputs[0].entry.block is not None
        ):  # a wrong scale makes the codes wrong too
            outputs = sorted(outputs, key=len)
        outputs, notes = nearest_convention(outputs, cache) if outputs else ([], [])
        if Allowance.NONFINITE not in criteria.allow:
            notes += _without_echoes(map(gradient_at_nan, outputs))
        if not (outputs := [own for graded in outputs if len(own := graded[~graded.ungraded])]):
            return report.adding(*notes, Note(kind=Remark.NOT_CHECKED, symptom=Symptom.NO_RESULTS))
        verdicts = [rule_for(criteria).verdict(graded, criteria.allow) for graded in outputs]
        accounts = [Account(Faults(v, v.faulty, by_neighbours), criteria) for v in verdicts]
        findings = _without_echoes(_one_parameter([list(one.findings()) for one in accounts]))
        notes += _without_echoes(account.notes() for account in accounts)
        return report.adding(*findings, *notes).model_copy(update=figures(verdicts, criteria))


def _one_parameter(by_output: list[list[Finding]]) -> list[list[Finding]]:
    """A wrong parameter reaches other outputs faintly, and may pass for another one there."""
    fitted = [finding for own in by_output for finding in own if finding.cause is Cause.PARAMETER]
    widest = max(fitted, key=lambda finding: finding.inputs or 0, default=None)
    return [[f for f in own if f is widest or f not in fitted] for own in by_output]


def _without_echoes(by_output: Iterable[Iterable[S]]) -> list[S]:
    """What shows alike in several outputs is told of the first."""
    told: dict[object, list[S]] = {}
    for items in by_output:
        own: dict[object, list[S]] = {}
        for item in items:
            own.setdefault((item.kind, item.symptom, item.cause), []).append(item)
        told |= {key: alike for key, alike in own.items() if key not in told}
    return [item for alike in told.values() for item in alike]
