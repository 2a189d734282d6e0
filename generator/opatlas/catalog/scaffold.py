"""A new entry, commented and valid as it stands."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from opatlas.catalog.categories import fold_categories
from opatlas.catalog.clashes import names
from opatlas.catalog.fields import MAX_INPUTS, id_fault, input_fault
from opatlas.catalog.locate import entry_files, writable_catalog
from opatlas.catalog.problems import quoted, shown
from opatlas.catalog.reading import read_entry
from opatlas.catalog.schema import entry_schema_text
from opatlas.errors import UsageError
from opatlas.expr.signature import ROW_SIZES
from opatlas.files import write_atomically

SCHEMA_FILE = "entry.schema.json"

_TEMPLATE = """\
# yaml-language-server: $schema=../<schema>
#
# As it stands, this entry is <meaning>. Make it yours, then run:
#   opatlas check <id>
#   opatlas sync <id>
#   opatlas verify <id>

# The short name as people write it, and the name in full.
name: '<id>'
title: '<id>'

# Its group in the gallery.<categories>
category: Uncategorized

# LaTeX or plain text. Keep the single quotes: double ones swallow backslashes.
formula: '<formula>'

<inputs>

# The definition that every kernel is made from. <leaves>, a number is const(0.5).
#   add sub mul div neg    call(exp, a)    sel(gt(a, b), then, else)    let(name, value, body)
<reductions># For several outputs, give op_expr and reference a line each, as in `output: TERM`.
# Then `inplace: {output: <overwritten>}` says which input each overwrites.
op_expr: |
  op_expr(<id>,
    <term>).

# The same function in PyTorch, in <names>. It is what catches a wrong op_expr.
reference: <reference>

# Where the name comes from and what its words mean, in Markdown.
etymology: |
  Not written yet.

