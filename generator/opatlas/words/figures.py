"""The two lines of a listing's header that say how its forward kernel did when it ran."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from opatlas.emit.rendering import comment
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32
from opatlas.records.exact_error import WORKING_FLOOR, WORKING_RANGE, WorkingError
from opatlas.records.measurement import Measurement, Status
from opatlas.records.precise import PreciseMeasurement
from opatlas.records.record import Example
from opatlas.records.rows import WORKING_LENGTH, worst_usual
from opatlas.records.special_values import SpecialResults, SpecialValue
from opatlas.words.numbers import bound, ulp


def with_figures(
    source: str, marker: str, stem: str, dtype: str, records: Iterable[Measurement]
) -> str:
    """`records` are the fresh ones of this op and backend. What they lack is left unsaid.

    The lines go into the finished text, since a build has emitted it already for its fingerprint.
    """
    ran = [r for r in records if r.kernel is Kernel.FORWARD and r.status is Status.MEASURED]
    own, in_f32 = ([r for r in ran if r.dtype == name] for name in (dtype, F32.name))
    error = _error(own)
    at_infinity = error and (_limits(own) or _infinities(in_f32))
    lines = [f"Error        {error}"] * bool(error)
    lines += [f"Infinities   {at_infinity}"] * bool(at_infinity)
    start = re.escape(f"{marker} ")
    header = rf"^{start}{stem}, {dtype}\b.*\n(?:{re.escape(marker)}.*\n)*?(?={start}Formulation )"
    added = "".join(f"{comment(line, marker)}\n" for line in lines)
    return re.sub(header, lambda found: found[0] + added, source, count=1, flags=re.M)


def _error(records: Sequence[Measurement]) -> str:
    if not (found := [record.accuracy for record in records if record.accuracy]):
        return ""
    worst = max(found, key=attrgetter("error_ulp"))
    largest = f"{ulp(worst.error_ulp)} ULP"
    groups = (group for record in records for group in record.row_groups)
    if usual := worst_usual(groups):
        normal = f"on normal rows of {WORKING_LENGTH} or more"
        text = f"{ulp(usual.error_ulp or 0)} ULP of the row's largest {normal}; {largest} on any"
    elif working := WorkingError.worst(accuracy.working for accuracy in found):
        text = f"{_working(working)}; {largest} anywhere"
    else:
        text = largest + (_place(worst.worst) if worst.worst and worst.error_ulp > 1 else "")
    lost = ", and needless NaNs or infinities" * any(accuracy.non_finite for accuracy in found)
    kinds = sorted({r.provenance.device_kind.upper() for r in records if r.provenance})
    inputs = "all inputs" if all(accuracy.exhaustive for accuracy in found) else "sampled"
    return f"Forward, at most {text}{lost} ({inputs}, {' and '.join(kinds)})."


def _place(example: Example) -> str:
    """A vast error in ULP is often a tiny one in size, which a reader should see."""
    try:
        gap = abs(float(example.got) - float(example.expected))
    except ValueError:  # an exact value beyond the type's range
        return f", at {example.at}"
    return f", which is {bound(gap)} at {example.at}"


def _working(error: WorkingError) -> str:
    below = f" (results up to {WORKING_RANGE})" * error.has_larger
    above = f" (results from {WORKING_FLOOR})" * error.has_smaller
    parts = (error.absolute, f"absolute{below}"), (error.relative, f"relative{above}")
    figures = " and ".join(f"{bound(size)} {kind}" for size, kind in parts if size is not None)
    return f"{figures} for inputs up to {WORKING_RANGE}"


def _limits(records: Sequence[Measurement]) -> str:
    held = all(isinstance(r, PreciseMeasurement) and r.passed for r in records)
    return "Forward gave the function's limit wherever one was tried and exists." * held


def _infinities(records: Sequence[Measurement]) -> str:
    """Devices may disagree, and each result is then given."""
    results: dict[str, dict[str, None]] = {}
    for record in records:
        for at, result in _at_infinities(record):
            results.setdefault(at, {})[result] = None
    said = (
        f"{' or '.join(results[at])} {at}" for at in sorted(results, key=lambda at: "+inf" in at)
    )
    return f"In f32, forward gave {', and '.join(said)}." if results else ""


def _at_infinities(record: Measurement) -> Iterator[tuple[str, str]]:
    """Of the first output. The first input is infinite, and any others are as near 1 as can be."""
    for row in record.special_rows:
        first = next(iter(row.inputs.values()))
        if len(ends := [text for text in first if math.isinf(float(text))]) == 1:
            nans = row.kernel.count("NaN")
            result = "only NaN" if nans == len(row.kernel) else "some NaN" if nans else "no NaN"
            yield f"for a row with one {_signed(ends[0])}", result
    packed = [item for item in record.special_values if isinstance(item, SpecialResults)]
    name = f"{packed[0].output} = " if len(packed) > 1 else ""
    single = (item for item in record.special_values if isinstance(item, SpecialValue))
    values = list(packed[0].unpacked() if packed else single)
    for end in ("-inf", "inf"):
        if there := [value for value in values if value.input.split(", ")[0] == end]:
            value = min(there, key=_distance_from_ones)
            point = ", ".join(map(_signed, value.input.split(", ")))
            yield f"at ({point})" if packed else f"at {point}", name + _signed(value.kernel)


def _distance_from_ones(value: SpecialValue) -> float:
    others = [float(text) for text in value.input.split(", ")[1:]]
    return sum(abs(math.log(x)) if 0 < x < math.inf else math.inf for x in others)


def _signed(text: str) -> str:
    return "+inf" if text == "inf" else text.removesuffix(".0")
