import re
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kernel_builds import available, entry_of, program, tools_environment
from opatlas.catalog.load import load_catalog
from opatlas.downloads.self_checks import self_check_program, self_check_programs
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import BF16, DTYPES, E4M3, F16, F32, F64
from opatlas.formats.numerics import encode, to_f64
from opatlas.grade.agreement import grade
from opatlas.listings import listing
from opatlas.records.cache import Cache
from opatlas.samples.notable import notable_inputs
from opatlas.truth.yardstick import Yardstick
from scratch import run_opatlas

CATALOG = Path(__file__).parents[2] / "catalog"


@pytest.fixture(scope="module")
def catalog():
    return load_catalog(CATALOG, only=["relu", "gelu", "abs", "sinh", "geglu"])


@pytest.fixture
def emit(tmp_path, monkeypatch):
    monkeypatch.setenv("OPATLAS_CACHE", str(tmp_path / "cache"))

    def run(op: str, *options: str, backend: str = "c") -> tuple[int, str, str]:
        command = ["emit", op, "--backend", backend, "--standalone", "--catalog", str(CATALOG)]
        return run_opatlas(*command, *options)

    return run


def build_and_run(source: str, folder: Path, *, strict: bool = True):
    """By the header's own commands."""
    build = shlex.split(re.search(r"^// Build +(.*)", source, re.M)[1])
    name = next(word for word in build if word.endswith((".c", ".cu")))
    (folder / name).write_text(source, encoding="utf-8")
    if strict:
        build += ["-Xcompiler=-Wall,-Wextra"] if build[0] == "nvcc" else ["-Wall", "-Wextra"]
    built = subprocess.run(
        build, cwd=folder, env=tools_environment(), capture_output=True, text=True
    )
    assert built.returncode == 0, built.stderr
    assert not (strict and built.stderr), built.stderr
    command = re.search(r"^// Run +(.*)", source, re.M)[1]
    return subprocess.run([command], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_builds_without_warnings_and_passes(emit, catalog, tmp_path, dtype):
    _, source, _ = emit("abs", "--dtype", dtype)
    listed = listing(catalog.find("abs"), BACKENDS["c"], DTYPES[dtype]).source
    assert listed.partition("\n\n")[2] in source  # the header may gain measured figures
    done = build_and_run(source, tmp_path)
    assert done.returncode == 0
    inputs = 256 if DTYPES[dtype].bits == 8 else 1031
    assert f"{inputs} inputs, 0 differ from PyTorch in bits, 0 fail" in done.stdout


def test_the_edge_values_come_first(catalog):
    x = notable_inputs(catalog.find("relu"), F32).arrays[0].view(np.float32)
    limits = np.finfo(np.float32)
    sizes = [0.0, np.nan, 1.0, limits.smallest_normal, limits.max, np.inf]
    np.testing.assert_array_equal(np.abs(x[:12]), np.repeat(np.float32(sizes), 2))
    assert np.signbit(x[:12]).tolist() == [False, True] * 6


@pytest.mark.parametrize(
    ("op", "variant", "failure"),
    [
        ("relu", "ternary", "x = nan (0x7fc00000), got 0 (0x00000000), expected nan"),
        ("round", "ties_away", "x = -18.5 (0xc1940000), got -19 (0xc1980000), expected -18 "),
    ],
)
def test_a_wrong_variant_fails_against_the_entrys_reference(emit, tmp_path, op, variant, failure):
    done = build_and_run(emit(op, "--variant", variant)[1], tmp_path)
    assert done.returncode == 1
    assert f"first failure: {failure}" in done.stdout


def test_a_parameter_reaches_both_the_kernel_and_the_table(emit, tmp_path):
    _, source, _ = emit("elu", "--param", "alpha=2")
    assert "{0xff800000,0xc0000000}" in source  # -inf gives -2
    assert build_and_run(source, tmp_path).returncode == 0


@pytest.mark.parametrize("dtype", ["f32", "e4m3", "u8"])
def test_a_kernel_that_writes_nothing_fails_on_every_input(emit, tmp_path, dtype):
    source = emit("relu", "--dtype", dtype)[1].replace(
        "kernel(x, y, CASE_COUNT)", "kernel(x, y, 0)"
    )
    done = build_and_run(source, tmp_path)
    assert done.returncode == 1
    assert re.search(r" (\d+) inputs, \1 differ from PyTorch in bits, \1 fail", done.stdout)


@pytest.mark.parametrize(
    ("op", "dtype"), [("gelu", F32), ("sinh", F32), ("gelu", F64), ("gelu", F16), ("gelu", E4M3)]
)
def test_it_counts_as_verify_does_at_the_edge_of_the_tolerance(catalog, tmp_path, op, dtype):
    entry = catalog.find(op)
    answers = Yardstick(entry, notable_inputs(entry, dtype))
    reach = {F64: 2**30, F32: 24}.get(dtype, 3)
    steps = np.random.default_rng(0).integers(-reach, reach + 1, len(answers.inputs))
    got = answers.from_f64 + steps.astype(answers.from_f64.dtype)
    table = ", ".join(map(hex, got.tolist()))
    source = self_check_program(entry, BACKENDS["c"], dtype, Cache(tmp_path / "cache")).replace(
        "run_kernel(input, output);", f"memcpy(output, (Bits[]){{{table}}}, sizeof output);"
    )
    graded = grade(got, answers)
    assert 0 < graded.mismatching < graded.differing
    done = build_and_run(source, tmp_path, strict=False)
    assert f"{graded.differing} differ from PyTorch in bits, {graded.mismatching} f" in done.stdout


@pytest.mark.parametrize(
    ("op", "dtype"), [("rope", "bf16"), ("where", "i8"), ("geglu", "f32"), ("lerp", "f64")]
)
def test_a_program_for_several_inputs_passes(emit, tmp_path, op, dtype):
    done = build_and_run(emit(op, "--dtype", dtype)[1], tmp_path)
    assert (done.returncode, done.stdout.split()[-1]) == (0, "PASS")


def test_a_program_for_six_inputs_passes(tmp_path):
    term, reference = "add(add(mul(p, q), mul(r, s)), mul(t, u))", "p * q + r * s + t * u"
    entry = entry_of(term, reference, inputs=tuple("pqrstu"))
    source = self_check_program(entry, BACKENDS["c"], F32, Cache(tmp_path / "cache"))
    assert build_and_run(source, tmp_path).returncode == 0


def test_a_failure_names_each_of_several_inputs(emit, tmp_path):
    source = emit("sub")[1].replace("return a - b;", "return b - a;")
    done = build_and_run(source, tmp_path)
    assert done.returncode == 1
    assert re.search(r"first failure: a = \S+ \(0x\w+\), b = \S+ \(0x\w+\), got ", done.stdout)


def test_it_excuses_what_verify_excuses_as_ill_conditioned(catalog, tmp_path):
    entry = catalog.find("geglu")
    yardstick = Yardstick(entry, notable_inputs(entry, F32))
    source = self_check_program(entry, BACKENDS["c"], F32, Cache(tmp_path / "cache"))
    factors = 1 + np.random.default_rng(0).choice([-1, -0.1, 1e-3, 1e-5], len(yardstick.inputs))
    with np.errstate(invalid="ignore"):
        got = encode(to_f64(yardstick.from_f64, F32) * factors, F32)
    table = ", ".join(map(hex, got.tolist()))
    copy = f"memcpy(output, (Bits[]){{{table}}}, sizeof output);"
    done = build_and_run(source.replace("run_kernel(input, output);", copy), tmp_path, strict=False)
    graded = grade(got, yardstick)
    assert graded.ill_conditioned > 0
    assert f"in bits, {graded.mismatching} fail" in done.stdout


def test_a_narrow_input_is_printed_by_its_value(emit, tmp_path):
    source = emit("relu", "--dtype", "bf16")[1].replace("output);\n\n", "output); output[6] = 1;\n")
    smallest_normal, smallest = to_f64(np.uint16([0x80, 1]), BF16)
    shown = f"x = {smallest_normal:.5g} (0x0080), got {smallest:.5g} (0x0001)"
    assert f"first difference: {shown}" in build_and_run(source, tmp_path).stdout


def test_the_cuda_program_builds_and_passes_only_on_a_device(emit, tmp_path):
    available(program, "nvcc")
    done = build_and_run(emit("geglu", "--dtype", "bf16", backend="cuda_c")[1], tmp_path)
    if done.stdout.startswith("device: "):
        assert (done.returncode, done.stdout.split()[-1]) == (0, "PASS")
    else:
        assert (done.returncode, done.stdout) == (2, "")
        assert done.stderr.startswith("no CUDA device")


def test_a_warm_cache_needs_no_worker_and_an_entry_without_reference_is_skipped(
    catalog, tmp_path, monkeypatch
):
    entries = [catalog.find("relu"), replace(catalog.find("abs"), reference=None)]
    cold = self_check_programs(entries, [F32], Cache(tmp_path))
    assert set(cold) == {("relu", "c", "f32"), ("relu", "cuda_c", "f32")}
    monkeypatch.delattr("opatlas.runtime.jobs.Worker.begin")
    assert self_check_programs(entries, [F32], Cache(tmp_path)) == cold


def test_what_cannot_be_emitted_is_refused_with_the_reason(emit, monkeypatch):
    assert emit("relu", backend="mlir") == (
        2,
        "",
        "mlir has no self-checking program; c and cuda_c have one\n",
    )
    status, _, message = emit("leaky_relu", "--dtype", "i32", "--param", "alpha=2")
    assert (status, message.partition(":")[0]) == (2, "leaky_relu has no i32 kernel")
    monkeypatch.setattr("opatlas.truth.pytorch.why_no_pytorch", lambda: "PyTorch is missing")
    status, source, message = emit("relu")
    assert (status, source) == (1, "")
    assert message.endswith("but PyTorch is missing\n")
