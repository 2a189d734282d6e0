"""The `Build` line of each header, pasted into a shell beside the file that it came from."""

import re
import subprocess

import pytest

from kernel_builds import SOURCE_BACKENDS, available, program, shipped, tools_environment
from opatlas.emit.registry import BACKENDS
from opatlas.formats.dtypes import BF16
from opatlas.listings import Listing, dispatch_listing, listing, op_spec
from opatlas.runtime.runner import runner_for

OLDEST = {"clang": 16, "llc": 22, "mlir-opt": 21}
SPIRV = BACKENDS["spirv"]


def paste(label, text, folder):
    command = re.search(rf"^(?://|;) {label} +(.*)", text.source, re.M)[1]
    tool = command.split()[0]
    available(program, tool, OLDEST.get(tool, 0))
    shell = ["bash", "-o", "pipefail", "-c", command]
    return subprocess.run(
        shell, cwd=folder, env=tools_environment(), input="", capture_output=True, text=True
    )


def built(text, folder):
    """The bytes of the one file that the command makes."""
    path = folder / text.filename
    path.write_text(f"{text.source}\nthis is not code {{\n", "utf-8")
    assert paste("Build", text, folder).returncode != 0, "the command does not read the file"
    for left in folder.iterdir():
        left.unlink()
    path.write_text(text.source, "utf-8")
    done = paste("Build", text, folder)
    assert done.returncode == 0, done.stderr
    (made,) = set(folder.iterdir()) - {path}
    return made.read_bytes()


def two_cases(backend):
    return dispatch_listing(shipped(), backend, shipped().select(["gelu_tanh", "elu"]))


@pytest.mark.parametrize("backend", SOURCE_BACKENDS)
def test_a_listing_builds(backend, tmp_path):
    text = listing(shipped().find("gelu"), BACKENDS[backend], BF16)
    assert b"gelu_backward_bf16" in built(text, tmp_path)


@pytest.mark.parametrize("backend", [b.id for b in BACKENDS.values() if b.dispatch])
def test_a_dispatch_kernel_builds(backend, tmp_path):
    assert b"unary" in built(two_cases(BACKENDS[backend]), tmp_path)


def test_a_dispatch_case_builds_under_its_own_file_name(tmp_path):
    source = SPIRV.dispatch({28: op_spec(shipped().find("elu"))}, "unary_elu")
    text = Listing("unary_elu.ll", source)
    assert b"unary" in built(text, tmp_path)
    assert paste("Check", text, tmp_path).returncode == 0


def test_the_spirv_assembly_builds_to_a_valid_module(tmp_path):
    available(runner_for, "spirv")
    text = Listing("unary.spvasm", SPIRV.translate(two_cases(SPIRV).source).assembly)
    assert b"unary" in built(text, tmp_path)
    assert paste("Check", text, tmp_path).returncode == 0
