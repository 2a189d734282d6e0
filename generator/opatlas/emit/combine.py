"""Several listings as one file, with each helper once.

It works on paragraphs. In a language that combines, each definition is one paragraph, and a helper
has the same text in every listing that has it. A macro whose value differs by op has the op's name
in a comment, both where it is defined and at its `#undef`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from opatlas.emit.backend import Backend
from opatlas.emit.rendering import comment, listed
from opatlas.emit.spec import OpSpec
from opatlas.errors import UsageError
from opatlas.formats.dtypes import DType

STEM = "kernels"
"""Of the file that the headers' commands name."""
_PREAMBLE = re.compile(r"^#(include|pragma OPENCL) ", re.MULTILINE)


def combine(backend: Backend, parts: Sequence[tuple[OpSpec, DType]]) -> str:
    """Each part keeps its header, which has its contract and any notice."""
    plain = (op.signature(k) for op, d in parts if op.own.is_plain for k in op.kernels(d))
    arrays = max((len(signature.arguments) for signature in plain), default=0)
    sources = [backend.emitter.listing(replace(op, most_arrays=arrays), d) for op, d in parts]
    _refuse_clashes([op.id for op, _ in parts], [*map(backend.significant, sources)])
    preamble: dict[str, None] = {}
    paragraphs: dict[str, None] = {}
    for (op, dtype), source in zip(parts, sources, strict=True):
        header, *others = re.split(r"\n\n+", source.strip())
        own = f" {op.id}_{dtype}.{backend.extension}"
        paragraphs[header.replace(own, f" {STEM}.{backend.extension}")] = None
        for text in others:
            if all(map(_PREAMBLE.match, text.splitlines())):
                preamble |= dict.fromkeys(text.splitlines())
            else:
                (preamble if _PREAMBLE.search(text) else paragraphs)[text] = None
        # What ends a listing, or the life of a macro, follows the last listing that has it.
        for ending in (*(text for text in others if text.startswith("#undef ")), others[-1]):
            paragraphs[ending] = paragraphs.pop(ending)
    ids = listed(dict.fromkeys(op.id for op, _ in parts))
    dtypes = listed(dict.fromkeys(dtype.name for _, dtype in parts))
    title = f"{ids}, in {dtypes}.\nEach helper stands with the first listing that needs it."
    top = [comment(title, backend.comment), "\n".join(preamble)]
    return "\n\n".join(filter(None, [*top, *paragraphs])) + "\n"


def _refuse_clashes(ids: Sequence[str], sources: Sequence[str]) -> None:
    """The gradient of `f` and the op `f_grad` are both `f_grad_f32`."""
    names = [set(re.findall(rf"\b{id}_\w+(?=\()", s)) for id, s in zip(ids, sources, strict=True)]
    for (a, of_a), (b, of_b) in combinations(zip(ids, names, strict=True), 2):
        if a != b and (both := of_a & of_b):
            raise UsageError(f"{a} and {b} would both define {min(both)}; emit them apart")
