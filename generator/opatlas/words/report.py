"""An audit's report as text and as JSON."""

import textwrap
from collections.abc import Iterator
from typing import Any

from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import DTYPES
from opatlas.records.criteria import Criteria
from opatlas.records.findings import Finding, Note
from opatlas.records.report import Report
from opatlas.records.tiers import Tier
from opatlas.words.findings import UNITS, message, untried


def report_json(report: Report) -> dict[str, Any]:
    """Its facts, with a `message` for each finding and note, and `not_tried` in words."""
    fields = report.model_dump(mode="json")
    for name in ("findings", "notes"):
        for item, own in zip(getattr(report, name), fields[name], strict=True):
            own["message"] = message(item)
    return fields | {"not_tried": list(map(untried, report.not_tried))}


def report_text(report: Report, name: str, criteria: Criteria) -> str:
    count = len(report.findings)
    verdict = f"{count} finding{'s' * (count > 1)}" if count else "no findings"
    title = f"{name}: {report.op} {report.dtype} {report.kernel}: {verdict}"
    facts = report_facts(report, criteria)
    if report.not_tried:
        facts.append(f"not tried: {'; '.join(map(untried, report.not_tried))}")
    head = "\n".join([title, *(f"  {fact}" for fact in facts)])
    return "\n\n".join([head, *map(_paragraph, report.findings), *map(_paragraph, report.notes)])


def report_facts(report: Report, criteria: Criteria) -> list[str]:
    return [*_circumstances(report, criteria), *_errors(report)]


def _circumstances(report: Report, criteria: Criteria) -> Iterator[str]:
    if report.device:
        yield f"ran on {report.device}; {report.toolchain}"
    if terms := list(_terms(criteria)):
        yield f"judged {'; '.join(terms)}"
    graded = f"{report.tier} {'among' if report.tier is Tier.MISMATCH else 'on'} {_inputs(report)}"
    if report.tier and report.bit_exact:
        yield f"{graded}, bit for bit against the definition"
    elif report.tier:
        yield f"{graded}, against PyTorch {report.pytorch}"
        if DTYPES[report.dtype].is_narrow:
            rounded = f"its f32 result, rounded to {report.dtype} by opatlas"
            yield f'"PyTorch" in this report is {rounded}'


def _terms(criteria: Criteria) -> Iterator[str]:
    """What was let pass, so that "no findings" is not read as more than it is."""
    if criteria.has_budget:
        ulp, atol, rtol = (v or 0 for v in (criteria.max_ulp, criteria.atol, criteria.rtol))
        limits = [f"{ulp:g} ULP"] if ulp or not (atol or rtol) else []
        limits += [f"{atol:g} + {rtol:g} × |exact|"] if atol or rtol else []
        yield f"by a budget of {' or '.join(limits)}"
    if criteria.range:
        yield "on inputs from {:g} to {:g}".format(*criteria.range)
    if criteria.allow:
        yield f"allowing {' and '.join(sorted(criteria.allow))}"


def none_in_range(report: Report, ends: tuple[float, float]) -> str:
    within = f"in the range {ends[0]:g}:{ends[1]:g}"
    return f"no {report.dtype} result of the sample has all its inputs {within}; widen it"


def _inputs(report: Report) -> str:
    if report.kernel is Kernel.BACKWARD:
        x = (
            f"every input ({report.inputs:,})"
            if report.exhaustive
            else f"{report.inputs:,} sampled inputs"
        )
        return f"{x} with at least one dy each (NaN is not graded)"
    if report.exhaustive:
        return f"all {report.inputs:,} inputs"
    return f"{report.inputs:,} sampled inputs"


def _errors(report: Report) -> Iterator[str]:
    if report.error_ulp is not None:
        scope = "those inputs" if report.kernel is not Kernel.BACKWARD else "that sample"
        theirs = _theirs(report, report.reference_error_ulp)
        unit = UNITS[report.error_unit]
        yield f"largest finite error on {scope}: {report.error_ulp:,.3g} {unit}{theirs}"
    for kind, own, at, reference in (
        ("absolute", report.max_abs_error, report.max_abs_error_at, report.reference_max_abs_error),
        ("relative", report.max_rel_error, report.max_rel_error_at, report.reference_max_rel_error),
    ):
        if own is not None and report.error_range:
            scope = "from {} to {}".format(*report.error_range)
            place = f", {at.place or f'at {at.at}'}" if at and own else ""
            yield f"largest {kind} error {scope}: {own:.3g}{place}{_theirs(report, reference)}"


def _theirs(report: Report, error: float | None) -> str:
    return "" if error is None or report.bit_exact else f"; PyTorch's is {error:,.3g}"


def _paragraph(item: Finding | Note) -> str:
    label = "note" if isinstance(item, Note) else item.kind
    text = f"{label}{f' ({item.cause})' if item.cause else ''}: {message(item)}"
    if "\n" in text:  # a compiler's log, whose carets must stay in their columns
        return text
    return textwrap.fill(
        text, 100, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
