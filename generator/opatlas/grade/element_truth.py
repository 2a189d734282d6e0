"""An elementwise op's `Truth`. Its sample is one batch, and errors are in ULP of exact values."""

import functools
from collections import ChainMap
from collections.abc import Sequence

import numpy as np

from opatlas.catalog.model import Entry
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import DType
from opatlas.formats.numerics import Array, bits_type
from opatlas.grade.agreement import GRADING_VERSION, Grade, grade_parts
from opatlas.grade.claims import elements as claims
from opatlas.grade.differences import casts
from opatlas.grade.differences.elements import ElementJudge
from opatlas.grade.error import Errors, accuracy_of_parts, current_fingerprint, is_current
from opatlas.grade.results.elements import ElementResults
from opatlas.grade.truth import FailedInputs, FailedRows, Fields, Grader, Judge, RunAll, Truth
from opatlas.grade.variants.elements import study_elements
from opatlas.grade.working_range import working_error
from opatlas.records.cache import Cache
from opatlas.records.criteria import Criteria
from opatlas.records.entry_cache import cached_by_entry
from opatlas.records.exact_error import Accuracy
from opatlas.records.fingerprint import fingerprint, reference_parts
from opatlas.records.measurement import FurtherPass
from opatlas.records.record import Example
from opatlas.records.tiers import BRONZE
from opatlas.samples.audited import audited_inputs, notable_rows
from opatlas.samples.batch import Observed
from opatlas.samples.constants import reference_constants, sizes_to_probe
from opatlas.samples.elements import (
    Inputs,
    around,
    inputs_at,
    inputs_for,
    operand_tuples,
    unsampled_constants,
    vector_inputs,
)
from opatlas.samples.usual import ordinary
from opatlas.truth.pytorch import conventions_tested, why_no_reference
from opatlas.truth.special import special_fingerprint, special_inputs, special_values
from opatlas.truth.yardstick import Yardstick

_THINNING = 3  # A single input's sample stays whole, for the few values beside each constant.


