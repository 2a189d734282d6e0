"""Fits the polynomials of the elementary functions, and prints their coefficients.

Each is printed highest power first, with the largest error that it leaves in the function's result
in exact arithmetic. That error is in units of 2^-24 of the result, which is at most one ULP of f32.
The last digits of the f64 coefficients, which precise kernels use, depend on the linear algebra.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
POINTS, ROUNDS = 400, 150
# A little over ln(2) / 2, as the multiple of ln(2) is chosen in f32 arithmetic.
HALF_LN2 = 0.3467
LOG_RANGE = (math.sqrt(0.5) - 1, math.sqrt(2) - 1)
# At these and beyond, erf rounds to 1 and erfc to 0.
ERF_LIMIT, ERFC_LIMIT = 4.0, 10.125


@dataclass(frozen=True)
class Polynomial:
    """What to approximate for x in `interval`, as a polynomial in `variable(x)`.

    `weight` turns an error of the polynomial into a relative error of the function that uses it.
    """

    name: str
    degree: int
    interval: tuple[float, float]
    target: Callable[[float], float]
    weight: Callable[[float], float]
    variable: Callable[[float], float] = lambda x: x


def erfc_remainder(w: float) -> float:
    """The L in erfc(a) = exp(L - a^2) / (1 + 2a), at w = a / (2 + a)."""
    a = 2 * w / (1 - w)
    return math.log((1 + 2 * a) * math.erfc(a)) + a * a


def erf_weight(a: float) -> float:
    """Two places count more. Below 1/4, rounding adds the most. At the end, the result has to be 1
    wherever erf rounds to 1, so that a clamp is enough and 1 + erf(-a) is no noise."""
    stress = 1 + 4 * (a < 0.25) + 8 * (a > ERF_LIMIT - 0.01)
    return a * math.erfc(a) ** 0.75 / math.erf(a) * stress


POLYNOMIALS = (
    Polynomial(
        "exp",
        degree=4,
        interval=(-HALF_LN2, HALF_LN2),
        target=lambda r: (math.expm1(r) - r) / r**2,
        weight=lambda r: r**2 / math.exp(r),
    ),
    Polynomial(
        "exp2",
        degree=5,
        interval=(-0.5, 0.5),
        target=lambda r: math.expm1(r * math.log(2)) / r,
        weight=lambda r: r / 2**r,
    ),
    Polynomial(
        "expm1",
        degree=4,
        interval=(-HALF_LN2, HALF_LN2),
        target=lambda r: (math.expm1(r) - r) / r**2,
        # The result is smallest either unscaled or scaled by 2.
        weight=lambda r: r**2 / min(abs(math.expm1(r)), math.exp(r) - 0.5),
    ),
    Polynomial(
        "log",
        degree=7,
        interval=LOG_RANGE,
        target=lambda f: (math.log1p(f) - f) / f**2,
        weight=lambda f: f**2 / math.log1p(f),
    ),
    Polynomial(
        "log2",
        degree=8,
        interval=LOG_RANGE,
        target=lambda f: math.log1p(f) / math.log(2) / f - 1,
        weight=lambda f: f * math.log(2) / math.log1p(f),
    ),
    Polynomial(
        "log10",
        degree=8,
        interval=LOG_RANGE,
        target=lambda f: math.log1p(f) / math.log(10) / f - 0.5,
        weight=lambda f: f * math.log(10) / math.log1p(f),
    ),
    Polynomial(
        "tanh",
        degree=1,
        interval=(0.001, HALF_LN2 / 2),
        target=lambda r: (r / math.tanh(r) - 1) / r**2,
        weight=lambda r: r**2,
        variable=lambda r: r**2,
    ),
    Polynomial(
        "erf",
        degree=9,
        interval=(0, ERF_LIMIT),
        target=lambda a: -4 * math.expm1(math.log(math.erfc(a)) / 4) / a - 1,
        weight=erf_weight,
    ),
    Polynomial(
        "erfc",
        degree=11,
        interval=(0, ERFC_LIMIT / (2 + ERFC_LIMIT)),
        target=lambda w: erfc_remainder(w) / w,
        weight=lambda w: w,
        variable=lambda w: w - 0.5,
    ),
)


def scaled_erfc(w: float) -> float:
    """The Q in erfc(a) = exp(-a^2) Q / (4 + a), at w = (a - 4) / (a + 4)."""
    a = 4 * (1 + w) / (1 - w)
    lost = float(Fraction(a) ** 2 - Fraction(a * a))
    return math.erfc(a) * math.exp(a * a) * (1 + lost) * (4 + a)


def log_erfc(a: float) -> float:
    return math.log1p(-math.erf(a)) if a < 0.5 else math.log(math.erfc(a))


WIDE_POLYNOMIALS = (
    Polynomial(
        "exp",
        degree=7,
        interval=(-HALF_LN2, HALF_LN2),
        target=lambda r: sum(r**n / math.factorial(n + 2) for n in range(20)),
        weight=lambda r: r**2 / min(abs(math.expm1(r)), math.exp(r) - 0.5),
    ),
    Polynomial(
        "log",
        degree=4,
        interval=(0, (3 - math.sqrt(8)) ** 2),
        target=lambda z: sum(2 * z**n / (2 * n + 3) for n in range(20)),
        weight=lambda z: z / 2,
    ),
    Polynomial(
        "erf",
        degree=14,
        interval=(0, 5.5),
        target=lambda a: -math.expm1(log_erfc(a) / 16) / a,
        weight=lambda a: 16 * a * math.erfc(a) ** (15 / 16) / math.erf(a),
    ),
    Polynomial(
        "erfc",
        degree=16,
        interval=(-1, 22.5 / 30.5),
        target=scaled_erfc,
        weight=lambda w: 1 / scaled_erfc(w),
    ),
)


def minimax(basis: Floats, target: Floats) -> Floats:
    """The combination of columns whose largest error is near the least, by Lawson's reweighting."""
    stress = np.ones_like(target)
    for _ in range(ROUNDS):
        root = np.sqrt(stress)
        solution = np.linalg.lstsq(basis * root[:, None], target * root, rcond=None)[0]
        stress *= np.abs(basis @ solution - target) + 1e-30
        stress /= stress.sum()
    return np.asarray(solution, dtype=np.float64)


