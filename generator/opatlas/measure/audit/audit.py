"""An audit from end to end: observe the kernel, and judge each of its outputs."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from opatlas.catalog.model import Entry
from opatlas.errors import OpatlasError, UsageError
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32, DType
from opatlas.grade.shapes import grader_for, truth_for
from opatlas.grade.truth import Grader
from opatlas.harness.subject import Loadable
from opatlas.listings import why_unsupported
from opatlas.measure.audit.examination import observe, thorough_for
from opatlas.measure.audit.further import FurtherTrials
from opatlas.measure.audit.judge import judged
from opatlas.measure.audit.observation import Observation
from opatlas.measure.audit.outputs import read_outputs
from opatlas.measure.audit.screening import screened
from opatlas.records.cache import Cache
from opatlas.records.criteria import Criteria
from opatlas.records.findings import Finding, Untried
from opatlas.records.report import Report
from opatlas.samples.audited import with_operands
from opatlas.samples.batch import Batch
from opatlas.samples.elements import Inputs, covers_every_value
from opatlas.samples.trials import HUGE
from opatlas.truth.exact.oracle import has_oracle
from opatlas.truth.pytorch import pytorch_description, why_no_reference
from opatlas.words import unsupported


def audit(
    entry: Entry,
    source: Path | Loadable,
    dtype: DType,
    kernel: Kernel,
    cache: Cache,
    *,
    params: Mapping[str, float],
    criteria: Criteria,
) -> Report:
    """Of code, or of a file of outputs.

    Raises UsageError where no verdict can be reached: that is neither a fault nor a pass.
    """
    published, entry = entry, entry.with_params(params)
    if entry.params != published.params:  # The bounds are stated for the entry's own.
        entry = replace(entry, bounds=None)
    if why := why_unsupported(entry, dtype, kernel):
        raise UsageError(f"{entry.id} has no {dtype} {kernel} kernel: {unsupported.reason(why)}")
    _check(criteria, entry, source, dtype, kernel)
    if reason := why_no_reference(entry):
        raise UsageError(f"{entry.id} cannot be audited: {reason}")
    swept, further, truth = 0, None, truth_for(entry, dtype, kernel)
    if isinstance(source, Path):
        # The sample follows the parameters, but test vectors exist only for the entry's own.
        sample = truth_for(published, dtype, kernel).vectors
        seen = read_outputs(source, sample)
        grade = _grader(entry, sample, cache)
    else:
        sample = truth.audited(criteria, few_lengths=source.owns_memory)
        grade = _grader(entry, sample, cache)
        further = FurtherTrials(entry, source, sample[0], criteria)
        thorough = thorough_for(entry, source, sample[0], criteria)
        seen = observe(source, sample, thorough, further.probes)
        if criteria.exhaustive and dtype == F32 and seen.results:
            seen, swept = _swept(entry, source, seen, criteria)
            grade = grader_for(entry, seen.results[0].sample) if swept and seen.results else grade
    report = Report(
        op=entry.id,
        dtype=dtype.name,
        kernel=kernel,
        error_unit=truth.error_unit,
        bit_exact=entry.is_bit_exact,
        device=seen.toolchain.device if seen.toolchain else None,
        toolchain=seen.toolchain.name if seen.toolchain else None,
        pytorch=pytorch_description(),
        largest_n=seen.largest_n,
    ).adding(*seen.findings, *seen.notes, *seen.not_tried)
    report = report.adding(*_untried(entry, source, dtype, criteria, bool(swept)))
    outputs = list(map(grade, seen.results))
    report = judged(report, outputs, criteria, cache, by_neighbours=seen.depends_on_neighbours)
    report = further.added_to(report, seen.probed) if further else report
    if swept:
        return report.model_copy(update={"inputs": swept, "exhaustive": not criteria.range})
    return report


def _untried(
    entry: Entry, source: Path | Loadable, dtype: DType, criteria: Criteria, swept: bool
) -> Iterator[Untried]:
    """Beside what the trials leave open."""
    code = None if isinstance(source, Path) else source
    if code and dtype == F32 and entry.is_unary and not swept:
        yield Untried.EVERY_F32
    if criteria.range:
        yield Untried.OUTSIDE_RANGE
    if entry.params:
        yield Untried.PARAMETERS
    if code and code.owns_memory:
        yield from (Untried.LAYOUTS, Untried.REPEATED_CALLS)


def _swept(
    entry: Entry, kernel: Loadable, seen: Observation, criteria: Criteria
) -> tuple[Observation, int]:
    """With the worst of all f32 values among the inputs; and how many were run."""
    inputs = replace(seen.results[0].sample[0], outputs=None)
    assert isinstance(inputs, Inputs)
    found = screened(kernel, entry, inputs.signature, criteria)
    if isinstance(found, Finding):
        return replace(seen, findings=[*seen.findings, found]), 0
    inputs = with_operands(inputs, (found[1],))
    again = observe(kernel, [inputs], thorough_for(entry, kernel, inputs, criteria))
    return replace(again, probed=seen.probed), found[0]


def _check(
    criteria: Criteria, entry: Entry, source: Path | Loadable, dtype: DType, kernel: Kernel
) -> None:
    if criteria.has_budget and not dtype.is_float:
        raise UsageError(f"a budget is for floats; {dtype} results must equal PyTorch's")
    signature, truth = entry.signature(kernel), truth_for(entry, dtype, kernel)
    if criteria.has_budget and signature.block:
        raise UsageError(
            f"a budget is for numbers, and {entry.id}'s codes must be the definition's"
        )
    if criteria.large and signature.block:
        raise UsageError(f"{entry.id} is a block format, and --large does not cover those")
    if isinstance(source, Path) and (
        signature.dtypes or signature.row_outputs or len(signature.outputs) > 1
    ):
        raise UsageError(
            f"a file of outputs has one for each input, all in one dtype, and {entry.id} has other "
            "arrays; audit its kernel by its code, or through a Python function that calls it"
        )
    if criteria.has_budget and truth.has_exact_values and not has_oracle():
        raise UsageError("a budget needs exact values; install opatlas's `verify` extra, for flint")
    if isinstance(source, Path) and (criteria.large or criteria.exhaustive):
        raise UsageError(f"--large and --exhaustive need code to run, and {source} holds outputs")
    if criteria.exhaustive and truth.uncountable:
        raise UsageError(
            f"{entry.id} is {truth.uncountable}, and --exhaustive does not cover those"
        )
    count = len(entry.inputs)
    if criteria.exhaustive and not (covers_every_value(dtype, count) or (dtype, count) == (F32, 1)):
        raise UsageError(
            f"{entry.id} has too many inputs in {dtype} to try them all; "
            "--exhaustive is for ops with one input, in f32"
        )
    if criteria.large:
        needed = HUGE * dtype.size * signature.streams
        present = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if needed > present * 0.9:
            raise UsageError(
                f"--large needs {needed / 2**30:.0f} GiB for this kernel's arrays, and the machine "
                f"has {present / 2**30:.0f}; audit a narrower dtype, or use a larger machine"
            )


def _grader(entry: Entry, sample: Sequence[Batch], cache: Cache) -> Grader:
    try:
        return grader_for(entry, sample, cache)
    except OpatlasError as error:
        raise UsageError(f"{entry.id} cannot be audited: {error}") from None
