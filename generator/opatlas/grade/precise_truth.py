"""The `Truth` of a precise kernel: the ordinary sample and the hard cases, under `PreciseRule`."""

from collections.abc import Iterator, Sequence

import numpy as np

from opatlas.formats.numerics import Array, encode, show
from opatlas.grade.element_truth import ElementTruth
from opatlas.grade.error import Errors, joined_accuracy
from opatlas.grade.results.elements import ElementResults
from opatlas.grade.results.graded import Results
from opatlas.grade.rules import PreciseRule
from opatlas.grade.truth import Fields
from opatlas.records.cache import Cache
from opatlas.records.measurement import FurtherPass
from opatlas.records.precise import Breach, Clause, joined_breaches
from opatlas.samples.batch import Observed
from opatlas.samples.elements import Inputs
from opatlas.samples.hard_cases import hard_cases
from opatlas.truth.held_limits import Limits, held_limits
from opatlas.truth.yardstick import Yardstick


class PreciseTruth(ElementTruth):
    def _probes(self) -> tuple[FurtherPass, Array]:
        cases = hard_cases(self.entry, self.dtype, self.sample[0].signature)
        return FurtherPass.HARD_CASES, np.array(cases.operands, np.uint64)

    def special(self, cache: Cache) -> None:
        return None

    def measured(
        self,
        got: Sequence[Observed],
        further: Sequence[tuple[Inputs, Observed]],
        cache: Cache,
        in_detail: bool,
        working: bool = False,
    ) -> Fields:
        (observed,), (usual,) = got, self._yardsticks(cache)
        first = held(usual, usual.inputs.stacked(observed), profile=in_detail)
        others = (held(Yardstick(self.entry, b, cache), b.stacked(own)) for b, own in further)
        return joined([first, *others]) | {"exhaustive": usual.inputs.exhaustive}


def held(yardstick: Yardstick, bits: Array, *, profile: bool = False) -> Fields:
    """Those of a `PreciseMeasurement`, for the results of one batch."""
    inputs, limits = yardstick.inputs, held_limits(yardstick)
    graded = ElementResults(Results.of(inputs, bits), yardstick.entry, yardstick)
    breaches = tuple(_by_clause(graded, PreciseRule(limits).breaches(graded), limits))
    return {
        "passed": not breaches,
        "breaches": breaches,
        "inputs": len(inputs),
        "limits": inputs.count(np.flatnonzero(~np.isnan(limits.values))),
        "accuracy": Errors(yardstick, graded.exact).accuracy(bits, profile=profile),
    }


def joined(parts: Sequence[Fields]) -> Fields:
    """The same for the results of several, which have no input in common."""
    return {
        "passed": all(part["passed"] for part in parts),
        "breaches": joined_breaches(breach for part in parts for breach in part["breaches"]),
        "accuracy": joined_accuracy(part["accuracy"] for part in parts if part["accuracy"]),
        **{name: sum(part[name] for part in parts) for name in ("inputs", "limits")},
    }


def _by_clause(graded: ElementResults, breaches: Array, limits: Limits) -> Iterator[Breach]:
    ulps, dtype, limited = graded.own_ulps, graded.dtype, ~np.isnan(limits.values)
    sorts = np.isfinite(ulps), np.isinf(ulps), limited, np.isnan(ulps) & ~limited
    for clause, sort in zip(Clause, sorts, strict=True):
        if not len(among := np.flatnonzero(breaches & sort)):
            continue
        at = among[ulps[among].argmax() if clause is Clause.ERROR else 0]
        if graded.exact.known[at]:
            example, _ = graded.against_truth(at)
        else:
            due = encode(limits.values, dtype) if limited[at] else graded.yardstick.contiguous
            example = graded.example(at, show(due[at], dtype))
        yield Breach(rule=clause, inputs=graded.inputs.count(among), example=example)
