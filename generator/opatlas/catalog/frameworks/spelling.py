"""A framework's spelling of an op, parsed into a tree that can hold only what is allowed.

Only the tree is ever run. Python's `eval` is never called.
"""

import ast
import math
import operator
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from opatlas.catalog.frameworks.registry import CHOICES, KEYWORDS, PAIRS, Framework
from opatlas.errors import did_you_mean
from opatlas.expr.tokens import TermError

MAX_LENGTH = 300
_OPERATORS: dict[type[ast.AST], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Lt: operator.lt,
    ast.Gt: operator.gt,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


@dataclass(frozen=True)
class Placeholder:
    position: int


@dataclass(frozen=True)
class TypeName:
    name: str


@dataclass(frozen=True)
class Method:
    name: str

    def __call__(self, array: Any, argument: Any) -> Any:
        return getattr(array, self.name)(argument)


@dataclass(frozen=True)
class Invocation:
    callee: "str | Invocation | Callable[..., Any]"
    """A name on the allow-list, the call that makes a layer, an operator, or a method."""
    args: tuple["Node", ...]
    keywords: tuple[tuple[str, "Node"], ...] = ()


Node: TypeAlias = Invocation | Placeholder | TypeName | float | str | tuple[int, ...]


def together(*outputs: Any) -> tuple[Any, ...]:
    """The callee of a spelling with several outputs."""
    return outputs


@dataclass(frozen=True)
class FrameworkSpelling:
    text: str
    """In one layout, with the parameters' values in place of their names."""
    tree: Invocation = field(repr=False)  # it follows from the text, and may hold an address
    written: str = field(compare=False)
    """The same, with the parameters' names."""
    params: tuple[str, ...] = field(compare=False)
    """Those that it names."""

    @property
    def names(self) -> tuple[str, ...]:
        """Of the functions that it calls, outermost first."""
        return tuple(n.callee for n in _calls(self.tree) if isinstance(n.callee, str))


def _calls(node: object) -> Iterator[Invocation]:
    if isinstance(node, Invocation):
        yield node
        for part in (node.callee, *node.args, *(value for _, value in node.keywords)):
            yield from _calls(part)


def parse_spelling(
    text: str,
    framework: Framework,
    params: Mapping[str, float],
    inputs: Sequence[str],
    outputs: int = 1,
) -> FrameworkSpelling:
    """Raises TermError for anything outside the allow-list."""
    text = " ".join(text.splitlines()).strip()
    if len(text) > MAX_LENGTH:
        raise TermError([(0, f"the spelling is over the limit of {MAX_LENGTH} characters")])
    try:
        with warnings.catch_warnings(action="ignore"):
            source = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError):
        way_out = "in a list in brackets, put a spelling that has a comma in quotes"
        raise TermError([(0, f"the spelling is not one Python expression; {way_out}")]) from None
    read = _Reader(framework, params, inputs).read
    if outputs == 1:
        tree = read(source)
    elif isinstance(source, ast.Tuple) and len(source.elts) == outputs:
        tree = Invocation(together, tuple(map(read, source.elts)))
    else:
        raise _fault(source, f"the spelling must give the op's {outputs} outputs, as in (a, b)")
    used = {part for call in _calls(tree) for part in (*call.args, *dict(call.keywords).values())}
    if unused := [name for at, name in enumerate(inputs) if Placeholder(at) not in used]:
        raise _fault(source, f"the spelling must call a function of {' and '.join(unused)}")
    assert isinstance(tree, Invocation)
    written, bound = _unparsed(source), _Bound(params)
    text = _unparsed(bound.visit(source))
    return FrameworkSpelling(
        text, tree, written, tuple(name for name in params if name in bound.named)
    )


def _unparsed(source: ast.expr) -> str:
    return ast.unparse(source).replace("'", '"')


@dataclass
class _Bound(ast.NodeTransformer):
    params: Mapping[str, float]
    named: set[str] = field(default_factory=set)

    def visit_keyword(self, node: ast.keyword) -> ast.keyword:
        """A product of two parameters is one number to the function that takes it."""
        match node.value:
            case ast.BinOp(ast.Name(a), ast.Mult(), ast.Name(b)) if {a, b} <= set(self.params):
                self.named |= {a, b}
                return ast.keyword(node.arg, ast.Constant(self.params[a] * self.params[b]))
        return ast.keyword(node.arg, self.visit(node.value))

    def visit_Name(self, node: ast.Name) -> ast.expr:
        self.named.add(node.id)
        return ast.Constant(self.params[node.id]) if node.id in self.params else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        """A parameter may have the name of a function or a module, which stays."""
        callee = self.visit(node.func) if isinstance(node.func, ast.Call) else node.func
        return ast.Call(callee, *(list(map(self.visit, p)) for p in (node.args, node.keywords)))


