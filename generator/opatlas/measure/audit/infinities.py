"""A function's true limit at an infinite input, which is right even where PyTorch gives NaN."""

import numpy as np

from opatlas.expr.limits import AtZero, limit_at
from opatlas.expr.lower import lower
from opatlas.formats.dtypes import F64
from opatlas.formats.numerics import Array
from opatlas.measure.audit.graded import GradedResults

_MOST_ASKED = 1024


def true_limits(graded: GradedResults) -> Array:
    """For a number where PyTorch gives NaN, with one infinite operand. Elsewhere NaN."""
    results, entry = graded.results, graded.yardstick.entry
    signature, limits = results.inputs.signature, np.full(len(results), np.nan)
    one_infinite = np.isinf(results.operands).sum(axis=0) == 1
    asked = one_infinite & ~np.isnan(results.operands).any(axis=0)
    asked &= np.isnan(graded.theirs) & ~np.isnan(graded.got)
    function = lower(entry.term, F64)
    programs = [lower(term, F64) for term in entry.results(signature)]
    for at in np.flatnonzero(asked)[:_MOST_ASKED]:
        leaves = results.inputs[results.at[[at]]].leaves
        point = {name: float(values[0]) for name, values in leaves.items()}
        program = programs[results.rows[at] // len(results.inputs)]
        if found := limit_at(program, point, AtZero.BOTH_SIDES, function):
            limits[at] = found.value
    return limits