class ElementTruth(Truth[Inputs]):
    @property
    def sample(self) -> tuple[Inputs]:
        return (inputs_for(self.entry, self.dtype, self.kernel),)

    @property
    def vectors(self) -> tuple[Inputs]:
        return (vector_inputs(self.entry, self.dtype, self.kernel),)

    def audited(self, criteria: Criteria, *, few_lengths: bool = False) -> tuple[Inputs]:
        return (audited_inputs(self.entry, self.dtype, self.kernel, criteria),)

    def landmarks(self, batch: Inputs) -> tuple[Array, Array]:
        return notable_rows(self.entry, batch), np.flatnonzero(ordinary(batch))

    def further(
        self, failed: FailedInputs, failed_rows: FailedRows
    ) -> tuple[list[Inputs], tuple[FurtherPass, ...]]:
        dtype, (sample,) = self.dtype, self.sample
        if sample.exhaustive:
            return [], ()
        count, (name, probes) = len(sample.operands), self._probes()
        failures = np.array([bits for bits in failed if len(bits) == count], np.uint64)
        tables = {name: probes, FurtherPass.EARLIER_FAILURES: failures.reshape(-1, count).T}

        def new(table: Array) -> Inputs:
            operands = tuple(
                x.astype(bits_type(own)) for x, own in zip(table, sample.dtypes, strict=False)
            )
            inputs = inputs_at(dtype, operands, sample.signature, sample.scalars)
            keys, first = np.unique(inputs.keys, return_index=True)
            return inputs[first[~np.isin(keys, sample.keys)]]

        passes = tuple(name for name, table in tables.items() if table.size and len(new(table)))
        return [new(np.hstack(list(tables.values())))] if passes else [], passes

    def _probes(self) -> tuple[FurtherPass, Array]:
        """A pass that needs no earlier run, with a row of bits for each operand."""
        dtype, signature = self.dtype, self.sample[0].signature
        constants = sizes_to_probe(reference_constants(self.entry))
        constants = np.append(constants, unsampled_constants(self.entry, signature))
        if not dtype.is_float:
            constants = constants[constants < dtype.integer_range.stop]
        near = (
            operand_tuples(dtype, signature, list(constants))
            if len(signature.inputs) > 1
            else [around(constants, dtype)]
        )
        table = np.array(near, np.uint64)
        return FurtherPass.REFERENCE_CONSTANTS, table if len(constants) else table[:, :0]

    def _short_sample(self, entry: Entry) -> tuple[Inputs]:
        inputs = inputs_for(entry, self.dtype, self.kernel)
        return (inputs[::_THINNING] if len(inputs.operands) > 1 else inputs,)

    def special(self, cache: Cache) -> Inputs | None:
        return special_inputs(self.entry, self.kernel, cache)

    @property
    def fingerprint(self) -> str:
        inputs = _sample_fingerprint(self.entry, self.dtype, self.kernel)
        ties = conventions_tested(self.entry, self.kernel)
        own = self.entry.signature(self.kernel).dtypes
        return fingerprint(
            *reference_parts(self.entry), inputs, GRADING_VERSION, *ties, *self._other_scalars, *own
        )

    @property
    def error_fingerprint(self) -> str:
        return current_fingerprint(self.entry, self.dtype, self.kernel)

    def further_fingerprints(self, in_detail: bool) -> tuple[object, ...]:
        special = in_detail and _special_fingerprint(self.entry)
        return special, self.needs_oracle and self.error_fingerprint

    @property
    def needs_oracle(self) -> bool:
        return (self.entry.signature(self.kernel).results[0].dtype or self.dtype).is_float

    def is_current(self, accuracy: Accuracy) -> bool:
        return is_current(accuracy, self.entry, self.dtype, self.kernel)

    def ask_reference(self, cache: Cache | None = None) -> None:
        _ = self._yardsticks(cache)[0].contiguous

    def answers(self, batch: Inputs) -> Observed:
        parts = (part.by_name(Yardstick(self.entry, part).contiguous) for part in batch.parts)
        return ChainMap(*parts)

    def rounded(self, part: Inputs, cache: Cache | None) -> tuple[Array, Array]:
        exact = Yardstick(self.entry, part, cache).exact
        assert exact is not None
        return exact.rounded, exact.knowledge

    def grade(self, batch: Inputs, got: Observed) -> Grade:
        return _grade(got, [Yardstick(self.entry, part) for part in batch.parts])

    def measured(
        self,
        got: Sequence[Observed],
        further: Sequence[tuple[Inputs, Observed]],
        cache: Cache,
        in_detail: bool,
        working: bool = False,
    ) -> Fields:
        (observed,), (inputs,), parts = got, self.sample, []
        for errors in _errors(self.entry, self.dtype, inputs.signature.kernel, cache):
            bits = errors.inputs.stacked(observed)
            usual = (
                working_error(errors, bits) if working and errors.exact.dtype in BRONZE else None
            )
            parts.append(
                errors.accuracy(bits, profile=in_detail).model_copy(update={"working": usual})
            )
        grades = _grade(observed, self._yardsticks(cache)), *(self.grade(*pair) for pair in further)
        return vars(functools.reduce(Grade.joined, grades)) | {
            "inputs": len(inputs) + sum(len(batch) for batch, _ in further),
            "exhaustive": inputs.exhaustive,
            "accuracy": accuracy_of_parts(parts, self.error_fingerprint) if parts else None,
        }

    def shown(self, special: Inputs, got: Observed, cache: Cache) -> Fields:
        return {"special_values": special_values(self.entry, special, got, cache)}

    def grader(self, sample: Sequence[Inputs], cache: Cache | None) -> Grader:
        yardstick = Yardstick(self.entry, sample[0], cache)
        _ = yardstick.contiguous
        return lambda results: ElementResults(results, self.entry, yardstick)

    def judge(self, cache: Cache) -> Judge:
        (inputs,), target = self.sample, self.entry.cast_to
        if target:
            return lambda run, _: casts.judge(inputs.stacked(run(inputs)), inputs, target)
        return ElementJudge(self.entry, inputs, cache)

    def study(self, main: RunAll, variant: RunAll, cache: Cache) -> Fields:
        (inputs,) = self.sample
        (usual,), (got,) = main([inputs]), variant([inputs])
        tier = None if why_no_reference(self.entry) else self.grade(inputs, got).tier
        return study_elements(self.entry, inputs, usual, got, cache) | {"tier": tier}

    def against_reference(self) -> Example | None:
        return claims.difference(self.entry, self.kernel)

    def out_of_bounds(self) -> Example | None:
        return claims.out_of_bounds(self.entry)

    def _yardsticks(self, cache: Cache | None) -> list[Yardstick]:
        return _yardsticks(self.entry, self.dtype, self.sample[0].signature.kernel, cache)


_special_fingerprint = functools.lru_cache(256)(cached_by_entry(special_fingerprint))


@cached_by_entry
def _sample_fingerprint(entry: Entry, dtype: DType, kernel: Kernel) -> str:
    return inputs_for(entry, dtype, kernel).fingerprint


def _grade(got: Observed, yardsticks: Sequence[Yardstick]) -> Grade:
    return grade_parts((yardstick.inputs.stacked(got), yardstick) for yardstick in yardsticks)


@functools.lru_cache(2)  # the forward and the in-place kernel share them
def _yardsticks(entry: Entry, dtype: DType, kernel: Kernel, cache: Cache | None) -> list[Yardstick]:
    return [Yardstick(entry, part, cache) for part in inputs_for(entry, dtype, kernel).parts]


@functools.lru_cache(2)
def _errors(entry: Entry, dtype: DType, kernel: Kernel, cache: Cache) -> list[Errors]:
    yardsticks = _yardsticks(entry, dtype, kernel, cache)
    return [Errors(yardstick, yardstick.exact) for yardstick in yardsticks if yardstick.exact]
