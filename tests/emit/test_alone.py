"""Each listing compiles alone. `verify` joins an op's dtypes, where one could lean on another."""

import functools
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from kernel_builds import (
    SOURCE_BACKENDS,
    available,
    covering,
    entry_of,
    program,
    shipped,
    tools_environment,
)
from opatlas.catalog.fields import input_fault
from opatlas.emit.registry import BACKENDS
from opatlas.expr.primitives import PRIMITIVES
from opatlas.formats.dtypes import BF16, DTYPES, F32, F64
from opatlas.listings import Listing, dispatch_listing, listing, why_backend_lacks, why_unsupported
from opatlas.runtime.machine import cpu_count
from opatlas.runtime.nvrtc import Nvrtc
from opatlas.runtime.runner import CompileError, runner_for


def run(command, folder, text=""):
    done = subprocess.run(
        command, cwd=folder, input=text, env=tools_environment(), capture_output=True, text=True
    )
    if done.returncode:
        raise CompileError(done.stderr)


def check_files(command, listings, folder):
    """A C compiler takes each file as a translation unit of its own."""
    for each in listings:
        (folder / each.filename).write_text(each.source, "utf-8")
    strict = ["-fsyntax-only", "-Werror=implicit-function-declaration"]
    run([*command, *strict, *(each.filename for each in listings)], folder)


def check_c(listings, folder):
    """The intrinsics' header takes a second to read, so each intrinsic is compiled once."""
    command = ["cc", *BACKENDS["c"].flags, "-Wall", "-Wextra", "-Werror"]
    check_files([word for word in command if word != "-march=native"], listings, folder)
    if native := covering(listings, lambda e: {*re.findall(r"\b(?:_mm|_cvt)\w+", e.source)}):
        check_files(command, native, folder)


def check_opencl(listings, folder):
    clang = available(program, "clang", 14)
    check_files([clang, *BACKENDS["opencl_c"].flags, "--target=spir64"], listings, folder)


def check_llvm(listings, folder):
    llvm = available(runner_for, "llvm_ir").llvm
    for each in listings:
        try:
            llvm.parse_assembly(each.source, llvm.create_context()).verify()
        except RuntimeError as error:
            raise CompileError(f"{each.filename}: {error}") from None


def check_mlir(listings, folder):
    """Each part of a split input is parsed and verified in a context of its own."""
    parts = "// -----\n".join(each.source for each in listings)
    run([available(program, "mlir-opt", 21), "--split-input-file"], folder, parts)


def check_cuda(listings, folder):
    nvrtc, flags = available(Nvrtc), [*BACKENDS["cuda_c"].flags, "--fdevice-syntax-only"]

    def check(each):
        try:
            nvrtc.cubin(each.source, 90, flags)
        except CompileError as error:
            raise CompileError(f"{each.filename}: {error}") from None

    with ThreadPoolExecutor(cpu_count()) as threads:
        list(threads.map(check, listings))


FRONT_ENDS = {
    "c": check_c,
    "llvm_ir": check_llvm,
    "mlir": check_mlir,
    "cuda_c": check_cuda,
    "opencl_c": check_opencl,
}
# What a bf16 listing needs, and the f32 listing or another dtype's could lend it.
LENT = {
    "c": r"#include <math.h>\n",
    "llvm_ir": r"(?s)define internal float @bf16_to_float.*?\n}\n",
    "mlir": r"#each_bf16 = .*\n",
    "cuda_c": r"#include <cuda_bf16.h>\n",
    "opencl_c": r"(?s)#ifndef HAVE_SATURATING_TANH.*?#endif\n",
}


def listings_of(entries, backend):
    return [
        listing(entry, BACKENDS[backend], dtype)
        for entry in entries
        for dtype in DTYPES.values()
        if not (why_unsupported(entry, dtype) or why_backend_lacks(entry, BACKENDS[backend], dtype))
    ]


WITH_HEADERS = "c", "cuda_c", "opencl_c"
"""Their front ends are slow to start, so they get only the listings that bring new `needs`."""


def needs(each):
    """Each name that a header or a helper could give it, with all that it has to give that name.

    The rest are its own kernels and arrays, its locals, and the language's words and functions.
    """
    op = each.filename.rpartition("_")[0]
    local = r"\b(?!load_|store_|oa_)\w+_(?:i|chunk|lanes|mine|part|value|byte)\b|\bk_\w+"
    # The op's id is also in the names of its types, such as `Gradients_add_f32`.
    text = re.sub(rf"//.*|\b{op}_\w+|(?<=s_){op}_|\bd_\w+|{local}", "", each.source)
    headers = frozenset(re.findall(r"<\w+\.h>", text))
    opening = r"#define |struct (?:\S+\) )?|typedef \w+ |(?:typedef .*)?} |\w[\w *]* (?=\w+\()"
    defined = set(re.findall(rf"(?m)^(?:{opening})(\w+)", text))
    return {(word, word in defined, headers) for word in re.findall(r"\b\w*_\w+", text)}


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_every_shipped_listing_compiles_alone_and_keeps_its_names(backend, tmp_path):
    listings = listings_of(shipped().entries, backend)
    assert len(listings) >= 6 * len(shipped().entries)
    in_bf16 = [each for each in listings if each.filename.partition(".")[0].endswith("_bf16")]
    assert in_bf16 and [each.filename for each in in_bf16 if "is called" in each.source] == []
    if backend in WITH_HEADERS:
        listings = covering(listings, needs)
    FRONT_ENDS[backend](listings, tmp_path)


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_a_listing_that_leans_on_the_one_before_it_is_refused(backend, tmp_path):
    whole = listing(shipped().find("tanh"), BACKENDS[backend], BF16)
    lent = re.search(LENT[backend], whole.source)[0]
    lender = Listing(f"lender.{BACKENDS[backend].extension}", lent)
    leaning = Listing(whole.filename, whole.source.replace(lent, ""))
    FRONT_ENDS[backend]([Listing(whole.filename, lent + leaning.source)], tmp_path)
    assert backend not in WITH_HEADERS or needs(leaning) - needs(whole)
    with pytest.raises(CompileError):
        FRONT_ENDS[backend]([lender, leaning], tmp_path)


