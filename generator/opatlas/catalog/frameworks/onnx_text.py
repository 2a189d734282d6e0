"""A spelling as a model in ONNX's textual syntax: what is run, and what a page prints."""

from dataclasses import dataclass, field

from opatlas.catalog.frameworks.registry import LATER_ONNX_OPSETS, ONNX_OPSET
from opatlas.catalog.frameworks.spelling import (
    FrameworkSpelling,
    Invocation,
    Node,
    Placeholder,
    TypeName,
    together,
)
from opatlas.expr.signature import Extent, Signature
from opatlas.formats.dtypes import DType
from opatlas.formats.names import LIBRARY_NAMES

_IR_VERSION = 10
_AXES = (
    {Extent.ELEMENT: "N"},
    {Extent.ELEMENT: "M,N", Extent.COLUMN: "N", Extent.ROW: "M"},
    {Extent.ELEMENT: "G,M,N", Extent.COLUMN: "N", Extent.ROW: "G,M", Extent.GROUP: "G,1,N"},
)
"""For a kernel that takes one, two or three sizes."""
# An attribute takes a type by its number in onnx.proto.
_TYPE_NUMBERS = {
    "FLOAT": 1,
    "FLOAT16": 10,
    "DOUBLE": 11,
    "BFLOAT16": 16,
    "FLOAT8E4M3FN": 17,
    "FLOAT8E5M2": 19,
}


def opset(spelling: FrameworkSpelling) -> int:
    return max(LATER_ONNX_OPSETS.get(name, ONNX_OPSET) for name in spelling.names)


def input_names(signature: Signature) -> tuple[str, ...]:
    """Not the entry's own, which may be words of the syntax."""
    return tuple(f"x{position}" for position in range(len(signature.inputs)))


def onnx_model(spelling: FrameworkSpelling, signature: Signature, dtype: DType) -> str:
    graph, tree = _Graph(input_names(signature)), spelling.tree
    results = list(map(graph.value, tree.args if tree.callee is together else [tree]))

    def declared(name: str, in_graph: str) -> str:
        own = signature.dtype_of(name) or dtype
        element = LIBRARY_NAMES["ONNX"][own.name].lower() if own.is_float else "int64"
        shape = _AXES[len(signature.sizes) - 1][signature.extent_of(name)]
        return f"{element}[{shape}] {in_graph}"

    inputs = ", ".join(map(declared, signature.operands, graph.names))
    outputs = ", ".join(map(declared, signature.outputs, results))
    head = f'<ir_version: {_IR_VERSION}, opset_import: ["": {opset(spelling)}]>'
    return f"{head} g ({inputs}) => ({outputs}) {{ {' '.join(graph.steps)} }}"


@dataclass
class _Graph:
    names: tuple[str, ...]
    steps: list[str] = field(default_factory=list)

    def step(self, operation: str) -> str:
        self.steps.append(f"t{len(self.steps)} = {operation}")
        return f"t{len(self.steps) - 1}"

    def value(self, node: Node) -> str:
        if isinstance(node, Placeholder):
            return self.names[node.position]
        if isinstance(node, tuple):
            return self.step(f"Constant<value_ints={list(node)}>()")
        if not isinstance(node, Invocation):
            assert not isinstance(node, TypeName)
            number = self.step(f"Constant<value_float={float(node)}>()")
            return self.step(f"CastLike({number}, {self.names[0]})")
        attributes = ", ".join(f"{name}={_attribute(given)}" for name, given in node.keywords)
        operator = f"{node.callee}{attributes and f'<{attributes}>'}"
        arguments = list(map(self.value, node.args))
        if node.callee == "RotaryEmbedding":
            return self._rotary(operator, arguments, bool(dict(node.keywords).get("interleaved")))
        return self.step(f"{operator}({', '.join(arguments)})")

    def _rotary(self, operator: str, arguments: list[str], interleaved: bool) -> str:
        """It takes an axis for a sequence, here of one token, and one angle for each pair."""
        (x, *tables), zero, two = arguments, self.value((0,)), self.value((2,))
        cols = self.step(f"Shape<start=-1>({x})")
        end, stride = (cols, two) if interleaved else (self.step(f"Div({cols}, {two})"), "")
        span = ", ".join(filter(None, (zero, end, two, stride)))
        halved = [self.step(f"Slice({table}, {span})") for table in tables]
        heads = self.step(f"Unsqueeze({x}, {two})")
        turned = self.step(f"{operator}({', '.join([heads, *halved])})")
        return self.step(f"Squeeze({turned}, {two})")


def _attribute(given: Node) -> str:
    """A number with a point is a float to ONNX, and one without is an integer."""
    if isinstance(given, TypeName):
        return str(_TYPE_NUMBERS[given.name])
    if isinstance(given, str):
        return f'"{given}"'
    return str(int(given) if isinstance(given, bool) else given)
