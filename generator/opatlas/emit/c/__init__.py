"""C11 that is also C++. Whatever listings may share has a prefix, and a guard around it."""

import functools
from dataclasses import replace

from opatlas.emit.c.arrays import formats, row_arrays
from opatlas.emit.c.lanes import (
    carried_values,
    costly_result,
    in_lanes,
    keeps_in_output,
    writes_words,
)
from opatlas.emit.c.tiles import shared_values
from opatlas.emit.c.vectors import VECTOR_DTYPES, Vectors, steps_on_bits
from opatlas.emit.cfamily import Dialect
from opatlas.emit.language import Language
from opatlas.emit.polynomials import RoutineWriter, arguments
from opatlas.emit.rendering import macro
from opatlas.emit.walker import Binding, Helper, Spelling, operand_list
from opatlas.expr.casts import CASTS, largest
from opatlas.expr.primitives import PRIMITIVES
from opatlas.expr.routine import Routine
from opatlas.formats.dtypes import F32, DType

# Those that glibc has vector forms of.
_VECTOR_MATH = """acos acosh asin asinh atan atanh cos cosh erf erfc exp exp2 expm1 log log10 log1p
    log2 sin sinh tan tanh pow atan2 hypot"""
_OWN_STEPS = {"muladd": "{0}, {1}, {2}", "to_bits": "{0}", "from_bits": "{0}"}


@functools.cache
def _helper(name: str, *arguments: object) -> Helper:
    return Helper(macro("c/helpers.j2", name, *arguments).strip())


def _own(dtype: DType, library: dict[str, Spelling]) -> dict[str, Spelling]:
    """What takes the place of the C library's functions, in arithmetic of this type."""
    real, suffix, width = ("float", "f", "") if dtype == F32 else ("double", "", "64")
    table = {}
    for name in _VECTOR_MATH.split():
        declared = _helper("vector_math", name + suffix, real, PRIMITIVES[name].arity)
        call = f"oa_{name}{suffix}({operand_list(name)})"
        table[name] = Spelling(call, needs=(declared,), is_opaque=True)
    blend = _helper("blend", f"blend{suffix}", real, dtype.bits)
    table["blend"] = Spelling(f"oa_blend{suffix}({{0}}, {{1}}, {{2}})", needs=(blend,))
    binade = _helper("binade", f"binade{suffix}", real, dtype.bits)
    table["binade"] = Spelling(f"oa_binade{suffix}({{0}})", needs=(binade,))
    for primitive, target in CASTS.items():
        if target.is_narrow:
            name = f"{target}_nearest{suffix}"
            nearest = _helper("nearest", name, real, dtype.bits, target, largest(target))
            table[primitive] = Spelling(f"oa_{name}({{0}})", needs=(nearest,))
        if target.is_narrow and dtype != F32:
            odd = _helper("odd", f"{target}_odd", target)
            table[f"odd_for_{target}"] = Spelling(f"oa_{target}_odd({{0}})", needs=(odd,))
    steps = library | {
        **{
            name: Spelling(
                f"oa_{name}{width}({operands})",
                needs=(_helper(name, name + width, real, dtype.bits),),
            )
            for name, operands in _OWN_STEPS.items()
        },
        "signed_to_float": Spelling("(float)(int32_t){0}", Binding.CAST, (Binding.CAST,)),
        **steps_on_bits(library),
    }
    table |= RoutineWriter(dtype, C.syntax, steps, _routine_call, "c/routine.j2").polynomials()
    if dtype == F32:
        table["fmod"] = Spelling("oa_fmodf({0}, {1})", needs=(_helper("fmod"),))
    return table


def _routine_call(routine: Routine) -> str:
    return f"oa_{routine.name}({arguments(routine)})"


C: Language = Dialect(
    folder="c",
    # None of these changes a result. The last two let the compiler vectorise selects and calls.
    flags=(
        "-std=c11",
        "-O3",
        "-march=native",
        "-ffp-contract=off",
        "-fno-trapping-math",
        "-fno-math-errno",
    ),
    qualifier="static inline",
    types={
        "f64": "double",
        "f32": "float",
        "f16": "uint16_t",
        "bf16": "uint16_t",
        "e4m3": "uint8_t",
        "e5m2": "uint8_t",
        "i64": "int64_t",
        "i32": "int32_t",
        "i16": "int16_t",
        "i8": "int8_t",
        "u8": "uint8_t",
        "u32": "uint32_t",
        "u64": "uint64_t",
    },
    f32_suffix="f",
    native_rsqrt=False,
    flat_selects=True,
    # The variables that the macros of a row's loops hide, and macros of the Windows SDK.
    reserved="oa_at oa_terms cdecl far hyper interface near pascal small",
    own=_own,
).language(
    vectors=lambda: VECTORS,
    vocabulary=lambda code: VECTORS.vocabulary(code),
    formats=formats,
    carried_values=carried_values,
    costly_result=costly_result,
    keeps_in_output=keeps_in_output,
    writes_words=writes_words,
    row_arrays=row_arrays,
    vector_dtypes=VECTOR_DTYPES,
    shared_values=shared_values,
    tile=1024,  # the elements that a block format's function takes at once, and the longest block
)
VECTORS: Vectors = Vectors(C.syntax)
C = replace(C, row_vectors=in_lanes(C.syntax, VECTORS.syntax))
