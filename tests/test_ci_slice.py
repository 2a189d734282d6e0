"""CI runs the backends other than `c` on a slice of the catalog, which must stand for all of it."""

import argparse

from kernel_builds import ROOT, shipped
from opatlas.expr.term import Apply, postorder
from opatlas.formats.dtypes import DTYPES
from opatlas.listings import why_unsupported

ARITHMETICS = "f32", "f64", "i32"


def traits(entry, dtypes=DTYPES):
    """Its shape in each dtype and kernel, its kinds of argument in each kernel, and its primitives
    in each type of arithmetic."""
    shape = "row" if entry.by_row else len(entry.inputs)
    for name in dtypes:
        for kernel in (k for k in entry.kernels if not why_unsupported(entry, DTYPES[name], k)):
            yield shape, name, kernel
            for arg in entry.signature(kernel).args:
                yield from ((a.role, a.extent, a.dtype, kernel) for a in (arg, *arg.fields))
            nodes = postorder(*entry.results(entry.signature(kernel)))
            yield from (
                (n.primitive, name) for n in nodes if isinstance(n, Apply) and name in ARITHMETICS
            )


def test_the_slice_has_every_primitive_and_every_shape_in_each_of_its_dtypes():
    parser, covered = argparse.ArgumentParser(), set()
    parser.add_argument("ops", nargs="+")
    parser.add_argument("--dtype", action="append")
    for line in (ROOT / ".ci/slice").read_text().splitlines():
        if not line.startswith(("#", "--precise", "--runtime")):
            run = parser.parse_args(line.split())
            covered.update(*(traits(e, run.dtype or DTYPES) for e in shipped().select(run.ops)))
    everything = set().union(*map(traits, shipped().entries))
    assert ("erfc", "f32") in everything and everything - covered == set()