@dataclass(frozen=True)
class _Reader:
    framework: Framework
    params: Mapping[str, float]
    inputs: Sequence[str]

    def read(self, node: ast.expr) -> Node:
        match node:
            case ast.Constant(value=int() | float() as number):
                return _finite(node, number)
            case ast.Name(id=name) if name in self.inputs:
                return Placeholder(self.inputs.index(name))
            case ast.Name(id=name) if name in self.params:
                return _finite(node, self.params[name])
            case ast.Attribute() if ast.unparse(node) in self.framework.types:
                return TypeName(ast.unparse(node))
            case ast.Call(
                func=ast.Attribute(value=ast.Name(id=name) as array, attr=method),
                args=[argument],
                keywords=[],
            ) if name in self.inputs and method in self.framework.methods:
                return Invocation(Method(method), (self.read(array), self._type(argument)))
            case ast.Name(id=name):
                hint = did_you_mean(name, [*self.inputs, *self.params])
                hint = hint or f"; use {', '.join(self.inputs)}, numbers and the params"
                raise _fault(node, f"unknown name '{name}' in the spelling{hint}")
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant() | ast.Name() as size):
                if isinstance(value := self.read(size), int | float):
                    return -value
            case ast.List() if self.framework.is_graph and ast.unparse(node) == "[-1]":
                return (-1,)  # an operator that takes its axes as an input
            case ast.Subscript(
                value=ast.Call() as pair, slice=ast.Constant(value=int(0 | 1 as position))
            ) if ast.unparse(pair.func) in PAIRS:
                return Invocation(operator.getitem, (self._call(pair), position))
            case ast.Call():
                call = self._call(node)
                if (name := ast.unparse(node.func)) in PAIRS:
                    raise _fault(node, f"{name} returns two arrays: put [0] or [1] after the call")
                return call
            case (
                ast.BinOp(left=a, op=op, right=b) | ast.Compare(left=a, ops=[op], comparators=[b])
            ) if type(op) in _OPERATORS and not self.framework.is_graph:
                return Invocation(_OPERATORS[type(op)], (self.read(a), self.read(b)))
        allowed = "calls" if self.framework.is_graph else "calls, + - * / < > == !="
        raise _fault(node, f"this is not allowed in a spelling; use {allowed} and numbers")

    def _type(self, node: ast.expr) -> TypeName:
        if (name := ast.unparse(node)) not in self.framework.types:
            known = ", ".join(self.framework.types)
            raise _fault(node, f"'{name}' is no float type of {self.framework.name}; use {known}")
        return TypeName(name)

    def _call(self, node: ast.Call) -> Invocation:
        if not isinstance(node.func, ast.Call):
            return self._applied(self._allowed(node.func, self.framework.functions), node)
        layer = self._applied(self._allowed(node.func.func, self.framework.layers), node.func)
        return self._applied(layer, node)

    def _allowed(self, node: ast.expr, names: frozenset[str]) -> str:
        if (name := ast.unparse(node)) in names:
            return name
        if name in self.framework.layers:
            raise _fault(node, f"{name} is a layer: write {name}()({self.inputs[0]})")
        hint = did_you_mean(name, sorted(names | self.framework.layers))
        raise _fault(node, f"'{name}' is not on the allow-list for {self.framework.name}{hint}")

    def _applied(self, callee: str | Invocation, node: ast.Call) -> Invocation:
        keywords = tuple((str(keyword.arg), self._keyword(keyword)) for keyword in node.keywords)
        return Invocation(callee, tuple(map(self.read, node.args)), keywords)

    def _keyword(self, node: ast.keyword) -> Node:
        if node.arg not in KEYWORDS:
            name = node.arg or "**"
            hint = did_you_mean(name, sorted(KEYWORDS))
            raise _fault(node, f"the argument '{name}' is not allowed in a spelling{hint}")
        if node.arg == "to":
            return self._type(node.value)
        choices = CHOICES.get(node.arg, ())
        if isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
            if node.value.value not in choices:
                takes = " or ".join(map(repr, choices)) or "a number"
                raise _fault(node.value, f"{node.arg} takes {takes}")
            return node.value.value
        value = self.read(node.value)
        if self.framework.is_graph and not isinstance(value, int | float):
            raise _fault(node.value, f"{node.arg} is an attribute, and takes no tensor")
        return value


def _finite(node: ast.expr, number: float) -> float:
    if not abs(number) < (2**63 if isinstance(number, int) else math.inf):
        raise _fault(node, "a number in a spelling must be finite, and a whole one below 2**63")
    return number


def _fault(node: ast.expr | ast.keyword, message: str) -> TermError:
    return TermError([(node.col_offset, message)])