# Everything below is optional.
#
# summary: One sentence on what the op does.
# aliases: [<id>_by_another_name]
# params: {alpha: 0.01}    # const(alpha) in a term, alpha in the reference
# scalars: {eps: 1.0e-6}    # like params, but arguments of the kernels
# dtypes: {output: f32}    # arrays that do not follow the listing's dtype
# bounds: [<lowest>, inf]    # the range of the results
# sources:
#   - {title: The paper, authors: Its authors, year: 2020, url: 'https://example.org/paper'}
<examples>"""

_ONE_INPUT = """\
# grad_expr: mul(dy, mul(const(2), var))    # in place of the derived one; or none
# grad_formula: 'f′(x) = 2x'    # the derivative as people write it
# plot:
#   range: [-3, 3]
#   regions: [{label: Falling, to: 0}, {label: Rising, from: 0}]
#   points: [{at: 0, label: Minimum}]
#   guides: [{y: 1, label: One}]
#   compare: [{label: Magnitude, op_expr: 'call(abs, var)'}]
# variants:    # other ways that people write this op
#   - {id: by_log, op_expr: 'call(exp, mul(const(2), call(log, var)))', note: NaN below zero.}
# listings:    # code from another toolchain: shown, never run
#   - {title: Rust, language: rust, code: 'fn f(x: f32) -> f32 { x * x }'}
"""

_SEVERAL_INPUTS = """\
# grad_expr:    # for each input, a term in place of the derived one, or none
#   <first>: mul(dy, <rest>)
#   <second>: none
# grad_formula:    # a derivative as people write it
#   <first>: '<slope>'
# plot:
#   range: [-3, 3]    # of <first>
#   kind: curves    # or map, with against, y_range, fixed and labels in place of curves
#   curves: [<curves>]
# variants:    # other ways that people write this op
#   - {id: reordered, op_expr: 'mul(<rest>, <first>)', note: The same product.}
"""


_OVER_A_ROW = """\
# grad_expr: <gradient>    # in place of the derived one; or none
# plot:
#   row: [1, 2.5, -1, 0.5]    # drawn before and after
# variants:    # other ways that people write this op
#   - {id: by_maximum, op_expr: 'sub(<first>, row_max(<first>))', note: Takes off the largest.}
"""


def _row_blanks(inputs: Sequence[str]) -> dict[str, str]:
    if name := next((name for name in inputs if name in ROW_SIZES), None):
        raise UsageError(f"{quoted(name)} in --inputs is a size of the kernels' arrays")
    first, *_ = inputs = inputs or ["x"]
    return {
        "examples": _OVER_A_ROW,
        "meaning": "a row less its mean",
        "formula": r"f(x)_i = x_i - \frac{1}{n} \sum_j x_j",
        "inputs": "# Each of the inputs is a matrix. Others have a key of their own:\n"
        "#   columns: [weight]    one value for each column\n"
        "#   per_row: [target]    one value for each row\n"
        "#   per_group: [cos]     one row for each group of rows\n"
        "shape: row\ninputs: [<names>]",
        "leaves": "An input goes by its name",
        "reductions": "#   row_sum(a)    row_max(a)    cols, the length of the row\n"
        "#   swap_halves(a)    swap_pairs(a)    col, the column    row, its place in a group\n",
        "term": f"sub({_product(inputs)}, div(row_sum({_product(inputs)}), cols))",
        "names": ", ".join(inputs),
        "reference": "{0} - torch.mean({0}, dim=-1, keepdim=True)".format(" * ".join(inputs)),
        "lowest": "-inf",
        "gradient": f"{{{first}: none}}" if inputs[1:] else "sub(dy, div(row_sum(dy), cols))",
        "first": first,
    }


def _blanks(inputs: Sequence[str]) -> dict[str, str]:
    """What differs with the inputs. A text may hold blanks that come after it."""
    if not inputs:
        return {
            "examples": _ONE_INPUT,
            "meaning": "x squared",
            "formula": "f(x) = x^2",
            "inputs": "# For several inputs, add `inputs: [a, b]` here and use those names,\n"
            "# or start again with `opatlas new <id> --inputs a,b`.",
            "leaves": "The input is var",
            "term": "mul(var, var)",
            "names": "x",
            "reference": "x * x",
            "lowest": "0",
        }
    first, *rest = inputs
    symbols = [
        name if len(name) == 1 else rf"\mathrm{{{name}}}".replace("_", r"\_") for name in inputs
    ]
    curves = (", ".join(f"{name}: {value}" for name in rest) for value in (-1, 2))
    return {
        "examples": _SEVERAL_INPUTS,
        "meaning": "the product of its inputs",
        "formula": f"f({', '.join(symbols)}) = " + r" \cdot ".join(symbols),
        "inputs": "# In the order of the kernels' arguments.\ninputs: [<names>]",
        "leaves": "An input goes by its name",
        "term": _product(inputs),
        "names": ", ".join(inputs),
        "reference": " * ".join(inputs),
        "lowest": "-inf",
        "first": first,
        "second": rest[0],
        "rest": _product(rest),
        "slope": rf"\partial f / \partial {symbols[0]} = " + r" \cdot ".join(symbols[1:]),
        "curves": ", ".join(f"{{{curve}}}" for curve in curves),
    }


_BLANKS = {"element": _blanks, "row": _row_blanks}


def _product(names: Sequence[str]) -> str:
    return reduce(lambda a, b: f"mul({a}, {b})", names)


def new_entry(
    op: str, root: Path | None = None, inputs: Sequence[str] = (), shape: str = "element"
) -> Path:
    """Starts a catalog at `root`, or at ./catalog, if there is none to write to."""
    if fault := id_fault(op):
        raise UsageError(f"the id {quoted(op)} {fault}")
    for name in inputs:
        if fault := input_fault(name):
            raise UsageError(f"{quoted(name)} in --inputs {fault}")
    if inputs and not 2 <= len(set(inputs)) == len(inputs) <= MAX_INPUTS:
        rule = f"--inputs takes from 2 to {MAX_INPUTS} different names, as in a,b"
        raise UsageError(f"{rule}; leave it out for an op with one input")
    blanks = {"reductions": ""} | _BLANKS[shape](inputs)
    folder = _ops_folder(root)
    readings = [read_entry(path) for path in entry_files(folder)]
    for reading in readings:
        for claim in names(reading):
            if claim.kind != "alias" and claim.text.casefold() == op:
                taken = f"'{op}' is already the {claim.kind} of {shown(reading.path)}"
                raise UsageError(f"{taken}; edit that file, or choose another id")

    entries = fold_categories([reading.entry for reading in readings if reading.entry])
    in_use = "".join(f"\n#   {name}" for name in sorted({entry.category for entry in entries}))
    common = {"id": op, "schema": SCHEMA_FILE, "categories": in_use and f" In use:{in_use}"}
    common["overwritten"] = inputs[0] if inputs else "x"
    text = _TEMPLATE
    for blank, filling in (blanks | common).items():
        text = text.replace(f"<{blank}>", filling)
    path = folder / f"{op}.yaml"
    with path.open("xb") as file:
        file.write(text.encode())
    if not (schema := folder.parent / SCHEMA_FILE).exists():
        write_atomically(schema, entry_schema_text().encode())
    return path


def _ops_folder(root: Path | None) -> Path:
    if root is None:
        try:
            return writable_catalog() / "ops"
        except UsageError:
            root = Path("catalog")
    if root.name != "ops":  # Otherwise the user meant its parent, as `writable_catalog` says.
        (root / "ops").mkdir(parents=True, exist_ok=True)
    return writable_catalog(root) / "ops"
