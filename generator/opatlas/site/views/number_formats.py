"""The float formats side by side. Every figure is computed from their rows in `FORMATS`."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from opatlas.formats.dtypes import FORMATS, DType
from opatlas.formats.numerics import bits_type, to_f64
from opatlas.site.notation import power

_MOST_DIGITS = 7
"""A limit that is longer than this is cut short."""


@dataclass(frozen=True)
class FloatFormat:
    dtype: DType

    def value(self, code: int) -> float:
        return float(to_f64(np.array([code], bits_type(self.dtype)), self.dtype)[0])

    @property
    def fields(self) -> list[tuple[str, int]]:
        """The kinds of bit that it has and their counts, from the top."""
        dtype = self.dtype
        counts = int(dtype.signed), dtype.exponent_bits, dtype.mantissa_bits
        return [f for f in zip(("sign", "exponent", "mantissa"), counts, strict=True) if f[1]]

    @property
    def largest(self) -> float:
        return self.value(self.dtype.max_finite_bits)

    @property
    def smallest_normal(self) -> float:
        return self.value(0 if self.dtype.is_power_of_two else 1 << self.dtype.mantissa_bits)

    @property
    def smallest_subnormal(self) -> float | None:
        return None if self.dtype.is_power_of_two else self.value(1)

    @property
    def epsilon(self) -> float:
        return 2.0**-self.dtype.mantissa_bits

    @property
    def decimal_digits(self) -> float:
        return (self.dtype.mantissa_bits + 1) * math.log10(2)

    @property
    def whole_numbers(self) -> int:
        """It holds every whole number from 1 up to this one."""
        return min(2 << self.dtype.mantissa_bits, int(self.largest))

    @property
    def nan_codes(self) -> int:
        dtype = self.dtype
        if not dtype.saturates:
            return 2 * ((1 << dtype.mantissa_bits) - 1)
        return dtype.has_nan * (2 if dtype.signed and not dtype.unsigned_zero else 1)

    @property
    def every_value(self) -> list[list[tuple[int, str]]]:
        """The codes with no sign bit and their values. A row is an exponent, or 8 of e8m0's."""
        dtype = self.dtype
        codes, width = range(1 << dtype.bits - dtype.signed), 1 << (dtype.mantissa_bits or 3)
        text = power if dtype.is_power_of_two else in_full
        cells = [(code, text(self.value(code))) for code in codes]
        return [cells[start : start + width] for start in codes[::width]]

    @property
    def for_script(self) -> dict[str, object]:
        dtype = self.dtype
        return {
            "name": dtype.name,
            "bits": dtype.bits,
            "mantissaBits": dtype.mantissa_bits,
            "bias": dtype.bias,
            "signed": dtype.signed,
            "saturates": dtype.saturates,
            "hasNan": dtype.has_nan,
            "unsignedZero": dtype.unsigned_zero,
            # As text, since JSON's numbers do not hold 64 bits.
            "largest": hex(dtype.max_finite_bits),
            "nan": hex(dtype.nan_bits),
        }


FLOAT_FORMATS = tuple(FloatFormat(dtype) for dtype in FORMATS.values() if dtype.is_float)


def in_full(value: float) -> str:
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "inf"
    return f"{Decimal(value):f}"


def limit(value: float) -> str:
    """With all its digits if they are few."""
    whole = len(Decimal(value).as_tuple().digits) <= _MOST_DIGITS
    return in_full(value) if whole else f"{value:.3g}".replace("e-0", "e-").replace("e+", "e")
