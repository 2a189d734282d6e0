"""The allow-list: the parts of PyTorch that a reference may name.

Everything here is pointwise and deterministic, and takes a time that no argument can stretch,
which rules out the orthogonal polynomials and `mvlgamma`.
"""

import math


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FUNCTIONS_AND_METHODS = _names("""
    abs absolute acos acosh add addcdiv addcmul arccos arccosh arcsin arcsinh arctan arctan2
    arctanh asin asinh atan atan2 atanh ceil clamp clamp_max clamp_min clip clone copysign cos cosh
    deg2rad digamma div divide eq erf erfc erfinv exp exp2 expm1 fix float_power floor floor_divide
    fmax fmin fmod frac ge greater greater_equal gt hardshrink heaviside hypot i0 isfinite isinf
    isnan isneginf isposinf ldexp le lerp less less_equal lgamma log log10 log1p log2 logaddexp
    logaddexp2 logical_and logical_not logical_or logical_xor logit lt masked_fill maximum minimum
    mul multiply nan_to_num ne neg negative nextafter not_equal polygamma positive pow rad2deg
    reciprocal relu remainder round rsqrt sgn sigmoid sign signbit sin sinc sinh sqrt square sub
    subtract tan tanh true_divide trunc where xlogy
""")

METHODS = _FUNCTIONS_AND_METHODS | _names("bool detach double float new_tensor to type_as")

LOSSES = {
    **dict.fromkeys(
        ("huber_loss", "kl_div", "l1_loss", "mse_loss", "smooth_l1_loss", "soft_margin_loss"),
        ("input", "target"),
    ),
    "binary_cross_entropy": ("input", "target", "weight"),
    "binary_cross_entropy_with_logits": ("input", "target", "weight"),
    "gaussian_nll_loss": ("input", "target", "var", "full", "eps"),
    "hinge_embedding_loss": ("input", "target", "margin"),
    "margin_ranking_loss": ("input1", "input2", "target", "margin"),
    "poisson_nll_loss": ("input", "target", "log_input", "full"),
}
"""These functions of `F` are pointwise only with `reduction='none'`. Each has the parameters that
may be given by position: the next one would override that."""

FUNCTIONS = {
    "torch": _FUNCTIONS_AND_METHODS
    | _names("celu full_like ones_like rsub selu tensor threshold zeros_like"),
    "torch.special": _names("""
        airy_ai bessel_j0 bessel_j1 bessel_y0 bessel_y1 digamma entr erf erfc erfcx erfinv exp2
        expit expm1 gammaln i0 i0e i1 i1e log1p log_ndtr logit modified_bessel_i0
        modified_bessel_i1 modified_bessel_k0 modified_bessel_k1 ndtr ndtri polygamma psi round
        scaled_modified_bessel_k0 scaled_modified_bessel_k1 sinc spherical_bessel_j0 xlog1py xlogy
    """),
    "F": frozenset(LOSSES)
    | _names("""
        celu elu gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu logsigmoid mish prelu
        relu relu6 selu sigmoid silu softplus softshrink softsign tanh tanhshrink threshold
    """),
}

ARGUMENTS_BEFORE_INPLACE = {
    **dict.fromkeys(("hardsigmoid", "hardswish", "mish", "relu", "relu6", "selu", "silu"), 1),
    **dict.fromkeys(("celu", "elu", "leaky_relu"), 2),
    **dict.fromkeys(("hardtanh", "threshold"), 3),
}
"""These functions of `F` also take `inplace` by position: `F.relu(x, 1)` overwrites x."""

KEYWORDS = _names("""
    alpha approximate beta condition decimals delta dtype end eps exponent fill_value full input
    input1 input2 lambd log_input log_target margin mask max max_val min min_val nan negative_slope
    neginf other pos_weight posinf reduction rounding_mode target threshold value values var weight
""")

SWITCHES = _names("full log_input log_target")
"""The keywords that take True or False."""

CHOICES = {
    "approximate": ("none", "tanh"),
    "rounding_mode": ("floor", "trunc"),
    "reduction": ("none",),
}
"""The keywords that take text, with the text that they take."""

CONSTANTS = {
    "inf": math.inf,
    "nan": math.nan,
    "torch.e": math.e,
    "torch.inf": math.inf,
    "torch.nan": math.nan,
    "torch.pi": math.pi,
}

RENAMED = {"max": "maximum", "min": "minimum"}
"""What to suggest for a function that also reduces a tensor."""