@functools.cache
def rival_ids():
    """Each id that would, in a dtype, give an op's function the name of something else."""
    # Between them these use every helper: tanh and erf have their own, and abs rounds nothing.
    probes = [entry_of("call(erf, call(tanh, var))"), entry_of("call(abs, var)")]
    texts = [each.source for b in SOURCE_BACKENDS for each in listings_of(probes, b)]
    texts += [dispatch_listing(shipped(), b).source for b in BACKENDS.values() if b.dispatch]
    found = set(re.findall(rf"\b([a-z][a-z0-9_]*)_({'|'.join(DTYPES)})\b", "".join(texts)))
    taken = {entry.id for entry in shipped().entries}
    return sorted((id, t) for id, t in found if id not in taken and not id.startswith("probe"))


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_an_op_may_have_the_name_of_anything_in_a_listing(backend, tmp_path):
    assert {"float_to", "oa_vload", "float2_to"} <= {id for id, _ in rival_ids()}
    # The forward kernel rounds nothing and the backward one does, so both conversions are there.
    gradient = entry_of("call(tanh, var)").op_expr
    rivals = [(entry_of("neg(var)", id=id, grad_expr=gradient), t) for id, t in rival_ids()]
    FRONT_ENDS[backend]([listing(e, BACKENDS[backend], DTYPES[t]) for e, t in rivals], tmp_path)


def rival_names(backend):
    """Each word of a listing, each macro of a compiler, and keywords, if it can name an input."""
    probes = [probe_of_several(("p", "q")), entry_of("call(erf, call(tanh, var))")]
    text = "".join(BACKENDS[backend].significant(e.source) for e in listings_of(probes, backend))
    preprocessors = {
        "cuda_c": ["c++", "-xc++", "-include", "math.h", "-include", "stdlib.h"],
        "opencl_c": ["clang", "-xcl", "--target=spir64"],
        "c": ["cc", "-xc", "-include", "math.h", "-include", "string.h"],
    }
    if command := preprocessors.get(backend):
        command = [available(program, command[0]), *command[1:], "-dM", "-E", "-"]
        macros = subprocess.check_output(command, input="", text=True, env=tools_environment())
        text += " ".join(re.findall(r"#define (\w+) ", macros))
    text += " min max half kernel local new this bool uint float4 restrict errno linux"
    words = set(re.findall(r"\b[a-z][a-z0-9_]*\b", text)) - {"p", "q", "const", "call", "add"}
    words = {word for word in words if not word.startswith("probe")}
    return sorted(word for word in words if not input_fault(word) and word not in PRIMITIVES)


def probe_of_several(names, id="probe"):
    term = "call(cos, call(hypot, {0}, call(fmod, {0}, {1})))".format(*names)
    for name in names[2:]:
        term = f"mul({term}, {name})"
    return entry_of(term, id=id, inputs=tuple(names))


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_an_input_may_have_any_name_of_a_language_or_a_listing(backend, tmp_path):
    names = ["cos", "hypot", "fmod", *rival_names(backend)]
    assert {"t0", "i"} & set(names)
    groups = [(names + names)[at : at + 4] for at in range(0, len(names), 4)]
    groups += [("a", "a2", "a_i", "a_code"), ("no", "at", "float", "float_")]
    entries = [probe_of_several(group, f"probe{at}") for at, group in enumerate(groups)]
    entries += [
        entry_of(f"call(exp, {n})", id=f"one_{n}", inputs=(n,)) for n in ("y", "input", "a")
    ]
    entries += [probe_of_several(("probe_f64", "probe_grad_bf16"))]
    dtypes = (F64, BF16)
    FRONT_ENDS[backend](
        [listing(e, BACKENDS[backend], d) for e in entries for d in dtypes], tmp_path
    )


def test_an_input_is_renamed_only_where_it_clashes():
    entry = entry_of("mul(call(rint, rint), half)", inputs=("rint", "half"))
    assert "probe_f32(oa_vec rint, oa_vec half)" in listing(entry, BACKENDS["c"], F32).source
    assert "probe_f32(float rint_, float half_)" in listing(entry, BACKENDS["opencl_c"], F32).source
    source = listing(entry, BACKENDS["c"], F64).source
    assert "probe_f64(double rint_, double half)" in source
    assert "// rint is called rint_ in the code" in source


def test_a_function_is_renamed_only_in_the_dtypes_where_it_clashes():
    entry = entry_of("call(tanh, var)", id="float_to")
    assert "oa_vec float_to_f32(oa_vec x)" in listing(entry, BACKENDS["c"], F32).source
    assert "oa_vec float_to_op_bf16(oa_vec x)" in listing(entry, BACKENDS["c"], BF16).source
