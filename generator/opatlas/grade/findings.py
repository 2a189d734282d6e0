"""From a verdict to findings and notes about values. One fault is one finding."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from opatlas.formats.numerics import Array, show, to_f64
from opatlas.grade.causes import Explanation, Faults, explained, rounds_each_step
from opatlas.grade.error import figure
from opatlas.grade.lookalikes import Lookalikes
from opatlas.grade.results.graded import GradedResults, preferring
from opatlas.records.criteria import Allowance, Criteria
from opatlas.records.findings import Cause, Facts, Fault, Finding, Note, Remark, Symptom
from opatlas.records.record import Example
from opatlas.truth.row_yardstick import ulp_at

_NO_FORMULA = (Cause.FLUSHES_SUBNORMALS, Cause.NARROWER_ARITHMETIC, Cause.DEPENDS_ON_NEIGHBOURS)
_SAME_BITS = 0.99
"""Of a narrow dtype's results, which another order of a sum leaves as they are."""


@dataclass(frozen=True, eq=False)
class Account:
    """Of one output's results."""

    faults: Faults
    criteria: Criteria

    def findings(self) -> Iterator[Finding]:
        if not self.faults.faulty.any():
            return
        lookalikes, told = Lookalikes(self.faults.graded), set[str]()
        merged: dict[object, tuple[Cause | None, Explanation, list[str]]] = {}
        for cause, found in self._sorted():
            named = cause not in _NO_FORMULA or self.faults.graded.is_bit_exact
            variants = lookalikes.explaining(np.flatnonzero(found.which)) if named else []
            # All that comes of following one variant is one fault.
            key = tuple(variants) or len(merged)
            if key in merged:
                cause, first, _ = merged[key]
                found = replace(first, which=first.which | found.which)
            merged[key] = cause, found, variants
        for cause, found, variants in merged.values():
            facts = self._notes_of(set(variants) - told)
            told.update(variants)
            finding = self._finding(cause, found).with_facts(**facts)
            yield finding.model_copy(update={"variants": tuple(variants)})

    def _sorted(self) -> list[tuple[Cause | None, Explanation]]:
        """What shows at ordinary inputs comes first. A lost NaN is a fault of its own."""
        found, nan = [], self.faults.graded.has_nan
        for cause, own in explained(self.faults):
            parts = (~nan, nan) if cause is Cause.SPECIAL_VALUES else (True,)
            found += [(cause, replace(own, which=own.which & part)) for part in parts]
        found = [pair for pair in found if pair[1].which.any()]
        return sorted(found, key=lambda pair: pair[0] is Cause.SPECIAL_VALUES)

    def _finding(self, cause: Cause | None, found: Explanation) -> Finding:
        graded, among, facts = self.faults.graded, np.flatnonzero(found.which), dict(found.facts)
        wrong = graded.wrong[among].any()
        kind = Fault.MISMATCH if wrong else Fault.LOST_ACCURACY
        symptom, at = self._symptom(cause, among), graded.clearest(among)
        if self.criteria.has_budget:
            kind, facts["budget"] = Fault.OVER_BUDGET, _budget(self.criteria)
        elif cause is Cause.OUT_OF_RANGE:
            return self._out_of_range(among)
        by_truth = self.criteria.has_budget or not graded.wrong[at]
        shown = graded.against_truth(at) if by_truth else graded.against_pytorch(at)
        if graded.entry.is_bit_exact and not self.criteria.has_budget:
            facts["against"] = "definition"
        return Finding(kind=kind, **self._fields(symptom, among, shown, cause, facts))

    def _symptom(self, cause: Cause | None, among: Array) -> Symptom:
        graded = self.faults.graded
        got, theirs = graded.got[among], graded.theirs[among]
        if cause is Cause.FLUSHES_SUBNORMALS:
            return Symptom.FLUSHES
        symptoms = {
            Symptom.LOSES_NAN: graded.has_nan[among] & np.isnan(theirs),
            Symptom.GIVES_NAN: np.isnan(got) & ~np.isnan(theirs),
            Symptom.HIDES_NAN: np.isnan(theirs),
            Symptom.OVERFLOWS: np.isinf(got) & np.isfinite(theirs),
        }
        if self.criteria.has_budget:
            symptoms[Symptom.LOSES_SMALL_ROWS] = graded.in_budget(self.criteria)[among]
            rest = Symptom.OVER_BUDGET
        elif cause is Cause.PARAMETER and self.faults.verdict.followed:
            rest = Symptom.FOLLOWS_OTHER_PARAMETER
        elif cause is Cause.BIAS:
            rest = Symptom.SYSTEMATIC_ERROR
        else:
            rest = Symptom.WRONG_VALUES if graded.wrong[among].any() else Symptom.LOSES_ACCURACY
        return next((symptom for symptom, shows in symptoms.items() if shows.all()), rest)

    def _out_of_range(self, among: Array) -> Finding:
        graded = self.faults.graded
        low, high = graded.entry.bounds or (-np.inf, np.inf)
        excess = np.maximum(low - graded.got[among], graded.got[among] - high)
        shown = graded.against_pytorch(graded.plainest(among[excess == np.nanmax(excess)]))
        facts: Facts = {"low": f"{low:g}", "high": f"{high:g}"}
        fields = self._fields(Symptom.LEAVES_RANGE, among, shown, Cause.OUT_OF_RANGE, facts)
        return Finding(kind=Fault.OUT_OF_RANGE, **fields)

    def _fields(
        self,
        symptom: Symptom,
        among: Array,
        shown: tuple[Example, Facts],
        cause: Cause | None = None,
        facts: Facts | None = None,
    ) -> dict[str, Any]:
        graded, results = self.faults.graded, self.faults.graded.results
        errors = self._ulps[among]
        return {
            "symptom": symptom,
            "cause": cause,
            "example": shown[0],
            "inputs": graded.count(among),
            "worst_ulps": figure(errors[errors < np.inf].max())
            if (errors < np.inf).any()
            else None,
            "region": graded.region(among),
            "call": results.calls[results.occasion[among].min()],
            "facts": shown[1] | (facts or {}),
        }

    @cached_property
    def _ulps(self) -> Array:
        graded = self.faults.graded
        return (
            graded.ulps(graded.results.bits) if graded.has_errors else np.full(len(graded), np.nan)
        )

    def notes(self) -> Iterator[Note]:
        graded, verdict = self.faults.graded, self.faults.verdict
        yield from self._allowed()
        if not graded.is_bit_exact:
            sound = verdict.counted & ~verdict.faulty & ~graded.true
            yield from self._signed_zeros(sound)
            yield from self._true_values()
            yield from self._variant()
            if not self.criteria.has_budget:
                yield from self._as_native()
                yield from self._shared_overflows(sound & ~verdict.as_native)
                yield from self._inaccuracies(sound & ~verdict.as_native)
            elif len(among := np.flatnonzero(verdict.beyond & sound)):
                yield self._out_of_range(among).as_note(Remark.OUT_OF_RANGE)
        yield from self._variation()

    def _note(self, kind: Remark, *fields: Any) -> Note:
        facts = self._fields(*fields)
        region = facts["region"].model_copy(update={"lengths": None})  # no length fails
        return Note(kind=kind, **facts | {"region": region})

    def _variant(self) -> Iterator[Note]:
        """Libraries round at other steps on purpose, and then a narrow result's last bit tells."""
        graded = self.faults.graded
        if self.faults.faulty.any() or not (graded.dtype.is_narrow and graded.entry.variants):
            return
        among = np.flatnonzero(graded.typical & (graded.results.bits != graded.answers[0]))
        if len(among) <= 2 * (1 - _SAME_BITS) * graded.typical.sum():
            return
        if variants := Lookalikes(graded).followed(_SAME_BITS):
            shown, facts = graded.against_pytorch(graded.clearest(among)), self._notes_of(variants)
            note = self._note(Remark.VARIANT, Symptom.ROUNDS_OTHERWISE, among, shown, None, facts)
            yield note.model_copy(update={"variants": tuple(variants)})

    def _notes_of(self, variants: Collection[str]) -> Facts:
        own = (v for v in self.faults.graded.entry.variants if v.id in variants)
        return {f"variant {v.id}": " ".join(v.note.split()) for v in own}

    def _signed_zeros(self, sound: Array) -> Iterator[Note]:
        graded = self.faults.graded
        other = sound & (graded.got == 0) & (graded.theirs == 0) & ~graded.is_any_of(graded.answers)
        if len(among := np.flatnonzero(other)):
            shown = graded.against_pytorch(graded.plainest(among))
            yield self._note(Remark.SIGNED_ZERO, Symptom.SIGNED_ZERO, among, shown)

    def _true_values(self) -> Iterator[Note]:
        graded = self.faults.graded
        if not len(among := np.flatnonzero(graded.true & ~self.faults.faulty)):
            return
        at = graded.plainest(among)
        if graded.special[among].all():
            shown, cause = graded.against_pytorch(at), Cause.SPECIAL_VALUES
            yield self._note(Remark.TRUE_VALUE, Symptom.TRUE_LIMIT, among, shown, cause)
        else:
            yield self._note(Remark.TRUE_VALUE, Symptom.TRUE_VALUE, among, graded.against_truth(at))

    def _allowed(self) -> Iterator[Note]:
        left = self.faults.verdict.breaches.copy()
        for allowance, which in self.faults.verdict.allowed.items():
            if not (own := left & which).any():
                continue
            left &= ~own
            cause = (
                Cause.FLUSHES_SUBNORMALS if allowance is Allowance.FLUSH else Cause.SPECIAL_VALUES
            )
            finding = self._finding(cause, Explanation(own))
            if allowance is Allowance.NONFINITE:
                finding = finding.model_copy(update={"symptom": Symptom.WRONG_AT_NONFINITE})
            yield finding.as_note(Remark.ALLOWED, allowance=allowance)

    def _as_native(self) -> Iterator[Note]:
        graded, which = (
            self.faults.graded,
            self.faults.verdict.as_native & self.faults.verdict.counted,
        )
        if not len(among := np.flatnonzero(which)):
            return
        at, facts = (
            graded.clearest(preferring(among, graded.numbers)),
            Facts(dtype=graded.dtype.name),
        )
        for name, paths in (("ulps", [graded.results.bits]), ("native_ulps", graded.native)):
            gaps = np.abs([to_f64(b[among], graded.dtype) - graded.theirs[among] for b in paths])
            gaps /= ulp_at(graded.scale[among], graded.dtype)
            gaps[:, np.isnan(graded.scale[among])] = 0
            facts[name] = figure(gaps.max(where=np.isfinite(gaps), initial=0))
        worst = max(
            graded.native, key=lambda bits: graded.steps(np.array([at]), bits, graded.answers[0])[0]
        )
        facts["native"] = show(worst[at], graded.dtype)
        cause = Cause.NARROWER_ARITHMETIC if rounds_each_step(graded, which) else None
        shown = graded.against_pytorch(at)
        yield self._note(Remark.SHARED_ERROR, Symptom.AS_NATIVE, among, shown, cause, facts)

    def _shared_overflows(self, sound: Array) -> Iterator[Note]:
        """Infinities that pass because PyTorch has them too, where the true value is finite."""
        graded, dtype = self.faults.graded, self.faults.graded.dtype
        among = np.flatnonzero(
            sound & np.isinf(graded.got) & graded.finite & np.isfinite(graded.right)
        )
        # The step from the largest value to infinity is only a rounding.
        among = among[
            graded.steps(among, graded.results.bits, graded.right_bits) > graded.floor + 1
        ]
        if not len(among):
            return
        first, second = (
            to_f64(answer, dtype) for answer in (graded.answers[0], graded.answers[-2])
        )
        at = graded.plainest(preferring(among, np.isinf(first) != np.isinf(second)))
        facts: Facts = {"against": "rounded", "pytorch": show(graded.answers[0][at], dtype)}
        if first[at] != second[at]:
            facts["strided"] = show(graded.answers[-2][at], dtype)
        shown = graded.example(at, show(graded.right_bits[at], dtype)), facts
        yield self._note(Remark.SHARED_ERROR, Symptom.SHARED_OVERFLOW, among, shown, Cause.OVERFLOW)

    def _inaccuracies(self, sound: Array) -> Iterator[Note]:
        graded = self.faults.graded
        if not graded.has_true_values:
            yield Note(kind=Remark.NOT_CHECKED, symptom=Symptom.NO_ORACLE)
            return
        # Beside a fault in the ordinary arithmetic, the errors that just pass are its echo.
        if (self.faults.faulty & graded.numbers & ~self.faults.verdict.flushing).any():
            return
        shared, alone = graded.inaccurate
        for kind, symptom, which in (
            (Remark.SHARED_ERROR, Symptom.SHARED_INACCURACY, shared & ~self.faults.verdict.honest),
            (Remark.TOLERATED_ERROR, Symptom.HONEST_ROUNDING, alone | self.faults.verdict.honest),
        ):
            if len(among := np.flatnonzero(sound & which)):
                yield self._note(kind, symptom, among, graded.against_truth(graded.clearest(among)))

    def _variation(self) -> Iterator[Note]:
        """Inputs with more than one result, none of them a fault."""
        graded, results = self.faults.graded, self.faults.graded.results
        if not results.occasion.any():
            return
        sound = ~np.isin(results.at, results.at[self.faults.faulty])
        plain = np.flatnonzero(sound & (results.occasion == 0))
        later = np.flatnonzero(
            sound & (results.occasion > 0) & np.isin(results.at, results.at[plain])
        )
        if not len(later):
            return
        usual = results.bits[plain[results.at[plain] == results.at[later[0]]][0]]
        shown = graded.example(later[0], show(usual, graded.dtype)), Facts()
        cause = Cause.DEPENDS_ON_NEIGHBOURS if self.faults.by_neighbours else None
        yield self._note(Remark.VARIES, Symptom.VARIES, later, shown, cause)


def gradient_at_nan(graded: GradedResults) -> Iterator[Note]:
    """PyTorch's own paths disagree there, so it is no fault."""
    if len(among := graded.unlike_any_path(np.flatnonzero(graded.ungraded))):
        example, facts = graded.against_pytorch(graded.plainest(among))
        yield Note(
            kind=Remark.GRADIENT_AT_NAN,
            symptom=Symptom.GRADIENT_AT_NAN,
            cause=Cause.SPECIAL_VALUES,
            example=example,
            inputs=graded.count(among),
            facts=facts,
        )


def _budget(criteria: Criteria) -> str:
    given = {"--max-ulp": criteria.max_ulp, "--atol": criteria.atol, "--rtol": criteria.rtol}
    return " ".join(f"{name} {value:g}" for name, value in given.items() if value is not None)
