"""A backend: a language, the runner of its text, and what the site says of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from opatlas.emit.language import Language
from opatlas.emit.rendering import has_template
from opatlas.emit.spec import OpSpec
from opatlas.emit.spirv import SpirvModule
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import F32, DType
from opatlas.unsupported import Obstacle, Unsupported


@dataclass(frozen=True)
class Backend:
    id: str
    name: str
    target: str
    """`cpu` or `gpu`: what it is written for. A measurement says what it ran on."""
    description: str
    method: str
    """How it is compiled and run, in Markdown."""
    runner: str
    """`module:class`. By name, so that nothing that only emits imports a toolchain."""
    emitter: Language
    language: str
    """Pygments' name for the emitted text."""
    extension: str
    comment: str = "//"
    """What starts a line comment. Listings have no other kind, and no string holds the marker."""
    keeps_indentation: bool = False
    """For a language in which line breaks and indentation have a meaning."""
    combines: bool = False
    """Whether `combine.py` can make one file of its listings."""
    in_entries: bool = True
    """Whether an entry's `emitted` block has its f32 function."""
    translate: Callable[[str], SpirvModule] | None = None
    """For a binary format: from the emitted text to the module and its readable form."""

    @property
    def flags(self) -> tuple[str, ...]:
        return self.emitter.flags

    @property
    def listing(self) -> Callable[..., str] | None:
        """The emitter's method of this name, if its folder has the template. So are the others."""
        return self.emitter.listing if self._has("listing") else None

    @property
    def dispatch(self) -> Callable[..., str] | None:
        return self.emitter.dispatch if self._has("dispatch") else None

    @property
    def self_check(self) -> Callable[..., str] | None:
        return self.emitter.self_check if self._has("self_check") else None

    @property
    def prototypes(self) -> Callable[..., str] | None:
        """A backend that has it can also leave kernels out of a listing."""
        return self.emitter.prototypes if self._has("prototypes") else None

    def _has(self, template: str) -> bool:
        return has_template(f"{self.emitter.folder}/{template}.j2")

    def why_unsupported(self, op: OpSpec, dtype: DType, kernel: Kernel) -> Unsupported | None:
        """Why this backend lacks a kernel that the op has (see `listings.why_unsupported`)."""
        if kernel is Kernel.DISPATCH and not (self.dispatch and dtype == F32):
            return Unsupported(Obstacle.DISPATCH_DTYPE, dtype.name)
        if kernel is Kernel.DISPATCH and (obstacle := op.own.why_not_dispatched):
            return Unsupported(obstacle)
        if kernel is not Kernel.DISPATCH and not self.listing:
            return Unsupported(Obstacle.DISPATCH_ONLY)
        if kernel is not Kernel.DISPATCH and not self._has(op.skeleton.listing):
            return Unsupported(Obstacle.BACKEND_BLOCKS if op.own.block else Obstacle.BACKEND_ROWS)
        if dtype.name not in self.emitter.types:
            return Unsupported(Obstacle.BACKEND_DTYPE, dtype.name)
        # The kernels of a listing are emitted together, or not at all.
        kernels = (kernel,) if kernel is Kernel.DISPATCH else op.kernels(dtype)
        programs = (self.emitter.program(op, each, dtype) for each in kernels)
        return next(filter(None, map(self.emitter.syntax.why_unspelled, programs)), None)

    def significant(self, source: str) -> str:
        """What a fingerprint covers: `source` less its comments, and layout that means nothing."""
        code = re.sub(f"{re.escape(self.comment)}.*", "", source)
        if self.keeps_indentation:
            return "\n".join(filter(None, map(str.rstrip, code.splitlines())))
        return " ".join(code.split())
