"""Listings pasted together, or emitted as one file, in real compilers."""

import ctypes
import functools
import platform
import re
import subprocess
from collections import Counter

import numpy as np
import pytest

from kernel_builds import ROOT, available, build, entry_of, program, shipped, tools_environment
from opatlas.emit.registry import BACKENDS
from opatlas.errors import UsageError
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import BF16, E4M3, F16, F32, F64, dtype_named
from opatlas.formats.numerics import same_bits
from opatlas.listings import ListingRequest, listing, listing_of
from opatlas.runtime.nvrtc import Nvrtc
from opatlas.samples.elements import inputs_for
from opatlas.subjects.compiled import emitted_kernel
from scratch import run_opatlas

C = BACKENDS["c"]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
COMPILERS = {
    "gcc": ["cc", "-xc"],
    "g++": ["c++", "-xc++", "-std=c++17"],
    "clang": ["clang", "-xc"],
    "clang++": ["clang", "-xc++", "-std=c++17"],
}
OPS = ("softmax", "silu", "rope", "tanh", "rms_norm")


def compiled(compiler, source, *options):
    name, *language = COMPILERS[compiler]
    flags = [flag for flag in C.flags if not (flag.startswith("-std") and "++" in compiler)]
    command = [available(program, name), *flags, *language, "-", *options]
    done = subprocess.run(
        command, input=source, env=tools_environment(), text=True, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def emitted(arguments):
    status, source, said = run_opatlas("emit", *arguments.split(), f"--catalog={ROOT}/catalog")
    assert status == 0, said
    return source


def requests(ops=OPS, dtypes=(F32, BF16, F16), precise=False):
    return [ListingRequest(shipped().find(op), d, precise=precise) for op in ops for d in dtypes]


def of_every_kind():
    """Between them they have every helper that a C listing can have."""
    every = "call(fmod, call(log10, call(erfc, var)), sel(gt(var, const(0)), call(sin, var), var))"
    return [
        *requests(),
        *requests(["elu", "geglu"], [F32, BF16], precise=True),
        *requests(["mish"], [F32]),
        *requests(["relu"], [BF16, E4M3, F64, dtype_named("i32")]),
        ListingRequest(entry_of(every), F32),
        *requests(["add_rms_norm", "mxfp4"], [BF16]),
        *requests(["adamw", "q4_0"], [F16]),
        *requests(["to_e4m3"], [F64]),
        ListingRequest(shipped().find("softplus").as_runtime(), F32, kernels=(Kernel.INPLACE,)),
    ]


def pasted(some):
    return "".join(listing_of([request], C).source for request in some)


def as_one_file(some):
    return listing_of(some, C).source


@functools.cache
def every_kind(together):
    return together(of_every_kind())


@pytest.mark.parametrize(
    ("compiler", "together"),
    [*((name, pasted) for name in COMPILERS), ("g++", as_one_file), ("clang", as_one_file)],
)
def test_listings_share_a_file_and_have_c_linkage(compiler, together, tmp_path):
    source = every_kind(together)
    compiled(compiler, source, *STRICT, "-O0", "-shared", "-fPIC", "-o", tmp_path / "k.so", "-lm")
    library = ctypes.CDLL(tmp_path / "k.so")
    for symbol in ("softmax_backward_f16", "elu_precise_forward_f32", "relu_forward_inplace_i32"):
        assert hasattr(library, symbol)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_no_macro_outlives_a_listing_but_its_guards(compiler):
    source = every_kind(pasted)
    headers = "".join(re.findall(r"#include <(?!immintrin|arm_neon).*\n", source))
    headers += "#if defined(__F16C__)\n#include <immintrin.h>\n#endif\n"
    before, after = (
        set(compiled(compiler, s, "-dM", "-E").splitlines()) for s in (headers, source)
    )
    assert [m for m in after - before if not re.fullmatch(r"#define OPATLAS_\w+ ?", m)] == []
    assert not re.search(r"OPATLAS_(KERNEL|SIMD|INLINE|NEON)\b", " ".join(after))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64's two vector widths")
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_listing_gets_wide_vectors_and_the_code_after_it_is_unchanged(compiler):
    own = """
        #include <math.h>
        int muladd, scale, larger, block_sum, block_max, bf16_to_float, BLOCK, ROW_BLOCK;
        void own(float *restrict y, const float *x, int n) {
            for (int i = 0; i < n; i++) y[i] = sinf(x[i]) + expf(x[i]);
            for (int i = 0; i < n; i++) y[i] *= x[i];
        }
    """

    def code(source, function):
        text = compiled(compiler, source, "-march=icelake-server", "-S", "-o", "-")
        body = re.search(rf"^{function}:.*?\.cfi_endproc", text, re.S | re.M)[0]
        return re.sub(r"\.L\w+|\s*#.*", "", body)

    listings = pasted(requests(["sin", "exp", "softmax"], [BF16]))
    assert code(listings + own, "own") == code(own, "own")
    assert "%zmm" not in code(own, "own")
    assert "%zmm" in code(listings, "exp_forward_bf16")


def test_one_op_is_linked_under_two_names(tmp_path):
    source = "".join(emitted(f"softcap --backend c --param c={c} --name cap{c}") for c in (30, 50))
    compiled("gcc", source, *STRICT, "-shared", "-fPIC", "-o", tmp_path / "k.so", "-lm")
    for cap in (30, 50):
        x = np.array([1e6], np.float32)
        kernel = ctypes.CDLL(tmp_path / "k.so")[f"cap{cap}_forward_inplace_f32"]
        kernel(ctypes.c_void_p(x.ctypes.data), ctypes.c_size_t(1))
        assert x[0] == cap


def test_only_the_kernels_that_are_asked_for_are_defined_and_declared(tmp_path):
    asked = "leaky_relu tanh q8_0 --backend c --runtime --kernel inplace --kernel dequantize"
    source, header = emitted(asked), emitted(f"{asked} --header")
    own = "void own(float *x) { leaky_relu_runtime_forward_inplace_f32(x, 1, 0.25f); }"
    # A definition without its prototype is an error, and so is one that differs from it.
    options = "-Wmissing-prototypes", "-shared", "-fPIC", "-o", tmp_path / "k.so", "-lm"
    compiled("gcc", f"{header}{source}void own(float *x);\n{own}\n", *STRICT, "-O0", *options)
    for text in (header, source):
        assert re.findall(r"^void (?!oa_)(\w+)", text, re.M) == [
            "leaky_relu_runtime_forward_inplace_f32",
            "tanh_forward_inplace_f32",
            "q8_0_dequantize_f32",
        ]
    code = C.significant(source)
    helpers = re.findall(r"(?:OPATLAS_INLINE|static inline) \w+ (\w+)\(", code)
    assert helpers and [name for name in helpers if code.count(f"{name}(") < 2] == []
    x = np.float32([-2])
    ctypes.CDLL(tmp_path / "k.so").own(ctypes.c_void_p(x.ctypes.data))
    assert x[0] == -0.5


@pytest.mark.parametrize("backend", ["c", "cuda_c", "opencl_c"])
def test_one_file_has_each_helper_once_and_computes_what_the_listings_do(backend):
    source = emitted(f"{' '.join(OPS)} --backend {backend} --dtype bf16 --dtype f32")
    assert set(Counter(re.findall(r"^#(?:ifndef|include) .*", source, re.M)).values()) == {1}
    assert len(re.findall(r"float bf16_to_float\(|oa_vec oa_vload_bf16\(", source)) == 1
    module = build(backend, [source])
    for entry in shipped().select(["silu", "rope"]):
        alone = build(backend, [listing(entry, BACKENDS[backend], BF16).source])
        inputs = inputs_for(entry, BF16, Kernel.BACKWARD)[:5000]
        a, b = (
            emitted_kernel(m, entry, BF16, Kernel.BACKWARD).run(inputs) for m in (module, alone)
        )
        assert same_bits(a, b, BF16).all()


@pytest.mark.parametrize("precise", [False, True])
def test_nvrtc_and_opencl_build_one_file(precise):
    some = requests(["tanh", "relu", "swiglu"] if precise else ["tanh", "softmax"], precise=precise)
    cuda, opencl = (listing_of(some, BACKENDS[name]).source for name in ("cuda_c", "opencl_c"))
    symbol = f"tanh{'_precise' * precise}_backward_f16"
    assert symbol.encode() in available(Nvrtc).cubin(cuda, 90, BACKENDS["cuda_c"].flags)
    assert symbol in opencl
    build("opencl_c", [opencl])


def test_each_op_keeps_its_own_parameters_and_notice():
    source = emitted("softcap relu --backend c --param c=7")
    assert (source.count("UNVERIFIED"), source.count("k_c = oa_splat(7.0f)")) == (1, 2)
    assert set(re.findall(r" -c (\S+)", source)) == {"kernels.c"}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("relu --runtime --backend c", "relu has no `params`"),
        ("elu --runtime --param alpha=2 --backend c", "pass the value in the call"),
        ("add_rms_norm --param eps=1 --backend c", "eps is an argument of add_rms_norm's kernels"),
        (
            "relu q8_0 --kernel forward --backend c",
            "q8_0 has no forward kernel in f32; it has quantize and",
        ),
        ("softmax --standalone --backend c", "--standalone has no program for an op over a row"),
        ("relu elu --backend mlir", "these take several: c, cuda_c, opencl_c"),
        ("relu elu --backend c --name both", "--name takes one op"),
        ("relu --backend c --name 2fast", "--name must start with a letter"),
        ("relu --backend c --name=", "--name must start with a letter"),
        ("relu elu --backend c --param c=1", "none of these ops has a parameter 'c'"),
        ("relu elu --backend c --standalone", "--standalone takes one op"),
        ("relu softmax --backend c --precise", "softmax has no precise f32 kernel"),
        ("relu exp --backend c --dtype i32", "exp has no i32 kernel"),
    ],
)
def test_options_that_do_not_fit_the_ops_are_refused(arguments, said):
    status, source, error = run_opatlas("emit", *arguments.split(), f"--catalog={ROOT}/catalog")
    assert (status, source) == (2, "")
    assert said in error


def test_two_ops_that_would_define_one_name_are_refused():
    clashing = [ListingRequest(entry_of("neg(var)", id=name), F32) for name in ("f", "f_grad")]
    with pytest.raises(UsageError, match="both define f_grad_f32"):
        listing_of(clashing, C)
