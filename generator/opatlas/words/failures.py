"""Why a record failed, in words."""

from collections.abc import Iterator
from typing import NamedTuple

from opatlas.expr.signature import Kernel
from opatlas.records.entry_check import Claim, Counterexample, EntryCheck
from opatlas.records.measurement import Flavour, Measurement, Status
from opatlas.records.precise import Clause, PreciseMeasurement
from opatlas.records.record import Example


class BreachWords(NamedTuple):
    fault: str
    expected_by: str


BREACHES = {
    Clause.ERROR: BreachWords("1 ULP or more", "the exact value is"),
    Clause.FINITE: BreachWords("a needless NaN or infinity", "the exact value is"),
    Clause.LIMIT: BreachWords("not the limit", "the limit is"),
    Clause.PYTORCH: BreachWords("a mismatch where there is no exact value", "PyTorch gives"),
}
DIFFERENT_FUNCTIONS = "the term and the reference are different functions"
NOT_CHECKED = "the entry could not be checked"


def cell_failure(record: Measurement, *, of_cast: bool = False) -> str:
    """In a line that names the cell."""
    where = f"{record.key} on {record.provenance.device}" if record.provenance else str(record.key)
    if record.flavour is not Flavour.ORDINARY:
        where = f"{record.flavour} {where}"
    if isinstance(record, PreciseMeasurement):
        if record.breaches:
            breach = record.breaches[0]
            fault, expected_by = BREACHES[breach.rule]
            count = f"{breach.inputs:,} of {record.inputs:,} inputs"
            return f"{where}: {fault} on {count}; {breach.example.describe(expected_by)}"
    elif record.status is Status.MEASURED and record.example:
        count = f"{record.mismatching:,} of {record.inputs:,} inputs"
        return f"{where}: mismatch on {count}; {mismatch(record.example, record.kernel, of_cast)}"
    return f"{where}: {record.status}: {record.reason}"


def mismatch(example: Example, kernel: Kernel, of_cast: bool) -> str:
    if kernel in (Kernel.QUANTIZE, Kernel.DEQUANTIZE):
        return example.describe("its term gives")
    return example.describe("one rounding gives" if of_cast else "PyTorch gives")


def entry_failures(check: EntryCheck) -> Iterator[str]:
    """In lines that name the op."""
    yield from (f"{check.op}: {_refutation(found)}" for found in check.counterexamples)
    if check.error:
        yield f"{check.op}: {NOT_CHECKED}: {check.error}"


def _refutation(found: Counterexample) -> str:
    example = found.example
    at = [f"{name} = {value}" for name, value in found.params.items()] + [example.at]
    at += [f"dy = {example.d_output}"] * (example.d_output is not None)
    at += [f"{example.place},"] * bool(example.place)
    what = example.output or "the gradient" if example.d_output else "the term"
    got = f"at {', '.join(at)} {what} is {example.got}"
    if found.claim is Claim.BOUNDS:
        return f"the term leaves `bounds`: {got}, beyond {example.expected}; correct either"
    where = " at other values of `params`" * (found.claim is Claim.PARAMETERS)
    key = "grad_expr" if example.d_output else "op_expr"
    return (
        f"mismatch: {DIFFERENT_FUNCTIONS}{where}: {got}, "
        f"and the reference's is {example.expected}; correct `{key}` or `reference`"
    )
