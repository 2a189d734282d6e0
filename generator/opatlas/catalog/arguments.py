"""Where the keys that shape a kernel's arguments contradict each other, or the terms."""

from collections.abc import Iterator, Sequence
from typing import Any

from opatlas.catalog.fields import input_fault
from opatlas.catalog.inputs import ARRAY_KEYS, input_names, mapping
from opatlas.catalog.model import Entry
from opatlas.catalog.problems import Problem, quoted
from opatlas.catalog.yaml.document import Document
from opatlas.errors import did_you_mean
from opatlas.expr.derivative import by_column
from opatlas.expr.primitives import SWAPS
from opatlas.expr.signature import BLOCKS, OUTPUT, Extent, Kernel, Signature
from opatlas.expr.term import GROUP, ROW, Apply, Term, leaf_names, postorder
from opatlas.formats.dtypes import DTYPES, I32

_NOT_FOR_BLOCKS = {
    **dict.fromkeys(ARRAY_KEYS[1:], "reads one array"),
    "reference": "is graded against its own term, bit for bit",
    "grad_expr": "has no backward kernel",
    "inplace": "has no in-place kernel",
}


def output_texts(data: dict[str, Any]) -> dict[str, str]:
    """By output, as typed. What is no text is reported by the schema."""
    given = data.get("op_expr")
    texts = given if isinstance(given, dict) and given else {OUTPUT: given}
    return {name: text if isinstance(text, str) else "" for name, text in texts.items()}


def argument_misfits(
    document: Document, data: dict[str, Any], sizes: Sequence[str]
) -> Iterator[Problem]:
    """Those that show before the terms are read. The kernels may take these `sizes`."""
    outputs, scalars = output_texts(data), mapping(data.get("scalars"))
    inputs = [name for key in ARRAY_KEYS for name in input_names(data, key)]
    inputs += [] if input_names(data) else ["x"]
    for name in (name for name in outputs if name != OUTPUT):
        if name in (*inputs, *scalars, *mapping(data.get("params")), *sizes, BLOCKS):
            message = f"{quoted(name)} has a meaning already; choose another name for the output"
            yield document.at_key(("op_expr", name), message)
        elif fault := input_fault(name):
            message = f"{quoted(name)} {fault.replace('an input', 'an output')}"
            yield document.at_key(("op_expr", name), message)
    for name in scalars:
        if name in mapping(data.get("params")):
            message = f"{quoted(name)} is both a parameter and a scalar; remove one"
            yield document.at_key(("scalars", name), message)
    arrays = [*inputs, *outputs]
    for name in mapping(data.get("dtypes")):
        if name not in arrays:
            hint = did_you_mean(name, arrays) or f"; they are {', '.join(arrays)}"
            yield document.at_key(("dtypes", name), f"{quoted(name)} is no input or output{hint}")
    for output, name in mapping(data.get("inplace")).items():
        if output not in outputs:
            message = f"{quoted(output)} is no output; write OUTPUT: INPUT, as in output: x"
            yield document.at_key(("inplace", output), message)
        elif isinstance(name, str) and name not in (input_names(data) or ("x",)):
            message = f"an output overwrites one of 'inputs', and {quoted(name)} is not among them"
            yield document.at_value(("inplace", output), message)
    yield from _block_keys(document, data)


def _block_keys(document: Document, data: dict[str, Any]) -> Iterator[Problem]:
    if "block" not in data:
        for key in data.keys() & {"dequantize", "follows", "layout"}:
            yield document.at_key((key,), f"'{key}' is for a block format; add 'block: 32'")
        return
    for key, cause in _NOT_FOR_BLOCKS.items():
        if key in data:
            yield document.at_key((key,), f"a block format {cause}; remove {key}")
    if len(input_names(data)) > 1:
        yield document.at_value(("inputs",), "a block format reads one array; remove the others")
    if "dequantize" not in data:
        message = "a block format needs its way back, as in 'dequantize: mul(codes, scales)'"
        yield document.at_key(("block",), message)
    if OUTPUT in output_texts(data):
        message = "a block format names its outputs, in lines such as 'codes: TERM', 'scales: TERM'"
        yield document.at_key(("op_expr",), message)


