"""The rules that lead from a kernel's results and the truth to a verdict."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from opatlas.formats.dtypes import DType
from opatlas.formats.numerics import Array, encode, is_nan, to_f64, ulp_distance
from opatlas.grade.bias import Bias, bias_of
from opatlas.grade.bounds import beyond_bounds
from opatlas.grade.flushing import flushed
from opatlas.grade.parameter_fit import Followed, followed_parameter
from opatlas.grade.results.elements import ElementResults
from opatlas.grade.results.graded import GradedResults
from opatlas.records.criteria import Allowance, Criteria
from opatlas.truth.exact.values import Knowledge
from opatlas.truth.held_limits import Limits


@dataclass(frozen=True, eq=False)
class Verdict:
    """Each array says which of the results are of its sort."""

    graded: GradedResults
    breaches: Array
    """Of the rule, whether or not the user allows them."""
    flushing: Array
    allowed: dict[Allowance, Array]
    as_native: Array
    """They would be breaches, but PyTorch's own kernel in this dtype is no better."""
    honest: Array
    """They would be breaches, but rounding explains them."""
    bias: Bias = field(default_factory=Bias)
    followed: Followed | None = None
    """A wrong parameter, where too few results break the rule for it to be fitted to them."""

    @cached_property
    def counted(self) -> Array:
        """What the tier and the errors of a report are of."""
        return np.asarray(~np.any([self.graded.nothing, *self.allowed.values()], axis=0))

    @cached_property
    def faulty(self) -> Array:
        return np.asarray(self.breaches & self.counted)

    @cached_property
    def beyond(self) -> Array:
        """Outside the entry's bounds."""
        return np.asarray(_beyond(self.graded) & self.counted)


class Rule(ABC):
    @abstractmethod
    def breaches(self, graded: GradedResults) -> Array:
        """Of results that have errors."""

    def verdict(self, graded: GradedResults, allow: Collection[Allowance] = ()) -> Verdict:
        nothing = graded.nothing
        breaches = self.breaches(graded) if graded.has_errors else graded.wrong
        flushing = flushed(graded, breaches) if graded.has_errors else nothing
        sorts = {Allowance.NONFINITE: ~graded.finite, Allowance.FLUSH: flushing}
        allowed = {name: which for name, which in sorts.items() if name in allow}
        verdict = Verdict(graded, breaches, flushing, allowed, nothing, nothing)
        return verdict if graded.is_bit_exact else self._concluded(verdict)

    def _concluded(self, verdict: Verdict) -> Verdict:
        return verdict


class TierRule(Rule):
    """That of `verify`: no mismatch with PyTorch, unless it is the true value."""

    def breaches(self, graded: GradedResults) -> Array:
        return np.asarray(graded.wrong & ~graded.true)


class AccuracyRule(TierRule):
    """Nor does it lose digits that PyTorch keeps, or leave the function's range."""

    def breaches(self, graded: GradedResults) -> Array:
        lost = graded.nothing if graded.is_bit_exact else graded.lost & ~graded.true
        return np.asarray(super().breaches(graded) | lost)

    def _concluded(self, verdict: Verdict) -> Verdict:
        graded = verdict.graded
        breaches = verdict.breaches | (
            _beyond(graded) & ~graded.true & ~graded.is_any_of(graded.answers)
        )
        if verdict.flushing.any():
            # PyTorch's own underflow further out in the binade is no precedent for flushing.
            breaches |= verdict.flushing & graded.worse_than_pytorch
        return replace(verdict, breaches=breaches)


class AuditRule(AccuracyRule):
    """Less what a maintainer need not mend, and with any systematic error or wrong parameter."""

    def _concluded(self, verdict: Verdict) -> Verdict:
        verdict = super()._concluded(verdict)
        graded, breaches = verdict.graded, verdict.breaches.copy()
        as_native, honest = graded.nothing, graded.nothing
        as_native[breaches] = graded.no_worse_than_native(np.flatnonzero(breaches))
        # A range is a promise that callers rely on, however small the step beyond it.
        as_native &= ~_beyond(graded) | graded.is_any_of(graded.native if as_native.any() else ())
        breaches &= ~as_native
        doubtful = breaches & graded.wrong & ~verdict.flushing & ~_beyond(graded)
        honest[doubtful] = graded.honest(np.flatnonzero(doubtful))
        breaches &= ~honest
        if bias := bias_of(graded, verdict.counted):
            leaning = graded.typical & (graded.results.bits != graded.right_bits)
            breaches |= leaning | as_native & graded.numbers & ~graded.is_any_of(graded.native)
        followed = followed_parameter(graded, verdict.counted, breaches & ~verdict.flushing)
        breaches |= followed.which if followed else False
        verdict = replace(verdict, breaches=breaches, bias=bias, followed=followed)
        return replace(verdict, as_native=as_native & ~breaches, honest=honest)


@dataclass(frozen=True)
class BudgetRule(Rule):
    """The user's, which alone judges the values."""

    criteria: Criteria

    def breaches(self, graded: GradedResults) -> Array:
        return np.asarray(~graded.in_budget(self.criteria) | graded.hollow)


@dataclass(frozen=True)
class PreciseRule(Rule):
    """Below 1 ULP from the exact value. Where there is none, the limit, or else no mismatch."""

    limits: Limits

    def breaches(self, graded: GradedResults) -> Array:
        assert isinstance(graded, ElementResults), "no other op has precise kernels"
        bits, dtype, limited = graded.results.bits, graded.dtype, ~np.isnan(self.limits.values)
        breaches = graded.own_ulps >= 1
        breaches[limited] = self._off_limit(bits[limited], limited, dtype)
        left = (graded.exact.knowledge == Knowledge.UNDEFINED) & ~limited
        left &= ~(is_nan(bits, dtype) & is_nan(graded.yardstick.contiguous, dtype))
        if left.any():
            breaches[left] = graded[left].wrong
        return np.asarray(breaches)

    def _off_limit(self, bits: Array, limited: Array, dtype: DType) -> Array:
        """Whether a result is neither of the two values around its limit."""
        got, due = to_f64(bits, dtype), self.limits.values[limited]
        nearest = encode(due, dtype)
        with np.errstate(invalid="ignore"):
            sides = np.sign(got - due) * np.sign(to_f64(nearest, dtype) - due)
        steps = ulp_distance(bits, nearest, dtype)
        near = (steps == 0) | ((steps == 1) & (sides < 0) & np.isfinite(got))
        return np.asarray(np.where(self.limits.signed[limited], bits != nearest, ~near))


def rule_for(criteria: Criteria) -> Rule:
    return BudgetRule(criteria) if criteria.has_budget else AuditRule()


def _beyond(graded: GradedResults) -> Array:
    if not graded.has_errors:
        return graded.nothing
    return beyond_bounds(graded.results.bits, graded.results.sample[0], graded.entry.bounds)
