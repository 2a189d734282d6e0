"""The C self-checks on another architecture: built by a cross compiler, and run under QEMU."""

import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor

from kernel_builds import available, covering, program, shipped
from opatlas.downloads.self_checks import self_check_programs
from opatlas.expr.primitives import PRIMITIVES
from opatlas.expr.signature import Kernel
from opatlas.formats.dtypes import BF16, F16, F32
from opatlas.listings import op_spec
from opatlas.records.cache import Cache
from opatlas.runtime.machine import cpu_count


def run_on_arm(source, path):
    """By the header's command, less the flag that asks for this machine's own CPU."""
    _, *words = shlex.split(re.search(r"^// Build +(.*)", source, re.M)[1])
    path.mkdir()
    (path / next(word for word in words if word.endswith(".c"))).write_text(source, "utf-8")
    flags = [word for word in words if word != "-march=native"]
    subprocess.run([available(program, "aarch64-linux-gnu-gcc"), *flags], cwd=path, check=True)
    command = [available(program, "qemu-aarch64"), "-L", "/usr/aarch64-linux-gnu"]
    command.append(re.search(r"^// Run +(.*)", source, re.M)[1])
    return subprocess.run(command, cwd=path, capture_output=True, text=True)


def traits(entry):
    """Its primitives, and its number of inputs."""
    steps = op_spec(entry).program(Kernel.FORWARD, F32, PRIMITIVES).steps
    return {len(entry.inputs), *(step.op for step in steps)}


def test_self_checks_with_every_primitive_pass_on_aarch64(tmp_path):
    cache = Cache(tmp_path / "cache")
    plain = [entry for entry in shipped().entries if entry.signature(Kernel.FORWARD).is_plain]
    programs = self_check_programs(covering(plain, traits), [F32], cache)
    # The conversions are the same in every listing.
    some = shipped().select(["neg", "mish", "swiglu"])
    programs |= self_check_programs(some, [F32, F16, BF16], cache)
    in_c = {
        f"{op}_{dtype}": text for (op, backend, dtype), text in programs.items() if backend == "c"
    }
    with ThreadPoolExecutor(cpu_count()) as threads:
        results = dict(
            zip(
                in_c,
                threads.map(run_on_arm, in_c.values(), map(tmp_path.joinpath, in_c)),
                strict=True,
            )
        )
    assert len(results) > 40
    assert {name: done.stdout for name, done in results.items() if done.returncode} == {}

    wrong = in_c["neg_f32"].replace("return -x;", "return x;")
    assert run_on_arm(wrong, tmp_path / "wrong").returncode == 1