def term_misfits(document: Document, entry: Entry) -> Iterator[Problem]:
    """Those that depend on what the terms read, and on which outputs vary along a row."""
    signature = entry.signature(entry.kernels[0])
    yield from _dtypes(document, entry, signature)
    yield from _inplace(document, entry, signature)
    if signature.takes_group and "group" in (*signature.operands, *entry.params):
        message = "the kernels take the size 'group', so nothing else can have that name; rename it"
        yield document.at_key(("op_expr",), message)
    if signature.block:
        yield from _layout(document, entry, signature)
    written = [g.term for name in entry.operands if (g := entry.written_gradient(name))]
    back = [entry.dequantize.term] if entry.dequantize else []
    if fault := _fault_of([*entry.terms.values(), *written, *back], signature):
        yield document.at_key(("op_expr",), fault)
    for index, variant in enumerate(entry.variants):
        terms = entry.as_variant(variant.id).terms
        wide = by_column(*terms.values())
        fault = _fault_of(list(terms.values()), signature)
        if varying := [name for name in signature.row_outputs if terms[name] in wide]:
            fault = f"the op's {varying[0]} has one value for each row; so must the variant's"
        if fault:
            yield document.at_key(("variants", index, "op_expr"), fault)


def _fault_of(terms: list[Term], signature: Signature) -> str | None:
    swaps = {n.primitive for n in postorder(*terms) if isinstance(n, Apply)}.intersection(SWAPS)
    grouped = bool({ROW.name, GROUP.name} & leaf_names(*terms))
    if signature.block and (swaps or grouped):
        return "a block format's terms cannot use swaps, row or group; remove them"
    if len(swaps) > 1:
        return "an op pairs its columns in one way; use swap_halves or swap_pairs, not both"
    if grouped and not signature.takes_group:
        return "the kernels take a group only if op_expr uses row or group; use one there too"
    return None


def _dtypes(document: Document, entry: Entry, signature: Signature) -> Iterator[Problem]:
    for name, dtype in entry.dtypes.items():
        is_output, place = name in signature.outputs, ("dtypes", name)
        if dtype.name not in DTYPES and not (signature.block and is_output):
            yield document.at_value(place, f"only a block format's outputs can be {dtype}")
        elif dtype.bits == 4 and (name in signature.row_outputs or entry.block == "row"):
            message = f"two {dtype} codes share a byte, so they need a block of fixed length"
            yield document.at_value(place, f"{message} and a value for each element")
        elif dtype == I32 and is_output:
            message = "the arithmetic is f32, which does not hold every i32; use i16 or f32"
            yield document.at_value(place, message)
        elif name == signature.names[0]:
            yield document.at_key(place, "the first input has the listing's dtype; remove this")
        elif is_output and not dtype.is_float and signature.gradients:
            message = "an integer output has no gradient; add 'grad_expr: none'"
            yield document.at_value(place, message)


def _inplace(document: Document, entry: Entry, signature: Signature) -> Iterator[Problem]:
    seen = set()
    for output, name in entry.inplace.items():
        if name in seen:
            fault = f"another output overwrites {quoted(name)} too; keep one"
        elif signature.extent_of(output) is not Extent.ELEMENT:
            fault = f"{quoted(output)} has one value for each row, so it fits no input; remove it"
        elif signature.dtype_of(output) != signature.dtype_of(name):
            fault = f"{quoted(output)} and {quoted(name)} differ in dtype; give both the same"
        else:
            seen.add(name)
            continue
        yield document.at_value(("inplace", output), fault)


def _layout(document: Document, entry: Entry, signature: Signature) -> Iterator[Problem]:
    if (fields := entry.layout.blocks) and sorted(fields) != sorted(signature.outputs):
        message = f"'blocks' must list each output once: {', '.join(signature.outputs)}"
        yield document.at_value(("layout", "blocks"), message)
    elif fields and entry.block == "row":
        message = "only blocks of a fixed length can share one array; remove 'blocks'"
        yield document.at_value(("layout", "blocks"), message)
    if untyped := [name for name in signature.outputs if name not in entry.dtypes]:
        message = f"a block format gives each output a dtype; add {untyped[0]} to 'dtypes'"
        yield document.at_key(("op_expr",), message)
    (back,) = entry.results(signature.of(Kernel.DEQUANTIZE))
    if back not in by_column(back):
        message = "'dequantize' must give a value for each element; use the codes"
        yield document.at_value(("dequantize",), message)
