"""An entry's `reference`: checked against the allow-list, and turned into a function of tensors.

One walk does both, and Python's `eval` is never called, so what the walk does not know cannot run.
"""

import ast
import difflib
import importlib
import math
import operator
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from opatlas.catalog import pointwise, rowwise
from opatlas.errors import did_you_mean
from opatlas.expr.tokens import TermError
from opatlas.expr.vocabulary import POINTWISE, ROWWISE, Vocabulary

MAX_LENGTH = 2000
_MAX_LEVELS = 60
_MODULES = {"torch": "torch", "torch.special": "torch.special", "F": "torch.nn.functional"}
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_INSTEAD: dict[type[ast.AST], str] = {
    ast.IfExp: "write torch.where(condition, a, b)",
    ast.BinOp: "the operators are + - * / // % & | and ** for a power",
    ast.BoolOp: "write (a < b) & (c < d), or |",
    ast.Compare: "compare two things at a time, as in (a < x) & (x < b)",
}

Function: TypeAlias = Callable[..., Any]
"""Of one tensor for each input, in order."""
_Value: TypeAlias = Function | float | str | None
"""A tensor, as a function of the inputs, or a constant that has been worked out already."""


def check_reference(
    text: str,
    params: Mapping[str, float],
    inputs: Sequence[str] = ("x",),
    words: Vocabulary = POINTWISE,
    *,
    needs_all: bool = True,
) -> str:
    """The canonical spelling of one output's. Raises TermError outside the allow-list."""
    walk = _Walk(text, params, inputs, words)
    walk.function([walk.tree], needs_all)
    return ast.unparse(walk.tree)


def compile_reference(
    text: str, params: Mapping[str, float], inputs: Sequence[str] = ("x",)
) -> Function:
    """Of a reference that has been checked. `inputs` are all of the op's operands.

    With several outputs it is a tuple, and so is its value. The last axis of a tensor is a row,
    and the one before it a group: a column is (cols,), an input or an output with a value for each
    row (groups, group, 1), and a row for each group (groups, 1, cols).

    PyTorch is imported when the result is first called.
    """
    on_floats, on_integers = (reference_for(text, params, f, inputs) for f in (True, False))
    return lambda *xs: (on_floats if xs[0].is_floating_point() else on_integers)(*xs)


def reference_for(
    text: str, params: Mapping[str, float], floats: bool, inputs: Sequence[str] = ("x",)
) -> Function:
    """For float tensors alone, or for integer ones. It has no branch, so torch.fx can trace it."""
    # F.hardtanh(x, -1.0, 1.0) and x * 2.0 would turn an integer tensor into floats.
    values = params if floats else {name: _whole(value) for name, value in params.items()}
    walk = _Walk(text, values, inputs, ROWWISE)
    f = walk.function(walk.tree.elts if isinstance(walk.tree, ast.Tuple) else [walk.tree])
    # torch.fx counts a function's parameters, and cannot trace one that takes any number.
    by_arity: list[Function] = [
        lambda a: f(a),
        lambda a, b: f(a, b),
        lambda a, b, c: f(a, b, c),
        lambda a, b, c, d: f(a, b, c, d),
        lambda a, b, c, d, e: f(a, b, c, d, e),
        lambda a, b, c, d, e, g: f(a, b, c, d, e, g),
    ]
    return by_arity[len(inputs) - 1]


def unused_inputs(tree: ast.expr, inputs: Sequence[str]) -> list[str]:
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return [name for name in inputs if name not in used]


def _counting(x: Any, axis: int) -> Any:
    """Integers would divide in f32, which is too little beside an f64."""
    torch = importlib.import_module("torch")
    dtype = x.dtype if x.dtype == torch.float64 else torch.int64
    return torch.arange(x.shape[axis], dtype=dtype, device=x.device)


_FROM_THE_SHAPE: dict[str, Function] = {
    "cols": lambda *xs: xs[0].shape[-1],
    "col": lambda *xs: _counting(xs[0], -1),
    "row": lambda *xs: _counting(xs[0], -2)[:, None],
    "group": lambda *xs: xs[0].shape[-2],
}


def _flattened(name: str, logits: _Value, keywords: dict[str, _Value]) -> Function:
    """PyTorch takes one matrix and a flat target, and gives a flat loss."""
    target = keywords["target"]
    flat = keywords | {"target": lambda *xs: _at(target, xs).flatten().long()}
    loss = _calling("F", None, name, [lambda *xs: _at(logits, xs).flatten(0, -2)], flat)
    return lambda *xs: loss(*xs).view(*xs[0].shape[:-1], 1)


