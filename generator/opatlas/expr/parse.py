"""From the text of an op_expr to a well-typed term."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType

from opatlas.expr import advice
from opatlas.expr.casts import CAST_TO_LISTING, CASTS
from opatlas.expr.primitives import PRIMITIVES, Kind
from opatlas.expr.term import COLS, DY, VAR, Apply, Const, Input, Term, postorder
from opatlas.expr.tokens import TermError, Token, tokens
from opatlas.expr.vocabulary import POINTWISE, Vocabulary

__all__ = ["MAX_LEVELS", "MAX_NODES", "Expression", "TermError", "parse"]

MAX_LEVELS = 200
MAX_NODES = 5000
_MAX_FAULTS = 20
_MAX_FACT_NAME = 64

_FAULTY = Const(math.nan)
"""Stands in for a subterm that has been reported, so that it causes no second report."""


@dataclass(frozen=True)
class Expression:
    """A term with the text that it was read from."""

    text: str
    term: Term
    fact_name: str | None = None
    """`bpd_relu` in `op_expr(bpd_relu, ...).`; None for a bare term."""
    lets: tuple[tuple[str, Term], ...] = field(default=(), compare=False, repr=False)
    """The numbers that the text names, since the term keeps no names."""
    nodes: int = field(default=1, compare=False, repr=False)
    """With every name written out."""
    outputs: tuple[tuple[str, "Expression"], ...] = ()
    """Of a mapping from outputs to terms. `term` is then the first one's."""


def parse(
    text: str,
    params: Mapping[str, float] = MappingProxyType({}),
    inputs: Sequence[str] = (),
    *,
    allow_dy: bool = False,
    words: Vocabulary = POINTWISE,
    uniform: Collection[str] = (),
    known: Mapping[str, Expression] = MappingProxyType({}),
) -> Expression:
    """Read a whole fact or a bare term. The TermError has every fault up to a syntax error.

    `inputs` are the names to accept in place of `var`. Those in `uniform` have one value for a
    row. `known` has further names for terms.
    """
    parser = _Parser(text, params, inputs, allow_dy, words)
    parser.leaves |= {name: Input(name, uniform=True) for name in uniform}
    parser.know(known)
    term, name = parser.fact()
    return Expression(text.strip("\n").rstrip(), term, name, tuple(parser.lets), parser.nodes)


def _is_condition(term: Term) -> bool:
    return isinstance(term, Apply) and PRIMITIVES[term.primitive].kind is Kind.CONDITION


