"""Where an op's f32 kernels lose digits, for the lines that open its page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import DTYPES, F32
from opatlas.records.exact_error import ErrorBin, WorkingError
from opatlas.records.measurement import Measurement
from opatlas.site.notation import power

_NOTICEABLE = 10  # in ULP: a decimal digit
_MOST_STRETCHES = 3
_TINY, _HUGE = -126, 64  # beyond these exponents, a stretch is said to run to 0 or to infinity


@dataclass(frozen=True)
class Working:
    error: WorkingError
    backends: list[str]


def working_range(records: Sequence[Measurement], dtype: str) -> Working | None:
    own = [r for r in records if r.dtype == dtype and r.accuracy and r.accuracy.working]
    error = WorkingError.worst(r.accuracy.working for r in own if r.accuracy)
    backends = list(dict.fromkeys(BACKENDS[r.backend].name for r in own))
    return Working(error, backends) if error else None


def digits_lost(error_ulp: float, dtype: str = F32.name) -> str:
    """Empty if it is less than one."""
    held = round((DTYPES[dtype].mantissa_bits + 1) * math.log10(2))
    lost = math.ceil(math.log10(error_ulp)) if error_ulp >= _NOTICEABLE else 0
    return f"all {held} digits" if lost >= held else f"up to {lost} of {held} digits" * bool(lost)


def as_share(error_ulp: float, dtype: str = F32.name) -> float:
    """Of the value whose ULP it counts, at most."""
    return math.ldexp(error_ulp, -DTYPES[dtype].mantissa_bits)


def lossy_stretches(records: Sequence[Measurement]) -> list[tuple[str, str]]:
    """From where to where an f32 input loses a digit. If they are many, the gaps are closed."""
    bins = (part for r in records if r.accuracy for part in r.accuracy.profile)
    stretches: list[list[float]] = []
    for low, high in sorted({_ends(part) for part in bins if part.kernel >= _NOTICEABLE}):
        if stretches and stretches[-1][1] >= low:
            stretches[-1][1] = high
        else:
            stretches.append([low, high])
    if len(stretches) > _MOST_STRETCHES:
        stretches = [[stretches[0][0], stretches[-1][1]]]
    return [(_end(low), _end(high)) for low, high in stretches]


def _ends(part: ErrorBin) -> tuple[float, float]:
    low = 0 if part.low <= _TINY else 2.0**part.low
    high = math.inf if part.high > _HUGE else 2.0**part.high
    return (-high, -low) if part.negative else (low, high)


def _end(x: float) -> str:
    size = abs(x)
    if size in (0, math.inf) or 2**-3 <= size <= 2**16:
        return f"{x or 0:,g}".replace("inf", "∞").replace("-", "−")
    return "−" * (x < 0) + power(size)
