"""A spelling as a model in ONNX's textual syntax: what is run, and what a page prints."""

from opatlas.catalog.frameworks.registry import LATER_ONNX_OPSETS, ONNX_OPSET
from opatlas.catalog.frameworks.spelling import Call, FrameworkSpelling, Node, Placeholder
from opatlas.expr.signature import Signature
from opatlas.formats.dtypes import F32, DType

_IR_VERSION = 10


def opset(spelling: FrameworkSpelling) -> int:
    return max(LATER_ONNX_OPSETS.get(name, ONNX_OPSET) for name in spelling.names)


def input_names(signature: Signature) -> tuple[str, ...]:
    """Not the entry's own, which may be words of the syntax."""
    return tuple(f"x{position}" for position in range(len(signature.inputs)))


def onnx_model(spelling: FrameworkSpelling, signature: Signature, dtype: DType) -> str:
    names, steps = input_names(signature), list[str]()

    def step(operation: str) -> str:
        steps.append(f"t{len(steps)} = {operation}")
        return f"t{len(steps) - 1}"

    def value(node: Node) -> str:
        if isinstance(node, Placeholder):
            return names[node.position]
        if not isinstance(node, Call):
            return step(f"CastLike({step(f'Constant<value_float={float(node)}>()')}, {names[0]})")
        attributes = ", ".join(f"{name}={_attribute(given)}" for name, given in node.keywords)
        arguments = ", ".join(map(value, node.args))
        return step(f"{node.callee}{attributes and f'<{attributes}>'}({arguments})")

    element = "float" if dtype == F32 else dtype.numpy_name
    whole = f"{element}[M,N]" if signature.by_row else f"{element}[N]"
    inputs = ", ".join(
        f"{f'{element}[N]' if operand.is_column else whole} {name}"
        for operand, name in zip(signature.inputs, names, strict=True)
    )
    output = value(spelling.tree)
    head = f'<ir_version: {_IR_VERSION}, opset_import: ["": {opset(spelling)}]>'
    return f"{head} g ({inputs}) => ({whole} {output}) {{ {' '.join(steps)} }}"


def _attribute(given: Node) -> str:
    """A number with a point is a float to ONNX, and one without is an integer."""
    if isinstance(given, str):
        return f'"{given}"'
    return str(int(given) if isinstance(given, bool) else given)