def sampled(polynomial: Polynomial) -> tuple[Floats, Floats]:
    """The powers from the lowest up, and the target, both weighted, at Chebyshev's points."""
    low, high = polynomial.interval
    angles = (np.arange(POINTS) + 0.5) * math.pi / POINTS
    points = (low + high) / 2 + (high - low) / 2 * np.cos(angles)
    variable, target, weight = (
        np.array([function(x) for x in points])
        for function in (polynomial.variable, polynomial.target, polynomial.weight)
    )
    basis = np.vander(variable, polynomial.degree + 1, increasing=True) * weight[:, None]
    return basis, target * weight


def fit_wide(polynomial: Polynomial) -> tuple[list[float], float]:
    basis, target = sampled(polynomial)
    sizes = np.abs(basis).max(axis=0)
    rough = np.linalg.lstsq(basis / sizes, target, rcond=None)[0] / sizes
    # What is left is small, so the rounding errors of fitting it no longer count.
    coefficients = rough + minimax(basis / sizes, (target - basis @ rough) * 1e9) / sizes / 1e9
    return coefficients[::-1].tolist(), float(np.abs(basis @ coefficients - target).max()) * 2**24


def fit(polynomial: Polynomial) -> tuple[list[np.float32], float]:
    """The coefficients and their error. Each is rounded before the higher ones are fitted again."""
    basis, residual = sampled(polynomial)
    coefficients: list[np.float32] = []
    for power in range(polynomial.degree + 1):
        coefficients.append(np.float32(minimax(basis[:, power:], residual)[0]))
        residual = residual - float(coefficients[-1]) * basis[:, power]
    return coefficients[::-1], float(np.abs(residual).max()) * 2**24


def main() -> None:
    for polynomial in POLYNOMIALS:
        coefficients, error = fit(polynomial)
        print(f"{polynomial.name} (error {error:.2f}):", *coefficients)
    for polynomial in WIDE_POLYNOMIALS:
        wide, error = fit_wide(polynomial)
        print(f"{polynomial.name} in f64 (error {error:.1e}):", *wide)


if __name__ == "__main__":
    main()
