import platform
import re
import subprocess
from collections import Counter

import pytest

from kernel_builds import covering, shipped
from opatlas.emit.c import C
from opatlas.emit.registry import BACKENDS
from opatlas.expr.signature import LISTED_KERNELS
from opatlas.formats.dtypes import BF16, DTYPES, F32
from opatlas.listings import listing, why_unsupported

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

# Arrays of exactly n elements from the heap, so that the sanitizer sees a single one too many.
DRIVER = """
static void drive_{d}(void) {{
    for (size_t n = 0; n < 300; n += n < 20 ? 1 : 27) {{
        {T} *x[9];
        for (int k = 0; k < 9; k++) {{
            x[k] = malloc(n * sizeof **x);
            for (size_t i = 0; i < n * sizeof **x; i++) ((char *)x[k])[i] = (char)rand();
            // The most negative integer.
            if (n) memset(x[k], 0, sizeof **x), ((unsigned char *)(x[k] + 1))[-1] = 0x80;
        }}
        {calls}
        for (int k = 0; k < 9; k++) free(x[k]);
    }}
}}
"""


def listings_of(entry):
    dtypes = [dtype for dtype in DTYPES.values() if not why_unsupported(entry, dtype)]
    return {dtype: listing(entry, BACKENDS["c"], dtype).source for dtype in dtypes}


def cc(source, *options):
    return subprocess.run(
        ["cc", "-xc", "-", *options], input=source, text=True, capture_output=True
    )


def calls(entry, dtype):
    """Each kernel on whole arrays, and then with each pointer null."""
    for kernel in (k for k in LISTED_KERNELS if not why_unsupported(entry, dtype, k)):
        signature = entry.signature(kernel)
        arrays = [f"x[{k}]" for k in range(len(signature.arguments))]
        optional = arrays[len(signature.reads) :] if signature.writes[1:] else []
        for null in (None, *arrays):
            pointers = ", ".join("NULL" if array == null else array for array in arrays)
            n = "n" if null in (None, *optional) else 5  # too many, where nothing may be touched
            yield f"{kernel.symbol(entry.id, dtype)}({pointers}, {n});\n"


def sanitized_run(op, folder, tamper=str):
    entry = shipped().find(op)
    sources = listings_of(entry)
    program = "#include <stdlib.h>\n#include <string.h>\n" + tamper("\n".join(sources.values()))
    for d in sources:
        program += DRIVER.format(d=d, T=C.types[d.name], calls="".join(calls(entry, d)))
    program += f"int main(void) {{ {''.join(f'drive_{d}(); ' for d in sources)}}}\n"
    sanitize = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    built = cc(program, *C.flags, "-O1", *WARNINGS, *sanitize, "-o", folder / "driver", "-lm")
    assert built.returncode == 0, built.stderr
    return subprocess.run(folder / "driver", capture_output=True, text=True)


def uses(source, op):
    """Each word, and whether it comes again: in the file, and in each paragraph that has it.

    A dead helper is named once in the file, and an unused variable once in its function.
    """
    text = re.sub(rf"//.*|\b(?:[A-Z]\w+_)?{op}_\w+", "", source)
    parts = [("file", text), *(("paragraph", each) for each in text.split("\n\n"))]
    return {
        (scope, word, count > 1)
        for scope, part in parts
        for word, count in Counter(re.findall(r"\b[A-Za-z_]\w*", part)).items()
    }


def test_no_shipped_listing_draws_a_warning_or_has_a_dead_helper():
    sources = {entry.id: "\n".join(listings_of(entry).values()) for entry in shipped().entries}
    longest_first = sorted(sources, key=lambda op: -len(sources[op]))
    for op in covering(longest_first, lambda op: uses(sources[op], op)):
        # Without `inline`, GCC too reports a static function that nothing calls.
        source = sources[op].replace("static inline", "static")
        # The vector vocabulary has helpers that only some CPUs call, so its names are counted.
        vocabulary = r"OPATLAS_INLINE (?=\w+ (oa_v\w+|oa_splat)\()"
        assert all(source.count(f"{name}(") > 1 for name in re.findall(vocabulary, source))
        source = re.sub(vocabulary, "static __inline__ ", source)
        # As for a CPU that cannot convert f16, where the integer conversions are called.
        source = re.sub(r"defined\(__(F16C|AVX2|AVX512F)__\)", "0", source)
        done = cc(source, *C.flags, "-O0", *WARNINGS, "-S", "-o", "-")
        assert done.returncode == 0, (op, done.stderr)


@pytest.mark.parametrize("op", ["abs", "square", "softplus", "rope", "sub", "swiglu", "fmod"])
def test_kernels_are_clean_under_the_sanitizers(op, tmp_path):
    done = sanitized_run(op, tmp_path)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("op", ["remainder", "pow", "atan2", "hypot"])
def test_gcc_vectorises_every_loop_over_several_inputs(op):
    macros = cc("#include <math.h>", "-dM", "-E").stdout
    if platform.machine() != "x86_64" or "__clang__" in macros or "__GLIBC__" not in macros:
        pytest.skip("needs GCC and glibc on x86-64")
    source = "".join(listings_of(shipped().find(op))[dtype] for dtype in (F32, BF16))
    options = ["-march=skylake-avx512", "-fopt-info-vec-optimized", "-S", "-o", "-"]
    report = cc(source, *C.flags, *options).stderr
    vectorised = {int(line) for line in re.findall(r":(\d+):\d+: optimized: loop vec", report)}
    loops = {number for number, line in enumerate(source.splitlines(), 1) if "i++)" in line}
    assert len(loops) >= 4
    assert loops <= vectorised


def test_the_sanitizers_would_notice_an_overrun(tmp_path):
    done = sanitized_run("exp", tmp_path, lambda s: s.replace("n - i);", "n);"))
    assert "heap-buffer-overflow" in done.stderr
