"""Measures the polynomials as they are emitted, on all 2^32 inputs, with and without FMA.

    python tools/check_polynomials.py [--stride N] [--compiler CC] [FUNCTION...]

`--compiler` builds the listings. The program around them is always built by `cc`. With GCC and
glibc on x86-64 a whole run takes about ten minutes; elsewhere the reference is scalar and slow.
"""

import argparse
import platform
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from opatlas.emit.c import C
from opatlas.emit.spec import OpSpec
from opatlas.expr.polynomials import POLYNOMIALS
from opatlas.expr.signature import Kernel, Signature
from opatlas.expr.term import VAR, apply
from opatlas.formats.dtypes import F32

# On x86 it takes a flag: GCC's <immintrin.h> defines __FMA__ again.
_WITHOUT_FMA = ["-mno-fma", "-mno-avx512f"] if platform.machine() == "x86_64" else []
BRANCHES = {
    "With this machine's FMA, if it has any": [],
    "Without FMA": [*_WITHOUT_FMA, "-U__FP_FAST_FMAF", "-U__ARM_FEATURE_FMA"],
}
TERMS = {name: apply(name, VAR) for name in POLYNOMIALS}
TERMS["expm1_nonpositive"] = apply("sel", apply("gt", VAR, 0.0), 1.0, TERMS["expm1"])


def listings() -> str:
    forward = Signature(Kernel.FORWARD)
    ops = (OpSpec(name, forward, {Kernel.FORWARD: (term,)}) for name, term in TERMS.items())
    return "\n".join(C.listing(op, F32) for op in ops)


def passes(source: str, compiler: Sequence[str], arguments: Sequence[str]) -> bool:
    """`arguments` are those of `check_polynomials.c`."""
    with tempfile.TemporaryDirectory() as folder:
        kernels, check = f"{folder}/kernels.o", f"{folder}/check"
        command = [*compiler, *C.flags, "-xc", "-", "-c", "-o", kernels]
        subprocess.run(command, input=source, text=True, check=True)
        driver = Path(__file__).with_suffix(".c")
        subprocess.run(["cc", *C.flags, driver, kernels, "-o", check, "-lm"], check=True)
        return subprocess.run([check, *arguments]).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", metavar="FUNCTION", help=" ".join(TERMS))
    parser.add_argument("--stride", default="1", help="take every Nth input")
    parser.add_argument("--compiler", default="cc")
    options = parser.parse_args()
    source, arguments, results = listings(), [options.stride, *options.functions], []
    for title, flags in BRANCHES.items():
        print(title, flush=True)
        results.append(passes(source, [options.compiler, *flags], arguments))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
