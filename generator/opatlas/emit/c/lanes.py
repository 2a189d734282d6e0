"""A row's loops over vectors: how they are spelled, and when several rows take them in turns."""

import functools
import itertools
import re
from dataclasses import replace

from opatlas.emit.c.tiles import shared_values
from opatlas.emit.rendering import macro
from opatlas.emit.row_loops import Loop, Loops, Reduced, Store
from opatlas.emit.walker import COMPARISONS, Binding, Helper, Spelling, Syntax, call
from opatlas.expr.primitives import PRIMITIVES
from opatlas.expr.signature import Extent, Signature
from opatlas.formats.dtypes import BF16, F32, DType

_AFTER_ROUTINES = 1000
_OWN_STEPS = {
    "splat": Spelling("oa_splat({0})"),
    **{
        f"if_{name}": Spelling(
            f"{{0}} {symbol} {{1}} ? {{2}} : {{3}}", Binding.CHOICE, (Binding.SUM,) * 4
        )
        for name, symbol in COMPARISONS.items()
    },
}


def in_lanes(scalar: Syntax, vectors: Syntax) -> Syntax:
    """What `vectors` lacks goes lane by lane. It has the steps that `expr/columns.py` adds."""

    @functools.cache
    def spellings(dtype: DType) -> dict[str, Spelling]:
        known = vectors.spellings(dtype)
        others = {
            name: _by_lane(name, spelling)
            for name, spelling in scalar.spellings(dtype).items()
            if name in PRIMITIVES and name not in known
        }
        return {**others, **known, **_OWN_STEPS}

    return replace(scalar, spellings=spellings)


def carried_values(signature: Signature, code: Loops) -> list[list[str]]:
    """If short rows should take each pass in turns: for each reduction's pass, the values of a row
    that it leaves for later ones. Otherwise nothing.

    A pass waits for the sum of the one before. With three of them, that is most of a short row's
    time, and a CPU does not look far enough ahead to start on the next row by itself.
    """
    is_plain = not (code.kept or code.cut or any(loop.picks for loop in code.loops))
    sums_rows = any(arg.extent is Extent.COLUMN for arg in signature.results)
    if len(code.loops) < 4 or not is_plain or sums_rows:
        return []
    shared = shared_values(code)
    carried = []
    for at, (loop, following) in enumerate(itertools.pairwise(code.loops)):
        later = {name for each in shared[at + 1 :] for name in each.loop_reads}
        later |= {name for each in shared[at + 2 :] for name in each.before_reads}
        later |= {word for store in code.row_stores for word in re.findall(r"\w+", store.text)}
        own = [value.name for value in loop.reduced] + [value.name for value in following.before]
        carried.append([name for name in own if name in later])
    return carried


def costly_result(code: Loops, loop: Loop) -> Reduced | Store | None:
    """The sum or the store for which a loop computes a whole step's terms first, if any."""
    if kept := [value for value in loop.reduced if value.name == code.kept]:
        return kept[0]
    if not loop.has_polynomial or code.pairing or len(loop.stores) > 1:
        return None
    return (loop.reduced or loop.stores)[0]


def keeps_in_output(signature: Signature, code: Loops, dtype: DType) -> bool:
    """Whether the kept terms can wait in the output, which may be the same array as an input."""
    if not code.short or code.short.loads or len(signature.results) > 1:
        return False
    (output,), last_sum = signature.results, code.loops[-2]
    is_last = any(value.name == code.kept for value in last_sum.reduced) and not last_sum.picks
    return is_last and output.extent is Extent.ELEMENT and (output.dtype or dtype) == F32


def writes_words(code: Loops, loop: Loop, dtype: DType) -> bool:
    """Whether the loop takes bf16 out of order, two vectors at once: that pays with two outputs."""
    arrays = [*(load.operand for load in loop.loads), *(store.arg for store in loop.stores)]
    is_alike = all(array and (array.dtype or dtype) == BF16 for array in arrays)
    return len(loop.stores) > 1 and is_alike and not (code.pairing or code.kept)


def _by_lane(name: str, scalar: Spelling) -> Spelling:
    operands = "abc"[: PRIMITIVES[name].arity]
    value = scalar.pattern.format(*(f"{operand}_lanes[k]" for operand in operands))
    own = Helper(macro("c/lanes.j2", "by_lane", name, operands, value).strip(), _AFTER_ROUTINES)
    return call(name, f"oa_v{name}")._replace(needs=(*scalar.needs, own))