class _Parser:
    def __init__(
        self,
        text: str,
        params: Mapping[str, float],
        inputs: Sequence[str],
        allow_dy: bool,
        words: Vocabulary,
    ) -> None:
        self.params = params
        self.inputs = inputs
        only = words.only_input if len(inputs) <= 1 else None
        self.leaves: dict[str, Term] = {n: only or Input(n) for n in inputs or [VAR.name]}
        self.leaves |= words.sizes
        self.words = words
        self.allow_dy = allow_dy
        self.tokens = tokens(text)
        self.next = next(self.tokens)
        self.nodes = 0
        self.faults: list[tuple[int, str]] = []
        # What the enclosing lets have named, each with its number of nodes.
        self.named: dict[str, tuple[Term, int]] = {}
        self.lets: list[tuple[str, Term]] = []
        self.heights: dict[Term, int] = {}
        self.known: Collection[str] = ()

    def know(self, known: Mapping[str, Expression]) -> None:
        self.known = known
        for node in postorder(*(expression.term for expression in known.values())):
            if isinstance(node, Apply):
                self.heights[node] = 1 + max(self.heights.get(arg, 0) for arg in node.args)
        self.named |= {name: (value.term, value.nodes) for name, value in known.items()}

    def fact(self) -> tuple[Term, str | None]:
        name = None
        if self.next.text == "op_expr":
            head = self.take()
            self.expect("(", "'(' after op_expr")
            name = self.take()
            if name.kind != "name" or self.next.text != ",":
                raise self.stop(name, "a fact starts with its name: write op_expr(NAME, TERM).")
            if len(name.text) > _MAX_FACT_NAME:
                self.report(name, f"a fact's name has at most {_MAX_FACT_NAME} characters")
            self.take()
        start = self.next
        term = self.term(1)
        self.check_type(start, term, wants_condition=False)
        if name:
            self.close(head, "')' to end op_expr(NAME, TERM)")
        self.accept(".")
        if self.next.text == ")":
            raise self.stop(self.next, "this ')' closes nothing; remove it")
        if self.next.kind != "end":
            raise self.unexpected("the end of the term")
        if self.faults:
            raise TermError(self.faults)
        return term, name.text if name else None

    def term(self, level: int) -> Term:
        if self.next.kind not in ("name", "number"):
            raise self.unexpected(f"a term, such as {next(iter(self.leaves))} or const(1.0)")
        head = self.take()
        self.nodes += 1
        if self.nodes > MAX_NODES:
            raise self.stop(head, f"the term is over the limit of {MAX_NODES:,} nodes")
        if head.kind == "number":
            return self.report(head, f"a number is written const({head.text[:40]})")
        if not self.accept("("):
            return self.use(head, level) if head.text in self.named else self.leaf(head)
        if head.text in ("const", "scalar"):
            return self.constant(head)
        if level > MAX_LEVELS:
            raise self.stop(head, f"the term is nested over the limit of {MAX_LEVELS} levels")
        if head.text == "let":
            return self.let(head, level)
        if head.text == "cast":
            return self.cast(head, level)

        name = head
        if in_call := head.text == "call":
            if self.next.kind != "name":
                raise self.unexpected("a function's name, as in call(exp, var)")
            name = self.take()
            if self.next.text != ")":
                self.expect(",", "',' after the function's name, as in call(exp, var)")
        args: list[tuple[Token, Term]] = []
        while self.accept(",") if args else self.next.text != ")":
            args.append((self.next, self.term(level + 1)))
        self.close(head, "',' or ')'")
        return self.application(name, args, in_call)

    def cast(self, head: Token, level: int) -> Term:
        if self.next.kind != "name":
            raise self.unexpected(f"a dtype, as in {advice.CAST}")
        dtype = self.take()
        self.expect(",", f"',' after the dtype, as in {advice.CAST}")
        start, operand = self.next, self.term(level + 1)
        self.close(head, f"')' to end {advice.CAST}")
        self.check_type(start, operand, wants_condition=False)
        if (primitive := f"cast_{dtype.text}") not in (*CASTS, CAST_TO_LISTING):
            known = ", ".join(target.name for target in CASTS.values())
            return self.report(dtype, f"cast takes {known}, or T for the listing's; not {dtype}")
        return self.node(primitive, (operand,))

    def let(self, head: Token, level: int) -> Term:
        if self.next.kind != "name":
            raise self.unexpected(f"a name, as in {advice.LET}")
        name = self.take()
        self.expect(",", f"',' after the name, as in {advice.LET}")
        meanings = {
            **dict.fromkeys((VAR.name, DY.name, "inf", "nan"), "has a meaning"),
            **dict.fromkeys(self.params, "is a parameter"),
            **dict.fromkeys(self.leaves, "is an input"),
            **dict.fromkeys(self.words.sizes, "is the length of the row"),
            **dict.fromkeys(self.named, "is named by an outer let"),
            **dict.fromkeys(self.known, "has a meaning"),
        }
        if name.text in meanings:
            self.report(name, f"{name} {meanings[name.text]} already; choose another name")
        before, outer = self.nodes, self.named
        value = self.term(level + 1)
        self.expect(",", f"',' and the term that uses {name}, as in {advice.LET}")
        self.named = {**outer, name.text: (value, self.nodes - before)}
        if not _is_condition(value):
            self.lets.append((name.text, value))
        body = self.term(level + 1)
        self.named = outer
        self.close(head, f"')' to end {advice.LET}")
        return body

    def use(self, name: Token, level: int) -> Term:
        """A name counts as its whole value, so that a walk over the term as a tree is bounded."""
        value, nodes = self.named[name.text]
        self.nodes += nodes - 1
        cause = f"with {name} written out, the term is over the limit of"
        if self.nodes > MAX_NODES:
            raise self.stop(name, f"{cause} {MAX_NODES:,} nodes")
        if level - 1 + self.heights.get(value, 0) > MAX_LEVELS:
            raise self.stop(name, f"{cause} {MAX_LEVELS} levels")
        return value

    def leaf(self, name: Token) -> Term:
        if name.text in self.leaves:
            return self.leaves[name.text]
        if name.text in self.words.indices and name.text not in self.params:
            return self.words.indices[name.text]
        if name.text == COLS.name and name.text not in self.params:
            return self.report(name, f"cols is the length of a row{advice.NEEDS_ROWS}")
        if name.text != "dy":
            hint = advice.for_leaf(name.text, self.params, self.inputs, self.named)
            return self.report(name, f"unknown name {name}{hint}")
        return DY if self.allow_dy else self.report(name, "dy exists only in grad_expr")

    def constant(self, head: Token) -> Term:
        sign = self.take().text if self.next.text in ("-", "+") else ""
        if self.next.kind not in ("name", "number"):
            raise self.unexpected("a number or a parameter")
        token = self.take()
        if token.kind == "number" and self.next.text == ",":
            raise self.stop(self.next, "const takes one number, with a decimal point: const(0.5)")
        self.close(head, "')' after const's one number or parameter")

        if token.kind == "number" or token.text in ("inf", "nan"):
            value = float(token.text)
            if token.kind == "number" and math.isinf(value):
                return self.report(token, f"{token} is too large for f64; infinity is const(inf)")
            return Const(-value if sign == "-" else value)
        if token.text not in self.params:
            hint = advice.for_constant(token.text, self.params, [*self.leaves, *self.named])
            return self.report(token, f"unknown parameter {token}{hint}")
        if sign == "-":
            return self.report(token, f"a parameter takes no sign; write neg(const({token.text}))")
        return Const(float(self.params[token.text]), token.text)

    def application(self, name: Token, args: list[tuple[Token, Term]], in_call: bool) -> Term:
        row = PRIMITIVES.get(name.text)
        if row is None:
            hint = advice.for_function(name.text, self.words, in_call=in_call)
            return self.report(name, f"unknown function {name}{hint}")
        if in_call != (row.kind is Kind.CALL) or row.kind is Kind.CAST:
            return self.report(name, f"{name} is written {advice.form_of(row.name)}")
        if row.name not in self.words.primitives:
            does = "reduces" if row.kind is Kind.REDUCTION else "reads another column of"
            return self.report(name, f"{name} {does} a row{advice.NEEDS_ROWS}")
        if len(args) != row.arity:
            takes = f"{row.arity} argument{'s' * (row.arity > 1)}, not {len(args)}"
            return self.report(name, f"{name} takes {takes}; write {advice.form_of(row.name)}")
        for position, (start, arg) in enumerate(args):
            self.check_type(start, arg, wants_condition=row.kind is Kind.CHOICE and position == 0)
        return self.node(row.name, tuple(arg for _, arg in args))

    def node(self, primitive: str, args: tuple[Term, ...]) -> Term:
        node = Apply(primitive, args)
        self.heights[node] = 1 + max(self.heights.get(arg, 0) for arg in node.args)
        return node

    def check_type(self, start: Token, term: Term, *, wants_condition: bool) -> None:
        is_condition = _is_condition(term)
        if is_condition and not wants_condition:
            condition = start.text if start.text in self.named else f"{start.text}(...)"
            way_out = f"write sel({condition}, const(1), const(0))"
            self.report(start, f"{start} is a condition, and a number is needed here; {way_out}")
        elif wants_condition and not is_condition and term is not _FAULTY:
            example = f"gt({next(iter(self.leaves))}, const(0))"
            self.report(start, f"sel's first argument must be a condition, like {example}")

    def take(self) -> Token:
        token = self.next
        self.next = next(self.tokens, token)
        return token

    def accept(self, mark: str) -> bool:
        found = self.next.text == mark
        if found:
            self.take()
        return found

    def expect(self, mark: str, expected: str) -> None:
        if not self.accept(mark):
            raise self.unexpected(expected)

    def close(self, head: Token, expected: str) -> None:
        if self.next.kind == "end" or self.next.text == ".":
            raise self.stop(self.next, f"missing ')': '{head.text[:40]}(' is never closed")
        self.expect(")", expected)

    def unexpected(self, expected: str) -> TermError:
        found = self.next
        return self.stop(found, f"expected {expected}, found {found}{advice.for_mark(found.text)}")

    def report(self, token: Token, message: str) -> Term:
        """Record a fault after which parsing can go on."""
        self.faults.append((token.offset, message))
        if len(self.faults) >= _MAX_FAULTS:
            raise TermError(self.faults)
        return _FAULTY

    def stop(self, token: Token, message: str) -> TermError:
        return TermError([*self.faults, (token.offset, message)])
