"""Terms that try a backend: one for each primitive, with its reference, and random ones."""

from kernel_builds import entry_of
from opatlas.expr.primitives import PRIMITIVES, Kind

OTHER, C = "sub(const(3.0), var)", "torch.full_like(x, 1.5)"
SPECIAL = {
    "neg": ("neg(var)", "-x"),
    "sub": (OTHER, "3 - x"),
    "div": ("div(const(3.0), var)", "torch.full_like(x, 3) / x"),
    "is_nan": ("sel(is_nan(var), const(2.0), var)", "torch.where(torch.isnan(x), 2, x)"),
    "sel": ("sel(lt(var, const(1.5)), const(-inf), var)", "torch.where(x < 1.5, -torch.inf, x)"),
    "rint": ("call(rint, var)", "torch.round(x)"),
    "round": (
        "call(round, var)",
        "torch.where(torch.abs(torch.frac(x)) == 0.5, x.trunc() + x.sign(), x.round())",
    ),
    "fmax": ("call(fmax, var, const(1.5))", f"torch.fmax(x, {C})"),
    "fmin": ("call(fmin, var, const(1.5))", f"torch.fmin(x, {C})"),
    "copysign": ("call(copysign, var, const(-1.5))", f"torch.copysign(x, -{C})"),
    **{
        name: (f"call({name}, var, const(1.5))", f"torch.{name}(x, {C})")
        for name in ("pow", "atan2", "hypot", "fmod")
    },
    "fma": ("call(fma, var, const(0.5), const(1.5))", "x * 0.5 + 1.5"),
}


def probe_of(name):
    kind = PRIMITIVES[name].kind
    if name in SPECIAL:
        term, reference = SPECIAL[name]
    elif kind is Kind.CONDITION:
        term = f"sel({name}(var, const(1.5)), const(7.0), var)"
        reference = f"torch.where(torch.{name}(x, 1.5), 7, x)"
    elif kind is Kind.CALL:
        term, reference = f"call({name}, var)", f"torch.{name}(x)"
    else:
        term, reference = f"{name}(var, const(1.5))", f"torch.{name}(x, 1.5)"
    return entry_of(term, reference, id=f"probe_{name}")


def random_term(rng, depth, floats):
    """Of primitives that IEEE 754 defines to the bit, so that backends have no excuse to differ."""
    if depth == 0 or rng.random() < 0.1:
        constants = [0, 1, 2, 3, 100] + ([-0.0, -1, 0.1, 1e-40, 3e38, "inf"] if floats else [])
        return "var" if rng.random() < 0.6 else f"const({rng.choice(constants)})"
    a, b, c, d = (random_term(rng, depth - 1, floats) for _ in range(4))
    condition = rng.choice(
        [f"is_nan({a})", *(f"{op}({a}, {b})" for op in ("ge", "le", "gt", "lt", "eq", "ne"))]
    )
    call = rng.choice(["abs", "floor", "ceil", "trunc", "rint", "round"] + ["sqrt"] * floats)
    arithmetic = [f"{op}({a}, {b})" for op in ["add", "sub", "mul"] + ["div"] * floats]
    return rng.choice(
        [*arithmetic, f"neg({a})", f"sel({condition}, {c}, {d})", f"call({call}, {a})"]
    )
