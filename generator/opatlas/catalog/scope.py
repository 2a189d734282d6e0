"""The names that an entry's terms and reference may use, and reading those texts with them."""

import ast
import contextlib
import graphlib
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from opatlas.catalog.problems import quoted
from opatlas.catalog.reference import check_reference, unused_inputs
from opatlas.expr.derivative import by_column
from opatlas.expr.parse import Expression, parse
from opatlas.expr.signature import OUTPUT
from opatlas.expr.term import DY, Input, leaf_names, rewrite
from opatlas.expr.tokens import TermError, tokens
from opatlas.expr.vocabulary import POINTWISE, ROWWISE, Vocabulary


class InTextError(ValueError):
    """Carries a TermError's faults through pydantic, which collects only ValueErrors."""

    def __init__(self, faults: list[tuple[int, str]], place: tuple[str, ...] = ()) -> None:
        self.faults, self.place = faults, place


@dataclass
class Scope:
    params: dict[str, float]
    """With the scalars."""
    inputs: tuple[str, ...]
    """Empty without the key, where the input is `var` in terms and `x` in the reference."""
    columns: tuple[str, ...] = ()
    per_row: tuple[str, ...] = ()
    per_group: tuple[str, ...] = ()
    words: Vocabulary = POINTWISE
    outputs: Mapping[str, str] = field(default_factory=dict)
    """The main op_expr's text for each."""
    faults: int = 0
    place: tuple[str, ...] = ()
    """In a mapping, the key whose text is being read."""

    @property
    def operands(self) -> tuple[str, ...]:
        return (*self.inputs, *self.columns, *self.per_row, *self.per_group)

    @property
    def named_outputs(self) -> bool:
        return list(self.outputs) != [OUTPUT]

    def term(
        self, text: str, known: Mapping[str, Expression] | None = None, *, allow_dy: bool = False
    ) -> Expression:
        return parse(
            text,
            self.params,
            self.operands,
            allow_dy=allow_dy,
            words=self.words,
            uniform=self.per_row,
            known=known or {},
        )

    def terms(self, given: Mapping[str, str], is_main: bool) -> Expression:
        """Of each output, which may name the others. The main op_expr has those not given."""
        texts, read = {**self.outputs, **given}, dict[str, Expression]()
        uses = {name: _words(text) & (texts.keys() - {name}) for name, text in texts.items()}
        try:
            order = list(graphlib.TopologicalSorter(uses).static_order())
        except graphlib.CycleError as error:
            names = " and ".join(map(quoted, dict.fromkeys(error.args[1])))
            raise ValueError(f"has outputs that use each other: {names}; write one out") from None
        for name in order:
            self.place = (name,)
            try:
                read[name] = self.term(texts[name], {other: read[other] for other in uses[name]})
            except TermError:
                if is_main or name in given:
                    raise
                raise InTextError([]) from None  # it is reported where it is written
        if not self.named_outputs:
            return read[OUTPUT]
        outputs = tuple((name, read[name]) for name in texts)
        lines = (f"% {name}\n{expression.text}" for name, expression in outputs)
        lets = tuple(let for _, expression in outputs for let in expression.lets)
        return replace(outputs[0][1], text="\n".join(lines), lets=lets, outputs=outputs)

    def check_use(self, definition: Expression) -> None:
        used = leaf_names(definition.term, *(each.term for _, each in definition.outputs))
        unused = [name for name in self.operands if name not in used]
        if unused and (len(self.inputs) > 1 or not self.words.only_input):
            names = " or ".join(map(quoted, unused))
            keys = {"columns": self.columns, "per_row": self.per_row, "per_group": self.per_group}
            key = next((key for key, listed in keys.items() if unused[0] in listed), "inputs")
            raise ValueError(f"never uses the input {names}; use it, or remove it from '{key}'")

    def gradient(self, text: str) -> Expression:
        """It reads `dy`, and `d_<name>` for an output that has another name."""
        per_row = self._row_outputs()
        known = {
            f"d_{name}": Expression("", Input(f"d_{name}", name in per_row))
            for name in self.outputs
            if name != OUTPUT
        }
        expression = self.term(text, known, allow_dy=OUTPUT in self.outputs)
        if OUTPUT not in per_row:
            return expression
        dy = Input(DY.name, uniform=True)
        (term,) = rewrite([expression.term], lambda node: dy if node is DY else node)
        return replace(expression, term=term)

    def way_back(self, text: str) -> Expression:
        """A block format's outputs are its inputs."""
        per_row = self._row_outputs()
        return parse(text, self.params, list(self.outputs), words=ROWWISE, uniform=per_row)

    def reference(self, text: str, needs_all: bool = True) -> str:
        inputs = self.operands or ("x",)
        return check_reference(text, self.params, inputs, self.words, needs_all=needs_all)

    def references(self, given: Mapping[str, str]) -> str:
        """As one tuple, in the order of the outputs."""
        if given.keys() != self.outputs.keys():
            raise ValueError(f"must have a line for each output: {', '.join(self.outputs)}")
        text = ", ".join(f"({part})" for part in self._each_reference(given))
        tree = ast.parse(text, mode="eval").body
        if unused := unused_inputs(tree, self.operands):
            raise ValueError(f"must be a function of {' and '.join(unused)} too")
        self.place = ()
        return ast.unparse(tree)

    def _each_reference(self, given: Mapping[str, str]) -> Iterator[str]:
        for name in self.outputs:
            self.place = (name,)
            yield self.reference(given[name], needs_all=False)

    def _row_outputs(self) -> list[str]:
        """None if op_expr has a fault, which is reported there."""
        terms, place = {}, self.place
        with contextlib.suppress(TermError, ValueError):
            main = self.terms({}, is_main=False) if self.words.reduces else None
            terms = dict(main.outputs or [(OUTPUT, main)]) if main else {}
        self.place = place
        return [name for name, each in terms.items() if each.term not in by_column(each.term)]


def _words(text: str) -> set[str]:
    """The names that stand alone, and not as a function's."""
    return {a.text for a, b in itertools.pairwise(tokens(text)) if b.text != "("}
