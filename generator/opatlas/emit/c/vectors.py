"""f32 arithmetic on vectors: how a program is spelled there, and the definitions that this needs.

A vector is one of GCC's and Clang's, which have C's operators, or else one float. Every input and
every value of a program is a vector, and only a literal beside an operator is not.
"""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from opatlas.emit.c.stages import stages
from opatlas.emit.conversion import Conversion
from opatlas.emit.language import ListedKernel
from opatlas.emit.polynomials import RoutineWriter, arguments
from opatlas.emit.rendering import macro, render
from opatlas.emit.spec import OpSpec
from opatlas.emit.walker import ARITHMETIC, COMPARISONS, Binding, Body, Spelling, Syntax, call, walk
from opatlas.expr.lower import Instruction, Program
from opatlas.expr.polynomials import POLYNOMIALS, ROUTINES, scale
from opatlas.expr.routine import Routine
from opatlas.expr.short_polynomials import CLAMPED, SPECIAL_CASES, shortened
from opatlas.expr.signature import KernelInput, Signature
from opatlas.formats.dtypes import BF16, E4M3, E5M2, F16, F32, DType

VECTOR_DTYPES = (F32, F16, BF16)
"""Those that the vocabulary loads and stores."""
_OPERATORS = (*ARITHMETIC, *COMPARISONS)
_CALLS = "abs copysign sqrt floor ceil trunc rint fmax fmin fma"
_ON_BITS = {"bits_or": "|", "bits_and": "&", "shift_left": "<<", "shift_right": ">>"}
_DEFINED = re.compile(r"^(?:typedef|OPATLAS_INLINE) \w+ (oa_\w+)", re.MULTILINE)


def steps_on_bits(table: Mapping[str, Spelling]) -> dict[str, Spelling]:
    """Those of a routine, which are the same on one word and on a vector of them."""
    operands = (Binding.CAST, Binding.CAST)
    return {"bits_add": table["add"], "bits_sub": table["sub"]} | {
        name: Spelling(f"{{0}} {symbol} {{1}}", Binding.COMPARISON, operands)
        for name, symbol in _ON_BITS.items()
    }


class Vectors:
    """`scalar` is C's syntax for single values."""

    def __init__(self, scalar: Syntax) -> None:
        self._scalar = scalar
        self.syntax = replace(
            scalar,
            spellings=lambda dtype: self._spellings if dtype == F32 else {},
            literal_in=self._literal,
        )

    def suit(self, op: OpSpec, kernels: Sequence[ListedKernel], dtype: DType) -> bool:
        """Whether the vocabulary has all that these kernels load, compute and store."""
        return not op.precise and all(
            {dtype, *(arg.dtype or dtype for arg in kernel.signature.arrays)} <= {*VECTOR_DTYPES}
            and not self.syntax.why_unspelled(kernel.function.program)
            for kernel in kernels
        )

    def body(self, program: Program, leaves: Mapping[str, str]) -> Body:
        """With the entry's parameters as vectors."""
        body = walk(shortened(program), self.syntax, leaves)
        constants = [each._replace(text=f"oa_splat({each.text})") for each in body.constants]
        return replace(body, constants=constants)

    def stages(
        self, program: Program, leaves: Mapping[str, str], signature: Signature
    ) -> list[tuple[list[KernelInput], Body]]:
        """For a loop over `k`, each with the arrays that it reads. None if there is only one."""
        polynomials = {*POLYNOMIALS, *(routine.name for routine in SPECIAL_CASES)}
        programs = stages(shortened(program), polynomials) if len(program.results) == 1 else []
        arrays = dict(zip(leaves, signature.reads, strict=False))
        names = {leaf: f"oa_splat({name})" for leaf, name in leaves.items()}
        names |= {leaf: f"{operand.array}_k" for leaf, operand in arrays.items()}
        names |= {f"stage.{number}": f"stage{number}[k]" for number in range(1, len(programs))}
        return [
            ([arrays[leaf] for leaf in arrays if each.reads(leaf)], self.body(each, names))
            for each in programs
            if len(programs) > 1
        ]

    @staticmethod
    def unread(program: Program, leaves: Mapping[str, str]) -> list[str]:
        return [name for leaf, name in leaves.items() if not program.reads(leaf)]

    def vocabulary(self, code: str) -> list[str]:
        """The definitions that `code` needs, each with its guard and after those that it uses."""
        wanted, found = _names(code), []
        for text, defined, used in reversed(self._definitions):
            if not wanted.isdisjoint(defined):
                wanted |= used
                found.append(text)
        return found[::-1]

    @functools.cached_property
    def _spellings(self) -> dict[str, Spelling]:
        scalar = self._scalar.spellings(F32)
        return {
            **{name: scalar[name] for name in (*_OPERATORS, "neg")},
            **{name: call(name, f"oa_v{name}") for name in (*_CALLS.split(), *POLYNOMIALS)},
            **{routine.name: Spelling(_call(routine)) for routine in SPECIAL_CASES},
            **{f"cast_{d}": Spelling(f"oa_vnearest_{d}({{0}})") for d in (F16, BF16)},
            "is_nan": Spelling("{0} != {0}", Binding.COMPARISON, (Binding.SUM,)),
            "sel": call("sel", "oa_vselect"),
        }

    @functools.cached_property
    def _definitions(self) -> list[tuple[str, list[str], set[str]]]:
        steps = self._spellings | steps_on_bits(self._spellings)
        steps |= {name: Spelling(f"oa_v{name}({{0}})") for name in ("to_bits", "from_bits")}
        steps |= {name: Spelling(f"oa_v{name}({{0}}, {{1}})") for name in ("larger", "smaller")}
        steps |= {
            "muladd": Spelling("oa_vmuladd({0}, {1}, {2})"),
            "signed_to_float": Spelling("oa_vfrom_ints((oa_ints){0})", operands=(Binding.CAST,)),
            "bits_sel": Spelling(
                "{2} ^ (({1} ^ {2}) & oa_vmask({0}))", Binding.CHOICE, (0, *[Binding.CAST] * 2)
            ),
            "from_8_bits": steps["to_bits"],
            "to_8_bits": steps["from_bits"],
            scale.name: Spelling(_call(scale)),
        }
        writer = RoutineWriter(F32, self.syntax, steps, _call, "c/vector_routine.j2")
        routines = (CLAMPED.get(r.name, r) for r in (*ROUTINES, *SPECIAL_CASES) if r is not scale)
        conversions = (r for d in (E4M3, E5M2) for r in Conversion(d).routines())
        written = writer.spellings((*routines, *conversions))
        texts = render("c/vocabulary.j2").strip().split("\n\n")
        texts += [spelling.needs[-1].text for spelling in written.values()]
        return [
            (
                macro("c/frame.j2", "guarded", names[0].removeprefix("oa_"), text),
                names,
                _names(text),
            )
            for text in texts
            for names in [_DEFINED.findall(text)]
        ]

    def _literal(self, program: Program, user: Instruction | None, at: int) -> str:
        text = self._scalar.literal(program.steps[at].value, F32)
        if user and user.op in _OPERATORS:
            others = (program.steps[arg] for arg in user.args if arg != at)
            if any(s.op != "const" or s.name or at == user.args[1] for s in others):
                return text
        return f"oa_splat({text})"


def _call(routine: Routine) -> str:
    return f"oa_v{routine.name.removeprefix('poly_')}({arguments(routine)})"


def _names(code: str) -> set[str]:
    return set(re.findall(r"//.*|\b(oa_\w+)", code))
