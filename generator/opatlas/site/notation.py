"""How the numbers and remarks of records are written on pages."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal, InvalidOperation

import numpy as np
from markupsafe import Markup, escape

from opatlas.catalog.model import Entry
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import DTYPES
from opatlas.records.measurement import Measurement

_SPELLED = {"inf": "+∞", "-inf": "−∞", "0.0": "+0", "-0.0": "−0"}
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def count(number: int) -> str:
    return f"{number:,}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def value(text: str) -> str:
    """A float as a record has it, with the sign of zero spelt out."""
    return _SPELLED.get(text, text.removesuffix(".0"))


def brief(text: str, digits: int = 3) -> str:
    """The same to three digits, for a cell of a grid."""
    if text in _SPELLED or text == "NaN":
        return value(text)
    return re.sub(r"e\+?(-?)0?", r"e\1", f"{float(text):.{digits}g}").replace("-", "−")


def brief_row(texts: Sequence[str], digits: int = 3) -> str:
    return ", ".join(brief(text, digits) for text in texts)


def shortest(scalars: Mapping[str, float]) -> dict[str, float]:
    """Without the digits that an f32 gains as an f64."""
    return {
        name: float(str(np.float32(x))) if float(np.float32(x)) == x else x
        for name, x in scalars.items()
    }


def power(size: float) -> str:
    """A power of two, such as `2⁻¹⁴`."""
    return "NaN" if math.isnan(size) else f"2{str(math.frexp(size)[1] - 1).translate(_RAISED)}"


def rate(speed: float) -> str:
    if speed < 0.1:
        return f"{speed:#.2g}"
    return f"{speed:,.0f}" if speed >= 100 else f"{speed:.1f}" if speed >= 10 else f"{speed:.2f}"


def ratio(times: float) -> str:
    """One that is below 1 never reads as 1.00, since it is counted among the slower."""
    return f"{math.floor(times * 1000) / 1000:.3f}" if 0.995 <= times < 1 else rate(times)


def size(length: int) -> str:
    return f"{length / 1e6:.1f} MB" if length >= 1e6 else f"{math.ceil(length / 1e3)} kB"


def inputs(record: Measurement, entry: Entry) -> str:
    if record.inputs is None:
        return ""
    if record.kernel in (Kernel.QUANTIZE, Kernel.DEQUANTIZE):
        return f"{record.inputs:,} elements of sampled blocks"
    if "rows" in entry.signature(record.kernel).sizes:
        return f"{record.inputs:,} elements of sampled rows"
    if record.part and record.part[1] > 1:
        return f"{record.inputs:,} inputs, part {record.part[0]} of {record.part[1]}"
    several = len(entry.inputs) > 1
    if not record.exhaustive:
        return f"{record.inputs:,} {'in a seeded sample' if several else 'sampled'}"
    if record.kernel.is_backward:
        every = "pair without NaN" if several else f"{entry.inputs[0]} but NaN"
        return f"every {every} ({record.inputs:,}), each with one sampled dy"
    return f"all {record.inputs:,} {'pairs' if several else 'inputs'}"


def reference(dtype: str, entry: Entry) -> str:
    """What a kernel of this dtype is graded against."""
    if entry.block:
        return "the format's definition, computed in NumPy"
    if entry.cast_to:
        return f"its input, rounded once to {entry.cast_to} by opatlas"
    if DTYPES[dtype].is_narrow:
        return f"PyTorch's f32 result, rounded to {dtype} by opatlas"
    return "PyTorch"


def tooltip(record: Measurement, entry: Entry) -> str:
    parts = [record.provenance.device] if record.provenance else []
    if record.tier:
        parts.append(f"against {reference(record.dtype, entry)}")
    if record.other_module:
        parts.append("the same case, in another version of the dispatch module")
    return "; ".join(parts)


def opening(text: str) -> str:
    """As the start of a sentence. `capitalize` would lower the other letters."""
    return text[:1].upper() + text[1:]


def reason(text: str | None) -> Markup:
    """As the end of a sentence, with the commands that it quotes for a terminal set as code."""
    sentence = escape(f"{(text or 'no reason was recorded').rstrip().rstrip('.')}.")
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(sentence)))


def rounded(text: str) -> str:
    """An exact value to three digits, for a sentence. It may lie outside the range of a float."""
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    return f"{number:.3g}" if number.is_finite() and number else value(text)
