"""The type that a precise kernel computes in."""

import functools

from opatlas.expr.primitives import PRIMITIVES
from opatlas.expr.roundings import roundings
from opatlas.expr.term import Term
from opatlas.formats.dtypes import F32, F64, DType

_EVERYWHERE = ("add", "sub", "mul")
"""Correctly rounded on every backend. OpenCL allows its division and root a few ULP."""


@functools.lru_cache(2048)  # every backend asks, for each cell and each function
def compute_type(terms: tuple[Term, ...], dtype: DType) -> DType:
    """For one kernel, whose results are `terms` and whose arrays hold `dtype`.

    f32 where nothing is computed from a rounded value, so that nothing can cancel or overflow on
    the way. A library function's few ULP of f32 are then lost in the rounding to 16 bits.
    """
    return F32 if roundings(terms, PRIMITIVES if dtype.is_narrow else _EVERYWHERE) <= 1 else F64