def _whole(value: Any) -> Any:
    if not (isinstance(value, float) and value.is_integer() and abs(value) < 2**63):
        return value
    return value if value == 0 and math.copysign(1, value) < 0 else int(value)


def _at(value: _Value, xs: Sequence[Any]) -> Any:
    return value(*xs) if callable(value) else value


def _calling(
    module: str, receiver: _Value, name: str, args: list[_Value], keywords: dict[str, _Value]
) -> Function:
    """A function of `module`, or without one a method of `receiver`."""

    def function(*xs: Any) -> Any:
        owner = importlib.import_module(_MODULES[module]) if module else _at(receiver, xs)
        given = {keyword: _at(value, xs) for keyword, value in keywords.items()}
        return getattr(owner, name)(*(_at(arg, xs) for arg in args), **given)

    return function


def _dotted(node: ast.expr) -> str | None:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    if not isinstance(node, ast.Name):
        return None
    return ".".join([node.id, *reversed(parts)]).replace("torch.nn.functional", "F", 1)


class _Walk:
    def __init__(
        self, text: str, params: Mapping[str, float], inputs: Sequence[str], words: Vocabulary
    ) -> None:
        if len(text) > MAX_LENGTH:
            raise TermError([(0, f"the reference is over the limit of {MAX_LENGTH:,} characters")])
        self.params = params
        self.inputs = inputs
        self.words = words
        # A reference may work along a row just where its term may.
        self.over_rows = rowwise.FUNCTIONS if words.reduces else {}
        self.x = inputs[0]  # Messages give their examples in this input.
        self.faults: list[tuple[int, str]] = []
        self.length = len(text)
        text = text.replace("\r", " ")
        # In brackets, so that it may be indented and may run over several lines.
        self.lines = f"({text}\n)".split("\n")
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse("\n".join(self.lines), mode="eval").body
        except SyntaxError as error:
            offset = self.offset(error.lineno or 1, (error.offset or 1) - 1)
            raise TermError([(offset, _syntax_message(text, error))]) from None
        except (ValueError, RecursionError, MemoryError):
            raise TermError([(0, "the reference cannot be read as a Python expression")]) from None

    def function(self, outputs: Sequence[ast.expr], needs_all: bool = True) -> Function:
        results = [self.value(output, 1) for output in outputs]
        unused = unused_inputs(self.tree, self.inputs)
        if not self.faults and unused and (needs_all or len(unused) == len(self.inputs)):
            way_out = " too" if len(self.inputs) > 1 else f", such as F.relu({self.x})"
            names = " and ".join(unused)
            self.refuse(self.tree, f"the reference must be a function of {names}{way_out}")
        if self.faults:
            raise TermError(self.faults)
        if len(results) > 1:
            return lambda *xs: tuple(_at(result, xs) for result in results)
        assert callable(results[0])
        return results[0]

    def value(self, node: ast.expr, level: int) -> _Value:
        if level > _MAX_LEVELS:
            return self.refuse(node, f"the reference is over the limit of {_MAX_LEVELS} levels")
        match node:
            case ast.Constant(value=int() | float() as number):
                return self.arithmetic(node, operator.pos, [number])
            case ast.Name() | ast.Attribute():
                return self.name(node)
            case ast.Call():
                return self.call(node, level)
            case ast.UnaryOp(op=op, operand=a) if type(op) in _OPERATORS:
                return self.arithmetic(node, _OPERATORS[type(op)], [self.value(a, level + 1)])
            case ast.BinOp(left=a, op=op, right=b) if type(op) in _OPERATORS:
                function = _OPERATORS[type(op)]
            case ast.Compare(left=a, ops=[test], comparators=[b]) if type(test) in _OPERATORS:
                function = _OPERATORS[type(test)]
            case _:
                instead = _INSTEAD.get(type(node), "use pointwise calls, arithmetic and numbers")
                return self.refuse(node, f"this is not allowed in a reference; {instead}")
        return self.arithmetic(node, function, [self.value(a, level + 1), self.value(b, level + 1)])

    def name(self, node: ast.expr) -> _Value:
        name = _dotted(node)
        if name is None:
            return self.refuse(node, "attributes are not allowed in a reference; call a method")
        if name in self.inputs:
            position = self.inputs.index(name)
            return lambda *xs: xs[position]
        known = {**pointwise.CONSTANTS, **self.params}
        if name in known:
            return known[name]
        if name in (*self.words.sizes, *self.words.indices):
            return _FROM_THE_SHAPE[name]
        module, _, function = name.rpartition(".")
        if function in pointwise.FUNCTIONS.get(module, ()):
            return self.refuse(node, f"{name} must be called: write {name}({self.x})")
        hint = did_you_mean(name, [*known, *self.inputs])
        if f"torch.{function}" in known:
            hint = f"; write torch.{function}"
        inputs = ("input is ", "inputs are ")[len(self.inputs) > 1] + ", ".join(self.inputs)
        hint = hint or f"; the {inputs}, and other names come from params"
        return self.refuse(node, f"unknown name '{name}' in the reference{hint}")

    def arithmetic(self, node: ast.expr, op: Callable[..., Any], operands: list[Any]) -> _Value:
        if any(map(callable, operands)):
            return lambda *xs: op(*(_at(operand, xs) for operand in operands))
        try:
            if op is operator.pow:
                math.pow(*operands)  # Raises at once, where integer 9**9**9 would take hours.
            number: float = op(*operands)
            return number if abs(number) < 2**63 else float(number)
        except OverflowError:
            return self.refuse(node, "this number is too large; infinity is torch.inf")
        except (ArithmeticError, TypeError, ValueError):
            return self.refuse(node, "this arithmetic has no real value")

    def call(self, node: ast.Call, level: int) -> _Value:
        module, _, name = (_dotted(node.func) or "").rpartition(".")
        receiver: _Value = None
        if module in pointwise.FUNCTIONS:
            if name in self.over_rows.get(module, ()):
                return self.call_over_row(node, module, name, None, level)
            if name not in pointwise.FUNCTIONS[module]:
                return self.refuse_call(node.func, f"{module}.{name}")
        elif isinstance(node.func, ast.Attribute) and module in ("", *self.inputs, *self.params):
            module, name = "", node.func.attr
            receiver = self.value(node.func.value, level + 1)
            if not callable(receiver):
                return self.refuse(node.func, "only a tensor has methods")
            if name in self.over_rows.get(module, ()):
                return self.call_over_row(node, module, name, receiver, level)
            if name not in pointwise.METHODS:
                return self.refuse_call(node.func, f"{self.x}.{name}")
        else:
            return self.refuse_call(node.func, _dotted(node.func) or "this")

        named = dict(enumerate(("dtype",) if name == "to" else pointwise.LOSSES.get(name, ())))
        args = [self.argument(arg, named.get(i, ""), level) for i, arg in enumerate(node.args)]
        keywords = {str(k.arg): self.keyword(k, level) for k in node.keywords}
        if not self.faults:
            self.check_arguments(node, module, name, args, keywords)
        if name == "polygamma" and args:
            args[0] = _whole(args[0])
        return _calling(module, receiver, name, args, keywords)

    def call_over_row(
        self, node: ast.Call, module: str, name: str, receiver: _Value, level: int
    ) -> _Value:
        called = f"{module or self.x}.{name}"
        positional = (*(["input"] if module else []), *rowwise.FUNCTIONS[module][name])
        known = (*positional, *rowwise.KEYWORD_ONLY.get(name, ()))
        if len(node.args) > len(positional):
            return self.refuse(node.args[-1], f"{called} takes only {', '.join(positional)} here")
        given = dict(zip(positional, node.args, strict=False))
        for keyword in node.keywords:
            if keyword.arg not in known or keyword.arg in given:
                return self.refuse(keyword, f"{called} takes {', '.join(known)}, each once")
            given[str(keyword.arg)] = keyword.value
        values: dict[str, _Value] = {}
        for parameter in known:
            argument, required = given.get(parameter), rowwise.REQUIRED.get(parameter)
            if required and (argument is None or ast.unparse(argument) != required):
                way_out = f"write {parameter}={required}"
                self.refuse(argument or node, f"{called} must work along each row; {way_out}")
            elif parameter == "normalized_shape":
                values[parameter] = lambda *xs: (xs[0].shape[-1],)
            elif isinstance(argument, ast.Constant) and isinstance(argument.value, bool):
                values[parameter] = argument.value
            elif argument is not None:
                values[parameter] = self.argument(argument, parameter * bool(required), level)
            elif parameter in ("target", "index", "shifts"):
                self.refuse(node, f"{called} needs its {parameter}")
        if callable(index := values.get("index")):
            values["index"] = lambda *xs: index(*xs).long()
        tensors = [values.pop("input", None)] if module else []
        if not all(map(callable, tensors)):
            self.refuse(node, f"{called} needs a tensor first, such as {self.x}")
        if name in rowwise.FLAT and not self.faults:
            return _flattened(name, tensors[0], values)
        return _calling(module, receiver, name, tensors, values)

    def check_arguments(
        self,
        node: ast.Call,
        module: str,
        name: str,
        args: list[_Value],
        keywords: dict[str, _Value],
    ) -> None:
        if module == "F" and len(args) > pointwise.ARGUMENTS_BEFORE_INPLACE.get(name, len(args)):
            self.refuse(node.args[-1], f"this argument of F.{name} is 'inplace'; leave it out")
        elif name in pointwise.LOSSES and (
            len(args) > len(pointwise.LOSSES[name]) or keywords.get("reduction") != "none"
        ):
            self.refuse(node, f"only F.{name}(..., reduction='none') is pointwise")
        elif name == "where" and len(args) + len(keywords) != (3 if module else 2):
            self.refuse(node, "only torch.where(condition, a, b) is pointwise")
        elif name in ("tensor", "new_tensor"):
            if len(args) != 1 or callable(args[0]):
                self.refuse(node, f"{name} takes one number here")
        elif module and not any(map(callable, [*args, *keywords.values()])):
            way_out = f"work the number out, or write torch.full_like({self.x}, number)"
            self.refuse(node, f"{module}.{name} needs a tensor; {way_out}")

    def keyword(self, node: ast.keyword, level: int) -> _Value:
        if node.arg in pointwise.KEYWORDS:
            value = self.argument(node.value, node.arg, level)
            return _whole(value) if node.arg == "decimals" else value
        name = node.arg or "**"
        hint = "; leave it out" if name in ("out", "inplace") else ""
        hint = hint or did_you_mean(name, pointwise.KEYWORDS)
        return self.refuse(node, f"the argument '{name}' is not allowed in a reference{hint}")

    def argument(self, node: ast.expr, keyword: str, level: int) -> _Value:
        if isinstance(node, ast.Constant) and node.value is None:
            return None
        if keyword == "dtype":
            if _dotted(node) not in [f"{name}.dtype" for name in self.inputs]:
                return self.refuse(node, f"a reference serves every dtype: write {self.x}.dtype")
            return lambda *xs: xs[0].dtype
        if keyword in pointwise.SWITCHES:
            if isinstance(node, ast.Constant) and isinstance(node.value, bool):
                return node.value
            return self.refuse(node, f"{keyword} takes True or False")
        if choices := pointwise.CHOICES.get(keyword):
            if isinstance(node, ast.Constant) and node.value in choices:
                return str(node.value)
            return self.refuse(node, f"{keyword} takes {' or '.join(map(repr, choices))}")
        return self.value(node, level + 1)

    def refuse_call(self, node: ast.expr, dotted: str) -> Function:
        module, _, name = dotted.rpartition(".")
        name = pointwise.RENAMED.get(name, name.rstrip("_"))
        tables = {**pointwise.FUNCTIONS, self.x: pointwise.METHODS}
        meant = [f"{home}.{name}" for home in (module, *tables) if name in tables.get(home, ())]
        # The cutoff is higher than usual, so that `sub` is not suggested for `sum`.
        near = difflib.get_close_matches(name, tables.get(module, ()), n=1, cutoff=0.75)
        meant += [f"{module}.{function}" for function in near]
        hint = f"; did you mean '{meant[0]}'?" if meant else ""
        rule = "which calls only pointwise functions of torch, torch.special and F"
        over_rows = sorted({name for table in rowwise.FUNCTIONS.values() for name in table})
        if self.over_rows:
            rule += f", and along a row {', '.join(over_rows)}"
        elif name in over_rows:
            hint = "; for an op over a row, add 'shape: row' to the entry"
        return self.refuse(node, f"'{dotted}' is not allowed in a reference, {rule}{hint}")

    def refuse(self, node: ast.expr | ast.keyword, message: str) -> Function:
        """Record the fault, and return a stand-in tensor so that the walk can go on."""
        column = len(self.lines[node.lineno - 1].encode()[: node.col_offset].decode())
        if all(message != earlier for _, earlier in self.faults):
            self.faults.append((self.offset(node.lineno, column), message))
        return lambda *xs: xs[0]

    def offset(self, line: int, column: int) -> int:
        in_brackets = sum(len(text) + 1 for text in self.lines[: line - 1]) + column
        return min(max(in_brackets - 1, 0), self.length)


def _syntax_message(text: str, error: SyntaxError) -> str:
    if text.count("(") != text.count(")"):
        return "the reference's brackets do not pair up"
    return f"the reference is not one Python expression: {error.msg}"
